"""A joint block of categorical columns: a contingency table, shrunk towards naive Bayes."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod
from typing import ClassVar, Self

import numpy as np

from .._core.arrays import (
    Array,
    Floats,
    Labels,
    safe_divide,
    split_rows_by_code,
    subtract_with_tolerance,
)
from .._core.encoding import EncodedColumn, cross_tabulate, get_indices
from .._core.errors import check_cell_count
from .._core.formatting import format_label
from .._core.hashing import factorize_rows
from .._core.sign_patterns import is_sign_pattern
from .._decisions.table_data import Provenance, TableData
from .._inputs.columns import Column, get_length
from .._inputs.dataset import Dataset
from .._inputs.frame import Frame
from .._inputs.patterns import build_cartesian_product, make_pattern_labels
from .._terms.additive_model import sum_log_likelihoods
from .._terms.encoders import discretize_frame, make_consecutive_slices
from .._terms.lookup import LookupTerms
from .._terms.specification import ModelSpecification, TermType
from .._terms.term_set import (
    LogLikelihoodChunks,
    TermLogLikelihoods,
    UnseenLevelCounts,
    compute_mutual_information,
)
from .categorical import CategoricalDistribution


@dataclass(frozen=True, eq=False, repr=False)
class JointCategoricalDistribution(CategoricalDistribution):
    """Adds the distinct patterns of the complete cases to the columns' own counts."""

    patterns: Array  # level codes, (columns, patterns)
    pattern_counts: Floats  # (groups, patterns)

    @classmethod
    def fit_statistics(cls, dataset: Dataset, specification: ModelSpecification) -> Self:
        margins = CategoricalDistribution.fit_statistics(dataset, specification)
        patterns, codes = _factorize_patterns(_stack_codes(margins.encode_frame(dataset.frame)))
        _check_table_size(len(dataset.groups.levels) * patterns.shape[1])
        pattern_column = EncodedColumn(codes, list(range(patterns.shape[1])))
        return cls._from_patterns(
            margins,
            patterns,
            counts=cross_tabulate([dataset.groups, pattern_column], dataset.weights)[1:, 1:],
        )

    @classmethod
    def merge_statistics(
        cls, parts: list[Self], columns: Labels, groups: Labels, specification: ModelSpecification
    ) -> Self:
        margins = CategoricalDistribution.merge_statistics(
            list(parts), columns, groups, specification
        )
        parts = [part for part in parts if len(part.columns) == len(columns)]  # with complete cases
        part_patterns = [part._recode_patterns(margins) for part in parts]
        patterns, codes = _factorize_patterns(
            np.hstack([np.empty((len(columns), 0), np.int32), *part_patterns])
        )
        _check_table_size(len(groups) * patterns.shape[1])
        counts = np.zeros((len(groups), patterns.shape[1]))
        for part, part_slice in zip(
            parts, make_consecutive_slices(x.shape[1] for x in part_patterns)
        ):
            np.add.at(
                counts,
                np.ix_(get_indices(groups, part.groups), codes[part_slice]),
                part.pattern_counts,
            )
        return cls._from_patterns(margins, patterns, counts)

    @classmethod
    def _from_patterns(
        cls, margins: CategoricalDistribution, patterns: Array, counts: Floats
    ) -> Self:
        """Keep the patterns that have no missing value, in lexicographic order."""
        complete = np.flatnonzero(patterns.min(axis=0) >= 0)
        order = complete[np.lexsort(patterns[::-1, complete])]
        return cls.from_margins(
            margins, patterns.take(order, axis=1).astype(np.int32), counts.take(order, axis=1)
        )

    @property
    def _pattern_columns(self) -> list[EncodedColumn]:
        return [
            EncodedColumn(codes, list(levels))
            for codes, levels in zip(self.patterns.astype(np.int32), self.levels)
        ]

    def _recode_patterns(self, target: CategoricalDistribution) -> Array:
        """Return the patterns in the column order and the level codes of `target`."""
        frame = Frame(self.columns, self.patterns.shape[1], [*self._pattern_columns])
        return _stack_codes(target.encode_frame(frame.select_columns(target.columns)))

    def compile_terms(self) -> JointCategoricalTerms:
        return JointCategoricalTerms(
            *self.estimate_lookup_fields(), self._pattern_columns, self.pattern_counts
        )

    def iter_leave_one_out_scores(self, dataset: Dataset) -> LogLikelihoodChunks:
        naive_scores, columns = self.compute_naive_leave_one_out(dataset)
        case_count = dataset.frame.row_count
        is_complete = _stack_codes(self.encode_frame(dataset.frame)).min(axis=0) >= 0
        removed_weights = dataset.get_case_weights() * is_complete
        counts = self.term_set.count_matching_cases(_stack_codes(columns))
        totals = self.pattern_counts.sum(axis=1, keepdims=True).repeat(case_count, axis=1)
        true_cells = dataset.groups.codes, np.arange(case_count)
        for statistic in counts, totals:
            statistic[true_cells] = subtract_with_tolerance(statistic[true_cells], removed_weights)
        yield slice(0, case_count), self.term_set.shrink_to_naive(counts, totals, naive_scores)

    def is_consistent(self) -> bool:
        are_codes = ((self.patterns < self.level_counts[:, None]) & (self.patterns % 1 == 0)).all()
        max_totals = self.observed_weight.min(axis=1) * (1 + 1e-9)
        are_totals_valid = (self.pattern_counts.sum(axis=1) <= max_totals).all()
        return super().is_consistent() and bool(are_codes and are_totals_valid)


