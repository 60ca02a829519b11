"""score: evaluate existing predictions, or a decision table, against the true groups."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from typing import Any

import numpy as np

from .._core.arrays import Array, Floats, Labels, ignore_float_errors, safe_divide
from .._core.confidence_intervals import compute_wilson_interval
from .._core.encoding import EncodedColumn, build_index_map, cross_tabulate
from .._core.errors import InputError, check_cell_count, format_values
from .._core.formatting import format_count, format_label, format_labels, format_probability
from .._core.label_normalization import match_labels
from .._core.sign_patterns import SIGN_EQUIVALENTS, is_sign_pattern
from .._decisions.bayes import remove_cost
from .._decisions.decision_rule import Prior, resolve_prior
from .._decisions.table_data import DECISION_KINDS, Presentation, Provenance, TableData
from .._inputs.dataframe_adapters import get_pandas_index, get_shared_index
from .._inputs.dataset import read_groups
from .._models.data_diagnostics import warn_survey_weights
from .._tables.table import Table, unwrap_table, wrap_table
from .metrics import (
    BinaryConfusionCounts,
    GroupReweighting,
    LabeledPredictions,
    SparseConfusionMatrix,
    compute_accuracy_and_kappa,
    compute_log_loss_and_brier,
    compute_mean_cost,
    compute_one_vs_rest_counts,
    count_decisions,
    list_decisions,
)
from .report import Report


def score(table: Table, groups: Any, *, prior: Prior = "observed", weights: Any = None) -> Report:
    """Evaluate predictions against the true groups, or a decision table against a table of counts.

    Parameters
    ----------
    table : Table
        Posterior or cost-adjusted, with a row per case, as from `predict`; or a decision table (a
        manual), with a row per pattern.
    groups : sequence or Table
        Each case's true group; or, for a decision table, counts of patterns by true group. A
        pattern that has no row in `table` gets no decision.
    prior : as in `posterior`
        The group proportions of the target population. Metrics weight each case by its group's
        prior / observed proportion. The probabilities and decisions of `table` are unchanged.
    weights : sequence, optional
        The number of cases that each row represents.

    Examples
    --------
    >>> table = Table([[0.9, 0.1], [0.6, 0.4]], columns=["a", "b"], kind="posterior")
    >>> score(table, ["a", "b"]).accuracy, score(table, ["a", "b"], prior=[3, 1]).accuracy
    (0.5, 0.75)
    """
    data = unwrap_table(table, "score", *DECISION_KINDS)
    check_group_count(len(table.columns))
    if isinstance(groups, Table):
        if weights is not None:
            raise InputError(
                "weights must be None when groups is a table of counts, which are the weights."
            )
        predictions, pattern_table = _predict_counts(data, unwrap_table(groups, "score", "counts"))
        return build_report(
            [predictions], remove_cost(pattern_table), prior, "Score", are_frequency_weights=True
        )
    get_shared_index(  # raises if the pandas indexes differ
        data.row_labels if data.provenance.has_pandas_index else None,
        get_pandas_index(groups),
        get_pandas_index(weights),
    )
    true_groups, weights = read_groups(groups, weights, len(table), table.columns)
    warn_survey_weights(weights)
    true_codes = _recode_true_groups(true_groups, table.columns, weights)
    return build_report(
        [LabeledPredictions(data, true_codes, weights)], remove_cost(data), prior, "Score"
    )


def _recode_true_groups(
    true_groups: EncodedColumn, columns: Labels, weights: Floats | None
) -> Array:
    """Return each case's index in `columns`. A group of total weight zero need not be a column."""
    index_by_group, sizes = build_index_map(columns), cross_tabulate([true_groups], weights)[1:]
    if unknown_groups := [
        group
        for group, size in zip(true_groups.levels, sizes)
        if size and group not in index_by_group
    ]:
        raise InputError(
            f"groups: the table has no column for {format_values(unknown_groups)}; its columns are "
            f"{format_values(columns)}. Check the labels' spelling and type, or include these "
            "groups in the training data."
        )
    return true_groups.recode_levels(
        [index_by_group.get(group, 0) for group in true_groups.levels], list(columns)
    ).codes


