"""Unsupervised selection of bin cuts: value counts, quantiles and round numbers."""

from typing import NamedTuple

import numpy as np

from .arrays import Array, Floats, get_code_dtype, ignore_float_errors
from .bins import FLOAT64_TOLERANCE, Cuts, get_float_tolerance

MAX_DEFAULT_BINS = 10
MIN_CASES_TO_INFER_DISTRIBUTION = 10  # counts only the cases with an observed value


class ValueCounts(NamedTuple):
    """The sorted distinct observed values of a numeric column, and the total weight of each."""

    values: Array
    counts: Floats

    def find_point_masses(self) -> Array:
        """Return a mask of the values that have at least a third of the total weight.

        The mask is all False if the total weight is below `MIN_CASES_TO_INFER_DISTRIBUTION`.
        """
        total = self.counts.sum()
        return np.asarray(
            (self.counts * 3 >= total * (1 - 1e-12)) & (total >= MIN_CASES_TO_INFER_DISTRIBUTION)
        )


def count_values(x: Array, weights: Floats | None) -> ValueCounts:
    """Count the non-NaN values of 1-D `x`, merging those that differ only by rounding error."""
    if weights is None:
        sorted_x = np.sort(x)
    else:
        order = x.argsort()
        sorted_x, weights = x[order], weights[order]
    if sorted_x.dtype.kind == "f":
        sorted_x = sorted_x[: sorted_x.searchsorted(sorted_x.dtype.type(np.nan))]
        is_new = sorted_x[1:] - sorted_x[:-1] > abs(sorted_x[1:]) * (2 * get_float_tolerance(x))
    else:
        is_new = sorted_x[1:] != sorted_x[:-1]
    if not len(sorted_x):
        return ValueCounts(sorted_x, np.empty(0))
    offsets = np.flatnonzero(np.concatenate([[True], is_new, [True]]))
    offsets = offsets.astype(get_code_dtype(2 * len(x) + 1))  # `starts + ends` must not overflow
    starts, ends = offsets[:-1], offsets[1:]
    values = sorted_x[(starts + ends) // 2]
    return (
        ValueCounts(values, np.subtract(ends, starts, dtype=float))
        if weights is None
        else ValueCounts(values, np.add.reduceat(weights[: len(sorted_x)], starts, dtype=float))
    )


def compute_quantile_cuts(value_counts: ValueCounts, bin_count: int) -> Cuts:
    """Return equal-frequency cuts between the values, for at most `bin_count` bins."""
    values, counts = value_counts
    if len(values) <= bin_count:
        left_indices = np.arange(len(values) - 1)
    else:
        cumulative = counts.cumsum()
        targets = cumulative[-1] * np.arange(1, bin_count) / bin_count
        # Searching the midpoints finds the cumulative count nearest to each target.
        left_indices = np.unique(((cumulative[:-2] + cumulative[1:-1]) / 2).searchsorted(targets))
    return tuple(
        find_shortest_decimal(
            to_shortest_float64(values[left_indices]), to_shortest_float64(values[left_indices + 1])
        ).tolist()
    )


def compute_round_cuts(
    value_counts: ValueCounts, quantiles: Floats, tolerance: Floats | float
) -> Floats:
    """Return the roundest cuts whose empirical CDF is within about `tolerance` of `quantiles`.

    Cuts that would create an empty bin are dropped.
    """
    values, counts = to_shortest_float64(value_counts.values), value_counts.counts
    if len(values) <= len(quantiles) + 1:
        return find_roundest_number(values[:-1], values[1:])
    cdf = counts.cumsum() / counts.sum()
    cdf_midpoints = (cdf[:-2] + cdf[1:-1]) / 2
    low_indices = cdf_midpoints.searchsorted(quantiles - tolerance)
    high_indices = cdf_midpoints.searchsorted(quantiles + tolerance)
    cuts = np.sort(find_roundest_number(values[low_indices], values[high_indices + 1]))
    return cuts[np.diff(values.searchsorted(cuts), prepend=0) > 0]


@ignore_float_errors
def find_roundest_number(low: Floats, high: Floats) -> Floats:
    """Return the roundest number in each interval (`low`, `high`].

    Multiples of 100, 50, 10, 5 and 1 times the order of magnitude of `high - low` are tried in
    that order. The fallback is `high`.
    """
    decimals = -np.floor(np.log10(high - low))
    # The step is `divisor / multiplier`, because negative powers of ten are inexact in binary.
    multiplier = 10.0 ** np.maximum(decimals, 0)
    divisor = 10.0 ** np.maximum(-decimals, 0) * np.array([[100], [50], [10], [5], [1]])
    candidates = np.ceil((low + high) / 2 * multiplier / divisor - 0.5) * divisor / multiplier + 0.0
    is_inside = (candidates > low + FLOAT64_TOLERANCE * abs(low)) & (
        candidates <= high + FLOAT64_TOLERANCE * abs(high)
    )
    return np.where(
        is_inside.any(axis=0), candidates[is_inside.argmax(axis=0), np.arange(len(low))], high
    )


def compute_default_cuts(value_counts: ValueCounts) -> Cuts | None:
    """Return cuts that give each point mass a single-value bin and the other values quantile bins.

    A repeated cut denotes a single-value bin. The number of quantile bins follows the cube-root
    rule. Return None, which leaves the cuts undetermined, if every value is missing.
    """
    values, counts = value_counts
    if len(values) < 2:
        return () if len(values) else None
    is_point_mass = value_counts.find_point_masses()
    point_masses = to_shortest_float64(values[is_point_mass]).tolist()
    remainder = (
        ValueCounts(values[~is_point_mass], counts[~is_point_mass])
        if point_masses
        else value_counts
    )
    bin_count = max(round(remainder.counts.sum() ** (1 / 3)), 1 if point_masses else 2)
    cuts = np.array(compute_quantile_cuts(remainder, min(bin_count, MAX_DEFAULT_BINS)))
    # A cut adjacent to a single-value bin would create an empty bin between the two.
    right_indices = values.searchsorted(cuts)
    is_adjacent = is_point_mass[right_indices] | is_point_mass[right_indices - 1]
    return tuple(sorted([*point_masses, *point_masses, *cuts[~is_adjacent].tolist()]))


def to_shortest_float64(values: Array) -> Floats:
    """Convert to float64 via the shortest repr, so float32 0.1 becomes 0.1, not 0.10000000149."""
    return np.asarray(
        values.astype(str) if get_float_tolerance(values) > FLOAT64_TOLERANCE else values, float
    )


@ignore_float_errors
def find_shortest_decimal(low: Floats, high: Floats) -> Floats:
    """Return the decimal with the fewest digits in each open interval (`low`, `high`).

    Ties go to the decimal nearest the midpoint. The fallback is `high`.
    """
    midpoint = low + (high - low) / 2
    decimals = np.array([[-1], [0], [1]]) - np.floor(np.log10(high - low))
    multiplier, divisor = 10.0 ** np.maximum(decimals, 0), 10.0 ** np.maximum(-decimals, 0)
    candidates = np.rint(midpoint * multiplier / divisor) * divisor / multiplier + 0.0
    tolerance = FLOAT64_TOLERANCE * abs(candidates)
    is_inside = (candidates > low + tolerance) & (candidates < high - tolerance)
    return np.where(
        is_inside.any(axis=0), candidates[is_inside.argmax(axis=0), np.arange(len(low))], high
    )
