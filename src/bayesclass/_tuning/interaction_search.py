"""Forward search for interaction tables in the residuals of the current stack.

One matrix product gives the score test of every pair of conditions against the residuals. A
significant pair then grows greedily, one significant condition at a time.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from math import inf, prod
from typing import NamedTuple, Self

import numpy as np

from .._core.arrays import Array, Floats, get_code_dtype
from .._core.bins import Condition, Edge, Interval
from .._core.encoding import MISSING_LEVEL
from .._core.errors import Progress, wrap_with_progress
from .._core.logistic_regression import LogisticObjective
from .._distributions.lift import compute_interaction_log_lift
from .._terms.interaction_indexing import EncodedCondition, InteractionIndexer
from .._terms.specification import Term, TermType
from .candidates import Candidate
from .discretization import MAX_BINS, DiscreteColumn, compute_split_gain
from .stacking import StackingSolution, fit_term_weights
from .tuning_set import TuningSet, sum_out_of_fold

type _Conditions = tuple[EncodedCondition, ...]

_MAX_COLUMNS, _MAX_CONDITIONS, _MAX_CUTS_PER_COLUMN = 256, 128, 12
_ROUND_COUNT, _MAX_PAIRS_PER_ROUND = 4, 8
_MAX_ORDER, _MAX_INTERACTION_CELLS = 7, 1000
_MAX_ENUMERATED_LEVELS = 16  # up to this many, all of a column's levels enter a table
_MIN_SIGNAL_GAIN = 10.0  # nats over the prior, above which the model has certainly found signal
# Thresholds, as multiples of the largest statistic expected under the null hypothesis: for a pair
# in a model that has found signal, for a pair in one that has not, and for one more condition.
_PAIR_THRESHOLD, _FIRST_PAIR_THRESHOLD, _GROWTH_THRESHOLD = 0.7, 1.6, 0.4
_SIZE_PENALTY = 0.1  # favors balanced splits, so a column with no main effect is cut at its median
_PRIOR_STRENGTHS = (12.0, 2.0)  # the weaker prior suits noise-free data


class InteractionSearchSpace(NamedTuple):
    """The binary conditions (decision stumps) from which interaction tables are built."""

    columns: Sequence[DiscreteColumn]
    codes: Array  # (columns, cases)
    conditions: list[EncodedCondition]
    indicators: Array  # float32, (conditions, cases)

    @classmethod
    def from_columns(cls, tuning_set: TuningSet, columns: Sequence[DiscreteColumn]) -> Self:
        conditions = _select_conditions(tuning_set, columns)
        dtype = get_code_dtype(max(column.level_count for column in columns) + 2)
        codes = np.array([column.codes for column in columns], dtype)
        return cls(
            columns,
            codes,
            conditions,
            InteractionIndexer.from_conditions([conditions], dtype).evaluate_conditions(codes),
        )

    def expand_conditions(self, conditions: Iterable[EncodedCondition]) -> _Conditions:
        """Sort conditions, adding missing levels, and every level of a column that has few."""
        expanded: set[EncodedCondition] = set()
        for condition in conditions:
            column = self.columns[condition.column_index]
            codes = [column.level_count] * column.has_missing_level
            if column.is_binned or column.level_count > _MAX_ENUMERATED_LEVELS:
                expanded.add(condition)
            else:
                codes += range(1, column.level_count)
            expanded.update(EncodedCondition(condition.column_index, code, code) for code in codes)
        return tuple(sorted(expanded))

    def compute_cells(self, conditions: _Conditions) -> tuple[Array, tuple[int, ...]]:
        """Return each case's cell, or -1 if a column is missing, and the table's shape."""
        indexer = InteractionIndexer.from_conditions([conditions], self.codes.dtype)
        cells = indexer.compute_cells(self.codes)[0]
        cells[self.codes.take(indexer.column_indices, axis=0).min(axis=0) < 0] = -1
        return cells, indexer.shapes[0]

    def decode_condition(self, condition: EncodedCondition) -> Condition:
        """Convert a condition on codes to one on the column's cuts or levels."""
        column = self.columns[condition.column_index]
        if condition.is_threshold:
            return Condition(column.name, Interval(Edge(column.values[condition.low - 1])))
        is_missing = condition.low == column.level_count
        return Condition(
            column.name, levels=(MISSING_LEVEL if is_missing else column.values[condition.low],)
        )


