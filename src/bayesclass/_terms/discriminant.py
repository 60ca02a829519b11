"""A tuned model's Gaussian block: linear and quadratic discriminant analysis as two terms.

They capture signal that is spread over many correlated measurements, which no small table can.
Student-t tails keep one outlier from giving overwhelming evidence.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Self, cast

import numpy as np

from .._core.arrays import (
    Array,
    Floats,
    Label,
    fill_nan_with_zero,
    is_observed,
    safe_divide,
    split_rows_by_code,
)
from .._core.formatting import format_label
from .._core.hashing import factorize_rows
from .._decisions.table_data import TableData, make_summary_table
from .._inputs.frame import Frame
from .multivariate_normal import build_normal_rows, marginalize_missing
from .specification import DISCRIMINANT_TYPES, FeatureTransform, TermType, TuningResult
from .term_set import Contribution, TermLogLikelihoods, TermSet, UnseenLevelCounts, center_and_clip

DEGREES_OF_FREEDOM = 20.0  # of the Student-t tails


class FeatureScaler(NamedTuple):
    """Applies FeatureTransforms, then min-max scales to [-0.5, 0.5]. Arrays are (columns, 1)."""

    low: Floats
    high: Floats
    log_columns: Array  # the indices of the columns that are logged, which `offset` belongs to
    offset: Floats
    midpoint: Floats
    width: Floats

    @classmethod
    def from_transforms(cls, transforms: Mapping[Label, FeatureTransform]) -> Self:
        low, high, offset = np.array(list(transforms.values()), float).T[:, :, None]
        log_columns = np.flatnonzero(is_observed(offset))
        bounds = np.array([low, high])
        bounds[:, log_columns] = np.log(bounds[:, log_columns] + offset[log_columns])
        return cls(
            low,
            high,
            log_columns,
            offset=offset[log_columns],
            midpoint=bounds.mean(axis=0),
            width=bounds[1] - bounds[0],
        )

    def transform_values(self, values: Array) -> Floats:
        """Return the scaled `values`, (columns, cases)."""
        z: Floats = np.maximum(values, self.low)
        np.minimum(z, self.high, out=z)
        if len(self.log_columns):
            z[self.log_columns] = np.log(z.take(self.log_columns, axis=0) + self.offset)
        z -= self.midpoint
        z /= self.width
        return z


class DiscriminantParameters(NamedTuple):
    """Along an axis of covariances, the pooled one is first and each group's follows."""

    group_proportions: Floats
    mean: Floats  # (groups, columns)
    covariance: Floats  # (1 + groups, columns, columns)
    whitener: Floats  # the inverse Cholesky factors, likewise
    log_normalizer: Floats  # -log det(covariance) / 2, (1 + groups, 1)
    whitened_means: Floats  # pooled and separate, (2, groups, columns, 1)

    def compute_log_ratios(self, z: Floats, is_missing: Array | None) -> Floats:
        """Return the pooled and separate terms, (2, groups, cases), of scaled values.

        `z` and `is_missing` are (columns, cases); the mask is None if there are no missing values.
        """
        column_count, case_count = z.shape
        if is_missing is not None:
            z = fill_nan_with_zero(z)
        whitened = np.dot(self.whitener.reshape(-1, column_count), z).reshape(
            -1, column_count, case_count
        )
        residuals = np.array(
            [whitened[0] - self.whitened_means[0], whitened[1:] - self.whitened_means[1]]
        )
        squared_distances = np.einsum("tgxc,tgxc->tgc", residuals, residuals)
        log_normalizers, dimension = self.log_normalizer[1:], column_count
        if is_missing is not None:
            log_normalizers = self._marginalize_missing(z, is_missing, squared_distances)
            dimension = column_count - is_missing.sum(axis=0)
        log_densities = np.log(squared_distances + DEGREES_OF_FREEDOM, out=squared_distances)
        log_densities *= -(DEGREES_OF_FREEDOM + dimension) / 2
        log_densities[1] += log_normalizers
        return center_and_clip(log_densities, self.group_proportions)

    def _marginalize_missing(
        self, z: Floats, is_missing: Array, squared_distances: Floats
    ) -> Floats:
        """Update `squared_distances`, and return the separate log normalizers, (groups, cases)."""
        group_count, rows = len(self.mean), np.flatnonzero(is_missing.any(axis=0))
        covariance_indices = [0] * group_count + list(range(1, group_count + 1))
        precision = (self.whitener.mT @ self.whitener)[covariance_indices]
        weighted_residuals = (z[:, rows].T - np.tile(self.mean, (2, 1))[:, None]) @ precision
        distance_decrease, log_determinant = marginalize_missing(
            weighted_residuals, precision, is_missing[:, rows].T
        )
        squared_distances[:, :, rows] -= distance_decrease.reshape(2, group_count, -1)
        log_normalizers = self.log_normalizer[1:].repeat(z.shape[1], axis=1)
        log_normalizers[:, rows] -= log_determinant[group_count:] / 2
        return log_normalizers

    def attribute_to_columns(self, z: Floats) -> Floats:
        """Split both terms by column, (2, columns, groups, cases), by integrated gradients.

        The cases of `z` must have the same missing columns. The path starts at the overall mean;
        for a quadratic, the gradient at its midpoint is exact. The attributions are then rescaled
        to sum to the terms, which the Student-t tails and the clipping make smaller.
        """
        is_missing = np.isnan(z)
        observed = np.flatnonzero(~is_missing[:, 0])
        attributions = np.zeros((2, len(z), len(self.mean), z.shape[1]))
        if not len(observed):
            return attributions
        precision = np.linalg.inv(self.covariance[:, observed][:, :, observed])
        overall_mean = (self.group_proportions @ self.mean)[observed, None]
        midpoint_residuals = (z[observed] + overall_mean) / 2 - self.mean[:, observed, None]
        totals = self.compute_log_ratios(z, is_missing if is_missing.any() else None)
        for term_index, term_precision in enumerate((precision[:1], precision[1:])):
            gradients = term_precision @ midpoint_residuals
            parts = (-(z[observed] - overall_mean) * gradients).transpose(1, 0, 2)
            parts -= (self.group_proportions @ parts)[:, None]
            total, gaussian_total = totals[term_index], parts.sum(axis=0)
            parts *= safe_divide(np.ptp(total, axis=0), np.ptp(gaussian_total, axis=0), 1.0).clip(
                0, 1
            )
            attributions[term_index, observed] = parts + (total - parts.sum(axis=0)) / len(observed)
        return attributions


