"""stability: the sampling uncertainty of a decision table, by Monte Carlo simulation."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._core.arrays import Floats, Labels, ignore_float_errors
from .._core.errors import InputError, make_generator, validate_non_negative
from .._core.hashing import factorize_rows
from .._decisions.decision_rule import Cost, Losses, Prior, build_decision_rule, find_tied_best
from .._decisions.table_data import make_summary_table
from .._rendering.grids import Grid, Printable
from .._rendering.table_formatting import build_table_grids
from .._tables.table import Table, get_table_data, unwrap_table, wrap_table


@dataclass(frozen=True, repr=False)
class Stability(Printable):
    """The sampling uncertainty of a decision table.

    Attributes
    ----------
    low, high : Table
        The equal-tailed credible interval of each cell of the posterior or cost-adjusted table.
    best : Table
        The probability that each group, or each of a loss's actions, is the optimal decision.

    Examples
    --------
    >>> counts = Table([[90, 10], [10, 90]], rows=["+", "-"], columns=["a", "b"], kind="counts")
    >>> stability(counts).best["+"]
    {'a': 1.0, 'b': 0.0}
    """

    low: Table
    high: Table
    best: Table

    def _build_grids(self, digits: int, truncate: bool) -> list[Grid]:
        return build_table_grids(
            map(get_table_data, [self.best, self.low, self.high]), digits, truncate
        )


@ignore_float_errors
def stability(
    counts: Table,
    *,
    prior: Prior = "equal",
    cost: Cost = None,
    loss: Losses = None,
    level: float = 0.95,
    rng: Any = 0,
) -> Stability:
    """Estimate how much a decision table could change with another sample of the same size.

    Each P(x|j) is drawn from its posterior under the Jeffreys prior,
    Beta(count + 1/2, group size - count + 1/2).

    Parameters
    ----------
    counts : Table
        Counts of patterns by group, as from `count`.
    prior, cost, loss
        As in `posterior`.
    level : float
        The probability of each credible interval.
    rng : seed or numpy Generator

    Examples
    --------
    >>> counts = Table([[6, 4], [4, 6]], rows=["+", "-"], columns=["a", "b"], kind="counts")
    >>> round(stability(counts).best["+"]["a"], 1)
    0.8
    """
    table = unwrap_table(counts, "stability", "counts")
    if not 0 < validate_non_negative(level, "level") < 1:
        raise InputError(f"level must be strictly between 0 and 1, such as 0.95; got {level}.")
    rule = build_decision_rule(
        table.columns, table.group_sizes, prior, cost, loss, table.provenance.is_order_specified
    )
    group_weights = rule.prior * (1.0 if rule.cost is None else rule.cost)
    if not group_weights.any():
        raise InputError(
            "prior * cost is zero for every group. Set both above zero for at least one group."
        )

    seed = int(make_generator(rng).integers(2**63))
    cell_count = (table.provenance.unsliced_row_count or len(table) or 1) * len(group_weights)
    draw_count = min(max(10_000_000 // cell_count, 1000), 20_000)
    # Rows with equal counts are simulated once.
    row_codes, representative_rows = factorize_rows(np.ascontiguousarray(table.values))
    options = rule.loss.actions if rule.loss else table.columns
    low, high = np.empty((2, len(representative_rows), len(group_weights)))
    best = np.empty((len(representative_rows), len(options)))
    for code, successes in enumerate(table.values[representative_rows]):
        # The seed includes the row's counts, so its results are the same in any slice of the table.
        generator = np.random.default_rng([seed, *successes.view(np.uint64).tolist()])
        failures = np.maximum(table.group_sizes - successes, 0.0)
        scores = generator.beta(
            successes[:, None] + 0.5, failures[:, None] + 0.5, (len(successes), draw_count)
        )
        scores *= group_weights[:, None]
        scores /= scores.sum(axis=0)
        is_best = find_tied_best(scores.T, rule.loss)
        best[code] = (is_best / is_best.sum(axis=0)).mean(axis=1)
        low[code], high[code] = np.quantile(scores, [(1 - level) / 2, (1 + level) / 2], axis=1)

    def build_table(values_by_code: Floats, columns: Labels, title: str) -> Table:
        summary = make_summary_table(title, values_by_code[row_codes], table.rows, columns, "rates")
        if columns == table.columns:
            summary = replace(summary, prior=rule.prior, cost=rule.cost, loss=rule.loss)
        return wrap_table(replace(summary, provenance=table.provenance._replace(group_sizes=None)))

    bound_title = (
        f"{100 * level:g}% bound of each {'probability' if cost is None else 'decision score'}"
    )
    return Stability(
        low=build_table(low, table.columns, f"Lower {bound_title}"),
        high=build_table(high, table.columns, f"Upper {bound_title}"),
        best=build_table(
            best,
            options,
            f"Chance that each {'group' if loss is None else 'action'} is the right decision",
        ),
    )
