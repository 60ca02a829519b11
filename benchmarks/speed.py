"""Time bayesclass against the baselines: `python benchmarks/speed.py [suite ...]`.

Each ratio is the baseline's time divided by bayesclass's, on the same input object and through the
public API, after checking that the results agree.
"""

import sys
import warnings
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
from baselines import MixedNB, make_explainable_boosting, make_gradient_boosting
from datasets import DEVELOPMENT_DATASETS, load_dataset
from harness import Benchmark, assert_close, run_suites
from scipy.special import softmax
from sklearn import metrics
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import LeaveOneOut, StratifiedKFold, cross_val_predict
from sklearn.naive_bayes import CategoricalNB, GaussianNB, MultinomialNB
from sklearn.neighbors import KernelDensity
from sklearn.pipeline import make_pipeline
from synthetic_data import (
    EUROPEANS_PATH,
    IRIS_PATH,
    make_categorical_data,
    make_gaussian_data,
    make_integer_frame,
    make_messages,
    make_mixed_frame,
    make_sign_patterns,
    make_word_counts,
)

import bayesclass as bc


def count_with_polars(patterns, groups):
    return pl.DataFrame({"x": patterns, "j": groups}).group_by("x", "j").len()


def assert_counts_equal(actual, expected):
    """Compare a count matrix with a pandas crosstab or a long-format polars frame."""
    if isinstance(expected, pl.DataFrame):
        expected = expected.to_pandas().pivot_table("len", "x", "j", fill_value=0)
    assert_close(actual, expected.sort_index().sort_index(axis=1))


def time_pattern_tables():
    for sign_count in 2, 10:
        patterns, groups = make_sign_patterns(2_000_000, sign_count)
        for format_name, convert, speedup_goal, baseline_names in [
            ("numpy strings", np.asarray, 10, ["crosstab", "polars"]),
            ("pandas columns", pd.Series, 2, ["crosstab"]),
            ("lists", np.ndarray.tolist, 2.5, ["crosstab"]),
            ("lists", np.ndarray.tolist, None, ["polars"]),
            ("polars columns", pl.Series, 0.5, ["polars"]),
        ]:
            pattern_column, group_column = convert(patterns), convert(groups)
            baselines = {
                # crosstab would interpret a flat list as a list of columns
                "crosstab": lambda pattern_column=pattern_column, group_column=group_column: (
                    pd.crosstab([pattern_column], [group_column])
                ),
                "polars": lambda pattern_column=pattern_column, group_column=group_column: (
                    count_with_polars(pattern_column, group_column)
                ),
            }
            yield Benchmark(
                f"count, 2M cases, {sign_count} signs, {format_name}",
                speedup_goal,
                lambda pattern_column=pattern_column, group_column=group_column: (
                    bc.count(pattern_column, group_column).values
                ),
                {name: baselines[name] for name in baseline_names},
                assert_counts_equal,
            )
        decision_table = bc.posterior(bc.likelihood(bc.count(patterns, groups)))
        decisions = dict(zip(decision_table.rows, bc.classify(decision_table).tolist()))
        yield Benchmark(
            f"classify, 2M numpy strings, {sign_count} signs",
            6,
            lambda table=decision_table, patterns=patterns: bc.classify(table, patterns),
            {
                "Series.map": lambda decisions=decisions, patterns=patterns: pd.Series(
                    patterns
                ).map(decisions)
            },
            np.testing.assert_array_equal,
        )


def time_europeans_example():
    """Time the pipeline from cases to decisions on the 30 cases of examples/europeans.py."""
    patterns, groups = bc.read_cases(EUROPEANS_PATH)
    order, prior, cost = ["Italian", "French", "German"], [1, 2, 4], [4, 1, 1]

    def run_bayesclass():
        likelihoods = bc.likelihood(bc.count(patterns, groups, order=order))
        return bc.classify(bc.posterior(likelihoods, prior=prior, cost=cost))

    def run_baseline():
        counts = pd.crosstab([patterns], [groups])[order]
        scores = counts / counts.sum() * prior * cost
        return scores.div(scores.sum(axis=1), axis=0).idxmax(axis=1)

    name = "30 cases, from cases to decisions"
    yield Benchmark(
        name, 20, run_bayesclass, {"pandas": run_baseline}, np.testing.assert_array_equal
    )


def make_fit_predict_benchmarks(name, x, y, baseline_class, speedup_goals, tolerance, **options):
    """Yield fit and predict benchmarks. GaussianNB needs a larger `tolerance`: it uses ddof=0."""
    model = bc.fit(x, y, **options)
    baseline = baseline_class().fit(x, y)
    baseline_name = baseline_class.__name__
    yield Benchmark(
        f"{name}: fit",
        speedup_goals[0],
        lambda: bc.fit(x, y, **options),
        {baseline_name: lambda: baseline_class().fit(x, y)},
        lambda model, baseline: assert_close(
            bc.predict(model, x[:100]), baseline.predict_proba(x[:100]), tolerance
        ),
    )
    yield Benchmark(
        f"{name}: predict",
        speedup_goals[1],
        lambda: bc.predict(model, x).values,
        {baseline_name: lambda: baseline.predict_proba(x)},
        lambda actual, expected: assert_close(actual, expected, tolerance),
    )


