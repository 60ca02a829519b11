"""A model's class-conditional distributions or, if it is tuned, its net effects."""

from math import ceil
from typing import Any, cast

import numpy as np

from .._core.arrays import Floats, Label, Labels
from .._core.bins import Bins
from .._terms.additive_model import AdditiveModel
from .._terms.net_effects import compute_importances, compute_net_effects, compute_odds_ratios
from .._terms.term_set import MainEffect, Marginal
from .table_plots import (
    MAX_PANELS,
    MAX_SERIES,
    Canvas,
    draw_grouped_bars,
    format_plot_label,
    format_truncation_note,
    get_series_style,
    select_largest_indices,
)

_MAX_LEVELS = 12


def draw_model(model: AdditiveModel, canvas: Canvas) -> None:
    if model.is_tuned and (effects := compute_net_effects(model)):
        _draw_effects(model, effects, canvas)
    else:
        _draw_distributions(model, canvas)


def _draw_distributions(model: AdditiveModel, canvas: Canvas) -> None:
    """Draw a panel for each column, or for the most important if there are many."""
    locations = {name: (x, index) for x in model.term_sets for index, name in enumerate(x.columns)}
    names = [name for name in model.specification.columns if name in locations]
    if len(names) > MAX_PANELS:
        terms = [
            term
            for term in compute_importances(model, model.group_sizes / model.group_sizes.sum())
            if term not in model.empty_columns
        ]
        names = list(
            dict.fromkeys(
                name for term in terms for name in ([term] if term in locations else term)
            )
        )[:MAX_PANELS]
    axes = canvas.create_panels(
        (3.9, 2.8), len(names), 2 if len(names) == 4 else min(len(names), 3)
    )
    for name, ax in zip(names, axes):
        term_set, index = locations[name]
        points, probabilities, density = cast(Marginal, term_set.compute_marginal(index))
        if density is None:
            levels = select_largest_indices(probabilities.sum(axis=0), _MAX_LEVELS)
            handles = draw_grouped_bars(
                ax, [points[i] for i in levels], probabilities[:MAX_SERIES, levels]
            )
            ax.set(
                xlabel="probability",
                title=format_plot_label(name)
                + format_truncation_note(len(levels), len(points), "levels"),
            )
        else:
            handles = [
                ax.plot(points, y, **get_series_style(i))[0]
                for i, y in enumerate(density[:MAX_SERIES])
            ]
            ax.set(ylim=0, ylabel="density", title=format_plot_label(name))
    _add_legend(
        canvas,
        axes[0],
        handles,
        model.groups[:MAX_SERIES],
        title=format_truncation_note(len(names), len(locations), "columns")
        + format_truncation_note(len(handles), len(model.groups), "groups"),
    )


def _add_legend(
    canvas: Canvas, first_ax: Any, handles: list[Any], groups: Labels, title: str
) -> None:
    parent, location = (first_ax, "best") if canvas.ax else (canvas.figure, "outside right upper")
    parent.legend(handles, list(map(format_plot_label, groups)), loc=location, title=title.strip())


