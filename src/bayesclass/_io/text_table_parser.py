"""Parser for typed or pasted tables, which infers the delimiter, the header and the group count.

The header is the line above the first data row. An ambiguous line raises InputError if one of its
interpretations would drop or merge cells.
"""

import re
from collections import Counter
from itertools import takewhile
from typing import NamedTuple

from .._core.errors import InputError, format_value, format_values
from .._core.label_normalization import normalize_typography
from .._core.margins import is_margin_label
from .._core.sign_patterns import is_sign_pattern
from .._rendering.csv_export import COST_LABEL, PRIOR_LABEL
from .parsed_table import ParsedRow, ParsedTable
from .text_parsing import (
    DELIMITERS,
    SIGNS_WITH_DESCRIPTION,
    Line,
    diagnose_cell,
    is_blank_line,
    is_number_cell,
    is_number_like,
    split_cells,
)

# The delimiter that denotes two or more spaces, so that a cell may contain single spaces.
_MULTIPLE_SPACES = "  "
# Header cells that name the column of row labels (the index), and not a group.
_INDEX_NAMES = ("test", "result", "pattern", "sign", "signs")


class _TextLine(Line):
    """A line of a text table. Its `cells` exclude empty cells."""

    def count_trailing_numbers(self) -> int:
        """Count the numbers that end the line. The first cell is always a label."""
        return len(list(takewhile(is_number_cell, self.cells[:0:-1])))

    def measure_indent(self, delimiter: str) -> int:
        """Return the number of delimiters before the first cell."""
        prefix_length = len(self.text) - len(self.text.lstrip(delimiter + ' "'))
        return self.text[:prefix_length].count(delimiter[0])

    def find_word_ends(self, word_count: int) -> list[int]:
        """Return the end offsets of the last `word_count` words."""
        return [word.end() for word in re.finditer(r"\S+", self.text)][-word_count:]


class _Layout(NamedTuple):
    """An interpretation of the text under one delimiter."""

    delimiter: str
    group_count: int  # the number of values in a row
    preamble: list[_TextLine]  # any titles, then the header
    rows: list[_TextLine]

    def is_right_aligned(self) -> bool:
        """Return whether each number ends at the same offset as a header word, as in R's output."""
        header_ends = self.preamble[-1].find_word_ends(self.group_count)
        return all(line.find_word_ends(self.group_count) == header_ends for line in self.rows)

    def extract_groups(self, line: _TextLine) -> list[str] | None:
        """Return the groups if `line` has one cell per group, after an optional index name."""
        row_indent = self.rows[0].measure_indent(self.delimiter)
        can_name_index = line.measure_indent(self.delimiter) <= row_indent
        is_header = len(line.cells) == self.group_count or (
            can_name_index and len(line.cells) == self.group_count + 1
        )
        return line.cells[-self.group_count :] if is_header else None


def parse_text_table(text: str) -> ParsedTable:
    """Parse optional titles, a header of groups, then a label and one number per group per line."""
    numbered_lines = enumerate(normalize_typography(text).split("\n"), 1)
    layout = _infer_layout(
        [(number, line) for number, line in numbered_lines if not is_blank_line(line)]
    )
    return ParsedTable(_parse_header(layout), [_parse_row(line, layout) for line in layout.rows])


def _infer_layout(numbered_lines: list[tuple[int, str]]) -> _Layout:
    """Return the layout under the delimiter that separates the most numbers."""
    candidates = (
        (delimiter, _split_lines(numbered_lines, delimiter)) for delimiter in DELIMITERS + " "
    )
    layout = _build_layout(*max(candidates, key=lambda candidate: _score_delimiter(*candidate)))
    if layout is None:
        raise InputError(
            "No rows were found in source. Expected a header, then lines with a pattern followed "
            "by its numbers, and no other column."
        )
    if layout.delimiter != " " or not layout.preamble:
        return layout
    wide_layout = _build_layout(_MULTIPLE_SPACES, _split_lines(numbered_lines, _MULTIPLE_SPACES))
    return layout if wide_layout is None else _choose_space_layout(layout, wide_layout)


def _choose_space_layout(narrow: _Layout, wide: _Layout) -> _Layout:
    """Choose between splitting at every space (`narrow`) and at multiple spaces (`wide`)."""
    wide_groups = wide.extract_groups(wide.preamble[-1]) if wide.preamble else None
    is_rectangular = all(len(line.cells) == wide.group_count + 1 for line in wide.rows)
    if wide.group_count < 2 or not wide_groups or not is_rectangular:
        return narrow
    narrow_header, wide_header = narrow.preamble[-1], wide.preamble[-1]
    narrow_groups = narrow.extract_groups(narrow_header)
    if narrow_groups is None or narrow_groups == wide_groups:
        return wide
    if narrow.is_right_aligned():
        return narrow
    if (
        wide.group_count < narrow.group_count  # a row label ends in a number
        or len(wide_header.cells) > wide.group_count  # the header has an index name
        or wide_header.measure_indent(" ") > wide.rows[0].measure_indent(" ")
    ):
        return wide
    if narrow_header.cells[0].lower() in _INDEX_NAMES:
        return narrow
    raise narrow_header.make_error(
        f"the groups could be {format_values(narrow_groups)} or "
        f"{format_values(wide_header.cells)}. Indent the header to align it with the numbers, or "
        "separate the cells with tabs or commas"
    )


