"""Conversion of prediction input, either a single case or a batch, to a Frame."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .._core.arrays import MAX_EXACT_INTEGER, Labels
from .._core.encoding import EncodedColumn
from .._core.errors import InputError, format_values
from .columns import Column, to_column
from .dataframe_adapters import is_library_instance, is_sparse
from .frame import Frame
from .sources import check_columns, is_scalar, open_data, open_dict_rows, open_texts
from .tokenization import TextColumns, TokenCounts, to_token_counts

# Shared by all single-case Frames, to avoid an allocation per column.
_SINGLE_CASE_CODES = np.zeros(1, np.int8)
_SINGLE_CASE_ABSENT_MASK = np.ones(1, bool)


def read_prediction_data(
    data: Any,
    column_names: Labels,
    optional_columns: Labels | None = (),
    text_columns: TextColumns = frozendict(),
) -> tuple[Frame, Any]:
    """Return a Frame of the named columns of a single case or a batch, and its row labels.

    `data` may also contain `optional_columns`, or any column if that is None. `text_columns` are
    converted to token counts.
    """
    if isinstance(data, str):
        data = [data]
    if len(column_names) == len(text_columns) == 1 and not _is_pandas_row(data, column_names):
        data = open_texts(data, column_names[0]) or data
    if not isinstance(data, np.ndarray):
        if _is_pandas_row(data, column_names):
            data = {name: data[name] for name in column_names}
        if _is_single_case(data, column_names, text_columns):
            _check_keys([data], column_names, optional_columns)
            return _read_single_case(data, column_names, text_columns), range(1)
        if type(data) in (list, tuple) and data and all(isinstance(row, Mapping) for row in data):
            _check_keys(data, column_names, optional_columns)
            data = open_dict_rows(data, column_names)
    source = open_data(data)
    row_labels = range(source.row_count) if source.pandas_index is None else source.pandas_index
    if source.names != column_names:
        if source.row_count == 0 and not source.has_names:
            source = open_dict_rows([], column_names)
        else:
            check_columns(source, column_names, optional_columns)
    return source.read_columns(column_names, text_columns), row_labels


def _is_pandas_row(data: Any, column_names: Labels) -> bool:
    """Return whether `data` is a pandas Series whose index contains every column name."""
    return is_library_instance(data, "pandas", "Series") and all(
        isinstance(name, str | tuple) and name in data.index for name in column_names
    )


def _is_single_case(data: Any, column_names: Labels, text_columns: TextColumns) -> bool:
    """Return whether `data` maps column names to one case's values, rather than to columns."""
    if not isinstance(data, Mapping) or is_sparse(data):
        return False
    if set(map(type, data.values())) <= {str, int, float}:
        return True
    values = [data[name] for name in column_names if name in data and name not in text_columns]
    texts = [data[name] for name in text_columns if name in data]
    if values or not texts:  # if these are scalars, a list in a text column is one case's tokens
        return all(map(is_scalar, values or data.values()))
    return all(is_scalar(text) or isinstance(text, Mapping) for text in texts)


def _read_single_case(
    case: Mapping[Any, Any], column_names: Labels, text_columns: TextColumns
) -> Frame:
    """Return a one-row Frame.

    Built-in numbers and strings bypass `to_column`, because a server may predict case by case.
    """
    values = [case.get(name, np.nan) for name in column_names]
    absent_masks = {name: _SINGLE_CASE_ABSENT_MASK for name in column_names if name not in case}
    if not text_columns and all(isinstance(value, float) for value in values):
        return Frame(column_names, 1, np.array([values]), absent_masks=absent_masks)
    columns: list[Column | TokenCounts] = []
    for name, value in zip(column_names, values):
        if name in text_columns:
            columns.append(to_token_counts([value], f"column {name!r}", text_columns[name]))
        elif type(value) is str and value:
            columns.append(EncodedColumn(_SINGLE_CASE_CODES, [value]))
        elif type(value) is float or (type(value) is int and abs(value) < MAX_EXACT_INTEGER):
            columns.append(np.array((value,)))
        else:
            columns.append(to_column([value], f"column {name!r}"))
    return Frame(column_names, 1, columns, absent_masks=absent_masks)


def _check_keys(
    cases: Sequence[Any], column_names: Labels, optional_columns: Labels | None
) -> None:
    """Raise InputError if a case lacks a column and has an unknown key, which is likely a typo."""
    expected_keys = set(column_names)
    for row, case in enumerate(cases if optional_columns is not None else ()):
        if not case.keys() >= expected_keys and (
            unknown_keys := case.keys() - expected_keys - set(optional_columns or ())
        ):
            error_context = "The case" if len(cases) == 1 else f"Row {row}"
            raise InputError(
                f"{error_context} has {format_values(sorted(unknown_keys, key=repr))}, which is "
                "not among the model's columns, and lacks "
                f"{format_values(name for name in column_names if name not in case)}. Correct the "
                "key, or pass None for a missing value."
            )
