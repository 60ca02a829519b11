"""Confidence intervals from `score` and `likelihood_ratios`."""

import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import binomtest, norm
from support import TRIAL_COUNT, assert_close, make_binary_posterior

import bayesclass as bc


def test_score_accuracy_interval_has_positive_width_when_accuracy_is_one():
    report = bc.score(bc.posterior(bc.Table([[1, 0]] * 10, kind="likelihood")), [0] * 10)
    assert_close(report.accuracy_interval, [0.722467, 1], 1e-6)


@pytest.mark.parametrize("prior", ["observed", {0: 0.1, 1: 0.2, 2: 0.7}])
def test_score_multiclass_intervals_have_95_percent_coverage(prior):
    rng, means = np.random.default_rng(0), np.array([[0, 0], [1.5, 0], [0, 2]])

    def simulate_report(case_count):
        true_groups = rng.choice(3, case_count, p=[0.3, 0.5, 0.2])
        x = means[true_groups] + rng.normal(size=(case_count, 2))
        likelihoods = bc.Table(
            np.exp(-0.5 * ((x[:, None] - means) ** 2).sum(axis=2)), kind="likelihood"
        )
        return bc.score(bc.posterior(likelihoods), true_groups, prior=prior)

    true_rates = simulate_report(400_000).by_group.values
    coverage = np.mean(
        [
            (report.low.values <= true_rates) & (true_rates <= report.high.values)
            for report in map(simulate_report, [400] * 400)
        ],
        axis=0,
    )
    assert 0.91 < coverage.min() <= coverage.max() < 0.985
    assert_close(coverage.mean(), 0.95, 0.01)


def test_likelihood_ratios_handle_zero_counts():
    counts = bc.Table(
        [[8, 0, 0], [2, 5, 5], [0, 4, 6], [0, 0, 0]], columns=list("abc"), kind="counts"
    )
    ratios = bc.likelihood_ratios(counts, "a")
    interval_factor = np.exp(1.959964 * np.sqrt(1 / 8.5 - 1 / 11 + 1 / 0.5 - 1 / 21))
    assert_close(ratios.values[0], [np.inf, 8.5 / 11 / (0.5 / 21) / interval_factor, np.inf], 1e-6)
    assert (ratios[1]["lr"], ratios[2]["lr"], ratios[2]["low"]) == (0.4, 0, 0)
    assert_close(ratios.values[3], [np.nan, 0, np.inf])
    assert bc.likelihood_ratios(counts[1:2], "a") == ratios[1:2]
    assert np.isnan(bc.likelihood_ratios(bc.Table([[0, 3]], kind="counts"), 0).values).all()


def test_score_auc_interval_matches_delong_for_unequal_groups():
    rng = np.random.default_rng(0)
    true_groups = np.arange(500) < 60
    probabilities = expit(rng.normal(size=500) * np.where(true_groups, 3, 1) + true_groups)
    is_concordant = probabilities[true_groups, None] > probabilities[~true_groups]
    standard_error = np.sqrt(
        is_concordant.mean(1).var(ddof=1) / 60 + is_concordant.mean(0).var(ddof=1) / 440
    )
    report = bc.score(make_binary_posterior(probabilities), true_groups.astype(int))
    assert_close(
        [report.low[1]["auc"], report.high[1]["auc"]],
        norm.interval(0.95, is_concordant.mean(), standard_error),
    )


def test_score_wilson_intervals_use_denominator_of_each_rate():
    counts = bc.Table([[45, 20], [5, 130]], rows=["+", "-"], columns=["a", "b"], kind="counts")
    report = bc.score(bc.posterior(bc.likelihood(counts)), counts)
    proportions = {"sensitivity": (45, 50), "specificity": (130, 150), "ppv": (45, 65)}
    for name, successes_and_trials in (proportions | {"npv": (130, 135)}).items():
        expected = binomtest(*successes_and_trials).proportion_ci(method="wilson")
        assert_close([report.low["a"][name], report.high["a"][name]], expected)


def test_score_auc_interval_has_positive_width_under_perfect_separation():
    report = bc.score(make_binary_posterior(np.linspace(0.1, 0.9, 6)), [0, 0, 0, 1, 1, 1])
    assert report.low[1]["auc"] < 0.7 < report.auc == report.high[1]["auc"] == 1


@pytest.mark.parametrize(("group_size", "true_auc"), [(15, 0.95), (15, 0.7), (150, 0.8)])
@pytest.mark.parametrize("sampling_design", ["plain", "survey", "prior"])
def test_score_binary_intervals_have_95_percent_coverage(group_size, true_auc, sampling_design):
    rng, separation = np.random.default_rng(0), 2**0.5 * norm.ppf(true_auc)
    true_accuracy = norm.cdf(separation / 2)
    expected = dict.fromkeys(["sensitivity", "specificity", "ppv", "npv"], true_accuracy)
    expected |= {
        "lr+": true_accuracy / (1 - true_accuracy),
        "lr-": (1 - true_accuracy) / true_accuracy,
        "auc": true_auc,
    }
    is_covered = []
    for _ in range(TRIAL_COUNT):
        true_groups = rng.integers(2, size=2 * group_size)
        table = make_binary_posterior(
            expit(separation * rng.normal(separation * (true_groups - 0.5)))
        )
        options = {
            "plain": {},
            "survey": {"weights": rng.uniform(500, 1500, 2 * group_size)},
            "prior": {"prior": "equal"},
        }
        report = bc.score(table, true_groups, **options[sampling_design])
        low, high, calibration = report.low[1], report.high[1], report.calibration[1]
        bounds = [(low[name], value, high[name]) for name, value in expected.items()]
        bounds += [(report.accuracy_interval[0], true_accuracy, report.accuracy_interval[1])]
        bounds += [(calibration["slope low"], 1, calibration["slope high"])]
        bounds += [(calibration["intercept low"], 0, calibration["intercept high"])]
        is_covered.append([not (value < lower or value > upper) for lower, value, upper in bounds])
    coverage = np.mean(is_covered, axis=0)
    assert coverage.min() > 0.9, coverage
    assert group_size == 15 or coverage.max() < 0.985, coverage
