"""Hashing of patterns and strings: distinct values never share a row."""

from collections import Counter

import numpy as np
import pytest
from support import raises_input_error, to_counter

import bayesclass as bc


@pytest.mark.parametrize("sign_count", [1, 7, 8, 9, 17, 200])
def test_count_never_merges_distinct_patterns(sign_count):
    rng = np.random.default_rng(sign_count)
    is_positive = rng.random((100_000, sign_count)) < (0.5 if sign_count < 200 else 0.01)
    patterns, groups = (
        np.where(is_positive, "+", "-").view(f"U{sign_count}")[:, 0],
        rng.integers(2, size=100_000),
    )
    table = bc.count(patterns, groups)
    assert to_counter(table) == Counter(zip(patterns.tolist(), groups.tolist()))
    assert bc.count(is_positive, groups) == table


@pytest.mark.parametrize(
    "irregular_strings",
    [["cd"], ["a", "bcd"], ["a\0", "\0\0"], ["a", "\0bc"], ["é!"], ["\ud800!"], [np.str_("ab")]],
)
def test_count_distinguishes_irregular_strings_in_long_fixed_width_list(irregular_strings):
    patterns = ["ab", *irregular_strings, *["ab", "ba"] * 10_000]
    counts = bc.count(patterns, [0] * len(patterns))
    assert dict(zip(counts, counts.values[:, 0])) == Counter(patterns)
    with raises_input_error("row 1 is missing"):
        bc.count(["ab", None, *patterns[2:]], [0] * len(patterns))