def _predict_counts(
    decision_table: TableData, counts: TableData
) -> tuple[LabeledPredictions, TableData]:
    """Return a weighted case per non-zero cell of `counts`, and a prediction per row of it."""
    patterns = decision_table.match_row_labels(_build_query_patterns(counts, decision_table))
    row_indices = np.array([*decision_table.get_row_indices(patterns.levels), -1])[patterns.codes]
    pattern_table = decision_table.gather_rows(
        row_indices, counts.row_labels, Provenance(part_names=counts.provenance.part_names)
    )
    cell_rows, cell_columns = counts.values.nonzero()
    if not len(cell_rows):
        raise InputError("groups: the table of counts has no cases; expected at least one.")
    weights = counts.values[cell_rows, cell_columns]
    true_groups = EncodedColumn(cell_columns, list(counts.columns)).rename_levels(
        match_labels(counts.columns, decision_table.columns)
    )
    predictions = LabeledPredictions(
        pattern_table.take_rows(cell_rows),
        _recode_true_groups(true_groups, decision_table.columns, weights),
        weights,
    )
    return predictions, pattern_table


def _build_query_patterns(counts: TableData, decision_table: TableData) -> Any:
    """Return the row labels of `counts`, as a dict by part name if both tables name their parts."""
    part_names, rows = counts.provenance.part_names, list(counts.rows)
    if not (part_names and decision_table.provenance.part_names):
        return rows
    part_values = [
        [SIGN_EQUIVALENTS[sign] for sign in row] if is_sign_pattern(row) else row for row in rows
    ]
    return dict(zip(part_names, map(list, zip(*part_values))))


def check_group_count(group_count: int) -> None:
    """Raise `InputError` if the confusion matrix would exceed the cell limit."""
    check_cell_count(
        group_count**2, "The confusion matrix", "Check that the groups are not identifiers."
    )


@ignore_float_errors
def build_report(
    repeats: list[LabeledPredictions],
    predictions: TableData,
    prior: Any,
    title: str,
    are_frequency_weights: bool = False,
) -> Report:
    """Return the metrics of one set of cases, averaged over one or more repeats of predictions.

    `predictions` becomes `Report.predictions`. Frequency weights count cases even where they are
    non-integer; otherwise, non-integer weights are treated as sampling weights.
    """
    table, groups, notes = repeats[0].table, repeats[0].table.columns, []
    reweighting = _build_reweighting(repeats[0], prior, are_frequency_weights)
    # Copy the arrays: the Report evaluates them lazily, and the caller may modify its own.
    posteriors = tuple(
        LabeledPredictions(remove_cost(repeat.table), *deepcopy(repeat[1:])) for repeat in repeats
    )
    matrices = list(map(count_decisions, repeats))
    confusion = _build_confusion_table(matrices, groups, list_decisions(table))
    if set(groups).isdisjoint(table.options):  # no action is a group, so accuracy is undefined
        one_vs_rest_counts = [BinaryConfusionCounts(*np.full((4, len(groups)), np.nan))]
        confusion = _drop_group_columns(confusion)
    else:
        one_vs_rest_counts = [
            compute_one_vs_rest_counts(matrix, reweighting) for matrix in matrices
        ]
    accuracy, kappa = np.mean(
        list(map(compute_accuracy_and_kappa, one_vs_rest_counts)), axis=0
    ).tolist()
    log_loss, brier = np.mean(
        [compute_log_loss_and_brier(repeat, reweighting) for repeat in posteriors], axis=0
    ).tolist()
    effective_size = reweighting.compute_effective_size()
    low, high = compute_wilson_interval(accuracy, effective_size)

    if None in confusion.columns:
        notes.append(
            f"{confusion.values[:, -1].sum():,.10g} of the cases had no answer: "
            "the manual or card has no row for them, or no group allows them."
        )
    if reweighting.is_prior_specified:
        sizes = reweighting.compute_reweighted_sizes()
        prior_labels = [
            f"{format_label(group)} {format_probability(proportion)}"
            for group, proportion in zip(groups, sizes / sizes.sum())
        ]
        notes.append(
            f"Rates describe a population with the prior {format_labels(prior_labels, True)}."
        )
    if reweighting.is_prior_specified or reweighting.unit_weights.max() > 1:
        notes.append(f"The effective sample size is {effective_size:,.1f}; counts are as observed.")
    return Report(
        confusion=wrap_table(confusion),
        accuracy=accuracy,
        accuracy_interval=(float(low), float(high)),
        kappa=kappa,
        log_loss=log_loss,
        brier=brier,
        mean_cost=float(
            np.mean([compute_mean_cost(matrix, reweighting, table) for matrix in matrices])
        ),
        predictions=wrap_table(predictions),
        repeat_predictions=posteriors,
        one_vs_rest_counts=tuple(one_vs_rest_counts),
        reweighting=reweighting,
        title=f"{title} of {format_count(reweighting.sizes.sum(), 'case')}",
        notes=tuple(notes),
        cost_label="mean loss" if table.loss else "" if table.cost is None else "mean cost",
    )


