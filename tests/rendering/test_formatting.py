"""Text and HTML output of tables and models."""

import numpy as np
from scipy.special import expit
from support import EUROPEAN_ORDER, make_decision_table

import bayesclass as bc


def test_str_formats_posterior_as_decision_table(likelihoods):
    assert str(bc.posterior(likelihoods, prior=[1, 2, 4], cost=[4, 1, 1])).splitlines()[:5] == [
        "Cost-adjusted decision scores, not probabilities",
        "       Italian  French  German  cases  decision",
        "prior    0.143   0.286   0.571",
        "cost     0.667   0.167   0.167",
        "++       0.750   0.125   0.125      9  Italian",
    ]
    assert "equal priors assumed" in str(bc.posterior(likelihoods))
    assert str(bc.count({"hair": [1], "eyes": [0]}, EUROPEAN_ORDER[:1])).splitlines()[1:] == [
        "hair  eyes  Italian",
        "+     -           1",
    ]


def test_str_and_html_repr_truncate_long_and_wide_tables():
    table = bc.Table(np.arange(3000).reshape(100, 30), kind="counts")
    for truncated, complete in (
        (str(table), table.to_text()),
        (table._repr_html_(), table.to_html()),
    ):
        assert "2,999" in truncated
        assert "1,515" not in truncated
        assert "1,515" in complete


def test_to_text_never_prints_nonzero_value_as_zero():
    assert bc.Table([[4e-4, 0]]).to_text().split()[-2:] == ["<0.001", "0.000"]
    assert bc.Table([[0.4]]).to_text(digits=0).split()[-1] == "<1"
    assert "<1e-300" in str(bc.binomial(successes=0, trials=10_000, rates=[0.5]))


def test_to_html_and_str_escape_labels():
    html_label = "<script>"
    counts = bc.count({html_label: [html_label, "x\n\x1b"]}, [html_label, "$x^$"])
    model = bc.fit({html_label: [html_label, "x"] * 2}, [html_label, "b"] * 2)
    report = bc.score(bc.predict(model), [html_label, "b"], prior="equal")
    for result in bc.posterior(bc.likelihood(counts)), model, report, bc.stability(counts):
        assert html_label not in result.to_html()
        assert "&lt;script&gt;" in result.to_html()
    assert "x\\n\\x1b" in str(counts)


def test_str_limits_tuned_model_to_sixty_lines_of_net_effects(loans):
    *_, loan_model = loans
    rng = np.random.default_rng(0)
    x = rng.normal(size=(5000, 40))
    wide_model = bc.tune(x, rng.random(5000) < expit(x.sum(axis=1) / 2 + 2 * x[:, 0] * x[:, 1]))
    for model in wide_model, loan_model:
        assert len(str(model).splitlines()) <= 60 < len(model.to_text().splitlines())
    first_row = str(loan_model).split("strongest first\n")[1].splitlines()[1].split()
    assert first_row[0] == "debt"
    assert float(first_row[-2].removeprefix("x")) < 0.7


def test_to_text_shows_pattern_columns_case_counts_and_loss():
    assert make_decision_table().to_text(2).splitlines() == [
        "Posterior probabilities P(j|x)",
        "pain   slope   ill  well  cases  decision",
        "prior         0.13  0.88",
        "N      1-2mm  0.00  1.00      1  home",
        "Y      flat   0.22  0.78      2  treat",
        "",
        "Decisions have the least expected loss. Losses, by true group (rows) and action",
        "      treat  home",
        "ill       0     9",
        "well      1     0",
    ]
    assert str(make_decision_table()[1:]).splitlines()[3].split()[-2] == "2"


def test_to_text_uses_exponent_for_parameters_but_not_probabilities():
    diagnostic_test = bc.diagnostic_test(sensitivity=0.9, specificity=0.9)
    assert "<0.01" in bc.posterior(diagnostic_test, prior={"present": 0.006}).to_text(2)
    assert "e-" not in bc.posterior(diagnostic_test, prior={"present": 1e-9}).to_text(2)
    assert "2.0e-06" in str(bc.fit([1e-6, 3e-6], ["a", "a"]))
    assert "5.0e-04" in str(bc.fit(["u", "v"], ["a", "b"], weights=[1998, 1]))


def test_to_text_prints_tiny_contribution_without_exponent():
    model = bc.fit({"x": ["a", "a", "b"]}, ["ill", "well", "well"], weights=[1e4, 1e4, 1])
    assert bc.explain(model, {"x": "a"}).to_text(digits=2).split()[-3:] == ["x", "0.00", "0.00"]


def test_str_gives_combining_marks_zero_width():
    assert str(bc.count(["ดี", "ab"], ["g", "g"])).splitlines()[2:] == ["ab  1", "ดี   1"]
