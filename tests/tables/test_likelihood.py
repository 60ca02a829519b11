"""Likelihood tables from `likelihood`, `diagnostic_test` and `binomial`."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import assert_close, labelled_patterns, raises_input_error

import bayesclass as bc


def test_diagnostic_test_rejects_percentages():
    with raises_input_error("probabilities, not percentages"):
        bc.diagnostic_test(sensitivity=90, specificity=95)


def test_binomial_keeps_finite_log_values_when_probabilities_underflow():
    likelihoods = bc.binomial(successes=90_000, trials=100_000, rates=[0.4, 0.5, 0.6])
    assert np.isfinite(likelihoods.log_values).all()
    assert bc.posterior(likelihoods).values.tolist() == [[0, 0, 1]]
    assert bc.binomial(successes=[0, 1, 2], trials=2, rates=[0, 1]).values.tolist() == [
        [1, 0],
        [0, 0],
        [0, 1],
    ]


@pytest.mark.parametrize(
    "invalid_arguments",
    [
        {"successes": 6},
        {"successes": -1},
        {"trials": 2.5},
        {"rates": [0.5, 0.5]},
        {"rates": [50]},
        {"rates": []},
    ],
)
def test_binomial_rejects_invalid_arguments(invalid_arguments):
    with raises_input_error(next(iter(invalid_arguments))):
        bc.binomial(**{"successes": 1, "trials": 5, "rates": [0.5]} | invalid_arguments)


@given(labelled_patterns(), st.floats(0, 5))
def test_likelihood_columns_sum_to_one(cases, smoothing):
    table = bc.likelihood(bc.count(*zip(*cases)), smoothing=smoothing)
    assert_close(table.values.sum(axis=0), np.ones(len(table.columns)))


def test_likelihood_adds_smoothing_to_every_cell(counts):
    assert_close(bc.likelihood(counts, smoothing=1).values[0], [7 / 14, 3 / 14, 2 / 14])


def test_likelihood_of_slice_uses_full_group_sizes(counts, likelihoods):
    assert bc.likelihood(counts[["--", "++"]]) == likelihoods[["--", "++"]]


def test_likelihood_rejects_group_without_cases():
    with raises_input_error("Group 1 has no cases"):
        bc.likelihood(bc.Table([[1, 0]], kind="counts"))


@given(labelled_patterns(), st.sampled_from([0, 1]), st.slices(8))
def test_likelihood_commutes_with_slicing(cases, smoothing, rows):
    counts = bc.count(*zip(*cases))
    assert (
        bc.likelihood(counts[rows][::-1], smoothing=smoothing)
        == bc.likelihood(counts, smoothing=smoothing)[rows][::-1]
    )
