"""Inference of each column's kind and level order from its values, without using the groups."""

from collections.abc import Collection
from dataclasses import replace
from itertools import chain, compress
from typing import NamedTuple

import numpy as np

from .._core.arrays import Floats, Label, Labels, ignore_float_errors, sample_row_indices
from .._core.binning import MIN_CASES_TO_INFER_DISTRIBUTION, ValueCounts, count_values
from .._core.bins import FLOAT64_TOLERANCE, get_float_tolerance
from .._core.encoding import EncodedColumn
from .._core.errors import InputError
from .._core.label_normalization import are_numeric_strings, has_numeric_prefix
from .._core.sign_patterns import are_uniform_sign_patterns
from .._distributions.schema import NUMERIC_KINDS
from .._inputs.columns import Column, get_declared_order, normalize_levels, to_numeric_array
from .._inputs.dataset import Dataset
from .._inputs.frame import Frame
from .._inputs.magnitude import MAX_ABS_VALUE, check_magnitude
from .._inputs.sources import SPARSE_WORDS_MESSAGE
from .._inputs.tokenization import TokenCounts, to_token_counts
from .._terms.specification import KindName, ModelSpecification
from .data_diagnostics import (
    check_sparse_counts,
    find_row_numbers,
    is_identifier,
    warn_checkbox_column,
    warn_fixed_width_digits,
)
from .fitted_model import FittedModel

_PROBE_SIZE = 128  # cases sampled to decide whether a column needs a full scan


class KindInference(NamedTuple):
    specification: ModelSpecification  # in which the kinds to infer are None
    default_kind: KindName | None  # a `kinds=` string, for every column that it suits
    card_columns: Labels  # named by the user, so never ignored as identifiers
    like: FittedModel | None

    def infer_kinds(self, dataset: Dataset) -> tuple[Dataset, ModelSpecification]:
        """Return the dataset with its text parsed or normalized, and the full specification."""
        spec = self.specification
        kinds: dict[Label, KindName | None] = {c: k for c, k in spec.kind_by_column.items() if k}
        if dataset.frame.is_sparse:
            if self.default_kind == "words":
                raise InputError(SPARSE_WORDS_MESSAGE)
            if self.default_kind is None and not kinds:
                check_sparse_counts(dataset.frame)
            return dataset, replace(
                spec, kinds=tuple(kind or self.default_kind or "multinomial" for kind in spec.kinds)
            )
        parsed = {
            name: self._parse_labels(dataset, name, column)
            for name, column in dataset.frame.get_encoded_columns()
        }
        frame = dataset.frame.replace_columns(
            {name: column for name, (column, _) in parsed.items()}
        )
        dataset = dataset._replace(frame=frame)
        kinds |= {name: kind for name, (x, kind) in parsed.items() if not isinstance(x, np.ndarray)}
        numeric_kind = None if self.default_kind == "words" else self.default_kind
        exceptions, promotable = self._infer_numeric_kinds(
            dataset.select_columns(frame.drop_columns(kinds).names), numeric_kind
        )
        kinds |= exceptions
        orders = {
            name: order
            for name, column in frame.get_encoded_columns()
            if kinds[name] != "ignore" and (order := get_declared_order(column))
        }
        return dataset, replace(
            spec,
            kinds=tuple(kinds.get(column, numeric_kind or "gaussian") for column in spec.columns),
            promotable_columns=promotable,
            encoding=spec.encoding._replace(orders={**orders, **spec.encoding.orders}),
        )

    def _parse_labels(
        self, dataset: Dataset, name: Label, column: EncodedColumn
    ) -> tuple[Column | TokenCounts, KindName | None]:
        """Return a non-numeric column as tokens, as normalized levels, or as numbers of no kind."""
        context, kind = f"column {name!r}", self.specification.kind_by_column[name]
        if kind is None and self.default_kind == "words" and column.has_string_levels():
            return to_token_counts(column, context, True), "words"
        if kind is None and self.default_kind == "categorical":
            kind = self.default_kind
        reference_levels = self.like.levels.get(name, ()) if self.like else ()
        if self._should_parse_numbers(name, column, kind, reference_levels):
            if kind is None and self.default_kind is None:
                warn_fixed_width_digits(name, column)
            return to_numeric_array(column, name, dataset.frame.get_original_row), None
        if kind is None and name not in self.card_columns and is_identifier(name, column, dataset):
            return column, "ignore"
        column = normalize_levels(column, context, dataset.weights, reference_levels)
        if kind is None:
            if column.codes.max() < 0:
                return column, None
            warn_checkbox_column(name, column)
        return column, "categorical"

    def _should_parse_numbers(
        self,
        name: Label,
        column: EncodedColumn,
        kind: str | None,
        reference_levels: Collection[Label],
    ) -> bool:
        has_strings = column.has_string_levels()
        if kind == "categorical":
            was_numeric = isinstance(next(iter(reference_levels), None), int | float)
            return (
                has_strings and was_numeric and not are_uniform_sign_patterns(column.levels, b"+-?")
            )
        if kind is not None or (
            not has_strings and self.default_kind in ("multinomial", "bernoulli")
        ):
            return True
        return (
            has_strings
            and column.declaration == "none"
            and has_numeric_prefix(column.levels)
            and are_numeric_strings(column.get_labels(column.find_used_codes()), name)
        )

    def _infer_numeric_kinds(
        self, dataset: Dataset, default_kind: KindName | None
    ) -> tuple[dict[Label, KindName | None], Labels]:
        """Return the kinds that may differ from the default, and the promotable columns."""
        frame, joint = dataset.frame, self.specification.joint
        if not frame.names or default_kind not in (None, "banded", *NUMERIC_KINDS):
            return {}, ()
        fixed: dict[Label, KindName | None] = dict.fromkeys(
            frame.find_boolean_columns(), "categorical"
        )
        fixed |= dict.fromkeys(
            find_row_numbers(
                frame.drop_columns({*fixed, *self.card_columns}), default_kind is None
            ),
            "ignore",
        )
        if default_kind is not None:
            return fixed, ()
        kinds: dict[Label, KindName | None] = {}
        if self.like is not None:
            for name in set(self.like.specification.promotable_columns).intersection(frame.names):
                new_values = count_column_values(dataset, name).values[:3].tolist()
                is_binary = are_binary_codes({*self.like.levels[name], *new_values})
                kinds[name] = "categorical" if is_binary else "gaussian"
        tied = frame.select_columns(
            _screen_for_ties(frame.drop_columns(fixed | kinds), dataset.weights)
        )
        if tied.names:
            joint_columns = set(frame.names if joint == "all" else chain.from_iterable(joint))
            kinds |= dict.fromkeys(tied.find_empty_columns())
            for name in tied.drop_columns(kinds).find_binary_columns():
                (fixed if name in joint_columns else kinds)[name] = "categorical"
            kinds |= {
                name: _infer_tied_kind(dataset, name)
                for name in tied.drop_columns({*kinds, *joint_columns}).names
            }
        return kinds | fixed, tuple(
            name for name in frame.names if kinds.get(name) == "categorical"
        )


