"""Normalization of string labels: whitespace, letter case, missing-value tokens and numbers.

Leading, trailing and repeated whitespace is always ignored. Letter case is ignored only if every
variant is in lower, upper or title case, and the label has at least three letters or is `no`, `y`
or `n`. Labels made of doubled letters or of one repeated letter are case-sensitive identifiers.
So `ill` matches `Ill`, but `AABB` does not match `aabb`, and `mW` does not match `MW`.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from math import isnan

import numpy as np

from .arrays import MAX_EXACT_INTEGER, Floats, Label, Labels
from .encoding import EncodedColumn, cross_tabulate

MAX_ORDINAL_LEVELS = 12  # a string column with at most this many distinct numbers may be ordinal
NUMERIC_MISSING_TOKENS = frozenset(
    ". .. - -- \u2013 \u2014 na n/a n.a. #n/a nan null none <na>".split()  # noqa: SIM905
)

_CASE_INSENSITIVE_SHORT_WORDS = ("no", "y", "n")
_ZERO_WIDTH_DELETIONS = dict.fromkeys(map(ord, "\N{ZERO WIDTH SPACE}\N{ZERO WIDTH NO-BREAK SPACE}"))
_TYPOGRAPHY_TO_ASCII = str.maketrans("\u2212\xa0\u202f\u201c\u201d", '-  ""', "\u200b\ufeff")
_FULL_WIDTH_REGEX = re.compile("[\uff01-\uff5e]+")
_INTERVAL_REGEX = re.compile(r"[(\[]\S+, \S+[)\]]")  # a pandas.cut bin; bounds are float or integer
_NUMBER_REGEX = re.compile(r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?", re.ASCII)
_ZERO_PADDED_REGEX = re.compile(r"0\d")
# A number with an optional comparison operator, currency symbol, digit separators or suffix.
_FORMATTED_NUMBER_REGEX = re.compile(r"[-+<>=~\u2264\u2265$\xa3\u20ac ]*\d[\d.,' ]*[%+*\u20ac]?")
_ALPHANUMERIC_ID_REGEX = re.compile(r"[^\W\d_]+[-.]?\d[\w.-]*|\d[\d.-]*[^\W\d_][\w.-]*")
_REPEATED_LETTERS_REGEX = re.compile(r"(?:(.)\1)+|(.)\2+")


class LiteralText(str):
    """A string that a file explicitly marks as text, so it is always interpreted as a label."""


def normalize_whitespace(label: Label) -> Label:
    """Collapse whitespace, apply Unicode NFC and delete zero-width spaces, recursing into tuples.

    Also drop ".0" from the bounds of an interval, so that "(1.0, 2.0]" equals "(1, 2]".
    """
    if isinstance(label, tuple):
        return tuple(map(normalize_whitespace, label))
    if not isinstance(label, str):
        return label
    if not label.isascii():
        label = unicodedata.normalize("NFC", label).translate(_ZERO_WIDTH_DELETIONS)
    text = " ".join(label.split())
    return (
        re.sub(r"\.0(?=[,)\]])", "", text)
        if text.startswith(("(", "[")) and _INTERVAL_REGEX.fullmatch(text)
        else text
    )


def normalize_typography(text: str) -> str:
    """Replace typographic minus signs, spaces, quotes and full-width characters with ASCII."""
    if text.isascii():
        return text
    text = _FULL_WIDTH_REGEX.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)
    return unicodedata.normalize("NFC", text.translate(_TYPOGRAPHY_TO_ASCII))


def normalize_cell(cell: str) -> str:
    """Normalize the typography and whitespace of a file cell that is not `LiteralText`."""
    return " ".join(normalize_typography(cell).split())


def _fold_case(label: Label) -> Label:
    """Return a comparison key that ignores letter case and redundant whitespace."""
    if isinstance(label, tuple):
        return tuple(map(_fold_case, label))
    return normalize_whitespace(label).casefold() if isinstance(label, str) else label


def _are_case_variants(labels: Sequence[Label]) -> bool:
    """Return whether labels with one `_fold_case` key are equivalent under the module's rules."""
    if isinstance(labels[0], tuple):
        return all(map(_are_case_variants, zip(*labels)))
    texts = set(map(normalize_whitespace, labels))
    if len(texts) == 1:
        return True
    has_standard_case = all(
        text in (text.lower(), text.upper(), text.title(), text.capitalize()) for text in texts
    )
    key = _fold_case(labels[0])
    letters = "".join(filter(str.isalpha, key))
    return (
        has_standard_case
        and (len(letters) >= 3 or key in _CASE_INSENSITIVE_SHORT_WORDS)
        and not _REPEATED_LETTERS_REGEX.fullmatch(letters)
    )


def _group_by_folded_case(labels: Iterable[Label]) -> dict[Label, list[Label]]:
    variants_by_key = defaultdict(list)
    for label in labels:
        variants_by_key[_fold_case(label)].append(label)
    return variants_by_key


def find_case_variants(labels: Sequence[Label]) -> list[list[str]]:
    """Return each set of two or more string labels that differ only in whitespace or case."""
    texts = [label for label in labels if isinstance(label, str)]
    joined = "\0".join(texts)
    if joined.isascii():  # fast path: one pass over all the labels usually rules out variants
        folded = joined.encode().lower().translate(None, b" \t\n\r\v\f")
        if len(set(folded.split(b"\0"))) == len(texts):
            return []
    return [variants for variants in _group_by_folded_case(texts).values() if len(variants) > 1]


