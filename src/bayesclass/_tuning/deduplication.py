"""Detection of duplicated rows, as from oversampling, which would leak across folds."""

from typing import Any, cast

import numpy as np

from .._core.arrays import Array, Floats, fill_nan_with_zero, split_rows_by_code, to_object_array
from .._core.binning import count_values
from .._core.encoding import EncodedColumn
from .._inputs.dataset import Dataset
from .._inputs.frame import Frame

_MAX_FILE_COPIES = 5


def hash_rows(frame: Frame) -> Floats:
    """Return a random projection of each row: equal for equal rows, and rarely otherwise."""
    projection = np.sin(np.arange(1, len(frame.names) + 1) ** 2)
    if frame.is_sparse:
        return fill_nan_with_zero(cast(Any, frame.store) @ projection)
    hashes, token_columns = np.zeros(frame.row_count), frame.get_token_columns()
    for name, column, factor in zip(frame.names, frame.get_columns(), projection):
        if name in token_columns:
            ranks = to_object_array(token_columns[name].vocabulary).argsort().argsort()
            column = (
                token_columns[name].sum_token_scores(np.sin(ranks + 1.0)[:, None])[:, 0].round(9)
            )
        elif isinstance(column, EncodedColumn):
            column = column.drop_unused_levels(f"column {name!r}").codes
        hashes += np.where(np.isnan(column), -0.37, column) * factor
    return hashes


def collapse_duplicates(
    dataset: Dataset, rows: Array, hashes: Floats, weights: Floats | None
) -> tuple[Array, Floats | None]:
    """Replace duplicated rows by one weighted row, and return the remaining rows and their weights.

    `rows` are sorted by `hashes` and then by group. Equal rows are duplicates if most patterns are
    unique, since new cases will then have new patterns; otherwise they are independent cases. A
    file that was concatenated with itself counts once.
    """
    group_codes = dataset.groups.codes[rows]
    is_new_pattern = np.append(True, hashes[1:] != hashes[:-1])
    starts = np.flatnonzero(is_new_pattern | np.append(True, group_codes[1:] != group_codes[:-1]))
    if len(starts) == len(rows) or len(starts) < max(8, 2 * len(dataset.groups.levels)):
        return rows, weights
    multiplicities = np.diff(starts, append=len(rows))
    pattern_sizes = np.diff(np.flatnonzero(is_new_pattern), append=len(rows))
    file_copies = int(np.gcd.reduce(multiplicities))
    file_copies = file_copies if file_copies <= _MAX_FILE_COPIES else 1
    kept = np.arange(0, len(rows), file_copies)
    patterns_determine_group = len(starts) <= 1.02 * len(pattern_sizes)
    if np.median(pattern_sizes) <= file_copies or (
        patterns_determine_group and _has_continuous_values(dataset.frame.take_rows(rows[starts]))
    ):
        is_independent = _find_frequent_rows(multiplicities, group_codes[starts]).repeat(
            multiplicities
        )
        kept = np.union1d(starts, kept[is_independent[kept]])
    return rows[kept], np.add.reduceat(np.ones(len(rows)) if weights is None else weights, kept)


def _has_continuous_values(distinct_rows: Frame) -> bool:
    """Return whether rows hold text or many non-integers, which rarely repeat by coincidence."""
    if distinct_rows.is_sparse or distinct_rows.get_token_columns():
        return True
    x = distinct_rows.select_numeric_columns().to_matrix()
    return len(count_values(x[x % 1 > 0], None).values) > distinct_rows.row_count / 3


def _find_frequent_rows(multiplicities: Array, group_codes: Array) -> Array:
    """Return which distinct rows occur far more often than the lower quartile of their group's.

    Oversampling copies a group's rows about equally, so these, such as a row of all zeros, are
    independent cases.
    """
    lower_quartiles = np.array(
        [
            np.quantile(multiplicities[rows], 0.25, method="lower") if len(rows) >= 3 else 1
            for rows in split_rows_by_code(group_codes, group_codes.max() + 1)
        ]
    )
    return np.asarray(multiplicities > 5 * lower_quartiles[group_codes] + 5)
