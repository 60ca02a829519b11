"""Assignment of cases to folds, and out-of-fold log-likelihoods, for tuning and cross-validation.

The data are read once. Each fold has its own statistics, and its training model is the merge of
the other folds', so no case leaks into its own prediction. Leave-one-out is in closed form where
every distribution supports that; the remaining cases become folds of one.
"""

import itertools
from collections.abc import Iterator, Sequence
from math import ceil
from typing import NamedTuple

import numpy as np

from .._core.arrays import (
    Array,
    Floats,
    get_code_dtype,
    ignore_float_errors,
    split_rows_by_code,
    subtract_with_tolerance,
)
from .._core.errors import Progress, check_cell_count, wrap_with_progress
from .._core.hashing import factorize_rows
from .._inputs.dataset import Dataset
from .._inputs.frame import Frame
from .._terms.additive_model import sum_log_likelihoods
from .._terms.specification import ModelSpecification
from .fitted_model import FittedModel, build_model, merge_statistics

_MAX_EXPANDED_CASES = 1_000_000  # above this, each fold takes an equal part of each row's weight
_MAX_FOLDS_IN_MEMORY = 12


class FoldAssignment(NamedTuple):
    dataset: Dataset
    fold_codes: Array
    source_rows: Array | None = None  # each case's original row, if rows were split among folds


