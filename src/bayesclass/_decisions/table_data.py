"""TableData: the frozen contents of a Table, which computation and rendering read."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple, cast

import numpy as np

from .._core.arrays import Array, Floats, Label, Labels, safe_log
from .._core.encoding import EncodedColumn, build_index_map, to_python_label
from .._core.errors import InputError, format_value, format_values
from .._core.label_normalization import match_labels
from .._inputs.patterns import encode_query_patterns
from .decision_rule import Loss

type TableKind = Literal["counts", "likelihood", "posterior", "cost-adjusted", "summary"]
# Selects a table's number format or plot, where its kind does not determine them.
type View = Literal[
    "plain", "predictions", "parameters", "rates",
    "evidence", "thresholds", "frequencies", "confusion",
]  # fmt: skip
type RowLabels = Any  # a tuple, or a range or pandas index that is materialized on demand

DEFAULT_TITLES: dict[TableKind, str] = {
    "counts": "Counts",
    "likelihood": "Likelihoods P(x|j)",
    "posterior": "Posterior probabilities P(j|x)",
    "cost-adjusted": "Cost-adjusted decision scores, not probabilities",
    "summary": "Summary",
}
DECISION_KINDS: tuple[TableKind, ...] = ("posterior", "cost-adjusted")
_DUPLICATE_ROW = -1  # the index of a label that a pandas index repeats


class LabelKeyError(InputError, KeyError):
    """An unknown row or column label: an InputError, and a KeyError as a mapping would raise."""

    __str__ = InputError.__str__


class Provenance(NamedTuple):
    """Metadata about the reference data, which a table passes on to tables derived from it."""

    group_sizes: Floats | None = None  # (columns,)
    row_sizes: Floats | None = None  # reference cases with each pattern, (rows,)
    is_order_specified: bool = False  # whether the user specified the order of the columns
    part_names: Labels = ()  # the names of a pattern's components
    part_orders: tuple[Labels, ...] = ()  # each component's levels, if any component is ordered
    unsliced_row_count: int | None = None  # set if the table is a subset of another's rows
    has_pandas_index: bool = False


class Presentation(NamedTuple):
    """Metadata that affects only printing and plotting."""

    title: str = ""  # empty for the kind's default title
    view: View = "plain"
    notes: tuple[str, ...] = ()
    prevalence: float | None = None  # of the positive group, in a table of thresholds


@dataclass(frozen=True, eq=False, repr=False)
class TableData:
    """A labeled matrix and its metadata. The constructor neither validates nor copies."""

    values: Floats  # (rows, columns)
    row_labels: RowLabels
    columns: Labels
    kind: TableKind
    provenance: Provenance = Provenance()
    presentation: Presentation = Presentation()
    exact_log_values: Floats | None = None  # stored only if some value underflows
    log_before_cost: Floats | None = None  # log(prior * likelihood), if a cost was applied
    prior: Floats | None = None  # sums to 1
    cost: Floats | None = None  # sums to 1
    loss: Loss | None = None

    def __len__(self) -> int:
        return len(self.values)

    @property
    def rows(self) -> Labels:
        return tuple(self.row_labels)

    @property
    def log_values(self) -> Floats:
        return safe_log(self.values) if self.exact_log_values is None else self.exact_log_values

    @property
    def options(self) -> Labels:
        """The possible decisions: the loss's actions, or else the groups."""
        return self.loss.actions if self.loss else self.columns

    @property
    def group_sizes(self) -> Floats:
        """The group sizes, which every table of counts has."""
        return cast(Floats, self.provenance.group_sizes)

    @cached_property
    def index_by_row(self) -> dict[Label, int]:
        index_by_row = build_index_map(self.row_labels)
        if len(index_by_row) < len(self):
            counts: Counter[Label] = Counter(self.row_labels)
            index_by_row.update((row, _DUPLICATE_ROW) for row, count in counts.items() if count > 1)
        return index_by_row

    def has_row(self, row: Label) -> bool:
        return match_labels([row], self.index_by_row)[0] in self.index_by_row

    def get_row_index(self, row: Label) -> int:
        """Return the index of the one row whose label matches `row`, up to case and whitespace."""
        indices = self.index_by_row
        index = indices.get(row if row in indices else match_labels([row], indices)[0])
        if index is None:
            raise LabelKeyError(
                f"The table has no row {format_value(row)}. "
                f"Its rows are {format_values(self.row_labels)}."
            )
        if index == _DUPLICATE_ROW:
            raise InputError(
                f"More than one row is labelled {format_value(row)}. Use .values or .to_pandas(), "
                "or reset the data's index."
            )
        return index

    def get_row_indices(self, rows: Iterable[Label]) -> list[int]:
        """Return the index of each row label, or -1 where the table has no exact match."""
        return [self.get_row_index(row) if row in self.index_by_row else -1 for row in rows]

    def get_column_index(self, column: Label) -> int:
        (column,) = match_labels([to_python_label(column, "column")], self.columns)
        if column not in self.columns:
            raise LabelKeyError(
                f"The table has no column {format_value(column)}; it has "
                f"{format_values(self.columns)}."
            )
        return self.columns.index(column)

    def match_row_labels(self, patterns: Any) -> EncodedColumn:
        """Encode user-supplied patterns, normalized to the table's row labels."""
        first_row = next(iter(self.row_labels), None)
        column = encode_query_patterns(patterns, self.provenance.part_names, first_row)
        return column.rename_levels(match_labels(column.levels, self.index_by_row))

    def take_rows(self, row_indices: Sequence[int] | Array) -> TableData:
        """Return a subset of the rows, which keeps the full table's group sizes and row count."""
        indices = np.asarray(row_indices, np.intp)

        def take_optional(array: Floats | None) -> Floats | None:
            return None if array is None else array[indices]

        row_labels = (
            tuple(self.row_labels[index] for index in indices.tolist())
            if isinstance(self.row_labels, tuple | range)
            else self.row_labels[indices]
        )
        return replace(
            self,
            values=self.values[indices],
            row_labels=row_labels,
            provenance=self.provenance._replace(
                row_sizes=take_optional(self.provenance.row_sizes),
                unsliced_row_count=self.provenance.unsliced_row_count or len(self),
            ),
            exact_log_values=take_optional(self.exact_log_values),
            log_before_cost=take_optional(self.log_before_cost),
        )

    def gather_rows(
        self, indices: Array, row_labels: RowLabels, provenance: Provenance, view: View = "plain"
    ) -> TableData:
        """Return this decision table's row for each case, and a row of NaN for the index -1."""
        nan_row = np.full((1, len(self.columns)), np.nan)

        def gather_optional(array: Floats | None) -> Any:
            return None if array is None else np.concatenate([array, nan_row]).take(indices, axis=0)

        return replace(
            self,
            values=gather_optional(self.values),
            row_labels=row_labels,
            provenance=provenance._replace(
                group_sizes=self.provenance.group_sizes,
                is_order_specified=self.provenance.is_order_specified,
            ),
            presentation=Presentation(view=view),
            exact_log_values=gather_optional(self.exact_log_values),
            log_before_cost=gather_optional(self.log_before_cost),
        )


def make_summary_table(
    title: str,
    values: Any,
    rows: Iterable[Label],
    columns: Iterable[Label],
    view: View = "plain",
    part_names: Labels = (),
) -> TableData:
    """Return a titled table of arbitrary statistics."""
    return TableData(
        np.asarray(values, float),
        tuple(rows),
        tuple(columns),
        "summary",
        Provenance(part_names=part_names),
        Presentation(title, view),
    )


def make_counts_table(
    counts: Floats, rows: Labels, groups: Labels, provenance: Provenance
) -> TableData:
    """Return a table of counts with its margins. Group sizes in `provenance` are kept."""
    group_sizes = counts.sum(axis=0) if provenance.group_sizes is None else provenance.group_sizes
    return TableData(
        counts,
        rows,
        groups,
        "counts",
        provenance._replace(group_sizes=group_sizes, row_sizes=counts.sum(axis=1)),
    )
