"""Validation of `prior`, `cost` and `loss` against the groups, and the Bayes decision rule."""

from collections.abc import Iterable, Mapping
from itertools import chain
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from .._core.arrays import Array, Floats, Label, Labels, make_chunk_slices, safe_log
from .._core.encoding import to_python_label
from .._core.errors import (
    InputError,
    check_cell_count,
    format_value,
    format_values,
    validate_non_negative,
)
from .._core.label_normalization import align_labels, match_labels
from .._inputs.columns import (
    normalize_to_probabilities,
    to_non_negative_array,
    validate_distinct_labels,
)
from .._inputs.dataframe_adapters import get_pandas_index

type GroupValues = Mapping[Any, float] | Iterable[float] | Array
type Prior = str | GroupValues
type Cost = GroupValues | None
type Losses = Mapping[Any, Mapping[Any, float]] | None

NO_DECISION = -1  # the decision for a row of NaN; as an index, it selects the last option
TIE_TOLERANCE = 1e-12  # smaller relative differences are attributed to rounding error


class Loss(NamedTuple):
    """The loss of each action under each true group."""

    actions: Labels
    matrix: Floats  # (groups, actions)


class DecisionRule(NamedTuple):
    """The prior, with an optional cost or loss, that turns likelihoods into decisions."""

    prior: Floats  # (groups,), sums to 1
    cost: Floats | None = None  # (groups,), sums to 1
    loss: Loss | None = None

    def compute_log_weights(self) -> Floats:
        """Return log(prior * cost), (groups,)."""
        log_prior = safe_log(self.prior)
        return log_prior if self.cost is None else log_prior + safe_log(self.cost)

    def build_loss_matrix(self) -> Floats:
        """Return the loss, (groups, actions). The default is 0-1 loss weighted by the cost."""
        if self.loss is not None:
            return self.loss.matrix
        group_count = len(self.prior)
        check_cell_count(group_count**2, "The loss matrix", "Use fewer groups.")
        cost = np.full(group_count, 1 / group_count) if self.cost is None else self.cost
        return cost[:, None] * (1 - np.eye(group_count))


class CostAdjustedRow(dict[Label, float]):
    """A row of cost-adjusted scores. It has its own type so that it can be rejected as a prior."""


def build_decision_rule(
    groups: Labels,
    group_sizes: Floats | None,
    prior: Any,
    cost: Any,
    loss: Any,
    is_order_specified: bool = False,
) -> DecisionRule:
    """Validate and normalize the user's `prior`, `cost` and `loss`, in the order of `groups`.

    `is_order_specified` is whether the user chose that order, which permits plain sequences.
    """
    if cost is not None and loss is not None:
        raise InputError("Pass cost or loss, not both: loss is the general form of cost.")
    return DecisionRule(
        resolve_prior(groups, group_sizes, prior, is_order_specified),
        None if cost is None else _normalize_group_values(cost, groups, is_order_specified, "cost"),
        None if loss is None else _validate_loss(loss, groups),
    )


def resolve_prior(
    groups: Labels, group_sizes: Floats | None, prior: Any, is_order_specified: bool = False
) -> Floats:
    """Convert the user's `prior` to probabilities that sum to 1, (groups,)."""
    if isinstance(prior, CostAdjustedRow):
        raise InputError(
            "prior is a row of a cost-adjusted table, so the cost would be applied twice. "
            "Use a row of a posterior that was computed without cost."
        )
    if isinstance(prior, Real):
        raise InputError(
            f"prior is a scalar, which does not identify a group. With two groups, pass a mapping "
            f"such as prior={{{groups[0]!r}: {prior}}}; otherwise pass a number for each of "
            f"{format_values(groups)}."
        )
    if not isinstance(prior, str):
        return _normalize_group_values(
            _add_complement(prior, groups), groups, is_order_specified, "prior"
        )
    if prior == "equal":
        return np.full(len(groups), 1 / len(groups))
    if prior != "observed":
        raise InputError(
            "prior must be 'equal', 'observed', or a mapping or sequence of numbers; "
            f"got {format_value(prior)}."
        )
    if group_sizes is None or not (total_size := float(np.add.reduce(group_sizes))):
        raise InputError(
            "prior='observed' requires group sizes, but this table was not computed from counts. "
            "Pass prior as a mapping or sequence of numbers."
        )
    return group_sizes / total_size


def get_group_index(groups: Labels, group: Any) -> int:
    """Return the index of the label that matches `group`, up to case and whitespace."""
    (label,) = match_labels([to_python_label(group, "group")], groups)
    if label not in groups:
        raise InputError(
            f"There is no group {format_value(group)}; expected one of {format_values(groups)}."
        )
    return groups.index(label)


def _add_complement(prior: Any, groups: Labels) -> Any:
    """Add the complement 1 - p to a prior {group: p} over two groups, if 0 < p < 1."""
    if len(groups) == 2 and isinstance(prior, Mapping) and len(prior) == 1:
        ((key, probability),) = prior.items()
        (label,) = match_labels([to_python_label(key, "prior")], groups)
        if label in groups and 0 < validate_non_negative(probability, f"prior[{label!r}]") < 1:
            return {group: probability if group == label else 1 - probability for group in groups}
    return prior


