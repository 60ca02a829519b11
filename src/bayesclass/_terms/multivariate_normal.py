"""Operations on a multivariate normal distribution that several terms share."""

from collections.abc import Iterator, Mapping
from itertools import combinations

import numpy as np

from .._core.arrays import Array, Floats, Label, Labels, make_chunk_slices


def group_by_missing_count(is_missing: Array, batch_size: int = 1) -> Iterator[tuple[Array, Array]]:
    """Yield chunks of incomplete rows that have equally many missing values, for batched solves.

    `is_missing` is (cases, columns). Each chunk is row indices, (rows,), and the indices of their
    missing columns, (rows, missing). The caller solves `batch_size` systems per row.
    """
    missing_counts = is_missing.sum(axis=1)
    for count in np.flatnonzero(np.bincount(missing_counts[missing_counts > 0])).tolist():
        rows = np.flatnonzero(missing_counts == count)
        for chunk in make_chunk_slices(len(rows), batch_size * count**2 // 32):
            yield rows[chunk], is_missing[rows[chunk]].nonzero()[1].reshape(-1, count)


def marginalize_missing(
    weighted_residuals: Floats, precision: Floats, is_missing: Array
) -> tuple[Floats, Floats]:
    """Integrate out missing values by the Schur complement of their block of the precision matrix.

    `weighted_residuals` is precision @ (x - mean), (distributions, cases, columns), with any finite
    x for a missing value. Returns the decrease in the squared Mahalanobis distance and the increase
    in the covariance's log-determinant, each (distributions, cases).
    """
    distance_decrease, log_determinant = np.zeros((2, *weighted_residuals.shape[:2]))
    for rows, missing in group_by_missing_count(is_missing, len(precision)):
        block = precision[:, missing[:, :, None], missing[:, None]]
        residuals = weighted_residuals[:, rows[:, None], missing]
        if missing.shape[1] == 1:
            distance_decrease[:, rows] = residuals[..., 0] ** 2 / block[..., 0, 0]
            log_determinant[:, rows] = np.log(block[..., 0, 0])
        else:
            solved = np.linalg.solve(block, residuals[..., None])[..., 0]
            distance_decrease[:, rows] = (residuals * solved).sum(axis=2)
            log_determinant[:, rows] = np.linalg.slogdet(block)[1]
    return distance_decrease, log_determinant


def build_normal_rows(
    means: Mapping[Label, Floats], columns: Labels, deviation: Floats, correlation: Floats
) -> dict[Labels, Floats]:
    """Return a parameter table's rows: the means, and the deviations and correlations of `columns`.

    `deviation` is (groups, columns), and `correlation` is (groups, columns, columns).
    """
    rows: dict[Labels, Floats] = {("mean", column): mean for column, mean in means.items()}
    rows |= {("sd", column): sd for column, sd in zip(columns, deviation.T)}
    for (i, first), (j, second) in combinations(enumerate(columns), 2):
        rows["correlation", first, second] = correlation[:, i, j]
    return rows
