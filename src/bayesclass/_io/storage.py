"""save and load: strict, versioned JSON. docs/saved-files.md describes the format."""

import json
import os
from collections import Counter
from collections.abc import Callable
from typing import IO, Any

from .._core.arrays import ignore_float_errors
from .._core.errors import InputError, format_value
from .._models.model import Model, unwrap_model
from .._scorecards.card import Card, get_card_data, wrap_card
from .._tables.table import File, Table, get_table_data, wrap_table
from .json_values import require_valid
from .migrations import FORMAT_VERSION, migrate_record
from .model_serialization import deserialize_model, serialize_model
from .table_serialization import (
    deserialize_card,
    deserialize_table,
    serialize_card,
    serialize_table,
)

MAX_BYTES = 1 << 28
_FORMAT_NAME = "bayesclass"
_DESERIALIZERS: dict[str, Callable[[Any], Table | Model]] = {
    "table": lambda record: wrap_table(deserialize_table(record)),
    "card": lambda record: wrap_card(deserialize_card(record)),
    "model": lambda record: Model(deserialize_model(record)),
}


def save(table_or_model: Table | Model, target: File | IO[bytes]) -> None:
    """Save a Table or Model as JSON that every later release can load.

    Parameters
    ----------
    table_or_model : Table or Model
        A model with kernel columns holds those columns' training values.
    target : path or open file
        A path is replaced in one step, so a failed write leaves any old file whole.

    Examples
    --------
    >>> import io
    >>> file = io.StringIO()
    >>> save(Table([[0.25, 0.75]]), file)
    >>> json.loads(file.getvalue())["values"]
    [[0.25, 0.75]]
    """
    if isinstance(table_or_model, Card):
        record = {"type": "card", **serialize_card(get_card_data(table_or_model))}
    elif isinstance(table_or_model, Table):
        record = {"type": "table", **serialize_table(get_table_data(table_or_model))}
    elif isinstance(table_or_model, Model):
        record = {"type": "model", **serialize_model(unwrap_model(table_or_model, "save"))}
    else:
        raise InputError(
            f"save takes a Table or a Model first, not {format_value(table_or_model)}."
        )
    record = {"format": _FORMAT_NAME, "version": FORMAT_VERSION, **record}
    is_path = isinstance(target, str | os.PathLike)
    # An open file may have any encoding, so it gets ASCII.
    text = _format_json(record, "", ensure_ascii=not is_path) + "\n"
    content = text.encode(errors="backslashreplace")  # a lone surrogate becomes its JSON escape
    _check_file_size(len(content))
    file: Any = target
    may_be_special = is_path and (os.path.exists(file) or str(file).endswith(os.sep))
    if may_be_special and not os.path.isfile(file):  # a pipe, a device, or a directory, which fails
        with open(file, "wb") as stream:
            stream.write(content)
    elif is_path:
        _write_atomically(os.path.realpath(file), content)
    elif hasattr(file, "write"):
        file.write(text if hasattr(file, "encoding") else content)
    else:
        raise InputError(f"target must be a path or an open file; got {format_value(target)}.")


def _format_json(value: Any, indent: str, ensure_ascii: bool) -> str:
    """Format JSON with a line per field, and each array on one line."""
    inner_indent = indent + " "
    if isinstance(value, dict):
        lines = [
            f'{inner_indent}"{key}": {_format_json(item, inner_indent, ensure_ascii)}'
            for key, item in value.items()
        ]
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    if isinstance(value, list) and value and isinstance(value[0], dict) and len(value[0]) > 1:
        return "[" + ", ".join(_format_json(item, indent, ensure_ascii) for item in value) + "]"
    return json.dumps(value, allow_nan=False, ensure_ascii=ensure_ascii)


def _write_atomically(path: str, content: bytes) -> None:
    """Write a temporary file in the same directory, then rename it, keeping the target's mode."""
    temporary_path = os.path.join(os.path.dirname(path), f".{os.urandom(8).hex()}.tmp")
    try:
        with open(temporary_path, "xb") as file:
            if os.path.exists(path):
                open(path, "ab").close()  # raises if the target is not writable
                os.chmod(temporary_path, os.stat(path).st_mode & 0o777)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        os.replace(temporary_path, path)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), path) from None
    finally:
        if os.path.exists(temporary_path):
            os.remove(temporary_path)


def _check_file_size(byte_count: int) -> None:
    if byte_count > MAX_BYTES:
        raise InputError(
            f"The file is larger than the limit of {MAX_BYTES >> 20} MiB. Keep bulk predictions in "
            "a data format, through .to_pandas()."
        )


@ignore_float_errors
def load(source: File | IO[bytes]) -> Any:
    """Load a saved Table or Model. Loading runs no code, and checks all that it reads.

    Parameters
    ----------
    source : path or open file

    Examples
    --------
    >>> import io
    >>> file = io.StringIO()
    >>> save(Table([[0.25, 0.75]]), file)
    >>> load(io.StringIO(file.getvalue()))[0]
    {0: 0.25, 1: 0.75}
    """
    try:
        record = json.loads(
            _read_content(source),
            parse_constant=_raise_for_constant,
            object_pairs_hook=_build_object,
        )
        require_valid(
            isinstance(record, dict) and record.pop("format", None) == _FORMAT_NAME,
            "it is JSON, but was not written by save",
        )
        record = migrate_record(record, record.pop("version", None))
        type_name = record.pop("type", None)
        require_valid(
            type_name in _DESERIALIZERS, f"its type ({format_value(type_name)}) is unknown"
        )
        return _DESERIALIZERS[type_name](record)
    except RecursionError:
        cause = "it is nested too deeply"
    except json.JSONDecodeError as error:
        cause = f"it is truncated or is not JSON ({error})"
    except KeyError as error:
        cause = f"it lacks the field {error}"
    except OSError as error:
        cause = str(error.strerror or error)
    except (ValueError, TypeError, OverflowError) as error:
        cause = str(error).rstrip(".")
    raise InputError(f"Cannot load {format_value(getattr(source, 'name', source))}: {cause}.")


def _read_content(source: Any) -> Any:
    if isinstance(source, str | os.PathLike):
        with open(source, "rb") as file:
            return _read_content(file)
    require_valid(hasattr(source, "read"), "give a path or an open file")
    content = source.read(MAX_BYTES + 1)
    _check_file_size(len(content))
    return content


def _raise_for_constant(name: str) -> None:
    raise ValueError(f"{name} is not JSON")


def _build_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    for key, count in Counter(key for key, _ in pairs).items():
        require_valid(count == 1, f"the field {format_value(key)} is repeated")
    return dict(pairs)
