"""read_table: parse CSV or free-form text, then build and validate the table."""

import re
from dataclasses import replace
from typing import Literal, overload

import numpy as np

from .._core.arrays import Floats, Label, safe_log
from .._core.errors import InputError, format_value
from .._core.margins import is_margin_label
from .._core.sign_patterns import is_sign_pattern
from .._decisions.table_data import DECISION_KINDS, TableData
from .._inputs.columns import normalize_to_probabilities
from .._rendering.csv_export import COST_LABEL, PRIOR_LABEL, THOUSANDS_PATTERN
from .._scorecards.card import Card
from .._tables.table import File, Table, get_table_data, wrap_table
from .._tables.validation import validate_table_kind
from .card_reader import read_card
from .csv_table_parser import parse_csv_table
from .parsed_table import ParsedTable
from .text_parsing import (
    DELIMITERS,
    Line,
    check_decisions,
    check_sign_pattern,
    parse_loss,
    read_text,
)
from .text_table_parser import parse_text_table


@overload
def read_table(source: File, *, kind: Literal["card"], encoding: str = "utf-8-sig") -> Card: ...
@overload
def read_table(source: File, *, kind: str | None = None, encoding: str = "utf-8-sig") -> Table: ...
def read_table(source: File, *, kind: str | None = None, encoding: str = "utf-8-sig") -> Table:
    """Read a CSV or text table: a header of groups, then a pattern and its numbers per line.

    Parameters
    ----------
    source : path, open text file, or string that contains a line break
        Tabs, semicolons, commas or spaces separate the cells. Numbers may have a decimal comma or
        a percent sign. A description in parentheses after a sign pattern is dropped, and so are
        marginal totals.
    kind : str, optional
        The kind of the values, as in `Table`. A decision table is detected from its prior row or
        its decision column. "card" reads a `Card`.
    encoding : str
        The file's encoding, if `source` is a path.

    Returns
    -------
    Table
        Its labels are strings, and its groups are in the header's order.

    Examples
    --------
    >>> read_table('''       ill  well
    ... + (fever)     90%   20%
    ... - (no fever)  10%   80%''')
    Likelihoods P(x|j)
         ill   well
    +  0.900  0.200
    -  0.100  0.800
    """
    text = read_text(source, encoding)
    if kind == "card":
        return read_card(text)
    allow_decisions = kind is None or validate_table_kind(kind) in DECISION_KINDS
    csv_tables = (parse_csv_table(text, delimiter, allow_decisions) for delimiter in DELIMITERS)
    parsed_table = next(filter(None, csv_tables), None) or parse_text_table(text)
    prior_and_cost: dict[str, dict[str, float]] = {}  # each by column
    for name, keyword_regex in ("prior", PRIOR_LABEL), ("cost", COST_LABEL):
        # Without a kind or a prior row, "cost" is an ordinary row label.
        is_allowed = allow_decisions and (kind or prior_and_cost or name == "prior")
        if is_allowed and parsed_table.rows and parsed_table.rows[0].has_keyword(keyword_regex):
            row = parsed_table.rows.pop(0)
            prior_and_cost[name] = dict(
                zip(parsed_table.groups, map(row.line.parse_number, row.value_cells))
            )
    if prior_and_cost or any(row.decision for row in parsed_table.rows):
        kind = "cost-adjusted" if "cost" in prior_and_cost else kind or "posterior"
    table = _build_table(parsed_table, kind)
    if (
        kind is None
        and len(table) > 1
        and _is_row_stochastic(table.values)
        and not _is_row_stochastic(table.values.T)
    ):
        raise InputError(
            "kind is ambiguous: each row sums to 1, but the columns do not. Pass kind='posterior' "
            "for probabilities of the groups, or kind='likelihood' for a subset of the likelihoods."
        )
    if kind in DECISION_KINDS:
        table = _build_decision_table(table, parsed_table, prior_and_cost)
    return wrap_table(table)


