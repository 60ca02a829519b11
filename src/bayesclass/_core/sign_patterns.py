"""Sign patterns: strings of `+` and `-`, with `?` for a missing sign."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .arrays import Array, Label, look_up_codes, make_chunk_slices
from .encoding import EncodedColumn
from .errors import InputError, format_value

SIGNS = ["+", "-"]
# Signs and binary values are interchangeable; this maps each representation to the other.
SIGN_EQUIVALENTS: dict[Label, Label] = {"+": 1, "-": 0, 1: "+", 0: "-"}


def is_sign_pattern(label: Any) -> bool:
    return isinstance(label, str) and label != "" and not label.strip("+-?")


def are_uniform_sign_patterns(labels: Sequence[Label], alphabet: bytes = b"+-") -> bool:
    """Return whether `labels` are strings of equal length with only characters in `alphabet`."""
    try:
        has_other_characters = any(
            "".join(labels[label_slice]).encode(errors="replace").translate(None, alphabet)
            for label_slice in make_chunk_slices(len(labels), 16)
        )
    except TypeError:  # a label is not a string
        return False
    return not has_other_characters and len(set(map(len, labels))) == 1


def get_pattern_length(column: EncodedColumn, error_context: str) -> int:
    """Return the number of signs per level, or 0 if the levels are not sign patterns.

    `column` must have no unused levels. Raise InputError if it mixes sign patterns with other
    labels or with patterns of a different length.
    """
    levels = column.levels
    if not levels or not isinstance(levels[0], str):
        return 0
    if are_uniform_sign_patterns(levels, b"+-?"):
        return len(levels[0])
    pattern = next((level for level in levels if is_sign_pattern(level) and level.strip("?")), None)
    if pattern is None:
        return 0
    invalid_level = next((level for level in levels if not is_sign_pattern(level)), None)
    reason = "has characters other than + and -"
    if invalid_level is None:
        invalid_level = next(level for level in levels if len(level) != len(pattern))
        reason = "has a different length"
    raise InputError(
        f"{error_context}: {format_value(invalid_level)} in row "
        f"{column.find_first_row(invalid_level)} {reason}; expected a sign pattern like "
        f"{format_value(pattern)} in row {column.find_first_row(pattern)}. "
        "Use the same number of signs for every case."
    )


def split_signs(column: EncodedColumn, sign_count: int) -> list[EncodedColumn]:
    """Split a column of sign patterns into `sign_count` columns with the levels `SIGNS`."""
    # The appended all-missing pattern is the one that code -1 selects.
    characters = np.frombuffer("".join([*column.levels, "?" * sign_count]).encode(), np.uint8)
    code_by_character = np.full(128, -1, np.int8)
    code_by_character[[ord(sign) for sign in SIGNS]] = 0, 1
    sign_codes = look_up_codes(code_by_character, characters).reshape(-1, sign_count)
    return [
        EncodedColumn(look_up_codes(code_by_level.copy(), column.codes), SIGNS)
        for code_by_level in sign_codes.T
    ]


def convert_levels_to_signs(levels: Sequence[Label]) -> list[str] | None:
    """Return the sign of each level, or None unless every level is a sign, 0 or 1."""
    return (
        [level if isinstance(level, str) else SIGN_EQUIVALENTS[level] for level in levels]
        if all(level in SIGN_EQUIVALENTS for level in levels)
        else None
    )


def join_signs(columns: Sequence[EncodedColumn]) -> Array | None:
    """Return each case's sign pattern as bytes, or None unless every column is binary.

    The columns must have no unused levels.
    """
    characters = np.empty((len(columns), len(columns[0].codes)), "S1")
    for index, column in enumerate(columns):
        if (signs := convert_levels_to_signs(column.levels)) is None:
            return None
        characters[index] = look_up_codes(np.array([*signs, "?"], "S1"), column.codes)
    return np.ascontiguousarray(characters.T).view(f"S{len(columns)}")[:, 0]
