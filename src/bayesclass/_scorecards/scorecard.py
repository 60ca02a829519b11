"""scorecard: an additive model's lookup terms, scaled and rounded to integer points."""

from typing import Any, overload

import numpy as np

from .._core.arrays import Floats, Label, Labels, ignore_float_errors
from .._core.encoding import MISSING_LEVEL
from .._core.errors import InputError, format_value, format_values, validate_non_negative
from .._decisions.decision_rule import Cost, Losses, Prior, build_decision_rule, get_group_index
from .._decisions.table_data import Presentation, Provenance, TableData
from .._models.model import Model, unwrap_model
from .._tables.table import Table, wrap_table
from .._terms.additive_model import AdditiveModel
from .._terms.net_effects import compute_net_effects
from .._terms.term_set import MainEffect
from .card import Card, wrap_card
from .card_data import CardData, apply_loss, build_card_data, build_risk_table

type _Effects = dict[Label, MainEffect]

_POINTS_PER_NAT = 10 / np.log(2)  # on a card with a column per group: ten points double the odds
_HINT = (
    "A card needs one finite table for each categorical or banded column. Give fit cuts= for the "
    "numbers, or give tune card=."
)


@overload
def scorecard(
    model: Model, group: None = None, *, prior: Prior = "observed", cost: Cost = None
) -> Table: ...
@overload
def scorecard(
    model: Model,
    group: str | float | Labels,
    *,
    prior: Prior = "observed",
    cost: Cost = None,
    loss: Losses = None,
    points: int | None = None,
) -> Card: ...
@ignore_float_errors
def scorecard(
    model: Model,
    group: Label = None,
    *,
    prior: Prior = "observed",
    cost: Any = None,
    loss: Any = None,
    points: Any = None,
) -> Table:
    """Convert a model to integer points that can be added up by hand.

    Parameters
    ----------
    model : Model
        Of categorical and banded columns, each on its own: from `tune` with `card`, or from `fit`
        with `cuts`.
    group : label, optional
        Of two groups, the one whose odds the points raise.
    prior, cost, loss
        As in `predict`.
    points : int, optional
        The maximum points of any one finding; 10 by default.

    Returns
    -------
    Card or Table
        With a `group`, a Card: one total and its risk. Without, a Table with a column per group, a
        row "start" and a row for each (column, level), in which ten points double the odds.

    Examples
    --------
    >>> model = fit({"cough": ["yes", "yes", "no", "no"]}, ["flu", "flu", "well", "well"])
    >>> card = scorecard(model, "flu")
    >>> card["cough", "yes"], round(card.risks[10]["flu"], 2)
    ({'points': 10.0}, 0.75)
    """
    compiled = unwrap_model(model, "scorecard").compiled
    if group is None and (loss is not None or points is not None):
        raise InputError("loss= and points= are for a card of one total. Name its group.")
    # A Card applies the cost to its decisions, and not to its points.
    groups, points_cost = compiled.groups, cost if group is None else None
    rule = build_decision_rule(groups, compiled.group_sizes, prior, points_cost, None)
    intercepts = rule.compute_log_weights() + compiled.term_weights.intercepts
    if not np.isfinite(intercepts).all():
        raise InputError("A prior or a cost of zero rules a group out, which no points can.")
    effects = _collect_lookup_effects(compiled)
    if group is None:
        return wrap_table(_build_multigroup_card(compiled, intercepts, effects, cost is not None))
    group = groups[get_group_index(groups, group)]
    if len(groups) != 2:
        raise InputError(
            f"A card of one total sets one of two groups against the other, and the model has "
            f"{format_values(groups)}. Tune on {format_value(group)} against the rest."
        )
    points = 10 if points is None else points
    if validate_non_negative(points, "points", 10_000) % 1 or points < 1:
        raise InputError(f"points must be a positive integer; got {format_value(points)}.")
    card = _build_binary_card(compiled, intercepts, effects, group, points)
    return wrap_card(card._replace(risks=apply_loss(card.risks, cost, loss)))


