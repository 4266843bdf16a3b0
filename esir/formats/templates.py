"""Query DSL in a JSON file, with a place for the text."""

from collections.abc import Callable
from typing import Any

import orjson

from esir.errors import InputError
from esir.formats.decoding import TextFile
from esir.formats.files import FilePath
from esir.formats.sources import single_file

PLACEHOLDER = "{{query}}"


def read_query_template(path: FilePath) -> Callable[[str], Any]:
    """A function that puts text wherever a string of the file says {{query}}. The text cannot change the structure."""
    text = TextFile(single_file(path))
    source = text.whole()
    try:
        orjson.loads(source)
    except orjson.JSONDecodeError as error:
        raise InputError(f"{text.name}, line {error.lineno}: not valid JSON ({error.msg}).") from error
    if PLACEHOLDER not in source:
        raise InputError(f'{text.name} has no "{PLACEHOLDER}", which marks where the text of a topic goes.')
    return lambda query: orjson.loads(source.replace(PLACEHOLDER, orjson.dumps(query).decode()[1:-1]))
