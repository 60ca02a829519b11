"""Time each function on each input format: `python benchmarks/forms.py [suite ...]`.

The baseline receives the same object. Where scikit-learn or pandas has no equivalent, the baseline
is bayesclass on its fastest format. The data shapes deliberately differ from those in speed.py.
"""

import io
import sys
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import scipy.sparse
from baselines import MixedNB, make_gradient_boosting
from harness import Benchmark, assert_close, run_suites
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import cohen_kappa_score, confusion_matrix, log_loss
from sklearn.naive_bayes import BernoulliNB, CategoricalNB, GaussianNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from speed import assert_counts_equal, make_fit_predict_benchmarks
from synthetic_data import (
    make_categorical_data,
    make_gaussian_data,
    make_messages,
    make_mixed_frame,
    make_sign_patterns,
    make_word_counts,
)

import bayesclass as bc

CASE_COUNTS = 100, 1_000_000

STRING_CONVERTERS = {
    "list": np.ndarray.tolist,
    "numpy str": np.asarray,
    "numpy bytes": lambda x: x.astype("S"),
    "numpy StringDType": lambda x: x.astype(np.dtypes.StringDType()),
    "pandas str": pd.Series,
    "pandas object": lambda x: pd.Series(x, dtype=object),
    "pandas category": lambda x: pd.Series(x, dtype="category"),
    "polars": pl.Series,
    "polars categorical": lambda x: pl.Series(x).cast(pl.Categorical),
    "Arrow": pa.array,
}

MATRIX_CONVERTERS = {
    "list of rows": np.ndarray.tolist,
    "C array": np.asarray,
    "Fortran array": np.asfortranarray,
    "float32": lambda x: x.astype(np.float32),
    "pandas": pd.DataFrame,
    "pandas nullable": lambda x: pd.DataFrame(x).convert_dtypes(),
    "polars": lambda x: pl.DataFrame(x, orient="row"),
    "Arrow": lambda x: pa.table({f"c{i}": column for i, column in enumerate(x.T)}),
}


def make_array_call(function, *args, **options):
    """Return a callable that calls `function` and converts its result to an array."""
    return lambda: np.asarray(function(*args, **options))


def map_with_pandas(patterns, decisions):
    return pd.Series(patterns).map(decisions)


def time_string_formats():
    for case_count in CASE_COUNTS:
        patterns, groups = make_sign_patterns(case_count, 6)
        decision_table = bc.posterior(bc.likelihood(bc.count(patterns, groups)))
        for format_name, convert in STRING_CONVERTERS.items():
            pattern_column, group_column = convert(patterns), convert(groups)
            decisions = dict(
                zip(
                    map(str.encode if "bytes" in format_name else str, decision_table),
                    bc.classify(decision_table),
                )
            )
            crosstab = partial(pd.crosstab, [pattern_column], [group_column])
            yield Benchmark(
                f"count, {case_count:,}, {format_name}",
                1,
                make_array_call(bc.count, pattern_column, group_column),
                {"crosstab": crosstab},
                assert_counts_equal,
            )
            baselines = {"Series.map": partial(map_with_pandas, pattern_column, decisions)}
            yield Benchmark(
                f"classify, {case_count:,}, {format_name}",
                1,
                make_array_call(bc.classify, decision_table, pattern_column),
                baselines,
            )


def time_matrix_formats():
    for case_count in CASE_COUNTS:
        for kind, baseline_class, (x, y) in [
            ("gaussian", GaussianNB, make_gaussian_data(case_count, 12, 4)),
            ("categorical", CategoricalNB, make_categorical_data(case_count, 12, 4, 3)),
        ]:
            for format_name, convert in MATRIX_CONVERTERS.items():
                name = f"{kind}, {case_count:,} x 12, {format_name}"
                yield from make_fit_predict_benchmarks(
                    name, convert(x), y, baseline_class, (1, 1), 0.1, kinds=kind
                )


def time_frame_formats():
    for case_count in CASE_COUNTS:
        frame, y = make_mixed_frame(case_count, missing_rate=0.4, columns_per_type=3)
        string_columns = list(frame)[:3]
        data_by_format = {
            "pandas str": frame,
            "pandas object": frame.astype(dict.fromkeys(string_columns, object)),
            "pandas category": frame.astype(dict.fromkeys(string_columns, "category")),
            "pandas nullable": frame.convert_dtypes(),
            "polars": pl.from_pandas(frame),
            "Arrow": pa.Table.from_pandas(frame),
            "dict of lists": pa.Table.from_pandas(frame).to_pydict(),
            "list of dicts": pa.Table.from_pandas(frame).to_pylist(),
        }

        def fit_and_predict(data, y=y):
            return bc.predict(bc.fit(data, y), data).values

        baselines = {
            "scikit-learn on pandas str": lambda frame=frame, y=y: (
                MixedNB().fit(frame, y).predict_proba(frame)
            )
        }
        for format_name, data in data_by_format.items():
            name = f"fit and predict, {case_count:,} x 6, 40% gaps, {format_name}"
            yield Benchmark(
                name,
                1,
                partial(fit_and_predict, data),
                baselines,
                lambda actual, _, frame=frame: assert_close(actual, fit_and_predict(frame), 1e-9),
            )


