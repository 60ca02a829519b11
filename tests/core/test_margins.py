"""Detection and removal of row and column totals."""

import io

import pandas as pd
import pytest
from support import make_counts, to_multiline

import bayesclass as bc


@pytest.mark.parametrize("name", ["All", "Row Total", "Total:", "Total (n)", "Sum"])
@pytest.mark.parametrize("rows", [["pos", "neg"], ["+", "-"]])
def test_read_table_drops_leading_or_trailing_margins(name, rows):
    trailing_margins = f",ill,well,{name} / {rows[0]},8,3,11 / {rows[1]},2,27,29 / {name},10,30,40"
    leading_margins = f",{name},ill,well / {name},40,10,30 / {rows[0]},11,8,3 / {rows[1]},29,2,27"
    for text in trailing_margins, leading_margins, trailing_margins.replace(",", "   "):
        assert bc.read_table(to_multiline(text), kind="counts") == make_counts(rows)


def test_read_table_keeps_group_named_all_when_it_is_not_a_margin():
    text = to_multiline(",AML,CML,ALL / pos,1,2,3 / neg,4,5,9")
    assert bc.read_table(text, kind="counts").columns == ("AML", "CML", "ALL")


@pytest.mark.parametrize("margin_label", ["Summe", "Total général", "Итого", "合計"])
def test_read_table_and_count_drop_margins_in_any_language(margin_label):
    text = f";a;b;{margin_label}\n+;9;2;11\n-;1;8;9\n{margin_label};10;10;20"
    expected = bc.Table([[9, 2], [1, 8]], rows=["+", "-"], columns=["a", "b"], kind="counts")
    wide_frame = pd.read_csv(io.StringIO(text), sep=";", index_col=0)
    long_frame = wide_frame.stack().reset_index(name="n")
    assert bc.read_table(text, kind="counts") == bc.Table(wide_frame, kind="counts") == expected
    assert bc.count(long_frame.level_0, long_frame.level_1, weights=long_frame.n) == expected


def test_table_does_not_treat_equal_counts_as_margins():
    assert len(bc.Table([[25, 25]] * 2, rows=["a", "b"], columns=["a", "b"], kind="counts")) == 2


def test_count_and_fit_drop_margins_in_long_format():
    wide_frame = pd.crosstab(
        pd.Series(list("uuvvw"), name="x"), pd.Series(list("ababb"), name="g"), margins=True
    )
    long_frame, raw_cases = (
        wide_frame.stack().reset_index(name="n"),
        ({"x": list("uuvvw")}, list("ababb")),
    )
    assert bc.count(long_frame, "g", weights="n") == bc.count(*raw_cases)
    assert bc.fit(long_frame, "g", weights="n") == bc.fit(*raw_cases)
    assert bc.Table(wide_frame, kind="counts") == bc.count(raw_cases[0]["x"], raw_cases[1])
    assert bc.count(["+", "-"], ["Total", "Partial"], weights=[5, 5]).columns == (
        "Partial",
        "Total",
    )
