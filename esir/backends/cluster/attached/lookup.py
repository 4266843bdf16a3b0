"""Finding an attached index's documents by id or by scope, and remembering where each is."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from cachetools import FIFOCache
from more_itertools import chunked

from esir.backends.cluster.attached import conditions
from esir.backends.cluster.attached.layout import FieldLayout
from esir.backends.cluster.attached.target import Target
from esir.backends.cluster.attached.vectors import Place
from esir.backends.cluster.responses import Json
from esir.errors import UnknownDocumentError, UnsupportedError
from esir.records import Document, Scope
from esir.records.dsl import Dsl
from esir.threads import ForkSafeLock

PAGE = 500
PLACES_ONLY: Json = {"_source": False, "seq_no_primary_term": True}
_HELD_PLACES = 200_000


def distinct(hits: Iterable[Any]) -> Iterator[Any]:
    """Each document once, since one that is rewritten during a scan comes up again. Two with one id are refused."""
    met: dict[str, tuple[str, str | None]] = {}
    for hit in hits:
        id, shard = hit["_id"], (hit["_index"], hit.get("_routing"))
        if id not in met:
            met[id] = shard
            yield hit
        elif met[id] != shard:
            indexes = " and ".join(sorted({met[id][0], hit["_index"]}))
            raise UnsupportedError(
                f"two documents have the id {id!r} (in {indexes}), so a judgment could mean either. "
                "Attach an index or filtered alias whose ids are distinct."
            )


class Lookup:
    """A document that was found keeps its place, so one deleted a moment later has no terms and is no error."""

    def __init__(self, target: Target, layout: FieldLayout) -> None:
        self._target, self._layout = target, layout
        self.with_source = PLACES_ONLY | {"_source": layout.source}
        self._places: FIFOCache[str, Place] = FIFOCache(_HELD_PLACES)
        self._lock = ForkSafeLock()

    def within(self, query: Dsl, scope: Scope) -> Json:
        """The query's matches and scores among the documents in scope."""
        return conditions.within(query, scope, self._target, self._layout)

    def documents(self, ids: Sequence[str]) -> dict[str, Document]:
        """Those of the documents that exist."""
        return {hit["_id"]: self._layout.document(hit) for hit in self.by_id(ids, self.with_source)}

    def places(self, ids: Sequence[str]) -> list[Place]:
        """Where each document is."""
        with self._lock:
            known = {id: self._places[id] for id in ids if id in self._places}
        known |= {hit["_id"]: Place.of(hit) for hit in self.by_id([id for id in ids if id not in known], PLACES_ONLY)}
        if unknown := [id for id in ids if id not in known]:
            raise UnknownDocumentError(f"{self._layout.name} has no document with the id {unknown[0]!r}.")
        return [known[id] for id in ids]

    def by_id(self, ids: Sequence[str], options: Json) -> Iterator[Any]:
        """A search, unlike `_mget`, needs no routing and honours an alias's filter."""
        for body in self.searches_by_id(ids, options, Scope()):
            yield from self.remembered(self._target.search(body)["hits"]["hits"])

    def searches_by_id(self, ids: Sequence[str], options: Json, scope: Scope) -> list[Json]:
        """The searches that find those of the documents that are in scope."""
        # One hit more than the ids shows an id that is there twice.
        return [
            {"query": self.within({"ids": {"values": some}}, scope), "size": len(some) + 1} | PLACES_ONLY | options
            for some in chunked(filter(None, ids), max(min(PAGE, self._layout.window - 1), 1))
        ]

    def every(self, scope: Scope, size: int, options: Json) -> Iterator[Any]:
        """A hit for every document in scope."""
        return self.remembered(
            self._pages(self.within({"match_all": {}}, scope), min(size, self._layout.window), options)
        )

    def remembered(self, hits: Iterable[Any]) -> Iterator[Any]:
        """The `distinct` hits, with their places kept."""
        for hit in distinct(hits):
            with self._lock:
                self._places[hit["_id"]] = Place.of(hit)
            yield hit

    def _pages(self, query: Json, size: int, options: Json) -> Iterator[Any]:
        """Pages in the order of sequence numbers, which leaves no cursor open on the server.

        Freeing a scroll breaks every later search of a k-NN index on OpenSearch 3.5, and a point in time takes
        privileges that a reader may lack.
        """
        reached = 0
        tied: list[str] = []  # each shard counts for itself, so a page can end amid documents that share a number
        while True:
            onward = {"filter": [query, {"range": {"_seq_no": {"gte": reached}}}], "must_not": conditions.by_ids(tied)}
            body = {"query": {"bool": onward}, "size": size, "sort": ["_seq_no"], "track_total_hits": False, **options}
            hits = self._target.search(body)["hits"]["hits"]
            yield from hits
            if len(hits) < size:
                return
            last = hits[-1]["_seq_no"]
            tied = [*(tied if last == reached else ()), *(hit["_id"] for hit in hits if hit["_seq_no"] == last)]
            reached = last
