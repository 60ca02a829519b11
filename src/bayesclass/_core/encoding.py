"""Dictionary encoding of labels as integer codes, the representation that later stages use.

An `error_context` parameter names the argument or column in error messages.
"""

import itertools
import struct
from collections import defaultdict
from collections.abc import Iterable, Sequence
from math import ceil, isnan, prod
from numbers import Number
from operator import itemgetter
from typing import Any, Literal, NamedTuple

import numpy as np

from .arrays import (
    MAX_EXACT_INTEGER,
    Array,
    Floats,
    Label,
    Labels,
    get_code_dtype,
    ignore_float_errors,
    look_up_codes,
    make_chunk_slices,
    sum_by_code,
)
from .errors import InputError, format_value, format_values
from .hashing import factorize_rows

# How the user declared a column's levels: not at all, as an unordered categorical, as an ordered
# categorical, or as literal values that must not be normalized.
type LevelDeclaration = Literal["none", "unordered", "ordered", "verbatim"]
# The reserved levels for missing values, and for rare and unseen levels.
MISSING_LEVEL, OTHER_LEVEL = "(blank)", "(other)"


class EncodedColumn(NamedTuple):
    """A dictionary-encoded column: `codes` index `levels`, and -1 denotes a missing value.

    The levels are distinct built-in Python values. Before `drop_unused_levels`, some may be
    unused, and their order is arbitrary unless `declaration` is "ordered".
    """

    codes: Array
    levels: list[Label]
    declaration: LevelDeclaration = "none"

    def recode_levels(self, new_codes: Sequence[int] | Array, levels: list[Label]) -> EncodedColumn:
        """Return the column encoded with `levels`, mapping each code i to `new_codes[i]`."""
        table = np.empty(len(new_codes) + 1, get_code_dtype(len(levels)))
        table[:-1], table[-1] = new_codes, -1
        return EncodedColumn(look_up_codes(table, self.codes), levels, self.declaration)

    def rename_levels(self, names: Sequence[Label]) -> EncodedColumn:
        """Rename level i to `names[i]`. Equal names are merged, and None becomes missing."""
        code_by_name = build_index_map([name for name in dict.fromkeys(names) if name is not None])
        if len(code_by_name) == len(names):
            return self._replace(levels=list(names))
        return self.recode_levels(
            [code_by_name.get(name, -1) for name in names], list(code_by_name)
        )

    def has_string_levels(self) -> bool:
        return str in set(map(type, self.levels))

    def find_used_codes(self) -> list[int]:
        return list(cross_tabulate([self])[1:].nonzero()[0].tolist())

    def sort_used_codes(self, level_counts: Array, error_context: str) -> list[int]:
        """Return the codes with non-zero `level_counts`, in declared order or sorted by level."""
        codes: list[int] = level_counts.nonzero()[0].tolist()
        return (
            codes
            if self.declaration == "ordered"
            else sort_codes(self.levels, codes, error_context)
        )

    def get_labels(self, codes: Iterable[int]) -> Labels:
        """Return the level of each code."""
        return tuple(map(self.levels.__getitem__, codes))

    def drop_unused_levels(self, error_context: str) -> EncodedColumn:
        """Return the column with only the levels that occur, in declared or sorted order."""
        used_codes = self.sort_used_codes(cross_tabulate([self])[1:], error_context)
        if used_codes == list(range(len(self.levels))):
            return self
        new_codes = np.full(len(self.levels), -1)
        new_codes[used_codes] = np.arange(len(used_codes))
        return self.recode_levels(new_codes, [self.levels[code] for code in used_codes])

    def get_label(self, row: int) -> Label:
        """Return the level in `row`, or None if it is missing."""
        return None if self.codes[row] < 0 else self.levels[self.codes[row]]

    def find_first_row(self, level: Label) -> int:
        return int((self.codes == self.levels.index(level)).argmax())

    def find_first_masked_row(self, level_mask: Array) -> int | None:
        """Return the first row whose level is True in `level_mask`, or None.

        `level_mask` has shape (levels + 1,); its last element applies to missing values.
        """
        if not level_mask[:-1].any() and self.codes.min(initial=0) >= 0:
            return None
        row_mask = look_up_codes(level_mask, self.codes)
        return int(row_mask.argmax()) if row_mask.any() else None


def build_index_map(labels: Iterable[Label]) -> dict[Label, int]:
    return dict(zip(labels, itertools.count()))


def convert_integral_floats(labels: Iterable[Label]) -> Labels:
    """Convert 1.0 to 1, so that integer levels print the same after NaN upcasts their column."""
    return tuple(int(x) if isinstance(x, float) and x.is_integer() else x for x in labels)


def sort_codes(levels: Sequence[Label], codes: Iterable[int], error_context: str) -> list[int]:
    """Sort `codes` by level. Raise InputError if the levels are not comparable."""
    try:
        return sorted(codes, key=levels.__getitem__)
    except TypeError:
        examples = {type(level): level for level in levels}.values()
        raise InputError(
            f"{error_context}: values of different types are mixed ({format_values(examples)}). "
            "Use only strings or only numbers, and None for a missing value."
        ) from None


