"""The worked examples, compared with exact fractions."""

from fractions import Fraction

import numpy as np
import pytest
from support import EUROPEAN_ORDER, assert_close

import bayesclass as bc


def parse_fractions(text):
    return [[Fraction(cell) for cell in row.split()] for row in text.split(",")]


def test_count_and_likelihood_match_europeans_example(counts, likelihoods):
    assert counts.rows == ("++", "+-", "-+", "--")
    assert counts.values.tolist() == [[6, 2, 1], [1, 3, 2], [2, 3, 1], [1, 2, 6]]
    assert_close(likelihoods, parse_fractions(".6 .2 .1, .1 .3 .2, .2 .3 .1, .1 .2 .6"), 1e-16)


@pytest.mark.parametrize(
    ("options", "expected", "decisions"),
    [
        ({}, "6/9 2/9 1/9, 1/6 3/6 2/6, 2/6 3/6 1/6, 1/9 2/9 6/9", [0, 1, 1, 2]),
        (
            {"prior": [1, 2, 4]},
            "3/7 2/7 2/7, 1/15 6/15 8/15, 1/6 3/6 2/6, 1/29 4/29 24/29",
            [0, 2, 1, 2],
        ),
        (
            {"prior": [1, 2, 4], "cost": [4, 1, 1]},
            "6/8 1/8 1/8, 2/9 3/9 4/9, 4/9 3/9 2/9, 1/8 1/8 6/8",
            [0, 2, 0, 2],
        ),
    ],
)
def test_posterior_and_classify_match_europeans_example(likelihoods, options, expected, decisions):
    decision_table = bc.posterior(likelihoods, **options)
    assert_close(decision_table, parse_fractions(expected), 1e-15)
    assert bc.classify(decision_table).tolist() == [EUROPEAN_ORDER[index] for index in decisions]


def test_frequencies_match_bayes_rule_in_screening_example():
    diagnostic_test = bc.diagnostic_test(sensitivity=0.99, specificity=0.97)
    frequencies = bc.frequencies(diagnostic_test, prior=[1, 999])
    assert_close(frequencies, [[99, 2997], [1, 96903]])
    for table in (
        bc.posterior(diagnostic_test, prior=[1, 999]),
        bc.posterior(bc.likelihood(frequencies), prior="observed"),
    ):
        assert_close(table["+"]["present"], Fraction(99, 3096), 1e-15)


def test_posterior_batch_and_sequential_updates_match_marbles_example():
    rates = [0.4, 0.5, 0.6]
    likelihoods = bc.binomial(successes=3, trials=5, rates=rates)
    assert_close(likelihoods, parse_fractions(".2304 .3125 .3456"), 1e-15)
    expected = [cell / Fraction(".30025") for cell in parse_fractions(".0576 .15625 .0864")[0]]
    assert_close(bc.posterior(likelihoods, prior=[1, 2, 1]), [expected], 1e-15)
    prior = [1, 2, 1]
    for successes in 1, 0, 1, 1, 0:
        prior = bc.posterior(bc.binomial(successes=[0, 1], trials=1, rates=rates), prior=prior)[
            successes
        ]
    assert_close(list(prior.values()), expected, 1e-15)


def test_fit_and_leave_one_out_match_iris_example(iris):
    assert (bc.classify(bc.predict(bc.fit(iris, "Species"), iris)) == iris["Species"]).sum() == 144
    for kinds, misclassified_rows in (
        (None, [53, 71, 78, 107, 120, 134, 135]),
        ("kernel", [71, 78, 84, 107, 120, 134]),
    ):
        held_out = bc.cross_validate(iris, "Species", folds="loo", kinds=kinds).predictions
        assert (
            np.flatnonzero(bc.classify(held_out) != iris["Species"]) + 1
        ).tolist() == misclassified_rows


def test_dependence_distinguishes_marginal_from_conditional_independence():
    coins = {"a": [0, 0, 1, 1] * 25, "b": [0, 1, 0, 1] * 25, "agree": [1, 0, 0, 1] * 25}
    pair = bc.dependence(coins, "agree")["a", "b"]
    assert (pair["G"], pair["G within"]) == (0, pytest.approx(200 * np.log(2)))
    assert_close(bc.predict(bc.fit(coins, "agree")), np.full((4, 2), 0.5))
    assert bc.cross_validate(coins, "agree", joint="all").accuracy == 1
    ill_patterns = ["++"] * 64 + ["+-", "-+"] * 16 + ["--"] * 4
    well_patterns = [pattern.translate(str.maketrans("+-", "-+")) for pattern in ill_patterns]
    pair = bc.dependence(ill_patterns + well_patterns, ["ill"] * 100 + ["well"] * 100)[0, 1]
    assert pair["G within"] == 0
    assert pair["p"] < 1e-6
