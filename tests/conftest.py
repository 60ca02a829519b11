"""Hypothesis profiles and the fixtures that several test modules share."""

import os

import matplotlib
import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, settings
from scipy.special import expit
from support import DATA_DIRECTORY, EUROPEAN_ORDER, REFERENCE_DIRECTORY

import bayesclass as bc

matplotlib.use("Agg")

COMMON_SETTINGS = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("quick", max_examples=50, derandomize=True, **COMMON_SETTINGS)
settings.register_profile("deep", max_examples=2000, **COMMON_SETTINGS)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


@pytest.fixture
def counts():
    return bc.count(*bc.read_cases(DATA_DIRECTORY / "europeans.txt"), order=EUROPEAN_ORDER)


@pytest.fixture
def likelihoods(counts):
    return bc.likelihood(counts)


@pytest.fixture
def iris():
    return pd.read_csv(DATA_DIRECTORY / "iris.csv")


@pytest.fixture
def penguins():
    return pd.read_csv(DATA_DIRECTORY / "penguins.csv")


@pytest.fixture
def reference_directory():
    if not REFERENCE_DIRECTORY.is_dir():
        pytest.skip("R's reference data are not distributed with the project")
    return REFERENCE_DIRECTORY


@pytest.fixture(scope="session")
def admissions():
    """Synthetic hospital admissions, in which a missing `lactate` predicts the group `end`."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "age": rng.integers(18, 95, 3000),
            "lactate": rng.lognormal(0.4, 0.5, 3000).round(2),
            "emergency": rng.random(3000) < 0.3,
            "unit": rng.choice(
                [f"u{n}" for n in range(30)], 3000, p=[0.04] * 24 + [0.035] + [0.001] * 5
            ),
            "noise": rng.normal(size=3000),
        }
    )
    is_untested = rng.random(3000) < 0.3
    log_odds = (
        (frame.age - 60) / 20 + (frame.lactate - 2) + 1.5 * frame.emergency - 1.5 * is_untested
    )
    log_odds += 1.5 * frame.unit.str.endswith(tuple("13579")) - 2
    frame.loc[is_untested, "lactate"] = np.nan
    frame.loc[rng.random(3000) < 0.02, "age"] = np.nan
    return frame.assign(end=np.where(rng.random(3000) < expit(log_odds), "died", "lived"))


@pytest.fixture(scope="session")
def card(admissions):
    return bc.scorecard(bc.tune(admissions, "end", card=5), "died")


@pytest.fixture(scope="session")
def loans():
    """Synthetic loans as (frame, groups, tuned model), with a `home` by `new` interaction."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "debt": rng.lognormal(3, 1, 4000).round(),
            "age": rng.integers(18, 80, 4000),
            "home": rng.choice(["own", "rent", "other"], 4000),
            "new": rng.random(4000) < 0.4,
            "town": np.char.add("town ", rng.geometric(0.1, 4000).astype(str)),
            "constant": 1.5,
        }
    )
    log_odds = (
        2 * (frame.debt > 40) + (frame.age < 30) + 2 * ((frame.home == "rent") ^ frame.new) - 3
    )
    is_bad = rng.random(4000) < expit(log_odds + frame.town.str.endswith("1"))
    return frame, np.where(is_bad, "bad", "good"), bc.tune(frame, np.where(is_bad, "bad", "good"))


@pytest.fixture(scope="session")
def clinic():
    """Synthetic (frame, tuned model), with correlation, skew, an interaction and missing values."""
    rng = np.random.default_rng(0)
    case_count, ward = 3000, rng.choice(list("abc"), 3000)
    x = rng.normal(size=(case_count, 3)) + rng.normal(size=(case_count, 1))
    cough = rng.random(case_count) < 0.5
    log_odds = 1.5 * (x[:, 0] - x[:, 1]) + x[:, 2] + 2.5 * (cough ^ (ward == "a")) - 2
    frame = pd.DataFrame(
        {
            "u": x[:, 0],
            "v": x[:, 1],
            "w": np.exp(x[:, 2]),
            "ward": ward,
            "cough": cough,
            "noise": rng.random(case_count),
        }
    )
    frame = frame.mask(rng.random(frame.shape) < 0.03)
    frame["ill"] = np.where(rng.random(case_count) < expit(log_odds), "ill", "well")
    return frame, bc.tune(frame, "ill")
