"""Detection of sentinel values, such as -999, that stand for a missing measurement."""

from itertools import compress

import numpy as np

from .._core.arrays import (
    Floats,
    Label,
    Labels,
    fill_nan_with_zero,
    ignore_float_errors,
    is_observed,
    sample_row_indices,
)
from .._core.binning import count_values
from .._core.errors import emit_data_warning
from .._distributions.moments import MomentDistribution
from .._distributions.schema import NUMERIC_KINDS
from .._inputs.dataset import Dataset
from .._inputs.frame import Frame
from .._terms.specification import ModelSpecification
from .fitted_model import FittedModel

_NINES = [10.0**digits - offset for digits in range(2, 10) for offset in (1, 0.1, 0.01)]
_SENTINELS = frozenset([-9.0, *_NINES, *(-nines for nines in _NINES)])
_MAX_SCANNED_CELLS = 250_000


@ignore_float_errors
def warn_sentinel_values(
    dataset: Dataset, specification: ModelSpecification, model: FittedModel | None = None
) -> None:
    """Warn about a sentinel that is an outlier in its column. A `model` saves a full scan."""
    frame = dataset.frame.select_columns(specification.get_columns(*NUMERIC_KINDS))
    if model is not None and frame.row_count * len(frame.names) > _MAX_SCANNED_CELLS:
        frame = frame.select_columns(_screen_by_sample(frame, model))
    if not frame.names or frame.is_sparse:
        return
    candidates: dict[Label, None] = {}
    for _, x in frame.iter_numeric_chunks():
        if np.fmin.reduce(x, None) > -9 and np.fmax.reduce(x, None) < 99:  # faster than by column
            continue
        for extremes in np.fmin.reduce(x).tolist(), np.fmax.reduce(x).tolist():
            if not _SENTINELS.isdisjoint(extremes):
                candidates |= {
                    name: None for name, value in zip(frame.names, extremes) if value in _SENTINELS
                }
    for name in candidates:
        values = count_values(
            frame.select_columns((name,)).to_matrix()[:, 0].astype(float), None
        ).values
        if outliers := [
            *_find_upper_sentinels(-values[::-1], -1),
            *_find_upper_sentinels(values, 1),
        ]:
            emit_data_warning(
                f"column {name!r}: {' and '.join(f'{x:g}' for x in sorted(outliers))} lies far "
                "from the other values, and is likely a code for missing. If so, replace it with "
                "NaN."
            )


def _find_upper_sentinels(values: Floats, sign: int) -> list[float]:
    """Return the outliers atop ascending `values`, times `sign`, if the largest is a sentinel.

    Up to two other values may accompany it, as 998 does 999.
    """
    if sign * values[-1] not in _SENTINELS:
        return []
    ordinary = values[~np.isin(sign * values, list(_SENTINELS))]
    for extra_count in range(min(2, len(ordinary) // 5), -1, -1):
        inliers = ordinary[: len(ordinary) - extra_count]
        larger = values[values > inliers[-1]] if len(inliers) > 1 else ()
        outliers = [
            x for x in larger if x - inliers[-1] > inliers[-1] - inliers[min(extra_count, 1)]
        ]
        if outliers and set(ordinary[len(inliers) :]) <= set(outliers):
            return [sign * x for x in outliers]
    return []


def _screen_by_sample(frame: Frame, model: FittedModel) -> Labels:
    """Return the columns where a sample has a sentinel, or far less than the fitted variance."""
    sample_size = min(512, max(_MAX_SCANNED_CELLS // len(frame.names), 32))
    x = frame.take_rows(sample_row_indices(frame.row_count, sample_size)).to_matrix().astype(float)
    observed_counts = is_observed(x).sum(axis=0)
    deviations = fill_nan_with_zero(x - fill_nan_with_zero(x).sum(axis=0) / observed_counts)
    bounds = (deviations**2).sum(axis=0) / observed_counts * (1 + 8 / np.sqrt(observed_counts))
    max_variances = dict(zip(frame.names, bounds.tolist()))
    has_sentinel = np.isin([np.fmin.reduce(x), np.fmax.reduce(x)], list(_SENTINELS)).any(axis=0)
    candidates = set(compress(frame.names, has_sentinel))
    for distribution in model.distributions:
        if isinstance(distribution, MomentDistribution):
            overall = distribution.moments.pool_axis(0)
            variances = (overall.squared_deviations / overall.observed_weight)[0].tolist()
            candidates.update(
                name
                for name, variance in zip(distribution.columns, variances)
                if not variance <= max_variances[name]
            )
    return tuple(name for name in frame.names if name in candidates)
