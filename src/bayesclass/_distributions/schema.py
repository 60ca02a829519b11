"""The registry of distributions: each one's public kind, saved keys, and columns in a model.

A new kind needs its own module, an entry in KINDS and an entry in SAVED_FORMATS.
"""

from collections import defaultdict
from collections.abc import Collection
from typing import Any

from .._core.arrays import Label, Labels
from .._core.errors import InputError, format_value
from .._terms.specification import KindName, ModelSpecification
from .categorical import CategoricalDistribution
from .distribution import Distribution
from .gaussian import GaussianDistribution
from .joint_categorical import JointCategoricalDistribution
from .joint_gaussian import JointGaussianDistribution
from .kernel import KernelDistribution
from .moments import MomentDistribution
from .poisson import PoissonDistribution
from .text import TextDistribution
from .tuned_gaussian import TunedGaussianDistribution
from .tuned_tables import TunedTableDistribution
from .word_counts import BernoulliDistribution, MultinomialDistribution

type DistributionLayout = list[tuple[type[Distribution], Labels]]

# Bins are levels, so "banded" columns are categorical. "ignore" columns are in no distribution.
KINDS: dict[KindName, type[Distribution]] = {
    "categorical": CategoricalDistribution,
    "gaussian": GaussianDistribution,
    "kernel": KernelDistribution,
    "poisson": PoissonDistribution,
    "multinomial": MultinomialDistribution,
    "bernoulli": BernoulliDistribution,
    "words": TextDistribution,
}
KIND_NAMES = (*KINDS, "banded", "ignore")
NUMERIC_KINDS = tuple(kind for kind in KINDS if issubclass(KINDS[kind], MomentDistribution))
NON_LOOKUP_KINDS = tuple(kind for kind in KINDS if kind != "categorical")
_JOINT_KINDS: dict[KindName, type[Distribution]] = {
    "categorical": JointCategoricalDistribution,
    "gaussian": JointGaussianDistribution,
}

# Each saved key's attribute and axes. A leading minus allows negative numbers.
_CELLS = "groups columns"
_WEIGHT = {"count": ("observed_weight", _CELLS)}
_WEIGHTS = _WEIGHT | {"overlap": ("capped_squared_weight", _CELLS)}
_LEVELS = _WEIGHTS | {"levels": ("levels", "labels"), "counts": ("counts", "groups all")}
_MOMENTS = _WEIGHTS | {"mean": ("mean", f"-{_CELLS}"), "squares": ("squared_deviations", _CELLS)}
_SCATTER = {
    "centre": ("complete_mean", f"-{_CELLS}"),
    "products": ("scatter", "-groups columns columns"),
}
SAVED_FORMATS: dict[type[Distribution], tuple[str, dict[str, tuple[str, str]]]] = {
    CategoricalDistribution: ("categorical", _LEVELS),
    JointCategoricalDistribution: (
        "joint categorical",
        _LEVELS
        | {"patterns": ("patterns", "columns n"), "pattern_counts": ("pattern_counts", "groups n")},
    ),
    TunedTableDistribution: (
        "tuned tables",
        _LEVELS | {"pattern_counts": ("interaction_counts", "groups n")},
    ),
    GaussianDistribution: ("gaussian", _MOMENTS),
    JointGaussianDistribution: (
        "joint gaussian",
        _MOMENTS | {"cases": ("complete_weight", "groups")} | _SCATTER,
    ),
    TunedGaussianDistribution: ("tuned gaussian", _WEIGHT | _SCATTER),
    KernelDistribution: (
        "kernel",
        _MOMENTS
        | {
            "lengths": ("sample_lengths", _CELLS),
            "values": ("values", "-n"),
            "weights": ("weights", "n"),
        },
    ),
    PoissonDistribution: ("poisson", _MOMENTS),
    MultinomialDistribution: ("multinomial", _WEIGHT | {"total": ("totals", _CELLS)}),
    BernoulliDistribution: ("bernoulli", _WEIGHT | {"total": ("totals", _CELLS)}),
    TextDistribution: (
        "words",
        _WEIGHT | {"words": ("vocabulary", "labels"), "counts": ("counts", "groups n")},
    ),
}


def assign_distributions(
    specification: ModelSpecification, empty_columns: Collection[Label]
) -> DistributionLayout:
    """Return the class and the columns of each of a model's distributions, in their saved order."""
    by_kind: dict[KindName | None, Labels] = defaultdict(tuple)
    for kind, columns in specification.columns_by_kind.items():
        by_kind[kind] = (
            tuple(x for x in columns if x not in empty_columns) if empty_columns else columns
        )
    if specification.tuning:
        layout = _assign_tuned(specification, specification.tuning.transforms, by_kind)
        assigned = set(by_kind["categorical"])
    else:
        layout = _assign_joint(specification, by_kind)
        assigned = {column for _, columns in layout for column in columns}
    for kind, distribution in KINDS.items():
        columns = (
            tuple(x for x in by_kind[kind] if x not in assigned) if assigned else by_kind[kind]
        )
        if kind == "words":  # each text column has its own vocabulary
            layout += [(distribution, (column,)) for column in columns]
        elif columns:
            layout.append((distribution, columns))
    return layout


def _assign_tuned(
    specification: ModelSpecification,
    discriminant_columns: Collection[Label],
    by_kind: dict[Any, Labels],
) -> DistributionLayout:
    layout: DistributionLayout = []
    bins = specification.encoding.bins
    if lookup_columns := sorted(by_kind["categorical"], key=lambda column: column not in bins):
        layout.append((TunedTableDistribution, tuple(lookup_columns)))
    if discriminant_columns and set(discriminant_columns) <= {
        *lookup_columns,
        *by_kind["gaussian"],
    }:
        layout.append((TunedGaussianDistribution, tuple(discriminant_columns)))
    return layout


def _assign_joint(
    specification: ModelSpecification, by_kind: dict[Any, Labels]
) -> DistributionLayout:
    if specification.joint == "all":
        return [(joint, by_kind[kind]) for kind, joint in _JOINT_KINDS.items() if by_kind[kind]]
    layout = []
    for block in specification.joint:
        kinds = {
            column: kind for column in block for kind in KINDS if column in by_kind.get(kind, ())
        }
        distinct_kinds = set(kinds.values())
        if len(distinct_kinds) > 1 or not distinct_kinds <= _JOINT_KINDS.keys():
            raise InputError(
                "joint: a block must be all categorical or all gaussian, not "
                f"{format_value(kinds)}. Split it, or set the columns' kinds= or cuts=."
            )
        layout += [(_JOINT_KINDS[kind], tuple(kinds)) for kind in distinct_kinds]
    return layout
