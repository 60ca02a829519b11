"""Agreement of a card's totals in Python, printed text, JSON, CSV and SQL."""

import os
import pickle
import re
import sqlite3
from contextlib import closing

import duckdb
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import assert_close, raises_input_error, read_card, round_trip

import bayesclass as bc

SPECIAL_NAMES = st.sampled_from(
    [
        "it's",
        'a "b"',
        "+",
        "=x",
        "<5",
        "5-10",
        "007",
        "1.10",
        "größe",
        "年齢",
        "a;b",
        "a,b",
        "any",
        "total",
        "a\\b",
    ]
)


def iter_sql_totals(card, frame):
    """Yield the totals from SQLite, DuckDB and, if BAYESCLASS_POSTGRES is set, PostgreSQL."""
    query = f"SELECT {card.to_sql()} FROM cases ORDER BY row_index"
    frame = frame.assign(row_index=range(len(frame)))
    sql_types = {"f": "DOUBLE PRECISION", "i": "BIGINT", "b": "BOOLEAN"}
    column_definitions = [
        f""""{name.replace('"', '""')}" {sql_types.get(frame[name].dtype.kind, "TEXT")}"""
        for name in frame
    ]
    rows = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
    connections = [(sqlite3.connect(":memory:"), "?"), (duckdb.connect(), "?")]
    if connection_string := os.environ.get("BAYESCLASS_POSTGRES"):
        connections.append((pytest.importorskip("psycopg").connect(connection_string), "%s"))
    for connection, placeholder in connections:
        with closing(connection):
            cursor = connection.cursor()
            cursor.execute(f"CREATE TEMP TABLE cases ({', '.join(column_definitions)})")
            cursor.executemany(
                f"INSERT INTO cases VALUES ({', '.join([placeholder] * len(column_definitions))})",
                rows,
            )
            yield np.array(cursor.execute(query).fetchall(), float).ravel()


def assert_backends_agree(card, frame, expected):
    """Assert that `card`, its JSON and CSV round trips, and its SQL all total `expected`."""
    cards = (
        card,
        round_trip(card),
        read_card(card.to_csv()),
        read_card(card.to_csv(sep=";", decimal=",")),
    )
    for totals in *(card_copy.totals(frame) for card_copy in cards), *iter_sql_totals(card, frame):
        np.testing.assert_array_equal(totals, expected)
    for card_copy in cards:
        np.testing.assert_array_equal(bc.predict(card_copy, frame), bc.predict(card, frame))


def sum_printed_points(text, case):
    """Return the total for `case`, computed only from `text`, the printed card."""
    points_by_column, name, points = {}, None, None
    for line in text.split("\n\n")[0].splitlines()[2:]:
        name_field, levels_field, *points_fields = re.split(r"\s{2,}", line)
        name, points = name_field or name, float(points_fields[0]) if points_fields else points
        value = case[name]
        for level in levels_field.rstrip(",").split(", "):
            if pd.isna(value):
                is_match = level == "(blank)"
            elif re.search("[<>]", level):
                is_match = eval(
                    re.sub(r"^(.*) to |^", r"\1 <= x " if " to " in level else "x ", level),
                    {"x": value},
                )
            else:
                is_match = level == str(value) or (
                    level == "(other)" and name not in points_by_column
                )
            if is_match:
                points_by_column[name] = points
    return sum(points_by_column.values())


def test_card_totals_agree_across_text_json_csv_and_sql(admissions, card):
    cuts = [float(level[2:]) for _, level in card if str(level).startswith(">=")]
    cases = pd.concat(
        [
            admissions[:150],
            *(admissions[:2].assign(age=cut, lactate=cut, unit="new") for cut in cuts),
        ]
    )
    assert_backends_agree(
        card, cases, [sum_printed_points(str(card), case) for case in cases.to_dict("records")]
    )
    assert round_trip(card) == pickle.loads(pickle.dumps(card)) == card
    assert round_trip(card).to_text() == card.to_text()


@given(
    st.lists(SPECIAL_NAMES, min_size=2, max_size=2, unique=True),
    st.lists(SPECIAL_NAMES, min_size=2, max_size=4, unique=True),
    st.sampled_from([-1.5, 0, 0.3, 1e-7, 1e6]),
)
def test_card_totals_agree_across_backends_for_special_names_and_cuts(names, levels, cut):
    rng, (string_column, numeric_column) = np.random.default_rng(0), names
    data = {
        string_column: rng.choice([*levels, None], 60),
        numeric_column: cut + rng.integers(-1, 2, 60),
    }
    model = bc.fit(data, rng.choice(levels[:2], 60), cuts={numeric_column: [cut, cut, cut + 1]})
    card = bc.scorecard(model, levels[0], points=100)
    points_below, points_on_cut, *_, points_above = (
        card[row]["points"] for row in card if row[0] == numeric_column
    )
    cases = pd.DataFrame(
        {
            string_column: [levels[0]] * 4 + [None, "", "new", levels[1]],
            numeric_column: [cut - 1, cut, cut * (1 - 2e-16), cut + 1] * 2,
        }
    )
    cases.loc[7, numeric_column] = np.nan
    first_level_points, missing_points = (
        card[string_column, levels[0]]["points"],
        card[string_column, "(blank)"]["points"],
    )
    assert_backends_agree(
        card,
        cases,
        np.add(
            [first_level_points] * 4 + [missing_points, missing_points, np.nan, np.nan],
            [points_below, points_on_cut, points_on_cut, points_above] * 2,
        ),
    )


def test_card_totals_match_parsed_levels_to_numbers_and_booleans():
    card = read_card(
        "finding,level,points\ng,1,0\ng,2,3\nb,TRUE,1\nb,FALSE,0\ntotal,1,0\n0,.1,.9\n"
    )
    for grades in [1, 2], [1.0, 2.0], ["1", "2.0"]:
        assert_backends_agree(card, pd.DataFrame({"g": grades, "b": [True, False]}), [1, 3])
    assert bc.classify(bc.predict(card, {"g": 1, "b": 1})).tolist() == [0]


def test_scorecard_totals_zero_when_empty_and_rejects_three_groups(iris):
    x = np.random.default_rng(0).normal(size=(200, 4))
    empty_card = bc.scorecard(bc.tune(x, np.arange(200) % 4 == 0, card=3), True)
    assert_backends_agree(empty_card, pd.DataFrame({"x": [1.0]}), [0])
    assert_close(empty_card.risks, [[0.75, 0.25]])
    with raises_input_error("against the rest"):
        bc.scorecard(bc.tune(iris, "Species", card=2), "setosa")
