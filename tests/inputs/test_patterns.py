"""Conversion of rows and columns to patterns."""

import pandas as pd
import polars as pl
from support import raises_input_error

import bayesclass as bc


def test_count_encodes_rows_as_signs_or_tuples_and_classify_matches_columns_by_name():
    frame = pd.DataFrame({"dark": [True, False], "brown": [0, 1]})
    decision_table = bc.posterior(bc.likelihood(bc.count(frame, ["a", "b"])))
    assert decision_table.rows == ("+-", "-+")
    assert bc.classify(decision_table, frame[["brown", "dark"]].assign(extra="x")).tolist() == [
        "a",
        "b",
    ]
    with raises_input_error("lack the column 'brown'"):
        bc.classify(decision_table, frame[["dark"]])
    decision_table = bc.posterior(bc.likelihood(bc.count([[0, 1], [2, 1]], ["a", "b"])))
    assert decision_table.rows == ((0, 1), (2, 1))
    assert bc.classify(decision_table, [(0, 1)]).tolist() == ["a"]


def test_count_excludes_group_and_weight_columns_from_pattern():
    frame = pd.DataFrame({"sign": [1, 0], "ill": [1, 0], "n": [3, 1]})
    assert bc.count(frame, "ill", weights="n") == bc.count(list("+++-"), [1, 1, 1, 0])
    with raises_input_error("groups='ill'"):
        bc.count(frame, frame["ill"])


def test_count_reports_row_of_invalid_pattern_in_long_polars_series():
    with raises_input_error("row 3000"):
        bc.count(pl.Series(["++"] * 3000 + ["+"]), pl.Series(["a"] * 3001))
