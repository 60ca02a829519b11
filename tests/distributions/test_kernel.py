"""Kernel density estimation."""

import numpy as np
import oracle
from support import assert_close

import bayesclass as bc


def test_kernel_approximates_exact_density_on_large_sample():
    rng = np.random.default_rng(0)
    column = [*rng.lognormal(size=3000), *rng.standard_t(2, 3000), 1e9]
    groups, new_data = ["a"] * 3000 + ["b"] * 3001, rng.uniform(-6, 12, 2000)
    model = bc.fit({"x": column}, groups, kinds="kernel")
    table = bc.predict(model, {"x": new_data})
    assert_close(
        table.values[:20],
        [
            oracle.compute_posterior({"x": column}, groups, {"x": x}, {"x": "kernel"}, 1)
            for x in new_data[:20]
        ],
        1e-3,
    )
    assert_close(table.values[:20], bc.predict(model, {"x": new_data[:20]}), 1e-12)


def test_tune_shrinks_kernel_towards_overall_density():
    x, groups = [1, 2, 4, 3, 5, 6, 9, None], list("aaabbbbc")
    data = {"x": x, "other": list("uvuvuvuv")}
    model, group_sizes = bc.tune(data, groups, kinds="kernel"), np.array([3, 4, 0])
    for case in {"x": 2.5}, {"x": 20}:
        group_densities = np.exp(bc.explain(bc.fit(data, groups, kinds="kernel"), case).values[1])
        expected = (group_sizes * group_densities + 10 * (group_sizes @ group_densities) / 7) / (
            group_sizes + 10
        )
        assert_close(bc.predict(model, case, prior="equal").values[0], expected / expected.sum())
