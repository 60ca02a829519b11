"""Each stage of `tune`, on synthetic data that require that stage."""

import io

import numpy as np
import pytest
from scipy.special import expit
from support import compute_holdout_loss

import bayesclass as bc


def test_tune_does_not_double_count_duplicated_column():
    rng = np.random.default_rng(0)
    groups = rng.integers(2, size=4000)
    x = np.repeat((rng.random(4000) < 0.25 + 0.5 * groups)[:, None], 8, axis=1)
    assert (
        compute_holdout_loss(x, groups, 1000)
        < compute_holdout_loss(x[:, :1], groups, 1000, bc.fit) + 0.005
    )


def test_tune_fits_u_shaped_effect_with_smoothed_bins():
    rng, excess_losses = np.random.default_rng(0), []
    for x in rng.uniform(-2, 2, (10, 10_000)):
        probabilities = expit(1.5 * x**2 - 2)
        groups = rng.random(len(x)) < probabilities
        excess_losses.append(
            compute_holdout_loss(x, groups, 300)
            + np.log(np.where(groups, probabilities, 1 - probabilities)).mean()
        )
    assert np.mean(excess_losses) < 0.025


@pytest.mark.parametrize("seed", range(3))
def test_tune_finds_xor_interaction_among_twelve_columns(seed):
    signs = np.random.default_rng(seed).random((1400, 12)) < 0.5
    groups = signs[:, 3] ^ signs[:, 8]
    model = bc.tune(signs[:400], groups[:400])
    assert (3, 8) in model.settings["joint"]
    assert "\n3, 8  x" in str(model)
    assert bc.score(bc.predict(model, signs[400:]), groups[400:]).accuracy == 1


def test_tune_finds_three_way_interaction():
    signs = np.random.default_rng(0).random((3000, 10)) < [0.5, 0.5, 0.3, *[0.5] * 7]
    groups = signs[:, 0] ^ signs[:, 1] ^ signs[:, 2]
    assert (0, 1, 2) in bc.tune(signs[:1000], groups[:1000]).settings["joint"]
    assert compute_holdout_loss(signs, groups, 1000) < 0.05


def test_tune_uses_pooled_covariance_when_correlated_columns_differ_in_mean():
    rng = np.random.default_rng(0)
    groups = rng.integers(2, size=3000)
    x = (
        10 * rng.normal(size=(3000, 1))
        + rng.normal(size=(3000, 8))
        + np.outer(groups, [0.7, -0.7] * 4)
    )
    assert (
        compute_holdout_loss(x, groups, 300)
        < 0.42
        < 0.65
        < compute_holdout_loss(x, groups, 300, bc.fit)
    )


def test_tune_uses_separate_covariances_when_groups_differ_in_correlation():
    rng = np.random.default_rng(0)
    groups = rng.integers(2, size=3000)
    x = np.where(
        groups[:, None],
        rng.normal(size=(3000, 6)),
        (2 * rng.normal(size=(3000, 1)) + rng.normal(size=(3000, 6))) / 5**0.5,
    )
    assert compute_holdout_loss(x, groups, 200) < 0.3


def test_tune_log_loss_on_skewed_columns_is_close_to_that_on_their_logarithms():
    rng = np.random.default_rng(0)
    groups = rng.integers(2, size=4000)
    x = (
        rng.normal(size=(4000, 1))
        + (rng.normal(size=(4000, 6)) + np.outer(groups, [1, -1] * 3)) / 4
    )
    assert (
        compute_holdout_loss(np.exp(x), groups, 500) < compute_holdout_loss(x, groups, 500) + 0.02
    )


def test_tune_pools_many_weak_columns():
    rng = np.random.default_rng(0)
    groups = rng.integers(2, size=2300)
    x = rng.random((2300, 600)) < 0.47 + 0.06 * groups[:, None]
    assert compute_holdout_loss(x, groups, 300) < 0.6


def test_tune_ignores_constant_column_and_pools_rare_levels(loans):
    frame, _, model = loans
    assert model.kinds["constant"] == "ignore"
    assert "Gaussian" not in str(model)
    town_counts = frame.town.value_counts()
    assert set(model.tables["town"]) == {*town_counts.index[town_counts >= 5], "(other)"}
    merged = bc.merge(model, bc.fit(frame.assign(town="Rare")[:9], ["bad"] * 9, like=model))
    bc.save(merged, file := io.StringIO())
    assert not any(
        f'"{town}"' in file.getvalue() for town in ["Rare", *town_counts.index[town_counts < 5]]
    )
    assert bc.predict(model, {"town": "new"}) == bc.predict(model, {"town": town_counts.index[-1]})


def test_tune_selects_minimum_smoothing_for_rare_informative_words():
    rng = np.random.default_rng(0)
    groups = np.arange(600) % 2
    texts = [
        [f"own{g}x{rng.integers(150)}", *(f"any{n}" for n in rng.integers(20, size=8))]
        for g in groups
    ]
    assert bc.tune(texts, groups, kinds="words").settings["smoothing"] == 0.1
