"""Tables and cards as JSON objects. Changing a key or a shape needs a new format version."""

from itertools import pairwise
from typing import Any, get_args

import numpy as np

from .._core.arrays import MAX_EXACT_INTEGER, apply_softmax
from .._decisions.decision_rule import Loss
from .._decisions.table_data import DEFAULT_TITLES, Presentation, Provenance, TableData, View
from .._scorecards.card_data import CardData, build_card_data
from .._tables.validation import check_table_values
from .interval_parsing import parse_intervals
from .json_values import (
    BOOLEAN,
    DISTINCT_LABELS,
    LABELS,
    NAMES,
    AxisSizes,
    Parser,
    get_attribute_values,
    get_saved_values,
    is_distinct_list,
    is_number,
    is_pair,
    make_array_parser,
    make_list_parser,
    make_number_parser,
    make_optional_parser,
    make_parser,
    parse_object,
    require_valid,
    to_json,
)


def _parse_loss(record: Any, key: str, axis_sizes: AxisSizes) -> Loss:
    parsers = {"actions": NAMES, "matrix": make_array_parser("columns actions")}
    return Loss(*parse_object(record, parsers, key, columns=axis_sizes["columns"]).values())


parse_cells = make_array_parser("-rows columns", finite=False)
_TABLE_PARSERS: dict[str, Parser] = {
    "kind": make_parser(DEFAULT_TITLES.__contains__),
    "title": make_parser(lambda value: isinstance(value, str)),
    "view": make_parser(get_args(View.__value__).__contains__),
    "notes": make_list_parser(lambda note: isinstance(note, str)),
    "rows": LABELS,
    "columns": NAMES,
    "values": parse_cells,
    "log_values": make_optional_parser(parse_cells),
    "log_before_cost": make_optional_parser(parse_cells),
    "sizes": make_optional_parser(make_array_parser("columns")),
    "order_stated": BOOLEAN,
    "parts": LABELS,
    "orders": make_list_parser(is_distinct_list),
    "patterns": make_optional_parser(
        make_parser(lambda x: type(x) is int and 0 <= x < MAX_EXACT_INTEGER)
    ),
    "indexed": BOOLEAN,
    "cases": make_optional_parser(make_array_parser("rows")),
    "prevalence": make_optional_parser(make_number_parser(0, 1)),
    "prior": make_optional_parser(make_array_parser("columns")),
    "cost": make_optional_parser(make_array_parser("columns")),
    "loss": make_optional_parser(_parse_loss),
}
_CARD_PARSERS: dict[str, Parser] = {
    "group": make_parser(lambda group: group is not None),
    "banded": DISTINCT_LABELS,
    "points": lambda record, *_: deserialize_table(record),
    "risks": lambda record, *_: deserialize_table(record),
}
# The attribute that each saved key holds.
_TABLE_KEYS = {
    "kind": "kind",
    "rows": "row_labels",
    "columns": "columns",
    "values": "values",
    "log_values": "exact_log_values",
    "log_before_cost": "log_before_cost",
    "prior": "prior",
    "cost": "cost",
    "loss": "loss",
}
_PROVENANCE_KEYS = {
    "sizes": "group_sizes",
    "cases": "row_sizes",
    "order_stated": "is_order_specified",
    "parts": "part_names",
    "orders": "part_orders",
    "patterns": "unsliced_row_count",
    "indexed": "has_pandas_index",
}
_PRESENTATION_KEYS = {
    "title": "title",
    "view": "view",
    "notes": "notes",
    "prevalence": "prevalence",
}


def serialize_table(table: TableData) -> dict[str, Any]:
    values = (
        get_saved_values(table, _TABLE_KEYS)
        | get_saved_values(table.provenance, _PROVENANCE_KEYS)
        | get_saved_values(table.presentation, _PRESENTATION_KEYS)
        | {"rows": table.rows}
    )
    record = {key: to_json(values[key]) for key in _TABLE_PARSERS}
    if table.loss is not None:
        record["loss"] = {
            "actions": to_json(table.loss.actions),
            "matrix": to_json(table.loss.matrix),
        }
    return record


def deserialize_table(record: Any) -> TableData:
    parsed = parse_object(record, _TABLE_PARSERS, "the table")
    table = TableData(
        **get_attribute_values(parsed, _TABLE_KEYS),
        provenance=Provenance(**get_attribute_values(parsed, _PROVENANCE_KEYS)),
        presentation=Presentation(**get_attribute_values(parsed, _PRESENTATION_KEYS)),
    )
    values, sizes, cost = table.values, parsed["sizes"], table.cost
    require_valid(
        parsed["patterns"] is None or len(table) <= parsed["patterns"], "patterns is too few"
    )
    if table.kind in ("counts", "likelihood"):
        require_valid(is_distinct_list(table.rows), "a row is repeated")
    check_table_values(values, table.rows, table.columns, table.kind)
    for weights in table.prior, cost:
        require_valid(
            weights is None or _is_close(weights.sum(), 1), "prior or cost does not sum to 1"
        )
    if table.exact_log_values is not None:
        require_valid(
            _is_close(np.exp(table.exact_log_values), values), "log_values does not match values"
        )
    if table.kind == "counts":
        require_valid(
            sizes is not None and (values.sum(axis=0) <= sizes * (1 + 1e-9)).all(),
            "values exceed sizes",
        )
    if table.kind == "posterior" and table.prior is not None:
        require_valid(
            _is_close(np.nan_to_num(values.sum(axis=1), nan=1), 1, 0.051), "a row does not sum to 1"
        )
    if table.log_before_cost is not None:
        adjusted = (
            None
            if cost is None
            else apply_softmax(table.log_before_cost.T.copy(), np.log(cost))[0].T
        )
        require_valid(
            adjusted is not None and _is_close(adjusted, values, 0.06),
            "log_before_cost does not match values and cost",
        )
    return table


def _is_close(actual: Any, expected: Any, relative_tolerance: float = 1e-9) -> bool:
    return np.allclose(actual, expected, relative_tolerance, 1e-300, equal_nan=True)


def serialize_card(card: CardData) -> dict[str, Any]:
    return {
        "group": to_json(card.group),
        "banded": to_json(card.binned_columns),
        "points": serialize_table(card.points),
        "risks": serialize_table(card.risks),
    }


def deserialize_card(record: Any) -> CardData:
    group, binned_columns, points, risks = parse_object(record, _CARD_PARSERS, "the card").values()
    are_rows_valid = all(map(is_pair, points.rows)) and is_distinct_list(points.rows)
    are_points_valid = points.columns == ("points",) and np.isfinite(points.values).all()
    require_valid(are_rows_valid and are_points_valid, "points is damaged")
    are_totals_valid = (
        risks and all(map(is_number, risks.rows)) and all(a < b for a, b in pairwise(risks.rows))
    )
    is_binary = risks.kind == "posterior" and len(risks.columns) == 2 and group in risks.columns
    require_valid(
        are_totals_valid and is_binary and np.isfinite(risks.values).all(), "risks is damaged"
    )
    points_by_row = dict(zip(points.rows, points.values[:, 0]))
    return build_card_data(
        points_by_row,
        parse_intervals(points.rows, binned_columns, lambda _, cause: ValueError(cause)),
        group,
        risks,
        points.presentation.notes,
    )
