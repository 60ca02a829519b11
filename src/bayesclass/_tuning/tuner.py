"""tune: validation of its options, and the steps from a dataset to a calibrated model."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import compress
from typing import Any, NamedTuple, Self, cast

import numpy as np

from .._core.arrays import Label, apply_softmax, ignore_float_errors, safe_divide, safe_log
from .._core.binning import count_values
from .._core.bins import Bins
from .._core.encoding import convert_integral_floats, cross_tabulate
from .._core.errors import InputError, Progress, format_value, format_values, make_generator
from .._decisions.decision_rule import get_group_index
from .._distributions.schema import NON_LOOKUP_KINDS
from .._inputs.columns import to_numeric_array
from .._inputs.dataset import Dataset
from .._inputs.magnitude import MAX_ABS_VALUE, check_magnitude
from .._inputs.sources import is_scalar
from .._models.data_diagnostics import warn_survey_weights
from .._models.fitted_model import FittedModel, build_model
from .._models.model import Model
from .._models.options import (
    CardOption,
    CutsOption,
    FitOptions,
    KindsOption,
    TuningOptions,
    check_column_names,
)
from .._models.sentinel_values import warn_sentinel_values
from .._models.training_data import TrainingData, add_default_bins, read_training_data
from .._terms.specification import FeatureTransform, LevelEncoding, ModelSpecification, TuningResult
from .card_search import search_card
from .discretization import choose_cuts, find_informative_missing
from .discriminant_candidates import choose_transform
from .term_search import search_terms
from .tuning_set import TuningSet, sample_stratified_cases

_KERNEL_SHRINK = 10.0
# In a column with more levels than the first, levels with fewer cases than the second are pooled.
_MAX_UNPOOLED_LEVELS, _MIN_LEVEL_SIZE = 20, 5


def tune(
    data: Any,
    groups: Any,
    *,
    kinds: KindsOption = None,
    cuts: CutsOption = None,
    weights: Any = None,
    folds: Any = None,
    card: CardOption = None,
    monotone: Mapping[Any, Any] | None = None,
    blanks: bool = True,
    rng: Any = 0,
    progress: Progress = None,
) -> Model:
    """Fit an additive model whose term weights minimize the cross-validated log-loss.

    Each column has a main effect. Interaction tables and a Gaussian block are added where they
    help. The result is an ordinary Model, which prints its effects, the strongest first.

    Parameters
    ----------
    data, groups, kinds, cuts, weights
        As in `fit`. Numeric columns of unspecified kind are binned.
    folds : sequence or column name, optional
        A label per case, such as the patient. Cases with the same label are held out together.
    card : int or list of columns, optional
        Keep at most this many columns, or exactly these, each as one small table, for `scorecard`.
    monotone : mapping, optional
        ``{"debt": "bad"}`` says that more debt never lowers the probability of that group, of two.
    blanks : bool
        Treat a missing value as a level, in a column whose missingness predicts the group.
    rng : seed or numpy Generator
        The same seed gives the same model.
    progress : callable, optional
        Wraps the rounds, as ``tqdm`` does.

    Examples
    --------
    >>> coins = {"a": [0, 0, 1, 1] * 20, "b": [0, 1, 0, 1] * 20}
    >>> tune(coins, ["same", "differ", "differ", "same"] * 20).settings["joint"]
    (('a', 'b'),)
    """
    options = FitOptions(kinds, cuts)
    training = read_training_data(data, groups, options, weights, folds, card=card)
    warn_sentinel_values(training.dataset, training.specification)
    warn_survey_weights(training.dataset.weights)
    tuner = Tuner.from_options(
        training, options, TuningOptions(card, monotone, blanks), make_generator(rng)
    )
    return Model(tuner.tune_model(training.dataset, progress))


class Tuner(NamedTuple):
    """Validated options, with which any subset of the training data can be tuned."""

    specification: ModelSpecification
    fit_options: FitOptions
    options: TuningOptions
    rng: np.random.Generator

    @classmethod
    def from_options(
        cls,
        training: TrainingData,
        fit_options: FitOptions,
        options: TuningOptions,
        rng: np.random.Generator,
    ) -> Self:
        """Validate `options` against the data, and mark the inferred numeric columns as binned."""
        dataset, spec, *_ = training
        groups, card = dataset.groups.levels, options.card
        case_count = max(dataset.frame.row_count, dataset.compute_group_sizes().sum())
        if len(groups) < 2:
            raise InputError(
                f"Every case is in one class or group, {format_value(groups[0])}, so there is "
                "nothing to tune on. Tune on cases of all the groups, and fit the rest with like=."
            )
        if len(groups) > max(20, case_count / 2):
            raise InputError(
                f"There are {len(groups):,} groups for {case_count:,.10g} cases, so most have no "
                "second case to tune on. If the groups are a measurement, bin it into classes "
                "first."
            )
        numeric = (x for x in spec.get_columns("gaussian") if not fit_options.has_user_kind(x))
        spec = replace(
            spec.replace_kinds(dict.fromkeys(numeric, "banded")),
            hyperparameters=spec.hyperparameters._replace(kernel_shrink=_KERNEL_SHRINK),
            promotable_columns=(),
        )
        if options.monotone is not None:
            spec = _add_monotone_constraints(dataset, spec, fit_options, options.monotone)
        if card is not None:
            is_count = (
                isinstance(card, int | np.integer) and not isinstance(card, bool) and card >= 1
            )
            if is_scalar(card) and not is_count:
                raise InputError(
                    f"card must be a number of columns or a list; got {format_value(card)}."
                )
            if non_lookup := spec.get_columns(*NON_LOOKUP_KINDS):
                raise InputError(
                    "card: a card has only categorical and banded columns, and "
                    f"{format_values(non_lookup)} is neither. State its kind as one of those, "
                    "or as 'ignore'."
                )
        return cls(spec, fit_options, options, rng)

    @ignore_float_errors
    def tune_model(self, dataset: Dataset, progress: Progress = None) -> FittedModel:
        """Select terms and weights on a subsample, then fit their statistics on all the cases."""
        card, _, allow_missing_level = self.options
        tuning_set = TuningSet.from_dataset(dataset, self.specification, self.rng)
        spec = replace(
            self.specification,
            encoding=self._pool_rare_levels(dataset, tuning_set.case_weight),
            tuning=TuningResult(case_weight=tuning_set.case_weight),
        )
        if tuning_set.group_count < 2 or tuning_set.fold_count < 2:  # as in a tiny training fold
            return build_model(dataset, add_default_bins(dataset, spec))
        spec, transforms = _choose_bins_and_transforms(tuning_set, spec, card is not None)
        if card is not None:
            spec = search_card(
                tuning_set,
                spec,
                user_bins=self.specification.encoding.bins,
                max_columns=cast(int, card) if is_scalar(card) else None,
                allow_missing_level=allow_missing_level,
            )
        else:
            informative = find_informative_missing(tuning_set, spec) if allow_missing_level else ()
            spec = replace(spec, encoding=spec.encoding._replace(missing_level_columns=informative))
            spec = search_terms(tuning_set, spec, transforms, self.fit_options, progress)
        dataset = dataset.select_columns(spec.required_columns)
        return _calibrate_intercepts(build_model(dataset, spec), dataset, self.rng)

    def _pool_rare_levels(self, dataset: Dataset, case_weight: float) -> LevelEncoding:
        """Return an encoding that pools infrequent levels, like OneHotEncoder's `min_frequency`."""
        encoding, frequent_levels = self.specification.encoding, {}
        for name, column in dataset.frame.get_encoded_columns():
            is_fixed = self.options.card is None and self.fit_options.has_user_kind(name)
            may_pool = not is_fixed and name not in self.specification.monotone
            if may_pool and len(column.levels) > _MAX_UNPOOLED_LEVELS:
                sizes = cross_tabulate([column], dataset.weights)[1:] / case_weight
                if np.count_nonzero(sizes) > _MAX_UNPOOLED_LEVELS:
                    frequent_levels[name] = encoding.sort_levels(
                        name, list(compress(column.levels, sizes >= _MIN_LEVEL_SIZE))
                    )
        return encoding._replace(
            orders={name: frequent_levels.get(name, x) for name, x in encoding.orders.items()},
            frequent_levels=frequent_levels,
        )


