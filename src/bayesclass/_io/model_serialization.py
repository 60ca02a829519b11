"""Models as JSON objects. Changing a key or a shape needs a new format version.

The distributions' keys are in `_distributions/schema.py`.
"""

from collections.abc import Mapping
from itertools import groupby
from math import prod
from operator import itemgetter
from typing import Any

import numpy as np

from .._core.arrays import Label
from .._core.bins import Bins, Condition, Edge, Interval
from .._core.encoding import MISSING_LEVEL, sort_labels
from .._core.errors import format_value
from .._distributions.schema import KIND_NAMES, SAVED_FORMATS, assign_distributions
from .._distributions.tuned_gaussian import TunedGaussianDistribution
from .._models.fitted_model import FittedModel, check_model_groups
from .._models.options import validate_cuts, validate_joint
from .._terms.specification import (
    DISCRIMINANT_TYPES,
    FeatureTransform,
    Hyperparameters,
    LevelEncoding,
    ModelSpecification,
    Term,
    TermType,
    TuningResult,
)
from .json_values import (
    BOOLEAN,
    DISTINCT_LABELS,
    LABELS,
    NAMES,
    Parser,
    get_attribute_values,
    get_saved_values,
    is_distinct_list,
    is_list,
    is_number,
    is_pair,
    make_array_parser,
    make_list_parser,
    make_mapping_parser,
    make_number_parser,
    make_parser,
    parse_object,
    require_valid,
    to_json,
)


def _is_valid_transform(value: Any) -> bool:
    low, high, offset = value
    has_valid_bounds = is_number(low) and is_number(high) and low < high
    return has_valid_bounds and (
        offset is None or (is_number(offset) and high + offset > low + offset > 0)
    )


_TERM_PARSERS: dict[str, Parser] = {
    "form": make_parser(("own", "pattern", "pooled", "separate").__contains__, TermType),
    "columns": NAMES,
    "weight": make_number_parser(0, 1e6),
    "width": make_parser(lambda x: is_number(x, 0, 1e6) and not 0 < x < 1e-6, float),
    "signs": make_list_parser(is_pair),
    "shrink": make_number_parser(1e-3, 1e6),
    "sets": make_list_parser(is_distinct_list),
    "powers": make_parser(lambda pair: len(pair) == 2 and all(is_number(x, 0, 1) for x in pair)),
}
_SPECIFICATION_PARSERS: dict[str, Parser] = {
    "columns": NAMES,
    "kinds": make_list_parser((*KIND_NAMES, None).__contains__),
    "set_aside": LABELS,
    "provisional": DISTINCT_LABELS,
    "smoothing": make_number_parser(0, 1e100),
    "shrink": make_number_parser(0, 1e100),
    "gaussian_shrink": make_number_parser(0, 1e100),
    "pooling": make_number_parser(0, 1),
    "kernel_shrink": make_number_parser(0, 1e100),
    "temperature": make_number_parser(1e-6, 1e100),
    "joint": make_parser(lambda value: value == "all" or is_list(value)),
    "cuts": make_mapping_parser(is_list),
    "orders": make_mapping_parser(is_distinct_list),
    "scripts": BOOLEAN,
    "tuned": BOOLEAN,
    "card": BOOLEAN,
    "units": lambda terms, *_: tuple(parse_object(term, _TERM_PARSERS, "a unit") for term in terms),
    "covariance": lambda *arguments: tuple(
        map(tuple, make_array_parser("-n n")(*arguments).tolist())
    ),
    "baseline": make_mapping_parser(is_number, float),
    "scales": make_mapping_parser(_is_valid_transform, FeatureTransform._make),
    "case_weight": make_number_parser(1, 1e100),
    "monotone": make_mapping_parser(lambda group: group is not None),
    "blanks": DISTINCT_LABELS,
    "kept": make_mapping_parser(is_distinct_list),
}
_MODEL_PARSERS: dict[str, Parser] = {
    "groups": NAMES,
    "sizes": make_array_parser("groups"),
    "empty": DISTINCT_LABELS,
    "design": lambda record, *_: _deserialize_specification(record),
    "blocks": lambda records, *_: records,
}
# The attribute that each saved key holds.
_TERM_KEYS = {
    "form": "type",
    "columns": "columns",
    "weight": "weight",
    "width": "bandwidth",
    "signs": "conditions",
    "shrink": "prior_strength",
    "sets": "level_sets",
    "powers": "exponents",
}
_SPECIFICATION_KEYS = {
    "columns": "columns",
    "kinds": "kinds",
    "joint": "joint",
    "monotone": "monotone",
    "scripts": "is_script_aware",
    "set_aside": "reserved_columns",
    "provisional": "promotable_columns",
}
_HYPERPARAMETER_KEYS = {
    "smoothing": "smoothing",
    "shrink": "shrink",
    "gaussian_shrink": "gaussian_shrink",
    "pooling": "pooling",
    "kernel_shrink": "kernel_shrink",
    "temperature": "temperature",
}
_ENCODING_KEYS = {
    "cuts": "bins",
    "orders": "orders",
    "blanks": "missing_level_columns",
    "kept": "frequent_levels",
}
_TUNING_KEYS = {
    "units": "terms",
    "baseline": "intercepts",
    "covariance": "covariance",
    "scales": "transforms",
    "case_weight": "case_weight",
    "card": "is_card",
}


