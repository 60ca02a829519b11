"""Heuristics for columns that are valid input but probably not features, such as identifiers."""

import re
from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np

from .._core.arrays import Array, Floats, Label, Labels, ignore_float_errors, sample_row_indices
from .._core.binning import count_values
from .._core.encoding import EncodedColumn, cross_tabulate
from .._core.errors import InputError, emit_data_warning, format_value, format_values
from .._core.hashing import factorize_rows
from .._core.label_normalization import is_numeric_missing_token, normalize_whitespace
from .._distributions.count_matrices import SPARSE_COUNTS_HINT
from .._inputs.dataset import Dataset
from .._inputs.frame import Frame

_CHECK_MARKS = ("x", "y", "yes", "true", "1", "+", "*", "\N{CHECK MARK}", "\N{HEAVY CHECK MARK}")
_MIN_IDENTIFIER_COUNT = 20  # with fewer levels or cases, an identifier resembles any other column
_EXPORTED_INDEX_NAME = re.compile(r"Unnamed: 0(\.\d+)?|__index_level_\d+__|rownames|\.\.\.1|")
_UNNAMED_COLUMN = re.compile(r"Unnamed: \d+")
_IDENTIFIER_NAME = re.compile(r"(?i:(.*[ _.])?(id|index)|row|level_0)|.*[a-z]I[Dd]")


def is_identifier(name: Label, column: EncodedColumn, dataset: Dataset) -> bool:
    """Return whether a column has so few cases per level that it is ignored, and warn if so."""
    if len(column.levels) < _MIN_IDENTIFIER_COUNT // 2:
        return False
    row_counts = cross_tabulate([column])[1:]
    level_count = int(np.count_nonzero(row_counts))
    mean_size = row_counts.sum() / max(level_count, 1)
    if level_count < _MIN_IDENTIFIER_COUNT // 2 or mean_size >= 20:
        return False
    if mean_size <= 1.25 and name and _EXPORTED_INDEX_NAME.fullmatch(str(name)):
        return True
    has_value, weights = column.codes >= 0, dataset.weights
    _, cell_rows = factorize_rows(np.column_stack([column.codes, dataset.groups.codes])[has_value])
    determines_group = len(cell_rows) == level_count
    if weights is not None and not determines_group and not (weights % 1).any():
        is_frequency_table = len(cell_rows) == row_counts.sum()
        mean_size = weights[has_value].sum() / level_count if is_frequency_table else mean_size
    is_sparse = mean_size < 4 or (mean_size < 20 and determines_group)
    is_ignored = bool(level_count >= _MIN_IDENTIFIER_COUNT and is_sparse)
    if is_ignored or mean_size <= 1.25:
        consequence = "it is ignored" if is_ignored else "it can hardly help with new cases"
        emit_data_warning(
            f"column {name!r}: its {level_count:,} values have few cases each, as names do, so "
            f"{consequence}. If it says which cases belong together, give it as folds=. Otherwise "
            "state its kind: 'words' for free text, 'categorical' to keep it, or 'ignore'."
        )
    return is_ignored


def warn_fixed_width_digits(name: Label, column: EncodedColumn) -> None:
    """Warn about strings that are parsed as numbers but all have one length, as codes do."""
    texts = [
        normalize_whitespace(level)
        for level in column.get_labels(column.find_used_codes())
        if not is_numeric_missing_token(str(level))
    ]
    lengths = {len(str(text)) if str(text).isdigit() else 0 for text in texts}
    if len(lengths) == 1 and max(lengths) >= 4:
        emit_data_warning(
            f"column {name!r}: text such as {format_value(texts[0])} is read as a measurement, but "
            "all of it has one length, as postal codes do. State its kind as 'categorical' for "
            "codes, or convert it to numbers."
        )


