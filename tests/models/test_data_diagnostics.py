"""`DataWarning` for identifiers, sentinel values, target leaks and survey weights."""

import io
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st
from support import (
    AGES,
    GROUP_LABELS,
    call_without_data_warnings,
    make_binary_posterior,
    raises_input_error,
    warns_data_warning,
)

import bayesclass as bc

SORTED_GROUPS = np.repeat(["ill", "well"], 100)
NOISE = np.random.default_rng(0).normal(size=200)


def test_fit_warns_about_string_identifier():
    with pytest.warns(bc.DataWarning, match="column 'id'"):
        bc.fit({"id": [f"p{n}" for n in range(12)]}, [0, 1] * 6)


@given(
    st.integers(20, 120),
    st.integers(1, 19),
    st.sampled_from([list, pd.Categorical, lambda x: pl.Series(x, dtype=pl.Enum(sorted(set(x))))]),
    st.sampled_from([None, 1.5, 1000]),
    st.sampled_from([bc.fit, bc.tune]),
)
def test_save_and_pickle_omit_values_of_identifier_column(
    person_count, visit_count, container, weight, fit_function
):
    rng = np.random.default_rng(person_count)
    person_ids = rng.permutation(np.arange(person_count).repeat(visit_count))
    data = {
        "who": container([f"Person {n}" for n in person_ids]),
        "x": rng.normal(size=len(person_ids)),
    }
    weights = weight and [weight] * len(person_ids)
    model = call_without_data_warnings(fit_function, data, person_ids % 2, weights=weights)
    bc.save(model, file := io.StringIO())
    assert "Person" not in file.getvalue()
    assert b"Person" not in pickle.dumps(model)


def test_fit_ignores_names_with_warning_but_keeps_high_cardinality_categories():
    rng = np.random.default_rng(1)
    data = {"who": [f"p{n // 3}" for n in range(200)], "x": NOISE}
    with warns_data_warning("'who'.*ignored.*folds=.*'categorical'"):
        assert bc.fit(data, rng.permutation(SORTED_GROUPS)).kinds["who"] == "ignore"
    assert len(bc.fit(data, SORTED_GROUPS, kinds={"who": "categorical"}).tables["who"]) == 67
    states = {"state": [f"s{n % 50}" for n in range(350)]}
    assert bc.fit(states, rng.integers(2, size=350)).kinds == {"state": "categorical"}


def test_fit_keeps_high_cardinality_column_of_frequency_table():
    rng = np.random.default_rng(1)
    shops = {"shop": [f"s{n // 2}" for n in range(60)]}
    model = bc.fit(shops, [0, 1] * 30, weights=rng.integers(5, 15, 60))
    assert model.kinds == {"shop": "categorical"}


