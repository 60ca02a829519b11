"""Synthetic datasets for the benchmarks. Each function returns features and group labels."""

from pathlib import Path

import numpy as np
import pandas as pd
import scipy.sparse

DATA_DIRECTORY = Path(__file__).resolve().parents[1] / "examples" / "data"
EUROPEANS_PATH, IRIS_PATH = DATA_DIRECTORY / "europeans.txt", DATA_DIRECTORY / "iris.csv"


def make_sign_patterns(case_count, sign_count):
    """Return strings of `sign_count` independent "+" or "-" signs, and three group labels."""
    rng = np.random.default_rng(0)
    group_codes = rng.integers(3, size=case_count)
    is_positive = (
        rng.random((case_count, sign_count), np.float32)
        < rng.uniform(0.3, 0.7, (3, sign_count))[group_codes]
    )
    patterns = np.where(is_positive, "+", "-").view(f"U{sign_count}")[:, 0]
    return patterns, np.array(["Italian", "French", "German"])[group_codes]


def make_gaussian_data(case_count, column_count, group_count):
    """Return overlapping Gaussian groups, with a random scale and offset for each column."""
    rng = np.random.default_rng(0)
    y = rng.permutation(case_count) % group_count
    x = rng.normal(size=(case_count, column_count))
    x += rng.normal(scale=1.5 / column_count**0.5, size=(group_count, column_count))[y]
    x *= rng.uniform(0.5, 5, column_count)
    x += rng.uniform(-50, 50, column_count)
    return x, y


def make_categorical_data(case_count, column_count, group_count, level_count=6):
    """Return uniform integer codes, 10% of them replaced by the group's modal level."""
    rng = np.random.default_rng(0)
    y = rng.permutation(case_count) % group_count
    x = rng.integers(level_count, size=(case_count, column_count))
    modal_levels = rng.integers(level_count, size=(group_count, column_count))
    return np.where(rng.random(x.shape, np.float32) < 0.1, modal_levels[y], x), y


def make_word_counts(case_count, vocabulary_size, group_count, document_length=60):
    """Return a CSR matrix of Zipf-like word counts, with 10% of the tokens shifted by group."""
    rng = np.random.default_rng(0)
    y = rng.integers(group_count, size=case_count)
    word_indices = (vocabulary_size ** rng.random((case_count, document_length))).astype(np.int32)
    word_indices = (
        word_indices + y[:, None].astype(np.int32) * (rng.random(word_indices.shape) < 0.1)
    ) % vocabulary_size
    indptr = np.arange(0, word_indices.size + 1, document_length, dtype=np.int32)
    x = scipy.sparse.csr_array(
        (np.ones(word_indices.size, int), word_indices.ravel(), indptr),
        (case_count, vocabulary_size),
    )
    x.sum_duplicates()
    return x, y


def make_mixed_frame(case_count, missing_rate, columns_per_type=5):
    """Return string and numeric columns, with values missing completely at random."""
    rng = np.random.default_rng(1)
    x, y = make_gaussian_data(case_count, columns_per_type, 3)
    codes, _ = make_categorical_data(case_count, columns_per_type, 3)
    level_names = np.array(["north", "south", "east", "west", "centre", "abroad"])
    frame = pd.DataFrame(
        {f"text{i}": level_names[codes[:, i]] for i in range(columns_per_type)}
        | {f"number{i}": x[:, i] for i in range(columns_per_type)}
    )
    return frame.mask(rng.random(frame.shape) < missing_rate), y


def make_messages(case_count, vocabulary_size=30_000, mean_length=16):
    """Return short capitalized, punctuated strings, 10% of them with non-ASCII characters."""
    rng = np.random.default_rng(0)
    letters = rng.choice(list("etaoinshrdlucmfwyp"), (vocabulary_size, 9))
    vocabulary = np.array(
        [
            "".join(row[:length])
            for row, length in zip(letters, rng.integers(1, 10, vocabulary_size))
        ],
        object,
    )
    y = rng.integers(2, size=case_count)
    word_indices = (vocabulary_size ** rng.random((case_count, 2 * mean_length))).astype(int)
    word_indices = (
        word_indices + 7 * y[:, None] * (rng.random(word_indices.shape) < 0.2)
    ) % vocabulary_size
    non_ascii_templates = ["\u201c{}\u201d", "{} \U0001f600", "caf\xe9\u2019s {}"]
    templates = rng.choice(
        ["{}.", "{}!", "Re: {}", *non_ascii_templates], case_count, p=[0.3] * 3 + [0.1 / 3] * 3
    )
    lengths = rng.integers(2, 2 * mean_length, case_count)
    return [
        template.format(" ".join(vocabulary[row[:length]]).capitalize())
        for template, row, length in zip(templates, word_indices, lengths)
    ], y


def make_integer_frame(case_count, column_count=16, group_count=26):
    """Return integer columns in [0, 15], like those of the letter recognition dataset."""
    rng = np.random.default_rng(0)
    y = rng.integers(group_count, size=case_count)
    x = rng.normal(
        rng.uniform(4, 11, (group_count, column_count))[y],
        rng.uniform(1.5, 3, (group_count, column_count))[y],
    )
    return pd.DataFrame(x.round().clip(0, 15).astype(int)).add_prefix("x"), y


def make_rule_data(case_count):
    """Return ten integer columns, and labels that are a noise-free Boolean function of six."""
    rng = np.random.default_rng(0)
    x = pd.DataFrame(rng.integers(0, 10, (case_count, 10))).add_prefix("x")
    subrule = np.where(x.x0 < 4, (x.x1 > 2) & (x.x2 < 7), (x.x3 > 5) ^ (x.x1 > 6))
    return x, (subrule ^ ((x.x4 > 3) & (x.x5 < 4))).to_numpy(int)
