"""Properties that hold for every kind, including with missing values and small groups."""

import io

import numpy as np
import oracle
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy.special import softmax
from support import (
    FRAME_CONTAINERS,
    VALUE_STRATEGIES,
    assert_close,
    call_without_data_warnings,
    generate_weights,
    select_rows,
    training_problems,
)

import bayesclass as bc


def fit_and_predict(data, groups, options, new_data=None, **extra_options):
    """Fit a model to `data` and predict `new_data`, which defaults to `data`."""
    return call_without_data_warnings(
        bc.predict,
        bc.fit(data, groups, **options, **extra_options),
        data if new_data is None else new_data,
    )


def permute_columns(data, draw):
    return {name: draw(st.permutations(column)) for name, column in data.items()}


def get_case(data, row):
    return {name: column[row] for name, column in data.items()}


@given(training_problems(), st.data())
def test_predict_matches_oracle(problem, hypothesis_data):
    data, groups, options = problem
    new_data = permute_columns(data, hypothesis_data.draw)
    table = fit_and_predict(data, groups, options, new_data)
    expected = [
        oracle.compute_posterior(data, groups, get_case(new_data, row), **options)
        for row in range(len(groups))
    ]
    assert_close(table, expected, 5e-3 if "kernel" in options["kinds"].values() else 1e-9)
    totals = table.values.sum(axis=1)
    assert_close(totals[totals == totals], np.ones((totals == totals).sum()), 1e-12)


@given(training_problems(), st.data())
def test_merge_of_partitions_equals_one_fit(problem, hypothesis_data):
    data, groups, options = problem
    weights = hypothesis_data.draw(generate_weights(groups))
    partition_ids = np.array(hypothesis_data.draw(generate_weights(groups, st.integers(0, 3))))
    parts = []
    for partition_id in set(partition_ids):
        rows, names = (
            np.flatnonzero(partition_ids == partition_id),
            hypothesis_data.draw(st.permutations(list(data))),
        )
        part = {name: select_rows(data[name], rows) for name in names}
        parts.append(
            bc.fit(part, select_rows(groups, rows), weights=select_rows(weights, rows), **options)
        )
    expected = fit_and_predict(data, groups, options, weights=weights)
    assert_close(bc.predict(bc.merge(*parts), data), expected)
    assert_close(bc.predict(bc.merge(bc.merge(*parts[:2]), *parts[2:]), data), expected)


@given(training_problems(), st.data())
def test_fit_weights_equal_repeated_rows_in_any_order(problem, hypothesis_data):
    data, groups, options = problem
    weights = [2, *hypothesis_data.draw(generate_weights(groups[1:], st.integers(0, 3)))]
    rows = hypothesis_data.draw(st.permutations(np.repeat(range(len(groups)), weights).tolist()))
    repeated = dict(reversed(select_rows(data, rows).items()))
    assert_close(
        fit_and_predict(data, groups, options, weights=weights),
        fit_and_predict(repeated, select_rows(groups, rows), options, data),
    )


@pytest.mark.parametrize("container", FRAME_CONTAINERS.values(), ids=FRAME_CONTAINERS)
@given(training_problems())
def test_fit_is_independent_of_container(container, problem):
    data, groups, options = problem
    assert_close(
        fit_and_predict(container(data), groups, options), fit_and_predict(data, groups, options)
    )


@given(training_problems(kinds=tuple(VALUE_STRATEGIES)[1:], joint=False))
def test_fit_gives_same_predictions_for_matrices_and_column_dicts(problem):
    data, groups, options = problem
    expected = fit_and_predict(data, groups, options)
    matrix, kinds_by_index = (
        np.array(list(data.values()), float).T,
        dict(enumerate(options["kinds"].values())),
    )
    rows, masked = (
        list(zip(*data.values())),
        np.ma.array(np.nan_to_num(matrix), mask=np.isnan(matrix)),
    )
    cuts = {int(name[1:]): column_cuts for name, column_cuts in options.get("cuts", {}).items()}
    for container in (
        matrix,
        matrix.copy(),
        matrix.astype(np.float32),
        rows,
        masked,
        scipy.sparse.csr_array(matrix),
        scipy.sparse.csc_matrix(matrix),
    ):
        assert_close(
            fit_and_predict(container, groups, options | {"kinds": kinds_by_index, "cuts": cuts}),
            expected,
        )


@given(
    training_problems(kinds=("gaussian", "kernel")),
    st.sampled_from([1e-100, -0.1, 7, 1e100]),  # none scales a value to a sentinel such as -9
    st.sampled_from([0, 1e6]),
)
def test_predict_is_invariant_to_affine_transform_of_column(problem, unit, origin):
    data, groups, options = problem
    transformed = data | {"c0": [None if x is None else (x + origin) * unit for x in data["c0"]]}
    # A negative `unit` mirrors the grid on which the kernel density is approximated.
    is_approximate = "kernel" in options["kinds"].values() and unit < 0
    assert_close(
        fit_and_predict(transformed, groups, options),
        fit_and_predict(data, groups, options),
        5e-3 if is_approximate else 1e-6,
    )


