"""The multinomial and Bernoulli distributions on sparse matrices."""

import numpy as np
import pytest
import scipy.sparse
from scipy.special import softmax
from support import assert_close

import bayesclass as bc


def test_fit_and_predict_do_not_densify_sparse_matrix():
    case_count = 300_000  # 670 GiB if it were dense
    x = scipy.sparse.eye_array(case_count, format="csr")
    for kind in "multinomial", "bernoulli":
        assert (
            bc.classify(bc.predict(bc.fit(x, np.arange(case_count) % 2, kinds=kind), x))
            == np.arange(case_count) % 2
        ).all()


def test_bernoulli_counts_duplicate_sparse_entry_once():
    duplicated = scipy.sparse.csr_array(([1, 1, 1], [0, 0, 1], [0, 2, 3]), shape=(2, 2))
    assert bc.fit(duplicated, [0, 1], kinds="bernoulli") == bc.fit(
        duplicated.toarray(), [0, 1], kinds="bernoulli"
    )
    assert duplicated.nnz == 3


@pytest.mark.parametrize(
    ("kind", "extra_rows"), [("multinomial", set()), ("bernoulli", {"absent words"})]
)
@pytest.mark.parametrize("fit_function", [bc.fit, bc.tune])
def test_explain_lists_nonzero_columns_of_sparse_row(kind, extra_rows, fit_function):
    groups = np.arange(200) % 2
    x = scipy.sparse.csr_array(
        np.random.default_rng(0).poisson(0.2 + np.outer(groups, np.arange(30) == 7))
    )
    model, row = (
        fit_function(x, groups, kinds=kind),
        scipy.sparse.csr_array(np.eye(30)[[2]] + np.eye(30)[[7]]),
    )
    table = bc.explain(model, row)
    words = [name for name in table if name not in ("prior", "baseline")]
    assert (words[0], set(words)) == (7, {2, 7} | extra_rows)
    assert_close(softmax(table.values.sum(axis=0)), bc.predict(model, row).values[0])
