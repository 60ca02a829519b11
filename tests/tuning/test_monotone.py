"""Monotonicity constraints, `tune(monotone=...)`."""

import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit
from support import call_without_data_warnings, raises_input_error

import bayesclass as bc
from bayesclass.sklearn import BayesClassifier


@settings(max_examples=settings().max_examples // 2)
@given(st.integers(0, 999), st.sampled_from([None, 3]), st.sampled_from([0, 0.3]), st.booleans())
def test_tune_monotone_constraint_holds_for_every_case(seed, card, missing_rate, group):
    def generate_sample(case_count, amplitude):
        x = rng.normal(size=(case_count, 1)) + rng.normal(size=(case_count, 3))
        is_bad = rng.random(case_count) < expit(
            x[:, 0] + amplitude * np.sin(3 * x[:, 0]) + x[:, 1] * (x[:, 2] - 1)
        )
        frame = pd.DataFrame(x, columns=list("xuv")).assign(
            grade=grades[np.digitize(x[:, 1], [-1, 0, 1])]
        )
        return frame.mask(
            rng.random(frame.shape) < missing_rate * (1 + is_bad[:, None]) / 2
        ), is_bad

    rng, grades = np.random.default_rng(seed), pd.Categorical(list("DCBAZ"), list("DCBAZ"), True)
    frame, is_bad = generate_sample(400, 2)
    model = call_without_data_warnings(
        bc.tune, frame, is_bad, card=card, monotone={"x": group, "grade": not group}
    )
    refitted = call_without_data_warnings(bc.fit, *generate_sample(30, -4), like=model)
    models = [model, refitted, bc.merge(model, refitted)] + (
        [bc.scorecard(model, group)] if card else []
    )
    for predictor in models:
        for name, values, sign in ("x", np.linspace(-6, 6, 41), 1), ("grade", grades, -1):
            cases = frame.loc[np.arange(12).repeat(len(values))].assign(
                **{name: np.tile(values, 12)}
            )
            probabilities = (
                call_without_data_warnings(bc.predict, predictor, cases)
                .column(group)
                .reshape(12, -1)
            )
            assert not (sign * np.diff(probabilities) < -1e-12).any()


def test_tune_monotone_barely_increases_log_loss_and_rejects_invalid_constraints(loans):
    frame, groups, _ = loans
    unconstrained_loss, constrained_loss = (
        bc.cross_validate(frame, groups, folds=3, tune=True, monotone=monotone).log_loss
        for monotone in (None, {"debt": "bad", "age": "good"})
    )
    assert constrained_loss < 1.02 * unconstrained_loss
    estimator = BayesClassifier(monotone={"age": "bad"}).fit(frame, groups)
    assert np.ptp(estimator.predict_proba(frame.loc[[0, 0]].assign(age=[20, 70]))[:, 0]) < 1e-9
    for monotone, message in (
        ({"home": "bad"}, "ordered"),
        ({"debt": "?"}, "no group"),
        (["debt"], "maps"),
    ):
        with raises_input_error(message):
            bc.tune(frame, groups, monotone=monotone)
    with raises_input_error("two groups"):
        bc.fit(
            frame[:9],
            ["third"] * 5 + ["good"] * 4,
            like=bc.tune(frame, groups, monotone={"debt": "bad"}),
        )
