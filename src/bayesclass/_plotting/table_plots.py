"""Plots of tables (heat maps, bars and curves), and the layout and styles that all plots use."""

from collections.abc import Sequence
from math import ceil
from typing import Any, NamedTuple

import numpy as np

from .._core.arrays import Array, Floats, Label, Labels, safe_divide
from .._core.formatting import format_label, format_number
from .._core.sign_patterns import is_sign_pattern
from .._decisions.table_data import DECISION_KINDS, TableData
from .._rendering.table_formatting import format_table

# The Okabe-Ito colorblind-safe palette. Further series reuse it with another line style or hatch.
COLORS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#555555", "#F0E442")
_LINE_STYLES, _HATCHES = ("-", "--", ":"), ("", "///", "...")
MAX_SERIES, MAX_PANELS = 24, 12
_MAX_HEAT_MAP_ROWS = 40
# The most groups for which a confusion matrix has cell annotations, tick labels and cells.
_MAX_ANNOTATED_GROUPS, _MAX_LABELED_GROUPS, _MAX_DRAWN_GROUPS = 16, 120, 1000


class Canvas(NamedTuple):
    """A matplotlib figure, and the Axes that the user passed as `ax`, or None."""

    figure: Any
    ax: Any

    def create_panels(
        self, panel_size: tuple[float, float], panel_count: int = 1, column_count: int = 1
    ) -> list[Any]:
        """Create a grid of Axes: subplots of about `panel_size` inches, or else insets of `ax`."""
        row_count = ceil(panel_count / column_count)
        if self.ax is None:
            self.figure.set_size_inches(panel_size[0] * column_count, panel_size[1] * row_count)
            return [
                self.figure.add_subplot(row_count, column_count, index + 1)
                for index in range(panel_count)
            ]
        if panel_count == 1:
            return [self.ax]
        self.ax.set_axis_off()
        lower_left_corners = [
            (index % column_count / column_count, 1 - (index // column_count + 1) / row_count)
            for index in range(panel_count)
        ]
        inset_size = 0.8 / column_count, 0.72 / row_count
        return [
            self.ax.inset_axes((x + 0.16 / column_count, y + 0.14 / row_count, *inset_size))
            for x, y in lower_left_corners
        ]


def format_plot_label(label: Label, max_length: int = 32) -> str:
    """Format a label, truncated to `max_length`, with `$` escaped to disable mathtext."""
    text = format_label(label)
    return (text if len(text) <= max_length else text[: max_length - 3] + "...").replace("$", r"\$")


def format_truncation_note(count: int, total_count: int, noun: str) -> str:
    """Return a truncation note to append to a title, or "" if nothing is omitted."""
    return f"\n(showing {count} of {total_count:,} {noun})" if count < total_count else ""


def get_series_style(series_index: int) -> dict[str, str]:
    """Return the color and line style of a series, as matplotlib keyword arguments."""
    return {
        "color": COLORS[series_index % len(COLORS)],
        "linestyle": _LINE_STYLES[series_index // len(COLORS)],
    }


def select_largest_indices(values: Floats, count: int) -> Array:
    """Return the indices of the `count` largest values, in ascending order of index."""
    return np.sort(np.argsort(-values, kind="stable")[:count])


def draw_grouped_bars(ax: Any, labels: Sequence[Label], values: Floats) -> list[Any]:
    """Draw `values`, (groups, labels), as grouped horizontal bars; return a container per group."""
    height, containers = 0.8 / len(values), []
    for group_index, widths in enumerate(values):
        positions = np.arange(len(labels)) + (group_index + 0.5) * height - 0.4
        containers.append(
            ax.barh(
                positions,
                widths,
                height,
                color=get_series_style(group_index)["color"],
                hatch=_HATCHES[group_index // len(COLORS)],
            )
        )
    ax.set_yticks(range(len(labels)), [format_plot_label(label) for label in labels])
    ax.set_ylim(len(labels) - 0.5, -0.5)
    return containers


def draw_table(table: TableData, canvas: Canvas) -> None:
    """Draw the plot that suits the table's view and columns; the default is a heat map."""
    row_count, column_count = table.values.shape
    view, prevalence = table.presentation.view, table.presentation.prevalence
    if view == "evidence":
        row_count = min(int(table.values.any(axis=1).sum()), 2 * MAX_PANELS)
        _draw_contributions(
            table, *canvas.create_panels((7.5, 1.6 + 0.17 * row_count * min(column_count, 4)))
        )
    elif view == "thresholds" and prevalence is not None and row_count:
        _draw_decision_curve(table, prevalence, *canvas.create_panels((6.5, 4.2)))
    elif view == "confusion" and row_count:
        draw_confusion_matrix(table, *canvas.create_panels(compute_confusion_figure_size(table)))
    elif view == "frequencies" and row_count:
        height = 1.4 + 0.3 * min(row_count, MAX_PANELS) * min(column_count, len(COLORS))
        _draw_frequencies(table, *canvas.create_panels((7.0, height)))
    elif row_count and column_count > MAX_PANELS and _are_rates(table.columns):
        _draw_rate_curves(table, *canvas.create_panels((6.5, 4.0)))
    else:
        width = 3.8 + 0.9 * min(column_count, MAX_SERIES)
        height = 1.7 + 0.36 * min(row_count, _MAX_HEAT_MAP_ROWS)
        _draw_heat_map(table, *canvas.create_panels((width, height)))


def _are_rates(columns: Labels) -> bool:
    """Return whether the labels are values of a continuous parameter: numbers, not all integers."""
    return all(isinstance(x, int | float) for x in columns) and any(x % 1 for x in columns)


def _format_title(table: TableData) -> str:
    return format_plot_label(format_table(table.take_rows([]), 3).title, 120).replace("; ", ";\n")


def _draw_heat_map(table: TableData, ax: Any) -> None:
    """Draw an annotated heat map, with any decisions on a secondary y-axis."""
    head = table.take_rows(range(min(len(table), _MAX_HEAT_MAP_ROWS)))
    formatted, values = format_table(head, 3), head.values[:, :MAX_SERIES]
    intensities = np.where(np.isfinite(values), abs(values), 0.0)
    if table.kind not in DECISION_KINDS:
        has_mixed_units = table.kind == "summary" and not table.provenance.part_names
        intensities = safe_divide(
            intensities, intensities.max(axis=0 if has_mixed_units else None, initial=0)
        )
    if len(values):
        ax.imshow(intensities, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    for (row, column), intensity in np.ndenumerate(intensities):
        _draw_cell_text(
            ax,
            row,
            column,
            formatted.numbers[row][column],
            intensity,
            weight="bold" if column in formatted.best_columns[row] else "normal",
        )
    column_labels = [format_plot_label(label, 18) for label in table.columns[:MAX_SERIES]]
    tick_labels = [
        "\n".join([label, *(f"{row[0]} {row[index + 1]}" for row in formatted.header_rows)])
        for index, label in enumerate(column_labels)
    ]
    rotation = {"rotation": 30, "ha": "right"} if max(map(len, column_labels)) > 11 else {}
    font = {"family": "monospace", "size": 13} if all(map(is_sign_pattern, head.rows)) else {}
    ax.set_xticks(range(len(tick_labels)), tick_labels, **rotation)
    ax.set_yticks(range(len(values)), [format_plot_label(label, 48) for label in head.rows], **font)
    ax.tick_params(length=0)
    if formatted.decisions:
        decision_axis = ax.secondary_yaxis("right")
        decision_axis.set_ticks(
            range(len(values)), list(map(format_plot_label, formatted.decisions)), weight="bold"
        )
        decision_axis.set_ylabel("decision")
        decision_axis.tick_params(length=0)
    ax.set(
        ylabel=format_plot_label(
            tuple(name for name in table.provenance.part_names if name != ""), 60
        ),
        title=_format_title(table)
        + format_truncation_note(len(values), len(table), "rows")
        + format_truncation_note(len(tick_labels), len(table.columns), "columns"),
    )


def _draw_cell_text(ax: Any, row: int, column: int, text: str, intensity: Any, **font: Any) -> None:
    """Write `text` in a cell, in a color that contrasts with the cell's `intensity` (0 to 1)."""
    ax.text(
        column,
        row,
        text,
        color="white" if intensity > 0.6 else "black",
        ha="center",
        va="center",
        **font,
    )


def compute_confusion_figure_size(table: TableData) -> tuple[float, float]:
    """Return the (width, height), in inches, at which a confusion matrix's labels are legible."""
    height = min(max(3.0 + 0.11 * len(table.columns), 4.2), 3.0 + 0.11 * _MAX_LABELED_GROUPS)
    return height + 0.6, height


def draw_confusion_matrix(table: TableData, ax: Any) -> None:
    """Draw a confusion matrix. Colors are row-normalized, so a rare group's errors are visible."""
    counts = table.values[:_MAX_DRAWN_GROUPS, :_MAX_DRAWN_GROUPS]
    proportions = safe_divide(counts, table.values[:_MAX_DRAWN_GROUPS].sum(axis=1, keepdims=True))
    is_annotated = max(counts.shape) <= _MAX_ANNOTATED_GROUPS
    # Without annotations, a square-root scale keeps the few errors of a good model visible.
    intensities = proportions if is_annotated else np.sqrt(proportions)
    image = ax.imshow(intensities, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    font_size = 10 if max(counts.shape) <= 8 else 7
    if is_annotated:
        for (row, column), count in np.ndenumerate(counts):
            _draw_cell_text(
                ax,
                row,
                column,
                format_number(count, 1, count % 1 == 0),
                intensities[row, column],
                size=font_size,
            )
    else:
        colorbar = ax.figure.colorbar(image, ax=ax, label="share of the true group", shrink=0.5)
        colorbar.set_ticks(
            np.sqrt([0, 0.05, 0.2, 0.5, 1]), labels=["0", "5%", "20%", "50%", "100%"]
        )
    if max(counts.shape) <= _MAX_LABELED_GROUPS:
        labels = [
            format_plot_label("no answer" if label is None else label, 24)
            for label in table.columns
        ]
        ax.set_xticks(
            range(len(labels)),
            labels,
            size=font_size,
            rotation=90 if sum(map(len, labels)) > 36 else 0,
        )
        ax.set_yticks(
            range(len(counts)), [format_plot_label(row, 24) for row in table.rows], size=font_size
        )
        ax.tick_params(length=0)
    ax.set(
        xlabel="decision",
        ylabel="true group",
        title="Confusion" + format_truncation_note(len(counts), len(table), "groups"),
    )


def _draw_frequencies(table: TableData, ax: Any) -> None:
    """Draw expected counts as grouped bars."""
    values = table.values[:MAX_PANELS, : len(COLORS)]
    containers = draw_grouped_bars(ax, table.rows[:MAX_PANELS], values.T)
    for container, counts in zip(containers, values.T.tolist()):
        ax.bar_label(
            container, [format_number(x, 1, x >= 10 or x % 1 < 1e-9) for x in counts], padding=3
        )
    ax.margins(x=0.12)
    ax.legend(
        containers,
        list(map(format_plot_label, table.columns[: len(containers)])),
        loc="upper left",
        bbox_to_anchor=(1, 1),
    )
    ax.set(
        xlabel="cases",
        title=_format_title(table)
        + format_truncation_note(len(values), len(table), "rows")
        + format_truncation_note(len(containers), len(table.columns), "groups"),
    )


def _draw_rate_curves(table: TableData, ax: Any) -> None:
    """Draw each row against the numeric column labels, with a marker at its maximum."""
    order = np.argsort(table.columns)
    rates, lines, labels = np.array(table.columns, float)[order], [], []
    rows = table.rows[: len(COLORS)]
    for series_index, (row, values) in enumerate(zip(rows, table.values[:, order])):
        peak_index = np.fmax(values, 0.0).argmax()
        lines += ax.plot(
            rates, values, marker="o", markevery=[peak_index], **get_series_style(series_index)
        )
        labels.append(f"{format_plot_label(row)}: peak at {rates[peak_index]:g}")
    if table.prior is not None:
        lines += ax.plot(rates, table.prior[order], ":", color="grey")
        labels.append("prior")
    ax.legend(lines, labels)
    ax.set(
        ylim=0,
        xlabel="rate",
        title=_format_title(table) + format_truncation_note(len(rows), len(table), "rows"),
    )


def _draw_decision_curve(table: TableData, prevalence: float, ax: Any) -> None:
    """Draw net benefit by threshold: decision curve analysis (Vickers and Elkin, 2006)."""
    order = np.argsort(table.rows)
    thresholds, net_benefit = np.array(table.rows, float)[order], table.values[order, -1]
    ax.plot(
        thresholds,
        net_benefit,
        marker="o" if len(thresholds) < 10 else "",
        label="act on the probability",
        **get_series_style(0),
    )
    treat_all_net_benefit = prevalence - (1 - prevalence) * thresholds / (1 - thresholds)
    ax.plot(thresholds, treat_all_net_benefit, "--", color="grey", label="act on everyone")
    ax.axhline(0, color="black", linewidth=0.8, label="act on no one")
    ax.set(
        ylim=(-0.25 * (prevalence or 1), 1.1 * (prevalence or 1)),
        xlabel="threshold",
        ylabel="net benefit",
        title=f"{_format_title(table)}\nthe threshold",
    )
    ax.legend()


def _draw_contributions(table: TableData, ax: Any) -> None:
    """Draw a case's largest contributions from `explain`, for the four most probable groups.

    Each row is centered on the mean of its finite values. Row 0, the prior, is always drawn.
    """
    top_groups = select_largest_indices(table.values.sum(axis=0), 4)
    values = table.values[:, top_groups]
    is_finite = np.isfinite(values)
    row_means = safe_divide(np.where(is_finite, values, 0).sum(axis=1), is_finite.sum(axis=1))
    values = values - row_means[:, None]
    top_rows = 1 + np.argsort(-abs(values[1:]).max(axis=1), kind="stable")[: 2 * MAX_PANELS - 1]
    rows = [0, *(row for row in top_rows.tolist() if values[row].any())]
    containers = draw_grouped_bars(
        ax, [table.rows[row] for row in rows], np.where(is_finite, values, 0.0)[rows].T
    )
    for group_index, container in enumerate(containers):
        ax.bar_label(
            container,
            ["" if is_finite[row, group_index] else " rules it out" for row in rows],
            size=8,
        )
    ax.axvline(0, color="grey", linewidth=0.8)
    nonzero_row_count = 1 + int(values[1:].any(axis=1).sum())
    ax.set(
        xlabel="against  \u2194  for   (natural log, relative to the groups' average)",
        title="Evidence about this case"
        + format_truncation_note(len(rows), nonzero_row_count, "rows")
        + format_truncation_note(len(top_groups), len(table.columns), "groups"),
    )
    ax.legend(
        containers,
        [format_plot_label(table.columns[index]) for index in top_groups],
        loc="upper left",
        bbox_to_anchor=(1, 1),
    )
