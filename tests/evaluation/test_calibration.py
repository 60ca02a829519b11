"""Calibration slope, intercept and observed-to-expected ratio."""

import numpy as np
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from support import assert_close, make_binary_posterior

import bayesclass as bc


def test_calibration_matches_logistic_regression_on_log_odds():
    rng = np.random.default_rng(0)
    log_odds = 3 * rng.normal(size=2000)
    true_groups = rng.random(2000) < expit(0.5 * log_odds - 1)
    calibration = bc.score(
        make_binary_posterior(expit(log_odds)), true_groups.astype(int)
    ).calibration[1]
    assert_close(
        calibration["slope"],
        LogisticRegression(alpha=0, tol=1e-10).fit(log_odds[:, None], true_groups).coef_[0, 0],
        1e-5,
    )
    assert_close(expit(log_odds + calibration["intercept"]).mean(), true_groups.mean())


def test_calibration_reports_observed_to_expected_ratio():
    report = bc.score(make_binary_posterior(np.full(10, 0.2)), [1] * 4 + [0] * 6)
    assert_close(report.calibration[1]["observed/expected"], 2)


def test_calibration_slope_is_infinite_when_groups_overlap_only_by_rounding_error():
    probabilities = np.array([0.2, 0.4 + 1e-15, 0.4, 0.7])
    table = bc.Table(
        np.column_stack([probabilities, 1 - probabilities]), columns=["a", "b"], kind="posterior"
    )
    assert bc.score(table, list("bbaa")).calibration["a"]["slope"] == np.inf
