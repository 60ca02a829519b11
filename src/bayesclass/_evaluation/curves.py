"""One-vs-rest metrics of a group's probabilities: ROC curve, AUC, thresholds and calibration."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from .._core.arrays import Array, Floats, safe_divide, sum_by_code
from .._core.confidence_intervals import Z_95, compute_wilson_interval
from .._core.logistic_regression import detect_separation, fit_binary_logistic
from .._decisions.bayes import compute_log_loss
from .._decisions.decision_rule import TIE_TOLERANCE
from .metrics import BinaryConfusionCounts, GroupReweighting, LabeledPredictions

# The AUC's sampling distribution is skewed if min(AUC, 1 - AUC) * the smaller class is under this.
_MIN_WALD_SIZE = 10
CALIBRATION_COLUMNS = (
    "slope", "intercept", "slope low", "slope high", "intercept low", "intercept high",
    "observed/expected",
)  # fmt: skip


class SortedScores(NamedTuple):
    """One group's distinct probabilities, ascending within each fold, with the weight at each."""

    probabilities: Floats  # (scores,)
    positive_weights: Floats  # of the group's cases after reweighting, (scores,)
    negative_weights: Floats  # of the other groups' cases after reweighting, (scores,)
    negative_variance_weights: Floats  # with the factors squared, for a reweighted mean's variance
    fold_starts: Array  # (folds,)


def sort_scores(
    predictions: LabeledPredictions, reweighting: GroupReweighting, group_index: int
) -> SortedScores:
    """Sort the cases by fold and by one group's probability, and merge ties. NaN counts as zero."""
    probabilities = np.fmax(predictions.table.values[:, group_index], 0.0)
    order = probabilities.argsort()
    is_fold_start = np.zeros(len(order), bool)
    if predictions.folds is not None:
        order = order[predictions.folds[order].argsort(kind="stable")]
        is_fold_start[1:] = np.diff(predictions.folds[order]) != 0
    is_fold_start[:1] = True
    probabilities, true_codes = probabilities[order], predictions.true_codes[order]
    is_positive = true_codes == group_index
    weights: Any = 1.0 if predictions.weights is None else predictions.weights[order]
    factors: Any = reweighting.factors[true_codes] if reweighting.is_prior_specified else 1.0
    positives, negatives = is_positive * (weights * factors), ~is_positive * (weights * factors)
    sums = [
        positives,
        negatives,
        negatives * factors if reweighting.is_prior_specified else negatives,
    ]
    tie_starts = np.flatnonzero(
        is_fold_start | np.append(True, probabilities[1:] != probabilities[:-1])
    )
    if len(tie_starts) < len(probabilities):
        probabilities, is_fold_start = probabilities[tie_starts], is_fold_start[tie_starts]
        sums = [np.add.reduceat(case_weights, tie_starts) for case_weights in sums]
    return SortedScores(probabilities, sums[0], sums[1], sums[2], np.flatnonzero(is_fold_start))


