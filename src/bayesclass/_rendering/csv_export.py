"""Tables as CSV rows that a spreadsheet and `read_table` both read back unchanged."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from .._core.arrays import MAX_EXACT_INTEGER, Floats, Label, ignore_float_errors
from .._core.formatting import format_label
from .._core.hashing import factorize_rows
from .._core.label_normalization import normalize_cell, normalize_whitespace
from .._core.margins import is_margin_label
from .._decisions.decision_rule import find_tied_best
from .._decisions.table_data import DECISION_KINDS, DEFAULT_TITLES, TableData
from .table_formatting import format_decision, list_best_options, split_row_label

PRIOR_LABEL = re.compile(r"(?:\u03c0|priors?)(?: ?\(.*\))?", re.IGNORECASE)
COST_LABEL = re.compile(r"costs?(?: ?\(.*\))?", re.IGNORECASE)
THOUSANDS_PATTERN = re.compile(r"[1-9]\d{0,2}([.,]\d{3})+")
# Strings that a spreadsheet would evaluate or convert, and the keywords of `read_table`.
_NEEDS_ESCAPE = re.compile(
    r"[^\w<>(].*|(?![<>])\W*\d[\W\dEe]*|(?i:true|false|pattern|cases|decision|loss|err:.*)",
    re.DOTALL,
)


def iter_csv_rows(table: TableData, decimal: str, index_name: str = "") -> Iterator[Sequence[Any]]:
    """Yield everything that the table prints. Predictions omit the prior, cost and loss.

    `index_name` heads the row labels, in place of any names of the pattern's components.
    """
    part_names = () if index_name else table.provenance.part_names
    index_name = index_name or ("row" if table.kind == "summary" else "pattern")
    has_decisions = table.kind in DECISION_KINDS
    # Numeric labels are escaped where they could be read as data.
    groups = [escape_label(x, bool(part_names) and not has_decisions) for x in table.columns]
    if len(table) and (
        normalize_whitespace(table.row_labels[-1]) == normalize_whitespace(table.columns[-1])
    ):  # a last row and a last column with equal labels would be read as margins
        groups[-1] = escape_label(table.columns[-1], force=True)
    header = [*(map(escape_label, part_names) if part_names else [index_name]), *groups]
    label_columns = (
        zip(*(split_row_label(row, part_names) for row in table.row_labels))
        if part_names
        else iter([table.row_labels])
    )
    columns = [list(map(escape_label, next(label_columns, ())))]
    columns += [[escape_label(x, not isinstance(x, str)) for x in part] for part in label_columns]
    columns += [format_csv_numbers(x, decimal, table.kind == "counts") for x in table.values.T]
    if has_decisions:
        if table.provenance.row_sizes is not None:
            header.append("cases")
            columns.append(format_csv_numbers(table.provenance.row_sizes, decimal))
        header.append("decision")
        columns.append(_format_decisions(table))
    yield header
    is_decision_table = has_decisions and table.presentation.view != "predictions"
    for name, values in ("prior", table.prior), ("cost", table.cost):
        if is_decision_table and values is not None:
            row = [name, *[""] * len(part_names[1:]), *format_csv_numbers(values, decimal)]
            yield row + [""] * (len(header) - len(row))
    yield from zip(*columns)
    if is_decision_table and table.kind == "cost-adjusted":
        yield from [[], [DEFAULT_TITLES[table.kind]]]
    if is_decision_table and table.loss:
        yield from [[], ["loss", *map(escape_label, table.loss.actions)]]
        for group, losses in zip(table.columns, table.loss.matrix):
            yield [escape_label(group), *format_csv_numbers(losses, decimal)]


def escape_label(label: Label, force: bool = False) -> Any:
    """Prefix a label with a spreadsheet's text apostrophe if it could be misread, or on `force`."""
    if isinstance(label, int | float):
        return f"'{label}" if force else label
    is_writable = isinstance(label, str) and not re.search("[\0\r\ud800-\udfff]", label)
    text = label if is_writable else format_label(label)
    is_reserved = any(x.fullmatch(text) for x in (_NEEDS_ESCAPE, PRIOR_LABEL, COST_LABEL))
    needs_escape = is_reserved or is_margin_label(text) or normalize_cell(text) != text
    return f"'{text}" if force or needs_escape else text


def format_csv_numbers(values: Floats, decimal: str, are_counts: bool = False) -> list[Any]:
    """Write integers without a decimal point, and NaN as an empty cell.

    A fractional count such as 1.234 gets a trailing zero, so that it is not read as thousands.
    """
    cells = values.astype(object)
    is_integer = (values == np.floor(values)) & (abs(values) < MAX_EXACT_INTEGER)
    cells[is_integer] = values[is_integer].astype(np.int64).astype(object)
    cells[np.isnan(values)] = ""
    if are_counts:
        cells[~is_integer] = [
            f"{cell}0" if THOUSANDS_PATTERN.fullmatch(str(cell)) else cell
            for cell in cells[~is_integer]
        ]
    return list(cells) if decimal == "." else [str(cell).replace(".", decimal) for cell in cells]


@ignore_float_errors
def _format_decisions(table: TableData) -> list[Any]:
    """Return each row's decision, formatting each distinct decision once."""
    if not len(table):
        return []
    is_best = find_tied_best(table.values, table.loss).T
    codes, representative_rows = factorize_rows(is_best.view(np.uint8))
    decisions = [
        escape_label(format_decision(options))
        for options in list_best_options(table.take_rows(representative_rows))
    ]
    return list(map(decisions.__getitem__, codes.tolist()))
