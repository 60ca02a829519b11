"""Summation of count tables whose patterns and groups may differ in order and spelling."""

from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np

from .._core.arrays import Label, Labels
from .._core.encoding import EncodedColumn, build_index_map, get_indices, sort_labels
from .._core.errors import InputError, check_cell_count, format_values
from .._core.label_normalization import align_labels
from .._core.sign_patterns import (
    SIGN_EQUIVALENTS,
    are_uniform_sign_patterns,
    get_pattern_length,
    is_sign_pattern,
)
from .._decisions.table_data import Provenance, TableData, make_counts_table

# Relative. Expected counts can sum to less than the group size if the likelihoods were rounded.
_GROUP_SIZE_TOLERANCE = 0.05


def merge_counts(tables: Sequence[TableData]) -> TableData:
    """Return the sum of count tables over the union of their patterns and groups.

    The groups are sorted, unless exactly one order of all the groups was specified by the user.
    """
    if any(map(_is_slice, tables)):
        raise InputError(
            "merge requires complete tables; got a slice, whose group sizes include cases outside "
            "its rows. Merge the complete tables, then slice the result."
        )
    distinct_part_names = {table.provenance.part_names for table in tables} - {()}
    if len(distinct_part_names) > 1:
        raise InputError(
            "The tables' patterns have different components: "
            f"{format_values(sorted(distinct_part_names, key=repr))}. "
            "Count the same columns, in the same order."
        )
    part_names = next(iter(distinct_part_names), ())
    part_orders = next(filter(None, (table.provenance.part_orders for table in tables)), ())
    patterns_by_table = _align_patterns(tables)
    patterns = _sort_distinct_patterns(chain.from_iterable(patterns_by_table), part_orders)
    groups_by_table = align_labels(table.columns for table in tables)
    sorted_groups = sort_labels(chain.from_iterable(groups_by_table), "groups")
    specified_orders = {
        table_groups
        for table, table_groups in zip(tables, groups_by_table)
        if table.provenance.is_order_specified and len(table_groups) == len(sorted_groups)
    }
    is_order_specified = len(specified_orders) == 1
    groups = specified_orders.pop() if is_order_specified else sorted_groups

    check_cell_count(len(patterns) * len(groups), "The counts", "Use fewer patterns or groups.")
    counts, group_sizes = np.zeros((len(patterns), len(groups))), np.zeros(len(groups))
    index_by_pattern = build_index_map(patterns)
    for table, table_patterns, table_groups in zip(tables, patterns_by_table, groups_by_table):
        column_indices = get_indices(groups, table_groups)
        counts[
            np.ix_([index_by_pattern[pattern] for pattern in table_patterns], column_indices)
        ] += table.values
        group_sizes[column_indices] += table.group_sizes
    return make_counts_table(
        counts,
        patterns,
        groups,
        Provenance(group_sizes, None, is_order_specified, part_names, part_orders),
    )


def _is_slice(table: TableData) -> bool:
    """Return whether `table` omits rows, according to its column sums or its provenance."""
    is_incomplete = table.values.sum(axis=0) < table.group_sizes * (1 - _GROUP_SIZE_TOLERANCE)
    return bool(is_incomplete.any()) or (table.provenance.unsliced_row_count or 0) > len(table)


def _align_patterns(tables: Sequence[TableData]) -> list[Labels]:
    """Return each table's row labels, with every level spelled as in the first table with it."""
    rows_by_table = [table.rows for table in tables]
    if not any(rows and isinstance(rows[0], tuple) for rows in rows_by_table):
        return (
            rows_by_table
            if all(map(are_uniform_sign_patterns, rows_by_table))
            else align_labels(rows_by_table)
        )
    # `count` encodes a batch whose values are all 0 or 1 as sign patterns: convert those to tuples.
    rows_by_table = [
        tuple(tuple(map(SIGN_EQUIVALENTS.get, x)) if is_sign_pattern(x) else x for x in rows)
        for rows in rows_by_table
    ]
    part_counts = {len(x) if isinstance(x, tuple) else 0 for rows in rows_by_table for x in rows}
    if len(part_counts) > 1:
        raise InputError(
            "The tables' patterns have different numbers of components. Count the same columns."
        )
    # For each component and each table, a map from the original level to the aligned level.
    level_maps_by_part = []
    for part_index in range(part_counts.pop()):
        levels_by_table = [tuple({row[part_index]: None for row in rows}) for rows in rows_by_table]
        level_maps_by_part.append(
            [
                dict(zip(levels, aligned_levels))
                for levels, aligned_levels in zip(levels_by_table, align_labels(levels_by_table))
            ]
        )
    return [
        tuple(tuple(map(dict.get, level_maps, row)) for row in rows)
        for rows, *level_maps in zip(rows_by_table, *level_maps_by_part)
    ]


def _sort_distinct_patterns(patterns: Iterable[Label], part_orders: tuple[Labels, ...]) -> Labels:
    """Deduplicate and sort patterns, following each component's level order if it has one."""
    rows = list(dict.fromkeys(patterns))
    if part_orders and isinstance(rows[0], tuple):
        rank_maps = [
            build_index_map(sort_labels(levels, "patterns", order))
            for levels, order in zip(zip(*rows), part_orders)
        ]
        return tuple(sorted(rows, key=lambda row: list(map(dict.__getitem__, rank_maps, row))))
    sorted_rows = sort_labels(rows, "patterns", part_orders[0] if part_orders else ())
    # Raises InputError if sign patterns differ in length or are mixed with other labels.
    get_pattern_length(
        EncodedColumn(np.arange(len(sorted_rows)), list(sorted_rows)), "The merged patterns"
    )
    return sorted_rows