def _collect_lookup_effects(model: AdditiveModel) -> _Effects:
    """Return the weighted main effects, and raise InputError if the model has any other term."""
    # A model tuned as a card keeps its terms of zero weight, since the user may have named them.
    is_card = model.specification.tuning and model.specification.tuning.is_card
    references = [reference for reference in model.list_tables() if reference.weight or is_card]
    effects = compute_net_effects(model, {x.name for x in references} & model.encoders.keys())
    for name, *_ in references:
        if name not in effects:
            raise InputError(
                f"{format_value(name)} is not one categorical or banded column. {_HINT}"
            )
        if not np.isfinite(effects[name].log_likelihoods).all():
            raise InputError(
                f"column {name!r}: a level rules a group out, so fit it with smoothing. {_HINT}"
            )
    return {reference.name: effects[reference.name] for reference in references}


def _build_binary_card(
    model: AdditiveModel, intercepts: Floats, effects: _Effects, group: Label, max_points: int
) -> CardData:
    """Scale the log-odds so that the widest column spans `max_points`, and round them.

    The risks' intercept absorbs each column's mean rounding error over the training cases.
    """
    contrast = np.where([name == group for name in model.groups], 1.0, -1.0)
    log_odds_by_column = [contrast @ effect.log_likelihoods for effect in effects.values()]
    slope = max(map(np.ptp, log_odds_by_column), default=0.0) / max_points
    slope, intercept = slope if slope > 1e-12 else 1.0, contrast @ intercepts
    points: dict[Labels, float] = {}
    for (column, effect), log_odds in zip(effects.items(), log_odds_by_column):
        sizes = effect.level_sizes
        rounded = _round_points(log_odds / slope, sizes)
        intercept += np.average(log_odds - slope * rounded, weights=sizes)
        points |= {(column, level): value for level, value in zip(effect.levels, rounded.tolist())}
        if sizes.sum() < model.group_sizes.sum() * (1 - 1e-9):  # some values were missing
            points.setdefault(
                (column, MISSING_LEVEL), np.floor(np.average(rounded, weights=sizes) + 0.5)
            )
    intervals = {
        column: dict(zip(x.labels, x.intervals))
        for column, x in model.specification.encoding.bins.items()
    }
    return build_card_data(
        points,
        intervals,
        group,
        build_risk_table(points, intercept, slope, group, model.groups),
        _list_caveats(model, effects),
    )


def _round_points(points: Floats, level_sizes: Floats) -> Floats:
    """Round to integers from 0, at the offset that minimizes the weighted variance of the error."""
    exact = points - points.min()
    candidates = np.floor(exact + np.linspace(0.05, 0.95, 10)[:, None])
    errors = candidates - exact
    errors -= np.average(errors, axis=1, weights=level_sizes, keepdims=True)
    return np.asarray(candidates[(errors**2 @ level_sizes).argmin()])


def _build_multigroup_card(
    model: AdditiveModel, intercepts: Floats, effects: _Effects, has_cost: bool
) -> TableData:
    rows = [(column, level) for column, effect in effects.items() for level in effect.levels]
    scores = np.vstack([intercepts, *(effect.log_likelihoods.T for effect in effects.values())])
    points = np.floor(_POINTS_PER_NAT * (scores - scores.min(axis=1, keepdims=True)) + 0.5)
    notes = [
        "Add the start and the row for each finding. The highest total wins.",
        "The start includes the costs, so a lead is not a probability."
        if has_cost
        else "Ten points double the odds: a group's probability is its share of 2^(total/10).",
    ]
    if effects and model.is_tuned:
        notes.append("The points were tuned together, so the card needs every finding.")
    elif effects:
        notes.append("A finding that is unknown scores nothing.")
    return TableData(
        points,
        ("start", *rows),
        model.groups,
        "summary",
        Provenance(part_names=("finding", "")),
        Presentation("Points card", notes=(*notes, *_list_caveats(model, effects))),
    )


def _list_caveats(model: AdditiveModel, effects: _Effects) -> tuple[str, ...]:
    if not effects:
        return ("No column told the groups apart beyond chance, so there are no findings.",)
    return (
        ()
        if model.is_tuned
        else ("Naive points overstate when findings go together; tune(card=) allows for that.",)
    )
