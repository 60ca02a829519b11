"""The weights of the additive model's terms, for complete cases and for cases with missing terms.

Dropping the missing terms would be worse than the prior alone, since the weights were fitted
jointly. So two estimates are interpolated, by the proportion of the score's variance that is
observed. One imputes the missing terms by ridge regression on the observed terms. The other is
naive Bayes on the observed main effects, divided by their variance inflation.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from .._core.arrays import Array, Floats, Labels, safe_divide
from .._core.hashing import factorize_rows
from .encoders import make_consecutive_slices
from .multivariate_normal import group_by_missing_count
from .specification import ModelSpecification, TermType, TuningResult
from .term_set import TermLogLikelihoods, TermSet

_FRACTION_STEPS = 240  # quantizes a term's observed fraction to one byte
_IMPUTATION_RIDGE = 0.05  # relative to each term's variance


class TermWeights(NamedTuple):
    """Arrays are by term, over all the TermSets concatenated, unless stated."""

    term_slices: list[slice]  # of each TermSet
    weights: Floats
    intercepts: Floats  # (groups,)
    is_main_effect: Array
    is_monotone: Array
    active_terms: Array  # the indices of the terms that `covariance` and `precision` describe
    covariance: Floats
    precision: Floats  # the inverse of the regularized covariance

    @classmethod
    def from_specification(
        cls, specification: ModelSpecification, term_sets: Sequence[TermSet], groups: Labels
    ) -> Self:
        terms = [term for term_set in term_sets for term in term_set.terms]
        tuning = specification.tuning or TuningResult()
        tuned_index = {}
        for index, term in enumerate(tuning.terms):
            # Word counts are one term, and a `like=` model may have only some of their columns.
            names = term.columns if term.type is TermType.MAIN_EFFECT else [term.name]
            tuned_index.update({(term.type, name): index for name in names})
        indices = np.array([tuned_index.get((term.type, term.name), -1) for term in terms], np.intp)
        default_weight = (
            0.0 if specification.tuning else 1 / specification.hyperparameters.temperature
        )
        active_count = len(tuning.covariance)
        active_terms = np.flatnonzero((indices >= 0) & (indices < active_count))
        covariance = np.reshape(tuning.covariance, (active_count, active_count))
        covariance = covariance[np.ix_(indices[active_terms], indices[active_terms])]
        ridge = np.diag(_IMPUTATION_RIDGE * covariance.diagonal() + 1e-4)
        return cls(
            term_slices=make_consecutive_slices(len(term_set.terms) for term_set in term_sets),
            weights=np.array([*(term.weight for term in tuning.terms), default_weight])[indices],
            intercepts=np.array([tuning.intercepts.get(group, 0.0) for group in groups]),
            is_main_effect=np.array([term.type is TermType.MAIN_EFFECT for term in terms], bool),
            is_monotone=np.array([term.name in specification.monotone for term in terms], bool),
            active_terms=active_terms,
            covariance=covariance,
            precision=np.linalg.inv(covariance + ridge),
        )

    def compute_case_weights(
        self, evaluated: Sequence[TermLogLikelihoods]
    ) -> tuple[Floats, Floats]:
        """Return the weights, (terms, cases), and the intercepts, (groups, cases).

        If every case is complete, the shapes are (terms,) and (groups, 1).
        """
        if all(terms.observed_fraction is None for terms in evaluated):
            return self.weights, self.intercepts[:, None]
        steps = np.full(
            (len(self.weights), evaluated[0].values.shape[2]), _FRACTION_STEPS, np.uint8
        )
        for terms, term_slice in zip(evaluated, self.term_slices):
            if terms.observed_fraction is not None:
                steps[term_slice] = np.ceil(terms.observed_fraction * np.float32(_FRACTION_STEPS))
        pattern_codes, representative_rows = factorize_rows(steps.T)
        weights, intercept_scales = self._compute_pattern_weights(
            steps[:, representative_rows].T / _FRACTION_STEPS
        )
        intercepts = self.intercepts[:, None] * intercept_scales[pattern_codes] + 0.0
        return weights.T.take(pattern_codes, axis=1), intercepts

    def _compute_pattern_weights(self, observed_fractions: Floats) -> tuple[Floats, Floats]:
        """Return the weights and the intercepts' scale for each pattern of missing terms.

        `observed_fractions` and the weights are (patterns, terms).
        """
        active_fractions = observed_fractions[:, self.active_terms]
        fitted_weights = self.weights[self.active_terms]
        variance_parts = fitted_weights * np.maximum(self.covariance @ fitted_weights, 0.0)
        coverage = safe_divide(
            active_fractions @ variance_parts, variance_parts.sum(), observed_fractions.mean(axis=1)
        )[:, None]
        imputation_weights = self._compute_imputation_weights(active_fractions > 0)
        uniform_weights = self._compute_uniform_weights(active_fractions > 0)
        weights = (observed_fractions > 0) * self.weights  # the pooled weak columns keep these
        weights[:, self.active_terms] = (
            coverage * imputation_weights + (1 - coverage) * uniform_weights
        )
        weights[:, self.is_monotone] = np.maximum(weights[:, self.is_monotone], 0.0)
        # With at most one observed column, its unweighted table is the exact answer.
        main_effects = (observed_fractions > 0) & self.is_main_effect
        is_univariate = (main_effects.sum(axis=1) <= 1) & (observed_fractions.min(axis=1) < 1)
        weights[is_univariate], coverage[is_univariate] = main_effects[is_univariate], 0.0
        return weights, coverage[:, 0]

    def _compute_imputation_weights(self, is_present: Array) -> Floats:
        """Return the weights that impute missing terms by their Gaussian conditional mean.

        `is_present` and the result are (patterns, active terms).
        """
        fitted_weights = self.weights[self.active_terms]
        solved = np.zeros(is_present.shape)
        for rows, missing in group_by_missing_count(~is_present):
            block = self.precision[missing[:, :, None], missing[:, None]]
            solved[rows[:, None], missing] = np.linalg.solve(
                block, fitted_weights[missing][..., None]
            )[..., 0]
        return np.asarray(is_present * (fitted_weights - solved @ self.precision))

    def _compute_uniform_weights(self, is_present: Array) -> Floats:
        """Weight the observed main effects by their summed variances over their sum's variance."""
        indicators = (is_present & self.is_main_effect[self.active_terms]).astype(float)
        variance_of_sum = ((indicators @ self.covariance) * indicators).sum(axis=1)
        inflation = safe_divide(variance_of_sum, indicators @ self.covariance.diagonal())
        return np.asarray(indicators / np.maximum(inflation, 1.0)[:, None])
