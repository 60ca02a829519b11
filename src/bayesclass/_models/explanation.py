"""explain: additive contributions to a prediction, feature importances and net effects."""

from functools import partial
from typing import Any, cast

import numpy as np

from .._core.arrays import Floats, Label, ignore_float_errors, safe_log
from .._core.encoding import build_index_map
from .._core.errors import InputError, check_cell_count
from .._core.formatting import format_label
from .._decisions.decision_rule import Prior, get_group_index, resolve_prior
from .._decisions.table_data import Presentation, Provenance, TableData, make_summary_table
from .._inputs.frame import Frame
from .._tables.table import Table, wrap_table
from .._terms.additive_model import AdditiveModel
from .._terms.net_effects import compute_importances, compute_net_effects
from .._terms.term_set import UnseenLevelCounts
from .model import Model, unwrap_model
from .options import check_column_names
from .prediction import read_single_case, warn_all_missing, warn_unseen_levels


@ignore_float_errors
def explain(
    model: Model,
    case: Any = None,
    *,
    prior: Prior = "observed",
    column: Label = None,
    group: Label = None,
) -> Table:
    """Return each column's contribution for one case or for many, or its global importance.

    Parameters
    ----------
    case : dict of scalars, or data with one row, optional
    prior
        As in `predict`.
    column : label, optional
        Without a case, give this column's net effect: evidence and `cases` for each of its levels.
    group : label, optional
        With any number of cases, give a row for each: the evidence for this group against its
        strongest rival, which sums to their log-odds.

    Returns
    -------
    Table
        For a case: natural-log evidence, in a row "prior", a row "baseline" if the model is tuned,
        and a row per column and per interaction. The softmax of its column sums is `predict`.
        Text, or a sparse row, has a row for each of its own words, the largest first.
        Without a case, the same rows in bits, largest first: their mutual information with the
        group or, if the model is tuned, their mean range of log-odds.

    Examples
    --------
    >>> model = fit({"cough": ["yes", "yes", "no", "no"]}, ["flu", "flu", "well", "well"])
    >>> explain(model, {"cough": "yes"})
    Evidence for each group (natural log; a column's sum is its score)
              flu    well
    prior  -0.693  -0.693
    cough  -0.288  -1.386
    """
    compiled = unwrap_model(model, "explain").compiled
    proportions = resolve_prior(compiled.groups, compiled.group_sizes, prior)
    if (column if case is not None else group) is not None:
        raise InputError("Give column= without a case, or group= with cases.")
    if column is not None:
        return wrap_table(_explain_column(compiled, column))
    if case is None:
        return wrap_table(_explain_model(compiled, proportions))
    if group is not None:
        return wrap_table(_explain_cases(compiled, case, proportions, group))
    frame, unseen = read_single_case(compiled, case, "explain"), cast(UnseenLevelCounts, {})
    rows = _compute_contributions(compiled, frame, proportions, unseen, by_word=True)
    warn_unseen_levels(unseen)
    values = np.hstack(list(rows.values())).T
    values[abs(values) < 1e-14] = 0.0  # rounding error
    return wrap_table(
        make_summary_table(
            title="Evidence for each group (natural log; a column's sum is its score)",
            values=values,
            rows=rows,
            columns=compiled.groups,
            view="evidence",
        )
    )


