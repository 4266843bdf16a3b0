"""One revision of an index in a cluster."""

import logging
from collections.abc import Collection, Iterator, Sequence

import numpy as np

from esir import weighting
from esir.backends.cluster import fields, queries, texts
from esir.backends.cluster.census import Census
from esir.backends.cluster.nearest import Neighbours
from esir.backends.cluster.ranking import Ranker
from esir.backends.cluster.remote import RemoteIndex
from esir.backends.cluster.responses import Json
from esir.backends.cluster.rows import Rows
from esir.backends.cluster.scopes import Scopes
from esir.backends.cluster.vocabulary import Vocabulary
from esir.backends.cluster.watch import WatchedIndex
from esir.records import Document, Hits, Query, Scope, filter_values
from esir.records.counts import Floats, Ints, TermCounts
from esir.records.dsl import Dsl

_MOST_BUCKETS = 60_000


class ClusterSnapshot:
    """Owns every cache, so that nothing of a document outlives its deletion.

    The engine is not frozen: a call that overlaps a write may see some of that write.
    """

    def __init__(self, index: RemoteIndex, census: Census, earlier: "ClusterSnapshot | None") -> None:
        self.census = census
        self.revision = census.revision
        self.statistics = census.statistics
        self.dense_model = census.dense_model
        self.remote = remote = WatchedIndex.of(index, census.revision)
        self.vocabulary: Vocabulary = Vocabulary(remote, census, earlier.vocabulary if earlier else None)
        self._rows = Rows(remote, census, self.vocabulary)
        self._ranker = Ranker(remote, census, self.vocabulary, self._rows)
        dimensions = census.dense_model.dimensions if census.dense_model else 0
        self._neighbours = Neighbours(remote, census.statistics.documents, dimensions)
        self._scopes = Scopes(remote)
        self._told_of_edits = False

    def df(self, terms: Sequence[str]) -> Ints:
        return self.vocabulary.df(self.vocabulary.numbers(terms))

    def search(self, query: Query, k: int, scope: Scope) -> Hits:
        top = self._ranker.top(query.terms, query.scheme, k, self._scopes.native(scope))
        brought = {fields.id_of(hit): hit for hit in top.with_documents}

        def load(ids: Sequence[str]) -> dict[str, Document]:
            found = {id: self._document_of(brought[id]) for id in ids if id in brought}
            return found | self.documents([id for id in ids if id not in found])

        return Hits.deferred(top.ids, top.scores, load)

    def counts(self, ids: Sequence[str]) -> TermCounts:
        return self._rows.counts(ids)[0]

    def counts_and_df(self, ids: Sequence[str]) -> tuple[TermCounts, Ints]:
        counts, numbers = self._rows.counts(ids)
        return counts, self.vocabulary.df(numbers)

    def documents(self, ids: Sequence[str]) -> dict[str, Document]:
        pages = self.remote.fetch(ids, size=self.census.page, documents=True)
        found = {fields.id_of(hit): self._document_of(hit) for page in pages for hit in page}
        return {id: found[id] for id in ids if id in found}

    def ids(self, scope: Scope) -> list[str]:
        return [fields.id_of(hit) for page in self.remote.pages(self._passing(scope)) for hit in page]

    def count(self, scope: Scope, terms: Collection[str] | None) -> int:
        passing = self._passing(scope)
        return self.remote.count(passing if terms is None else queries.within(queries.holding_any(terms), passing))

    def scan(self, scope: Scope) -> Iterator[Document]:
        for page in self.remote.pages(self._passing(scope), size=self.census.page, documents=True):
            yield from map(self._document_of, page)

    def values(self, key: str, limit: int, scope: Scope) -> dict[str, int]:
        prefix = fields.filter_prefix(key)
        terms = {
            "field": fields.FILTERS,
            "include": f'"{prefix}"("="|"#").*',
            "size": min(limit, _MOST_BUCKETS),
            "shard_size": _MOST_BUCKETS,
        }
        buckets = self.remote.aggregate({"values": {"terms": terms}}, self._passing(scope))["values"]["buckets"]
        return {self._value(key, prefix, bucket["key"]): bucket["doc_count"] for bucket in buckets}

    def nearest(self, vector: Floats, k: int, scope: Scope) -> Hits:
        ids, scores = self._neighbours.nearest(vector, k, self._scopes.native(scope))
        return Hits.deferred(ids, scores, self.documents, exact=self._neighbours.exact)

    def vectors(self, ids: Sequence[str]) -> Floats:
        return self._neighbours.vectors(ids)

    def query_dsl(self, query: Query, scope: Scope, clauses: int) -> Json:
        terms, _, boosts = self._ranker.boosts(dict(query.strongest()), query.scheme)
        engine, scope = self.remote.layout.engine, self._scopes.native(scope)
        return queries.weighted(engine, query.scheme, terms[:clauses], boosts[:clauses], scope)

    def run(self, dsl: Dsl, k: int, scope: Scope) -> Hits:
        hits = self.remote.hits(queries.within(self.native(dsl), self._passing(scope)), k)
        ranked = weighting.best(list(map(fields.id_of, hits)), np.array([hit["_score"] for hit in hits]), k)
        return Hits.deferred(*ranked, self.documents, exact=False)

    def native(self, dsl: Dsl) -> Json:
        """A user's query as the engine must get it: its clauses on metadata name the field that holds it."""
        return self._scopes.query(dsl)

    def within(self, dsl: Dsl, scope: Scope) -> Json:
        return queries.within(self.native(dsl), self._passing(scope)) if scope else self.native(dsl)

    def _passing(self, scope: Scope) -> Json:
        return queries.passing(self._scopes.native(scope))

    def _document_of(self, hit: Json) -> Document:
        if not self._told_of_edits and texts.edited(hit):
            self._told_of_edits = True
            logging.getLogger("esir").warning(
                "another program has edited %r in %s, and perhaps more documents. Each may be ranked and filtered "
                "as it was before, until it is added through esir.",
                fields.id_of(hit),
                self.remote.location,
            )
        return texts.document_of(hit)

    def _value(self, key: str, prefix: str, token: str) -> str:
        """The text of a filter token. A long one was hashed, so it is read from a document that has it."""
        if token.startswith(f"{prefix}="):
            return token.removeprefix(f"{prefix}=")
        hits = self.remote.hits({"term": {fields.FILTERS: token}}, 1, documents=True)
        values = (text for hit in hits for text in filter_values(self._document_of(hit).metadata.get(key)))
        return next((text for text in values if fields.filter_token(key, text) == token), token)
