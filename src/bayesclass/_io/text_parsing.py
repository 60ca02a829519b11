"""Parsing shared by the readers: loading text, splitting cells and reporting malformed lines."""

import csv
import io
import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from math import isfinite
from typing import Any, NamedTuple

import numpy as np

from .._core.arrays import Labels
from .._core.errors import InputError, format_value, format_values
from .._core.label_normalization import LiteralText, is_numeric_missing_token, normalize_cell
from .._core.sign_patterns import is_sign_pattern
from .._decisions.decision_rule import Loss
from .._decisions.table_data import TableData
from .._rendering.table_formatting import format_decision, list_best_options

DELIMITERS = "\t;,"
# A leading sign pattern (group 1) and its description, as in `+ (fever)`.
SIGNS_WITH_DESCRIPTION = re.compile(r"""^([\s"',;]*[-+?\u2010-\u2015]+) *\([^()]*\)""")
# A spreadsheet evaluates + and - as formulas, unless they are escaped as text: '++ or ="++".
_ESCAPED_SIGNS = re.compile(r"""(?:['\u2018\u2019]|=")([-+?\u2010-\u2015]+)['"\u2019]?""")
_SIGNS_WITH_UNICODE_DASH = re.compile(r"[-+?]*[\u2010-\u2015][-+?\u2010-\u2015]*")
_FORMULA_ARTIFACT = re.compile(r"#[A-Z/0]+[?!]|#N/A|Err:\d+|=[-+]+")
_NUMBER = re.compile(r"[-+]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d+)? ?%?", re.ASCII)


class Line(NamedTuple):
    """A line of the source and its parsed cells."""

    number: int  # 1-based
    text: str
    cells: list[str]

    def make_error(self, cause: str) -> InputError:
        return make_line_error(self.number, self.text, cause)

    def parse_number(self, cell: str, allow_negative: bool = False) -> float:
        """Parse a cell as a finite number, which may have a decimal comma or a percent sign."""
        if not is_number_cell(cell):
            raise self.make_error(f"{format_value(cell)} is not a number")
        value = float(cell.rstrip(" %").replace(",", ".")) / (100 if cell.endswith("%") else 1)
        if not isfinite(value) or (value < 0 and not allow_negative):
            requirement = "finite" if allow_negative else "finite, non-negative"
            raise self.make_error(f"expected a {requirement} number; got {format_value(cell)}")
        return value


def make_line_error(line_number: int, line_text: str, cause: str) -> InputError:
    """Return an error that quotes a line and gives its 1-based number."""
    return InputError(f"On line {line_number} ({format_value(line_text.strip())}): {cause}.")


def read_text(source: Any, encoding: str) -> str:
    """Return the text of a path, an open file or a multiline string, with normalized newlines."""
    try:
        if isinstance(source, str) and ("\n" in source or "\r" in source):
            text: Any = source
        elif isinstance(source, str | os.PathLike):
            with open(source, encoding=encoding) as file:
                text = file.read()
        else:
            text = source.read() if hasattr(source, "read") else None
    except (UnicodeError, LookupError) as error:
        raise _make_encoding_error(str(error)) from None
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot read source={format_value(source)}: {getattr(error, 'strerror', error)}. "
            "Check the path; a string is parsed as text only if it contains a line break."
        ) from error
    if not isinstance(text, str):
        raise InputError(
            f"source must be a path, an open text file or a string; got {format_value(source)}."
        )
    if "\0" in text:
        raise _make_encoding_error("it contains NUL characters")
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def _make_encoding_error(cause: str) -> InputError:
    return InputError(
        f"source is not in the expected encoding ({cause}). Save it as UTF-8 text, or pass "
        "its encoding, such as encoding='cp1252' or encoding='utf-16'."
    )


def parse_csv_lines(text: str, delimiter: str) -> list[Line]:
    """Return the non-empty CSV rows, without empty leading columns or empty trailing cells."""
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    line_texts, lines = text.split("\n"), []
    with suppress(csv.Error):  # a cell exceeds csv.field_size_limit, so the delimiter is wrong
        for row in reader:
            cells = list(map(_parse_csv_cell, row))
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                lines.append(Line(reader.line_num, line_texts[reader.line_num - 1], cells))
        first_column = min(
            (next(index for index, cell in enumerate(line.cells) if cell) for line in lines),
            default=0,
        )
        return [line._replace(cells=line.cells[first_column:]) for line in lines]
    return []


