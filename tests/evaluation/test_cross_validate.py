"""K-fold and leave-one-out `cross_validate`."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm
from support import (
    TRIAL_COUNT,
    assert_close,
    call_without_data_warnings,
    list_metrics,
    raises_input_error,
)

import bayesclass as bc


def test_cross_validate_folds_are_stratified_and_seeded():
    # The column is constant, so each prediction equals the prior of its training folds.
    report = bc.cross_validate([1] * 50, ["a"] * 40 + ["b"] * 10, folds=5)
    assert_close(report.predictions, [[0.8, 0.2]] * 50)
    x, y = np.random.default_rng(0).normal(size=(60, 2)), [0, 1] * 30
    first_run, same_seed_run, other_seed_run = (
        bc.cross_validate(x, y, rng=seed).predictions for seed in (1, 1, 2)
    )
    assert first_run == same_seed_run != other_seed_run


def test_cross_validate_averages_repeats_and_counts_each_case_once(penguins):
    rng, data = np.random.default_rng(5), penguins[["bill_depth_mm", "sex", "species"]].iloc[::-1]
    single_reports = [bc.cross_validate(data, "species", rng=rng) for _ in range(3)]
    report = bc.cross_validate(data, "species", rng=5, repeats=3)
    assert_close(
        list_metrics(report),
        np.mean([list_metrics(single_report) for single_report in single_reports], axis=0),
    )
    assert_close(report.confusion.values.sum(), 344)
    assert_close(
        np.ptp(report.accuracy_interval), np.ptp(single_reports[0].accuracy_interval), 0.005
    )
    assert report.predictions == single_reports[0].predictions
    assert report.predictions.rows == tuple(data.index)


def test_cross_validate_excludes_fold_column_and_passes_folds_to_progress(penguins):
    fold_counts = []
    by_name = bc.cross_validate(
        penguins,
        "species",
        folds="year",
        progress=lambda folds: fold_counts.append(len(folds)) or folds,
    )
    by_values = bc.cross_validate(penguins.drop(columns="year"), "species", folds=penguins["year"])
    assert (by_name.predictions, fold_counts) == (by_values.predictions, [3])


def test_leave_one_out_keeps_variance_precise_when_outlier_is_held_out():
    x, groups = [1, 2, 3, 1e9, 4e8, 9e8, 2e9], list("aaaabbb")
    held_out = bc.cross_validate(x, groups, folds="loo").predictions
    refitted = bc.predict(bc.fit(x[:3] + x[4:], groups[1:]), [1e9])
    np.testing.assert_allclose(held_out.log_values[3], refitted.log_values[0], rtol=1e-9)


def test_cross_validate_predicts_zero_weight_rows_but_excludes_them_from_metrics():
    x, groups = [1, 2, 3, 7, 8, 9], list("aaabbb")
    report = bc.cross_validate([50, *x], ["c", *groups], folds="loo", weights=[0] + [1] * 6)
    assert_close(list_metrics(report), list_metrics(bc.cross_validate(x, groups, folds="loo")))
    assert len(report.predictions) == 7


@pytest.mark.parametrize(
    "options",
    [
        *({"folds": folds} for folds in (1, 0, 151, 2.5, None, True, "leave", [1] * 150, [1, 2])),
        {"repeats": 0},
        {"repeats": 2, "folds": "loo"},
        {"rng": "x"},
        {"tune": True, "smoothing": 2},
    ],
)
def test_cross_validate_rejects_invalid_options(iris, options):
    with raises_input_error(next(iter(options))):
        bc.cross_validate(iris, "Species", **options)


def test_cross_validate_and_tune_reject_non_callable_progress(iris):
    for function in bc.cross_validate, bc.tune:
        with raises_input_error("progress must wrap"):
            function(iris, "Species", progress=True)


@pytest.mark.parametrize("kind", ["categorical", "multinomial", "bernoulli", "gaussian"])
def test_leave_one_out_matches_refit_when_only_observed_value_is_held_out(kind):
    data, groups = {"lone": [2, None, None, None, None], "x": [1, 0, 3, 1, 2]}, list("aaabb")
    options = {"kinds": kind, "joint": "all"}
    report = bc.cross_validate(data, groups, folds="loo", **options)
    refitted = bc.fit({name: column[1:] for name, column in data.items()}, groups[1:], **options)
    assert_close(report.predictions.values[:1], bc.predict(refitted, {"lone": 2, "x": 1}))


@pytest.mark.parametrize("folds", ["loo", 2, 10])
@pytest.mark.parametrize("scale", [1, 10**7])
def test_cross_validate_treats_integer_weights_as_frequencies(folds, scale):
    weights = np.array([90, 10, 10, 90]) * scale
    report = bc.cross_validate(list("++--"), list("abab"), weights=weights, folds=folds)
    assert_close(report.accuracy, 0.9)
    assert_close(report.predictions.values[:, 0], [0.9, 0.9, 0.1, 0.1], 0.02)
    assert "frequency table" in str(report)
    assert (
        bc.cross_validate(list("++--"), list("abab"), weights=weights, folds=range(4)).accuracy == 0
    )


@given(
    st.lists(st.integers(0, 6), min_size=8, max_size=8),
    st.sampled_from(["loo", 3]),
    st.sampled_from([(), "all"]),
)
def test_cross_validate_frequency_table_matches_repeated_rows(extra_counts, folds, joint):
    patterns, groups = np.repeat(["++", "+-", "-+", "--"], 2), np.tile(["a", "b"], 4)
    weights = np.add(extra_counts, [3, 1, 0, 0, 0, 0, 0, 0])
    weighted_report = bc.cross_validate(patterns, groups, weights=weights, folds=folds, joint=joint)
    repeated_report = call_without_data_warnings(
        bc.cross_validate,
        patterns.repeat(weights),
        groups.repeat(weights),
        folds=folds,
        joint=joint,
    )
    assert_close(list_metrics(weighted_report), list_metrics(repeated_report))
    assert_close(weighted_report.confusion, repeated_report.confusion)


def test_cross_validate_equals_leave_one_out_when_folds_equal_case_count():
    x, groups = np.random.default_rng(0).normal(size=(200, 3)), [0, 1] * 100
    assert_close(
        bc.cross_validate(x, groups, folds=200).predictions,
        bc.cross_validate(x, groups, folds="loo").predictions,
    )


def test_cross_validate_accepts_read_only_inputs():
    x, weights = (
        np.array([[1.0, 0], [np.nan, 1], [3, 0], [5, 1], [4, 1]]),
        np.array([1.0, 2, 0, 3, 1]),
    )
    x.flags.writeable = weights.flags.writeable = False
    for options in (
        {},
        {"joint": "all"},
        *({"kinds": kind} for kind in ("kernel", "poisson", "multinomial", "bernoulli")),
    ):
        assert (
            len(
                bc.cross_validate(
                    x, list("aabbb"), folds="loo", weights=weights, **options
                ).predictions
            )
            == 5
        )


def test_leave_one_out_matches_refit_when_case_weight_is_below_one():
    x, groups = np.array([1, 2, 4, 7, 3, 5, 6, 9.0]), np.repeat([0, 1], 4)
    weights = np.array([0.3, 1, 0.6, 2] * 2)
    report = bc.cross_validate(x, groups, folds="loo", weights=weights)
    refitted = bc.fit(x[1:], groups[1:], weights=weights[1:])
    assert_close(report.predictions.values[0], bc.predict(refitted, x[:1]).values[0])


def test_cross_validate_predicts_zero_weight_row_with_tuned_model_of_its_fold():
    rng = np.random.default_rng(0)
    x = rng.random((400, 2)) < 0.5
    x[1], groups, folds = x[3], x[:, 0] ^ x[:, 1], np.arange(400) % 2
    weights = np.where(np.arange(400) == 1, 0, 1)
    table = bc.cross_validate(x, groups, weights=weights, folds=folds, tune=True).predictions
    assert_close(table.values[1], table.values[3])
    random_fold_table = bc.cross_validate(
        x, groups, weights=weights, folds=2, tune=True
    ).predictions
    assert_close(random_fold_table.values[1], table.values[3], 0.1)


@pytest.mark.parametrize(("correct_count", "expected_auc"), [(50, 0.5), (80, 0.8)])
@pytest.mark.parametrize("use_weights", [False, True])
def test_leave_one_out_auc_is_unbiased_for_binary_column(correct_count, expected_auc, use_weights):
    signs, groups = np.array(list("+--+")), np.array(list("aabb"))
    frequencies = [correct_count, 100 - correct_count] * 2
    if use_weights:
        report = bc.cross_validate(signs, groups, weights=frequencies, folds="loo")
    else:
        report = bc.cross_validate(
            signs.repeat(frequencies), groups.repeat(frequencies), folds="loo"
        )
    # In an exactly balanced sample, the training and test folds are negatively correlated.
    assert_close(report.auc, expected_auc, 0.12 if expected_auc == 0.5 else 1e-9)
    assert "refit on 10 unions" in str(report)
    false_positive_rate, true_positive_rate = bc.plot(report).axes[2].lines[1].get_xydata().T
    assert_close(np.trapezoid(true_positive_rate, false_positive_rate), report.auc, 2e-3)
    assert pickle.loads(pickle.dumps(report)).auc == report.auc


@pytest.mark.parametrize(
    "options",
    [
        {"folds": 5},
        {"folds": 40},
        {"folds": "loo"},
        {"folds": np.arange(60) // 2},
        {"folds": np.arange(60) % 3},
        {"folds": 3, "repeats": 2},
        {"folds": 3, "tune": True},
        {"folds": 3, "card": 2},
    ],
)
def test_cross_validate_auc_is_near_half_for_noise(options):
    rng, groups = np.random.default_rng(0), np.arange(60) < 20
    samples = rng.random((TRIAL_COUNT // 8, 60, 2)) < 0.5
    assert_close(np.mean([bc.cross_validate(x, groups, **options).auc for x in samples]), 0.5, 0.04)


def test_cross_validate_computes_auc_within_folds_when_prevalence_differs():
    rng, site = np.random.default_rng(0), np.arange(3000) % 3
    is_ill = rng.random(3000) < np.array([0.1, 0.3, 0.8])[site]
    report = bc.cross_validate(rng.normal(0.5 * is_ill), is_ill, folds=site)
    assert_close(report.auc, norm.cdf(0.5 / 2**0.5), 0.03)
