"""dependence: G tests of independence for every pair of columns, overall and within groups."""

from functools import partial
from itertools import combinations
from math import lgamma
from typing import Any

import numpy as np

from .._core.arrays import (
    Array,
    Floats,
    ignore_float_errors,
    is_observed,
    make_chunk_slices,
    safe_divide,
    split_rows_by_code,
)
from .._core.encoding import EncodedColumn
from .._core.errors import InputError
from .._decisions.table_data import make_summary_table
from .._inputs.dataset import Dataset
from .._inputs.frame import Frame
from .._inputs.magnitude import check_magnitude
from .._inputs.sources import is_scalar, open_data
from .._models.options import FitOptions
from .._models.training_data import read_training_data
from .._tables.table import Table, wrap_table

_RESULT_COLUMNS = ("G", "df", "p", "G within", "df within", "p within")
_MAX_LEVELS = 5000  # over all columns


def dependence(data: Any, groups: Any) -> Table:
    """Test each pair of columns for independence, overall and within groups, by G tests.

    Naive Bayes assumes independence within groups, so the first pairs are candidates for `fit`'s
    `joint`. Numeric columns are binned at their quartiles, and each pair uses its complete cases.

    Parameters
    ----------
    data, groups
        As in `fit`.

    Returns
    -------
    Table
        A row per pair, ranked by (G within - df within) / cases, with the G statistic, its degrees
        of freedom and its p-value, overall and within groups. A p-value is NaN below five cases
        per cell.

    Examples
    --------
    >>> coins = {"a": [0, 0, 1, 1] * 10, "b": [0, 1, 0, 1] * 10}
    >>> dependence(coins, ["same", "differ", "differ", "same"] * 10)
    Dependence between columns (G tests), strongest within groups first
          G  df  p  G within  df within  p within
    a, b  0   1  1    55.452          2   9.1e-13
    """
    source = open_data(data)
    # Assume two levels per column, to fail before reading. A scalar `groups` names a column.
    _check_level_count(2 * (len(source.names) - is_scalar(groups)))
    dataset = read_training_data(source, groups, FitOptions()).dataset
    statistics, degrees_of_freedom, case_counts, cell_counts = _run_g_tests(dataset)
    p_values = np.where(
        case_counts >= 5 * cell_counts,
        _compute_chi_square_survival(statistics, degrees_of_freedom),
        np.nan,
    )
    effect_sizes = safe_divide(statistics[1] - degrees_of_freedom[1], case_counts, -np.inf)
    order = np.argsort(-effect_sizes, kind="stable")
    values = np.stack([statistics, degrees_of_freedom, p_values], axis=1).reshape(6, -1).T[order]
    pairs = list(combinations(dataset.frame.names, 2))
    return wrap_table(
        make_summary_table(
            "Dependence between columns (G tests), strongest within groups first",
            values,
            map(pairs.__getitem__, order.tolist()),
            _RESULT_COLUMNS,
        )
    )


@ignore_float_errors
def _run_g_tests(dataset: Dataset) -> tuple[Floats, Floats, Floats, Array]:
    """Return the G statistics, degrees of freedom, complete case counts and cell counts.

    The case counts are (pairs,). The others are (2, pairs): the marginal test, then the test
    conditional on the group.
    """
    frame, group_count = dataset.frame, len(dataset.groups.levels)
    columns = [_encode_or_bin_column(frame.select_columns((name,))) for name in frame.names]
    level_counts = np.array([max(len(column.levels), 1) for column in columns])
    total_levels = int(level_counts.sum())
    _check_level_count(total_levels)
    level_starts = level_counts.cumsum() - level_counts
    codes = np.array([column.codes for column in columns])
    pooled_counts = np.zeros((total_levels, total_levels))
    conditional_g = np.zeros((len(columns), len(columns)))
    for rows in split_rows_by_code(dataset.groups.codes, group_count):
        counts = _count_cooccurrences(codes.take(rows, axis=1), level_counts, level_starts)
        conditional_g += _compute_g_statistics(counts, level_starts)[0]
        pooled_counts += counts
    marginal_g, case_counts = _compute_g_statistics(pooled_counts, level_starts)
    first, second = np.triu_indices(len(columns), 1)
    stratum_counts = np.array([[1], [group_count]])
    return (
        np.array([marginal_g[first, second], conditional_g[first, second]]),
        (stratum_counts * (level_counts[first] - 1) * (level_counts[second] - 1)).astype(float),
        case_counts[first, second],
        stratum_counts * level_counts[first] * level_counts[second],
    )


def _check_level_count(level_count: int) -> None:
    if level_count > _MAX_LEVELS:
        raise InputError(
            f"data has at least {level_count:,} levels over all columns; dependence's limit is "
            f"{_MAX_LEVELS:,}. Select fewer columns, and drop high-cardinality columns."
        )


