"""Argument validation in `fit`, and the `Model` that it returns."""

import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from support import AGES, GROUP_LABELS, SMALL_FRAME, assert_close, raises_input_error

import bayesclass as bc


def test_model_is_printable_picklable_and_immutable(penguins):
    model = bc.fit(penguins, "species")
    assert list(model.tables) == list(model.columns) == list(penguins)[:-1]
    assert "body_mass_g: gaussian" in str(model)
    assert "3,700.662" in model._repr_html_()
    model.kinds.clear()
    assert pickle.loads(pickle.dumps(model)) == model != bc.fit(penguins[1:], "species")
    with pytest.raises(AttributeError):
        model.groups = ()


@pytest.mark.parametrize(
    ("replaced_columns", "options", "message"),
    [
        ({"x": [1, np.inf, 2, 3]}, {}, "column 'x': inf in row 1"),
        ({"x": [1, np.inf, 2, 3]}, {"kinds": "categorical"}, "column 'x': inf"),
        ({"x": pd.date_range("2020", periods=4)}, {}, "column 'x'.*dates"),
        ({"x": [1, "high", 2, 3]}, {}, "column 'x'.*'high'"),
        ({"x": [[1]] * 4}, {}, "column 'x'"),
        ({"dx": [0.5, 1, 1, 2]}, {}, "is not an integer"),
        ({"dx": ["a", None, "b", "b"]}, {}, "row 1 is missing"),
        *(
            ({"x": [1, -1, 2, 3]}, {"kinds": {"x": kind}}, "column 'x': -1 in row 1")
            for kind in ("poisson", "multinomial", "bernoulli")
        ),
        ({"x": [1, 1.5, 2, 3]}, {"kinds": {"x": "poisson"}}, "column 'x': 1.5"),
        ({}, {"kinds": {"t": "gaussian"}}, "column 't': 'u' in row 0 is not a number"),
        ({}, {"kinds": "normal"}, "not a kind"),
        ({}, {"kinds": {"y": "kernel"}}, "no column 'y'"),
        ({}, {"weights": [1, -1, 1, 1]}, "weights"),
        ({}, {"weights": [0.25] * 4}, "Weights count cases"),
        ({}, {"weights": [0] * 4}, "weights"),
        ({}, {"weights": "w"}, "no column is named 'w'"),
        ({}, {"weights": SMALL_FRAME["x"]}, "weights='x'"),
        ({}, {"smoothing": -1}, "smoothing"),
        ({}, {"joint": [("x", "t")]}, "all categorical or all gaussian"),
        ({}, {"joint": ("x", "t")}, "list of tuples"),
        ({}, {"joint": [("x", "y")]}, "no column 'y'"),
        ({}, {"joint": [("x",), ("x",)]}, "twice"),
        ({"y": SMALL_FRAME["x"] * 2}, {"joint": "all", "shrink": 0}, "singular"),
        ({"y": [3, 3, 4, 5]}, {"joint": "all", "shrink": 0}, "singular"),
    ],
)
def test_fit_rejects_invalid_values_and_options(replaced_columns, options, message):
    with raises_input_error(message):
        bc.fit(SMALL_FRAME.assign(**replaced_columns), "dx", **options)


def test_fit_rejects_inconsistent_data_groups_or_weights(iris):
    with raises_input_error("Weights count cases"):
        bc.fit(iris, "Species", weights=[1 / 150] * 150)
    for groups in iris["Species"], iris["Species"].tolist():
        with raises_input_error("groups='Species'"):
            bc.fit(iris, groups)
    with raises_input_error("groups='dx'"):
        bc.fit(data := SMALL_FRAME.to_dict("list"), data["dx"])
    with raises_input_error("named 'x'"):
        bc.fit(SMALL_FRAME[["x", "x", "dx"]], "dx")
    with raises_input_error("indexes differ"):
        bc.fit(SMALL_FRAME[["x"]], SMALL_FRAME["dx"][::-1])
    with raises_input_error("Row 1 has 1 values"):
        bc.fit([[1, 2], [3]], ["a", "b"])
    with raises_input_error("column 'b' has 1 values"):
        bc.fit({"a": [1, 2], "b": [1]}, ["a", "b"])
    with raises_input_error("limit"):
        bc.fit(scipy.sparse.eye_array(20_000), range(20_000))


@pytest.mark.filterwarnings("ignore:.*numbers the rows")
def test_fit_rejects_float32_weights_that_sum_to_one():
    with raises_input_error("Weights count cases"):
        bc.fit(np.arange(300), [0, 1] * 150, weights=np.full(300, 1 / 300, np.float32))


def test_fit_accepts_any_dtype_in_ignored_column():
    frame = pd.DataFrame({"when": pd.date_range("2020", periods=60), "age": AGES})
    model = bc.fit(frame, GROUP_LABELS, kinds={"when": "ignore"})
    assert_close(bc.predict(model, frame), bc.predict(bc.fit(AGES, GROUP_LABELS), AGES))
    assert bc.fit(frame[["age"]], GROUP_LABELS, like=model) == model
    x = np.column_stack([AGES, AGES])
    assert_close(
        bc.predict(bc.fit(x, GROUP_LABELS, kinds={0: "ignore"}), x), bc.predict(model, frame)
    )