def _add_monotone_constraints(
    dataset: Dataset, spec: ModelSpecification, fit_options: FitOptions, monotone: Any
) -> ModelSpecification:
    """Validate `monotone`, and give each of its columns bins or an order."""
    groups = dataset.get_group_labels()
    if not isinstance(monotone, Mapping) or (monotone and len(groups) != 2):
        raise InputError("monotone is for two groups, and maps columns to one: {'debt': 'bad'}.")
    check_column_names(monotone, spec.required_columns, "monotone")
    orders = dict(spec.encoding.orders)
    for name in [x for x in monotone if spec.kind_by_column[x] != "banded" and x not in orders]:
        is_categorical = spec.kind_by_column[name] == "categorical"
        column = (
            dataset.frame.select_columns((name,)).encode_columns()[0] if is_categorical else None
        )
        if column is None or column.has_string_levels():
            raise InputError(
                f"monotone: column {name!r} must be numbers in bands, or an ordered categorical."
            )
        if fit_options.has_user_kind(name) or all(isinstance(x, bool) for x in column.levels):
            orders[name] = convert_integral_floats(
                column.drop_unused_levels(f"column {name!r}").levels
            )
        else:  # bins also cover the numbers that new data may have
            spec = spec.replace_kinds({name: "banded"})
    return replace(
        spec,
        monotone={name: groups[get_group_index(groups, group)] for name, group in monotone.items()},
        encoding=spec.encoding._replace(orders=orders),
    )