def _normalize_group_values(
    values: Any, groups: Labels, is_order_specified: bool, parameter_name: str
) -> Floats:
    """Convert a mapping, Series or sequence with a number per group to proportions, (groups,)."""
    if isinstance(values, Mapping) or get_pandas_index(values) is not None:
        return normalize_to_probabilities(
            _validate_mapping(values, groups, parameter_name), parameter_name
        )
    array = to_non_negative_array(values, parameter_name)
    if len(array) != len(groups):
        raise InputError(
            f"{parameter_name} has {len(array)} values; expected {len(groups)}, one per group "
            f"({format_values(groups)})."
        )
    are_numeric = all(isinstance(group, int | float) for group in groups)
    are_ascending = are_numeric and list(groups) == sorted(groups)
    if not (is_order_specified or are_ascending or len(groups) == 1):
        template = ", ".join(f"{group!r}: ..." for group in groups[:12])
        raise InputError(
            f"{parameter_name} is a sequence, but the order of the groups was not specified, so "
            f"its values could be assigned to the wrong groups. Pass a mapping: "
            f"{parameter_name}={{{template}}}. For a pattern table, you can instead pass order= "
            "to count."
        )
    return normalize_to_probabilities(array, parameter_name)


def _validate_mapping(mapping: Any, expected_keys: Labels, parameter_name: str) -> list[float]:
    """Return a mapping's non-negative numbers, in the order of `expected_keys`."""
    return [
        validate_non_negative(value, f"{parameter_name}[{key!r}]")
        for key, value in zip(
            expected_keys, _order_mapping_values(mapping, expected_keys, parameter_name)
        )
    ]


def _order_mapping_values(mapping: Any, expected_keys: Labels, parameter_name: str) -> list[Any]:
    """Return a mapping's values in the order of `expected_keys`, which must be all of its keys."""
    keys = match_labels(
        (to_python_label(key, parameter_name) for key, _ in mapping.items()), expected_keys
    )
    value_by_key = {key: value for key, (_, value) in zip(keys, mapping.items())}
    if len(value_by_key) != len(mapping):
        raise InputError(f"{parameter_name} has a duplicate key. Each key must occur once.")
    if value_by_key.keys() != set(expected_keys):
        unknown_keys = [key for key in value_by_key if key not in expected_keys]
        missing_keys = [key for key in expected_keys if key not in value_by_key]
        raise InputError(
            f"{parameter_name} must have exactly the keys {format_values(expected_keys)}; "
            f"{'unknown' if unknown_keys else 'missing'}: "
            f"{format_values(unknown_keys or missing_keys)}."
        )
    return [value_by_key[key] for key in expected_keys]


def _validate_loss(loss: Any, groups: Labels) -> Loss:
    """Convert {true group: {action: loss}} to a Loss, with actions in order of first occurrence."""
    if not (isinstance(loss, Mapping) and all(isinstance(x, Mapping) and x for x in loss.values())):
        raise InputError(
            f"loss must be a mapping {{true group: {{action: loss}}}}; got {format_value(loss)}."
        )
    rows = _order_mapping_values(loss, groups, "loss")
    actions_by_row = [validate_distinct_labels(row.keys(), "loss") for row in loss.values()]
    # `groups` comes first, so that an action that names a group takes the group's spelling.
    actions = tuple(dict.fromkeys(chain.from_iterable(align_labels([groups, *actions_by_row])[1:])))
    return Loss(
        actions,
        matrix=np.array(
            [
                _validate_mapping(row, actions, f"loss[{group!r}]")
                for group, row in zip(groups, rows)
            ]
        ),
    )


def find_tied_best(values: Floats, loss: Loss | None) -> Array:
    """Return a mask, (options, rows), of the options that are best to within TIE_TOLERANCE.

    `values` is (rows, groups). The best option is the group with the maximum value or, with `loss`,
    the action with the minimum expected loss. A row of NaN has no best option.
    """
    if loss is None:
        is_best: Array = values.T.max(axis=0) * (1 - TIE_TOLERANCE) <= values.T
    else:
        expected_losses = (loss.matrix / (loss.matrix.max() or 1)).T @ values.T
        is_best = expected_losses <= expected_losses.min(axis=0) * (1 + TIE_TOLERANCE)
    return is_best


def select_decisions(values: Floats, loss: Loss | None) -> Array:
    """Return the index of each row's first best option, or NO_DECISION for a row of NaN."""
    option_count = len(loss.actions) if loss else values.shape[1]
    # The maximum of descending priorities is an argmax that is vectorized across the rows.
    priorities = np.arange(option_count, 0, -1, dtype=np.int32)[:, None]
    decisions = np.empty(len(values), np.intp)
    for row_slice in make_chunk_slices(len(values), option_count, min_rows=256):
        max_priority = (find_tied_best(values[row_slice], loss) * priorities).max(axis=0)
        decisions[row_slice] = np.where(max_priority, option_count - max_priority, NO_DECISION)
    return decisions
