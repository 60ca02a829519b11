"""Bayes' rule, the one step that turns any likelihood into a posterior."""

from dataclasses import replace

import numpy as np

from .._core.arrays import Floats, Labels, apply_softmax, safe_log
from .._core.errors import InputError
from .decision_rule import DecisionRule
from .table_data import Presentation, Provenance, RowLabels, TableData, View

MIN_PROBABILITY = 1e-15  # clips the log-loss, so that one case cannot dominate the mean


def compute_posterior(
    log_likelihoods: Floats,
    row_labels: RowLabels,
    groups: Labels,
    rule: DecisionRule,
    provenance: Provenance = Provenance(),
    view: View = "plain",
) -> TableData:
    """Return likelihood * prior * cost, normalized over the groups.

    `log_likelihoods` is log P(x|j), (groups, rows), and is overwritten.
    """
    log_before_cost = None if rule.cost is None else log_likelihoods.T + safe_log(rule.prior)
    probabilities, log_probabilities = apply_softmax(log_likelihoods, rule.compute_log_weights())
    return TableData(
        values=probabilities.T,
        row_labels=row_labels,
        columns=groups,
        kind="posterior" if rule.cost is None else "cost-adjusted",
        provenance=provenance,
        presentation=Presentation(view=view),
        exact_log_values=None if log_probabilities is None else log_probabilities.T,
        log_before_cost=log_before_cost,
        prior=rule.prior,
        cost=rule.cost,
        loss=rule.loss,
    )


def remove_cost(table: TableData) -> TableData:
    """Return the posterior probabilities that underlie a decision table."""
    if table.kind == "posterior":
        return table
    if table.log_before_cost is None:
        raise InputError(
            "This cost-adjusted table was typed in, so its probabilities are unknown. "
            "Make it with posterior or predict."
        )
    probabilities, log_probabilities = apply_softmax(
        table.log_before_cost.T.copy(), intercepts=np.zeros(len(table.columns))
    )
    return replace(
        table,
        values=probabilities.T,
        kind="posterior",
        exact_log_values=None if log_probabilities is None else log_probabilities.T,
        log_before_cost=None,
        cost=None,
    )


def compute_log_loss(true_group_probabilities: Floats) -> Floats:
    """Return each case's log-loss in nats. NaN is treated as probability zero."""
    return -np.log(np.fmax(true_group_probabilities, MIN_PROBABILITY))
