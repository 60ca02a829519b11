"""Likelihood tables of a diagnostic test and of binomial trials, and likelihood ratios."""

from collections.abc import Iterable
from math import lgamma
from typing import Any

import numpy as np

from .._core.arrays import Label, Labels, multiply_log, safe_log
from .._core.confidence_intervals import compute_ratio_interval
from .._core.errors import InputError, check_cell_count, format_value, validate_non_negative
from .._core.formatting import format_label
from .._decisions.table_data import Provenance, TableData, make_summary_table
from .._inputs.columns import validate_distinct_labels
from .._inputs.sources import is_scalar
from .table import Table, unwrap_table, wrap_table

_SPECIFIED_ORDER = Provenance(is_order_specified=True)


def diagnostic_test(
    *, sensitivity: float, specificity: float, groups: Iterable[Label] = ("present", "absent")
) -> Table:
    """Return the likelihoods of a binary test's positive and negative results.

    Parameters
    ----------
    sensitivity : float
        P(+|present), from 0 to 1.
    specificity : float
        P(-|absent), from 0 to 1.
    groups : pair of labels
        The labels of the group with the condition and of the group without it.

    Returns
    -------
    Table
        Rows "+" and "-"; a column per group.

    Examples
    --------
    >>> diagnostic_test(sensitivity=0.99, specificity=0.97)
    Likelihoods P(x|j)
       present  absent
    +    0.990   0.030
    -    0.010   0.970
    """
    sensitivity = _validate_probability(sensitivity, "sensitivity")
    specificity = _validate_probability(specificity, "specificity")
    labels = validate_distinct_labels(groups, "groups")
    if len(labels) != 2:
        raise InputError(
            "groups must be two labels, with the group that has the condition first; "
            f"got {format_value(labels)}."
        )
    return wrap_table(
        TableData(
            np.array([[sensitivity, 1 - specificity], [1 - sensitivity, specificity]]),
            ("+", "-"),
            labels,
            "likelihood",
            _SPECIFIED_ORDER,
        )
    )


def binomial(*, successes: int | Iterable[int], trials: int, rates: Iterable[float]) -> Table:
    """Return the binomial probability of each number of successes under each rate.

    Parameters
    ----------
    successes : int or sequence of int
        The numbers of successes.
    trials : int
        The number of independent trials.
    rates : sequence of float
        The candidate probabilities of success, from 0 to 1.

    Returns
    -------
    Table
        A row per number of successes and a column per rate.

    Examples
    --------
    >>> binomial(successes=3, trials=5, rates=[0.4, 0.6])
    Likelihoods P(x|j)
         0.4    0.6
    3  0.230  0.346
    """
    n = _validate_count(trials, "trials")
    rows = tuple(_validate_count(k, "successes") for k in _validate_labels(successes, "successes"))
    columns = _validate_labels(rates, "rates")
    if max(rows) > n:
        raise InputError(f"successes must be at most trials={n}; got {max(rows)}.")
    check_cell_count(len(rows) * len(columns), "The likelihoods", "Use fewer successes or rates.")
    k = np.array(rows, float)[:, None]
    p = np.array([_validate_probability(rate, "rates") for rate in columns])
    log_coefficients = np.array([[lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1)] for k in rows])
    with np.errstate(divide="ignore", under="ignore"):
        log_pmf = (
            log_coefficients + multiply_log(k, safe_log(p)) + multiply_log(n - k, np.log1p(-p))
        )
        pmf = np.exp(log_pmf)
    return wrap_table(
        TableData(pmf, rows, columns, "likelihood", _SPECIFIED_ORDER, exact_log_values=log_pmf)
    )


def _validate_labels(values: Any, parameter_name: str) -> Labels:
    """Convert a scalar or a non-empty iterable to a tuple of distinct labels."""
    labels = validate_distinct_labels([values] if is_scalar(values) else values, parameter_name)
    if not labels:
        raise InputError(f"{parameter_name} is empty; expected at least one value.")
    return labels


def _validate_probability(value: Any, parameter_name: str) -> float:
    probability = validate_non_negative(value, parameter_name)
    if probability > 1:
        raise InputError(
            f"{parameter_name} must be at most 1; got {value}. Pass probabilities, not percentages."
        )
    return probability


def _validate_count(value: Any, parameter_name: str) -> int:
    if not validate_non_negative(value, parameter_name).is_integer():
        raise InputError(f"{parameter_name} must be an integer; got {value}.")
    return int(value)


def likelihood_ratios(counts: Table, group: Label) -> Table:
    """Return each pattern's one-vs-rest likelihood ratio, P(x|group) / P(x|other groups).

    The 95% confidence intervals use the log method (Katz et al., 1978).

    Parameters
    ----------
    counts : Table
        A table of counts.
    group : label
        The group to compare with all other groups combined.

    Returns
    -------
    Table
        A row per pattern, with `lr`, `low` and `high`. At a zero count, 1/2 is added to each cell
        for the interval only (the Haldane-Anscombe correction), and its open side is 0 or infinity.

    Examples
    --------
    >>> labels = {"rows": ["+", "-"], "columns": ["ill", "well"]}
    >>> counts = Table([[45, 12], [5, 138]], kind="counts", **labels)
    >>> likelihood_ratios(counts, "ill")
    Likelihood ratios for ill against the rest, with 95% bounds
           lr    low    high
    +  11.250  6.487  19.509
    -   0.109  0.047   0.250
    """
    table = unwrap_table(counts, "likelihood_ratios", "counts")
    group_index, group_sizes = table.get_column_index(group), table.group_sizes
    other_counts = np.delete(table.values, group_index, axis=1).sum(axis=1)
    other_size = np.delete(group_sizes, group_index).sum()
    intervals = compute_ratio_interval(
        table.values[:, group_index], group_sizes[group_index], other_counts, other_size
    )
    return wrap_table(
        make_summary_table(
            f"Likelihood ratios for {format_label(table.columns[group_index])} against the rest, "
            "with 95% bounds",
            np.column_stack(intervals),
            table.rows,
            ("lr", "low", "high"),
            "rates",
            table.provenance.part_names,
        )
    )
