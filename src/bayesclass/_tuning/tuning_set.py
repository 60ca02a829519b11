"""TuningSet: the subsample of the cases that `tune` searches on, assigned to folds."""

from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import Self

import numpy as np

from .._core.arrays import Array, Floats, sum_by_code
from .._core.logistic_regression import LogisticObjective
from .._inputs.dataset import Dataset
from .._models.folds import assign_folds, get_fold_indices, is_frequency_table
from .._terms.specification import ModelSpecification
from .deduplication import collapse_duplicates, hash_rows

_FOLD_COUNT = 10
_MAX_CASES = 40_000
_MAX_SCORES = 160_000  # cases x groups
_MAX_CELLS = 10_000_000  # cases x columns
_MAX_CLASSES = 30  # with more groups, each case's softmax is over a sample of them


@dataclass(frozen=True, eq=False)
class TuningSet:
    """Cases sorted by fold, with weights that sum to their effective sample size.

    A case's *classes* are the groups in its softmax: all of them or, with many, its true group and
    a random few (sampled softmax). A *contrast* is a class's score minus that of the first class.
    """

    dataset: Dataset
    fold_codes: Array
    case_weight: float  # the user's weight that was rescaled to 1
    sampled_groups: Array | None  # (classes, cases); None if the classes are all the groups

    @classmethod
    def from_dataset(
        cls, dataset: Dataset, specification: ModelSpecification, rng: np.random.Generator
    ) -> Self:
        """Subsample and assign folds, so that no case is scored by its duplicate or its cluster."""
        split_rows = is_frequency_table(dataset, specification)
        dataset, _ = sample_stratified_cases(dataset, rng)
        dataset = dataset._replace(groups=dataset.groups.drop_unused_levels("groups"))
        if dataset.clusters is not None and dataset.clusters.min() == dataset.clusters.max():
            dataset = dataset._replace(clusters=None)
        case_weight = 1.0
        if not split_rows:
            hashes = hash_rows(dataset.frame)
            rows = np.lexsort([dataset.groups.codes, hashes])  # for invariance to the row order
            weights = dataset.take_weights(rows)
            if dataset.clusters is None:
                rows, weights = collapse_duplicates(dataset, rows, hashes[rows], weights)
            if weights is not None:  # rescale to Kish's effective sample size
                case_weight = max(float((weights / weights.sum()) @ weights), 1.0)
                weights = None if (weights == case_weight).all() else weights / case_weight
            dataset = dataset.take_rows(rows)._replace(weights=weights)
        dataset, fold_codes, _ = assign_folds(dataset, _FOLD_COUNT, rng, split_rows)
        order = fold_codes.argsort(kind="stable")
        dataset = dataset.take_rows(order)
        return cls(
            dataset,
            fold_codes=np.unique_inverse(fold_codes[order]).inverse_indices,
            case_weight=case_weight,
            sampled_groups=_sample_groups(dataset, rng),
        )

    @property
    def case_count(self) -> int:
        return self.dataset.frame.row_count

    @property
    def group_count(self) -> int:
        return len(self.dataset.groups.levels)

    @cached_property
    def fold_count(self) -> int:
        return int(self.fold_codes[-1]) + 1

    @cached_property
    def _stratum_codes(self) -> Array:
        return np.asarray(self.fold_codes * self.group_count + self.dataset.groups.codes)

    @property
    def _class_groups(self) -> Array:
        """The group code of each class, (classes, cases) or (classes, 1)."""
        return (
            np.arange(self.group_count)[:, None]
            if self.sampled_groups is None
            else self.sampled_groups
        )

    @cached_property
    def targets(self) -> Array:
        """One-hot float32 targets, (classes, cases)."""
        return np.asarray(self.dataset.groups.codes == self._class_groups, np.float32)

    @cached_property
    def prior(self) -> Array:
        """The classes' prior probabilities, (classes, cases) or (classes, 1)."""
        sizes = self.dataset.compute_group_sizes()[self._class_groups]
        return np.asarray(sizes / sizes.sum(axis=0), np.float32)

    def build_objective(self, design_effect: float = 1.0) -> LogisticObjective:
        """Return the log-loss with the prior as an offset, and weights over `design_effect`."""
        return LogisticObjective(
            self.targets,
            offsets=np.log(self.prior),
            case_weights=(self.dataset.get_case_weights() / design_effect).astype(np.float32),
        )

    def compute_contrasts(self, scores: Floats, row_slice: slice) -> Floats:
        """Convert some cases' scores, (terms, groups, cases), to (terms, classes - 1, cases)."""
        if self.sampled_groups is not None:
            scores = np.take_along_axis(scores, self.sampled_groups[None, :, row_slice], axis=1)
        return scores[..., 1:, :] - scores[..., :1, :]

    def count_by_fold(self, codes: Array, level_count: int) -> Floats:
        """Return weighted counts, (folds, groups, levels), omitting cases whose code is -1."""
        shape = self.fold_count, self.group_count, level_count + 1
        cells = self._stratum_codes * (level_count + 1) + 1
        cells += codes
        return sum_by_code(cells, self.dataset.weights, prod(shape)).reshape(shape)[:, :, 1:]

    def look_up_contrasts(self, fold_scores: Floats, codes: Array) -> Array:
        """Return contrasts, (classes - 1, cases), each from the table of the case's own fold.

        `fold_scores` is (folds, groups, levels). The code -1 gives zero.
        """
        table = np.zeros((self.group_count, self.fold_count, fold_scores.shape[2] + 1), np.float32)
        table[:, :, 1:] = (fold_scores - fold_scores[:, :1]).transpose(1, 0, 2)
        cells = self.fold_codes * table.shape[2] + 1
        cells += codes
        if self.sampled_groups is None:
            return np.asarray(table[1:].reshape(self.group_count - 1, -1).take(cells, axis=1))
        scores = table.take(self.sampled_groups * table[0].size + cells)
        return np.asarray(scores[1:] - scores[0])

    def to_one_vs_rest(self, values: Array) -> Array:
        """Convert (classes, cases) to a row per group: the second of two, or the largest 30."""
        if self.sampled_groups is None:
            return values[1:] if self.group_count == 2 else values
        largest = np.argsort(-self.dataset.compute_group_sizes(), kind="stable")[:_MAX_CLASSES]
        return np.array(
            [(values * (self.sampled_groups == group)).sum(axis=0) for group in largest]
        )


