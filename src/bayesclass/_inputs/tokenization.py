"""Conversion of columns of strings, token lists or count dicts to bags of words.

A token is two or more word characters, as in scikit-learn's CountVectorizer. If script-aware,
combining marks are part of their token, and unsegmented scripts (those written without spaces)
yield character unigrams and bigrams.

Large batches are split into segments at the byte level, which is exact for ASCII, and numpy
factorizes the segments. The regular expression then runs only once per distinct segment.
"""

import itertools
import re
import sys
import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain, pairwise
from typing import Any

import numpy as np

from .._core.arrays import Array, Floats, Label, make_chunk_slices, sum_by_code
from .._core.encoding import EncodedColumn, convert_integral_floats, encode_objects, to_python_label
from .._core.errors import InputError, format_value
from .._core.hashing import factorize_rows
from .columns import to_non_negative_array

type TextColumns = Mapping[Label, bool]  # the `is_script_aware` option of each text column

_MIN_VECTORIZED_TEXTS, _TEXTS_PER_BATCH = 30, 50_000
# Lowercases ASCII word characters, maps other ASCII to a space, and keeps non-ASCII bytes.
_BYTE_TRANSLATION = bytes(
    byte if byte > 127 else ord(chr(byte).lower()) if re.match(r"\w", chr(byte)) else ord(" ")
    for byte in range(256)
)
# The only letter whose lowercase form depends on its context.
_CAPITAL_SIGMA = "\N{GREEK CAPITAL LETTER SIGMA}".encode()
_LOW_BYTE_MASKS = np.array([256**byte_count - 1 for byte_count in range(9)], np.uint64)
_TOKEN_REGEX = re.compile(r"\w\w+")
# Inclusive code point ranges of Thai and Lao, Myanmar, Khmer, kana, and CJK ideographs.
_UNSEGMENTED_RANGES = (
    *((0xE00, 0xEFF), (0x1000, 0x109F), (0x1780, 0x17FF), (0x3005, 0x30FF), (0x31F0, 0x31FF)),
    *((0x3400, 0x4DBF), (0x4E00, 0x9FFF), (0xF900, 0xFAFF), (0xFF66, 0xFF9F), (0x20000, 0x3347F)),
)
_UNSEGMENTED_LETTER, _COMBINING_MARK = 1, 2
_PRETOKENIZED_TYPES = Mapping, list, tuple, np.ndarray


@dataclass(frozen=True, slots=True, eq=False)
class TokenCounts:
    """A document-term matrix in CSR format: case i has entries `offsets[i]:offsets[i + 1]`."""

    offsets: Array
    codes: Array  # each entry's index in `vocabulary`; a case may have duplicate codes
    counts: Floats | None = None  # each entry's number of occurrences; None means 1 for all
    vocabulary: Sequence[str] = ()

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, rows: Array | slice) -> TokenCounts:
        starts, lengths = self.offsets[:-1][rows], self.get_lengths()[rows]
        offsets = np.append(0, lengths.cumsum())
        entries = np.arange(offsets[-1]) + (starts - offsets[:-1]).repeat(lengths)
        return TokenCounts(
            offsets=offsets,
            codes=self.codes[entries],
            counts=None if self.counts is None else self.counts[entries],
            vocabulary=self.vocabulary,
        )

    def get_lengths(self) -> Array:
        """Return the number of entries of each case."""
        return np.diff(self.offsets)

    def sum_token_scores(self, token_scores: Floats) -> Floats:
        """Return this matrix times `token_scores`, (vocabulary, k), with shape (cases, k)."""
        sums = np.zeros((len(self), token_scores.shape[1]))
        nonempty_rows = np.flatnonzero(self.get_lengths())
        row_width = token_scores.shape[1] * len(self.codes) // (4 * len(nonempty_rows) + 1)
        for row_slice in make_chunk_slices(len(nonempty_rows), row_width, min_rows=16):
            starts = self.offsets[nonempty_rows[row_slice]]
            entries = slice(starts[0], self.offsets[nonempty_rows[row_slice.stop - 1] + 1])
            entry_scores = token_scores.take(self.codes[entries], axis=0)
            if self.counts is not None:
                entry_scores *= self.counts[entries, None]
            sums[nonempty_rows[row_slice]] = np.add.reduceat(entry_scores, starts - starts[0])
        return sums

    def sum_duplicates(self) -> tuple[Array, Array, Floats]:
        """Return (rows, codes, counts) in COO format, with duplicate entries summed."""
        stride = len(self.vocabulary) + 1
        rows = np.arange(len(self)).repeat(self.get_lengths())
        flat_indices, inverse_indices = np.unique(rows * stride + self.codes, return_inverse=True)
        return (
            flat_indices // stride,
            flat_indices % stride,
            sum_by_code(inverse_indices, self.counts),
        )


