"""One revision of an index, within a scope."""

from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import TYPE_CHECKING, TypeVar, cast

import numpy as np

from esir import limits, weighting
from esir.backends.protocol import (
    Backend,
    EngineScored,
    EngineSnapshot,
    Estimating,
    ExampleFinder,
    Snapshot,
)
from esir.backends.writing import Writable
from esir.corpus import hybrid, own_queries
from esir.corpus.dense_space import DenseSpace
from esir.corpus.memo import Memo
from esir.errors import InputError, UnknownDocumentError, UnsupportedError
from esir.records import Document, Hits, Query, Scope
from esir.records.counts import Counted, Floats, Ints, TermCounts
from esir.records.dsl import NO_ENGINE, Dsl, checked_dsl, example_ids, is_dsl, sought_words
from esir.records.scope import EVERYTHING
from esir.text.display import surface_words, typed_numbers
from esir.text.protocol import Analyzer

if TYPE_CHECKING:
    from esir.corpus.derived import Arrays

T = TypeVar("T")


@dataclass(frozen=True, slots=True, eq=False)
class Vectors:
    """Some documents' term vectors: their counts, the df of each of their terms, and the weight of each cell."""

    counts: TermCounts
    df: Ints
    weights: Floats

    def dot(self, query: Query) -> Floats:
        """Each document's score for the query's terms."""
        by_term = np.zeros(len(self.counts.terms))
        for column, weight in zip(self.counts.find(query.terms), query.terms.values(), strict=True):
            if column >= 0:
                by_term[column] = weight
        return self.counts.row_sums(self.weights * by_term[self.counts.columns])


