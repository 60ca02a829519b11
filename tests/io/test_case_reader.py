"""Parsing of labelled patterns by `read_cases`."""

import io

import pytest
from support import raises_input_error, to_multiline

import bayesclass as bc

EXPECTED_CASES = (["++", "--", "+-"], ["Français", "New Zealand", "Français"])
CASES_TEXT = "Français\t++\nNew Zealand\t--\nFrançais\t+-\n"


@pytest.mark.parametrize(
    "text",
    [
        *(
            CASES_TEXT.replace("\t", delimiter)
            for delimiter in ["\t", ",", ";", ", ", " ", "    ", "\xa0", " \t ", "\t\t"]
        ),
        *(
            CASES_TEXT.replace("\n", line_ending)
            for line_ending in ["\r\n", "\r", "\n\n", "\t\t\n", " \n\t\n"]
        ),
        *(
            preamble + CASES_TEXT
            for preamble in [
                "\ufeff",
                "Europeans\n",
                "Group\tPattern\n",
                "Survey - 2024, north\n\nGroup\tSigns (+/-)\n",
            ]
        ),
        CASES_TEXT.replace("\t", ",").replace("\n", ",,\n,,,\n"),
        CASES_TEXT.replace("\t", "\t'"),
        CASES_TEXT.replace("-", "\u2212"),
        CASES_TEXT.replace("+", "\uff0b").replace("F", "\uff26", 1),
        CASES_TEXT.replace("ç", "c\u0327", 1),
        CASES_TEXT.replace("New ", "New\xa0"),
        '"Français","++"\n"New Zealand","--"\n"Français","+-"',
        '"Français" ++\n"New Zealand" --\nFrançais +-',
        "++ Français\n-- New Zealand\n+-;Français",
    ],
)
def test_read_cases_accepts_common_delimiters_headers_and_unicode_variants(text, tmp_path):
    (path := tmp_path / "cases.txt").write_bytes(text.encode())
    assert (
        bc.read_cases(text)
        == bc.read_cases(path)
        == bc.read_cases(io.StringIO(text))
        == EXPECTED_CASES
    )


def test_read_cases_folds_letter_case_only_when_unambiguous():
    assert bc.read_cases("italian +\nItalian +\nITALIAN -\nItalian -")[1] == ["Italian"] * 4
    for names in ["AA", "Aa", "aa"], ["AaBb", "aabb"]:
        text = "".join(f"{name} +\n" for name in names)
        with raises_input_error(f"{names[0]}.*match_case=True"):
            bc.read_cases(text)
        assert bc.read_cases(text, match_case=True)[1] == names


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("German\t\u2013", "autocorrect"),
        ("German \u2014", "autocorrect"),
        ("German,#NAME?", "formula"),
        ("Français", "one field"),
        ("++", "one field"),
        ("German\t+x", "no pattern"),
        ("Français\t0", "no pattern"),
        ("7,German,++", "two fields"),
        ("German + +", "two fields"),
        ("-- a;+;b", "two fields"),
        ('"German,++', "quotation"),
    ],
)
def test_read_cases_diagnoses_malformed_first_or_last_line(line, cause):
    with raises_input_error(f"line 4 .*{cause}"):
        bc.read_cases(CASES_TEXT + line)
    with raises_input_error(f"line 1 .*{cause}"):
        bc.read_cases(f"{line}\n{CASES_TEXT}")


def test_read_cases_rejects_empty_or_inconsistent_input():
    with raises_input_error("line 4 .*length"):
        bc.read_cases(CASES_TEXT + "German +")
    with raises_input_error("No cases"):
        bc.read_cases("\n")
    with raises_input_error("line 1 .*two fields"):
        bc.read_cases("1,Italian,++\n2,French,--")
    with raises_input_error("numbered"):
        bc.read_cases("0  Italian ++\n1  Italian --\n2  French --")
    with raises_input_error("'French', 'French.'"):
        bc.read_cases("French +\nFrench. -")
    with raises_input_error("line break"):
        bc.read_cases("Italian ++")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_read_cases_requires_explicit_encoding_when_not_utf8(encoding, tmp_path):
    (path := tmp_path / "cases.txt").write_bytes(CASES_TEXT.encode(encoding))
    with raises_input_error("encoding="):
        bc.read_cases(path)
    assert bc.read_cases(path, encoding=encoding) == EXPECTED_CASES


@pytest.mark.parametrize(
    ("text", "extra_field"),
    [
        ("1. Italian ++ / 2. French -- / 3. Italian +-", "1."),
        ("P01 Italian ++ / P02 French --", "P01"),
        ("P01 Italian,++ / P02 French,--", "P01"),
        ("Italian ++ French -- / German +-", "\\+\\+"),
        ("German +- / Italian ++ French --", "\\+\\+"),
        ("Italian ++ / # French --", "#"),
    ],
)
def test_read_cases_reports_extra_field(text, extra_field):
    with raises_input_error(f"'{extra_field}' is an extra field"):
        bc.read_cases(to_multiline(text))


@pytest.mark.parametrize(
    "names",
    [
        ["New Zealand", "Italy"],
        ["Type 1", "Type 2"],
        ["B12 deficiency", "well"],
        ["B12 deficiency"] * 2,
    ],
)
def test_read_cases_accepts_multiword_group_names(names):
    assert bc.read_cases(f"{names[0]} ++\n{names[1]} --")[1] == names


def test_read_cases_distinguishes_incomplete_first_case_from_title():
    for first_line in "Spanish,", "New Zealand;", ",Spanish":
        with raises_input_error("line 1 .*one field"):
            bc.read_cases(to_multiline(f"{first_line} / Italian,++ / French,--"))
    for preamble in "Survey, / Group,Pattern", "Survey, / ,":
        assert bc.read_cases(to_multiline(f"{preamble} / Italian,++")) == (["++"], ["Italian"])


def test_read_cases_normalizes_whitespace_and_letter_case_of_short_labels():
    assert bc.read_cases("--,well\n++,ill \n+-,ill")[1] == ["well", "ill", "ill"]
    assert bc.read_cases("Y +\ny +\nY -\nNo -\nno +\nn +")[1] == ["Y", "Y", "Y", "No", "No", "n"]


def test_read_cases_parses_long_title_without_backtracking():
    """A regular expression that backtracks would take hours on this title."""
    assert bc.read_cases("+" * 100_000 + "abcd and some words\nill ++\n") == (["++"], ["ill"])
