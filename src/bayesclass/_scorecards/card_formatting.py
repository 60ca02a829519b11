"""A card as grids for printing, and as CSV rows."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any

from .._core.arrays import Label
from .._core.encoding import MISSING_LEVEL
from .._core.formatting import format_label, format_number, wrap_labels
from .._rendering.csv_export import escape_label, format_csv_numbers, iter_csv_rows
from .._rendering.grids import Grid, wrap_grid
from .._rendering.table_formatting import build_table_grids
from .card_data import CardData

_EDITING_NOTE = (
    "After editing the points, recalibrate: these risks are for the points as they were."
)
_MAX_RISK_LINES, _PAGE_WIDTH = 12, 100


def is_interval_label(level: Label) -> bool:
    """Return whether a level in a card file marks its finding as binned."""
    return isinstance(level, str) and (level == "any" or bool(re.search("[<>\u2264\u2265]", level)))


def iter_card_csv_rows(card: CardData, decimal: str) -> Iterator[Sequence[Any]]:
    yield "finding", "level", "points"
    points = format_csv_numbers(card.points.values[:, 0], decimal)
    binned_columns = card.binned_columns
    for (column, level), level_points in zip(card.points.rows, points):
        resembles_interval = column not in binned_columns and is_interval_label(level)
        yield escape_label(column), escape_label(level, resembles_interval), level_points
    yield ()
    yield from iter_csv_rows(card.risks, decimal, "total")


def build_card_grids(card: CardData, digits: int) -> list[Grid]:
    """Lay out the points, the risks and any loss. Levels with equal points share a line."""
    body, binned_columns = [], card.binned_columns
    for column, column_rows in groupby(
        zip(card.points.rows, card.points.values[:, 0].tolist()), lambda row: row[0][0]
    ):
        levels_by_line: dict[tuple[float, Any], list[str]] = defaultdict(list)
        for run_index, (points, adjacent_rows) in enumerate(groupby(column_rows, itemgetter(1))):
            line_key = run_index if column in binned_columns else None  # bins must be adjacent
            for (_, level), _ in adjacent_rows:
                key = points, level if level == MISSING_LEVEL else line_key
                levels_by_line[key].append(format_label(level))
        for (points, _), levels in levels_by_line.items():
            points_cell = format_number(points, 2, points.is_integer())
            for line in wrap_labels(levels, 60):
                body.append([format_label(column), line, points_cell])
                column = points_cell = ""
    risk_grid, *loss_grids = build_table_grids([card.risks], digits, False)
    risk_grid = wrap_grid(
        risk_grid._replace(
            title="Add up the points, and look up the total or else the nearest below it"
        ),
        _MAX_RISK_LINES,
        _PAGE_WIDTH,
    )
    return [
        Grid(
            card.points.presentation.title,
            [["finding", "level", "points"]],
            body,
            label_column_count=2,
        ),
        risk_grid._replace(notes=[*card.points.presentation.notes, _EDITING_NOTE]),
        *loss_grids,
    ]
