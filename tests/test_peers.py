"""Agreement with R's e1071, klaR, naivebayes, MASS and caret, and with scikit-learn."""

import json

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from sklearn.naive_bayes import BernoulliNB, MultinomialNB
from support import assert_close

import bayesclass as bc

POISSON_OPTIONS = {
    "kinds": {"age": "gaussian", "lwt": "gaussian", "ptl": "poisson", "ftv": "poisson"},
    "smoothing": 0,
}


def load_reference_dataset(reference_directory, name):
    frame = pd.read_csv(reference_directory / "data" / f"{name}.csv")
    return frame, frame.columns[-1]


@pytest.fixture
def reference_metrics(reference_directory):
    return json.loads((reference_directory / "expected" / "figures.json").read_text())


@pytest.mark.parametrize(
    ("name", "options", "tolerance"),
    [
        *(
            (f"{name}.e1071_laplace1", {}, 1e-9)
            for name in ["birthwt", "housevotes84", "iris", "penguins", "titanic"]
        ),
        *(
            (f"{name}.e1071_laplace0", {"smoothing": 0}, 1e-9)
            for name in ["housevotes84", "penguins", "titanic"]
        ),
        ("iris.klar_kernel", {"kinds": "kernel"}, 0.01),
        ("iris.naivebayes_kernel", {"kinds": "kernel"}, 0.01),
        ("birthwt.naivebayes_poisson_ptl_ftv", POISSON_OPTIONS, 1e-9),
        ("iris.mass_qda", {"joint": "all", "shrink": 0}, 1e-9),
    ],
)
def test_predict_matches_r_posteriors(reference_directory, name, options, tolerance):
    frame, group_column = load_reference_dataset(reference_directory, name.split(".")[0])
    table = bc.predict(bc.fit(frame, group_column, **{"kinds": "gaussian"} | options), frame)
    assert_close(
        table,
        pd.read_csv(reference_directory / "expected" / f"{name}.csv")[list(table.columns)],
        tolerance,
    )


@pytest.mark.parametrize(
    ("kinds", "key"), [(None, "usekernel_false"), ("kernel", "usekernel_true")]
)
def test_leave_one_out_matches_caret(reference_metrics, iris, kinds, key):
    report, expected = (
        bc.cross_validate(iris, "Species", folds="loo", kinds=kinds),
        reference_metrics["iris_caret_loo_nb"][key],
    )
    assert_close([report.accuracy, report.kappa], [expected["accuracy"], expected["kappa"]])
    assert_close(report.confusion.values.T, expected["confusion"]["counts"])


def test_score_matches_caret(reference_directory, reference_metrics):
    frame, group_column = load_reference_dataset(reference_directory, "housevotes84")
    report = bc.score(bc.predict(bc.fit(frame, group_column), frame), frame[group_column])
    expected = reference_metrics["housevotes84_e1071_confusion_matrix"]["laplace1"]
    assert_close(report.confusion.values.T, expected["confusion"]["counts"])
    assert_close(
        [report.accuracy, report.kappa], [expected["overall"][n] for n in ("Accuracy", "Kappa")]
    )
    names = "Sensitivity", "Specificity", "Pos Pred Value", "Neg Pred Value"
    assert_close(
        report.by_group.values[:, :4],
        [[row[name] for name in names] for row in expected["by_positive_class"].values()],
    )


@pytest.mark.parametrize("name", ["titanic", "housevotes84"])
def test_dependence_matches_mass_g_tests(reference_directory, reference_metrics, name):
    table = bc.dependence(*load_reference_dataset(reference_directory, name))
    for pair in reference_metrics["g_tests"][name]["pairs"]:
        expected = [
            pair[test_name][statistic]
            for test_name in ("marginal", "given_class")
            for statistic in ("G", "df", "p")
        ]
        np.testing.assert_allclose(list(table[pair["a"], pair["b"]].values()), expected, rtol=1e-9)


@pytest.mark.parametrize("container", [np.asarray, scipy.sparse.csr_array, scipy.sparse.coo_matrix])
@pytest.mark.parametrize(
    ("kind", "estimator_class"), [("multinomial", MultinomialNB), ("bernoulli", BernoulliNB)]
)
@pytest.mark.parametrize("group_count", [3, 40])
def test_multinomial_and_bernoulli_match_scikit_learn(
    container, kind, estimator_class, group_count
):
    rng = np.random.default_rng(0)
    x, y = (
        rng.poisson(np.linspace(0, 1, 500), (3000, 500)).astype(np.int8),
        rng.integers(group_count, size=3000),
    )
    weights = rng.uniform(0.5, 2, 3000)
    model = bc.fit(container(x), y, kinds=kind, smoothing=0.5, weights=weights)
    assert_close(
        bc.predict(model, container(x)),
        estimator_class(alpha=0.5).fit(x, y, weights).predict_proba(x),
    )


def test_score_matches_proc_and_epir(reference_directory):
    expected = json.loads((reference_directory / "expected" / "accuracy.json").read_text())
    frame, group_column = load_reference_dataset(reference_directory, "birthwt")
    probabilities = pd.read_csv(reference_directory / "expected" / "birthwt.e1071_laplace1.csv")
    report, r_results = (
        bc.score(bc.Table(probabilities, kind="posterior"), frame[group_column]),
        expected["predictions"],
    )
    assert_close(
        [report.auc, report.low["yes"]["auc"], report.high["yes"]["auc"]],
        [r_results["auc"], *r_results["auc_interval_delong"]],
    )
    assert_close(
        [*report.calibration[["yes"]].values[0, :2], report.brier],
        [r_results["calibration_slope"], r_results["calibration_intercept"], r_results["brier"]],
        1e-6,
    )

    r_results = expected["two_by_two"]
    counts = bc.Table(
        r_results.pop("counts"), rows=["+", "-"], columns=["ill", "well"], kind="counts"
    )
    report = bc.score(bc.posterior(bc.likelihood(counts)), counts)
    for name, estimate_and_interval in r_results.items():
        assert_close(
            [table["ill"][name] for table in (report.by_group, report.low, report.high)],
            estimate_and_interval,
        )
    assert_close(bc.likelihood_ratios(counts, "ill"), [r_results["lr+"], r_results["lr-"]])
