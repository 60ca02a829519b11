"""Decisions from `classify` under a prior, a cost or a loss matrix."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import TEXT_CONTAINERS, assert_close, decision_problems, raises_input_error

import bayesclass as bc


@given(decision_problems(), st.sampled_from(["prior", "cost"]), st.floats(1, 100), st.data())
def test_classify_keeps_group_when_its_prior_or_cost_increases(
    problem, parameter_name, factor, data
):
    _, likelihoods, prior, cost = problem
    group, options = data.draw(st.sampled_from(likelihoods.columns)), {"prior": prior, "cost": cost}
    original_decisions = bc.classify(bc.posterior(likelihoods, **options))
    options[parameter_name][group] *= factor
    assert (
        bc.classify(bc.posterior(likelihoods, **options))[original_decisions == group] == group
    ).all()


@given(decision_problems())
def test_classify_gives_same_decisions_for_cost_and_equivalent_loss(problem):
    _, likelihoods, prior, cost = problem
    loss = {
        true_group: {action: cost[true_group] * (action != true_group) for action in cost}
        for true_group in likelihoods.columns
    }
    loss = {true_group: dict(sorted(row.items())) for true_group, row in loss.items()}
    loss_table = bc.posterior(likelihoods, prior=prior, loss=loss)
    assert_close(loss_table, bc.posterior(likelihoods, prior=prior))
    assert (
        bc.classify(loss_table).tolist()
        == bc.classify(bc.posterior(likelihoods, prior=prior, cost=cost)).tolist()
    )


@pytest.mark.parametrize("container", TEXT_CONTAINERS.values(), ids=TEXT_CONTAINERS)
def test_classify_looks_up_patterns_in_any_container(likelihoods, container):
    decisions = bc.classify(bc.posterior(likelihoods), container(["--", "++", "+-"] * 200))
    assert decisions.tolist() == ["German", "Italian", "French"] * 200


def test_classify_breaks_tie_by_first_group_and_table_reports_it():
    table = bc.posterior(bc.Table([[0.3, 0.4]], columns=["a", "b"]), prior=[4, 3])
    assert bc.classify(table).tolist() == ["a"]
    assert "a (tie with b)" in str(table)


def test_posterior_indexes_loss_by_true_group_and_rejects_invalid_loss():
    table = bc.Table([[0.8, 0.2]], columns=["a", "b"])
    loss = {"a": {"a": 0, "b": 1}, "b": {"a": 6, "b": 0}}
    assert bc.classify(bc.posterior(table, loss=loss)).tolist() == ["b"]
    with raises_input_error("not both"):
        bc.posterior(table, loss=loss, cost=[1, 1])
    for invalid_loss in (
        {"a": loss["a"]},
        loss | {"b": {"a": 1}},
        loss | {"b": {"a": np.nan, "b": 0}},
        [[0, 1], [1, 0]],
    ):
        with raises_input_error("loss"):
            bc.posterior(table, loss=invalid_loss)


def test_classify_preserves_label_types():
    loss = {0: {0: 0, 1: 9, "refer": 1}, 1: {0: 9, 1: 0, "refer": 1}}
    table = bc.Table([[1, 0], [0, 1], [1, 1]], kind="likelihood")
    assert bc.classify(bc.posterior(table, loss=loss)).tolist() == [0, 1, "refer"]
    assert bc.classify(bc.posterior(table)).dtype.kind == "i"
    assert bc.classify(bc.posterior(bc.Table([[1, 0]], columns=[True, False]))).dtype == bool


def test_classify_raises_or_returns_default_when_pattern_has_no_posterior():
    table = bc.posterior(bc.Table([[1, 0], [0, 0]], rows=["+", "-"]))
    assert np.isnan(table.values[1]).all()
    for patterns, message in (
        (None, "zero likelihood, prior or cost for '-'"),
        (["+", "-"], "Every group has a zero"),
        (["x"], "no pattern 'x'"),
        (["+", None], "no pattern None"),
    ):
        with raises_input_error(message):
            bc.classify(table, patterns)
    assert bc.classify(table, ["+"]).tolist() == [0]
    assert bc.classify(table, ["+", "-", "x", None], default=None).tolist() == [0, None, None, None]
    assert bc.classify(table, []).shape == (0,)


def test_table_copy_preserves_decision_rule():
    loss = {"present": {"treat": 0, "wait": 99}, "absent": {"treat": 1, "wait": 0}}
    decision_table = bc.posterior(bc.diagnostic_test(sensitivity=0.9, specificity=0.9), loss=loss)
    assert bc.Table(decision_table) == decision_table
    assert bc.classify(bc.Table(decision_table, rows=["up", "down"])).tolist() == ["treat", "treat"]