def to_token_counts(values: Any, error_context: str, is_script_aware: bool) -> TokenCounts:
    """Convert a column of strings, token lists or count dicts. A missing value has no tokens."""
    if isinstance(values, TokenCounts):
        return values
    if isinstance(values, EncodedColumn):
        return to_token_counts([*values.levels, None], error_context, is_script_aware)[values.codes]
    for method_name in "to_pylist", "to_list", "tolist":
        if hasattr(values, method_name):
            values = getattr(values, method_name)()
            break
    if set(map(type, values)) <= {str}:
        return _tokenize_texts(values, is_script_aware)
    cells = [
        cell if isinstance(cell, _PRETOKENIZED_TYPES) else _convert_to_text(cell, error_context)
        for cell in values
    ]
    text_rows = [row for row, cell in enumerate(cells) if isinstance(cell, str)]
    tokens = _tokenize_texts([cells[row] for row in text_rows], is_script_aware)
    if len(text_rows) == len(cells):
        return tokens
    for row, codes in zip(text_rows, np.split(tokens.codes, tokens.offsets[1:])):
        cells[row] = [tokens.vocabulary[code] for code in codes]
    return _encode_pretokenized(cells, error_context)


def _tokenize_texts(texts: Sequence[Any], is_script_aware: bool) -> TokenCounts:
    """Tokenize `texts` in batches that share one vocabulary."""
    code_by_token: dict[str, int] = defaultdict(itertools.count().__next__)
    offsets, codes = [np.zeros(1, np.intp)], [np.empty(0, np.int32)]
    for start in range(0, len(texts), _TEXTS_PER_BATCH):
        batch, ngrams = texts[start : start + _TEXTS_PER_BATCH], None
        non_ascii = "".join(text for text in batch if not text.isascii())
        if (
            is_script_aware
            and non_ascii
            and _UNSEGMENTED_LETTER in _get_character_classes().take(_to_code_points(non_ascii))
        ):
            ngrams, batch = _extract_character_ngrams(batch, code_by_token)
        tokens = (
            _tokenize_with_regex if len(batch) < _MIN_VECTORIZED_TEXTS else _tokenize_vectorized
        )(batch, code_by_token, is_script_aware)
        if ngrams is not None:
            insertion_indices = tokens.offsets[1:].repeat(ngrams.get_lengths())
            tokens = TokenCounts(
                offsets=tokens.offsets + ngrams.offsets,
                codes=np.insert(tokens.codes, insertion_indices, ngrams.codes),
            )
        offsets.append(tokens.offsets[1:] + offsets[-1][-1])
        codes.append(tokens.codes)
    return TokenCounts(np.concatenate(offsets), np.concatenate(codes), None, list(code_by_token))


def _tokenize_with_regex(
    texts: Sequence[str], code_by_token: dict[str, int], is_script_aware: bool
) -> TokenCounts:
    """Tokenize one text at a time, adding new tokens to the defaultdict `code_by_token`.

    The codes of the result refer to `code_by_token`; its own `vocabulary` is empty.
    """
    offsets = [0]
    codes: list[int] = []
    for text in map(str.lower, texts):
        if text.isascii() or not is_script_aware:
            tokens = _TOKEN_REGEX.findall(text)
        else:
            text = text.replace("i\u0307", "i ")  # this mark is an artifact of lowercasing U+0130
            tokens = _get_token_regex_with_marks().findall(unicodedata.normalize("NFC", text))
        codes += map(code_by_token.__getitem__, tokens)
        offsets.append(len(codes))
    return TokenCounts(np.array(offsets), np.array(codes, np.int32))