def _split_lines(numbered_lines: list[tuple[int, str]], delimiter: str) -> list[_TextLine]:
    """Split each line into cells, dropping the descriptions of sign patterns."""
    lines = []
    for number, text in numbered_lines:
        normalized = SIGNS_WITH_DESCRIPTION.sub(r"\1", text).replace(" %", "%")
        if delimiter == _MULTIPLE_SPACES:
            normalized = re.sub(r"\s{2,}", "\t", normalized)
        if cells := split_cells(normalized, "\t" if delimiter == _MULTIPLE_SPACES else delimiter):
            lines.append(_TextLine(number, text, cells))
    return lines


def _score_delimiter(delimiter: str, lines: list[_TextLine]) -> int:
    """Count the numbers that `delimiter` separates, in lines of one label followed by numbers."""
    if delimiter == " ":  # in a line with semicolons, spaces are inside cells, as in 1 200;1 500
        widths = Counter(line.count_trailing_numbers() for line in lines if ";" not in line.text)
        return max((width * line_count for width, line_count in widths.items()), default=0)
    rows = (line for line in lines if line.count_trailing_numbers() == len(line.cells) - 1)
    return sum(len(row.cells) - 1 for row in rows if not re.match(r"[-+]+ ", row.cells[0]))


def _build_layout(delimiter: str, lines: list[_TextLine]) -> _Layout | None:
    """Divide `lines` into the preamble and the rows, or return None if no line ends in a number."""
    # The group count is the modal count of trailing numbers. Later lines break a tie.
    widths = Counter(width for line in reversed(lines) if (width := line.count_trailing_numbers()))
    if not widths:
        return None
    group_count = widths.most_common(1)[0][0]
    sign_rows = [line for line in lines if is_sign_pattern(line.cells[0]) and len(line.cells) > 1]
    numeric_rows = (line for line in lines if line.count_trailing_numbers() == group_count)
    first_row_index = lines.index(sign_rows[0] if sign_rows else next(numeric_rows))
    # Margin, prior and cost rows may precede the first sign pattern.
    for line in reversed(lines[:first_row_index]):
        label = " ".join(line.cells[:-group_count])
        is_reserved = (
            is_margin_label(label) or PRIOR_LABEL.fullmatch(label) or COST_LABEL.fullmatch(label)
        )
        if line.count_trailing_numbers() != group_count or not is_reserved:
            break
        first_row_index -= 1
    # Horizontal rules are neither titles nor the header.
    preamble = [line for line in lines[:first_row_index] if line.text.strip("-=_ \t")]
    return _Layout(delimiter, group_count, preamble, lines[first_row_index:])


def _parse_header(layout: _Layout) -> list[str]:
    """Return the header's groups. Raise InputError if the header could be a malformed data row."""
    if not layout.preamble:
        raise layout.rows[0].make_error(
            "expected a header of group names before the first row. If the names are numbers, "
            "leave the header's first cell empty"
        )
    *titles, header = layout.preamble
    if cause := diagnose_cell(header.cells[0]):
        raise header.make_error(cause)
    groups = layout.extract_groups(header)
    number_like_cells = list(filter(is_number_like, groups or header.cells[1:]))
    for title in titles:
        # Words separated by single spaces are a title, whatever their count.
        resembles_header = layout.delimiter != " " and (
            len(title.cells) >= len(header.cells) or title.measure_indent(layout.delimiter)
        )
        can_be_header = layout.extract_groups(title) and len(title.cells) > 1
        if can_be_header and (number_like_cells or resembles_header):
            raise header.make_error(
                f"{_diagnose_values(header, layout)}this line could be the header or a malformed "
                f"row. Correct it, or remove line {title.number} above it"
            )
    if groups is None:
        raise header.make_error(
            f"expected a header that names {layout.group_count} groups, one per numeric column"
        )
    if (
        len(header.cells) > layout.group_count
        and any(map(is_number_cell, groups))
        and number_like_cells == groups
    ):
        raise header.make_error(
            f"{_diagnose_values(header, layout)}expected a header of group names before the "
            "first row"
        )
    if len(set(groups)) < layout.group_count:
        duplicate = Counter(groups).most_common(1)[0][0]
        raise header.make_error(
            f"the group {format_value(duplicate)} is repeated. Groups must be unique"
        )
    return groups


def _parse_row(line: _TextLine, layout: _Layout) -> ParsedRow:
    """Parse a line that must consist of one label and one number per group."""
    if cause := next(filter(None, map(diagnose_cell, line.cells)), None):
        raise line.make_error(cause)
    label_cells = line.cells[: -layout.group_count]
    label = " ".join(label_cells)
    # Only words separated by single spaces form one label.
    has_extra_cells = len(label_cells) > 1 and (layout.delimiter != " " or label not in line.text)
    if line.count_trailing_numbers() != layout.group_count or has_extra_cells:
        cause = _diagnose_values(line, layout) if label_cells else ""
        raise line.make_error(f"{cause}expected a pattern and a number for each group")
    return ParsedRow(line, label, line.cells[-layout.group_count :])


def _diagnose_values(line: _TextLine, layout: _Layout) -> str:
    """Return an error message prefix that reports a missing or non-numeric value, if any."""
    is_one_cell_short = len(line.cells) == layout.group_count
    if is_one_cell_short and line.count_trailing_numbers():
        return "a number is missing; "
    value_cells = line.cells if is_one_cell_short else line.cells[1:][-layout.group_count :]
    non_numeric_cells = [cell for cell in value_cells if not is_number_cell(cell)]
    return f"{format_value(non_numeric_cells[0])} is not a number; " if non_numeric_cells else ""
