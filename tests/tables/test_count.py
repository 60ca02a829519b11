"""Contingency tables from `count`."""

from collections import Counter

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import TEXT_CONTAINERS, labelled_patterns, raises_input_error, to_counter

import bayesclass as bc


@pytest.mark.parametrize("container", TEXT_CONTAINERS.values(), ids=TEXT_CONTAINERS)
@given(labelled_patterns().flatmap(st.permutations), st.sampled_from([1, 40]))
def test_count_matches_counter_in_any_container(container, cases, repeat_count):
    table = bc.count(*(container(list(column)) for column in zip(*cases * repeat_count)))
    assert to_counter(table) == Counter(cases * repeat_count)
    assert (table.rows, table.columns) == tuple(
        tuple(sorted(set(values))) for values in zip(*cases)
    )
    assert {type(label) for label in table.rows + table.columns} == {str}


def test_count_weights_equal_repeated_rows():
    weighted = bc.count(["+", "-", "-"], ["a", "a", "gone"], weights=[2, 1, 0])
    assert weighted == bc.count(["+", "+", "-"], ["a"] * 3)


@pytest.mark.parametrize(
    ("patterns", "groups", "message"),
    [
        (["ill", "well"], ["++", "--"], "swapped"),
        (["++", "+"], "ab", "a different length"),
        (["++", "+x"], "ab", "'\\+x' in row 1 has characters other"),
        (["++", "+?"], "ab", "row 1 has a missing sign.*fit"),
        ([], [], "no cases"),
        (["+", "-"], ["a"], "groups has length 1; expected 2"),
        (["+", None], "ab", "patterns: row 1 is missing"),
        (["+", ""], "ab", "patterns: row 1 is missing"),
        (["+", "-"], ["a", np.nan], "groups: row 1 is missing"),
        (["+", "-"], pd.array([1, None]), "groups: row 1 is missing"),
        (["+", "-"], pa.array(["a", None]).dictionary_encode(), "groups: row 1 is missing"),
        (["+", "-"], np.ma.array([1, 2], mask=[0, 1]), "groups: row 1 is missing"),
        (["+", "-"], [1, "1"], "mixed"),
        (["+", "-"], [1, 1.5], "is not an integer"),
        ([0.5, 1.5], "ab", "use fit"),
        ([[1, None], [0, 1]], "ab", "column 1: row 0 is missing"),
        ({"x": ["+", "?"]}, "ab", "column 'x': row 1 is missing"),
        ("+-", "ab", "expected a sequence"),
        (pd.Series(["+", "-"]), pd.Series(["a", "b"], [1, 0]), "indexes differ"),
    ],
)
def test_count_rejects_invalid_patterns_or_groups(patterns, groups, message):
    with raises_input_error(message):
        bc.count(patterns, list(groups) if isinstance(groups, str) else groups)


@pytest.mark.parametrize("order", [["a"], ["a", "b", "c"], ["a", "b", "b"], {"a", "b"}, "ab"])
def test_count_rejects_order_that_is_not_sequence_of_all_groups(order):
    with raises_input_error("order"):
        bc.count(["+", "-"], ["a", "b"], order=order)


def test_count_rejects_table_above_cell_limit():
    with raises_input_error("limit is 100,000,000"):
        bc.count(np.arange(20_000), np.arange(20_000))
