"""Numeric distributions on constant, very small and extreme samples."""

import numpy as np
import pytest
from support import assert_close, fit_and_predict_case, raises_input_error

import bayesclass as bc


@pytest.mark.parametrize("kind", ["gaussian", "kernel", "poisson"])
def test_predict_ignores_constant_column(kind):
    model = bc.fit({0: [1, 2, 3, 5, 6, 7], 1: [7] * 6}, list("aaabbb"), kinds={1: kind})
    assert_close(bc.predict(model, [[6, 1e6]]), [[0.000335, 0.999665]], 1e-6)


@pytest.mark.parametrize("kinds", ["gaussian", "kernel"])
class TestDegenerateAndExtremeData:
    def test_predict_favors_nearest_group_far_in_the_tail(self, kinds):
        for case in 42, 1e12:
            assert_close(
                fit_and_predict_case([1, 2, 3, 5, 6, 7], "aaabbb", case, kinds=kinds), [0, 1]
            )

    def test_predict_handles_group_with_zero_variance(self, kinds):
        assert 0.5 < fit_and_predict_case([2, 2, 2, 1, 3, 5], "aaabbb", 2.001, kinds=kinds)[0] < 1
        scaled_probabilities = fit_and_predict_case(
            [0.1, 0.1, 0.1, 0, 0.2, 0.4], "aaabbb", 0.1001, kinds=kinds
        )
        assert_close(
            scaled_probabilities,
            fit_and_predict_case([1, 1, 1, 0, 2, 4], "aaabbb", 1.001, kinds=kinds),
        )
        column = [0] * 50 + [1, 2, 3] * 5 + [90, 100, 110] * 5
        assert (
            fit_and_predict_case(column, "a" * 50 + "b" * 15 + "c" * 15, 0, kinds=kinds).argmax()
            == 0
        )

    def test_predict_handles_group_with_one_case(self, kinds):
        assert [
            fit_and_predict_case([1, 2, 3, 10], "aaab", x, kinds=kinds).argmax() for x in (2, 9.9)
        ] == [0, 1]

    def test_fit_ignores_case_with_zero_weight(self, kinds):
        weighted = bc.fit([1, 2, 5, 6, 1e7], list("aabbb"), weights=[1, 1, 1, 1, 0], kinds=kinds)
        assert weighted == bc.fit([1, 2, 5, 6], list("aabb"), kinds=kinds)

    def test_fit_and_predict_reject_values_outside_magnitude_limits(self, kinds):
        for unit in 1e200, 1e-200:
            with raises_input_error("column 'x'.*unit"):
                fit_and_predict_case(np.array([1, 2, 5, 6]) * unit, "aabb", 1, kinds=kinds)
        for case in np.inf, -1e300:
            with raises_input_error("column 'x'"):
                fit_and_predict_case([1, 2, 5, 6], "aabb", case, kinds=kinds)
