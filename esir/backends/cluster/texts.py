"""A document's title, text and metadata in the index, and whether they are still what esir wrote."""

from contextlib import suppress
from zlib import crc32

import orjson

from esir.backends.cluster import fields
from esir.backends.cluster.responses import Json
from esir.records import Document

STORED = ("title", "text", "metadata")
"""Stored fields, which the engine reads far quicker than it picks them out of a `_source`."""
CHECKSUM = "esir.checksum"
OWN = (*STORED, "terms", "esir")
"""All that esir writes into a record."""


def source(document: Document) -> Json:
    """The fields. Metadata is JSON text, because the engines reorder and prune objects."""
    return {"title": document.title, "text": document.text, "metadata": orjson.dumps(dict(document.metadata)).decode()}


def checksum(source: Json) -> int:
    """The value of `esir.checksum`."""
    return crc32("\0".join(map(source.__getitem__, STORED)).encode())


def came_with(hit: Json) -> bool:
    """Whether a hit was fetched with its document."""
    return CHECKSUM in hit["fields"]


def stored(hit: Json) -> Json:
    """The fields of a hit that came with its document. An edit can leave one with no value, or with several."""
    return {name: "\n".join(hit["fields"].get(name, ())) for name in STORED}


def stored_checksum(hit: Json) -> int:
    """The checksum of what esir wrote."""
    value: int = hit["fields"][CHECKSUM][0]
    return value


def document_of(hit: Json) -> Document:
    """The document of a hit that came with it."""
    title, text, metadata = stored(hit).values()
    return Document.stored(fields.id_of(hit), text, title, _metadata(metadata))


def edited(hit: Json) -> bool:
    """Whether another program has changed the document that came with a hit."""
    return checksum(stored(hit)) != stored_checksum(hit)


def _metadata(text: str) -> Json:
    with suppress(orjson.JSONDecodeError):
        if isinstance(parsed := orjson.loads(text), dict):
            return parsed
    return {"metadata": text} if text else {}  # only after an edit
