"""Backward compatibility: every release must load tests/saved/, which is never rewritten."""

import io
import json
import unicodedata
import warnings
from datetime import date, datetime

import numpy as np
import pandas as pd
import pytest
from support import SAVED_DIRECTORY, assert_close, load_fixture, raises_input_error

import bayesclass as bc
from bayesclass._tables.table import get_table_data

TRAINING_DATA = {
    "u": [0, 1, 1, 2, 3, 3, None, 5],
    "v": [1, 0, 2, 1, 4, 2, 3, 0],
    "blank": [None] * 8,
}
V1_PROBABILITY_OF_A = {
    "categorical": 0.842105263158,
    "gaussian": 0.838085358049,
    "kernel": 0.964372677761,
    "poisson": 0.727217572743,
    "multinomial": 0.480332010105,
    "bernoulli": 0.454545454545,
    "joint-categorical": 0.971786833856,
    "joint-gaussian": 0.938371269012,
}
V2_PROBABILITY_OF_A = V1_PROBABILITY_OF_A | {
    "joint-categorical": 0.920874152223,
    "joint-gaussian": 0.869672449755,
    "banded": 0.872727272727,
}
APPLICANTS = [
    {"debt": 6, "income": None, "town": "t15", "p": True, "q": False},
    {"debt": 2, "income": 5, "town": "new", "p": True, "q": True},
]


@pytest.mark.parametrize("name", V1_PROBABILITY_OF_A)
def test_load_v1_model_of_each_kind_predicts_and_merges(name):
    model, groups = load_fixture(1, name), list("aaaabbbb")
    assert (model.columns, model.sizes) == (tuple(TRAINING_DATA), {"a": 4, "b": 4})
    assert model.kinds["u"] == name.removeprefix("joint-")
    assert_close(bc.predict(model, {"u": 2, "v": 1})[0]["a"], V1_PROBABILITY_OF_A[name])
    merged = bc.merge(model, bc.fit(TRAINING_DATA, groups, like=model))
    assert_close(
        bc.predict(merged, TRAINING_DATA),
        bc.predict(bc.fit(TRAINING_DATA, groups, weights=[2] * 8, like=model), TRAINING_DATA),
    )


def test_load_v1_tuned_model_restores_settings_and_predictions():
    model = load_fixture(1, "tuned")
    assert model.settings["joint"] == (("u", "v"), ("p", "q"))
    assert model.settings["temperature"] == 0.985
    case = {"u": 2, "v": 1, "w": 3, "p": True, "q": True, "g": "the group's column is ignored"}
    assert_close(bc.predict(model, case)[0]["a"], 0.003058886362)


def test_load_v1_restores_counts_likelihood_and_cost_adjusted_tables(counts, likelihoods):
    assert load_fixture(1, "counts") == counts
    for prior in "observed", [1, 2, 4]:
        assert_close(
            bc.posterior(load_fixture(1, "likelihood"), prior=prior),
            bc.posterior(likelihoods, prior=prior),
        )
    decision_table = load_fixture(1, "cost-adjusted")
    assert_close(decision_table.values[0], [6 / 8, 1 / 8, 1 / 8])
    assert_close([decision_table.prior * 7, decision_table.cost * 6], [[1, 2, 4], [4, 1, 1]])
    assert_close(
        bc.score(decision_table, ["Italian"] * 4).predictions.values[0], [3 / 7, 2 / 7, 2 / 7]
    )


def test_load_v1_restores_loss_and_pattern_column_names():
    assert bc.classify(load_fixture(1, "posterior")).tolist() == ["treat", "refer"]
    decision_table = bc.posterior(bc.likelihood(load_fixture(1, "parts")))
    assert bc.classify(decision_table, pd.DataFrame({"age": [2], "hair": ["fair"]})).tolist() == [1]


def test_load_v1_restores_underflowed_and_non_finite_values():
    assert_close(bc.posterior(load_fixture(1, "underflow")), [[0, 0, 1]])
    np.testing.assert_array_equal(load_fixture(1, "summary"), [[1, np.nan], [-np.inf, 2.5], [0, 0]])


