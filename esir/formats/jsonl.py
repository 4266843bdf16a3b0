"""JSON Lines, and JSON files that hold one list of objects."""

import json
import re
from collections.abc import Iterator
from typing import Any

import orjson

from esir.errors import InputError
from esir.formats.decoding import Text, warn_of_guess

JSON_CHARACTERS = 256 << 20  # a list is parsed whole; JSON Lines has no such limit

_ONE_VALUE = re.compile(r"\s*(\[|\{[ \t]*\n)")
_LONG_NUMBER = re.compile(rb"-0{19}|0{20}")
_DIGITS_TO_ZERO = bytes.maketrans(b"123456789", b"0" * 9)


def json_objects(text: Text) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each object, and its place in the file."""
    values: Iterator[tuple[str, Any]]
    if _ONE_VALUE.match(text.head):
        whole = _parse(text.name, text.whole(JSON_CHARACTERS), 1)
        if text.guessed:
            warn_of_guess(text.name)
        values = ((f"item {n}", value) for n, value in enumerate(whole if isinstance(whole, list) else [whole], 1))
    else:
        lines = enumerate(text.lines(), 1)
        values = ((f"line {n}", _parse(text.name, line, n)) for n, line in lines if line and not line.isspace())
    for place, value in values:
        if not isinstance(value, dict):
            raise InputError(f'{text.name}, {place}: expected an object such as {{"id": "1", "text": "..."}}.')
        yield place, value


def _parse(name: str, source: str, line: int) -> Any:
    data = source.encode(errors="replace")
    try:
        value = orjson.loads(data)
    except orjson.JSONDecodeError as error:
        try:
            return _parse_slowly(source)
        except (ValueError, RecursionError):
            raise InputError(
                f"{name}, line {line + error.lineno - 1}: not valid JSON at column {error.colno} ({error.msg})."
            ) from error
    if _may_hold_long_integer(value, data):
        try:
            return _parse_slowly(source)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{name}, line {line}: the JSON is nested too deeply.") from error
    return value


def _may_hold_long_integer(value: object, data: bytes) -> bool:
    """orjson rounds an integer past 64 bits to a float. An object of nothing but text need not be searched."""
    if isinstance(value, dict) and set(map(type, value.values())) == {str}:
        return False
    # A search for plain bytes is far faster than one for digits.
    return b"0" * 19 in (digits := data.translate(_DIGITS_TO_ZERO)) and bool(_LONG_NUMBER.search(digits))


def _parse_slowly(source: str) -> Any:
    """Keep a long integer as text. Python's own writer also gives NaN, and may leave half of a surrogate pair."""
    value = json.loads(
        source.lstrip("\ufeff"),
        parse_constant=lambda _: None,
        parse_int=lambda digits: int(digits) if len(digits) < 20 else digits,
    )
    return orjson.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
