"""The penalized Newton solver, against scikit-learn, scipy and closed forms."""

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import log_softmax
from sklearn.linear_model import LogisticRegression
from support import assert_close

from bayesclass._core.logistic_regression import (
    LogisticObjective,
    Penalty,
    detect_separation,
    fit_binary_logistic,
    fit_logistic,
)


def generate_binary_problem(seed):
    rng = np.random.default_rng(seed)
    features = np.vstack([np.ones(300), rng.normal(size=(3, 300))])
    is_positive = rng.logistic(size=300) < np.array([-1, 2, -0.5, 0]) @ features
    return features, is_positive, rng.uniform(0.5, 3, 300)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("l2", [0.0, 4.0])
def test_fit_logistic_matches_scikit_learn(seed, l2):
    features, is_positive, weights = generate_binary_problem(seed)
    objective = LogisticObjective.from_binary(is_positive, weights)
    solution = fit_logistic(objective, features[:, None], np.zeros(4), Penalty(l2=l2))
    expected = LogisticRegression(
        alpha=2 * l2, fit_intercept=False, solver="newton-cholesky", tol=1e-12
    ).fit(features.T, is_positive, weights)
    assert_close(solution.coefficients, expected.coef_[0], 1e-7)
    assert_close(solution.probabilities.T, expected.predict_proba(features.T), 1e-7)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float64, 1e-5), (np.float32, 2e-3)])
def test_fit_logistic_matches_bounded_optimizer_with_three_classes(seed, dtype, tolerance):
    rng = np.random.default_rng(seed)
    features = rng.normal(size=(4, 2, 200)).astype(dtype)
    offsets = np.log([[0.5], [0.3], [0.2]]).astype(dtype)
    l1, l2, is_nonnegative = np.array([2, 2, 2, 0]), 0.5, np.array([True, True, True, False])

    def compute_logits(coefficients):
        return np.vstack([np.zeros(200), np.tensordot(coefficients, features, 1)]) + offsets

    true_codes = (compute_logits(np.array([1, -1, 0.5, -1])) + rng.gumbel(size=(3, 200))).argmax(0)
    targets = (true_codes == np.arange(3)[:, None]).astype(dtype)

    def compute_loss(coefficients):
        log_loss = -(log_softmax(compute_logits(coefficients), axis=0) * targets).sum()
        return log_loss + l1 @ coefficients + l2 * coefficients @ coefficients

    bounds = [(0, None)] * 3 + [(None, None)]
    expected = minimize(compute_loss, np.zeros(4), bounds=bounds, tol=1e-14)
    objective = LogisticObjective(targets, offsets, np.ones(200, dtype))
    solution = fit_logistic(objective, features, np.ones(4), Penalty(l1, l2, is_nonnegative))
    assert solution.coefficients[1] == 0
    assert solution.coefficients[3] < 0
    assert_close(solution.coefficients, expected.x, tolerance)
    assert_close(solution.loss, expected.fun, tolerance)


def test_fit_logistic_limits_step_size_and_iteration_count():
    objective = LogisticObjective.from_binary(np.arange(10) > 0, np.ones(10))
    solution = fit_logistic(
        objective, np.ones((1, 1, 10)), np.zeros(1), max_iterations=1, max_step=0.25
    )
    assert_close(solution.coefficients, [0.25])


def test_fit_logistic_converges_when_full_newton_step_overshoots():
    objective = LogisticObjective.from_binary(np.arange(10) < 5, np.ones(10))
    solution = fit_logistic(objective, np.ones((1, 1, 10)), np.array([5.0]), max_step=np.inf)
    assert_close(solution.coefficients, [0])


def test_fit_binary_logistic_keeps_zero_coefficient_when_feature_is_zero():
    features = np.array([np.ones(8), np.zeros(8)])
    coefficients = fit_binary_logistic(features, 0.0, np.arange(8) < 2, np.ones(8))
    assert_close(coefficients, [np.log(2 / 6), 0])


def test_fit_binary_logistic_is_exact_when_offsets_saturate_probabilities():
    # The score equation is 2 exp(-34 - b) = 8 exp(-34 + b), up to exp(-68).
    is_positive = np.arange(10) < 2
    offsets = np.where(is_positive, 34.0, -34.0)
    intercept = fit_binary_logistic(np.ones((1, 10)), offsets, is_positive, np.ones(10))
    assert_close(intercept, [np.log(2 / 8) / 2])


@pytest.mark.parametrize(
    ("positives", "negatives", "expected"),
    [([2, 3], [0, 1], 1), ([1, 3], [0, 1], 1), ([0, 1], [1, 3], -1), ([0, 2], [1, 3], 0)],
)
def test_detect_separation_returns_sign_of_infinite_slope(positives, negatives, expected):
    assert detect_separation(np.array(positives), np.array(negatives)) == expected