def serialize_model(model: FittedModel) -> dict[str, Any]:
    blocks = []
    for distribution in model.distributions:
        name, statistics = SAVED_FORMATS[type(distribution)]
        blocks.append(
            {
                "kind": name,
                "columns": to_json(distribution.columns),
                **{
                    key: to_json(getattr(distribution, attribute))
                    for key, (attribute, _) in statistics.items()
                },
            }
        )
    return {
        "groups": to_json(model.groups),
        "sizes": to_json(model.group_sizes),
        "empty": to_json(model.empty_columns),
        "design": _serialize_specification(model.specification),
        "blocks": blocks,
    }


def _serialize_specification(spec: ModelSpecification) -> dict[str, Any]:
    tuning = spec.tuning or TuningResult()
    values = (
        get_saved_values(spec, _SPECIFICATION_KEYS)
        | get_saved_values(spec.hyperparameters, _HYPERPARAMETER_KEYS)
        | get_saved_values(spec.encoding, _ENCODING_KEYS)
        | get_saved_values(tuning, _TUNING_KEYS)
        | {
            "tuned": bool(spec.tuning),
            "cuts": {column: bins.cuts for column, bins in spec.encoding.bins.items()},
        }
    )
    return {
        key: list(map(_serialize_term, tuning.terms)) if key == "units" else to_json(values[key])
        for key in _SPECIFICATION_PARSERS
    }


def _serialize_term(term: Term) -> dict[str, Any]:
    """A condition is saved as its column, and its cut or its level."""
    signs = tuple(
        (
            condition.column,
            condition.interval.lower.value if condition.interval else condition.levels[0],
        )
        for condition in term.conditions
    )
    return {
        key: to_json(value)
        for key, value in (get_saved_values(term, _TERM_KEYS) | {"signs": signs}).items()
    }


def deserialize_model(record: Any) -> FittedModel:
    groups, sizes, empty, spec, records = parse_object(record, _MODEL_PARSERS, "the model").values()
    check_model_groups(groups, spec)
    require_valid(
        None not in groups and groups == sort_labels(groups, "groups"), "groups is not sorted"
    )
    require_valid(sizes.all() and np.isfinite(sizes.sum()), "a group has no cases, or too many")
    _check_specification(spec, set(empty))
    layout, distributions = assign_distributions(spec, set(empty)), []
    require_valid(
        type(records) is list and len(records) == len(layout), "blocks does not match kinds"
    )
    for block_record, (distribution_type, columns) in zip(records, layout):
        kind, statistics = SAVED_FORMATS[distribution_type]
        name = f"the {kind} block of {format_value(columns)}"
        parsers: dict[str, Parser] = {
            "kind": lambda value, *_: value,
            "columns": LABELS,
            **{
                key: LABELS if axes == "labels" else make_array_parser(axes)
                for key, (_, axes) in statistics.items()
            },
        }
        parsed = parse_object(block_record, parsers, name, groups=len(groups))
        require_valid(
            (parsed["kind"], parsed["columns"]) == (kind, columns), f"{name} is out of place"
        )
        distribution = distribution_type(
            columns,
            groups,
            spec,
            **{attribute: parsed[key] for key, (attribute, _) in statistics.items()},
        )
        weight = distribution.observed_weight
        # A discriminant counts only complete cases, of which there may be none.
        has_cases = distribution_type is TunedGaussianDistribution or weight.any(axis=0).all()
        is_bounded = has_cases and (weight <= sizes[:, None] * (1 + 1e-9)).all()
        require_valid(is_bounded and distribution.is_consistent(), f"{name} is inconsistent")
        distributions.append(distribution)
    return FittedModel(groups, sizes, spec, empty, tuple(distributions))


