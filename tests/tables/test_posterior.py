"""Bayes' rule in `posterior`, and validation of `prior` and `cost`."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import (
    DATA_DIRECTORY,
    EUROPEANS,
    SYMPTOMS,
    assert_close,
    decision_problems,
    raises_input_error,
)

import bayesclass as bc
from bayesclass.adjust import normalise


@given(decision_problems(), st.sampled_from([1e-300, 0.1, 7, 1e300]))
def test_posterior_rows_sum_to_one_and_ignore_scale_of_prior_and_cost(problem, scale):
    _, likelihoods, prior, cost = problem
    table = bc.posterior(likelihoods, prior=prior, cost=cost)
    assert_close(table.values.sum(axis=1), np.ones(len(table)))
    prior, cost = (
        {group: weight * scale for group, weight in weights_by_group.items()}
        for weights_by_group in (prior, cost)
    )
    scaled_table = bc.posterior(likelihoods, prior=prior, cost=cost)
    assert_close(scaled_table, table)
    assert bc.classify(scaled_table).tolist() == bc.classify(table).tolist()


@given(decision_problems())
def test_posterior_normalizes_likelihoods_or_counts_when_prior_is_equal_or_observed(problem):
    counts, likelihoods, *_ = problem
    equal_prior_table = bc.posterior(likelihoods, prior=dict.fromkeys(counts.columns, 3))
    assert (
        equal_prior_table.values[range(len(equal_prior_table)), likelihoods.values.argmax(axis=1)]
        >= equal_prior_table.values.max(axis=1) - 1e-15
    ).all()
    assert_close(
        equal_prior_table, likelihoods.values / likelihoods.values.sum(axis=1, keepdims=True)
    )
    assert_close(
        bc.posterior(likelihoods, prior="observed"),
        counts.values / counts.values.sum(axis=1, keepdims=True),
    )


def test_posterior_matches_series_prior_by_label(likelihoods):
    prior = pd.Series({"German": 4, "Italian": 1, "French": 2})
    assert bc.posterior(likelihoods, prior=prior) == bc.posterior(likelihoods, prior=[1, 2, 4])


def test_posterior_rejects_list_prior_when_group_order_is_ambiguous():
    with raises_input_error(
        r"prior=\{'French': \.\.\., 'German': \.\.\., 'Italian': \.\.\.\}.*order="
    ):
        bc.posterior(bc.likelihood(bc.count(*zip(*EUROPEANS))), prior=[1, 2, 4])
    assert_close(
        bc.posterior(bc.likelihood(bc.count(["+", "+"], [7, 3])), prior=[1, 3]), [[0.25, 0.75]]
    )


def test_posterior_rejects_cost_adjusted_row_as_prior(likelihoods):
    cost_adjusted = bc.posterior(likelihoods, cost=[4, 1, 1])
    for row in cost_adjusted["++"], cost_adjusted.to_dict()["++"], cost_adjusted[["++"]]["++"]:
        with raises_input_error("applied twice"):
            bc.posterior(likelihoods, prior=row)


@pytest.mark.parametrize("parameter_name", ["prior", "cost"])
@pytest.mark.parametrize(
    "invalid_value",
    [
        [1, 2],
        [1, -1, 1],
        [1, np.nan, 1],
        [1, np.inf, 1],
        [0, 0, 0],
        ["1", "2", "3"],
        "flat",
        3,
        [[1, 2, 3]],
        {"Italian": 1, "French": 1},
        {"Italian": 1, "French": 1, "German": 1, "Swiss": 1},
        {"Italian": 1, "French": 1, "German": None},
        {1, 2, 3},
    ],
)
def test_posterior_rejects_invalid_prior_or_cost(likelihoods, parameter_name, invalid_value):
    with raises_input_error(parameter_name):
        bc.posterior(likelihoods, **{parameter_name: invalid_value})


def test_posterior_avoids_overflow_and_underflow_at_extreme_scales(likelihoods):
    expected = bc.posterior(likelihoods)
    for magnitude in 1e308, 1e-320:
        assert_close(bc.posterior(likelihoods, prior=[magnitude] * 3), expected)
    assert_close(bc.posterior(bc.Table(likelihoods.values * 1e-300), prior=[1e-300] * 3), expected)
    assert_close(bc.posterior(likelihoods, prior=[0, 1, 1]).values[0], [0, 2 / 3, 1 / 3])
    assert_close(normalise([1e308, 1e308]), [0.5, 0.5])


def test_posterior_and_classify_name_required_step_when_table_kind_is_wrong(counts, likelihoods):
    with raises_input_error("through likelihood first"):
        bc.posterior(counts)
    with raises_input_error("classify.*prior="):
        bc.posterior(bc.posterior(likelihoods))
    with raises_input_error("through posterior first"):
        bc.classify(likelihoods)
    with raises_input_error("takes a Table"):
        bc.posterior([[0.5, 0.5]])
    with raises_input_error("group sizes"):
        bc.posterior(bc.Table([[0.5, 0.5]]), prior="observed")


def test_posterior_error_omits_list_values_when_group_order_is_ambiguous():
    likelihoods = bc.likelihood(bc.count(*bc.read_cases(DATA_DIRECTORY / "europeans.txt")))
    with raises_input_error(r"\{'French': \.\.\., 'German': \.\.\., 'Italian': \.\.\.\}") as caught:
        bc.posterior(likelihoods, prior=[1, 2, 4])
    assert not set("124[") & set(str(caught.value))


def test_posterior_accepts_model_prediction_as_prior():
    prior = bc.predict(bc.fit(SYMPTOMS, ["well", "ill", "well"]), {"pain": "Y"})[0]
    posterior = bc.posterior(
        bc.diagnostic_test(sensitivity=0.8, specificity=0.9, groups=["ill", "well"]), prior=prior
    )
    assert_close(posterior["+"]["ill"] / posterior["+"]["well"], 8 * prior["ill"] / prior["well"])


def test_posterior_completes_binary_prior_from_one_probability():
    diagnostic_test = bc.diagnostic_test(sensitivity=0.9, specificity=0.9)
    assert_close(bc.posterior(diagnostic_test, prior={"absent": 0.99}).prior, [0.01, 0.99])
    for options in {"prior": {"present": 2}}, {"prior": {"present": 1}}, {"cost": {"present": 0.2}}:
        with raises_input_error("missing: 'absent'"):
            bc.posterior(diagnostic_test, **options)
    with raises_input_error(r"prior=\{'present': 0.01\}"):
        bc.posterior(diagnostic_test, prior=0.01)
