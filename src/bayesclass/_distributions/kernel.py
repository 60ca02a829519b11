"""Kernel naive Bayes: a kernel density estimate for each column and group."""

import itertools
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, starmap
from typing import ClassVar, Self

import numpy as np

from .._core.arrays import Array, Floats, Labels, is_observed, split_rows_by_code
from .._core.formatting import format_label
from .._decisions.table_data import TableData, make_summary_table
from .._inputs.dataset import Dataset
from .._inputs.frame import Frame
from .._inputs.magnitude import check_magnitude
from .._terms.density import DensityTerms, check_overflow, discretize_density, make_point_mass
from .._terms.encoders import make_consecutive_slices
from .._terms.specification import ModelSpecification
from .._terms.term_set import LogLikelihoodChunks, Marginal, UnseenLevelCounts
from .gaussian import NormalParameters
from .kernel_density import KernelDensity, WeightedSample
from .moments import MomentDistribution, compute_moments, merge_moments


@dataclass(frozen=True, eq=False, repr=False)
class KernelDistribution(MomentDistribution):
    """Adds a WeightedSample for each group and column, concatenated in row-major order."""

    sample_lengths: Array  # (groups, columns)
    values: Floats
    weights: Floats

    @classmethod
    def fit_statistics(cls, dataset: Dataset, specification: ModelSpecification) -> Self:
        rows_by_group = split_rows_by_code(dataset.groups.codes, len(dataset.groups.levels))
        frame, moments = dataset.frame, compute_moments(dataset)
        columns = (
            np.ascontiguousarray(frame.select_columns((name,)).to_matrix()[:, 0], float)
            for name in frame.names
        )
        by_column = [
            [
                WeightedSample.from_values(x[rows], dataset.take_weights(rows))
                for rows in rows_by_group
            ]
            for x in columns
        ]
        return cls(
            frame.names,
            dataset.get_group_labels(),
            specification,
            *moments,
            *_concatenate_samples(list(zip(*by_column))),
        )

    @classmethod
    def merge_statistics(
        cls, parts: list[Self], columns: Labels, groups: Labels, specification: ModelSpecification
    ) -> Self:
        by_cell = defaultdict(list)
        for part in parts:
            for cell, sample in zip(
                itertools.product(part.groups, part.columns), chain.from_iterable(part._samples)
            ):
                by_cell[cell].append(sample)
        merged = [[WeightedSample.from_parts(by_cell[g, c]) for c in columns] for g in groups]
        return cls(
            columns,
            groups,
            specification,
            *merge_moments(parts, columns, groups),
            *_concatenate_samples(merged),
        )

    @cached_property
    def _samples(self) -> list[tuple[WeightedSample, ...]]:
        """By group, then by column."""
        samples = (
            WeightedSample(self.values[cell], self.weights[cell])
            for cell in make_consecutive_slices(self.sample_lengths.ravel().astype(int).tolist())
        )
        return list(itertools.batched(samples, len(self.columns), strict=True))

    def compile_terms(self) -> KernelTerms:
        """A group with no observed value takes the column's overall density."""
        mean, variance, is_varying = NormalParameters.from_moments(self.moments)
        densities = []
        for samples, deviations, varies in zip(
            zip(*self._samples), np.sqrt(variance.T), is_varying[0]
        ):
            filled = [
                x if len(x.values) else WeightedSample.from_parts(samples)
                for x in samples
                if varies
            ]
            densities.append(list(map(KernelDensity.from_sample, filled, deviations)))
        return KernelTerms(*self.base_fields, mean, densities)

    def is_consistent(self) -> bool:
        if (self.sample_lengths % 1).any() or self.sample_lengths.sum() != len(self.values):
            return False
        are_sorted = all((np.diff(x.values) > 0).all() for x in chain.from_iterable(self._samples))
        are_totals_valid = np.allclose(
            [[sample.weights.sum() for sample in samples] for samples in self._samples],
            self.observed_weight,
            atol=0,
        )
        return super().is_consistent() and are_sorted and are_totals_valid


def _concatenate_samples(
    samples: Sequence[Sequence[WeightedSample]],
) -> tuple[Array, Floats, Floats]:
    values, weights = zip(*chain.from_iterable(samples))
    return (
        np.array([[len(sample.values) for sample in row] for row in samples]),
        np.concatenate(values),
        np.concatenate(weights),
    )


@dataclass(frozen=True, eq=False, repr=False)
class KernelTerms(DensityTerms):
    HYPERPARAMETERS: ClassVar = ("kernel_shrink",)

    mean: Floats  # (groups, columns)
    densities: Sequence[Sequence[KernelDensity]]  # by column, then group; none if it is constant

    def _score_column(self, column_index: int, x: Array) -> Floats:
        """Return log-densities, (groups, cases), with zero for a missing value."""
        scores, has_value = np.zeros((len(self.groups), len(x))), is_observed(x)
        rows = slice(None) if has_value.all() else has_value.nonzero()[0]
        values = x[rows].astype(float)
        if densities := self.densities[column_index]:
            scores[:, rows] = self._shrink_to_overall(
                log_densities=np.array(
                    [density.interpolate_log_density(values) for density in densities]
                ),
                weight=self.observed_weight[:, column_index, None],
            )
        return scores

    def _shrink_to_overall(self, log_densities: Floats, weight: Floats) -> Floats:
        """Return log((weight * density + shrink * overall density) / (weight + shrink)).

        This bounds the likelihood ratio, which Gaussian tails let one outlier make infinite.
        """
        if not (shrink := self.specification.hyperparameters.kernel_shrink):
            return log_densities
        log_masses = log_densities + np.log(weight)
        max_log_mass = log_masses.max(axis=0)
        masses = np.exp(log_masses - max_log_mass)
        overall = masses.sum(axis=0) / weight.sum()
        return np.asarray(max_log_mass + np.log((masses + shrink * overall) / (weight + shrink)))

    def iter_log_likelihoods(self, frame: Frame, unseen: UnseenLevelCounts) -> LogLikelihoodChunks:
        check_magnitude(frame)
        for row_slice, x in frame.iter_numeric_chunks(
            min_rows=min(1 << 16, (1 << 22) // len(self.groups))
        ):
            scores = np.zeros((len(self.groups), len(x)))
            for column_index, values in enumerate(x.T):
                scores += self._score_column(column_index, values)
            yield row_slice, check_overflow(scores, frame, row_slice)

    def compute_log_densities(self, frame: Frame) -> Floats:
        return np.array(list(starmap(self._score_column, enumerate(frame.to_matrix().T))))

    def build_table(self, table_index: int) -> TableData:
        bandwidths = [x.bandwidth for x in self.densities[table_index]] or [0] * len(self.groups)
        return make_summary_table(
            title=f"{format_label(self.columns[table_index])}: kernel",
            values=[self.observed_weight[:, table_index], self.mean[:, table_index], bandwidths],
            rows=["cases", "mean", "bandwidth"],
            columns=self.groups,
        )

    def compute_marginal(self, column_index: int) -> Marginal:
        """Discretize in quarters of a bandwidth, within four bandwidths of each center."""
        if not self.densities[column_index]:
            return make_point_mass(float(self.mean[0, column_index]), len(self.groups))
        grids = [
            origin + bandwidth / 4 * np.unique(np.add.outer((centers * 4).round(), range(-16, 17)))
            for origin, bandwidth, centers, _ in self.densities[column_index]
        ]
        points = np.unique(np.concatenate(grids))
        points = points[:: len(points) // 2000 + 1]
        return discretize_density(points, self._score_column(column_index, points))
