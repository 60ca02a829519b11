"""Conversion of a flat sequence, or of the rows of a table, to one pattern label per case."""

from collections.abc import Sequence
from contextlib import suppress
from math import prod
from typing import Any, NamedTuple

import numpy as np

from .._core.arrays import Floats, Label, Labels, get_code_dtype, look_up_codes, to_object_array
from .._core.encoding import EncodedColumn, convert_integral_floats, cross_tabulate
from .._core.errors import InputError, format_value
from .._core.hashing import factorize_rows
from .._core.margins import mask_margin_rows
from .._core.sign_patterns import (
    are_uniform_sign_patterns,
    get_pattern_length,
    is_sign_pattern,
    join_signs,
)
from .columns import (
    Column,
    check_integral_labels,
    get_declared_order,
    get_length,
    mask_missing_tokens,
    normalize_levels,
    to_encoded_column,
)
from .dataframe_adapters import count_polars_pairs, get_pandas_index, get_shared_index
from .dataset import build_dataset, get_reserved_columns, read_groups, read_labels
from .prediction_data import read_prediction_data
from .sources import open_columns
from .target_leaks import check_target_leaks, find_target_leaks


class PatternDataset(NamedTuple):
    """The validated input of `count`: a pattern, a group and an optional weight per case."""

    patterns: EncodedColumn
    groups: EncodedColumn
    weights: Floats | None
    part_names: Labels = ()  # the names of the columns that form a pattern
    level_orders: tuple[Labels, ...] = ()  # each part's declared order; () if no part has one


def read_patterns(
    patterns: Any, groups: Any, weights: Any, stored_groups: Labels
) -> PatternDataset:
    """Validate and encode the input of `count`. `patterns` is a flat sequence or tabular data."""
    if weights is None and (pair_counts := count_polars_pairs(patterns, groups)):
        with suppress(InputError):  # raised again below, with the original row index
            return _read_flat_patterns(
                pair_counts[0], pair_counts[1], pair_counts[2], stored_groups
            )
    source = open_columns(patterns)
    if source is None:
        return _read_flat_patterns(patterns, groups, weights, stored_groups, mask_margins=True)
    get_shared_index(source.pandas_index, get_pandas_index(groups), get_pandas_index(weights))
    reserved_columns = get_reserved_columns(source, groups=groups, weights=weights)
    frame = source.read_columns(
        tuple(name for name in source.names if name not in reserved_columns)
    )
    dataset = build_dataset(source, frame, stored_groups, groups=groups, weights=weights)
    if not frame.names:
        raise InputError("patterns: the data have no feature columns; expected at least one.")
    if source.has_names and not get_reserved_columns(source, groups=groups):
        nonzero_cases = dataset.drop_zero_weights()
        check_target_leaks(
            nonzero_cases.frame,
            nonzero_cases.groups,
            find_target_leaks(nonzero_cases.frame, nonzero_cases.groups),
        )
    columns = []
    for name, column in zip(frame.names, frame.encode_columns()):
        error_context = f"column {name!r}"
        column = normalize_levels(column, error_context, dataset.weights).drop_unused_levels(
            error_context
        )
        columns.append(column._replace(levels=list(convert_integral_floats(column.levels))))
        if column.codes.min() < 0:
            raise InputError(
                f"{error_context}: row {column.codes.argmin()} is missing. A pattern table "
                "requires complete patterns; fit accepts missing values."
            )
    return PatternDataset(
        join_columns(columns),
        dataset.groups,
        dataset.weights,
        part_names=frame.names if source.has_names else (),
        level_orders=_get_level_orders(frame.get_columns()),
    )


def _read_flat_patterns(
    patterns: Any, groups: Any, weights: Any, stored_groups: Labels, mask_margins: bool = False
) -> PatternDataset:
    get_shared_index(*map(get_pandas_index, (patterns, groups, weights)))
    column = to_encoded_column(patterns, "patterns")
    groups, weights = read_groups(groups, weights, get_length(column), stored_groups)
    if mask_margins and weights is not None:
        weights = mask_margin_rows([column], groups, weights)
    # Complete sign patterns of equal length need no normalization.
    if not are_uniform_sign_patterns(column.levels) or column.codes.min() < 0:
        check_integral_labels(column, "patterns", "For continuous features, use fit.")
        column = read_labels(column, "patterns", get_length(column), weights)
        _check_sign_patterns(column, weights)
    return PatternDataset(column, groups, weights, (), _get_level_orders([column]))


