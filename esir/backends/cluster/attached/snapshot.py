"""Searches of an attached index: the engine's own BM25, and the ltc schemes over the best of that."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
from more_itertools import chunked

from esir import weighting
from esir.backends.cluster.attached import queries
from esir.backends.cluster.attached.analyzer import ServerAnalyzer
from esir.backends.cluster.attached.estimates import Estimates
from esir.backends.cluster.attached.layout import Layout
from esir.backends.cluster.attached.queries import Dsl
from esir.backends.cluster.attached.statistics import Frequencies, average_length
from esir.backends.cluster.attached.target import WHOLE_STATISTICS, Target
from esir.backends.cluster.attached.vectors import Place, TermVectors
from esir.errors import LimitError, UnknownDocumentError, UnsupportedError
from esir.records import Document, Hits, Scope, filter_values
from esir.records.counts import Ints, TermCounts
from esir.threads import threaded
from esir.weighting import Statistics

_PAGE = 500
_SPARE_HITS = 10
_HELD_PLACES = 200_000
_PLACES_ONLY = {"_source": False, "seq_no_primary_term": True}


@dataclass(frozen=True, eq=False)
class AttachedSnapshot:
    """Statistics are those of one revision. Searches see the index as it is now, since nothing can hold it still."""

    target: Target
    layout: Layout
    analyzer: ServerAnalyzer
    term_vectors: TermVectors
    frequencies: Frequencies
    estimates: Estimates
    depth: int
    revision: Hashable
    size: int
    dense_model: None = None
    _places: dict[str, Place] = field(default_factory=dict, repr=False)

    @cached_property
    def statistics(self) -> Statistics:
        """N and the average length."""
        return Statistics(self.size, average_length(self.target, self.layout, self.analyzer, self.size))

    def df(self, terms: Sequence[str]) -> Ints:
        """How many live documents hold each term."""
        return self.frequencies.df(terms)

    def estimated(self) -> "AttachedSnapshot":
        """The same documents, with each df from the engine's own statistics where those will do."""
        return self._estimated if self.estimates.usable else self

    @cached_property
    def _estimated(self) -> "AttachedSnapshot":
        return replace(self, frequencies=self.estimates)

    def top(self, weights: Mapping[str, float], scheme: str, k: int, scope: Scope) -> Hits:
        """The engine's k best, or under an ltc scheme the k best of its top `depth`."""
        if k > self.layout.window:
            window = f"{self.layout.name} has a max_result_window of {self.layout.window:,}"
            raise LimitError(f"{k:,} results are needed, and {window}.")
        if scheme == "bm25":
            ids, scores = self._engine_top(weights, k, scope)
        else:
            ids, _ = self._engine_top(weights, min(max(k, self.depth), self.layout.window), scope)
            counts = self.counts(ids)
            cells = weighting.document_weights(scheme, counts, self.df(counts.terms), self.statistics)
            by_term = np.array([weights.get(term, 0.0) for term in counts.terms])
            ids, scores = weighting.best(ids, counts.row_sums(cells * by_term[counts.columns]), k)
        return Hits.deferred(ids, scores, self.documents, exact=False)

    def engine_weights(self, id: str, terms: Sequence[str]) -> dict[str, float]:
        """What the engine's BM25 gives a document for each term at a weight of 1."""
        only = {"filter": {"ids": {"values": [id]}}}
        scorers = (queries.weighted(queries.clauses(self.layout, {term: 1.0})) for term in terms)
        bodies = [{"size": 1, "_source": False, "query": {"bool": scorer["bool"] | only}} for scorer in scorers]
        answers = self.target.searches(bodies, search_type=WHOLE_STATISTICS)
        return {term: answer["hits"]["max_score"] or 0.0 for term, answer in zip(terms, answers, strict=True)}

    def counts(self, ids: Sequence[str]) -> TermCounts:
        """One row an id, with sorted terms."""
        pages = [self._locate(some) for some in chunked(ids, min(_PAGE, self.layout.window))]
        # The engine reads one page while we parse another.
        counts = TermCounts.from_rows(chain.from_iterable(threaded(self.term_vectors.rows, pages)))
        if len(ids) == self.size == len(set(ids)):
            self.frequencies.count_from(counts)
        return counts

    def counts_and_df(self, ids: Sequence[str]) -> tuple[TermCounts, Ints]:
        """`counts`, and the df of their terms."""
        counts = self.counts(ids)
        return counts, self.df(counts.terms)

    def documents(self, ids: Sequence[str]) -> dict[str, Document]:
        """Those of the documents that exist."""
        hits = self._by_id(ids, {"_source": self.layout.source, "seq_no_primary_term": True})
        return {hit["_id"]: self.layout.document(hit) for hit in hits}

    def ids(self, scope: Scope) -> list[str]:
        """The sorted ids of all documents that pass."""
        body = {"query": queries.passing(self.layout, scope), "size": min(10_000, self.layout.window), **_PLACES_ONLY}
        return sorted(hit["_id"] for hit in self._noted(self.target.scroll(body)))

    def scan(self, scope: Scope) -> Iterator[Document]:
        """Stream all documents that pass."""
        size = min(_PAGE, self.layout.window)
        body = {"query": queries.passing(self.layout, scope), "size": size, "_source": self.layout.source}
        return map(self.layout.document, self.target.scroll(body))

    def values(self, key: str, limit: int, scope: Scope) -> dict[str, int]:
        """The commonest values of a field, with the number of documents that have each."""
        exact = self.layout.exact_field(key)
        aggregation: Dsl = {"terms": {"field": exact.name, "size": limit, "shard_size": limit + 1000}}
        if exact.nested:
            aggregation["aggs"] = {"whole": {"reverse_nested": {}}}
            aggregation = {"nested": {"path": exact.nested}, "aggs": {"values": aggregation}}
        found = self.target.search({"size": 0, "aggs": {"values": aggregation}})["aggregations"]["values"]
        counts = {
            filter_values(bucket.get("key_as_string", bucket["key"]))[0]: bucket.get("whole", bucket)["doc_count"]
            for bucket in found.get("values", found)["buckets"]
        }
        return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))

    def to_dsl(self, weights: Mapping[str, float], scheme: str, scope: Scope) -> Dsl:
        """The query that `top` retrieves with, which the engine scores by its BM25 whatever the scheme."""
        return queries.narrowed(queries.weighted(self._clauses(weights)[: queries.CLAUSES]), self.layout, scope)

    def run(self, dsl: Dsl, k: int, scope: Scope) -> Hits:
        """The k best matches of a user's own query."""
        body = {"query": queries.narrowed({"bool": {"must": dsl}}, self.layout, scope), "size": k, **_PLACES_ONLY}
        hits = list(self._noted(self.target.search(body, search_type=WHOLE_STATISTICS)["hits"]["hits"]))
        ranked = weighting.best([hit["_id"] for hit in hits], np.array([hit["_score"] for hit in hits]), k)
        return Hits.deferred(*ranked, self.documents, exact=False)

    def _clauses(self, weights: Mapping[str, float]) -> list[queries.Clause]:
        clauses = queries.clauses(self.layout, weights)
        if len(clauses) <= queries.CLAUSES:
            return clauses
        # Terms that no document holds must not take the room of terms that find something.
        held = {term: weights[term] for term, df in zip(weights, self.df(list(weights)), strict=True) if df}
        return queries.clauses(self.layout, held)

    def _engine_top(self, weights: Mapping[str, float], k: int, scope: Scope) -> tuple[list[str], list[float]]:
        first, *others = list(chunked(self._clauses(weights), queries.CLAUSES)) or [[]]
        query = queries.narrowed(queries.weighted(first), self.layout, scope)
        most = min(2 * k + self.depth, self.layout.window)
        # Clauses past the engine's limit add their scores to the best of what the heavier ones find.
        rescore = [{"window_size": most, "query": {"rescore_query": queries.weighted(some)}} for some in others]
        body = {"query": query, "track_total_hits": False, **_PLACES_ONLY} | ({"rescore": rescore} if others else {})
        for size in sorted({min(k + _SPARE_HITS, most), most}):
            hits = self.target.search(body | {"size": size}, search_type=WHOLE_STATISTICS)["hits"]["hits"]
            # The engine breaks ties by shard, so look past the cut for the end of the tie.
            if len(hits) < size or hits[-1]["_score"] < hits[k - 1]["_score"]:
                break
        hits = list(self._noted(hits))
        return weighting.best([hit["_id"] for hit in hits], np.array([hit["_score"] for hit in hits]), k)

    def _locate(self, ids: Sequence[str]) -> list[Place]:
        known = {id: place for id in ids if (place := self._places.get(id))}
        known |= {hit["_id"]: Place.of(hit) for hit in self._by_id([id for id in ids if id not in known], _PLACES_ONLY)}
        if unknown := [id for id in ids if id not in known]:
            raise UnknownDocumentError(f"{self.layout.name} has no document with the id {unknown[0]!r}.")
        return [known[id] for id in ids]

    def _by_id(self, ids: Sequence[str], options: Dsl) -> Iterator[Any]:
        """A search, unlike `_mget`, needs no routing and honours an alias's filter."""
        # One hit more than the ids shows an id that is there twice.
        for some in chunked(filter(None, ids), max(min(_PAGE, self.layout.window - 1), 1)):
            body = {"query": {"ids": {"values": some}}, "size": len(some) + 1, **options}
            yield from self._noted(self.target.search(body)["hits"]["hits"])

    def _noted(self, hits: Iterable[Any]) -> Iterator[Any]:
        """The hits, with their places kept, so that one deleted a moment later has no terms and is no error."""
        if len(self._places) > _HELD_PLACES:
            self._places.clear()
        homes: dict[str, str] = {}
        for hit in hits:
            if (id := hit["_id"]) in homes:
                places = " and ".join(sorted({homes[id], hit["_index"]}))
                raise UnsupportedError(
                    f"two documents have the id {id!r} (in {places}), so a judgment could mean either. "
                    "Attach an index or filtered alias whose ids are distinct."
                )
            homes[id], self._places[id] = hit["_index"], Place.of(hit)
            yield hit
