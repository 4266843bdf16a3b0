"""Searches of an attached index: the engine's own BM25, and the ltc schemes over the best of that."""

from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np
from more_itertools import chunked

from esir import limits, weighting
from esir.backends.cluster.attached import dense, queries
from esir.backends.cluster.attached.analyzer import ServerAnalyzer
from esir.backends.cluster.attached.by_example import AttachedExampleFinder
from esir.backends.cluster.attached.conditions import commonest_values
from esir.backends.cluster.attached.estimates import EstimatedFrequencies
from esir.backends.cluster.attached.layout import FieldLayout
from esir.backends.cluster.attached.lookup import PAGE, PLACES_ONLY, Lookup
from esir.backends.cluster.attached.statistics import LiveFrequencies, average_length
from esir.backends.cluster.attached.target import WHOLE_STATISTICS, Target
from esir.backends.cluster.attached.vectors import TermVectors
from esir.backends.cluster.queries import nearest
from esir.backends.cluster.responses import Json
from esir.backends.protocol import DenseModel, QueryEncoder
from esir.records import Document, Hits, Query, Scope, filter_values
from esir.records.counts import Floats, Ints, TermCounts
from esir.records.dsl import Dsl
from esir.threads import lazy, threaded
from esir.weighting import Statistics

_SPARE_HITS = 10
_MOST_TYPED_CLAUSES = 100
_ROUNDING = 1e-9
_ALL: Json = {"match_all": {}}