def sum_out_of_fold(fold_statistics: Floats) -> Floats:
    """Return, for each fold along the first axis, the sum over the other folds."""
    return np.maximum(fold_statistics.sum(axis=0) - fold_statistics, 0.0)


def sample_stratified_cases(dataset: Dataset, rng: np.random.Generator) -> tuple[Dataset, Floats]:
    """Return a stratified sample without replacement, and its inverse inclusion probabilities.

    Its size is bounded. Allocation is proportional, with a minimum quota for rare groups.
    """
    strata = get_fold_indices(dataset.groups.codes)
    column_count = 1 if dataset.frame.is_sparse else max(len(dataset.frame.names), 1)
    size = max(_MAX_SCORES // len(strata), 40 * len(strata))
    size = max(min(size, _MAX_CASES, _MAX_CELLS // column_count), 1000)
    rate, samples, inverse_probabilities = size / sum(map(len, strata)), [], []
    for rows in strata:
        quota = min(len(rows), max(int(len(rows) * rate), size // (4 * len(strata)), 2))
        samples.append(rows if quota == len(rows) else np.sort(rng.choice(rows, quota, False)))
        inverse_probabilities.append(np.full(quota, len(rows) / quota))
    if sum(map(len, samples)) < dataset.frame.row_count:
        dataset = dataset.take_rows(np.concatenate(samples))
    return dataset, np.concatenate(inverse_probabilities)


def _sample_groups(dataset: Dataset, rng: np.random.Generator) -> Array | None:
    """Draw each case's classes for sampled softmax, (classes, cases), by negative sampling.

    Its true group is at a random index. The classes are an arithmetic progression through a
    permutation of the groups, so they are distinct.
    """
    group_count, case_count = len(dataset.groups.levels), dataset.frame.row_count
    if group_count <= _MAX_CLASSES:
        return None
    column_count = 1 if dataset.frame.is_sparse else len(dataset.frame.names)
    class_count = int(np.clip(4 * _MAX_CELLS // (case_count * column_count), 8, _MAX_CLASSES))
    permutation = rng.permutation(group_count)
    true_indices = permutation.argsort()[dataset.groups.codes]
    steps = np.arange(class_count)[:, None] - rng.integers(class_count, size=case_count)
    coprime_strides = np.flatnonzero(np.gcd(np.arange(group_count), group_count) == 1)
    strides = rng.choice(coprime_strides, case_count)
    return np.asarray(permutation[(true_indices + steps * strides) % group_count])
