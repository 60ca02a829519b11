"""Parsing of missing-value tokens and of numbers stored as strings."""

import pytest
from support import AGES, GROUP_LABELS, assert_close, raises_input_error

import bayesclass as bc


@pytest.mark.parametrize("missing_token", ["?", " ?", ".", "-", "NA", "n/a", "nan", "  "])
def test_fit_and_predict_treat_missing_token_in_numeric_column_as_missing(missing_token):
    numeric_ages, string_ages = [None, *AGES[1:]], [missing_token, *map(str, AGES[1:])]
    model = bc.fit({"age": numeric_ages}, GROUP_LABELS)
    expected = bc.predict(model, {"age": numeric_ages})
    for column in string_ages, [missing_token, *AGES[1:]]:
        assert bc.fit({"age": column}, GROUP_LABELS) == model
        assert_close(bc.predict(model, {"age": column}), expected)
        assert_close(bc.predict(model, {"age": column[:3]}), expected[:3])
    assert_close(bc.predict(bc.fit(string_ages, GROUP_LABELS), string_ages), expected)


@pytest.mark.parametrize("cell", ["<5", "#DIV/0!", "age", "1,5", "unknown"])
def test_fit_reports_unparsable_value_in_numeric_column(cell):
    column = [*map(str, AGES[:7]), cell, *map(str, AGES[8:])]
    with raises_input_error(f"column 'age': '{cell}' in row 7 .*'categorical'"):
        bc.fit({"age": column}, GROUP_LABELS)
    assert cell in bc.fit({"age": column}, GROUP_LABELS, kinds="categorical").tables["age"]


def test_fit_reports_decimal_comma_in_numeric_column():
    with raises_input_error("'20,5' in row 0 .*decimal separator"):
        bc.fit({"x": [f"{n},5" for n in range(20, 80)]}, GROUP_LABELS)


@pytest.mark.parametrize("missing_token", ["?", " ", "\t?"])
def test_fit_treats_question_mark_or_whitespace_as_missing_level_and_rejects_it_as_group(
    missing_token,
):
    assert bc.fit(["u", missing_token, "v"], list("aab")) == bc.fit(["u", None, "v"], list("aab"))
    assert_close(
        bc.predict(bc.fit({"x": ["u", "v"]}, list("ab")), {"x": missing_token}), [[0.5, 0.5]]
    )
    for function in bc.fit, bc.count:
        with raises_input_error("groups: row 1 is missing"):
            function(["u", "v"], ["a", missing_token])
