"""A document's title, text and metadata in the index, and whether they are still what esir wrote."""

from contextlib import suppress
from zlib import crc32

import orjson

from esir.backends.cluster import fields
from esir.backends.cluster.fields import Json
from esir.records import Document

STORED = ("title", "text", "metadata")
"""Stored fields, which the engine reads far quicker than it picks them out of a `_source`."""
CHECKSUM = "esir.checksum"


def source(document: Document) -> Json:
    """The fields. Metadata is JSON text, because the engines reorder and prune objects."""
    return {"title": document.title, "text": document.text, "metadata": orjson.dumps(dict(document.metadata)).decode()}


def checksum(source: Json) -> int:
    """The value of `esir.checksum`."""
    return crc32("\0".join(source.values()).encode())


def came_with(hit: Json) -> bool:
    """Whether a hit was fetched with its document."""
    return CHECKSUM in hit["fields"]


def read(hit: Json) -> tuple[Document, bool]:
    """The document of a hit that came with it, and whether another program has edited that since it was analysed."""
    found = hit["fields"]
    # An edit can leave a field with no value or several, and metadata that is no JSON object.
    held = {name: "\n".join(found.get(name, ())) for name in STORED}
    metadata = None
    with suppress(orjson.JSONDecodeError):
        metadata = orjson.loads(held["metadata"])
    document = Document.stored(
        fields.id_of(hit), held["text"], held["title"], metadata if type(metadata) is dict else {}
    )
    return document, checksum(held) != found[CHECKSUM][0]
