"""Candidate main effects, with their out-of-fold scores: the base learners of the stack."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .._core.arrays import Array, Floats, safe_divide
from .._distributions.lift import build_smoothing_kernel, compute_main_effect_lift, fit_isotonic
from .._distributions.schema import NON_LOOKUP_KINDS
from .._models.fitted_model import build_model
from .._models.folds import get_fold_indices, iter_fold_models
from .._terms.specification import ModelSpecification, Term, TermType
from .discretization import MAX_QUANTILE_BINS, DiscreteColumn
from .tuning_set import TuningSet, sum_out_of_fold

_BANDWIDTHS = (0.05, 0.15, 0.3, 0.6, 1.2, 2.4)
_BANDWIDTH_PENALTY = 1.0  # nats that a bandwidth must gain over the next wider one


class Candidate(NamedTuple):
    """A term that may be given a weight."""

    term: Term
    contrasts: Array  # out of fold, (classes - 1, cases)
    is_observed: Array | None  # (cases,); None if it is observed in every case
    gain: float = np.inf  # in nats over the prior, for the terms that are screened
    l1_penalty: float = 0.0  # in nats per unit of weight, besides that of its type


def fit_main_effect(
    tuning_set: TuningSet, column: DiscreteColumn, bandwidths: Sequence[float] = _BANDWIDTHS
) -> Candidate:
    """Cross-fit a column's target encoding, as TargetEncoder does, on the scale of log lift.

    A binned column gets Nadaraya-Watson smoothing, with the best of `bandwidths` by cross-validated
    log-likelihood. A monotone column then gets isotonic regression.
    """
    counts, bandwidth = column.count_by_fold(tuning_set), 0.0
    training, preceding = sum_out_of_fold(counts), counts.cumsum(axis=0) - counts
    if column.is_binned and bandwidths and len(column.values) > 1:
        if len(column.values) >= MAX_QUANTILE_BINS and len(bandwidths) > 1:  # it has change points
            bandwidths = (0.002, *bandwidths)
        kernels = build_smoothing_kernel(counts.sum(axis=(0, 1)), bandwidths)
        smoothed = (training.reshape(-1, training.shape[2]) @ kernels).reshape(-1, *training.shape)
        log_lifts = np.log(compute_main_effect_lift(training, smoothed, 1.0))
        log_likelihoods = log_lifts.reshape(len(bandwidths), -1) @ counts.ravel()
        best = int((log_likelihoods + _BANDWIDTH_PENALTY * np.arange(len(bandwidths))).argmax())
        log_lift, bandwidth = log_lifts[best], bandwidths[best]
        smoothed_preceding = preceding @ kernels[best]
    else:
        log_lift = np.log(compute_main_effect_lift(training, training, 1.0))
        smoothed_preceding = preceding
    gain = _compute_prequential_gain(
        counts, compute_main_effect_lift(preceding, smoothed_preceding, 1.0)
    )
    if column.increasing_group is not None:
        log_lift = np.log(fit_isotonic(np.exp(log_lift), training, column.increasing_group))
    term = Term(TermType.MAIN_EFFECT, (column.name,), bandwidth=bandwidth)
    if column.has_missing_level:  # which `fit_missing_indicator` scores
        log_lift = np.pad(log_lift, [(0, 0), (0, 0), (0, 1)])
        term = term._replace(exponents=(1.0, 0.0))
    return Candidate(
        term,
        contrasts=tuning_set.look_up_contrasts(log_lift, column.codes),
        is_observed=column.codes >= 0 if column.codes.min() < 0 else None,
        gain=gain,
    )


def fit_missing_indicator(tuning_set: TuningSet, column: DiscreteColumn) -> Candidate:
    """Cross-fit the target encoding of a column's missing indicator, which has its own weight."""
    candidate = fit_main_effect(
        tuning_set,
        DiscreteColumn(
            column.name,
            codes=np.where(column.codes < 0, -1, column.codes == column.level_count),
            values=(False, True),
            is_binned=False,
        ),
    )
    return candidate._replace(term=candidate.term._replace(exponents=(0.0, 1.0)))


def _compute_prequential_gain(fold_counts: Floats, lift: Floats) -> float:
    """Return the prequential log-likelihood ratio against the prior, in nats (a log e-value).

    `lift[k]` is estimated from folds 0 to k - 1 and evaluated on `fold_counts[k]`. Under the null
    hypothesis, a ratio exceeds t with probability at most exp(-t), however many cells the table
    has. The lift is also tried shrunk two thirds of the way to 1, for tables that are mostly noise;
    taking the larger ratio at most doubles that bound.
    """
    return float(max((fold_counts * np.log(x)).sum() for x in (lift, (2 + lift) / 3)))


def fit_non_lookup_terms(
    tuning_set: TuningSet, specification: ModelSpecification
) -> list[Candidate]:
    """Cross-fit naive Bayes, as `cross_val_predict` does, for each column of NON_LOOKUP_KINDS."""
    dataset = tuning_set.dataset.select_columns(specification.get_columns(*NON_LOOKUP_KINDS))
    frame = dataset.frame.drop_columns(dataset.frame.find_empty_columns())
    if not frame.names:
        return []
    dataset, folds = dataset.select_columns(frame.names), get_fold_indices(tuning_set.fold_codes)
    specification = specification.ignore_columns(set(specification.columns) - set(frame.names))
    terms = [
        term for x in build_model(dataset, specification).compiled.term_sets for term in x.terms
    ]
    term_index = {column: index for index, term in enumerate(terms) for column in term.columns}
    contrasts = np.zeros((len(terms), *tuning_set.targets[1:].shape), np.float32)
    has_value = np.zeros((len(terms), tuning_set.case_count), bool)
    for rows, model in zip(folds, iter_fold_models(dataset, specification, folds)):
        row_slice = slice(rows[0], rows[-1] + 1)
        for term_set, (scores, observed) in zip(
            model.compiled.term_sets, model.compiled.evaluate_terms(frame.take_rows(row_slice), {})
        ):
            indices = [term_index[term.columns[0]] for term in term_set.terms]
            contrasts[indices, :, row_slice] = tuning_set.compute_contrasts(scores, row_slice).clip(
                -1e6, 1e6
            )
            has_value[indices, row_slice] = True if observed is None else observed
    return [
        Candidate(
            term, values, None if mask.all() else mask, _estimate_newton_gain(tuning_set, values)
        )
        for term, values, mask in zip(terms, contrasts, has_value)
    ]


def _estimate_newton_gain(tuning_set: TuningSet, contrasts: Array) -> float:
    """Return half the signed score statistic: the gain over the prior from one Newton step."""
    score, information = compute_score_and_information(tuning_set, contrasts)
    return float(safe_divide(score * abs(score), 2 * information))


def compute_score_and_information(tuning_set: TuningSet, contrasts: Array) -> tuple[float, float]:
    """Return the score and the Fisher information of a term's weight at zero, under the prior."""
    weights, prior = tuning_set.dataset.get_case_weights(), tuning_set.prior[1:]
    centered = contrasts - (contrasts @ weights / weights.sum())[:, None]
    score = ((tuning_set.targets[1:] - prior) * centered).sum(axis=0) @ weights
    variances = (prior * centered**2).sum(axis=0) - (prior * centered).sum(axis=0) ** 2
    return float(score), float(variances @ weights)