def match_labels(labels: Iterable[Label], reference_labels: Collection[Label]) -> list[Label]:
    """Replace each label with its equivalent in `reference_labels`, if there is one.

    An exact match takes precedence over a whitespace variant, and that over a case variant.
    """
    matched = list(labels)
    reference_set = (
        reference_labels if isinstance(reference_labels, dict) else set(reference_labels)
    )
    unmatched = [
        (index, label)
        for index, label in enumerate(matched)
        if isinstance(label, str | tuple) and label not in reference_set
    ]
    variants_by_key = _group_by_folded_case(reference_labels) if unmatched else {}
    for index, label in unmatched:
        if variants := variants_by_key.get(_fold_case(label)):
            whitespace_variants = [
                variant
                for variant in variants
                if normalize_whitespace(variant) == normalize_whitespace(label)
            ]
            if whitespace_variants or _are_case_variants([*variants, label]):
                matched[index] = (whitespace_variants or variants)[0]
    return matched


def align_labels(label_sequences: Iterable[Sequence[Label]]) -> list[Labels]:
    """Replace each label with its equivalent from the earliest sequence that has one.

    Distinct labels within one sequence are never merged.
    """
    seen: dict[Label, None] = {}
    aligned_sequences = []
    for labels in label_sequences:
        used_labels, aligned = set(labels), []
        for label, match in zip(labels, match_labels(labels, seen) if seen else labels):
            aligned.append(label if match in used_labels else match)
            used_labels.add(match)
        seen.update(dict.fromkeys(aligned))
        aligned_sequences.append(tuple(aligned))
    return aligned_sequences


def merge_case_variants(
    column: EncodedColumn, weights: Floats | None, reference_labels: Collection[Label] = ()
) -> EncodedColumn:
    """Merge equivalent levels into the variant in `reference_labels`, or the most frequent one."""
    if reference_labels:
        column = column.rename_levels(match_labels(column.levels, reference_labels))
    if not (variant_sets := find_case_variants(column.levels)):
        return column
    counts = dict(zip(column.levels, cross_tabulate([column], weights)[1:].tolist()))
    canonical_labels = {}
    for variants in variant_sets:
        ranked = sorted(variants, key=lambda label: (-counts[label], label))
        ignore_case = _are_case_variants([label for label in ranked if counts[label]] or ranked)
        for label in ranked:
            if label not in reference_labels:
                canonical_labels[label] = next(
                    variant
                    for variant in ranked
                    if ignore_case or normalize_whitespace(variant) == normalize_whitespace(label)
                )
    return column.rename_levels([canonical_labels.get(level, level) for level in column.levels])


def is_missing_token(label: Label) -> bool:
    """Return whether `label` is `?` or whitespace, which denote a missing value in any column."""
    return isinstance(label, str) and normalize_whitespace(label) in ("", "?")


def is_numeric_missing_token(text: str) -> bool:
    """Return whether `text` denotes a missing value in a numeric column."""
    return is_missing_token(text) or normalize_whitespace(text).lower() in NUMERIC_MISSING_TOKENS


def parse_number(label: Label) -> float | None:
    """Return `label` as a float, NaN for a missing-value token, or None if it is not numeric."""
    if isinstance(label, int | float):
        return float(label)
    if not isinstance(label, str):
        return None
    text = normalize_whitespace(label).replace("\N{MINUS SIGN}", "-")
    if _NUMBER_REGEX.fullmatch(text):
        return float(text)
    return np.nan if is_numeric_missing_token(text) else None


def has_numeric_prefix(levels: Sequence[Label]) -> bool:
    """Return whether any of the first 50 levels starts with a number.

    This is a fast prefilter for `are_numeric_strings`, and rules out most string columns.
    """
    return any(
        _FORMATTED_NUMBER_REGEX.match(str(level).strip().lstrip(".")) for level in levels[:50]
    )


def are_numeric_strings(levels: Sequence[Label], column_name: Label) -> bool:
    """Return whether a string column holds measurements rather than categories or identifiers.

    Missing-value tokens, a repeated header and a minority of malformed cells are tolerated.
    """
    texts = [normalize_whitespace(level) for level in levels if isinstance(level, str)]
    if (
        not texts
        or any(isinstance(level, tuple) for level in levels)
        or any(map(_ZERO_PADDED_REGEX.match, texts))
    ):
        return False
    values = list(map(parse_number, levels))
    numbers = {value for value in values if value is not None and not isnan(value)}
    if any(abs(value) >= MAX_EXACT_INTEGER and value.is_integer() for value in numbers):
        return False  # long identifiers, which could round to the same float
    unparsed = [
        normalize_whitespace(level) for level, value in zip(levels, values) if value is None
    ]
    if not unparsed and len(numbers) <= MAX_ORDINAL_LEVELS:
        missing_tokens = [text for text in texts if is_numeric_missing_token(text)]
        return bool(numbers and missing_tokens) and all(map(is_missing_token, missing_tokens))
    non_numeric = [text for text in unparsed if not _FORMATTED_NUMBER_REGEX.fullmatch(text)]
    has_identifiers = any(
        _ALPHANUMERIC_ID_REGEX.fullmatch(text) and text != str(column_name) for text in non_numeric
    )
    numeric_count = len(numbers) + len(unparsed) - len(non_numeric)
    return (
        not has_identifiers
        and numeric_count > MAX_ORDINAL_LEVELS
        and numeric_count >= 3 * len(non_numeric)
    )
