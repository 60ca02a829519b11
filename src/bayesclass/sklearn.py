"""BayesClassifier: bayesclass as a scikit-learn estimator. This module needs scikit-learn."""

from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any, Self

import numpy as np

from ._core.arrays import Array, Floats, Labels
from ._core.encoding import get_indices, to_python_label
from ._core.errors import InputError, format_values
from ._decisions.decision_rule import (
    NO_DECISION,
    Cost,
    Prior,
    build_decision_rule,
    select_decisions,
)
from ._inputs.columns import (
    are_proportions,
    fill_masked_values,
    to_encoded_column,
    to_non_negative_array,
)
from ._inputs.dataframe_adapters import (
    check_materialized,
    get_frame_column_names,
    get_pandas_index,
    get_shared_index,
)
from ._inputs.sources import open_data
from ._models.fitted_model import build_model
from ._models.fitting import fit
from ._models.merging import merge_models
from ._models.model import Model, unwrap_model
from ._models.options import CardOption, CutsOption, FitOptions, JointOption, KindsOption
from ._models.training_data import add_default_bins, read_training_data
from ._prediction import predict
from ._tables.table import Table
from ._tuning.tuner import tune
from .adjust import classify

try:
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data
except ImportError as error:
    raise ImportError("bayesclass.sklearn needs scikit-learn 1.10 or later.") from error


__all__ = ["BayesClassifier"]


class BayesClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Naive or tuned Bayes on arrays, sparse matrices, and frames with strings and NaN.

    Parameters
    ----------
    kinds, cuts, smoothing, joint, shrink
        As in `bayesclass.fit`.
    tune : bool
        Use `bayesclass.tune`, which chooses smoothing, joint and shrink itself.
    card, monotone, blanks
        As in `bayesclass.tune`, which `card` and `monotone` imply.
    prior, cost
        As in `bayesclass.predict`. The cost changes `predict`, never `predict_proba`.
    random_state : int
        The seed for tuning.

    Attributes
    ----------
    model_ : Model
    classes_ : numpy.ndarray

    Examples
    --------
    >>> BayesClassifier().fit([[1.0], [2.0], [8.0], [9.0]], list("aabb")).predict([[3.0]]).tolist()
    ['a']
    """

    def __init__(
        self,
        *,
        kinds: KindsOption = None,
        cuts: CutsOption = None,
        smoothing: float = 1.0,
        joint: JointOption = (),
        shrink: float = 10.0,
        tune: bool = False,
        card: CardOption = None,
        monotone: Mapping[Any, Any] | None = None,
        blanks: bool = True,
        prior: Prior = "observed",
        cost: Cost = None,
        random_state: Any = 0,
    ) -> None:
        self.kinds = kinds
        self.cuts = cuts
        self.smoothing = smoothing
        self.joint = joint
        self.shrink = shrink
        self.tune = tune
        self.card = card
        self.monotone = monotone
        self.blanks = blanks
        self.prior = prior
        self.cost = cost
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None, folds: Any = None) -> Self:
        """Fit to labelled cases, discarding any earlier fit. `folds` is as in `tune`."""
        return self._fit_batch(X, y, sample_weight, None, folds, reset=True)

    def partial_fit(
        self, X: Any, y: Any, classes: Iterable[Any] | None = None, sample_weight: Any = None
    ) -> Self:
        """Add a batch. The first determines the kinds and any tuning; `classes` is optional."""
        return self._fit_batch(
            X, y, sample_weight, classes, None, reset=not hasattr(self, "model_")
        )

    def predict(self, X: Any) -> Array:
        """Return the best class for each case, after any cost."""
        table = self._predict_posterior(X, self.cost)
        decisions = select_decisions(table.values, None)
        if NO_DECISION in decisions:
            classify(table)  # raises InputError, naming the case with zero probability
        return self.classes_[self._get_class_indices()][decisions]

    def predict_proba(self, X: Any) -> Floats:
        """Return P(class|case), in the order of `classes_`."""
        return self._expand_to_classes(self._predict_posterior(X, None).values, 0.0)

    def predict_log_proba(self, X: Any) -> Floats:
        """Return the natural logarithm of `predict_proba`, exact where that underflows."""
        return self._expand_to_classes(self._predict_posterior(X, None).log_values, -np.inf)

    def _fit_batch(
        self, X: Any, y: Any, weights: Any, classes: Any, folds: Any, reset: bool
    ) -> Self:
        """Fit a new model if `reset`, or else merge the batch into `model_`."""
        if y is None:
            raise InputError("BayesClassifier requires y to be passed, but the target y is None.")
        # Raises InputError if the pandas indexes differ.
        get_shared_index(get_pandas_index(X), get_pandas_index(y), get_pandas_index(weights))
        data = self._validate_features(X, reset=reset)
        labels = column_or_1d(y, warn=True)
        if labels.dtype.kind not in "OUTSb":  # the check would sort strings, which is slow
            check_classification_targets(labels)
        groups = to_encoded_column(labels, "y")._replace(declaration="verbatim")
        if weights is not None:
            weights = [weights] * len(labels) if isinstance(weights, Real) else weights
            weights = to_non_negative_array(weights, "sample_weight")
        if reset:  # boosting passes normalized weights; later batches keep this scale
            is_normalized = weights is not None and weights.any() and are_proportions(weights)
            self._weight_scale = np.count_nonzero(weights) / weights.sum() if is_normalized else 1.0
        if self._weight_scale != 1:
            weights = self._weight_scale * (np.ones(len(labels)) if weights is None else weights)
        if reset:
            model = self._fit_first_batch(data, groups, weights, folds)
        else:
            fitted = unwrap_model(self.model_, "partial_fit")
            dataset, specification, *_ = read_training_data(
                data, groups, FitOptions(), weights, like=fitted, allow_proportions=True
            )
            model = Model(
                merge_models(
                    [fitted, build_model(dataset, add_default_bins(dataset, specification))]
                )
            )

        # Each class as the user supplied it, keyed by the model's label for it.
        example_rows = np.full(len(groups.levels), -1)
        example_rows[groups.codes] = np.arange(len(labels))
        batch_classes = labels[example_rows[example_rows >= 0]].tolist()
        class_by_group = {
            to_python_label(label, "y"): label
            for label in (batch_classes if classes is None else list(classes))
        }
        if unlisted_classes := [
            label for label in batch_classes if to_python_label(label, "y") not in class_by_group
        ]:
            raise InputError(
                f"y has {format_values(unlisted_classes)}, which classes does not list. Add it."
            )
        if not reset:
            class_by_group.update(zip(self._get_class_groups(), self.classes_.tolist()))
        self.model_: Model = model
        self.classes_: Array = np.array(
            sorted(class_by_group.values()),
            dtype=None if labels.dtype.kind in "SU" else labels.dtype,
        )
        return self

    def _fit_first_batch(self, data: Any, groups: Any, weights: Any, folds: Any) -> Model:
        options = FitOptions(self.kinds, self.cuts, self.smoothing, self.joint, self.shrink)
        if not (self.tune or self.card is not None or self.monotone):
            return fit(data, groups, weights=weights, **options._asdict())
        options.check_defaults("tune=True")
        return tune(
            data,
            groups,
            kinds=self.kinds,
            cuts=self.cuts,
            weights=weights,
            folds=folds,
            card=self.card,
            monotone=self.monotone,
            blanks=self.blanks,
            rng=self.random_state,
        )

    def _validate_features(self, X: Any, reset: bool) -> Any:
        """Validate `X`. A data frame is not converted, which would discard categorical dtypes."""
        check_materialized(X)
        names = get_frame_column_names(X)
        if reset:
            self._has_column_names = names is not None
            self.__dict__.pop("feature_names_in_", None)
        if names is not None:
            # validate_data rejects a mixture of string and non-string column names.
            if len({isinstance(name, str) for name in names}) == 1:
                validate_data(self, X, reset=reset, skip_check_array=True)
            elif reset:
                self.n_features_in_ = len(names)
            if self._has_column_names:
                return X
            X = np.asarray(X)
        if isinstance(X, list | tuple):
            X = np.array(X, object)  # otherwise numpy casts mixed numbers and strings to strings
        elif isinstance(X, np.ma.MaskedArray):
            X = fill_masked_values(X)
        data = validate_data(
            self, X, reset=reset, dtype=None, accept_sparse=["csr"], ensure_all_finite=False
        )
        if reset or not self._has_column_names:
            return data
        return open_data(data)._replace(names=self.model_.columns)  # match columns by position

    def _get_class_groups(self) -> Labels:
        """Return the model's label for each class."""
        return tuple(to_python_label(label, "y") for label in self.classes_.tolist())

    def _get_class_indices(self) -> list[int]:
        """Return the index in `classes_` of each of the model's groups."""
        return get_indices(self._get_class_groups(), self.model_.groups)

    def _predict_posterior(self, X: Any, cost: Any) -> Table:
        check_is_fitted(self)
        model, classes = self.model_, self._get_class_groups()
        data = self._validate_features(X, reset=False)
        prior: Any = self.prior
        is_label_encoded = classes == tuple(range(len(classes)))
        for option in prior, cost:
            if (
                is_label_encoded
                and isinstance(option, Mapping)
                and option.keys().isdisjoint(classes)
            ):
                raise InputError(
                    f"The classes are {format_values(classes)}, not {format_values(option)}: "
                    "cross_val_predict numbers them, for predict_proba. Give a list there, in "
                    "their sorted order."
                )
        if len(classes) > len(model.groups):  # some classes have had no cases yet
            priors, costs, _ = build_decision_rule(
                classes,
                np.array([model.sizes.get(group, 0.0) for group in classes]),
                prior,
                cost,
                None,
            )
            class_indices = self._get_class_indices()
            prior = dict(zip(model.groups, priors[class_indices]))
            cost = None if costs is None else dict(zip(model.groups, costs[class_indices]))
        return predict(model, data, prior=prior, cost=cost)

    def _expand_to_classes(self, values: Floats, fill_value: float) -> Floats:
        """Return a writable copy of `values`, with a column for every class."""
        expanded = np.full((len(values), len(self.classes_)), fill_value, order="F")
        expanded[:, self._get_class_indices()] = values
        return expanded
