"""Resistance of `tune` to noise, duplicated rows and clustered cases."""

import numpy as np
import pandas as pd
import pytest
from support import assert_close, call_without_data_warnings, compute_holdout_loss, compute_log_loss

import bayesclass as bc


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("column_count", "weight"), [(20, 1), (20, 1.01), (20, 1000), (200, 1)])
def test_tune_predicts_prior_for_noise_under_any_weights(seed, column_count, weight):
    rng = np.random.default_rng(seed)
    x, groups = rng.normal(size=(1200, column_count)), np.arange(1200) % 2
    x[:, ::2] = x[:, ::2] > 0
    assert_close(
        call_without_data_warnings(compute_holdout_loss, x, groups, 200, weights=[weight] * 200),
        np.log(2),
        0.01,
    )


def test_tune_assigns_oversampled_duplicates_to_same_fold():
    rng = np.random.default_rng(0)
    x, groups = rng.normal(size=(1200, 10)), np.arange(1200) % 2
    model = bc.tune(x[:200].repeat(8, axis=0), groups[:200].repeat(8))
    assert_close(compute_log_loss(model, x[200:], groups[200:]), np.log(2), 0.01)


def test_tune_holds_out_rows_with_same_fold_label_together():
    rng = np.random.default_rng(0)
    is_ill = rng.integers(2, size=100)
    x = (rng.normal(size=(100, 8)) + 0.2 * is_ill[:, None]).repeat(5, axis=0) + rng.normal(
        size=(500, 8)
    ) / 20
    frame = pd.DataFrame(x).assign(patient=np.arange(100).repeat(5), ill=is_ill.repeat(5))
    tuned_report, untuned_report = (
        bc.cross_validate(frame, "ill", folds="patient", tune=tune) for tune in (True, False)
    )
    assert tuned_report.log_loss <= untuned_report.log_loss
    assert "patient" not in bc.tune(frame, "ill", folds="patient").columns


@pytest.mark.parametrize("kind", ["words", "measurements"])
def test_tune_does_not_treat_one_frequent_row_as_oversampling(kind):
    rng = np.random.default_rng(0)
    groups = np.repeat(["a", "b", "a"], [60, 60, 300])
    if kind == "words":
        texts = [f"{'apple' if g == 'a' else 'pear'} no{n}" for n, g in enumerate(groups[:120])]
        model = bc.tune({"x": texts + ["untitled"] * 300}, groups, kinds="words")
        cases = {"x": ["pear", "untitled"]}
    else:
        x = np.r_[rng.normal(2, 0.5, 60), rng.normal(5, 0.5, 60), np.zeros(300)]
        model, cases = bc.tune({"x": x}, groups), {"x": [5.0, 0.0]}
    probabilities = bc.predict(model, cases).column("b")
    assert probabilities[0] > 0.8
    assert probabilities[1] < 0.05


@pytest.mark.parametrize("case_count", [150, 1500])
@pytest.mark.parametrize("duplicated_subset", ["rare group", "file"])
def test_tune_ignores_duplicated_integer_rows(case_count, duplicated_subset):
    groups, log_losses = np.arange(case_count + 2000) % 10 == 0, []
    rows = np.arange(case_count).repeat(
        np.where(groups[:case_count], 9, 1) if duplicated_subset != "file" else 2
    )
    for x in np.random.default_rng(0).integers(6, size=(8, case_count + 2000, 8)):
        table = bc.predict(bc.tune(x[rows], groups[rows]), x[case_count:], prior="equal")
        log_losses.append(bc.score(table, groups[case_count:], prior="equal").log_loss)
    assert_close(np.mean(log_losses), np.log(2), 0.01)


def test_tune_does_not_treat_repeated_levels_as_duplicated_rows():
    rng = np.random.default_rng(0)
    shop, risk = np.arange(20_000) % 250, rng.choice([0.1, 0.9], 250)
    for groups in rng.random(20_000) < risk[shop], risk[shop] > 0.5:
        data = {"shop": np.char.add("s", shop.astype(str))}
        assert bc.score(bc.predict(bc.tune(data, groups), data), groups).log_loss < 0.35


def test_tune_does_not_overfit_date_when_folds_are_months():
    rng, day = np.random.default_rng(0), np.arange(6000) // 16
    is_ill = rng.random(6000) < np.where(day // 30 % 3 == 2, 0.5, 0.1)
    frame = pd.DataFrame({"day": day, "x": rng.normal(size=6000)})
    is_train = day < 270
    model = call_without_data_warnings(
        bc.tune, frame[is_train], is_ill[is_train], folds=day[is_train] // 30
    )
    log_loss = bc.score(bc.predict(model, frame[~is_train]), is_ill[~is_train]).log_loss
    assert (
        log_loss
        < 1.05 * bc.score(bc.predict(model, [{}] * sum(~is_train)), is_ill[~is_train]).log_loss
    )
