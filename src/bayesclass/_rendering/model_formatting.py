"""An additive model as grids: its settings, its net effects and its parameter tables."""

from itertools import chain, groupby
from operator import attrgetter

import numpy as np

from .._core.arrays import Array, Label, Labels, ignore_float_errors
from .._core.bins import Bins, Interval
from .._core.encoding import MISSING_LEVEL
from .._core.formatting import (
    format_count,
    format_label,
    format_labels,
    format_number,
    format_significant,
    wrap_labels,
)
from .._decisions.table_data import Presentation, TableData
from .._terms.additive_model import AdditiveModel
from .._terms.net_effects import compute_net_effects, compute_odds_ratios, compute_tuned_importances
from .._terms.specification import ModelSpecification, TermType
from .._terms.term_set import MainEffect
from .grids import Grid
from .table_formatting import build_table_grids

_MAX_TABLES = 12  # in a truncated print
_LINE_BUDGETS = (6, 5, 5, 4, 4, 3, 3, 2, 2, 2, 2)  # for each column, by decreasing importance
_MAX_OTHER_TERMS = 6


def build_model_grids(model: AdditiveModel, digits: int, truncate: bool) -> list[Grid]:
    """Lay out a model. With `truncate`, a tuned model's net effects replace its tables."""
    joint_blocks = [x.columns for x in model.term_sets if x.terms[0].type is TermType.JOINT]
    notes = _list_notes(model, joint_blocks, truncate)
    effect_grids = _build_effect_grids(model) if model.is_tuned else []
    references = [] if truncate and effect_grids else model.list_tables()
    if truncate and len(references) > _MAX_TABLES:
        notes.append(f"{_MAX_TABLES} of {len(references):,} tables follow; .to_text() has all")
        references = references[:_MAX_TABLES]
    model_type = "Tuned Bayes" if model.is_tuned else "Bayes" if joint_blocks else "Naive Bayes"
    column_count = format_count(len(model.specification.required_columns), "column")
    summary = TableData(
        model.group_sizes[None],
        ("cases",),
        model.groups,
        "counts",
        presentation=Presentation(f"{model_type} model of {column_count}", notes=tuple(notes)),
        prior=model.group_sizes / model.group_sizes.sum(),
    )
    tables = chain.from_iterable(
        model.build_tables(list(batch)) for _, batch in groupby(references, attrgetter("term_set"))
    )
    summary_grid, *table_grids = build_table_grids([summary, *tables], digits, truncate)
    return [summary_grid, *effect_grids, *table_grids]


def _list_notes(model: AdditiveModel, joint_blocks: list[Labels], truncate: bool) -> list[str]:
    hyperparameters, notes = model.specification.hyperparameters, []
    if not model.is_tuned:
        names = [
            "smoothing",
            *(name for terms in model.term_sets for name in terms.HYPERPARAMETERS),
        ]
        settings = (f"{name} {getattr(hyperparameters, name):g}" for name in dict.fromkeys(names))
        notes.append(f"Settings: {', '.join(settings)}")
    elif not truncate:
        intercepts = [
            f"{format_label(group)} {format_number(value)}"
            for group, value in zip(model.groups, model.term_weights.intercepts.tolist())
        ]
        notes += [
            "Score: log prior + baseline + the sum of weight x log of each table's entry",
            f"Baseline: {format_labels(intercepts, truncate)}",
        ]
    if hyperparameters.temperature != 1:
        notes.append(f"All evidence is divided by the temperature {hyperparameters.temperature:g}")
    columns_by_heading = {
        "Joint": [f"({format_labels(columns, truncate)})" for columns in joint_blocks],
        "No known values": model.empty_columns,
        "Ignored": model.specification.get_columns("ignore"),
    }
    return notes + [
        f"{heading}: {format_labels(columns, truncate)}"
        for heading, columns in columns_by_heading.items()
        if columns
    ]


