"""Dataset: training cases with their groups, weights and clusters."""

from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np

from .._core.arrays import Array, Floats, Label, Labels
from .._core.encoding import EncodedColumn, cross_tabulate
from .._core.errors import InputError, format_value, format_values
from .._core.margins import mask_margin_rows
from .columns import (
    check_integral_labels,
    get_length,
    normalize_levels,
    to_encoded_column,
    to_non_negative_array,
)
from .dataframe_adapters import check_materialized
from .frame import Frame
from .sources import DataSource, is_scalar
from .target_leaks import check_argument_not_in_frame


class Dataset(NamedTuple):
    """Labeled cases. In a Dataset that a model is fitted on, every weight is positive."""

    frame: Frame
    groups: EncodedColumn
    weights: Floats | None = None
    clusters: Array | None = None  # from `folds`: cases with the same code stay in the same fold

    def take_rows(self, rows: Array | slice) -> Dataset:
        """Return the cases at `rows`, keeping every group level."""
        return Dataset(
            frame=self.frame.take_rows(rows),
            groups=EncodedColumn(self.groups.codes[rows], self.groups.levels),
            weights=self.take_weights(rows),
            clusters=None if self.clusters is None else self.clusters[rows],
        )

    def select_columns(self, names: Labels) -> Dataset:
        return Dataset(self.frame.select_columns(names), self.groups, self.weights, self.clusters)

    def drop_zero_weights(self) -> Dataset:
        """Return the cases of positive weight, with unused groups dropped and the others sorted."""
        has_zero_weight = self.weights is not None and not self.weights.all()
        frame, groups, weights, clusters = (
            self.take_rows(np.flatnonzero(self.get_case_weights())) if has_zero_weight else self
        )
        return Dataset(frame, groups.drop_unused_levels("groups"), weights, clusters)

    def take_weights(self, rows: Array | slice) -> Floats | None:
        return None if self.weights is None else self.weights[rows]

    def get_case_weights(self) -> Floats:
        """Return the weights, of shape (row_count,); all ones for an unweighted Dataset."""
        return np.ones(self.frame.row_count) if self.weights is None else self.weights

    def get_group_labels(self) -> Labels:
        return tuple(self.groups.levels)

    def compute_group_sizes(self) -> Floats:
        """Return the total weight of each group, of shape (group_count,)."""
        return cross_tabulate([self.groups], self.weights)[1:]


def get_reserved_columns(source: DataSource, **arguments: Any) -> Labels:
    """Return the column names that were passed as `groups`, `weights` or `folds`."""
    return tuple(
        value
        for parameter_name, value in arguments.items()
        if _is_column_name(value, parameter_name, source)
    )


def build_dataset(
    source: DataSource, frame: Frame, stored_groups: Collection[Label], **arguments: Any
) -> Dataset:
    """Return a Dataset over `frame`, which holds the feature columns of `source`.

    `arguments` are `groups`, `weights` and optionally `folds`, each a sequence or the name of a
    column of `source`. `stored_groups` are the group labels of an existing model or table.
    """
    for parameter_name, value in arguments.items():
        if _is_column_name(value, parameter_name, source):
            arguments[parameter_name] = source.read_columns((value,)).get_columns()[0]
        elif value is not None and source.has_names:
            check_argument_not_in_frame(value, parameter_name, source, frame)
    groups, weights = read_groups(
        arguments["groups"], arguments["weights"], source.row_count, stored_groups
    )
    if weights is not None:
        weights = mask_margin_rows(
            (column for _, column in frame.get_encoded_columns()), groups, weights
        )
    if arguments.get("folds") is None:
        return Dataset(frame, groups, weights)
    folds = read_labels(arguments["folds"], "folds", source.row_count).drop_unused_levels("folds")
    return Dataset(frame, groups, weights, folds.codes)


def _is_column_name(value: Any, parameter_name: str, source: DataSource) -> bool:
    """Return whether `value` names a column of `source`; raise InputError for any other scalar."""
    if type(value) is tuple:
        return any(isinstance(name, tuple) and name == value for name in source.names)
    if value is None or not is_scalar(value):
        return False
    if isinstance(value, bool | np.bool) or value not in source.names:
        check_materialized(value)
        raise InputError(
            f"{parameter_name}: no column is named {format_value(value)}; the columns are "
            f"{format_values(source.names)}. Pass a column name, or one value per case."
        )
    return True


def read_labels(
    values: Any,
    parameter_name: str,
    case_count: int,
    weights: Floats | None = None,
    stored_labels: Collection[Label] = (),
) -> EncodedColumn:
    """Return `case_count` labels with normalized levels; raise InputError if one is missing."""
    column = to_encoded_column(values, parameter_name)
    _check_length(get_length(column), case_count, parameter_name)
    column = normalize_levels(column, parameter_name, weights, stored_labels)
    if case_count and column.codes.min() < 0:
        raise InputError(
            f"{parameter_name}: row {column.codes.argmin()} is missing. Supply a value or drop "
            "the row."
        )
    return column


def read_groups(
    groups: Any, weights: Any, case_count: int, stored_groups: Collection[Label] = ()
) -> tuple[EncodedColumn, Floats | None]:
    """Validate and return the groups and the optional weights of `case_count` >= 1 cases."""
    column = to_encoded_column(groups, "groups")
    _check_length(get_length(column), case_count, "groups")
    if case_count == 0:
        raise InputError("The data have no cases; expected at least one.")
    case_weights = None if weights is None else to_non_negative_array(weights, "weights")
    if case_weights is not None:
        _check_length(len(case_weights), case_count, "weights")
        if not 0 < case_weights.max() < 1e100:
            # scikit-learn's estimator checks require "weight" and "zero" in this message.
            raise InputError(
                f"weights: the maximum is {case_weights.max():g}. Weights are case counts, so the "
                "maximum must be greater than zero and less than 1e100."
            )
    column = read_labels(column, "groups", case_count, case_weights, stored_groups)
    check_integral_labels(
        column, "groups", "Groups are class labels; bin a continuous target into classes first."
    )
    # Drop the declaration: groups are always sorted, even those of an ordered categorical.
    return EncodedColumn(column.codes, column.levels), case_weights


def _check_length(length: int, case_count: int, parameter_name: str) -> None:
    if length != case_count:
        raise InputError(
            f"{parameter_name} has length {length}; expected {case_count}, one value per case."
        )
