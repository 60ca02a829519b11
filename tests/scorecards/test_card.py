"""The `Card` class: totals, risks and recalibration."""

import numpy as np
from sklearn.linear_model import LogisticRegression
from support import CARD_CSV, assert_close, raises_input_error, read_card

import bayesclass as bc


def test_card_applies_user_supplied_points_and_risks_unchanged():
    card = read_card(CARD_CSV.replace("yes,1", "yes,3"))
    cases = [
        {"age": 70, "confused": "Yes"},
        {"age": 64.9, "confused": "no"},
        {"age": 70},
        {"age": None, "confused": "no"},
    ]
    np.testing.assert_array_equal(card.totals(cases), [4, 0, np.nan, np.nan])
    table = bc.predict(card, cases)
    assert_close(table.values[:2], [[0.2, 0.8], [0.01, 0.99]])
    assert "2 of the cases had no answer" in str(bc.score(table, ["died", "lived"] * 2))
    assert card.group == "died"
    with raises_input_error("recalibrated"):
        bc.predict(card, cases, prior={"died": 0.5})
    with raises_input_error("not text"):
        card.totals({"age": 70, "confused": True})


def test_recalibrated_matches_logistic_regression_on_totals(admissions, card):
    new_site = admissions[(admissions.end == "lived") | (admissions.index % 3 == 0)]
    recalibrated_card, totals = card.recalibrated(new_site, "end"), card.totals(new_site)[:, None]
    regression = LogisticRegression(alpha=0, tol=1e-10).fit(totals, new_site["end"])
    assert_close(bc.predict(recalibrated_card, new_site), regression.predict_proba(totals), 1e-5)
    assert_close(recalibrated_card.values, card.values)
    with raises_input_error("both groups"):
        card.recalibrated(admissions[:5], ["died"] * 5)
