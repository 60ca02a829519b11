"""Parser for a card in CSV: a table of points by level, then a table of risks by total."""

import re
from dataclasses import replace
from itertools import takewhile

import numpy as np

from .._core.arrays import Label, Labels
from .._core.encoding import MISSING_LEVEL, OTHER_LEVEL, convert_integral_floats
from .._core.errors import InputError, format_value
from .._core.label_normalization import LiteralText, match_labels
from .._decisions.table_data import Provenance, TableData
from .._rendering.csv_export import THOUSANDS_PATTERN
from .._scorecards.card import Card, wrap_card
from .._scorecards.card_data import build_card_data
from .._scorecards.card_formatting import is_interval_label
from .interval_parsing import parse_intervals
from .text_parsing import DELIMITERS, Line, check_decisions, is_keyword, parse_csv_lines, parse_loss

_HEADER = ["finding", "level", "points"]


def read_card(text: str) -> Card:
    """Parse a card, inferring the delimiter from its header. Lines above the header are ignored."""
    for delimiter in DELIMITERS:
        lines = parse_csv_lines(text, delimiter)
        for index, line in enumerate(lines):
            if [cell.lower() for cell in line.cells] == _HEADER:
                return _parse_card_body(lines[index + 1 :])
    raise InputError(
        "source does not contain the header of a card. Expected a line with the cells finding, "
        "level and points, separated by commas, semicolons or tabs."
    )


def _parse_card_body(lines: list[Line]) -> Card:
    """Parse the lines below the header: the points, then the risk table."""
    point_lines = list(takewhile(lambda line: not is_keyword(line.cells[0], "total"), lines))
    if len(point_lines) + 2 > len(lines):
        raise InputError(
            "The card in source has no risk table. Expected a header such as total,died,lived "
            "below the points, then one line per total."
        )
    points: dict[Labels, float] = {}
    line_by_row, binned_columns, column = {}, set(), None
    for line in point_lines:
        if len(line.cells) != 3 or not line.cells[1] or not (line.cells[0] or points):
            raise line.make_error("expected three cells: finding, level and points")
        column_cell, level, points_cell = line.cells
        if column_cell:  # an empty cell continues the previous line's column
            column = _parse_label(column_cell)
            if not isinstance(column_cell, LiteralText):
                (column,) = match_labels([column], [seen_column for seen_column, _ in points])
        if not isinstance(level, LiteralText):
            if is_interval_label(level):
                binned_columns.add(column)
            level = level.lower() if level.lower() in (MISSING_LEVEL, OTHER_LEVEL) else level
        if (column, level) in points:
            raise line.make_error(
                f"the level {format_value(level)} is repeated. A finding's levels must be unique"
            )
        points[column, str(level)] = _parse_points(points_cell, line)
        line_by_row[column, level] = line
    risks = _parse_risk_table(lines[len(point_lines) :])
    # The card's group is the one whose risk increases with the total.
    group = risks.columns[1 if risks.values[-1, 1] > risks.values[0, 1] else 0]
    intervals = parse_intervals(
        points, binned_columns, lambda row, cause: line_by_row[row].make_error(cause)
    )
    return wrap_card(build_card_data(points, intervals, group, risks, ()))


def _parse_risk_table(lines: list[Line]) -> TableData:
    """Parse the posterior probabilities of two groups by total, and any decisions and loss."""
    header, *body = lines
    has_decisions = is_keyword(header.cells[-1], "decision")
    groups = tuple(map(_parse_label, header.cells[1 : len(header.cells) - has_decisions]))
    if len(groups) != 2 or groups[0] == groups[1] or "" in groups:
        raise header.make_error("expected the keyword total, then the distinct names of two groups")
    rows = list(takewhile(lambda line: not is_keyword(line.cells[0], "loss"), body))
    totals: list[float] = []
    for line in rows or [header]:  # with no rows, the header fails these checks
        if not 3 <= len(line.cells) <= len(header.cells):
            raise line.make_error("expected a total, and a risk for each of two groups")
        if abs(sum(map(line.parse_number, line.cells[1:3])) - 1) > 0.0101:
            raise line.make_error("the two risks must sum to 1, or to 100%")
        totals.append(_parse_points(line.cells[0], line))
        if len(totals) > 1 and totals[-1] <= totals[-2]:
            raise line.make_error("the totals must be strictly increasing")
    risks = TableData(
        np.array([list(map(line.parse_number, line.cells[1:3])) for line in rows]),
        convert_integral_floats(totals),
        groups,
        "posterior",
        Provenance(is_order_specified=True, part_names=("total",)),
    )
    if loss_lines := body[len(rows) :]:
        actions = tuple(map(_parse_label, loss_lines[0].cells[1:]))
        risks = replace(risks, loss=parse_loss(loss_lines, groups)._replace(actions=actions))
    check_decisions(risks, [(line, "".join(line.cells[3:])) for line in rows])
    return risks


def _parse_points(cell: str, line: Line) -> float:
    """Parse a level's points or a total, either of which may be negative."""
    if cell.endswith("%") or THOUSANDS_PATTERN.fullmatch(cell):
        raise line.make_error(
            "expected points with no percent sign or possible thousands separator, such as 1500 "
            f"or 1.5; got {format_value(cell)}"
        )
    return line.parse_number(cell, allow_negative=True)


def _parse_label(cell: str) -> Label:
    """Parse a column, group or action label as an integer, a boolean or a string."""
    if isinstance(cell, LiteralText):
        return str(cell)
    if re.fullmatch(r"0|-?[1-9]\d{0,17}", cell, re.ASCII):
        return int(cell)
    return {"true": True, "false": False}.get(cell.lower(), cell)