def _draw_effects(model: AdditiveModel, effects: dict[Label, MainEffect], canvas: Canvas) -> None:
    """Draw the most important columns' odds ratios against their values, on one log scale."""
    names = ([x for x in effects if effects[x].log_likelihoods.any()] or list(effects))[:MAX_PANELS]
    by_column = {name: compute_odds_ratios(model, effects[name].log_likelihoods) for name in names}
    max_ratio = max(np.exp(abs(np.log(ratios)).max()) for _, ratios in by_column.values())
    limit = 1.15 * max_ratio.clip(2, 1e6)
    axes = canvas.create_panels(
        (3.6, 2.9),
        len(names),
        2 if len(names) == 4 else min(len(names), 3 if len(names) < 10 else 4),
    )
    ticks = (2.0 if limit < 12 else 10.0 ** ceil(np.log10(limit) / 3.5)) ** np.arange(-3, 4)
    for name, ax in zip(names, axes):
        (groups, odds_ratios), bins = by_column[name], model.specification.encoding.bins.get(name)
        if model.specification.kind_by_column[name] == "categorical" or (bins and not bins.edges):
            handles = _draw_categorical_effect(ax, effects[name], odds_ratios)
        else:
            handles = _draw_numeric_effect(ax, effects[name], odds_ratios, bins)
        ax.axhline(1, color="grey", linewidth=0.6)
        ax.set(yscale="log", title=format_plot_label(name))
        ax.set_yticks(ticks, [f"\xd7{x:g}" if x >= 1 else f"\xf7{1 / x:g}" for x in ticks])
        ax.set_yticks([], minor=True)
        ax.set_ylim(1 / limit, limit)
    title = "odds of" + format_truncation_note(len(names), len(effects), "columns").replace(
        "showing ", ""
    )
    title += "\n(at the others' means)" if model.discriminant_columns else ""
    _add_legend(canvas, axes[0], handles, groups, title)


def _draw_categorical_effect(ax: Any, effect: MainEffect, odds_ratios: Floats) -> list[Any]:
    sizes = effect.level_sizes
    levels = select_largest_indices(sizes, _MAX_LEVELS)
    labels = [f"{format_plot_label(effect.levels[i], 14)} ({sizes[i]:,.0f})" for i in levels]
    rotation = 0 if sum(map(len, labels)) < 34 else 45 if len(labels) < 9 else 90
    ax.set_xticks(
        range(len(labels)),
        labels,
        rotation=rotation,
        size=8,
        ha="right" if rotation == 45 else "center",
    )
    ax.set_xlim(-0.5, len(labels) - 0.5)
    ax.set_xlabel(
        "level (cases)" + format_truncation_note(len(labels), len(sizes), "levels"), size=8
    )
    return [
        ax.plot(y[levels], "o", color=get_series_style(i)["color"])[0]
        for i, y in enumerate(odds_ratios)
    ]


def _draw_numeric_effect(
    ax: Any, effect: MainEffect, odds_ratios: Floats, bins: Bins | None
) -> list[Any]:
    """Draw a step function of the bins, or else a curve, with a rug of the deciles."""
    if bins is None:
        points = np.array(effect.levels, float)
        handles = [ax.plot(points, y, **get_series_style(i))[0] for i, y in enumerate(odds_ratios)]
    else:
        points = bins.midpoints
        edges = [points[0], *bins.cuts, points[-1]]
        handles = [
            ax.stairs(y[: len(points)], edges, baseline=None, linewidth=1.8, **get_series_style(i))
            for i, y in enumerate(odds_ratios)
        ]
    sizes = effect.level_sizes[: len(points)]
    deciles = np.interp(np.arange(1, 10) / 10 * sizes.sum(), sizes.cumsum() - sizes / 2, points)
    ax.plot(deciles, [0.03] * 9, "|", color="grey", transform=ax.get_xaxis_transform())
    if points[-1] > 20 * (scale := max(abs(deciles[4]), abs(points[0]))) > 0:  # a long right tail
        ax.set_xscale("symlog", linthresh=10 ** ceil(np.log10(scale)))
    else:
        ax.locator_params(axis="x", nbins=4)
    note = f"{sizes.sum() / 10:,.0f} cases between ticks"
    if len(effect.levels) > len(points):  # the last level is MISSING_LEVEL
        for series_index, odds_ratio in enumerate(odds_ratios[:, -1]):
            ax.axhline(
                odds_ratio,
                0.9,
                1,
                color=get_series_style(series_index)["color"],
                linestyle=":",
                linewidth=2,
            )
        note += f"; dotted: {effect.level_sizes[-1]:,.0f} blank"
    ax.set_xlabel(note, size=8)
    return handles
