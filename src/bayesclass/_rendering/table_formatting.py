"""A table's numbers and decisions as strings, shared by text, HTML, CSV and plots."""

from collections.abc import Iterable, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from .._core.arrays import Array, Floats, Label, Labels, ignore_float_errors
from .._core.encoding import build_index_map
from .._core.formatting import (
    ELLIPSIS,
    format_label,
    format_labels,
    format_number,
    format_probability,
    format_significant,
    select_displayed_indices,
)
from .._core.sign_patterns import is_sign_pattern
from .._decisions.decision_rule import find_tied_best
from .._decisions.table_data import DECISION_KINDS, DEFAULT_TITLES, Presentation, TableData
from .grids import Grid

_MAX_ROWS, _MAX_COLUMNS = 40, 10  # of a truncated table
_MAX_PART_COLUMNS = 12  # with more pattern components, a truncated table shows them in one column


class FormattedTable(NamedTuple):
    title: str
    header_rows: list[list[str]]  # the prior and the cost, if any: a name, then a value per column
    numbers: list[list[str]]
    decisions: list[str] | None
    best_columns: list[list[int]]  # for each row, the indices of the columns that it decides for


@ignore_float_errors
def format_table(table: TableData, digits: int) -> FormattedTable:
    header_rows = [
        [name, *(format_probability(value, digits) for value in values)]
        for name, values in (("prior", table.prior), ("cost", table.cost))
        if values is not None
    ]
    title, numbers = _format_title(table), _format_cells(table, digits)
    if table.kind not in DECISION_KINDS:
        return FormattedTable(title, header_rows, numbers, None, [[] for _ in numbers])
    best_options, column_index = list_best_options(table), build_index_map(table.columns)
    best_columns = [[column_index[x] for x in row if x in column_index] for row in best_options]
    return FormattedTable(
        title, header_rows, numbers, list(map(format_decision, best_options)), best_columns
    )


@ignore_float_errors
def list_best_options(table: TableData) -> list[list[Label]]:
    """Return each row's best group or action, and any that tie with it."""
    is_best = find_tied_best(table.values, table.loss).T.tolist()
    return [list(compress(table.options, row)) for row in is_best]


def format_decision(best_options: list[Label]) -> str:
    if not best_options:
        return "none: no group allows this"
    if len(best_options) > 1:
        return f"{format_label(best_options[0])} (tie with {format_labels(best_options[1:], True)})"
    return format_label(best_options[0])


def split_row_label(row: Label, part_names: Labels) -> Labels:
    """Return a value per named component. Any other label is padded with empty strings."""
    is_composite = isinstance(row, tuple) or is_sign_pattern(row)
    return (
        tuple(row)
        if part_names and is_composite and len(row) == len(part_names)
        else (row, *[""] * len(part_names[1:]))
    )


def _format_title(table: TableData) -> str:
    title, prior = table.presentation.title or DEFAULT_TITLES[table.kind], table.prior
    is_uniform = prior is not None and len(prior) > 1 and prior.min() == prior.max()
    is_assumed = is_uniform and table.kind in DECISION_KINDS
    return f"{title}; equal priors assumed" if is_assumed else title


def _find_integer_columns(values: Floats) -> Array:
    return np.all(abs(values - values.round()) <= 1e-12 * abs(values), axis=0)


def _format_cells(table: TableData, digits: int) -> list[list[str]]:
    values, view = table.values, table.presentation.view
    are_probabilities = table.kind in ("likelihood", *DECISION_KINDS) and view != "parameters"
    if are_probabilities or view in ("rates", "thresholds"):
        cells = [[format_probability(value, digits) for value in row] for row in values.tolist()]
        if view == "thresholds":  # net benefit scales with prevalence, which may be tiny
            for row_cells, net_benefit in zip(cells, values[:, -1].tolist()):
                row_cells[-1] = format_significant(net_benefit, digits)
    else:
        is_integer = _find_integer_columns(values)
        if table.kind != "summary" or view == "evidence":  # the columns share one unit
            is_integer[:] = table.kind == "counts" and is_integer.all()
        if view == "evidence":  # contributions are additive, so tiny ones may round to zero
            values = np.where(abs(values) < 10.0**-digits, values.round(digits), values)
        cells = [
            [format_number(value, digits, as_integer) for value, as_integer in zip(row, is_integer)]
            for row in values.tolist()
        ]
    underflow = format_probability(1e-300, digits) if table.kind in DECISION_KINDS else "<1e-300"
    for row, column in np.argwhere((table.values == 0) & (table.log_values > -np.inf)):
        cells[row][column] = underflow
    return cells


def build_grid(table: TableData, digits: int, truncate: bool) -> Grid:
    """Lay out a table. With `truncate`, a large table loses its middle rows and columns."""
    row_indices = select_displayed_indices(len(table), _MAX_ROWS, truncate)
    column_indices = select_displayed_indices(len(table.columns), _MAX_COLUMNS, truncate)
    subset = table.take_rows([index for index in row_indices if index is not None])
    formatted, part_names = format_table(subset, digits), table.provenance.part_names
    notes = list(table.presentation.notes)
    if truncate and len(part_names) > _MAX_PART_COLUMNS:
        notes.append(f"Pattern: {format_labels(part_names, truncate)}")
        part_names = ()

    def build_row(label: Label, cells: Sequence[str]) -> list[str]:
        return [
            *map(format_label, label),
            *(ELLIPSIS if index is None else cells[index] for index in column_indices),
        ]

    padding = [""] * len(part_names[1:])
    header = [build_row(part_names or [""], list(map(format_label, table.columns)))]
    header += [build_row([name, *padding], cells) for name, *cells in formatted.header_rows]
    body = [
        build_row(split_row_label(row, part_names), cells)
        for row, cells in zip(subset.rows, formatted.numbers)
    ]

    def append_column(name: str, cells: Iterable[str]) -> None:
        for row, cell in zip(header + body, [name, *[""] * len(formatted.header_rows), *cells]):
            row.append(cell)

    if formatted.decisions is not None:
        if (row_sizes := subset.provenance.row_sizes) is not None:
            as_integer = bool(_find_integer_columns(row_sizes))
            append_column("cases", (format_number(n, 1, as_integer) for n in row_sizes.tolist()))
        append_column("decision", formatted.decisions)
    if None in row_indices:
        body.insert(row_indices.index(None), [ELLIPSIS] * len(header[0]))
        formatted.best_columns.insert(row_indices.index(None), [])
    if None in row_indices or None in column_indices:
        notes.append(f"{len(table):,} rows x {len(table.columns):,} columns; .to_text() has all")
    label_count = len(padding) + 1
    highlighted_cells = frozenset(
        (row, column_indices.index(column) + label_count)
        for row, columns in enumerate(formatted.best_columns)
        for column in columns
        if column in column_indices
    )
    return Grid(
        formatted.title,
        header,
        body,
        notes,
        highlighted_cells,
        has_trailing_label=formatted.decisions is not None,
        label_column_count=label_count,
    )


def build_table_grids(tables: Iterable[TableData], digits: int, truncate: bool) -> list[Grid]:
    """Lay out each table, followed by the loss matrix behind its decisions if it has one."""
    grids = []
    for table in tables:
        grids.append(build_grid(table, digits, truncate))
        if table.loss is not None and table.kind in DECISION_KINDS:
            losses = TableData(
                table.loss.matrix,
                table.columns,
                table.loss.actions,
                "counts",
                presentation=Presentation(
                    "Decisions have the least expected loss. "
                    "Losses, by true group (rows) and action"
                ),
            )
            grids.append(build_grid(losses, digits, truncate))
    return grids
