"""LookupTerms: a score for each level or bin of each column."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from .._core.arrays import CHUNK_SIZE, Array, Floats, make_chunk_slices, safe_divide
from .._core.encoding import MISSING_LEVEL, EncodedColumn, get_indices, ravel_codes
from .._core.formatting import format_label
from .._decisions.table_data import Provenance, TableData
from .._inputs.columns import Column
from .._inputs.frame import Frame
from .encoders import ColumnEncoder, discretize_frame, iter_column_batches, list_all_levels
from .term_set import (
    LogLikelihoodChunks,
    MainEffect,
    Marginal,
    TermLogLikelihoods,
    TermSet,
    UnseenLevelCounts,
)


@dataclass(frozen=True, eq=False, repr=False)
class LookupTerms(TermSet):
    """The arrays hold the observed levels of all the columns, concatenated."""

    encoders: Sequence[ColumnEncoder]
    level_slices: Sequence[slice]  # of each column
    counts: Floats  # (groups, levels)
    probabilities: Floats  # P(level|group), (groups, levels)
    scores: Floats  # (levels + 1, groups); the last row is zero, for the code -1

    def _gather_scores(
        self, columns: Sequence[EncodedColumn], unseen: UnseenLevelCounts
    ) -> tuple[Floats, list[int]]:
        """Permute the scores to the codes of `columns`, which is cheaper than recoding the cases.

        Each column has a row for a missing value and then one per level. Also returns the offset
        of each column's first row, and the total row count.
        """
        rows: list[int] = []
        offsets = [0]
        for column, encoder, level_slice in zip(columns, self.encoders, self.level_slices):
            codes = encoder.map_levels(column, unseen)
            rows += [-1, *(-1 if code < 0 else level_slice.start + code for code in codes)]
            offsets.append(len(rows))
        return self.scores.take(rows, axis=0), offsets

    def iter_summed_scores(
        self, columns: Sequence[EncodedColumn], unseen: UnseenLevelCounts
    ) -> LogLikelihoodChunks:
        """Yield the naive Bayes log-likelihoods of discretized columns."""
        case_count, group_count = len(columns[0].codes), len(self.groups)
        scores, offsets = self._gather_scores(columns, unseen)
        if case_count < 1000:  # one lookup for all the columns
            rows, min_rows = _compute_score_rows(columns, offsets), max(64 // group_count, 1)
            for row_slice in make_chunk_slices(case_count, len(columns) * group_count, min_rows):
                yield row_slice, np.add.reduce(scores.take(rows[:, row_slice], axis=0)).T
            return
        # Outer sums of small tables leave fewer lookups per case.
        column_tables = (scores[start:stop] for start, stop in pairwise(offsets))
        batch_tables = []
        for batch in iter_column_batches(
            columns, max_cells=min(CHUNK_SIZE // 2 // group_count, case_count // 8)
        ):
            table = next(column_tables)
            for _ in batch[1:]:
                table = (table[:, None] + next(column_tables)).reshape(-1, group_count)
            batch_tables.append((batch, table))
        for row_slice in make_chunk_slices(
            case_count, group_count, min_rows=2048 if group_count < 100 else 256
        ):
            sums = np.zeros((row_slice.stop - row_slice.start, group_count))
            for batch, table in batch_tables:
                sums += table.take(ravel_codes(batch, row_slice), axis=0, mode="wrap")
            yield row_slice, sums.T

    def iter_log_likelihoods(self, frame: Frame, unseen: UnseenLevelCounts) -> LogLikelihoodChunks:
        for outer, partition in frame.iter_partitions():
            for inner, sums in self.iter_summed_scores(
                discretize_frame(partition, self.specification.encoding), unseen
            ):
                yield slice(outer.start + inner.start, outer.start + inner.stop), sums

    def evaluate_terms(self, frame: Frame, unseen: UnseenLevelCounts) -> TermLogLikelihoods:
        columns = discretize_frame(frame, self.specification.encoding)
        scores, offsets = self._gather_scores(columns, unseen)
        return TermLogLikelihoods(scores.take(_compute_score_rows(columns, offsets), axis=0).mT)

    def build_table(self, table_index: int) -> TableData:
        column, marginal = self.columns[table_index], self.compute_marginal(table_index)
        kind = "banded" if column in self.specification.encoding.bins else "categorical"
        return self.build_likelihood_table(
            title=f"{format_label(column)}: {kind}",
            probabilities=marginal.probabilities.T,
            rows=tuple(marginal.points),
            provenance=Provenance(self.observed_weight[:, table_index]),
        )

    def compute_marginal(self, column_index: int) -> Marginal:
        return Marginal(
            points=tuple(self.encoders[column_index].code_by_level),
            probabilities=self.probabilities[:, self.level_slices[column_index]],
        )

    def compute_outcomes(self, column_index: int, case: Frame) -> tuple[Column, Floats]:
        column, encoding = self.columns[column_index], self.specification.encoding
        levels, probabilities, _ = self.compute_marginal(column_index)
        if column in encoding.missing_level_columns and levels[-1] == MISSING_LEVEL:
            levels = levels[:-1]  # condition on the column being measured
            probabilities = safe_divide(probabilities[:, :-1], 1 - probabilities[:, -1:])
        if bins := encoding.bins.get(column):
            return bins.midpoints[get_indices(bins.labels, tuple(levels))], probabilities
        return EncodedColumn(np.arange(len(levels)), list(levels)), probabilities

    def compute_main_effect(self, column_index: int) -> MainEffect:
        """An empty bin scores zero or, in a monotone column, as the nearest lower level does."""
        column, level_slice = self.columns[column_index], self.level_slices[column_index]
        observed_levels = tuple(self.encoders[column_index].code_by_level)
        levels = list_all_levels(self.specification, column, observed_levels)
        scores, counts = np.zeros((2, len(self.groups), len(levels)))
        observed = get_indices(levels, observed_levels)
        scores[:, observed] = self.scores[level_slice].T
        counts[:, observed] = self.counts[:, level_slice]
        if column in self.specification.monotone:
            ordered_count = len(self.specification.encoding.get_level_order(column))
            if sources := [index for index in observed if index < ordered_count]:
                nearest_lower = np.searchsorted(sources, range(ordered_count), "right") - 1
                scores[:, :ordered_count] = scores[:, np.take(sources, nearest_lower, mode="clip")]
        return MainEffect(levels, scores, counts)


def _compute_score_rows(columns: Sequence[EncodedColumn], offsets: list[int]) -> Array:
    """Return each cell's row among the gathered scores, (columns, cases)."""
    return np.asarray(
        np.array([column.codes for column in columns]) + np.add(offsets[:-1], 1)[:, None]
    )
