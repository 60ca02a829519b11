"""Type aliases and array utilities shared by every layer."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]
type Floats = NDArray[np.float64]
type Label = Any  # a string, a number, a boolean, or a tuple of those
type Labels = tuple[Label, ...]

MAX_EXACT_INTEGER = 2**53  # above this, consecutive integers can round to the same float64
CHUNK_SIZE = 1 << 15  # elements per chunk; a chunk and a few temporaries fit in the CPU cache

# Infinities and NaNs are handled explicitly where they arise, so numpy's warnings are redundant.
ignore_float_errors = np.errstate(all="ignore")


def make_chunk_slices(row_count: int, row_width: int = 1, min_rows: int = 1) -> list[slice]:
    """Partition `row_count` rows of `row_width` elements into cache-sized slices.

    Every slice but the last has at least `min_rows` rows.
    """
    step = max(CHUNK_SIZE // (row_width or 1), min_rows)
    return [slice(start, min(start + step, row_count)) for start in range(0, row_count, step)]


def sample_row_indices(row_count: int, max_count: int) -> Array:
    """Return up to `max_count` sorted row indices from the golden-ratio low-discrepancy sequence.

    Unlike a fixed stride, the sequence does not alias with periodic data.
    """
    if row_count <= max_count:
        return np.arange(row_count)
    inverse_golden_ratio = (5**0.5 - 1) / 2
    return np.sort((np.arange(max_count) * inverse_golden_ratio % 1 * row_count).astype(np.intp))


def look_up_codes(table: Array, codes: Array) -> Array:
    """Return `table[codes]` for 1-D arrays, casting only one chunk of `codes` to intp at a time."""
    values = np.empty(len(codes), table.dtype)
    for row_slice in make_chunk_slices(len(codes)):
        table.take(codes[row_slice], out=values[row_slice], mode="wrap")
    return values


def get_code_dtype(level_count: int) -> type[np.signedinteger[Any]]:
    """Return the smallest signed integer type that can represent `level_count`."""
    if level_count < 2**15:
        return np.int8 if level_count < 2**7 else np.int16
    return np.int32 if level_count < 2**31 else np.int64


def sum_by_code(codes: Array, weights: Array | None, min_length: int = 0) -> Floats:
    """Return the total weight of each non-negative code, or its count if `weights` is None."""
    return np.bincount(codes, weights, min_length).astype(float, copy=False)


def make_group_aggregator(
    group_codes: Array, weights: Floats | None, group_count: int, column_count: int
) -> Callable[[Array], Floats]:
    """Return a function that maps a dense (cases, columns) chunk to its weighted sums by group.

    `group_codes` and `weights` have shape (cases,); the sums have shape (groups, columns).
    """
    if group_count <= 32:  # the cost of matmul grows with group_count; that of bincount does not
        one_hot = np.eye(group_count).take(group_codes, axis=0).T
        return partial(np.matmul, one_hot if weights is None else one_hot * weights)
    flat_indices = np.add.outer(
        group_codes.astype(np.intp) * column_count, np.arange(column_count)
    ).ravel()

    def sum_by_group(values: Array) -> Array:
        weighted = values if weights is None else values * weights[:, None]
        return np.bincount(flat_indices, weighted.ravel(), group_count * column_count).reshape(
            group_count, column_count
        )

    return sum_by_group


def split_rows_by_code(codes: Array, level_count: int) -> list[Array]:
    """Return the ascending row indices of each code in `range(level_count)`."""
    order = codes.astype(get_code_dtype(level_count), copy=False).argsort(kind="stable")
    return np.split(order, np.bincount(codes, minlength=level_count).cumsum()[:-1])


@ignore_float_errors
def safe_log(values: Array) -> Floats:
    """Return the natural logarithm, with -inf for zero and no warning."""
    return np.log(values)


@ignore_float_errors
def safe_divide(numerator: Any, denominator: Any, default: Any = 0.0) -> Floats:
    """Return `numerator / denominator`, or `default` where `denominator` is zero."""
    return np.asarray(np.where(denominator != 0, np.divide(numerator, denominator), default))


def multiply_log(counts: Array, log_values: Floats) -> Floats:
    """Return `counts * log_values` with the convention 0 * log(0) = 0, as in scipy's `xlogy`."""
    return counts * np.where(counts != 0, log_values, 0.0)


def subtract_with_tolerance(total: Any, part: Any) -> Floats:
    """Return `total - part`, or exactly zero where the difference is only rounding error."""
    return np.asarray(np.where(total - part > total * 1e-13, total - part, 0.0))


def is_observed(values: Array) -> Array:
    return ~np.isnan(values)


def fill_nan_with_zero(values: Floats) -> Floats:
    """Return a copy of `values` with NaN replaced by zero."""
    # Two branchless passes are faster than one masked pass.
    filled: Floats = np.fmax(values, 0.0)
    filled += np.fmin(values, 0.0)
    return filled


@ignore_float_errors
def apply_softmax(logits: Floats, intercepts: Floats) -> tuple[Floats, Floats | None]:
    """Overwrite `logits`, (groups, cases), with the softmax of `logits + intercepts[:, None]`.

    Return the probabilities and, if any of them underflows, the log-softmax (otherwise None).
    A case whose logit is -inf in every group gets NaN.
    """
    log_probabilities = None
    min_cases = 2800 if len(logits) <= 128 else 256  # broadcasting is slow on shorter chunks
    for case_slice in make_chunk_slices(logits.shape[1], len(logits), min_cases):
        chunk = logits[:, case_slice] + intercepts[:, None]
        chunk -= np.maximum.reduce(chunk)
        if log_probabilities is None and not np.minimum.reduce(chunk, None) > -700:
            # The earlier chunks did not underflow, so the log of their probabilities is accurate.
            log_probabilities = np.empty_like(logits)
            np.log(logits[:, : case_slice.start], out=log_probabilities[:, : case_slice.start])
        exponentials = np.exp(chunk, out=chunk if log_probabilities is None else None)
        normalizer = np.add.reduce(exponentials)
        np.divide(exponentials, normalizer, out=logits[:, case_slice])
        if log_probabilities is not None:
            np.subtract(chunk, np.log(normalizer), out=log_probabilities[:, case_slice])
    return logits, log_probabilities


def to_object_array(labels: Sequence[Any]) -> Array:
    """Return a 1-D object array of `labels`, even if they are tuples."""
    return np.fromiter(labels, object, len(labels))
