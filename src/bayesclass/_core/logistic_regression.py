"""Penalized logistic regression by Newton's method, for calibration, cards and tuning.

The model is the conditional logit (McFadden, 1974): each coefficient multiplies a feature that has
a value for every class and case. The first class is the reference, whose features are zero. With
two classes this is binary logistic regression.
"""

import itertools
from typing import Any, NamedTuple, Self

import numpy as np

from .arrays import Array, Floats

_MAX_HALVINGS = 12


class LogisticObjective(NamedTuple):
    """A weighted log-loss. Arithmetic over the cases is in the dtype of `targets`."""

    targets: Array  # one-hot, (classes, cases)
    offsets: Array  # added to the logits, (classes, cases) or (classes, 1)
    case_weights: Array  # (cases,)

    @classmethod
    def from_binary(cls, is_positive: Array, case_weights: Array, offset: Any = 0.0) -> Self:
        """Build a two-class objective, where `offset` is added to the positive class's log-odds."""
        targets = np.array([1 - is_positive, is_positive], case_weights.dtype)
        return cls(targets, np.outer([0, 1], offset).astype(targets.dtype), case_weights)

    def compute_loss(self, contrasts: Array) -> tuple[Array, float]:
        """Return the probabilities, (classes, cases), and the log-loss in nats.

        `contrasts` holds the logits against the reference class, (classes - 1, cases).
        """
        logits = np.zeros_like(self.targets)
        logits[1:] = contrasts
        logits += self.offsets
        logits -= np.maximum.reduce(logits)
        probabilities = np.exp(logits)
        normalizers = np.add.reduce(probabilities)
        probabilities /= normalizers
        losses = np.log(normalizers) - np.add.reduce(logits * self.targets)
        return probabilities, float(np.add.reduce(losses * self.case_weights, dtype=float))

    def compute_residuals(self, probabilities: Array) -> Array:
        """Return the weighted targets minus probabilities, (classes, cases)."""
        return np.asarray((self.targets - probabilities) * self.case_weights)

    def compute_hessian(self, features: Array, probabilities: Array) -> Floats:
        """Return the log-loss's Hessian as one Gram matrix. `features` is overwritten.

        It is the weighted sum over cases of the features' covariance under `probabilities`.
        """
        if len(probabilities) == 2:
            features *= np.sqrt(probabilities[0] * probabilities[1] * self.case_weights)
        else:
            centering_weights = probabilities[1:] / (1 + np.sqrt(probabilities[0]))
            features -= np.einsum("fkc,kc->fc", features, centering_weights)[:, None]
            features *= np.sqrt(probabilities[1:] * self.case_weights)
        flat_features = features.reshape(len(features), -1)
        hessian: Floats = (flat_features @ flat_features.T).astype(float)
        # Levenberg-Marquardt damping keeps it positive definite despite rounding.
        damping = 1e-5 if features.dtype == np.float32 else 1e-13
        return hessian + np.diag(hessian.diagonal() * damping + 1e-200)


class Penalty(NamedTuple):
    """The penalty sum(l1 * w + l2 * w**2), with a value per coefficient or one for all.

    `l1` is linear in w, so it is a lasso penalty only where `is_nonnegative` holds.
    """

    l1: Any = 0.0
    l2: Any = 0.0
    is_nonnegative: Any = False


class LogisticSolution(NamedTuple):
    coefficients: Floats
    probabilities: Array  # (classes, cases)
    loss: float  # in nats, including the penalty


