"""A joint block of Gaussian columns: quadratic discriminant analysis with shrunk correlations."""

from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import ClassVar, Self

import numpy as np

from .._core.arrays import (
    Array,
    Floats,
    Labels,
    fill_nan_with_zero,
    is_observed,
    safe_divide,
    subtract_with_tolerance,
)
from .._core.errors import InputError, format_values
from .._core.formatting import format_label
from .._decisions.table_data import TableData, make_summary_table
from .._inputs.columns import Column
from .._inputs.dataset import Dataset
from .._inputs.frame import Frame
from .._inputs.magnitude import check_magnitude
from .._terms.density import check_overflow
from .._terms.multivariate_normal import build_normal_rows, marginalize_missing
from .._terms.specification import ModelSpecification, TermType
from .._terms.term_set import (
    LogLikelihoodChunks,
    TermLogLikelihoods,
    UnseenLevelCounts,
    compute_mutual_information,
)
from .distribution import Distribution
from .gaussian import GaussianDistribution, GaussianTerms, NormalParameters, discretize_normal
from .moments import compute_moments, merge_moments
from .scatter_matrices import ScatterMatrices


@dataclass(frozen=True, eq=False, repr=False)
class JointGaussianDistribution(GaussianDistribution):
    """Adds the ScatterMatrices of the complete cases, from which the correlations come."""

    complete_weight: Floats
    complete_mean: Floats
    scatter: Floats

    @classmethod
    def fit_statistics(cls, dataset: Dataset, specification: ModelSpecification) -> Self:
        return cls(
            dataset.frame.names,
            dataset.get_group_labels(),
            specification,
            *compute_moments(dataset),
            *ScatterMatrices.from_dataset(
                dataset, lambda frame: frame.to_matrix().astype(float, copy=False)
            ),
        )

    @classmethod
    def merge_statistics(
        cls, parts: list[Self], columns: Labels, groups: Labels, specification: ModelSpecification
    ) -> Self:
        return cls(
            columns,
            groups,
            specification,
            *merge_moments(parts, columns, groups),
            *ScatterMatrices.from_parts(((x, x._matrices) for x in parts), columns, groups),
        )

    @property
    def _matrices(self) -> ScatterMatrices:
        return ScatterMatrices(self.complete_weight, self.complete_mean, self.scatter)

    def _estimate_correlation(self, scatter: Floats, weight: Floats) -> Floats:
        """Return sample correlations times weight / (weight + shrink), (..., columns, columns)."""
        shrink = self.specification.hyperparameters.gaussian_shrink
        scale = safe_divide(
            np.sqrt(safe_divide(weight, weight + shrink)[:, None]),
            np.sqrt(scatter.diagonal(axis1=1, axis2=2)),
        )
        correlation: Floats = scatter * scale[:, :, None]
        correlation *= scale[:, None]
        diagonal = np.arange(scatter.shape[1])
        correlation[:, diagonal, diagonal] = 1.0
        return correlation

    def compile_terms(self) -> JointGaussianTerms:
        """Raise InputError if some group's covariance is singular."""
        parameters = NormalParameters.from_moments(self.moments)
        hyperparameters, is_varying = self.specification.hyperparameters, parameters.is_varying[0]
        variance, weight = parameters.variance[:, is_varying], self.complete_weight
        scatter = self.scatter[:, is_varying][:, :, is_varying]
        correlation, deviation = self._estimate_correlation(scatter, weight), np.sqrt(variance)
        if pooling := hyperparameters.pooling:  # Friedman's regularized discriminant analysis
            variance_weights = self.moments.degrees_of_freedom[:, is_varying] + 1e-9
            pooled_variance = (variance_weights * variance).sum(axis=0) / variance_weights.sum(
                axis=0
            )
            pooled = self._estimate_correlation(scatter.sum(axis=0)[None], weight.sum()[None])
            deviation = np.sqrt((1 - pooling) * variance + pooling * pooled_variance)
            scale, pooled_scale = (
                np.sqrt(variance) / deviation,
                np.sqrt(pooled_variance) / deviation,
            )
            correlation = (1 - pooling) * correlation * scale[:, :, None] * scale[:, None]
            correlation += pooling * pooled * pooled_scale[:, :, None] * pooled_scale[:, None]
        is_constant = (scatter.diagonal(axis1=1, axis2=2) == 0) & (weight > 0)[:, None]
        try:
            cholesky = np.linalg.cholesky(correlation)
            is_singular = float(cholesky.diagonal(axis1=1, axis2=2).min(initial=1)) < 1e-7
        except np.linalg.LinAlgError:
            is_singular = True
        if is_singular or (is_constant.any() and not hyperparameters.gaussian_shrink):
            raise InputError(
                f"The joint block {format_values(self.columns)} has a singular covariance: in some "
                "group a column is constant or collinear with the others, or there are too few "
                "complete cases. Raise shrink, or join fewer columns."
            )
        return JointGaussianTerms(
            *self.base_fields,
            parameters,
            mean=parameters.mean[:, is_varying],
            deviation=deviation,
            correlation=correlation,
            whitener=np.linalg.inv(cholesky),
        )

    def iter_leave_one_out_scores(self, dataset: Dataset) -> LogLikelihoodChunks:
        """Only a case's true group changes, so only that group's parameters are downdated."""
        if self.specification.hyperparameters.pooling or not self.moments.has_variance().all():
            yield from Distribution.iter_leave_one_out_scores(self, dataset)
            return
        weights = dataset.get_case_weights()
        for row_slice, x in dataset.frame.iter_numeric_chunks(
            max(self.mean.size, len(self.columns) ** 2 // 4), min_rows=1
        ):
            true_codes, scores = dataset.groups.codes[row_slice], self.term_set.score_matrix(x)
            scores[true_codes, np.arange(len(x))] = self._score_downdated(
                x, true_codes, weights[row_slice]
            )
            yield row_slice, scores

    def _score_downdated(self, x: Floats, true_codes: Array, weights: Floats) -> Floats:
        """Return each case's log-density in its true group after a rank-one downdate by that case.

        `x` is (cases, columns). The result is NaN where the downdate is inaccurate or singular.
        """
        has_value = is_observed(x)
        removed_weight, full_weight = (
            weights * has_value.all(axis=1),
            self.complete_weight[true_codes],
        )
        moments, is_accurate = self.moments.remove_cases(x, true_codes, weights)
        weight = subtract_with_tolerance(full_weight, removed_weight)
        downdate = fill_nan_with_zero(x - self.complete_mean[true_codes])
        downdate *= np.sqrt(safe_divide(removed_weight * full_weight, weight))[:, None]
        scatter = self.scatter[true_codes] - downdate[:, :, None] * downdate[:, None]
        full_diagonal = self.scatter.diagonal(axis1=1, axis2=2)[true_codes]
        has_precision = scatter.diagonal(axis1=1, axis2=2) > 1e-4 * full_diagonal
        is_accurate &= (has_precision & moments.has_variance()).all(axis=1)
        if self.specification.hyperparameters.gaussian_shrink < 1e-3:  # it may then be singular
            is_accurate &= weight > 2 * len(self.columns)
        deviation = np.sqrt(moments.squared_deviations / moments.degrees_of_freedom)
        z = np.where(has_value & is_accurate[:, None], (x - moments.mean) / deviation, 0.0)

        # A missing column is marginalized by making it uncorrelated, with a residual of zero.
        correlation = self._estimate_correlation(scatter, weight)
        if not (has_value.all() and is_accurate.all()):
            is_used = has_value[:, :, None] & has_value[:, None] & is_accurate[:, None, None]
            correlation = np.where(is_used, correlation, np.eye(len(self.columns)))
        try:
            cholesky = np.linalg.cholesky(correlation)
        except np.linalg.LinAlgError:
            return np.full(len(x), np.nan)
        for i in range(len(self.columns)):  # forward substitution, vectorized over the cases
            z[:, i] -= np.einsum("cx,cx->c", cholesky[:, i, :i], z[:, :i])
            z[:, i] /= cholesky[:, i, i]
        log_scales = np.log(cholesky.diagonal(axis1=1, axis2=2) * deviation * np.sqrt(2 * np.pi))
        return np.where(
            is_accurate, -np.where(has_value, log_scales + z**2 / 2, 0.0).sum(axis=1), np.nan
        )

    def is_consistent(self) -> bool:
        is_weight_valid = (
            self.complete_weight <= self.observed_weight.min(axis=1) * (1 + 1e-9)
        ).all()
        return super().is_consistent() and bool(is_weight_valid) and self._matrices.is_consistent()


@dataclass(frozen=True, eq=False, repr=False)
class JointGaussianTerms(GaussianTerms):
    """One term for all the columns. The arrays below omit the constant columns."""

    HYPERPARAMETERS: ClassVar = ("gaussian_shrink", "pooling")
    BLOCK_TERM_TYPES: ClassVar = (TermType.JOINT,)

    mean: Floats  # (groups, columns)
    deviation: Floats  # (groups, columns)
    correlation: Floats  # (groups, columns, columns)
    whitener: Floats  # the inverse of the correlation's Cholesky factor

    @cached_property
    def _scoring_arrays(self) -> tuple[Floats, Floats, Floats]:
        """By group: the map that whitens x - mean, the inverse correlation, the log normalizer."""
        log_scales = np.log(
            self.whitener.diagonal(axis1=1, axis2=2) / self.deviation
        ) - 0.5 * np.log(2 * np.pi)
        return (
            self.whitener.mT / self.deviation[:, :, None],
            self.whitener.mT @ self.whitener,
            log_scales.sum(axis=1),
        )

    def score_matrix(self, x: Floats) -> Floats:
        """Return log-densities, (groups, cases), of `x`, (cases, varying columns)."""
        whitening_map, precision, log_normalizer = self._scoring_arrays
        is_missing, residuals = np.isnan(x), x - self.mean[:, None]
        if is_missing.any():
            residuals = fill_nan_with_zero(residuals)
        whitened = residuals @ whitening_map
        scores: Floats = log_normalizer[:, None] - 0.5 * np.einsum(
            "gcx,gcx->gc", whitened, whitened
        )
        if not is_missing.any():
            return scores
        weighted_residuals = (residuals / self.deviation[:, None]) @ precision
        decrease, log_determinant = marginalize_missing(weighted_residuals, precision, is_missing)
        log_scales = np.log(self.deviation * np.sqrt(2 * np.pi))
        scores += log_scales @ is_missing.T + (decrease - log_determinant) / 2
        scores[:, is_missing.all(axis=1)] = 0.0
        return scores

    def iter_log_likelihoods(self, frame: Frame, unseen: UnseenLevelCounts) -> LogLikelihoodChunks:
        is_varying, width = self.parameters.is_varying[0], self.observed_weight.size
        if not is_varying.all():
            check_magnitude(frame)
        for row_slice, x in frame.iter_numeric_chunks(width, min_rows=max(16, 2**18 // width)):
            yield (
                row_slice,
                check_overflow(
                    self.score_matrix(x if is_varying.all() else x[:, is_varying]), frame, row_slice
                ),
            )

    def evaluate_terms(self, frame: Frame, unseen: UnseenLevelCounts) -> TermLogLikelihoods:
        return TermLogLikelihoods(
            np.hstack([scores for _, scores in self.iter_log_likelihoods(frame, unseen)])[None]
        )

    def compute_outcomes(self, column_index: int, case: Frame) -> tuple[Column, Floats] | None:
        """Discretize the conditional normal distribution, given the case's observed columns."""
        is_varying = self.parameters.is_varying[0]
        if not is_varying[column_index]:
            return super().compute_outcomes(column_index, case)
        x, target = (
            case.to_matrix(float)[0, is_varying],
            np.count_nonzero(is_varying[:column_index]),
        )
        observed = np.flatnonzero(is_observed(x))
        target_correlation = self.correlation[:, observed, target]
        observed_correlation = self.correlation[:, observed][:, :, observed]
        slopes = np.linalg.solve(observed_correlation, target_correlation[..., None])[..., 0]
        expected_z = (slopes * ((x - self.mean) / self.deviation)[:, observed]).sum(axis=1)
        mean = self.mean[:, target] + self.deviation[:, target] * expected_z
        marginal = discretize_normal(
            mean, self.deviation[:, target] * np.sqrt(1 - (slopes * target_correlation).sum(axis=1))
        )
        return np.asarray(marginal.points), marginal.probabilities

    def build_table(self, table_index: int) -> TableData:
        rows = build_normal_rows(
            means=dict(zip(self.columns, self.parameters.mean.T)),
            columns=tuple(compress(self.columns, self.parameters.is_varying[0])),
            deviation=self.deviation,
            correlation=self.correlation,
        )
        return make_summary_table(
            f"{format_label(self.columns)}: joint gaussian", list(rows.values()), rows, self.groups
        )

    def compute_information(self, prior: Floats) -> Floats:
        """Estimate it by importance sampling from the groups' mixture, with a fixed seed."""
        group_count, column_count = self.mean.shape
        noise = np.random.default_rng(0).normal(
            size=(group_count, 4000 // group_count + 1, column_count)
        )
        correlated_noise = noise @ np.linalg.cholesky(self.correlation).mT
        samples = self.mean[:, None] + self.deviation[:, None] * correlated_noise
        scores = np.concatenate([self.score_matrix(x) for x in samples], axis=1)
        weights = np.exp(scores - np.logaddexp.reduce(scores))
        return compute_mutual_information(
            (weights / weights.sum(axis=1, keepdims=True))[None], prior
        )