def time_gaussian():
    for name, shape, speedup_goals in [
        ("1M x 20, 5 groups", (1_000_000, 20, 5), (5, 6)),
        ("100k x 200, 10 groups", (100_000, 200, 10), (3, 6)),
    ]:
        yield from make_fit_predict_benchmarks(
            f"gaussian, {name}", *make_gaussian_data(*shape), GaussianNB, speedup_goals, 0.01
        )


def time_many_groups():
    x, y = make_gaussian_data(50_000, 20, 1000)
    yield from make_fit_predict_benchmarks(
        "gaussian, 50k x 20, 1,000 groups", x, y, GaussianNB, (2, 2), 0.1
    )


def time_categorical():
    for name, shape in [
        ("1M x 20, 5 groups", (1_000_000, 20, 5)),
        ("100k x 200, 10 groups", (100_000, 200, 10)),
    ]:
        name = f"categorical, {name}"
        yield from make_fit_predict_benchmarks(
            name, *make_categorical_data(*shape), CategoricalNB, (15, 4), 1e-9, kinds="categorical"
        )


def time_sparse_counts():
    x, y = make_word_counts(200_000, 50_000, 20)
    yield from make_fit_predict_benchmarks(
        "sparse, 200k x 50k, 20 groups", x, y, MultinomialNB, (1.5, 1), 1e-9
    )


def time_mixed_frame():
    complete_frame, y = make_mixed_frame(20_000, missing_rate=0)
    assert_close(
        bc.predict(bc.fit(complete_frame, y), complete_frame),
        MixedNB().fit(complete_frame, y).predict_proba(complete_frame),
        0.01,
    )
    frame, y = make_mixed_frame(500_000, missing_rate=0.05)
    model, baseline = bc.fit(frame, y), MixedNB().fit(frame, y)
    name, baseline_name = "pandas frame, 500k x (5 str + 5 numeric), gaps", "scikit-learn"
    yield Benchmark(
        f"{name}: fit",
        8,
        lambda: bc.fit(frame, y),
        {baseline_name: lambda: MixedNB().fit(frame, y)},
    )
    yield Benchmark(
        f"{name}: predict",
        8,
        lambda: bc.predict(model, frame).values,
        {baseline_name: lambda: baseline.predict_proba(frame)},
    )


def time_small_dataset():
    iris = pd.read_csv(IRIS_PATH)
    x, y = iris.iloc[:, :4].to_numpy(), iris["Species"].to_numpy(str)
    yield Benchmark(
        "iris: fit and predict",
        3,
        lambda: bc.predict(bc.fit(x, y), x).values,
        {"GaussianNB": lambda: GaussianNB().fit(x, y).predict_proba(x)},
        lambda actual, expected: assert_close(actual, expected, 0.02),
    )
    model, baseline, case = bc.fit(x, y), GaussianNB().fit(x, y), x[70:71]
    yield Benchmark(
        "iris: predict one case",
        5,
        lambda: bc.predict(model, case).values,
        {"GaussianNB": lambda: baseline.predict_proba(case)},
        lambda actual, expected: assert_close(actual, expected, 0.02),
    )


def time_kernel_density():
    x, y = make_gaussian_data(20_000, 4, 3)

    def run_baseline():
        joint_log_likelihood = np.log(np.bincount(y)) * np.ones((len(x), 1))
        for group, column in np.ndindex(3, 4):
            group_values = x[y == group, column]
            spread = min(
                group_values.std(ddof=1), np.ptp(np.quantile(group_values, [0.25, 0.75])) / 1.34
            )
            density = KernelDensity(bandwidth=0.9 * spread * len(group_values) ** -0.2).fit(
                group_values[:, None]
            )
            joint_log_likelihood[:, group] += density.score_samples(x[:, [column]])
        return softmax(joint_log_likelihood, axis=1)

    yield Benchmark(
        "kernel, 20k x 4: fit and predict",
        100,
        lambda: bc.predict(bc.fit(x, y, kinds="kernel"), x).values,
        {"KernelDensity": run_baseline},
        lambda actual, expected: assert_close(actual, expected, 0.01),
    )


