"""Metrics, confusion matrices and thresholds from `score`."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.special import logit
from sklearn import metrics
from support import (
    assert_close,
    labelled_patterns,
    list_metrics,
    make_binary_posterior,
    raises_input_error,
)

import bayesclass as bc

LIKELIHOODS = bc.Table(
    [[0.9, 0.1], [0.6, 0.4], [0.2, 0.8], [0.45, 0.55]], columns=["a", "b"], kind="likelihood"
)


def flatten_report(report):
    tables = report.by_group, report.low, report.high, report.calibration, report.confusion
    scalar_metrics = report.accuracy, report.kappa, report.log_loss, report.brier, report.mean_cost
    return [*scalar_metrics, *(value for table in tables for value in table.values.ravel())]


def test_score_metrics_match_scikit_learn(penguins):
    table = bc.predict(bc.fit(penguins[["bill_depth_mm", "species"]], "species"), penguins)
    true_groups, weights = penguins["species"], np.arange(344) % 3
    report, decisions = bc.score(table, true_groups, weights=weights), bc.classify(table)
    assert_close(
        report.confusion, metrics.confusion_matrix(true_groups, decisions, sample_weight=weights)
    )
    assert_close(
        report.kappa, metrics.cohen_kappa_score(true_groups, decisions, sample_weight=weights)
    )
    assert_close(
        report.log_loss, metrics.log_loss(true_groups, table.values, sample_weight=weights)
    )
    assert_close(
        report.brier,
        weights @ ((table.values - pd.get_dummies(true_groups)) ** 2).sum(axis=1) / weights.sum(),
    )
    correct_count = int(weights @ (decisions == true_groups))
    assert_close(
        report.accuracy_interval,
        stats.binomtest(correct_count, weights.sum()).proportion_ci(method="wilson"),
    )


def test_score_applies_cost_to_decisions_but_not_probabilities():
    default_report, cost_report = (
        bc.score(bc.posterior(LIKELIHOODS, cost=cost), list("abbb")) for cost in (None, [1, 0])
    )
    assert_close(
        [cost_report.log_loss, cost_report.brier], [default_report.log_loss, default_report.brier]
    )
    assert_close(cost_report.predictions, default_report.predictions)
    assert (
        default_report.accuracy,
        cost_report.accuracy,
        cost_report.mean_cost,
        cost_report.predictions.kind,
    ) == (
        0.75,
        0.25,
        0,
        "posterior",
    )
    assert_close(
        bc.score(bc.posterior(LIKELIHOODS, cost=[3, 1]), list("abbb")).mean_cost, 2 * 0.25 / 4
    )


def test_score_counts_abstention_as_incorrect():
    loss = {"a": {"a": 0, "b": 10, "refer": 3}, "b": {"a": 10, "b": 0, "refer": 3}}
    report = bc.score(bc.posterior(LIKELIHOODS, loss=loss), list("aabb"))
    assert report.confusion.to_dict() == {
        "a": {"a": 1, "b": 0, "refer": 1},
        "b": {"a": 0, "b": 1, "refer": 1},
    }
    assert (report.accuracy, report.mean_cost) == (0.5, 1.5)
    assert_close(report.by_group.values[0, :4], [0.5, 1, 1, 2 / 3])


def test_score_counts_case_with_zero_probability_under_every_group():
    report = bc.score(bc.posterior(bc.Table([[1, 0], [0, 0]])), [0, 1])
    assert report.confusion[1] == {0: 0, 1: 0, None: 1}
    assert_close([report.accuracy, report.log_loss, report.brier], [0.5, -np.log(1e-15) / 2, 0.5])
    assert "1 of the cases had no answer" in str(report)


def test_score_reweights_cases_to_prior():
    table, true_groups = bc.posterior(LIKELIHOODS), list("abba")
    report = bc.score(table, true_groups, prior={"a": 9, "b": 1})
    assert_close(
        list_metrics(report), list_metrics(bc.score(table, true_groups, weights=[9, 1, 1, 9]))
    )
    assert report.confusion.values.sum() == 4
    assert "effective sample size is 2.4" in str(report)
    assert np.ptp(report.accuracy_interval) > np.ptp(bc.score(table, true_groups).accuracy_interval)
    with raises_input_error("no cases of 'b'"):
        bc.score(table, list("aaaa"), prior="equal")


def test_score_rejects_wrong_table_kind_or_mismatched_groups(iris):
    for table in LIKELIHOODS, bc.Table([[1]], kind="summary"):
        with raises_input_error("posterior or cost-adjusted"):
            bc.score(table, list("aabb"))
    with raises_input_error("no column for 'c'"):
        bc.score(bc.posterior(LIKELIHOODS), list("aabc"))
    with raises_input_error("groups has length 3; expected 4"):
        bc.score(bc.posterior(LIKELIHOODS), list("aab"))
    with raises_input_error("indexes differ"):
        bc.score(bc.predict(bc.fit(iris, "Species"), iris), iris["Species"][::-1])


@pytest.mark.filterwarnings("ignore:.*numbers the rows")
def test_evaluation_functions_reject_group_count_above_limit():
    ids = np.arange(20_000)
    model = bc.fit(ids, ids)
    for call in (
        lambda: bc.cross_validate(ids, ids),
        lambda: bc.score(bc.predict(model, ids[:2]), ids[:2]),
    ):
        with raises_input_error("400,000,000 cells"):
            call()
    with raises_input_error("limit is 500"):
        bc.estimate_prior(model, ids[:2])


def test_score_metrics_are_exact_for_integer_counts():
    table = bc.posterior(bc.Table(np.eye(7)))
    assert bc.score(table, range(7)).accuracy == 1
    constant_table = bc.posterior(bc.Table([[1, 0, 0]] * 7, kind="likelihood"))
    for prior in "observed", "equal":
        assert bc.score(constant_table, [0, 0, 0, 1, 1, 2, 2], prior=prior).kappa == 0


@pytest.mark.filterwarnings("ignore:.*numbers the rows")
def test_score_accepts_maximum_group_count():
    ids = np.arange(10_000)
    assert bc.score(bc.predict(bc.fit(ids, ids), ids[:10]), ids[:10]).accuracy == 1


@given(st.integers(0, 1000), st.sampled_from([1, 8]), st.booleans())
def test_score_auc_and_brier_match_scikit_learn_with_weights_and_ties(seed, decimals, is_weighted):
    rng = np.random.default_rng(seed)
    probabilities, true_groups = rng.random(40).round(decimals), rng.permutation(40) % 2
    weights = rng.uniform(0.1, 3, 40) if is_weighted else None
    report = bc.score(make_binary_posterior(probabilities), true_groups, weights=weights)
    assert_close(
        report.auc, metrics.roc_auc_score(true_groups, probabilities, sample_weight=weights)
    )
    assert_close(
        report.brier, metrics.brier_score_loss(true_groups, probabilities, sample_weight=weights)
    )


def test_score_multiclass_auc_is_mean_of_one_vs_rest(penguins):
    table = bc.predict(bc.fit(penguins[["bill_depth_mm", "species"]], "species"), penguins)
    report = bc.score(table, penguins["species"])
    assert_close(
        report.auc, metrics.roc_auc_score(penguins["species"], table.values, multi_class="ovr")
    )
    assert not (report.low.values > report.by_group.values).any()
    assert not (report.by_group.values > report.high.values).any()


def test_thresholds_count_probability_equal_to_threshold_as_positive():
    report = bc.score(make_binary_posterior([0.1, 0.3 - 1e-16, 0.3, 0.8]), [0, 1, 0, 1])
    assert len(report.thresholds(1)) == 99
    assert report.thresholds(1).rows[::49] == (0.01, 0.5, 0.99)
    table = report.thresholds(1, at=[0.3, 0.9, 1])
    assert table.columns == ("sensitivity", "specificity", "ppv", "npv", "net benefit")
    assert_close(table, [[1, 0.5, 2 / 3, 1, 2 / 4 - 1 / 4 * 3 / 7], *[[0, 1, np.nan, 0.5, 0]] * 2])
    assert_close(
        bc.score(
            make_binary_posterior([0.1, 0.3, 0.3, 0.8]), [0, 1, 0, 1], prior={1: 0.1}
        ).thresholds(1, 0.3)[0.3]["ppv"],
        0.1 / 0.55,
    )
    for invalid_arguments in {"group": 2}, {"group": 1, "at": [30]}:
        with pytest.raises(bc.InputError):
            report.thresholds(**invalid_arguments)


@given(labelled_patterns(), st.data(), st.sampled_from(["plain", "cost", "loss"]))
def test_score_on_counts_equals_score_on_individual_cases(cases, hypothesis_data, decision_rule):
    counts = bc.count(*zip(*cases))
    options = {
        "plain": {},
        "cost": {"cost": {group: index + 1 for index, group in enumerate(counts.columns)}},
        "loss": {
            "loss": {
                group: {"act": index, "wait": 0.7} for index, group in enumerate(counts.columns)
            }
        },
    }[decision_rule]
    decision_table = bc.posterior(bc.likelihood(counts, smoothing=0.5), **options)
    patterns, groups = zip(
        *hypothesis_data.draw(st.lists(st.sampled_from(cases), min_size=1, max_size=30))
    )
    rows = bc.likelihood(counts, smoothing=0.5).to_pandas().loc[list(patterns)]
    case_table = bc.posterior(
        bc.Table(rows.to_numpy(), columns=counts.columns, kind="likelihood"), **options
    )
    assert_close(
        flatten_report(bc.score(decision_table, bc.count(patterns, groups))),
        flatten_report(bc.score(case_table, groups)),
        1e-5,
    )


def test_score_counts_pattern_absent_from_decision_table_as_undecided():
    train = pd.DataFrame({"fever": [1, 0, 1], "rash": [0, 0, 1], "g": list("aba")})
    test = pd.DataFrame({"rash": [0, 1, 1, 0], "fever": [1, 0, 0, 0], "g": list("abbb")})
    decision_table = bc.posterior(bc.likelihood(bc.count(train, "g")))
    report = bc.score(decision_table, bc.count(test, "g"))
    assert report.confusion.to_dict() == {
        "a": {"a": 1, "b": 0, None: 0},
        "b": {"a": 0, "b": 1, None: 2},
    }
    assert "2 of the cases had no answer: the manual or card has no row" in str(report)
    with raises_input_error("weights"):
        bc.score(decision_table, bc.count(test, "g"), weights=[1])


def test_score_reports_loss_but_no_accuracy_when_actions_are_not_groups():
    loss = {0: {"treat": 1, "home": 0}, 1: {"treat": 0, "home": 4}}
    likelihoods = bc.Table([[0.9, 0.1], [0.7, 0.3], [0.2, 0.8], [0.85, 0.15]], kind="likelihood")
    report = bc.score(bc.posterior(likelihoods, loss=loss), [0, 0, 1, 1])
    assert np.isnan([report.accuracy, report.kappa, *report.by_group.values[:, :6].ravel()]).all()
    assert (report.confusion.columns, report.mean_cost, report.auc) == (
        ("treat", "home"),
        1.25,
        0.75,
    )
    assert "share under each action" in str(report)
    assert "mean loss" in str(report)
    assert not any(word in str(report) for word in ("accuracy", "kappa", "sensitivity"))


def test_score_returns_nan_or_infinity_for_undefined_metrics():
    separated = bc.score(make_binary_posterior([0, 0.2, 0.7, 1]), [0, 0, 1, 1])
    assert (separated.auc, separated.calibration[1]["slope"]) == (1, np.inf)
    assert (separated.by_group[1]["lr+"], separated.high[1]["lr+"], separated.low[1]["lr-"]) == (
        np.inf,
        np.inf,
        0,
    )
    one_group = bc.score(make_binary_posterior([0.2, 0.7]), [0, 0])
    assert np.isnan(
        [one_group.auc, *one_group.calibration.values.ravel(), one_group.low[1]["sensitivity"]]
    ).all()
    constant = bc.score(make_binary_posterior([0.4] * 4), [0, 0, 0, 1])
    assert_close(constant.calibration.values[1, :2], [np.nan, logit(0.25) - logit(0.4)], 1e-7)
    for report in separated, one_group, constant:
        assert len(str(report).splitlines()) <= 25
        assert max(map(len, str(report).splitlines())) <= 80
        assert len(report.thresholds(1)) == 99


def test_score_assigns_worst_action_loss_to_undecided_case():
    loss = {0: {"act": 1, "wait": 9}, 1: {"act": 4, "wait": 2}}
    decision_table = bc.posterior(bc.Table([[0, 0], [1, 0]]), loss=loss)
    assert bc.score(decision_table, [0, 0]).mean_cost == (9 + 1) / 2
