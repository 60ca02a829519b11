"""Table: the public, immutable interface to a TableData."""

import csv
import io
import os
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import compress
from typing import IO, Any, overload

import numpy as np

from .._core.arrays import Array, Floats, Label, Labels
from .._core.errors import InputError, format_value
from .._decisions.decision_rule import CostAdjustedRow
from .._decisions.table_data import DECISION_KINDS, TableData, TableKind
from .._inputs.columns import validate_distinct_labels
from .._inputs.dataframe_adapters import get_frame_column_names, get_pandas_index, get_shared_index
from .._rendering.csv_export import iter_csv_rows
from .._rendering.grids import Grid, Printable
from .._rendering.table_formatting import build_table_grids
from .validation import build_user_table, validate_axis_labels, validate_matrix

type File = str | os.PathLike[str] | IO[str]


class Table(Printable):
    """An immutable labelled matrix: a row per pattern or case, a column per group.

    Parameters
    ----------
    values : 2-D array-like of numbers
    rows, columns : sequence of distinct labels, optional
        By default 0, 1, ..., or a pandas frame's own.
    kind : {"likelihood", "counts", "posterior", "cost-adjusted", "summary"}, optional
        By default likelihoods, whose columns cannot sum to more than 1. With an explicit
        "likelihood" they may be densities. A row or column of totals is dropped.

    Examples
    --------
    >>> table = Table([[0.9, 0.2], [0.1, 0.8]], rows=["+", "-"], columns=["ill", "well"])
    >>> table["+"]
    {'ill': 0.9, 'well': 0.2}
    >>> table[["-"]]
    Likelihoods P(x|j)
         ill   well
    -  0.100  0.800
    """

    _data: TableData

    def __init__(
        self, values: Any, *, rows: Any = None, columns: Any = None, kind: str | None = None
    ) -> None:
        if isinstance(values, Table) and columns is None and kind in (None, values.kind):
            data = values._data
            if rows is not None:
                data = replace(
                    data,
                    row_labels=validate_axis_labels(rows, len(data), "rows"),
                    provenance=data.provenance._replace(part_names=(), has_pandas_index=False),
                )
        else:
            matrix = validate_matrix(values)
            if rows is None:
                rows = values.rows if isinstance(values, Table) else get_pandas_index(values)
            if columns is None:
                columns = (
                    values.columns if isinstance(values, Table) else get_frame_column_names(values)
                )
            if kind is None and isinstance(values, Table):
                kind = values.kind
            data = build_user_table(
                matrix,
                validate_axis_labels(rows, len(matrix), "rows"),
                validate_axis_labels(columns, matrix.shape[1], "columns"),
                kind,
            )
        vars(self)["_data"] = data

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError(f"Cannot set {name!r}: a Table is immutable.")

    @property
    def values(self) -> Floats:
        """The numbers, as a read-only array of shape (rows, columns)."""
        return _make_read_only_view(self._data.values)

    @property
    def log_values(self) -> Floats:
        """The natural logarithms of `values`, exact even where `values` underflows."""
        return _make_read_only_view(self._data.log_values)

    @property
    def rows(self) -> Labels:
        """The row labels."""
        return self._data.rows

    @property
    def columns(self) -> Labels:
        """The column labels."""
        return self._data.columns

    @property
    def kind(self) -> TableKind:
        """What the numbers are, such as "counts" or "posterior"."""
        return self._data.kind

    @property
    def prior(self) -> Floats | None:
        """The normalized prior that was applied, by column, or None."""
        return None if self._data.prior is None else _make_read_only_view(self._data.prior)

    @property
    def cost(self) -> Floats | None:
        """The normalized cost that was applied, by column, or None."""
        return None if self._data.cost is None else _make_read_only_view(self._data.cost)

    def column(self, name: Label) -> Floats:
        """Return one column, as a read-only array."""
        return self.values[:, self._data.get_column_index(name)]

    @overload
    def to_csv(self, target: None = None, *, sep: str = ",", decimal: str = ".") -> str: ...
    @overload
    def to_csv(self, target: File, *, sep: str = ",", decimal: str = ".") -> None: ...
    def to_csv(self, target: Any = None, *, sep: str = ",", decimal: str = ".") -> str | None:
        """Export everything that it prints as CSV: to a string, a path or an open text file."""
        if sep not in (",", ";", "\t") or decimal not in (".", ",") or sep == decimal:
            raise InputError(
                "sep must be ',', ';' or a tab, and decimal must be '.' or ',' and differ from it; "
                f"got sep={format_value(sep)} and decimal={format_value(decimal)}."
            )
        buffer = io.StringIO()
        csv.writer(buffer, delimiter=sep, lineterminator="\n").writerows(
            self._iter_csv_rows(decimal)
        )
        if target is None:
            return buffer.getvalue()
        if isinstance(target, str | os.PathLike):  # Excel needs the byte-order mark to read UTF-8
            with open(target, "w", encoding="utf-8-sig") as file:
                file.write(buffer.getvalue())
        elif hasattr(target, "encoding"):
            target.write(buffer.getvalue())
        else:
            raise InputError(
                f"target must be a path or an open text file; got {format_value(target)}."
            )
        return None

    def to_dict(self) -> dict[Label, dict[Label, float]]:
        """Return `{row: {column: value}}`."""
        return {row: self._get_row(row) for row in self}

    def to_pandas(self) -> Any:
        """Return a pandas DataFrame with the same labels."""
        import pandas

        def build_index(labels: Any) -> Any:
            if not isinstance(labels, tuple):
                return labels
            lengths = {len(label) if isinstance(label, tuple) else None for label in labels}
            return pandas.Index(labels, tupleize_cols=len(lengths) == 1)

        return pandas.DataFrame(
            self.values.copy(),
            index=build_index(self._data.row_labels),
            columns=build_index(self.columns),
        )

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.values, dtype, copy=copy)

    def __len__(self) -> int:
        return len(self._data)

    def __iter__(self) -> Iterator[Label]:
        yield from self._data.row_labels

    def __contains__(self, row: object) -> bool:
        return isinstance(row, Hashable) and self._data.has_row(row)

    @overload  # a slice is hashable, but is never a row label
    def __getitem__(self, key: list[Any] | Array | slice) -> Table: ...  # type: ignore[overload-overlap]
    @overload
    def __getitem__(self, key: Hashable) -> dict[Label, float]: ...
    def __getitem__(self, key: Any) -> Table | dict[Label, float]:
        if isinstance(key, slice) or not isinstance(key, Hashable):
            return wrap_table(self._data.take_rows(self._resolve_row_indices(key)))
        return self._get_row(key)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Table):
            return NotImplemented
        has_equal_labels = self._get_header() == other._get_header() and self.rows == other.rows
        return has_equal_labels and np.array_equal(self.values, other.values, equal_nan=True)

    def __hash__(self) -> int:
        return hash((self.kind, self.columns, len(self)))

    def _get_header(self) -> tuple[Any, ...]:
        """Return the kind, columns, prior, cost and loss, in a form that compares by value."""
        loss = self._data.loss
        arrays = self.prior, self.cost, None if loss is None else loss.matrix
        return (
            self.kind,
            self.columns,
            self._data.options,
            [None if array is None else array.tolist() for array in arrays],
        )

    def _resolve_row_indices(self, key: Any) -> Sequence[int]:
        """Return the row indices that a slice, a boolean mask or a list of labels selects."""
        if isinstance(key, slice):
            try:
                return range(len(self))[key]
            except TypeError, ValueError:
                raise InputError(
                    f"{format_value(key)}: a slice takes positions, as in table[:2]. For labels, "
                    "give a list."
                ) from None
        are_boolean_labels = isinstance(key, list) and isinstance(next(iter(self), None), bool)
        if len(key) and not are_boolean_labels and all(isinstance(x, bool | np.bool) for x in key):
            if len(key) != len(self):
                raise InputError(f"The mask has {len(key)} values for {len(self)} rows.")
            get_shared_index(
                self._data.row_labels if self._data.provenance.has_pandas_index else None,
                get_pandas_index(key),
            )
            return list(compress(range(len(self)), key))
        return list(map(self._data.get_row_index, validate_distinct_labels(key, "rows")))

    def _get_row(self, row: Label) -> dict[Label, float]:
        row_type = CostAdjustedRow if self.kind == "cost-adjusted" else dict
        return row_type(
            zip(self._data.columns, self._data.values[self._data.get_row_index(row)].tolist())
        )

    def _build_grids(self, digits: int, truncate: bool) -> list[Grid]:
        return build_table_grids([self._data], digits, truncate)

    def _iter_csv_rows(self, decimal: str) -> Iterable[Sequence[Any]]:
        return iter_csv_rows(self._data, decimal)


