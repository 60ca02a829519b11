"""Encoders from a column's values to the levels of a lookup table."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, islice, pairwise, starmap
from math import isnan
from typing import NamedTuple

import numpy as np

from .._core.arrays import Label, Labels
from .._core.bins import Bins
from .._core.encoding import MISSING_LEVEL, OTHER_LEVEL, EncodedColumn, cross_tabulate
from .._core.errors import InputError, format_value, format_values
from .._core.label_normalization import (
    is_missing_token,
    match_labels,
    normalize_whitespace,
    parse_number,
)
from .._core.sign_patterns import SIGN_EQUIVALENTS
from .._inputs.columns import Column, to_encoded_column, to_numeric_array
from .._inputs.frame import Frame
from .._inputs.magnitude import check_magnitude
from .specification import LevelEncoding, ModelSpecification
from .term_set import UnseenLevelCounts


class ColumnEncoder(NamedTuple):
    """Maps one column's levels to codes. The code -1 contributes no evidence."""

    column: Label
    code_by_level: dict[Label, int]
    other_code: int = -1  # for a level that was not seen in training
    missing_code: int = -1  # for a missing value

    def map_levels(self, values: EncodedColumn, unseen: UnseenLevelCounts) -> list[int]:
        """Return the code of each of the levels of `values`, and count unseen ones in `unseen`.

        A level matches exactly, then up to case and whitespace, then as a sign or a number.
        """
        code_by_level = self.code_by_level
        codes = [code_by_level.get(level, -1) for level in values.levels]
        if -1 not in codes:
            return codes
        examples = [x for x in islice(code_by_level, 5) if x not in (OTHER_LEVEL, MISSING_LEVEL)]
        is_binary = all(level in SIGN_EQUIVALENTS for level in examples)
        counts = cross_tabulate([values])[1:]
        unmatched = [index for index in np.flatnonzero(counts).tolist() if codes[index] < 0]
        for index, level in zip(
            unmatched, match_labels(values.get_labels(unmatched), code_by_level)
        ):
            is_sign = is_binary and normalize_whitespace(level) in SIGN_EQUIVALENTS
            if is_sign and level not in code_by_level:
                level = SIGN_EQUIVALENTS[normalize_whitespace(level)]
                level = level if level in code_by_level else values.levels[index]
            elif examples and isinstance(level, str) != isinstance(examples[0], str):
                number = parse_number(level) if isinstance(level, str) else None
                if number is None:
                    raise InputError(
                        f"column {self.column!r}: {format_value(level)} is not of the type of the "
                        f"training levels ({format_values(code_by_level)}). Convert it, or use "
                        "None for a missing value."
                    )
                level = "?" if isnan(number) else number
            default_code = self.missing_code if is_missing_token(level) else self.other_code
            codes[index] = code_by_level.get(level, default_code)
            if codes[index] < 0 and not is_missing_token(level):
                unseen.setdefault(self.column, Counter())[values.levels[index]] += int(
                    counts[index]
                )
        return codes

    def encode_column(self, values: EncodedColumn, unseen: UnseenLevelCounts) -> EncodedColumn:
        return values.recode_levels(self.map_levels(values, unseen), list(self.code_by_level))


def discretize_frame(frame: Frame, encoding: LevelEncoding) -> list[EncodedColumn]:
    """Return each column as codes: of its bins if it has any, or else of its own values."""
    if not encoding.bins or encoding.bins.keys().isdisjoint(frame.names):
        return frame.encode_columns()
    return [
        _discretize_column(frame, name, column, encoding.bins.get(name))
        for name, column in zip(frame.names, frame.get_columns())
    ]


def _discretize_column(
    frame: Frame, name: Label, column: Column, bins: Bins | None
) -> EncodedColumn:
    if bins is None:
        return to_encoded_column(column, f"column {name!r}")
    if isinstance(column, EncodedColumn) and set(column.levels) <= {*bins.labels, MISSING_LEVEL}:
        return column  # already binned, as the rows of a decision table are
    values = to_numeric_array(column, name, frame.get_original_row)
    if np.isinf(values).any():
        check_magnitude(frame.select_columns((name,)))
    return EncodedColumn(bins.assign_values(values), list(bins.labels), "ordered")


def encode_rare_and_missing(frame: Frame, encoding: LevelEncoding) -> list[EncodedColumn]:
    """Discretize each column, then apply OTHER_LEVEL and MISSING_LEVEL where `encoding` says to."""
    columns = []
    for name, column in zip(frame.names, discretize_frame(frame, encoding)):
        if name in encoding.frequent_levels:
            frequent = set(encoding.frequent_levels[name])
            column = column.rename_levels(
                [x if x in frequent else OTHER_LEVEL for x in column.levels]
            )
        if name in encoding.missing_level_columns:
            levels = list(dict.fromkeys([*column.levels, MISSING_LEVEL]))
            is_missing = (column.codes < 0) & frame.get_presence_mask(name)
            column = EncodedColumn(
                np.where(is_missing, np.int32(levels.index(MISSING_LEVEL)), column.codes), levels
            )
        columns.append(column)
    return columns


def list_all_levels(
    specification: ModelSpecification, column: Label, observed: Iterable[Label]
) -> Labels:
    """Return the `observed` levels, with every bin, and every ordered level if it is monotone."""
    is_dense = column in specification.monotone or column in specification.encoding.bins
    return tuple(
        dict.fromkeys(
            (*(specification.encoding.get_level_order(column) if is_dense else ()), *observed)
        )
    )


def iter_column_batches(
    columns: Sequence[EncodedColumn], max_cells: int
) -> Iterator[list[EncodedColumn]]:
    """Yield adjacent columns whose joint table has at most `max_cells`, or else one column."""
    batch: list[EncodedColumn] = []
    cell_count = 1
    for column in columns:
        if batch and cell_count * (len(column.levels) + 1) > max_cells:
            yield batch
            batch, cell_count = [], 1
        batch.append(column)
        cell_count *= len(column.levels) + 1
    yield batch


def make_consecutive_slices(lengths: Iterable[int]) -> list[slice]:
    """Return the slices of consecutive segments that have these lengths."""
    return list(starmap(slice, pairwise([0, *accumulate(lengths)])))
