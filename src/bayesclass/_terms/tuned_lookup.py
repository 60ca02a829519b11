"""A tuned model's lookup terms: the main effects and the interaction tables.

They form one TermSet so that a column is binned once, however many tables it is in.
"""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, chain, compress, groupby
from math import prod
from operator import attrgetter
from typing import cast

import numpy as np

from .._core.arrays import Array, Floats, Label, Labels, get_code_dtype
from .._core.bins import Bins, Condition, assign_bins
from .._core.encoding import MISSING_LEVEL, OTHER_LEVEL, build_index_map
from .._core.formatting import format_label
from .._decisions.table_data import TableData, make_summary_table
from .._inputs.frame import Frame
from .encoders import ColumnEncoder, discretize_frame, list_all_levels
from .interaction_indexing import EncodedCondition, InteractionIndexer
from .lookup import LookupTerms
from .specification import ModelSpecification, Term, TermType, TuningResult
from .term_set import MainEffect, TermLogLikelihoods, UnseenLevelCounts


class FrameEncoder:
    """Encodes a frame for all of a tuned model's tables. The binned columns must come first.

    Every bin has a code, even one that no training case fell in.
    """

    def __init__(
        self, specification: ModelSpecification, observed: Sequence[ColumnEncoder]
    ) -> None:
        self.columns = tuple(encoder.column for encoder in observed)
        self.encoding = encoding = specification.encoding
        self.encoders = [_make_dense_encoder(specification, encoder) for encoder in observed]
        self.missing_codes = {
            index: encoder.missing_code
            for index, encoder in enumerate(self.encoders)
            if encoder.missing_code >= 0
        }
        self.empty_bins = [
            (index, level, code)
            for index, encoder in enumerate(self.encoders)
            if encoder.column not in specification.monotone
            for level, code in encoder.code_by_level.items()
            if level not in observed[index].code_by_level
        ]
        # (binned columns, thresholds), padded with NaN, which no value reaches.
        thresholds = [encoding.bins[x].thresholds for x in self.columns if x in encoding.bins]
        self.thresholds = np.full((len(thresholds), max(map(len, thresholds), default=0)), np.nan)
        for row, column_thresholds in zip(self.thresholds, thresholds):
            row[: len(column_thresholds)] = column_thresholds

        self.interactions = [
            term
            for term in cast(TuningResult, specification.tuning).terms
            if term.type is TermType.INTERACTION
        ]
        max_levels = max(len(encoder.code_by_level) for encoder in self.encoders)
        self.dtype = get_code_dtype(
            max_levels + max((len(term.conditions) for term in self.interactions), default=0) + 1
        )
        column_index = build_index_map(self.columns)
        conditions = [self._encode_conditions(term, column_index) for term in self.interactions]
        self.indexer = InteractionIndexer.from_conditions(conditions, self.dtype)
        self.cell_offsets = np.array([0, *accumulate(map(prod, self.indexer.shapes))])
        # A column that was empty in training is not among the columns, so it is never observed.
        self.membership = np.zeros((len(self.interactions), len(self.columns)), np.float32)
        for row, term in zip(self.membership, self.interactions):
            row[[column_index[column] for column in term.columns if column in column_index]] = 1
        self.interaction_orders = np.array(
            [len(term.columns) for term in self.interactions]
        ).reshape(-1, 1)
        self.has_empty_columns = bool(self.membership.sum() < self.interaction_orders.sum())

    def _encode_conditions(
        self, term: Term, column_index: dict[Label, int]
    ) -> list[EncodedCondition]:
        encoded = []
        for rank, (column, interval, levels) in enumerate(term.conditions):
            unused_code = int(np.iinfo(self.dtype).max) - 1 - rank
            index = column_index.get(column, -1 - term.columns.index(column))
            if index < 0:
                encoded.append(EncodedCondition(index, unused_code, unused_code))
            elif interval:
                edges = self.encoding.bins[column].edges
                encoded.append(
                    EncodedCondition(
                        index, edges.index(interval.lower) + 1, len(edges), is_threshold=True
                    )
                )
            else:
                code = self.encoders[index].code_by_level.get(levels[0], unused_code)
                encoded.append(EncodedCondition(index, code, code))
        return encoded

    def encode_frame(self, frame: Frame, unseen: UnseenLevelCounts) -> Array:
        """Return codes, (columns, cases), with -1 for a value that contributes no evidence."""
        codes = np.empty((len(self.columns), frame.row_count), self.dtype)
        binned_count = len(self.thresholds)
        values = frame.stack_leading_columns(binned_count) if binned_count else None
        if values is None or np.count_nonzero(np.isinf(values)):
            binned_count = 0
        else:  # fast path: bin all the numeric columns in one call
            codes[:binned_count] = assign_bins(values, self.thresholds)
        names = self.columns[binned_count:]
        for index, column in enumerate(
            discretize_frame(frame.select_columns(names), self.encoding) if names else (),
            binned_count,
        ):
            encoder = self.encoders[index]
            code_map = [*encoder.map_levels(column, unseen), encoder.missing_code]
            if frame.row_count == 1:  # fast path for online prediction
                codes[index, 0] = code_map[column.codes.item()]
            else:
                np.array(code_map, self.dtype).take(column.codes, out=codes[index], mode="wrap")
        for index, missing_code in self.missing_codes.items():
            column_codes = codes[index]
            if index < binned_count:
                column_codes[column_codes < 0] = missing_code
            if (is_absent := frame.absent_masks.get(self.columns[index])) is not None:
                column_codes[is_absent & (column_codes == missing_code)] = -1
        return codes

    def find_complete_interactions(self, codes: Array) -> Array:
        """Return whether all of an interaction's columns are observed, (interactions, cases)."""
        return np.asarray(
            self.membership @ (codes >= 0).astype(np.float32) == self.interaction_orders
        )


