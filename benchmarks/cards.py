"""Compare scorecards with optbinning's: `python benchmarks/cards.py PYTHON_WITH_OPTBINNING`."""

import json
import subprocess
import sys
import tempfile
import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from datasets import (
    DEVELOPMENT_DATASETS,
    EXTRA_DEVELOPMENT_DATASETS,
    HELD_OUT_DATASETS,
    SMALL_DATASETS,
    load_dataset,
)
from harness import time_calls
from quality import compute_geometric_mean, compute_total_log_loss, make_folds
from scipy.stats import chi2_contingency
from threadpoolctl import threadpool_limits

import bayesclass as bc


def fit_scorecard(x, y):
    return bc.scorecard(bc.tune(x, y, card=6), 1)


def evaluate_scorecard(x, y):
    """Return log-loss, seconds (fit, 200k rows, one case), card row count and unscored rate."""
    total_loss = fit_seconds = row_count = unscored_count = 0.0
    for train, test in make_folds(y):
        x_train, start = x.iloc[train], time.perf_counter()
        card = fit_scorecard(x_train, y[train])
        fit_seconds += time.perf_counter() - start
        probabilities = bc.predict(card, x.iloc[test]).values
        unscored_count += np.isnan(probabilities[:, 0]).sum()
        prior = np.bincount(y[train]) / len(train)  # fallback for NaN predictions
        total_loss += compute_total_log_loss(
            np.where(np.isnan(probabilities), prior, probabilities), y[test]
        )
        row_count += len({(name, card[name, level]["points"]) for name, level in card})
    predict_inputs = x.sample(200_000, replace=True, random_state=0), x.iloc[0].to_dict()
    _, predict_seconds = time_calls(
        *(partial(bc.predict, card, data) for data in predict_inputs), budget_seconds=0.05
    )
    return (
        total_loss / len(y),
        fit_seconds / 3,
        *predict_seconds,
        row_count / 3,
        unscored_count / len(y),
    )


def evaluate_optbinning(python_executable, datasets):
    """Run the optbinning baseline on the same folds in a subprocess; return a row per dataset."""
    with tempfile.TemporaryDirectory() as directory:
        for name, (x, y) in datasets.items():
            fold_indices = np.zeros(len(y), int)
            for fold_index, (_, test) in enumerate(make_folds(y)):
                fold_indices[test] = fold_index
            x.assign(_group=y, _fold=fold_indices).to_parquet(f"{directory}/{name}")
        script = Path(__file__).with_name("optbinning_baseline.py")
        output = subprocess.check_output(
            [python_executable, script, *(f"{directory}/{name}" for name in datasets)]
        )
    return np.array(json.loads(output.splitlines()[-1]))


def compare_scorecards(title, python_executable, dataset_specs):
    """Print log-loss and speed relative to optbinning on the binary datasets in `dataset_specs`."""
    datasets = {
        spec[1]: (x, y) for spec in dataset_specs for x, y in [load_dataset(*spec)] if y.max() == 1
    }
    metrics = np.array([evaluate_scorecard(*data) for data in datasets.values()])
    baseline_metrics = evaluate_optbinning(python_executable, datasets)
    loss_ratio, *speedups = compute_geometric_mean(baseline_metrics / metrics[:, :4])
    print(
        f"{len(datasets)} {title} sets: {1 / loss_ratio:.3f}x optbinning's log-loss, "
        f"in a median of {np.median(metrics[:, 4]):.0f} rows, "
        f"with {metrics[:, 5].mean():.2%} of cases unanswered. As "
        "fast: {:.1f}x to fit, {:.1f}x on 200k rows, {:.0f}x on one case.".format(*speedups),
        flush=True,
    )


def evaluate_small_samples():
    """Print the columns selected on small datasets, and selection rates on signal and on noise."""
    for spec in SMALL_DATASETS:
        print(f"{spec[1]}: {sorted({name for name, _ in fit_scorecard(*load_dataset(*spec))})}")
    rng, is_selected, is_empty, loss_ratios = np.random.default_rng(0), [], [], []
    while len(is_selected) < 200:
        x, y = rng.random((300, 6)) < 0.5, rng.integers(2, size=300)
        x[:, 0] = rng.random(300) < 0.41 + 0.18 * y
        if 1e-4 < chi2_contingency(pd.crosstab(x[:, 0], y), correction=False).pvalue < 1e-3:
            is_selected.append((0, True) in fit_scorecard(x, y))
    print(f"A sign with p from .0001 to .001 is on {np.mean(is_selected):.0%} of the cards.")
    for column_count in [5, 20] * 100:
        x, y = rng.normal(size=(2300, column_count)), rng.integers(2, size=2300)
        x[:, ::2] = x[:, ::2] > 0
        card = fit_scorecard(x[:300], y[:300])
        is_empty.append(not len(card))
        prior = np.tile(np.bincount(y[:300]) / 300, (2000, 1))
        loss_ratios.append(
            compute_total_log_loss(bc.predict(card, x[300:]).values, y[300:])
            / compute_total_log_loss(prior, y[300:])
        )
    print(
        f"On noise {np.mean(is_empty):.0%} are empty, "
        f"with {np.mean(loss_ratios):.3f}x the prior's loss."
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore", UserWarning)
    with threadpool_limits(1):
        evaluate_small_samples()
        for python_executable in sys.argv[1:]:
            compare_scorecards(
                "development", python_executable, DEVELOPMENT_DATASETS + EXTRA_DEVELOPMENT_DATASETS
            )
            compare_scorecards("untouched", python_executable, HELD_OUT_DATASETS)
