"""Credible intervals and decision probabilities from `stability`."""

import numpy as np
from support import TREATMENT_LOSS, assert_close, raises_input_error

import bayesclass as bc


def test_stability_matches_direct_beta_sampling(counts):
    result = bc.stability(counts, prior=[1, 2, 4], cost=[4, 1, 1], level=0.9)
    rng = np.random.default_rng(1)
    draws = rng.beta(counts.values + 0.5, 10.5 - counts.values, (50_000, 4, 3)) * [4, 2, 4]
    draws /= draws.sum(axis=2, keepdims=True)
    assert_close(
        [result.low.values, result.high.values], np.quantile(draws, [0.05, 0.95], axis=0), 0.015
    )
    assert_close(result.best, np.eye(3)[draws.argmax(axis=2)].mean(axis=0), 0.015)


def test_stability_is_low_for_ambiguous_pattern_and_deterministic(counts):
    result = bc.stability(counts, prior=[1, 2, 4])
    assert max(result.best["+-"].values()) < 0.75 < 0.95 < result.best["--"]["German"]
    assert result == bc.stability(counts, prior=[1, 2, 4])
    with raises_input_error("level"):
        bc.stability(counts, level=95)


def test_stability_of_row_is_independent_of_other_rows(counts):
    long_table = bc.Table([[30, 20]] + [[0, 15]] * 63, kind="counts")
    result = bc.stability(long_table, prior="observed")
    assert 0.45 < result.low[0][0] < 0.6 < result.high[0][0] < 0.75
    assert bc.stability(counts[:1]).low == bc.stability(counts).low[:1]
    assert bc.stability(counts[2:]).best == bc.stability(counts).best[2:]


def test_stability_reports_actions_when_loss_is_set():
    counts = bc.Table([[90, 10], [10, 90]], rows=["+", "-"], columns=["ill", "well"], kind="counts")
    best = bc.stability(counts, loss=TREATMENT_LOSS).best
    assert best["+"] == {"treat": 1, "home": 0}
    assert_close(best["-"]["treat"], 0.5, 0.05)
