"""ModelSpecification: everything that determines a model, other than its training statistics."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from typing import Literal, NamedTuple, Self

from .._core.arrays import Label, Labels
from .._core.bins import Bins, Condition
from .._core.encoding import MISSING_LEVEL, OTHER_LEVEL, sort_labels

type KindName = str  # one of the schema's KIND_NAMES


class TermType(StrEnum):
    """The values are part of the saved format."""

    MAIN_EFFECT = "own"
    JOINT = "joint"  # the joint distribution of a `joint=` block
    INTERACTION = "pattern"
    POOLED = "pooled"  # linear discriminant analysis
    SEPARATE = "separate"  # quadratic discriminant analysis


DISCRIMINANT_TYPES = (TermType.POOLED, TermType.SEPARATE)


class Term(NamedTuple):
    """One summand of the additive model, with the parameters that `tune` chose for it.

    All the columns of word counts together are one main effect.
    """

    type: TermType
    columns: Labels
    weight: float = 0.0
    bandwidth: float = 0.0  # of the kernel that smooths a binned column's counts
    conditions: tuple[Condition, ...] = ()  # which define an interaction's cells
    prior_strength: float = 8.0  # pseudo-count that shrinks an interaction towards independence
    level_sets: tuple[Labels, ...] = ()  # levels that share one score
    exponents: tuple[float, float] = (1.0, 1.0)  # of the value's lift; of the missing indicator's

    @property
    def name(self) -> Label:
        """The label that users see: a column, or a tuple of columns."""
        return self.columns[0] if self.type is TermType.MAIN_EFFECT else self.columns


class FeatureTransform(NamedTuple):
    """A discriminant's input: clipped to [low, high], then log(x + offset) if it has an offset."""

    low: float
    high: float
    offset: float | None


class Hyperparameters(NamedTuple):
    """How statistics become probabilities. The names are those of `Model.settings`."""

    smoothing: float = 1.0  # the additive (Laplace) pseudo-count
    shrink: float = 10.0  # prior strength of naive Bayes in a joint categorical block
    gaussian_shrink: float = 10.0  # prior strength of zero correlation in a joint Gaussian block
    pooling: float = 0.0  # weight of the pooled covariance in a joint Gaussian block
    kernel_shrink: float = 0.0  # prior strength of the overall density in a group's kernel density
    temperature: float = 1.0  # divides every log-likelihood


class LevelEncoding(NamedTuple):
    """How the categorical and binned columns' values become levels."""

    bins: Mapping[Label, Bins] = frozendict()
    orders: Mapping[Label, Labels] = frozendict()  # the levels of each ordered categorical
    missing_level_columns: Labels = ()  # where a missing value is the level MISSING_LEVEL
    frequent_levels: Mapping[Label, Labels] = frozendict()  # where any other is OTHER_LEVEL

    def get_level_order(self, column: Label) -> Labels:
        """Return a binned or ordered column's levels in order; for any other column, none."""
        return self.bins[column].labels if column in self.bins else self.orders.get(column, ())

    def sort_levels(self, column: Label, levels: Collection[Label]) -> Labels:
        """Sort some levels of a column, with OTHER_LEVEL and MISSING_LEVEL last."""
        special_levels = [OTHER_LEVEL] * (column in self.frequent_levels)
        special_levels += [MISSING_LEVEL] * (column in self.missing_level_columns)
        ordered = sort_labels(
            (level for level in levels if level not in special_levels),
            f"column {column!r}",
            self.get_level_order(column),
        )
        return (*ordered, *(level for level in special_levels if level in levels))


class TuningResult(NamedTuple):
    """What `tune` estimated. `like=` and `merge` keep it, and update only the statistics."""

    terms: tuple[Term, ...] = ()  # the active terms come first
    intercepts: Mapping[Label, float] = frozendict()  # by group
    covariance: tuple[tuple[float, ...], ...] = ()  # of the active terms' scores, within groups
    transforms: Mapping[Label, FeatureTransform] = frozendict()  # of the discriminant's columns
    case_weight: float = 1.0  # the sample weight that equals one independent case
    is_card: bool = False


@dataclass(frozen=True, kw_only=True)
class ModelSpecification:
    """The columns, their kinds and their encoding, with the hyperparameters and any tuning."""

    columns: Labels
    kinds: tuple[KindName | None, ...]  # None until the column has an observed value
    joint: tuple[Labels, ...] | Literal["all"] = ()
    # The group whose probability rises with each monotone column.
    monotone: Mapping[Label, Label] = frozendict()
    hyperparameters: Hyperparameters = Hyperparameters()
    encoding: LevelEncoding = LevelEncoding()
    tuning: TuningResult | None = None
    is_script_aware: bool = True  # whether tokenization handles marks and unspaced scripts
    # The columns that supplied the groups, weights or folds.
    reserved_columns: Labels = field(default=(), compare=False)
    # The columns inferred as categorical from two numbers, which a third promotes to Gaussian.
    promotable_columns: Labels = field(default=(), compare=False)

    def get_columns(self, *kinds: KindName | None) -> Labels:
        """Return the columns that have any of `kinds`."""
        if set(kinds).isdisjoint(self.kinds):
            return ()
        return tuple(column for column, kind in zip(self.columns, self.kinds) if kind in kinds)

    @cached_property
    def kind_by_column(self) -> dict[Label, KindName | None]:
        return dict(zip(self.columns, self.kinds))

    @cached_property
    def columns_by_kind(self) -> dict[KindName | None, Labels]:
        """The columns of each kind, with the binned ones among the categorical."""
        by_kind = {kind: self.get_columns(kind) for kind in set(self.kinds) - {"banded"}}
        return by_kind | {"categorical": self.get_columns("categorical", "banded")}

    @cached_property
    def required_columns(self) -> Labels:
        """The columns that prediction data must have."""
        return (
            self.columns
            if "ignore" not in self.kinds
            else self.get_columns(*set(self.kinds) - {"ignore"})
        )

    @cached_property
    def optional_columns(self) -> Labels:
        """The other columns that prediction data may have."""
        return self.reserved_columns + self.get_columns("ignore")

    @cached_property
    def text_columns(self) -> dict[Label, bool]:
        """The columns to tokenize, each with `is_script_aware`."""
        return dict.fromkeys(self.get_columns("words"), self.is_script_aware)

    def replace_kinds(self, kinds: Mapping[Label, KindName | None]) -> Self:
        return replace(self, kinds=tuple(map(kinds.get, self.columns, self.kinds)))

    def ignore_columns(self, columns: Collection[Label]) -> Self:
        """Return a specification that ignores `columns`, and stores nothing about their values."""

        def drop_entries[T](values: Mapping[Label, T]) -> dict[Label, T]:
            return {column: value for column, value in values.items() if column not in columns}

        bins, orders, missing_level_columns, frequent_levels = self.encoding
        return replace(
            self.replace_kinds(dict.fromkeys(columns, "ignore")),
            encoding=LevelEncoding(
                drop_entries(bins),
                drop_entries(orders),
                tuple(column for column in missing_level_columns if column not in columns),
                drop_entries(frequent_levels),
            ),
            monotone=drop_entries(self.monotone),
        )