@ignore_float_errors
def find_row_numbers(frame: Frame, warn_about_others: bool) -> Labels:
    """Return the numeric columns whose names and values both mark them as row identifiers.

    With `warn_about_others`, also warn about any column whose values alone do.
    """
    if frame.row_count < 3 or not frame.names:
        return ()
    head = frame.take_rows(slice(_MIN_IDENTIFIER_COUNT)).to_matrix()
    is_integer = np.logical_and.reduce(head == np.floor(head))
    if not np.count_nonzero(is_integer):
        return ()
    sorted_head, has_enough_rows = np.sort(head, axis=0), frame.row_count >= _MIN_IDENTIFIER_COUNT
    is_plausible = (sorted_head[1:] > sorted_head[:-1]).all(axis=0) | (sorted_head == head).all(
        axis=0
    )
    is_plausible &= (sorted_head[-1] > sorted_head[0]) & has_enough_rows
    ignored = []
    for name, may_count_rows in compress(
        zip(frame.names, is_plausible.tolist()), is_integer.tolist()
    ):
        text = name if isinstance(name, str) else "0"
        is_exported_index = _EXPORTED_INDEX_NAME.fullmatch(text)
        has_identifier_name = is_exported_index or (
            has_enough_rows and _IDENTIFIER_NAME.fullmatch(text)
        )
        if not (has_identifier_name or may_count_rows):
            continue
        x = frame.select_columns((name,)).to_matrix()[:, 0]
        sample = x[sample_row_indices(len(x), 2000)]
        if (sample != np.floor(sample)).any():
            continue
        # The index of concatenated frames repeats, so it needs fewer distinct values.
        min_distinct = max((0.3 if is_exported_index else 0.8) * len(sample), 3)
        is_mostly_distinct = len(count_values(sample, None).values) >= min_distinct
        if (is_exported_index or _UNNAMED_COLUMN.fullmatch(text)) and _is_row_number(x):
            ignored.append(name)
        elif has_identifier_name and (is_mostly_distinct or _is_row_number(x)):
            ignored.append(name)
            emit_data_warning(
                f"column {name!r} seems to number the cases, so it is ignored. State its kind as "
                "'gaussian' if it is a measurement, or as 'ignore'."
            )
        elif warn_about_others and may_count_rows and _is_row_number(x):
            emit_data_warning(
                f"column {name!r} numbers the rows, so in a sorted file it leaks the groups. "
                "State its kind as 'ignore', or as 'gaussian' if it is a measurement."
            )
    return tuple(ignored)


def _is_row_number(x: Array) -> bool:
    """Return whether integers are nearly monotone, increment by one, or permute a range."""
    increase_count = np.count_nonzero(x[1:] > x[:-1])
    if increase_count >= 0.95 * (len(x) - 1) or (x[1:] < x[:-1]).all():
        return True
    low, high = map(float, np.minmax(x))
    if (
        low <= 1
        and high - low == increase_count >= _MIN_IDENTIFIER_COUNT
        and (x[1:] >= x[:-1]).all()
    ):
        return True
    return high - low == len(x) - 1 and len(count_values(x, None).values) == len(x)


def warn_survey_weights(weights: Floats | None) -> None:
    """Warn about large integer weights, which may be survey weights and not frequencies."""
    if (
        weights is not None
        and len(weights) > 50
        and weights.mean() > 20
        and not np.any(weights % 1)
    ):
        emit_data_warning(
            f"weights: they are integers and average {weights.mean():,.0f}, so each row counts as "
            "that many cases, as in a frequency table. If they are survey weights, and each row is "
            "one response, divide them by their mean."
        )


def warn_checkbox_column(name: Label, column: EncodedColumn) -> None:
    """Warn about a column of one level and missing values, where missing probably means "no"."""
    if (
        len(column.levels) > 2
        or column.codes.min() >= 0
        or len(codes := column.find_used_codes()) != 1
    ):
        return
    level = column.levels[codes[0]]
    if len(column.codes) >= 10 or str(level).strip().lower() in _CHECK_MARKS:
        emit_data_warning(
            f"column {name!r} is {format_value(level)} or blank. A blank is a missing value, so "
            "the column is no evidence. If a blank means no, fill it in first, as with "
            ".fillna('no')."
        )


def warn_target_leaks(columns: Sequence[Label]) -> None:
    if columns:
        emit_data_warning(
            f"column {format_values(columns)} has one value for each group, so it is the groups in "
            "another form. Unless new cases will have it too, drop it or state its kind as "
            "'ignore'."
        )


def check_sparse_counts(frame: Frame) -> None:
    """Raise InputError for a sparse matrix of one-hot columns and measurements, not word counts."""
    for rows in frame.take_rows(slice(200)), frame:
        matrix: Any = rows.store
        non_binary = np.unique(matrix.indices[(matrix.data != 0) & (matrix.data != 1)])
        if not len(non_binary) or frame.row_count < 10:
            return
        entry_counts = np.bincount(matrix.indices)
        are_dense = entry_counts[non_binary].min() >= 0.8 * rows.row_count
        if not are_dense or np.count_nonzero(entry_counts) == len(non_binary):
            return
    raise InputError(
        f"column {frame.names[non_binary[0]]!r} has a number for nearly every case, beside columns "
        f"of only 0 and 1, so it looks like a measurement. {SPARSE_COUNTS_HINT}"
    )
