"""Reading of exported or user-written decision tables by `read_table`."""

import io

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from support import assert_close, raises_input_error

import bayesclass as bc
from bayesclass._decisions.table_data import Provenance, make_counts_table
from bayesclass._tables.table import wrap_table

AMBIGUOUS_LABELS = st.sampled_from(
    [
        *("007", "7", "1.10", "1E5", "1,5", "5%", "+", "--", "=1+1", "'a", "a'", '"', "a;b", " a"),
        *("cases", "decision", "prior", "Cost", "loss", "pattern", "Total", "All", "#N/A", "π"),
        *("a\nb", "“a”", "+ (fever)", "<40", "Summe", "TRUE", "a\tb", "\u2014", "?"),
    ]
)
LABELS = AMBIGUOUS_LABELS | st.text(
    st.characters(exclude_characters="\0\r", codec="utf-8"), min_size=1
)


@st.composite
def count_tables(draw):
    groups = draw(st.lists(LABELS | st.integers(0, 9), min_size=1, max_size=3, unique_by=str))
    pattern_columns = draw(st.lists(LABELS, max_size=3, unique=True))
    level = LABELS | st.integers(0, 9)
    row = st.tuples(*[level] * len(pattern_columns)) if pattern_columns else level
    rows = draw(
        st.lists(row, min_size=1, max_size=4, unique_by=lambda x: np.array(x, str).tobytes())
    )
    cell = st.sampled_from([0, 1, 2, 3, 1.234, 1500])
    values = np.array([[draw(cell) for _ in groups] for _ in rows], float)
    assume(values.sum(axis=0).all())
    provenance = Provenance(is_order_specified=True, part_names=tuple(pattern_columns))
    return wrap_table(make_counts_table(values, tuple(rows), tuple(groups), provenance))


@given(count_tables(), st.sampled_from([(",", "."), (";", ","), ("\t", ".")]))
def test_read_table_round_trips_csv_values_and_decisions(counts, separators):
    def assert_csv_round_trip(table, kind=None):
        restored = bc.read_table(table.to_csv(sep=separators[0], decimal=separators[1]), kind=kind)
        np.testing.assert_array_equal(restored.values, table.values)
        assert restored.columns == tuple(map(str, table.columns))
        return restored

    likelihoods, ranks = bc.likelihood(counts), range(1, len(counts.columns) + 1)
    assert_csv_round_trip(counts, "counts")
    assert_csv_round_trip(likelihoods, "likelihood")
    loss = {group: {"act": rank, "cases": 1.7} for rank, group in zip(ranks, counts.columns)}
    for options in {"prior": ranks}, {"cost": ranks}, {"loss": loss}:
        decision_table = bc.posterior(likelihoods, **options)
        restored = assert_csv_round_trip(decision_table)
        assert restored.kind == decision_table.kind
        assert_close(restored.prior, decision_table.prior)
        decisions = bc.classify(decision_table, default="none").tolist()
        assert bc.classify(restored, default="none").tolist() == list(map(str, decisions))


def test_read_table_rejects_decision_inconsistent_with_probabilities(likelihoods):
    with raises_input_error("line 3.*decision 'Italian', not 'French'"):
        bc.read_table(bc.posterior(likelihoods).to_csv().replace("9,Italian", "9,French"))


def test_read_table_does_not_treat_numeric_pattern_column_as_group():
    counts = bc.count({"colour": ["red", "blue", "grey"], "grade": [1, 2, 3]}, list("aab"))
    table = bc.read_table(counts.to_csv(), kind="counts")
    assert (table.columns, table["red", "1"]) == (("a", "b"), {"a": 1, "b": 0})
    assert table.to_text() == counts.to_text()


@pytest.mark.parametrize("prior_label", ["π (apriori probability)", "prior"])
@pytest.mark.parametrize("delimiter", ["  ", " ", "\t", ";"])
@pytest.mark.parametrize("cost_lines", [[], ["Cost|4|1|1"]])
def test_read_table_parses_decision_table_with_prior_and_cost_rows(
    prior_label, delimiter, cost_lines
):
    lines = ["|Italian|French|German", f"{prior_label}|0.14|0.29|0.57", *cost_lines]
    text = "\n".join([*lines, "++|0.43|0.29|0.29", "+-|0.07|0.40|0.53"]).replace("|", delimiter)
    decision_table = bc.read_table(text)
    assert (decision_table.rows, decision_table.kind) == (
        ("++", "+-"),
        "cost-adjusted" if cost_lines else "posterior",
    )
    assert_close(decision_table.prior, [0.14, 0.29, 0.57])
    assert bc.classify(decision_table).tolist() == ["Italian", "German"]
    bc.save(decision_table, file := io.StringIO())
    assert bc.load(io.StringIO(file.getvalue())) == decision_table
