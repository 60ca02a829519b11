"""FittedModel: a specification with the sufficient statistics of some cases."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._core.arrays import Floats, Label, Labels, ignore_float_errors
from .._core.encoding import get_indices
from .._core.errors import InputError, check_cell_count, format_values
from .._distributions.categorical import CategoricalDistribution
from .._distributions.distribution import Distribution
from .._distributions.schema import assign_distributions
from .._inputs.dataset import Dataset
from .._terms.additive_model import AdditiveModel
from .._terms.specification import ModelSpecification


@dataclass(frozen=True, eq=False, repr=False)
class FittedModel:
    """The form in which a model is merged and saved. Evaluation reads `compiled`."""

    groups: Labels  # sorted
    group_sizes: Floats
    specification: ModelSpecification
    empty_columns: Labels  # those with no observed value, which are in no distribution
    distributions: tuple[Distribution, ...]

    @cached_property
    @ignore_float_errors
    def compiled(self) -> AdditiveModel:
        return AdditiveModel(
            self.groups,
            self.group_sizes,
            self.specification,
            self.empty_columns,
            term_sets=tuple(distribution.term_set for distribution in self.distributions),
        )

    @cached_property
    def levels(self) -> dict[Label, dict[Label, int]]:
        """The code of each observed level, for each categorical or binned column."""
        return {
            encoder.column: encoder.code_by_level
            for distribution in self.distributions
            if isinstance(distribution, CategoricalDistribution)
            for encoder in distribution.encoders
        }


@ignore_float_errors
def build_model(dataset: Dataset, specification: ModelSpecification) -> FittedModel:
    """Fit each distribution's statistics."""
    groups, frame = dataset.get_group_labels(), dataset.frame
    missing_level_columns = specification.encoding.missing_level_columns
    empty_columns = tuple(
        column
        for column in frame.find_empty_columns()
        if not (column in missing_level_columns and frame.get_presence_mask(column).any())
    )
    check_model_groups(groups, specification)
    distributions = tuple(
        distribution.fit_statistics(dataset.select_columns(columns), specification)
        for distribution, columns in assign_distributions(specification, set(empty_columns))
    )
    return FittedModel(
        groups, dataset.compute_group_sizes(), specification, empty_columns, distributions
    )


@ignore_float_errors
def merge_statistics(
    parts: Sequence[FittedModel], groups: Labels, specification: ModelSpecification
) -> FittedModel:
    """Merge models that are already known to be compatible with `specification`."""
    check_model_groups(groups, specification)
    sizes = np.zeros(len(groups))
    for part in parts:
        sizes[get_indices(groups, part.groups)] += part.group_sizes
    empty = set(parts[0].empty_columns).intersection(*(part.empty_columns for part in parts))
    candidates, distributions = [x for part in parts for x in part.distributions], []
    for distribution, columns in assign_distributions(specification, empty):
        column_set = set(columns)
        matching = [x for x in candidates if type(x) is distribution and x.columns[0] in column_set]
        distributions.append(
            distribution.merge_statistics(matching, columns, groups, specification)
        )
    return FittedModel(
        groups,
        sizes,
        specification,
        empty_columns=tuple(x for x in specification.columns if x in empty) if empty else (),
        distributions=tuple(distributions),
    )


def check_model_groups(groups: Labels, specification: ModelSpecification) -> None:
    """Raise InputError if there are too many groups for `monotone`, or for the size limit."""
    if specification.monotone and len({*groups, *specification.monotone.values()}) > 2:
        raise InputError(
            f"monotone is for two groups, and there are {format_values(groups)}. Tune again."
        )
    check_cell_count(
        len(groups) * len(specification.columns), "The parameters", "Use fewer groups or columns."
    )
