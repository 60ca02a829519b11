"""Bin edges: user-supplied cuts, default cuts and bin labels."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import assert_close, raises_input_error

import bayesclass as bc

PULSE, PULSE_GROUPS = [60, 89.9, 90, 119, 120, 180, None], list("aababbb")


def test_fit_creates_ordered_bins_from_user_cuts():
    model = bc.fit({"pulse": PULSE}, PULSE_GROUPS, cuts={"pulse": [90, 120]}, smoothing=0)
    assert (model.kinds, model.settings["cuts"]) == ({"pulse": "banded"}, {"pulse": [90, 120]})
    assert model.tables["pulse"].rows == ("<90", "90 to <120", ">=120")
    assert_close(model.tables["pulse"], np.array([[2, 0], [1, 1], [0, 2]]) / 3)
    assert bc.predict(model).rows == (("<90",), ("90 to <120",), (">=120",))
    assert bc.predict(model, {"pulse": ">=120"}) == bc.predict(model, {"pulse": 120})


def test_fit_creates_single_value_bin_when_cut_is_repeated():
    model = bc.fit({"x": [-1, 0, 0.001, 5]}, list("aabb"), cuts={"x": [0, 0, 5]})
    assert model.tables["x"].rows == ("<0", "0", ">0 to <5", ">=5")


@pytest.mark.parametrize("value", [0.7 + 0.1, np.float32(0.8)])
def test_fit_treats_value_within_rounding_error_as_equal_to_cut(value):
    assert bc.fit({"x": np.array([value])}, ["a"], cuts={"x": [0.8]}).tables["x"].rows == (">=0.8",)


@pytest.mark.parametrize(("case_count", "bin_count"), [(27, 3), (216, 6), (5000, 10)])
def test_fit_default_cuts_approximate_quantiles_and_ignore_groups(case_count, bin_count):
    rng = np.random.default_rng(0)
    x = rng.lognormal(size=case_count)
    first_model, second_model = (
        bc.fit(x, rng.integers(2, size=case_count), kinds="banded") for _ in range(2)
    )
    assert first_model.settings == second_model.settings
    assert_close(
        np.bincount(np.digitize(x, first_model.settings["cuts"][0])),
        [case_count / bin_count] * bin_count,
        1,
    )


@pytest.mark.parametrize(
    ("low", "high", "cut"),
    [(1, 2, 1.5), (89, 104, 100), (0.71, 0.79, 0.75), (-3, 8, 0), (10, 50, 30), (1.23, 1.31, 1.3)],
)
def test_fit_chooses_shortest_decimal_between_adjacent_values_as_cut(low, high, cut):
    for dtype in float, np.float32:
        assert bc.fit(np.array([low, high], dtype), ["a", "b"], kinds="banded").settings[
            "cuts"
        ] == {0: [cut]}


@given(st.lists(st.floats(-1e100, 1e100), min_size=2, max_size=40))
def test_fit_default_bins_are_non_empty_unless_adjacent_to_single_value_bin(x):
    model = bc.fit(x, [0] * len(x), kinds="banded", smoothing=0)
    cuts, table = model.settings["cuts"][0], model.tables[0]
    assert cuts == sorted(cuts)
    assert len(table) >= len(cuts) + 1 - 2 * (len(cuts) - len(set(cuts)))
    assert bc.fit(x, [0] * len(x), cuts={0: cuts}, smoothing=0) == model


@pytest.mark.parametrize(
    "cuts",
    [
        [90],
        {"pulse": [120, 90]},
        {"pulse": [np.inf, 1]},
        {"pulse": ["a"]},
        {"pulse": [1, 1, 1]},
        {"other": [1]},
    ],
)
def test_fit_rejects_invalid_cuts(cuts):
    with raises_input_error("cuts"):
        bc.fit({"pulse": PULSE}, PULSE_GROUPS, cuts=cuts)


def test_fit_rejects_cuts_when_column_is_not_banded():
    with raises_input_error("only a banded"):
        bc.fit({"pulse": PULSE}, PULSE_GROUPS, cuts={"pulse": [90]}, kinds={"pulse": "kernel"})
