"""Screening of candidate terms, with corrections for multiple testing and for clustered cases."""

from collections.abc import Iterable, Sequence
from itertools import islice
from math import sqrt

import numpy as np

from .._core.arrays import sum_by_code
from .._terms.specification import Term, TermType
from .candidates import Candidate, compute_score_and_information, fit_main_effect
from .discretization import DiscreteColumn
from .tuning_set import TuningSet

_MAX_ACTIVE_TERMS = 300  # main effects that get a weight of their own
_SIGNIFICANCE_MARGIN = 5.0  # nats by which at least one gain must exceed its threshold
_SCREENING_RELAXATION = 1.5  # nats by which the other gains may then fall short of it
_SOFT_THRESHOLD = 1.25  # standard errors subtracted from the weight of an unscreened term
_WEAK_COLUMN_BANDWIDTH = 1.2  # fixed, since selecting one for each of many columns would overfit


def screen_columns(candidates: Sequence[Candidate], design_effect: float) -> list[Candidate]:
    """Return the significant candidates, by decreasing gain, with a relaxed step-up rule.

    As in e-BH (Wang and Ramdas, 2022), the k-th largest of m gains is compared with log(m / k),
    since cross-validation alone does not correct for selecting the best of many columns. The
    relaxation gives up e-BH's guarantee, and a non-lookup term's gain is not an e-value.
    """
    ranked = sorted(candidates, key=lambda candidate: -candidate.gain)
    gains = np.array([candidate.gain for candidate in ranked]) / design_effect
    thresholds = np.log(len(ranked) / np.arange(1, len(ranked) + 1))
    significant = np.flatnonzero(gains > thresholds + _SIGNIFICANCE_MARGIN)
    if not len(significant):
        return []
    passed_count = int((gains > thresholds[significant[-1]] - _SCREENING_RELAXATION).sum())
    return ranked[: min(passed_count, _MAX_ACTIVE_TERMS)]


def add_l1_penalty(tuning_set: TuningSet, candidate: Candidate, design_effect: float) -> Candidate:
    """Add the lasso penalty that soft-thresholds a candidate's weight by _SOFT_THRESHOLD."""
    _, information = compute_score_and_information(tuning_set, candidate.contrasts)
    return candidate._replace(
        l1_penalty=_SOFT_THRESHOLD * sqrt(max(information, 1e-12) / design_effect)
    )


def pool_weak_columns(
    tuning_set: TuningSet, columns: Sequence[DiscreteColumn], design_effect: float
) -> list[Candidate]:
    """Return the naive Bayes sum of individually insignificant columns, as one candidate."""
    if not columns:
        return []
    contrasts = np.zeros_like(tuning_set.targets[1:])
    for column in columns:
        contrasts += fit_main_effect(tuning_set, column, [_WEAK_COLUMN_BANDWIDTH]).contrasts
    term = Term(
        TermType.MAIN_EFFECT,
        columns=tuple(column.name for column in columns),
        bandwidth=_WEAK_COLUMN_BANDWIDTH,
    )
    return [add_l1_penalty(tuning_set, Candidate(term, contrasts, None), design_effect)]


def estimate_design_effect(tuning_set: TuningSet, candidates: Iterable[Candidate]) -> float:
    """Return Kish's design effect of the clusters, which is at least 1.

    It is the cluster-robust variance of a candidate's score over its variance under independence,
    averaged over the first 100 candidates. Without clusters, `candidates` is not consumed.
    """
    if (clusters := tuning_set.dataset.clusters) is None:
        return 1.0
    weights, ratios = tuning_set.dataset.get_case_weights(), []
    residuals = (tuning_set.targets - tuning_set.prior)[1:]
    for candidate in islice(candidates, 100):
        centered = candidate.contrasts - candidate.contrasts.mean(axis=1, keepdims=True)
        scores = (residuals * centered).sum(axis=0) * weights
        scores -= scores.mean()
        if scores.any():
            ratios.append((sum_by_code(clusters, scores) ** 2).sum() / (scores**2).sum())
    return max(float(np.mean(ratios)), 1.0) if ratios else 1.0