def _tokenize_vectorized(
    texts: Sequence[str], code_by_token: dict[str, int], is_script_aware: bool
) -> TokenCounts:
    """Tokenize like `_tokenize_with_regex`, but apply it only to the distinct segments.

    A segment is a maximal sequence of two or more bytes that are word characters or non-ASCII.
    """
    encoded = _encode_utf8(texts)
    joined = b" ".join([b"", *encoded, b" " * 16])  # padded for `_compute_segment_keys`
    if not joined.isascii() and _CAPITAL_SIGMA in joined:
        encoded = _encode_utf8([text.lower() for text in texts])
        joined = b" ".join([b"", *encoded, b" " * 16])
    buffer = joined.translate(_BYTE_TRANSLATION)
    is_word_byte = np.frombuffer(buffer, np.uint8) != ord(" ")
    starts, ends = (np.flatnonzero(is_word_byte[1:] != is_word_byte[:-1]) + 1).reshape(-1, 2).T
    kept_indices = np.flatnonzero(ends - starts > 1)
    starts, ends = starts.take(kept_indices), ends.take(kept_indices)
    segment_codes, representatives = factorize_rows(_compute_segment_keys(buffer, starts, ends))
    distinct_segments = [
        buffer[start:end].decode()
        for start, end in zip(starts[representatives].tolist(), ends[representatives].tolist())
    ]
    tokens = _tokenize_with_regex(distinct_segments, code_by_token, is_script_aware)[segment_codes]
    text_ends = (np.fromiter(map(len, encoded), np.intp, len(texts)) + 1).cumsum()
    return replace(tokens, offsets=tokens.offsets[np.append(0, starts.searchsorted(text_ends))])


@cache
def _get_character_classes() -> Array:
    """Return the class of each code point: `_UNSEGMENTED_LETTER`, `_COMBINING_MARK` or 0."""
    classes = np.zeros(sys.maxunicode + 1, np.uint8)
    for low, high in _UNSEGMENTED_RANGES:
        classes[low : high + 1] = low > 0x3100 or [chr(x).isalpha() for x in range(low, high + 1)]
    candidates = chain(range(0x300, 0x3100), range(0xA600, 0xAC00), range(0x10000, 0x12000))
    classes[[x for x in candidates if unicodedata.category(chr(x)) in ("Mn", "Mc")]] = (
        _COMBINING_MARK
    )
    return classes


@cache
def _get_token_regex_with_marks() -> re.Pattern[str]:
    """Return a variant of `_TOKEN_REGEX` that allows combining marks after the first character."""
    marks = "".join(map(chr, np.flatnonzero(_get_character_classes() == _COMBINING_MARK).tolist()))
    return re.compile(rf"\w[\w{marks}]+")


def _to_code_points(text: str) -> Array:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


def _extract_character_ngrams(
    texts: Sequence[str], code_by_token: dict[str, int]
) -> tuple[TokenCounts, list[str]]:
    """Return the character unigrams and bigrams of unsegmented scripts, and the remaining texts.

    A character is a letter with up to two combining marks. In the remaining texts, the extracted
    characters are replaced with spaces. New tokens are added to `code_by_token`.
    """
    texts = [unicodedata.normalize("NFC", text) for text in texts]
    joined = " ".join([*texts, " "])
    code_points = _to_code_points(joined).copy()
    classes = _get_character_classes().take(code_points)
    starts = np.flatnonzero(classes == _UNSEGMENTED_LETTER)
    unigram_keys, ends = code_points[starts].astype(np.uint64), starts + 1
    for shift in 21, 42:  # a code point has 21 bits, so a 64-bit key holds three
        marked = np.flatnonzero(classes[ends] == _COMBINING_MARK)
        unigram_keys[marked] |= code_points[ends[marked]].astype(np.uint64) << shift
        code_points[ends[marked]] = ord(" ")
        ends[marked] += 1
    code_points[starts] = ord(" ")

    def encode_ngrams(keys: Array, starts: Array, ends: Array) -> Array:
        """Return the token code of each `joined[start:end]`, with one lookup per distinct key."""
        key_codes, representatives = factorize_rows(keys[:, None])
        token_codes = [
            code_by_token[joined[start:end]]
            for start, end in zip(starts[representatives].tolist(), ends[representatives].tolist())
        ]
        return np.array(token_codes, np.int32).take(key_codes)

    # For each character: its unigram, and the bigram that starts at it (-1 if there is none).
    codes = np.full((len(starts), 2), -1, np.int32)
    codes[:, 0] = encode_ngrams(unigram_keys, starts, ends)
    bigram_indices = np.flatnonzero(ends[:-1] == starts[1:])
    bigram_keys = (
        codes[bigram_indices, 0].astype(np.int64) * len(code_by_token)
        + codes[bigram_indices + 1, 0]
    )
    codes[bigram_indices, 1] = encode_ngrams(
        bigram_keys, starts[bigram_indices], ends[bigram_indices + 1]
    )
    text_offsets = np.cumsum([0, *(len(text) + 1 for text in texts)])
    unigram_offsets = starts.searchsorted(text_offsets)
    ngrams = TokenCounts(
        unigram_offsets + bigram_indices.searchsorted(unigram_offsets), codes[codes >= 0]
    )
    return ngrams, [
        code_points.tobytes().decode("utf-32-le", "surrogatepass")[start:end]
        for start, end in pairwise(text_offsets.tolist())
    ]


