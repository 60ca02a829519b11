"""Labels and arrays as strict JSON values, and parsers that validate them on the way back.

A parser raises ValueError for anything unexpected.
"""

from collections.abc import Callable, Mapping
from datetime import date, datetime
from itertools import chain
from math import isfinite
from typing import Any

import numpy as np

from .._core.arrays import MAX_EXACT_INTEGER, Array, Floats, Label
from .._core.errors import InputError, format_value
from .._inputs.magnitude import MAX_ABS_VALUE

type AxisSizes = dict[str, int]  # the length of each named axis seen so far
type Parser = Callable[[Any, str, AxisSizes], Any]  # takes a JSON value and its key

_MAX_LABEL_DEPTH = 8
_NON_FINITE = ("nan", "inf", "-inf")
_TAG_PARSERS = {"datetime": datetime.fromisoformat, "date": date.fromisoformat, "float": float}


def require_valid(condition: Any, cause: str) -> None:
    """Raise ValueError unless `condition` holds. `load` reports `cause` in its InputError."""
    if not condition:
        raise ValueError(cause)


def to_json(value: Any, depth: int = 0) -> Any:
    """Encode an array, a label, or a tuple or mapping of labels, preserving the labels' types."""
    if isinstance(value, np.ndarray):
        return _encode_array(value)
    if isinstance(value, Mapping):
        value = tuple(value.items())
    if isinstance(value, np.generic) and value.dtype.kind not in "mM":
        value = value.item()
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return value if isfinite(value) else {"float": str(value)}
    if isinstance(value, tuple) and depth < _MAX_LABEL_DEPTH:
        return [to_json(item, depth + 1) for item in value]
    # A pandas Timestamp with nanoseconds, or NaT, whose nanosecond is NaN, would not round-trip.
    if isinstance(value, date) and getattr(value, "nanosecond", 0) == 0:
        return {"datetime" if isinstance(value, datetime) else "date": value.isoformat()}
    raise InputError(
        f"The label {format_value(value)} cannot be saved. Use strings, numbers, dates or "
        "tuples of those; for predictions, reset the frame's index."
    )


def _encode_array(array: Array) -> Any:
    """Return nested lists, with a string for each non-finite value."""
    is_finite = np.isfinite(array)
    if is_finite.all():
        is_integer = (array == array.round()).all() and (
            abs(array).max(initial=0) < MAX_EXACT_INTEGER
        )
        return (array.astype(np.int64) if is_integer else array).tolist()
    cells = array.astype(object)
    cells[~is_finite] = [str(cell) for cell in cells[~is_finite]]
    return cells.tolist()


def _decode_label(value: Any, key: str, depth: int = 0) -> Label:
    """Invert `to_json`. A mapping comes back as a tuple of pairs."""
    if isinstance(value, list):
        require_valid(depth < _MAX_LABEL_DEPTH, f"{key} is nested too deeply")
        return tuple(_decode_label(item, key, depth + 1) for item in value)
    if isinstance(value, dict):
        require_valid(
            len(value) == 1 and value.keys() <= _TAG_PARSERS.keys(), f"{key} has an unknown label"
        )
        ((tag, text),) = value.items()
        return _TAG_PARSERS[tag](text)
    return value


def make_parser(
    is_valid: Callable[[Any], Any], convert: Callable[[Any], Any] = lambda x: x
) -> Parser:
    """Return a parser of a label or a list of labels. A list defines the axis named by its key."""

    def parse_value(value: Any, key: str, axis_sizes: AxisSizes) -> Any:
        label = _decode_label(value, key)
        require_valid(is_valid(label), f"{key} cannot be {format_value(label)}")
        if isinstance(label, tuple):
            axis_sizes.setdefault(key, len(label))
        return convert(label)

    return parse_value


def is_list(value: Any) -> bool:
    return isinstance(value, tuple)


def is_distinct_list(value: Any) -> bool:
    return isinstance(value, tuple) and len(set(value)) == len(value)


def is_pair(value: Any) -> bool:
    return isinstance(value, tuple) and len(value) == 2


def is_number(value: Any, low: float = -2 * MAX_ABS_VALUE, high: float = 2 * MAX_ABS_VALUE) -> bool:
    return type(value) in (int, float) and low <= value <= high


def make_number_parser(low: float, high: float) -> Parser:
    return make_parser(lambda value: is_number(value, low, high), float)


def make_list_parser(is_valid_item: Callable[[Any], Any]) -> Parser:
    return make_parser(lambda items: is_list(items) and all(map(is_valid_item, items)))


def make_mapping_parser(
    is_valid: Callable[[Any], Any], convert: Callable[[Any], Any] = lambda x: x
) -> Parser:
    """Return a parser of a mapping from labels, saved as pairs, whose values must be valid."""
    parse_pairs = make_list_parser(lambda pair: is_pair(pair) and is_valid(pair[1]))
    return lambda *arguments: {label: convert(value) for label, value in parse_pairs(*arguments)}


def make_optional_parser(parse: Parser) -> Parser:
    return lambda value, key, axis_sizes: None if value is None else parse(value, key, axis_sizes)


def make_array_parser(axes: str, finite: bool = True) -> Parser:
    """Return a parser of an array with these named axes. A leading minus allows negatives."""
    names = axes.lstrip("-").split()

    def parse_array(value: Any, key: str, axis_sizes: AxisSizes) -> Floats:
        cells = [value]
        for axis in names:
            require_valid(
                set(map(type, cells)) <= {list}, f"{key} is not an array of {' x '.join(names)}"
            )
            size = axis_sizes.setdefault(axis, len(cells[0]) if cells else 0)
            require_valid(set(map(len, cells)) <= {size}, f"{key} does not have {size} {axis}")
            cells = list(chain.from_iterable(cells))
        if not set(map(type, cells)) <= {int, float}:
            require_valid(
                all(type(cell) in (int, float) or cell in _NON_FINITE for cell in cells),
                f"{key} holds something other than numbers",
            )
            cells = list(map(float, cells))
        array = np.array(cells, float).reshape([axis_sizes[axis] for axis in names])
        require_valid(not finite or np.isfinite(array).all(), f"{key} is not finite")
        require_valid(axes.startswith("-") or not (array < 0).any(), f"{key} is negative")
        return array

    return parse_array


def parse_object(
    record: Any, parsers: Mapping[str, Parser], name: str, **axis_sizes: int
) -> dict[str, Any]:
    """Parse the values of a JSON object, which must have exactly the keys of `parsers`."""
    require_valid(isinstance(record, dict), f"{name} is not an object")
    mismatched = record.keys() ^ parsers.keys()
    require_valid(
        not mismatched,
        f"{name} lacks or should not have the field {format_value(min(mismatched, default=''))}",
    )
    return {key: parse(record[key], key, axis_sizes) for key, parse in parsers.items()}


def get_saved_values(owner: Any, attribute_by_key: Mapping[str, str]) -> dict[str, Any]:
    """Return an object's attributes under their saved keys."""
    return {key: getattr(owner, attribute) for key, attribute in attribute_by_key.items()}


def get_attribute_values(
    values: Mapping[str, Any], attribute_by_key: Mapping[str, str]
) -> dict[str, Any]:
    """Return some of a parsed object's values under their attribute names."""
    return {attribute: values[key] for key, attribute in attribute_by_key.items()}


LABELS, DISTINCT_LABELS = make_parser(is_list), make_parser(is_distinct_list)
NAMES = make_parser(lambda value: is_distinct_list(value) and value)
BOOLEAN = make_parser(lambda value: isinstance(value, bool))