def add_interactions(
    tuning_set: TuningSet,
    objective: LogisticObjective,
    columns: Sequence[DiscreteColumn],
    solution: StackingSolution,
    progress: Progress,
) -> StackingSolution:
    """Add interactions by forward selection, as in GA2M, with early stopping on the loss.

    Each round proposes tables from the residuals, and then refits every weight of the stack.
    """
    if (
        len(columns) < 2
        or len((space := InteractionSearchSpace.from_columns(tuning_set, columns)).conditions) < 2
    ):
        return solution
    tables: dict[frozenset[int], _Conditions] = {}  # one for each set of columns
    _, prior_loss = objective.compute_loss(np.zeros_like(objective.targets[1:]))
    for _ in wrap_with_progress(range(_ROUND_COUNT), progress):
        has_signal = solution.loss < prior_loss - _MIN_SIGNAL_GAIN
        threshold = _PAIR_THRESHOLD if has_signal else _FIRST_PAIR_THRESHOLD
        probabilities = solution.probabilities
        variances = probabilities * (1 - probabilities) * objective.case_weights
        statistics = np.vstack(
            [
                tuning_set.to_one_vs_rest(objective.compute_residuals(probabilities)),
                tuning_set.to_one_vs_rest(variances),
            ]
        )
        updated: dict[frozenset[int], _Conditions] = {}
        for conditions in _propose_interactions(space, statistics, threshold):
            key = frozenset(condition.column_index for condition in conditions)
            existing = tables.get(key, ())
            conditions = space.expand_conditions([*existing, *conditions])
            if conditions != existing and _count_cells(conditions) <= _MAX_INTERACTION_CELLS:
                tables[key] = updated[key] = conditions
        # A refined table replaces the earlier one of the same columns, and keeps its warm start.
        candidates = [
            *solution.candidates,
            *(_fit_interaction(tuning_set, space, x) for x in updated.values()),
        ]
        by_term = {x.term._replace(conditions=(), prior_strength=0): x for x in candidates}
        trial = (
            fit_term_weights(objective, list(by_term.values()), solution) if updated else solution
        )
        gain = solution.loss - trial.loss
        if gain > 0:
            solution = trial
        if gain < max(2.0, solution.loss / 200):
            break
    return solution


def select_interaction_columns(
    columns: Sequence[DiscreteColumn], main_effects: Sequence[Candidate]
) -> list[DiscreteColumn]:
    """Return the top columns by gain, unless monotone or with repeated or too many cuts."""
    ranked = sorted(main_effects, key=lambda candidate: -candidate.gain)
    names = {candidate.term.columns[0] for candidate in ranked[:_MAX_COLUMNS]}
    return [
        x
        for x in columns
        if x.name in names
        and x.increasing_group is None
        and (not x.is_binned or len(set(x.values)) == x.level_count - 1 <= 2 * MAX_BINS)
    ]


def _fit_interaction(
    tuning_set: TuningSet, space: InteractionSearchSpace, encoded: _Conditions
) -> Candidate:
    """Cross-fit the target encoding of a feature cross, with its shrinkage cross-validated."""
    cells, shape = space.compute_cells(encoded)
    counts = tuning_set.count_by_fold(cells, prod(shape))
    strengths = np.reshape(_PRIOR_STRENGTHS, (-1, 1, 1, 1))
    log_lifts = compute_interaction_log_lift(sum_out_of_fold(counts), shape, 1.0, strengths)
    best = (log_lifts.reshape(len(strengths), -1) @ counts.ravel()).argmax()
    conditions = tuple(map(space.decode_condition, encoded))
    term = Term(
        TermType.INTERACTION,
        columns=tuple(dict.fromkeys(condition.column for condition in conditions)),
        conditions=conditions,
        prior_strength=_PRIOR_STRENGTHS[best],
    )
    return Candidate(
        term,
        contrasts=tuning_set.look_up_contrasts(log_lifts[best], cells),
        is_observed=cells >= 0 if cells.min() < 0 else None,
    )


