"""Categorical and binned columns: counts by level, with additive (Laplace) smoothing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, chain, compress, repeat
from typing import Any, Self

import numpy as np

from .._core.arrays import (
    CHUNK_SIZE,
    Array,
    Floats,
    Label,
    Labels,
    safe_divide,
    subtract_with_tolerance,
)
from .._core.encoding import (
    MISSING_LEVEL,
    EncodedColumn,
    build_index_map,
    convert_integral_floats,
    cross_tabulate,
    get_indices,
)
from .._core.errors import check_cell_count
from .._core.label_normalization import align_labels
from .._inputs.dataset import Dataset
from .._inputs.frame import Frame
from .._terms.additive_model import sum_log_likelihoods
from .._terms.encoders import (
    ColumnEncoder,
    discretize_frame,
    iter_column_batches,
    make_consecutive_slices,
)
from .._terms.lookup import LookupTerms
from .._terms.specification import LevelEncoding, ModelSpecification
from .._terms.term_set import LogLikelihoodChunks
from .distribution import Distribution, align_statistic
from .gaussian import GaussianDistribution

type _LookupFields = tuple[
    Labels,
    Labels,
    ModelSpecification,
    Floats,
    list[ColumnEncoder],
    list[slice],
    Floats,
    Floats,
    Floats,
]
type _LevelCounts = tuple[Sequence[Label], Floats]  # a column's levels, and (groups, levels)


@dataclass(frozen=True, eq=False, repr=False)
class CategoricalDistribution(Distribution):
    capped_squared_weight: Floats  # as in Moments, so that a column can be promoted to Gaussian
    levels: tuple[Labels, ...]  # the observed levels of each column
    counts: Floats  # (groups, levels), with the columns' levels concatenated

    @classmethod
    def fit_statistics(cls, dataset: Dataset, specification: ModelSpecification) -> Self:
        columns, encoding = dataset.frame.names, specification.encoding
        by_partition = [
            list(_iter_level_counts(dataset.take_rows(row_slice), encoding))
            for row_slice, _ in dataset.frame.iter_partitions()
        ]
        levels, counts, observed = _concatenate_counts(columns, list(zip(*by_partition)), encoding)
        capped = observed
        if dataset.weights is not None and dataset.weights.min() < 1:
            reweighted = dataset._replace(weights=dataset.weights * np.minimum(dataset.weights, 1))
            capped = np.array(
                [x.sum(axis=1) for _, x in _iter_level_counts(reweighted, encoding)]
            ).T
        return cls(
            columns, dataset.get_group_labels(), specification, observed, capped, levels, counts
        )

    @classmethod
    def merge_statistics(
        cls, parts: list[Self], columns: Labels, groups: Labels, specification: ModelSpecification
    ) -> Self:
        _check_table_size(len(groups) * max(part.counts.shape[1] for part in parts))
        by_column: dict[Label, list[_LevelCounts]] = {column: [] for column in columns}
        for part in parts:
            counts = np.zeros((len(groups), part.counts.shape[1]))
            counts[get_indices(groups, part.groups)] = part.counts
            for column, part_levels, level_slice in zip(
                part.columns, part.levels, part.level_slices
            ):
                by_column[column].append((part_levels, counts[:, level_slice]))
        levels, counts, observed = _concatenate_counts(
            columns, list(by_column.values()), specification.encoding
        )
        capped = align_statistic(lambda part: part.capped_squared_weight, parts, columns, groups)
        return cls(columns, groups, specification, observed, capped.sum(axis=0), levels, counts)

    @classmethod
    def from_margins(cls, margins: CategoricalDistribution, *joint_statistics: Any) -> Self:
        """Extend the columns' own counts with the fields that a subclass adds."""
        return cls(
            margins.columns,
            margins.groups,
            margins.specification,
            *margins.get_statistics(),
            *joint_statistics,
        )

    @cached_property
    def level_counts(self) -> Array:
        """The number of levels in each column."""
        return np.array(list(map(len, self.levels)))

    @cached_property
    def level_slices(self) -> list[slice]:
        return make_consecutive_slices(map(len, self.levels))

    @cached_property
    def encoders(self) -> list[ColumnEncoder]:
        return list(map(ColumnEncoder, self.columns, map(build_index_map, self.levels)))

    def compile_terms(self) -> LookupTerms:
        return LookupTerms(*self.estimate_lookup_fields())

    def estimate_lookup_fields(self) -> _LookupFields:
        """Return the constructor arguments of LookupTerms."""
        probabilities, likelihoods = self.estimate_probabilities()
        scores = np.zeros((self.counts.shape[1] + 1, len(self.groups)))
        scores[:-1] = np.log(likelihoods.T)
        return (
            *self.base_fields,
            self.encoders,
            self.level_slices,
            self.counts,
            probabilities,
            scores,
        )

    def estimate_probabilities(self) -> tuple[Floats, Floats]:
        """Return P(level|group), and the likelihood whose log is the score, (groups, levels)."""
        probabilities = self._smooth_counts(
            self.counts,
            totals=self.observed_weight.repeat(self.level_counts, axis=1),
            level_count=self.level_counts.repeat(self.level_counts),
        )
        return probabilities, probabilities

    def _smooth_counts(self, counts: Floats, totals: Floats, level_count: int | Array) -> Floats:
        alpha = self.specification.hyperparameters.smoothing
        return safe_divide(counts + alpha, totals + alpha * level_count, 1 / level_count)

    def encode_frame(self, frame: Frame) -> list[EncodedColumn]:
        """Return the frame's columns as codes of this distribution's levels."""
        return [
            encoder.encode_column(column, {})
            for encoder, column in zip(
                self.encoders, discretize_frame(frame, self.specification.encoding)
            )
        ]

    def iter_leave_one_out_scores(self, dataset: Dataset) -> LogLikelihoodChunks:
        yield slice(0, dataset.frame.row_count), self.compute_naive_leave_one_out(dataset)[0]

    def compute_naive_leave_one_out(self, dataset: Dataset) -> tuple[Floats, list[EncodedColumn]]:
        """Return naive Bayes leave-one-out scores, (groups, cases), and the encoded columns.

        A level that only the held-out case has is unseen, so its code is -1.
        """
        true_codes, weights = dataset.groups.codes, dataset.get_case_weights()
        columns, true_group_scores = self.encode_frame(dataset.frame), np.zeros(len(true_codes))
        for index, (column, level_slice) in enumerate(zip(columns, self.level_slices)):
            counts, codes = self.counts[:, level_slice], column.codes
            codes[subtract_with_tolerance(counts.sum(axis=0)[codes], weights) == 0] = -1
            remaining_counts = subtract_with_tolerance(counts[true_codes, codes], weights)
            totals = subtract_with_tolerance(self.observed_weight[true_codes, index], weights)
            true_group_scores += np.log(
                np.where(
                    codes < 0, 1.0, self._smooth_counts(remaining_counts, totals, counts.shape[1])
                )
            )
        scores = sum_log_likelihoods(
            [self.term_set.iter_summed_scores(columns, {})], len(self.groups), len(true_codes)
        )
        scores[true_codes, np.arange(len(true_codes))] = true_group_scores
        return scores, columns

    def select_columns(self, columns: Labels) -> CategoricalDistribution:
        indices = get_indices(self.columns, columns)
        return CategoricalDistribution(
            columns,
            self.groups,
            self.specification,
            self.observed_weight[:, indices],
            self.capped_squared_weight[:, indices],
            tuple(self.levels[index] for index in indices),
            np.hstack([self.counts[:, self.level_slices[index]] for index in indices]),
        )

    def to_gaussian(self) -> GaussianDistribution:
        """Return the moments of columns whose levels are numbers."""
        mean, squared_deviations = np.zeros((2, *self.observed_weight.shape))
        for index, (levels, level_slice) in enumerate(zip(self.levels, self.level_slices)):
            values, counts = np.array(levels, float), self.counts[:, level_slice]
            mean[:, index] = safe_divide(counts, self.observed_weight[:, index, None]) @ values
            squared_deviations[:, index] = (counts * (values - mean[:, index, None]) ** 2).sum(
                axis=1
            )
        return GaussianDistribution(
            *self.base_fields, self.capped_squared_weight, mean, squared_deviations
        )

    def _are_levels_valid(self, column: Label, levels: Labels) -> bool:
        encoding = self.specification.encoding
        missing_levels = [MISSING_LEVEL] * (column in encoding.missing_level_columns)
        return (
            (
                column not in encoding.bins
                or {*encoding.bins[column].labels, *missing_levels} >= set(levels)
            )
            and None not in levels
            and levels == encoding.sort_levels(column, levels)
        )

    def is_consistent(self) -> bool:
        if (
            len(self.levels) != len(self.columns)
            or self.level_counts.sum() != self.counts.shape[1]
            or 0 in self.level_counts
        ):
            return False
        totals = [self.counts[:, level_slice].sum(axis=1) for level_slice in self.level_slices]
        return all(map(self._are_levels_valid, self.columns, self.levels)) and np.allclose(
            totals, self.observed_weight.T, atol=0
        )


