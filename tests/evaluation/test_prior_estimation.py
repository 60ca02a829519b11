"""Estimation of group proportions from unlabelled cases by `estimate_prior`."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import assert_close, raises_input_error

import bayesclass as bc


def repeat_patterns(table, frequencies):
    return np.repeat(table.rows, np.rint(frequencies).astype(int))


@given(st.lists(st.integers(0, 9), min_size=3, max_size=3).filter(any))
def test_estimate_prior_recovers_exact_mixture_including_boundary(mixture_weights):
    table = bc.Table([[0.6, 0.2, 0.1], [0.1, 0.3, 0.2], [0.2, 0.3, 0.1], [0.1, 0.2, 0.6]])
    prior = bc.estimate_prior(table, repeat_patterns(table, table.values @ mixture_weights * 10))
    assert_close(list(prior.values()), np.divide(mixture_weights, sum(mixture_weights)), 1e-8)


@pytest.mark.parametrize(
    ("positive_count", "expected"), [(5003, 0.65), (4000, 0), (4990, 0), (9000, 1)]
)
def test_estimate_prior_converges_for_nearly_uninformative_test(positive_count, expected):
    diagnostic_test = bc.diagnostic_test(sensitivity=0.501, specificity=0.501)
    assert_close(
        bc.estimate_prior(
            diagnostic_test,
            repeat_patterns(diagnostic_test, [positive_count, 10_000 - positive_count]),
        )["present"],
        expected,
        1e-8,
    )


@given(st.integers(0, 10_000), st.integers(2, 8))
def test_estimate_prior_satisfies_optimality_conditions(seed, group_count):
    rng = np.random.default_rng(seed)
    table = bc.Table(rng.dirichlet(np.full(12, 0.3), group_count).T + 1e-12)
    frequencies = rng.integers(1, 30, 12)
    prior = np.array(list(bc.estimate_prior(table, repeat_patterns(table, frequencies)).values()))
    gradient = frequencies / frequencies.sum() / (table.values @ prior) @ table.values
    assert gradient.max() < 1 + 1e-8
    assert_close(gradient[prior > 1e-6], np.ones((prior > 1e-6).sum()), 1e-8)


def test_estimate_prior_recovers_group_proportions_from_model(iris):
    prior = bc.estimate_prior(bc.fit(iris, "Species"), iris.iloc[40:100])
    assert_close(list(prior.values()), [1 / 6, 5 / 6, 0], 0.02)


def test_estimate_prior_rejects_unidentifiable_or_invalid_input(likelihoods, iris):
    for table in bc.Table([[0.5, 0.5], [0.5, 0.5]]), bc.Table([[0.9, 0.5, 0.1], [0.1, 0.5, 0.9]]):
        with raises_input_error("cannot determine"):
            bc.estimate_prior(table, [0, 1, 1])
    with raises_input_error("cannot determine"):
        bc.estimate_prior(bc.fit(iris, "Species"), {})
    for cases, message in ([], "is empty"), (["+++"], "no row"), (["++", None], "missing"):
        with raises_input_error(message):
            bc.estimate_prior(likelihoods, cases)
    with raises_input_error("zero probability under every group"):
        bc.estimate_prior(bc.Table([[0, 0], [1, 1]]), [0])