def _count_cells(conditions: _Conditions) -> int:
    """Return the size of the contingency table, in which k conditions give a column k + 1 bins."""
    return prod(count + 1 for count in Counter(x.column_index for x in conditions).values())


def _propose_interactions(
    space: InteractionSearchSpace, statistics: Array, threshold: float
) -> Iterator[_Conditions]:
    """Yield each significant pair, and each stage of its greedy growth as an oblivious tree.

    `statistics` stacks the one-versus-rest residuals and then their variances, (2 * groups, cases).
    """
    for pair in _find_significant_pairs(space, statistics, threshold):
        conditions = space.expand_conditions(pair)
        for _ in range(_MAX_ORDER - 1):
            if _count_cells(conditions) > _MAX_INTERACTION_CELLS:
                break
            yield conditions
            is_at_limit = len({condition.column_index for condition in conditions}) > _MAX_ORDER
            if (
                is_at_limit
                or (condition := _find_next_condition(space, conditions, statistics)) is None
            ):
                break
            conditions = space.expand_conditions([*conditions, condition])


def _compute_chi_square(sums: Array) -> Array:
    """Return the regularized score statistic G² / (H + 1), as in gradient boosting's split gain.

    Along its first axis, `sums` stacks each group's summed residuals G and then its variances H.
    """
    group_count = len(sums) // 2
    total: Array = np.add.reduce(sums[:group_count] ** 2 / (abs(sums[group_count:]) + 1))
    return total if group_count == 1 else total * ((group_count - 1) / group_count)


def _find_significant_pairs(
    space: InteractionSearchSpace, statistics: Array, relative_threshold: float
) -> list[_Conditions]:
    """Rank condition pairs by FAST's four-cell gain, and return the best, one per column pair."""
    indicators, count, group_count = space.indicators, len(space.conditions), len(statistics) // 2
    both = np.empty((len(statistics), count, count), np.float32)
    for group in range(group_count):
        both[group] = (indicators * statistics[group]) @ indicators.T
        scaled = indicators * np.sqrt(statistics[group_count + group])
        both[group_count + group] = scaled @ scaled.T
    first = both.diagonal(axis1=1, axis2=2)[:, :, None]
    only_first = _compute_chi_square(first - both)
    neither = statistics.sum(axis=1)[:, None, None] - first - first.mT + both
    chi_square = (
        _compute_chi_square(both) + only_first + only_first.T + _compute_chi_square(neither)
    )

    columns = np.array([condition.column_index for condition in space.conditions])
    threshold = relative_threshold * 2 * np.log(count**2 / 2 + 2) + 4 * max(group_count - 2, 0)
    i, j = ((chi_square > threshold) & (columns[:, None] < columns)).nonzero()
    best: dict[tuple[int, int], _Conditions] = {}
    for rank in np.argsort(-chi_square[i, j], kind="stable").tolist():
        pair = space.conditions[i[rank]], space.conditions[j[rank]]
        best.setdefault((pair[0].column_index, pair[1].column_index), pair)
        if len(best) == _MAX_PAIRS_PER_ROUND:
            break
    return list(best.values())


def _find_next_condition(
    space: InteractionSearchSpace, conditions: _Conditions, statistics: Array
) -> EncodedCondition | None:
    """Return the condition that best splits a table's 24 largest cells, if it is significant.

    With k degrees of freedom and m conditions, the threshold is k + 0.4 (log m + 2 sqrt(k log m)):
    a relaxed form of the Laurent-Massart bound on the largest of m chi-squares.
    """
    cells, _ = space.compute_cells(conditions)
    sizes, group_count = np.bincount(cells + 1)[1:], len(statistics) // 2
    largest = np.argsort(-sizes, kind="stable")[: min(np.count_nonzero(sizes), 24)]
    by_cell = statistics[:, None] * (cells == largest[:, None])
    totals = by_cell.sum(axis=2, keepdims=True)
    if_true = by_cell.reshape(-1, len(cells)) @ space.indicators.T
    if_true = if_true.reshape(len(statistics), len(largest), len(space.conditions))
    if_false = totals - if_true
    cell_gains = (
        _compute_chi_square(if_true) + _compute_chi_square(if_false) - _compute_chi_square(totals)
    )
    is_split = (if_true[group_count:].sum(axis=0) > 0.5) & (
        if_false[group_count:].sum(axis=0) > 0.5
    )
    gains = cell_gains.sum(axis=0)
    degrees_of_freedom = is_split.sum(axis=0) * max(group_count - 1, 1)
    best, log_count = int((gains - degrees_of_freedom).argmax()), np.log(len(space.conditions))
    threshold = degrees_of_freedom[best] + _GROWTH_THRESHOLD * (
        log_count + 2 * np.sqrt(degrees_of_freedom[best] * log_count)
    )
    return space.conditions[best] if gains[best] > threshold else None


