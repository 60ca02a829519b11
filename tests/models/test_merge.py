"""Merging of counts and models, and `fit(like=...)`."""

import numpy as np
import pytest
from support import EUROPEAN_ORDER, EUROPEANS, assert_close, raises_input_error

import bayesclass as bc

MODEL, COUNTS = bc.fit({"x": [1, 2]}, ["a", "b"]), bc.count({"x": [1], "y": [0]}, ["a"])


def test_merge_sums_counts_and_preserves_user_order(counts):
    first, second = (
        bc.count(*zip(*EUROPEANS[::2]), order=EUROPEAN_ORDER),
        bc.count(*zip(*EUROPEANS[1::2])),
    )
    decision_table = bc.posterior(bc.likelihood(bc.merge(first, second)), prior=[1, 2, 4])
    assert decision_table == bc.posterior(bc.likelihood(counts), prior=[1, 2, 4])
    assert bc.merge(*(bc.count([pattern], [group]) for pattern, group in EUROPEANS)) == bc.count(
        *zip(*EUROPEANS)
    )


def test_merge_accepts_counts_when_one_batch_is_binary():
    rows, groups = [[0, 1], [2, 1]], ["a", "b"]
    assert bc.merge(bc.count(rows[:1], groups[:1]), bc.count(rows[1:], groups[1:])) == bc.count(
        rows, groups
    )


def test_merge_of_single_case_models_equals_one_fit(penguins):
    # The subset includes the row in which nearly every value is missing.
    subset = penguins.iloc[::-17].iloc[::-1]
    assert subset["sex"].isna().any()
    parts = [bc.fit(subset.iloc[[row]], "species") for row in range(len(subset))]
    merged = bc.merge(*parts)
    expected_model = bc.fit(subset, "species", kinds=merged.kinds)
    assert_close(bc.predict(merged, penguins), bc.predict(expected_model, penguins))


def test_fit_like_reuses_kinds_and_settings():
    first = bc.fit({"x": [0, 5], "late": [None, None]}, ["a", "b"], smoothing=2)
    data = {"x": [0, 1], "late": [2.5, 4]}
    with raises_input_error("column 'x' is gaussian in one part and categorical in another.*like="):
        bc.merge(first, bc.fit(data, ["a", "b"], smoothing=2, kinds={"x": "categorical"}))
    expected_model = bc.fit(
        {"x": [0, 5, 0, 1], "late": [None, None, 2.5, 4]}, list("abab"), smoothing=2
    )
    assert bc.merge(first, bc.fit(data, ["a", "b"], like=first)) == expected_model
    with raises_input_error("like="):
        bc.fit(data, ["a", "b"], like=first, smoothing=3)


def test_fit_like_preserves_tuned_parameters(iris):
    tuned = bc.tune(iris, "Species")
    merged = bc.merge(
        *(
            bc.fit(iris.iloc[rows], "Species", like=tuned)
            for rows in np.array_split(np.arange(150), 7)
        )
    )
    assert_close(bc.predict(merged, iris), bc.predict(tuned, iris))


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ([], "nothing"),
        ([[MODEL, MODEL]], "list"),
        ([MODEL, COUNTS], "Model.*Table"),
        ([COUNTS, bc.likelihood(COUNTS)], "counts table"),
        ([COUNTS, bc.count({"y": [1], "x": [0]}, ["a"])], "different components"),
        ([COUNTS, bc.count(["+++"], ["a"])], "a different length"),
        ([MODEL, bc.fit({"y": [1, 2]}, ["a", "b"])], "column 'x', 'y'"),
        ([MODEL, bc.fit({"x": [1, 2]}, ["a", "b"], smoothing=2)], "smoothing"),
        ([MODEL, bc.fit({"x": [1, 2]}, [1, 2])], "mixed"),
    ],
)
def test_merge_rejects_incompatible_parts(parts, message):
    with raises_input_error(message):
        bc.merge(*parts)


def test_merge_rejects_table_slices(counts):
    with raises_input_error("complete tables"):
        bc.merge(counts[:2], counts[2:])
    assert bc.merge(counts[:], counts[::-1]) == bc.merge(counts, counts)


def test_merge_suggests_like_when_cuts_differ():
    first = bc.fit([1, 2, 3, 4], list("aabb"), kinds="banded")
    with raises_input_error("cuts.*like="):
        bc.merge(first, bc.fit([5, 6, 7, 8], list("aabb"), kinds="banded"))
    merged = bc.merge(first, bc.fit([5, 6, 7, 8], list("aabb"), like=first))
    assert merged == bc.fit(range(1, 9), list("aabb") * 2, cuts=first.settings["cuts"])
