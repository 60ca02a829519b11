"""Multinomial and Bernoulli naive Bayes (McCallum and Nigam, 1998), with a column per word."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from .._core.arrays import (
    Floats,
    Label,
    Labels,
    is_observed,
    multiply_log,
    safe_divide,
    subtract_with_tolerance,
)
from .._decisions.table_data import TableData, make_summary_table
from .._inputs.columns import Column
from .._inputs.dataset import Dataset
from .._inputs.frame import Frame
from .._terms.specification import ModelSpecification, TermType
from .._terms.term_set import (
    Contribution,
    LogLikelihoodChunks,
    Marginal,
    TermLogLikelihoods,
    TermSet,
    UnseenLevelCounts,
    compute_mutual_information,
)
from .count_matrices import iter_count_chunks, sum_rows_by_group
from .distribution import Distribution, align_statistic


def estimate_multinomial(totals: Floats, smoothing: float) -> Floats:
    """Return Laplace-smoothed P(word|group) from `totals`, (groups, words)."""
    smoothed = totals + smoothing
    return safe_divide(smoothed, smoothed.sum(axis=1, keepdims=True), 1 / totals.shape[1])


def compute_length_normalizer(word_counts: Floats) -> Floats:
    """Return what a tuned model divides a text's log-likelihood by, since its words correlate."""
    return np.sqrt(np.maximum(word_counts, 1.0))


class WordProbabilities(NamedTuple):
    """The likelihood's factors, each (..., words)."""

    occurrence: Floats
    absence: Floats | None  # only in the Bernoulli model

    def binarize_counts(self, x: Floats) -> Floats:
        """Return the counts that the model uses, with zero for a missing value."""
        return np.fmax(x, 0.0) if self.absence is None else (x > 0) * 1.0

    def score_cells(self, x: Floats) -> Floats:
        """Return each word's log-likelihood, broadcasting the counts `x` against the factors."""
        counts = self.binarize_counts(x)
        scores = multiply_log(counts, np.log(self.occurrence))
        if self.absence is None:
            return scores
        return scores + multiply_log(is_observed(x) - counts, np.log(self.absence))

    def build_linear_form(self, transform: Callable[[Floats], Floats]) -> _LinearForm:
        """Return the sum of `transform(factor)` over a case's occurrences and absences."""
        if self.absence is None:
            return _LinearForm(transform(self.occurrence.T.copy()), None)
        absence_coefficients = transform(self.absence.T.copy())
        return _LinearForm(
            count_coefficients=transform(self.occurrence.T.copy()) - absence_coefficients,
            observed_coefficients=absence_coefficients,
        )


class _LinearForm(NamedTuple):
    """A function that is linear in the counts. The arrays are (words, groups)."""

    count_coefficients: Floats
    observed_coefficients: Floats | None  # added for each column that is not missing

    def evaluate_counts(self, counts: Any, missing: Any) -> Floats:
        """Return (cases, groups), from a chunk of `iter_count_chunks`."""
        result: Floats = counts @ self.count_coefficients
        if self.observed_coefficients is not None:
            result += self.observed_coefficients.sum(axis=0)
            if missing is not None:
                result -= missing @ self.observed_coefficients
        return result