def _compute_contributions(
    model: AdditiveModel, frame: Frame, prior: Floats, unseen: UnseenLevelCounts, by_word: bool
) -> dict[Label, Floats]:
    """Return the rows of an explanation, each (groups, cases).

    The order is the prior, any intercept, the columns, any interactions, and then any words by
    decreasing size.
    """
    evaluated, spec = model.evaluate_terms(frame, unseen), model.specification
    weights, intercepts = model.term_weights.compute_case_weights(evaluated)
    zeros, words = np.zeros((len(model.groups), frame.row_count)), {}
    rows = {x: zeros for x in model.empty_columns if not (by_word and x in spec.text_columns)}
    for term_set, terms, term_slice in zip(
        model.term_sets, evaluated, model.term_weights.term_slices
    ):
        for term_index, row, values, word in term_set.iter_contributions(
            frame.select_columns(term_set.columns), terms.values, by_word
        ):
            values = weights[term_slice.start + term_index] * values
            if word is None:
                rows[row] = rows[row] + values if row in rows else values
            else:
                is_ambiguous = row in spec.text_columns and (
                    len(spec.text_columns) > 1 or word in spec.columns
                )
                words[(row, word) if is_ambiguous else word] = values
    column_index = build_index_map(spec.columns) if rows else {}

    def get_sort_key(row: Label) -> float:
        if row in column_index:
            return column_index[row]
        return np.inf if model.is_tuned else column_index.get(row[0], np.inf)

    constants = {"prior": safe_log(prior)[:, None] + zeros}
    if model.is_tuned:
        constants["baseline"] = intercepts + zeros
    ordered = sorted(rows.items(), key=lambda item: get_sort_key(item[0]))
    ordered += sorted(words.items(), key=lambda item: -np.nan_to_num(np.ptp(item[1])))
    return constants | {(row,) if row in constants else row: values for row, values in ordered}


def _explain_model(model: AdditiveModel, prior: Floats) -> TableData:
    bits = compute_importances(model, prior)
    return make_summary_table(
        title=(
            "How far each moves the odds, on average (1 bit doubles them)"
            if model.is_tuned
            else "Information about the group"
        ),
        values=np.array(list(bits.values()))[:, None],
        rows=bits,
        columns=["bits"],
    )


def _explain_column(model: AdditiveModel, column: Label) -> TableData:
    check_column_names([column], model.specification.columns, "column")
    if not (effect := compute_net_effects(model, [column]).get(column)):
        raise InputError(
            f"column {column!r} has no effect of its own to list: it is ignored, or empty, or "
            "words, or in a joint block. See .kinds and .tables."
        )
    title = f"Net effect of {format_label(column)}: evidence for each group (natural log)"
    if column in model.discriminant_columns:
        title += ", at the other numbers' means"
    return make_summary_table(
        title,
        values=np.vstack([effect.log_likelihoods, effect.level_sizes]).T,
        rows=effect.levels,
        columns=[*model.groups, ("cases",) if "cases" in model.groups else "cases"],
    )


def _explain_cases(model: AdditiveModel, data: Any, prior: Floats, group: Label) -> TableData:
    """Return each case's contributions to the log-odds of `group` against the best other group."""
    group_index, (frame, row_labels) = get_group_index(model.groups, group), model.read_data(data)
    unseen: UnseenLevelCounts = {}
    compute_rows = partial(_compute_contributions, model, prior=prior, by_word=False)
    names = (
        tuple(compute_rows(frame.take_rows(slice(1)), unseen={})) if frame.row_count else ("prior",)
    )
    check_cell_count(frame.row_count * len(names), "The explanation", "Give fewer cases at a time.")
    log_odds = np.empty((len(names), frame.row_count))
    for rows in frame.iter_chunks_by_completeness(model.chunk_row_count):
        contributions = compute_rows(frame.take_rows(rows), unseen=unseen).values()
        best_other: Any = 1 - group_index
        if len(model.groups) != 2:
            scores = np.fmax(np.sum(list(contributions), axis=0), -1e300)
            scores[group_index] = -np.inf
            best_other = scores.argmax(axis=0), np.arange(scores.shape[1])
        for term_log_odds, values in zip(log_odds, contributions):
            term_log_odds[rows] = values[group_index] - values[best_other]
    warn_unseen_levels(unseen)
    warn_all_missing(frame, model.specification.encoding.missing_level_columns)
    name = format_label(model.groups[group_index])
    return TableData(
        log_odds.T,
        row_labels,
        names,
        "summary",
        Provenance(has_pandas_index=not isinstance(row_labels, range)),
        Presentation(f"Evidence for {name} against its strongest rival (natural log)"),
    )
