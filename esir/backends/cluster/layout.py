"""The settings and mappings of an index, and the mark by which esir knows its own."""

import json
from dataclasses import dataclass
from importlib.resources import files
from typing import Any
from uuid import uuid4

from esir.backends.cluster.connection import Connection, quote
from esir.errors import IndexNotFoundError, InputError, require_version
from esir.text.protocol import Analyzer

FORMAT = 1


@dataclass(frozen=True, slots=True)
class Layout:
    """What an index says of itself. `index` is its own name, also when it was reached through an alias."""

    index: str
    identity: str
    engine: str
    analyzer: str
    analyzer_version: int

    @classmethod
    def read(cls, connection: Connection, name: str) -> "Layout":
        """Refuses anything but one index that this release of esir can read."""
        where = f"{connection.url}/{name}"
        if not (found := mappings(connection, name)):
            raise IndexNotFoundError(f"there is no index at {where}. Make one with `esir index`.")
        marks = {index: body["mappings"].get("_meta", {}).get("esir") for index, body in found.items()}
        if not all(isinstance(mark, dict) for mark in marks.values()):
            raise InputError(
                f"esir did not make {where}, and left it alone. To search it, use esir.attach or --text-field."
            )
        if len(marks) > 1:
            raise InputError(f"{where} stands for {len(marks)} indexes. Name one of them.")
        ((index, mark),) = marks.items()
        require_version(where, mark.get("format"), FORMAT)
        return cls(index, mark["identity"], mark["engine"], mark["analyzer"], mark["analyzer_version"])

    def nearest_mapping(self, dimensions: int) -> dict[str, Any] | None:
        """The mapping that adds a nearest-neighbour field, if the engine has such fields."""
        if (field := _load(self.engine).get("nearest")) is None:
            return None
        return {"properties": {"esir": {"properties": {nearest_field(dimensions): {**field, "dims": dimensions}}}}}


def mappings(connection: Connection, name: str) -> dict[str, Any]:
    """The mapping of each index that a name or an alias stands for. Patterns are refused."""
    if not name or name.startswith("_") or "*" in name or "," in name:
        raise InputError(f"{name!r} is not the name of one index. Only esir.attach and --text-field take patterns.")
    found: dict[str, Any] = connection.request("GET", f"/{quote(name)}/_mapping", ok=(404,))
    return {} if found.get("status") == 404 else found


def nearest_field(dimensions: int) -> str:
    """A field's width cannot change, so each width has a field of its own."""
    return f"nearest_{dimensions}"


def definition(engine: str, analyzer: Analyzer, shards: int, replicas: int | None) -> dict[str, Any]:
    """The body of the request that creates an index."""
    body = _load("index")
    copies = {"auto_expand_replicas": "0-1"} if replicas is None else {"number_of_replicas": replicas}
    body["settings"]["index"] |= {"number_of_shards": shards, **copies}
    weights = _load(engine)["weights"]
    body["mappings"]["properties"]["esir"]["properties"] |= {"ltc": weights, "bm25": weights}
    body["mappings"]["_meta"] = {
        "esir": {
            "format": FORMAT,
            "identity": uuid4().hex,
            "engine": engine,
            "analyzer": analyzer.name,
            "analyzer_version": analyzer.version,
        }
    }
    return body


def _load(name: str) -> dict[str, Any]:
    loaded: dict[str, Any] = json.loads((files("esir.mappings") / f"{name}.json").read_bytes())
    return loaded
