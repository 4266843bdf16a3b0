"""The settings and mappings of an index, and the mark by which esir knows its own."""

import json
from dataclasses import dataclass, field
from importlib.resources import files
from typing import Any, NamedTuple

from esir.backends.cluster import texts
from esir.backends.cluster.connection import Connection, quote
from esir.errors import IndexNotFoundError, InputError, require_version
from esir.text import OwnAnalyzer

FORMAT = 2
DERIVED_SOURCE = "knn.derived_source.enabled"
_SINCE_FORMAT_2 = ("df", "source")


class Analysis(NamedTuple):
    """The analyzer that an index's terms came from. Format 1 has no fingerprint."""

    analyzer: str
    analyzer_version: int
    analyzer_fingerprint: str | None

    @classmethod
    def of(cls, analyzer: OwnAnalyzer) -> "Analysis":
        """What to record of an analyzer."""
        return cls(analyzer.name, analyzer.version, analyzer.fingerprint)


@dataclass(frozen=True, slots=True)
class Layout:
    """What an index says of itself. `index` is its own name, also when it was reached through an alias."""

    index: str
    identity: str
    engine: str
    format: int = field(compare=False)
    analysis: Analysis = field(compare=False)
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
        needed = packaged("index")["mappings"]["properties"]["esir"]["properties"]
        if lacking := needed.keys() - {*own_fields, *_SINCE_FORMAT_2}:
            raise InputError(f"{where} has no field esir.{min(lacking)}. Load its documents into a new index.")
        said = {key: mark[key] for key in ("identity", "engine", "format", "knn")}
        said["analysis"] = Analysis(mark["analyzer"], mark["analyzer_version"], mark.get("analyzer_fingerprint"))
        return cls(index, own_fields=own_fields, foreign_fields=frozenset(mapped.keys() - texts.OWN), **said)

    def nearest_mapping(self, dimensions: int) -> dict[str, Any]:
        """The mapping that adds a nearest-neighbour field."""
        width = {"dims" if self.engine == "elasticsearch" else "dimension": dimensions}
        nearest = packaged(self.engine)["nearest"] | width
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


def mark(identity: str, engine: str, knn: bool, analysis: Analysis) -> dict[str, Any]:
    """The value of `_meta.esir`."""
    return {"format": FORMAT, "identity": identity, "engine": engine, "knn": knn, **analysis._asdict()}


def added_fields() -> dict[str, Any]:
    """The mapping that gives an index of format 1 the fields of format 2. Its records are valid without them."""
    own = packaged("index")["mappings"]["properties"]["esir"]["properties"]
    return {"properties": {"esir": {"properties": {name: own[name] for name in _SINCE_FORMAT_2}}}}


def _alias(connection: Connection, name: str, index: str) -> dict[str, Any]:
    """What an alias does beyond naming its index."""
    about = connection.request("GET", f"/{quote(name)}/_alias")[index]["aliases"].get(name, {})
    return {key: about.get(key) for key in ("filter", "index_routing", "search_routing")}


def packaged(name: str) -> dict[str, Any]:
    """One of the files in `mappings/`."""
    loaded: dict[str, Any] = json.loads((files("esir.mappings") / f"{name}.json").read_bytes())
    return loaded