@dataclass(frozen=True, slots=True, eq=False)
class Corpus:
    """What a strategy ranks. Searches honour `scope`, look-ups by id only `visible`, and statistics neither."""

    snapshot: Snapshot
    analyzer: Analyzer
    default_scheme: str
    visible: Scope = EVERYTHING
    """The documents that a scoped index sees."""
    where: Scope = EVERYTHING
    """`visible`, narrowed by the caller's filter."""
    scope: Scope = EVERYTHING
    """`where`, less the documents that this search leaves out."""
    known: set[str] = field(default_factory=set)
    """Ids that were seen to be in this revision, which saves asking the back end about them again."""
    _memo: Memo = field(default_factory=Memo)
    _backend: Backend | None = None

    def __len__(self) -> int:
        return self.snapshot.statistics.documents

    @property
    def revision(self) -> Hashable:
        """Differs after any write, by any process."""
        return self.snapshot.revision

    @property
    def statistics(self) -> weighting.Statistics:
        """N and the average length."""
        return self.snapshot.statistics

    @property
    def excluded(self) -> frozenset[str]:
        """The ids that searches leave out."""
        return self.scope.excluded

    def within(self, where: Scope) -> "Corpus":
        """The same corpus under another filter."""
        if where is self.where is self.scope:
            return self
        where = self.visible & where if self.visible else where
        return self if where == self.where == self.scope else replace(self, where=where, scope=where)

    def matching(self, dsl: Dsl | None) -> "Corpus":
        """The same corpus, narrowed to what a query of the engine's matches."""
        if dsl is None:
            return self
        return self.within(self.where & Scope.matching(self.permitted(dsl))).without(self.excluded)

    def confined(self, visible: Scope) -> "Corpus":
        """The corpus of a scoped index, in which no other document can be found or looked up."""
        return replace(self, visible=visible, where=visible, scope=visible, known=set())

    def without(self, ids: Collection[str]) -> "Corpus":
        """The same corpus with these documents left out of searches, in place of any that were before."""
        return replace(self, scope=self.where.without(self.where.excluded.union(ids)))

    def estimated(self) -> "Corpus":
        """The same corpus with estimated df where that is cheaper. It is for weighing terms, and never for display."""
        if not hasattr(self.snapshot, "estimated"):
            return self
        # What is built from estimates must not be found by those who need exact counts.
        return replace(
            self, snapshot=cast(Estimating, self.snapshot).estimated(), _memo=self._memo.get("estimated", Memo)
        )

    def memo(self, key: Hashable, build: Callable[[], T]) -> T:
        """Build something once for this filter. Any write discards it, so nothing outlives `forget`."""
        return self._memo.get((key, self.where, self.visible), build)

    def saved(self, key: str, build: "Callable[[], Arrays]") -> "Arrays":
        """Arrays that `build` derives from the documents that pass the filter. Later processes find them on disk.

        The key must name all else that they depend on. A write outdates them, and `forget` and `drop` erase them.
        """
        from esir.corpus import derived

        # An attached index can change without a new revision, and its documents are not esir's to copy.
        if not isinstance(self._backend, Writable) or len(self) < derived.FEWEST_DOCUMENTS:
            return build()
        # A filter is known by its documents, since query DSL can match others tomorrow.
        ids = self.ids() if self.where else None
        if ids is not None and len(ids) < derived.FEWEST_DOCUMENTS:
            return build()
        return derived.saved_or_built(self._backend, self.revision, (key, ids), build)

    def query(self, text: str | Dsl, scheme: str | None = None, mode: str = "terms") -> Query:
        """Analyse and weight what a person typed, or the words that their own query DSL looks for."""
        if is_dsl(text):
            if scheme not in (None, "bm25"):
                raise InputError(f"the engine scores query DSL, so it cannot have the scheme {scheme}.")
            dsl = self.engine.native(self.permitted(checked_dsl(text)))
            return replace(self.query(sought_words(dsl), "bm25", mode), dsl=dsl)
        text = limits.checked_query_text(text)
        scheme = scheme or self.default_scheme
        terms = weighting.typed_weights(
            scheme, self.analyzer.terms(text), lambda typed: weighting.idf(scheme, self.snapshot.df(typed), len(self))
        )
        vector = tuple(self.space.of_text(text).tolist()) if mode in ("dense", "hybrid") else None
        words = {} if self.engine_scored else typed_numbers(self.analyzer, text)
        return Query(terms, scheme, text=text, words=words, mode=mode, vector=vector)

    def worded(self, query: Query, *, ids: Sequence[str] = (), texts: Sequence[str] = ()) -> Query:
        """The query with a readable word for each term, as its own text, these texts or these documents spell it."""
        unworded = query.terms.keys() - query.words.keys()
        if not unworded:
            return query
        sources = [query.text, *texts, *(document.content for document in self.documents(ids).values())]
        return replace(query, words={**query.words, **surface_words(self.analyzer, sources, unworded)})

    def search(self, query: Query, k: int) -> Hits:
        """The top k in the query's own mode and scheme."""
        if query.mode == "hybrid":
            return hybrid.top(self.matching(query.dsl), query, k)
        if query.mode == "dense":
            return self.matching(query.dsl).nearest(self.query_vector(query), k)
        if query.dsl is not None:
            return self._seen(self.engine.run(own_queries.with_feedback(self, query, query.dsl), k, self.scope))
        return self._seen(self.snapshot.search(query, k, self.scope_for(query)))

    def permitted(self, dsl: Dsl) -> Dsl:
        """The query, once it is checked to name no example outside `visible`."""
        if self.visible:
            self.require(list(example_ids(dsl)))
        return dsl

    def scope_for(self, query: Query) -> Scope:
        """The scope, narrowed so that the terms from a user's history make no hit by themselves."""
        if not query.personal:
            return self.scope
        return self.scope & Scope(any_of=frozenset(query.terms.keys() - query.personal))

    def hybrid_parts_of(self, query: Query, ids: Sequence[str]) -> Floats:
        """Two rows that add up to the documents' hybrid scores: by words, and by meaning."""
        return hybrid.parts(self.matching(query.dsl), query, ids)

    def total(self, query: Query | None = None) -> int:
        """How many documents are in scope and match the query. By meaning, every document matches."""
        if query is not None and query.dsl is not None:
            return self.snapshot.count(self.scope & Scope.matching(query.dsl), None)
        if query is not None and query.mode == "terms":
            return self.snapshot.count(self.scope, query.terms.keys() - query.personal)
        return self.snapshot.count(self.scope, None) if self.scope else len(self)

    def suggest(self, word: str) -> str | None:
        """The commonest word in scope that is one edit from this one."""
        from esir.corpus.spelling import suggest

        return suggest(self, word)

    def df(self, terms: Sequence[str]) -> Ints:
        """How many documents hold each term."""
        return self.snapshot.df(terms)

    def counts(self, ids: Sequence[str]) -> TermCounts:
        """The documents' term counts, one row an id."""
        return self.snapshot.counts(self._in_sight(ids))

    def values(self, key: str, limit: int) -> dict[str, int]:
        """The commonest values of a metadata key, with the number of documents in scope that have each."""
        return self.snapshot.values(key, limit, self.where)

    def counted(self, ids: Sequence[str]) -> Counted:
        """`counts`, with the df of their terms."""
        return Counted(*self.snapshot.counts_and_df(self._in_sight(ids)), len(self))

    def vectors(self, ids: Sequence[str], scheme: str) -> Vectors:
        """The documents' weighted term vectors."""
        counts, df, _ = self.counted(ids)
        return Vectors(counts, df, weighting.document_weights(scheme, counts, df, self.snapshot.statistics))

    def hits(self, ids: Sequence[str], scores: Floats, k: int, *, exact: bool = True) -> Hits:
        """The top k of documents that a strategy has scored itself."""
        return Hits.deferred(*weighting.best(ids, scores, k), self.documents, exact=exact)

    def documents(self, ids: Sequence[str]) -> dict[str, Document]:
        """Those of the documents that exist."""
        return self.snapshot.documents(self.existing(ids) if self.visible else ids)

    def held(self, terms: Iterable[str]) -> list[str]:
        """Those of the terms that some document holds."""
        distinct = list(dict.fromkeys(terms))
        return list(compress(distinct, self.snapshot.df(distinct)))

    def existing(self, ids: Sequence[str]) -> list[str]:
        """Those of the ids that the index has."""
        if unknown := [id for id in ids if id not in self.known]:
            listed = self.visible & Scope(among=frozenset(unknown))
            self.known.update(self.snapshot.ids(listed) if self.visible else self.snapshot.documents(unknown))
        return [id for id in ids if id in self.known]

    def require(self, ids: Sequence[str]) -> None:
        """Raise for the first id that the index lacks."""
        if missing := set(ids).difference(self.existing(ids)):
            raise UnknownDocumentError(f"the index has no document with the id {min(missing)!r}.")

    def ids(self) -> list[str]:
        """The sorted ids of all documents that pass the filter, the excluded ones too."""
        if self.scope.among is not None:
            return self.snapshot.ids(self.where)
        return self.memo("ids", lambda: self.snapshot.ids(self.where))

    def scan(self) -> Iterable[Document]:
        """Stream all documents that pass the filter, the excluded ones too."""
        return self.snapshot.scan(self.where)

    @property
    def engine(self) -> EngineSnapshot:
        """The snapshot, if it can run query DSL. An embedded one is refused."""
        if not hasattr(self.snapshot, "run"):
            raise UnsupportedError(NO_ENGINE)
        return cast(EngineSnapshot, self.snapshot)

    @property
    def engine_scored(self) -> EngineScored | None:
        """The snapshot, if its terms and scores are the engine's own."""
        # `isinstance` with a protocol would take a tenth of an embedded search's time.
        return cast(EngineScored, self.snapshot) if hasattr(self.snapshot, "engine_weights") else None

    @property
    def most_hits(self) -> int:
        """How many hits one search can give."""
        return attached.most_hits if (attached := self.engine_scored) else limits.K

    @property
    def example_finder(self) -> ExampleFinder | None:
        """An attached index's quick way to similar documents."""
        return attached.example_finder if (attached := self.engine_scored) else None

    @property
    def has_dense(self) -> bool:
        """Whether the documents have dense vectors."""
        return self.snapshot.dense_model is not None

    @property
    def space(self) -> DenseSpace:
        """What gives queries and pasted documents their dense vectors."""
        return DenseSpace.of(self.snapshot)

    def query_vector(self, query: Query) -> Floats:
        """The query's unit vector in the dense space."""
        return self.space.of_query(query)

    def embeddings(self, ids: Sequence[str]) -> Floats:
        """The documents' dense unit vectors."""
        return self.space.snapshot.vectors(self._in_sight(ids))

    def nearest(self, vector: Floats, k: int) -> Hits:
        """The k documents nearest to a unit vector. An empty query has the zero vector, which finds nothing."""
        return self._seen(self.space.snapshot.nearest(vector, k, self.scope)) if vector.any() else Hits()

    def _seen(self, hits: Hits) -> Hits:
        if self.visible:
            self.known.update(hits.ids)
        return hits

    def _in_sight(self, ids: Sequence[str]) -> Sequence[str]:
        if self.visible:
            self.require(ids)
        return ids
