"""Poisson naive Bayes: a rate for each count column and group."""

from dataclasses import dataclass
from math import lgamma
from typing import NamedTuple, Self

import numpy as np

from .._core.arrays import Array, Floats, fill_nan_with_zero, is_observed, multiply_log, safe_divide
from .._core.formatting import format_label
from .._decisions.table_data import TableData, make_summary_table
from .._inputs.dataset import Dataset
from .._inputs.frame import Frame
from .._terms.density import DensityTerms, discretize_density, make_point_mass, make_quadrature_grid
from .._terms.specification import ModelSpecification
from .._terms.term_set import LogLikelihoodChunks, Marginal, UnseenLevelCounts
from .moments import MomentDistribution, Moments

_log_factorial = np.vectorize(lambda count: lgamma(count + 1), otypes=[float])


class PoissonParameters(NamedTuple):
    rates: Floats  # (..., groups, columns)
    is_varying: Array  # (..., 1, columns)

    def score_cells(self, x: Floats) -> Floats:
        """Return log-probabilities, (cases, groups, columns), of `x`, (cases, 1, columns)."""
        return np.where(
            self.is_varying & is_observed(x),
            _compute_log_pmf(fill_nan_with_zero(x), self.rates),
            0.0,
        )


def _compute_log_pmf(counts: Floats, rates: Floats) -> Floats:
    return np.asarray(multiply_log(counts, np.log(rates)) - rates - _log_factorial(counts))


def _check_counts(frame: Frame) -> None:
    frame.check_values(
        lambda x: (x < 0) | (x > 1e100) | (x > np.floor(x)),
        "is not a count. A poisson column holds non-negative integers.",
    )


class PoissonDistribution(MomentDistribution):
    @classmethod
    def fit_statistics(cls, dataset: Dataset, specification: ModelSpecification) -> Self:
        _check_counts(dataset.frame)
        return super().fit_statistics(dataset, specification)

    def _estimate_parameters(self, moments: Moments) -> PoissonParameters:
        """Estimate (sum + smoothing) / weight. A group with no value takes the overall rate."""
        smoothing = self.specification.hyperparameters.smoothing
        overall, weight = moments.pool_axis(-2), moments.observed_weight
        overall_rate = overall.mean + safe_divide(smoothing, overall.observed_weight)
        rates = np.where(weight > 0, moments.mean + smoothing / weight, overall_rate)
        return PoissonParameters(np.maximum(rates, 0.0), overall.squared_deviations > 0)

    def compile_terms(self) -> PoissonTerms:
        return PoissonTerms(
            *self.base_fields, self._estimate_parameters(self.moments), self.mean.max(axis=0)
        )

    def iter_leave_one_out_scores(self, dataset: Dataset) -> LogLikelihoodChunks:
        return self.iter_downdated_scores(
            dataset, lambda moments, x: self._estimate_parameters(moments).score_cells(x)
        )


@dataclass(frozen=True, eq=False, repr=False)
class PoissonTerms(DensityTerms):
    parameters: PoissonParameters
    constant_values: Floats  # of the columns that do not vary, (columns,)

    def compute_log_densities(self, frame: Frame) -> Floats:
        _check_counts(frame)
        return self.parameters.score_cells(frame.to_matrix()[:, None].astype(float)).T

    def iter_log_likelihoods(self, frame: Frame, unseen: UnseenLevelCounts) -> LogLikelihoodChunks:
        _check_counts(frame)
        rates, is_varying = self.parameters
        is_zero_rate = (is_varying & (rates == 0)).astype(float)
        log_rates, rates = (
            np.log(np.where(is_varying & (rates > 0), rates, 1.0)),
            rates * is_varying,
        )
        for row_slice, x in frame.iter_numeric_chunks(len(rates), min_rows=64):
            counts = fill_nan_with_zero(x).T
            scores = log_rates @ counts - rates @ is_observed(x).T.astype(float)
            if is_zero_rate.any():
                scores[is_zero_rate @ counts > 0] = -np.inf
            yield row_slice, scores

    def compute_marginal(self, column_index: int) -> Marginal:
        rates = self.parameters.rates[:, column_index]
        if not self.parameters.is_varying[0, column_index]:
            return make_point_mass(self.constant_values[column_index], len(rates))
        counts = np.unique(make_quadrature_grid(rates, np.sqrt(rates + 1)).clip(0).round())
        marginal = discretize_density(counts, _compute_log_pmf(counts, rates[:, None]))
        return (
            marginal
            if len(counts) > 12
            else Marginal(list(map(int, counts)), marginal.probabilities)
        )

    def build_table(self, table_index: int) -> TableData:
        return make_summary_table(
            title=f"{format_label(self.columns[table_index])}: poisson",
            values=[self.parameters.rates[:, table_index]],
            rows=["rate"],
            columns=self.groups,
        )