def _build_table(parsed_table: ParsedTable, kind: str | None) -> TableData:
    """Validate the row labels and convert the cells to numbers. `Table` drops any margins."""
    groups = parsed_table.groups
    # The exact type excludes tuples and LiteralText, which are exempt from the sign pattern check.
    string_rows = [row for row in parsed_table.rows if type(row.pattern) is str]
    first_pattern = next((row.pattern for row in string_rows if is_sign_pattern(row.pattern)), "")
    for row in string_rows if first_pattern else ():
        # A row with the same label as the last group may also be a margin.
        if not is_margin_label(row.pattern) and row.pattern != groups[-1]:
            check_sign_pattern(row.pattern, first_pattern, row.line.number, row.line.text)
    values_by_pattern: dict[Label, list[float]] = {}
    for line, pattern, value_cells, *_ in parsed_table.rows:
        if pattern in values_by_pattern:
            raise line.make_error(
                f"the pattern {format_value(pattern)} is repeated. Patterns must be unique"
            )
        values_by_pattern[pattern] = [_parse_value(cell, line, kind) for cell in value_cells]
    table = get_table_data(
        Table(
            np.reshape(list(values_by_pattern.values()), (len(values_by_pattern), len(groups))),
            rows=list(values_by_pattern),
            columns=groups,
            kind=kind,
        )
    )
    return replace(table, provenance=table.provenance._replace(part_names=parsed_table.part_names))


def _parse_value(cell: str, line: Line, kind: str | None) -> float:
    """Parse one cell of a table of the given `kind`. An empty cell is NaN."""
    if kind == "counts" and THOUSANDS_PATTERN.fullmatch(cell):
        raise line.make_error(
            f"{cell} could have a thousands separator or a decimal separator. "
            f"Write {re.sub('[.,]', '', cell)} or {cell}0"
        )
    if kind == "counts" and cell.endswith("%"):
        raise line.make_error(f"{cell} is not a count. Pass kind='likelihood' to read proportions")
    return line.parse_number(cell, allow_negative=kind == "summary") if cell else np.nan


def _is_row_stochastic(values: Floats) -> bool:
    """Return whether every row of a matrix sums to 1, up to the rounding of its values."""
    return bool((abs(values.sum(axis=1) - 1) <= 0.011 * values.shape[1] ** 0.5).all())


def _build_decision_table(
    table: TableData, parsed_table: ParsedTable, prior_and_cost: dict[str, dict[str, float]]
) -> TableData:
    """Add the prior, cost, case counts and loss to `table`, and verify the parsed decisions."""
    # `table` excludes any margin row or column, which the parsed data still include.
    rows = [row for row in parsed_table.rows if row.pattern in table.index_by_row]
    normalized = {
        name: normalize_to_probabilities([values[group] for group in table.columns], name)
        for name, values in prior_and_cost.items()
    }
    table = replace(table, prior=normalized.get("prior"), cost=normalized.get("cost"))
    if table.cost is not None and table.cost.all():
        table = replace(table, log_before_cost=table.log_values - safe_log(table.cost))
    if all(row.case_count_cell for row in rows):
        row_sizes = np.array([row.line.parse_number(row.case_count_cell) for row in rows])
        table = replace(table, provenance=table.provenance._replace(row_sizes=row_sizes))
    if parsed_table.loss_lines:
        table = replace(table, loss=parse_loss(parsed_table.loss_lines, table.columns))
    for row, values in zip(rows, table.values):
        if prior_and_cost and values.sum() < 0.95:
            raise row.line.make_error(
                f"with a prior or cost row, each row must sum to 1; got {values.sum():g}. To read "
                "likelihoods, remove the prior and cost rows"
            )
        if rows[-1].decision and not row.decision:
            raise row.line.make_error(
                "the decision is missing. Only leading rows labeled prior or cost may omit it"
            )
    check_decisions(table, [(row.line, row.decision) for row in rows])
    return table
