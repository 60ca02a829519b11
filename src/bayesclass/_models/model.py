"""Model: the public, immutable interface to a FittedModel."""

from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from .._core.arrays import Label, Labels
from .._core.errors import InputError
from .._rendering.grids import Grid, Printable
from .._rendering.model_formatting import build_model_grids
from .._tables.table import Table, wrap_table
from .._terms.specification import TermType
from .fitted_model import FittedModel


@dataclass(frozen=True, eq=False, repr=False)
class Model(Printable):
    """The result of `fit` or `tune`: immutable tables of parameters, which it prints.

    Examples
    --------
    >>> model = fit({"sign": ["u", "u", "v", "v"]}, ["a", "a", "b", "b"])
    >>> model.kinds, model.sizes
    ({'sign': 'categorical'}, {'a': 2.0, 'b': 2.0})
    >>> model.tables["sign"]["u"]
    {'a': 0.75, 'b': 0.25}
    """

    _fitted: FittedModel

    @property
    def groups(self) -> Labels:
        """The group (class) labels, sorted."""
        return self._fitted.groups

    @property
    def columns(self) -> Labels:
        """The columns (features) of the training data."""
        return self._fitted.specification.columns

    @property
    def kinds(self) -> dict[Label, str]:
        """Each column's kind."""
        return {
            column: kind or "categorical"
            for column, kind in self._fitted.specification.kind_by_column.items()
        }

    @property
    def sizes(self) -> dict[Label, float]:
        """Each group's weighted number of training cases."""
        return dict(zip(self.groups, self._fitted.group_sizes.tolist()))

    @property
    def settings(self) -> dict[str, Any]:
        """The hyperparameters, the joint blocks or interactions, and the cuts."""
        specification = self._fitted.specification
        hyperparameters = specification.hyperparameters
        terms = specification.tuning.terms if specification.tuning else ()
        multivariate = (term.columns for term in terms if term.type is not TermType.MAIN_EFFECT)
        return {
            "smoothing": hyperparameters.smoothing,
            "joint": specification.joint or tuple(dict.fromkeys(multivariate)),
            "shrink": hyperparameters.shrink,
            "gaussian_shrink": hyperparameters.gaussian_shrink,
            "pooling": hyperparameters.pooling,
            "kernel_shrink": hyperparameters.kernel_shrink,
            "temperature": hyperparameters.temperature,
            "cuts": {
                column: list(bins.cuts) for column, bins in specification.encoding.bins.items()
            },
        }

    @property
    def tables(self) -> dict[Label, Table]:
        """The parameters of each column, and of each multivariate term by its tuple of columns."""
        model = self._fitted.compiled
        return {x.name: wrap_table(model.build_tables([x])[0]) for x in model.list_tables()}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Model) and self._get_state() == other._get_state()

    def __hash__(self) -> int:
        return hash((self.groups, self.columns))

    def _get_state(self) -> list[Any]:
        statistics = chain.from_iterable(x.get_statistics() for x in self._fitted.distributions)
        return [
            self.sizes,
            self._fitted.specification,
            *(x.tolist() if isinstance(x, np.ndarray) else x for x in statistics),
        ]

    def _build_grids(self, digits: int, truncate: bool) -> list[Grid]:
        return build_model_grids(self._fitted.compiled, digits, truncate)


def unwrap_model(model: Any, function_name: str) -> FittedModel:
    """Return the contents of a user's Model, or raise InputError for anything else."""
    if not isinstance(model, Model):
        raise InputError(
            f"{function_name} takes a Model from fit or tune, not {type(model).__name__}. "
            "For a pattern table, use posterior and classify."
        )
    return model._fitted