def time_cross_validation():
    for name, speedup_goal, (x, y), folds, splitter in [
        (
            "10-fold, 200k x 20",
            10,
            make_gaussian_data(200_000, 20, 5),
            10,
            StratifiedKFold(10, shuffle=True),
        ),
        ("leave-one-out, 2,000 x 20", 500, make_gaussian_data(2000, 20, 5), "loo", LeaveOneOut()),
    ]:
        yield Benchmark(
            f"cross_validate, {name}",
            speedup_goal,
            lambda x=x, y=y, folds=folds: bc.cross_validate(x, y, folds=folds).predictions.values,
            {
                "cross_val_predict": lambda x=x, y=y, splitter=splitter: cross_val_predict(
                    GaussianNB(), x, y, cv=splitter, method="predict_proba"
                )
            },
            lambda actual, expected: assert_close(actual, expected, 0.05),
        )


def time_joint_leave_one_out():
    x, y = make_gaussian_data(2000, 20, 3)
    run_baseline = partial(
        cross_val_predict,
        QuadraticDiscriminantAnalysis(),
        x,
        y,
        cv=LeaveOneOut(),
        method="predict_proba",
    )
    yield Benchmark(
        "leave-one-out, a joint block, 2,000 x 20",
        100,
        lambda: bc.cross_validate(x, y, folds="loo", joint="all", shrink=0).predictions.values,
        {"cross_val_predict of QDA": run_baseline},
        lambda actual, expected: assert_close(actual, expected, 0.02),
    )


def time_distinct_patterns():
    for sign_count in 20, 200:
        patterns, groups = make_sign_patterns(200_000, sign_count)
        baselines = {
            "groupby": lambda patterns=patterns, groups=groups: (
                pd.Series(groups).groupby([patterns, groups]).size().unstack(fill_value=0)
            )
        }
        name = f"count, 200k nearly distinct patterns of {sign_count} signs"
        yield Benchmark(
            name,
            2,
            lambda patterns=patterns, groups=groups: bc.count(patterns, groups).values,
            baselines,
            assert_counts_equal,
        )


def time_integer_frame():
    frame, y = make_integer_frame(20_000)
    model, baseline = bc.fit(frame, y), GaussianNB().fit(frame, y)
    for name, x_test in ("one row", frame[:1]), ("20,000 rows", frame):
        yield Benchmark(
            f"pandas frame, 16 integer columns, 26 groups: predict {name}",
            5,
            lambda x_test=x_test: bc.predict(model, x_test).values,
            {"GaussianNB": partial(baseline.predict_proba, x_test)},
            lambda actual, expected: assert_close(actual, expected, 0.02),
        )


def time_text_classification():
    texts, y = make_messages(50_000)

    def fit_baseline():
        return make_pipeline(CountVectorizer(), MultinomialNB()).fit(texts, y)

    model = bc.fit(texts, y, kinds="words")
    baseline = fit_baseline()
    baseline_name = "CountVectorizer, MultinomialNB"
    yield Benchmark(
        "words, 50k messages: fit",
        3,
        lambda: bc.fit(texts, y, kinds="words"),
        {baseline_name: fit_baseline},
    )
    yield Benchmark(
        "words, 50k messages: predict",
        2.5,
        lambda: bc.predict(model, texts).values,
        {baseline_name: lambda: baseline.predict_proba(texts)},
        lambda actual, expected: assert_close(actual, expected, 1e-9),
    )


def time_non_latin_text():
    """Time Chinese text without spaces, and Devanagari text with combining vowel marks."""
    texts, y = make_messages(50_000)
    letters = "etaoinshrdlucmfwyp"
    chinese_map = {letter: chr(0x4E00 + 37 * index) for index, letter in enumerate(letters)}
    hindi_map = dict(zip(letters, "कातिरेनसमीलहुपदबगज"))
    for name, character_map in ("Chinese", chinese_map | {" ": None}), ("Hindi", hindi_map):
        mapped_texts = [text.lower().translate(str.maketrans(character_map)) for text in texts]

        def fit_baseline(mapped_texts=mapped_texts):
            vectorizer = CountVectorizer(analyzer="char", ngram_range=(1, 2))
            return make_pipeline(vectorizer, MultinomialNB()).fit(mapped_texts, y)

        fit_model = partial(bc.fit, mapped_texts, y, kinds="words")
        baseline_name = "CountVectorizer on characters"
        yield Benchmark(
            f"words, 50k messages in {name}: fit", 2, fit_model, {baseline_name: fit_baseline}
        )
        yield Benchmark(
            f"words, 50k messages in {name}: predict",
            2,
            partial(bc.predict, fit_model(), mapped_texts),
            {baseline_name: partial(fit_baseline().predict_proba, mapped_texts)},
        )


def time_identifier_column():
    """Time `fit` with and without a column of unique integers."""
    frame, y = make_mixed_frame(500_000, missing_rate=0.05)
    frame_with_ids = frame.assign(id=np.random.default_rng(0).permutation(len(y)))
    baselines = {"the same without it": partial(bc.fit, frame, y)}
    with warnings.catch_warnings(action="ignore", category=bc.DataWarning):
        yield Benchmark(
            "fit, with a column of 500k ids", 0.5, partial(bc.fit, frame_with_ids, y), baselines
        )


