"""The optbinning baseline. `cards.py` runs it under a Python version that optbinning supports."""

import json
import sys
import time
import timeit
import warnings

import numpy as np
import pandas as pd
from optbinning import BinningProcess, Scorecard
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits


def fit_scorecard(x, y):
    """Fit a logistic scorecard on the top six columns by information value, with up to six bins."""
    categorical_columns = list(x.select_dtypes(exclude="number"))
    selection_criteria = {"iv": {"strategy": "highest", "top": min(6, x.shape[1])}}
    binning_process = BinningProcess(
        list(x),
        max_n_bins=6,
        categorical_variables=categorical_columns,
        selection_criteria=selection_criteria,
    )
    return Scorecard(binning_process, LogisticRegression()).fit(x, y, metric_missing="empirical")


def evaluate_scorecard(path):
    """Return the log-loss and the seconds to fit, to predict 200k rows and to predict one case."""
    x = pd.read_parquet(path)
    x = x.astype(dict.fromkeys(x.select_dtypes(exclude="number"), object))
    y, fold_indices = x.pop("_group").to_numpy(), x.pop("_fold").to_numpy()
    total_loss = fit_seconds = 0.0
    for is_test in (fold_indices == fold_index for fold_index in range(3)):
        start = time.perf_counter()
        card = fit_scorecard(x[~is_test], y[~is_test])
        fit_seconds += time.perf_counter() - start
        total_loss -= np.log(
            card.predict_proba(x[is_test])[np.arange(is_test.sum()), y[is_test]].clip(1e-15)
        ).sum()
    batch, single_case = x.sample(200_000, replace=True, random_state=0), x[:1]
    predict_seconds = [
        min(timeit.repeat(lambda data=data: card.predict_proba(data), number=1, repeat=3))
        for data in (batch, single_case)
    ]
    return total_loss / len(y), fit_seconds / 3, *predict_seconds


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        print(json.dumps([evaluate_scorecard(path) for path in sys.argv[1:]]))
