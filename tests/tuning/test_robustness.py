"""Accuracy of `tune` on datasets of extreme size, imbalance or group count."""

import numpy as np
import pytest
import scipy.sparse
from generated import compute_log_losses, generate_dataset
from support import IS_DEEP_PROFILE, assert_close

import bayesclass as bc


@pytest.mark.parametrize("shift", [0.5, 2])
def test_estimate_prior_recovers_rare_group_proportion_from_tuned_model(shift):
    rng = np.random.default_rng(0)
    groups = np.arange(2000) < 100
    x = rng.lognormal(shift * groups[:, None], size=(2000, 5))
    assert_close(bc.estimate_prior(bc.tune(x, groups), x)[True], 0.05, 0.002)


def test_tune_is_accurate_on_tall_wide_sparse_and_many_group_data():
    rng = np.random.default_rng(0)
    groups = rng.random(60_000) < 0.001
    tall = rng.normal(size=(60_000, 2)) + 4 * groups[:, None]
    wide = np.hstack([tall[:200], rng.normal(size=(200, 300)), rng.random((200, 300)) < 0.5])
    word_counts = scipy.sparse.csr_array(
        rng.poisson(0.05 + np.outer(np.arange(400) % 2, np.arange(300) < 30))
    )
    hundred_groups = np.arange(3000) % 100
    clustered = rng.normal(size=(100, 6))[hundred_groups] * 4 + rng.normal(size=(3000, 6))
    for x, y in (
        (tall, groups),
        (wide, tall[:200, 0] > 0),
        (word_counts, np.arange(400) % 2),
        (clustered, hundred_groups),
    ):
        assert (
            bc.score(bc.predict(bc.tune(x, y), x, prior="equal"), y, prior="equal").accuracy > 0.9
        )


@pytest.mark.parametrize("seed", range(1000, 1400 if IS_DEEP_PROFILE else 1016))
def test_tune_log_loss_is_not_substantially_worse_than_fit_or_prior(seed):
    tuned_loss, *baseline_losses = compute_log_losses(
        generate_dataset(seed) if IS_DEEP_PROFILE else generate_dataset(seed, (2, 3, 10, 40))
    )
    assert tuned_loss <= max(1.05 * min(baseline_losses), min(baseline_losses) + 0.05)


def test_tune_separates_many_groups():
    rng, hundred_groups, sixty_groups = (
        np.random.default_rng(0),
        np.arange(5000) % 100,
        np.arange(3000) % 60,
    )
    for x, groups in (
        (np.eye(100)[hundred_groups], hundred_groups),
        (rng.normal(sixty_groups, 0.1), sixty_groups),
    ):
        assert bc.score(bc.predict(bc.tune(x, groups), x), groups).accuracy > 0.995


@pytest.mark.parametrize("card", [None, 2])
@pytest.mark.parametrize("tail_fraction", [0.01, 0.006])
def test_tune_detects_risk_in_narrow_tail(card, tail_fraction):
    rng = np.random.default_rng(0)
    data = {"x": rng.random(20_000), "other": rng.normal(size=20_000)}
    is_ill = rng.random(20_000) < np.where(data["x"] > 1 - tail_fraction, 0.8, 0.05)
    model = bc.tune(data, is_ill, card=card)
    for other_values in {"other": 0.0}, {}:
        cases = [
            {"x": 1 - 2 * tail_fraction, **other_values},
            {"x": 1 - tail_fraction / 2, **other_values},
        ]
        assert_close(bc.predict(model, cases).column(True), [0.05, 0.8], 0.08)


@pytest.mark.parametrize("card", [None, 1])
def test_tune_detects_rare_distant_group(card):
    rng, is_ill = np.random.default_rng(0), np.arange(10_000) < 50
    model = bc.tune(rng.normal(8 * is_ill), is_ill, card=card)
    assert bc.predict(model, rng.normal(8, 1, 200)).column(True).mean() > 0.9