@dataclass(frozen=True, eq=False, repr=False)
class MultinomialDistribution(Distribution):
    IS_BINARY: ClassVar = False

    totals: Floats  # each word's weighted count, (groups, columns)

    @classmethod
    def fit_statistics(cls, dataset: Dataset, specification: ModelSpecification) -> Self:
        frame, groups, has_missing = dataset.frame, dataset.get_group_labels(), False
        totals, missing_weight = np.zeros((2, len(groups), len(frame.names)))
        for rows, counts, missing in iter_count_chunks(frame, cls.IS_BINARY, totals.size):
            grouping = dataset.groups.codes[rows], dataset.take_weights(rows), len(groups)
            totals += sum_rows_by_group(counts, *grouping)
            if missing is not None:
                missing_weight += sum_rows_by_group(missing, *grouping)
                has_missing = True
        sizes = np.broadcast_to(dataset.compute_group_sizes()[:, None], totals.shape)
        return cls(
            frame.names,
            groups,
            specification,
            subtract_with_tolerance(sizes, missing_weight) if has_missing else sizes,
            totals,
        )

    @classmethod
    def merge_statistics(
        cls, parts: list[Self], columns: Labels, groups: Labels, specification: ModelSpecification
    ) -> Self:
        return cls(
            columns,
            groups,
            specification,
            align_statistic(lambda part: part.observed_weight, parts, columns, groups).sum(axis=0),
            align_statistic(lambda part: part.totals, parts, columns, groups).sum(axis=0),
        )

    def _estimate_probabilities(self, totals: Floats, observed_weight: Floats) -> WordProbabilities:
        return WordProbabilities(
            occurrence=estimate_multinomial(totals, self.specification.hyperparameters.smoothing),
            absence=None,
        )

    def compile_terms(self) -> WordCountTerms:
        return WordCountTerms(
            *self.base_fields,
            self.totals,
            self._estimate_probabilities(self.totals, self.observed_weight),
        )

    def iter_leave_one_out_scores(self, dataset: Dataset) -> LogLikelihoodChunks:
        for outer_slice, scores in self.term_set.iter_log_likelihoods(dataset.frame, {}):
            chunk = dataset.take_rows(outer_slice)
            weights = chunk.get_case_weights()[:, None]
            for rows, x in chunk.frame.iter_numeric_chunks(min_rows=1):
                true_codes = chunk.groups.codes[rows]
                removed_counts = weights[rows] * self.term_set.probabilities.binarize_counts(x)
                removed_weight = weights[rows] * is_observed(x)
                probabilities = self._estimate_probabilities(
                    subtract_with_tolerance(self.totals[true_codes], removed_counts),
                    subtract_with_tolerance(self.observed_weight[true_codes], removed_weight),
                )
                scores[true_codes, np.arange(rows.start, rows.stop)] = probabilities.score_cells(
                    x
                ).sum(axis=1)
            yield outer_slice, scores


class BernoulliDistribution(MultinomialDistribution):
    """The same statistics of binarized counts, in which a word's absence is evidence too."""

    IS_BINARY: ClassVar = True

    def _estimate_probabilities(self, totals: Floats, observed_weight: Floats) -> WordProbabilities:
        alpha = self.specification.hyperparameters.smoothing
        absences, trials = (
            subtract_with_tolerance(observed_weight, totals),
            observed_weight + 2 * alpha,
        )
        return WordProbabilities(
            safe_divide(totals + alpha, trials, 0.5), safe_divide(absences + alpha, trials, 0.5)
        )

    def is_consistent(self) -> bool:
        return bool((self.totals <= self.observed_weight * (1 + 1e-9)).all())


