"""Multinomial naive Bayes on the tokens of one text column, with a vocabulary of its own."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, pairwise
from typing import Self

import numpy as np

from .._core.arrays import (
    Array,
    Floats,
    Label,
    Labels,
    multiply_log,
    safe_divide,
    subtract_with_tolerance,
    sum_by_code,
)
from .._core.encoding import build_index_map, get_indices, map_to_codes
from .._core.errors import check_cell_count
from .._core.formatting import format_count, format_label
from .._decisions.table_data import Provenance, TableData
from .._inputs.dataset import Dataset
from .._inputs.frame import Frame
from .._inputs.tokenization import TokenCounts
from .._terms.specification import ModelSpecification
from .._terms.term_set import (
    Contribution,
    LogLikelihoodChunks,
    Marginal,
    TermLogLikelihoods,
    TermSet,
    UnseenLevelCounts,
    compute_mutual_information,
)
from .distribution import Distribution, align_statistic
from .word_counts import compute_length_normalizer, estimate_multinomial

_TOP_WORDS_PER_GROUP = 15


@dataclass(frozen=True, eq=False, repr=False)
class TextDistribution(Distribution):
    """A cell is observed if it has any token."""

    vocabulary: Labels  # sorted
    counts: Floats  # (groups, words)

    @classmethod
    def fit_statistics(cls, dataset: Dataset, specification: ModelSpecification) -> Self:
        (tokens,), groups = dataset.frame.get_token_columns().values(), dataset.get_group_labels()
        word_count, group_codes = len(tokens.vocabulary), dataset.groups.codes
        _check_table_size(len(groups) * word_count)
        lengths, weights = tokens.get_lengths(), tokens.counts
        if dataset.weights is not None:
            weights = dataset.weights.repeat(lengths) * (1.0 if weights is None else weights)
        cells = (group_codes.astype(np.intp) * word_count).repeat(lengths) + tokens.codes
        counts = sum_by_code(cells, weights, len(groups) * word_count).reshape(len(groups), -1)
        order = sorted(
            np.flatnonzero(counts.any(axis=0)).tolist(), key=tokens.vocabulary.__getitem__
        )
        observed = sum_by_code(group_codes, dataset.get_case_weights() * (lengths > 0), len(groups))
        return cls(
            dataset.frame.names,
            groups,
            specification,
            observed_weight=observed[:, None],
            vocabulary=tuple(tokens.vocabulary[code] for code in order),
            counts=counts.take(order, axis=1),
        )

    @classmethod
    def merge_statistics(
        cls, parts: list[Self], columns: Labels, groups: Labels, specification: ModelSpecification
    ) -> Self:
        vocabulary = tuple(sorted(dict.fromkeys(chain.from_iterable(x.vocabulary for x in parts))))
        _check_table_size(len(groups) * len(vocabulary))
        counts, word_index = np.zeros((len(groups), len(vocabulary))), build_index_map(vocabulary)
        for part in parts:
            cells = np.ix_(
                get_indices(groups, part.groups), map_to_codes(word_index, part.vocabulary)
            )
            counts[cells] += part.counts
        return cls(
            columns,
            groups,
            specification,
            observed_weight=align_statistic(
                lambda x: x.observed_weight, parts, columns, groups
            ).sum(axis=0),
            vocabulary=vocabulary,
            counts=counts,
        )

    def compile_terms(self) -> TextTerms:
        return TextTerms(
            *self.base_fields,
            self.vocabulary,
            self.counts,
            estimate_multinomial(self.counts, self.specification.hyperparameters.smoothing),
        )

    def iter_leave_one_out_scores(self, dataset: Dataset) -> LogLikelihoodChunks:
        """A word that only the held-out case has leaves the vocabulary with it."""
        case_count, alpha = dataset.frame.row_count, self.specification.hyperparameters.smoothing
        rows, codes, token_counts = self.term_set.encode_tokens(dataset.frame).sum_duplicates()
        weighted_counts = dataset.get_case_weights()[rows] * token_counts
        is_retained = subtract_with_tolerance(self.counts.sum(axis=0)[codes], weighted_counts) > 0
        vocabulary_sizes = len(self.vocabulary) - sum_by_code(rows, ~is_retained, case_count)
        scores = np.empty((len(self.groups), case_count))
        for group, counts in enumerate(self.counts):
            removed = weighted_counts * (dataset.groups.codes[rows] == group)
            totals = subtract_with_tolerance(counts.sum(), sum_by_code(rows, removed, case_count))
            numerators = subtract_with_tolerance(counts[codes], removed) + alpha
            denominators = (totals + alpha * vocabulary_sizes)[rows]
            probabilities = safe_divide(numerators, denominators, 1 / vocabulary_sizes[rows])
            scores[group] = sum_by_code(
                rows, multiply_log(token_counts * is_retained, np.log(probabilities)), case_count
            )
        yield slice(0, case_count), scores

    def is_consistent(self) -> bool:
        are_strings = set(map(type, self.vocabulary)) == {str}
        is_sorted = are_strings and all(a < b for a, b in pairwise(self.vocabulary))
        are_counts_valid = self.counts.any(axis=0).all() and self.counts.max(initial=0) < 1e250
        return is_sorted and len(self.vocabulary) == self.counts.shape[1] and bool(are_counts_valid)


def _check_table_size(cell_count: int) -> None:
    check_cell_count(
        cell_count, "The table of words by groups", "Use fewer groups or distinct words."
    )


@dataclass(frozen=True, eq=False, repr=False)
class TextTerms(TermSet):
    vocabulary: Labels
    counts: Floats  # (groups, words)
    probabilities: Floats  # P(word|group), (groups, words)

    @cached_property
    def _word_index(self) -> dict[Label, int]:
        return build_index_map(self.vocabulary)

    @cached_property
    def _scores(self) -> Floats:
        """Log ratios against the groups' mixture, (words + 1, groups); zero for an unseen word."""
        scores = np.zeros((len(self.vocabulary) + 1, len(self.groups)))
        scores[:-1] = np.log(self.probabilities / (self.group_proportions @ self.probabilities)).T
        return scores

    def encode_tokens(self, frame: Frame) -> TokenCounts:
        """Recode the frame's tokens to this vocabulary, with the next code for an unseen word."""
        (tokens,) = frame.get_token_columns().values()
        codes = map(self._word_index.get, tokens.vocabulary, itertools.repeat(len(self.vocabulary)))
        return replace(
            tokens,
            codes=np.fromiter(codes, np.int32, len(tokens.vocabulary)).take(tokens.codes),
            vocabulary=self.vocabulary,
        )

    def _compute_normalizer(self, tokens: TokenCounts) -> Floats | float:
        if not self.specification.tuning:
            return 1.0
        is_in_vocabulary = np.append(np.ones(len(self.vocabulary)), 0.0)
        return compute_length_normalizer(tokens.sum_token_scores(is_in_vocabulary[:, None])[:, 0])

    def evaluate_terms(self, frame: Frame, unseen: UnseenLevelCounts) -> TermLogLikelihoods:
        tokens = self.encode_tokens(frame)
        has_tokens = tokens.get_lengths() > 0
        is_incomplete = self.specification.tuning and not has_tokens.all()
        return TermLogLikelihoods(
            (tokens.sum_token_scores(self._scores).T / self._compute_normalizer(tokens))[None],
            has_tokens[None] if is_incomplete else None,
        )

    def iter_contributions(
        self, frame: Frame, term_values: Floats, by_word: bool
    ) -> Iterator[Contribution]:
        if not by_word:
            yield from super().iter_contributions(frame, term_values, by_word)
            return
        tokens = self.encode_tokens(frame)
        _, codes, counts = tokens.sum_duplicates()
        for code, count in zip(codes.tolist(), counts / self._compute_normalizer(tokens)):
            if code < len(self.vocabulary):
                yield Contribution(
                    0, self.columns[0], count * self._scores[code, :, None], self.vocabulary[code]
                )

    @cached_property
    def _top_word_codes(self) -> Array:
        """The groups' top words, interleaved: by a lower confidence bound of the log rate ratio."""
        inside = self.counts + 0.5
        outside = subtract_with_tolerance(self.counts.sum(axis=0), self.counts) + 0.5
        log_ratios = np.log(
            inside / outside * outside.sum(axis=1, keepdims=True) / inside.sum(axis=1)[:, None]
        )
        lower_bounds = log_ratios - 2 * np.sqrt(1 / inside + 1 / outside)
        ranking = np.argsort(
            -np.where(self.counts > 0, lower_bounds, -np.inf), axis=1, kind="stable"
        )
        return np.array(list(dict.fromkeys(ranking[:, :_TOP_WORDS_PER_GROUP].T.ravel().tolist())))

    def build_table(self, table_index: int) -> TableData:
        codes, word_count = self._top_word_codes, format_count(len(self.vocabulary), "word")
        return self.build_likelihood_table(
            title=f"{format_label(self.columns[0])}: each group's most telling of {word_count}",
            probabilities=self.probabilities[:, codes].T,
            rows=tuple(self.vocabulary[code] for code in codes),
            provenance=Provenance(),
        )

    def compute_marginal(self, column_index: int) -> Marginal:
        """Return only the top words, grouped by the group in which each is most probable."""
        codes = self._top_word_codes[:12]
        codes = codes[self.probabilities[:, codes].argmax(axis=0).argsort(kind="stable")]
        return Marginal([self.vocabulary[code] for code in codes], self.probabilities[:, codes])

    def compute_outcomes(self, column_index: int, case: Frame) -> None:
        return None

    def compute_information(self, prior: Floats) -> Floats:
        """Multiply one word's information by the mean text length, up to the prior's entropy."""
        mean_length = self.counts.sum() / self.observed_weight.sum()
        per_word = compute_mutual_information(self.probabilities[None], prior)
        return np.minimum(
            per_word * mean_length, compute_mutual_information(np.eye(len(prior))[None], prior)
        )

    def compute_log_odds_ranges(self, prior: Floats) -> Floats:
        """Return one word's root mean square range: a sum of n grows as the normalizer does."""
        mean_square = prior @ self.probabilities @ np.ptp(self._scores[:-1], axis=1) ** 2
        return np.array([mean_square**0.5 / np.log(2)])
