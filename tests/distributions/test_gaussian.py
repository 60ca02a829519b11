"""Numerical accuracy of the Gaussian distribution."""

import numpy as np
import pytest
from scipy import stats
from support import GROUP_LABELS, assert_close

import bayesclass as bc


@pytest.mark.parametrize(("unit", "origin"), [(1, 0), (1e6, 0), (1e6, 1e9)])
def test_gaussian_variance_is_independent_of_other_columns_scale(unit, origin):
    small_values = [0.001, 0.002, 0.003, 0.007, 0.008, 0.009]
    model = bc.fit({0: small_values, 1: np.array([1, 2, 3] * 2) * unit + origin}, list("aaabbb"))
    assert_close(
        bc.predict(model, [[0.004, 2 * unit + origin], [0.004, 1e12]]),
        [[0.997527, 0.002473]] * 2,
        1e-6,
    )


def test_gaussian_accumulates_float32_in_float64():
    model = bc.fit(
        np.tile(np.float32([10000, 10001]), 100_000), np.zeros(200_000, int), kinds="gaussian"
    )
    assert_close(model.tables[0]["sd"][0] ** 2, 0.25000125, 1e-10)


@pytest.mark.parametrize("group_count", [3, 50])
def test_gaussian_stays_precise_when_group_means_are_far_apart(group_count):
    rng = np.random.default_rng(0)
    y = np.arange(20_000) % group_count
    x = rng.normal(size=(len(y), 2)) + (y // 2 * 1e9)[:, None]
    x[rng.random(x.shape) < 0.1] = np.nan
    mean, sd = (
        np.array([statistic(x[y == g]) for g in range(group_count)])
        for statistic in (
            lambda values: (
                np.nanmean(values - values[np.isfinite(values)][0], 0)
                + values[np.isfinite(values)][0]
            ),
            lambda values: np.nanstd(values, 0, ddof=1),
        )
    )
    log_likelihoods = np.nansum(stats.norm.logpdf(x[:200, None], mean, sd), axis=2)
    expected = np.exp(log_likelihoods - log_likelihoods.max(axis=1, keepdims=True))
    assert_close(
        bc.predict(bc.fit(x, y), x[:200], prior="equal"),
        expected / expected.sum(axis=1, keepdims=True),
        1e-5,
    )


def test_gaussian_variance_avoids_cancellation_with_low_weight_outlier():
    for order in slice(None), slice(None, None, -1):
        model = bc.fit([1e9, 1, 2, 3][order], list("aaaa"), weights=[1e-30, 1, 1, 1][order])
        assert_close(model.tables[0].values[:, 0], [2, 1])


def test_gaussian_gives_sample_sd_with_equal_fractional_weights():
    model = bc.fit([1, 2, 4], list("aaa"), weights=[0.5] * 3)
    assert_close(model.tables[0]["sd"]["a"], np.std([1, 2, 4], ddof=1))


def test_gaussian_statistics_are_independent_of_memory_layout():
    rng = np.random.default_rng(0)
    x, groups = rng.normal(1e6, 1, (6000, 40)), rng.integers(3, size=6000)
    x[(rng.random(x.shape) < 0.2) & (groups > 0)[:, None]] = np.nan
    x[groups == 2, 0] = np.nan
    for weights in None, rng.uniform(0.1, 3, 6000):
        row_major_model, column_major_model = (
            bc.fit(array, groups, weights=weights) for array in (x, np.asfortranarray(x))
        )
        assert_close(
            bc.predict(row_major_model, x[:50]), bc.predict(column_major_model, x[:50]), 1e-7
        )
    assert_close(bc.fit(x, groups).tables[1]["sd"][1], np.nanstd(x[groups == 1, 1], ddof=1))


@pytest.mark.parametrize("dtype", [float, np.float32])
def test_gaussian_treats_rounding_error_as_zero_variance(dtype):
    rng = np.random.default_rng(1)
    assert_close(
        bc.predict(bc.fit([0.3, 0.1 + 0.2, 0.3, 0.3], list("aabb")), [0.3, 0.1 + 0.2]),
        [[0.5, 0.5]] * 2,
    )
    totals = rng.dirichlet(np.ones(7), 60).astype(dtype).cumsum(axis=1)[:, -1]
    assert len(set(totals)) > 1
    assert_close(bc.predict(bc.fit(totals, GROUP_LABELS), totals), [[0.5, 0.5]] * 60)
