"""Intervals, bins and split conditions: the one representation for models, rules and cards.

Edges are numbers. Labels such as `90 to <120` are formatted from them, and only the readers of
card files parse labels.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, starmap
from math import inf, nan
from typing import NamedTuple, Self

import numpy as np

from .arrays import CHUNK_SIZE, Array, Floats, Label, Labels, get_code_dtype, make_chunk_slices

type Cuts = tuple[float, ...]

FLOAT64_TOLERANCE = 1e-14  # relative: float64 values closer than this differ only by rounding
_CHUNK_ROWS = 1 << 14


class Edge(NamedTuple):
    """A boundary between bins. Above it, x >= value; or x > value if it is strict."""

    value: float
    is_strict: bool = False


NEGATIVE_INFINITY, POSITIVE_INFINITY = Edge(-inf), Edge(inf)


class Interval(NamedTuple):
    """The numbers above one edge and not above another."""

    lower: Edge = NEGATIVE_INFINITY
    upper: Edge = POSITIVE_INFINITY

    @property
    def label(self) -> str:
        """For example `<90`, `90 to <120`, `>=120`, `0` or `any`."""
        low, high = (repr(float(edge.value) + 0.0).removesuffix(".0") for edge in self)
        if self.lower == NEGATIVE_INFINITY:
            is_unbounded = self.upper == POSITIVE_INFINITY
            return "any" if is_unbounded else f"{'<=' if self.upper.is_strict else '<'}{high}"
        if self.upper == POSITIVE_INFINITY:
            return f"{'>' if self.lower.is_strict else '>='}{low}"
        if low == high:
            return low
        return f"{'>' * self.lower.is_strict}{low} to {'' if self.upper.is_strict else '<'}{high}"


class Condition(NamedTuple):
    """A test of one column: its number is in `interval`, or else its level is among `levels`."""

    column: Label
    interval: Interval | None = None
    levels: Labels = ()


@dataclass(frozen=True)
class Bins:
    """A partition of the real line by ascending edges."""

    edges: tuple[Edge, ...]

    @classmethod
    def from_cuts(cls, cuts: Sequence[float]) -> Self:
        """Build left-closed bins. A repeated cut makes a bin for exactly that value."""
        return cls(tuple(Edge(cut, cut == previous) for previous, cut in pairwise([nan, *cuts])))

    @property
    def cuts(self) -> Cuts:
        return tuple(edge.value for edge in self.edges)

    @property
    def intervals(self) -> list[Interval]:
        return list(
            starmap(Interval, pairwise([NEGATIVE_INFINITY, *self.edges, POSITIVE_INFINITY]))
        )

    @cached_property
    def labels(self) -> Labels:
        return tuple(interval.label for interval in self.intervals)

    @property
    def midpoints(self) -> Floats:
        """A value inside each bin. An outer bin is given the width of its neighbor."""
        if not (cuts := self.cuts):
            return np.zeros(1)
        widths = np.diff(sorted(set(cuts))).tolist() or [max(abs(cuts[0]), 1.0)]
        bounds = np.array([cuts[0] - widths[0], *cuts, cuts[-1] + widths[-1]])
        return np.asarray((bounds[:-1] + bounds[1:]) / 2)

    @cached_property
    def thresholds(self) -> Floats:
        """The smallest float64 above each edge, allowing for rounding."""
        return self._compute_thresholds(FLOAT64_TOLERANCE)

    def _compute_thresholds(self, tolerance: float) -> Floats:
        cuts, is_strict = np.array(self.cuts, float), [edge.is_strict for edge in self.edges]
        margins = tolerance * abs(cuts)
        return np.asarray(np.where(is_strict, np.nextafter(cuts + margins, inf), cuts - margins))

    def assign_values(self, values: Array) -> Array:
        """Return each value's bin index, or -1 for NaN, allowing for its dtype's rounding."""
        tolerance = get_float_tolerance(values)
        return assign_bins(
            values,
            self.thresholds
            if tolerance == FLOAT64_TOLERANCE
            else self._compute_thresholds(tolerance),
        )


def get_float_tolerance(values: Array) -> float:
    """Return the relative error that rounding to the dtype of `values` may have introduced."""
    is_narrow_float = values.dtype.kind == "f" and values.dtype.itemsize < 8
    return 4 * float(np.finfo(values.dtype).eps) if is_narrow_float else FLOAT64_TOLERANCE


def assign_bins(values: Array, thresholds: Floats) -> Array:
    """Count the thresholds at or below each value, giving -1 for NaN.

    The shapes are (cases,) and (thresholds,), or (columns, cases) and (columns, thresholds).
    """
    dtype = get_code_dtype(thresholds.shape[-1] + 1)
    if values.shape[-1] > _CHUNK_ROWS:
        row_slices = make_chunk_slices(values.shape[-1], CHUNK_SIZE, min_rows=_CHUNK_ROWS)
        return np.concatenate(
            [assign_bins(values[..., row_slice], thresholds) for row_slice in row_slices], axis=-1
        )
    values = np.ascontiguousarray(values, float)
    if thresholds.ndim == 1 and len(thresholds) > 100:
        codes: Array = thresholds.searchsorted(values, "right").astype(dtype)
    else:  # a branchless comparison per threshold is faster than a binary search
        is_above = values[..., None, :] >= thresholds[..., None]
        codes = np.add.reduce(is_above.view(np.int8), -2, dtype)
    if np.count_nonzero(is_missing := np.isnan(values)):
        codes |= -is_missing.view(np.int8)
    return codes
