"""The categorical distribution."""

import numpy as np
import pandas as pd
import pytest
from support import assert_close, fit_and_predict_case

import bayesclass as bc


def test_predict_ignores_unseen_levels_and_warns_once():
    model = bc.fit([[0, 0], [1, 0], [0, 1], [1, 1]], list("aabb"))
    with pytest.warns(bc.DataWarning, match="2 in column 0 .*; level 5 in column 1") as caught:
        assert_close(bc.predict(model, [[2, 0], [2, 5]]), [[0.75, 0.25], [0.5, 0.5]])
    assert [warning.filename for warning in caught] == [__file__]


@pytest.mark.parametrize("case", [100, 100.0])
def test_categorical_treats_numeric_codes_as_labels(case):
    assert_close(
        fit_and_predict_case([100, 100, 100, 200], "aaab", case, kinds="categorical")[0],
        0.878049,
        1e-6,
    )


@pytest.mark.parametrize("dtype", [np.int8, np.int64, np.float32, bool])
def test_categorical_matches_crosstab_on_tall_arrays(dtype):
    rng = np.random.default_rng(0)
    x, y = rng.integers(4, size=(250_000, 7)).astype(dtype), rng.integers(3, size=250_000)
    x[-1, 0] = 9
    model = bc.fit(x, y, kinds="categorical", smoothing=0)
    for column in 0, 6:
        assert_close(model.tables[column], pd.crosstab(x[:, column], y, normalize="columns"))
    assert_close(bc.predict(model, x).values[-5:], bc.predict(model, x[-5:]))
