"""Weighted counts, means and squared deviations: the statistics of the numeric distributions."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple, Self

import numpy as np

from .._core.arrays import (
    CHUNK_SIZE,
    Array,
    Floats,
    Labels,
    fill_nan_with_zero,
    is_observed,
    make_chunk_slices,
    make_group_aggregator,
    safe_divide,
    split_rows_by_code,
    subtract_with_tolerance,
)
from .._core.bins import FLOAT64_TOLERANCE
from .._core.encoding import EncodedColumn, cross_tabulate
from .._inputs.dataset import Dataset
from .._inputs.magnitude import MAX_ABS_VALUE, check_magnitude
from .._terms.specification import ModelSpecification
from .._terms.term_set import LogLikelihoodChunks
from .distribution import Distribution, align_statistic

MIN_VARIANCE = 1e-280


class Moments(NamedTuple):
    """Each array is (..., groups, columns). The mean is zero where the weight is."""

    observed_weight: Floats
    capped_squared_weight: Floats  # sum(w * min(w, 1)): the weight, unless some w are under 1
    mean: Floats
    squared_deviations: Floats  # summed about the mean

    @property
    def degrees_of_freedom(self) -> Floats:
        """Bessel's denominator: n - 1 for frequency weights, and unbiased for fractional ones."""
        return self.observed_weight - safe_divide(self.capped_squared_weight, self.observed_weight)

    def has_variance(self) -> Array:
        """Return where the values differ by more than rounding error."""
        rounding_error = self.observed_weight * (FLOAT64_TOLERANCE * self.mean) ** 2
        return self.squared_deviations > rounding_error + MIN_VARIANCE

    def pool_axis(self, axis: int) -> Moments:
        """Combine along an axis, keeping it, by the parallel formula of Chan et al. (1979)."""
        weight, capped, mean, squared_deviations = self
        # Shifting by one of the means makes equal means give exactly zero variance.
        shift = np.take_along_axis(mean, weight.argmax(axis, keepdims=True), axis)
        total = weight.sum(axis, keepdims=True)
        pooled_mean = shift + safe_divide((weight * (mean - shift)).sum(axis, keepdims=True), total)
        return Moments(
            observed_weight=total,
            capped_squared_weight=capped.sum(axis, keepdims=True),
            mean=pooled_mean,
            squared_deviations=(squared_deviations + weight * (mean - pooled_mean) ** 2).sum(
                axis, keepdims=True
            ),
        )

    def remove_cases(self, x: Floats, true_codes: Array, weights: Floats) -> tuple[Moments, Array]:
        """Downdate each case's group by that case: Welford's update, reversed.

        `x` and the result's arrays are (cases, columns). Also returns whether each case's result
        is free of catastrophic cancellation.
        """
        cell_weights = is_observed(x) * weights[:, None]
        before = Moments(*(statistic[true_codes] for statistic in self))
        weight = subtract_with_tolerance(before.observed_weight, cell_weights)
        deviations = fill_nan_with_zero(x - before.mean)
        mean_shift = safe_divide(cell_weights * deviations, weight)
        capped = before.capped_squared_weight - cell_weights * np.minimum(cell_weights, 1)
        removed_squares = mean_shift * deviations * before.observed_weight
        squares = (before.squared_deviations - removed_squares) * (weight > 0)
        is_accurate = np.logical_and.reduce(squares >= before.squared_deviations * 1e-4, 1)
        return Moments(weight, capped, before.mean - mean_shift, squares), is_accurate


@dataclass(frozen=True, eq=False, repr=False)
class MomentDistribution(Distribution):
    """A distribution whose statistics are Moments."""

    capped_squared_weight: Floats
    mean: Floats
    squared_deviations: Floats

    @property
    def moments(self) -> Moments:
        return Moments(
            self.observed_weight, self.capped_squared_weight, self.mean, self.squared_deviations
        )

    @classmethod
    def fit_statistics(cls, dataset: Dataset, specification: ModelSpecification) -> Self:
        return cls(
            dataset.frame.names,
            dataset.get_group_labels(),
            specification,
            *compute_moments(dataset),
        )

    @classmethod
    def merge_statistics(
        cls, parts: list[Self], columns: Labels, groups: Labels, specification: ModelSpecification
    ) -> Self:
        return cls(columns, groups, specification, *merge_moments(parts, columns, groups))

    def iter_downdated_scores(
        self, dataset: Dataset, score_cells: Callable[[Moments, Floats], Floats]
    ) -> LogLikelihoodChunks:
        """Yield leave-one-out scores, for a family whose parameters depend only on the moments.

        `score_cells` takes moments, (cases, groups, columns), and values, (cases, 1, columns).
        """
        weights = dataset.get_case_weights()
        for row_slice, x in dataset.frame.iter_numeric_chunks(self.mean.size, min_rows=1):
            true_codes = dataset.groups.codes[row_slice]
            downdated, is_accurate = self.moments.remove_cases(x, true_codes, weights[row_slice])
            by_case = Moments(*(np.repeat(array[None], len(x), axis=0) for array in self.moments))
            for statistic, true_group_statistic in zip(by_case, downdated):
                statistic[np.arange(len(x)), true_codes] = true_group_statistic
            scores = score_cells(by_case, x[:, None]).sum(axis=2).T
            scores[:, ~is_accurate] = np.nan
            yield row_slice, scores

    def is_consistent(self) -> bool:
        weight, capped, mean, squared_deviations = self.moments
        is_in_range = (capped <= weight * (1 + 1e-9)) & (abs(mean) <= MAX_ABS_VALUE)
        has_stray_values = mean[weight == 0].any() or squared_deviations[weight == 0].any()
        return bool(is_in_range.all()) and not has_stray_values


