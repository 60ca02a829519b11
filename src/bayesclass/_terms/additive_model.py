"""AdditiveModel: the compiled model, which prediction, explanation, plots and cards read.

log P(j|x) = log prior[j] + intercept[j] + sum over terms t of weight[t] * score[t, j], + constant
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from .._core.arrays import Floats, Label, Labels, ignore_float_errors
from .._core.encoding import build_index_map
from .._decisions.table_data import RowLabels, TableData
from .._inputs.frame import Frame
from .._inputs.prediction_data import read_prediction_data
from .encoders import ColumnEncoder
from .lookup import LookupTerms
from .specification import ModelSpecification, TuningResult
from .term_set import LogLikelihoodChunks, TermLogLikelihoods, TermSet, UnseenLevelCounts
from .term_weights import TermWeights

_MAX_CHUNK_ROWS = 5000  # numpy broadcasts slowly over fewer rows, and more overflow the cache
_MAX_CHUNK_VALUES = 1 << 21


class TableReference(NamedTuple):
    """Locates one parameter table."""

    name: Label  # a column, or a tuple of columns
    term_set: TermSet
    table_index: int
    weight: float


@dataclass(frozen=True, eq=False, repr=False)
class AdditiveModel:
    groups: Labels
    group_sizes: Floats
    specification: ModelSpecification
    empty_columns: Labels  # those with no observed training value, which are in no term
    term_sets: tuple[TermSet, ...]

    @property
    def is_tuned(self) -> bool:
        return self.specification.tuning is not None

    @cached_property
    def term_weights(self) -> TermWeights:
        return TermWeights.from_specification(self.specification, self.term_sets, self.groups)

    @cached_property
    def encoders(self) -> dict[Label, ColumnEncoder]:
        """The encoder of each categorical or binned column."""
        lookups = (terms for terms in self.term_sets if isinstance(terms, LookupTerms))
        return {encoder.column: encoder for terms in lookups for encoder in terms.encoders}

    @cached_property
    def discriminant_columns(self) -> Labels:
        return tuple((self.specification.tuning or TuningResult()).transforms)

    @cached_property
    def chunk_row_count(self) -> int:
        """The number of cases whose term values are held in memory at once."""
        term_count = max(len(self.term_weights.weights), len(self.specification.columns))
        return min(max(_MAX_CHUNK_VALUES // (term_count * len(self.groups)), 16), _MAX_CHUNK_ROWS)

    def read_data(self, data: Any) -> tuple[Frame, RowLabels]:
        """Return the model's columns of user-supplied data, and the cases' row labels."""
        return read_prediction_data(
            data,
            self.specification.required_columns,
            self.specification.optional_columns,
            self.specification.text_columns,
        )

    @ignore_float_errors
    def compute_log_likelihoods(self, frame: Frame, unseen: UnseenLevelCounts) -> Floats:
        """Return the intercepts plus weighted terms, (groups, cases), up to a per-case constant."""
        if not self.is_tuned:  # fast path: with equal weights, each TermSet sums its own terms
            sums = sum_log_likelihoods(
                [
                    terms.iter_log_likelihoods(frame.select_columns(terms.columns), unseen)
                    for terms in self.term_sets
                ],
                len(self.groups),
                frame.row_count,
            )
            temperature = self.specification.hyperparameters.temperature
            return sums if temperature == 1 else sums / temperature
        if frame.row_count <= self.chunk_row_count:
            return self._sum_weighted_terms(frame, unseen)
        sums = np.empty((len(self.groups), frame.row_count))
        for rows in frame.iter_chunks_by_completeness(self.chunk_row_count):
            for group_sums, group_chunk in zip(
                sums, self._sum_weighted_terms(frame.take_rows(rows), unseen)
            ):
                group_sums[rows] = group_chunk
        return sums

    def evaluate_terms(self, frame: Frame, unseen: UnseenLevelCounts) -> list[TermLogLikelihoods]:
        return [x.evaluate_terms(frame.select_columns(x.columns), unseen) for x in self.term_sets]

    def _sum_weighted_terms(self, frame: Frame, unseen: UnseenLevelCounts) -> Floats:
        evaluated = self.evaluate_terms(frame, unseen)
        weights, intercepts = self.term_weights.compute_case_weights(evaluated)
        sums = np.full((len(self.groups), frame.row_count), intercepts, float)
        for terms, term_slice in zip(evaluated, self.term_weights.term_slices):
            sums += np.einsum("t...,tg...->g...", weights[term_slice], terms.values)
        return sums

    @ignore_float_errors
    def list_tables(self) -> list[TableReference]:
        """List the parameter tables in column order or, if tuned, by decreasing importance."""
        weights = self.term_weights.weights.tolist()
        references = [
            TableReference(name, term_set, table_index, weights[term_slice.start + term_index])
            for term_set, term_slice in zip(self.term_sets, self.term_weights.term_slices)
            for table_index, (term_index, name) in enumerate(term_set.list_tables())
        ]
        if self.is_tuned:
            prior = self.group_sizes / self.group_sizes.sum()
            ranges = {terms: terms.compute_log_odds_ranges(prior) for terms in self.term_sets}
            return sorted(references, key=lambda x: -x.weight * ranges[x.term_set][x.table_index])
        column_index = build_index_map(self.specification.columns)
        return sorted(references, key=lambda x: column_index[x.term_set.columns[x.table_index]])

    @ignore_float_errors
    def build_tables(self, references: Sequence[TableReference]) -> list[TableData]:
        """Return some parameter tables of one TermSet, with any tuned weights in their titles."""
        tables = references[0].term_set.build_display_tables([x.table_index for x in references])
        if not self.is_tuned:
            return tables
        titles = (
            f"{table.presentation.title}; weight {reference.weight:g}"
            for table, reference in zip(tables, references)
        )
        return [
            replace(table, presentation=table.presentation._replace(title=title))
            for table, title in zip(tables, titles)
        ]


def sum_log_likelihoods(
    sources: Sequence[LogLikelihoodChunks], group_count: int, case_count: int
) -> Floats:
    """Return the sum of several sources of chunked log-likelihoods, (groups, cases)."""
    sums = np.empty((group_count, case_count)) if sources else np.zeros((group_count, case_count))
    for source_index, chunks in enumerate(sources):
        for row_slice, log_likelihoods in chunks:
            if source_index:
                sums[:, row_slice] += log_likelihoods
            else:
                sums[:, row_slice] = log_likelihoods
    return sums
