"""Distribution: the sufficient statistics of some columns, which fit, merge and compile to terms.

Callers wrap these operations in `ignore_float_errors`.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Self

import numpy as np

from .._core.arrays import Floats, Labels
from .._core.encoding import get_indices
from .._inputs.dataset import Dataset
from .._terms.specification import ModelSpecification
from .._terms.term_set import LogLikelihoodChunks, TermSet


@dataclass(frozen=True, eq=False, repr=False)
class Distribution(ABC):
    """A subclass adds its statistics as fields, and lists them in `schema.py`."""

    columns: Labels
    groups: Labels
    specification: ModelSpecification
    observed_weight: Floats  # of the non-missing cells, (groups, columns)

    @classmethod
    @abstractmethod
    def fit_statistics(cls, dataset: Dataset, specification: ModelSpecification) -> Self:
        """Compute the statistics of a dataset that has exactly this distribution's columns."""

    @classmethod
    @abstractmethod
    def merge_statistics(
        cls, parts: list[Self], columns: Labels, groups: Labels, specification: ModelSpecification
    ) -> Self:
        """Combine the statistics of parts, each of which has some of `columns` and `groups`."""

    @abstractmethod
    def compile_terms(self) -> TermSet:
        """Estimate the parameters. Callers use the cached `term_set`."""

    @cached_property
    def term_set(self) -> Any:
        return self.compile_terms()

    @property
    def base_fields(self) -> tuple[Labels, Labels, ModelSpecification, Floats]:
        """The leading constructor arguments of every Distribution and every TermSet."""
        return self.columns, self.groups, self.specification, self.observed_weight

    def get_statistics(self) -> list[Any]:
        """Return the values of the fields from `observed_weight` on."""
        return [getattr(self, field.name) for field in fields(self)[3:]]

    def iter_leave_one_out_scores(self, dataset: Dataset) -> LogLikelihoodChunks:
        """Yield each training case's log-likelihoods with its weight removed from the statistics.

        NaN means that there is no closed form, and the caller refits without that case.
        """
        case_count = dataset.frame.row_count
        yield slice(0, case_count), np.full((len(self.groups), case_count), np.nan)

    def is_consistent(self) -> bool:
        """Return whether loaded statistics, whose shapes are valid, could have come from data."""
        return True


def align_statistic[D: Distribution](
    get_statistic: Callable[[D], Floats], parts: Sequence[D], columns: Labels, groups: Labels
) -> Floats:
    """Stack one statistic of each part as (parts, groups, columns), with zero where absent."""
    stacked = np.zeros((len(parts), len(groups), len(columns)))
    for aligned, part in zip(stacked, parts):
        if part.columns == columns and part.groups == groups:
            aligned[:] = get_statistic(part)
        else:
            cells = np.ix_(get_indices(groups, part.groups), get_indices(columns, part.columns))
            aligned[cells] = get_statistic(part)
    return stacked