def test_load_v1_restores_label_types():
    table = load_fixture(1, "summary")
    assert repr((table.rows, table.columns)) == "(('é', (1, True, 2.0), 7), (False, 'x'))"
    assert load_fixture(1, "dated").rows == (date(2020, 2, 29), datetime(2020, 3, 1, 12))


@pytest.mark.parametrize(
    "path", sorted(SAVED_DIRECTORY.glob("*/*.json")), ids=lambda path: path.stem
)
def test_save_round_trips_every_fixture(path, tmp_path):
    original = bc.load(path)
    bc.save(original, tmp_path / "again.json")
    restored = bc.load(tmp_path / "again.json")
    assert restored == original
    assert restored.to_text() == original.to_text()


@pytest.mark.parametrize("name", V2_PROBABILITY_OF_A)
def test_load_v2_model_of_each_kind_predicts_and_merges(name):
    model, groups = load_fixture(2, name), list("aaaabbbb")
    assert_close(bc.predict(model, {"u": 2, "v": 1})[0]["a"], V2_PROBABILITY_OF_A[name])
    merged = bc.merge(model, bc.fit(TRAINING_DATA, groups, like=model))
    double_weight_model = bc.fit(TRAINING_DATA, groups, weights=[2] * 8, like=model)
    assert_close(bc.predict(merged, TRAINING_DATA), bc.predict(double_weight_model, TRAINING_DATA))


@pytest.mark.filterwarnings("ignore:.*categorical to gaussian")
def test_load_v2_restores_words_ordered_levels_and_promotable_kinds():
    model = load_fixture(2, "mixed")
    case = {"size": "small", "code": 2, "note": "thé noir"}
    assert_close(bc.predict(model, case)[0]["a"], 0.179178558134)
    assert model.tables["size"].rows == ("small", "large")
    assert (model.kinds["name"], model.kinds["code"]) == ("ignore", "categorical")
    refitted = bc.fit([{**case, "code": 7}], ["a"], like=model)
    assert bc.merge(model, refitted).kinds["code"] == "gaussian"


def test_load_v2_tuned_models_predict_and_merge():
    model = load_fixture(2, "tuned")
    partial_case = {"p": True, "q": False, "u": 0.5}
    complete_case = {**partial_case, "v": 0.2, "skew": 1.0, "times": 2, "note": "hot dry"}
    assert_close(bc.predict(model, complete_case)[0]["a"], 0.099090179336)
    assert_close(bc.predict(model, partial_case)[0]["a"], 0.324523090484)
    assert (
        bc.merge(model, bc.fit([complete_case], ["a"], like=model)).sizes["a"]
        == model.sizes["a"] + 1
    )

    iris_model = load_fixture(2, "tuned-gaussian")
    iris_case = dict(zip(iris_model.columns, [5.9, 3.2, 4.8, 1.8]))
    assert_close(bc.predict(iris_model, iris_case)[0]["virginica"], 0.534396681615)
    assert {key[-1] for key in iris_model.tables} >= {"pooled", "separate"}


def test_load_v2_restores_scorecard():
    card = load_fixture(2, "scorecard")
    assert bc.scorecard(load_fixture(2, "card")) == card
    assert card["times", ">=2.5"] == {"a": 0, "b": 22}
    assert "Ten points double the odds" in card.to_text()


