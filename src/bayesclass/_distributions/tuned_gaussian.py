"""The statistics of a tuned model's Gaussian block, and its regularized covariances."""

from dataclasses import dataclass
from typing import Self, cast

import numpy as np

from .._core.arrays import Floats, Labels, safe_divide
from .._inputs.dataset import Dataset
from .._terms.discriminant import DiscriminantParameters, DiscriminantTerms, FeatureScaler
from .._terms.specification import ModelSpecification, TuningResult
from .distribution import Distribution
from .scatter_matrices import ScatterMatrices

_POOLED_PRIOR_STRENGTH = 5.0  # pseudo-count of the pooled covariance in each group's covariance
_DIAGONAL_PRIOR_STRENGTH = 0.3  # pseudo-count, per column, of zero correlation in the pooled one


def estimate_discriminant(matrices: ScatterMatrices, case_weight: float) -> DiscriminantParameters:
    """Estimate the parameters by regularized discriminant analysis (Friedman, 1989).

    A weight of `case_weight` counts as one case. A group without cases takes the overall mean.
    """
    sizes, scatter = matrices.weight / case_weight, matrices.scatter / case_weight
    proportions, column_count = (sizes + 0.5) / (sizes + 0.5).sum(), scatter.shape[1]
    mean = np.where(
        sizes[:, None] > 0, matrices.mean, safe_divide(sizes @ matrices.mean, sizes.sum())
    )
    pooled = scatter.sum(axis=0) / max(sizes.sum() - np.count_nonzero(sizes), 1)
    variances = pooled.diagonal() + 1e-6
    pooled *= sizes.sum() / (sizes.sum() + _DIAGONAL_PRIOR_STRENGTH * column_count)
    np.fill_diagonal(pooled, variances)
    separate = (scatter + _POOLED_PRIOR_STRENGTH * pooled) / (
        sizes[:, None, None] + _POOLED_PRIOR_STRENGTH
    )
    covariance = np.concatenate([pooled[None], separate])
    whitener = np.linalg.inv(np.linalg.cholesky(covariance))
    return DiscriminantParameters(
        proportions,
        mean,
        covariance,
        whitener,
        log_normalizer=np.log(whitener.diagonal(axis1=1, axis2=2)).sum(axis=1, keepdims=True),
        whitened_means=np.array([mean @ whitener[0].T, np.matvec(whitener[1:], mean)])[..., None],
    )


@dataclass(frozen=True, eq=False, repr=False)
class TunedGaussianDistribution(Distribution):
    """The ScatterMatrices of the scaled values. `observed_weight` counts only complete cases."""

    complete_mean: Floats
    scatter: Floats

    @classmethod
    def fit_statistics(cls, dataset: Dataset, specification: ModelSpecification) -> Self:
        scaler = FeatureScaler.from_transforms(cast(TuningResult, specification.tuning).transforms)
        return cls._from_matrices(
            dataset.frame.names,
            dataset.get_group_labels(),
            specification,
            ScatterMatrices.from_dataset(
                dataset, lambda frame: scaler.transform_values(frame.to_matrix().T).T
            ),
        )

    @classmethod
    def merge_statistics(
        cls, parts: list[Self], columns: Labels, groups: Labels, specification: ModelSpecification
    ) -> Self:
        return cls._from_matrices(
            columns,
            groups,
            specification,
            ScatterMatrices.from_parts(((x, x._matrices) for x in parts), columns, groups),
        )

    @classmethod
    def _from_matrices(
        cls,
        columns: Labels,
        groups: Labels,
        specification: ModelSpecification,
        matrices: ScatterMatrices,
    ) -> Self:
        return cls(
            columns,
            groups,
            specification,
            observed_weight=matrices.weight[:, None].repeat(len(columns), axis=1),
            complete_mean=matrices.mean,
            scatter=matrices.scatter,
        )

    @property
    def _matrices(self) -> ScatterMatrices:
        return ScatterMatrices(self.observed_weight[:, 0], self.complete_mean, self.scatter)

    def compile_terms(self) -> DiscriminantTerms:
        tuning = cast(TuningResult, self.specification.tuning)
        return DiscriminantTerms(
            *self.base_fields,
            scaler=FeatureScaler.from_transforms(tuning.transforms),
            parameters=estimate_discriminant(self._matrices, tuning.case_weight),
        )

    def is_consistent(self) -> bool:
        weight = self.observed_weight
        is_semidefinite = (
            np.linalg.eigvalsh(self.scatter).min(axis=1) >= -1e-9 * weight[:, 0]
        ).all()
        is_scaled = (
            abs(self.complete_mean).max() <= 1
            and (abs(self.scatter) <= 4 * weight[..., None]).all()
        )
        return self._matrices.is_consistent() and bool(is_semidefinite and is_scaled)
