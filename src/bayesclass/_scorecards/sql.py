"""A card's features as SQL expressions for SQLite, DuckDB and PostgreSQL."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from math import isnan

import numpy as np

from .._core.bins import FLOAT64_TOLERANCE
from .._core.encoding import MISSING_LEVEL
from .._core.label_normalization import NUMERIC_MISSING_TOKENS
from .feature_points import BOOLEAN_AS_NUMBER, MISSING_STRINGS, FeaturePoints, format_level


def build_case_expression(feature: FeaturePoints) -> str:
    """Return a CASE expression for a feature's points, which is NULL where they are NaN.

    Each cell is cast to text first, the one conversion that every database supports for any type.
    """
    column = '"' + str(feature.column).replace('"', '""') + '"'
    text = f"CAST({column} AS TEXT)"
    numeric_tokens = () if feature.bins is None else NUMERIC_MISSING_TOKENS
    missing_tokens = _quote_strings(sorted({*MISSING_STRINGS, MISSING_LEVEL, *numeric_tokens}))
    is_missing = f"{column} IS NULL OR LOWER(TRIM({text})) IN ({missing_tokens})"
    if feature.bins is None:
        branches = [*_build_level_branches(feature, text), (is_missing, feature.missing_points)]
        default_points = feature.other_points
    else:
        is_not_numeric = f"LTRIM({text}, '0123456789.+-eE ') <> ''"
        branches = [(is_missing, feature.missing_points), (is_not_numeric, np.nan)]
        for (cut, is_strict), points in zip(feature.bins.edges, feature.points):
            tolerance = f"{'+' if is_strict else '-'} {FLOAT64_TOLERANCE * abs(cut):.3g}"
            comparison = f"{'<=' if is_strict else '<'} {format_level(cut)} {tolerance}"
            branches.append((f"CAST({text} AS DOUBLE PRECISION) {comparison}", points))
        default_points = feature.points[-1]
    lines = [f"  WHEN {condition} THEN {_format_points(points)}" for condition, points in branches]
    return "\n".join(["CASE", *lines, f"  ELSE {_format_points(default_points)}", "END"])


def _build_level_branches(feature: FeaturePoints, text: str) -> Iterator[tuple[str, float]]:
    """Yield (WHEN condition, points): first by exact `text`, then as a canonical number."""
    canonical_number = (
        f"CASE {text} WHEN REPLACE({text}, '.', '') THEN LOWER({text}) "
        f"ELSE RTRIM(RTRIM({text}, '0'), '.') END"
    )
    numbers = feature.index_by_number
    booleans = {
        word: numbers[digit] for word, digit in BOOLEAN_AS_NUMBER.items() if digit in numbers
    }
    for cell, indices in (text, feature.index_by_text), (canonical_number, {**numbers, **booleans}):
        levels_by_points = defaultdict(list)
        for level, index in indices.items():
            levels_by_points[float(feature.points[index])].append(level)
        for points, levels in levels_by_points.items():
            yield f"{cell} IN ({_quote_strings(levels)})", points


def _quote_strings(strings: Iterable[str]) -> str:
    return ", ".join("'" + string.replace("'", "''") + "'" for string in strings)


def _format_points(points: float) -> str:
    return "NULL" if isnan(points) else format_level(float(points))
