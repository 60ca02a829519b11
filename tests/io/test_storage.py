"""`save` and `load`: round trips, file handling and malformed files."""

import io
import json
import os

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st
from support import (
    SAVED_DIRECTORY,
    call_without_data_warnings,
    load_from_string,
    raises_input_error,
    save_to_string,
    training_problems,
)

import bayesclass as bc
from bayesclass._io import storage

SAVED_PATHS = sorted(SAVED_DIRECTORY.glob("*/*.json"))
SCALAR_LABELS = st.text(st.characters(), min_size=1) | st.integers() | st.booleans()
LABELS = st.recursive(
    SCALAR_LABELS | st.floats(allow_nan=False, allow_infinity=False),
    lambda parts: st.tuples(parts, parts),
    max_leaves=4,
)
CORRUPT_VALUES = [
    None,
    True,
    -1,
    0,
    0.5,
    3,
    1e308,
    10**400,
    "",
    "u",
    "nan",
    "inf",
    "all",
    [],
    [[]],
    {},
]


def assert_round_trip(original):
    """Save and load `original`, assert equal value, text and JSON, and return the loaded copy."""
    text = save_to_string(original)
    json.loads(text, parse_constant=pytest.fail)
    restored = load_from_string(text)
    assert restored == original
    assert (restored.to_text(), save_to_string(restored)) == (original.to_text(), text)
    return restored


