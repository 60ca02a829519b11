"""Regularized estimates of lift, P(group|level) / P(group), from counts.

Counts are (..., groups, levels). `tune` passes a leading axis of folds, and a fitted model passes
none, so both use the same estimators. A weight of `case_weight` counts as one case.
"""

from typing import Any

import numpy as np

from .._core.arrays import Floats
from .._terms.term_set import MAX_LOG_RATIO

_MAIN_EFFECT_PRIOR_STRENGTH = 2.0  # pseudo-count that shrinks a level's lift towards 1


def build_smoothing_kernel(bin_sizes: Floats, bandwidths: Any) -> Floats:
    """Return Gaussian kernel weights between bins, (..., bins, bins), for each bandwidth.

    Distance is on the logit of a bin's mid-rank, so sparse tails are smoothed less.
    """
    mid_ranks = (bin_sizes.cumsum() - bin_sizes / 2 + 1e-9) / (bin_sizes.sum() + 2e-9)
    logits = np.log(mid_ranks / (1 - mid_ranks))
    return np.asarray(
        np.exp(np.multiply.outer(-0.5 / np.square(bandwidths), (logits[:, None] - logits) ** 2))
    )


def _estimate_group_prior(counts: Floats, case_weight: float) -> tuple[Floats, Floats]:
    """Return the groups' proportions under a Jeffreys prior, and its pseudo-count per case.

    Each group's half case is spread over the levels as all the cases are, so a group with few or
    no cases in a column has a lift near 1 there.
    """
    group_sizes = counts.sum(axis=-1, keepdims=True)
    total = group_sizes.sum(axis=-2, keepdims=True) + 1e-9 * case_weight
    half_case = case_weight / 2
    return (group_sizes + half_case) / (total + counts.shape[-2] * half_case), half_case / total


def _shrink_lift(counts: Floats, expected: Floats, pseudo_rate: Floats, strength: float) -> Floats:
    """Return the m-estimate of P(group|cell), with prior mean `expected`, divided by `expected`."""
    cell_sizes = counts.sum(axis=-2, keepdims=True)
    pseudo_counts = pseudo_rate * cell_sizes
    totals = cell_sizes + counts.shape[-2] * pseudo_counts
    return np.asarray(((counts + pseudo_counts) / expected + strength) / (totals + strength))


def compute_main_effect_lift(counts: Floats, smoothed_counts: Floats, case_weight: float) -> Floats:
    """Return each level's lift from `smoothed_counts`, with the groups' proportions in `counts`."""
    proportions, pseudo_rate = _estimate_group_prior(counts, case_weight)
    return _shrink_lift(
        smoothed_counts, proportions, pseudo_rate, _MAIN_EFFECT_PRIOR_STRENGTH * case_weight
    )


def fit_isotonic(lift: Floats, counts: Floats, increasing_group: int) -> Floats:
    """Return the weighted isotonic regression of two groups' lifts, by the max-min formula.

    The lift of `increasing_group` never falls from level to level, and the other's never rises.
    """
    signs = np.where(np.arange(2) == increasing_group, 1.0, -1.0)[:, None]
    weights = counts.sum(axis=-2, keepdims=True) + 1e-3
    cumulative_weights = np.cumulative_sum(weights, axis=-1, include_initial=True)
    cumulative_sums = np.cumulative_sum(signs * lift * weights, axis=-1, include_initial=True)
    interval_means = cumulative_sums[..., None, 1:] - cumulative_sums[..., :-1, None]
    interval_means /= cumulative_weights[..., None, 1:] - cumulative_weights[..., :-1, None]
    min_over_ends = np.minimum.accumulate(interval_means[..., ::-1], axis=-1)[..., ::-1]
    is_valid_start = np.tri(lift.shape[-1], dtype=bool).T
    return np.asarray(signs * np.where(is_valid_start, min_over_ends, -np.inf).max(axis=-2))


def compute_interaction_log_lift(
    counts: Floats, shape: tuple[int, ...], case_weight: float, prior_strength: Any
) -> Floats:
    """Return the log of P(group|cell) over its naive Bayes estimate from the table's margins.

    `counts` is (..., groups, cells), with the cells of `shape` flattened. An empty cell gives zero.
    """
    leading_shape, remaining_counts = counts.shape[:-1], counts
    proportions, pseudo_rate = _estimate_group_prior(counts, case_weight)
    naive, margin_strength = proportions, _MAIN_EFFECT_PRIOR_STRENGTH * case_weight
    for axis_length in shape:
        remaining_counts = remaining_counts.reshape(*leading_shape, axis_length, -1)
        lift = _shrink_lift(
            remaining_counts.sum(axis=-1), proportions, pseudo_rate, margin_strength
        )
        naive = (naive[..., None] * lift[..., None, :]).reshape(*leading_shape, -1)
        remaining_counts = remaining_counts.sum(axis=-2)
    naive /= naive.sum(axis=-2, keepdims=True)
    return np.log(_shrink_lift(counts, naive, pseudo_rate, prior_strength * case_weight)).clip(
        -MAX_LOG_RATIO, MAX_LOG_RATIO
    )
