"""The counts of a tuned model's main effects and interaction tables."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self, cast

import numpy as np

from .._core.arrays import Floats, Labels, make_chunk_slices, sum_by_code
from .._core.encoding import MISSING_LEVEL, build_index_map, get_indices
from .._inputs.dataset import Dataset
from .._terms.encoders import encode_rare_and_missing
from .._terms.specification import ModelSpecification, Term, TermType, TuningResult
from .._terms.term_set import MainEffect
from .._terms.tuned_lookup import FrameEncoder, TunedLookupTerms
from .categorical import CategoricalDistribution
from .lift import (
    build_smoothing_kernel,
    compute_interaction_log_lift,
    compute_main_effect_lift,
    fit_isotonic,
)


@dataclass(frozen=True, eq=False, repr=False)
class TunedTableDistribution(CategoricalDistribution):
    interaction_counts: Floats  # (groups, cells), with the tables' cells concatenated

    @classmethod
    def fit_statistics(cls, dataset: Dataset, specification: ModelSpecification) -> Self:
        columns = encode_rare_and_missing(dataset.frame, specification.encoding)
        frame = dataset.frame.replace_columns(dict(zip(dataset.frame.names, columns)))
        margins = CategoricalDistribution.fit_statistics(
            dataset._replace(frame=frame), specification
        )
        encoder, group_count = FrameEncoder(specification, margins.encoders), len(margins.groups)
        cell_count = encoder.cell_offsets[-1] + 1  # the last cell collects incomplete cases
        counts = np.zeros(group_count * cell_count)
        if table_count := len(encoder.interactions):
            codes = encoder.encode_frame(frame, {})
            for rows in make_chunk_slices(frame.row_count, table_count, min_rows=8192):
                cells = (
                    encoder.indexer.compute_cells(codes[:, rows]) + encoder.cell_offsets[:-1, None]
                )
                cells[~encoder.find_complete_interactions(codes[:, rows])] = cell_count - 1
                cells += dataset.groups.codes[rows].astype(np.intp) * cell_count
                counts += sum_by_code(
                    cells.ravel(),
                    weights=None
                    if dataset.weights is None
                    else np.tile(dataset.weights[rows], table_count),
                    min_length=len(counts),
                )
        return cls.from_margins(margins, counts.reshape(group_count, -1)[:, :-1])

    @classmethod
    def merge_statistics(
        cls, parts: list[Self], columns: Labels, groups: Labels, specification: ModelSpecification
    ) -> Self:
        counts = np.zeros((len(groups), parts[0].interaction_counts.shape[1]))
        for part in parts:
            counts[get_indices(groups, part.groups)] += part.interaction_counts
        return cls.from_margins(
            CategoricalDistribution.merge_statistics(list(parts), columns, groups, specification),
            counts,
        )

    @property
    def _tuning(self) -> TuningResult:
        return cast(TuningResult, self.specification.tuning)

    @cached_property
    def _frame_encoder(self) -> FrameEncoder:
        return FrameEncoder(self.specification, self.encoders)

    def compile_terms(self) -> TunedLookupTerms:
        encoder, case_weight = self._frame_encoder, self._tuning.case_weight
        tables = np.split(self.interaction_counts, encoder.cell_offsets[1:], axis=1)
        effects = [
            MainEffect(
                levels=(),
                log_likelihoods=compute_interaction_log_lift(
                    counts, shape, case_weight, term.prior_strength
                ),
                counts=counts,
            )
            for counts, shape, term in zip(tables, encoder.indexer.shapes, encoder.interactions)
        ]
        return TunedLookupTerms(*self.estimate_lookup_fields(), encoder, effects)

    def estimate_probabilities(self) -> tuple[Floats, Floats]:
        """The likelihoods are ratios against the mixture of the groups."""
        terms = {
            term.name: term for term in self._tuning.terms if term.type is TermType.MAIN_EFFECT
        }
        tables = []
        for column, levels, level_slice in zip(self.columns, self.levels, self.level_slices):
            counts = self.counts[:, level_slice]
            term = terms.get(column, Term(TermType.MAIN_EFFECT, (column,)))
            joint = counts.sum(axis=0) * self._estimate_lift(term, levels, counts)
            tables.append(joint / joint.sum(axis=1, keepdims=True))
        probabilities, group_weights = np.hstack(tables), self.observed_weight.sum(axis=1)
        return probabilities, probabilities / (group_weights / group_weights.sum() @ probabilities)

    def _estimate_lift(self, term: Term, levels: Labels, counts: Floats) -> Floats:
        """Return the product of the value's and the missing indicator's lifts, (groups, levels)."""
        case_weight, monotone = self._tuning.case_weight, self.specification.monotone
        is_missing_informative = term.name in self.specification.encoding.missing_level_columns
        if is_missing_informative and levels[-1] == MISSING_LEVEL and len(levels) > 1:
            indicator_counts = np.column_stack([counts[:, :-1].sum(axis=1), counts[:, -1]])
            indicator_lift = compute_main_effect_lift(
                indicator_counts, indicator_counts, case_weight
            )
            observed_lift, missing_lift = np.hsplit(indicator_lift ** term.exponents[1], 2)
            value_lift = self._estimate_lift(term, levels[:-1], counts[:, :-1])
            return np.hstack([observed_lift * value_lift, missing_lift])
        smoothed = counts.copy()
        if term.bandwidth:
            smoothed = counts @ build_smoothing_kernel(counts.sum(axis=0), term.bandwidth)
        level_index = build_index_map(levels)
        for level_set in term.level_sets:
            indices = [level_index[level] for level in level_set if level in level_index]
            smoothed[:, indices] = counts[:, indices].sum(axis=1, keepdims=True)
        lift = compute_main_effect_lift(counts, smoothed, case_weight)
        if term.name in monotone and len(self.groups) == 2:
            lift = fit_isotonic(lift, counts, self.groups.index(monotone[term.name]))
        return lift ** term.exponents[0]

    def is_consistent(self) -> bool:
        if not super().is_consistent():
            return False
        has_all_cells = self.interaction_counts.shape[1] == self._frame_encoder.cell_offsets[-1]
        return bool(has_all_cells and self.interaction_counts.sum() < 1e250)
