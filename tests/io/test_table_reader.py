"""Parsing of counts and likelihoods by `read_table`."""

import pytest
from support import assert_close, make_counts, raises_input_error, to_multiline

import bayesclass as bc

TABLE_TEXT = "\tItalian\tNew Zealand\n++\t0.6\t0.25\n--\t0.4\t0.75\n"


@pytest.mark.parametrize(
    "text",
    [
        *(TABLE_TEXT.replace("\t", delimiter) for delimiter in ["\t", ",", ";", "   "]),
        *(TABLE_TEXT.replace("\t", delimiter).replace(".", ",") for delimiter in ["\t", ";", "  "]),
        *(preamble + TABLE_TEXT for preamble in ["Pattern", "P(x|j) in Europe\n\n", "Table 1\n"]),
        TABLE_TEXT[1:],
        TABLE_TEXT.replace("\n", "\t\t\r\n"),
        TABLE_TEXT.replace("++", "'++ (dark hair, brown eyes)").replace("\t", ","),
        TABLE_TEXT.replace("++", "++ (dark hair, brown eyes)").replace("\t", "  "),
        TABLE_TEXT.replace("0.6", "60%").replace("0.4", "40 %"),
        ',Italian,"New Zealand"\n"++ (a, b)","0,6","0,25"\n"\u2212\u2212","0,4","0,75"',
        'Italian "New Zealand"\n++ .6 .25\n-- 4e-1 .75',
    ],
)
def test_read_table_accepts_common_delimiters_titles_and_number_formats(text):
    table = bc.read_table(text)
    assert table == bc.Table(
        [[0.6, 0.25], [0.4, 0.75]], rows=["++", "--"], columns=["Italian", "New Zealand"]
    )
    assert_close(bc.posterior(table, prior=[1, 0]).values[0], [1, 0])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a b\n+ 6 2\n- 4 8", "kind='counts'.*transposed"),
        ("a b\n+ .5 .5\n+ .5 .5", "line 3 .*repeated"),
        ("  New Zealand France\n+ .5 .5", "names 2 groups"),
        ("a a\n+ .5 .5", "group 'a' is repeated"),
        ("+ .5 .5\n- .5 .5", "header"),
        ("low .5 .5\nhigh .5 .5", "header"),
        ("a b\n\u2013 .5 .5\n++ .5 .5", "line 2 .*autocorrect"),
        ("a b\n+x .5 .5\n++ .5 .5", "line 2"),
        ("a b\nlow .5 x\nhigh .5 .5\nmid 0 0", "line 2"),
        (",a,b\n++,.5,\n--,.5,.5\n+-,0,0", "line 2 .*a number for each"),
        (",a,b,c\n+,.5,,.5\n-,.5,,.5", "line 1"),
        ("a b\n+ -.5 .5", "line 2 .*non-negative"),
        ("a b\n+ .5 .5\nTotal 1 1", "'Total' is named as a total"),
        ("a b\n+ .5 .5\n- .5 n/a", "'n/a' is not a number"),
        ("a b Total\n+ .5 .4 1", "column 'Total' is named as a total"),
    ],
)
def test_read_table_rejects_malformed_text(text, message):
    with raises_input_error(message):
        bc.read_table(text)


def test_read_table_rejects_ambiguous_thousands_separator():
    assert bc.read_table("a b\n+ 1234 2", kind="counts")["+"] == {"a": 1234, "b": 2}
    with raises_input_error("thousands"):
        bc.read_table("a b\n+ 1,234 2", kind="counts")


@pytest.mark.parametrize("title", ["", "     truth\n", "Table of results\n"])
@pytest.mark.parametrize(
    "text",
    ["test  ill well /   pos   8    3 /   neg   2   27", "test  ill well / pos  8  3 / neg  2  27"],
)
def test_read_table_parses_r_table_output(title, text):
    assert bc.read_table(title + to_multiline(text), kind="counts") == make_counts(["pos", "neg"])


def test_read_table_parses_r_output_when_numbers_fill_column_width():
    text = to_multiline("result aaa   b   c /    pos 100  20  30 /    neg 200  40  50")
    assert bc.read_table(text, kind="counts").columns == ("aaa", "b", "c")


def test_read_table_accepts_row_label_ending_in_number():
    text = to_multiline("age  ill  well / under 40  8  3 / over 60  2  27")
    assert bc.read_table(text, kind="counts") == make_counts(["under 40", "over 60"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x;ill;well / a;1 200;1 500 / b;3;4 / c;5;6", "line 2 .*'1 200' is not a number"),
        ("x,ill,well / a,<5,20 / b,3,4 / c,5,6", "line 2 .*'<5'"),
        ("ill well / a <5 20 / b 3 4 / c 5 6", "line 2 .*'<5'"),
        ("a <5 20 / b 3 4 / c 5 6", "line 1 .*'<5'"),
        ("x  ill  well / a  n/a  n/a / b  3  4 / c  5  6", "line 2 .*'n/a'"),
        ("x\till\twell / a\t90 (90%)\t10 (10%) / b\t3\t4", "line 2 .*'90 \\(90%\\)'"),
        ("x  ill  well / a  90 (90%)  10 (10%) / b  3  4 / c  5  6", "line 2 .*90%"),
        ("x,ill,well / a,none,many / b,3,4", "line 2 .*'none'"),
        ("   ill  well /    n=100  n=200 / a  8  3 / b  2  27", "line 2 .*'n=100'"),
        ("Italian  New Zealand / a  8  3 / b  2  27", "line 1 .*could be"),
        ("      ill  well / 1  pos  8  3 / 2  neg  2  27", "line 2"),
        ("x,ill,well / pos,8,3 / neg,2,27 / Total,10,31", "'Total' is named as a total"),
    ],
)
def test_read_table_rejects_malformed_row_instead_of_treating_it_as_header_or_label(text, message):
    with raises_input_error(message):
        bc.read_table(to_multiline(text), kind="counts")


def test_read_table_suggests_posterior_kind_when_rows_sum_to_one():
    for rows in "+ .5 .3 .2\n- .1 .3 .6", "+ .9 .05 .05\n- .8 .1 .1":
        with raises_input_error("kind='posterior'"):
            bc.read_table(f"a b c\n{rows}")


@pytest.mark.parametrize(
    "text",
    [
        ",a,b,Total\nprior,.3,.7,1\ncost,1,3,4\n+,.4,.6,1\n-,.2,.8,1\n",
        ",Total,a,b\nprior,1,.3,.7\ncost,4,1,3\n+,1,.4,.6\n-,1,.2,.8\n",
    ],
)
def test_read_table_excludes_total_column_from_prior_and_cost(text):
    table = bc.read_table(text)
    assert table == bc.read_table(",a,b\nprior,.3,.7\ncost,1,3\n+,.4,.6\n-,.2,.8\n")
    assert table.prior.tolist() == pytest.approx([0.3, 0.7])
    assert table.cost.tolist() == pytest.approx([0.25, 0.75])