def iter_json_entries(value):
    """Yield every (container, key) pair in the JSON `value`, recursively."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from iter_json_entries(value[key])


@given(training_problems())
def test_load_returns_model_with_identical_predictions(problem):
    data, groups, options = problem
    model = bc.fit(data, groups, **options)
    expected = call_without_data_warnings(bc.predict, model, data)
    assert call_without_data_warnings(
        bc.predict, assert_round_trip(model), data
    ) == assert_round_trip(expected)


def test_save_round_trips_tuned_and_sparse_models(penguins):
    word_counts = scipy.sparse.csr_array(np.random.default_rng(0).poisson(0.3, (30, 50)))
    for model, data in (
        (bc.tune(penguins, "species"), penguins),
        (bc.fit(word_counts, [0, 1] * 15), word_counts),
    ):
        assert bc.predict(assert_round_trip(model), data) == bc.predict(model, data)


def test_save_round_trips_every_table_type(counts, likelihoods, penguins):
    model, report = bc.fit(penguins, "species"), bc.cross_validate(penguins, "species")
    loss = {group: {"act": index, "refer": 0.5} for index, group in enumerate(counts.columns)}
    tables = [
        counts[["++"]],
        likelihoods[:0],
        bc.frequencies(likelihoods, prior=[1, 2, 4]),
        bc.posterior(likelihoods, prior=[1, 0, 4], cost=[4, 1, 0]),
        bc.posterior(likelihoods, loss=loss),
        bc.posterior(bc.Table([[0, 0], [1, 0]])),
        bc.predict(model, {"body_mass_g": 1e9}, cost=model.sizes),
        bc.predict(model, penguins.set_index("species")),
        bc.predict(model, penguins.set_index(["island", "year"], drop=False)),
        bc.predict(model, penguins.set_index(pd.date_range("2020", periods=344, tz="UTC"))),
        bc.explain(model),
        bc.explain(model, penguins[:1]),
        bc.dependence(penguins, "species"),
        bc.stability(counts).best,
        *(report.confusion, report.by_group, report.predictions),
        *model.tables.values(),
    ]
    for table in tables:
        np.testing.assert_array_equal(assert_round_trip(table).log_values, table.log_values)


@given(st.lists(LABELS, min_size=1, max_size=4, unique=True))
def test_save_preserves_label_types(tmp_path, labels):
    table = bc.Table(np.eye(len(labels)), rows=labels, columns=labels)
    bc.save(table, tmp_path / "table.json")
    for restored in assert_round_trip(table), bc.load(tmp_path / "table.json"):
        assert repr(restored.rows) == repr(restored.columns) == repr(tuple(labels))


def test_save_preserves_unspecified_group_order():
    with raises_input_error("order"):
        bc.posterior(
            assert_round_trip(bc.likelihood(bc.count(["+", "-"], ["b", "a"]))), prior=[1, 2]
        )


@pytest.mark.parametrize("mode", ["", "b"])
def test_save_and_load_accept_text_and_binary_file_objects(counts, tmp_path, mode):
    with open(tmp_path / "counts.json", "w" + mode) as file:
        bc.save(counts, file)
    with open(tmp_path / "counts.json", "r" + mode) as file:
        assert bc.load(file) == counts


def test_save_leaves_existing_file_intact_when_write_fails(
    counts, likelihoods, tmp_path, monkeypatch
):
    def raise_disk_full(_):
        raise OSError(28, "No space left on device")

    path = tmp_path / "table.json"
    bc.save(counts, path)
    unserializable = bc.predict(bc.fit([1.0, 2.0], [0, 1]), pd.Series([1.0], [pd.Period("2020")]))
    with raises_input_error("Period.*cannot be saved"):
        bc.save(unserializable, path)
    with raises_input_error("Table or a Model"):
        bc.save(path, likelihoods)
    monkeypatch.setattr(os, "fsync", raise_disk_full)
    with pytest.raises(OSError, match=r"No space.*table\.json"):
        bc.save(likelihoods, path)
    assert bc.load(path) == counts
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.skipif(os.name != "posix", reason="requires POSIX permissions and symlinks")
def test_save_preserves_permissions_and_symlinks(counts, likelihoods, tmp_path):
    path, link = tmp_path / "private.json", tmp_path / "link.json"
    bc.save(counts, path)
    path.chmod(0o600)
    link.symlink_to(path)
    bc.save(likelihoods, link)
    assert (bc.load(path), path.stat().st_mode & 0o777) == (likelihoods, 0o600)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 3', '"version": 4', "version 4, newer.*Upgrade"),
        ('"version": 3', '"version": true', "no format version"),
        ('"bayesclass"', '"other"', "not written by save"),
        ('"parts": []', '"parts": [], "parts": []', "repeated"),
        ('"parts": []', '"parts": [], "more": 1', "field 'more'"),
        ('"parts": []', '"parts": ' + "[" * 20 + "]" * 20, "too deeply"),
        ('"parts": []', '"parts": ' + "[" * 100_000, "too deeply"),
        ("[6, 2, 1]", "[NaN, 2, 1]", "NaN is not JSON"),
        ("[6, 2, 1]", "[6, 2]", "3 columns"),
        ("[6, 2, 1]", '["6", 2, 1]', "other than numbers"),
        ("[6, 2, 1]", "[-6, 2, 1]", "non-negative"),
        ("[6, 2, 1]", "[60, 2, 1]", "exceed sizes"),
        ('"+-"', '"++"', "repeated"),
        ("\n}", "", "truncated"),
    ],
    ids=lambda value: value[:20],
)
def test_load_reports_cause_when_file_is_malformed(counts, old, new, message):
    with raises_input_error(message):
        load_from_string(save_to_string(counts).replace(old, new))


def test_load_rejects_missing_file_and_size_limit_applies_to_save_and_load(
    counts, tmp_path, monkeypatch
):
    with raises_input_error("Cannot load.*No such file"):
        bc.load(tmp_path / "table.json")
    bc.save(counts, tmp_path / "table.json")
    monkeypatch.setattr(storage, "MAX_BYTES", 100)
    for call in (
        lambda: bc.load(tmp_path / "table.json"),
        lambda: load_from_string(" " * 2**22),
        lambda: save_to_string(counts),
    ):
        with raises_input_error("larger than the limit"):
            call()


@given(st.sampled_from(SAVED_PATHS), st.data())
def test_load_succeeds_or_raises_input_error_when_file_is_corrupted(path, data):
    record = json.loads(path.read_bytes())
    container, key = data.draw(st.sampled_from(list(iter_json_entries(record))))
    if data.draw(st.booleans()):
        container[key] = data.draw(st.sampled_from(CORRUPT_VALUES))
    else:
        del container[key]
    try:
        restored = load_from_string(json.dumps(record))
        assert_round_trip(restored)
        if isinstance(restored, bc.Model):
            probabilities = call_without_data_warnings(
                bc.predict, restored, {"u": 2, "v": 1}
            ).values
            assert probabilities.sum() == pytest.approx(1)
    except bc.InputError as error:
        assert str(error).endswith(".")


def test_save_preserves_index_of_predictions(iris):
    shuffled = iris.sample(frac=1, random_state=0)
    table = assert_round_trip(bc.predict(bc.fit(iris, "Species"), shuffled))
    assert bc.score(table, shuffled["Species"]).accuracy == 0.96
    with raises_input_error("indexes differ"):
        bc.score(table, iris["Species"])


def test_save_preserves_group_sizes_of_slice(counts):
    assert (
        bc.likelihood(assert_round_trip(counts[:1]), smoothing=1)
        == bc.likelihood(counts, smoothing=1)[:1]
    )


@pytest.mark.skipif(os.name != "posix", reason="requires POSIX named pipes")
def test_save_writes_into_named_pipe(counts, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        bc.save(counts, pipe)
        assert bc.load(reader) == counts
    assert pipe.is_fifo()


@pytest.mark.parametrize(
    ("name", "block_index", "field"),
    [
        ("categorical", 0, "counts"),
        ("banded", 0, "counts"),
        ("joint-categorical", 0, "pattern_counts"),
        ("gaussian", 0, "overlap"),
        ("poisson", 0, "overlap"),
        ("joint-gaussian", 0, "cases"),
        ("kernel", 0, "weights"),
        ("bernoulli", 0, "total"),
        ("tuned", 0, "counts"),
        ("tuned", 1, "centre"),
    ],
)
def test_load_rejects_inconsistent_statistics(name, block_index, field):
    record = json.loads((SAVED_DIRECTORY / "v2" / f"{name}.json").read_bytes())
    statistics = record["blocks"][block_index]
    statistics[field] = (np.array(statistics[field]) + 50).tolist()
    with raises_input_error("inconsistent"):
        bc.load(io.StringIO(json.dumps(record)))


def test_load_rejects_unsorted_vocabulary():
    record = json.loads((SAVED_DIRECTORY / "v2" / "tuned.json").read_bytes())
    record["blocks"][-1]["words"].reverse()
    with raises_input_error("inconsistent"):
        bc.load(io.StringIO(json.dumps(record)))


def test_load_restores_name_of_group_column():
    bc.save(bc.fit({"u": [1, 2], "v": [3, 5], "g": ["a", "b"]}, "g"), file := io.StringIO())
    assert len(bc.predict(bc.load(io.StringIO(file.getvalue())), {"u": 1, "g": "a"})) == 1


def test_save_raises_os_error_for_directory_or_read_only_path(counts, tmp_path):
    with pytest.raises(IsADirectoryError):
        bc.save(counts, f"{tmp_path}/directory/")
    assert not list(tmp_path.iterdir())
    (path := tmp_path / "kept.json").write_text("kept")
    path.chmod(0o444)
    if not os.access(path, os.W_OK):  # root ignores permission bits
        with pytest.raises(PermissionError):
            bc.save(counts, path)
        assert path.read_text() == "kept"


def test_save_lists_boolean_monotone_columns_in_argument_order():
    names = list("hgfedcba")
    data = {name: [bool(row >> bit & 1) for row in range(256)] for bit, name in enumerate(names)}
    groups = [int(row.bit_count() > 4) for row in range(256)]
    file = io.StringIO()
    bc.save(bc.tune(data, groups, monotone=dict.fromkeys(names, 1)), file)
    assert [name for name, _ in json.loads(file.getvalue())["design"]["orders"]] == names
