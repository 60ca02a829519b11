"""The search for a tuned model's terms: main effects, then interactions, then the discriminant."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import compress

from .._core.arrays import Label
from .._core.errors import Progress
from .._models.options import FitOptions
from .._terms.specification import (
    DISCRIMINANT_TYPES,
    FeatureTransform,
    ModelSpecification,
    TermType,
    TuningResult,
)
from .candidates import Candidate, fit_main_effect, fit_missing_indicator, fit_non_lookup_terms
from .discretization import discretize_columns
from .discriminant_candidates import fit_discriminants, select_discriminant_columns
from .interaction_search import add_interactions, select_interaction_columns
from .screening import add_l1_penalty, estimate_design_effect, pool_weak_columns, screen_columns
from .stacking import StackingSolution, build_tuning_result, fit_term_weights
from .tuning_set import TuningSet

_WORD_SMOOTHINGS = (1.0, 0.3, 0.1)
# The proportion of the log-loss that the discriminant must save, since it is hard to interpret;
# and the proportion above which it enters first, since interactions would only approximate it.
_MIN_DISCRIMINANT_GAIN, _DOMINANT_DISCRIMINANT_GAIN = 0.03, 0.25


def search_terms(
    tuning_set: TuningSet,
    specification: ModelSpecification,
    transforms: Mapping[Label, FeatureTransform],
    options: FitOptions,
    progress: Progress,
) -> ModelSpecification:
    """Screen the main effects, stack them, and add multivariate terms by forward selection.

    Returns the specification with its TuningResult. `transforms` are for the discriminant.
    """
    columns = discretize_columns(tuning_set, specification)
    lookups = [fit_main_effect(tuning_set, column) for column in columns]
    specification, non_lookups = _select_word_smoothing(tuning_set, specification)
    design_effect = estimate_design_effect(tuning_set, lookups + non_lookups)
    objective = tuning_set.build_objective(design_effect)
    significant = screen_columns(lookups + non_lookups, design_effect)
    names = {candidate.term.name for candidate in significant}
    weak_columns = [
        x for x in columns if x.name not in names and not x.has_missing_level and x.level_count > 1
    ]
    candidates = [
        *significant,
        *(fit_missing_indicator(tuning_set, x) for x in columns if x.has_missing_level),
        *(
            lookup
            for column, lookup in zip(columns, lookups)
            if column.has_missing_level and column.name not in names
        ),
        *pool_weak_columns(tuning_set, weak_columns, design_effect),
    ]
    transforms = select_discriminant_columns(tuning_set, transforms, significant)
    discriminants = fit_discriminants(tuning_set, transforms) if transforms else []
    if not significant:
        discriminants = [add_l1_penalty(tuning_set, x, design_effect) for x in discriminants]

    def try_discriminants(solution: StackingSolution, min_gain: float) -> StackingSolution:
        """Return the stack with the discriminants if they save `min_gain` of its loss."""
        trial = (
            fit_term_weights(objective, solution.candidates + discriminants, solution)
            if discriminants
            else solution
        )
        return trial if trial.loss < (1 - min_gain) * solution.loss else solution

    solution = try_discriminants(
        fit_term_weights(objective, candidates), _DOMINANT_DISCRIMINANT_GAIN
    )
    has_discriminants = len(solution.candidates) > len(candidates)
    solution = add_interactions(
        tuning_set, objective, select_interaction_columns(columns, lookups), solution, progress
    )
    if not has_discriminants:
        solution = try_discriminants(solution, _MIN_DISCRIMINANT_GAIN)
    result = build_tuning_result(tuning_set, solution, lookups + non_lookups)
    if any(term.type in DISCRIMINANT_TYPES for term in result.terms):
        result = result._replace(transforms=transforms)
    uninformative = {
        x.term.name for x in lookups if x.gain < 1 and not options.has_user_kind(x.term.name)
    }
    return _drop_unused_columns(
        specification,
        result,
        uninformative - {column for term in result.terms if term.weight for column in term.columns},
    )


def _select_word_smoothing(
    tuning_set: TuningSet, specification: ModelSpecification
) -> tuple[ModelSpecification, list[Candidate]]:
    """Cross-fit the non-lookup terms, with any word counts' smoothing chosen by grid search."""
    if not specification.get_columns("multinomial", "bernoulli", "words"):
        return specification, fit_non_lookup_terms(tuning_set, specification)

    def set_smoothing(smoothing: float) -> ModelSpecification:
        return replace(
            specification,
            hyperparameters=specification.hyperparameters._replace(smoothing=smoothing),
        )

    objective = tuning_set.build_objective()
    trials = {x: fit_non_lookup_terms(tuning_set, set_smoothing(x)) for x in _WORD_SMOOTHINGS}
    best = min(trials, key=lambda smoothing: fit_term_weights(objective, trials[smoothing]).loss)
    return set_smoothing(best * tuning_set.case_weight), trials[best]


def _drop_unused_columns(
    specification: ModelSpecification, result: TuningResult, columns: set[Label]
) -> ModelSpecification:
    """Return the tuned specification without the main effects of `columns`, which it ignores."""
    is_kept = [x.type is not TermType.MAIN_EFFECT or x.name not in columns for x in result.terms]
    result = result._replace(
        terms=tuple(compress(result.terms, is_kept)),
        covariance=tuple(
            tuple(compress(row, is_kept)) for row in compress(result.covariance, is_kept)
        ),
    )
    return replace(specification.ignore_columns(columns), tuning=result)