def compute_auc_interval(
    predictions: LabeledPredictions, reweighting: GroupReweighting, group_index: int
) -> tuple[float, float, float]:
    """Return the area under the ROC curve and its 95% confidence interval.

    The AUC is the weighted Mann-Whitney statistic over pairs of a positive and a negative case in
    the same fold, with ties counted as half. The interval uses the DeLong et al. (1988) variance.
    """
    probabilities, positives, negatives, variance_weights, fold_starts = sort_scores(
        predictions, reweighting, group_index
    )
    fold_lengths = np.diff(fold_starts, append=len(probabilities))

    def compute_midranks(weights: Floats) -> tuple[Floats, Floats]:
        """Return the fold's weight below each score, with half of the ties, and its total."""
        fold_totals = np.add.reduceat(weights, fold_starts)
        fold_offsets = (fold_totals.cumsum() - fold_totals).repeat(fold_lengths)
        return weights.cumsum() - weights / 2 - fold_offsets, fold_totals.repeat(fold_lengths)

    negatives_below, fold_negatives = compute_midranks(negatives)
    positives_below, fold_positives = compute_midranks(positives)
    pair_weight = positives @ fold_negatives
    auc = float(np.clip(positives @ negatives_below / pair_weight, 0.0, 1.0))
    positive_size, negative_size = (
        sizes[group_index] for sizes in reweighting.compute_one_vs_rest_sizes()
    )
    if not (positive_size > 1 and negative_size > 1 and pair_weight):
        return auc, np.nan, np.nan
    # DeLong's structural components (placement values), centered on the AUC.
    positive_components = (negatives_below - auc * fold_negatives) * (positives.sum() / pair_weight)
    negative_components = ((1 - auc) * fold_positives - positives_below) * (
        negatives.sum() / pair_weight
    )
    variance = positives @ positive_components**2 / positives.sum() / (positive_size - 1)
    variance += (
        variance_weights @ negative_components**2 / variance_weights.sum() / (negative_size - 1)
    )
    half_width, min_size = Z_95 * np.sqrt(variance), min(positive_size, negative_size)
    low, high = auc - half_width, auc + half_width
    if half_width < 1e-12:  # as under perfect separation: a case then counts as about two pairs
        low, high = compute_wilson_interval(auc, 2 * min_size)
    elif min_size * min(auc, 1 - auc) < _MIN_WALD_SIZE:  # the delta method on the logit scale
        odds = auc / (1 - auc) * np.exp(np.array([-half_width, half_width]) / (auc * (1 - auc)))
        low, high = 1 / (1 + 1 / odds)
    return auc, max(float(low), 0.0), min(float(high), 1.0)


def compute_roc_curve(scores: SortedScores) -> tuple[Floats, Floats]:
    """Return the false and true positive rates, (points,).

    The folds' curves are averaged vertically, weighted by their numbers of pairs as in the AUC.
    """
    class_weights = np.array([scores.positive_weights, scores.negative_weights])
    folds = [
        (positives, negatives)
        for positives, negatives in np.split(class_weights, scores.fold_starts[1:], axis=1)
        if positives.any() and negatives.any()
    ]
    curves = [
        [
            np.append(0.0, weights[::-1].cumsum()) / weights.sum()
            for weights in (negatives, positives)
        ]
        for positives, negatives in folds
    ]
    pair_weights = [positives.sum() * negatives.sum() for positives, negatives in folds]
    if len(curves) == 1 and len(curves[0][0]) <= 2000:
        return curves[0][0], curves[0][1]
    false_positive_rates = np.linspace(0, 1, 2001)
    true_positive_rates = safe_divide(
        np.dot(pair_weights, [np.interp(false_positive_rates, *curve) for curve in curves]),
        sum(pair_weights),
        np.nan,
    )
    # Adding zeros broadcasts the scalar NaN that results if no fold has both classes.
    return (
        np.append(0.0, false_positive_rates),
        np.append(0.0, true_positive_rates + 0 * false_positive_rates),
    )