def sort_labels(labels: Iterable[Label], error_context: str, order: Sequence[Label] = ()) -> Labels:
    """Return the distinct labels: first those in `order`, in that order, then the others sorted."""
    distinct = dict.fromkeys(labels)
    listed = dict.fromkeys(label for label in order if label in distinct)
    unlisted = [label for label in distinct if label not in listed]
    return (
        *listed,
        *(unlisted[code] for code in sort_codes(unlisted, range(len(unlisted)), error_context)),
    )


def to_python_label(value: Any, error_context: str) -> Label:
    """Convert `value` to a built-in Python label, or to None if it represents a missing value."""
    if type(value).__name__ in ("NoneType", "NAType", "NaTType", "MaskedConstant"):
        return None
    if type(value).__name__ == "Interval":  # a bin from pandas.cut
        return str(value)
    if isinstance(value, np.generic) and value.dtype.kind not in "mM":
        value = float(value) if isinstance(value, np.floating) else value.item()
    if isinstance(value, bytes):
        try:
            value = value.decode()
        except UnicodeDecodeError:
            raise InputError(
                f"{error_context}: {format_value(value)} is not UTF-8. Decode it first."
            ) from None
    if isinstance(value, str):
        return value or None
    if isinstance(value, int):
        if value.bit_length() > 1000:
            raise InputError(
                f"{error_context}: an integer exceeds 1e300 in magnitude. "
                "Use a larger unit, or convert it to a string."
            )
        return value
    if isinstance(value, tuple):
        return tuple(to_python_label(element, error_context) for element in value)
    if isinstance(value, Number) and not isinstance(value, complex | np.timedelta64):
        return _to_python_number(value, error_context)
    raise InputError(
        f"{error_context}: {format_value(value)} is neither a string nor a number. "
        "Convert dates and other objects to one of those types, or omit them."
    )


def _to_python_number(value: Any, error_context: str) -> float | None:
    """Convert a real number to a finite float or an exact int, and NaN to None."""
    try:
        number = float(value)
    except OverflowError:
        number = np.inf
    if number in (np.inf, -np.inf):
        raise InputError(f"{error_context}: {number} is not finite. Use NaN for a missing value.")
    if abs(number) >= MAX_EXACT_INTEGER and not isinstance(value, float) and value == int(value):
        return int(value)  # distinct large Decimals could round to the same float
    return None if isnan(number) else number


def build_encoded_column(
    codes: Array, levels: list[Any], error_context: str, declaration: LevelDeclaration = "none"
) -> EncodedColumn:
    """Build an EncodedColumn, converting `levels` with `to_python_label` where necessary."""
    level_types = set(map(type, levels))
    column = EncodedColumn(codes, levels, declaration)
    if (level_types == {int} and max(map(abs, levels)) < MAX_EXACT_INTEGER) or (
        level_types == {str} and all(levels)
    ):
        return column
    return column.rename_levels([to_python_label(level, error_context) for level in levels])


def encode_objects(values: Sequence[Any], error_context: str) -> EncodedColumn:
    """Encode a sequence of hashable objects, with levels in order of first occurrence."""
    code_by_value: dict[Any, int] = defaultdict(itertools.count().__next__)
    codes = np.empty(len(values), np.int32)
    for row_slice in make_chunk_slices(len(values), 8):
        try:
            codes[row_slice] = map_to_codes(code_by_value, values[row_slice])
        except TypeError as error:
            raise InputError(
                f"{error_context}: each cell must be a single hashable value ({error})."
            ) from None
    return build_encoded_column(codes, list(code_by_value), error_context)


def map_to_codes(code_by_value: dict[Any, int], values: Sequence[Any]) -> Array:
    """Return the code of each element of the non-empty `values`, without a Python-level loop."""
    codes = itemgetter(*values)(code_by_value) if len(values) > 1 else (code_by_value[values[0]],)
    return (
        np.frombuffer(bytearray(codes), np.uint8)
        if len(code_by_value) <= 256
        else np.frombuffer(struct.pack(f"{len(codes)}i", *codes), np.intc)
    )


def encode_array(values: Array, error_context: str) -> EncodedColumn:
    """Encode a 1-D array of numbers or strings."""
    is_long_numeric = len(values) > 16 and values.dtype.kind in "biuf"
    if is_long_numeric and (columns := encode_small_integers(values[:, None])):
        return columns[0]
    if values.dtype.kind == "T" and len(values) >= 500 and not hasattr(values.dtype, "na_object"):
        max_length = np.strings.str_len(values).max()
        values = values.astype(f"U{max_length or 1}") if max_length <= 32 else values
    if len(values) < 500 or values.dtype.kind not in "iufSU":
        return encode_objects(values.tolist(), error_context)
    keys = values[:, None].view(np.uint32 if values.dtype.kind == "U" else values.dtype)
    if values.dtype.kind == "U" and keys.shape[1] > 12 and (column := _encode_sign_patterns(keys)):
        return column
    codes, representative_rows = factorize_rows(keys)
    return build_encoded_column(codes, values[representative_rows].tolist(), error_context)


