"""Numbers and labels as strings."""

from collections.abc import Sequence
from math import floor, isnan

import numpy as np

from .arrays import Label

ELLIPSIS = "..."


def format_number(value: float, digits: int = 3, as_integer: bool = False) -> str:
    """Format `value` to `digits` decimals. A non-zero value never rounds to zero."""
    if isnan(value):
        return "n/a"
    # 13 significant digits remove floating-point noise, and the factor rounds half up.
    value = float(f"{value:.13g}") * (1 + 4e-16) + 0.0
    if as_integer and abs(value) < 1e15:
        return f"{value:,.0f}"
    if value and not 10.0**-digits <= abs(value) < 1e9:
        return f"{value:.{max(digits - 2, 0)}e}"
    return f"{value:,.{digits}f}"


def format_probability(value: float, digits: int = 3) -> str:
    """Format `value` to `digits` decimals, or as a bound such as `<0.001` if it is smaller."""
    if 0 < abs(value) < 10.0**-digits * (1 - 1e-13):
        return f"{'<' if value > 0 else '>-'}{10.0**-digits:.{digits}f}"
    return format_number(value, digits)


def format_significant(value: float, digits: int) -> str:
    """Format `value` to `digits` decimals, or more if two significant digits require them."""
    required_digits = 1 - floor(np.log10(abs(value))) if 1e-12 < abs(value) < 1 else 0
    return format_number(value, max(digits, required_digits))


def format_label(value: Label) -> str:
    """Format a label on one line, with control characters escaped."""
    text = ", ".join(map(format_label, value)) if isinstance(value, tuple) else str(value)
    return (
        text
        if text.isprintable()
        else "".join(c if c.isprintable() or c in "\u200c\u200d" else ascii(c)[1:-1] for c in text)
    )


def format_count(count: float, noun: str) -> str:
    """Format a count with its noun, as in "1 column" or "1,200 columns"."""
    return f"1 {noun}" if count == 1 else f"{count:,.10g} {noun}s"


def format_labels(labels: Sequence[Label], truncate: bool) -> str:
    """Join labels with commas. With `truncate`, at most twelve are listed."""
    return ", ".join(
        ELLIPSIS if index is None else format_label(labels[index])
        for index in select_displayed_indices(len(labels), 12, truncate)
    )


def wrap_labels(texts: Sequence[str], width: int) -> list[str]:
    """Join `texts` with commas, into lines of about `width` characters."""
    lines = [texts[0]]
    for text in texts[1:]:
        if len(lines[-1]) + len(text) + 2 > width:
            lines[-1] += ","
            lines.append(text)
        else:
            lines[-1] += f", {text}"
    return lines


def select_displayed_indices(count: int, max_count: int, truncate: bool) -> Sequence[int | None]:
    """Return the indices to display out of `count`, with None for the omitted middle."""
    if not truncate or count <= max_count:
        return range(count)
    edge_count = min(max_count // 2, 10)
    return [*range(edge_count), None, *range(count - edge_count, count)]
