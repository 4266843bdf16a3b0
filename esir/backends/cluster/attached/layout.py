"""Which fields of an attached index are searched, shown and filtered on, and why some cannot be."""

import fnmatch
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

from esir import limits
from esir.backends.cluster.attached.mapping import Field, IndexMapping
from esir.backends.cluster.attached.source import flatten, texts
from esir.errors import InputError, LimitError, UnsupportedError
from esir.records import Document
from esir.records.table import printable

_TITLES = ("title", "subject", "headline")
_VECTORS = {"binary", "dense_vector", "knn_vector", "rank_features", "rank_vectors", "sparse_vector"}
_DENSE = {"dense_vector", "knn_vector"}
_ANALYSED = {"text", "match_only_text", "search_as_you_type"}
_FLAT = {"flattened", "flat_object"}
_BOOSTED = re.compile(r"(.+)\^(\d+(?:\.\d+)?)")


@dataclass(frozen=True, slots=True)
class TextField:
    """A field that is searched."""

    field: Field
    boost: float
    sources: tuple[str, ...]
    index: str
    """An index that has the field, and so its analyzers."""
    analyzer: str
    search_analyzer: str
    recipe: Any
    has_vectors: bool
    """Whether `_mtermvectors` gives its terms. It overlooks nested, copied and multi-field text."""

    @property
    def is_tag(self) -> bool:
        """Whether each of its values is one term."""
        return self.field.type == "keyword"


@dataclass(frozen=True, slots=True)
class Choice:
    """The fields that the user named, and how to search them."""

    text_fields: tuple[str, ...]
    title_field: str | None = None
    vector_field: str | None = None
    source_fields: tuple[str, ...] | None = None
    analyzer: str | None = None
    """For pasted text, in place of the fields' own."""
    strict: bool = True
    """Whether a text field of a type that cannot be searched is an error. Otherwise it is left out."""
    shard_statistics: bool = False
    """Whether each shard scores by its own statistics, as in the engine's default search."""


@dataclass(frozen=True, slots=True)
class Group:
    """Text fields that analyse alike, and so share their terms. With several groups, terms start with `prefix`."""

    prefix: str
    fields: tuple[TextField, ...]


