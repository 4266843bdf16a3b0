"""The term counts of an attached index's documents."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from operator import itemgetter
from sys import intern
from typing import Any, NamedTuple

from cachetools import FIFOCache

from esir.backends.cluster.attached.analyzer import ServerAnalyzer
from esir.backends.cluster.attached.layout import FieldLayout
from esir.backends.cluster.attached.source import flatten, texts
from esir.backends.cluster.attached.target import Target
from esir.threads import ForkSafeLock

_HELD_CELLS = 2_000_000
BARE = {"positions": False, "offsets": False, "payloads": False, "field_statistics": False, "realtime": False}
# Copies of a shard hold different deleted documents, so statistics always come from the same one.
WITH_STATISTICS = BARE | {"term_statistics": True, "field_statistics": True, "preference": "esir"}


class Place(NamedTuple):
    """Where one version of a document is."""

    id: str
    index_name: str
    routing: str | None
    version: tuple[int, int]

    @classmethod
    def of(cls, hit: Mapping[str, Any]) -> "Place":
        """The place of a hit of a search with `seq_no_primary_term`."""
        return cls(hit["_id"], hit["_index"], hit.get("_routing"), (hit["_primary_term"], hit["_seq_no"]))


class TermVectors:
    """Reads counts, and remembers them by version, so that other people's writes cost only what they changed."""

    def __init__(self, target: Target, layout: FieldLayout, analyzer: ServerAnalyzer) -> None:
        self._target, self._layout, self._analyzer = target, layout, analyzer
        self._held: FIFOCache[Place, dict[str, int]] = FIFOCache(
            _HELD_CELLS, lambda row: min(len(row) + 1, _HELD_CELLS)
        )
        self._lock = ForkSafeLock()

    def rows(self, places: Sequence[Place]) -> list[dict[str, int]]:
        """Each document's counts over all text fields. One that was deleted since it was found has none."""
        with self._lock:
            held = {place: self._held[place] for place in places if place in self._held}
        fresh: dict[Place, dict[str, int]] = {place: {} for place in places if place not in held}
        if fresh:
            self._add_vectors(fresh)
            self._add_analysed(fresh)
            with self._lock:
                self._held.update(fresh)
        return list(map((held | fresh).__getitem__, places))

    def _add_vectors(self, rows: dict[Place, dict[str, int]]) -> None:
        """The engine reads stored term vectors where it has them, and makes them from `_source` where not."""
        names = [text.field.name for text in self._layout.fields if text.has_vectors]
        if not names:
            return
        for index in {place.index_name for place in rows}:
            places = [place for place in rows if place.index_name == index]
            docs = [{"_id": place.id, **self._layout.routed(place.routing)} for place in places]
            answers = self._target.term_vectors(self._layout.address(index), docs, fields=names, **BARE)
            for place, vectors in zip(places, answers, strict=True):
                for name, vector in (vectors or {}).items():
                    self._add(
                        rows[place], name, vector["terms"], map(itemgetter("term_freq"), vector["terms"].values())
                    )

    def _add_analysed(self, rows: dict[Place, dict[str, int]]) -> None:
        fields = [text for text in self._layout.fields if not text.has_vectors]
        if not fields:
            return
        by_id = {place.id: row for place, row in rows.items()}
        source = [path for text in fields for path in text.sources]
        body = {"query": {"ids": {"values": list(by_id)}}, "size": len(by_id), "_source": source}
        values = {hit["_id"]: flatten(hit.get("_source", {})) for hit in self._target.search(body)["hits"]["hits"]}
        for text in fields:
            owned = [(id, piece) for id in values for piece in texts(values[id], text.sources)]
            analysed = self._analyzer.analyze(text, [piece for _, piece in owned])
            for (id, _), tokens in zip(owned, analysed, strict=True):
                counts = Counter(token.term for token in tokens)
                self._add(by_id[id], text.field.name, counts, counts.values())

    def _add(self, row: dict[str, int], field: str, tokens: Iterable[str], counts: Iterable[int]) -> None:
        prefix = self._layout.prefixes[field]
        added = dict(zip(map(intern, map(prefix.__add__, tokens) if prefix else tokens), counts, strict=True))
        added.update({term: row[term] + added[term] for term in row.keys() & added.keys()})
        row.update(added)