def time_tuning_many_groups():
    x, y = make_gaussian_data(20_000, 30, 100)
    baselines = {"boosting": lambda: make_gradient_boosting().fit(x, y)}
    yield Benchmark("tune, 20k x 30, 100 groups", 5, partial(bc.tune, x, y), baselines)


def time_scoring():
    x, y = make_gaussian_data(1_000_000, 4, 2)
    predictions = bc.predict(bc.fit(x, y), x)

    def run_bayesclass():
        report = bc.score(predictions, y)
        assert report.low[1]["auc"] < report.auc < report.high[1]["auc"]
        return report.confusion[1][1], report.kappa, report.log_loss, report.brier, report.auc

    def run_baseline(probabilities=predictions.values):
        decisions = probabilities.argmax(axis=1)
        return (
            metrics.confusion_matrix(y, decisions)[1, 1],
            metrics.cohen_kappa_score(y, decisions),
            metrics.log_loss(y, probabilities),
            metrics.brier_score_loss(y, probabilities[:, 1]),
            metrics.roc_auc_score(y, probabilities[:, 1]),
        )

    name = "score with AUC and its bounds, 1M cases"
    yield Benchmark(
        name,
        4,
        run_bayesclass,
        {"sklearn.metrics": run_baseline},
        lambda actual, expected: assert_close(actual, expected, 1e-9),
    )


def time_tuned_models():
    """Time `tune`, `predict` and `explain`. The models differ; quality.py compares log-loss."""
    frame, y = make_mixed_frame(1_000_000, missing_rate=0.02, columns_per_type=10)
    frame = frame.astype(dict.fromkeys(list(frame)[:10], "category"))
    baselines = {"boosting": lambda: make_gradient_boosting().fit(frame, y)}
    yield Benchmark("tune, 1M x 20 mixed columns", 5, lambda: bc.tune(frame, y), baselines)
    for spec in DEVELOPMENT_DATASETS[0], DEVELOPMENT_DATASETS[2]:
        x, groups = load_dataset(*spec)
        model, batch = bc.tune(x, groups), x.sample(200_000, replace=True, random_state=0)
        predict = partial(bc.predict, model)
        boosting_model = make_gradient_boosting().fit(x, groups)
        explainable_model = make_explainable_boosting().fit(x, groups)
        for speedup_goal, baseline_name, baseline in (
            (8, "boosting", boosting_model),
            (1.5, "explainable", explainable_model),
        ):
            name = f"tuned predict, 200k rows of {spec[1]}"
            yield Benchmark(
                name,
                speedup_goal,
                partial(predict, batch),
                {baseline_name: partial(baseline.predict_proba, batch)},
            )
        baselines = {"explainable": partial(explainable_model.predict_proba, x[:1])}
        yield Benchmark(
            f"tuned predict, one case of {spec[1]}",
            5,
            partial(predict, x.iloc[0].to_dict()),
            baselines,
        )
        explain_batch = partial(bc.explain, model, batch[:100_000], group=model.groups[0])
        baselines = {"explainable": partial(explainable_model.eval_terms, batch[:100_000])}
        yield Benchmark(f"explain, 100k rows of {spec[1]}", 2, explain_batch, baselines)


def time_without_baselines():
    x, y = make_gaussian_data(100_000, 200, 3)
    yield Benchmark("dependence, 100k x 200", None, lambda: bc.dependence(x, y).values, {})
    frame, groups = make_mixed_frame(5000, missing_rate=0.02, columns_per_type=20)
    yield Benchmark("tune, 5,000 x 40, mixed", None, lambda: bc.tune(frame, groups), {})


# Keys are the suite names accepted on the command line.
SUITES = {
    "pattern_tables": time_pattern_tables,
    "europeans": time_europeans_example,
    "gaussian": time_gaussian,
    "categorical": time_categorical,
    "mixed": time_mixed_frame,
    "many_groups": time_many_groups,
    "small": time_small_dataset,
    "sparse": time_sparse_counts,
    "kernel": time_kernel_density,
    "cross_validation": time_cross_validation,
    "joint_leave_one_out": time_joint_leave_one_out,
    "distinct_patterns": time_distinct_patterns,
    "real_frames": time_integer_frame,
    "words": time_text_classification,
    "scripts": time_non_latin_text,
    "identifiers": time_identifier_column,
    "tuned_many_groups": time_tuning_many_groups,
    "reports": time_scoring,
    "tuned": time_tuned_models,
    "without_peers": time_without_baselines,
}

if __name__ == "__main__":
    run_suites(SUITES, sys.argv[1:])
