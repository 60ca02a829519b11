"""Posteriors, expected frequencies and decisions from likelihoods, a prior and a cost or loss."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ._core.arrays import Array, Floats, Label, look_up_codes, to_object_array
from ._core.errors import InputError, format_value, format_values, validate_non_negative
from ._decisions.bayes import compute_posterior
from ._decisions.decision_rule import (
    NO_DECISION,
    Cost,
    Losses,
    Prior,
    build_decision_rule,
    resolve_prior,
    select_decisions,
)
from ._decisions.table_data import DECISION_KINDS, Presentation, TableData
from ._inputs.columns import normalize_to_probabilities
from ._tables.table import Table, unwrap_table, wrap_table

__all__ = ["classify", "frequencies", "normalise", "posterior"]

_RAISE = sentinel("_RAISE", repr="<raise>")


def normalise(values: Any) -> Floats:
    """Scale non-negative numbers, in any unit, to proportions that sum to 1.

    Examples
    --------
    >>> normalise([1, 1, 2])
    array([0.25, 0.25, 0.5 ])
    """
    return normalize_to_probabilities(values, "values")


def posterior(
    likelihoods: Table, *, prior: Prior = "equal", cost: Cost = None, loss: Losses = None
) -> Table:
    """Return the posterior probability P(j|x) of each group j given each pattern x.

    Parameters
    ----------
    likelihoods : Table
        P(x|j).
    prior : "equal", "observed", mapping or sequence
        The relative frequency of each group, in any unit. "equal" gives the maximum-likelihood
        table. A sequence requires that the order of the groups was specified.
    cost : mapping or sequence, optional
        The cost of misclassifying a case of each group. The result then holds decision scores.
    loss : mapping, optional
        ``{true group: {action: loss}}``, instead of `cost`. The result still holds probabilities,
        and each decision is the action with the minimum expected loss.

    Returns
    -------
    Table
        Each row sums to 1, or is NaN if the pattern has zero probability under every group.

    Examples
    --------
    >>> test = Table([[0.9, 0.2], [0.1, 0.8]], rows=["+", "-"], columns=["ill", "well"])
    >>> posterior(test, prior={"ill": 1, "well": 3})
    Posterior probabilities P(j|x)
             ill   well  decision
    prior  0.250  0.750
    +      0.600  0.400  ill
    -      0.040  0.960  well
    """
    table = unwrap_table(likelihoods, "posterior", "likelihood")
    rule = build_decision_rule(
        table.columns,
        table.provenance.group_sizes,
        prior,
        cost,
        loss,
        table.provenance.is_order_specified,
    )
    log_likelihoods = table.log_values.T.copy()  # compute_posterior overwrites it
    return wrap_table(
        compute_posterior(log_likelihoods, table.row_labels, table.columns, rule, table.provenance)
    )


def frequencies(likelihoods: Table, *, prior: Prior, population: float = 100_000) -> Table:
    """Return the expected counts in a population: population * prior * P(x|j).

    Parameters
    ----------
    likelihoods : Table
        P(x|j).
    prior : "equal", "observed", mapping or sequence
        As in `posterior`.
    population : float
        The total number of cases.

    Returns
    -------
    Table
        Counts, not rounded.

    Examples
    --------
    >>> test = Table([[0.75, 0.25], [0.25, 0.75]], rows=["+", "-"], columns=["ill", "well"])
    >>> frequencies(test, prior=[1, 3], population=160)
    Counts expected in a population of 160
       ill  well
    +   30    30
    -   10    90
    """
    table = unwrap_table(likelihoods, "frequencies", "likelihood")
    population = validate_non_negative(population, "population")
    if not population:
        raise InputError("population must be positive; got 0.")
    group_sizes = population * resolve_prior(
        table.columns, table.provenance.group_sizes, prior, table.provenance.is_order_specified
    )
    return wrap_table(
        TableData(
            group_sizes * table.values,
            table.row_labels,
            table.columns,
            "counts",
            table.provenance._replace(group_sizes=group_sizes),
            Presentation(f"Counts expected in a population of {population:,.12g}", "frequencies"),
        )
    )


def classify(table: Table, patterns: Any = None, *, default: Any = _RAISE) -> Array:
    """Return the best group or action for each row of `table`, or for each of `patterns`.

    Parameters
    ----------
    table : Table
        From `posterior` or `predict`.
    patterns : sequence, frame or 2-D array, optional
        Patterns to look up. A frame's columns are matched by name.
    default : optional
        The decision for a pattern that is not in the table or has zero probability under every
        group. Without `default`, such a pattern raises InputError.

    Returns
    -------
    numpy.ndarray
        Decisions, with the type of their labels. A tie selects the first group or action.

    Examples
    --------
    >>> test = Table([[0.9, 0.2], [0.1, 0.8]], rows=["+", "-"], columns=["ill", "well"])
    >>> classify(posterior(test), ["-", "+", "?"], default="refer").tolist()
    ['well', 'ill', 'refer']
    """
    data = unwrap_table(table, "classify", *DECISION_KINDS)
    decisions = select_decisions(data.values, data.loss)
    # NO_DECISION is -1, so it indexes `default`.
    options = data.options if default is _RAISE else (*data.options, default)
    if patterns is None:
        if default is _RAISE and NO_DECISION in decisions:
            raise _make_no_decision_error(table, table.rows[decisions.argmin()])
        return look_up_codes(_to_label_array(options), decisions)

    queries = data.match_row_labels(patterns)
    # The last element of each array is for the index -1: a missing pattern, or an unknown one.
    row_indices = [*data.get_row_indices(queries.levels), -1]
    level_decisions = np.append(decisions, NO_DECISION)[row_indices]
    if (
        default is _RAISE
        and (case_index := queries.find_first_masked_row(level_decisions == NO_DECISION))
        is not None
    ):
        raise _make_no_decision_error(table, queries.get_label(case_index))
    return look_up_codes(_to_label_array(options)[level_decisions], queries.codes)


def _make_no_decision_error(table: Table, pattern: Any) -> InputError:
    cause = (
        f"Every group has a zero likelihood, prior or cost for {format_value(pattern)}"
        if pattern in table
        else f"The table has no pattern {format_value(pattern)}; it has {format_values(table)}"
    )
    return InputError(f"{cause}. Pass default= to set the decision for such cases.")


def _to_label_array(labels: Sequence[Label]) -> Array:
    """Convert labels to an array: of a native dtype if that is lossless, or else of objects."""
    if set(map(type, labels)) in ({str}, {int}, {float}, {bool}):
        array = np.array(labels)
        if array.tolist() == list(labels):  # numpy strips trailing NULs and rounds huge integers
            return array
    return to_object_array(labels)
