"""Gaussian kernel density estimation, whose evaluation does not visit every training value.

The values within a quarter of a bandwidth are compressed to two points that match their first three
moments (Gaussian quadrature). The log-density is summed over the nearest of those at lattice
points, and interpolated between them.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from .._core.arrays import Floats, is_observed, make_chunk_slices, safe_divide

_BINS_PER_BANDWIDTH, _LATTICE_PER_BANDWIDTH = 4, 8
_WINDOW_SIZE = 2 * 7 * 2 * _BINS_PER_BANDWIDTH  # points within seven bandwidths on either side


class WeightedSample(NamedTuple):
    """Distinct values in ascending order, with their weights."""

    values: Floats
    weights: Floats

    @classmethod
    def from_values(cls, x: Floats, weights: Floats | None) -> Self:
        has_value = is_observed(x)
        if weights is None:
            values, counts = np.unique(x[has_value], return_counts=True)
            return cls(values, counts.astype(float))
        values, codes = np.unique(x[has_value], return_inverse=True)
        return cls(values, np.bincount(codes, weights[has_value], len(values)).astype(float))

    @classmethod
    def from_parts(cls, parts: Sequence[WeightedSample]) -> Self:
        return cls.from_values(*map(np.concatenate, zip(cls(np.empty(0), np.empty(0)), *parts)))

    def compute_quantile(self, probability: float) -> float:
        """Return Hyndman and Fan's type 7 quantile, extended to weights.

        It is the mean of the quantile function over a window whose weight is one case.
        """
        cumulative_weights = np.concatenate([[0.0], self.weights.cumsum()])
        start = max(cumulative_weights[-1] - 1, 0) * probability
        window = np.diff(cumulative_weights.clip(start, start + 1))
        window[window < 1e-9 * window.max()] = 0  # or rounding would give tied quartiles a range
        if not window.any():  # the total weight is so large that start + 1 == start
            window[cumulative_weights.searchsorted(start, "right") - 1] = 1
        return float(self.values @ (window / window.sum()))


class KernelDensity(NamedTuple):
    """A mixture of unit normals at `centers`, which are in bandwidths from `origin`."""

    origin: float
    bandwidth: float
    centers: Floats
    log_weights: Floats

    @classmethod
    def from_sample(cls, sample: WeightedSample, deviation: float) -> Self:
        """Choose the bandwidth by Silverman's (1986) rule of thumb, ignoring an IQR of zero."""
        origin, total_weight = sample.values[len(sample.values) // 2], sample.weights.sum()
        centered = WeightedSample(sample.values - origin, sample.weights)
        iqr = centered.compute_quantile(0.75) - centered.compute_quantile(0.25)
        scale = min(deviation, iqr / 1.34) if iqr > 0 else deviation
        bandwidth = 0.9 * scale * total_weight**-0.2
        centers, weights = _compress_points(centered.values / bandwidth, sample.weights)
        return cls(
            origin,
            bandwidth,
            centers,
            log_weights=np.log(weights / total_weight) - np.log(bandwidth * np.sqrt(2 * np.pi)),
        )

    def interpolate_log_density(self, x: Floats) -> Floats:
        """Return the log-density, by cubic Hermite interpolation between lattice points."""
        positions = (x - self.origin) * (_LATTICE_PER_BANDWIDTH / self.bandwidth)
        cells = np.floor(positions)
        t, first_cell = positions - cells, cells.min(initial=0)
        if (cell_range := cells.max(initial=0) - first_cell) < len(x):  # avoids a sort
            codes, cells = (
                (cells - first_cell).astype(np.intp),
                first_cell + np.arange(cell_range + 1),
            )
        else:
            cells, codes = np.unique(cells, return_inverse=True)
        nodes, node_indices = np.unique(np.concatenate([cells, cells + 1]), return_inverse=True)
        values, derivatives = self._evaluate_exactly(nodes / _LATTICE_PER_BANDWIDTH)
        f0, f1 = values[node_indices].reshape(2, -1)
        d0, d1 = derivatives[node_indices].reshape(2, -1) / _LATTICE_PER_BANDWIDTH
        log_densities: Floats = (2 * (f0 - f1) + d0 + d1).take(codes)
        for coefficient in 3 * (f1 - f0) - 2 * d0 - d1, d0, f0:  # Horner's method
            log_densities *= t
            log_densities += coefficient.take(codes)
        return log_densities

    def _evaluate_exactly(self, points: Floats) -> tuple[Floats, Floats]:
        """Return the log-density and its derivative, by log-sum-exp over the nearest centers."""
        window = min(_WINDOW_SIZE, len(self.centers))
        starts = (self.centers.searchsorted(points) - window // 2).clip(
            0, len(self.centers) - window
        )
        values, derivatives = np.empty((2, len(points)))
        for chunk in make_chunk_slices(len(points), window):
            neighbors = starts[chunk] + np.arange(window)[:, None]
            distances = self.centers[neighbors] - points[chunk]
            log_terms = self.log_weights[neighbors] - 0.5 * distances**2
            max_terms = log_terms.max(axis=0)
            terms = np.exp(np.maximum(log_terms - max_terms, -100.0))
            sums = terms.sum(axis=0)
            values[chunk] = max_terms + np.log(sums)
            derivatives[chunk] = (terms * distances).sum(axis=0) / sums
        return values, derivatives


def _compress_points(points: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Return two points per bin, which match the bin's weight, mean, variance and third moment."""
    bins = np.floor(points * _BINS_PER_BANDWIDTH)
    if not (bins[2:] == bins[:-2]).any():
        return points, weights
    starts = np.flatnonzero(np.diff(bins, prepend=-np.inf))
    total = np.add.reduceat(weights, starts)
    mean = np.add.reduceat(weights * points, starts) / total
    deviations = points - np.repeat(mean, np.diff(starts, append=len(points)))
    variance = np.add.reduceat(weights * deviations**2, starts) / total
    third_moment = np.add.reduceat(weights * deviations**2 * deviations, starts) / total
    shift = safe_divide(third_moment, 2 * variance)
    half_width = np.sqrt(shift**2 + variance)
    upper_weight = safe_divide(half_width - shift, 2 * half_width, 0.5).clip(0, 1)
    nodes = np.column_stack([mean + shift - half_width, mean + shift + half_width])
    return nodes.ravel(), (
        np.column_stack([1 - upper_weight, upper_weight]) * total[:, None]
    ).ravel()
