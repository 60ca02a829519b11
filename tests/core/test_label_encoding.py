"""Encoding of levels and groups: order, large integers and intervals."""

from collections import Counter
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import TEXT_CONTAINERS, assert_close, raises_input_error, to_counter

import bayesclass as bc

GRADE_ORDER, GRADES = ["low", "mid", "high"], ["high", "low", "mid", "low"]


def test_fit_distinguishes_large_integer_levels_when_column_has_missing_values():
    column = [2**60, 2**60 + 1, None]
    for container in column, pd.array(column), pl.Series(column), pl.Series(column).to_arrow():
        assert bc.fit({"x": container}, list("abb"), kinds="categorical").tables["x"].rows == tuple(
            column[:2]
        )


def test_fit_treats_pandas_cut_intervals_as_levels():
    ages = pd.cut([5, 15, 25, 35], [0, 20, 40])
    decision_table = bc.predict(bc.fit({"age": ages}, list("aabb")))
    assert bc.classify(decision_table, ages).tolist() == list("aabb")


@pytest.mark.parametrize("container", TEXT_CONTAINERS.values(), ids=TEXT_CONTAINERS)
def test_count_includes_level_first_seen_late_in_column(container):
    patterns = ["++", "--"] * 40_000 + ["+-"] + ["++"] * 999
    groups = ["a"] * 70_001 + ["字"] + ["a"] * 10_998
    assert to_counter(bc.count(container(patterns), container(groups))) == Counter(
        zip(patterns, groups)
    )


@given(st.lists(st.integers(-(2**63), 2**63 - 1) | st.integers(-3, 130), min_size=1, max_size=20))
def test_count_preserves_64_bit_integer_labels(labels):
    for container in list, np.array, pd.Series, pl.Series, pa.array:
        table = bc.count(container(labels * 30), ["a"] * 30 * len(labels))
        assert to_counter(table) == Counter((label, "a") for label in labels * 30)


@pytest.mark.parametrize(
    "make_ordered_column",
    [
        lambda values: pd.Categorical(values, GRADE_ORDER, ordered=True),
        lambda values: pl.Series(values, dtype=pl.Enum(GRADE_ORDER)),
        lambda values: pa.array(pd.Categorical(values, GRADE_ORDER, ordered=True)),
    ],
)
def test_fit_and_count_preserve_ordered_levels_and_sort_groups(make_ordered_column):
    column, expected_rows = make_ordered_column(GRADES), tuple((level,) for level in GRADE_ORDER)
    model = bc.fit({"x": column}, list("aabb"))
    assert model.tables["x"].rows == bc.count(column, list("aabb")).rows == tuple(GRADE_ORDER)
    assert bc.predict(model).rows == bc.count({"x": column}, list("aabb")).rows == expected_rows
    assert bc.fit({"x": column}, list("aabb"), joint="all").tables["x",].rows == expected_rows
    assert bc.fit([1, 2, 3, 4], column).groups == ("high", "low", "mid")
    for fit_function in bc.fit, bc.count:
        parts = [
            fit_function({"x": make_ordered_column([grade])}, [group])
            for grade, group in zip(GRADES, "aabb")
        ]
        assert bc.merge(*parts) == fit_function({"x": column}, list("aabb"))


def test_predict_matches_equal_intervals_across_dtypes():
    integer_intervals, float_intervals = (
        pd.Series(pd.cut(x, [0, 10, 20])) for x in ([5, 15, 5, 15], [5.0, np.nan, 15, 5])
    )
    float_intervals = float_intervals.cat.rename_categories(
        pd.IntervalIndex.from_breaks([0.0, 10.0, 20.0])
    )
    model = bc.fit({"x": integer_intervals}, list("abab"))
    for column in float_intervals, float_intervals.astype(object), pa.array(float_intervals):
        assert_close(bc.predict(model, {"x": column}).values[:, 0], [0.75, 0.5, 0.25, 0.75])
    assert bc.fit({"x": pa.array(integer_intervals)}, list("abab")) == model
    assert bc.fit([1, 5, 2, 6], integer_intervals).groups == ("(0, 10]", "(10, 20]")


def test_count_distinguishes_large_decimals_and_fit_rejects_float_overflow():
    assert bc.count([Decimal(2**53), Decimal(2**53 + 1)], ["a", "b"]).rows == (2**53, 2**53 + 1)
    for column in [10**400, 1], [10**400, 1.5], [Decimal(10**400), 1]:
        with raises_input_error("column 'x'"):
            bc.fit({"x": column}, ["a", "b"], kinds="gaussian")
