"""Classification metrics and their confidence intervals, optionally reweighted to a prior."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from .._core.arrays import (
    CHUNK_SIZE,
    Array,
    Floats,
    Labels,
    is_observed,
    safe_divide,
    subtract_with_tolerance,
    sum_by_code,
)
from .._core.confidence_intervals import compute_ratio_interval, compute_wilson_interval
from .._core.encoding import build_index_map, get_indices
from .._decisions.bayes import compute_log_loss
from .._decisions.decision_rule import select_decisions
from .._decisions.table_data import TableData


class LabeledPredictions(NamedTuple):
    """A posterior or cost-adjusted table with a row per case, and the cases' true groups."""

    table: TableData
    true_codes: Array  # indices into `table.columns`, (cases,)
    weights: Floats | None  # (cases,)
    folds: Array | None = None  # (cases,); the AUC compares only cases of the same fold


class GroupReweighting(NamedTuple):
    """Importance weights from the observed group sizes to a prior. Arrays are (groups,)."""

    sizes: Floats  # observed total weight
    factors: Floats  # prior / observed proportion; exactly 1 under the observed prior
    unit_weights: Floats  # the weight of one effective case: 1 unless the weights are non-integer
    is_prior_specified: bool = False

    def compute_reweighted_sizes(self) -> Floats:
        """Return each group's total weight after reweighting."""
        return self.sizes * self.factors

    def compute_dispersions(self) -> Floats:
        """Return the variance-to-mean ratio of each group's reweighted size."""
        return self.factors * self.unit_weights

    def compute_effective_size(self) -> float:
        """Return the Kish (1965) effective sample size of all the cases, sum(w)**2 / sum(w**2)."""
        sizes = self.compute_reweighted_sizes()
        return float(sizes.sum() ** 2 / (sizes @ self.compute_dispersions()))

    def compute_one_vs_rest_sizes(self) -> tuple[Floats, Floats]:
        """Return the Kish effective sample size of each group, and of all the other groups."""
        sizes = self.compute_reweighted_sizes()
        squared_weight_sums = sizes * self.compute_dispersions()
        return self.sizes / self.unit_weights, safe_divide(
            subtract_with_tolerance(sizes.sum(), sizes) ** 2,
            subtract_with_tolerance(squared_weight_sums.sum(), squared_weight_sums),
        )

    def compute_case_weights(self, predictions: LabeledPredictions) -> Floats:
        """Return each case's weight after reweighting, (cases,)."""
        return self.factors[predictions.true_codes] * (
            1.0 if predictions.weights is None else predictions.weights
        )


class SparseConfusionMatrix(NamedTuple):
    """The non-empty cells of a confusion matrix, in coordinate format. Arrays are (cells,)."""

    true_codes: Array
    decision_codes: Array  # indices into `list_decisions(table)`
    counts: Floats


class IntervalEstimate(NamedTuple):
    """A point estimate and its 95% confidence interval. Arrays are (groups,)."""

    estimate: Floats
    low: Floats
    high: Floats


class BinaryConfusionCounts(NamedTuple):
    """Reweighted one-vs-rest confusion counts, with an element per group or per threshold."""

    true_positives: Floats
    false_negatives: Floats
    false_positives: Floats
    true_negatives: Floats

    def compute_rates(self) -> dict[str, Floats]:
        """Return sensitivity, specificity and predictive values; NaN where a denominator is 0."""
        true_positives, false_negatives, false_positives, true_negatives = self
        return {
            "sensitivity": true_positives / (true_positives + false_negatives),
            "specificity": true_negatives / (true_negatives + false_positives),
            "ppv": true_positives / (true_positives + false_positives),
            "npv": true_negatives / (true_negatives + false_negatives),
        }


