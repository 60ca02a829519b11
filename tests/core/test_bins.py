"""Bins and intervals: numeric edges, and the labels formatted from them."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bayesclass._core.bins import Bins, Edge, Interval
from bayesclass._io.interval_parsing import parse_intervals

VALUES = st.integers(-40, 40).map(lambda n: n / 8)
EDGES = st.lists(st.builds(Edge, VALUES, st.booleans()), unique=True, max_size=6).map(sorted)


@pytest.mark.parametrize(
    ("interval", "expected"),
    [
        (Interval(), "any"),
        (Interval(upper=Edge(5.0)), "<5"),
        (Interval(upper=Edge(5.0, True)), "<=5"),
        (Interval(Edge(-0.0)), ">=0"),
        (Interval(Edge(0.5, True)), ">0.5"),
        (Interval(Edge(1.0), Edge(2.0)), "1 to <2"),
        (Interval(Edge(1.0, True), Edge(2.0, True)), ">1 to 2"),
        (Interval(Edge(1.0), Edge(1.0, True)), "1"),
    ],
)
def test_interval_label_shows_which_ends_are_closed(interval, expected):
    assert interval.label == expected


def test_bins_from_cuts_makes_single_value_bin_when_cut_is_repeated():
    bins = Bins.from_cuts([0.0, 0.0, 3.0])
    assert bins.labels == ("<0", "0", ">0 to <3", ">=3")
    assert bins.cuts == (0.0, 0.0, 3.0)


@given(EDGES, st.lists(VALUES), st.sampled_from([np.float64, np.float32]))
def test_assign_values_counts_edges_below_each_value(edges, values, dtype):
    expected = [sum(x > cut if is_strict else x >= cut for cut, is_strict in edges) for x in values]
    codes = Bins(tuple(edges)).assign_values(np.array([*values, np.nan], dtype))
    assert codes.tolist() == [*expected, -1]


@given(EDGES)
def test_parse_intervals_inverts_bin_labels(edges):
    bins = Bins(tuple(edges))
    parsed = parse_intervals([("x", label) for label in bins.labels], ["x"], AssertionError)
    assert list(parsed["x"].values()) == bins.intervals