def _make_dense_encoder(specification: ModelSpecification, encoder: ColumnEncoder) -> ColumnEncoder:
    column, encoding = encoder.column, specification.encoding
    codes = build_index_map(list_all_levels(specification, column, encoder.code_by_level))
    return ColumnEncoder(
        column,
        codes,
        other_code=codes.get(OTHER_LEVEL, -1) if column in encoding.frequent_levels else -1,
        missing_code=codes.get(MISSING_LEVEL, -1)
        if column in encoding.missing_level_columns
        else -1,
    )


@dataclass(frozen=True, eq=False, repr=False)
class TunedLookupTerms(LookupTerms):
    """Adds a term for each interaction, after the main effects."""

    frame_encoder: FrameEncoder
    interaction_effects: Sequence[MainEffect]  # by cell, without labels

    @cached_property
    def terms(self) -> list[Term]:
        return [
            *(Term(TermType.MAIN_EFFECT, (column,)) for column in self.columns),
            *self.frame_encoder.interactions,
        ]

    @cached_property
    def _flat_scores(self) -> tuple[Floats, Array]:
        """All the tables' scores, (cells, groups), and each table's offset, (terms, 1).

        A row of zeros precedes each table, as its cell -1.
        """
        tables = [effect.log_likelihoods.T for effect in self.iter_effects()]
        zero_row = np.zeros((1, len(self.groups)))
        offsets = np.cumsum([1, *(len(table) + 1 for table in tables[:-1])])
        return np.vstack([rows for table in tables for rows in (zero_row, table)]), offsets[:, None]

    def evaluate_terms(self, frame: Frame, unseen: UnseenLevelCounts) -> TermLogLikelihoods:
        encoder, (scores, offsets) = self.frame_encoder, self._flat_scores
        codes = encoder.encode_frame(frame, unseen)
        for index, level, code in encoder.empty_bins:
            if case_count := int(np.count_nonzero(codes[index] == code)):
                unseen.setdefault(self.columns[index], Counter())[level] += case_count
        cells = np.empty((len(offsets), frame.row_count), np.intp)
        cells[: len(codes)] = codes
        if encoder.interactions:
            cells[len(codes) :] = encoder.indexer.compute_cells(codes)
        is_term_observed = None
        if encoder.has_empty_columns or np.count_nonzero(codes < 0):
            cells[len(codes) :][~encoder.find_complete_interactions(codes)] = -1
            is_term_observed = cells >= 0
        cells += offsets
        return TermLogLikelihoods(scores.take(cells, axis=0, mode="wrap").mT, is_term_observed)

    def iter_effects(self) -> Iterator[MainEffect]:
        return chain(super().iter_effects(), self.interaction_effects)

    def build_table(self, table_index: int) -> TableData:
        if table_index < len(self.columns):
            return super().build_table(table_index)
        term = self.terms[table_index]
        _, scores, counts = self.interaction_effects[table_index - len(self.columns)]
        axes = [
            self._label_axis(column, list(conditions))
            for column, conditions in groupby(term.conditions, attrgetter("column"))
        ]
        has_cases = counts.any(axis=0)
        return make_summary_table(
            title=f"{format_label(term.columns)}: times as likely as the product of its parts",
            values=np.exp(scores.T[has_cases]),
            rows=compress(itertools.product(*axes), has_cases.tolist()),
            columns=self.groups,
            part_names=term.columns,
        )

    def _label_axis(self, column: Label, conditions: list[Condition]) -> Labels:
        """Return the labels along one column's axis of an interaction table."""
        levels = [level for condition in conditions for level in condition.levels]
        if column in self.specification.encoding.bins:
            edges = tuple(x.interval.lower for x in conditions if x.interval)
            return (*Bins(edges).labels, *levels)
        observed = [
            level
            for encoder in self.encoders
            if encoder.column == column
            for level in encoder.code_by_level
        ]
        remaining = [level for level in observed if level not in levels]
        remainder_label = "(rest)" if OTHER_LEVEL in observed else OTHER_LEVEL
        return (remaining[0] if len(remaining) == 1 else remainder_label, *levels)
