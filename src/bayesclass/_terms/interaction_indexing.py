"""From the codes of several columns to the cell of an interaction table."""

from collections.abc import Sequence
from itertools import chain, groupby
from math import prod
from operator import attrgetter
from typing import Any, NamedTuple, Self

import numpy as np

from .._core.arrays import Array
from .._core.encoding import build_index_map


class EncodedCondition(NamedTuple):
    """A Condition on codes: it holds where a column's code is from `low` to `high`, inclusive."""

    column_index: int
    low: int
    high: int
    is_threshold: bool = False  # whether it is a cut, which also holds in every higher bin


class InteractionIndexer(NamedTuple):
    """Computes each case's cell in several interaction tables with one matrix product."""

    column_indices: Array  # of each distinct condition, (conditions,)
    low: Array  # (conditions, 1)
    high: Array  # (conditions, 1)
    strides: Array  # what a true condition adds to the flat cell index, (tables, conditions)
    shapes: list[tuple[int, ...]]  # of each table, with an axis per column

    @classmethod
    def from_conditions(cls, tables: Sequence[Sequence[EncodedCondition]], dtype: Any) -> Self:
        """Build it from each table's conditions, with each column's adjacent and ascending."""
        condition_index = build_index_map(dict.fromkeys(chain.from_iterable(tables)))
        strides, shapes = np.zeros((len(tables), len(condition_index)), np.float32), []
        for table_strides, conditions in zip(strides, tables):
            axes = [list(axis) for _, axis in groupby(conditions, attrgetter("column_index"))]
            shapes.append(tuple(len(axis) + 1 for axis in axes))
            for axis_index, axis in enumerate(axes):
                stride = prod(shapes[-1][axis_index + 1 :])
                for rank, condition in enumerate(axis, 1):
                    # Thresholds are cumulative, whereas levels are mutually exclusive.
                    table_strides[condition_index[condition]] = (
                        stride if condition.is_threshold else rank * stride
                    )
        column_indices, low, high, _ = np.array(list(condition_index), np.intp).reshape(-1, 4).T
        return cls(
            column_indices=np.maximum(column_indices, 0),  # an empty column's conditions never hold
            low=low.astype(dtype)[:, None],
            high=high.astype(dtype)[:, None],
            strides=strides,
            shapes=shapes,
        )

    def evaluate_conditions(self, codes: Array) -> Array:
        """Return float32 indicators, (conditions, cases), from `codes`, (columns, cases)."""
        condition_codes = codes.take(self.column_indices, axis=0)
        return np.asarray(
            (condition_codes >= self.low) & (condition_codes <= self.high), np.float32
        )

    def compute_cells(self, codes: Array) -> Array:
        """Return flat cell indices, (tables, cases). The caller masks missing values."""
        return np.asarray(np.dot(self.strides, self.evaluate_conditions(codes)), np.intp)