def _parse_csv_cell(cell: str) -> str:
    """Return a cell with a text apostrophe as LiteralText, and any other cell normalized."""
    if cell.startswith("'") and not cell.endswith(("+'", "-'")):
        return LiteralText(cell[1:])
    text = normalize_cell(cell)
    return match[1] if (match := _ESCAPED_SIGNS.fullmatch(text)) else text


def split_cells(line_text: str, delimiter: str) -> list[str]:
    """Return a line's non-empty cells, unquoted and with normalized whitespace."""
    if delimiter == " ":
        line_text = line_text.replace("\t", " ")
    try:
        row = next(csv.reader([line_text.strip()], delimiter=delimiter, skipinitialspace=True), [])
    except csv.Error:  # a cell exceeds csv.field_size_limit
        row = [line_text]
    return [
        match[1] if (match := _ESCAPED_SIGNS.fullmatch(cell)) else cell
        for cell in (" ".join(cell.split()) for cell in row)
        if cell
    ]


def is_blank_line(line_text: str) -> bool:
    """Return whether a line is only whitespace, or a CSV row of empty cells."""
    return not line_text.strip(DELIMITERS + ' "').strip()


def is_keyword(cell: str, keyword: str) -> bool:
    """Return whether a cell is `keyword`, ignoring case, and is not escaped as a label."""
    return not isinstance(cell, LiteralText) and cell.lower() == keyword


def is_number_cell(cell: str) -> bool:
    return not isinstance(cell, LiteralText) and bool(_NUMBER.fullmatch(cell))


def is_number_like(cell: str) -> bool:
    """Return whether a cell is a number, possibly malformed or missing, or a size such as n=100."""
    has_letters = re.search(r"[^\W\d_]", re.sub(r"(?i)\bn ?=", "", cell))
    return not isinstance(cell, LiteralText) and (
        is_numeric_missing_token(cell) or bool(diagnose_cell(cell)) or not has_letters
    )


def diagnose_cell(cell: str) -> str | None:
    """Return the cause if a cell is a sign pattern corrupted by autocorrect or a spreadsheet."""
    if _SIGNS_WITH_UNICODE_DASH.fullmatch(cell):
        return (
            f"{format_value(cell)} contains a Unicode dash, which autocorrect substitutes for "
            "'--' or '-'. Retype it"
        )
    if _FORMULA_ARTIFACT.fullmatch(cell):
        return (
            f"{format_value(cell)} results from a spreadsheet evaluating a pattern as a formula. "
            "Format the column as text and retype it"
        )
    return None


def check_sign_pattern(pattern: str, first_pattern: str, line_number: int, line_text: str) -> None:
    """Raise InputError unless `pattern` is a sign pattern of the same length as `first_pattern`."""
    if not is_sign_pattern(pattern):
        raise make_line_error(
            line_number,
            line_text,
            f"{format_value(pattern)} is not a sign pattern like {format_value(first_pattern)}",
        )
    if len(pattern) != len(first_pattern):
        raise make_line_error(
            line_number,
            line_text,
            f"the pattern has length {len(pattern)}, but {format_value(first_pattern)} has length "
            f"{len(first_pattern)}. Use the same number of signs in every pattern",
        )


def parse_loss(lines: Sequence[Line], groups: Labels) -> Loss:
    """Parse a loss matrix: a header of `loss` and the actions, then one line per group."""
    header, *rows = lines
    actions = tuple(map(str, header.cells[1:]))
    if [line.cells[0].lower() for line in rows] != [str(group).lower() for group in groups]:
        raise header.make_error(
            f"expected a line of losses below it for each of the groups {format_values(groups)}"
        )
    for line in rows:
        if len(line.cells) != len(header.cells):
            raise line.make_error(
                f"expected a loss for each of the actions {format_values(actions)}"
            )
    return Loss(actions, np.array([list(map(line.parse_number, line.cells[1:])) for line in rows]))


def check_decisions(table: TableData, line_decisions: Iterable[tuple[Line, str]]) -> None:
    """Raise InputError if a row's non-empty decision cell disagrees with the computed decision."""
    for (line, decision), best_options in zip(line_decisions, list_best_options(table)):
        expected = format_decision(best_options)
        if decision.lower() not in map(str.lower, ["", expected, *map(str, best_options)]):
            raise line.make_error(
                f"the values imply the decision {format_value(expected)}, not "
                f"{format_value(decision)}. Correct the values, add the loss matrix, or remove "
                "the decisions"
            )
