"""The points of one feature of a card, looked up for any cell value."""

import re
from collections.abc import Mapping
from itertools import chain
from typing import NamedTuple, Self

import numpy as np

from .._core.arrays import Floats, Label
from .._core.bins import NEGATIVE_INFINITY, POSITIVE_INFINITY, Bins, Interval
from .._core.encoding import MISSING_LEVEL, OTHER_LEVEL, build_index_map, convert_integral_floats
from .._core.errors import InputError, format_value, format_values
from .._core.label_normalization import match_labels
from .._inputs.columns import Column, to_encoded_column, to_numeric_array
from .._inputs.frame import Frame
from .._inputs.magnitude import check_magnitude

MISSING_STRINGS = ("", "?", "nan", "-nan")  # in lower case
BOOLEAN_AS_NUMBER = {"true": "1", "false": "0"}
_DECIMAL = re.compile(r"-?(?:0|[1-9]\d*)(\.\d+)?")


class FeaturePoints(NamedTuple):
    """One column's points. A value that has no row on the card scores NaN."""

    column: Label
    points: Floats  # by level or by bin
    missing_points: float
    other_points: float = np.nan
    bins: Bins | None = None
    index_by_text: Mapping[str, int] = frozendict()  # of each level
    index_by_number: Mapping[str, int] = frozendict()  # of each numeric level, in canonical form

    @classmethod
    def from_levels(cls, column: Label, points_by_level: Mapping[Label, float]) -> Self:
        levels = [level for level in points_by_level if level not in (MISSING_LEVEL, OTHER_LEVEL)]
        index_by_text = build_index_map(map(format_level, levels))
        numbers = ((_canonicalize_number(text), index) for text, index in index_by_text.items())
        return cls(
            column,
            points=np.array([points_by_level[level] for level in levels]),
            missing_points=points_by_level.get(MISSING_LEVEL, np.nan),
            other_points=points_by_level.get(OTHER_LEVEL, np.nan),
            index_by_text=index_by_text,
            index_by_number={number: index for number, index in numbers if number},
        )

    @classmethod
    def from_intervals(
        cls,
        column: Label,
        points_by_level: Mapping[Label, float],
        intervals: Mapping[Label, Interval],
    ) -> Self:
        """Build a binned feature from each level's interval. The intervals must be contiguous."""
        points_by_interval = {intervals[level]: points_by_level[level] for level in intervals}
        edges = set(chain.from_iterable(points_by_interval))
        bins = Bins(tuple(sorted(edges - {NEGATIVE_INFINITY, POSITIVE_INFINITY})))
        points = np.array([points_by_interval.get(interval, np.nan) for interval in bins.intervals])
        return cls(column, points, points_by_level.get(MISSING_LEVEL, np.nan), bins=bins)

    def score_column(self, frame: Frame, column: Column) -> Floats:
        """Return the points of each case, given this feature's `column` of `frame`."""
        if self.bins is None:
            encoded = to_encoded_column(column, f"column {self.column!r}")
            return np.array([*map(self._score_level, encoded.levels), self.missing_points]).take(
                encoded.codes
            )
        values = to_numeric_array(column, self.column, frame.get_original_row)
        if np.count_nonzero(np.isinf(values)):
            check_magnitude(frame.select_columns((self.column,)))
        return np.array([*self.points, self.missing_points]).take(self.bins.assign_values(values))

    def _score_level(self, level: Label) -> float:
        """Match a level by its text, then as a number, then up to case and whitespace."""
        text, text_levels = format_level(level), self.index_by_text
        index = text_levels.get(text, self.index_by_number.get(_canonicalize_number(text) or ""))
        if (
            index is None
            and not isinstance(level, str)
            and text_levels
            and not self.index_by_number
        ):
            raise InputError(
                f"column {self.column!r}: {format_value(level)} is not text, as the card's levels "
                f"are ({format_values(text_levels)}). Convert it, or use None for a missing value."
            )
        if index is None:
            index = text_levels.get(match_labels([text], text_levels)[0])
        if index is not None:
            return float(self.points[index])
        is_missing = text == MISSING_LEVEL or text.strip().lower() in MISSING_STRINGS
        return self.missing_points if is_missing else self.other_points


def format_level(level: Label) -> str:
    """Return a level's text, in which an integral float has no decimal point."""
    return str(convert_integral_floats([level])[0])


def _canonicalize_number(text: str) -> str | None:
    """Return a decimal without trailing zeros, a boolean as 0 or 1, or else None."""
    if match := _DECIMAL.fullmatch(text):
        return text.rstrip("0").rstrip(".") if match[1] else text
    return BOOLEAN_AS_NUMBER.get(text.lower())
