"""Pairwise G tests from `dependence`."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import assert_close, raises_input_error

import bayesclass as bc


@pytest.mark.parametrize("level_count", [3, 40])
def test_dependence_matches_scipy_g_test(level_count):
    rng = np.random.default_rng(0)
    codes, groups = rng.integers(level_count, size=20_000), rng.integers(2, size=20_000)
    frame = pd.DataFrame(
        {
            "a": pd.Categorical(codes),
            "b": pd.Categorical(rng.integers(level_count, size=20_000)),
            "c": codes + rng.normal(size=20_000) * 20 * level_count,
        }
    )
    frame = frame.mask(rng.random(frame.shape) < 0.1)
    table, frame["c"] = bc.dependence(frame, groups), pd.qcut(frame["c"], 4)

    def run_g_test(subset, a, b):
        return stats.chi2_contingency(pd.crosstab(subset[a], subset[b]), False, "log-likelihood")

    for a, b in table:
        overall, within = (
            run_g_test(frame, a, b),
            [run_g_test(frame[groups == g], a, b) for g in (0, 1)],
        )
        g, df = sum(diagnostic_test.statistic for diagnostic_test in within), 2 * overall.dof
        assert_close(
            list(table[a, b].values()),
            [overall.statistic, overall.dof, overall.pvalue, g, df, stats.chi2.sf(g, df)],
            1e-8,
        )


def test_dependence_handles_sparse_counts_and_constant_or_empty_columns(iris):
    table = bc.dependence(iris.assign(flat=2, empty=None), "Species")
    row = table["Sepal.Length", "Petal.Length"]
    assert row["p"] < 1e-9
    assert np.isnan(row["p within"])
    assert table["Sepal.Length", "flat"]["G"] == table["Sepal.Length", "empty"]["df"] == 0
    assert len(bc.dependence(iris.iloc[:, 3:], "Species")) == 0


def test_dependence_ranks_pairs_by_within_group_statistic():
    rng = np.random.default_rng(0)
    groups, latent = rng.random((2, 2000)) < 0.5
    sources = {"a": (groups, 0.02), "b": (groups, 0.02), "c": (latent, 0.2), "d": (latent, 0.2)}
    data = {name: x ^ (rng.random(2000) < flip_rate) for name, (x, flip_rate) in sources.items()}
    assert bc.dependence(data, groups).rows[0] == ("c", "d")


def test_dependence_rejects_level_count_above_limit():
    with raises_input_error("limit is 5,000"):
        bc.dependence(np.random.default_rng(0).random((4, 2501)) < 0.5, [0, 0, 1, 1])
