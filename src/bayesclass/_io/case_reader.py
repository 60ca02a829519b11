"""read_cases: parse lines that each contain a group and a sign pattern."""

import re
from collections import defaultdict

from .._core.encoding import EncodedColumn, encode_objects
from .._core.errors import InputError, format_value, format_values
from .._core.label_normalization import merge_case_variants, normalize_typography
from .._core.sign_patterns import is_sign_pattern
from .._tables.table import File
from .text_parsing import (
    DELIMITERS,
    check_sign_pattern,
    diagnose_cell,
    is_blank_line,
    make_line_error,
    read_text,
    split_cells,
)

# A sign pattern with a typo. It is matched after runs of signs are shortened to two.
_MISTYPED_SIGNS = re.compile(r"[-+]\S{0,5}|\S[-+]{2}|[^\W\d_][-+]")
# The fast path for machine-written lines: a one-word group, one delimiter and a pattern.
_SIMPLE_CASE = re.compile(r"(\w+)[ ,;\t]([-+?]+)")


def read_cases(
    source: File, *, encoding: str = "utf-8-sig", match_case: bool = False
) -> tuple[list[str], list[str]]:
    """Read labeled cases: on each line a group and a sign pattern, in either order.

    Parameters
    ----------
    source : path, open text file, or string that contains a line break
        Tabs, commas, semicolons or spaces separate the two fields. Titles and a header are skipped.
    encoding : str
        The file's encoding, if `source` is a path.
    match_case : bool
        Whether group names are case-sensitive. By default `Italian`, `italian` and `ITALIAN` are
        one group.

    Returns
    -------
    patterns, groups : list of str
        One element per case, in input order.

    Examples
    --------
    >>> read_cases('''Group, Pattern
    ... Italian, ++
    ... New Zealand, +-''')
    (['++', '+-'], ['Italian', 'New Zealand'])
    """
    lines = normalize_typography(read_text(source, encoding)).split("\n")
    case_by_line = {line: _parse_case(line) for line in set(lines)}  # parse duplicate lines once
    body_start = next((index for index, line in enumerate(lines) if case_by_line[line]), len(lines))
    cases = list(filter(None, map(case_by_line.__getitem__, lines)))
    patterns, groups = [pattern for pattern, _ in cases], [group for _, group in cases]
    for line in dict.fromkeys(lines[body_start:]):
        if (case := case_by_line[line]) and len(case[0]) != len(patterns[0]):
            check_sign_pattern(case[0], patterns[0], lines.index(line, body_start) + 1, line)
        elif not (case or is_blank_line(line)):
            raise make_line_error(lines.index(line, body_start) + 1, line, _diagnose_line(line))
    encoded_groups = encode_objects(groups, "groups")
    _check_preamble(lines[:body_start], {group.casefold() for group in encoded_groups.levels})
    if len(encoded_groups.levels) == len(groups) > 1 and (case_id := _find_case_id(groups)):
        raise make_line_error(
            body_start + 1,
            lines[body_start],
            f"the cases seem to be numbered: {format_value(case_id)} is an extra field. Remove it",
        )
    return patterns, groups if match_case else _normalize_group_names(encoded_groups, groups)


def _split_fields(line: str) -> list[str]:
    """Split a line at the delimiter that isolates a sign pattern in the fewest fields."""
    splits = [split_cells(line, delimiter) for delimiter in DELIMITERS if delimiter in line]
    if splits_with_pattern := [
        fields for fields in splits if any(is_sign_pattern(x) or diagnose_cell(x) for x in fields)
    ]:
        return min(splits_with_pattern, key=len)
    if len(tab_separated_fields := split_cells(line, "\t")) > 1:
        return tab_separated_fields
    words = split_cells(line.strip(DELIMITERS + " "), " ")
    if len(words) > 2 and is_sign_pattern(words[-1]) and not is_sign_pattern(words[-2]):
        return [" ".join(words[:-1]), words[-1]]
    if len(words) > 2 and is_sign_pattern(words[0]) and not is_sign_pattern(words[1]):
        return [words[0], " ".join(words[1:])]
    return words


def _parse_case(line: str) -> tuple[str, str] | None:
    """Return a line's (pattern, group), or None if the line is not a valid case."""
    if match := _SIMPLE_CASE.fullmatch(line):
        return match[2], match[1]
    fields = _split_fields(line)
    if len(fields) != 2 or line.count('"') % 2 or any(map(diagnose_cell, fields)):
        return None
    group, pattern = sorted(fields, key=is_sign_pattern)
    has_one_pattern = is_sign_pattern(pattern) and not is_sign_pattern(group)
    return (
        (pattern, group)
        if has_one_pattern and not _find_extra_field(line, group, pattern)
        else None
    )