def wrap_table(data: TableData) -> Table:
    """Return the public Table for some data, without validating or copying them."""
    table = object.__new__(Table)
    vars(table)["_data"] = data
    return table


def get_table_data(table: Table) -> TableData:
    return table._data


def unwrap_table(table: Any, function_name: str, *kinds: TableKind) -> TableData:
    """Return the data of a user's Table of one of `kinds`. An error names the missing step."""
    if not isinstance(table, Table):
        raise InputError(
            f"{function_name} takes a Table, not {type(table).__name__}. Make one with count, "
            "read_table or Table(...), or from a model with predict."
        )
    if table.kind in kinds:
        return table._data
    steps = ["counts", "likelihood", "posterior"]
    current_step = steps.index(table.kind) if table.kind in steps else len(steps)
    if missing_steps := steps[current_step + 1 : steps.index(kinds[0]) + 1]:
        hint = f"Pass it through {' and then '.join(missing_steps)} first."
    elif table.kind in DECISION_KINDS:
        hint = "To decide, use classify; to update, give one of its rows as the next prior=."
    else:
        hint = "Give it the table from the step before."
    raise InputError(
        f"{function_name} takes a {' or '.join(kinds)} table, not a {table.kind} table. {hint}"
    )


def _make_read_only_view(array: Floats) -> Floats:
    view = array.view()
    view.setflags(write=False)
    return view
