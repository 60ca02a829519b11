"""Exception and warning classes, message formatting, and validation of shared parameters."""

import os
import sys
import warnings
from collections.abc import Callable, Iterable
from itertools import islice
from numbers import Real
from typing import Any

import numpy as np

MAX_CELLS = 100_000_000
type Progress = Callable[[Any], Iterable[Any]] | None
# Includes numpy, because the `ignore_float_errors` decorator adds numpy frames to the call stack.
_INTERNAL_PATH_PREFIXES = tuple(
    os.path.dirname(path) + os.sep for path in (os.path.dirname(__file__), np.__file__)
)


class InputError(ValueError):
    """Invalid input. The message gives the value, its location and a suggested fix."""


class DataWarning(UserWarning):
    """The data are valid, but may not be what the caller intended."""


def emit_data_warning(message: str) -> None:
    """Emit a DataWarning attributed to the first stack frame outside this package and numpy."""
    warnings.warn(message, DataWarning, stacklevel=2, skip_file_prefixes=_INTERNAL_PATH_PREFIXES)


def check_cell_count(cell_count: int, table_name: str, suggested_fix: str) -> None:
    """Raise InputError if `cell_count` exceeds `MAX_CELLS`. Call it before allocating the table."""
    if cell_count > MAX_CELLS:
        count_text = f"{cell_count:,}" if cell_count < 10**18 else "at least 1e18"
        raise InputError(
            f"{table_name} would have {count_text} cells; the limit is {MAX_CELLS:,}. "
            f"{suggested_fix}"
        )


def format_value(value: object) -> str:
    """Return `repr(value)` truncated to 80 characters, or the type's name if it is multiline."""
    text = repr(value)
    if "\n" in text:
        return f"this {type(value).__name__}"
    return text if len(text) <= 80 else text[:77] + "..."


def format_values(values: Iterable[object], max_count: int = 6) -> str:
    """Join the first `max_count` formatted values with commas, adding "..." if there are more."""
    texts = [format_value(value) for value in islice(values, max_count + 1)]
    return ", ".join(texts[:max_count]) + (", ..." if len(texts) > max_count else "")


def validate_non_negative(
    value: Any, parameter_name: str, max_value: float = sys.float_info.max
) -> float:
    """Return `value` as a float. Raise InputError unless it is a number in [0, `max_value`]."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= value <= max_value:  # type: ignore[operator]
        bounds = ">= 0" if max_value == sys.float_info.max else f"from 0 to {max_value:g}"
        raise InputError(
            f"{parameter_name} must be a finite number {bounds}, not {format_value(value)}."
        )
    return float(value)


def make_generator(rng: Any) -> np.random.Generator:
    """Return `np.random.default_rng(rng)`. Raise InputError if numpy rejects `rng`."""
    try:
        return np.random.default_rng(rng)
    except TypeError, ValueError:
        raise InputError(
            f"rng must be a seed or a numpy Generator, not {format_value(rng)}."
        ) from None


def wrap_with_progress(steps: Any, progress: Progress) -> Iterable[Any]:
    """Return `progress(steps)`, or an iterator over `steps` if `progress` is None."""
    if progress is not None and not callable(progress):
        raise InputError(
            "progress must wrap an iterable: expected a callable such as tqdm, "
            f"got {format_value(progress)}."
        )
    return (progress or iter)(steps)