def _encode_sign_patterns(code_points: Array) -> EncodedColumn | None:
    """Encode (cases, signs) code points; return None unless all of them are `+` or `-`.

    Long patterns may be almost all distinct, so they are hashed and sorted as packed bits.
    """
    row_count, sign_count = code_points.shape
    bits = np.zeros((row_count, 8 * ceil(sign_count / 64)), np.uint8)
    for row_slice in make_chunk_slices(row_count, sign_count // 2):
        is_minus = code_points[row_slice] == ord("-")
        if not (is_minus | (code_points[row_slice] == ord("+"))).all():
            return None
        bits[row_slice, : ceil(sign_count / 8)] = np.packbits(is_minus, axis=1)
    codes, representative_rows = factorize_rows(bits)
    # Presorting by the first 64 signs makes the later sort of the levels nearly linear.
    order = bits.view(">u8")[representative_rows, 0].astype(np.uint64).argsort()
    levels: list[Label] = []
    for level_slice in make_chunk_slices(len(order), sign_count // 4):
        unpacked = np.unpackbits(
            bits.take(representative_rows[order[level_slice]], axis=0), axis=1, count=sign_count
        )
        # ord("-") is ord("+") + 2. A space terminates each pattern.
        characters = np.pad(ord("+") + 2 * unpacked, [(0, 0), (0, 1)], constant_values=ord(" "))
        levels += characters.tobytes().decode().split(" ")[:-1]
    ranks = np.empty(len(order), np.int32)
    ranks[order] = np.arange(len(order))
    return EncodedColumn(ranks.take(codes), levels)


@ignore_float_errors
def encode_small_integers(matrix: Array) -> list[EncodedColumn] | None:
    """Encode each column of a (cases, columns) matrix, using its values as the codes.

    Return None unless every value is NaN or an integer from 0 to 126.
    """
    codes = np.empty(matrix.shape[::-1], np.int8)
    for row_slice in make_chunk_slices(len(matrix), matrix.shape[1], min_rows=64):
        chunk = matrix[row_slice]
        chunk_codes = chunk.astype(np.int8)
        if chunk.dtype.kind != "f":
            # In the unsigned view, negative values also exceed 126.
            if chunk.view(chunk.dtype.str.replace("i", "u")).max() > 126:
                return None
        elif np.fmin.reduce(chunk, None) < 0 or np.fmax.reduce(chunk, None) > 126:
            return None
        elif (is_inexact := chunk_codes != chunk).any():
            if (is_inexact != np.isnan(chunk)).any():
                return None
            chunk_codes |= -is_inexact.view(np.int8)  # NaN becomes -1
        codes[:, row_slice] = chunk_codes.T
    max_codes: Any = codes.max(axis=1, initial=-1).tolist()
    levels = np.arange(max(max_codes) + 1).astype(matrix.dtype.type).tolist()
    levels_by_max_code = {max_code: levels[: max_code + 1] for max_code in set(max_codes)}
    return list(map(EncodedColumn, codes, map(levels_by_max_code.__getitem__, max_codes)))


def ravel_codes(columns: Sequence[EncodedColumn], row_slice: slice) -> Array:
    """Return the flat index in the `cross_tabulate` table of each case in `row_slice`."""
    cell_count = prod([len(column.levels) + 1 for column in columns])
    # `offset` is the flat equivalent of adding 1 to every code, which maps missing to index 0.
    flat_indices, offset = columns[0].codes[row_slice].astype(get_code_dtype(2 * cell_count)), 1
    for codes, levels, _ in columns[1:]:
        if levels:  # otherwise the axis has length 1
            flat_indices *= len(levels) + 1
            flat_indices += codes[row_slice]
            offset = offset * (len(levels) + 1) + 1
    flat_indices += offset
    return flat_indices


def cross_tabulate(columns: Sequence[EncodedColumn], weights: Floats | None = None) -> Floats:
    """Return the weighted contingency table, with one axis of length levels + 1 per column.

    Index 0 of each axis counts the missing values.
    """
    shape = [len(column.levels) + 1 for column in columns]
    if len(columns) == 1 and len(columns[0].codes) < 1000:  # chunking overhead would dominate
        return sum_by_code(np.add(columns[0].codes, 1, dtype=np.intp), weights, shape[0])
    counts = np.zeros(prod(shape))
    for row_slice in make_chunk_slices(len(columns[0].codes), min_rows=len(counts)):
        counts += np.bincount(
            ravel_codes(columns, row_slice),
            weights=None if weights is None else weights[row_slice],
            minlength=len(counts),
        )
    return counts.reshape(shape)


def get_indices(labels: Labels, requested_labels: Labels) -> list[int]:
    """Return the index in `labels` of each of `requested_labels`."""
    return list(map(build_index_map(labels).__getitem__, requested_labels))
