"""fit: naive Bayes, with optional joint blocks."""

from typing import Any

from .._core.errors import InputError
from .fitted_model import build_model
from .model import Model, unwrap_model
from .options import CutsOption, FitOptions, JointOption, KindsOption
from .sentinel_values import warn_sentinel_values
from .training_data import add_default_bins, read_training_data


def fit(
    data: Any,
    groups: Any,
    *,
    kinds: KindsOption = None,
    cuts: CutsOption = None,
    smoothing: float = 1.0,
    joint: JointOption = (),
    shrink: float = 10.0,
    weights: Any = None,
    like: Model | None = None,
) -> Model:
    """Fit a naive Bayes model to labelled cases. Strings and missing values need no encoding.

    Parameters
    ----------
    data : frame, dict of columns, list of rows or dicts, array, sparse matrix, or sign patterns
    groups : sequence or column name
        Each case's known group.
    kinds : str or mapping, optional
        "categorical", "banded", "gaussian", "kernel", "poisson", "multinomial", "bernoulli",
        "words" or "ignore", by column or for every column that it suits. The rest are inferred.
    cuts : mapping, optional
        The edges of a numeric column's bins: ``{"pulse": [90, 120]}``.
    smoothing : float
        The additive (Laplace) pseudo-count, so that a level unseen in a group has a non-zero
        probability.
    joint : list of tuples of columns, or "all"
        Columns to model together instead of as independent.
    shrink : float
        The pseudo-count that shrinks a joint block towards independence.
    weights : sequence or column name, optional
        Frequency weights: the number of cases that each row represents.
    like : Model, optional
        Take the columns, kinds, cuts and settings from this model, so that the two can merge.

    Examples
    --------
    >>> data = {"fever": [39.1, 38.5, 36.6, 37.0], "cough": ["yes", None, "no", "yes"]}
    >>> fit(data, ["flu", "flu", "well", "well"]).kinds
    {'fever': 'gaussian', 'cough': 'categorical'}
    """
    options, template = FitOptions(kinds, cuts, smoothing, joint, shrink), None
    if like is not None:
        options.check_defaults("like=")
        template = unwrap_model(like, "like=")
        if kinds is not None or cuts is not None:
            raise InputError("like= chooses the kinds and cuts. Leave kinds= and cuts= out.")
    dataset, specification, *_ = read_training_data(data, groups, options, weights, like=template)
    model = build_model(dataset, add_default_bins(dataset, specification))
    warn_sentinel_values(dataset, specification, model)
    if specification.joint and like is None:  # a part that will be merged may be singular alone
        _ = model.compiled  # which raises for a singular covariance
    return Model(model)
