"""Validation of the values, labels and kind of a user-supplied table."""

from contextlib import suppress
from typing import Any

import numpy as np

from .._core.arrays import Floats, Label, Labels
from .._core.errors import InputError, format_value, format_values
from .._core.label_normalization import LiteralText
from .._core.margins import find_margins
from .._decisions.table_data import (
    DECISION_KINDS,
    DEFAULT_TITLES,
    Provenance,
    TableData,
    TableKind,
    make_counts_table,
)
from .._inputs.columns import validate_distinct_labels

_MAX_PROBABILITY_SUM = 1.05  # allows for rounded entries


def validate_matrix(values: Any) -> Floats:
    """Return `values` as a new 2-D float array."""
    with suppress(TypeError, ValueError, OverflowError):
        array = np.asarray(values)
        has_text = array.dtype == object and any(isinstance(x, str | None) for x in array.flat)
        if array.ndim == 2 and array.shape[1] and array.dtype.kind in "biufO" and not has_text:
            return array.astype(float)
    raise InputError(
        f"values must be rows of numbers, all of one length; got {format_value(values)}."
    )


def validate_axis_labels(labels: Any, expected_count: int, parameter_name: str) -> Labels:
    """Return distinct labels for one axis; by default 0, 1, ..."""
    if labels is None:
        return tuple(range(expected_count))
    validated = validate_distinct_labels(labels, parameter_name)
    if len(validated) != expected_count:
        raise InputError(
            f"{parameter_name} has {len(validated)} labels; expected {expected_count}."
        )
    return validated


def validate_table_kind(kind: Any) -> TableKind:
    """Return a table kind; by default "likelihood"."""
    if kind is None:
        return "likelihood"
    if not isinstance(kind, str) or kind not in DEFAULT_TITLES:
        raise InputError(
            f"kind must be one of {format_values(DEFAULT_TITLES)}; got {format_value(kind)}."
        )
    return kind


def build_user_table(values: Floats, rows: Labels, columns: Labels, user_kind: Any) -> TableData:
    """Validate a user-supplied table, and drop its margins."""
    kind = validate_table_kind(user_kind)
    check_table_values(values, rows, columns, kind)
    if kind != "summary":
        values, rows, columns = _drop_margins(
            values, rows, columns, tolerance=0.0 if kind == "counts" else 0.005
        )
    rows, columns = _strip_literal_type(rows), _strip_literal_type(columns)
    if user_kind is None:  # with an explicit kind, likelihoods may be densities
        _check_probability_sums(values.sum(axis=0), columns, "column", kind)
    elif kind in DECISION_KINDS:
        _check_probability_sums(values.sum(axis=1), rows, "row", kind)
    provenance = Provenance(is_order_specified=True)
    return (
        make_counts_table(values, rows, columns, provenance)
        if kind == "counts"
        else TableData(values, rows, columns, kind, provenance)
    )


def _strip_literal_type(label: Label) -> Label:
    if isinstance(label, tuple):
        return tuple(map(_strip_literal_type, label))
    return str(label) if isinstance(label, LiteralText) else label


def _drop_margins(
    values: Floats, rows: Labels, columns: Labels, tolerance: float
) -> tuple[Floats, Labels, Labels]:
    row_margins, column_margins = find_margins(values, rows, columns, tolerance)
    for axis_name, labels, margins in (
        ("row", rows, row_margins),
        ("column", columns, column_margins),
    ):
        for index, is_sum in margins.items():
            if not is_sum:
                raise InputError(
                    f"The {axis_name} {format_value(labels[index])} is named as a total, but is "
                    f"not the sum of the other {axis_name}s. Correct the numbers, or remove or "
                    "rename it."
                )
    row_indices = [index for index in range(len(rows)) if index not in row_margins]
    column_indices = [index for index in range(len(columns)) if index not in column_margins]
    rows, columns = tuple(rows[i] for i in row_indices), tuple(columns[i] for i in column_indices)
    return values[row_indices][:, column_indices], rows, columns


def _check_probability_sums(sums: Floats, labels: Labels, axis_name: str, kind: TableKind) -> None:
    if (is_excessive := sums > _MAX_PROBABILITY_SUM).any():
        index = is_excessive.argmax()
        raise InputError(
            f"The {axis_name} {format_value(labels[index])} sums to {sums[index]:.4g}, but in a "
            f"{kind} table it cannot exceed 1. If these are counts, give kind='counts'; if each "
            "row sums to 1, kind='posterior'; if densities, kind='likelihood'; if percentages, "
            "write 0.6 or 60%; if the table is transposed, put the groups across the top."
        )


def check_table_values(values: Floats, rows: Labels, columns: Labels, kind: TableKind) -> None:
    """Raise InputError for a value that a table of this kind cannot hold."""
    if kind == "summary":
        return
    max_value = 1e200 if kind == "counts" else np.inf
    is_invalid = ~np.isfinite(values) | (values < 0) | (values > max_value)
    if kind in DECISION_KINDS:  # a row of NaN has zero probability under every group
        is_invalid[np.isnan(values).all(axis=1)] = False
    if is_invalid.any():
        row, column = np.argwhere(is_invalid)[0]
        raise InputError(
            f"Row {format_value(rows[row])}, column {format_value(columns[column])} is "
            f"{values[row, column]}. A {kind} table holds finite, non-negative numbers."
        )