def drop_nan_predictions(
    predictions: LabeledPredictions, reweighting: GroupReweighting
) -> tuple[LabeledPredictions, GroupReweighting]:
    """Return the cases whose probabilities are not NaN, and `reweighting` with their sizes."""
    has_prediction = is_observed(predictions.table.values[:, 0])
    if has_prediction.all():
        return predictions, reweighting
    predictions = LabeledPredictions(
        replace(predictions.table, values=predictions.table.values[has_prediction]),
        predictions.true_codes[has_prediction],
        *(None if array is None else array[has_prediction] for array in predictions[2:]),
    )
    return predictions, reweighting._replace(
        sizes=sum_by_code(
            predictions.true_codes, predictions.weights, len(predictions.table.columns)
        )
    )


def list_decisions(table: TableData) -> Labels:
    """Return the groups, then the actions that are not groups, then None for no decision."""
    return tuple(dict.fromkeys((*table.columns, *table.options, None)))


def count_decisions(predictions: LabeledPredictions) -> SparseConfusionMatrix:
    """Return the weighted count of cases by true group and decision."""
    table, decisions = predictions.table, list_decisions(predictions.table)
    code_by_option = np.array(get_indices(decisions, (*table.options, None)))
    cell_indices = code_by_option[select_decisions(table.values, table.loss)]
    cell_indices += predictions.true_codes.astype(np.intp) * len(decisions)
    if len(table.columns) * len(decisions) <= max(len(cell_indices), CHUNK_SIZE):
        counts = np.bincount(cell_indices, predictions.weights)
        cell_indices = np.flatnonzero(counts)
        counts = counts[cell_indices]
    else:  # the dense matrix would be larger than the data
        cell_indices, inverse_indices = np.unique(cell_indices, return_inverse=True)
        counts = np.bincount(inverse_indices, predictions.weights)
    return SparseConfusionMatrix(*np.divmod(cell_indices, len(decisions)), counts.astype(float))


def compute_one_vs_rest_counts(
    confusion: SparseConfusionMatrix, reweighting: GroupReweighting
) -> BinaryConfusionCounts:
    """Return the reweighted confusion counts with each group in turn as the positive class."""
    true_codes, decision_codes, counts = confusion
    group_count, weights = len(reweighting.sizes), counts * reweighting.factors[true_codes]
    is_correct = true_codes == decision_codes
    true_positives = sum_by_code(true_codes, weights * is_correct, group_count)
    false_negatives = sum_by_code(true_codes, weights * ~is_correct, group_count)
    false_positives = sum_by_code(decision_codes, weights * ~is_correct, group_count)[:group_count]
    return BinaryConfusionCounts(
        true_positives,
        false_negatives,
        false_positives,
        true_negatives=subtract_with_tolerance(
            np.full(group_count, weights.sum()), true_positives + false_negatives + false_positives
        ),
    )


def compute_rate_intervals(
    counts: BinaryConfusionCounts, reweighting: GroupReweighting
) -> dict[str, IntervalEstimate]:
    """Return the rates and likelihood ratios with 95% intervals, at the effective sample sizes.

    Rates use the Wilson interval and likelihood ratios the log method. Under a user-specified
    prior, the predictive values' intervals follow from the likelihood ratios' by Bayes' rule.
    """
    rates = counts.compute_rates()
    positive_sizes, negative_sizes = reweighting.compute_one_vs_rest_sizes()
    positive_totals = counts.true_positives + counts.false_negatives
    negative_totals = counts.true_negatives + counts.false_positives

    def estimate_likelihood_ratio(positives: Floats, negatives: Floats) -> IntervalEstimate:
        """Rescale one outcome's counts in the two classes to effective cases, and compare them."""
        return IntervalEstimate(
            *compute_ratio_interval(
                positives / positive_totals * positive_sizes,
                positive_sizes,
                negatives / negative_totals * negative_sizes,
                negative_sizes,
            )
        )

    positive_lr = estimate_likelihood_ratio(counts.true_positives, counts.false_positives)
    negative_lr = estimate_likelihood_ratio(counts.false_negatives, counts.true_negatives)
    intervals = {
        "sensitivity": compute_wilson_interval(rates["sensitivity"], positive_sizes),
        "specificity": compute_wilson_interval(rates["specificity"], negative_sizes),
    }
    if reweighting.is_prior_specified:  # only the likelihood ratios then have sampling error
        prior_odds = positive_totals / negative_totals
        intervals["ppv"] = (
            1 / (1 + 1 / (prior_odds * positive_lr.low)),
            1 / (1 + 1 / (prior_odds * positive_lr.high)),
        )
        intervals["npv"] = (
            1 / (1 + prior_odds * negative_lr.high),
            1 / (1 + prior_odds * negative_lr.low),
        )
    else:
        negative_unit_weights = safe_divide(negative_totals, negative_sizes)
        for name, positives, negatives in (
            ("ppv", counts.true_positives, counts.false_positives),
            ("npv", counts.false_negatives, counts.true_negatives),
        ):
            variances = positives * reweighting.unit_weights + negatives * negative_unit_weights
            intervals[name] = compute_wilson_interval(
                rates[name], safe_divide((positives + negatives) ** 2, variances)
            )
    return {
        **{name: IntervalEstimate(rate, *intervals[name]) for name, rate in rates.items()},
        "lr+": positive_lr,
        "lr-": negative_lr,
    }


