"""Rendering of grids of formatted cells as plain text and as HTML. HTML output is escaped."""

import unicodedata
from collections.abc import Sequence
from math import ceil
from typing import NamedTuple
lazy from html import escape

from .._core.errors import InputError

# Colors are inherited or translucent, so that they suit both light and dark themes.
_HEADER_BORDER_STYLE = "border-bottom:1px solid rgba(128,128,128,.6)"
_HIGHLIGHT_STYLE = "font-weight:bold;background:rgba(86,180,233,.28)"
# Aligns the signs of sign patterns, and keeps "--" from looking like one dash.
_SIGN_PATTERN_STYLE = "font-family:monospace;font-size:1.1em;letter-spacing:.15em"


class Grid(NamedTuple):
    """A titled table of strings. Label columns are left-aligned and the others right-aligned."""

    title: str
    header: Sequence[Sequence[str]] = ()
    body: Sequence[Sequence[str]] = ()
    notes: Sequence[str] = ()
    highlighted_cells: frozenset[tuple[int, int]] = frozenset()  # (row, column) of the body
    has_trailing_label: bool = False  # whether the last column holds labels, such as decisions
    label_column_count: int = 1  # the number of leading columns that hold labels

    def is_label_column(self, column_index: int, row: Sequence[str]) -> bool:
        return column_index < self.label_column_count or (
            self.has_trailing_label and column_index == len(row) - 1
        )


class Printable:
    """A base class that renders `_build_grids`: truncated in a repr, and complete otherwise."""

    def _build_grids(self, digits: int, truncate: bool) -> list[Grid]:
        raise NotImplementedError

    def to_text(self, digits: int = 3) -> str:
        """Return plain text with `digits` decimals, without truncation."""
        return _render_text(self._build_grids(_validate_digits(digits), False))

    def to_html(self, digits: int = 3) -> str:
        """Return HTML with `digits` decimals, without truncation."""
        return _render_html(self._build_grids(_validate_digits(digits), False))

    def __repr__(self) -> str:
        return _render_text(self._build_grids(3, True))

    def _repr_html_(self) -> str:
        return _render_html(self._build_grids(3, True))


def _validate_digits(digits: int) -> int:
    if not isinstance(digits, int) or not 0 <= digits <= 17:
        raise InputError(f"digits must be an integer from 0 to 17; got {digits!r}.")
    return digits


def wrap_grid(grid: Grid, max_rows: int, page_width: int) -> Grid:
    """Split a grid with more than `max_rows` rows into side-by-side sections.

    The number of sections is limited to what fits in `page_width` characters.
    """
    section_width = sum(width + 2 for width in _compute_column_widths(grid)) + 3
    section_count = min(ceil(len(grid.body) / max_rows), page_width // section_width)
    if section_count < 2:
        return grid
    row_count, empty_row = ceil(len(grid.body) / section_count), [""] * len(grid.header[0])
    padded_body = [*grid.body, *[empty_row] * section_count]
    rows_by_line = [
        [grid.header[0]] * section_count,
        *(padded_body[index::row_count][:section_count] for index in range(row_count)),
    ]
    header, *body = ([cell for row in rows for cell in ("|", *row)][1:] for rows in rows_by_line)
    return Grid(grid.title, [header], body, label_column_count=0)


def _compute_display_width(text: str) -> int:
    """Return the width in terminal cells: 0 per combining or format character, 2 per wide one."""
    if text.isascii():
        return len(text)
    characters = (c for c in text if unicodedata.category(c) not in ("Mn", "Mc", "Me", "Cf"))
    return sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in characters)


def _compute_column_widths(grid: Grid) -> list[int]:
    return [max(map(_compute_display_width, column)) for column in zip(*grid.header, *grid.body)]


def _render_text(grids: list[Grid]) -> str:
    blocks = []
    for grid in grids:
        widths, lines = _compute_column_widths(grid), [grid.title]
        for row in (*grid.header, *grid.body):
            cells = []
            for index, (cell, width) in enumerate(zip(row, widths)):
                padding = " " * (width - _compute_display_width(cell))
                cells.append(cell + padding if grid.is_label_column(index, row) else padding + cell)
            lines.append("  ".join(cells).rstrip())
        blocks.append("\n".join([*lines, *grid.notes]))
    return "\n\n".join(blocks)


def _render_html(grids: list[Grid]) -> str:
    # The two "ignore" classes keep MathJax from typesetting a label such as $x$.
    lines = ['<div class="bayesclass tex2jax_ignore mathjax_ignore">']
    for grid in grids:
        lines.append(f'<p style="margin:1em 0 .3em"><b>{escape(grid.title)}</b></p>')
        if grid.header or grid.body:
            lines.append(
                '<table style="border-collapse:collapse;color:inherit;margin:0;'
                'font-variant-numeric:tabular-nums"><thead>'
            )
            for row_index, row in enumerate(grid.header):
                font = "font-weight:normal;opacity:.8" if row_index else ""
                border = _HEADER_BORDER_STYLE if row_index == len(grid.header) - 1 else ""
                lines.append(_render_html_row(grid, row, "th", [f"{font};{border}"] * len(row)))
            lines.append("</thead><tbody>")
            for row_index, row in enumerate(grid.body):
                styles = [
                    _HIGHLIGHT_STYLE if (row_index, column_index) in grid.highlighted_cells else ""
                    for column_index in range(len(row))
                ]
                for column_index in range(grid.label_column_count):
                    if not row[column_index].strip("+-?"):
                        styles[column_index] = _SIGN_PATTERN_STYLE
                lines.append(_render_html_row(grid, row, "td", styles))
            lines.append("</tbody></table>")
        lines += [f'<p style="margin:.3em 0;opacity:.8">{escape(note)}</p>' for note in grid.notes]
    return "\n".join([*lines, "</div>"])


def _render_html_row(grid: Grid, row: Sequence[str], tag: str, cell_styles: list[str]) -> str:
    cells = []
    for column_index, (cell, cell_style) in enumerate(zip(row, cell_styles)):
        alignment = "left" if grid.is_label_column(column_index, row) else "right"
        style = f"padding:.2em .7em;white-space:nowrap;text-align:{alignment};{cell_style}"
        cells.append(f'<{tag} style="{style}">{escape(cell)}</{tag}>')
    return f"<tr>{''.join(cells)}</tr>"