def _build_reweighting(
    predictions: LabeledPredictions, prior: Any, are_frequency_weights: bool
) -> GroupReweighting:
    """Return the importance weights from the observed group proportions to `prior`."""
    table, true_codes, weights, _ = predictions
    groups, true_groups = table.columns, EncodedColumn(true_codes, list(table.columns))
    sizes, unit_weights = cross_tabulate([true_groups], weights)[1:], np.ones(len(groups))
    if weights is not None and not are_frequency_weights and (weights % 1).any():
        # sizes / unit_weights is then the Kish effective sample size, capped at the total weight.
        unit_weights = np.maximum(
            safe_divide(cross_tabulate([true_groups], weights**2)[1:], sizes), 1.0
        )
    if isinstance(prior, str) and prior == "observed":
        return GroupReweighting(sizes, np.ones(len(groups)), unit_weights)
    proportions = resolve_prior(groups, sizes, prior, table.provenance.is_order_specified)
    if (is_unobserved := (proportions > 0) & (sizes == 0)).any():
        raise InputError(
            f"prior: there are no cases of {groups[is_unobserved.argmax()]!r} to reweight to its "
            "positive prior. Add cases of that group, or set its prior to zero."
        )
    return GroupReweighting(
        sizes, safe_divide(proportions * sizes.sum(), sizes), unit_weights, is_prior_specified=True
    )


def _build_confusion_table(
    matrices: Sequence[SparseConfusionMatrix], groups: Labels, decisions: Labels
) -> TableData:
    """Return the mean of the repeats' counts. The last column, None, is omitted if it is empty."""
    if all(matrix.decision_codes.max() < len(decisions) - 1 for matrix in matrices):
        decisions = decisions[:-1]
    counts, column_totals = np.zeros((len(groups), len(decisions))), np.zeros(len(decisions))
    for true_codes, decision_codes, cell_counts in matrices:
        counts[true_codes, decision_codes] += cell_counts / len(matrices)
        column_totals += np.bincount(decision_codes, cell_counts / len(matrices), len(decisions))
    return TableData(
        counts,
        groups,
        decisions,
        "counts",
        Provenance(column_totals),
        Presentation("True groups (rows) by decisions (columns)", "confusion"),
    )


def _drop_group_columns(confusion: TableData) -> TableData:
    """Return the confusion table without its leading columns, whose decisions are groups."""
    action_slice = slice(len(confusion.rows), None)
    return replace(
        confusion,
        values=confusion.values[:, action_slice],
        columns=confusion.columns[action_slice],
        provenance=Provenance(confusion.group_sizes[action_slice]),
    )
