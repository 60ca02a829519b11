"""Posteriors, input shapes and argument validation in `predict`."""

import datetime

import numpy as np
import pandas as pd
import pytest
from support import (
    AGES,
    EUROPEANS,
    GROUP_LABELS,
    SMALL_FRAME,
    assert_close,
    fit_and_predict_case,
    raises_input_error,
)

import bayesclass as bc


@pytest.mark.parametrize(
    ("column", "groups", "case", "expected"),
    [
        ([1, 2, 3, np.nan, 5, 6, 7], "aaaabbb", 2, 0.999748),
        ([1, 3, 4, 6, 8], "aabbb", 4, 0.363804),
        (list("uuvv"), "aabb", "u", 0.75),
        (list("uuvv"), "aabb", pd.Categorical(["u"], ["v", "u"]), 0.75),
        (list("uuvv"), "aabb", "", 0.5),
        (["+", "+", "-", "-", "?"], "aabbb", True, 2 / 3),
        ([1, 1, 0, 0], "aabb", "+", 0.75),
    ],
)
def test_predict_matches_precomputed_posteriors(column, groups, case, expected):
    assert_close(fit_and_predict_case(column, groups, case)[0], expected, 1e-6)


def test_predict_does_not_underflow_with_many_columns():
    model = bc.fit(np.tile([[0], [2], [1], [3]], 1000), list("aabb"))
    assert_close(bc.predict(model, np.full((1, 1000), 1.5)), [[0.5, 0.5]])


def test_predict_uses_only_observed_column_when_all_others_are_missing():
    rng = np.random.default_rng(0)
    x, y = rng.integers(2, size=(2000, 300)), rng.integers(2, size=2000)
    new_data = np.where(np.arange(300) < 299, np.nan, x)
    assert_close(bc.predict(bc.fit(x, y), new_data), bc.predict(bc.fit(x[:, -1:], y), x[:, -1:]))


def test_predict_preserves_index_and_accepts_empty_or_single_case(penguins):
    model = bc.fit(penguins, "species")
    assert bc.predict(model, penguins.iloc[[9, 4]].assign(day=datetime.date(2020, 1, 1))).rows == (
        9,
        4,
    )
    for empty_data in penguins.iloc[:0], [], {name: [] for name in model.columns}:
        assert bc.predict(model, empty_data).values.shape == (0, 3)
    for case in penguins.iloc[0], penguins.iloc[0].to_dict():
        assert_close(bc.predict(model, case), bc.predict(model, penguins).values[:1])
    assert_close(bc.predict(model, {}), [[152 / 344, 68 / 344, 124 / 344]])
    assert bc.predict(bc.fit([1, 2], ["a", "a"]), [5, 6]).values.tolist() == [[1], [1]]


def test_predict_enumerates_decision_table_when_data_is_omitted(likelihoods):
    patterns, groups = zip(*EUROPEANS)
    prior = {"Italian": 1, "French": 2, "German": 4}
    for data in patterns, [[sign == "+" for sign in pattern] for pattern in patterns]:
        decision_table = bc.predict(bc.fit(data, groups, joint="all", shrink=0), prior=prior)
        assert decision_table.rows == likelihoods.rows
        assert_close(
            decision_table.to_pandas()[list(prior)], bc.posterior(likelihoods, prior=prior)
        )
    frame = pd.DataFrame({"x": ["u", "v", "v"], "y": [True, False, True]})
    model = bc.fit(frame, list("abb"))
    assert bc.predict(model).rows == (("u", False), ("u", True), ("v", False), ("v", True))
    assert (
        bc.classify(bc.predict(model), frame[["y", "x"]]).tolist()
        == bc.classify(bc.predict(model, frame)).tolist()
    )
    with raises_input_error("not categorical"):
        bc.predict(bc.fit([1, 2, 3], list("aab")))
    with raises_input_error("limit"):
        bc.predict(bc.fit(["+" * 200, "-" * 200], ["a", "b"]))


@pytest.mark.parametrize(
    ("new_data", "message"),
    [
        ({"t": True}, "column 't': True"),
        ({"t": 3}, "column 't': 3"),
        ({"x": "one"}, "column 'x': 'one'"),
        ({"X": 1}, "has 'X'"),
        (SMALL_FRAME[["t"]], "lack the column 'x'"),
        ([[1, "u"]], "lack the column"),
    ],
)
def test_predict_rejects_invalid_data(new_data, message):
    with raises_input_error(message):
        bc.predict(bc.fit(SMALL_FRAME, "dx"), new_data)


def test_predict_rejects_unexpected_number_of_unnamed_columns():
    x = np.array([[1, 5, 0], [2, 7, 0], [4, 2, 1], [6, 3, 1]])
    assert bc.predict(bc.fit(x, 2), x) == bc.predict(bc.fit(x[:, :2], x[:, 2]), x[:, :2])
    with raises_input_error("3 unnamed columns"):
        bc.predict(bc.fit(x[:, :2], x[:, 2]), x)


@pytest.mark.parametrize("case_count", [20, 2000])
def test_predict_is_independent_of_batch_size_when_leading_columns_are_missing(case_count):
    rng = np.random.default_rng(0)
    data = {name: rng.choice(list("uvwx"), 200).tolist() for name in "abcdef"}
    model = bc.fit(data, rng.integers(2, size=200))
    for missing_columns in "a", "ab", "abcdef":
        new_data = {
            name: [None] * case_count if name in missing_columns else (column * 10)[:case_count]
            for name, column in data.items()
        }
        assert_close(
            bc.predict(model, new_data).values[:5],
            bc.predict(model, {name: column[:5] for name, column in new_data.items()}),
        )


def test_predict_ignores_extra_dict_key_unless_column_is_absent():
    model = bc.fit({"age": AGES, "sex": ["f", "m", "m"] * 20}, GROUP_LABELS)
    complete_case, partial_case = {"age": 30, "sex": "f"}, {"age": 30}
    assert bc.predict(model, complete_case | {"request_id": [7]}) == bc.predict(
        model, complete_case
    )
    expected = bc.predict(model, partial_case).values
    assert_close(bc.predict(model, [partial_case, partial_case]).values[1:], expected)
    assert_close(
        bc.predict(model, [complete_case | {"request_id": 7}, partial_case]).values[1:], expected
    )
    for cases in partial_case | {"sexx": "f"}, [complete_case, partial_case | {"sexx": "f"}]:
        with raises_input_error("has 'sexx'.*lacks 'sex'"):
            bc.predict(model, cases)
