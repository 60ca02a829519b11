"""Parser for regular CSV tables, as `to_csv` writes them. Each cell is identified by its column."""

from itertools import dropwhile, takewhile

from .._core.arrays import Label
from .._core.label_normalization import LiteralText
from .._decisions.table_data import DEFAULT_TITLES
from .parsed_table import ParsedRow, ParsedTable
from .text_parsing import (
    SIGNS_WITH_DESCRIPTION,
    diagnose_cell,
    is_keyword,
    is_number_cell,
    is_number_like,
    parse_csv_lines,
)


def parse_csv_table(text: str, delimiter: str, allow_decisions: bool) -> ParsedTable | None:
    """Parse `text` as a CSV table, or return None if it is not regular under `delimiter`.

    The columns are the labels, then the groups. If `allow_decisions`, the columns `cases` and
    `decision` may follow them, and a loss matrix may follow the rows.
    """
    # Skip any leading titles, and the footnote of a cost-adjusted table.
    lines = [
        line
        for line in dropwhile(lambda line: len(line.cells) == 1, parse_csv_lines(text, delimiter))
        if line.cells != [DEFAULT_TITLES["cost-adjusted"]]
    ]
    if not lines:
        return None
    header = lines[0].cells
    has_decisions = allow_decisions and is_keyword(header[-1], "decision")
    has_case_counts = has_decisions and is_keyword(header[-2], "cases")
    values_end = len(header) - has_decisions - has_case_counts
    body = list(
        takewhile(lambda line: not (has_decisions and is_keyword(line.cells[0], "loss")), lines[1:])
    )
    if not body or any(not values_end <= len(line.cells) <= len(header) for line in body):
        return None
    grid = [line.cells + [""] * (len(header) - len(line.cells)) for line in body]
    is_numeric = [
        all(is_number_cell(cell) or (has_decisions and not cell) for cell in column)
        for column in zip(*grid)
    ]
    # The labels extend through the last non-numeric column.
    label_count = 1 + max(
        (index for index in range(values_end) if not is_numeric[index]), default=0
    )
    has_unnamed_index = not header[0] or is_keyword(header[0], "pattern")
    groups = header[label_count:values_end]
    unescaped_labels = [
        cell for cells in grid for cell in cells[:label_count] if not isinstance(cell, LiteralText)
    ]
    if (
        not (groups and all(groups) and len(set(groups)) == len(groups))
        or (has_unnamed_index and label_count > 1)
        # The header may be a data row.
        or (not (has_unnamed_index or has_decisions) and all(map(is_number_like, groups)))
        or any(diagnose_cell(x) or SIGNS_WITH_DESCRIPTION.match(x) for x in unescaped_labels)
        # A label column after the first may be a value column with a malformed cell.
        or any(is_number_cell(cell) for cells in grid for cell in cells[1:label_count])
        or not all(cells[0] for cells in grid)
    ):
        return None
    rows = [
        ParsedRow(
            line,
            pattern=_build_pattern(cells[:label_count]),
            value_cells=cells[label_count:values_end],
            case_count_cell=cells[values_end] if has_case_counts else "",
            decision=cells[-1] if has_decisions else "",
        )
        for line, cells in zip(body, grid)
    ]
    return ParsedTable(
        groups,
        rows,
        part_names=tuple(map(str, header[:label_count])) if label_count > 1 else (),
        loss_lines=lines[1 + len(body) :],
    )


def _build_pattern(label_cells: list[str]) -> Label:
    """Combine a row's label cells into a single label, a sign pattern or a tuple."""
    if len(label_cells) == 1 or not any(label_cells[1:]):
        return label_cells[0]
    return "".join(label_cells) if set(label_cells) <= {"+", "-"} else tuple(label_cells)
