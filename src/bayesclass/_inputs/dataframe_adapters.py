"""Adapters for pandas, polars and Arrow containers, which use each library's own encoder."""

import sys
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .._core.arrays import MAX_EXACT_INTEGER, Array, Label, Labels, look_up_codes
from .._core.encoding import EncodedColumn, LevelDeclaration, build_encoded_column
from .._core.errors import InputError

_DECLARATION_BY_IS_ORDERED: dict[bool, LevelDeclaration] = {False: "unordered", True: "ordered"}


def is_library_instance(value: object, module_name: str, *class_names: str) -> bool:
    """Return whether `value` is an instance of a named class, without importing its module.

    A module that was never imported can have no instances.
    """
    module = sys.modules.get(module_name)
    return module is not None and isinstance(
        value, tuple(getattr(module, name) for name in class_names)
    )


def is_sparse(value: object) -> bool:
    return is_library_instance(value, "scipy.sparse", "sparray", "spmatrix")


def check_materialized(value: object) -> None:
    """Raise InputError for a lazy query or a distributed dataframe."""
    library = type(value).__module__.lstrip("_").partition(".")[0]
    class_name = type(value).__name__
    is_lazy = class_name in ("LazyFrame", "DuckDBPyRelation", "RecordBatchReader")
    if is_lazy or library.startswith("dask"):
        raise InputError(
            f"This {library} {class_name} is lazy; expected in-memory data. Collect it with "
            ".collect(), .compute(), .read_all() or .df(); or fit partitions and merge the models."
        )


def get_pandas_index(value: Any) -> Any:
    """Return the index of a pandas Series or DataFrame, or None for any other value."""
    if isinstance(value, list | np.ndarray):  # fast path
        return None
    return value.index if is_library_instance(value, "pandas", "Series", "DataFrame") else None


def get_shared_index(*indexes: Any) -> Any:
    """Return the first of `indexes` that is not None, or None if there is no such index.

    Raise InputError if indexes of equal length differ, rather than pair the rows by position.
    """
    pandas_indexes = [index for index in indexes if index is not None]
    if any(
        len(index) == len(pandas_indexes[0]) and not _are_indexes_equal(pandas_indexes[0], index)
        for index in pandas_indexes[1:]
    ):
        raise InputError(
            "The pandas indexes differ, so the rows may be misaligned. Align them with "
            ".reindex() or .loc[], or pair them by position with .to_numpy()."
        )
    return pandas_indexes[0] if pandas_indexes else None


def _are_indexes_equal(left: Any, right: Any) -> bool:
    if isinstance(left, tuple):  # a loaded Table holds its index as a tuple
        return left == tuple(right) or bool(right.equals(sys.modules["pandas"].Index(left)))
    return bool(left.equals(right))


def convert_library_column(
    values: Any, error_context: str
) -> EncodedColumn | Array | list[Any] | None:
    """Convert a pandas, polars or Arrow column; return None for any other type."""
    if is_library_instance(values, "pandas", "Series", "Index"):
        return _convert_pandas_column(values, error_context)
    if is_library_instance(values, "pandas.api.extensions", "ExtensionArray"):
        return _convert_pandas_column(sys.modules["pandas"].Series(values), error_context)
    if is_library_instance(values, "polars", "Series"):
        return _convert_polars_column(values, error_context)
    if is_library_instance(values, "pyarrow", "Array", "ChunkedArray"):
        return _convert_arrow_column(values, error_context)
    return None


def _convert_pandas_column(values: Any, error_context: str) -> EncodedColumn | Array | list[Any]:
    dtype = values.dtype
    if isinstance(dtype, np.dtype):
        return np.asarray(values.values)
    if dtype.name == "category":
        return build_encoded_column(
            values.array.codes,
            dtype.categories.tolist(),
            error_context,
            _DECLARATION_BY_IS_ORDERED[dtype.ordered],
        )
    if getattr(dtype, "storage", None) == "pyarrow":
        return _convert_arrow_column(values.array.__arrow_array__(), error_context)
    if dtype.kind in "iuf":
        if not values.hasnans:
            return np.asarray(values.to_numpy())
        return _select_lossless_values(values.to_numpy(float, na_value=np.nan), values.tolist)
    codes, levels = values.array.factorize()
    return build_encoded_column(codes, levels.tolist(), error_context)


def _convert_polars_column(values: Any, error_context: str) -> EncodedColumn | Array | list[Any]:
    polars = sys.modules["polars"]
    is_128_bit = values.dtype in (polars.Int128, polars.UInt128)  # numpy has no such dtype
    if is_128_bit or (values.dtype.is_integer() and values.has_nulls()):
        return _select_lossless_values(values.cast(polars.Float64).to_numpy(), values.to_list)
    if values.dtype.is_integer() or values.dtype.is_float():
        return np.asarray(values.to_numpy())
    if values.dtype == polars.Boolean:
        return EncodedColumn(values.cast(polars.Int8).fill_null(-1).to_numpy(), [False, True])
    declaration: LevelDeclaration = "none"
    if values.dtype in (polars.Categorical, polars.Enum):
        declaration = _DECLARATION_BY_IS_ORDERED[values.dtype == polars.Enum]
    elif len(values) < 2000 or values.dtype != polars.String:
        return list(values.to_list())
    # A Categorical's physical codes are global to the process, so encode the column as an Enum.
    if values.dtype != polars.Enum:
        values = values.cast(polars.Enum(values.unique().drop_nulls().cast(polars.String)))
    codes = values.to_physical().cast(polars.Int32).fill_null(-1).to_numpy()
    return build_encoded_column(
        codes, values.dtype.categories.to_list(), error_context, declaration
    )


