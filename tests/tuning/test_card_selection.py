"""Selection of columns and bins by `tune(card=...)`."""

import io

import numpy as np
import pandas as pd
from scipy.special import expit
from support import assert_close, raises_input_error, save_to_string

import bayesclass as bc
from bayesclass.sklearn import BayesClassifier


def test_tune_limits_card_columns_and_bins(clinic):
    frame, _ = clinic
    card_model = bc.tune(frame, "ill", card=3)
    assert set(card_model.tables) == {"u", "v", "w"}
    assert max(map(len, card_model.tables.values())) <= 6
    assert card_model.kinds["noise"] == "ignore"
    assert bc.predict(card_model, frame[["u", "v", "w"]]) == bc.predict(card_model, frame)
    assert bc.cross_validate(frame, "ill", card=3, folds=2).log_loss < 0.55
    for invalid_options in {"card": 0}, {"card": True}, {"card": 2, "kinds": "gaussian"}:
        with raises_input_error("card"):
            bc.tune(frame, "ill", **invalid_options)


def test_tune_selects_no_card_columns_for_noise():
    x, groups = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 4))), np.arange(200) % 2
    model = bc.tune(x, groups, card=3)
    assert bc.scorecard(model).rows == ("start",)
    assert "beyond chance" in str(bc.scorecard(model))
    for equivalent_model in (
        model,
        bc.load(io.StringIO(save_to_string(model))),
        bc.merge(model, bc.fit(x, groups, like=model)),
    ):
        assert_close(bc.predict(equivalent_model, x[:3]), [[0.5, 0.5]] * 3)
    assert bc.explain(model, x[:1]).rows == ("prior", "baseline")
    assert len(bc.explain(model)) == len(bc.next_test(model, {})) == 0


def test_tune_uses_exactly_the_listed_card_columns(admissions):
    frame = admissions.assign(when=pd.Timestamp("2020"))
    card = bc.scorecard(bc.tune(frame, "end", card=["noise", "age"]), "died")
    assert {name for name, _ in card} == {"noise", "age"}
    assert bc.cross_validate(frame, "end", card=["age"], folds=2).auc > 0.6
    estimator = BayesClassifier(card=2).fit(
        admissions.iloc[:, :5], admissions["end"], folds=admissions.index // 2
    )
    assert len(estimator.model_.tables) == 2
    with raises_input_error("no column 'pulse'"):
        bc.tune(admissions, "end", card=["pulse"])


def test_tune_pools_levels_when_card_column_has_many():
    rng, level_codes = np.random.default_rng(0), np.arange(2400) % 24
    is_ill = rng.random(2400) < np.where(level_codes % 2, 0.9, 0.1)
    card = bc.scorecard(
        bc.tune({"x": np.char.add("v", level_codes.astype(str))}, is_ill, card=3), True
    )
    assert card.totals({"x": [f"v{n}" for n in range(24)]}).tolist() == [0, 10] * 12


def test_tune_drops_card_column_made_redundant_by_two_others():
    rng = np.random.default_rng(0)
    a, b = rng.random((2, 4000)) < 0.5
    noisy_sum = np.where(rng.random(4000) < 0.88, a.astype(int) + b, rng.integers(3, size=4000))
    is_ill = rng.random(4000) < expit(3.0 * a + 3.0 * b - 3)
    model = bc.tune({"a": a, "b": b, "both": noisy_sum.astype(str)}, is_ill, card=2)
    assert set(model.tables) == {"a", "b"}
