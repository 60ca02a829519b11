"""From user-supplied data and options to a validated Dataset and a ModelSpecification."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple, cast

from .._core.arrays import Label, Labels
from .._core.binning import compute_default_cuts
from .._core.bins import Bins
from .._core.errors import InputError, format_values
from .._inputs.columns import are_proportions, validate_distinct_labels
from .._inputs.dataframe_adapters import get_pandas_index, get_shared_index
from .._inputs.dataset import Dataset, build_dataset, get_reserved_columns
from .._inputs.sources import check_columns, is_scalar, open_data, open_texts
from .._inputs.target_leaks import check_target_leaks, find_target_leaks
from .._terms.specification import ModelSpecification
from .data_diagnostics import warn_target_leaks
from .fitted_model import FittedModel
from .kind_inference import KindInference, count_column_values
from .options import FitOptions, check_column_names, validate_kind


class TrainingData(NamedTuple):
    dataset: Dataset  # with normalized levels, and without rows of zero weight
    specification: ModelSpecification
    unfiltered_dataset: Dataset  # every row of the input
    pandas_index: Any  # or None


def read_training_data(
    data: Any,
    groups: Any,
    options: FitOptions,
    weights: Any = None,
    folds: Any = None,
    *,
    card: Any = None,
    like: FittedModel | None = None,
    allow_proportions: bool = False,
) -> TrainingData:
    """Read the arguments that `fit`, `tune`, `cross_validate` and `dependence` share.

    Weights that sum to 1 or less are an error, unless `allow_proportions`.
    """
    kinds, card_columns = options.kinds, cast(Labels, ())
    default_kind = None if kinds is None or isinstance(kinds, Mapping) else validate_kind(kinds)
    may_be_texts = default_kind == "words" or (like and like.specification.kinds == ("words",))
    if may_be_texts and not is_scalar(groups):
        name = like.specification.columns[0] if like else getattr(data, "name", None) or 0
        if texts := open_texts(data, name):
            data, options = texts, options._replace(kinds={name: "words"})
    source = open_data(data)
    index = get_shared_index(source.pandas_index, *map(get_pandas_index, (groups, weights, folds)))
    reserved = get_reserved_columns(source, groups=groups, weights=weights, folds=folds)
    if like is None:
        spec = options.build_specification(source, reserved)
        if not is_scalar(card):
            card_columns = validate_distinct_labels(card, "card")
            check_column_names(card_columns, spec.required_columns, "card")
            spec = spec.ignore_columns(set(spec.columns) - set(card_columns))
    else:
        spec = replace(
            like.specification.replace_kinds(dict.fromkeys(like.specification.promotable_columns)),
            reserved_columns=reserved,
        )
        check_columns(source, spec.required_columns, like.specification.optional_columns + reserved)
    unfiltered = build_dataset(
        source,
        frame=source.read_columns(spec.required_columns, spec.text_columns),
        stored_groups=like.groups if like else (),
        groups=groups,
        weights=weights,
        folds=folds,
    )
    dataset = unfiltered.drop_zero_weights()
    _check_dataset(dataset, spec, allow_proportions)
    leaks = find_target_leaks(dataset.frame.drop_columns(spec.text_columns), dataset.groups)
    if leaks and source.has_names and not get_reserved_columns(source, groups=groups):
        check_target_leaks(dataset.frame, dataset.groups, leaks)
    dataset, spec = KindInference(spec, default_kind, card_columns, like).infer_kinds(dataset)
    if like is None:
        if not spec.required_columns:
            raise InputError(
                f"No column is left to learn from: {format_values(spec.columns)} is ignored, by "
                "choice or as an identifier. State its kind as 'words' if it is text, or as "
                "'categorical'."
            )
        for column, cut in (options.cuts or {}).items():
            if is_scalar(cut) and spec.encoding.bins[column].edges:
                _check_scalar_cut(dataset, column, cut)
        warn_target_leaks([column for column in leaks if column in spec.required_columns])
    return TrainingData(dataset.select_columns(spec.required_columns), spec, unfiltered, index)


def _check_dataset(dataset: Dataset, spec: ModelSpecification, allow_proportions: bool) -> None:
    if not spec.columns:
        raise InputError("The data have no columns to learn from. Give at least one.")
    weights, clusters = dataset.weights, dataset.clusters
    if (
        not allow_proportions
        and weights is not None
        and len(weights) > 1
        and are_proportions(weights)
    ):
        raise InputError(
            f"weights: they sum to {weights.sum():.6g} over {dataset.frame.row_count} cases. "
            "Weights count cases, so multiply proportions by the number of cases."
        )
    if clusters is not None and clusters.min() == clusters.max():
        raise InputError("folds: every case has the same label. Give at least two different ones.")


def _check_scalar_cut(dataset: Dataset, column: Label, cut: Any) -> None:
    """Raise InputError for a scalar outside the data's range, which may mean a number of bins."""
    values = count_column_values(dataset, column).values
    if len(values) and not values[0] < cut <= values[-1]:
        raise InputError(
            f"cuts[{column!r}]: {cut} is a cut, and no case lies on one side of it. For that cut, "
            f"give [{cut}]; for bins near the quantiles, give kinds={{{column!r}: 'banded'}}."
        )


def add_default_bins(dataset: Dataset, specification: ModelSpecification) -> ModelSpecification:
    """Return the specification with unsupervised bins for each "banded" column that has none."""
    encoding, bins = specification.encoding, {}
    for column in specification.get_columns("banded"):
        if column in encoding.bins:
            bins[column] = encoding.bins[column]
        elif (cuts := compute_default_cuts(count_column_values(dataset, column))) is not None:
            bins[column] = Bins.from_cuts(cuts)
    return replace(specification, encoding=encoding._replace(bins=bins)) if bins else specification
