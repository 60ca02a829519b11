"""CardData: a card's table of points and table of risks, and the features that score cases."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from itertools import groupby
from math import isnan
from typing import Any, NamedTuple

import numpy as np

from .._core.arrays import Floats, Label, Labels, apply_softmax
from .._core.bins import Interval, assign_bins
from .._core.encoding import convert_integral_floats
from .._core.errors import InputError
from .._core.formatting import format_label
from .._decisions.decision_rule import Loss, build_decision_rule
from .._decisions.table_data import Presentation, Provenance, RowLabels, TableData
from .._inputs.prediction_data import read_prediction_data
from .._models.prediction import warn_all_missing
from .feature_points import FeaturePoints

type Points = Mapping[Labels, float]  # by (column, level)
type Intervals = Mapping[Label, Mapping[Label, Interval]]  # by binned column, then by level

_MAX_TOTALS = 100


class CardData(NamedTuple):
    points: TableData
    risks: TableData
    group: Label  # whose odds the points increase
    features: tuple[FeaturePoints, ...]

    @property
    def binned_columns(self) -> Labels:
        return tuple(feature.column for feature in self.features if feature.bins is not None)

    def compute_totals(self, data: Any) -> tuple[Floats, RowLabels]:
        """Return each case's total, and the cases' row labels."""
        frame, row_labels = read_prediction_data(data, tuple(x.column for x in self.features), None)
        totals = np.zeros(frame.row_count)
        for feature, column in zip(self.features, frame.get_columns()):
            totals += feature.score_column(frame, column)
            if feature.column in frame.absent_masks:
                totals[frame.absent_masks[feature.column]] = np.nan
        scored_if_missing = (x.column for x in self.features if not isnan(x.missing_points))
        warn_all_missing(frame, tuple(scored_if_missing))
        return totals, row_labels

    def predict_risks(self, data: Any, prior: Any, cost: Any, loss: Any) -> TableData:
        """Return each case's row of the risk table or, without data, the risk table itself."""
        if not (isinstance(prior, str) and prior == "observed"):
            raise InputError(
                "prior: a card's risks are fixed. For another population use "
                "card.recalibrated(data, groups), or give scorecard the prior."
            )
        risks = self.risks
        if cost is not None or loss is not None:
            risks = apply_loss(risks, cost, loss)
        if data is None:
            return risks
        totals, row_labels = self.compute_totals(data)
        risk_rows = assign_bins(totals, np.subtract(risks.row_labels[1:], 1e-9))
        return risks.gather_rows(
            risk_rows,
            row_labels,
            Provenance(has_pandas_index=not isinstance(row_labels, range)),
            "predictions",
        )


def build_card_data(
    points: Points, intervals: Intervals, group: Label, risks: TableData, notes: tuple[str, ...]
) -> CardData:
    """Build a card, with each column's rows adjacent. Columns in `intervals` are binned."""
    points_by_column: dict[Label, dict[Label, float]] = defaultdict(dict)
    for (column, level), level_points in points.items():
        points_by_column[column][level] = level_points
    features = tuple(
        FeaturePoints.from_intervals(column, points_by_level, intervals[column])
        if column in intervals
        else FeaturePoints.from_levels(column, points_by_level)
        for column, points_by_level in points_by_column.items()
    )
    rows = tuple((column, level) for column, levels in points_by_column.items() for level in levels)
    points_table = TableData(
        np.array([points[row] for row in rows], float).reshape(-1, 1),
        rows,
        ("points",),
        "summary",
        Provenance(part_names=("finding", "level")),
        Presentation(f"Points for {format_label(group)}", notes=notes),
    )
    return CardData(points_table, risks, group, features)


def build_risk_table(
    points: Points, intercept: float, slope: float, group: Label, groups: Labels
) -> TableData:
    """Tabulate log-odds(group) = intercept + slope * total.

    There is a row for each attainable total, or for evenly spaced totals if those are too many.
    """
    totals = np.zeros(1)
    for _, column_rows in groupby(points.items(), lambda row: row[0][0]):
        totals = np.unique(np.add.outer(totals, [value for _, value in column_rows]).round(9))
        if len(totals) > 100_000:
            totals = np.linspace(totals[0], totals[-1], 1000)
    if len(totals) > _MAX_TOTALS:
        totals = np.linspace(totals[0], totals[-1], _MAX_TOTALS).round(
            decimals=0 if np.ptp(totals) >= _MAX_TOTALS - 1 else 3
        )
    probabilities, _ = apply_softmax(
        np.outer([name == group for name in groups], intercept + slope * totals), np.zeros(2)
    )
    return TableData(
        probabilities.T,
        convert_integral_floats(totals.tolist()),
        groups,
        "posterior",
        Provenance(part_names=("total",)),
    )


def apply_loss(risks: TableData, cost: Any, loss: Any) -> TableData:
    """Attach a loss, or the loss equivalent to a cost, so that the risks stay probabilities."""
    rule = build_decision_rule(
        risks.columns, None, "equal", cost, loss, risks.provenance.is_order_specified
    )
    return replace(
        risks, loss=rule.loss if cost is None else Loss(risks.columns, rule.build_loss_matrix())
    )
