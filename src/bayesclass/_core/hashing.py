"""Hash-based factorization of the rows of a fixed-width array, without sorting.

Each row is packed into 64-bit words, mapped to a slot by multiply-shift hashing, and compared with
the slot's representative row. Rows that collide are factorized recursively with a different hash
function, so collisions affect only the running time, never the result.
"""

from collections.abc import Iterator

import numpy as np

from .arrays import Array, make_chunk_slices


def factorize_rows(rows: Array, attempt: int = 0) -> tuple[Array, Array]:
    """Return a code for each row of a 2-D array, and a representative row index for each code.

    Rows are compared bytewise. `attempt` is the recursion depth, which selects the hash function.
    """
    row_count = len(rows)
    codes = np.zeros(row_count, np.int32)
    if rows.size == 0:
        return codes, np.arange(min(row_count, 1))
    # Most data have few levels, so the first hash table is kept small enough to fit in cache.
    hash_bits = min(row_count.bit_length() + 1, 30 if attempt else 16)
    is_latin1 = rows.dtype == np.uint32 and rows.max() < 256  # one byte per code point suffices
    packed_dtype = np.dtype(np.uint8) if is_latin1 else rows.dtype
    word_count = -(-rows.shape[1] * packed_dtype.itemsize // 8)
    multipliers = _make_multipliers(word_count, attempt)
    code_by_slot = np.full(1 << hash_bits, -1, np.intp)
    representative_rows = np.empty(min(row_count, 1 << hash_bits), np.intp)
    representative_words = np.zeros((word_count, len(representative_rows)), np.uint64)
    code_count, collided_chunks = 0, []
    for row_slice, words in _iter_packed_chunks(rows, packed_dtype, word_count):
        hashes = words[0] * multipliers[0] if word_count == 1 else (words * multipliers).sum(axis=0)
        slots = (hashes >> np.uint64(64 - hash_bits)).view(np.int64)
        chunk_codes = code_by_slot.take(slots, mode="wrap")
        if chunk_codes.min() < 0:
            # Select one row per empty slot: write all their indices, and read back which remain.
            unassigned_rows = np.flatnonzero(chunk_codes < 0)
            code_by_slot[slots[unassigned_rows]] = unassigned_rows
            new_rows = unassigned_rows[code_by_slot[slots[unassigned_rows]] == unassigned_rows]
            new_codes = np.arange(code_count, code_count + len(new_rows))
            code_by_slot[slots[new_rows]] = new_codes
            representative_rows[new_codes] = new_rows + row_slice.start
            representative_words[:, new_codes] = words[:, new_rows]
            code_count += len(new_codes)
            chunk_codes = code_by_slot.take(slots)
        is_mismatch = representative_words.take(chunk_codes, axis=1, mode="wrap") != words
        if is_mismatch.any():
            collided_chunks.append(np.flatnonzero(is_mismatch.any(axis=0)) + row_slice.start)
        codes[row_slice] = chunk_codes
    if not collided_chunks:
        return codes, representative_rows[:code_count]
    collided_rows = np.concatenate(collided_chunks)
    retry_codes, retry_rows = factorize_rows(rows[collided_rows], attempt + 1)
    codes[collided_rows] = retry_codes + code_count
    return codes, np.concatenate([representative_rows[:code_count], collided_rows[retry_rows]])


def _make_multipliers(word_count: int, attempt: int) -> Array:
    """Return pseudorandom odd multipliers of shape (words, 1), different for each `attempt`."""
    golden_ratio = np.uint64(0x9E3779B97F4A7C15)  # 2**64 divided by the golden ratio
    seeds = (
        np.arange(attempt * word_count + 1, (attempt + 1) * word_count + 1, dtype=np.uint64)
        * golden_ratio
    )
    multipliers: Array = (seeds ^ (seeds >> np.uint64(31))) * golden_ratio | np.uint64(1)
    if not attempt:
        multipliers[0] = golden_ratio  # Fibonacci hashing: consecutive integers do not collide
    return multipliers[:, None]


def _iter_packed_chunks(
    rows: Array, packed_dtype: np.dtype[np.generic], word_count: int
) -> Iterator[tuple[slice, Array]]:
    """Yield the slice of each chunk and its rows as uint64 words of shape (words, rows).

    The last word of a row overlaps the next row, so its excess bytes are masked to zero.
    """
    row_bytes = rows.shape[1] * packed_dtype.itemsize
    mask = np.full((word_count, 1), 2**64 - 1, np.uint64)
    mask[-1] >>= np.uint64(8 * (8 * word_count - row_bytes))
    for row_slice in make_chunk_slices(len(rows), 2 * word_count, min_rows=64):
        chunk = rows[row_slice]
        buffer = np.empty(len(chunk) * row_bytes + 8, np.uint8)
        buffer[:-8].view(packed_dtype).reshape(chunk.shape)[...] = chunk
        words = np.ndarray((word_count, len(chunk)), "<u8", buffer, strides=(8, row_bytes))
        yield row_slice, np.bitwise_and(words, mask, order="C")
