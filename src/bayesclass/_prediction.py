"""predict: the one entry point for models and cards."""

from typing import Any

from ._decisions.decision_rule import Cost, Losses, Prior
from ._models.model import Model, unwrap_model
from ._models.prediction import predict_posterior
from ._tables.table import Table, wrap_table
lazy from ._scorecards.card import Card, get_card_data


def predict(
    model: Model | Card,
    data: Any = None,
    *,
    prior: Prior = "observed",
    cost: Cost = None,
    loss: Losses = None,
) -> Table:
    """Return P(group|case) for new cases, or a categorical model's whole decision table.

    Parameters
    ----------
    data : any data that `fit` takes, or one case as a dict, optional
        Columns are matched by name. Without data, there is a row per combination of levels.
    prior, cost, loss
        As in `posterior`. By default the prior is the training groups' sizes. A card has its own
        prior, and by default its own cost or loss.

    Returns
    -------
    Table
        A row per case, under a pandas frame's index. `classify` gives its decisions.

    Examples
    --------
    >>> model = fit({"cough": ["yes", "yes", "no", "no"]}, ["flu", "flu", "well", "well"])
    >>> predict(model)
    Posterior probabilities P(j|x); equal priors assumed
    cough    flu   well  decision
    prior  0.500  0.500
    no     0.250  0.750  well
    yes    0.750  0.250  flu
    """
    if not isinstance(model, Model) and isinstance(model, Card):  # so a Model imports no cards
        return wrap_table(get_card_data(model).predict_risks(data, prior, cost, loss))
    return wrap_table(
        predict_posterior(unwrap_model(model, "predict").compiled, data, prior, cost, loss)
    )