@dataclass(frozen=True, eq=False, repr=False)
class DiscriminantTerms(TermSet):
    BLOCK_TERM_TYPES: ClassVar = DISCRIMINANT_TYPES

    scaler: FeatureScaler
    parameters: DiscriminantParameters

    def evaluate_terms(self, frame: Frame, unseen: UnseenLevelCounts) -> TermLogLikelihoods:
        z = self.scaler.transform_values(frame.to_matrix(float).T)
        is_missing = np.isnan(z)
        if not np.count_nonzero(is_missing):
            return TermLogLikelihoods(self.parameters.compute_log_ratios(z, None))
        observed_fraction = 1 - is_missing.mean(axis=0, dtype=np.float32)
        return TermLogLikelihoods(
            self.parameters.compute_log_ratios(z, is_missing), np.array([observed_fraction] * 2)
        )

    def iter_contributions(
        self, frame: Frame, term_values: Floats, by_word: bool
    ) -> Iterator[Contribution]:
        z = self.scaler.transform_values(frame.to_matrix(float).T)
        attributions = np.empty((2, len(z), len(self.groups), frame.row_count))
        pattern_codes, representative_rows = factorize_rows(np.isnan(z).T)
        for rows in split_rows_by_code(pattern_codes, len(representative_rows)):
            attributions[..., rows] = self.parameters.attribute_to_columns(z[:, rows])
        for term_index, index in np.ndindex(attributions.shape[:2]):
            yield Contribution(term_index, self.columns[index], attributions[term_index, index])

    def list_tables(self) -> Iterable[tuple[int, Label]]:
        """List the terms that `tune` kept. The names include the type only if it kept both."""
        types = {term.type for term in cast(TuningResult, self.specification.tuning).terms} & set(
            DISCRIMINANT_TYPES
        )
        for index, term_type in enumerate(DISCRIMINANT_TYPES):
            if term_type in types:
                yield index, (*self.columns, term_type.value) if len(types) == 2 else self.columns

    def compute_log_odds_ranges(self, prior: Floats) -> Floats:
        return np.full(2, 1e9)  # ranks first: `tune` keeps the block only for a large gain

    def compute_column_profile(self, column_index: int, values: Floats) -> Floats:
        """Return a column's attribution, (2, groups, values), with the others at their means."""
        parameters = self.parameters
        z = np.tile((parameters.group_proportions @ parameters.mean)[:, None], len(values))
        z[column_index] = self.scaler.transform_values(np.tile(values, (len(z), 1)))[column_index]
        return np.asarray(parameters.attribute_to_columns(z)[:, column_index])

    def build_table(self, table_index: int) -> TableData:
        term_type, scaler = self.terms[list(self.list_tables())[table_index][0]].type, self.scaler
        indices = [0] * len(self.groups) if term_type is TermType.POOLED else slice(1, None)
        covariance = self.parameters.covariance[indices]
        deviation = np.sqrt(covariance.diagonal(axis1=1, axis2=2))
        correlation = covariance / deviation[:, :, None] / deviation[:, None]
        names = list(self.columns)
        for index, offset in zip(scaler.log_columns.tolist(), scaler.offset[:, 0].tolist()):
            names[index] = f"log({format_label(names[index])}{f' + {offset:g}' if offset else ''})"
        rows = build_normal_rows(
            means=dict(zip(names, (self.parameters.mean * scaler.width.T + scaler.midpoint.T).T)),
            columns=tuple(names),
            deviation=deviation * scaler.width.T,
            correlation=correlation,
        )
        return make_summary_table(
            title=f"{format_label(self.columns)}: gaussian, {term_type}",
            values=list(rows.values()),
            rows=rows,
            columns=self.groups,
        )
