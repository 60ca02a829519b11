"""95% confidence intervals for a proportion and for a ratio of proportions."""

from typing import Any

import numpy as np

from .arrays import Floats, ignore_float_errors

Z_95 = 1.959963984540054  # the 97.5% quantile of the standard normal distribution


@ignore_float_errors
def compute_wilson_interval(proportion: Any, sample_size: Any) -> tuple[Floats, Floats]:
    """Return the Wilson (1927) score interval for a binomial proportion, elementwise."""
    center = proportion * sample_size + Z_95**2 / 2
    half_width = Z_95 * np.sqrt(sample_size * proportion * (1 - proportion) + Z_95**2 / 4)
    low = (center - half_width) / (sample_size + Z_95**2)
    high = (center + half_width) / (sample_size + Z_95**2)
    return np.clip(low, 0.0, proportion), np.clip(high, proportion, 1.0)


@ignore_float_errors
def compute_ratio_interval(k1: Any, n1: Any, k2: Any, n2: Any) -> tuple[Floats, ...]:
    """Return (k1 / n1) / (k2 / n2) and its interval by the log method (Katz et al., 1978).

    At a zero count, the bounds use the Haldane-Anscombe correction of 1/2 per cell, and the open
    side is 0 or infinity. Where `n1` or `n2` is zero, all three results are NaN.
    """
    estimate = np.divide(k1, n1) / np.divide(k2, n2)
    correction = np.where((k1 == 0) | (k2 == 0) | ((k1 == n1) & (k2 == n2)), 0.5, 0.0)
    p1, p2 = (k1 + correction) / (n1 + 2 * correction), (k2 + correction) / (n2 + 2 * correction)
    log_variance = (1 - p1) / (k1 + correction) + (1 - p2) / (k2 + correction)
    error_factor = np.exp(Z_95 * np.sqrt(np.maximum(log_variance, 0.0)))
    low = np.where(k1 == 0, 0.0, np.minimum(p1 / p2 / error_factor, estimate))
    high = np.where(k2 == 0, np.inf, np.maximum(p1 / p2 * error_factor, estimate))
    is_defined = (n1 > 0) & (n2 > 0)
    return estimate, np.where(is_defined, low, np.nan), np.where(is_defined, high, np.nan)