@given(
    training_problems(
        kinds=tuple(kind for kind in VALUE_STRATEGIES if kind != "multinomial"), joint=False
    )
)
def test_predict_treats_missing_value_as_dropped_column(problem):
    data, groups, options = problem
    data, kinds = data | {"extra": data["c0"][::-1]}, options["kinds"]
    new_data = data | {"extra": [None] * len(groups)}
    predictions = fit_and_predict(
        data, groups, options | {"kinds": kinds | {"extra": kinds["c0"]}}, new_data
    )
    assert_close(
        predictions, fit_and_predict({name: data[name] for name in kinds}, groups, options)
    )


@given(training_problems(), st.data())
def test_explain_contributions_sum_to_prediction(problem, hypothesis_data):
    data, groups, options = problem
    model, case = (
        bc.fit(data, groups, **options),
        get_case(permute_columns(data, hypothesis_data.draw), 0),
    )
    sums = bc.explain(model, case).values.sum(axis=0)
    assert_close(
        bc.predict(model, case).values[0], softmax(sums) if sums.max() > -np.inf else sums * np.nan
    )
    bits = bc.explain(model).values[:, 0]
    assert (np.diff(bits) <= 0).all()
    assert 0 <= bits[-1] <= bits[0] <= np.log2(len(model.groups)) + 1e-9


@given(training_problems(), st.data())
def test_load_returns_model_equal_to_saved_one(problem, hypothesis_data):
    data, groups, options = problem
    model, file = (
        bc.fit(data, groups, weights=hypothesis_data.draw(generate_weights(groups)), **options),
        io.StringIO(),
    )
    bc.save(model, file)
    loaded = bc.load(io.StringIO(file.getvalue()))
    assert (loaded, loaded.to_text()) == (model, model.to_text())
    assert bc.predict(loaded, data) == bc.predict(model, data)


@given(training_problems(min_case_count=4), st.sampled_from(["observed", "equal"]), st.data())
def test_cross_validate_predictions_equal_refitting(problem, prior, hypothesis_data):
    data, groups, options = problem
    weights = hypothesis_data.draw(st.none() | generate_weights(groups))
    fold_ids = hypothesis_data.draw(
        st.none()
        | generate_weights(groups[2:], st.integers(0, 3)).map(lambda other_ids: [0, 1, *other_ids])
    )
    report = bc.cross_validate(
        data, groups, folds=fold_ids or "loo", weights=weights, prior=prior, **options
    )
    # A frequency table holds out one case of a row, and this oracle holds out the whole row.
    assume("frequency table" not in repr(report))
    fold_ids = np.array(fold_ids or range(len(groups)))
    for row, fold_id in enumerate(fold_ids):
        train_rows = np.flatnonzero(fold_ids != fold_id)
        model = bc.fit(
            select_rows(data, train_rows),
            select_rows(groups, train_rows),
            weights=select_rows(weights, train_rows),
            **options,
        )
        expected = call_without_data_warnings(bc.predict, model, get_case(data, row), prior=prior)[
            0
        ]
        absent_group_probability = np.nan if np.isnan(list(expected.values())).all() else 0
        assert_close(
            report.predictions.values[row],
            [expected.get(g, absent_group_probability) for g in report.predictions.columns],
        )


@pytest.mark.parametrize("container", [dict, pd.DataFrame, pl.DataFrame, pa.table])
@settings(max_examples=20)
@given(training_problems(), st.data())
def test_fit_and_predict_on_chunked_input_match_weighted_fit(container, problem, hypothesis_data):
    data, groups, options = problem
    repeat_count = 40_000 // len(groups)
    repeated_data = {name: column * repeat_count for name, column in data.items()}
    parts = [
        call_without_data_warnings(
            bc.fit,
            container({name: column[rows] for name, column in repeated_data.items()}),
            (groups * repeat_count)[rows],
            **options,
        )
        for rows in (slice(35_001), slice(35_001, None))
    ]
    weighted = bc.fit(data, groups, weights=[repeat_count] * len(groups), **options)
    missing_columns = hypothesis_data.draw(st.sets(st.sampled_from(list(data))))
    new_data = {
        name: [None] * len(groups) if name in missing_columns else column
        for name, column in data.items()
    }
    predictions = bc.predict(
        bc.merge(*parts),
        container({name: column * repeat_count for name, column in new_data.items()}),
    )
    assert_close(predictions.values[-len(groups) :], bc.predict(weighted, new_data), 1e-6)