def _choose_bins_and_transforms(
    tuning_set: TuningSet, spec: ModelSpecification, is_card: bool
) -> tuple[ModelSpecification, dict[Label, FeatureTransform]]:
    """Bin the numeric columns that have no user-supplied cuts, and choose their transforms."""
    bins, transforms = {}, {}
    frame = tuning_set.dataset.frame.select_columns(spec.get_columns("banded", "gaussian"))
    for name, column in zip(frame.names, frame.get_columns()):
        if name in spec.encoding.bins:
            bins[name] = spec.encoding.bins[name]
            continue
        x = to_numeric_array(column, name)
        value_counts = count_values(x, tuning_set.dataset.weights)
        if (
            len(value_counts.values)
            and max(abs(value_counts.values[[0, -1]].astype(float))) > MAX_ABS_VALUE
        ):
            check_magnitude(frame.select_columns((name,)))
        if spec.kind_by_column[name] == "banded":
            bins[name] = Bins.from_cuts(choose_cuts(tuning_set, x, value_counts, is_card))
        if (
            not is_card
            and name not in spec.monotone
            and (transform := choose_transform(value_counts))
        ):
            transforms[name] = transform
    return replace(spec, encoding=spec.encoding._replace(bins=bins)), transforms


def _calibrate_intercepts(
    model: FittedModel, dataset: Dataset, rng: np.random.Generator
) -> FittedModel:
    """Match each group's expected and observed counts, by iterative proportional fitting."""
    dataset, inverse_probabilities = sample_stratified_cases(dataset, rng)
    weights, compiled = inverse_probabilities * dataset.get_case_weights(), model.compiled
    observed = model.group_sizes / model.group_sizes.sum() * weights.sum()
    probabilities, _ = apply_softmax(
        compiled.compute_log_likelihoods(dataset.frame, {}), safe_log(model.group_sizes)
    )
    factors = np.ones(len(observed))
    for _ in range(10):
        expected = factors * (probabilities @ (weights / (factors @ probabilities)))
        factors *= safe_divide(observed, expected, 1.0).clip(0.1, 10)
    intercepts = np.log(factors) + compiled.term_weights.intercepts
    by_group = dict(zip(model.groups, ((intercepts - intercepts.mean()).round(6) + 0.0).tolist()))
    tuning = cast(TuningResult, model.specification.tuning)._replace(intercepts=by_group)
    return replace(model, specification=replace(model.specification, tuning=tuning))
