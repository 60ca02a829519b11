"""Paths, assertions, sample data and hypothesis strategies that several test modules share."""

import io
import os
import warnings
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import strategies as st

import bayesclass as bc

# Paths and settings

ROOT = Path(__file__).resolve().parents[1]
DATA_DIRECTORY = ROOT / "examples" / "data"
SAVED_DIRECTORY = ROOT / "tests" / "saved"
REFERENCE_DIRECTORY = ROOT.parent / "shared" / "reference"
IS_DEEP_PROFILE = os.environ.get("HYPOTHESIS_PROFILE") == "deep"
TRIAL_COUNT = 3000 if IS_DEEP_PROFILE else 300

# Sample data

EUROPEAN_ORDER = ["Italian", "French", "German"]
EUROPEANS = [
    tuple(line.split()[::-1])
    for line in (DATA_DIRECTORY / "europeans.txt").read_text().splitlines()
]
GROUP_LABELS = np.repeat(["a", "b"], 30)
AGES = (np.random.default_rng(0).integers(20, 60, 60) + 15 * (GROUP_LABELS == "b")).tolist()
SMALL_FRAME = pd.DataFrame({"x": [1.0, 2, 5, 6], "t": list("uuvv"), "dx": list("aabb")})
SYMPTOMS = {"pain": ["N", "Y", "Y"], "slope": ["1-2mm", "flat", "flat"]}
TREATMENT_LOSS = {"ill": {"treat": 0, "home": 9}, "well": {"treat": 1, "home": 0}}
CARD_CSV = """finding,level,points
age,<65,0
age,>=65,1
confused,no,0
confused,yes,1

total,died,lived
0,1%,99%
1,5%,95%
2,20%,80%
"""


def make_decision_table():
    return bc.posterior(
        bc.likelihood(bc.count(SYMPTOMS, ["well", "ill", "well"])),
        prior={"ill": 0.125},
        loss=TREATMENT_LOSS,
    )


def make_counts(rows, values=((8, 3), (2, 27)), columns=("ill", "well")):
    return bc.Table(values, rows=rows, columns=columns, kind="counts")


def make_binary_posterior(probabilities):
    """Return a posterior Table over groups 0 and 1, from the `probabilities` of group 1."""
    return bc.Table(
        np.column_stack([1 - np.asarray(probabilities), probabilities]), kind="posterior"
    )


# Assertions


def assert_close(actual, expected, tolerance=1e-9):
    """Assert equal shapes, and values that differ by at most the absolute `tolerance`."""
    assert np.shape(np.asarray(actual)) == np.shape(np.asarray(expected))
    np.testing.assert_allclose(
        np.asarray(actual, float), np.asarray(expected, float), rtol=0, atol=tolerance
    )


def raises_input_error(match):
    return pytest.raises(bc.InputError, match=match)


def warns_data_warning(match):
    return pytest.warns(bc.DataWarning, match=match)


def call_without_data_warnings(function, *args, **kwargs):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", bc.DataWarning)
        return function(*args, **kwargs)


# Saving and reading


def save_to_string(table_or_model):
    bc.save(table_or_model, file := io.StringIO())
    return file.getvalue()


def load_from_string(text):
    return bc.load(io.StringIO(text))


def round_trip(table_or_model):
    return load_from_string(save_to_string(table_or_model))


def load_fixture(version, name):
    """Load the file `name` that was saved in format `version`."""
    return bc.load(SAVED_DIRECTORY / f"v{version}" / f"{name}.json")


def read_card(text):
    return bc.read_table(text, kind="card")


def to_multiline(text):
    """Replace each " / " in `text` with a newline, and append a final newline."""
    return text.replace(" / ", "\n") + "\n"


# Predictions and metrics

METRIC_NAMES = "accuracy", "kappa", "log_loss", "brier", "mean_cost"


def list_metrics(report):
    scalar_metrics = [getattr(report, name) for name in METRIC_NAMES]
    return scalar_metrics + report.by_group.values.ravel().tolist()


def fit_and_predict_case(column, groups, case, **options):
    """Fit a model to one `column` and return the posterior probabilities of the value `case`."""
    model = bc.fit({"x": column}, list(groups), **options)
    return bc.predict(model, {"x": case}).values[0]


def compute_log_loss(model, data, groups):
    return bc.score(bc.predict(model, data), groups).log_loss


def compute_holdout_loss(x, groups, train_count, fit_function=bc.tune, **options):
    """Train on the first `train_count` cases and return the log-loss on the others."""
    return compute_log_loss(
        fit_function(x[:train_count], groups[:train_count], **options),
        x[train_count:],
        groups[train_count:],
    )


# Containers


def select_rows(data, rows):
    """Select the indices `rows` from a list or a dict of lists. `data=None` returns None."""
    if isinstance(data, dict):
        return {name: select_rows(column, rows) for name, column in data.items()}
    return None if data is None else [data[row] for row in rows]


def to_counter(table):
    return Counter(
        {
            (pattern, group): count
            for pattern, row in table.to_dict().items()
            for group, count in row.items()
            if count
        }
    )


def make_arrow_chunks(values):
    """Split `values` at the midpoint into two Arrow string arrays."""
    midpoint = len(values) // 2
    return [pa.array(chunk, pa.string()) for chunk in (values[:midpoint], values[midpoint:])]


