"""Predictions of a tuned model when only some columns are observed."""

import numpy as np
import pytest
from support import assert_close, compute_log_loss

import bayesclass as bc


def test_predict_uses_main_effect_for_one_observed_column_and_prior_for_none(clinic):
    _, model = clinic
    prior = np.array(list(model.sizes.values())) / 3000
    assert_close(bc.predict(model, {}).values[0], prior)
    for column, value, index in ("ward", "b", 1), ("u", -99, 0), ("noise", 99, -1):
        joint = prior * model.tables[column].values[index]
        assert_close(bc.predict(model, {column: value}).values[0], joint / joint.sum())


@pytest.mark.parametrize(
    "observed_columns",
    [["u", "v"], ["ward", "cough"], ["u", "w", "ward"], ["v", "w", "ward", "cough", "noise"]],
)
def test_predict_on_column_subset_is_nearly_as_accurate_as_retuning(clinic, observed_columns):
    frame, _ = clinic
    train, test = frame[:1500], frame[1500:]
    subset_loss = compute_log_loss(
        bc.tune(train, "ill"), test[observed_columns].to_dict("records"), test["ill"]
    )
    assert subset_loss < 1.06 * compute_log_loss(
        bc.tune(train[observed_columns], train["ill"]), test, test["ill"]
    )


def test_predict_imputes_missing_columns_from_observed_duplicate():
    rng = np.random.default_rng(0)
    groups = rng.integers(2, size=2000)
    x = np.repeat(rng.random((2000, 2)) < 0.2 + 0.6 * groups[:, None], 5, axis=1)
    model = bc.tune(x, groups)
    assert_close(
        bc.predict(model, {0: True, 1: True, 5: True}), bc.predict(model, [[True] * 10]), 0.02
    )