def time_single_case():
    x, y = make_gaussian_data(1000, 12, 4)
    for format_name, convert in MATRIX_CONVERTERS.items():
        model = bc.fit(convert(x), y)
        baseline = GaussianNB().fit(convert(x), y)
        case = convert(x[:1])
        baselines = {"GaussianNB": partial(baseline.predict_proba, case)}
        yield Benchmark(
            f"gaussian, one case, {format_name}: predict",
            1,
            make_array_call(bc.predict, model, case),
            baselines,
        )


def time_text_classification():
    converters = {
        name: STRING_CONVERTERS[name]
        for name in ("list", "pandas str", "pandas object", "polars", "Arrow")
    }
    for case_count in 1, *CASE_COUNTS:
        texts, y = make_messages(max(case_count, 100), vocabulary_size=5000, mean_length=6)
        baseline = make_pipeline(CountVectorizer(), MultinomialNB())
        model, baseline_name = bc.fit(texts, y, kinds="words"), "scikit-learn on a list"
        baseline.fit(texts, y)
        for format_name, convert in converters.items():
            column = convert(np.array(texts[:case_count], object))
            if case_count > 1 and format_name in ("list", "polars"):
                baselines = {baseline_name: partial(baseline.fit, texts, y)}
                yield Benchmark(
                    f"words, {case_count:,}, {format_name}: fit",
                    1,
                    partial(bc.fit, column, y, kinds="words"),
                    baselines,
                )
            if case_count < 1000 or format_name in ("list", "polars"):
                baselines = {baseline_name: partial(baseline.predict_proba, texts[:case_count])}
                yield Benchmark(
                    f"words, {case_count:,}, {format_name}: predict",
                    1,
                    make_array_call(bc.predict, model, column),
                    baselines,
                    partial(assert_close, tolerance=1e-9),
                )


def time_tuned_models():
    """Time tuned `predict`, scorecard `predict` and `explain` against boosting's predict_proba."""
    frame, y = make_mixed_frame(5000, missing_rate=0.03, columns_per_type=4)
    categorical_dtypes = dict.fromkeys(list(frame)[:4], "category")
    model = bc.tune(frame, y)
    baseline = make_gradient_boosting().fit(frame.astype(categorical_dtypes), y)
    group = model.groups[0]
    calls = {
        "tuned predict": partial(bc.predict, model),
        "card": partial(bc.predict, bc.scorecard(bc.tune(frame, y == group, card=6), True)),
        "reasons": partial(bc.explain, model, group=group),
    }
    for case_count in 1, *CASE_COUNTS:
        x_test = frame.sample(case_count, replace=True, random_state=0).reset_index(drop=True)
        arrow_table = pa.Table.from_pandas(x_test)
        categorical_frame = x_test.astype(categorical_dtypes)
        baselines = {"boosting on categoricals": partial(baseline.predict_proba, categorical_frame)}
        data_by_format = {
            "pandas str": x_test,
            "pandas category": categorical_frame,
            "polars": pl.from_pandas(x_test),
            "Arrow": arrow_table,
            "list of dicts": arrow_table.to_pylist(),
        }
        for (name, call), (format_name, data) in product(calls.items(), data_by_format.items()):
            yield Benchmark(
                f"{name}, {case_count:,} x 8, {format_name}",
                1,
                make_array_call(call, data),
                baselines,
            )


def time_data_shapes():
    """Time wide, tall, high-cardinality, sparse and weighted inputs."""
    for name, (x, y), baseline_class, kind in [
        ("gaussian, 300 x 20,000", make_gaussian_data(300, 20_000, 3), GaussianNB, "gaussian"),
        ("gaussian, 1M x 1", make_gaussian_data(1_000_000, 1, 2), GaussianNB, "gaussian"),
        (
            "gaussian, 100k x 30, 100 groups",
            make_gaussian_data(100_000, 30, 100),
            GaussianNB,
            "gaussian",
        ),
        (
            "categorical, 300 x 5,000",
            make_categorical_data(300, 5000, 3, 3),
            CategoricalNB,
            "categorical",
        ),
        (
            "categorical, 50k x 10, 500 groups",
            make_categorical_data(50_000, 10, 500),
            CategoricalNB,
            "categorical",
        ),
        (
            "categorical, 1M x 4, 20,000 levels",
            make_categorical_data(1_000_000, 4, 3, 20_000),
            CategoricalNB,
            "categorical",
        ),
        (
            "multinomial, 100 x 2,000, sparse",
            make_word_counts(100, 2000, 2),
            MultinomialNB,
            "multinomial",
        ),
        (
            "multinomial, 1M x 5,000, sparse",
            make_word_counts(1_000_000, 5000, 2, 15),
            MultinomialNB,
            "multinomial",
        ),
        (
            "multinomial, 200k x 100, dense",
            make_categorical_data(200_000, 100, 4),
            MultinomialNB,
            "multinomial",
        ),
        (
            "bernoulli, 100k x 20,000, sparse",
            make_word_counts(100_000, 20_000, 5),
            BernoulliNB,
            "bernoulli",
        ),
        (
            "bernoulli, 200k x 100, dense",
            make_categorical_data(200_000, 100, 4, 2),
            BernoulliNB,
            "bernoulli",
        ),
    ]:
        yield from make_fit_predict_benchmarks(name, x, y, baseline_class, (1, 1), 0.2, kinds=kind)
    x, y = make_word_counts(100_000, 20_000, 5)
    yield from make_fit_predict_benchmarks(
        "multinomial, 100k x 20,000, CSC", scipy.sparse.csc_array(x), y, MultinomialNB, (1, 1), 1e-9
    )
    x, y = make_gaussian_data(1_000_000, 12, 4)
    weights = np.random.default_rng(0).uniform(0.5, 3, len(y))
    baselines = {"GaussianNB": lambda: GaussianNB().fit(x, y, weights)}
    yield Benchmark(
        "gaussian, 1M x 12, weights: fit", 1, lambda: bc.fit(x, y, weights=weights), baselines
    )


