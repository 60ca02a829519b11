"""merge: the count table or model of all the parts' data together."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any, overload

from .._core.arrays import Label, Labels, ignore_float_errors
from .._core.bins import Bins, Cuts
from .._core.encoding import sort_labels
from .._core.errors import InputError, emit_data_warning, format_value, format_values
from .._core.label_normalization import align_labels
from .._distributions.categorical import CategoricalDistribution
from .._distributions.distribution import Distribution
from .._tables.count_merging import merge_counts
from .._tables.table import Table, unwrap_table, wrap_table
from .._terms.specification import Hyperparameters, KindName, ModelSpecification
from .fitted_model import FittedModel, merge_statistics
from .kind_inference import are_binary_codes
from .model import Model, unwrap_model

_HINT = "Fit each part with like= the first one."


@overload
def merge(*parts: Table) -> Table: ...
@overload
def merge(*parts: Model) -> Model: ...
def merge(*parts: Any) -> Table | Model:
    """Combine the statistics of separate batches, exactly as if all the data were fitted at once.

    Parameters
    ----------
    *parts : count Tables, or Models
        Models must have the same columns, kinds, cuts and settings: see `like` in `fit`.

    Examples
    --------
    >>> merge(count(["+", "-"], ["ill", "well"]), count(["+"], ["well"]))
    Counts
       ill  well
    +    1     1
    -    0     1
    """
    if parts and all(isinstance(part, Table) for part in parts):
        return wrap_table(merge_counts([unwrap_table(part, "merge", "counts") for part in parts]))
    if parts and all(isinstance(part, Model) for part in parts):
        models = [unwrap_model(part, "merge") for part in parts]
        return Model(
            merge_models(
                list(map(_relabel_groups, models, align_labels(model.groups for model in models)))
            )
        )
    type_names = format_values(dict.fromkeys(type(part).__name__ for part in parts))
    raise InputError(
        "merge takes one or more count Tables, or one or more Models, as in merge(*parts); "
        f"found {type_names or 'nothing'}."
    )


@ignore_float_errors
def merge_models(parts: Sequence[FittedModel]) -> FittedModel:
    """Validate and merge models, matching their group labels exactly."""
    first = parts[0].specification
    for part in parts:
        if mismatched := set(part.specification.columns) ^ set(first.columns):
            raise InputError(
                f"Not every part has the column {format_values(sorted(mismatched, key=repr))}. "
                f"{_HINT}"
            )
    if promoted := _find_promoted_columns(parts):
        emit_data_warning(
            f"column {format_values(sorted(promoted, key=repr))} had two numbers and now has more, "
            "so it changes from categorical to gaussian, which changes every prediction. To "
            "prevent that, state its kind when you fit the first part."
        )
    parts = [_promote_to_gaussian(part, promoted) for part in parts]
    kinds: dict[Label, KindName | None] = {}
    cuts: dict[Label, Cuts] = {}
    orders: dict[Label, Labels] = {}
    fixed_columns: set[Label] = set()
    for part in parts:
        spec = part.specification
        part_kinds = {
            c: kind for c, kind in spec.kind_by_column.items() if c not in part.empty_columns
        }
        _update_consistently(kinds, part_kinds, "is")
        _update_consistently(
            cuts, {c: x.cuts for c, x in spec.encoding.bins.items()}, "has the cuts"
        )
        _check_same_settings(first, spec)
        orders = {**spec.encoding.orders, **orders}
        fixed_columns |= part_kinds.keys() - set(spec.promotable_columns)
    specification = replace(
        first.replace_kinds(kinds),
        encoding=first.encoding._replace(
            bins={column: Bins.from_cuts(column_cuts) for column, column_cuts in cuts.items()},
            orders=orders,
        ),
        promotable_columns=tuple(x for x in first.columns if x in kinds and x not in fixed_columns),
    )
    return merge_statistics(
        parts,
        groups=sort_labels(chain.from_iterable(part.groups for part in parts), "groups"),
        specification=specification,
    )


def _relabel_groups(model: FittedModel, groups: Labels) -> FittedModel:
    return replace(
        model,
        groups=groups,
        distributions=tuple(replace(x, groups=groups) for x in model.distributions),
    )


def _update_consistently(merged: dict[Label, Any], values: Mapping[Label, Any], verb: str) -> None:
    """Add one part's values by column to `merged`, and raise InputError for a conflict."""
    for column, value in values.items():
        if merged.setdefault(column, value) != value:
            raise InputError(
                f"column {column!r} {verb} {merged[column]} in one part and {value} in another. "
                f"{_HINT}"
            )


def _check_same_settings(first: ModelSpecification, other: ModelSpecification) -> None:
    def get_tuned_settings(spec: ModelSpecification) -> tuple[Any, ...]:
        return (
            spec.tuning,
            spec.monotone,
            spec.encoding.missing_level_columns,
            spec.encoding.frequent_levels,
        )

    if get_tuned_settings(first) != get_tuned_settings(other):
        raise InputError(f"The parts were not tuned alike. {_HINT}")
    for name, expected, actual in [
        *zip(Hyperparameters._fields, first.hyperparameters, other.hyperparameters),
        ("joint", first.joint, other.joint),
        ("tokenization of scripts", first.is_script_aware, other.is_script_aware),
    ]:
        if expected != actual:
            raise InputError(
                f"The parts' {name} differs: {format_value(expected)} and "
                f"{format_value(actual)}. {_HINT}"
            )


def _find_promoted_columns(parts: Sequence[FittedModel]) -> set[Label]:
    """Return the columns that a part inferred to be binary, and that have other values overall."""
    gaussian = {column for part in parts for column in part.specification.get_columns("gaussian")}

    def needs_promotion(column: Label) -> bool:
        observed_parts = [part for part in parts if column not in part.empty_columns]
        if all(column in part.specification.promotable_columns for part in observed_parts):
            return not are_binary_codes({x for part in observed_parts for x in part.levels[column]})
        return column in gaussian

    return set(
        filter(
            needs_promotion,
            {column for part in parts for column in part.specification.promotable_columns},
        )
    )


def _promote_to_gaussian(part: FittedModel, promoted_columns: set[Label]) -> FittedModel:
    """Convert a part's counts to moments, for those of `promoted_columns` that are binary in it."""
    if not (promoted := promoted_columns.intersection(part.specification.promotable_columns)):
        return part
    distributions: list[Distribution] = []
    for distribution in part.distributions:
        columns = distribution.columns
        if isinstance(distribution, CategoricalDistribution) and not promoted.isdisjoint(columns):
            distributions.append(
                distribution.select_columns(
                    tuple(column for column in columns if column in promoted)
                ).to_gaussian()
            )
            if categorical_columns := tuple(column for column in columns if column not in promoted):
                distributions.append(distribution.select_columns(categorical_columns))
        else:
            distributions.append(distribution)
    spec = replace(
        part.specification.replace_kinds(dict.fromkeys(promoted, "gaussian")),
        promotable_columns=tuple(
            x for x in part.specification.promotable_columns if x not in promoted
        ),
    )
    return replace(part, specification=spec, distributions=tuple(distributions))
