"""The `Table` class: construction, indexing and immutability."""

import pickle

import numpy as np
import pandas as pd
import pytest
from support import assert_close, raises_input_error

import bayesclass as bc


def test_table_copies_input_and_is_immutable():
    values = np.array([[0.5, 0.25]])
    table = bc.Table(values)
    values[0, 0] = 9
    for instance in table, pickle.loads(pickle.dumps(table)):
        assert (instance, hash(instance)) == (bc.Table([[0.5, 0.25]]), hash(table))
        with pytest.raises(ValueError, match="read-only"):
            np.asarray(instance)[0, 0] = 1
    with pytest.raises(AttributeError):
        table.kind = "counts"
    assert table != bc.Table([[0.5, 0.25]], kind="counts")
    assert table != bc.Table([[0.5, 0.25]], rows=["x"])


def test_table_is_indexed_by_row_label(likelihoods):
    assert list(likelihoods) == ["++", "+-", "-+", "--"]
    assert (len(likelihoods), "++" in likelihoods, "Italian" in likelihoods) == (4, True, False)
    assert type(likelihoods["++"]["Italian"]) is float
    assert likelihoods[["--"]].to_dict() == {"--": {"Italian": 0.1, "French": 0.2, "German": 0.6}}
    assert bc.Table(likelihoods.to_pandas()) == likelihoods
    with pytest.raises(KeyError, match="no row 'Italian'"):
        likelihoods["Italian"]


def test_table_slice_preserves_group_sizes_and_cost(likelihoods):
    full_table = bc.posterior(likelihoods, prior="observed", cost=[4, 1, 1])
    assert bc.posterior(likelihoods[["+-"]], prior="observed", cost=[4, 1, 1]) == full_table[["+-"]]
    assert_close(full_table.cost, [4 / 6, 1 / 6, 1 / 6])
    assert_close(bc.score(full_table[["++"]], ["Italian"]).predictions, [[6 / 9, 2 / 9, 1 / 9]])


def test_table_keeps_duplicate_row_labels_and_to_dict_rejects_them():
    frame = pd.DataFrame({"x": ["u", "v"]}, index=[7, 7])
    table = bc.predict(bc.fit(frame, ["a", "b"]), frame)
    assert bc.classify(table).tolist() == ["a", "b"]
    with raises_input_error("More than one row"):
        table.to_dict()


@pytest.mark.parametrize(
    ("values", "options"),
    [
        ([1, 2], {}),
        ([[1], [1, 2]], {}),
        ([["1"]], {}),
        ([[-1]], {}),
        ([[np.nan]], {}),
        ([[None]], {}),
        ([[1]], {"kind": "odds"}),
        ([[1]], {"rows": ["a", "b"]}),
        ([[1, 1]], {"columns": ["a", "a"]}),
    ],
)
def test_table_rejects_invalid_arguments(values, options):
    with pytest.raises(bc.InputError):
        bc.Table(values, **options)


def test_table_rejects_counts_when_kind_is_omitted():
    for make_table in (
        lambda **options: bc.Table([[8, 3], [2, 27]], **options),
        lambda **options: bc.read_table("a b\n+ 8 3\n- 2 27", **options),
    ):
        with raises_input_error("kind='counts'"):
            make_table()
        assert make_table(kind="likelihood").values[1, 1] == 27
        with raises_input_error("row .* sums to 11"):
            make_table(kind="posterior")


def test_getitem_accepts_boolean_mask_and_positional_slice(counts):
    for mask in [True, False], np.array([True, False]):
        assert counts[:2][mask] == counts[["++"]]
    with raises_input_error("2 values for 4 rows"):
        counts[[True, False]]
    with raises_input_error("positions"):
        counts["++":"--"]
    with raises_input_error("weights: no column is named False"):
        bc.fit([[1, 2], [3, 4]], ["a", "b"], weights=False)


def test_column_returns_array_and_rejects_unknown_label(likelihoods):
    assert likelihoods.column("French").tolist() == [0.2, 0.3, 0.3, 0.2]
    with raises_input_error("no column 'Swiss'"):
        likelihoods.column("Swiss")
