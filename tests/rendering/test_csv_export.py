"""CSV output of `Table.to_csv`."""

import csv
import io

import pandas as pd
from support import assert_close, make_decision_table, raises_input_error

import bayesclass as bc


def test_to_csv_includes_prior_cost_and_title_of_decision_table(likelihoods, counts):
    decision_table = bc.posterior(likelihoods, prior=[1, 1, 2], cost=[2, 1, 1])
    lines = decision_table.to_csv(sep=";", decimal=",").splitlines()
    assert lines[1:3] == ["prior;0,25;0,25;0,5;;", "cost;0,5;0,25;0,25;;"]
    assert lines[-1] == "Cost-adjusted decision scores, not probabilities"
    restored = bc.read_table(decision_table.to_csv())
    assert restored.to_text() == decision_table.to_text()
    assert_close(bc.score(restored, counts).log_loss, bc.score(decision_table, counts).log_loss)
    with raises_input_error("sep must be"):
        decision_table.to_csv(decimal=",")


def test_to_csv_writes_predictions_without_metadata_rows(iris):
    table = bc.predict(bc.fit(iris, "Species"), iris, cost=dict.fromkeys(iris.Species, 1))
    assert pd.read_csv(io.StringIO(table.to_csv())).shape == (150, 5)


def test_to_csv_escapes_numeric_strings_and_reserved_labels():
    counts = bc.count(["007", "7", "1.10", "1E5"], ["cases", "controls"] * 2)
    header, _, *rows = bc.posterior(bc.likelihood(counts)).to_csv().splitlines()
    assert header == "pattern,'cases,controls,cases,decision"
    assert [row.split(",")[0] for row in rows] == ["'007", "'1.10", "'1E5", "'7"]


def test_to_csv_includes_decisions_and_escapes_formulas(tmp_path, likelihoods):
    frame = pd.read_csv(io.StringIO(make_decision_table().to_csv()), skiprows=[1], nrows=2)
    assert list(frame) == ["pain", "slope", "ill", "well", "cases", "decision"]
    assert_close(frame[["ill", "well"]], make_decision_table(), 1e-15)
    assert frame["decision"].tolist() == ["home", "treat"]
    formula_table = bc.posterior(
        bc.Table([[0.5, 0.1]] * 2, rows=["++", " @x"], columns=["=cmd", "é"])
    )
    assert formula_table.to_csv(tmp_path / "odd.csv") is None
    header, _, *rows = csv.reader((tmp_path / "odd.csv").read_text("utf-8-sig").splitlines())
    assert (header[1:3], [row[0] for row in rows], rows[0][-1]) == (
        ["'=cmd", "é"],
        ["'++", "' @x"],
        "'=cmd",
    )
    assert bc.read_table(likelihoods.to_csv()) == likelihoods
