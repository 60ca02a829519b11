"""Expected information gain and loss reduction from `next_test`."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import entropy
from support import assert_close, training_problems

import bayesclass as bc


@given(training_problems(kinds=("categorical",), joint=False), st.data())
def test_next_test_matches_enumeration_of_outcomes(problem, hypothesis_data):
    data, groups, options = problem
    model = bc.fit(data, groups, kinds="categorical", smoothing=options["smoothing"] or 1)
    case = {
        name: data[name][0] for name in hypothesis_data.draw(st.sets(st.sampled_from(list(data))))
    }
    loss = {group: {"act": index, "wait": 0.6} for index, group in enumerate(model.groups)}
    loss_matrix = np.array([list(row.values()) for row in loss.values()])
    current_posterior, table = (
        bc.predict(model, case).values[0],
        bc.next_test(model, case, loss=loss),
    )
    assert set(table) == {name for name in model.tables if case.get(name) is None}
    for name in table:
        level_probabilities = model.tables[name].values @ current_posterior
        updated_posteriors = np.array(
            [bc.predict(model, case | {name: level}).values[0] for level in model.tables[name]]
        )
        bits = entropy(current_posterior, base=2) - level_probabilities @ entropy(
            updated_posteriors, base=2, axis=1
        )
        assert_close(
            list(table[name].values()),
            [
                bits,
                (current_posterior @ loss_matrix).min()
                - level_probabilities @ (updated_posteriors @ loss_matrix).min(axis=1),
            ],
        )
    assert (np.diff(table.column("saves")) <= 0).all()


def test_next_test_ranks_numeric_columns_for_fitted_and_tuned_models(penguins):
    model = bc.fit(penguins, "species")
    ranking = bc.next_test(model, {"bill_length_mm": "?"})
    assert_close(
        ranking.column("bits"), [bc.explain(model)[name]["bits"] for name in ranking], 1e-3
    )
    with_duplicate = penguins.assign(again=penguins["flipper_length_mm"])
    tuned_ranking = bc.next_test(bc.tune(with_duplicate, "species"), {"flipper_length_mm": 195})
    assert tuned_ranking.rows[0] == "bill_length_mm"
    assert "flipper_length_mm" not in tuned_ranking
    assert len(bc.next_test(model, penguins[:1])) == 0


def test_next_test_gives_no_information_for_rescaled_copy_of_observed_column():
    rng, groups = np.random.default_rng(0), np.arange(2000) % 2
    cm = rng.normal(50 + 3 * groups, 2 + groups)
    data = {"cm": cm, "inches": cm / 2.54, "other": rng.normal(groups)}
    for x, case in (data, 51.0), ({name: x > np.median(x) for name, x in data.items()}, True):
        ranking = bc.next_test(bc.fit(x, groups, joint="all"), {"cm": case})
        assert ranking.rows[0] == "other"
        assert ranking["inches"]["bits"] < 0.05
