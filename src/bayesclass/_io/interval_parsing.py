"""Bin labels in a card file, such as `50 to <70`, as intervals."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from itertools import pairwise

from .._core.arrays import Label, Labels
from .._core.bins import Edge, Interval
from .._core.encoding import MISSING_LEVEL
from .._core.errors import format_value
from .._scorecards.card_data import Intervals

_NUMBER = r"([-+]?\d*\.?\d+(?:e[-+]?\d+)?)"
_INTERVAL = re.compile(rf"(?:(>=|>)?{_NUMBER})?(?:(?:(?<=\d)to|^)(<=|<)?{_NUMBER})?")


def parse_intervals(
    rows: Iterable[Labels], binned_columns: Collection[Label], make_error: Callable[..., Exception]
) -> Intervals:
    """Parse the levels of the binned columns among a card's (column, level) rows.

    A column's intervals must be contiguous. `make_error(row, cause)` builds the exception to raise.
    """
    intervals: dict[Label, dict[Label, Interval]] = defaultdict(dict)
    for column, level in rows:
        if column in binned_columns and level != MISSING_LEVEL:
            if (interval := _parse_interval(level)) is None:
                raise make_error(
                    (column, level),
                    f"{format_value(level)} is no band of {column!r}. Write bands as <50, "
                    "50 to <70 and >=70, with no thousands separator",
                )
            intervals[column][level] = interval
    for column, interval_by_level in intervals.items():
        ordered = sorted((*interval, level) for level, interval in interval_by_level.items())
        for (_, previous_upper, previous_level), (lower, _, level) in pairwise(ordered):
            if lower != previous_upper:
                problem = "overlap" if lower < previous_upper else "leave a hole"
                raise make_error(
                    (column, level),
                    f"the bands {previous_level!r} and {level!r} of {column!r} {problem}",
                )
        if len(ordered) == 1 and (level := ordered[0][2]) != "any":
            raise make_error((column, level), f"{column!r} has one band, and a hole beside it")
    return intervals


def _parse_interval(level: Label) -> Interval | None:
    text = str(level).lower().replace("\u2264", "<=").replace("\u2265", ">=").replace(" ", "")
    text = re.sub(r",(?!\d{3}(?!\d))", ".", text)  # a decimal comma, unless it could be thousands
    if not (match := _INTERVAL.fullmatch("" if text == "any" else text)):
        return None
    lower_operator, low, upper_operator, high = match.groups()
    if low and not (lower_operator or high):  # a single value
        high = low
    lower = Edge(float(low or "-inf"), lower_operator == ">")
    upper = Edge(float(high or "inf"), bool(high) and upper_operator != "<")
    return Interval(lower, upper) if lower < upper else None