class FieldLayout:
    """The fields of all indexes behind one name, from the answer to `GET /NAME`."""

    def __init__(self, name: str, described: Mapping[str, Any], choice: Choice) -> None:
        self.name = name
        self._indexes = [IndexMapping(index, described[index]) for index in sorted(described)]
        if lacking := [index.name for index in self._indexes if not index.has_sequence_numbers]:
            raise UnsupportedError(
                f"{lacking[0]} has index.disable_sequence_numbers set, and esir needs those numbers to read it."
            )
        self._all = {name: field for index in self._indexes for name, field in index.fields.items()}
        self.window = min(index.window for index in self._indexes)
        self._alias = self._indexes[0].aliases.get(name) if len(self._indexes) == 1 else None
        if self._alias and self._alias.get("index_routing") not in (None, self._alias.get("search_routing")):
            self._alias = None  # it would look for a document in another shard than its searches found it in
        self.choice = choice
        chosen = [text for spec in choice.text_fields for text in self._text_fields(spec, choice.strict)]
        if not chosen:
            raise self._no_field(", ".join(choice.text_fields), "Its text fields", self._text_names())
        self.fields = list({text.field.name: text for text in chosen}.values())
        self.has_nested_text = any(text.field.nested for text in self.fields)
        self.groups = _grouped(self.fields)
        self.prefixes = {text.field.name: group.prefix for group in self.groups for text in group.fields}
        self._shown = list(dict.fromkeys(path for text in self.fields for path in text.sources))
        self.title = self._title(choice.title_field)
        self._tags = {path for text in self.fields if text.is_tag for path in text.sources}
        self.text_sources = [*self._shown, *filter(None, [self.title])]
        self._vector = None if choice.vector_field is None else self._vector_field(choice.vector_field)
        self.source = self._source_filter(choice.source_fields)
        self.needs_routing = any(index.needs_routing for index in self._indexes)

    @property
    def vector_field(self) -> Field:
        """The field that holds the documents' dense vectors."""
        if self._vector is None:
            raise UnsupportedError(f"{self.name} was attached with no vector_field.")
        return self._vector

    def check_window(self, k: int) -> None:
        """Refuse more results than one search can give."""
        if k > self.window:
            raise LimitError(f"{k:,} results are needed, and {self.name} has a max_result_window of {self.window:,}.")

    def nested_paths(self, field: Field) -> list[str]:
        """The nested objects that hold a field, outermost first."""
        return [] if field.nested is None else [*self.nested_paths(self._all[field.nested]), field.nested]

    @property
    def indexes(self) -> list[str]:
        """The concrete indexes."""
        return [index.name for index in self._indexes]

    @property
    def shards(self) -> dict[str, int]:
        """The number of shards of each index in which a routing value alone picks the shard."""
        return {index.name: index.shards for index in self._indexes if index.shards and not index.partitioned}

    def maps(self, index: str, text: TextField) -> bool:
        """Whether one of the indexes has the field."""
        return any(each.name == index and text.field.name in each.fields for each in self._indexes)

    def address(self, index: str) -> str:
        """The name by which to ask one index: its alias where that will do, since a key may be good for no other."""
        return index if self._alias is None else self.name

    def routed(self, routing: str | None) -> dict[str, str]:
        """A document's routing for a request to `address`. An alias that has routing of its own refuses any other."""
        return {} if not routing or "index_routing" in (self._alias or ()) else {"routing": routing}

    def artificial_field(
        self, index: str, text: TextField, value: object, analyzer: str, routing: str
    ) -> dict[str, Any]:
        """A part of `_mtermvectors` for a document that the engine analyses and does not store."""
        name = text.field.name
        options = {"fields": [name], "per_field_analyzer": {name: analyzer}}
        return self.artificial_document(index, {text.field.source: value}, routing) | options

    def artificial_document(self, index: str, source: Mapping[str, Any], routing: str) -> dict[str, Any]:
        """The same for any `_source`, under the fields' own analyzers."""
        # An index may demand a routing value, and a data stream demands a time.
        extra = {"@timestamp": "2000-01-01T00:00:00Z"} if index.startswith(".ds-") else {}
        return {"doc": {**source, **extra}, **self.routed(routing)}

    def places(self, term: str) -> tuple[str, Sequence[TextField]]:
        """A term's token, and the fields to look for it in."""
        for group in self.groups:
            if term.startswith(group.prefix):
                return term[len(group.prefix) :], group.fields
        return term, self.fields

    def document(self, hit: Mapping[str, Any]) -> Document:
        """A hit as a document. What is not its title or text is metadata, under dotted names."""
        values = flatten(hit.get("_source", {}))
        title = " ".join(texts(values, [self.title])) if self.title else ""
        text = "\n\n".join(texts(values, [path for path in self._shown if path != self.title]))
        metadata = {key: value for key, value in values.items() if key in self._tags or key not in self.text_sources}
        # One huge document of someone else's must not fail every search that finds it.
        title = title[: limits.DOCUMENT_CHARACTERS]
        return Document(hit["_id"], text[: limits.DOCUMENT_CHARACTERS - len(title)], title, metadata)

    def exact_field(self, key: str) -> Field:
        """The field that holds a metadata key's whole values."""
        found = [(index, field) for index in self._indexes if (field := index.find(key))]
        if not found:
            for name, holder in self._all.items():
                if holder.type in _FLAT and key.startswith(f"{name}."):
                    return Field(key, {"type": "keyword"}, key, holder.nested)
            raise self._no_field(key, "Its fields", (f.name for f in self._all.values() if f.source == f.name))
        exact = [self._whole_values(index, field) for index, field in found]
        if len({(field.name, field.nested) for field in exact}) > 1:
            raise UnsupportedError(f"the indexes behind {self.name} map {key!r} differently, so it cannot filter them.")
        return exact[0]

    def _source_filter(self, chosen: Sequence[str] | None) -> Any:
        """What of `_source` a hit brings: the text and the chosen fields, or by default all but vectors."""
        if chosen is not None:
            return {"includes": [*self.text_sources, *chosen]}
        unwanted = [name for name, field in self._all.items() if field.type in _VECTORS and field.source == name]
        if any(index.made_by_esir for index in self._indexes):
            unwanted += {"esir", "terms"}.difference(self._shown)
        return {"excludes": unwanted} if unwanted else True

    def _whole_values(self, index: IndexMapping, field: Field) -> Field:
        if field.type in ("object", "nested"):
            raise InputError(f"{field.name!r} is an object in {index.name}. Name a field inside it, with a dot.")
        if field.type not in _ANALYSED:
            return field
        for other in index.fields.values():
            if other.source == field.source and other.type == "keyword":
                return other
        raise UnsupportedError(
            f"{field.name!r} is analysed text in {index.name} and has no keyword sub-field, so it has no whole values "
            "to filter on."
        )

    def _text_names(self) -> list[str]:
        return [name for name, field in self._all.items() if field.type in _ANALYSED]

    def _text_fields(self, spec: str, strict: bool) -> Iterator[TextField]:
        """A pattern stands for those of the analysed fields that it matches and that can be searched."""
        name, boost = boosted.groups() if (boosted := _BOOSTED.fullmatch(spec)) else (spec, "1")
        pattern = "*" in name
        for each in fnmatch.filter(self._text_names(), name) if pattern else [name]:
            try:
                yield self._text_field(each, float(boost))
            except UnsupportedError:
                if strict and not pattern:
                    raise

    def _text_field(self, name: str, boost: float) -> TextField:
        found = [self._searchable(index, field, boost) for index in self._indexes if (field := index.find(name))]
        if not found:
            raise self._no_field(name, "Its text fields", self._text_names())
        first = found[0]
        for other in found:
            if other.recipe != first.recipe:
                raise UnsupportedError(
                    f"{name!r} has different analyzers in {first.index} and {other.index}, so their terms do not "
                    "compare. Attach one of them."
                )
            if _shape(other) != _shape(first):
                raise UnsupportedError(f"{first.index} and {other.index} map {name!r} differently. Attach one of them.")
        return first

    def _searchable(self, index: IndexMapping, field: Field, boost: float) -> TextField:
        name, sources = field.name, index.sources(field)
        if field.type not in (*_ANALYSED, "keyword"):
            inside = [other for other in self._text_names() if other.startswith(f"{name}.")]
            raise UnsupportedError(
                f"{name!r} has the type {field.type} in {index.name}, and feedback needs text or keywords. "
                f"Try {_listed(inside or self._text_names())}."
            )
        if field.options.get("index") is False:
            raise UnsupportedError(f"{name!r} has `index: false` in {index.name}, so it cannot be searched.")
        # A field that others are copied to has no value of its own to keep.
        if lost := [path for path in sources[1:] or sources if not index.keeps(path)]:
            raise UnsupportedError(f"{index.name} keeps no _source for {lost[0]!r}, so its text cannot be read.")
        analyzers = index.analyzers(field)
        has_vectors = field.nested is None and sources == (name,)
        return TextField(field, boost, sources, index.name, *analyzers, list(map(index.recipe, analyzers)), has_vectors)

    def _title(self, title_field: str | None) -> str | None:
        if title_field is None:
            candidates = [*self._shown, *(name for name in self._all if "." not in name)]
            return next((path for path in candidates if path.rpartition(".")[2].lower() in _TITLES), None)
        for index in self._indexes:
            if (field := index.find(title_field)) and field.type not in ("object", "nested"):
                return field.source
        raise self._no_field(title_field, "Its text fields", self._text_names())

    def _vector_field(self, name: str) -> Field:
        found = [field for index in self._indexes if (field := index.find(name))]
        if not found:
            raise self._no_field(name, "Its vector fields", (f.name for f in self._all.values() if f.type in _DENSE))
        field = found[0]
        floats = field.options.get("element_type", field.options.get("data_type", "float")) in ("float", "bfloat16")
        if field.type not in _DENSE or field.nested or not floats or not field.dimensions:
            raise UnsupportedError(
                f"{name!r} in {self.name} must be a dense_vector or knn_vector of floats, with its dimensions set, "
                "outside any nested object."
            )
        if len({other.dimensions for other in found}) > 1:
            raise UnsupportedError(f"the indexes behind {self.name} give {name!r} different dimensions. Attach one.")
        if field.type == "knn_vector" and not all(index.keeps(field.source) for index in self._indexes):
            raise UnsupportedError(f"{self.name} keeps no _source for {name!r}, so its vectors cannot be read.")
        return field

    def _no_field(self, name: str, label: str, known: Iterable[str]) -> InputError:
        names = list(known)
        near = get_close_matches(name.lower(), names, 5)
        listed = _listed(list(dict.fromkeys([*near, *names])))
        return InputError(f"{self.name} has no field {name!r}. {label}: {listed}.")


def _shape(text: TextField) -> tuple[object, ...]:
    return text.field.name, text.field.nested, text.sources


def _grouped(fields: Sequence[TextField]) -> list[Group]:
    recipes = [text.recipe for text in fields]
    firsts = [text for at, text in enumerate(fields) if recipes.index(text.recipe) == at]
    return [
        Group(
            f"{first.field.name}:" if len(firsts) > 1 else "",
            tuple(text for text in fields if text.recipe == first.recipe),
        )
        for first in firsts
    ]


def _listed(names: Sequence[str]) -> str:
    return printable(", ".join(names[:12]) + (", ..." if len(names) > 12 else "")) or "none"