TEXT_CONTAINERS = {
    "list": list,
    "tuple": tuple,
    "generator": iter,
    "numpy str": np.array,
    "numpy strided": lambda values: np.repeat(values, 2)[::2],
    "numpy big-endian": lambda values: np.array(values).astype(
        np.array(values).dtype.newbyteorder()
    ),
    "numpy bytes": lambda values: np.array([x.encode() for x in values]),
    "numpy StringDType": lambda values: np.array(values, np.dtypes.StringDType()),
    "numpy object": lambda values: np.array(values, object),
    "pandas": pd.Series,
    "pandas object": lambda values: pd.Series(values, dtype=object),
    "pandas category": lambda values: pd.Categorical(
        values, ["unused", *sorted(set(values), reverse=True)]
    ),
    "polars": pl.Series,
    "polars categorical": lambda values: pl.Series(values, dtype=pl.Categorical),
    "polars enum": lambda values: pl.Series(
        values, dtype=pl.Enum(["unused", *sorted(set(values))])
    ),
    "arrow": pa.array,
    "arrow chunks": lambda values: pa.chunked_array(make_arrow_chunks(values)),
    "arrow dictionary": lambda values: pa.chunked_array(
        [chunk.dictionary_encode() for chunk in make_arrow_chunks(values)]
    ),
}
FRAME_CONTAINERS = {
    "pandas": pd.DataFrame,
    "pandas object": lambda columns: pd.DataFrame(columns, dtype=object),
    "pandas nullable": lambda columns: pd.DataFrame(columns).convert_dtypes(),
    "pandas arrow": lambda columns: pa.table(columns).to_pandas(types_mapper=pd.ArrowDtype),
    "pandas category": lambda columns: pd.DataFrame(columns).astype("category"),
    "polars": pl.DataFrame,
    "arrow": pa.table,
    "dicts": lambda columns: [dict(zip(columns, row)) for row in zip(*columns.values())],
    "structured": lambda columns: np.array(
        list(zip(*columns.values())), [(name, object) for name in columns]
    ),
}

# Hypothesis strategies

VALUE_STRATEGIES = {
    "categorical": st.sampled_from(["u", "v", "w", "x"]),
    "banded": st.integers(-12, 12).map(lambda n: n / 4),
    "gaussian": st.integers(-12, 12).map(lambda n: n / 4),
    "kernel": st.integers(-12, 12).map(lambda n: n / 4),
    "poisson": st.integers(0, 4),
    "multinomial": st.integers(0, 3),
    "bernoulli": st.integers(0, 2),
}
WEIGHTS = st.sampled_from([1, 1, 2, 3, 0.75, 1.1, 2.5])


@st.composite
def labelled_patterns(draw):
    """Draw (pattern, group) pairs: `EUROPEANS` plus resampled pairs, or arbitrary patterns."""
    if draw(st.booleans()):
        return EUROPEANS + draw(st.lists(st.sampled_from(EUROPEANS), max_size=20))
    sign_count = draw(st.integers(1, 20))
    case = st.tuples(
        st.text("+-", min_size=sign_count, max_size=sign_count), st.sampled_from(["a", "bé", "字"])
    )
    return draw(st.lists(case, min_size=1, max_size=30))


@st.composite
def decision_problems(draw):
    """Draw a tuple (counts, likelihoods, prior, cost)."""
    counts = bc.count(*zip(*draw(labelled_patterns())))
    weights_by_group = st.fixed_dictionaries(dict.fromkeys(counts.columns, st.integers(1, 9)))
    return counts, bc.likelihood(counts), draw(weights_by_group), draw(weights_by_group)


@st.composite
def training_problems(draw, kinds=tuple(VALUE_STRATEGIES), joint=True, min_case_count=2):
    """Draw (data, groups, options) for `fit`. Columns may have missing values."""
    case_count = draw(st.integers(min_case_count, 14))
    column_kinds = draw(st.lists(st.sampled_from(kinds), min_size=1, max_size=3))
    column_kinds = (column_kinds * 2)[: draw(st.integers(len(column_kinds), 2 * len(column_kinds)))]
    data = {}
    for index, kind in enumerate(column_kinds):
        observed = VALUE_STRATEGIES[kind]
        values = draw(st.sampled_from([observed, observed | observed.map(lambda x: x) | st.none()]))
        data[f"c{index}"] = draw(st.lists(values, min_size=case_count, max_size=case_count))
    groups = draw(st.lists(st.sampled_from("aabbc"), min_size=case_count, max_size=case_count))
    options = {
        "kinds": dict(zip(data, column_kinds)),
        "smoothing": draw(st.sampled_from([1, 0.5, 0])),
    }
    if "banded" in column_kinds:
        options["cuts"] = {
            name: [-1, 0, 0, 1.5] for name, kind in zip(data, column_kinds) if kind == "banded"
        }
    if joint and draw(st.booleans()):
        blocks = [
            [name for name, kind in zip(data, column_kinds) if kind in block_kinds][:2]
            for block_kinds in (("categorical", "banded"), ("gaussian",))
        ]
        options["joint"] = draw(st.sampled_from(["all", blocks]))
        options["shrink"] = draw(st.sampled_from([10, 0.5]))
    return data, groups, options


def generate_weights(groups, elements=WEIGHTS):
    """Return a strategy for lists that have one draw from `elements` per item of `groups`."""
    return st.lists(elements, min_size=len(groups), max_size=len(groups))