@ignore_float_errors
def _build_effect_grids(model: AdditiveModel) -> list[Grid]:
    """Lay out each net effect in a few lines, and then the other terms' importances."""
    effects, prior = compute_net_effects(model), model.group_sizes / model.group_sizes.sum()
    importances = compute_tuned_importances(model, effects, prior)  # in bits
    columns = [column for column in effects if importances[column] > 1e-3]
    body, groups = [], compute_odds_ratios(model, np.zeros((len(model.groups), 1)))[0]
    for column, max_lines in zip(columns, _LINE_BUDGETS if len(columns) > 6 else [6] * 6):
        effect = _summarize_effect(effects[column], max_lines, model.specification, column)
        _, odds_ratios = compute_odds_ratios(model, effect.log_likelihoods)
        heading = format_label(column)
        for level, ratios, size in zip(effect.levels, odds_ratios.T, effect.level_sizes):
            factors = [f"x{format_significant(ratio, 1 if ratio < 10 else 0)}" for ratio in ratios]
            body.append([heading, level, *factors, format_number(size, 0, as_integer=True)])
            heading = ""
    notes = ["Like levels share a line: explain(model, column=) has each, and .tables the rest."]
    if omitted_columns := columns[len(_LINE_BUDGETS) :]:
        notes.insert(0, f"Weaker: {format_labels(omitted_columns, True)}")
    if model.discriminant_columns:
        notes += [
            f"With a Gaussian block of {format_labels(model.discriminant_columns, True)},",
            "the effects of those are at the others' means.",
        ]
    effects_grid = Grid(
        "What each column multiplies the odds by, the strongest first",
        header=[["column", "level", *map(format_label, groups), "cases"]],
        body=body,
        notes=notes,
        label_column_count=2,
    )
    grids = [effects_grid] if body else []
    if others := sorted(
        (x for x in importances if x not in effects), key=lambda x: -importances[x]
    ):
        body = [
            [format_label(name), f"x{2 ** importances[name]:.2f}"]
            for name in others[:_MAX_OTHER_TERMS]
        ]
        notes = [f"and {len(others) - len(body):,} more"] if len(others) > len(body) else []
        grids.append(Grid("Other tables, and how far each usually moves the odds", (), body, notes))
    return grids


def _summarize_effect(
    effect: MainEffect, max_lines: int, specification: ModelSpecification, column: Label
) -> MainEffect:
    """Merge adjacent levels by agglomerative clustering, until at most `max_lines` remain.

    Unordered levels are sorted by their effect first. MISSING_LEVEL is never merged.
    """
    levels, scores, sizes = effect.levels, effect.log_likelihoods, effect.level_sizes + 1e-9
    encoding, kind = specification.encoding, specification.kind_by_column[column]
    is_ordered = column in encoding.orders or kind != "categorical"
    has_missing_level = levels[-1] == MISSING_LEVEL and len(levels) > 1
    value_count = len(levels) - has_missing_level
    centered_scores = (scores[0] - scores.mean(axis=0))[:value_count]
    order = np.arange(value_count) if is_ordered else centered_scores.argsort()
    starts = np.arange(value_count)[:: value_count // 200 + 1]
    while len(starts) > 1:
        cluster_sizes = np.add.reduceat(sizes[order], starts)
        distances = np.ptp(
            np.diff(np.add.reduceat((scores * sizes)[:, order], starts, axis=1) / cluster_sizes),
            axis=0,
        )
        if len(starts) > max(max_lines - has_missing_level, 2):  # a damped Ward linkage
            left, right = cluster_sizes[:-1], cluster_sizes[1:]
            distances *= (right * left / (right + left)) ** 0.35
        elif distances.min() > 0.05 or len(starts) == 2:
            break
        starts = np.delete(starts, distances.argmin() + 1)
    clusters = [*np.split(order, starts[1:]), *np.arange(value_count, len(levels))[:, None]]
    bins = encoding.bins.get(column)
    return MainEffect(
        tuple(_format_cluster(indices, levels, bins, is_ordered) for indices in clusters),
        np.column_stack([np.average(scores[:, x], 1, sizes[x]) for x in clusters]),
        np.column_stack([effect.counts[:, indices].sum(axis=1) for indices in clusters]),
    )


def _format_cluster(indices: Array, levels: Labels, bins: Bins | None, is_ordered: bool) -> str:
    labels = [format_label(levels[index]) for index in indices]
    if len(labels) == 1:
        return labels[0]
    if bins:
        return Interval(bins.intervals[indices[0]].lower, bins.intervals[indices[-1]].upper).label
    if is_ordered:
        return f"{labels[0]} to {labels[-1]}"
    lines = wrap_labels(labels, 36)
    return lines[0] + " ..." * (len(lines) > 1)