def compute_accuracy_and_kappa(counts: BinaryConfusionCounts) -> tuple[float, float]:
    """Return the accuracy and Cohen's (1960) kappa. Integer counts give exact results."""
    group_totals = counts.true_positives + counts.false_negatives
    # Scaling by a power of two is exact, and keeps the squares finite.
    scale = 2.0 ** -np.frexp(group_totals.sum())[1]
    total, correct_total = group_totals.sum() * scale, counts.true_positives.sum() * scale
    expected_agreement = (group_totals * scale) @ (
        (counts.true_positives + counts.false_positives) * scale
    )
    excess_agreement = total * correct_total - expected_agreement
    if abs(excess_agreement) < 1e-14 * expected_agreement:
        excess_agreement = 0.0
    max_excess = subtract_with_tolerance(total**2, expected_agreement)
    return float(correct_total / total), float(excess_agreement / max_excess)


def compute_mean_cost(
    confusion: SparseConfusionMatrix, reweighting: GroupReweighting, table: TableData
) -> float:
    """Return the mean cost or loss per case. No decision costs as much as the worst action."""
    true_codes, decision_codes, counts = confusion
    if table.loss is None:
        error_costs = 1 / len(table.columns) if table.cost is None else table.cost[true_codes]
        costs = error_costs * (true_codes != decision_codes)
    else:
        index_by_action = build_index_map(table.loss.actions)
        action_indices = np.array(
            [index_by_action.get(label, -1) for label in list_decisions(table)]
        )
        # The index -1 selects the appended column, which holds each group's maximum loss.
        losses = np.column_stack([table.loss.matrix, table.loss.matrix.max(axis=1)])
        costs = losses[true_codes, action_indices[decision_codes]]
    return float(np.average(costs, weights=counts * reweighting.factors[true_codes]))


def compute_log_loss_and_brier(
    predictions: LabeledPredictions, reweighting: GroupReweighting
) -> tuple[float, float]:
    """Return the mean log-loss and Brier score of posterior probabilities. NaN counts as zero."""
    probabilities, weights = predictions.table.values, reweighting.compute_case_weights(predictions)
    true_probabilities = np.fmax(
        probabilities[np.arange(len(probabilities)), predictions.true_codes], 0.0
    )
    squared_errors = (1 - true_probabilities) ** 2
    if probabilities.shape[1] > 2:  # the binary Brier score counts one of its two equal errors
        squared_errors += np.fmax(
            np.einsum("cg,cg->c", probabilities, probabilities) - true_probabilities**2, 0.0
        )
    total_weight = weights.sum()
    return (
        float(weights @ compute_log_loss(true_probabilities) / total_weight),
        float(weights @ squared_errors / total_weight),
    )


def compute_nan_mean(values: Any) -> Floats:
    """Return `np.nanmean(values, axis=0)`, without its warning where every value is NaN."""
    return safe_divide(np.nansum(values, axis=0), is_observed(values).sum(axis=0), np.nan)
