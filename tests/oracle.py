"""A scalar reference implementation of `predict`, which the vectorized code is tested against."""

import math
import statistics
from itertools import product

import numpy as np
from scipy import special, stats


def safe_log(x):
    return math.log(x) if x > 0 else -math.inf


def select_group_values(column, groups, group):
    """Return the observed values of `column` in the cases that belong to `group`."""
    return [x for x, label in zip(column, groups) if x is not None and label == group]


def estimate_normal_parameters(column, groups, group):
    """Return the mean and variance of `group`, with fallbacks when it is empty or constant."""
    observed = [x for x in column if x is not None]
    group_values = select_group_values(column, groups, group)
    if not group_values:
        return statistics.mean(observed), statistics.variance(observed)
    if len(set(group_values)) > 1:
        return statistics.mean(group_values), statistics.variance(group_values)
    samples = [
        sample
        for label in set(groups)
        if len(sample := select_group_values(column, groups, label)) > 1
    ]
    sum_of_squares = sum(statistics.variance(sample) * (len(sample) - 1) for sample in samples)
    degrees_of_freedom = sum(len(sample) - 1 for sample in samples)
    pooled_variance = (
        sum_of_squares / degrees_of_freedom if sum_of_squares else statistics.variance(observed)
    )
    return group_values[0], pooled_variance / len(group_values)


def compute_value_log_likelihood(kind, column, groups, group, x, smoothing):
    """Return log P(x | group) for one observed value `x`, for any `kind` except multinomial."""
    observed = [value for value in column if value is not None]
    group_values = select_group_values(column, groups, group)
    group_size, level_count = len(group_values), len(set(observed))
    if kind == "bernoulli":
        match_count = sum((value > 0) == (x > 0) for value in group_values)
        return safe_log(
            (match_count + smoothing) / (group_size + 2 * smoothing) if group_values else 0.5
        )
    if level_count < 2:
        return 0.0
    if kind == "categorical":
        if x not in observed:
            return 0.0
        if not group_values:
            return safe_log(1 / level_count)
        return safe_log(
            (group_values.count(x) + smoothing) / (group_size + smoothing * level_count)
        )
    values = group_values or observed
    if kind == "poisson":
        return stats.poisson.logpmf(x, (sum(values) + smoothing) / len(values))
    mean, variance = estimate_normal_parameters(column, groups, group)
    if kind == "gaussian":
        return stats.norm.logpdf(x, mean, variance**0.5)
    scale = min(variance**0.5, stats.iqr(values) / 1.34 or math.inf)
    bandwidth = 0.9 * scale * len(values) ** -0.2  # Silverman's rule of thumb
    return special.logsumexp(stats.norm.logpdf(x, values, bandwidth)) - math.log(len(values))


def compute_multinomial_log_likelihood(data, groups, group, case, smoothing):
    counts = {
        name: sum(select_group_values(column, groups, group)) + smoothing
        for name, column in data.items()
    }
    total = sum(counts.values())
    return sum(
        case[name] * safe_log(counts[name] / total if total else 1 / len(data))
        for name in data
        if case[name]
    )


def select_complete_rows(data, groups, group):
    """Return the rows of `group` that have no missing value."""
    return [
        row for *row, label in zip(*data.values(), groups) if label == group and None not in row
    ]


def compute_joint_categorical_log_likelihood(data, groups, group, case, smoothing, shrink):
    """Marginalize over the missing and unseen levels of `case`, by enumeration."""
    rows, probability = select_complete_rows(data, groups, group), 0.0
    levels = {name: set(column) - {None} for name, column in data.items()}
    candidate_levels = [
        [case[name]] if case[name] in levels[name] else levels[name] for name in data
    ]
    for pattern in product(*candidate_levels):
        naive_probability = math.exp(
            sum(
                compute_value_log_likelihood("categorical", column, groups, group, x, smoothing)
                for column, x in zip(data.values(), pattern)
            )
        )
        probability += (rows.count(list(pattern)) + shrink * naive_probability) / (
            len(rows) + shrink
        )
    return safe_log(probability)


def compute_joint_gaussian_log_likelihood(data, groups, group, case, smoothing, shrink):
    """Use the observed, non-constant columns, with correlations shrunk towards zero."""
    complete_columns = dict(zip(data, zip(*select_complete_rows(data, groups, group))))
    names = [name for name in data if case[name] is not None and len(set(data[name]) - {None}) > 1]
    if not names:
        return 0.0
    mean, variance = np.array(
        [estimate_normal_parameters(data[name], groups, group) for name in names], float
    ).T
    covariance = np.diag(variance)
    for i, j in product(range(len(names)), repeat=2):
        x, y = complete_columns.get(names[i], ()), complete_columns.get(names[j], ())
        if i != j and len(set(x)) > 1 and len(set(y)) > 1:
            correlation = len(x) / (len(x) + shrink) * statistics.correlation(x, y)
            covariance[i, j] = correlation * (variance[i] * variance[j]) ** 0.5
    return stats.multivariate_normal.logpdf([case[name] for name in names], mean, covariance)


def find_bin(x, cuts):
    """Return the bin index of `x`. Bins are left-closed; a repeated cut is a single-value bin."""
    if x is None:
        return None
    return sum(x > cut if cut in cuts[:index] else x >= cut for index, cut in enumerate(cuts))


def compute_posterior(data, groups, case, kinds, smoothing, joint=(), shrink=10, cuts=None):
    """Return P(group | case) for the sorted groups, or NaN if every likelihood is zero."""
    for name, column_cuts in (cuts or {}).items():
        data = data | {name: [find_bin(x, column_cuts) for x in data[name]]}
        case, kinds = (
            case | {name: find_bin(case[name], column_cuts)},
            kinds | {name: "categorical"},
        )
    data = {name: column for name, column in data.items() if set(column) != {None}}
    if joint == "all":
        joint = [
            [name for name in data if kinds[name] == kind] for kind in ("categorical", "gaussian")
        ]
    blocks = [
        block for names in joint if (block := {name: data[name] for name in names if name in data})
    ]
    multinomial_data = {name: data[name] for name in data if kinds[name] == "multinomial"}
    independent_columns = [
        name
        for name in data
        if name not in multinomial_data and not any(name in block for block in blocks)
    ]
    scores = []
    for group in sorted(set(groups)):
        score = safe_log(groups.count(group))
        score += compute_multinomial_log_likelihood(
            multinomial_data, groups, group, case, smoothing
        )
        for name in independent_columns:
            if case[name] is not None:
                score += compute_value_log_likelihood(
                    kinds[name], data[name], groups, group, case[name], smoothing
                )
        for block in blocks:
            compute_log_likelihood = (
                compute_joint_gaussian_log_likelihood
                if kinds[next(iter(block))] == "gaussian"
                else compute_joint_categorical_log_likelihood
            )
            score += compute_log_likelihood(block, groups, group, case, smoothing, shrink)
        scores.append(score)
    return special.softmax(scores) if max(scores) > -math.inf else np.full(len(scores), np.nan)
