"""Informative missing values, `tune(blanks=...)`."""

import numpy as np
import pytest
from scipy.special import expit
from support import assert_close, call_without_data_warnings, compute_log_loss, round_trip

import bayesclass as bc


def test_tune_ignores_column_observed_in_one_group_when_blanks_is_false():
    rng = np.random.default_rng(0)
    is_smoker = rng.random(1000) < 0.25
    data = {
        "age": rng.normal(is_smoker),
        "a day": np.where(is_smoker, rng.poisson(12, 1000), np.nan),
        "brand": np.where(is_smoker, rng.choice(list("uvw"), 1000), None),
    }
    assert_close(
        compute_log_loss(bc.tune(data, is_smoker, blanks=False), data, is_smoker),
        compute_log_loss(bc.fit({"age": data["age"]}, is_smoker), data, is_smoker),
        0.02,
    )


def test_tune_scores_missing_value_but_not_absent_key(admissions):
    model = bc.tune(admissions, "end")
    assert model.tables["lactate"].rows[-1] == "(blank)" != model.tables["age"].rows[-1]
    prior = bc.predict(model, {}).values[0, 0]
    none_risk, token_risk, absent_risk = bc.predict(
        model, [{"lactate": None}, {"lactate": "?"}, {}]
    ).column("died")
    assert (
        none_risk == token_risk == bc.predict(model, {"lactate": np.nan})[0]["died"] < 0.7 * prior
    )
    assert_close(
        [
            absent_risk,
            bc.predict(bc.tune(admissions, "end", blanks=False), {"lactate": None})[0]["died"],
        ],
        [prior] * 2,
    )
    assert "lactate" in bc.next_test(model, {"lactate": None})
    with pytest.warns(bc.DataWarning, match="'lactate' is blank in all 20"):
        bc.predict(model, admissions[:20].assign(lactate=np.nan))
    parts = [
        bc.fit(part, "end", like=model) for _, part in admissions.groupby(admissions.lactate.isna())
    ]
    assert_close(
        bc.predict(round_trip(bc.merge(*parts)), admissions), bc.predict(model, admissions)
    )


def test_tune_missing_indicators_match_log_loss_of_explicit_indicator_columns():
    rng = np.random.default_rng(0)
    x, is_missing = rng.normal(size=(8000, 4)), rng.random(8000) < 0.3
    is_ill = rng.random(8000) < expit(x.sum(axis=1) + 2 * is_missing - 1)
    x[is_missing, 1:] = np.nan
    log_losses = [
        bc.score(
            bc.predict(
                call_without_data_warnings(bc.tune, data[:4000], is_ill[:4000], blanks=blanks),
                data[4000:],
            ),
            is_ill[4000:],
        ).log_loss
        for data, blanks in [(x, True), (np.c_[x, np.isnan(x[:, 1:])], False)]
    ]
    assert log_losses[0] < 1.02 * log_losses[1]