def _find_entropy_splits(tables: Sequence[Floats]) -> tuple[Array, Floats]:
    """Grow a best-first tree on each table of counts, (groups, bins), by size-penalized entropy.

    Returns the first bin above each split and its gain, each (tables, _MAX_CUTS_PER_COLUMN). The
    gain is minus infinity once a table has no more splits.
    """
    edges = np.arange(max(table.shape[1] for table in tables) + 1)
    cumulative = np.zeros((len(tables[0]), len(tables), len(edges)))
    for index, table in enumerate(tables):
        cumulative[:, index, 1 : table.shape[1] + 1] = table
    cumulative = cumulative.cumsum(axis=2)
    # The cumulative counts at the ends of the segment that contains each edge.
    left, right = np.zeros_like(cumulative), cumulative[:, :, -1:].repeat(len(edges), axis=2)
    shape = len(tables), _MAX_CUTS_PER_COLUMN
    splits, gains = np.zeros(shape, np.intp), np.zeros(shape)
    for step in range(_MAX_CUTS_PER_COLUMN):
        lower, upper = cumulative - left, right - cumulative
        is_valid = (lower.sum(axis=0) > 1e-9) & (upper.sum(axis=0) > 1e-9)
        edge_gains = np.where(is_valid, compute_split_gain(lower, upper, _SIZE_PENALTY), -np.inf)
        splits[:, step], gains[:, step] = edge_gains.argmax(axis=1), edge_gains.max(axis=1)
        split = splits[:, step, None]
        split_counts = np.take_along_axis(cumulative, split[None], axis=2)
        left = np.where(edges >= split, np.maximum(left, split_counts), left)
        right = np.where(edges <= split, np.minimum(right, split_counts), right)
    return splits, gains


def _select_conditions(
    tuning_set: TuningSet, columns: Sequence[DiscreteColumn]
) -> list[EncodedCondition]:
    """Return each column's best condition, then the best of the others, up to _MAX_CONDITIONS.

    A binned column's are its decision tree's splits, ranked by gain. A categorical column's are
    one-hot indicators, ranked by frequency.
    """
    ranked: list[tuple[float, EncodedCondition]] = []
    if binned := [index for index, column in enumerate(columns) if column.is_binned]:
        splits, gains = _find_entropy_splits(
            [columns[i].count_by_fold(tuning_set).sum(axis=0) for i in binned]
        )
        gains = np.minimum.accumulate(gains, axis=1)
        gains[gains[:, 0] > -inf, 0] = inf
        for index, column_splits, column_gains in zip(binned, splits.tolist(), gains.tolist()):
            last_bin, pairs = columns[index].level_count - 1, zip(column_gains, column_splits)
            ranked += [
                (gain, EncodedCondition(index, x, last_bin, True))
                for gain, x in pairs
                if gain > -inf
            ]
    for index, column in enumerate(columns):
        if column.has_missing_level:
            ranked.append((inf, EncodedCondition(index, column.level_count, column.level_count)))
        if not column.is_binned and len(column.values) > 1:
            sizes = column.count_by_fold(tuning_set).sum(axis=(0, 1))
            codes = np.argsort(-sizes, kind="stable")[
                : 1 if len(sizes) == 2 else _MAX_ENUMERATED_LEVELS
            ].tolist()
            priorities = [inf, *(2 * _SIZE_PENALTY * sizes[codes[1:]]).tolist()]
            ranked += [
                (x, EncodedCondition(index, code, code)) for x, code in zip(priorities, codes)
            ]
    ranked.sort(key=lambda pair: -pair[0])
    return sorted(condition for _, condition in ranked[: max(_MAX_CONDITIONS, len(columns))])