@dataclass(frozen=True, eq=False)
class AttachedSnapshot:
    """Statistics are those of one revision. Searches see the index as it is now, since nothing can hold it still."""

    target: Target
    layout: FieldLayout
    analyzer: ServerAnalyzer
    term_vectors: TermVectors
    example_finder: AttachedExampleFinder | None
    frequencies: LiveFrequencies
    estimates: EstimatedFrequencies
    lookup: Lookup
    depth: int
    revision: Hashable
    size: int
    dense_model: DenseModel | None
    query_encoder: QueryEncoder | None

    @lazy
    def statistics(self) -> Statistics:
        """N and the average length."""
        return Statistics(self.size, average_length(self.target, self.layout, self.analyzer, self.size))

    @property
    def most_hits(self) -> int:
        """The index's `max_result_window`."""
        return self.layout.window

    def df(self, terms: Sequence[str]) -> Ints:
        """How many live documents hold each term."""
        return self.frequencies.df(terms)

    def estimated(self) -> "AttachedSnapshot":
        """The same documents, with each df from the engine's own statistics where those will do."""
        return self._estimated if self.estimates.usable else self

    @lazy
    def _estimated(self) -> "AttachedSnapshot":
        return replace(self, frequencies=self.estimates)

    def search(self, query: Query, k: int, scope: Scope) -> Hits:
        """The engine's k best, or under an ltc scheme the k best of its top `depth`."""
        self.layout.check_window(k)
        wanted = k if query.scheme == "bm25" else min(max(k, self.depth), self.layout.window)
        first, *others = list(chunked(self._clauses(query), queries.CLAUSES)) or [[]]
        # Clauses past the engine's limit add their scores to the best of what the heavier ones find.
        hits = self._engine_top(queries.weighted(first), wanted, scope, list(map(queries.weighted, others)))
        if query.scheme == "bm25":
            return hits
        counts = self.counts(hits.ids)
        cells = weighting.document_weights(query.scheme, counts, self.df(counts.terms), self.statistics)
        by_term = np.array([query.terms.get(term, 0.0) for term in counts.terms])
        ranked = weighting.best(hits.ids, counts.row_sums(cells * by_term[counts.columns]), k)
        return Hits.deferred(*ranked, self.documents, exact=False)

    def native(self, dsl: Dsl) -> Json:
        """A user's query, which is written for this very mapping."""
        return dict(dsl)

    def within(self, dsl: Dsl, scope: Scope) -> Json:
        """A query with the same matches and scores, among the documents in scope."""
        return self.lookup.within(dsl, scope)

    def run(self, dsl: Dsl, k: int, scope: Scope) -> Hits:
        """The k best matches of a user's own query."""
        self.layout.check_window(k)
        return self._engine_top(dsl, k, scope)

    def query_dsl(self, query: Query, scope: Scope, clauses: int) -> Json:
        """The query that `search` retrieves with, which the engine scores by its BM25 whatever the scheme."""
        terms, narrowing = queries.weighted(self._clauses(query, clauses)[:clauses]), self.lookup.within(_ALL, scope)
        return {"bool": terms["bool"] | {name: it for name, it in narrowing.get("bool", {}).items() if name != "must"}}

    def engine_weights(self, id: str, terms: Sequence[str]) -> dict[str, float]:
        """What the engine's BM25 gives a document for each term at a weight of 1."""
        only = Scope(among=frozenset([id]))
        alone = (queries.weighted(queries.clauses(self.layout, {term: 1.0})) for term in terms)
        bodies = [{"size": 1, "_source": False, "query": self.within(query, only)} for query in alone]
        answers = self.target.searches(bodies, search_type=WHOLE_STATISTICS)
        return {term: answer["hits"]["max_score"] or 0.0 for term, answer in zip(terms, answers, strict=True)}

    def counts(self, ids: Sequence[str]) -> TermCounts:
        """One row an id, with sorted terms."""
        pages = [self.lookup.places(some) for some in chunked(ids, min(PAGE, self.layout.window))]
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
        return self.lookup.documents(ids)

    def ids(self, scope: Scope) -> list[str]:
        """The sorted ids of all documents in scope."""
        return sorted(hit["_id"] for hit in self.lookup.every(scope, limits.K, PLACES_ONLY))

    def scan(self, scope: Scope) -> Iterator[Document]:
        """Stream all documents in scope."""
        return map(self.layout.document, self.lookup.every(scope, PAGE, self.lookup.with_source))

    def count(self, scope: Scope, terms: Collection[str] | None) -> int:
        """How many documents are in scope and, if there are `terms`, hold one of them."""
        query = self.lookup.within(_ALL if terms is None else queries.holding(self.layout, list(terms)), scope)
        return int(self.target.search({"size": 0, "track_total_hits": True, "query": query})["hits"]["total"]["value"])

    def values(self, key: str, limit: int, scope: Scope) -> dict[str, int]:
        """The commonest values of a field, with the number of documents that have each."""
        found = commonest_values(self.target, self.layout.exact_field(key), limit, self.lookup.within(_ALL, scope))
        counts = {
            filter_values(bucket.get("key_as_string", bucket["key"]))[0]: bucket.get("parents", bucket)["doc_count"]
            for bucket in found["buckets"]
        }
        return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))

    def nearest(self, vector: Floats, k: int, scope: Scope) -> Hits:
        """The engine's nearest neighbours, in the order of their cosines."""
        self.layout.check_window(k)
        field, size = self.layout.vector_field, min(k + _SPARE_HITS, self.layout.window)
        engine = "elasticsearch" if field.type == "dense_vector" else "opensearch"
        body = nearest(engine, field.name, vector, size, self.lookup.within(_ALL, scope) if scope else None)
        hits = list(
            self.lookup.remembered(self.target.search(PLACES_ONLY | body | dense.fetching(field))["hits"]["hits"])
        )
        cosines = np.einsum("ij,j->i", dense.unit_vectors(field, hits), vector.astype(np.float32))
        return Hits.deferred(*weighting.best([hit["_id"] for hit in hits], cosines, k), self.documents, exact=False)

    def vectors(self, ids: Sequence[str]) -> Floats:
        """One unit vector an id. A document that was deleted meanwhile gets zeros."""
        field = self.layout.vector_field
        found: dict[str, Any] = {hit["_id"]: hit for hit in self.lookup.by_id(ids, dense.fetching(field))}
        return dense.unit_vectors(field, [found.get(id, {}) for id in ids])

    def _clauses(self, query: Query, room: int = queries.CLAUSES) -> list[queries.Clause]:
        typed, weights = self._as_typed(query)
        clauses = queries.clauses(self.layout, weights)
        if len(typed) + len(clauses) > room:
            # Terms that no document holds must not take the room of terms that find something.
            held = {term: weights[term] for term, df in zip(weights, self.df(list(weights)), strict=True) if df}
            clauses = queries.clauses(self.layout, held)
        return typed + clauses

    def _as_typed(self, query: Query) -> tuple[list[queries.Clause], Mapping[str, float]]:
        """As much of the query as is still what was typed, if that has synonyms, and the weights that remain."""
        asked = query.asked
        if not query.text or len(asked) * len(self.layout.fields) > _MOST_TYPED_CLAUSES:
            return [], query.terms
        share = min((query.terms.get(term, 0.0) / weight for term, weight in asked.items() if weight), default=0.0)
        if not share or not self.analyzer.has_alternatives(query.text, asked.keys()):
            return [], query.terms
        left = {term: weight - share * asked.get(term, 0.0) for term, weight in query.terms.items()}
        remaining = {term: weight for term, weight in left.items() if term not in asked or weight > _ROUNDING}
        return queries.typed_clauses(self.layout, query.text, share), remaining

    def _engine_top(self, query: Dsl, k: int, scope: Scope, rescoring: Sequence[Json] = ()) -> Hits:
        most = min(2 * k + self.depth, self.layout.window)
        body = {"query": self.lookup.within(query, scope), "track_total_hits": False, **PLACES_ONLY}
        if rescoring:
            body["rescore"] = [{"window_size": most, "query": {"rescore_query": more}} for more in rescoring]
        for size in sorted({min(k + _SPARE_HITS, most), most}):
            hits = self.target.search(body | {"size": size}, search_type=WHOLE_STATISTICS)["hits"]["hits"]
            # The engine breaks ties by shard, so look past the cut for the end of the tie.
            if len(hits) < size or hits[-1]["_score"] < hits[k - 1]["_score"]:
                break
        hits = list(self.lookup.remembered(hits))
        ranked = weighting.best([hit["_id"] for hit in hits], np.array([hit["_score"] for hit in hits]), k)
        return Hits.deferred(*ranked, self.documents, exact=False)
