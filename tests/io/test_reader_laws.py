"""Properties of `read_cases` and `read_table` on generated text."""

import contextlib
import csv
import io
import re

from hypothesis import assume, given
from hypothesis import strategies as st
from support import labelled_patterns

import bayesclass as bc

GROUP_NAMES = st.text('abZé字1 ,;"+', min_size=1, max_size=6).map(
    lambda s: " ".join(f"x{s}x".split())
)


def format_csv(rows, delimiter):
    file = io.StringIO()
    csv.writer(file, delimiter=delimiter).writerows(rows)
    return file.getvalue()


def try_read_cases(text):
    """Return the cases parsed from `text`, or the message of the `InputError`."""
    try:
        return bc.read_cases(text)
    except bc.InputError as error:
        return str(error)


@given(
    labelled_patterns(),
    st.lists(GROUP_NAMES, min_size=3, max_size=3, unique=True),
    st.sampled_from("\t,; "),
    st.booleans(),
)
def test_readers_round_trip_csv_writer_output(cases, names, delimiter, is_reversed):
    # With a space delimiter, a name such as x;+;x also parses as three fields: an InputError.
    assume(delimiter != " " or not any(re.search(r"[,;] ?\++ ?[,;]", name) for name in names))
    name_by_group = dict(zip(sorted({group for _, group in cases}), names))
    cases = [(pattern, name_by_group[group]) for pattern, group in cases]
    parsed_cases = bc.read_cases(
        format_csv([case[::-1] if is_reversed else case for case in cases], delimiter),
        match_case=True,
    )
    assert list(zip(*parsed_cases)) == cases
    table = bc.likelihood(bc.count(*parsed_cases))
    rows = [
        ["pattern"] * is_reversed + list(table.columns),
        *([row, *table[row].values()] for row in table),
    ]
    assert bc.read_table(format_csv(rows, delimiter)) == table


@given(
    st.lists(
        st.tuples(
            st.from_regex(r'"?[aA1_](?:[ +-]?[aé1]){0,2}"?', fullmatch=True),
            st.sampled_from(["++", "-?", '"+-"', "+"]),
        ),
        min_size=1,
        max_size=3,
    ),
    st.sampled_from("\t,; "),
    st.sampled_from([1, -1]),
)
def test_read_cases_fast_path_matches_general_parser(cases, delimiter, step):
    text = "".join(delimiter.join(case[::step]) + "\n" for case in cases)
    assert try_read_cases(text) == try_read_cases(text + " ")


@given(st.text() | st.text('+-?\t,; "\n\r.%()01e9a\u2013#'))
def test_readers_return_result_or_raise_input_error_for_any_text(text):
    for reader in bc.read_cases, bc.read_table:
        with contextlib.suppress(bc.InputError):
            assert len(reader(text + "\n")) > 0