def _get_level_orders(columns: Sequence[Column]) -> tuple[Labels, ...]:
    """Return the declared order of each column, or () if no column has one."""
    level_orders = tuple(map(get_declared_order, columns))
    return level_orders if any(level_orders) else ()


def _check_sign_patterns(column: EncodedColumn, weights: Floats | None) -> None:
    """Raise InputError if sign patterns of positive weight are incomplete or differ in length."""
    if not isinstance(column.levels[0], str):
        return
    used_mask = cross_tabulate([column], weights)[1:] > 0
    column = column.rename_levels(
        [level if is_used else None for level, is_used in zip(column.levels, used_mask)]
    ).drop_unused_levels("patterns")
    if get_pattern_length(column, "patterns") and "?" in "".join(column.levels):
        pattern = next(level for level in column.levels if "?" in level)
        raise InputError(
            f"patterns: {format_value(pattern)} in row {column.find_first_row(pattern)} has a "
            "missing sign. A pattern table requires complete patterns; fit accepts missing signs."
        )


def check_arguments_not_swapped(patterns: Labels, groups: Labels) -> None:
    """Raise InputError if `groups` are sign patterns while `patterns` are other strings."""
    if (
        isinstance(patterns[0], str)
        and not is_sign_pattern(patterns[0])
        and all(map(is_sign_pattern, groups))
    ):
        raise InputError(
            f"The groups are sign patterns ({format_value(groups[0])}) and the patterns are not "
            f"({format_value(patterns[0])}), so the arguments appear to be swapped. Call "
            "count(patterns, groups), or rename the groups."
        )


def encode_query_patterns(patterns: Any, part_names: Labels, example_label: Label) -> EncodedColumn:
    """Encode `patterns` for lookup in a table, in the format of its row label `example_label`.

    Named columns are matched to `part_names` by name.
    """
    as_tuples = isinstance(example_label, tuple)
    if isinstance(patterns, str):
        patterns = [patterns]
    source = open_columns(patterns)
    if source is None:
        column = to_encoded_column(patterns, "patterns")
        return join_columns([column], True) if as_tuples and len(example_label) == 1 else column
    frame = (
        read_prediction_data(patterns, part_names)[0]
        if part_names and source.has_names
        else source.read_columns(source.names)
    )
    if not frame.names:
        raise InputError("patterns: the data have no columns; expected at least one.")
    columns = [
        column.drop_unused_levels(f"column {name!r}")
        for name, column in zip(frame.names, frame.encode_columns())
    ]
    return join_columns(
        columns if as_tuples else list(map(mask_missing_tokens, columns)), as_tuples
    )


def join_columns(columns: Sequence[EncodedColumn], as_tuples: bool = False) -> EncodedColumn:
    """Combine `columns` into one column of patterns, labeled as by `make_pattern_labels`.

    Tuple labels are ordered lexicographically by their codes.
    """
    codes, representative_rows = factorize_rows(np.array([column.codes for column in columns]).T)
    distinct_columns = [
        EncodedColumn(column.codes[representative_rows], column.levels) for column in columns
    ]
    patterns = EncodedColumn(codes, list(make_pattern_labels(distinct_columns, as_tuples)))
    if not patterns.levels or isinstance(patterns.levels[0], str):
        return patterns
    order = np.lexsort([column.codes for column in reversed(distinct_columns)])
    return patterns._replace(declaration="ordered").recode_levels(
        order.argsort(), list(patterns.get_labels(order.tolist()))
    )


def make_pattern_labels(columns: Sequence[EncodedColumn], as_tuples: bool = False) -> Labels:
    """Return a label per row: a sign pattern if every column is binary, else a tuple of levels.

    `as_tuples` forces tuples. The columns must have sorted levels, none of them unused.
    """
    sign_patterns = None if as_tuples else join_signs(columns)
    if sign_patterns is not None:
        return tuple(map(bytes.decode, sign_patterns.tolist()))
    label_columns = (
        look_up_codes(to_object_array([*column.levels, None]), column.codes).tolist()
        for column in columns
    )
    return tuple(zip(*label_columns))


def build_cartesian_product(levels_by_column: Sequence[Labels]) -> list[EncodedColumn]:
    """Return columns that enumerate every combination of levels, the last varying fastest."""
    shape, columns = list(map(len, levels_by_column)), []
    for axis, levels in enumerate(levels_by_column):
        codes = np.arange(len(levels), dtype=get_code_dtype(len(levels)))
        codes = np.tile(codes.repeat(prod(shape[axis + 1 :])), prod(shape[:axis]))
        columns.append(EncodedColumn(codes, list(levels)))
    return columns
