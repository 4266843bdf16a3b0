"""The settings and mappings of an index, and the mark by which esir knows its own."""

import json
from dataclasses import dataclass, field
from importlib.resources import files
from typing import Any
from uuid import uuid4

from esir.backends.cluster import texts
from esir.backends.cluster.connection import Connection, ResponseError, quote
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
    knn: bool
    """Whether the engine can search this index by nearest neighbours."""
    own_fields: frozenset[str] = field(compare=False)
    """Those under `esir`. A nearest-neighbour field joins them only when the index is embedded."""
    foreign_fields: frozenset[str] = field(compare=False)
    """Those that another program has mapped."""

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
        if index != name and any(_alias(connection, name, index).values()):
            # Through it, statistics, tombstones and `drop` would each cover another set of documents.
            raise InputError(f"{where} is an alias with a filter or routing. Open {index} and use `where`.")
        require_version(where, mark.get("format"), FORMAT)
        mapped = found[index]["mappings"]["properties"]
        own_fields = frozenset(mapped["esir"]["properties"])
        if lacking := _load("index")["mappings"]["properties"]["esir"]["properties"].keys() - own_fields:
            raise InputError(f"{where} has no field esir.{min(lacking)}. Load its documents into a new index.")
        said = {key: mark[key] for key in ("identity", "engine", "analyzer", "analyzer_version", "knn")}
        return cls(index, own_fields=own_fields, foreign_fields=frozenset(mapped.keys() - texts.OWN), **said)

    def nearest_mapping(self, dimensions: int) -> dict[str, Any]:
        """The mapping that adds a nearest-neighbour field."""
        width = {"dims" if self.engine == "elasticsearch" else "dimension": dimensions}
        nearest = _load(self.engine)["nearest"] | width
        return {"properties": {"esir": {"properties": {nearest_field(dimensions): nearest}}}}


def mappings(connection: Connection, name: str) -> dict[str, Any]:
    """The mapping of each index that a name or an alias stands for. Patterns are refused."""
    if not name or name.startswith("_") or "*" in name or "," in name:
        raise InputError(f"{name!r} is not the name of one index. Only esir.attach and --text-field take patterns.")
    found: dict[str, Any] = connection.request("GET", f"/{quote(name)}/_mapping", ok=(404,))
    return {} if found.get("status") == 404 else found


def nearest_field(dimensions: int) -> str:
    """A field's width cannot change, so each width has a field of its own."""
    return f"nearest_{dimensions}"


def create(
    connection: Connection, name: str, analyzer: Analyzer, shards: int, replicas: int | None, dense: bool
) -> bool:
    """Make the index, and say whether it is new. Whatever has the name already is left alone."""
    if mappings(connection, name):
        return False
    engine = connection.engine.name
    # Lucene's graph has had the inner product since 2.13. An OpenSearch that calls itself 7.10.2 may be older.
    plugin = dense and engine == "opensearch" and (2, 13) <= connection.engine.version != (7, 10, 2)
    try:
        connection.request("PUT", f"/{quote(name)}", body=_definition(engine, analyzer, shards, replicas, plugin))
    except ResponseError as error:
        # Asking for the list of plugins would take a cluster privilege.
        if plugin and "unknown setting [index.knn]" in error.reason:
            return create(connection, name, analyzer, shards, replicas, dense=False)
        if error.kind == "resource_already_exists_exception":
            return False
        if error.status == 400:
            raise InputError(str(error)) from error
        raise
    return True


def _definition(engine: str, analyzer: Analyzer, shards: int, replicas: int | None, plugin: bool) -> dict[str, Any]:
    """The body of the request that creates an index. `plugin` turns on OpenSearch's k-NN, which cannot come later."""
    body = _load("index")
    copies = {"auto_expand_replicas": "0-1"} if replicas is None else {"number_of_replicas": replicas}
    body["settings"]["index"] |= {"number_of_shards": shards, **copies, **({"knn": True} if plugin else {})}
    weights = _load(engine)["weights"]
    body["mappings"]["properties"]["esir"]["properties"] |= {"ltc": weights, "bm25": weights}
    body["mappings"]["_meta"] = {
        "esir": {
            "format": FORMAT,
            "identity": uuid4().hex,
            "engine": engine,
            "analyzer": analyzer.name,
            "analyzer_version": analyzer.version,
            "knn": plugin or engine == "elasticsearch",
        }
    }
    return body


def _alias(connection: Connection, name: str, index: str) -> dict[str, Any]:
    """What an alias does beyond naming its index."""
    about = connection.request("GET", f"/{quote(name)}/_alias")[index]["aliases"].get(name, {})
    return {key: about.get(key) for key in ("filter", "index_routing", "search_routing")}


def _load(name: str) -> dict[str, Any]:
    loaded: dict[str, Any] = json.loads((files("esir.mappings") / f"{name}.json").read_bytes())
    return loaded
