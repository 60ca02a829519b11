"""Matching of labels that differ in letter case or whitespace."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import assert_close, warns_data_warning

import bayesclass as bc


@pytest.mark.parametrize("genotypes", [["AABB", "Aabb", "aabb"], ["RRYY", "rryy"], ["AAA", "aaa"]])
def test_count_distinguishes_genotypes_that_differ_by_letter_case(genotypes):
    with pytest.warns(bc.DataWarning, match="differ only by case"):
        assert bc.count(genotypes, ["a"] * len(genotypes)).rows == tuple(genotypes)


def test_count_and_fit_use_most_frequent_label_variant():
    groups = ["ill ", "Ill", "ill\t", "Ill", "ILL", "ill", "well ", "well "]
    levels = ["Y", "y", "N", "n", "n", "y", "Y", "N "]
    counts, model = bc.count(levels, groups), bc.fit({"x": levels}, groups)
    assert (counts.rows, counts.columns) == (model.tables["x"].rows, model.groups)
    assert counts.to_dict() == {"Y": {"Ill": 3, "well ": 1}, "n": {"Ill": 3, "well ": 1}}
    assert bc.count(["++", "++ ", " +-"], list("aab")).rows == ("++", "+-")


def test_label_lookup_ignores_letter_case_and_whitespace():
    counts = bc.count(
        {"hair": ["dark", "fair", "fair"]}, ["ill", "well", "well"], order=["WELL", "Ill"]
    )
    assert counts.columns == ("WELL", "Ill")
    loss = {"ILL": {"treat": 0, "well": 1}, "well ": {"Treat": 1, "Well": 0}}
    decision_table = bc.posterior(bc.likelihood(counts), prior={"ill": 1, " well": 2}, loss=loss)
    assert bc.classify(decision_table, {"hair": ["Dark ", "FAIR"]}).tolist() == ["treat", "WELL"]
    assert decision_table["DARK",] == decision_table["dark",]
    assert bc.score(decision_table, ["ill", "well"]).confusion["WELL"]["WELL"] == 1


def test_merge_uses_label_variant_of_first_part():
    for fit_function in bc.count, bc.fit:
        first = fit_function({"x": ["Dark", "fair"], "y": ["u", "u"]}, ["Ill", "well"])
        second = fit_function({"x": ["dark", "dark"], "y": ["u", "u"]}, ["ill", "ill "])
        expected = fit_function(
            {"x": ["Dark", "fair", "Dark", "Dark"], "y": ["u"] * 4}, ["Ill", "well", "Ill", "Ill"]
        )
        assert bc.merge(first, second) == expected


def test_label_lookup_prefers_exact_match():
    counts = bc.count(["+", "-"], ["ill", "Ill"], order=["ill", "Ill"])
    decision_table = bc.posterior(bc.likelihood(counts), prior={"Ill": 1, "ill": 3})
    assert decision_table.prior.tolist() == [0.75, 0.25]
    assert bc.score(decision_table, ["ill", "Ill"]).accuracy == 1
    assert bc.merge(bc.count(["+"], ["ill"]), counts).columns == ("ill", "Ill")


@pytest.mark.parametrize("levels", [["AA", "Aa", "aa"], ["MW", "mW"]])
def test_fit_preserves_letter_case_when_it_may_be_significant(levels):
    with warns_data_warning("differ only by case"):
        assert bc.fit({"x": levels * 2}, [0, 1] * len(levels)).tables["x"].rows == tuple(levels)
    for column in pd.Categorical(levels * 2), pl.Series(levels * 2, dtype=pl.Enum(levels)):
        assert bc.fit({"x": column}, [0, 1] * len(levels)).tables["x"].rows == tuple(levels)


@given(
    st.lists(
        st.tuples(st.sampled_from(["dark", "fair", "no", None]), st.sampled_from(["ill", "well"])),
        min_size=2,
        max_size=9,
    ),
    st.data(),
)
def test_predict_is_invariant_to_whitespace_letter_case_and_missing_tokens(cases, hypothesis_data):
    def draw_variant(word):
        if word is None:
            return hypothesis_data.draw(st.sampled_from([None, "?", " ", " ? "]))
        template = hypothesis_data.draw(st.sampled_from(["{}", "{} ", " {}", "{}\t", "{}\xa0"]))
        return template.format(
            hypothesis_data.draw(st.sampled_from([word, word.upper(), word.title()]))
        )

    levels, groups = map(list, zip(*cases))
    clean_model = bc.fit({"x": levels}, groups)
    variant_model = bc.fit({"x": list(map(draw_variant, levels))}, list(map(draw_variant, groups)))
    order = np.argsort([group.strip().lower() for group in variant_model.groups])
    probabilities = bc.predict(variant_model, {"x": list(map(draw_variant, levels))}).values[
        :, order
    ]
    assert_close(probabilities, bc.predict(clean_model, {"x": levels}))
