"""estimate_prior: label shift estimation by maximum likelihood, from unlabelled cases."""

from typing import Any

import numpy as np

from .._core.arrays import Floats, Label, Labels, ignore_float_errors
from .._core.encoding import cross_tabulate
from .._core.errors import InputError, format_value, format_values
from .._models.model import Model, unwrap_model
from .._models.prediction import score_user_cases
from .._tables.table import Table, unwrap_table

_MAX_GROUPS = 500  # each Newton step solves a (groups, groups) system


@ignore_float_errors
def estimate_prior(likelihoods_or_model: Table | Model, cases: Any) -> dict[Label, float]:
    """Estimate the group proportions of unlabelled cases by maximum likelihood.

    It assumes label shift: P(x|j) is the same as in the reference data, and only the prior
    differs. It raises `InputError` if several priors have the maximum likelihood.

    Parameters
    ----------
    likelihoods_or_model : Table or Model
    cases : patterns for a Table, or data for a Model

    Returns
    -------
    dict
        Each group's proportion, which can be passed as ``prior=``.

    Examples
    --------
    >>> test = diagnostic_test(sensitivity=0.9, specificity=0.9)
    >>> round(estimate_prior(test, ["+"] * 26 + ["-"] * 74)["present"], 6)
    0.2
    """
    if isinstance(likelihoods_or_model, Model):
        model = unwrap_model(likelihoods_or_model, "estimate_prior").compiled
        frame, row_labels = model.read_data(cases)
        log_likelihoods = score_user_cases(model, frame)
        groups, case_counts = model.groups, np.ones(log_likelihoods.shape[1])
    else:
        table = unwrap_table(likelihoods_or_model, "estimate_prior", "likelihood")
        patterns = table.match_row_labels(cases)
        counts = cross_tabulate([patterns])  # index 0 counts the missing values
        if counts[0]:
            raise InputError(f"cases: row {patterns.codes.argmin()} is missing. Drop that case.")
        row_labels = [pattern for pattern, count in zip(patterns.levels, counts[1:]) if count]
        log_likelihoods = table.log_values[[table.get_row_index(row) for row in row_labels]].T
        groups, case_counts = table.columns, counts[counts > 0]
    if not len(case_counts):
        raise InputError("cases is empty; expected at least one case.")
    if len(groups) > _MAX_GROUPS:
        raise InputError(
            f"likelihoods_or_model has {len(groups):,} groups; estimate_prior's limit is "
            f"{_MAX_GROUPS}. Combine some groups."
        )
    max_log_likelihoods = log_likelihoods.max(axis=0)
    if np.isinf(max_log_likelihoods).any():
        raise InputError(
            f"cases: {format_value(row_labels[max_log_likelihoods.argmin()])} has zero probability "
            "under every group. Use smoothing, or drop that case."
        )
    likelihoods = np.exp(log_likelihoods - max_log_likelihoods)
    weights = case_counts / case_counts.sum()
    prior = _fit_prior(likelihoods, weights, np.full(len(groups), 1 / len(groups)), range(2, 12))
    _check_identifiability(likelihoods, weights, prior, groups)
    prior = _fit_prior(likelihoods, weights, prior, range(12, 25))
    prior[prior < 1e-12] = 0.0
    return dict(zip(groups, (prior / prior.sum()).tolist()))


def _compute_derivatives(
    likelihoods: Floats, weights: Floats, prior: Floats
) -> tuple[Floats, Floats]:
    """Return the mean log-likelihood's gradient in `prior`, and its observed information matrix.

    `likelihoods` is (groups, cases), and `weights` is (cases,) and sums to 1. The information is
    the negative Hessian, (groups, groups).
    """
    scaled_gradients = likelihoods * (np.sqrt(weights) / (prior @ likelihoods))
    return scaled_gradients @ np.sqrt(weights), scaled_gradients @ scaled_gradients.T


def _fit_prior(
    likelihoods: Floats, weights: Floats, prior: Floats, barrier_exponents: range
) -> Floats:
    """Maximize the mixture likelihood from the initial `prior`, by a log-barrier Newton method.

    The objective is mean log-likelihood - sum(prior) + barrier * sum(log(prior)). The barrier keeps
    the prior positive, and is 10**-exponent at each stage. EM (Saerens et al., 2002) has the same
    solution, but converges slowly when groups overlap or a proportion is near zero.
    """
    for exponent in barrier_exponents:
        barrier = 10.0**-exponent
        for _ in range(50):
            gradient, information = _compute_derivatives(likelihoods, weights, prior)
            slackness = prior * (1 - gradient)  # equals `barrier` on the central path
            system = information * np.outer(prior, prior) + np.diag(np.maximum(slackness, barrier))
            step = np.linalg.solve(system, barrier - slackness)  # relative to `prior`
            prior = prior * (1 + step / max(1.0, -step.min() / 0.95))  # fraction-to-boundary rule
            # Only the final stage, at exponent 24, iterates to convergence.
            if abs(step).max() < 0.95 and (abs(step * prior).max() < 1e-10 or exponent < 24):
                break
    return prior


def _check_identifiability(
    likelihoods: Floats, weights: Floats, prior: Floats, groups: Labels
) -> None:
    """Raise `InputError` if the information matrix of the groups not held at zero is singular."""
    gradient, information = _compute_derivatives(likelihoods, weights, prior)
    # 1 - gradient is the Lagrange multiplier of a group's bound at zero.
    free_indices = np.flatnonzero(
        prior > 1e-3 * np.maximum(1 - gradient, 0) + 1e-5 * (gradient < 1 - 1e-6)
    )
    scale = information.diagonal()[free_indices] ** -0.5
    eigenvalues, eigenvectors = np.linalg.eigh(
        information[np.ix_(free_indices, free_indices)] * np.outer(scale, scale)
    )
    if eigenvalues[0] < 1e-12:
        is_unidentified = abs(eigenvectors[:, eigenvalues < 1e-12]).max(axis=1) > 1e-6
        raise InputError(
            "cases cannot determine the prior: different proportions of "
            f"{format_values(groups[index] for index in free_indices[is_unidentified])} have the "
            "same likelihood. Use more signs or columns, or combine indistinguishable groups."
        )
