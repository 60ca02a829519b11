"""Stacked generalization (Wolpert, 1992): non-negative weights for out-of-fold term scores."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .._core.arrays import Array, Floats, Labels
from .._core.logistic_regression import LogisticObjective, Penalty, fit_logistic
from .._terms.specification import TermType, TuningResult
from .candidates import Candidate
from .tuning_set import TuningSet

# The L1 and L2 penalties on a weight, in nats.
_PENALTIES = {
    TermType.MAIN_EFFECT: (0, 1.8),
    TermType.INTERACTION: (5, 10.0),
    TermType.POOLED: (0, 0.3),
    TermType.SEPARATE: (0, 0.3),
}
_INTERCEPT_PENALTY = (0, 1e-3)
_MIN_WEIGHT = 1e-4


class StackingSolution(NamedTuple):
    """The state of the search: some candidates, their weights, and the out-of-fold fit."""

    candidates: list[Candidate]
    weights: Floats  # (candidates,)
    intercepts: Floats  # (classes - 1,)
    probabilities: Array  # (classes, cases)
    loss: float  # in nats, including the penalties


def fit_term_weights(
    objective: LogisticObjective, candidates: list[Candidate], start: StackingSolution | None = None
) -> StackingSolution:
    """Fit intercepts and non-negative weights by elastic-net multinomial logistic regression.

    `start` is a warm start for the leading candidates. The other weights start at zero.
    """
    term_count, (class_count, case_count) = len(candidates), objective.targets.shape
    features = np.empty((term_count + class_count - 1, class_count - 1, case_count), np.float32)
    features[:term_count] = [candidate.contrasts for candidate in candidates] or 0
    features[term_count:] = np.eye(class_count - 1)[:, :, None]
    penalties = [_PENALTIES[candidate.term.type] for candidate in candidates]
    l1, l2 = np.array(penalties + [_INTERCEPT_PENALTY] * (class_count - 1)).T
    l1[:term_count] += [candidate.l1_penalty for candidate in candidates]
    initial = np.zeros(len(features))
    if start is not None:
        initial[: len(start.weights)], initial[term_count:] = start.weights, start.intercepts
    coefficients, probabilities, loss = fit_logistic(
        objective,
        features,
        initial,
        Penalty(l1, l2, is_nonnegative=np.arange(len(features)) < term_count),
        max_iterations=30,
        max_step=np.inf,
        absolute_tolerance=0.1,
        relative_tolerance=1 / 500,
    )
    return StackingSolution(
        candidates,
        weights=coefficients[:term_count],
        intercepts=coefficients[term_count:],
        probabilities=probabilities,
        loss=loss,
    )


def build_tuning_result(
    tuning_set: TuningSet, solution: StackingSolution, main_effects: Sequence[Candidate] = ()
) -> TuningResult:
    """Return the solution's terms, then the pooled weak columns, then the other `main_effects`.

    Weights are rounded to three significant digits. A multivariate term of zero weight is dropped.
    """
    active: dict[tuple[TermType, Labels], Candidate] = {}
    weak_terms = []
    for candidate, weight in zip(solution.candidates, solution.weights):
        term = candidate.term._replace(weight=float(f"{weight * (weight >= _MIN_WEIGHT):.3g}"))
        key, candidate = (term.type, term.columns), candidate._replace(term=term)
        if term.type is TermType.MAIN_EFFECT and candidate.l1_penalty:
            weak_terms = [term._replace(columns=(column,)) for column in term.columns]
        elif term.weight or term.type is TermType.MAIN_EFFECT:
            active[key] = (
                _merge_missing_indicator(active[key], candidate) if key in active else candidate
            )
    terms = [candidate.term for candidate in active.values()] + weak_terms
    weighted_columns = {term.columns for term in terms if term.type is TermType.MAIN_EFFECT}
    terms += [x.term for x in main_effects if x.term.columns not in weighted_columns]
    # Under sampled softmax, the intercepts belong to class indices and not to groups.
    intercepts = [0.0, *solution.intercepts.tolist()] if tuning_set.sampled_groups is None else []
    return TuningResult(
        terms=tuple(terms),
        intercepts=dict(zip(tuning_set.dataset.groups.levels, intercepts)),
        covariance=_estimate_term_covariance(tuning_set, list(active.values())),
        case_weight=tuning_set.case_weight,
    )


def _merge_missing_indicator(*candidates: Candidate) -> Candidate:
    """Combine a column's value and missing indicator: the larger weight, and two exponents."""
    indicator, value = sorted(candidates, key=lambda candidate: candidate.term.exponents)
    weight = max(value.term.weight, indicator.term.weight)
    value_exponent, indicator_exponent = (
        round(x.term.weight / weight, 3) if weight else 1.0 for x in (value, indicator)
    )
    return value._replace(
        term=value.term._replace(weight=weight, exponents=(value_exponent, indicator_exponent)),
        contrasts=value_exponent * value.contrasts + indicator_exponent * indicator.contrasts,
    )


def _estimate_term_covariance(
    tuning_set: TuningSet, candidates: Sequence[Candidate]
) -> tuple[tuple[float, ...], ...]:
    """Return the pooled within-group covariance of the terms' out-of-fold scores.

    It is summed over the classes, with each case's scores centered across the classes.
    """
    if not candidates:
        return ()
    contrasts = np.array([candidate.contrasts for candidate in candidates])
    has_value = np.array(
        [
            np.ones(tuning_set.case_count, bool) if x.is_observed is None else x.is_observed
            for x in candidates
        ],
        np.float32,
    )
    weights = tuning_set.dataset.get_case_weights().astype(np.float32)
    class_weights = (tuning_set.targets * weights).T
    class_sizes = has_value @ class_weights + np.float32(1e-9)
    contrasts -= (contrasts @ class_weights / class_sizes[:, None]) @ tuning_set.targets
    contrasts *= (has_value * np.sqrt(weights / class_sizes.sum(axis=1, keepdims=True)))[:, None]
    flat, class_sums = contrasts.reshape(len(contrasts), -1), contrasts.sum(axis=1)
    covariance = flat @ flat.T - class_sums @ class_sums.T / len(tuning_set.targets)
    return tuple(map(tuple, covariance.astype(float).round(6).tolist()))
