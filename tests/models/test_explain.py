"""Column importances and per-case contributions from `explain`."""

import numpy as np
import scipy.sparse
from support import assert_close, raises_input_error

import bayesclass as bc


def test_explain_ranks_columns_by_mutual_information(iris):
    assert set(bc.explain(bc.fit(iris, "Species")).rows[:2]) == {"Petal.Length", "Petal.Width"}
    model = bc.fit({"all": list("uuvv"), "none": list("uvuv")}, list("aabb"), smoothing=0)
    assert bc.explain(model).to_dict() == {"all": {"bits": 1}, "none": {"bits": 0}}
    naive_bits, joint_bits = (
        bc.explain(bc.fit(iris.iloc[:, [0, 4]], "Species", joint=joint)).values
        for joint in ((), "all")
    )
    assert_close(joint_bits, naive_bits, 0.02)
    with raises_input_error("one case"):
        bc.explain(bc.fit(iris, "Species"), iris)


def test_explain_batch_matches_single_cases_and_predict(penguins, loans):
    loan_frame, _, loan_model = loans
    penguins_with_notes = penguins.assign(note=penguins.island + " bird " + penguins.sex.fillna(""))
    word_counts = scipy.sparse.csr_array(np.random.default_rng(0).poisson(0.5, (344, 9)))
    for model, data, group in [
        (bc.tune(penguins, "species"), penguins[::-1], "Gentoo"),
        (bc.fit(penguins, "species", joint="all"), penguins, "Adelie"),
        (
            bc.tune(penguins_with_notes, "species", kinds={"note": "words"}),
            penguins_with_notes,
            "Adelie",
        ),
        (bc.fit(word_counts, penguins.species), word_counts, "Adelie"),
        (loan_model, loan_frame, "bad"),
    ]:
        table, group_index = bc.explain(model, data, group=group), model.groups.index(group)
        log_posteriors = bc.predict(model, data).log_values
        other_log_posteriors = np.where(
            np.arange(len(model.groups)) == group_index, -np.inf, log_posteriors
        )
        assert_close(
            table.values.sum(axis=1),
            log_posteriors[:, group_index] - other_log_posteriors.max(axis=1),
            1e-7,
        )
        assert table.rows == bc.predict(model, data).rows
        for row in range(0, 12, 3):
            single_case = bc.explain(model, data[row : row + 1])
            common_names = [name for name in table.columns if name in single_case]
            assert len(common_names) >= len(table.columns) - 1  # text is a single column
            expected = (
                single_case[common_names].values[:, group_index]
                - single_case[common_names].values[:, other_log_posteriors[row].argmax()]
            )
            assert_close(
                [table.values[row, table.columns.index(name)] for name in common_names],
                expected,
                1e-7,
            )


def test_explain_ranks_mostly_missing_column_below_complete_one():
    rng, is_ill = np.random.default_rng(0), np.arange(5000) % 2
    mostly_missing = np.where(rng.random(5000) < 0.02, rng.normal(4 * is_ill), np.nan)
    assert (
        bc.explain(bc.tune({"rare": mostly_missing, "usual": rng.normal(is_ill)}, is_ill)).rows[0]
        == "usual"
    )
