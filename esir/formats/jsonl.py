"""JSON Lines, and JSON files that hold one list of objects."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import orjson

from esir.errors import InputError
from esir.formats.decoding import TextFile

JSON_CHARACTERS = 256 << 20  # a list is parsed whole; JSON Lines has no such limit

_ONE_VALUE = re.compile(r"\s*(\[|\{[ \t]*\n)")


def json_objects(text: TextFile) -> Iterator[tuple[str, dict[str, Any]]]:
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
        value = orjson.loads(source)
    except orjson.JSONDecodeError as error:
        with suppress(ValueError, RecursionError):
            return _parse_leniently(source)
        raise InputError(
            f"{name}, line {line + error.lineno - 1}: not valid JSON at column {error.colno} ({error.msg})."
        ) from error
    try:
        return _parse_leniently(source) if _holds_long_number(value) else value
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name}, line {line}: the JSON is nested too deeply.") from error


def _holds_long_number(value: object) -> bool:
    """Whether a number takes 20 characters or more. It may be an id, which orjson has rounded to a float."""
    if isinstance(value, (dict, list)):
        return any(map(_holds_long_number, value.values() if isinstance(value, dict) else value))
    return isinstance(value, (int, float)) and not -(10**18) < value < 10**19


def _parse_leniently(source: str) -> Any:
    """Keep a long integer as text, and accept what Python's own writer gives: NaN, and half of a surrogate pair."""
    value = json.loads(
        source.lstrip("\ufeff"),
        parse_constant=lambda _: None,
        parse_int=lambda digits: int(digits) if len(digits) < 20 else digits,
    )
    return orjson.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