@dataclass(frozen=True, eq=False, repr=False)
class WordCountTerms(TermSet):
    """One term for all the columns, with a parameter table for each."""

    BLOCK_TERM_TYPES: ClassVar = (TermType.MAIN_EFFECT,)

    totals: Floats  # (groups, columns)
    probabilities: WordProbabilities

    @property
    def _is_binary(self) -> bool:
        return self.probabilities.absence is not None

    @cached_property
    def _log_likelihood(self) -> _LinearForm:
        """The log-likelihood, omitting any factor that is zero."""
        return self.probabilities.build_linear_form(lambda p: np.log(p + (p == 0)))

    @cached_property
    def _zero_factor_count(self) -> _LinearForm | None:
        """The number of factors that are zero, or None if no probability is zero."""
        return (
            None
            if all(factors is None or factors.all() for factors in self.probabilities)
            else self.probabilities.build_linear_form(lambda p: (p == 0).astype(float))
        )

    def _compute_normalizer(self, frame: Frame) -> Floats | float:
        if self._is_binary or not self.specification.tuning:
            return 1.0
        is_in_vocabulary = self.totals.any(axis=0).astype(float)
        return compute_length_normalizer(
            np.concatenate(
                [counts @ is_in_vocabulary for _, counts, _ in iter_count_chunks(frame, False)]
            )
        )

    def iter_log_likelihoods(self, frame: Frame, unseen: UnseenLevelCounts) -> LogLikelihoodChunks:
        for row_slice, counts, missing in iter_count_chunks(frame, self._is_binary):
            scores = self._log_likelihood.evaluate_counts(counts, missing)
            if self._zero_factor_count is not None:
                scores[self._zero_factor_count.evaluate_counts(counts, missing) > 0] = -np.inf
            yield row_slice, scores.T

    def evaluate_terms(self, frame: Frame, unseen: UnseenLevelCounts) -> TermLogLikelihoods:
        scores = np.hstack([chunk for _, chunk in self.iter_log_likelihoods(frame, unseen)])
        values = (scores / self._compute_normalizer(frame))[None]
        if frame.is_sparse or not self.specification.tuning:
            return TermLogLikelihoods(values)
        return TermLogLikelihoods(values, is_observed(frame.to_matrix()).any(axis=1)[None])

    def iter_contributions(
        self, frame: Frame, term_values: Floats, by_word: bool
    ) -> Iterator[Contribution]:
        """Each dense column is a row. A sparse case is one text, which `by_word` splits."""
        if frame.is_sparse and not by_word:
            yield Contribution(0, "words", term_values[0])
            return
        x = frame.to_matrix().astype(float)
        scores = self.probabilities.score_cells(x[:, None]).T / self._compute_normalizer(frame)
        if frame.is_sparse:
            for index in np.flatnonzero(x[0] > 0):
                yield Contribution(0, "words", scores[index], self.columns[index])
            if self._is_binary:
                yield Contribution(0, "words", scores[~(x[0] > 0)].sum(axis=0), "absent words")
            return
        if self.specification.tuning:
            scores -= (self.group_proportions @ scores)[:, None]
        for column, column_scores in zip(self.columns, scores):
            yield Contribution(0, column, column_scores)

    def list_tables(self) -> Iterable[tuple[int, Label]]:
        return ((0, column) for column in self.columns)

    def build_display_tables(self, table_indices: Sequence[int]) -> list[TableData]:
        """Return one table with a row per word, which is more compact than a table per word."""
        title = (
            "bernoulli: the chance of being above zero"
            if self._is_binary
            else "multinomial: each word's share of the group's words"
        )
        return [
            make_summary_table(
                title,
                values=self.probabilities.occurrence[:, table_indices].T,
                rows=[self.columns[index] for index in table_indices],
                columns=self.groups,
            )
        ]

    def build_table(self, table_index: int) -> TableData:
        return self.build_display_tables([table_index])[0]

    def compute_marginal(self, column_index: int) -> Marginal:
        occurrence = self.probabilities.occurrence[:, column_index]
        return Marginal(
            points=("above zero", "zero") if self._is_binary else ("this word", "another"),
            probabilities=np.column_stack([occurrence, 1 - occurrence]),
        )

    def compute_outcomes(self, column_index: int, case: Frame) -> tuple[Column, Floats] | None:
        return (
            (np.array([1.0, 0.0]), self.compute_marginal(column_index).probabilities)
            if self._is_binary
            else None
        )

    def compute_information(self, prior: Floats) -> Floats:
        occurrence = self.probabilities.occurrence.T
        return compute_mutual_information(np.stack([occurrence, 1 - occurrence], axis=2), prior)

    def compute_log_odds_ranges(self, prior: Floats) -> Floats:
        mean_counts = prior @ safe_divide(self.totals, self.observed_weight)
        bits: Floats = mean_counts * np.ptp(
            np.log2(np.maximum(self.probabilities.occurrence, 1e-300)), axis=0
        )
        return bits if self._is_binary else bits / compute_length_normalizer(mean_counts.sum())