def test_load_v2_restores_every_table_type(counts, likelihoods):
    decision_table = bc.posterior(likelihoods, prior=[1, 2, 4], cost=[4, 1, 1])
    report, diagnostic_test = (
        bc.score(decision_table, counts),
        bc.diagnostic_test(sensitivity=0.99, specificity=0.97),
    )
    for name, table in {
        "counts": counts,
        "likelihood": likelihoods,
        "cost-adjusted": decision_table,
        "frequencies": bc.frequencies(diagnostic_test, prior=[1, 999]),
        "confusion": report.confusion,
        "rates": report.by_group,
        "thresholds": report.thresholds("Italian", at=[0.1, 0.4]),
        "parameters": load_fixture(2, "banded").tables["u"],
        "evidence": bc.explain(load_fixture(2, "mixed"), {"size": "small", "note": "thé noir"}),
    }.items():
        assert_close(load_fixture(2, name), table)
        assert load_fixture(2, name).to_text() == table.to_text()
    for name in "underflow", "summary", "dated":
        assert load_fixture(2, name) == load_fixture(1, name)
    assert_close(
        bc.likelihood(load_fixture(2, "slice"), smoothing=1), bc.likelihood(counts, smoothing=1)[:2]
    )
    assert bc.classify(load_fixture(2, "posterior")).tolist() == ["refer", "discharge"]
    assert load_fixture(2, "parts").rows == (("small", 1), ("small", 2), ("large", 1), ("large", 2))
    with pytest.raises(bc.InputError, match="index"):
        bc.score(load_fixture(2, "predictions"), pd.Series(["a", "b"], [3, 7]))


@pytest.mark.parametrize(
    "name, risks",
    [
        ("tuned", [0.994009182594, 0.015183484325]),
        ("card-model", [0.986676948284, 0.020895998693]),
        ("card", [0.980995400946, 0.020400028379]),
    ],
)
def test_load_v3_restores_missing_indicators_and_pooled_levels(name, risks):
    assert_close(bc.predict(load_fixture(3, name), APPLICANTS).column("bad"), risks)


def test_load_v3_models_predict_and_merge():
    model = load_fixture(3, "tuned")
    assert_close(bc.predict(model, {"debt": 6})[0]["bad"], 0.733137415776)
    contradicting_cases = [{**APPLICANTS[1], "debt": 9}] * 300
    merged = bc.merge(model, bc.fit(contradicting_cases, ["good"] * 300, like=model))
    risks = bc.predict(merged, [{**APPLICANTS[1], "debt": debt} for debt in range(10)])
    assert (np.diff(risks.column("bad")) >= -1e-12).all()

    assert_close(bc.predict(load_fixture(3, "scripts"), ["奖品 इनाम"])[0]["spam"], 16 / 17)
    iris_model = load_fixture(3, "tuned-gaussian")
    iris_case = dict(zip(iris_model.columns, [5.9, 3.2, 4.8, 1.8]))
    assert_close(bc.predict(iris_model, iris_case)[0]["virginica"], 0.534608110956)


def test_load_v3_restores_card_and_tables():
    card = load_fixture(3, "card")
    assert card.totals(APPLICANTS).tolist() == [18, 1]
    assert get_table_data(card.risks).loss.matrix.tolist() == [[0, 0.75], [0.25, 0]]
    assert bc.read_table(card.to_csv(), kind="card") == card
    assert "prior" not in load_fixture(3, "predictions").to_csv()
    assert load_fixture(3, "manual").to_csv().splitlines()[2] == "cost,0.8,0.2,"
    assert load_fixture(3, "net-effect").rows[-1] == "(blank)"
    assert load_fixture(3, "reasons").columns[:3] == ("prior", "baseline", "debt")


def test_load_v2_model_keeps_legacy_tokenization():
    model = load_fixture(2, "mixed")
    text = unicodedata.normalize("NFD", "thé")
    assert "thé" not in bc.explain(model, {"note": text})
    with warnings.catch_warnings(action="ignore"):
        refitted = bc.fit([{"size": "small", "code": 2, "note": text}], ["a"], like=model)
    assert "the" in bc.explain(bc.merge(model, refitted), {"note": text})


def test_load_v1_treats_unsorted_rows_as_index():
    record = json.loads((SAVED_DIRECTORY / "v1" / "posterior.json").read_bytes())
    table = bc.load(io.StringIO(json.dumps(record | {"rows": [7, 3], "order_stated": False})))
    with raises_input_error("indexes differ"):
        bc.score(table, pd.Series(table.columns, [3, 7]))
