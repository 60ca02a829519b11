"""The scikit-learn estimator, `BayesClassifier`."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import scipy.sparse
from sklearn.ensemble import AdaBoostClassifier
from sklearn.model_selection import GridSearchCV, cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import parametrize_with_checks
from support import assert_close, raises_input_error

import bayesclass as bc
from bayesclass.sklearn import BayesClassifier


@pytest.mark.filterwarnings("default", "ignore:invalid value encountered in cast")
@parametrize_with_checks(
    [BayesClassifier(), BayesClassifier(joint="all"), BayesClassifier(tune=True)]
)
def test_classifier_passes_estimator_checks(estimator, check):
    check(estimator)


def test_classifier_supports_grid_search_on_frame_with_strings_and_missing_values(penguins):
    x, y = penguins.drop(columns="species").astype({"year": "category"}), penguins["species"]
    grid = [{"bayesclassifier__joint": [(), "all"]}, {"bayesclassifier__tune": [True]}]
    pipeline = make_pipeline(FunctionTransformer(), BayesClassifier())
    search = GridSearchCV(pipeline, grid, scoring="neg_log_loss", cv=3, error_score="raise")
    order = np.random.default_rng(0).permutation(344)
    search.fit(x.iloc[order], y.iloc[order])
    assert search.best_estimator_[-1].model_.kinds["year"] == "categorical"
    assert (search.predict(x) == y).mean() > 0.98


def test_classifier_applies_cost_to_predict_but_not_predict_proba(iris):
    x, y = iris.iloc[:, :4], iris["Species"]
    prior, cost = (
        {"setosa": 1, "versicolor": 2, "virginica": 1},
        {"setosa": 1, "versicolor": 1, "virginica": 50},
    )
    estimator, model = BayesClassifier(prior=prior, cost=cost).fit(x, y), bc.fit(x, y)
    assert_close(estimator.predict_proba(x), bc.predict(model, x, prior=prior))
    assert (
        estimator.predict(x).tolist()
        == bc.classify(bc.predict(model, x, prior=prior, cost=cost)).tolist()
    )
    assert -np.inf < estimator.predict_log_proba(x * 100).min() < -1e4


def test_partial_fit_equals_fit(iris):
    x, y = iris.iloc[:, :4], iris["Species"]
    estimator = BayesClassifier(kinds="gaussian", prior=dict.fromkeys(y, 1)).partial_fit(
        x[:40], y[:40], classes=y.unique()
    )
    assert_close(estimator.predict_proba(x[:1]), [[1, 0, 0]])
    assert_close(
        estimator.partial_fit(x[40:], y[40:]).predict_proba(x),
        BayesClassifier().fit(x, y).predict_proba(x),
    )
    with raises_input_error("classes"):
        BayesClassifier().partial_fit(x, y, classes=["setosa"])


def test_classifier_rescales_adaboost_weights(iris):
    x, y = iris.iloc[:, :4].to_numpy(), iris["Species"]
    assert (
        AdaBoostClassifier(BayesClassifier(), n_estimators=5, random_state=0).fit(x, y).score(x, y)
        > 0.95
    )


def test_classifier_infers_numeric_kind_in_mixed_type_rows():
    rows = [[1.5, "u"], [2.5, "u"], [7.0, "v"], [9.0, None]]
    assert BayesClassifier().fit(rows, list("aabb")).model_.kinds == {
        0: "gaussian",
        1: "categorical",
    }


def test_classifier_rejects_mismatched_indexes():
    with raises_input_error("indexes differ"):
        BayesClassifier().fit(pd.DataFrame({"x": [1, 2]}), pd.Series([0, 1], [1, 0]))


@pytest.mark.parametrize("names", [[0, 1], [7, 3], [("a", 1), ("b", 1)], ["a", 1]])
def test_classifier_matches_columns_by_name_of_any_type(iris, names):
    x, y = iris.iloc[:, [0, 2]].set_axis(names, axis=1), iris["Species"]
    estimator = BayesClassifier().fit(x, y)
    assert_close(estimator.predict_proba(x.iloc[:, ::-1]), estimator.predict_proba(x))


def test_classifier_matches_arrow_batch_columns_by_name(iris):
    batch = pa.RecordBatch.from_pandas(iris.iloc[:, :4])
    estimator = BayesClassifier().fit(batch, iris["Species"])
    assert_close(
        estimator.predict_proba(batch.select([3, 2, 1, 0])), estimator.predict_proba(batch)
    )


def test_classifier_matches_fit_on_masked_arrays_and_tuples():
    masked = np.ma.array([[1.0], [2], [50], [8], [9]], mask=[0, 0, 1, 0, 0])
    rows = ((1.5, "u"), (2.5, "u"), (3.0, "u"), (7.0, "v"), (9.0, None))
    for x in masked, rows:
        assert BayesClassifier().fit(x, list("aaabb")).model_ == bc.fit(x, list("aaabb"))


@pytest.mark.filterwarnings("ignore:.*numbers the rows")
def test_classifier_rescales_float32_weights_that_sum_to_one():
    weights = np.full(300, 1 / 300, np.float32)
    assert_close(
        BayesClassifier().fit(np.arange(300)[:, None], [0, 1] * 150, weights).model_.sizes[0],
        150,
        1e-4,
    )


@pytest.mark.parametrize(
    "y", [pd.cut([5, 5, 15, 150], [0, 10, 100, 200]), ["Ill", "ill", "ill ", "?"]]
)
def test_classifier_preserves_class_labels(y):
    x = [[1.0], [1.1], [5.0], [9.0]]
    estimator = BayesClassifier().fit(x, y)
    assert estimator.classes_.tolist() == sorted(set(y))
    assert estimator.predict(x).tolist() == list(y)
    assert estimator.partial_fit(x[:1], y[1:2]).classes_.tolist() == sorted(set(y))


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
def test_classifier_accepts_random_state_and_sparse_input_after_fit_on_frame(iris):
    x = iris.iloc[:, :4]
    estimator = BayesClassifier(tune=True, random_state=np.random.RandomState(0)).fit(
        x, iris["Species"]
    )
    assert_close(
        estimator.predict_proba(scipy.sparse.csr_array(x.to_numpy())), estimator.predict_proba(x)
    )


def test_classifier_follows_scikit_learn_conventions_for_weights_names_and_priors(iris):
    x, y = iris.iloc[:, :4].to_numpy(), iris["Species"]
    fitted = BayesClassifier().fit(x, y, sample_weight=2.0)
    assert fitted.score(pd.DataFrame(x, columns=[3, 2, 1, 0]), y) == 0.96
    assert not hasattr(
        fitted.fit(iris.iloc[:, :4], y).fit(pd.DataFrame(x, columns=[*"abc", 0]), y),
        "feature_names_in_",
    )
    bayes_classifier, gaussian_nb = BayesClassifier(), GaussianNB()
    for rows in slice(100), slice(100, None):
        sample_weight = np.ones(len(y[rows])) / len(y[rows])
        for estimator in bayes_classifier, gaussian_nb:
            estimator.partial_fit(x[rows], y[rows], classes=y.unique(), sample_weight=sample_weight)
    assert_close(bayes_classifier.predict_proba(x), gaussian_nb.predict_proba(x), 0.02)
    with raises_input_error("cross_val_predict numbers them.*list"):
        cross_val_predict(BayesClassifier(prior=dict.fromkeys(y, 1)), x, y, method="predict_proba")
    assert cross_val_predict(
        BayesClassifier(prior=[1, 1, 2]), x, y, method="predict_proba"
    ).shape == (150, 3)
