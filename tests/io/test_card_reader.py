"""Parsing of cards by `read_table(kind="card")`."""

import pytest
from support import CARD_CSV, assert_close, raises_input_error, read_card

import bayesclass as bc


@pytest.mark.parametrize(
    "text",
    [
        "My score;;\n;;\n"
        + CARD_CSV.replace(",", ";").replace("1%;99%", "0,01;0,99").replace("\n\n", "\n;;\n"),
        CARD_CSV.replace(",", "\t").replace(">=", "≥ ").replace("\nage\t≥", "\n\t≥"),
        CARD_CSV.replace("age,>=", "AGE,>="),
        CARD_CSV.replace("\n", ",\r\n").replace("finding", "Finding").replace("<65", "<65.0"),
    ],
)
def test_read_table_parses_card_in_spreadsheet_dialects(text):
    cases = {"age": [64, 65], "confused": ["no", "yes"]}
    assert_close(bc.predict(read_card(text), cases), bc.predict(read_card(CARD_CSV), cases))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (">=65", ">=60", "line 3.*overlap"),
        (">=65", ">65", "line 3.*hole"),
        ("age,>=", "years,>=", "line 2.*one band"),
        (">=65", "65+", "line 3.*no band"),
        (">=65", ">=1,000", "line 3"),
        ("yes,1", "yes,one", "line 5.*not a number"),
        ("yes,1", "no,1", "line 5.*repeated"),
        ("5%,95%", "5,95", "line 9.*sum to 1"),
        ("2,20%", "1,20%", "line 10.*strictly increasing"),
        ("total,died,lived", "total,died", "line 7.*two groups"),
        ("finding,", "item,", "header of a card"),
    ],
)
def test_read_table_reports_line_number_when_card_is_invalid(old, new, message):
    with raises_input_error(message):
        read_card(CARD_CSV.replace(old, new))
