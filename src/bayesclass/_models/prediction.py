"""Posterior probabilities from an additive model, with warnings about the prediction data."""

from collections.abc import Mapping
from itertools import islice
from math import prod
from typing import Any

from .._core.arrays import Floats, Labels
from .._core.errors import InputError, check_cell_count, emit_data_warning, format_values
from .._core.formatting import format_count
from .._core.sign_patterns import convert_levels_to_signs
from .._decisions.bayes import compute_posterior
from .._decisions.decision_rule import build_decision_rule
from .._decisions.table_data import Provenance, TableData
from .._inputs.frame import Frame
from .._inputs.patterns import build_cartesian_product, make_pattern_labels
from .._terms.additive_model import AdditiveModel
from .._terms.term_set import UnseenLevelCounts


def predict_posterior(
    model: AdditiveModel, data: Any, prior: Any, cost: Any, loss: Any
) -> TableData:
    """Return a row for each case or, without data, for each combination of levels."""
    rule = build_decision_rule(model.groups, model.group_sizes, prior, cost, loss)
    if data is None:
        frame, rows = _enumerate_combinations(model)
        part_names = () if frame.names == tuple(range(len(frame.names))) else frame.names
        return compute_posterior(
            model.compute_log_likelihoods(frame, {}),
            rows,
            model.groups,
            rule,
            Provenance(model.group_sizes, part_names=part_names),
        )
    frame, rows = model.read_data(data)
    return compute_posterior(
        score_user_cases(model, frame),
        rows,
        model.groups,
        rule,
        Provenance(model.group_sizes, has_pandas_index=not isinstance(rows, range)),
        view="predictions",
    )


def score_user_cases(model: AdditiveModel, frame: Frame) -> Floats:
    """Return log-likelihoods, (groups, cases), and warn about unseen levels and empty columns."""
    unseen: UnseenLevelCounts = {}
    log_likelihoods = model.compute_log_likelihoods(frame, unseen)
    warn_unseen_levels(unseen)
    warn_all_missing(frame, model.specification.encoding.missing_level_columns)
    return log_likelihoods


def warn_all_missing(frame: Frame, columns: Labels) -> None:
    """Warn if any of `columns`, where a missing value is evidence, is empty in 20+ cases."""
    if frame.row_count < 20 or not columns:
        return
    if names := [
        name
        for name in frame.select_columns(columns).find_empty_columns()
        if frame.get_presence_mask(name).any()
    ]:
        emit_data_warning(
            f"column {format_values(names)} is blank in all {frame.row_count:,} cases, and a "
            "missing value there is evidence. If it is never measured here, tune with "
            "blanks=False, or without the column."
        )


def warn_unseen_levels(unseen: UnseenLevelCounts) -> None:
    if unseen:
        descriptions = [
            f"level {format_values(counts)} in column {name!r} "
            f"({format_count(counts.total(), 'case')})"
            for name, counts in islice(unseen.items(), 20)
        ]
        emit_data_warning(
            f"Levels never seen in training count as no evidence: {'; '.join(descriptions)}"
            f"{'; ...' if len(unseen) > 20 else ''}. Check their spelling, or train on them."
        )


def read_single_case(model: AdditiveModel, case: Any, function_name: str) -> Frame:
    texts = (
        [case.get(x) for x in model.specification.text_columns] if isinstance(case, Mapping) else []
    )
    if any(isinstance(cell, list | tuple) and len(cell) != 1 for cell in texts):
        case = [case]  # since there is only one case, its lists are tokens
    frame, _ = model.read_data(case)
    if frame.row_count != 1:
        raise InputError(
            f"{function_name} takes one case, not {frame.row_count}. Give a dict, or one row."
        )
    return frame


def _enumerate_combinations(model: AdditiveModel) -> tuple[Frame, Labels]:
    """Return every combination of levels and its label, in the row order that `count` uses."""
    names = tuple(x for x in model.specification.required_columns if x not in model.empty_columns)
    if non_categorical := [name for name in names if name not in model.encoders]:
        raise InputError(
            f"Without data, predict lists every combination of levels, and "
            f"{format_values(non_categorical)} is not categorical. Give predict some data, or give "
            "fit cuts= for the column."
        )
    if not names:
        raise InputError(
            "No column has an observed value, so there is no manual. Give predict data."
        )
    levels = [tuple(model.encoders[name].code_by_level) for name in names]
    row_count = prod(map(len, levels))
    check_cell_count(
        row_count * (len(names) + len(model.groups)), "The manual", "Give predict the cases."
    )
    if all(map(convert_levels_to_signs, levels)):  # 1 is +, which sorts first
        levels = [x if isinstance(x[0], str) else x[::-1] for x in levels]
    columns = build_cartesian_product(levels)
    return Frame(names, row_count, [*columns]), make_pattern_labels(columns)
