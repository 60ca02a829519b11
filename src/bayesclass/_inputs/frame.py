"""Frame: named columns, which the distributions read as numeric chunks or as codes."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any, cast

import numpy as np

from .._core.arrays import CHUNK_SIZE, Array, Floats, Label, Labels, is_observed, make_chunk_slices
from .._core.encoding import EncodedColumn, encode_small_integers, get_indices
from .._core.errors import InputError, check_cell_count
from .columns import Column, to_encoded_column, to_numeric_array
from .tokenization import TokenCounts

type ColumnStore = list[Column | TokenCounts] | Array | Any


@dataclass(slots=True, eq=False)
class Frame:
    """A table of cases by named columns, which shares the user's memory where possible.

    `store` is a list of columns, a 2-D numeric array or a CSR matrix. `column_indices`, if not
    None, selects the frame's columns from an array. `row_selections` holds the argument of each
    `take_rows` call that produced the frame. `absent_masks` marks, by column, the cases whose dict
    lacked that key: their value is missing, and that is never treated as informative.
    """

    names: Labels
    row_count: int
    store: ColumnStore
    column_indices: Array | None = None
    row_selections: tuple[Array | slice, ...] = ()
    absent_masks: Mapping[Label, Array] = frozendict()

    @property
    def is_sparse(self) -> bool:
        return not isinstance(self.store, list | np.ndarray)

    def select_columns(self, names: Labels) -> Frame:
        """Return the named columns, in the order of `names`. A dense store is not copied."""
        if names is self.names or names == self.names:
            return self
        if not names:
            return Frame(
                (), self.row_count, np.empty((self.row_count, 0)), None, self.row_selections
            )
        indices = (
            [self.names.index(names[0])] if len(names) == 1 else get_indices(self.names, names)
        )
        store, column_indices = self.store, None
        if isinstance(store, np.ndarray):
            column_indices = (
                np.array(indices, np.intp)
                if self.column_indices is None
                else self.column_indices[indices]
            )
        elif isinstance(store, list):
            store = [store[index] for index in indices]
        else:
            store = store[:, indices]
        return Frame(
            names, self.row_count, store, column_indices, self.row_selections, self.absent_masks
        )

    def take_rows(self, rows: Array | slice) -> Frame:
        """Return the cases at `rows`, an index array or a slice."""
        store: ColumnStore = self.store
        if isinstance(store, list):
            store = [
                column._replace(codes=column.codes[rows])
                if isinstance(column, EncodedColumn)
                else column[rows]
                for column in store
            ]
        elif (
            isinstance(store, np.ndarray)
            and store.flags.c_contiguous
            and not isinstance(rows, slice)
        ):
            store = store.take(rows, axis=0)  # faster than indexing
        else:
            store = store[rows]
        return Frame(
            names=self.names,
            row_count=len(range(self.row_count)[rows] if isinstance(rows, slice) else rows),
            store=store,
            column_indices=self.column_indices,
            row_selections=(*self.row_selections, rows),
            absent_masks={name: mask[rows] for name, mask in self.absent_masks.items()},
        )

    def get_original_row(self, row: int) -> int:
        """Return the index of `row` in the user's data, for error messages."""
        for rows in reversed(self.row_selections):
            row = (rows.start or 0) + row if isinstance(rows, slice) else int(rows[row])
        return row

    def iter_partitions(self) -> Iterator[tuple[slice, Frame]]:
        """Yield (row slice, Frame) for up to eight partitions, to limit the memory used by codes.

        Only a tall matrix of small integers is split: with many levels, each partition would
        repeat the cost of encoding them.
        """
        is_tall_matrix = self.row_count > 200_000 and not isinstance(self.store, list)
        if is_tall_matrix and encode_small_integers(self.take_rows(slice(256)).to_matrix()):
            for row_slice in make_chunk_slices(
                self.row_count, min_rows=max(self.row_count // 8 + 1, 100_000)
            ):
                yield row_slice, self.take_rows(row_slice)
        else:
            yield slice(0, self.row_count), self

    def iter_chunks_by_completeness(self, max_rows: int) -> Iterator[Array | slice]:
        """Yield chunks of at most `max_rows` rows: the complete rows, then the incomplete ones."""
        is_incomplete = np.zeros(self.row_count, bool)
        for _, column in self._iter_list_columns():
            if isinstance(column, EncodedColumn):
                is_incomplete |= column.codes < 0
            elif isinstance(column, np.ndarray) and column.dtype.kind == "f":
                is_incomplete |= np.isnan(column)
        if is_incomplete.any():
            for rows in np.flatnonzero(~is_incomplete), np.flatnonzero(is_incomplete):
                yield from (
                    rows[chunk] for chunk in make_chunk_slices(len(rows), CHUNK_SIZE, max_rows)
                )
        else:
            yield from make_chunk_slices(self.row_count, CHUNK_SIZE, max_rows)

    def to_matrix(self, stacked_dtype: Any = None) -> Array:
        """Return the values as a numeric array of shape (row_count, column_count).

        A matrix keeps its dtype. A list of columns, which is copied anyway, gets `stacked_dtype`.
        """
        if isinstance(self.store, list):
            columns = [
                to_numeric_array(column, name, self.get_original_row)
                for name, column in zip(self.names, self.get_columns())
            ]
            return np.array(columns, stacked_dtype).reshape(len(columns), self.row_count).T
        if not isinstance(self.store, np.ndarray):
            check_cell_count(
                self.row_count * len(self.names),
                "The dense form of the sparse matrix",
                "Use multinomial or bernoulli as the kind.",
            )
            return np.asarray(self.store.toarray())
        return self.store if self.column_indices is None else self.store[:, self.column_indices]

    def stack_leading_columns(self, column_count: int) -> Array | None:
        """Return the first `column_count` columns as an array of shape (column_count, row_count).

        Return None unless they are all integer or float64.
        """
        if not isinstance(self.store, list):
            matrix = self.select_columns(self.names[:column_count]).to_matrix().T
            return matrix if matrix.dtype.kind != "f" or matrix.dtype.itemsize == 8 else None
        columns: Any = self.store[:column_count]
        if any(
            isinstance(column, EncodedColumn) or column.dtype.char in "ef" for column in columns
        ):
            return None
        return np.array(columns, float)

    def iter_numeric_chunks(
        self, values_per_row: int = 0, min_rows: int = 16
    ) -> Iterator[tuple[slice, Floats]]:
        """Yield (row slice, float64 chunk of shape (chunk_rows, column_count)).

        A chunk may be a view of the user's data and must not be modified. `values_per_row` is the
        width of the caller's temporary arrays, if that exceeds the column count.
        """
        values_per_row = max(values_per_row, len(self.names))
        if isinstance(self.store, np.ndarray) and self.column_indices is None:
            for row_slice in make_chunk_slices(self.row_count, values_per_row, min_rows):
                yield row_slice, self.store[row_slice].astype(float, copy=False)
            return
        # Stacking and densifying have a per-call overhead, so they work on larger batches. The
        # batch size is not a power of two, which would cause cache conflict misses between columns.
        for batch in make_chunk_slices(
            self.row_count, values_per_row, 64 if self.is_sparse else 4040
        ):
            matrix = self.take_rows(batch).to_matrix(float)
            for chunk in make_chunk_slices(len(matrix), values_per_row, min_rows):
                row_slice = slice(batch.start + chunk.start, batch.start + chunk.stop)
                yield row_slice, matrix[chunk].astype(float, copy=False)

    def get_columns(self) -> Sequence[Column]:
        """Return the columns without conversion. The frame must have no token columns."""
        return cast(Any, self.store) if isinstance(self.store, list) else list(self.to_matrix().T)

    def get_token_columns(self) -> dict[Label, TokenCounts]:
        return {
            name: column
            for name, column in self._iter_list_columns()
            if isinstance(column, TokenCounts)
        }

    def _iter_list_columns(self) -> Iterator[tuple[Label, Any]]:
        """Iterate over (name, column) if the store is a list; a matrix store yields nothing."""
        return zip(self.names, self.store if isinstance(self.store, list) else ())

    def drop_columns(self, names: Collection[Label]) -> Frame:
        return (
            self.select_columns(tuple(name for name in self.names if name not in names))
            if names
            else self
        )

    def encode_columns(self) -> list[EncodedColumn]:
        """Return every column as an EncodedColumn, including the numeric ones."""
        if not isinstance(self.store, list) and (
            columns := encode_small_integers(self.to_matrix())
        ):
            return columns
        return [
            to_encoded_column(column, f"column {name!r}")
            for name, column in zip(self.names, self.get_columns())
        ]

    def replace_columns(self, columns: Mapping[Label, Column | TokenCounts]) -> Frame:
        """Return a Frame in which `columns` replace the columns of the same names."""
        if not columns:
            return self
        return Frame(
            self.names,
            self.row_count,
            store=[
                columns.get(name, column) for name, column in zip(self.names, self.get_columns())
            ],
            row_selections=self.row_selections,
            absent_masks=self.absent_masks,
        )

    def get_presence_mask(self, name: Label) -> Array:
        """Return a mask of the cases that included column `name`, even with a missing value."""
        return (
            ~self.absent_masks[name] if name in self.absent_masks else np.ones(self.row_count, bool)
        )

    def get_encoded_columns(self) -> list[tuple[Label, EncodedColumn]]:
        """Return (name, column) for each column that is stored as an EncodedColumn."""
        return [
            (name, column)
            for name, column in self._iter_list_columns()
            if isinstance(column, EncodedColumn)
        ]

    def select_numeric_columns(self) -> Frame:
        return self.drop_columns({*dict(self.get_encoded_columns()), *self.get_token_columns()})

    def find_boolean_columns(self) -> Labels:
        if isinstance(self.store, np.ndarray):
            return self.names if self.store.dtype == bool else ()
        return tuple(
            name
            for name, column in self._iter_list_columns()
            if getattr(column, "dtype", None) == np.bool
        )

    def get_observed_mask(self, name: Label) -> Array:
        """Return a mask of the cases whose value in column `name` is not missing."""
        column: Any = self.select_columns((name,)).get_columns()[0]
        if isinstance(column, TokenCounts):
            return column.get_lengths() > 0
        return column.codes >= 0 if isinstance(column, EncodedColumn) else is_observed(column)

    def find_empty_columns(self) -> Labels:
        """Return the columns in which every value is missing."""
        if isinstance(self.store, list):
            return tuple(name for name, column in zip(self.names, self.store) if _is_empty(column))
        if not isinstance(self.store, np.ndarray) and self.store.indptr[1] == 0:
            return ()  # the first row is all zeros, which are observed values
        candidates = tuple(
            self.names[index]
            for index in np.isnan(self.take_rows(slice(1)).to_matrix()[0]).nonzero()[0].tolist()
        )
        return self.select_columns(candidates)._find_columns_limited_to() if candidates else ()

    def find_binary_columns(self) -> Labels:
        """Return the numeric columns whose observed values are all 0 or 1."""
        return self.select_numeric_columns()._find_columns_limited_to(0, 1)

    def _find_columns_limited_to(self, *allowed_values: int) -> Labels:
        """Return the columns whose observed values are all among `allowed_values`.

        The batch size grows geometrically, because the first few rows eliminate most columns.
        """
        candidates, start, batch_size = self, 0, 16
        while candidates.names and start < self.row_count:
            is_eliminated = np.zeros(len(candidates.names), bool)
            for _, chunk in candidates.take_rows(
                slice(start, start + batch_size)
            ).iter_numeric_chunks():
                is_disallowed = is_observed(chunk)
                for value in allowed_values:
                    is_disallowed &= chunk != value
                if is_disallowed.any():
                    is_eliminated |= is_disallowed.any(axis=0)
            if is_eliminated.all():
                return ()
            candidates = candidates.select_columns(
                tuple(compress(candidates.names, (~is_eliminated).tolist()))
            )
            start, batch_size = start + batch_size, batch_size * 16
        return candidates.names

    def check_values(self, is_invalid: Callable[[Floats], Array], message_suffix: str) -> None:
        """Raise InputError for the first value that the elementwise `is_invalid` marks."""
        for row_slice, chunk in self.iter_numeric_chunks():
            if (invalid_mask := is_invalid(chunk)).any():
                row, column_index = np.argwhere(invalid_mask)[0].tolist()
                raise InputError(
                    f"column {self.names[column_index]!r}: {chunk[row, column_index]:g} in row "
                    f"{self.get_original_row(row_slice.start + row)} {message_suffix}"
                )


def _is_empty(column: Column | TokenCounts) -> bool:
    """Return whether every value is missing. Testing the first one usually avoids a full scan."""
    if isinstance(column, TokenCounts):
        return not len(column.codes)
    if isinstance(column, EncodedColumn):
        return bool(column.codes[0] < 0 and column.codes.max() < 0)
    return bool(np.isnan(column[0]) and np.isnan(np.fmax.reduce(column)))
