"""Card: the public interface to a CardData.

A card is a table of points and a table of risks and nothing else, so its print, its CSV, its SQL
and Python give the same answer.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .._core.arrays import Array, Floats, Label, ignore_float_errors, is_observed
from .._core.errors import InputError, format_values
from .._core.formatting import format_count
from .._core.logistic_regression import detect_separation, fit_binary_logistic
from .._inputs.dataframe_adapters import get_pandas_index, get_shared_index
from .._inputs.dataset import build_dataset
from .._inputs.sources import open_data
from .._rendering.grids import Grid
from .._tables.table import Table, wrap_table
from .card_data import CardData, build_risk_table
from .card_formatting import build_card_grids, iter_card_csv_rows
from .sql import build_case_expression


class Card(Table):
    """A points card: a Table with a row for each (column, level), and the risk of each total.

    Make one with `scorecard` or `read_table`, and give it to `predict` as you would a model.

    Attributes
    ----------
    group : label
        The group whose odds the points raise.
    risks : Table
        Probabilities by total. A total takes the last row at or below it, or else the first.

    Examples
    --------
    >>> card = read_table('''finding,level,points
    ... age,<65,0
    ... age,>=65,1
    ...
    ... total,died,lived
    ... 0,1%,99%
    ... 1,5%,95%''', kind="card")
    >>> card.totals({"age": [40, 65]}).tolist(), predict(card, {"age": 70})[0]
    ([0.0, 1.0], {'died': 0.05, 'lived': 0.95})
    """

    _card: CardData

    def __init__(self, *_: Any, **__: Any) -> None:
        raise InputError("Make a Card with scorecard, or with read_table(source, kind='card').")

    @property
    def group(self) -> Label:
        return self._card.group

    @property
    def risks(self) -> Table:
        return wrap_table(self._card.risks)

    def totals(self, data: Any) -> Floats:
        """Return each case's total: NaN where a finding has no row, or a dict omits it."""
        return self._card.compute_totals(data)[0]

    @ignore_float_errors
    def recalibrated(self, data: Any, groups: Any) -> Card:
        """Return the same points, with risks from a logistic regression on these cases' totals."""
        card, source, group_labels = self._card, open_data(data), self._card.risks.columns
        get_shared_index(source.pandas_index, get_pandas_index(groups))
        dataset = build_dataset(
            source, source.read_columns(()), group_labels, groups=groups, weights=None
        )
        if unexpected := set(dataset.drop_zero_weights().groups.levels) - set(group_labels):
            raise InputError(
                f"groups: the card has {format_values(group_labels)}, and not "
                f"{format_values(unexpected)}."
            )
        totals = self.totals(source)
        is_positive = np.take(
            [x == card.group for x in dataset.groups.levels], dataset.groups.codes
        )
        totals, is_positive = totals[is_observed(totals)], is_positive[is_observed(totals)]
        intercept, slope = _fit_platt_scaling(totals, is_positive)
        risks = build_risk_table(
            dict(zip(self.rows, self.values[:, 0])), intercept, slope, card.group, group_labels
        )
        presentation = card.points.presentation._replace(
            notes=(f"The risks are from {format_count(len(totals), 'case')}, and their totals.",)
        )
        return wrap_card(
            card._replace(
                points=replace(card.points, presentation=presentation),
                risks=replace(risks, loss=card.risks.loss),
            )
        )

    def to_sql(self) -> str:
        """Return the total as a SQLite, DuckDB or PostgreSQL expression: NULL where it is NaN."""
        return "(" + ("\n+ ".join(map(build_case_expression, self._card.features)) or "0") + ")"

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Card)
            and self._card.binned_columns == other._card.binned_columns
            and self.risks == other.risks
            and super().__eq__(other)
        )

    __hash__ = Table.__hash__

    def _iter_csv_rows(self, decimal: str) -> Iterator[Sequence[Any]]:
        return iter_card_csv_rows(self._card, decimal)

    def _build_grids(self, digits: int, truncate: bool) -> list[Grid]:
        return build_card_grids(self._card, digits)


def wrap_card(data: CardData) -> Card:
    """Return the public Card for some data."""
    card = object.__new__(Card)
    vars(card).update(_data=data.points, _card=data)
    return card


def get_card_data(card: Card) -> CardData:
    return card._card


def _fit_platt_scaling(totals: Floats, is_positive: Array) -> tuple[float, float]:
    """Return the intercept and slope of a logistic regression of the outcome on the total."""
    positives, negatives = totals[is_positive], totals[~is_positive]
    has_both_groups = len(positives) and len(negatives)
    if not has_both_groups or (np.ptp(totals) and detect_separation(positives, negatives)):
        raise InputError(
            "These cases give no risks between 0 and 1: that takes both groups, with totals "
            "that overlap. Give more cases."
        )
    mean, scale = totals.mean(), totals.std() or 1.0
    features = np.array([np.ones(len(totals)), (totals - mean) / scale])
    intercept, slope = fit_binary_logistic(features, 0.0, is_positive, np.ones(len(totals)))
    return intercept - slope * mean / scale, slope / scale
