"""Matplotlib figures from `plot`."""

import io
import sys
from itertools import combinations

import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.text import Text
from scipy.special import expit
from support import assert_close, make_binary_posterior, raises_input_error

import bayesclass as bc


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


def collect_plot_texts(plottable, **options):
    figure = bc.plot(plottable, **options)
    figure.canvas.draw()
    return {text.get_text() for text in figure.findobj(Text)}


def test_plot_shows_probabilities_and_decisions_of_decision_table(likelihoods):
    decision_table = bc.posterior(likelihoods, prior=[1, 2, 4])
    assert {"++", "0.429", "German", "Italian\nprior 0.143"} <= collect_plot_texts(decision_table)


@pytest.mark.parametrize("use_existing_axes", [False, True])
def test_plot_escapes_math_text_in_labels(use_existing_axes):
    math_label = "$x^$"
    data, groups = (
        {math_label: [math_label, "v"] * 3, "n": [1, 5, 2, 7, 3, 6]},
        [math_label, "_b"] * 3,
    )
    model = bc.fit(data, groups)
    for plottable in (
        model,
        model.tables[math_label],
        bc.explain(model, {math_label: math_label}),
        bc.cross_validate(data, groups, folds=2),
    ):
        ax = pyplot.subplots()[1] if use_existing_axes else None
        assert {r"\$x^\$", "_b"} <= collect_plot_texts(plottable, ax=ax)
        assert not use_existing_axes or bc.plot(plottable, ax=ax) is ax.figure


@pytest.mark.parametrize(
    "options",
    [
        {"joint": "all"},
        *({"kinds": kind} for kind in ("kernel", "poisson", "bernoulli", "multinomial")),
    ],
)
def test_plot_draws_every_kind(options):
    model = bc.fit({"n": [0, 1, 5, 7], "flat": [2] * 4}, list("aabb"), smoothing=0, **options)
    assert {"n", "flat"} <= collect_plot_texts(model)
    assert "prior" in collect_plot_texts(bc.explain(model, {"n": 1}))


def test_plot_notes_truncated_rows_and_columns():
    x = np.random.default_rng(0).normal(size=(120, 20))
    x[:, 0] = np.nan
    model = bc.fit(x, np.arange(120) % 30, joint=[(1, 2)])
    assert any("12 of 19 columns" in text for text in collect_plot_texts(model))
    assert any("40 of 120 rows" in text for text in collect_plot_texts(bc.predict(model, x)))


def test_plot_raises_for_unsupported_type_or_missing_matplotlib(likelihoods, monkeypatch):
    with raises_input_error("plot takes"):
        bc.plot([1])
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(ImportError, match="pip install matplotlib"):
        bc.plot(likelihoods)


def test_plot_draws_calibration_and_roc_curves_of_titled_group():
    table = bc.Table(
        [[0.4, 0.6]] * 100 + [[0.6, 0.4]] * 100, columns=["ill", "well"], kind="posterior"
    )
    true_groups = ["ill"] * 20 + ["well"] * 80 + ["ill"] * 40 + ["well"] * 60
    _, calibration, roc = bc.plot(bc.score(table, true_groups)).axes
    assert (calibration.get_title(), roc.get_title()) == ("Calibration of ill", "ROC curve of ill")
    assert_close(calibration.lines[1].get_xydata(), [[0.4, 0.2], [0.6, 0.4]])
    assert_close(roc.lines[1].get_xydata(), [[0, 0], [60 / 140, 40 / 60], [1, 1]])


def test_plot_draws_decision_curve_and_treat_all_curve(iris):
    table = bc.cross_validate(iris, "Species").thresholds("virginica")
    model_line, treat_all_line, _ = bc.plot(table).axes[0].lines
    assert_close(model_line.get_ydata(), table.column("net benefit"))
    assert_close(treat_all_line.get_xydata()[49], [0.5, 1 / 3 - 2 / 3])