def _convert_arrow_column(values: Any, error_context: str) -> EncodedColumn | Array | list[Any]:
    arrow = sys.modules["pyarrow"]
    if arrow.types.is_integer(values.type) and values.null_count:
        return _select_lossless_values(values.to_numpy(zero_copy_only=False), values.to_pylist)
    if arrow.types.is_integer(values.type) or arrow.types.is_floating(values.type):
        return np.asarray(values.to_numpy(zero_copy_only=False))
    if arrow.types.is_dictionary(values.type):
        return _convert_arrow_dictionary(
            values, error_context, _DECLARATION_BY_IS_ORDERED[values.type.ordered]
        )
    if str(values.type) in ("string", "large_string", "string_view", "bool"):
        return _convert_arrow_dictionary(values.dictionary_encode(), error_context, "none")
    return _convert_arrow_to_list(values)


def _convert_arrow_dictionary(
    values: Any, error_context: str, declaration: LevelDeclaration
) -> EncodedColumn:
    """Convert a dictionary-encoded Arrow column, unifying the dictionaries of its chunks.

    Each chunk may have a different dictionary, which may contain duplicates or nulls.
    """
    code_by_level: dict[Label, int] = {}
    code_chunks, dictionary, code_map = [], None, np.empty(0, np.int32)
    for chunk in getattr(values, "chunks", [values]):
        if dictionary is None or not chunk.dictionary.equals(dictionary):
            dictionary = chunk.dictionary
            unified_codes = [
                code_by_level.setdefault(level, len(code_by_level))
                for level in _convert_arrow_to_list(dictionary)
            ]
            code_map = np.array([*unified_codes, -1], np.int32)
        indices = chunk.indices.cast("int32")
        codes = (indices.fill_null(-1) if indices.null_count else indices).to_numpy()
        is_identity_map = (code_map[:-1] == np.arange(len(code_map) - 1)).all()
        code_chunks.append(codes if is_identity_map else look_up_codes(code_map, codes))
    # The empty slice lets a column without chunks be concatenated.
    codes = (
        code_chunks[0] if len(code_chunks) == 1 else np.concatenate([code_map[:0], *code_chunks])
    )
    return build_encoded_column(codes, list(code_by_level), error_context, declaration)


def _convert_arrow_to_list(values: Any) -> list[Any]:
    return (
        list(values.to_pandas())
        if getattr(values.type, "extension_name", "") == "pandas.interval"
        else list(values.to_pylist())
    )


def are_exact_integers(numbers: Array) -> bool:
    """Return whether `numbers` are in the range where float64 represents every integer exactly."""
    return float(np.fmax.reduce(np.abs(numbers), None, initial=0)) < MAX_EXACT_INTEGER


def _select_lossless_values(floats: Array, to_list: Callable[[], list[Any]]) -> Array | list[Any]:
    """Return a nullable integer column as `floats` if they are exact, else as `to_list()`."""
    return floats if are_exact_integers(floats) else to_list()


def count_polars_pairs(patterns: Any, groups: Any) -> list[Any] | None:
    """Return the distinct (pattern, group) pairs and their counts, as three polars Series.

    Return None unless both arguments are long polars Series. polars groups them on every core, in
    less time than it takes to encode one of them.
    """
    are_polars_series = all(
        is_library_instance(column, "polars", "Series") and str(column.dtype) != "Object"
        for column in (patterns, groups)
    )
    if not (are_polars_series and 2000 <= len(patterns) == len(groups)):
        return None
    return list(
        sys.modules["polars"]
        .DataFrame({"pattern": patterns, "group": groups})
        .group_by("pattern", "group")
        .len()
        .get_columns()
    )


def get_frame_column_names(data: Any) -> list[Label] | None:
    """Return the column names of a pandas, polars or Arrow dataframe, or None for other types."""
    if is_library_instance(data, "pandas", "DataFrame"):
        return list(data.columns.tolist())
    if is_library_instance(data, "polars", "DataFrame"):
        return list(data.columns)
    if is_library_instance(data, "pyarrow", "Table", "RecordBatch"):
        return list(data.column_names)
    return None


def get_arrow_index_columns(data: Any) -> Labels:
    """Return the names of the columns in which an Arrow table stores a pandas index."""
    if not is_library_instance(data, "pyarrow", "Table", "RecordBatch"):
        return ()
    return tuple(
        name
        for name in (data.schema.pandas_metadata or {}).get("index_columns", ())
        if isinstance(name, str)
    )


def get_frame_columns(data: Any, column_indices: Sequence[int]) -> Array | list[Any]:
    """Return a dataframe's columns at `column_indices`, as a list and without copying.

    Return one matrix of shape (row_count, len(column_indices)) instead, where that is faster.
    """
    if not is_library_instance(data, "pandas", "DataFrame"):
        columns = (
            data.get_columns() if is_library_instance(data, "polars", "DataFrame") else data.columns
        )
        return [columns[index] for index in column_indices]
    row_count, column_count = data.shape
    if len(column_indices) > 3 and row_count < min(1000 * len(column_indices), 20_000):
        dtypes = data.dtypes.tolist()
        selected_dtypes = {dtypes[index] for index in column_indices}
        if all(isinstance(dtype, np.dtype) and dtype.kind in "iuf" for dtype in selected_dtypes):
            is_all_columns = list(column_indices) == list(range(column_count))
            matrix: Array = (
                data if is_all_columns else data.iloc[:, list(column_indices)]
            ).to_numpy()
            if len(selected_dtypes) == 1 or (
                np.dtype(np.float32) not in selected_dtypes and are_exact_integers(matrix)
            ):
                return matrix
    if 2 * len(column_indices) < column_count:
        return [data.iloc[:, index] for index in column_indices]
    columns = [column for _, column in data.items()]
    return [columns[index] for index in column_indices]