def _find_extra_field(line: str, group: str, pattern: str) -> str | None:
    """Return any comment marker or second pattern that was parsed as part of an unquoted group."""
    if group.startswith("#") and line.lstrip().startswith("#"):
        return "#"
    if '"' in line or any(delimiter in line.replace(group, "") for delimiter in DELIMITERS):
        return None
    return next((x for x in group.split() if is_sign_pattern(x) and len(x) == len(pattern)), None)


def _find_case_id(groups: list[str]) -> str | None:
    """Return the first case's ID if every group starts with a unique word that contains a digit."""
    prefixes = [group.partition(" ")[0] for group in groups if " " in group]
    are_ids = len(set(prefixes)) == len(groups) and all(re.search(r"\d", x) for x in prefixes)
    return prefixes[0] if are_ids else None


def _check_preamble(lines: list[str], casefolded_groups: set[str]) -> None:
    """Raise InputError if a line above the first case is a malformed case, or there is no case."""
    numbered_lines = [
        (number, line) for number, line in enumerate(lines, 1) if not is_blank_line(line)
    ]
    for line_number, line in numbered_lines:
        has_empty_field = line[0] in DELIMITERS or line.rstrip()[-1] in DELIMITERS
        is_incomplete_case = has_empty_field and line_number == len(lines) and _has_one_field(line)
        if is_incomplete_case or _is_malformed_case(line, casefolded_groups):
            raise make_line_error(line_number, line, _diagnose_line(line))
    if not casefolded_groups:
        message = "No cases were found in source. Expected lines such as 'Italian ++'."
        if numbered_lines:
            line_number, line = numbered_lines[-1]
            message += f" {make_line_error(line_number, line, _diagnose_line(line))}"
        raise InputError(message)


def _has_one_field(line: str) -> bool:
    return all(len(split_cells(line, delimiter)) <= 1 for delimiter in DELIMITERS)


def _is_mistyped_pattern(field: str) -> bool:
    """Return whether a field is a sign pattern except for a few characters, such as `+x`."""
    shortened = re.sub(r"[-+]{3,}", "++", field)
    return (
        bool(_MISTYPED_SIGNS.fullmatch(shortened))
        and not field.startswith("+/-")
        and len(shortened.strip("+-")) <= 2
    )


def _is_malformed_case(line: str, casefolded_groups: set[str]) -> bool:
    """Return whether a line above the first case resembles a case, and not a title or a header."""
    if len(line.strip()) > 8 and not line.strip("-=_* "):  # a horizontal rule
        return False
    for delimiter in DELIMITERS + " ":
        fields = split_cells(line.replace('"', ""), delimiter)
        end_fields = fields[:1] + fields[-1:]
        if any(
            is_sign_pattern(field) or diagnose_cell(field) or _is_mistyped_pattern(field)
            for field in end_fields
        ):
            return True
        if len(fields) <= 2 and any(field.casefold() in casefolded_groups for field in fields):
            return True
    return False


def _diagnose_line(line: str) -> str:
    """Return the reason why a line is not a valid case."""
    fields = _split_fields(line)
    if cause := next(filter(None, map(diagnose_cell, fields)), None):
        return cause
    if line.count('"') % 2:
        return "a quotation mark is not closed"
    if _has_one_field(line) and (len(fields) == 1 or line.strip() != line.strip(DELIMITERS + " ")):
        return "expected a group and a pattern; got only one field"
    if not any(map(is_sign_pattern, fields)):
        return "the line contains no pattern of + and - signs. Correct or remove it"
    if len(fields) == 2:
        group, pattern = sorted(fields, key=is_sign_pattern)
        if extra_field := _find_extra_field(line, group, pattern):
            return (
                f"{format_value(extra_field)} is an extra field. Write one case per line, without "
                "comments"
            )
    return "expected exactly two fields: a group name, and a pattern without spaces"


def _normalize_group_names(encoded_groups: EncodedColumn, groups: list[str]) -> list[str]:
    """Replace each group by its most frequent case variant. Raise if near-duplicates remain."""
    merged_groups = merge_case_variants(encoded_groups, None)
    variants_by_key = defaultdict(list)
    for group in merged_groups.levels:
        variants_by_key[group.casefold().rstrip(".,;")].append(group)
    for variants in variants_by_key.values():
        if len(variants) > 1:
            raise InputError(
                f"The groups {format_values(variants)} differ only in letter case or trailing "
                "punctuation, which may be significant. Use one spelling, or pass match_case=True "
                "to keep them distinct."
            )
    return (
        groups
        if len(merged_groups.levels) == len(encoded_groups.levels)
        else list(map(merged_groups.levels.__getitem__, merged_groups.codes.tolist()))
    )