def compute_calibration_bins(
    scores: SortedScores, effective_size: float
) -> tuple[Floats, Floats, Floats]:
    """Return a reliability diagram of up to ten quantile bins.

    The results are the mean probability, the proportion of positives and the effective sample size
    of each non-empty bin.
    """
    weights = scores.positive_weights + scores.negative_weights
    quantile_ranks = (weights.cumsum() - weights / 2) / weights.sum()
    bin_indices = (quantile_ranks * np.clip(effective_size // 20, 2, 10)).astype(np.intp)
    sums = np.array(
        [
            sum_by_code(bin_indices, weights),
            sum_by_code(bin_indices, weights * scores.probabilities),
            sum_by_code(bin_indices, scores.positive_weights),
        ]
    )
    totals, expected, observed = sums[:, sums[0] > 0]
    return expected / totals, observed / totals, effective_size * totals / totals.sum()


def compute_threshold_counts(scores: SortedScores, thresholds: Floats) -> BinaryConfusionCounts:
    """Return the confusion counts of `probability >= threshold`, up to rounding, (thresholds,)."""
    split_indices = scores.probabilities.searchsorted(thresholds * (1 - TIE_TOLERANCE))

    def sum_above_and_below(weights: Floats) -> tuple[Floats, Floats]:
        return (
            np.cumulative_sum(weights[::-1], include_initial=True)[::-1][split_indices],
            np.cumulative_sum(weights, include_initial=True)[split_indices],
        )

    return BinaryConfusionCounts(
        *sum_above_and_below(scores.positive_weights), *sum_above_and_below(scores.negative_weights)
    )


def fit_calibration_line(
    predictions: LabeledPredictions, reweighting: GroupReweighting, group_index: int
) -> Floats:
    """Return the values of `CALIBRATION_COLUMNS`, by logistic calibration (Cox, 1958).

    The slope is from a logistic regression of the outcome on the predicted log-odds. The intercept
    (calibration-in-the-large) is from a second regression, with the slope fixed at 1.
    """
    weights = reweighting.compute_case_weights(predictions)
    has_weight = weights > 0
    probabilities, weights = predictions.table.values[has_weight], weights[has_weight]
    true_codes = predictions.true_codes[has_weight]
    is_positive = true_codes == group_index
    if is_positive.all() or not is_positive.any():
        return np.full(len(CALIBRATION_COLUMNS), np.nan)
    # The other groups' sum stays exact where 1 - p would not.
    complements = probabilities[:, :group_index].sum(axis=1)
    complements += probabilities[:, group_index + 1 :].sum(axis=1)
    log_odds = compute_log_loss(complements) - compute_log_loss(probabilities[:, group_index])
    fit_coefficient = partial(
        _fit_coefficient_interval,
        is_positive,
        weights,
        reweighting.compute_dispersions()[true_codes],
        reweighting.is_prior_specified,
    )
    ones = np.ones_like(log_odds)
    intercept = fit_coefficient(ones[None], log_odds)
    slope = np.full(3, np.nan)
    if np.ptp(log_odds) >= 1e-9:  # the slope of constant log-odds is undefined
        if separation_sign := detect_separation(log_odds[is_positive], log_odds[~is_positive]):
            slope[0] = separation_sign * np.inf
        else:
            standardized = (log_odds - log_odds.mean()) / log_odds.std()
            slope = fit_coefficient(np.array([ones, standardized]), 0.0) / log_odds.std()
    observed_to_expected = weights @ is_positive / (weights @ probabilities[:, group_index])
    return np.array([slope[0], intercept[0], *slope[1:], *intercept[1:], observed_to_expected])


def _fit_coefficient_interval(
    is_positive: Array,
    weights: Floats,
    dispersions: Floats,
    is_stratified: bool,
    features: Floats,
    offset: Any,
) -> Floats:
    """Return a logistic regression's last coefficient and its 95% interval, (3,).

    The variance is the Huber-White sandwich estimator, which accounts for the weights. `features`
    is (features, cases), and the other arrays are (cases,). If `is_stratified`, the class
    proportions are fixed by a prior, so they contribute no sampling variance.
    """
    coefficients = fit_binary_logistic(features, offset, is_positive, weights)
    probabilities = 1 / (1 + np.exp(-(coefficients @ features + offset)))
    hessian = (features * (weights * probabilities * (1 - probabilities))) @ features.T
    influences = np.linalg.pinv(hessian)[-1] @ features * (is_positive - probabilities)
    for in_stratum in (is_positive, ~is_positive) if is_stratified else ():
        influences[in_stratum] -= np.average(influences[in_stratum], weights=weights[in_stratum])
    estimate, half_width = coefficients[-1], Z_95 * np.sqrt((weights * dispersions) @ influences**2)
    return np.array([estimate, estimate - half_width, estimate + half_width])