def assign_folds(
    dataset: Dataset, fold_count: int, rng: np.random.Generator, split_rows: bool = False
) -> FoldAssignment:
    """Assign stratified folds to whole clusters, or else to rows.

    With `split_rows`, a row of integer weight w is w cases, which are assigned separately.
    """
    if dataset.clusters is not None:
        _, clusters = np.unique(dataset.clusters, return_inverse=True)
        cluster_groups = np.zeros(clusters.max() + 1, np.intp)
        cluster_groups[clusters] = dataset.groups.codes
        return FoldAssignment(
            dataset, _assign_stratified(cluster_groups, fold_count, rng)[clusters]
        )
    if not split_rows:
        return FoldAssignment(dataset, _assign_stratified(dataset.groups.codes, fold_count, rng))
    counts: Array
    weights, row_count = dataset.get_case_weights(), dataset.frame.row_count
    if weights.sum() <= _MAX_EXPANDED_CASES:
        expanded_rows = np.arange(row_count).repeat(weights.astype(np.intp))
        fold_codes = _assign_stratified(dataset.groups.codes[expanded_rows], fold_count, rng)
        cells, counts = np.unique_counts(expanded_rows * fold_count + fold_codes)
    else:
        check_cell_count(row_count * fold_count, "The table of rows by folds", "Use fewer folds.")
        ranks = (np.arange(fold_count) + rng.integers(fold_count, size=(row_count, 1))) % fold_count
        counts = (weights[:, None] // fold_count + (ranks < weights[:, None] % fold_count)).ravel()
        cells = np.flatnonzero(counts)
        counts = counts[cells]
    rows, fold_codes = np.divmod(cells, fold_count)
    return FoldAssignment(
        dataset.take_rows(rows)._replace(weights=counts.astype(float)), fold_codes, rows
    )


def _assign_stratified(group_codes: Array, fold_count: int, rng: np.random.Generator) -> Array:
    """Shuffle the cases, sort them by group, and assign folds round-robin."""
    order = rng.permutation(len(group_codes))
    order = order[group_codes[order].argsort(kind="stable")]
    fold_codes = np.empty(len(group_codes), get_code_dtype(fold_count))
    fold_codes[order] = np.arange(len(group_codes)) % fold_count
    return fold_codes


def get_fold_indices(fold_codes: Array) -> list[Array]:
    """Return the row indices of each non-empty fold."""
    return [rows for rows in split_rows_by_code(fold_codes, int(fold_codes.max()) + 1) if len(rows)]


def iter_fold_models(
    dataset: Dataset,
    specification: ModelSpecification,
    folds: Sequence[Array],
    base_models: Sequence[FittedModel] = (),
) -> Iterator[FittedModel]:
    """Yield, for each fold, the merge of all the other folds and of `base_models`."""
    batches = list(itertools.batched(folds, ceil(len(folds) / _MAX_FOLDS_IN_MEMORY), strict=False))
    parts = [build_model(dataset.take_rows(np.concatenate(x)), specification) for x in batches]
    for batch, complement in zip(batches, _iter_complements(parts, base_models, specification)):
        if len(batch) == 1:
            yield complement
        else:
            yield from iter_fold_models(dataset, specification, batch, [complement])


def _iter_complements(
    parts: Sequence[FittedModel], others: Sequence[FittedModel], specification: ModelSpecification
) -> Iterator[FittedModel]:
    """Yield the merge of `others` and all but each part, by divide and conquer."""
    if len(others) > 1:
        others = [merge_statistics(others, others[0].groups, specification)]
    if len(parts) == 1:
        yield others[0]
    else:
        left, right = parts[: len(parts) // 2], parts[len(parts) // 2 :]
        yield from _iter_complements(left, [*others, *right], specification)
        yield from _iter_complements(right, [*others, *left], specification)


def score_test_fold(model: FittedModel, frame: Frame) -> Floats:
    """Return log-likelihoods, (groups, cases), with minus infinity for a group not in training."""
    log_likelihoods = model.compiled.compute_log_likelihoods(frame, {})
    log_likelihoods[model.group_sizes == 0] = -np.inf
    return log_likelihoods


@ignore_float_errors
def score_leave_one_out(
    dataset: Dataset, specification: ModelSpecification, removed_weights: Floats, progress: Progress
) -> Floats:
    """Return log-likelihoods, (groups, cases), each with that case's `removed_weights` held out."""
    model, held_out = build_model(dataset, specification), dataset._replace(weights=removed_weights)
    chunks = [
        x.iter_leave_one_out_scores(held_out.select_columns(x.columns)) for x in model.distributions
    ]
    scores = sum_log_likelihoods(chunks, len(model.groups), dataset.frame.row_count)
    for distribution in model.distributions:
        # A column without its only observed value is empty, which changes the distributions.
        column_weights = distribution.observed_weight.sum(axis=0)
        for index in np.flatnonzero(
            subtract_with_tolerance(column_weights, removed_weights.max()) == 0
        ):
            has_value = dataset.frame.get_observed_mask(distribution.columns[index])
            is_only_value = subtract_with_tolerance(column_weights[index], removed_weights) == 0
            scores[:, has_value & is_only_value] = np.nan
    group_sizes = model.group_sizes[dataset.groups.codes]
    needs_refit = np.isnan(scores).any(axis=0) | (
        group_sizes - removed_weights < 1e-4 * group_sizes
    )
    needs_refit &= removed_weights == dataset.get_case_weights()  # not while copies of a row remain
    if needs_refit.any():
        folds, other_rows = np.flatnonzero(needs_refit)[:, None], np.flatnonzero(~needs_refit)
        base = (
            [build_model(dataset.take_rows(other_rows), specification)] if len(other_rows) else []
        )
        models = iter_fold_models(dataset, specification, list(folds), base)
        for rows in wrap_with_progress(folds, progress):
            scores[:, rows] = score_test_fold(next(models), dataset.frame.take_rows(rows))
    return scores


def is_frequency_table(dataset: Dataset, specification: ModelSpecification) -> bool:
    """Return whether the weights count separate cases, which may be assigned to separate folds.

    That requires integer weights, only categorical columns, a row with over 5% of its group, and a
    pattern that occurs in two groups. Any other weighted row is one case, and is held out whole.
    """
    weights, group_codes = dataset.weights, dataset.groups.codes
    if weights is None or dataset.clusters is not None or (weights % 1).any():
        return False
    if not set(specification.kinds) <= {"categorical", "ignore", None}:
        return False
    if not ((weights > 1) & (weights > 0.05 * dataset.compute_group_sizes()[group_codes])).any():
        return False
    codes = [column.codes for column in dataset.frame.encode_columns()]
    _, pattern_rows = factorize_rows(np.array(codes).T)
    _, cell_rows = factorize_rows(np.array([*codes, group_codes]).T)
    return len(cell_rows) > len(pattern_rows)
