"""Stepwise selection of binary splits: forward by Rao's score test, backward by the Wald test.

A split tests whether a value is above a cut, whether a level is among the highest-risk ones, or
whether a value is missing. The model is a one-versus-rest ridge logistic regression on the splits.
"""

from collections.abc import Sequence
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from .._core.arrays import Array, Floats, safe_divide
from .._core.logistic_regression import LogisticObjective, Penalty, fit_logistic
from .discretization import DiscreteColumn, compute_split_gain
from .tuning_set import TuningSet

MIN_CHI_SQUARE = 2.0  # beyond a split's selection penalty, as in AIC
_MAX_SPLITS, _MAX_SPLITS_PER_COLUMN = 16, 4  # with two groups; more groups allow more
_EXTRA_CUT_PENALTY_FACTOR = 0.2  # of the selection penalty, for an ordered column's later cuts
# In nats: the gain between adjacent bins of one column; and if the risk changes direction there.
_MIN_SPLIT_GAIN, _MIN_NONMONOTONE_GAIN = 1.0, 6.0
_INTERCEPT_L2, _SPLIT_L2 = 5e-7, 1.0


class OrderedColumn(NamedTuple):
    """A column with its levels in the order in which splits divide them."""

    column: DiscreteColumn
    order: Array  # its level codes
    counts: Floats  # (groups, levels), in that order
    is_ordinal: bool  # whether the order is the column's own, and was not estimated
    has_missing: bool

    def list_split_points(self) -> tuple[list[int], float]:
        """Return about 40 split points at most, and the penalty for selecting the best of them."""
        cumulative = self.counts.sum(axis=0).cumsum()
        points = np.flatnonzero((cumulative[:-1] > 0) & (cumulative[:-1] < cumulative[-1])) + 1
        extra_count = max(len(points) - 1, 0)
        penalty = (
            1.5 * np.log1p(extra_count)
            if self.is_ordinal
            else _compute_ordering_penalty(extra_count)
        )
        return points[:: len(points) // 40 + 1].tolist(), penalty


class CandidateSplit(NamedTuple):
    column_index: int
    point: int  # the number of levels below the split; 0 for the missing indicator
    selection_penalty: float  # about the null expectation of its column's largest chi-square


def _compute_ordering_penalty(extra_level_count: Any) -> Any:
    """Approximate the null maximally selected chi-square of 2 + `extra_level_count` levels.

    The levels are sorted by their observed risk. The formula is a heuristic.
    """
    return 0.7 * extra_level_count + extra_level_count**0.5


def _compute_wald_statistics(coefficients: Floats, covariance: Floats) -> Floats:
    """Return each group's Wald chi-square for the hypothesis that its `coefficients` are zero."""
    return np.asarray(np.vecdot(coefficients, np.matvec(np.linalg.inv(covariance), coefficients)))


class StepwiseSelector:
    """Stepwise logistic regression on one indicator feature per candidate split."""

    def __init__(
        self, tuning_set: TuningSet, columns: Sequence[OrderedColumn], design_effect: float
    ) -> None:
        self.columns, self.splits, rows = columns, [], []
        for index, ordered in enumerate(columns):
            column, order, counts, _, has_missing = ordered
            points, penalty = ordered.list_split_points()
            self.splits += [CandidateSplit(index, point, penalty) for point in points]
            is_above = order.argsort() >= np.reshape(points, (-1, 1))
            means = safe_divide(is_above[:, order] @ counts.sum(axis=0), counts.sum())
            # The indicators are centered, so the zero for a missing value is mean imputation.
            centered = np.column_stack([is_above - means[:, None], np.zeros(len(points))]).astype(
                np.float32
            )
            rows += list(centered.take(column.codes, axis=1))
            if has_missing:
                self.splits.append(CandidateSplit(index, 0, 1.0))
                rows.append(
                    (column.codes < 0) & tuning_set.dataset.frame.get_presence_mask(column.name)
                )
        self.features = np.array(rows, np.float32).reshape(len(rows), tuning_set.case_count)
        self.squared_features = self.features**2
        self.split_columns = np.array([split.column_index for split in self.splits], np.intp)
        self.targets = tuning_set.to_one_vs_rest(tuning_set.targets)
        self.weights = tuning_set.build_objective(design_effect).case_weights
        self.objectives = [LogisticObjective.from_binary(x, self.weights) for x in self.targets]
        self.degrees_of_freedom = max(len(self.targets) - 1, 1)
        self.selected: list[int] = []
        prevalence = self.targets @ self.weights / self.weights.sum()
        self.coefficients = np.log(prevalence / (1 - prevalence), dtype=float)[:, None]

    def select_splits(self, max_columns: int | None, screened_count: int) -> list[CandidateSplit]:
        """Select forward with two spare columns, eliminate backward, and select forward again.

        If `max_columns` is None, every column gets a split. The columns were the best of
        `screened_count`, which raises the threshold for the first few to enter.
        """
        is_binary = self.degrees_of_freedom == 1
        max_per_column = _MAX_SPLITS_PER_COLUMN if is_binary else _MAX_SPLITS_PER_COLUMN + 2
        column_limit = max_columns or len(self.columns)
        max_splits = (
            max(_MAX_SPLITS, 2 * column_limit) if is_binary else max_per_column * column_limit
        )
        penalties = np.array([split.selection_penalty for split in self.splits])
        is_ordinal = np.array([column.is_ordinal for column in self.columns], bool)
        for spare_count in 2, 0:
            if max_columns is not None and not spare_count:
                self._eliminate_backward(column_limit)
            while len(self.splits):
                counts = np.bincount(self.split_columns[self.selected], minlength=len(self.columns))
                used_count = np.count_nonzero(counts)
                has_capacity = (counts < max_per_column) & (
                    len(self.selected) < max_splits + spare_count
                )
                thresholds = np.where(has_capacity, MIN_CHI_SQUARE, np.inf)
                if max_columns is None:
                    thresholds[counts == 0] = -1e6
                elif used_count < column_limit + spare_count:
                    thresholds[counts == 0] += 1.7 * max(
                        np.log(screened_count / (1 + 8 * used_count)), 0
                    )
                else:
                    thresholds[counts == 0] = np.inf
                factors = np.where((counts > 0) & is_ordinal, _EXTRA_CUT_PENALTY_FACTOR, 1.0)
                if not self._add_best_split(
                    thresholds[self.split_columns] + factors[self.split_columns] * penalties
                ):
                    break
        return [self.splits[index] for index in self.selected]

    def _refit_coefficients(self) -> tuple[Array, Array, Array, Floats]:
        """Take at most two warm-started Newton steps for each group.

        Returns the design matrix, (features, cases); the weighted residuals and variances, each
        (groups, cases); and the coefficients' covariance, (groups, features, features).
        """
        design = np.vstack([np.ones_like(self.weights), self.features[self.selected]])
        l2 = np.array([_INTERCEPT_L2] + [_SPLIT_L2] * len(self.selected))
        solutions = [
            fit_logistic(
                objective,
                design[:, None],
                start,
                Penalty(l2=l2),
                max_iterations=2,
                absolute_tolerance=1e-3,
            )
            for objective, start in zip(self.objectives, self.coefficients)
        ]
        self.coefficients = np.array([solution.coefficients for solution in solutions])
        probabilities = np.array([solution.probabilities[1] for solution in solutions])
        variances = probabilities * (1 - probabilities) * self.weights
        covariance = np.linalg.inv((design * variances[:, None]) @ design.T + np.diag(2 * l2))
        return design, (self.targets - probabilities) * self.weights, variances, covariance

    def _combine_chi_squares(self, chi_squares: Floats) -> Floats:
        """Sum the groups' statistics, minus an AIC penalty for each further degree of freedom."""
        total: Floats = chi_squares.sum(axis=0) * self.degrees_of_freedom / len(chi_squares)
        return total - 2 * (self.degrees_of_freedom - 1)

    def _add_best_split(self, thresholds: Floats) -> bool:
        """Add the split whose Rao score statistic most exceeds its threshold, or return False."""
        design, residuals, variances, covariance = self._refit_coefficients()
        weighted_design = (design * variances[:, None]).reshape(-1, len(self.weights))
        cross_information = (weighted_design @ self.features.T).reshape(
            len(variances), len(design), -1
        )
        explained = (cross_information * (covariance @ cross_information)).sum(axis=1)
        efficient_information = variances @ self.squared_features.T - explained
        scores = residuals @ self.features.T
        # The |score| term, from Bernstein's inequality, keeps one outlier from being significant.
        chi_squares = scores**2 / (abs(efficient_information) + abs(scores) / 6 + 1e-9)
        gains = self._combine_chi_squares(chi_squares) - thresholds
        gains[self.selected] = -np.inf
        for index in np.argsort(-gains, kind="stable")[: np.count_nonzero(gains > 0)].tolist():
            if thresholds[index] < 0 or self._is_split_significant(self.splits[index]):
                self.selected.append(index)
                self.coefficients = np.column_stack([self.coefficients, np.zeros(len(variances))])
                return True
        return False

    def _is_split_significant(self, split: CandidateSplit) -> bool:
        """Return whether each pair of the column's adjacent bins would then differ, by a G test."""
        if not split.point:
            return True
        selected = map(self.splits.__getitem__, self.selected)
        points = sorted(
            {0, split.point, *(x.point for x in selected if x.column_index == split.column_index)}
        )
        column, order, level_counts, is_ordinal, _ = self.columns[split.column_index]
        counts = np.add.reduceat(level_counts, points, axis=1)
        gains = compute_split_gain(counts[:, :-1], counts[:, 1:])
        if not is_ordinal:  # sorting the levels by risk makes even equal ones differ
            bin_sizes = np.diff([*points, len(order)])
            gains -= _compute_ordering_penalty(bin_sizes[:-1] + bin_sizes[1:] - 2) / 2
        changes = np.diff(safe_divide(counts[0], counts.sum(axis=0)))  # in the first group's risk
        if (
            column.increasing_group is not None
            and (changes * (column.increasing_group - 0.5) > 0).any()
        ):
            return False
        is_reversal = (changes * changes[gains.argmax()] < 0) & (len(counts) == 2)
        return bool((gains > np.where(is_reversal, _MIN_NONMONOTONE_GAIN, _MIN_SPLIT_GAIN)).all())

    def _eliminate_backward(self, max_columns: int) -> None:
        """Drop by Wald test the weakest columns over `max_columns`, then insignificant splits."""
        while self.selected:
            covariance = self._refit_coefficients()[3][:, 1:, 1:]
            coefficients, columns = self.coefficients[:, 1:], self.split_columns[self.selected]
            has_too_many = len(set(columns)) > max_columns
            masks = (
                np.unique(columns)[:, None] == columns
                if has_too_many
                else np.eye(len(columns), dtype=bool)
            )
            wald_statistics = [
                _compute_wald_statistics(coefficients[:, mask], covariance[:, mask][:, :, mask])
                for mask in masks
            ]
            chi_squares = self._combine_chi_squares(np.transpose(wald_statistics))
            if not has_too_many and chi_squares.min() > MIN_CHI_SQUARE:
                return
            is_kept = ~masks[chi_squares.argmin()]
            self.selected = list(compress(self.selected, is_kept))
            self.coefficients = self.coefficients[:, np.append(True, is_kept)]
