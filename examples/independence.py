"""Naive Bayes assumes conditional independence given the group, not marginal independence.

The data are synthetic, with exactly the expected counts for each scenario.
"""

import numpy as np

import bayesclass as bc

first_coin, second_coin = np.repeat([[1, 1, 0, 0], [1, 0, 1, 0]], 250, axis=1) == 1
is_ill = np.repeat([True, False], 500)
test_errors = np.tile(np.repeat([[1, 1, 0, 0], [1, 0, 1, 0]], [20, 80, 80, 320], axis=1), 2) == 1

for scenario, data, groups in [
    (
        "Two coins, grouped by whether they agree",
        {"a": first_coin, "b": second_coin},
        first_coin == second_coin,
    ),
    (
        "Two separate tests for one disease",
        {"a": is_ill ^ test_errors[0], "b": is_ill ^ test_errors[1]},
        is_ill,
    ),
]:
    print(scenario, bc.dependence(data, groups), sep="\n\n")
    naive_accuracy, joint_accuracy = (
        bc.cross_validate(data, groups, joint=joint).accuracy for joint in ((), "all")
    )
    print(f"Accuracy: naive Bayes {naive_accuracy:.0%}, a joint table {joint_accuracy:.0%}\n")
