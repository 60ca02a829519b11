"""Contingency tables of patterns by group, and the likelihoods estimated from them."""

from collections.abc import Iterable
from typing import Any

from ._core.arrays import Label
from ._core.encoding import cross_tabulate
from ._core.errors import (
    InputError,
    check_cell_count,
    format_value,
    format_values,
    validate_non_negative,
)
from ._decisions.table_data import Provenance, TableData, make_counts_table
from ._inputs.columns import validate_distinct_labels
from ._inputs.patterns import check_arguments_not_swapped, read_patterns
from ._tables.table import Table, unwrap_table, wrap_table

__all__ = ["count", "likelihood"]


def count(
    patterns: Any, groups: Any, *, order: Iterable[Label] | None = None, weights: Any = None
) -> Table:
    """Count how often each pattern occurs in each group.

    Parameters
    ----------
    patterns : sequence, frame or 2-D array
        A pattern per case: signs such as ``"+-"``, plain labels, or a row of values.
    groups : sequence
        Each case's true group.
    order : sequence, optional
        The order of the groups; by default they are sorted. Specifying it allows `prior` and `cost`
        to be passed as sequences.
    weights : sequence, optional
        Frequency weights: the number of cases that each entry represents.

    Returns
    -------
    Table
        A row per pattern that occurs, sorted unless the levels have an order, and a column per
        group.

    Examples
    --------
    >>> count(["++", "++", "+-", "--"], ["ill", "ill", "well", "well"])
    Counts
        ill  well
    ++    2     0
    +-    0     1
    --    0     1
    """
    group_order = () if order is None else validate_distinct_labels(order, "order")
    pattern_column, group_column, weights, part_names, part_orders = read_patterns(
        patterns, groups, weights, group_order
    )
    check_cell_count(
        len(pattern_column.levels) * len(group_column.levels),
        "The counts",
        "Use fewer patterns or groups.",
    )
    # The first row and column count missing values.
    counts = cross_tabulate([pattern_column, group_column], weights)[1:, 1:]

    pattern_codes = pattern_column.sort_used_codes(counts.sum(axis=1), "patterns")
    group_codes = group_column.sort_used_codes(counts.sum(axis=0), "groups")
    if order is not None:
        code_by_group = {group_column.levels[code]: code for code in group_codes}
        if mismatched_groups := code_by_group.keys() ^ set(group_order):
            raise InputError(
                f"order must list exactly the groups that occur ({format_values(code_by_group)}); "
                f"missing or unknown: {format_values(sorted(mismatched_groups, key=repr))}."
            )
        group_codes = [code_by_group[group] for group in group_order]
    rows, columns = pattern_column.get_labels(pattern_codes), group_column.get_labels(group_codes)
    check_arguments_not_swapped(rows, columns)

    counts = counts.take(group_codes, axis=1).take(pattern_codes, axis=0)
    return wrap_table(
        make_counts_table(
            counts,
            rows,
            columns,
            Provenance(
                is_order_specified=order is not None, part_names=part_names, part_orders=part_orders
            ),
        )
    )


def likelihood(counts: Table, *, smoothing: float = 0.0) -> Table:
    """Estimate the likelihood P(x|j) as the proportion of group j that has pattern x.

    Parameters
    ----------
    counts : Table
        From `count`, `frequencies` or `read_table`.
    smoothing : float
        The pseudo-count added to every count (Lidstone smoothing), so that a pattern that is
        unseen in a group has a non-zero likelihood.

    Returns
    -------
    Table
        Likelihoods. Over all the patterns, each column sums to 1.

    Examples
    --------
    >>> likelihood(count(["+", "+", "-", "-"], ["ill", "ill", "ill", "well"]))
    Likelihoods P(x|j)
         ill   well
    +  0.667  0.000
    -  0.333  1.000
    """
    table = unwrap_table(counts, "likelihood", "counts")
    smoothing = validate_non_negative(smoothing, "smoothing", 1e100)
    totals = table.group_sizes + smoothing * (table.provenance.unsliced_row_count or len(table))
    if not totals.all():
        raise InputError(
            f"Group {format_value(table.columns[totals.argmin()])} has no cases, so P(x|j) is "
            "undefined. Remove the group, or pass a positive smoothing=."
        )
    likelihoods = (table.values + smoothing) / totals
    return wrap_table(
        TableData(likelihoods, table.row_labels, table.columns, "likelihood", table.provenance)
    )
