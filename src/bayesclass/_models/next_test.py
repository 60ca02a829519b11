"""next_test: the expected information gain and loss reduction of measuring each missing column."""

import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .._core.arrays import (
    Floats,
    Label,
    apply_softmax,
    fill_nan_with_zero,
    ignore_float_errors,
    multiply_log,
    safe_divide,
    safe_log,
)
from .._core.encoding import EncodedColumn
from .._core.errors import InputError
from .._core.label_normalization import is_missing_token, is_numeric_missing_token
from .._decisions.decision_rule import Cost, Losses, Prior, build_decision_rule
from .._decisions.table_data import make_summary_table
from .._inputs.columns import Column, get_length
from .._inputs.frame import Frame
from .._tables.table import Table, wrap_table
from .._terms.additive_model import AdditiveModel
from .._terms.encoders import make_consecutive_slices
from .model import Model, unwrap_model
from .prediction import read_single_case, score_user_cases

_MAX_BATCH_CELLS = 1 << 21  # outcomes x columns that are predicted at once


class OutcomeDistribution(NamedTuple):
    column: Label
    values: Column
    probabilities: Floats  # P(value|group), (groups, values)


@ignore_float_errors
def next_test(
    model: Model, case: Any, *, prior: Prior = "observed", cost: Cost = None, loss: Losses = None
) -> Table:
    """Rank a case's missing columns by their expected value of information.

    Parameters
    ----------
    case : dict of scalars, or data with one row
    prior, cost, loss
        As in `predict`.

    Returns
    -------
    Table
        A row per unknown column, the most useful first. `bits` is the expected information about
        the group. `saves` is the expected loss saved, in the units of a Report's `mean_cost`, and
        ranks the rows if a cost or a loss is given.

    Examples
    --------
    >>> data = {"cough": ["yes", "yes", "no", "no"], "tired": ["yes", "no", "yes", "no"]}
    >>> next_test(fit(data, ["flu", "flu", "well", "well"]), {})
    What each unknown column is expected to add
            bits  saves
    cough  0.189  0.125
    tired  0.000  0.000
    """
    compiled = unwrap_model(model, "next_test").compiled
    rule = build_decision_rule(compiled.groups, compiled.group_sizes, prior, cost, loss)
    frame, log_prior = read_single_case(compiled, case, "next_test"), safe_log(rule.prior)
    # A missing value may yet be measured, so it is never evidence here.
    frame.absent_masks = dict.fromkeys(frame.names, np.ones(1, bool))
    current = apply_softmax(score_user_cases(compiled, frame), log_prior)[0][:, 0]
    if np.isnan(current).any():
        raise InputError("No group allows this case as it stands. Check it, or use smoothing.")
    losses, gains = rule.build_loss_matrix(), {}
    current_action = (current @ losses).argmin()
    outcomes = _list_outcomes(compiled, frame)
    max_outcome_count = max((get_length(x.values) for x in outcomes), default=1)
    for batch in itertools.batched(
        outcomes,
        max(_MAX_BATCH_CELLS // (max_outcome_count * len(frame.names) + 1), 1),
        strict=False,
    ):
        row_slices = make_consecutive_slices(get_length(x.values) for x in batch)
        scores = compiled.compute_log_likelihoods(_fill_outcomes(frame, batch, row_slices), {})
        posteriors = fill_nan_with_zero(apply_softmax(scores, log_prior)[0].T)
        for (column, _, probabilities), rows in zip(batch, row_slices):
            predictive, updated = current @ probabilities, posteriors[rows]
            kl_divergences = multiply_log(updated, np.log2(safe_divide(updated, current, 1.0)))
            expected_losses = updated @ losses
            savings = expected_losses[:, current_action] - expected_losses.min(axis=1)
            gains[column] = [predictive @ kl_divergences.sum(axis=1), predictive @ savings]
    values = np.array(list(gains.values())).reshape(-1, 2)
    values[values < [1e-14, 1e-14 * losses.max()]] = 0.0
    order, columns = (
        np.lexsort(-values.T[: 1 if cost is None and loss is None else 2]).tolist(),
        list(gains),
    )
    return wrap_table(
        make_summary_table(
            title="What each unknown column is expected to add",
            values=values[order],
            rows=[columns[i] for i in order],
            columns=["bits", "saves"],
            view="rates",
        )
    )


def _list_outcomes(model: AdditiveModel, case: Frame) -> list[OutcomeDistribution]:
    """Return the distribution of each column that the case lacks and that could be measured."""
    missing_columns = set(case.find_empty_columns())
    by_column: dict[Label, OutcomeDistribution] = {}
    for name, column in case.get_encoded_columns():
        cell, encoder = column.get_label(0), model.encoders.get(name)
        is_numeric = not encoder or name in model.specification.encoding.bins
        is_missing = is_numeric_missing_token if is_numeric else is_missing_token
        if (
            isinstance(cell, str)
            and not (encoder and cell in encoder.code_by_level)
            and is_missing(cell)
        ):
            missing_columns.add(name)
    for term_set in model.term_sets:
        inputs = case.select_columns(term_set.columns)
        by_column |= {
            name: OutcomeDistribution(name, *outcomes)
            for index, name in enumerate(term_set.columns)
            if name in missing_columns and (outcomes := term_set.compute_outcomes(index, inputs))
        }
    return [by_column[name] for name in case.names if name in by_column]


def _fill_outcomes(
    case: Frame, batch: Sequence[OutcomeDistribution], row_slices: list[slice]
) -> Frame:
    """Return copies of the case, in each of which one more column is observed."""
    row_count = row_slices[-1].stop
    columns: dict[Label, Column] = {}
    for (name, values, _), rows in zip(batch, row_slices):
        padding = rows.start, row_count - rows.stop
        if isinstance(values, EncodedColumn):
            columns[name] = values._replace(codes=np.pad(values.codes, padding, constant_values=-1))
        else:
            columns[name] = np.pad(values, padding, constant_values=np.nan)
    return case.take_rows(np.zeros(row_count, np.intp)).replace_columns(columns)
