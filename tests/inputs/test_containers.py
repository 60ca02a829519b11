"""Lists, arrays and sparse matrices as input: formats, row indices and aliasing."""

import copy

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from support import raises_input_error

import bayesclass as bc


@pytest.mark.parametrize(
    ("kind", "invalid_value"),
    [("gaussian", "high"), ("gaussian", np.inf), ("poisson", -1), ("banded", np.inf)],
)
def test_input_error_reports_row_index_in_original_data(kind, invalid_value):
    column, groups = [1.0, 2.0, 4.0] * 4000, [0, 1] * 6000
    kind = {"x": kind}
    model = bc.fit({"x": column}, groups, kinds=kind)
    column[9001] = invalid_value
    for call in (
        lambda data: bc.fit(data, groups, kinds=kind, weights=[0, 1, 1] * 4000),
        lambda data: bc.cross_validate(data, groups, kinds=kind),
        lambda data: bc.predict(model, data),
    ):
        with raises_input_error("in row 9001 "):
            call({"x": column})


def test_fit_and_predict_accept_dok_matrix():
    x = np.array([[1, 0, 2], [0, 3, 1]])
    model = bc.fit(scipy.sparse.dok_array(x), ["a", "b"])
    assert bc.predict(model, scipy.sparse.dok_matrix(x)) == bc.predict(
        bc.fit(x, ["a", "b"], kinds="multinomial"), x
    )


@pytest.mark.parametrize("container", ["array", "frame"])
def test_results_are_unchanged_when_input_arrays_are_mutated(container):
    def compute_results(x, y, weights, folds, prior):
        data = x if container == "array" else pd.DataFrame(x, copy=False)
        model = bc.fit(data, y, weights=weights, kinds={0: "kernel"})
        table = bc.predict(model, data, prior=prior)
        return [
            *(model, table, bc.Table(x, kind="summary"), bc.tune(data, y, weights=weights)),
            *(bc.score(table, y, weights=weights), bc.count(folds, y, weights=weights)),
            *(
                bc.cross_validate(data, y, weights=weights, folds=fold_option)
                for fold_option in (3, "loo", folds)
            ),
        ]

    rng, y = np.random.default_rng(0), np.arange(40, dtype=np.int8) % 2
    inputs = [rng.normal(y[:, None], size=(40, 2)), y, rng.uniform(1, 3, 40), np.arange(40) // 4]
    inputs.append(np.array([1.0, 3.0]))
    expected = [result.to_text() for result in compute_results(*copy.deepcopy(inputs))]
    results = compute_results(*inputs)
    for array in inputs:
        array[:] = array[0]
    assert [result.to_text() for result in results] == expected
