"""The `groups`, `kinds`, `cuts` and `weights` arguments of `tune`."""

import numpy as np
import pytest
from support import (
    assert_close,
    call_without_data_warnings,
    compute_holdout_loss,
    raises_input_error,
)

import bayesclass as bc


def test_tune_treats_integer_weights_as_frequencies():
    model = bc.tune(list("++--"), list("abab"), weights=[90, 10, 10, 90])
    assert_close(bc.predict(model, ["+"]), [[0.9, 0.1]], 0.02)


def test_tune_keeps_user_kinds_and_cuts_and_downweights_duplicates():
    rng = np.random.default_rng(0)
    groups = rng.random(2000) < 0.3
    x = np.repeat(rng.poisson(3 + 2 * groups)[:, None], 4, axis=1)
    single_column_loss = compute_holdout_loss(x[:, :1], groups, 600, bc.fit, kinds="poisson")
    for kind in "poisson", "gaussian", "kernel", "categorical":
        assert set(bc.tune(x[:600], groups[:600], kinds=kind).kinds.values()) == {kind}
        assert (
            call_without_data_warnings(compute_holdout_loss, x, groups, 600, kinds=kind)
            < single_column_loss + 0.025
        )
    assert bc.tune(x, groups, cuts={0: [2, 5]}).settings["cuts"][0] == [2, 5]
    assert set(bc.tune(x, groups).kinds.values()) == {"banded"}


def test_tune_rejects_single_group_or_one_group_per_case():
    x = np.random.default_rng(0).normal(size=3000)
    with raises_input_error("nothing to tune on"):
        bc.tune(x, ["a"] * 3000)
    with raises_input_error("3,000 groups for 3,000 cases.*measurement"):
        bc.tune(x, np.arange(3000))


def test_tune_and_fit_normalize_user_cuts_and_keep_empty_bins():
    rng = np.random.default_rng(0)
    data, is_ill = {"x": rng.uniform(10, 20, 400)}, np.arange(400) % 2
    data["x"] += 5 * is_ill
    model = bc.tune(data, is_ill, cuts={"x": [-np.inf, 15, 99, np.inf]}, card=1)
    assert model.settings["cuts"] == {"x": [15, 99]}
    assert ("x", ">=99") in bc.scorecard(model)
    with pytest.warns(bc.DataWarning, match="level '>=99' in column 'x'"):
        bc.predict(model, {"x": 100})
    assert bc.fit(data, is_ill, cuts={"x": 15}).settings["cuts"] == {"x": [15]}
    with raises_input_error(r"give \[4\].*'banded'"):
        bc.fit(data, is_ill, cuts={"x": 4})
