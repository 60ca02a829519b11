"""The options of `fit` and `tune` as the user gave them, and their validation."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import chain
from numbers import Number
from typing import Any, Literal, NamedTuple

import numpy as np

from .._core.arrays import Label, Labels
from .._core.bins import Bins
from .._core.encoding import build_index_map
from .._core.errors import InputError, format_value, format_values, validate_non_negative
from .._distributions.schema import KIND_NAMES
from .._inputs.sources import DataSource, is_scalar
from .._terms.specification import Hyperparameters, KindName, LevelEncoding, ModelSpecification

type CutsOption = Mapping[Any, Iterable[float]] | None
type JointOption = str | Iterable[Iterable[Label]]
type KindsOption = str | Mapping[Any, str] | None
type CardOption = int | Sequence[Label] | None


class FitOptions(NamedTuple):
    kinds: KindsOption = None
    cuts: CutsOption = None
    smoothing: float = Hyperparameters().smoothing
    joint: JointOption = ()
    shrink: float = Hyperparameters().shrink

    def check_defaults(self, caller: str) -> None:
        """Raise InputError if the user set an option that `caller` chooses."""
        default = Hyperparameters()
        if self.joint or (self.smoothing, self.shrink) != (default.smoothing, default.shrink):
            raise InputError(f"{caller} chooses smoothing, joint and shrink. Leave them out.")

    def build_specification(self, source: DataSource, reserved: Labels) -> ModelSpecification:
        """Return what the options specify. The other columns' kinds are None, to be inferred."""
        columns = tuple(x for x in source.names if x not in reserved) if reserved else source.names
        bins = validate_cuts(self.cuts, columns)
        kinds = dict.fromkeys(source.index_columns, "ignore") | _validate_kinds(
            self.kinds, bins, columns
        )
        shrink = validate_non_negative(self.shrink, "shrink", 1e100)
        return ModelSpecification(
            columns=columns,
            kinds=tuple(map(kinds.get, columns)) if kinds else (None,) * len(columns),
            hyperparameters=Hyperparameters(
                smoothing=validate_non_negative(self.smoothing, "smoothing", 1e100),
                shrink=shrink,
                gaussian_shrink=shrink,
            ),
            joint=validate_joint(self.joint, columns),
            encoding=LevelEncoding(bins),
            reserved_columns=reserved,
        )

    def has_user_kind(self, column: Label) -> bool:
        """Return whether the user specified a column's kind, directly or through its cuts."""
        return (
            isinstance(self.kinds, str)
            or column in (self.kinds or ())
            or column in (self.cuts or ())
        )


class TuningOptions(NamedTuple):
    card: CardOption = None
    monotone: Mapping[Any, Any] | None = None
    blanks: bool = True


def check_column_names(names: Iterable[Label], columns: Labels, parameter_name: str) -> None:
    """Raise InputError if an option names a column that the data lack."""
    column_set = set(columns)
    if unknown_names := [name for name in names if name not in column_set]:
        raise InputError(
            f"{parameter_name}: there is no column {format_values(unknown_names)}; found "
            f"{format_values(columns)}."
        )


def validate_kind(name: Any) -> KindName:
    if not isinstance(name, str) or name not in KIND_NAMES:
        raise InputError(
            f"kinds: {format_value(name)} is not a kind. Give one of "
            f"{format_values(KIND_NAMES, 9)}, or a mapping from columns to those."
        )
    return name


def _validate_kinds(
    kinds: Any, binned: Collection[Label], columns: Labels
) -> dict[Label, KindName]:
    """Return the kinds that are specified by column. A column with cuts is "banded"."""
    kind_by_column = {}
    if isinstance(kinds, Mapping):
        check_column_names(kinds, columns, "kinds")
        kind_by_column = {column: validate_kind(kind) for column, kind in kinds.items()}
    for column in binned:
        if kind_by_column.setdefault(column, "banded") != "banded":
            raise InputError(
                f"cuts: column {column!r} has the kind {kind_by_column[column]}, and only a banded "
                "column has cuts. Leave it out of kinds or of cuts."
            )
    return kind_by_column


def validate_cuts(cuts: Any, columns: Labels) -> dict[Label, Bins]:
    """Return each column's bins. Cuts must be finite and ascending, and may be repeated once."""
    if cuts is None:
        return {}
    if not isinstance(cuts, Mapping):
        raise InputError(
            f"cuts must be a mapping like {{'pulse': [90, 120]}}; got {format_value(cuts)}."
        )
    check_column_names(cuts, columns, "cuts")
    bins = {}
    for column, column_cuts in cuts.items():
        values = [column_cuts] if is_scalar(column_cuts) else list(column_cuts)
        x = np.array([value if isinstance(value, Number) else np.nan for value in values], float)
        x = x[int(-np.inf in x[:1]) : len(x) - (np.inf in x[-1:])]  # the outer bins are unbounded
        if not np.isfinite(x).all() or (x[1:] < x[:-1]).any() or (x[2:] == x[:-2]).any():
            raise InputError(
                f"cuts[{column!r}] must be finite and ascending; got {format_value(column_cuts)}."
            )
        bins[column] = Bins.from_cuts(x.tolist())
    return bins


def validate_joint(joint: Any, columns: Labels) -> tuple[Labels, ...] | Literal["all"]:
    """Return the joint blocks, which must be disjoint sets of existing columns."""
    if isinstance(joint, str) and joint == "all":
        return "all"
    blocks = [joint] if is_scalar(joint) else list(joint)
    if not blocks:
        return ()
    if any(map(is_scalar, blocks)):
        raise InputError(
            "joint must be 'all' or a list of tuples of columns, such as [('a', 'b')]; "
            f"got {format_value(joint)}."
        )
    blocks = [tuple(block) for block in blocks]
    counts = Counter(chain.from_iterable(blocks))
    check_column_names(counts, columns, "joint")
    if repeated := [column for column, count in counts.items() if count > 1]:
        raise InputError(
            f"joint: {format_values(repeated)} appears twice. A column can be in one block."
        )
    column_index = build_index_map(columns)
    return tuple(tuple(columns[column_index[x]] for x in block) for block in blocks if block)
