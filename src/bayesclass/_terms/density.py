"""DensityTerms: a univariate density for each numeric column, and helpers for densities."""

from abc import abstractmethod

import numpy as np

from .._core.arrays import Floats, is_observed, sum_by_code
from .._core.binning import ValueCounts, compute_round_cuts
from .._core.encoding import convert_integral_floats
from .._core.errors import InputError
from .._inputs.frame import Frame
from .._inputs.magnitude import check_magnitude
from .term_set import (
    MainEffect,
    Marginal,
    TermLogLikelihoods,
    TermSet,
    UnseenLevelCounts,
    center_and_clip,
)

_EFFECT_QUANTILES = np.array([0.01, 0.05, *np.arange(1, 10) / 10, 0.95, 0.99])


class DensityTerms(TermSet):
    """A family of distributions supplies the log-densities, marginals and parameter tables."""

    @abstractmethod
    def compute_log_densities(self, frame: Frame) -> Floats:
        """Return log-densities, (columns, groups, cases), with zero for a missing value."""

    @abstractmethod
    def compute_marginal(self, column_index: int) -> Marginal: ...

    def evaluate_terms(self, frame: Frame, unseen: UnseenLevelCounts) -> TermLogLikelihoods:
        check_magnitude(frame)
        log_densities = self.compute_log_densities(frame)
        check_overflow(log_densities.sum(axis=0), frame, slice(0, frame.row_count))
        if not self.specification.tuning:
            return TermLogLikelihoods(log_densities)
        has_value = is_observed(frame.to_matrix().T)
        return TermLogLikelihoods(
            values=center_and_clip(log_densities, self.group_proportions),
            observed_fraction=None if has_value.all() else has_value,
        )

    def compute_main_effect(self, column_index: int) -> MainEffect:
        """Evaluate at round quantiles, each with the expected count of the values nearest to it."""
        points, probabilities, _ = self.compute_marginal(column_index)
        x = np.array(points, float)
        counts = probabilities * self.observed_weight[:, column_index, None]
        if len(x) > 12:
            tolerances = np.minimum(_EFFECT_QUANTILES, 1 - _EFFECT_QUANTILES).clip(0, 0.08) / 2
            quantiles = compute_round_cuts(
                ValueCounts(x, counts.sum(axis=0)), _EFFECT_QUANTILES, tolerances
            )
            nearest = ((quantiles[1:] + quantiles[:-1]) / 2).searchsorted(x)
            x, counts = (
                quantiles,
                np.array([sum_by_code(nearest, n, len(quantiles)) for n in counts]),
            )
        matrix = np.full((len(x), len(self.columns)), np.nan)
        matrix[:, column_index] = x
        return MainEffect(
            levels=convert_integral_floats(x.tolist()),
            log_likelihoods=self.evaluate_terms(Frame(self.columns, len(x), matrix), {}).values[
                column_index
            ],
            counts=counts,
        )


def check_overflow(log_densities: Floats, frame: Frame, row_slice: slice) -> Floats:
    """Return `log_densities`, (groups, cases), with minus infinity wherever one overflowed.

    A density is never zero, so a case that overflows in every group is an InputError.
    """
    if not np.isfinite(np.add.reduce(log_densities, None)):
        check_magnitude(frame)
        log_densities[~np.isfinite(log_densities)] = -np.inf
        if (is_undefined := np.isinf(log_densities).all(axis=0)).any():
            row = frame.get_original_row(row_slice.start + int(is_undefined.argmax()))
            raise InputError(
                f"Row {row} is too far from every group to tell them apart. Check its units."
            )
    return log_densities


def make_quadrature_grid(means: Floats, deviations: Floats) -> Floats:
    """Return about 1,000 points at most, within 4.5 standard deviations of each group's mean."""
    points = np.unique(means[:, None] + deviations[:, None] * np.linspace(-4.5, 4.5, 73))
    return points[:: len(points) // 1000 + 1]


def discretize_density(points: Floats, log_densities: Floats) -> Marginal:
    """Approximate densities by probabilities at `points`. `log_densities` is (groups, points)."""
    widths = np.gradient(points) if len(points) > 1 else np.ones(1)
    masses = np.exp(log_densities - log_densities.max(axis=1, keepdims=True)) * widths
    return Marginal(points, masses / masses.sum(axis=1, keepdims=True), np.exp(log_densities))


def make_point_mass(value: float, group_count: int) -> Marginal:
    """Return the marginal distribution of a constant column."""
    return Marginal([value], np.ones((group_count, 1)))
