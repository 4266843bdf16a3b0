"""JSON Lines, and JSON files that hold one list of objects."""

import json
import re
from collections.abc import Iterator
from typing import Any

import orjson

from esir.errors import InputError
from esir.formats.decoding import Text

JSON_CHARACTERS = 256 << 20  # a list is parsed whole; JSON Lines has no such limit

_ONE_VALUE = re.compile(r"\s*(\[|\{[ \t]*\n)")


def json_objects(text: Text) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each object, and its place in the file."""
    values: Iterator[tuple[str, Any]]
    if _ONE_VALUE.match(text.head):
        whole = _parse(text.name, text.whole(JSON_CHARACTERS), 1)
        values = ((f"item {n}", value) for n, value in enumerate(whole if isinstance(whole, list) else [whole], 1))
    else:
        lines = enumerate(text.lines(), 1)
        values = ((f"line {n}", _parse(text.name, line, n)) for n, line in lines if line and not line.isspace())
    for place, value in values:
        if not isinstance(value, dict):
            raise InputError(f'{text.name}, {place}: expected an object such as {{"id": "1", "text": "..."}}.')
        yield place, value


def _parse(name: str, source: str, line: int) -> Any:
    try:
        return orjson.loads(source)
    except orjson.JSONDecodeError as error:
        try:
            # Python's own writer gives NaN for a missing value, and may leave half of a surrogate pair.
            value = json.loads(source.lstrip("\ufeff"), parse_constant=lambda _: None)
            return orjson.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
        except (ValueError, RecursionError):
            raise InputError(
                f"{name}, line {line + error.lineno - 1}: not valid JSON at column {error.colno} ({error.msg})."
            ) from error
