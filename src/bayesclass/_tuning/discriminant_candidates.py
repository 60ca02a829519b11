"""The Gaussian block as two candidates, LDA and QDA: its inputs, and its out-of-fold scores."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from math import floor

import numpy as np

from .._core.arrays import Array, Floats, Label, is_observed, make_chunk_slices, safe_divide
from .._core.binning import ValueCounts
from .._distributions.scatter_matrices import ScatterMatrices
from .._distributions.tuned_gaussian import estimate_discriminant
from .._inputs.frame import Frame
from .._inputs.magnitude import MAX_ABS_VALUE
from .._terms.discriminant import FeatureScaler
from .._terms.specification import DISCRIMINANT_TYPES, FeatureTransform, Term
from .candidates import Candidate
from .tuning_set import TuningSet, sum_out_of_fold

_MAX_COLUMNS = 64


def choose_transform(value_counts: ValueCounts) -> FeatureTransform | None:
    """Winsorize at the 0.2% quantiles, and take logarithms if that halves a skewness above 1.

    Returns None for a column that is binary or nearly constant.
    """
    values, counts = value_counts
    if len(values) < 3:
        return None
    cumulative = counts.cumsum()
    low, high = (
        values[cumulative.searchsorted(cumulative[-1] * np.array([0.002, 0.998]))]
        .astype(float)
        .tolist()
    )
    if not high - low > 1e-9 * abs(high) + 1 / MAX_ABS_VALUE:
        return None
    if 0 <= low < high / 2:
        x = np.clip(values, low, high, dtype=float)
        min_positive = float(x[x.searchsorted(0, "right")])
        offset = 0.0 if low else _round_to_scale(min_positive, min_positive)
        skewness = _compute_abs_skewness(x / high, counts)
        if skewness > 1 and _compute_abs_skewness(np.log(x + offset), counts) < skewness / 2:
            return FeatureTransform(
                _round_to_scale(low, min_positive), _round_to_scale(high, high), offset
            )
    return FeatureTransform(
        _round_to_scale(low, high - low), _round_to_scale(high, high - low), None
    )


def _compute_abs_skewness(x: Floats, counts: Floats) -> float:
    proportions = counts / counts.sum()
    centered = x - x @ proportions
    squares = centered * centered
    return float(abs((squares * centered) @ proportions) / (squares @ proportions) ** 1.5)


def _round_to_scale(value: float, scale: float) -> float:
    """Round to about two significant digits of `scale`, so that no case's exact value is saved."""
    return float(round(value, 1 - floor(np.log10(scale / 2))))


def select_discriminant_columns(
    tuning_set: TuningSet,
    transforms: Mapping[Label, FeatureTransform],
    significant: Sequence[Candidate],
) -> dict[Label, FeatureTransform]:
    """Filter the discriminant's columns by univariate gain, missing rate and collinearity.

    It keeps as many as the sample size supports, such that 70% of the cases are complete.
    """
    names = list(transforms)
    max_count = min(
        _MAX_COLUMNS, tuning_set.case_count // 4, int((200_000 / tuning_set.group_count) ** 0.5)
    )
    if len(names) > max_count:  # selecting among insignificant columns would bias the gain upwards
        names = [x.term.columns[0] for x in significant if x.term.columns[0] in transforms][
            :max_count
        ]
    min_count = 2 if tuning_set.group_count == 2 else 1  # for two groups, one column's bins suffice
    if len(names) < min_count:
        return {}
    z = _scale_columns(tuning_set, {name: transforms[name] for name in names})
    has_value = is_observed(z)
    order = np.argsort(-has_value.sum(axis=1), kind="stable")
    complete_proportions = np.logical_and.accumulate(has_value[order]).mean(axis=1)
    indices = np.sort(order[complete_proportions >= 0.7])
    selected = {names[index] for index in indices[_find_independent_columns(z[indices])]}
    return (
        {x: transforms[x] for x in transforms if x in selected}
        if len(selected) >= min_count
        else {}
    )


def _scale_columns(tuning_set: TuningSet, transforms: Mapping[Label, FeatureTransform]) -> Floats:
    """Return the transformed and min-max scaled columns, (columns, cases)."""
    return FeatureScaler.from_transforms(transforms).transform_values(
        tuning_set.dataset.frame.select_columns(tuple(transforms)).to_matrix().T
    )


def _find_independent_columns(z: Floats) -> Array:
    """Return which columns of `z`, (columns, cases), have an R² under 0.998 on the earlier ones.

    The sweep operator gives each residual variance from the complete cases' scatter matrix.
    """
    complete = z[:, is_observed(z).all(axis=0)]
    centered = complete - complete.mean(axis=1, keepdims=True)
    scatter = centered @ centered.T
    total_squares, is_independent = scatter.diagonal().copy(), np.zeros(len(z), bool)
    for i in range(len(z)):
        if scatter[i, i] > 0.002 * total_squares[i]:
            is_independent[i] = True
            scatter -= np.outer(scatter[i], scatter[i] / scatter[i, i])
    return is_independent


def fit_discriminants(
    tuning_set: TuningSet, transforms: Mapping[Label, FeatureTransform]
) -> list[Candidate]:
    """Cross-fit linear and quadratic discriminant analysis, in about five folds."""
    names, case_count = tuple(transforms), tuning_set.case_count
    z = _scale_columns(tuning_set, transforms)
    is_missing = np.isnan(z)
    is_complete: Array = ~np.logical_or.reduce(is_missing)
    first_rows = tuning_set.fold_codes.searchsorted(
        np.arange(0, tuning_set.fold_count, max(tuning_set.fold_count // 5, 1))
    )
    folds = [slice(start, stop) for start, stop in pairwise([*first_rows.tolist(), case_count])]
    scaled = tuning_set.dataset._replace(frame=Frame(names, case_count, np.ascontiguousarray(z.T)))
    by_fold = [ScatterMatrices.from_dataset(scaled.take_rows(x), Frame.to_matrix) for x in folds]
    # Uncentered moments subtract exactly enough, since the scaled values are within 0.5 of zero.
    weights, means, scatters = map(np.array, zip(*by_fold))
    sums = weights[..., None] * means
    squares = scatters + means[..., None] * sums[..., None, :]
    weights, sums, squares = (
        sum_out_of_fold(weights),
        sums.sum(axis=0) - sums,
        squares.sum(axis=0) - squares,
    )
    means = safe_divide(sums, weights[..., None])
    scatters = squares - means[..., None] * sums[..., None, :]
    contrasts = np.empty((2, *tuning_set.targets[1:].shape), np.float32)
    for fold, *statistics in zip(folds, weights, means, scatters):
        parameters = estimate_discriminant(ScatterMatrices(*statistics), 1.0)
        for chunk in make_chunk_slices(
            fold.stop - fold.start, row_width=tuning_set.group_count * len(names) // 64, min_rows=64
        ):
            rows = slice(fold.start + chunk.start, fold.start + chunk.stop)
            scores = parameters.compute_log_ratios(
                z[:, rows], is_missing=None if is_complete[rows].all() else is_missing[:, rows]
            )
            contrasts[..., rows] = tuning_set.compute_contrasts(scores, rows)
    return [
        Candidate(Term(term_type, names), values, None)
        for term_type, values in zip(DISCRIMINANT_TYPES, contrasts)
    ]