def _encode_or_bin_column(frame: Frame) -> EncodedColumn:
    """Encode a one-column frame by its levels or, if it is numeric, by its quartile bins."""
    error_context = f"column {frame.names[0]!r}"
    if frame.get_encoded_columns() or frame.find_binary_columns():
        return frame.encode_columns()[0].drop_unused_levels(error_context)
    check_magnitude(frame)
    values = np.ascontiguousarray(frame.to_matrix()[:, 0], float)
    has_value = is_observed(values)
    if not has_value.any():
        return EncodedColumn(np.full(len(values), -1, np.int8), [])
    quartiles = np.quantile(values[has_value], [0.25, 0.5, 0.75])
    codes = sum((values > cut).view(np.int8) for cut in quartiles) - (~has_value).view(np.int8)
    return EncodedColumn(codes, [0, 1, 2, 3]).drop_unused_levels(error_context)


def _count_cooccurrences(codes: Array, level_counts: Array, level_starts: Array) -> Floats:
    """Return the Burt matrix, (levels, levels): the contingency table of every pair of columns.

    `codes` is (columns, cases), with -1 for missing. `level_starts` is each column's first index
    on the axis of all levels.
    """
    total_levels = int(level_counts.sum())
    counts = np.zeros((total_levels, total_levels))
    if total_levels <= 20 * len(codes):  # with few levels, one Gram matrix counts every pair
        column_indices = np.arange(len(codes)).repeat(level_counts)
        level_codes = (np.arange(total_levels) - level_starts[column_indices]).astype(codes.dtype)
        for case_slice in make_chunk_slices(codes.shape[1], total_levels, min_rows=4096):
            one_hot = (
                codes[:, case_slice].take(column_indices, axis=0) == level_codes[:, None]
            ).astype(np.float32)
            counts += one_hot @ one_hot.T
        return counts
    for case_slice in make_chunk_slices(codes.shape[1], len(codes), min_rows=256):
        has_value = codes[:, case_slice] >= 0
        level_indices = codes[:, case_slice] + level_starts[:, None]
        for first_indices, first_has_value in zip(level_indices, has_value):
            np.add.at(
                counts.reshape(-1),
                (first_indices * total_levels + level_indices)[first_has_value & has_value],
                1.0,
            )
    return counts


def _compute_g_statistics(counts: Floats, level_starts: Array) -> tuple[Floats, Floats]:
    """Return G = 2 * sum(observed * log(observed / expected)), and the complete case counts.

    `counts` is a Burt matrix, (levels, levels). Both results are (columns, columns).
    """
    sum_over_levels = partial(np.add.reduceat, indices=level_starts)

    def compute_x_log_x(values: Floats) -> Floats:
        return values * np.log(np.maximum(values, 1.0))

    margins = sum_over_levels(counts, axis=1)
    case_counts = sum_over_levels(margins, axis=0)
    cell_terms = sum_over_levels(sum_over_levels(compute_x_log_x(counts), axis=1), axis=0)
    margin_terms = sum_over_levels(compute_x_log_x(margins), axis=0)
    statistics = 2 * (cell_terms - margin_terms - margin_terms.T + compute_x_log_x(case_counts))
    # A statistic within the rounding error of its terms is zero.
    return np.where(statistics > 1e-14 * compute_x_log_x(case_counts), statistics, 0.0), case_counts


@ignore_float_errors
def _compute_chi_square_survival(statistics: Floats, degrees_of_freedom: Floats) -> Floats:
    """Return P(chi-square > statistic), elementwise.

    This is the regularized upper incomplete gamma function Q(a, x), from its power series for
    x < a + 1 and from its continued fraction otherwise.
    """
    p_values = np.ones(statistics.shape)
    is_positive = (statistics > 0) & (degrees_of_freedom > 0)
    a, x = degrees_of_freedom[is_positive] / 2, statistics[is_positive] / 2
    shapes, inverse_indices = np.unique(a, return_inverse=True)
    prefactor = np.exp(
        a * np.log(x) - x - np.array([lgamma(shape) for shape in shapes])[inverse_indices]
    )
    series, fraction = np.ones(len(a)), np.zeros(len(a))
    for n in range(100 + int(9 * a.max(initial=0) ** 0.5), 0, -1):  # backward recurrence
        series = 1 + series * x / (a + n)
        fraction = n * (a - n) / (x + 2 * n + 1 - a + fraction)
    p_values[is_positive] = np.where(
        x < a + 1, 1 - prefactor * series / a, prefactor / (x + 1 - a + fraction)
    )
    return p_values