def read_csv(lines):
    return pd.read_csv(io.StringIO(lines), sep="\t", header=None).to_dict("list")


def time_other_functions():
    """Time the public functions that the other suites omit, most of them without a baseline."""
    for case_count in CASE_COUNTS:
        x, y = make_gaussian_data(case_count, 12, 4)
        patterns, groups = make_sign_patterns(case_count, 6)
        model, counts = bc.fit(x, y), bc.count(patterns, groups)
        decision_table, card_model = bc.posterior(bc.likelihood(counts)), bc.tune(x, y, card=6)
        predictions = bc.predict(model, x)

        def compute_sklearn_metrics(y=y, probabilities=predictions.values):
            return (
                confusion_matrix(y, probabilities.argmax(1)),
                cohen_kappa_score(y, probabilities.argmax(1)),
                log_loss(y, probabilities),
            )

        def save_and_load(model):
            bc.save(model, file := io.StringIO())
            return bc.load(io.StringIO(file.getvalue()))

        yield Benchmark(
            f"score, {case_count:,}",
            1,
            partial(bc.score, predictions, y),
            {"sklearn.metrics": compute_sklearn_metrics},
        )
        for sign_count in 6, 20:
            lines = "".join(map("{1}\t{0}\n".format, *make_sign_patterns(case_count, sign_count)))
            baselines = {"read_csv, to lists": partial(read_csv, lines)}
            yield Benchmark(
                f"read_cases, {case_count:,}, {sign_count} signs",
                1,
                partial(bc.read_cases, lines),
                baselines,
            )
        for name, call in {
            "classify predictions": partial(bc.classify, predictions),
            "fit and predict signs": lambda patterns=patterns, groups=groups: bc.predict(
                bc.fit(patterns, groups), patterns
            ),
            "fit and predict joint signs": lambda patterns=patterns, groups=groups: bc.predict(
                bc.fit(patterns, groups, joint="all"), patterns
            ),
            "fit and predict joint gaussian": lambda x=x, y=y: bc.predict(
                bc.fit(x, y, joint="all"), x
            ),
            "fit and predict kernel": lambda x=x, y=y: bc.predict(bc.fit(x, y, kinds="kernel"), x),
            "cross_validate": partial(bc.cross_validate, x, y),
            "leave-one-out": partial(bc.cross_validate, x, y, folds="loo"),
            "dependence": partial(bc.dependence, x, y),
            "tune": partial(bc.tune, x, y),
            "tune a card": partial(bc.tune, x, y, card=6),
            "fit and predict bands": lambda x=x, y=y: bc.predict(bc.fit(x, y, kinds="banded"), x),
            "scorecard": partial(bc.scorecard, card_model),
            "next_test": partial(bc.next_test, model, {0: 1.0}),
            "likelihood_ratios": partial(bc.likelihood_ratios, counts, "French"),
            "score a manual": partial(bc.score, decision_table, counts),
            "print a report": lambda predictions=predictions, y=y: str(bc.score(predictions, y)),
            "thresholds": partial(bc.score(predictions, y).thresholds, 0),
            "to_csv": predictions.to_csv,
            "estimate_prior": partial(bc.estimate_prior, model, x),
            "stability": partial(bc.stability, counts),
            "explain": partial(bc.explain, model, x[:1]),
            "merge": partial(bc.merge, model, model),
            "save and load": partial(save_and_load, model),
            "print predictions": partial(str, predictions),
        }.items():
            yield Benchmark(f"{name}, {case_count:,}", None, call, {})


# Keys are the suite names accepted on the command line.
SUITES = {
    "text": time_string_formats,
    "matrices": time_matrix_formats,
    "frames": time_frame_formats,
    "one_case": time_single_case,
    "words": time_text_classification,
    "tuned": time_tuned_models,
    "shapes": time_data_shapes,
    "the_rest": time_other_functions,
}

if __name__ == "__main__":
    run_suites(SUITES, sys.argv[1:], budget_seconds=0.2)
