"""Conversion of one column from any container to a numeric array or an EncodedColumn."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, KeysView, Mapping, Set
from typing import Any

import numpy as np

from .._core.arrays import MAX_EXACT_INTEGER, Array, Floats, Label, Labels, look_up_codes
from .._core.encoding import EncodedColumn, encode_array, encode_objects, to_python_label
from .._core.errors import InputError, emit_data_warning, format_value, format_values
from .._core.label_normalization import (
    find_case_variants,
    is_missing_token,
    merge_case_variants,
    normalize_whitespace,
    parse_number,
)
from .._core.sign_patterns import is_sign_pattern
from .dataframe_adapters import (
    are_exact_integers,
    check_materialized,
    convert_library_column,
    get_frame_column_names,
)

type Column = Array | EncodedColumn


def to_column(values: Any, error_context: str) -> Column:
    """Return `values` as a 1-D numeric array with NaN for missing values, or an EncodedColumn.

    `error_context` names the parameter or column in error messages, here and below.
    """
    if not isinstance(values, list | tuple | np.ndarray):  # an EncodedColumn is a tuple
        converted = convert_library_column(values, error_context)
        values = _to_sequence(values, error_context) if converted is None else converted
    if isinstance(values, EncodedColumn):
        return values
    if isinstance(values, np.ndarray):
        values = fill_masked_values(values)
        if values.ndim != 1:
            raise InputError(
                f"{error_context}: expected one value per case; got shape {values.shape}."
            )
        if values.dtype.kind in "biuf":
            return np.asarray(values)
        if values.dtype.kind in "SUT":
            return encode_array(values, error_context)
        values = values.tolist() if values.dtype == object else list(values)
    return _convert_objects(values, error_context)


def fill_masked_values(values: Array) -> Array:
    """Return `values` as an ndarray, with NaN or None for the masked elements of a masked array."""
    mask = getattr(values, "mask", None)
    if mask is None or values.dtype.names or not mask.any():
        return np.asarray(values)
    return np.where(mask, np.array(np.nan if values.dtype.kind == "f" else None), values)


def _to_sequence(values: Any, error_context: str) -> Array | list[Any]:
    """Return an array-like or an ordered iterable as an array or a list."""
    check_materialized(values)
    is_excluded_type = (
        isinstance(values, str | bytes | Mapping | Set)
        or get_frame_column_names(values) is not None
    )
    if is_excluded_type or not (isinstance(values, Iterable) or hasattr(values, "__array__")):
        raise InputError(
            f"{error_context}: expected a sequence of one value per case; "
            f"got {format_value(values)}."
        )
    return np.asarray(values) if hasattr(values, "__array__") else list(values)


def _convert_objects(values: Any, error_context: str) -> Column:
    """Return Python objects as a numeric array if that is lossless, else as an EncodedColumn."""
    if len(values) and not isinstance(values[0], str):
        types = set(map(type, values))
        if types <= {int, float, np.float64, type(None)}:
            numbers = np.array(values, float if type(None) in types else None)
            is_lossless_float = numbers.dtype.kind == "f" and (
                int not in types or are_exact_integers(numbers)
            )
            if is_lossless_float or numbers.dtype.kind == "i":
                return numbers
    column = encode_objects(values, error_context)
    if column.levels and all(
        type(level) is float or (type(level) is int and abs(level) < MAX_EXACT_INTEGER)
        for level in column.levels
    ):
        numbers = np.array([*column.levels, np.nan] if column.codes.min() < 0 else column.levels)
        return look_up_codes(numbers, column.codes)
    return column


def to_encoded_column(values: Any, error_context: str) -> EncodedColumn:
    """Return `values` as an EncodedColumn, even if they are numeric."""
    column = to_column(values, error_context)
    return column if isinstance(column, EncodedColumn) else encode_array(column, error_context)


def validate_distinct_labels(values: Any, error_context: str) -> Labels:
    """Return `values` as Python labels in order; raise InputError if one is missing or repeated."""
    if not isinstance(values, list | tuple | KeysView):
        values = (
            values.to_pylist()
            if hasattr(values, "to_pylist")
            else _to_sequence(values, error_context)
        )
    labels = tuple(to_python_label(value, error_context) for value in values)
    if None in labels:
        raise InputError(
            f"{error_context}: label {labels.index(None)} is missing; expected a label at every "
            "index."
        )
    if len(set(labels)) < len(labels):
        duplicates = [label for label, count in Counter(labels).items() if count > 1]
        raise InputError(
            f"{error_context}: {format_values(duplicates)} is repeated; expected distinct labels."
        )
    return labels


def to_numeric_array(
    column: Column, column_name: Label, get_original_row: Callable[[int], int] = int
) -> Array:
    """Return `column` as numbers, with NaN for missing values.

    Each string must be a number or a missing-value token. `get_original_row` maps a row index to
    its index in the user's data, for the error message.
    """
    if not isinstance(column, EncodedColumn):
        return column
    number_by_code = np.full(len(column.levels) + 1, np.nan)
    for code in column.find_used_codes():
        level = column.levels[code]
        if (number := parse_number(level)) is None:
            raise InputError(
                f"column {column_name!r}: {format_value(level)} in row "
                f"{get_original_row(column.find_first_row(level))} is not a number. Use a number "
                "with '.' as the decimal separator, or None or '?' for a missing value; or set "
                "the column's kind to 'categorical'."
            )
        number_by_code[code] = number
    return look_up_codes(number_by_code, column.codes)


def to_non_negative_array(values: Any, error_context: str) -> Floats:
    """Return `values` as a 1-D float64 array; raise InputError unless finite and non-negative."""
    column = to_column(values, error_context)
    if isinstance(column, EncodedColumn):
        for level in column.get_labels(column.find_used_codes()):
            if not isinstance(level, int | float):
                raise InputError(
                    f"{error_context}: {format_value(level)} at position "
                    f"{column.find_first_row(level)} is not a number."
                )
    numbers = np.asarray(to_numeric_array(column, error_context), float)
    if len(numbers) and not 0 <= numbers.min() <= numbers.max() < np.inf:
        index = int((~np.isfinite(numbers) | (numbers < 0)).argmax())
        raise InputError(
            f"{error_context}: {numbers[index]} at position {index} is invalid; expected a "
            "finite, non-negative number."
        )
    return numbers


def check_integral_labels(column: EncodedColumn, error_context: str, suggested_fix: str) -> None:
    """Raise InputError for a non-integer label, which is nearly always a continuous value."""
    if float in set(map(type, column.levels)):
        for level in column.levels:
            if isinstance(level, float) and not level.is_integer():
                raise InputError(
                    f"{error_context}: {level} in row {column.find_first_row(level)} is not an "
                    f"integer. {suggested_fix}"
                )


def normalize_to_probabilities(values: Any, error_context: str) -> Floats:
    """Return non-negative `values` divided by their sum."""
    numbers = to_non_negative_array(values, error_context)
    if not numbers.any():
        raise InputError(f"{error_context}: expected at least one positive number; got none.")
    # Rescale first, so that the sum can neither overflow nor lose precision.
    rescaled = numbers / numbers.max()
    return np.asarray(rescaled / rescaled.sum())


def are_proportions(weights: Floats) -> bool:
    """Return whether `weights` sum to at most 1, within float32 rounding error."""
    return bool(weights.sum() <= 1 + 1e-6)


def get_declared_order(column: Column) -> Labels:
    """Return the levels of an ordered categorical column, or () for any other column."""
    return (
        tuple(column.levels)
        if isinstance(column, EncodedColumn) and column.declaration == "ordered"
        else ()
    )


def get_length(column: Column) -> int:
    return len(column.codes if isinstance(column, EncodedColumn) else column)


def normalize_levels(
    column: EncodedColumn,
    error_context: str,
    weights: Floats | None = None,
    stored_labels: Collection[Label] = (),
) -> EncodedColumn:
    """Return a training column with missing-value tokens masked and case variants merged.

    `stored_labels`, which an existing model or table already uses, are left unchanged.
    """
    if column.declaration == "verbatim" or not column.has_string_levels():
        return column
    column = mask_missing_tokens(column, stored_labels)
    if not stored_labels and not find_case_variants(column.levels):
        return column
    column = merge_case_variants(column, weights, stored_labels)
    variant_sets = (
        find_case_variants(column.get_labels(column.find_used_codes()))
        if column.declaration == "none"
        else []
    )
    if new_variant_sets := [
        variants
        for variants in variant_sets
        if any(label not in stored_labels for label in variants)
    ]:
        emit_data_warning(
            f"{error_context}: {format_values(sorted(new_variant_sets[0]))} differ only by case, "
            "which may be significant, so they remain distinct levels. Use one spelling, or "
            "convert the column to a categorical dtype."
        )
    return column


def mask_missing_tokens(
    column: EncodedColumn, stored_labels: Collection[Label] = ()
) -> EncodedColumn:
    """Return `column` with `?` and whitespace-only levels missing, and sign patterns stripped."""
    new_levels = []
    for level in column.levels:
        if isinstance(level, str) and not level[0].isalnum() and level not in stored_labels:
            text = normalize_whitespace(level)
            level = None if is_missing_token(text) else text if is_sign_pattern(text) else level
        new_levels.append(level)
    return column if new_levels == column.levels else column.rename_levels(new_levels)
