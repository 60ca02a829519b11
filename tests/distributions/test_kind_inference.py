"""Inference of each column's kind, and promotion of categorical columns to Gaussian."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from support import AGES, GROUP_LABELS, assert_close, raises_input_error, warns_data_warning

import bayesclass as bc


def test_fit_infers_kinds_from_dtypes_and_values():
    frame = pd.DataFrame(
        {
            "t": ["u", "v", "u"],
            "b": [True, None, False],
            "c": pd.Categorical([5, 6, 7]),
            "z": [0, 1, np.nan],
            "n": [0, 1, 2],
            "e": np.nan,
        }
    )
    model = bc.fit(frame, list("aab"))
    assert model.kinds == dict.fromkeys("tbcze", "categorical") | {"n": "gaussian"}
    assert bc.predict(model, frame.assign(e="anything")) == bc.predict(model, frame)
    assert bc.fit(scipy.sparse.eye_array(2), [0, 1]).kinds == {0: "multinomial", 1: "multinomial"}
    assert bc.fit([0, 1] * 5000 + [2], [0] * 10_001).kinds == {0: "banded"}


def test_merge_warns_when_kind_is_promoted():
    first = bc.fit([0, 1] * 5, list("aabbaabbba"))
    with warns_data_warning("categorical to gaussian.*state its kind"):
        bc.merge(first, bc.fit([2], ["a"], like=first))


def test_fit_infers_multinomial_for_sparse_counts_and_rejects_sparse_measurements():
    rng = np.random.default_rng(0)
    one_hot_towns, groups = np.eye(30)[rng.integers(30, size=300)], rng.integers(2, size=300)
    for temperature in rng.normal(37, 1, 300), rng.normal(0, 1, 300) * (groups > 0):
        with raises_input_error("sparse_threshold=0"):
            bc.fit(scipy.sparse.csr_array(np.column_stack([temperature, one_hot_towns])), groups)
    counts = rng.poisson(np.linspace(0.01, 5, 30), (300, 30))
    for x in counts, counts / counts.sum(axis=1, keepdims=True), one_hot_towns:
        assert set(bc.fit(scipy.sparse.csr_array(x), groups).kinds.values()) == {"multinomial"}


def test_merged_binary_column_is_promoted_to_gaussian():
    first = bc.fit([0, 1] * 5, list("aabbaabbba"))
    refitted = bc.fit([0.5, 3.5] * 5, list("aabbaabbba"), like=bc.merge(first, first))
    assert refitted.kinds == {0: "gaussian"}


def test_fit_treats_codes_1_and_2_as_categorical():
    codes, outcomes = [1] * 7 + [2] * 33 + [1] * 6 + [2] * 154, ["died"] * 40 + ["lived"] * 160
    string_predictions = bc.predict(
        bc.fit({"x": ["yn"[code - 1] for code in codes]}, outcomes), {"x": "y"}
    )
    assert_close(bc.predict(bc.fit({"x": codes}, outcomes), {"x": 1}), string_predictions)
    assert_close(string_predictions[0]["died"], 0.524, 1e-3)


@pytest.mark.parametrize("case_count", [200, 3000, 100_000])
@pytest.mark.parametrize("zero_fraction", [0.35, 0.9, 0.98])
def test_fit_bins_zero_inflated_column_and_predicts_observed_rate_at_zero(
    case_count, zero_fraction
):
    rng = np.random.default_rng(case_count)
    is_ill = rng.random(case_count) < 0.3
    amount = rng.lognormal(3 + 2 * is_ill) * (
        rng.permutation(case_count) >= zero_fraction * case_count
    )
    model = bc.fit({"amount": amount}, is_ill)
    assert model.kinds == {"amount": "banded"}
    assert model.tables["amount"].rows[0] == "0"
    assert_close(bc.predict(model, {"amount": 0})[0][True], is_ill[amount == 0].mean(), 0.02)


def test_fit_bins_column_when_one_weighted_value_exceeds_third_of_cases():
    weights = np.where(np.arange(1000) == 517, 600, 1)
    assert bc.fit(np.arange(1000) / 7, [0, 1] * 500, weights=weights).kinds == {0: "banded"}


def test_fit_keeps_gaussian_when_column_is_joint_or_kind_is_explicit():
    data = {"code": [1, 2] * 30, "amount": [0] * 40 + AGES[:20], "text": ["u", "v", "v"] * 20}
    expected_kinds = {"code": "gaussian", "amount": "gaussian", "text": "categorical"}
    for options in {"joint": "all"}, {"joint": [("code", "amount")]}, {"kinds": "gaussian"}:
        assert bc.fit(data, GROUP_LABELS, **options).kinds == expected_kinds


@pytest.mark.parametrize(
    "levels",
    [
        ["-", "1", "2", "3"],
        ["0", "1", "2", "3+"],
        [f"{n:03}" for n in range(20)],
        [*map(str, range(250, 269)), "V45"],
    ],
)
def test_fit_keeps_grades_and_string_codes_categorical(levels):
    assert bc.fit({"x": (levels * 30)[:120]}, [*GROUP_LABELS] * 2).tables["x"].rows == tuple(
        sorted(levels)
    )


@pytest.mark.parametrize("weights", [None, [0.5, 2] * 5])
@pytest.mark.filterwarnings("ignore:.*categorical to gaussian")
def test_merge_promotes_inferred_categorical_to_gaussian(weights):
    x, groups = [0, 1, 0, 1, 2, 3, 7, 8, 9, 6], list("aabbaabbba")
    data, case_weights = {"x": x, "sign": [1, 0] * 5}, weights or [1] * 10
    first = bc.fit(
        {name: column[:4] for name, column in data.items()}, groups[:4], weights=case_weights[:4]
    )
    assert first.kinds["x"] == "categorical"
    for like in first, None:
        merged = bc.merge(
            first,
            bc.fit(
                {name: column[4:] for name, column in data.items()},
                groups[4:],
                weights=case_weights[4:],
                like=like,
            ),
        )
        assert merged.kinds == {"x": "gaussian", "sign": "categorical"}
        assert_close(
            bc.predict(merged, data),
            bc.predict(bc.fit(data, groups, weights=weights, kinds=merged.kinds), data),
        )


@pytest.mark.filterwarnings("ignore:.*categorical to gaussian")
def test_merge_promotes_different_binary_codes_but_not_explicit_kind():
    first, groups = bc.fit([0, 1] * 5, list("aabbaabbba")), list("aabbaabbba")
    assert bc.merge(first, bc.fit([1, 2] * 5, groups)).kinds == {0: "gaussian"}
    explicit_model = bc.fit([0, 1] * 5, groups, kinds="categorical")
    assert bc.merge(explicit_model, bc.fit(range(10), groups, like=explicit_model)).kinds == {
        0: "categorical"
    }
