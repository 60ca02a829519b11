"""Properties that hold for every tuned model."""

import io
import json

import numpy as np
import pandas as pd
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.special import expit, softmax
from support import (
    assert_close,
    call_without_data_warnings,
    raises_input_error,
    save_to_string,
    select_rows,
    training_problems,
)

import bayesclass as bc


def test_explain_has_row_per_column_and_sums_to_tuned_prediction(clinic):
    frame, model = clinic
    interactions = [
        key for key, table in model.tables.items() if "product of its parts" in str(table)
    ]
    assert ("ward", "cough") in interactions
    for case in [*frame[:40].to_dict("records"), {"u": 1.0}, {"u": 1.0, "v": 0.0}, {}]:
        table = bc.explain(model, case)
        assert table.rows[:8] == ("prior", "baseline", *model.columns)
        assert set(table.rows[8:]) == set(interactions)
        assert_close(softmax(table.values.sum(axis=0)), bc.predict(model, case).values[0])
        for column in model.columns:
            assert not pd.isna(case.get(column)) or not any(table[column].values())
    assert bc.explain(model, {"u": 3.0, "v": 0.0, "w": 1.0})["u"]["ill"] > 0
    assert bc.explain(model)["noise"]["bits"] < bc.explain(model)["u"]["bits"] / 10


def test_printed_tables_and_weights_reproduce_prediction():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.choice(list("xyz"), (1500, 3)), columns=list("abc"))
    groups = rng.random(1500) < expit(2 * (frame.a == frame.b) + (frame.c == "x") - 1)
    model, case = bc.tune(frame, groups.to_numpy()), {"a": "x", "b": "x", "c": "y"}
    scores = bc.explain(model, case).values[:2].sum(axis=0)
    for key, table in model.tables.items():
        row = tuple(map(case.get, key)) if isinstance(key, tuple) else case[key]
        weight = float(str(table).splitlines()[0].rpartition("weight ")[2])
        scores = scores + weight * np.log(list(table[row].values()))
    assert_close(softmax(scores), bc.predict(model, case).values[0])
    assert next(iter(model.tables)) == ("a", "b")


def test_tuned_model_merges_exactly_and_round_trips(clinic):
    frame, model = clinic
    parts = [
        bc.fit(frame.iloc[rows], "ill", like=model)
        for rows in np.split(np.arange(3000), [1, 3, 700])
    ]
    assert_close(bc.predict(bc.merge(*parts), frame), bc.predict(model, frame))
    for original in model, *parts:
        loaded = bc.load(io.StringIO(save_to_string(original)))
        assert (loaded, loaded.to_text()) == (original, original.to_text())
        assert call_without_data_warnings(bc.predict, loaded, frame) == call_without_data_warnings(
            bc.predict, original, frame
        )
    with raises_input_error("tuned alike.*like="):
        bc.merge(model, bc.tune(frame, "ill", rng=1))


def test_predict_applies_new_prior_by_bayes_rule(clinic):
    frame, model = clinic
    unnormalized = bc.predict(model, frame).values / list(model.sizes.values()) * [1, 9]
    assert_close(
        bc.predict(model, frame, prior={"ill": 1, "well": 9}),
        unnormalized / unnormalized.sum(axis=1, keepdims=True),
    )


def test_predict_batch_matches_single_cases(clinic):
    frame, model = clinic
    batch_probabilities = bc.predict(model, pd.concat([frame] * 12)).values[-100:]
    assert_close(
        batch_probabilities,
        [bc.predict(model, case).values[0] for case in frame[-100:].to_dict("records")],
        1e-7,
    )


def test_save_omits_training_values_of_tuned_model(clinic):
    frame, model = clinic
    saved_numbers = set()
    json.loads(save_to_string(model), parse_float=lambda text: saved_numbers.add(float(text)))
    assert saved_numbers.isdisjoint(frame.select_dtypes("number").to_numpy().ravel().tolist())
    assert len(save_to_string(bc.fit(pd.concat([frame] * 3), "ill", like=model))) < 1.1 * len(
        save_to_string(model)
    )


def test_tune_is_deterministic_and_invariant_to_row_order_and_weight_expansion(penguins):
    weights = np.arange(344) % 3
    weighted = bc.tune(penguins, "species", weights=weights, rng=3)
    repeated = bc.tune(penguins.loc[penguins.index.repeat(weights)], "species", rng=3)
    reversed_model = bc.tune(penguins[::-1], "species", weights=weights[::-1], rng=3)
    for other_model in repeated, reversed_model:
        assert (weighted.settings, weighted.kinds) == (other_model.settings, other_model.kinds)
        assert_close(bc.predict(other_model, penguins), bc.predict(weighted, penguins), 1e-4)
    assert weighted == bc.tune(penguins, "species", weights=weights, rng=3, progress=list)


def test_cross_validate_with_tune_equals_tuning_on_training_folds():
    rng = np.random.default_rng(0)
    frame, groups = pd.DataFrame(rng.random((200, 4)) < 0.5), rng.random(200) < 0.1
    groups, folds = groups ^ frame[0].to_numpy() ^ frame[1].to_numpy(), np.arange(200) % 2
    report = bc.cross_validate(frame, groups, folds=folds, tune=True)
    assert_close(
        report.predictions.values[::2], bc.predict(bc.tune(frame[1::2], groups[1::2]), frame[::2])
    )


@given(training_problems(), st.booleans(), st.sampled_from([1, 30]))
def test_tune_satisfies_model_invariants_on_any_small_dataset(
    problem, use_explicit_kinds, repeat_count
):
    data, groups, options = problem
    assume(len(set(groups)) > 1)
    tune_options = (
        {"kinds": options["kinds"], "cuts": options.get("cuts")} if use_explicit_kinds else {}
    )
    repeated_data, repeated_groups = (
        {name: column * repeat_count for name, column in data.items()},
        groups * repeat_count,
    )
    model = call_without_data_warnings(bc.tune, repeated_data, repeated_groups, **tune_options)
    table = bc.predict(model, data)
    assert_close(table.values.sum(axis=1), np.ones(len(groups)))
    assert np.isfinite(table.log_values).all()
    assert_close(
        softmax(bc.explain(model, select_rows(data, [0])).values.sum(axis=0)), table.values[0], 1e-7
    )
    assert bc.predict(bc.load(io.StringIO(save_to_string(model))), data) == table
    partitions = np.split(np.arange(len(repeated_groups)), [1])
    parts = [
        call_without_data_warnings(
            bc.fit, select_rows(repeated_data, rows), select_rows(repeated_groups, rows), like=model
        )
        for rows in partitions
    ]
    assert_close(bc.predict(bc.merge(*parts), data), table, 1e-7)
    assert "Tuned" in model.to_text()