@ignore_float_errors
def count_column_values(dataset: Dataset, column: Label) -> ValueCounts:
    frame = dataset.frame.select_columns((column,))
    x = frame.to_matrix()[:, 0]
    if float(np.fmax.reduce(abs(x))) > MAX_ABS_VALUE:
        check_magnitude(frame)
    return count_values(x, dataset.weights)


def are_binary_codes(values: Collection[float]) -> bool:
    """Return whether some distinct values are at most two integers."""
    return len(values) <= 2 and all(float(value).is_integer() for value in values)


@ignore_float_errors
def _screen_for_ties(frame: Frame, weights: Floats | None) -> Labels:
    """Return the columns that may be empty, or in which one value may have a third of the weight.

    Such a value fills under an eighth of the probe with a probability below 1e-7.
    """
    if frame.row_count < 2 * MIN_CASES_TO_INFER_DISTRIBUTION or not frame.names:
        return frame.names
    divisor = 8
    if frame.row_count <= 2 * _PROBE_SIZE and weights is None:
        x, divisor = frame.to_matrix(), 4
    elif weights is None:
        x = frame.take_rows(sample_row_indices(frame.row_count, _PROBE_SIZE)).to_matrix()
    else:
        cumulative_weights = weights.cumsum()
        targets = sample_row_indices(2**30, _PROBE_SIZE) / 2**30 * cumulative_weights[-1]
        x = frame.take_rows(cumulative_weights.searchsorted(targets)).to_matrix()
    x = np.sort(x.T.astype(np.float32, order="C"))  # float32 also removes rounding differences
    lag = len(x.T) // divisor - 1
    is_tied = x[:, lag:] <= x[:, :-lag] + abs(x[:, lag:]) * np.float32(1e-6)
    is_candidate = np.logical_or.reduce(is_tied, axis=1) | np.isnan(x[:, len(x.T) * 3 // 4])
    return tuple(compress(frame.names, is_candidate.tolist()))


def _infer_tied_kind(dataset: Dataset, column: Label) -> KindName:
    """Return "gaussian", unless the column is binary or has a point mass."""
    value_counts = count_column_values(dataset, column)
    values = value_counts.values
    if len(values) == 1 and get_float_tolerance(values) > FLOAT64_TOLERANCE:
        x = dataset.frame.select_columns((column,)).to_matrix()
        if np.nanmin(x) < np.nanmax(x):  # float32 rounding, which moments would treat as variance
            return "banded"
    if value_counts.counts.sum() < MIN_CASES_TO_INFER_DISTRIBUTION or len(values) < 2:
        return "gaussian"
    if are_binary_codes(values[:3].tolist()):
        return "categorical"
    return "banded" if value_counts.find_point_masses().any() else "gaussian"
