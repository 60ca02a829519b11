"""Synthetic datasets with random characteristics, each with a held-out test set."""

import warnings
from typing import NamedTuple

import numpy as np
import pandas as pd

import bayesclass as bc

TEST_CASE_COUNT = 3000
# "normal" is listed twice to double its probability.
COLUMN_TYPES = [
    "normal",
    "normal",
    "skewed",
    "binary",
    "categorical",
    "high cardinality",
    "tail",
    "noise",
]


class DatasetSpecification(NamedTuple):
    seed: int
    group_count: int
    case_count: int
    column_types: tuple[str, ...]
    effect_size: float
    is_imbalanced: bool
    missing_rate: float
    row_transform: str


def generate_dataset(seed, groups=(2, 2, 2, 3, 5, 10, 40, 100, 500)):
    """Return a random `DatasetSpecification`, whose `group_count` is drawn from `groups`."""
    rng = np.random.default_rng(seed)
    group_count = int(rng.choice(groups))
    return DatasetSpecification(
        seed=seed,
        group_count=group_count,
        case_count=int(max(rng.choice([300, 1000, 4000]), group_count * rng.choice([10, 30]))),
        column_types=tuple(rng.choice(COLUMN_TYPES, rng.choice([1, 3, 8])).tolist()),
        effect_size=float(rng.choice([0.3, 1, 3])),
        is_imbalanced=bool(rng.random() < 0.3),
        missing_rate=float(rng.choice([0, 0, 0.05, 0.3])),
        row_transform=str(rng.choice(["none", "none", "duplicated", "weighted", "sorted"])),
    )


def generate_column(column_type, groups, dataset, rng):
    """Return an array of `column_type` with one value per item of `groups`."""
    means = dataset.effect_size * rng.normal(size=dataset.group_count)[groups]
    x = rng.normal(means)
    if column_type in ("categorical", "high cardinality"):
        level_count = 4 if column_type == "categorical" else 50
        logits = dataset.effect_size * rng.normal(size=(dataset.group_count, level_count))[groups]
        codes = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)  # Gumbel-max sampling
        return np.char.add("v", codes.astype(str))
    return {
        "normal": x,
        "skewed": np.exp(x / max(dataset.effect_size, 1)),
        "binary": (x > 0).astype(float),
        "tail": rng.normal(6 * (groups == dataset.group_count - 1) * (rng.random(len(x)) < 0.3)),
        "noise": rng.integers(20, size=len(x)),
    }[column_type]


def compute_log_losses(dataset):
    """Sample `dataset`, and return the test log-losses of `tune`, `fit` and the prior."""
    rng = np.random.default_rng([dataset.seed, 1])
    group_count, case_count = dataset.group_count, dataset.case_count
    prior = np.geomspace(1, 0.05 if dataset.is_imbalanced else 1, group_count)
    groups = rng.choice(group_count, case_count + TEST_CASE_COUNT, p=prior / prior.sum())
    groups[:group_count] = np.arange(group_count)
    frame = pd.DataFrame(
        {
            index: generate_column(column_type, groups, dataset, rng)
            for index, column_type in enumerate(dataset.column_types)
        }
    )
    frame = frame.mask(rng.random(frame.shape) < dataset.missing_rate)
    rows = np.arange(case_count)
    rows_by_transform = {"duplicated": np.tile(rows, 2), "sorted": groups[rows].argsort()}
    rows = rows_by_transform.get(dataset.row_transform, rows)
    weights = rng.uniform(5, 15, len(rows)) if dataset.row_transform == "weighted" else None
    train, test = frame.iloc[rows], frame[case_count:]
    with warnings.catch_warnings(action="ignore", category=bc.DataWarning):
        models = [
            fit_function(train, groups[rows], weights=weights) for fit_function in (bc.tune, bc.fit)
        ]
        tables = [bc.predict(model, test) for model in models]
    tables.append(bc.predict(models[1], [{}] * len(test)))
    return [bc.score(table, groups[case_count:]).log_loss for table in tables]
