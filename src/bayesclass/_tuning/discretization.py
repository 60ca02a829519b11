"""Supervised discretization: quantile bins with change points, and informative missing values."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from .._core.arrays import Array, Floats, Label, Labels, is_observed, sum_by_code
from .._core.binning import (
    ValueCounts,
    compute_round_cuts,
    find_roundest_number,
    to_shortest_float64,
)
from .._core.bins import Cuts, get_float_tolerance
from .._core.encoding import MISSING_LEVEL, build_index_map, convert_integral_floats
from .._terms.encoders import encode_rare_and_missing
from .._terms.specification import ModelSpecification
from .tuning_set import TuningSet

MAX_QUANTILE_BINS, MAX_BINS = 48, 128
_MISSING_TEST_MARGIN = 2.5  # nats, per square root of the degrees of freedom
_CARD_QUANTILES = np.array([0.005, 0.01, 0.025, *np.arange(1, 20) / 20, 0.975, 0.99, 0.995])


class DiscreteColumn(NamedTuple):
    """A categorical or binned column of a TuningSet. A missing level has the last code."""

    name: Label
    codes: Array
    values: Sequence[Label]  # the levels other than MISSING_LEVEL, or else the cuts
    is_binned: bool
    has_missing_level: bool = False
    increasing_group: int | None = None  # set if the column is monotone

    @property
    def level_count(self) -> int:
        """The number of levels or bins, without any missing level."""
        return len(self.values) + 1 if self.is_binned else max(len(self.values), 1)

    def count_by_fold(self, tuning_set: TuningSet) -> Floats:
        """Return the counts of the observed values, (folds, groups, levels)."""
        counts = tuning_set.count_by_fold(self.codes, self.level_count + self.has_missing_level)
        return counts[:, :, : self.level_count]


def discretize_columns(
    tuning_set: TuningSet, specification: ModelSpecification
) -> list[DiscreteColumn]:
    """Ordinal-encode the categorical and binned columns as the fitted model will."""
    frame = tuning_set.dataset.frame.select_columns(
        specification.get_columns("categorical", "banded")
    )
    encoding, groups, columns = specification.encoding, tuning_set.dataset.groups.levels, []
    for name, column in zip(
        frame.names, encode_rare_and_missing(frame, encoding) if frame.names else ()
    ):
        bins, has_missing = encoding.bins.get(name), name in encoding.missing_level_columns
        levels = column.get_labels(range(len(column.levels)) if bins else column.find_used_codes())
        levels = encoding.sort_levels(name, [*levels, *[MISSING_LEVEL] * has_missing])
        level_index = build_index_map(levels)
        codes = column.recode_levels(
            [level_index.get(x, -1) for x in column.levels], list(levels)
        ).codes
        values = bins.cuts if bins else convert_integral_floats(levels[: len(levels) - has_missing])
        group = specification.monotone.get(name)
        columns.append(
            DiscreteColumn(
                name,
                codes,
                values,
                is_binned=bool(bins),
                has_missing_level=has_missing,
                increasing_group=groups.index(group) if group in groups else None,
            )
        )
    return columns


def compute_multinomial_log_likelihood(counts: Floats, size_penalty: float = 0.0) -> Floats:
    """Return the maximized log-likelihood, -n * entropy, of group counts along the first axis.

    `size_penalty` subtracts that multiple of n log n, so that a balanced split is preferred.
    """
    totals = counts.sum(axis=0)
    count_terms: Floats = (counts * np.log(counts + 1e-300)).sum(axis=0)
    return count_terms - (1 + size_penalty) * totals * np.log(totals + 1e-300)


def compute_split_gain(lower: Floats, upper: Floats, size_penalty: float = 0.0) -> Floats:
    """Return the log-likelihood ratio, G / 2, of two sets of group counts against their sum."""
    log_likelihood = partial(compute_multinomial_log_likelihood, size_penalty=size_penalty)
    return log_likelihood(lower) + log_likelihood(upper) - log_likelihood(lower + upper)


def find_informative_missing(tuning_set: TuningSet, specification: ModelSpecification) -> Labels:
    """Return the columns whose missingness predicts the group, by a G test of independence.

    The threshold approximates a chi-square critical value with a Bonferroni correction.
    """
    frame, gains = tuning_set.dataset.frame, {}
    for name in specification.get_columns("categorical", "banded"):
        if not (has_value := frame.get_observed_mask(name)).all():
            codes = np.where(frame.get_presence_mask(name), has_value, -1)
            gains[name] = compute_split_gain(*tuning_set.count_by_fold(codes, 2).sum(axis=0).T)
    degrees_of_freedom = tuning_set.group_count - 1
    threshold = (
        degrees_of_freedom / 2
        + _MISSING_TEST_MARGIN * degrees_of_freedom**0.5
        + np.log(len(gains) or 1)
    )
    return tuple(name for name, gain in gains.items() if gain > threshold)


def choose_cuts(tuning_set: TuningSet, x: Array, value_counts: ValueCounts, is_card: bool) -> Cuts:
    """Return the cuts of quantile binning, as in KBinsDiscretizer, and any change points.

    The cuts are round numbers. With `is_card`, there are fewer quantiles.
    """
    if is_card:
        cuts = compute_round_cuts(
            value_counts,
            _CARD_QUANTILES,
            np.minimum(np.minimum(_CARD_QUANTILES, 1 - _CARD_QUANTILES) * 0.4, 0.025),
        )
    else:
        bin_count = max(min(MAX_QUANTILE_BINS, tuning_set.case_count // 3), 2)
        cuts = compute_round_cuts(
            value_counts, np.arange(1, bin_count) / bin_count, 0.25 / bin_count
        )
    values, counts = value_counts
    quantiles = counts.cumsum()[values.searchsorted(cuts) - 1] / counts.sum()
    # A tail of only a few cases joins its neighbor.
    cuts = cuts[np.minimum(quantiles, 1 - quantiles) >= min(4 / tuning_set.case_count, 0.01)]
    if len(values) > len(cuts) + 1:
        cuts = _add_change_point_cuts(tuning_set, x, cuts)
    return tuple(cuts.tolist())


def _add_change_point_cuts(tuning_set: TuningSet, x: Array, cuts: Floats) -> Floats:
    """Split bins by binary segmentation, while the information gain exceeds a BIC-like penalty."""
    order = x.argsort()[: np.count_nonzero(is_observed(x))]
    sorted_x, group_count = to_shortest_float64(x[order]), tuning_set.group_count
    # The candidate splits, as indices into `sorted_x`, are thinned to bound the memory.
    splits = np.flatnonzero(np.diff(sorted_x) > abs(sorted_x[1:]) * 2 * get_float_tolerance(x)) + 1
    splits = np.concatenate(
        [[0], splits[:: group_count * len(splits) // 200_000 + 1], [len(order)]]
    )
    segment_count, dataset = len(splits) - 1, tuning_set.dataset
    cells = (
        np.arange(segment_count).repeat(np.diff(splits)) * group_count + dataset.groups.codes[order]
    )
    counts = sum_by_code(cells, dataset.take_weights(order), segment_count * group_count)
    cumulative = np.cumulative_sum(counts.reshape(-1, group_count).T, axis=1, include_initial=True)
    log_likelihood = compute_multinomial_log_likelihood
    while len(cuts) < MAX_BINS:
        cut_splits = splits.searchsorted(sorted_x.searchsorted(cuts))
        bounds = np.unique_counts(np.concatenate([[0], cut_splits, [segment_count]])).values
        widths, bin_counts = np.diff(bounds), np.diff(cumulative[:, bounds])
        lower = cumulative[:, :-1] - cumulative[:, bounds[:-1]].repeat(widths, axis=1)
        upper = np.maximum(bin_counts.repeat(widths, axis=1) - lower, 0.0)
        thresholds = (
            log_likelihood(bin_counts) + np.log(len(order)) + np.count_nonzero(bin_counts, axis=0)
        )
        gains = log_likelihood(lower) + log_likelihood(upper) - thresholds.repeat(widths)
        if gains.max() <= 0:
            break
        best = [
            start + gains[start:stop].argmax()
            for start, stop in pairwise(bounds)
            if gains[start:stop].max() > 0
        ]
        low, high = sorted_x[splits[best] - 1], sorted_x[splits[best]]
        margin = (high - low) // 4 if not (sorted_x % 1).any() else (high - low) / 4
        cuts = np.sort(np.append(cuts, find_roundest_number(low + margin, high - margin)))
    return cuts