@dataclass(frozen=True, eq=False, repr=False)
class JointCategoricalTerms(LookupTerms):
    """One term for all the columns. A case's missing columns are summed out."""

    HYPERPARAMETERS: ClassVar = ("shrink",)
    BLOCK_TERM_TYPES: ClassVar = (TermType.JOINT,)

    pattern_columns: Sequence[EncodedColumn]
    pattern_counts: Floats  # (groups, patterns)

    def count_matching_cases(self, codes: Array) -> Floats:
        """Count the complete training cases that agree with each case on its observed columns.

        `codes` is (columns, cases), and the result is (groups, cases).
        """
        patterns = _stack_codes(self.pattern_columns)
        counts = np.zeros((len(self.groups), codes.shape[1]))
        if not (pattern_count := patterns.shape[1]):
            return counts
        mask_codes, representative_rows = factorize_rows((codes < 0).T)
        for rows in split_rows_by_code(mask_codes, len(representative_rows)):
            has_value = codes[:, rows[0]] >= 0
            key_codes, key_rows = factorize_rows(
                np.hstack([patterns[has_value].astype(codes.dtype), codes[:, rows][has_value]]).T
            )
            for group_counts, pattern_counts in zip(counts, self.pattern_counts):
                key_counts = np.bincount(key_codes[:pattern_count], pattern_counts, len(key_rows))
                group_counts[rows] = key_counts[key_codes[pattern_count:]]
        return counts

    def shrink_to_naive(self, counts: Floats, totals: Floats, naive_scores: Floats) -> Floats:
        """Return log((count + shrink * naive probability) / (total + shrink)), an m-estimate."""
        shrink = self.specification.hyperparameters.shrink
        log_numerators = np.logaddexp(np.log(counts), np.log(shrink) + naive_scores)
        return np.where(totals > 0, log_numerators - np.log(totals + shrink), naive_scores)

    def _score_patterns(self, columns: Sequence[EncodedColumn]) -> Floats:
        """Return log-probabilities, (groups, cases), of columns that have the training codes."""
        return self.shrink_to_naive(
            counts=self.count_matching_cases(_stack_codes(columns)),
            totals=self.pattern_counts.sum(axis=1)[:, None],
            naive_scores=sum_log_likelihoods(
                [self.iter_summed_scores(columns, {})], len(self.groups), len(columns[0].codes)
            ),
        )

    def iter_log_likelihoods(self, frame: Frame, unseen: UnseenLevelCounts) -> LogLikelihoodChunks:
        for row_slice, partition in frame.iter_partitions():
            yield row_slice, self.evaluate_terms(partition, unseen).values[0]

    def evaluate_terms(self, frame: Frame, unseen: UnseenLevelCounts) -> TermLogLikelihoods:
        columns = [
            encoder.encode_column(column, unseen)
            for encoder, column in zip(
                self.encoders, discretize_frame(frame, self.specification.encoding)
            )
        ]
        patterns, pattern_codes = _factorize_patterns(_stack_codes(columns))
        distinct = [EncodedColumn(codes, column.levels) for codes, column in zip(patterns, columns)]
        return TermLogLikelihoods(self._score_patterns(distinct).take(pattern_codes, axis=1)[None])

    def compute_outcomes(self, column_index: int, case: Frame) -> tuple[Column, Floats]:
        values, _ = super().compute_outcomes(column_index, case)
        completed_cases = case.take_rows(np.zeros(get_length(values), np.intp)).replace_columns(
            {self.columns[column_index]: values}
        )
        joint = np.exp(self.evaluate_terms(completed_cases, {}).values[0])
        return values, safe_divide(joint, joint.sum(axis=1, keepdims=True))

    def build_table(self, table_index: int) -> TableData:
        labels = make_pattern_labels(self.pattern_columns)
        order = list(range(len(labels)))
        if labels and is_sign_pattern(labels[0]):  # + sorts before -, unlike 1 and 0
            order.sort(key=labels.__getitem__)
        return self.build_likelihood_table(
            title=f"{format_label(self.columns)}: joint categorical, the patterns seen",
            probabilities=np.exp(self._score_patterns(self.pattern_columns).T[order]),
            rows=tuple(labels[index] for index in order),
            provenance=Provenance(self.pattern_counts.sum(axis=1), part_names=self.columns),
        )

    def compute_information(self, prior: Floats) -> Floats:
        """Sum over every pattern if there are few; otherwise the unseen ones are one outcome."""
        levels = [tuple(encoder.code_by_level) for encoder in self.encoders]
        is_enumerable = prod(map(len, levels)) <= 10_000
        probabilities = np.exp(
            self._score_patterns(
                build_cartesian_product(levels) if is_enumerable else self.pattern_columns
            )
        )
        unseen_mass = subtract_with_tolerance(
            np.ones(len(probabilities)), probabilities.sum(axis=1)
        )
        return compute_mutual_information(
            np.column_stack([probabilities, unseen_mass])[None], prior
        )


def _check_table_size(cell_count: int) -> None:
    check_cell_count(cell_count, "A joint block's pattern table", "Join fewer columns.")


def _stack_codes(columns: Sequence[EncodedColumn]) -> Array:
    return np.array([column.codes for column in columns])


def _factorize_patterns(codes: Array) -> tuple[Array, Array]:
    """Return the distinct patterns of `codes`, (columns, patterns), and each case's index."""
    pattern_codes, representative_rows = factorize_rows(codes.T)
    return codes.take(representative_rows, axis=1), pattern_codes
