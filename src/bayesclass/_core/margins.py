"""Detection of margins (row and column totals), which are neither patterns nor groups."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from .arrays import Floats, Label
from .encoding import EncodedColumn, cross_tabulate
from .errors import check_cell_count
from .label_normalization import LiteralText, normalize_whitespace

_TOTAL_REGEX = re.compile(
    r"(?i)(?:(?:grand|row|column|col)[ _.]?)?(?:totals?|sums?)(?: ?\(.*\))? ?:?"
)


def _get_margin_name(label: Label) -> str:
    """Return the normalized string in `label`, or "" if `label` cannot name a margin.

    In a hierarchical index, a margin's label is a name followed by empty elements: ("All", "").
    """
    if isinstance(label, tuple) and label and not any(label[1:]):
        label = label[0]
    return (
        normalize_whitespace(label)
        if isinstance(label, str) and not isinstance(label, LiteralText)
        else ""
    )


def is_margin_label(label: Label) -> bool:
    """Return whether `label` is a conventional name for a margin, such as "Total" or "All"."""
    name = _get_margin_name(label)
    return bool(_TOTAL_REGEX.fullmatch(name)) or name.lower() == "all"


def _is_sum_of_other_rows(matrix: Floats, row: int, tolerance: float) -> bool:
    other_rows = np.delete(matrix, row, axis=0)
    return len(other_rows) > 0 and np.allclose(
        matrix[row], other_rows.sum(axis=0), rtol=1e-9, atol=tolerance * len(other_rows)
    )


def find_margins(
    values: Floats, rows: Sequence[Label], columns: Sequence[Label], tolerance: float = 0.0
) -> list[dict[int, bool]]:
    """Return the margins of `values`, (rows, columns), as one dict per axis.

    Each dict maps an index that is labelled as a total to whether it equals the sum of the others.
    A row and a column that share a label and are each the sum of two or more others are margins
    whatever the label's language. `tolerance` is the absolute rounding error of each value.
    """
    margins_by_axis: list[dict[int, bool]] = []
    candidates = []  # per axis, the (name, index) of the largest slice if it is the others' sum
    for matrix, labels in (values, rows), (values.T, columns):
        margins_by_axis.append(
            {
                index: _is_sum_of_other_rows(matrix, index, tolerance)
                for index, label in enumerate(labels)
                if _TOTAL_REGEX.fullmatch(_get_margin_name(label))
            }
        )
        if len(labels):
            largest = len(labels) - 1 - int(matrix.sum(axis=1)[::-1].argmax())  # the last, if tied
            name = _get_margin_name(labels[largest]).lower()
            if (
                name
                and (len(labels) > 2 or name == "all")
                and _is_sum_of_other_rows(matrix, largest, tolerance)
            ):
                candidates.append((name, largest))
    if len(candidates) == 2 and candidates[0][0] == candidates[1][0]:
        return [margins | {index: True} for margins, (_, index) in zip(margins_by_axis, candidates)]
    return margins_by_axis


def _has_margin_label(column: EncodedColumn) -> bool:
    """Return whether `column` has a margin label and at least two other levels."""
    return len(column.levels) > 2 and any(map(is_margin_label, column.levels))


def mask_margin_rows(
    columns: Iterable[EncodedColumn], groups: EncodedColumn, weights: Floats
) -> Floats:
    """Return `weights` with zero for the rows that are margins of a long-format table."""
    masked_weights = weights
    for column in columns:
        has_shared_label = column.has_string_levels() and not set(column.levels).isdisjoint(
            groups.levels
        )
        if has_shared_label or _has_margin_label(groups) or _has_margin_label(column):
            check_cell_count(
                len(column.levels) * len(groups.levels), "The counts", "Use fewer groups."
            )
            margins_by_axis = find_margins(
                cross_tabulate([column, groups], weights)[1:, 1:], column.levels, groups.levels
            )
            for factor, margins in zip((column, groups), margins_by_axis):
                margin_codes = [
                    code for code, is_sum in margins.items() if is_sum and len(factor.levels) > 2
                ]
                masked_weights = np.where(np.isin(factor.codes, margin_codes), 0.0, masked_weights)
    return masked_weights