def fit_logistic(
    objective: LogisticObjective,
    features: Array,
    initial_coefficients: Floats,
    penalty: Penalty = Penalty(),
    *,
    max_iterations: int = 100,
    max_step: float = 4.0,
    absolute_tolerance: float = 0.0,
    relative_tolerance: float = 0.0,
) -> LogisticSolution:
    """Minimize the penalized log-loss by projected Newton steps, with a backtracking line search.

    `features` is (coefficients, classes - 1, cases). No coefficient moves in one step by more than
    `max_step` or the largest coefficient, whichever is greater. Iteration stops after a step
    that is negligible, or whose predicted decrease is under
    `absolute_tolerance + relative_tolerance * loss`.
    """
    l1, l2, is_nonnegative = (np.full(len(features), values) for values in penalty)

    def evaluate_coefficients(coefficients: Floats) -> LogisticSolution:
        probabilities, loss = objective.compute_loss(
            np.einsum("f,fkc->kc", coefficients.astype(features.dtype), features)
        )
        loss += float(l1 @ coefficients + l2 @ coefficients**2)
        return LogisticSolution(coefficients, probabilities, loss)

    solution = evaluate_coefficients(initial_coefficients)
    for _ in range(max_iterations):
        coefficients, probabilities, loss = solution
        residuals = objective.compute_residuals(probabilities)[1:].ravel()
        gradient = l1 + 2 * l2 * coefficients - features.reshape(len(features), -1) @ residuals
        # A coefficient at its bound stays there unless the gradient points inward.
        free = np.flatnonzero((coefficients > 0) | (gradient < 0) | ~is_nonnegative)
        hessian = objective.compute_hessian(features[free], probabilities) + np.diag(2 * l2[free])
        step = np.zeros(len(coefficients))
        step[free] = _solve_newton_step(
            hessian, gradient[free], coefficients[free], is_nonnegative[free]
        )
        predicted_decrease = -gradient @ step - step[free] @ hessian @ step[free] / 2
        step /= max(abs(step).max() / max(max_step, abs(coefficients).max()), 1.0)
        for halvings in range(_MAX_HALVINGS):  # until the loss does not rise beyond rounding
            trial = evaluate_coefficients(coefficients + step / 2**halvings)
            if trial.loss <= loss + 4 * float(np.finfo(features.dtype).eps) * (1 + loss):
                solution = trial
                break
        tolerance = absolute_tolerance + relative_tolerance * solution.loss
        if solution is not trial or predicted_decrease < tolerance or abs(step).max() < 1e-7:
            break
    return solution


def _solve_newton_step(
    hessian: Floats, gradient: Floats, coefficients: Floats, is_nonnegative: Array
) -> Floats:
    """Minimize the quadratic model under the bounds, by block principal pivoting.

    After five pivots, coefficients may only join the active set, which guarantees termination.
    """
    linear_term = hessian @ coefficients - gradient
    is_free = np.ones(len(gradient), bool)
    for pivot_count in itertools.count():
        minimizer = np.zeros(len(gradient))
        minimizer[is_free] = np.linalg.solve(hessian[is_free][:, is_free], linear_term[is_free])
        is_infeasible = is_nonnegative & (minimizer < 0)
        is_released = ~is_free & (linear_term > hessian @ minimizer + 1e-6) & (pivot_count < 5)
        if not (is_infeasible | is_released).any():
            break
        is_free = is_free & ~is_infeasible | is_released
    return minimizer - coefficients


def fit_binary_logistic(
    features: Floats, offset: Any, is_positive: Array, case_weights: Floats
) -> Floats:
    """Return the unpenalized maximum-likelihood coefficients of `features`, (features, cases).

    Each case's true class is made the reference, so its residual is exact where 1 - p would round.
    """
    signs, weights = np.where(is_positive, -1.0, 1.0), case_weights / case_weights.sum()
    objective = LogisticObjective.from_binary(np.zeros(len(signs)), weights, signs * offset)
    return fit_logistic(
        objective, (signs * features)[:, None], np.zeros(len(features))
    ).coefficients


def detect_separation(positive_scores: Floats, negative_scores: Floats) -> int:
    """Return the sign of the infinite slope under complete or quasi-complete separation, else 0."""
    is_above = positive_scores.min() > negative_scores.max() - 1e-10
    is_below = positive_scores.max() < negative_scores.min() + 1e-10
    return int(is_above) - int(is_below)
