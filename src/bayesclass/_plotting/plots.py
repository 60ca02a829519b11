"""plot: dispatch from a public object to its matplotlib figure."""

from typing import Any

import numpy as np

from .._core.encoding import build_index_map
from .._core.errors import InputError
from .._evaluation.report import Report
from .._models.model import Model, unwrap_model
from .._scorecards.card import Card, get_card_data
from .._scorecards.card_data import CardData
from .._tables.table import Table, get_table_data
from .model_plots import draw_model
from .report_plots import draw_report
from .table_plots import (
    COLORS,
    MAX_PANELS,
    Canvas,
    draw_table,
    format_plot_label,
    format_truncation_note,
    get_series_style,
)


def plot(thing: Table | Model | Report, *, ax: Any = None) -> Any:
    """Draw a table, a model, an explanation or a report. It needs matplotlib.

    Parameters
    ----------
    thing : Table, Model or Report
        A table is a heat map with its decisions, unless bars or curves suit it better. A model is
        each column's distributions or, if tuned, its net effects. A report is its confusion table,
        calibration and ROC curves.
    ax : matplotlib Axes, optional
        The Axes to draw in. Multiple panels are drawn as its insets.

    Examples
    --------
    >>> plot(Table([[0.9, 0.2], [0.1, 0.8]])).axes[0].get_title()
    'Likelihoods P(x|j)'
    """
    if not isinstance(thing, Table | Model | Report):
        raise InputError(f"plot takes a Table, a Model or a Report, not {type(thing).__name__}.")
    if isinstance(thing, Model) and not (model := unwrap_model(thing, "plot").compiled).term_sets:
        raise InputError("No column of the model has an observed value, so there is no plot.")
    try:
        from matplotlib import pyplot
    except ImportError:
        raise ImportError("plot needs matplotlib: pip install matplotlib") from None
    # The first figure starts a notebook's backend, whose settings rc_context would undo.
    figure = pyplot.figure(layout="constrained") if ax is None else ax.figure
    with pyplot.rc_context({"text.usetex": False}), np.errstate(all="ignore"):
        canvas = Canvas(figure, ax)
        if isinstance(thing, Model):
            draw_model(model, canvas)
        elif isinstance(thing, Report):
            draw_report(thing, canvas)
        elif isinstance(thing, Card):
            _draw_card(get_card_data(thing), canvas)
        else:
            draw_table(get_table_data(thing), canvas)
    return figure


def _draw_card(card: CardData, canvas: Canvas) -> None:
    """Draw the points as bars, beside the risk of each total."""
    points, risks, group, _ = card
    rows = points.rows[: 5 * MAX_PANELS]
    points_ax, risk_ax = canvas.create_panels((5.0, max(1.2 + 0.24 * len(rows), 3.5)), 2, 2)
    column_index = build_index_map(dict.fromkeys(column for column, _ in rows))
    container = points_ax.barh(
        range(len(rows)),
        points.values[: len(rows), 0],
        color=[COLORS[column_index[column] % 2] for column, _ in rows],
    )
    points_ax.bar_label(container, padding=3)
    points_ax.set_yticks(
        range(len(rows)), [": ".join(format_plot_label(x, 24) for x in row) for row in rows]
    )
    points_ax.invert_yaxis()
    points_ax.margins(x=0.12, y=0.01)
    points_ax.set(
        xlabel="points",
        title=format_plot_label(points.presentation.title, 60)
        + format_truncation_note(len(rows), len(points), "rows"),
    )
    risk_ax.step(
        risks.rows,
        risks.values[:, risks.get_column_index(group)],
        where="post",
        marker=".",
        **get_series_style(0),
    )
    risk_ax.set(
        xlabel="total", ylabel=f"probability of {format_plot_label(group)}", title="Risk", ylim=0
    )
