"""cross_validate: a Report on out-of-fold predictions."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from .._core.arrays import Floats, fill_nan_with_zero, safe_log, subtract_with_tolerance
from .._core.errors import InputError, Progress, format_value, make_generator, wrap_with_progress
from .._decisions.bayes import compute_posterior, remove_cost
from .._decisions.decision_rule import Cost, DecisionRule, Losses, Prior, build_decision_rule
from .._decisions.table_data import Presentation, Provenance, TableData
from .._inputs.dataset import Dataset
from .._models.data_diagnostics import warn_survey_weights
from .._models.fitted_model import build_model
from .._models.folds import (
    FoldAssignment,
    assign_folds,
    get_fold_indices,
    is_frequency_table,
    iter_fold_models,
    score_leave_one_out,
    score_test_fold,
)
from .._models.options import (
    CardOption,
    CutsOption,
    FitOptions,
    JointOption,
    KindsOption,
    TuningOptions,
)
from .._models.sentinel_values import warn_sentinel_values
from .._models.training_data import add_default_bins, read_training_data
from .._terms.specification import ModelSpecification
from .._tuning.tuner import Tuner
from .metrics import LabeledPredictions
from .report import Report
from .scoring import build_report, check_group_count

type _ScoresByRow = dict[int, Floats]


def cross_validate(
    data: Any,
    groups: Any,
    *,
    folds: Any = 10,
    repeats: int = 1,
    rng: Any = 0,
    prior: Prior = "observed",
    cost: Cost = None,
    loss: Losses = None,
    tune: bool = False,
    card: CardOption = None,
    monotone: Mapping[Any, Any] | None = None,
    blanks: bool = True,
    progress: Progress = None,
    kinds: KindsOption = None,
    cuts: CutsOption = None,
    smoothing: float = 1.0,
    joint: JointOption = (),
    shrink: float = 10.0,
    weights: Any = None,
) -> Report:
    """Estimate a model's performance on new cases, from out-of-fold predictions.

    Parameters
    ----------
    data, groups, kinds, cuts, smoothing, joint, shrink, weights
        As in `fit`.
    folds : int, "loo", sequence or column name
        A number of stratified, shuffled folds; leave-one-out; or a fold label per case.
    repeats : int
        How many shuffles to average over.
    rng : seed or numpy Generator
    prior, cost, loss
        As in `predict`. With a prior, the metrics describe that population.
    tune : bool
        Tune inside each training fold, keeping your own folds together there too.
    card, monotone, blanks
        As in `tune`, which `card` and `monotone` imply.
    progress : callable, optional
        Wraps the folds, as ``tqdm`` does.

    Examples
    --------
    >>> cross_validate({"x": [1, 2, 3, 7, 8, 9]}, list("aaabbb"), folds="loo").accuracy
    1.0
    """
    is_loo = isinstance(folds, str) and folds == "loo"
    is_k_fold = isinstance(folds, int | float | np.number) or folds is None
    options = FitOptions(kinds, cuts, smoothing, joint, shrink)
    training = read_training_data(
        data, groups, options, weights, folds=None if is_loo or is_k_fold else folds, card=card
    )
    dataset, specification, unfiltered, index = training
    warn_sentinel_values(dataset, specification)
    split_rows, sizes = is_frequency_table(dataset, specification), dataset.compute_group_sizes()
    _check_folds(
        int(sizes.sum()) if split_rows else dataset.frame.row_count, folds, repeats, is_k_fold
    )
    check_group_count(len(sizes))
    generator, tuner = make_generator(rng), None
    rule = build_decision_rule(dataset.get_group_labels(), sizes, prior, cost, loss)
    warn_survey_weights(dataset.weights)
    if tune or card is not None or monotone:
        options.check_defaults("tune=True")
        tuner = Tuner.from_options(
            training, options, TuningOptions(card, monotone, blanks), generator
        )
    validator = CrossValidator(
        add_default_bins(dataset, specification),
        tuner,
        rule,
        uses_training_prior=isinstance(prior, str) and prior == "observed",
    )

    predictions, assignments = [], []
    zero_weight_scores: _ScoresByRow = {}
    zero_weight = unfiltered.take_rows(np.flatnonzero(unfiltered.get_case_weights() == 0))
    for _ in range(repeats):
        if is_loo:
            assignment = FoldAssignment(dataset, np.arange(dataset.frame.row_count))
            scores = validator.score_leave_one_out(dataset, split_rows, progress)
        else:
            assignment = (
                assign_folds(dataset, folds, generator, split_rows)
                if dataset.clusters is None
                else FoldAssignment(dataset, dataset.clusters)
            )
            scores, zero_weight_scores = validator.score_folds(assignment, progress, zero_weight)
        predictions.append(validator.build_predictions(assignment, scores))
        assignments.append(assignment)

    table = replace(
        validator.restore_input_rows(
            remove_cost(predictions[0].table), assignments[0], unfiltered, zero_weight_scores
        ),
        row_labels=range(unfiltered.frame.row_count) if index is None else index,
        provenance=Provenance(sizes, has_pandas_index=index is not None),
        presentation=Presentation(view="predictions"),
    )
    title = "Leave-one-out" if is_loo else f"{_count_folds(assignments[0])}-fold"
    title += " cross-validation with tuning" if tuner else " cross-validation"
    if repeats > 1:
        title += f", repeated {repeats} times,"
    report = build_report(predictions, table, prior, title)
    if split_rows:
        note = "The rows were taken as a frequency table: their cases are held out separately."
        report = replace(report, notes=(note, *report.notes))
    if merged := _merge_folds_for_ranking(assignments[0], is_loo and split_rows, generator):
        note = (
            f"Most folds hold one group, so the AUC is from a refit on {_count_folds(merged)} "
            "unions."
        )
        report = replace(
            report,
            notes=(*report.notes, note),
            predict_merged_folds=partial(validator.predict_probabilities, deepcopy(merged)),
        )
    return report


def _count_folds(assignment: FoldAssignment) -> int:
    return int(np.count_nonzero(np.bincount(assignment.fold_codes)))


def _check_folds(case_count: int, folds: Any, repeats: Any, is_k_fold: bool) -> None:
    if case_count < 2:
        raise InputError("Cross-validation needs at least two cases, and there is one.")
    if is_k_fold and not (isinstance(folds, int | np.integer) and 2 <= folds <= case_count):
        raise InputError(
            f"folds must be an integer from 2 to the {case_count} cases, 'loo', or a label per "
            f"case; got {format_value(folds)}."
        )
    if not isinstance(repeats, int | np.integer) or repeats < 1:
        raise InputError(f"repeats must be a positive integer; got {format_value(repeats)}.")
    if repeats > 1 and not is_k_fold:
        raise InputError(f"repeats={repeats} requires an integer folds; got {format_value(folds)}.")


def _merge_folds_for_ranking(
    assignment: FoldAssignment, split_rows: bool, rng: np.random.Generator
) -> FoldAssignment | None:
    """Return up to ten unions of folds, if most folds have one group, and so have no AUC."""
    dataset, fold_codes, _ = assignment
    group_count = len(dataset.groups.levels)
    fold_group_codes = np.unique_counts(
        fold_codes.astype(np.int64) * group_count + dataset.groups.codes
    ).values
    has_pair = np.unique_counts(fold_group_codes // group_count).counts > 1
    if group_count < 2 or has_pair.mean() >= 0.5 or (has_pair.any() and len(has_pair) <= 10):
        return None
    fold_count = dataset.compute_group_sizes().sum() if split_rows else len(has_pair)
    union_count = int(np.clip(fold_count // group_count, 2, 10))
    if split_rows:
        return assign_folds(dataset, union_count, rng, split_rows)
    return FoldAssignment(
        dataset, assign_folds(dataset._replace(clusters=fold_codes), union_count, rng).fold_codes
    )


class CrossValidator(NamedTuple):
    """Fits or tunes a model on the cases outside each fold, and scores those inside it."""

    specification: ModelSpecification
    tuner: Tuner | None
    rule: DecisionRule
    uses_training_prior: bool  # whether each model's prior is that of its own training cases

    def _shift_prior(self, scores: Floats, training_sizes: Floats) -> Floats:
        """Adjust log-likelihoods so that, under the rule's prior, they have the training prior."""
        return (
            scores + safe_log(training_sizes / self.rule.prior[:, None])
            if self.uses_training_prior
            else scores
        )

    def score_folds(
        self,
        assignment: FoldAssignment,
        progress: Progress = None,
        zero_weight: Dataset | None = None,
    ) -> tuple[Floats, _ScoresByRow]:
        """Return log-likelihoods, (groups, cases), and those of `zero_weight` rows by index."""
        dataset, folds = assignment.dataset, get_fold_indices(assignment.fold_codes)
        if self.tuner is None:
            models = iter_fold_models(dataset, self.specification, folds)
        else:
            all_rows = np.arange(dataset.frame.row_count)
            models = (
                self.tuner.tune_model(dataset.take_rows(np.delete(all_rows, test_rows)))
                for test_rows in folds
            )
        scores = np.empty((len(dataset.groups.levels), dataset.frame.row_count))
        zero_weight_scores: _ScoresByRow = {}
        for rows in wrap_with_progress(folds, progress):
            model = next(models)
            shift_prior = partial(self._shift_prior, training_sizes=model.group_sizes[:, None])
            scores[:, rows] = shift_prior(score_test_fold(model, dataset.frame.take_rows(rows)))
            if zero_weight is not None and zero_weight.clusters is not None:
                extra_rows = np.flatnonzero(zero_weight.clusters == assignment.fold_codes[rows[0]])
                if len(extra_rows):
                    extra_scores = score_test_fold(model, zero_weight.frame.take_rows(extra_rows))
                    zero_weight_scores.update(zip(extra_rows.tolist(), shift_prior(extra_scores).T))
        return scores, zero_weight_scores

    def score_leave_one_out(self, dataset: Dataset, split_rows: bool, progress: Progress) -> Floats:
        """Hold out each row or, with `split_rows`, one of the cases that it represents."""
        row_count, weights = dataset.frame.row_count, dataset.get_case_weights()
        removed_weights = np.ones(row_count) if split_rows else weights
        if self.tuner is None:
            scores = score_leave_one_out(dataset, self.specification, removed_weights, progress)
        else:
            scores = np.empty((len(dataset.groups.levels), row_count))
            for row in wrap_with_progress(range(row_count), progress):
                remaining = weights - removed_weights * (np.arange(row_count) == row)
                training = (
                    dataset if dataset.weights is None else dataset._replace(weights=remaining)
                )
                model = self.tuner.tune_model(training.take_rows(np.flatnonzero(remaining)))
                scores[:, [row]] = score_test_fold(model, dataset.frame.take_rows(np.array([row])))
        sizes = np.repeat(dataset.compute_group_sizes()[:, None], row_count, axis=1)
        true_cells = dataset.groups.codes, np.arange(row_count)
        sizes[true_cells] = subtract_with_tolerance(sizes[true_cells], removed_weights)
        return self._shift_prior(scores, sizes)

    def build_predictions(self, assignment: FoldAssignment, scores: Floats) -> LabeledPredictions:
        dataset = assignment.dataset
        table = compute_posterior(
            scores, range(dataset.frame.row_count), dataset.get_group_labels(), self.rule
        )
        return LabeledPredictions(
            table, dataset.groups.codes, dataset.weights, assignment.fold_codes
        )

    def predict_probabilities(self, assignment: FoldAssignment) -> LabeledPredictions:
        predictions = self.build_predictions(assignment, self.score_folds(assignment)[0])
        return predictions._replace(table=remove_cost(predictions.table))

    def restore_input_rows(
        self,
        table: TableData,
        assignment: FoldAssignment,
        unfiltered: Dataset,
        zero_weight_scores: _ScoresByRow,
    ) -> TableData:
        """Return probabilities with a row for each row of the user's input.

        A row that was split takes its parts' weighted mean. A row of zero weight is scored by its
        fold's model if it has one, or else by a model of all the cases.
        """
        dataset, _, source_rows = assignment
        if source_rows is None and len(table) == unfiltered.frame.row_count:
            return table
        log_probabilities, prior = table.log_values.T, self.rule.prior
        if source_rows is not None:
            parts = fill_nan_with_zero(table.values) * dataset.get_case_weights()[:, None]
            log_probabilities = safe_log(np.array([np.bincount(source_rows, x) for x in parts.T]))
        scores = np.empty((len(prior), unfiltered.frame.row_count))
        has_weight = unfiltered.get_case_weights() > 0
        scores[:, has_weight] = log_probabilities - safe_log(prior + (prior == 0))[:, None]
        zero_weight_rows = np.flatnonzero(~has_weight)
        if len(zero_weight_scores) < len(zero_weight_rows):
            model = (
                self.tuner.tune_model(dataset)
                if self.tuner
                else build_model(dataset, self.specification)
            )
            scores[:, zero_weight_rows] = score_test_fold(
                model, unfiltered.frame.take_rows(zero_weight_rows)
            )
        for row, row_scores in zero_weight_scores.items():
            scores[:, zero_weight_rows[row]] = row_scores
        return compute_posterior(
            scores, range(len(has_weight)), table.columns, self.rule._replace(cost=None)
        )
