"""One concrete index's mapping and settings, as facts about its fields."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any


@dataclass(frozen=True, slots=True)
class Field:
    """A mapped field under its dotted name."""

    name: str
    options: Mapping[str, Any]
    source: str
    """Where its value is in `_source`. A multi-field has its parent's."""
    nested: str | None = None
    """The innermost `nested` object that holds it."""

    @property
    def type(self) -> str:
        """Such as text or keyword."""
        return str(self.options.get("type", "object"))

    @property
    def dimensions(self) -> int:
        """The width of a vector field, or 0 until its first vector settles that."""
        return int(self.options.get("dims") or self.options.get("dimension") or 0)

    def on_documents(self, query: dict[str, Any]) -> dict[str, Any]:
        """A query on this field, as a query on whole documents."""
        if self.nested is None:
            return query
        return {"nested": {"path": self.nested, "query": query, "score_mode": "sum", "ignore_unmapped": True}}


class IndexMapping:
    """Reads one entry of the answer to `GET /NAME`."""

    def __init__(self, name: str, described: Mapping[str, Any]) -> None:
        self.name = name
        self.aliases: Mapping[str, Mapping[str, Any]] = described.get("aliases", {})
        mappings = described.get("mappings", {})
        self._settings = described.get("settings", {}).get("index", {})
        self._source = mappings.get("_source", {})
        self.made_by_esir = "esir" in mappings.get("_meta", {})
        self.fields = {field.name: field for field in _walk(mappings.get("properties", {}), "", None)}
        self.fields |= {name: Field(name, options, name) for name, options in mappings.get("runtime", {}).items()}
        self.window = int(self._settings.get("max_result_window", 10_000))
        self.shards = int(self._settings.get("number_of_shards", 0))
        """0 where the server keeps that to itself, as Elastic's Serverless does."""
        self.needs_routing = bool(mappings.get("_routing", {}).get("required"))
        self.has_sequence_numbers = self._settings.get("disable_sequence_numbers") not in (True, "true")
        self.partitioned = int(self._settings.get("routing_partition_size", 1)) > 1

    def find(self, name: str) -> Field | None:
        """The field of that name, or the one that a field alias of that name points to."""
        field = self.fields.get(name)
        return self.fields.get(field.options["path"]) if field and field.type == "alias" else field

    def sources(self, field: Field) -> tuple[str, ...]:
        """The paths in `_source` whose values the field indexes: its own, and those that are copied to it."""
        copied = [other.source for other in self.fields.values() if field.source in other.options.get("copy_to", ())]
        return (field.source, *copied)

    def keeps(self, path: str) -> bool:
        """Whether `_source` has that path."""
        mode = self._settings.get("mapping", {}).get("source", self._source).get("mode", "")
        if self._source.get("enabled") is False or mode.lower() == "disabled":
            return False
        includes, excludes = self._source.get("includes") or ["*"], self._source.get("excludes", [])
        return _covers(includes, path) and not _covers(excludes, path)

    def analyzers(self, field: Field) -> tuple[str, str]:
        """The names of the analyzers of the field's text and of queries on it."""
        if field.type == "keyword":
            return "keyword", "keyword"
        defined = self._settings.get("analysis", {}).get("analyzer", {})
        own = field.options.get("analyzer")
        default = "default" if "default" in defined else "standard"
        own = None if own == "default" else own
        for_queries = own or ("default_search" if "default_search" in defined else default)
        return own or default, field.options.get("search_analyzer", for_queries)

    def recipe(self, analyzer: str) -> Any:
        """What an analyzer does, in a form that compares equal between indexes only when they analyse alike."""
        analysis = self._settings.get("analysis", {})
        if (definition := analysis.get("analyzer", {}).get(analyzer)) is None:
            return analyzer
        steps = {}
        for kind in ("char_filter", "tokenizer", "filter"):
            names = definition.get(kind, [])
            listed = [names] if isinstance(names, str) else names
            steps[kind] = [analysis.get(kind, {}).get(name, name) for name in listed]
        return {"type": "custom", **definition, **steps}


def _walk(properties: Mapping[str, Any], prefix: str, nested: str | None) -> Iterator[Field]:
    for leaf, options in properties.items():
        name = prefix + leaf
        yield Field(name, options, name, nested)
        for suffix, other in options.get("fields", {}).items():
            yield Field(f"{name}.{suffix}", other, name, nested)
        yield from _walk(options.get("properties", {}), f"{name}.", name if options.get("type") == "nested" else nested)


def _covers(patterns: list[str], path: str) -> bool:
    return any(fnmatchcase(path, pattern) or fnmatchcase(path, f"{pattern}.*") for pattern in patterns)
