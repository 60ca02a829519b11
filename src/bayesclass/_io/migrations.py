"""Migration of a saved JSON object from each earlier format version to the next."""

from typing import Any

from .._core.errors import format_value
from .._decisions.table_data import DECISION_KINDS
from .json_values import require_valid, to_json
from .table_serialization import parse_cells

FORMAT_VERSION = 3

_V1_VIEWS_BY_TITLE = {
    "Evidence for each group": "evidence",
    "Counts expected in a population": "frequencies",
    "True groups (rows) by decisions": "confusion",
}


def migrate_record(record: dict[str, Any], version: Any) -> dict[str, Any]:
    """Return a record of any released version in the current format."""
    require_valid(
        type(version) is int and version >= 1, f"there is no format version {format_value(version)}"
    )
    require_valid(version <= FORMAT_VERSION, f"it is version {version}, newer than this. Upgrade")
    is_model = record.get("type") == "model"
    if version == 1:
        record = _migrate_model_v1_to_v2(record) if is_model else _migrate_table_v1_to_v2(record)
    if version <= 2:
        record = _migrate_model_v2_to_v3(record) if is_model else _migrate_table_v2_to_v3(record)
    return record


def _migrate_table_v1_to_v2(record: dict[str, Any]) -> dict[str, Any]:
    # In version 1, only the title identified a table's view.
    title, rows, row_sizes = str(record.get("title")), record.get("rows"), None
    view = next(
        (view for prefix, view in _V1_VIEWS_BY_TITLE.items() if title.startswith(prefix)), "plain"
    )
    if record.get("kind") == "likelihood" and title:
        view = "parameters"
    # Nor did it flag a pandas index. Only one of those, or a user, leaves integer rows unsorted.
    are_integers = isinstance(rows, list) and all(type(row) is int for row in rows)
    is_indexed = are_integers and not record.get("order_stated") and rows != sorted(rows or ())
    if record.get("kind") == "counts" and not title:
        row_sizes = to_json(abs(parse_cells(record.get("values"), "values", {})).sum(axis=1))
    return _add_fields(
        record,
        view=view,
        indexed=is_indexed,
        cases=row_sizes,
        notes=[],
        orders=[],
        patterns=None,
        prevalence=None,
    )


def _migrate_model_v1_to_v2(record: dict[str, Any]) -> dict[str, Any]:
    require_valid(isinstance(record.get("blocks"), list), "blocks is not a list")
    for block in record["blocks"]:
        require_valid(isinstance(block, dict), "a block is not an object")
        if block.get("kind") == "categorical":
            block.update(_add_fields(block, overlap=block.get("count")))
        if "patterns" in block or "products" in block:
            block["kind"] = f"joint {block.get('kind')}"
    record["settings"] = _add_fields(record.get("settings"), cuts=[], orders=[])
    return _add_fields(record, set_aside=record.pop("spare", None), provisional=[], tuning=None)


def _migrate_table_v2_to_v3(record: dict[str, Any]) -> dict[str, Any]:
    # In version 2, predictions were a decision table with row numbers and no reference cases.
    has_case_rows = record["indexed"] or record["rows"] == list(range(len(record["rows"])))
    if (
        record["kind"] in DECISION_KINDS
        and has_case_rows
        and not (record["cases"] or record["order_stated"])
    ):
        record["view"] = "predictions"
    return record


def _migrate_model_v2_to_v3(record: dict[str, Any]) -> dict[str, Any]:
    untuned = {"units": [], "covariance": [], "baseline": [], "scales": [], "case_weight": 1.0}
    tuning = record.pop("tuning")
    spec = {key: record.pop(key) for key in ("columns", "kinds", "set_aside", "provisional")}
    spec = _add_fields(
        spec, **record.pop("settings"), tuned=tuning is not None, **tuning or untuned
    )
    spec["scripts"] = "words" not in spec["kinds"]  # text must be tokenized as it was in training
    spec["scales"] = [[column, transform] for column, *transform in spec["scales"]]
    spec["units"] = [_add_fields(term, shrink=8, sets=[], powers=[1, 1]) for term in spec["units"]]
    spec = _add_fields(spec, card=False, monotone=[], blanks=[], kept=[])
    return _add_fields(record, empty=record.pop("blank"), design=spec)


def _add_fields(record: Any, **new_fields: Any) -> dict[str, Any]:
    """Return the record with fields that its own version must not have had."""
    require_valid(isinstance(record, dict), "a field is not an object")
    for key in new_fields:
        require_valid(key not in record, f"it should not have the field {key!r}")
    return {**record, **new_fields}