@pytest.mark.parametrize(
    "row_numbers",
    [np.arange(1, 201), np.arange(200, 0, -1), 1000 + 7 * np.arange(200), np.arange(200) // 3],
)
def test_fit_warns_about_row_number_column(row_numbers):
    with warns_data_warning("'patient' numbers the rows"):
        bc.fit({"patient": row_numbers, "x": NOISE}, SORTED_GROUPS)
    with warns_data_warning("'patient_id' seems to number"):
        assert (
            bc.fit({"patient_id": row_numbers, "x": NOISE}, SORTED_GROUPS).kinds["patient_id"]
            == "ignore"
        )


def test_fit_warns_about_id_column_with_twenty_cases():
    rng = np.random.default_rng(1)
    with warns_data_warning("'id' seems to number"):
        bc.fit({"id": rng.permutation(999)[:20], "x": NOISE[:20]}, [0, 1] * 10)


def test_fit_ignores_unnamed_column_only_when_it_holds_row_numbers():
    rng = np.random.default_rng(1)
    data = {"Unnamed: 3": rng.permutation(9999)[:200], "Unnamed: 4": np.arange(200)}
    assert bc.fit(data, SORTED_GROUPS).kinds == {"Unnamed: 3": "gaussian", "Unnamed: 4": "ignore"}


def test_fit_warns_that_fixed_length_digit_strings_may_be_codes():
    rng = np.random.default_rng(1)
    with warns_data_warning("measurement.*postal codes.*'categorical'"):
        bc.fit({"zip": rng.integers(10_000, 99_999, 200).astype(str)}, SORTED_GROUPS)


@pytest.mark.parametrize("sentinels", [(-9999, -8888), (998, 999), (-999, 9999), (997, 998, 999)])
def test_fit_warning_lists_every_sentinel_value(sentinels):
    rng = np.random.default_rng(1)
    with warns_data_warning(" and ".join(map(str, sentinels))):
        bc.fit({"age": [*sentinels, *rng.integers(20, 80, 200 - len(sentinels))]}, SORTED_GROUPS)


def test_predict_warning_reports_unseen_level_and_case_count():
    model = bc.fit({"grade": [2, 3]}, ["a", "b"], kinds="categorical")
    with warns_data_warning(r"level 1 in column 'grade' \(3 cases\)"):
        bc.predict(model, {"grade": [1, 1, 2, 1]})


@pytest.mark.parametrize(("distinct_count", "kind"), [(31, "ignore"), (29, "categorical")])
def test_fit_ignores_column_as_identifier_only_above_distinct_value_threshold(distinct_count, kind):
    data = {"name": [f"n{n % distinct_count}" for n in range(120)], "x": np.arange(120) % 7}
    assert call_without_data_warnings(bc.fit, data, np.arange(120) < 60).kinds["name"] == kind


def test_fit_ignores_identifier_and_save_omits_its_values(tmp_path):
    data = {"name": [f"patient {n}" for n in range(120)], "age": AGES * 2}
    with warns_data_warning("column 'name'.*ignored.*'words'.*'categorical'"):
        model = bc.fit(data, [*GROUP_LABELS] * 2)
    assert model.kinds == {"name": "ignore", "age": "gaussian"}
    assert bc.predict(model, pd.DataFrame({"age": [30]})) == bc.predict(
        model, {"name": "new", "age": 30}
    )
    bc.save(model, tmp_path / "model.json")
    assert "patient" not in (tmp_path / "model.json").read_text()
    assert bc.load(tmp_path / "model.json") == model
    with raises_input_error("No column is left"):
        call_without_data_warnings(bc.fit, {"name": data["name"]}, [*GROUP_LABELS] * 2)


@pytest.mark.parametrize("sentinel", [-999, 9999, -99])
@pytest.mark.parametrize("repeat_count", [1, 100])
def test_fit_tune_and_cross_validate_warn_about_sentinel_value(sentinel, repeat_count):
    ages = np.array(AGES * repeat_count)
    ages[7] = sentinel
    for function in bc.fit, bc.tune, bc.cross_validate:
        with warns_data_warning(f"column 'age': {sentinel} .*code for missing"):
            function({"age": ages}, [*GROUP_LABELS] * repeat_count)


def test_fit_detects_sentinel_in_large_data_but_not_genuine_99():
    rng = np.random.default_rng(1)
    x = rng.normal(50, 15, (100_000, 5))
    x[:, 0] = x[:, 0].clip(None, 99)
    x[77_777, 3] = 9999
    with warns_data_warning("column 3: 9999") as caught:
        bc.fit(x, np.arange(100_000) % 2)
    assert len(caught) == 1


def test_fit_warns_when_column_has_one_level_and_missing_values():
    with warns_data_warning("'x' or blank.*no evidence.*fill"):
        bc.fit({"smoker": ["x", "", "x", None]}, list("aabb"))


def test_fit_warns_about_target_leak_in_any_container():
    rng = np.random.default_rng(1)
    x = np.column_stack([rng.normal(size=60), 3.5 * (GROUP_LABELS == "b")])
    for data in x, x.tolist(), pd.DataFrame(x), {0: x[:, 0], 1: np.where(x[:, 1], "no", "yes")}:
        with warns_data_warning("column 1 has one value for each group"):
            bc.fit(data, GROUP_LABELS)
    with warns_data_warning("column 1 has one value"):
        bc.fit(scipy.sparse.csr_array(abs(x)), GROUP_LABELS)
    with warns_data_warning("column 'copy' has one value"):
        bc.cross_validate(
            {"x": x[:, 0], "copy": GROUP_LABELS, "group": GROUP_LABELS.copy()}, "group"
        )


def test_integer_survey_weights_trigger_warning_but_counts_table_does_not():
    rng = np.random.default_rng(0)
    x, y, weights = (
        rng.random((300, 4)) < 0.5,
        rng.integers(2, size=300),
        rng.integers(900, 1100, 300),
    )
    for function, first_argument in (
        (bc.tune, x),
        (bc.cross_validate, x),
        (bc.score, make_binary_posterior(0.1 + 0.8 * x[:, 0])),
    ):
        with pytest.warns(bc.DataWarning, match="frequency table.*divide them by their mean"):
            function(first_argument, y, weights=weights)
    counts = bc.count(rng.integers(60, size=300), y, weights=weights)
    assert bc.score(bc.posterior(bc.likelihood(counts)), counts).accuracy > 0.5


def test_data_warning_is_attributed_to_calling_file():
    with pytest.warns(bc.DataWarning) as caught:
        bc.explain(bc.fit({"x": list("uv")}, list("ab")), {"x": "w"})
    assert caught[0].filename == __file__
