"""Detection of target leakage: feature columns that duplicate the groups, weights or folds."""

from collections.abc import Hashable
from itertools import compress
from typing import Any

import numpy as np

from .._core.arrays import Array, Label, Labels, is_observed, sample_row_indices
from .._core.encoding import EncodedColumn, build_index_map
from .._core.errors import InputError
from .columns import Column, get_length, to_encoded_column
from .frame import Frame
from .sources import DataSource

_MIN_CASE_COUNT = 30  # with fewer cases, a column can easily match the groups at random


def check_argument_not_in_frame(
    values: Any, parameter_name: str, source: DataSource, frame: Frame
) -> None:
    """Raise InputError if `values` (groups, weights or folds) came from a column of `frame`."""
    for name in frame.names if source.mapping else ():
        if source.mapping.get(name) is values:
            raise _make_leak_error(parameter_name, name)
    name = getattr(values, "name", None)
    if isinstance(name, Hashable) and name in frame.names and name not in frame.get_token_columns():
        labels = to_encoded_column(values, parameter_name)
        if get_length(labels) == frame.row_count and _is_column_equal(frame, name, labels):
            raise _make_leak_error(parameter_name, name)


def check_target_leaks(frame: Frame, groups: EncodedColumn, column_names: Labels) -> None:
    """Raise InputError if one of the named columns is equal to the groups."""
    for name in column_names:
        if _is_column_equal(frame, name, groups):
            raise _make_leak_error("groups", name)


def _is_column_equal(frame: Frame, column_name: Label, labels: EncodedColumn) -> bool:
    """Return whether a column of `frame` has the same label as `labels` in every row."""
    column = frame.select_columns((column_name,)).encode_columns()[0]
    code_by_level = build_index_map(labels.levels)
    new_codes = [code_by_level.get(level, len(code_by_level)) for level in column.levels]
    return bool(
        (column.recode_levels(new_codes, [*labels.levels, None]).codes == labels.codes).all()
    )


def _make_leak_error(parameter_name: str, column_name: Label) -> InputError:
    return InputError(
        f"The {parameter_name} are also column {column_name!r} of the data, which would be used as "
        f"a feature. Pass the column name instead ({parameter_name}={column_name!r}), or drop the "
        "column."
    )


def find_target_leaks(frame: Frame, groups: EncodedColumn) -> Labels:
    """Return the columns whose observed values map one-to-one to the groups.

    A few rows, then a sample of 1,000, eliminate most columns before all rows are tested.
    """
    if len(groups.levels) < 2 or frame.row_count < max(_MIN_CASE_COUNT, 3 * len(groups.levels)):
        return ()
    candidates = _screen_columns(frame, groups)
    if candidates:
        rows = sample_row_indices(frame.row_count, 1000)
        candidates = _find_one_to_one_columns(
            frame.take_rows(rows).select_columns(candidates), groups.codes[rows], min_count=0
        )
    return (
        _find_one_to_one_columns(frame.select_columns(candidates), groups.codes, _MIN_CASE_COUNT)
        if candidates
        else ()
    )


def _screen_columns(frame: Frame, groups: EncodedColumn) -> Labels:
    """Return the columns that are constant in a few rows of one group and differ in another's."""
    leading_codes = groups.codes[:256]
    modal_code = np.bincount(leading_codes).argmax()
    max_row_count = max(min(16, 10**6 // (len(frame.names) + 1)), 2)
    modal_rows = (leading_codes == modal_code).nonzero()[0][:max_row_count]
    # The last row of the sample belongs to a different group.
    sample = frame.take_rows(
        np.array([*modal_rows.tolist(), (groups.codes != modal_code).argmax()])
    )
    matrix = sample.replace_columns(
        {name: _get_numbers_or_codes(column) for name, column in sample.get_encoded_columns()}
    ).to_matrix()
    minima, maxima = np.fmin.reduce(matrix[:-1]), np.fmax.reduce(matrix[:-1])
    return tuple(compress(frame.names, (~(minima < maxima) & (minima != matrix[-1])).tolist()))


def _find_one_to_one_columns(frame: Frame, group_codes: Array, min_count: int) -> Labels:
    return tuple(
        name
        for name, column in zip(frame.names, frame.get_columns())
        if _is_one_to_one(_get_numbers_or_codes(column), group_codes, min_count)
    )


def _get_numbers_or_codes(column: Column) -> Array:
    """Return a numeric column itself, or an encoded column's codes with NaN for missing values."""
    return (
        np.where(column.codes < 0, np.nan, column.codes)
        if isinstance(column, EncodedColumn)
        else column
    )


def _is_one_to_one(values: Array, group_codes: Array, min_count: int) -> bool:
    """Return whether observed `values` and `group_codes`, both (row_count,), are in bijection.

    A positive `min_count` also requires that many observed values, in at least two groups.
    """
    observed_mask = is_observed(values)
    values, group_codes = values[observed_mask], group_codes[observed_mask]
    observed_groups, first_rows = np.unique(group_codes, return_index=True)
    value_by_group = np.zeros(group_codes.max(initial=0) + 1, values.dtype)
    value_by_group[observed_groups] = values[first_rows]
    return (
        (not min_count or (len(values) >= min_count and len(observed_groups) > 1))
        and bool((values == value_by_group[group_codes]).all())
        and len(np.unique(values[first_rows])) == len(observed_groups)
    )
