"""Bayesian classification that people can read and trust.

Evidence becomes a likelihood, and one step turns any likelihood, with a prior and a cost, into a
decision::

    labelled patterns -- count -- likelihood --+
    a test, a run of draws --------------------+-- posterior(prior, cost) -- classify
    a data frame -- fit or tune -- predict ----+
"""

lazy from . import adjust as adjust
lazy from . import reference as reference
lazy from ._core.errors import DataWarning, InputError
lazy from ._evaluation.cross_validation import cross_validate
lazy from ._evaluation.independence import dependence
lazy from ._evaluation.prior_estimation import estimate_prior
lazy from ._evaluation.report import Report
lazy from ._evaluation.scoring import score
lazy from ._evaluation.stability import Stability, stability
lazy from ._io.case_reader import read_cases
lazy from ._io.storage import load, save
lazy from ._io.table_reader import read_table
lazy from ._models.explanation import explain
lazy from ._models.fitting import fit
lazy from ._models.merging import merge
lazy from ._models.model import Model
lazy from ._models.next_test import next_test
lazy from ._plotting.plots import plot
lazy from ._prediction import predict
lazy from ._scorecards.card import Card
lazy from ._scorecards.scorecard import scorecard
lazy from ._tables.likelihoods import binomial, diagnostic_test, likelihood_ratios
lazy from ._tables.table import Table
lazy from ._tuning.tuner import tune
lazy from .adjust import classify, frequencies, posterior
lazy from .reference import count, likelihood

__version__ = "0.3.0"

__all__ = [
    "Card",
    "DataWarning",
    "InputError",
    "Model",
    "Report",
    "Stability",
    "Table",
    "binomial",
    "classify",
    "count",
    "cross_validate",
    "dependence",
    "diagnostic_test",
    "estimate_prior",
    "explain",
    "fit",
    "frequencies",
    "likelihood",
    "likelihood_ratios",
    "load",
    "merge",
    "next_test",
    "plot",
    "posterior",
    "predict",
    "read_cases",
    "read_table",
    "save",
    "score",
    "scorecard",
    "stability",
    "tune",
]


def __dir__() -> list[str]:
    """The public names, without the packages that hold them."""
    return sorted([*__all__, "__version__", "adjust", "reference"])
