"""DataSource: any supported container as named columns, which are converted only on request."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from itertools import chain
from math import isnan
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from .._core.arrays import Array, Label, Labels, make_chunk_slices
from .._core.encoding import EncodedColumn, get_indices
from .._core.errors import InputError, format_value, format_values
from .._core.label_normalization import are_numeric_strings
from .._core.sign_patterns import get_pattern_length, is_sign_pattern, split_signs
from .columns import Column, fill_masked_values, get_length, mask_missing_tokens, to_column
from .dataframe_adapters import (
    are_exact_integers,
    check_materialized,
    get_arrow_index_columns,
    get_frame_column_names,
    get_frame_columns,
    get_pandas_index,
    get_shared_index,
    is_sparse,
)
from .frame import Frame
from .tokenization import TextColumns, TokenCounts, to_token_counts

SPARSE_WORDS_MESSAGE = "kinds: a sparse matrix holds counts; expected 'multinomial', got 'words'."


class DataSource(NamedTuple):
    """Input data whose column names are known but whose values are not yet converted."""

    names: Labels
    row_count: int
    fetch_columns: Callable[[Sequence[int]], Any] | None  # column indices -> unconverted columns
    matrix: Any = None  # replaces `fetch_columns` if the data are one numeric matrix
    pandas_index: Any = None
    has_names: bool = True  # False if `names` are only the column indices
    index_columns: Labels = ()  # the columns that are known to store a row index
    mapping: Mapping[Any, Any] = frozendict()  # the user's data, if they are a dict of columns
    absent_masks: Mapping[Label, Array] = frozendict()  # see Frame

    def read_columns(self, names: Labels, text_columns: TextColumns = frozendict()) -> Frame:
        """Return a Frame of the named columns, which must exist, tokenizing `text_columns`."""
        if self.fetch_columns is None:
            frame = Frame(self.names, self.row_count, self.matrix).select_columns(names)
        else:
            raw_columns = self.fetch_columns(get_indices(self.names, names))
            if isinstance(raw_columns, list):
                return self._convert_columns(names, raw_columns, text_columns)
            frame = Frame(names, self.row_count, raw_columns)
        if text_columns and frame.is_sparse:
            raise InputError(SPARSE_WORDS_MESSAGE)
        return (
            self._convert_columns(names, frame.get_columns(), text_columns)
            if text_columns
            else frame
        )

    def _convert_columns(
        self, names: Labels, raw_columns: Sequence[Any], text_columns: TextColumns
    ) -> Frame:
        columns: list[Column | TokenCounts] = []
        for name, values in zip(names, raw_columns):
            error_context = f"column {name!r}"
            column = (
                to_token_counts(values, error_context, text_columns[name])
                if name in text_columns
                else to_column(values, error_context)
            )
            length = len(column) if isinstance(column, TokenCounts) else get_length(column)
            if length != self.row_count:
                raise InputError(
                    f"{error_context} has {length} values but the first column has "
                    f"{self.row_count}. Pass one value per case, with None for a missing value."
                )
            columns.append(column)
        return Frame(names, self.row_count, columns, absent_masks=self.absent_masks)


def check_columns(
    source: DataSource, required_columns: Labels, optional_columns: Labels | None
) -> None:
    """Raise InputError if `source` lacks a required column or has unexpected unnamed columns.

    If `optional_columns` is None, any additional column is accepted.
    """
    source_columns = set(source.names)
    if absent_columns := [name for name in required_columns if name not in source_columns]:
        hint = "Columns match by name" if source.has_names else "Unnamed columns are 0, 1, ..."
        raise InputError(
            f"The data lack the column {format_values(absent_columns)}. {hint}; got "
            f"{format_values(source.names)}. Pass one row per case, with None for a missing value."
        )
    if (
        not source.has_names
        and optional_columns is not None
        and not source_columns <= {*required_columns, *optional_columns}
    ):
        raise InputError(
            f"The data have {len(source_columns)} unnamed columns; expected "
            f"{len(required_columns)} ({format_value(required_columns)}). Pass only those columns."
        )


def open_data(data: Any) -> DataSource:
    """Return a DataSource for any supported container.

    A flat sequence becomes one column, or one column per sign if it holds sign patterns.
    """
    source = open_columns(data)
    if source is not None:
        return source
    column = to_column(data, "data")
    row_count, pandas_index = get_length(column), get_pandas_index(data)
    if isinstance(column, EncodedColumn) and _has_sign_patterns(column):
        patterns = mask_missing_tokens(column).drop_unused_levels("data")
        if sign_count := get_pattern_length(patterns, "data"):
            return _open_column_list(
                None, split_signs(patterns, sign_count), row_count, pandas_index
            )
    name = getattr(data, "name", None)
    return _open_column_list([name] if name else None, [column], row_count, pandas_index)


def open_texts(data: Any, column_name: Label) -> DataSource | None:
    """Return a one-column DataSource for a flat sequence of documents, or None for other data.

    A document is a string, a list of tokens or a dict of token counts.
    """
    if (
        isinstance(data, Mapping | DataSource | str)
        or get_frame_column_names(data) is not None
        or is_sparse(data)
    ):
        return None
    check_materialized(data)
    field_names = getattr(getattr(data, "dtype", None), "names", None)
    if getattr(data, "ndim", 1) != 1 or field_names or is_scalar(data):
        return None
    documents = data if hasattr(data, "__len__") else list(data)
    first_document = next(iter(documents), None)
    if isinstance(first_document, Mapping) and not all(
        isinstance(value, Real) for value in first_document.values()
    ):
        return None  # a case with named columns, not token counts
    return _open_column_list([column_name], [documents], len(documents), get_pandas_index(data))


def _has_sign_patterns(column: EncodedColumn) -> bool:
    """Return whether `column` holds sign patterns, rather than numbers with "-" for missing."""
    return any(
        isinstance(level, str) and is_sign_pattern(level.strip()) for level in column.levels
    ) and not are_numeric_strings(column.levels, None)


def open_columns(data: Any) -> DataSource | None:
    """Return a DataSource for tabular data, in columns or in rows, or None for a flat sequence."""
    if isinstance(data, np.ndarray):
        return _open_array(data)
    if isinstance(data, DataSource):
        return data
    if isinstance(data, list | tuple):
        return _open_rows(data)
    if (names := get_frame_column_names(data)) is not None:
        return DataSource(
            _validate_column_names(names),
            len(data),
            partial(get_frame_columns, data),
            pandas_index=get_pandas_index(data),
            index_columns=get_arrow_index_columns(data),
        )
    if is_sparse(data):
        if data.ndim != 2 or data.dtype.kind not in "biuf":
            raise InputError(
                "A sparse matrix must be 2-D (cases x columns) with a real dtype; got shape "
                f"{data.shape} and dtype {data.dtype}."
            )
        return _open_matrix(data.tocsr())
    if isinstance(data, Mapping):  # after is_sparse, because a DOK matrix is also a dict
        return _open_mapping(data)
    return None


def is_scalar(value: Any) -> bool:
    """Return whether `value` is a single value rather than a column. A string is a scalar."""
    return isinstance(value, str | bytes) or not isinstance(value, Iterable)


def _normalize_column_name(name: Any) -> Label:
    if isinstance(name, np.generic):
        name = name.item()
    return "nan" if isinstance(name, float) and isnan(name) else name  # NaN never equals itself


def _validate_column_names(names: Iterable[Any]) -> Labels:
    """Return `names` as Python values; raise InputError for duplicates."""
    labels = tuple(name if type(name) is str else _normalize_column_name(name) for name in names)
    if len(set(labels)) < len(labels):
        duplicates = [name for name, count in Counter(labels).items() if count > 1]
        raise InputError(
            f"More than one column is named {format_values(duplicates)}. Rename or drop the "
            "duplicates."
        )
    return labels


def _open_column_list(
    names: Any, columns: Sequence[Any], row_count: int, pandas_index: Any = None
) -> DataSource:
    """Return a DataSource over `columns`, which are named 0, 1, ... if `names` is None."""
    return DataSource(
        tuple(range(len(columns))) if names is None else _validate_column_names(names),
        row_count,
        lambda indices: [columns[index] for index in indices],
        pandas_index=pandas_index,
        has_names=names is not None,
    )


def _open_matrix(matrix: Any) -> DataSource:
    return DataSource(
        names=tuple(range(matrix.shape[1])),
        row_count=matrix.shape[0],
        fetch_columns=None,
        matrix=matrix,
        has_names=False,
    )


def _open_array(data: Array) -> DataSource | None:
    """Open a structured array, a 2-D array or an object array of rows; otherwise return None."""
    if field_names := data.dtype.names:
        return _open_column_list(field_names, [data[name] for name in field_names], data.size)
    if data.ndim != 2:
        has_rows = data.ndim == 1 and data.dtype == object and data.size and not is_scalar(data[0])
        return _open_rows(data.tolist()) if has_rows else None
    data = fill_masked_values(data)
    return (
        _open_matrix(data)
        if data.dtype.kind in "biuf"
        else _open_column_list(None, list(data.T), len(data))
    )


def _open_mapping(data: Mapping[Any, Any]) -> DataSource:
    for name, values in data.items():
        if is_scalar(values):
            raise InputError(
                f"column {name!r}: expected one value per case; got {format_value(values)}. "
                "Pass every column as a sequence."
            )
    columns = [values if hasattr(values, "__len__") else list(values) for values in data.values()]
    return _open_column_list(
        names=data,
        columns=columns,
        row_count=len(columns[0]) if columns else 0,
        pandas_index=get_shared_index(*map(get_pandas_index, columns)),
    )._replace(mapping=data)


def _open_rows(rows: Sequence[Any]) -> DataSource | None:
    """Open a sequence of dicts or of equal-length sequences; return None for a flat sequence."""
    if not rows or is_scalar(rows[0]):
        return None
    expected_type = Mapping if isinstance(rows[0], Mapping) else list | tuple | np.ndarray
    if not all(issubclass(row_type, expected_type) for row_type in set(map(type, rows))):
        row_index = next(
            index for index, row in enumerate(rows) if not isinstance(row, expected_type)
        )
        raise InputError(
            f"Row {row_index} is {format_value(rows[row_index])}; expected the rows to be all "
            "lists or all dicts."
        )
    if expected_type is Mapping:
        return open_dict_rows(rows, tuple(dict.fromkeys(chain.from_iterable(rows))))
    column_count = len(rows[0])
    if len(set(map(len, rows))) > 1:
        row_index = next(index for index, row in enumerate(rows) if len(row) != column_count)
        raise InputError(
            f"Row {row_index} has {len(rows[row_index])} values but row 0 has {column_count}. "
            "Pass the same columns in every row, with None for a missing value."
        )
    field_names = getattr(rows[0], "_fields", None)
    if not field_names and (matrix := _stack_numeric_rows(rows, column_count)) is not None:
        return _open_matrix(matrix)
    values = list(chain.from_iterable(rows))
    return _open_column_list(
        field_names, [values[index::column_count] for index in range(column_count)], len(rows)
    )


def open_dict_rows(rows: Sequence[Mapping[Any, Any]], keys: Labels) -> DataSource:
    """Return a DataSource with columns `keys` over one dict per case. An absent key is missing."""
    absent_masks: dict[Label, Array] = defaultdict(partial(np.zeros, len(rows), bool))
    expected_keys = set(keys)
    for row_index, row in enumerate(rows):
        if not row.keys() >= expected_keys:
            for key in expected_keys - row.keys():
                absent_masks[key][row_index] = True

    def get_columns(indices: Sequence[int]) -> list[list[Any]]:
        return [[row.get(keys[index]) for row in rows] for index in indices]

    return DataSource(
        _validate_column_names(keys), len(rows), get_columns, absent_masks=dict(absent_masks)
    )


def _stack_numeric_rows(rows: Sequence[Any], column_count: int) -> Array | None:
    """Return `rows` as a matrix of shape (row_count, column_count), or None if that is lossy.

    `array.array` is used because it rejects strings, which numpy would parse.
    """
    types = set(map(type, rows[0]))
    if not types <= {int, float, np.float64, np.int64}:
        return None
    buffer = array("q" if types <= {int, np.int64} else "d")
    try:
        for row_slice in make_chunk_slices(len(rows), column_count):
            buffer.fromlist(list(chain.from_iterable(rows[row_slice])))
    except TypeError, OverflowError:
        return None
    matrix = np.asarray(buffer).reshape(len(rows), column_count)
    has_mixed_types = int in types and float in types
    return None if has_mixed_types and not are_exact_integers(matrix) else matrix