def test_plot_labels_mode_of_posterior_over_many_rates():
    table = bc.posterior(bc.binomial(successes=70, trials=100, rates=np.arange(101) / 100))
    assert "70: peak at 0.7" in collect_plot_texts(table)
    assert_close(bc.plot(table).axes[0].lines[0].get_ydata(), table.values[0])


def test_plot_draws_and_labels_expected_frequencies():
    frequencies = bc.frequencies(
        bc.diagnostic_test(sensitivity=0.99, specificity=0.97), prior=[1, 999]
    )
    assert_close(
        [patch.get_width() for patch in bc.plot(frequencies).axes[0].patches], [99, 1, 2997, 96903]
    )
    assert {"99", "1", "2,997", "96,903"} <= collect_plot_texts(frequencies)


def test_plot_labels_all_77_groups():
    groups = [f"intent {n}" for n in range(77)] * 3
    report = bc.cross_validate(np.arange(231) % 77 + np.arange(231) / 231, groups, folds=3)
    assert set(groups) <= collect_plot_texts(report)


def test_plot_labels_columns_groups_and_baseline_of_tuned_model(penguins):
    model = bc.tune(penguins, "species")
    assert {"bill_length_mm", "Adelie", "Chinstrap", "Gentoo"} <= collect_plot_texts(model)
    assert "baseline" in collect_plot_texts(bc.explain(model, penguins[:1]))


def test_plot_shows_most_informative_words():
    model = bc.fit(["free prize", "see you", "free entry"], ["spam", "ham", "spam"], kinds="words")
    assert {"free", "see", "spam"} <= collect_plot_texts(model)
    assert "free" in collect_plot_texts(bc.explain(model, "free lunch"))


def test_plot_draws_card_points_and_risk_curve(card):
    points_axes, risk_axes = bc.plot(card).axes
    assert_close([patch.get_width() for patch in points_axes.patches], card.column("points"))
    assert_close(risk_axes.lines[0].get_ydata(), card.risks.column("died"))


def test_plot_draws_net_effects_on_shared_scale_without_overlap(loans):
    *_, model = loans
    figure = bc.plot(model)
    figure.draw_without_rendering()
    assert figure.axes[0].get_title() == "debt"
    effect = bc.explain(model, column="debt")
    assert_close(
        figure.axes[0].patches[0].get_data().values,
        np.exp(effect.column("bad") - effect.column("good")),
    )
    assert len({ax.get_ylim() for ax in figure.axes}) == 1
    boxes = [ax.get_tightbbox() for ax in figure.axes]
    assert not any(
        first_box.overlaps(second_box) for first_box, second_box in combinations(boxes, 2)
    )


def test_plot_draws_treat_all_curve_for_loaded_thresholds():
    report = bc.score(make_binary_posterior(np.linspace(0.1, 0.9, 8)), [0, 0, 0, 1, 0, 0, 0, 1])
    bc.save(report.thresholds(1, at=[0, 0.5]), file := io.StringIO())
    lines = bc.plot(bc.load(io.StringIO(file.getvalue()))).axes[0].lines
    assert_close(lines[1].get_ydata(), [0.25, -0.5])


def test_plot_scales_calibration_axes_and_str_shows_net_benefit_for_rare_group():
    rng = np.random.default_rng(0)
    probabilities = expit(rng.normal(-2.6, 0.6, 1000))
    true_groups = (rng.random(1000) < probabilities).astype(int)
    ax = bc.plot(bc.score(make_binary_posterior(probabilities), true_groups)).axes[1]
    assert (len(ax.lines[1].get_xdata()), len(ax.collections[0].get_segments())) == (10, 10)
    assert ax.get_xlim()[1] < 0.4
    rare_group_report = bc.score(
        make_binary_posterior(np.array([0.9, 0.9, 0.1, 0.1])), [1, 1, 1, 0], prior=[999, 1]
    )
    assert str(rare_group_report.thresholds(1, 0.5)).endswith(" 0.00067")