def _convert_to_text(cell: Any, error_context: str) -> str:
    """Convert a scalar to a string, because spreadsheets parse a text such as "42" as a number."""
    value = to_python_label(cell, error_context)
    return "" if value is None else str(convert_integral_floats([value])[0])


def _encode_pretokenized(documents: Sequence[Any], error_context: str) -> TokenCounts:
    """Encode token lists and count dicts, without splitting or lowercasing their tokens."""
    lengths, counts = np.array(list(map(len, documents)), np.intp), None
    column = encode_objects(list(chain.from_iterable(documents)), error_context)
    if invalid_tokens := [token for token in column.levels if not isinstance(token, str)]:
        raise InputError(
            f"{error_context}: the token {format_value(invalid_tokens[0])} is not a string. "
            "Convert the tokens to strings."
        )
    is_kept = column.codes >= 0
    if any(isinstance(document, Mapping) for document in documents):
        counts_by_document = (
            document.values() if isinstance(document, Mapping) else [1] * len(document)
            for document in documents
        )
        counts = to_non_negative_array(
            list(chain.from_iterable(counts_by_document)), f"{error_context}, token counts"
        )
        if counts.max(initial=0) > 1e100:
            raise InputError(
                f"{error_context}: {counts.max():g} is not a count; expected 0 to 1e100."
            )
        is_kept &= counts > 0
        counts = counts[is_kept]
    return TokenCounts(
        offsets=np.append(0, is_kept.cumsum())[np.append(0, lengths.cumsum())],
        codes=column.codes[is_kept].astype(np.int32),
        counts=counts,
        vocabulary=column.levels,
    )


def _encode_utf8(texts: Sequence[str]) -> list[bytes]:
    try:
        return list(map(str.encode, texts))
    except UnicodeEncodeError:  # a lone surrogate, which cannot be part of a token
        return [text.encode(errors="replace") for text in texts]


def _compute_segment_keys(buffer: bytes, starts: Array, ends: Array) -> Array:
    """Return uint64 keys, (segments, 1), that are equal only where `buffer[start:end]` is equal.

    A segment of up to eight bytes is its own key. A longer one is factorized, and its code is
    stored above a low byte of 0 (9 to 16 bytes) or 1 (more), with which no segment starts.
    """
    windows = np.ndarray(len(buffer) - 7, "<u8", buffer, strides=(1,))  # 8 bytes at every offset
    lengths = ends - starts
    keys: Array = windows[starts] & _LOW_BYTE_MASKS.take(lengths, mode="clip")
    medium_indices = np.flatnonzero((lengths > 8) & (lengths <= 16))
    suffixes = windows[starts[medium_indices] + 8] & _LOW_BYTE_MASKS.take(
        lengths[medium_indices] - 8
    )
    keys[medium_indices] = (
        factorize_rows(np.column_stack([keys[medium_indices], suffixes]))[0].astype(np.uint64) << 8
    )
    long_indices = np.flatnonzero(lengths > 16)
    code_by_segment: dict[bytes, int] = {}
    long_codes = [
        code_by_segment.setdefault(buffer[start:end], len(code_by_segment))
        for start, end in zip(starts[long_indices].tolist(), ends[long_indices].tolist())
    ]
    keys[long_indices] = np.array(long_codes, np.uint64) << 8 | 1
    return keys[:, None]
