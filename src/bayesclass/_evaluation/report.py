"""Report: the metrics that score and cross_validate return, and their text layout."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import isnan
from typing import Any

import numpy as np

from .._core.arrays import Floats, Label, ignore_float_errors, safe_divide
from .._core.errors import validate_non_negative
from .._core.formatting import format_label, format_probability
from .._decisions.table_data import make_summary_table
from .._inputs.columns import validate_distinct_labels
from .._inputs.sources import is_scalar
from .._rendering.grids import Grid, Printable
from .._rendering.table_formatting import build_grid, build_table_grids
from .._tables.table import Table, get_table_data, wrap_table
from .curves import (
    CALIBRATION_COLUMNS,
    compute_auc_interval,
    compute_threshold_counts,
    fit_calibration_line,
    sort_scores,
)
from .metrics import (
    BinaryConfusionCounts,
    GroupReweighting,
    IntervalEstimate,
    LabeledPredictions,
    compute_nan_mean,
    compute_rate_intervals,
    drop_nan_predictions,
)

_MAX_INTERVAL_COLUMNS = 3  # the number of groups whose intervals fit on one line


@dataclass(frozen=True, eq=False, repr=False)
class Report(Printable):
    """Metrics of decisions and probabilities against the true groups.

    Attributes
    ----------
    confusion : Table
        Counts: rows are true groups, columns are decisions.
    accuracy, accuracy_interval, kappa
        The proportion of correct decisions, its 95% Wilson interval, and Cohen's kappa. Like every
        metric that requires a predicted group, they are NaN if no action is a group.
    log_loss, brier : float
    mean_cost : float
        Per case, in the loss's units, or else in those of the normalized cost (equal by default).
    predictions : Table
        Probabilities, a row per case.

    Examples
    --------
    >>> table = Table([[0.9, 0.1], [0.6, 0.4]], columns=["a", "b"], kind="posterior")
    >>> score(table, ["a", "b"]).confusion["b"]
    {'a': 1.0, 'b': 0.0}
    """

    confusion: Table
    accuracy: float
    accuracy_interval: tuple[float, float]
    kappa: float
    log_loss: float
    brier: float
    mean_cost: float
    predictions: Table

    # Internal state, from which the other metrics are computed lazily.
    repeat_predictions: tuple[LabeledPredictions, ...]  # posterior probabilities, one per repeat
    one_vs_rest_counts: tuple[BinaryConfusionCounts, ...]
    reweighting: GroupReweighting
    title: str
    notes: tuple[str, ...]
    cost_label: str  # the printed label of `mean_cost`; empty without a cost or a loss
    # Predicts again with merged folds, if the folds have too few pairs for the AUC.
    predict_merged_folds: Callable[[], LabeledPredictions] | None = None

    @property
    def by_group(self) -> Table:
        """Each group's one-vs-rest sensitivity, specificity, ppv, npv, lr+, lr- and auc."""
        return self._build_group_table(
            self._group_metrics, "estimate", "Each group against the rest"
        )

    @property
    def low(self) -> Table:
        """The lower 95% confidence bound of each metric in `by_group`."""
        return self._build_group_table(self._group_metrics, "low", "Lower 95% bounds")

    @property
    def high(self) -> Table:
        """The upper 95% confidence bound of each metric in `by_group`."""
        return self._build_group_table(self._group_metrics, "high", "Upper 95% bounds")

    @property
    def auc(self) -> float:
        """The macro average of the groups' one-vs-rest areas under the ROC curve."""
        return float(compute_nan_mean(self._group_metrics["auc"].estimate))

    @cached_property
    @ignore_float_errors
    def calibration(self) -> Table:
        """Each group's `slope` and `intercept`, their 95% intervals, and `observed/expected`."""
        values = self._evaluate_by_group(
            fit_calibration_line, self.repeat_predictions, len(CALIBRATION_COLUMNS)
        )
        return wrap_table(
            make_summary_table(
                "Calibration (a slope of 1 and an intercept of 0 are perfect)",
                values,
                self.predictions.columns,
                CALIBRATION_COLUMNS,
                "rates",
            )
        )

    @cached_property
    def ranking_predictions(self) -> tuple[LabeledPredictions, ...]:
        """The predictions from which the AUC and the ROC curves are computed."""
        return (
            self.repeat_predictions
            if self.predict_merged_folds is None
            else (self.predict_merged_folds(),)
        )

    @ignore_float_errors
    def thresholds(self, group: Label, at: float | Iterable[float] | None = None) -> Table:
        """Return the rates and net benefit of acting when P(`group`) is at least each threshold.

        The net benefit is that of decision curve analysis (Vickers and Elkin, 2006). `at` holds
        the thresholds; the default is 0.01, 0.02, ..., 0.99.
        """
        group_index = self.repeat_predictions[0].table.get_column_index(group)
        requested = np.arange(1, 100) / 100 if at is None else at
        rows = validate_distinct_labels([requested] if is_scalar(requested) else requested, "at")
        thresholds = np.array([validate_non_negative(threshold, "at", 1.0) for threshold in rows])
        repeat_counts = [
            compute_threshold_counts(
                sort_scores(repeat._replace(folds=None), self.reweighting, group_index), thresholds
            )
            for repeat in self.repeat_predictions
        ]
        counts = BinaryConfusionCounts(*np.mean(repeat_counts, axis=0))
        sizes = self.reweighting.compute_reweighted_sizes()
        # Without false positives the harm is zero, even at the infinite odds of a threshold of 1.
        harm = np.where(
            counts.false_positives > 0, counts.false_positives * thresholds / (1 - thresholds), 0.0
        )
        metrics = counts.compute_rates() | {
            "net benefit": (counts.true_positives - harm) / sizes.sum()
        }
        table = make_summary_table(
            f"Acting when the probability of {format_label(self.confusion.rows[group_index])} "
            "is at least",
            np.transpose(list(metrics.values())),
            rows,
            metrics,
            "thresholds",
        )
        return wrap_table(
            replace(
                table,
                presentation=table.presentation._replace(
                    prevalence=float(sizes[group_index] / sizes.sum())
                ),
            )
        )

    @cached_property
    @ignore_float_errors
    def _group_metrics(self) -> dict[str, IntervalEstimate]:
        """The columns of `by_group`. They are lazy because the AUC needs a sort per group."""
        repeat_rates = [
            compute_rate_intervals(counts, self.reweighting) for counts in self.one_vs_rest_counts
        ]
        metrics = {
            name: IntervalEstimate(*compute_nan_mean([rates[name] for rates in repeat_rates]))
            for name in repeat_rates[0]
        }
        is_binary = len(self.reweighting.sizes) == 2  # both groups then have the same AUC
        aucs = self._evaluate_by_group(
            compute_auc_interval, self.ranking_predictions, 3, start_index=int(is_binary)
        )
        return metrics | {"auc": IntervalEstimate(*(aucs[[1, 1]] if is_binary else aucs).T)}

    def _evaluate_by_group(
        self,
        metric: Callable[[LabeledPredictions, GroupReweighting, int], Any],  # of a group index
        repeats: Sequence[LabeledPredictions],
        value_count: int,
        start_index: int = 0,
    ) -> Floats:
        """Return the mean of `metric` over `repeats`, (groups, value_count).

        Groups without cases, and those before `start_index`, are NaN.
        """
        values = np.full((len(repeats), len(self.reweighting.sizes), value_count), np.nan)
        for repeat_values, repeat in zip(values, repeats):
            predictions, reweighting = drop_nan_predictions(repeat, self.reweighting)
            sizes = reweighting.compute_reweighted_sizes()
            for group_index in (start_index + np.flatnonzero(sizes[start_index:])).tolist():
                repeat_values[group_index] = metric(predictions, reweighting, group_index)
        return compute_nan_mean(values)

    def _build_group_table(
        self, metrics: dict[str, IntervalEstimate], field_name: str, title: str
    ) -> Table:
        """Return one field of each metric's `IntervalEstimate`, with a row per group."""
        values = np.array([getattr(metric, field_name) for metric in metrics.values()])
        return wrap_table(
            make_summary_table(title, values.T, self.predictions.columns, metrics, "rates")
        )

    def _build_grids(self, digits: int, truncate: bool) -> list[Grid]:
        has_accuracy = not isnan(self.accuracy)
        low, high = (format_probability(bound, digits) for bound in self.accuracy_interval)
        rows = [
            ("accuracy", self.accuracy, f"95% interval {low} to {high}"),
            ("kappa", self.kappa, "0 is chance, 1 is perfect"),
            ("AUC", self.auc, "0.5 is chance, 1 is perfect"),
            ("log-loss", self.log_loss, "0 is perfect"),
            ("Brier score", self.brier, "0 is perfect"),
        ][0 if has_accuracy else 2 :]
        if self.cost_label:
            rows.append((self.cost_label, self.mean_cost, "per case"))
        body = [(name, format_probability(value, digits), note) for name, value, note in rows]
        tables = [get_table_data(self.confusion)]
        if not has_accuracy:
            rates = safe_divide(self.confusion.values, self.reweighting.sizes[:, None], np.nan)
            tables.append(
                make_summary_table(
                    "Each group's share under each action",
                    rates,
                    self.confusion,
                    self.confusion.columns,
                    "rates",
                )
            )
        metrics = self._group_metrics if has_accuracy else {"auc": self._group_metrics["auc"]}
        return [
            Grid(self.title, (), body, self.notes, has_trailing_label=True),
            *build_table_grids(tables, digits, truncate),
            self._build_metrics_grid(metrics, digits, truncate),
        ]

    def _build_metrics_grid(
        self, metrics: dict[str, IntervalEstimate], digits: int, truncate: bool
    ) -> Grid:
        """Return a column per group with intervals or, for many groups, a row per group without."""
        if len(self.predictions.columns) > _MAX_INTERVAL_COLUMNS:
            table = self._build_group_table(metrics, "estimate", "Each group against the rest")
            grid = build_grid(get_table_data(table), digits, truncate)
            return grid._replace(
                notes=["See .low and .high for bounds, and .calibration", *grid.notes]
            )
        calibration_metrics = {
            f"calibration {name}": IntervalEstimate(
                *(self.calibration.column(name + suffix) for suffix in ("", " low", " high"))
            )
            for name in ("slope", "intercept")
        }
        body = []
        for name, metric in (metrics | calibration_metrics).items():
            cells = [
                [format_probability(value, digits) for value in interval]
                for interval in zip(*metric)
            ]
            body.append([name, *(f"{value} ({low} to {high})" for value, low, high in cells)])
        return Grid(
            "Each group against the rest, with 95% bounds",
            [["", *map(format_label, self.predictions.columns)]],
            body,
        )
