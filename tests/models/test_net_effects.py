"""The net effect of one column, from `explain(model, column=...)`."""

import numpy as np
import pytest
from scipy.special import softmax
from support import assert_close, raises_input_error

import bayesclass as bc


def get_net_effect(model, column, value):
    effect = bc.explain(model, column=column)
    if column in model.settings["cuts"]:
        return effect.values[np.searchsorted(model.settings["cuts"][column], value, "right"), :-1]
    return effect[[value if value in effect else "(other)"]].values[0, :-1]


def test_explain_prior_baseline_net_effects_and_interactions_sum_to_prediction(loans):
    frame, _, model = loans
    assert ("home", "new") in model.settings["joint"]
    for case in frame[:30].to_dict("records"):
        contributions = bc.explain(model, case)
        other_rows = [row for row in contributions if row not in model.columns]
        effects = [
            get_net_effect(model, column, case[column])
            for column in contributions
            if column not in other_rows
        ]
        scores = np.sum(effects, axis=0) + contributions[other_rows].values.sum(axis=0)
        assert_close(softmax(scores), bc.predict(model, case).values[0])
    assert bc.explain(model, column="debt").column("cases").sum() == 4000


def test_tune_drops_collinear_column_and_explain_evaluates_gaussian_effects_at_means():
    rng, groups = np.random.default_rng(0), np.arange(600) % 2
    x = 10 * rng.normal(size=(600, 1)) + rng.normal(np.outer(groups, [1, -1] * 2))
    model = bc.tune(np.c_[x, x[:, 0] + x[:, 1]], groups)
    assert (0, 1, 2, 3) in model.settings["joint"]
    assert "at the others' means" in str(model)
    cuts, means = model.settings["cuts"][0], x.mean(axis=0)
    value = (cuts[24] + cuts[25]) / 2
    contributions = bc.explain(model, dict(enumerate([value, *means[1:], 0.0])))
    assert_close(get_net_effect(model, 0, value), contributions[[0]].values[0], 0.1)


@pytest.mark.parametrize("kind", ["gaussian", "kernel", "poisson", "categorical"])
def test_explain_column_matches_per_case_contributions_for_fitted_model(kind):
    rng, groups = np.random.default_rng(0), np.arange(300) % 3
    model = bc.fit(rng.poisson(8 + groups[:, None], (300, 2)), groups, kinds=kind)
    effect = bc.explain(model, column=1)
    assert_close(effect.values[:, :3], [bc.explain(model, {1: x}).values[2] for x in effect])
    assert_close(effect.column("cases").sum(), 300)
    with raises_input_error("joint block"):
        bc.explain(bc.fit(rng.random((300, 2)), groups, joint="all"), column=1)
