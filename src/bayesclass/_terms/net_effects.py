"""Net effects (shape functions) and feature importances of an additive model."""

from collections.abc import Collection, Mapping

import numpy as np

from .._core.arrays import Floats, Label, Labels, ignore_float_errors
from .additive_model import AdditiveModel
from .discriminant import DiscriminantTerms
from .specification import TermType
from .term_set import MainEffect

_MAX_GROUPS = 8


@ignore_float_errors
def compute_net_effects(
    model: AdditiveModel, columns: Collection[Label] | None = None
) -> dict[Label, MainEffect]:
    """Return the weighted main effects of `columns`, or of all, by decreasing importance.

    A column of the discriminant also has its attribution there, at the other columns' means.
    """
    effects = {}
    weights = [
        model.term_weights.weights[term_slice] for term_slice in model.term_weights.term_slices
    ]
    for term_set, term_weights in zip(model.term_sets, weights):
        for index, term in enumerate(term_set.terms):
            is_requested = columns is None or term.name in columns
            is_main_effect = term.type is TermType.MAIN_EFFECT
            if is_requested and is_main_effect and (effect := term_set.compute_main_effect(index)):
                effects[term.name] = effect._replace(
                    log_likelihoods=term_weights[index] * effect.log_likelihoods
                )
    for term_set, term_weights in zip(model.term_sets, weights):
        for index, column in enumerate(term_set.columns):
            if isinstance(term_set, DiscriminantTerms) and column in effects:
                bins = model.specification.encoding.bins.get(column)
                values = bins.midpoints if bins else np.array(effects[column].levels)
                effects[column].log_likelihoods[:, : len(values)] += np.tensordot(
                    term_weights, term_set.compute_column_profile(index, values), axes=1
                )
    case_weights = np.full(len(model.groups), 1 / model.group_sizes.sum())
    return dict(sorted(effects.items(), key=lambda item: -item[1].compute_mean_range(case_weights)))


def compute_tuned_importances(
    model: AdditiveModel, net_effects: Mapping[Label, MainEffect], prior: Floats
) -> dict[Label, float]:
    """Return the mean log-odds range, in bits, of each row of a tuned model's explanations."""
    case_weights = prior / model.group_sizes
    bits = {name: effect.compute_mean_range(case_weights) for name, effect in net_effects.items()}
    ranges = {terms: terms.compute_log_odds_ranges(prior) for terms in model.term_sets}
    for name, term_set, table_index, weight in model.list_tables():
        if not isinstance(term_set, DiscriminantTerms):  # which the net effects include
            bits.setdefault(name, weight * ranges[term_set][table_index])
    return bits


def compute_importances(model: AdditiveModel, prior: Floats) -> dict[Label, float]:
    """Return the importance in bits of each row of an explanation, the largest first.

    It is the mutual information with the group or, in a tuned model, the mean log-odds range.
    """
    if model.is_tuned:
        bits = compute_tuned_importances(model, compute_net_effects(model), prior)
    else:
        information = {terms: terms.compute_information(prior) for terms in model.term_sets}
        bits = {x.name: information[x.term_set][x.table_index] for x in model.list_tables()}
    bits |= dict.fromkeys(model.empty_columns, 0.0)
    return dict(sorted(bits.items(), key=lambda item: -item[1]))


def compute_odds_ratios(model: AdditiveModel, log_likelihoods: Floats) -> tuple[Labels, Floats]:
    """Return some groups, and their one-versus-rest odds ratios for each level.

    `log_likelihoods` is (groups, levels). The groups are the minority of two, or the largest few.
    """
    sizes = model.group_sizes
    if len(sizes) == 2:
        minority = int(sizes[1] <= sizes[0])
        return (model.groups[minority],), np.exp(
            log_likelihoods[[minority]] - log_likelihoods[[1 - minority]]
        )
    largest = np.sort(np.argsort(-sizes, kind="stable")[:_MAX_GROUPS])
    joint = sizes[:, None] * np.exp(log_likelihoods - log_likelihoods.max(axis=0))
    prior_odds = sizes / (sizes.sum() - sizes)
    odds_ratios = joint / (joint.sum(axis=0) - joint + 1e-300) / prior_odds[:, None]
    return tuple(model.groups[index] for index in largest), odds_ratios[largest]