def compute_moments(dataset: Dataset) -> Moments:
    """Compute moments by the shifted-data algorithm, with one of each group's values as the shift.

    If a shift proves to be an outlier, a second pass uses the means.
    """
    frame, codes = dataset.frame, dataset.groups.codes
    shift_rows = np.zeros(len(dataset.groups.levels), np.intp)
    sampled_rows = np.arange(0, len(codes), len(codes) // 4096 + 1)[::-1]
    shift_rows[codes[sampled_rows]] = sampled_rows
    mean = np.array(frame.take_rows(shift_rows).to_matrix(), float, order="C")
    mean[codes[shift_rows] != np.arange(len(shift_rows))] = np.nan
    for _ in range(2):
        weight, capped, sums, squares = _accumulate_shifted_sums(dataset, mean)
        correction = safe_divide(sums, weight)
        squared_deviations = squares - sums * correction
        mean = np.where(weight > 0, mean + correction, 0.0)
        if (squared_deviations >= squares * 1e-6).all():
            break
    magnitudes = np.maximum(abs(mean), np.sqrt(safe_divide(squares, weight))).max(axis=0)
    if not 1 / MAX_ABS_VALUE < magnitudes.min() <= magnitudes.max() <= MAX_ABS_VALUE:
        check_magnitude(frame)
        tiny_columns = tuple(compress(frame.names, magnitudes <= 1 / MAX_ABS_VALUE))
        frame.select_columns(tiny_columns).check_values(
            lambda x: abs(x) > 0,
            f"is under {1 / MAX_ABS_VALUE:g}, like the rest of its column. Use a smaller unit.",
        )
    return Moments(weight, capped, mean, np.maximum(squared_deviations, 0.0))


def _iter_chunks(dataset: Dataset) -> Iterator[tuple[Array | slice, Floats, slice, Array]]:
    """Yield rows; their values, (cases, columns); a slice of the groups; and codes within it."""
    frame, codes = dataset.frame, dataset.groups.codes
    group_count, column_count = len(dataset.groups.levels), len(frame.names)
    is_row_major = isinstance(frame.store, np.ndarray) and frame.store.flags.c_contiguous
    is_large = column_count >= 32 and frame.row_count * column_count >= CHUNK_SIZE * group_count
    if is_row_major and frame.column_indices is None and is_large:  # long rows sum faster by group
        for group, rows in enumerate(split_rows_by_code(codes, group_count)):
            for chunk in make_chunk_slices(len(rows), column_count // 2, min_rows=8):
                x = frame.take_rows(rows[chunk]).to_matrix().astype(float, copy=False)
                yield rows[chunk], x, slice(group, group + 1), np.zeros(len(x), np.intp)
    else:
        for row_slice, x in frame.iter_numeric_chunks(
            min_rows=max(group_count, min(250, 2**17 // column_count))
        ):
            yield row_slice, x, slice(None), codes[row_slice]


def _accumulate_shifted_sums(dataset: Dataset, all_shifts: Floats) -> Floats:
    """Return the weight, the capped squared weight, sum(x - shift) and sum((x - shift)**2).

    `all_shifts` and each result are (groups, columns). A NaN shift is set to the first value seen.
    """
    totals = np.zeros((4, *all_shifts.shape))
    is_in_complete_chunk = np.ones(dataset.frame.row_count, bool)
    for rows, x, group_slice, codes in _iter_chunks(dataset):
        weight, capped, sums, squares = totals[:, group_slice]
        shifts, weights = all_shifts[group_slice], dataset.take_weights(rows)
        sum_by_group = make_group_aggregator(codes, weights, *shifts.shape)
        deviations = shifts.take(codes, axis=0)
        chunk_sums = sum_by_group(np.subtract(x, deviations, out=deviations))
        if np.isnan(np.add.reduce(chunk_sums, None)):
            has_value = is_observed(x)
            is_in_complete_chunk[rows] = False
            if (needs_shift := has_value & np.isnan(deviations)).any():
                row, column = needs_shift.nonzero()
                shifts[codes[row], column] = x[row, column]
                deviations = x - shifts.take(codes, axis=0)
            deviations = fill_nan_with_zero(deviations)
            chunk_sums = sum_by_group(deviations)
            weight += sum_by_group(has_value.astype(float))
            if weights is not None:
                capped += sum_by_group(has_value * np.minimum(weights, 1)[:, None])
        sums += chunk_sums
        squares += sum_by_group(np.square(deviations, out=deviations))
    # The cases of complete chunks are counted once for all the columns.
    weight, capped = totals[:2]
    groups = [EncodedColumn(dataset.groups.codes[is_in_complete_chunk], dataset.groups.levels)]
    weights = dataset.take_weights(is_in_complete_chunk)
    weight += cross_tabulate(groups, weights)[1:, None]
    if weights is None:
        capped[:] = weight
    else:
        capped += cross_tabulate(groups, weights * np.minimum(weights, 1))[1:, None]
    return totals


def merge_moments(parts: Sequence[MomentDistribution], columns: Labels, groups: Labels) -> Moments:
    stacked = Moments(
        align_statistic(lambda part: part.observed_weight, parts, columns, groups),
        align_statistic(lambda part: part.capped_squared_weight, parts, columns, groups),
        align_statistic(lambda part: part.mean, parts, columns, groups),
        align_statistic(lambda part: part.squared_deviations, parts, columns, groups),
    )
    return Moments(*(statistic[0] for statistic in stacked.pool_axis(0)))
