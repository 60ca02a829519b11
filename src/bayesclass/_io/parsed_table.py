"""The records that the CSV and text table parsers return to `read_table`."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from .._core.arrays import Label, Labels
from .._core.label_normalization import LiteralText
from .text_parsing import Line


class ParsedRow(NamedTuple):
    """A table row whose cells are identified, but not yet converted to numbers."""

    line: Line
    pattern: Label
    value_cells: list[str]  # one per group
    case_count_cell: str = ""  # empty if absent
    decision: str = ""  # empty if absent

    def has_keyword(self, keyword_regex: re.Pattern[str]) -> bool:
        """Return whether the first label cell matches `keyword_regex` and is not escaped."""
        label = self.pattern[0] if isinstance(self.pattern, tuple) else self.pattern
        return not isinstance(label, LiteralText) and bool(keyword_regex.fullmatch(label))


class ParsedTable(NamedTuple):
    """A table's header and rows, including any prior, cost and margin rows."""

    groups: list[str]
    rows: list[ParsedRow]
    part_names: Labels = ()  # the names of a pattern's components
    loss_lines: Sequence[Line] = ()  # the loss matrix, with its header
