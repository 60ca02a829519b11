"""ScatterMatrices: the sufficient statistics of a multivariate normal distribution by group."""

from collections.abc import Callable, Iterable
from typing import NamedTuple, Self

import numpy as np

from .._core.arrays import Floats, Labels, is_observed, make_chunk_slices, split_rows_by_code
from .._core.encoding import get_indices
from .._core.errors import check_cell_count
from .._inputs.dataset import Dataset
from .._inputs.frame import Frame
from .distribution import Distribution


class ScatterMatrices(NamedTuple):
    """Statistics of the complete cases."""

    weight: Floats  # (groups,)
    mean: Floats  # (groups, columns)
    scatter: Floats  # sum(w * outer(x - mean, x - mean)), (groups, columns, columns)

    @classmethod
    def _allocate_zeros(cls, group_count: int, column_count: int) -> Self:
        check_cell_count(
            group_count * column_count**2, "A joint block's covariances", "Join fewer columns."
        )
        shape = group_count, column_count
        return cls(np.zeros(group_count), np.zeros(shape), np.zeros((*shape, column_count)))

    def _add_batch(self, group: int, weight: float, mean: Floats, scatter: Floats) -> None:
        """Update one group in place, by the pairwise formula of Chan et al. (1979)."""
        previous_weight, delta = self.weight[group], mean - self.mean[group]
        self.weight[group] += weight
        self.mean[group] += delta * (weight / self.weight[group])
        between = np.outer(delta * (previous_weight * weight / self.weight[group]), delta)
        self.scatter[group] += scatter + between

    @classmethod
    def from_dataset(cls, dataset: Dataset, to_matrix: Callable[[Frame], Floats]) -> Self:
        """Accumulate over chunks of cases, which `to_matrix` converts to (cases, columns)."""
        group_count, column_count = len(dataset.groups.levels), len(dataset.frame.names)
        totals = cls._allocate_zeros(group_count, column_count)
        for group, rows in enumerate(split_rows_by_code(dataset.groups.codes, group_count)):
            for row_slice in make_chunk_slices(len(rows), column_count, min_rows=2048):
                chunk = dataset.take_rows(rows[row_slice])
                x, weights = to_matrix(chunk.frame), chunk.get_case_weights()
                if not (has_value := is_observed(x)).all():
                    x, weights = x[has_value.all(axis=1)], weights[has_value.all(axis=1)]
                if len(x):
                    mean = x[0] + weights @ (x - x[0]) / weights.sum()
                    deviations = (x - mean) * np.sqrt(weights)[:, None]
                    totals._add_batch(group, weights.sum(), mean, deviations.T @ deviations)
        return totals

    @classmethod
    def from_parts(
        cls, parts: Iterable[tuple[Distribution, ScatterMatrices]], columns: Labels, groups: Labels
    ) -> Self:
        """Merge distributions' matrices. One that lacks a column has no complete cases."""
        totals = cls._allocate_zeros(len(groups), len(columns))
        for distribution, part in parts:
            if len(distribution.columns) == len(columns):
                order = get_indices(distribution.columns, columns)
                group_indices = get_indices(groups, distribution.groups)
                for index in part.weight.nonzero()[0]:
                    totals._add_batch(
                        group=group_indices[index],
                        weight=part.weight[index],
                        mean=part.mean[index, order],
                        scatter=part.scatter[index].take(order, axis=0).take(order, axis=1),
                    )
        return totals

    def is_consistent(self) -> bool:
        is_symmetric = abs(self.scatter - self.scatter.mT).max() <= abs(self.scatter).max() * 1e-9
        return bool(is_symmetric and (self.scatter.diagonal(axis1=1, axis2=2) >= 0).all())
