"""Gaussian naive Bayes: a normal distribution for each column and group."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from .._core.arrays import Array, Floats, fill_nan_with_zero, is_observed, safe_divide
from .._core.formatting import format_label
from .._decisions.table_data import TableData, make_summary_table
from .._inputs.dataset import Dataset
from .._inputs.frame import Frame
from .._inputs.magnitude import MAX_ABS_VALUE, check_magnitude
from .._terms.density import (
    DensityTerms,
    check_overflow,
    discretize_density,
    make_point_mass,
    make_quadrature_grid,
)
from .._terms.term_set import LogLikelihoodChunks, Marginal, UnseenLevelCounts
from .moments import MIN_VARIANCE, MomentDistribution, Moments

# The squared z-score of a group's mean past which expanding (x - mean)**2 loses precision.
_MAX_EXPANSION_DISTANCE = 100.0**2


class NormalParameters(NamedTuple):
    mean: Floats  # (..., groups, columns)
    variance: Floats  # likewise; 1 in a constant column
    is_varying: Array  # (..., 1, columns)

    @classmethod
    def from_moments(cls, moments: Moments) -> Self:
        """Estimate the parameters, with fallbacks for a group that has no variance of its own.

        A constant group takes the pooled within-group variance over its size, and a group with no
        observed value takes the overall distribution.
        """
        weight, _, mean, squares = moments
        degrees_of_freedom = moments.degrees_of_freedom
        has_variance = moments.has_variance() & (degrees_of_freedom > 0)
        if has_variance.all():
            return cls(mean, squares / degrees_of_freedom, has_variance[..., :1, :])
        overall = moments.pool_axis(-2)
        total_variance = safe_divide(overall.squared_deviations, overall.degrees_of_freedom)
        within_squares = np.where(has_variance, squares, 0.0).sum(-2, keepdims=True)
        within_variance = safe_divide(within_squares, degrees_of_freedom.sum(-2, keepdims=True))
        constant_variance = (
            np.where(within_variance > MIN_VARIANCE, within_variance, total_variance) / weight
        )
        fallback = np.where(weight > 0, constant_variance, total_variance)
        variance = np.where(has_variance, squares / degrees_of_freedom, fallback)
        is_varying = overall.has_variance() & (total_variance > MIN_VARIANCE)
        mean = np.where(weight > 0, mean, overall.mean)
        return cls(mean, np.where(is_varying, variance, 1.0), is_varying)

    def score_cells(self, x: Floats) -> Floats:
        """Return log-densities, (cases, groups, columns), of `x`, (cases, 1, columns)."""
        return np.where(
            self.is_varying & is_observed(x),
            compute_normal_log_density(x, self.mean, self.variance),
            0.0,
        )


def compute_normal_log_density(x: Floats, mean: Floats, variance: Floats) -> Floats:
    return -0.5 * ((x - mean) ** 2 / variance + np.log(2 * np.pi * variance))


class GaussianDistribution(MomentDistribution):
    def compile_terms(self) -> GaussianTerms:
        return GaussianTerms(*self.base_fields, NormalParameters.from_moments(self.moments))

    def iter_leave_one_out_scores(self, dataset: Dataset) -> LogLikelihoodChunks:
        return self.iter_downdated_scores(
            dataset, lambda moments, x: NormalParameters.from_moments(moments).score_cells(x)
        )


class _QuadraticExpansion(NamedTuple):
    """The log-density as quadratic * z**2 + linear * z + constant, in z = x - center.

    The coefficients are (groups, columns), so the sum over the columns is a matrix product.
    """

    center: Floats | None  # None if zero is close enough to every mean
    quadratic: Floats
    linear: Floats
    constant: Floats
    constant_sum: Floats  # over the columns, for complete cases, (groups, 1)
    unexpanded_columns: Array  # where some group's mean is too far from the center


@dataclass(frozen=True, eq=False, repr=False)
class GaussianTerms(DensityTerms):
    parameters: NormalParameters

    def compute_log_densities(self, frame: Frame) -> Floats:
        return self.parameters.score_cells(frame.to_matrix()[:, None].astype(float)).T

    @cached_property
    def _expansion(self) -> _QuadraticExpansion:
        mean, variance, is_varying = self.parameters
        precision = is_varying / variance
        center, offset, unexpanded = None, mean, np.empty(0, np.intp)
        if (mean**2 * precision).max() > _MAX_EXPANSION_DISTANCE:
            center = np.sort(mean, axis=0)[len(mean) // 2]
            offset = mean - center
            unexpanded = np.flatnonzero(
                (offset**2 * precision).max(axis=0) > _MAX_EXPANSION_DISTANCE
            )
            precision[:, unexpanded] = 0.0
        # BLAS multiplies these twice as fast in Fortran order.
        linear = np.asfortranarray(offset * precision)
        constant = np.asfortranarray(-0.5 * (offset * linear + np.log(variance)))
        # Dropping the z**2 term common to all groups keeps an outlier from absorbing other columns.
        quadratic = np.asfortranarray(-0.5 * (precision - precision.min(axis=0)))
        return _QuadraticExpansion(
            center,
            quadratic,
            linear,
            constant,
            constant_sum=constant.sum(axis=1)[:, None],
            unexpanded_columns=unexpanded,
        )

    def iter_log_likelihoods(self, frame: Frame, unseen: UnseenLevelCounts) -> LogLikelihoodChunks:
        center, quadratic, linear, constant, constant_sum, unexpanded_columns = self._expansion
        mean, variance, _ = self.parameters
        for row_slice, x in frame.iter_numeric_chunks(len(self.groups), min_rows=64):
            z = (x if center is None else x - center).T
            squares = z * z
            if np.maximum.reduce(squares, None) <= MAX_ABS_VALUE**2:
                scores = linear @ z
                scores += constant_sum
            else:  # a value is missing or too large
                if np.fmax.reduce(squares, None) > MAX_ABS_VALUE**2:
                    check_magnitude(frame)
                scores = linear @ fill_nan_with_zero(z) + constant @ is_observed(z).astype(float)
                np.fmax(squares, 0.0, out=squares)
            scores += quadratic @ squares
            for i in unexpanded_columns.tolist():  # fmax makes a missing value contribute zero
                scores -= np.fmax((x[:, i] - mean[:, [i]]) ** 2 / (2 * variance[:, [i]]), 0.0)
            yield row_slice, check_overflow(scores, frame, row_slice)

    def _get_mean_and_deviation(self, column_index: int) -> tuple[Floats, Floats]:
        mean, variance, is_varying = self.parameters
        return (
            mean[:, column_index],
            np.sqrt(variance[:, column_index]) * is_varying[0, column_index],
        )

    def compute_marginal(self, column_index: int) -> Marginal:
        mean, deviation = self._get_mean_and_deviation(column_index)
        return (
            discretize_normal(mean, deviation)
            if deviation.any()
            else make_point_mass(float(mean[0]), len(mean))
        )

    def build_table(self, table_index: int) -> TableData:
        return make_summary_table(
            title=f"{format_label(self.columns[table_index])}: gaussian",
            values=self._get_mean_and_deviation(table_index),
            rows=["mean", "sd"],
            columns=self.groups,
        )


def discretize_normal(mean: Floats, deviation: Floats) -> Marginal:
    """Return each group's normal distribution on one grid."""
    points = make_quadrature_grid(mean, deviation)
    return discretize_density(
        points, compute_normal_log_density(points, mean[:, None], deviation[:, None] ** 2)
    )
