"""A Report's confusion matrix, calibration curves and ROC curves."""

from typing import Any

import numpy as np

from .._core.confidence_intervals import compute_wilson_interval
from .._core.formatting import format_number
from .._evaluation.curves import compute_calibration_bins, compute_roc_curve, sort_scores
from .._evaluation.metrics import drop_nan_predictions
from .._evaluation.report import Report
from .._tables.table import get_table_data
from .table_plots import (
    COLORS,
    Canvas,
    compute_confusion_figure_size,
    draw_confusion_matrix,
    format_plot_label,
    format_truncation_note,
    get_series_style,
)


def draw_report(report: Report, canvas: Canvas) -> None:
    """Draw the three panels. Curves are for the minority of two groups, or else the largest."""
    confusion = get_table_data(report.confusion)
    width, height = compute_confusion_figure_size(confusion)
    if canvas.ax is None and height > 5:
        canvas.figure.set_size_inches(width + 4.5, max(height, 8.0))
        grid = canvas.figure.add_gridspec(2, 2, width_ratios=[width, 4.5])
        axes = list(map(canvas.figure.add_subplot, (grid[:, 0], grid[0, 1], grid[1, 1])))
    else:
        axes = canvas.create_panels((4.4, 4.2), 3, 3)
    draw_confusion_matrix(confusion, axes[0])

    _, reweighting = drop_nan_predictions(report.repeat_predictions[0], report.reweighting)
    sizes = reweighting.compute_reweighted_sizes()
    groups = report.predictions.columns
    by_size = [index for index in np.argsort(-sizes, kind="stable").tolist() if sizes[index]]
    indices = by_size[-1:] if len(groups) == 2 else sorted(by_size[: len(COLORS)])
    labels = {index: format_plot_label(groups[index]) for index in indices}
    suffix = format_truncation_note(len(indices), len(groups), "groups")
    if len(groups) == 2 and indices:
        suffix = f" of {labels[indices[0]]}"
    for ax, title, draw in zip(
        axes[1:], ("Calibration", "ROC curve"), (_draw_calibration, _draw_roc)
    ):
        ax.plot([0, 1], [0, 1], "--", color="grey", linewidth=0.8)
        ax.set_title(title + suffix)
        draw(ax, report, labels)


def _draw_calibration(ax: Any, report: Report, labels: dict[int, str]) -> None:
    """Draw a reliability diagram of the pooled folds, with Wilson intervals."""
    predictions, reweighting = drop_nan_predictions(
        report.repeat_predictions[0]._replace(folds=None), report.reweighting
    )
    lines, limit = [], 0.0
    for series_index, group in enumerate(labels):
        scores, style = sort_scores(predictions, reweighting, group), get_series_style(series_index)
        predicted, observed, sizes = compute_calibration_bins(
            scores, reweighting.compute_effective_size()
        )
        low, high = compute_wilson_interval(observed, sizes)
        lines += ax.plot(predicted, observed, marker="o", markersize=4, **style)
        ax.vlines(predicted, low, high, style["color"], linewidth=0.8)
        limit = max(limit, predicted.max(), high.max())
    limits = -0.03 * (limit or 1), 1.05 * (limit or 1)
    ax.set(
        xlim=limits, ylim=limits, xlabel="probability given", ylabel="share true, with 95% bounds"
    )
    ax.legend(lines, labels.values(), fontsize=8)


def _draw_roc(ax: Any, report: Report, labels: dict[int, str]) -> None:
    predictions, reweighting = drop_nan_predictions(
        report.ranking_predictions[0], report.reweighting
    )
    areas, lines = report.by_group.column("auc"), []
    for series_index, group in enumerate(labels):
        lines += ax.plot(
            *compute_roc_curve(sort_scores(predictions, reweighting, group)),
            **get_series_style(series_index),
        )
    ax.set(xlabel="1 - specificity", ylabel="sensitivity")
    ax.legend(
        lines,
        [f"{label} (AUC {format_number(areas[i], 2)})" for i, label in labels.items()],
        fontsize=8,
    )