def _check_table_size(cell_count: int) -> None:
    check_cell_count(
        cell_count, "The table of levels by groups", "Leave out columns that are identifiers."
    )


def _iter_level_counts(dataset: Dataset, encoding: LevelEncoding) -> Iterator[_LevelCounts]:
    """Yield each column's counts, as the margins of one contingency table per batch of columns."""
    columns, group_count = discretize_frame(dataset.frame, encoding), len(dataset.groups.levels)
    _check_table_size(group_count * sum(len(column.levels) for column in columns))
    for batch in iter_column_batches(
        columns, max_cells=min(CHUNK_SIZE // 4, dataset.frame.row_count // 8) // (group_count + 1)
    ):
        counts = cross_tabulate([dataset.groups, *batch], dataset.weights)[1:]
        for column in batch:
            counts = counts.reshape(len(counts), len(column.levels) + 1, -1)
            yield column.levels, counts.sum(axis=2)[:, 1:]
            counts = counts.sum(axis=1)


def _concatenate_counts(
    columns: Labels, parts_by_column: Sequence[Sequence[_LevelCounts]], encoding: LevelEncoding
) -> tuple[tuple[Labels, ...], Floats, Floats]:
    """Return each column's levels; their counts, (groups, levels); and the columns' totals."""
    levels, tables = zip(*map(_sum_level_counts, columns, parts_by_column, repeat(encoding)))
    counts = np.hstack(tables)
    return levels, counts, np.add.reduceat(counts, [0, *accumulate(map(len, levels[:-1]))], axis=1)


def _sum_level_counts(
    column: Label, parts: Sequence[_LevelCounts], encoding: LevelEncoding
) -> tuple[Labels, Floats]:
    """Return one column's observed levels in order, and their counts summed over the parts."""
    levels, counts = parts[0]
    if len(parts) > 1:
        aligned_levels = align_labels(part_levels for part_levels, _ in parts)
        level_index = build_index_map(dict.fromkeys(chain.from_iterable(aligned_levels)))
        _check_table_size(len(counts) * len(level_index))
        levels, counts = list(level_index), np.zeros((len(counts), len(level_index)))
        for part_levels, (_, part_counts) in zip(aligned_levels, parts):
            counts[:, list(map(level_index.__getitem__, part_levels))] += part_counts
    observed = encoding.sort_levels(column, list(compress(levels, counts.any(axis=0).tolist())))
    return convert_integral_floats(observed), counts.take(
        get_indices(tuple(levels), observed), axis=1
    )
