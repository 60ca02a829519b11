"""TermSet: terms of the additive model that are evaluated together, and the records they return.

Callers wrap these operations in `ignore_float_errors`.
"""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np

from .._core.arrays import Array, Floats, Label, Labels, multiply_log, safe_divide
from .._decisions.table_data import Presentation, Provenance, TableData
from .._inputs.columns import Column
from .._inputs.frame import Frame
from .specification import ModelSpecification, Term, TermType

type LogLikelihoodChunks = Iterator[tuple[slice, Floats]]  # row slices, each with (groups, cases)
type UnseenLevelCounts = dict[Label, Counter[Label]]  # by column, the cases of each unseen level

MAX_LOG_RATIO = 8.0  # in nats: the bound on a tuned model's interaction or density term


class TermLogLikelihoods(NamedTuple):
    values: Floats  # (terms, groups, cases)
    observed_fraction: Array | None = None  # of each term's inputs, (terms, cases); None if all 1


class Contribution(NamedTuple):
    """The part of one term's log-likelihood that belongs to one row of an explanation."""

    term_index: int
    row: Label
    log_likelihoods: Floats  # (groups, cases)
    word: Label = None  # set if it is one word of that row's text


class MainEffect(NamedTuple):
    """One column's log-likelihoods and training counts, each (groups, levels)."""

    levels: Labels
    log_likelihoods: Floats
    counts: Floats

    @property
    def level_sizes(self) -> Floats:
        return np.asarray(self.counts.sum(axis=0))

    def compute_mean_range(self, case_weights: Floats) -> float:
        """Return the mean range of the log-likelihood over the groups, in bits.

        `case_weights` is the weight of one training case of each group.
        """
        return float(case_weights @ self.counts @ np.ptp(self.log_likelihoods, axis=0) / np.log(2))


class Marginal(NamedTuple):
    """One column's distribution in each group."""

    points: Sequence[Label] | Array
    probabilities: Floats  # (groups, points)
    density: Floats | None = None  # likewise, if the points discretize a continuous axis


@dataclass(frozen=True, eq=False, repr=False)
class TermSet(ABC):
    """The compiled parameters of some columns. By default each column is one main effect."""

    HYPERPARAMETERS: ClassVar[tuple[str, ...]] = ()  # those that only this class depends on
    BLOCK_TERM_TYPES: ClassVar[tuple[TermType, ...]] = ()  # of terms that span all the columns

    columns: Labels
    groups: Labels
    specification: ModelSpecification
    observed_weight: Floats  # of the non-missing training cells, (groups, columns)

    @cached_property
    def terms(self) -> list[Term]:
        block_terms = [Term(term_type, self.columns) for term_type in self.BLOCK_TERM_TYPES]
        return block_terms or [Term(TermType.MAIN_EFFECT, (column,)) for column in self.columns]

    @cached_property
    def group_proportions(self) -> Floats:
        """Each group's proportion of the observed training cells."""
        group_weights = self.observed_weight.sum(axis=1)
        return safe_divide(group_weights, group_weights.sum(), 1 / len(group_weights))

    @abstractmethod
    def evaluate_terms(self, frame: Frame, unseen: UnseenLevelCounts) -> TermLogLikelihoods:
        """Return each term's log-likelihoods, and add any unseen levels to `unseen`.

        In a tuned model they are ratios against the groups' mixture, so zero is no evidence.
        """

    def iter_log_likelihoods(self, frame: Frame, unseen: UnseenLevelCounts) -> LogLikelihoodChunks:
        """Yield the terms' unweighted sum, up to a constant per case. Override for a fast path."""
        yield slice(0, frame.row_count), self.evaluate_terms(frame, unseen).values.sum(axis=0)

    def iter_contributions(
        self, frame: Frame, term_values: Floats, by_word: bool
    ) -> Iterator[Contribution]:
        """Attribute `term_values`, from `evaluate_terms`, to the rows of an explanation."""
        for index, term in enumerate(self.terms):
            yield Contribution(index, term.name, term_values[index])

    def list_tables(self) -> Iterable[tuple[int, Label]]:
        """Return the term index and the name of each parameter table."""
        return enumerate(term.name for term in self.terms)

    @abstractmethod
    def build_table(self, table_index: int) -> TableData:
        """Return one of the parameter tables of `list_tables`."""

    def build_display_tables(self, table_indices: Sequence[int]) -> list[TableData]:
        return list(map(self.build_table, table_indices))

    def compute_marginal(self, column_index: int) -> Marginal | None:
        """Return a column's marginal distribution, if these terms define it."""
        return None

    def compute_main_effect(self, column_index: int) -> MainEffect | None:
        """Return a column's unweighted main effect, if it is a term by itself."""
        return None

    def iter_effects(self) -> Iterator[MainEffect]:
        """Return each table's unweighted log-likelihoods and counts, if it has them by level."""
        return filter(None, map(self.compute_main_effect, range(len(self.columns))))

    def compute_outcomes(self, column_index: int, case: Frame) -> tuple[Column, Floats] | None:
        """Return the possible values of a case's missing column, and P(value|group).

        The probabilities are (groups, values). A joint term conditions on the observed columns.
        """
        marginal = self.compute_marginal(column_index)
        return marginal and (np.array(marginal.points, float), marginal.probabilities)

    def compute_information(self, prior: Floats) -> Floats:
        """Return each table's mutual information with the group in bits: `fit`'s importance."""
        marginals = filter(None, map(self.compute_marginal, range(len(self.columns))))
        return np.array([compute_mutual_information(x.probabilities, prior) for x in marginals])

    def compute_log_odds_ranges(self, prior: Floats) -> Floats:
        """Return each table's mean log-odds range in bits: `tune`'s importance, unweighted."""
        case_weights = safe_divide(prior, self.observed_weight.max(axis=1))
        return np.array([effect.compute_mean_range(case_weights) for effect in self.iter_effects()])

    def build_likelihood_table(
        self, title: str, probabilities: Floats, rows: Labels, provenance: Provenance
    ) -> TableData:
        """Return a table of P(row|group), from `probabilities` of shape (rows, groups)."""
        return TableData(
            probabilities,
            rows,
            self.groups,
            "likelihood",
            provenance,
            Presentation(title, "parameters"),
        )


def center_and_clip(log_likelihoods: Floats, group_proportions: Floats) -> Floats:
    """Return log-likelihood ratios against the groups' mixture, clipped to MAX_LOG_RATIO.

    `log_likelihoods` is (..., groups, cases).
    """
    ratios = log_likelihoods - np.maximum.reduce(log_likelihoods, -2, keepdims=True)
    ratios -= np.log(group_proportions @ np.exp(ratios))[..., None, :]
    return np.minimum(np.maximum(ratios, -MAX_LOG_RATIO, out=ratios), MAX_LOG_RATIO, out=ratios)


def compute_mutual_information(likelihoods: Floats, prior: Floats) -> Floats:
    """Return I(outcome; group) in bits. `likelihoods` is (..., groups, outcomes)."""
    log_lift = np.log2(safe_divide(likelihoods, (prior @ likelihoods)[..., None, :], 1.0))
    bits: Floats = multiply_log(prior[:, None] * likelihoods, log_lift).sum(axis=(-2, -1))
    return np.maximum(bits, 0.0)
