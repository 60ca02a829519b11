"""`tune(card=)`: a few columns, each coarse-classed by stepwise selection and given one weight."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from .._core.arrays import Label
from .._core.bins import Bins
from .._core.encoding import OTHER_LEVEL
from .._core.logistic_regression import LogisticObjective
from .._terms.specification import ModelSpecification
from .candidates import fit_main_effect, fit_missing_indicator
from .discretization import DiscreteColumn, compute_split_gain, discretize_columns
from .screening import estimate_design_effect
from .stacking import build_tuning_result, fit_term_weights
from .stepwise_selection import MIN_CHI_SQUARE, OrderedColumn, StepwiseSelector
from .tuning_set import TuningSet

_MAX_SCREENED_COLUMNS = 24


def search_card(
    tuning_set: TuningSet,
    specification: ModelSpecification,
    user_bins: Mapping[Label, Bins],
    max_columns: int | None,
    allow_missing_level: bool,
) -> ModelSpecification:
    """Select a scorecard's columns and coarse classes by stepwise logistic regression.

    It has at most `max_columns` columns, or all of them if that is None. Many columns are first
    reduced by univariate selection, as in SelectKBest.
    """
    discrete_columns = discretize_columns(tuning_set, specification)
    design_effect = estimate_design_effect(
        tuning_set, (fit_main_effect(tuning_set, column) for column in discrete_columns)
    )
    columns = [
        _order_levels(tuning_set, x, x.name in specification.encoding.orders, allow_missing_level)
        for x in discrete_columns
    ]
    if max_columns is not None and len(columns) > (
        limit := max(_MAX_SCREENED_COLUMNS, max_columns)
    ):
        columns = sorted(columns, key=_compute_max_g_statistic, reverse=True)[:limit]
    splits = StepwiseSelector(tuning_set, columns, design_effect).select_splits(
        max_columns, len(discrete_columns)
    )

    bins, level_sets, missing_level_columns = {}, {}, []
    for index, (column, order, *_) in enumerate(columns):
        points = sorted(split.point for split in splits if split.column_index == index)
        if points[:1] == [0]:
            missing_level_columns.append(column.name)
            del points[0]
        elif not points and max_columns is not None:
            continue
        if column.is_binned:
            selected_bins = Bins.from_cuts([column.values[point - 1] for point in points])
            bins[column.name] = user_bins.get(column.name, selected_bins)
        else:
            level_sets[column.name] = [
                [column.values[code] for code in codes]
                for codes in (np.split(order, points) if column.values else [])
            ]
    specification = specification.ignore_columns(set(specification.columns) - {*bins, *level_sets})
    encoding = specification.encoding._replace(
        bins={name: bins[name] for name in specification.encoding.bins},
        missing_level_columns=tuple(missing_level_columns),
    )
    return _fit_card_weights(
        tuning_set,
        tuning_set.build_objective(design_effect),
        replace(specification, encoding=encoding),
        level_sets,
        prune=max_columns is not None,
    )


def _fit_card_weights(
    tuning_set: TuningSet,
    objective: LogisticObjective,
    specification: ModelSpecification,
    level_sets: Mapping[Label, list[list[Label]]],
    prune: bool,
) -> ModelSpecification:
    """Fit a logistic regression on each column's cross-fitted weight of evidence.

    With `prune`, recursively eliminate any column whose log-odds range is at most 1/16 of the
    largest, since it would score no points.
    """
    candidates = []
    for column in discretize_columns(tuning_set, specification):
        if sets := tuple(map(tuple, level_sets.get(column.name, ()))):
            set_index = {level: index for index, levels in enumerate(sets) for level in levels}
            code_map = [*map(set_index.__getitem__, column.values), len(sets), -1]
            column = column._replace(codes=np.take(code_map, column.codes), values=sets)
        candidate = fit_main_effect(tuning_set, column, bandwidths=())
        candidates.append(candidate._replace(term=candidate.term._replace(level_sets=sets)))
        if column.has_missing_level:
            candidates.append(fit_missing_indicator(tuning_set, column))
    solution = fit_term_weights(objective, candidates)
    ranges = solution.weights * [
        np.ptp(candidate.contrasts, axis=1).max() for candidate in candidates
    ]
    kept = {
        x.term.name
        for x, log_odds_range in zip(candidates, ranges)
        if log_odds_range > max(ranges) / 16
    }
    if prune and len(kept) < len(specification.required_columns):
        specification = specification.ignore_columns(set(specification.required_columns) - kept)
        return _fit_card_weights(tuning_set, objective, specification, level_sets, prune)
    return replace(
        specification, tuning=build_tuning_result(tuning_set, solution)._replace(is_card=True)
    )


def _order_levels(
    tuning_set: TuningSet,
    column: DiscreteColumn,
    has_declared_order: bool,
    allow_missing_level: bool,
) -> OrderedColumn:
    """Keep an ordinal column's order. Sort other levels along the first principal component.

    That is of their shrunk group proportions (Coppersmith et al., 1999): for two groups, by risk.
    """
    counts, order = column.count_by_fold(tuning_set).sum(axis=0), np.arange(column.level_count)
    is_ordinal = column.is_binned or (has_declared_order and OTHER_LEVEL not in column.values)
    if not is_ordinal:
        sizes = counts.sum(axis=0) + 2
        excess = (counts - np.outer(counts.sum(axis=1), sizes - 2) / (counts.sum() or 1)) / sizes
        components = np.linalg.svd(excess * sizes**0.5, full_matrices=False).U
        order = (components[:, 0] @ excess).argsort()
    is_missing = (column.codes < 0) & tuning_set.dataset.frame.get_presence_mask(column.name)
    return OrderedColumn(
        column, order, counts[:, order], is_ordinal, allow_missing_level and bool(is_missing.any())
    )


def _compute_max_g_statistic(column: OrderedColumn) -> float:
    """Return the penalized G statistic of a column's best split. Missing values set a floor."""
    lower, totals = column.counts.cumsum(axis=1), column.counts.sum(axis=1, keepdims=True)
    g_statistic = 2 * compute_split_gain(lower, np.maximum(totals - lower, 0)).max()
    return float(
        max(g_statistic - column.list_split_points()[1], MIN_CHI_SQUARE * column.has_missing)
    )
