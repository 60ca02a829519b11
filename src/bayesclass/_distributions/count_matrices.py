"""Dense and sparse matrices of word counts: validation, chunking and sums by group."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from .._core.arrays import (
    CHUNK_SIZE,
    Array,
    Floats,
    fill_nan_with_zero,
    make_chunk_slices,
    make_group_aggregator,
)
from .._inputs.frame import Frame

SPARSE_COUNTS_HINT = (
    "A sparse matrix is taken for word counts: give measurements as a dense one (in a "
    "ColumnTransformer, with sparse_threshold=0), or state the kinds."
)


def iter_count_chunks(
    frame: Frame, binarize: bool, min_entries: int = 0
) -> Iterator[tuple[slice, Any, Any]]:
    """Yield a row slice, its counts with zero for a missing value, and its missing indicators.

    Both matrices are (cases, columns), and sparse if the frame is; the indicators are None if
    nothing is missing. With `binarize`, a positive count is 1.
    """
    if not frame.is_sparse:
        for row_slice, chunk in frame.iter_numeric_chunks(
            min_rows=max(min_entries // len(frame.names), 16)
        ):
            yield row_slice, *_validate_counts(frame, chunk, binarize)
        return
    matrix: Any = frame.store  # a scipy CSR matrix
    if binarize and not matrix.has_canonical_format:  # a duplicate entry must count once
        matrix = matrix.copy()
        matrix.sum_duplicates()
    for row_slice in make_chunk_slices(
        frame.row_count,
        CHUNK_SIZE,
        min_rows=max(min_entries, 1 << 18) * frame.row_count // (matrix.nnz + 1) + 1,
    ):
        indptr = matrix.indptr[row_slice.start : row_slice.stop + 1]
        entries = slice(indptr[0], indptr[-1])
        structure = matrix.indices[entries], indptr - indptr[0]
        shape = len(indptr) - 1, len(frame.names)
        counts, missing = (
            None if data is None else type(matrix)((data.astype(float), *structure), shape=shape)
            for data in _validate_counts(frame, matrix.data[entries], binarize)
        )
        yield row_slice, counts, missing


def _validate_counts(frame: Frame, values: Array, binarize: bool) -> tuple[Array, Array | None]:
    missing = None
    if values.size and np.isnan(minimum := values.min()):
        values, missing = fill_nan_with_zero(values), np.isnan(values).astype(float)
        minimum = values.min()
    if values.size and (minimum < 0 or (values.dtype.kind == "f" and float(values.max()) > 1e100)):
        hint = f" {SPARSE_COUNTS_HINT}" if frame.is_sparse else ""
        frame.check_values(
            lambda x: (x < 0) | (x > 1e100), f"is not a count. Counts run from 0 to 1e100.{hint}"
        )
    return (values > 0).astype(float) if binarize else values, missing


def sum_rows_by_group(
    matrix: Any, codes: Array, weights: Floats | None, group_count: int
) -> Floats:
    """Return the weighted sums, (groups, columns), of a dense or CSR matrix, (cases, columns)."""
    if isinstance(matrix, np.ndarray):
        return make_group_aggregator(codes, weights, group_count, matrix.shape[1])(matrix)
    # Once sorted by group, a group's rows are one CSR row with duplicates, which toarray sums.
    order = codes.argsort(kind="stable")
    rows = matrix[order]
    data = rows.data if weights is None else rows.data * weights[order].repeat(np.diff(rows.indptr))
    indptr = rows.indptr[np.searchsorted(codes[order], np.arange(group_count + 1))]
    return np.asarray(
        type(rows)((data, rows.indices, indptr), shape=(group_count, matrix.shape[1])).toarray()
    )