def _deserialize_specification(record: Any) -> ModelSpecification:
    parsed = parse_object(record, _SPECIFICATION_PARSERS, "design")
    parsed["cuts"] = validate_cuts(parsed["cuts"], parsed["columns"])
    parsed["joint"] = validate_joint(parsed["joint"], parsed["columns"])
    categorical = {
        column for column, kind in zip(parsed["columns"], parsed["kinds"]) if kind == "categorical"
    }
    parsed["units"] = tuple(
        _deserialize_term(term, parsed["cuts"], categorical) for term in parsed["units"]
    )
    tuning = TuningResult(**get_attribute_values(parsed, _TUNING_KEYS))
    is_consistent = not parsed["joint"] if parsed["tuned"] else tuning == TuningResult()
    require_valid(is_consistent, "tuned does not match the rest")
    return ModelSpecification(
        **get_attribute_values(parsed, _SPECIFICATION_KEYS),
        hyperparameters=Hyperparameters(**get_attribute_values(parsed, _HYPERPARAMETER_KEYS)),
        encoding=LevelEncoding(**get_attribute_values(parsed, _ENCODING_KEYS)),
        tuning=tuning if parsed["tuned"] else None,
    )


def _deserialize_term(
    parsed: dict[str, Any], bins: Mapping[Label, Bins], categorical: set[Label]
) -> Term:
    signs = parsed["signs"]
    if parsed["form"] is TermType.INTERACTION:
        axes = [
            (column, [value for _, value in pairs])
            for column, pairs in groupby(signs, itemgetter(0))
        ]
        require_valid(
            tuple(column for column, _ in axes) == parsed["columns"] and is_distinct_list(signs),
            "signs does not match columns",
        )
        require_valid(
            prod(len(values) + 1 for _, values in axes) <= 10**6, "a pattern table is too large"
        )
        for column, values in axes:
            cuts = values[:-1] if values[-1] == MISSING_LEVEL else values
            are_cuts = column in bins and cuts == [cut for cut in bins[column].cuts if cut in cuts]
            require_valid(column in categorical or are_cuts, "signs does not match kinds or cuts")
    conditions = tuple(
        Condition(column, Interval(Edge(value)))
        if column in bins and value != MISSING_LEVEL
        else Condition(column, levels=(value,))
        for column, value in signs
    )
    return Term(**get_attribute_values(parsed | {"signs": conditions}, _TERM_KEYS))


def _check_specification(spec: ModelSpecification, empty: set[Label]) -> None:
    binned, categorical = set(spec.get_columns("banded")), set(spec.get_columns("categorical"))
    encoding, tuning = spec.encoding, spec.tuning or TuningResult()
    require_valid(len(spec.kinds) == len(spec.columns), "kinds does not match columns")
    require_valid(
        set(spec.get_columns(None)) <= empty <= set(spec.columns), "empty does not match kinds"
    )
    require_valid(binned - empty <= encoding.bins.keys() <= binned, "cuts does not match kinds")
    require_valid(
        categorical.issuperset(spec.promotable_columns), "provisional does not match kinds"
    )
    configured = {*encoding.missing_level_columns, *encoding.frequent_levels, *spec.monotone}
    require_valid(
        configured <= (binned | categorical if spec.tuning else set()),
        "a column's option does not match kinds",
    )
    covariance = np.reshape(tuning.covariance, (len(tuning.covariance),) * 2)
    require_valid(
        len(covariance) <= len(tuning.terms)
        and abs(covariance).max(initial=0) < 1e100
        and np.allclose(covariance, covariance.T, atol=1e-5)
        and np.linalg.eigvalsh(covariance + np.diag(covariance.diagonal() / 100)).min(initial=0)
        > -1e-4,
        "covariance is inconsistent",
    )
    discriminants = {term.columns for term in tuning.terms if term.type in DISCRIMINANT_TYPES}
    are_numeric = tuning.transforms.keys() <= set(spec.get_columns("banded", "gaussian"))
    require_valid(
        are_numeric and discriminants <= {tuple(tuning.transforms)}, "scales does not match units"
    )
