"""Conversion of a model to points by `scorecard`."""

import io
import json
import re

import numpy as np
import pytest
from support import SAVED_DIRECTORY, assert_close, raises_input_error, read_card

import bayesclass as bc


def sum_group_points(card, case):
    return sum((np.array(list(card[item].values())) for item in case.items()), card.values[0])


def test_scorecard_is_compact_calibrated_and_has_integer_cuts(admissions, card):
    points_by_column = {
        name: {level: card[name, level]["points"] for column, level in card if column == name}
        for name, _ in card
    }
    assert set(points_by_column) == {"age", "lactate", "emergency", "unit"}
    assert [min(level_points.values()) for level_points in points_by_column.values()] == [0] * 4
    assert card.values.max() == 10
    assert all(
        re.fullmatch(r"(\d+ to )?[<>=]+\d+|\(blank\)", level) for level in points_by_column["age"]
    )
    age_points = [points for level, points in points_by_column["age"].items() if level != "(blank)"]
    assert age_points == sorted(age_points)
    assert 0 < points_by_column["age"]["(blank)"] < max(age_points)
    assert points_by_column["lactate"]["(blank)"] == 0
    assert "(other)" in points_by_column["unit"]
    report = bc.score(bc.predict(card, admissions), admissions["end"])
    assert_close(report.calibration.values[0, :2], [1, 0], 0.12)
    assert len(str(card).splitlines()) < 60


def test_scorecard_applies_cost_and_limits_risk_table_size(admissions, card):
    model, cost = bc.tune(admissions, "end", card=5), {"died": 9, "lived": 1}
    cost_adjusted_card = bc.scorecard(model, "died", cost=cost)
    expected = np.where(bc.predict(card, admissions).column("died") > 0.1, "died", "lived")
    for table in (
        bc.predict(read_card(cost_adjusted_card.to_csv()), admissions),
        bc.predict(card, admissions, cost=cost),
    ):
        assert bc.classify(table).tolist() == expected.tolist()
    high_resolution_card = bc.scorecard(model, "lived", points=100)
    assert len(high_resolution_card.risks) <= high_resolution_card.values.max() == 100
    assert (
        len(bc.scorecard(bc.fit(admissions, "end", kinds="banded"), "died", points=100).risks)
        == 100
    )
    assert_close(bc.predict(high_resolution_card, admissions), bc.predict(card, admissions), 0.15)


@pytest.mark.parametrize(
    "options", [{}, {"prior": "equal"}, {"cost": {"Adelie": 1, "Chinstrap": 5, "Gentoo": 1}}]
)
@pytest.mark.parametrize("fit_options", [{"kinds": "banded"}, {"card": 3}])
def test_scorecard_totals_match_log_odds_within_rounding(penguins, fit_options, options):
    model = (bc.tune if "card" in fit_options else bc.fit)(
        penguins.dropna().drop(columns="year"), "species", **fit_options
    )
    card, decision_table = bc.scorecard(model, **options), bc.predict(model, **options)
    columns = [name for name, kind in model.kinds.items() if kind != "ignore"]
    assert (card.rows[0], card.values.min(axis=1).any(), (card.values % 1).any()) == (
        "start",
        False,
        False,
    )
    for row, log_posteriors in list(zip(decision_table, decision_table.log_values))[::11]:
        error = sum_group_points(card, dict(zip(columns, row))) - 10 * log_posteriors / np.log(2)
        assert np.ptp(error) <= len(columns) + 1
    assert ("needs every finding" in str(card)) == ("card" in fit_options)
    assert ("double the odds" in str(card)) == ("cost" not in options)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"kinds": "categorical", "joint": "all"},
        {"kinds": "categorical", "smoothing": 0},
        {"kinds": "bernoulli"},
    ],
)
def test_scorecard_requires_finite_single_column_tables(options):
    with raises_input_error("cuts=.*card="):
        bc.scorecard(bc.fit({"x": [1, 2, 3, 5], "y": [2, 2, 4, 1]}, list("aabb"), **options))


def test_scorecard_start_row_includes_baseline():
    record = json.loads((SAVED_DIRECTORY / "v2" / "card.json").read_bytes())
    record["tuning"]["baseline"] = [["a", 3 * np.log(2)], ["b", 0]]
    card = bc.scorecard(bc.load(io.StringIO(json.dumps(record))), prior="equal")
    assert card["start"] == {"a": 30, "b": 0}


def test_scorecard_of_naive_model_notes_overconfidence():
    assert "overstate" in str(bc.scorecard(bc.fit({"x": list("uv")}, list("ab"))))
