"""One revision of an index, within a scope."""

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import TYPE_CHECKING, Any, TypeVar, cast

import numpy as np

from esir import limits, weighting
from esir.backends.protocol import EngineSnapshot, Estimating, Snapshot, VectorSnapshot
from esir.corpus.memo import Memo
from esir.errors import InputError, LimitError, UnknownDocumentError, UnsupportedError
from esir.records import Document, Hits, Query, Scope
from esir.records.counts import Floats, Ints, TermCounts
from esir.records.dsl import NO_ENGINE, Dsl, checked_dsl, sought_words
from esir.text.protocol import Analyzer

if TYPE_CHECKING:
    from esir.dense import Encoder

T = TypeVar("T")
_FUSION_DEPTH = 200
_NO_VECTORS = "this index has no dense vectors. To one that esir made, `esir index --dense` adds them."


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
    """What a strategy ranks. Searches honour `scope`; look-ups by id and statistics do not."""

    snapshot: Snapshot
    analyzer: Analyzer
    default_scheme: str
    scope: Scope = field(default_factory=Scope)
    known: set[str] = field(default_factory=set)
    """Ids that were seen to be in this revision, which saves asking the back end about them again."""
    _memo: Memo = field(default_factory=Memo)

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

    @property
    def where(self) -> Scope:
        """The scope, but for `excluded`."""
        return self.scope.without(()) if self.excluded else self.scope

    def within(self, scope: Scope) -> "Corpus":
        """The same corpus within another scope."""
        return replace(self, scope=scope) if scope != self.scope else self

    def without(self, ids: Collection[str]) -> "Corpus":
        """The same corpus with these documents, and no others, left out of searches."""
        return replace(self, scope=self.scope.without(ids))

    def estimated(self) -> "Corpus":
        """The same corpus with rough df where that is cheaper: to weigh many terms, never to show."""
        if not isinstance(self.snapshot, Estimating):
            return self
        # What is built from estimates must not be found by those who need exact counts.
        return replace(self, snapshot=self.snapshot.estimated(), _memo=self._memo.get("estimated", Memo))

    def memo(self, key: Hashable, build: Callable[[], T]) -> T:
        """Build something once for this filter. Any write discards it, so nothing outlives `forget`."""
        return self._memo.get((key, self.where), build)

    def query(self, text: str | Dsl, scheme: str | None = None, mode: str = "terms") -> Query:
        """Analyse and weight what a person typed, or the words that their own query DSL looks for."""
        if isinstance(text, Mapping) or hasattr(text, "to_dict"):
            dsl = checked_dsl(text)
            self.engine  # noqa: B018 - refuses an index that has none
            return replace(self.query(sought_words(dsl), scheme or "bm25", mode), dsl=dsl)
        if not isinstance(text, str):
            raise InputError(f"a query must be a string, query DSL or an esir.Query, not {type(text).__name__}.")
        if len(text) > limits.QUERY_CHARACTERS:
            raise LimitError(f"the query has {len(text):,} characters, and the limit is {limits.QUERY_CHARACTERS:,}.")
        scheme = scheme or self.default_scheme
        tf = Counter(self.analyzer.terms(text))
        term_idf = weighting.idf(scheme, self.snapshot.df(list(tf)), len(self)) if scheme == "ltc.ltc" else None
        weights = weighting.query_weights(scheme, np.fromiter(tf.values(), int), term_idf)
        vector = tuple(self.encoder.encode_query(text).tolist()) if mode in ("dense", "hybrid") else None
        return Query(dict(zip(tf, weights.tolist(), strict=True)), scheme, text=text, mode=mode, vector=vector)

    def worded(self, query: Query, *, ids: Sequence[str] = (), texts: Sequence[str] = ()) -> Query:
        """The query with a readable word for each term, as its own text, these texts or these documents spell it."""
        unworded = query.terms.keys() - query.words.keys()
        if not unworded:
            return query
        from esir.text.display import surface_words

        sources = [query.text, *texts, *(document.content for document in self.documents(ids).values())]
        return replace(query, words={**query.words, **surface_words(self.analyzer, sources, unworded)})

    def search(self, query: Query, k: int) -> Hits:
        """The top k in the query's own mode and scheme."""
        if query.dsl is not None and query.mode != "terms":
            return self.within(self.scope & Scope.matching(query.dsl)).search(replace(query, dsl=None), k)
        if query.dsl is not None:
            return self.engine.run(self.to_dsl(query, query.dsl) if query.is_expanded else query.dsl, k, self.scope)
        if query.mode == "terms":
            return self.snapshot.top(query.terms, query.scheme, k, self.scope)
        vector = self.query_vector(query)
        return self.nearest(vector, k) if query.mode == "dense" else self._hybrid(query, vector, k)

    def to_dsl(self, query: Query, base: Dsl, weight: float = 1.0) -> dict[str, Any]:
        """A query that matches what `base` does, and adds the terms' score to its own."""
        feedback = self.engine.to_dsl(query.terms, query.scheme, Scope())
        own = self.engine.run(base, 1, self.where).scores
        added = self.engine.run(feedback, 1, self.where & Scope.matching(base)).scores
        scale = (sum(own) or 1.0) / (sum(added) or 1.0)
        return {"bool": {"must": base, "should": {"bool": {"must": feedback, "boost": weight * scale}}}}

    def total(self, query: Query | None = None) -> int:
        """How many documents are in scope and match the query. By meaning, every document matches."""
        if query is not None and query.dsl is not None:
            return self.snapshot.count(self.scope & Scope.matching(query.dsl), None)
        if query is not None and query.mode == "terms":
            return self.snapshot.count(self.scope, query.terms.keys())
        return self.snapshot.count(self.scope, None) if self.scope else len(self)

    def suggest(self, word: str) -> str | None:
        """The commonest word in scope that is one slip of the keyboard from this one."""
        from esir.corpus.spelling import suggest

        return suggest(self, word)

    def df(self, terms: Sequence[str]) -> Ints:
        """How many documents hold each term."""
        return self.snapshot.df(terms)

    def counts(self, ids: Sequence[str]) -> TermCounts:
        """The documents' term counts, one row an id."""
        return self.snapshot.counts(ids)

    def values(self, key: str, limit: int) -> dict[str, int]:
        """The commonest values of a metadata key, with the number of documents in scope that have each."""
        return self.snapshot.values(key, limit, self.where)

    def vectors(self, ids: Sequence[str], scheme: str) -> Vectors:
        """The documents' weighted term vectors."""
        counts, df = self.snapshot.counts_and_df(ids)
        return Vectors(counts, df, weighting.document_weights(scheme, counts, df, self.snapshot.statistics))

    def hits(self, ids: Sequence[str], scores: Floats, k: int, *, exact: bool = True) -> Hits:
        """The top k of documents that a strategy has scored itself."""
        return Hits.deferred(*weighting.best(ids, scores, k), self.snapshot.documents, exact=exact)

    def documents(self, ids: Sequence[str]) -> dict[str, Document]:
        """Those of the documents that exist."""
        return self.snapshot.documents(ids)

    def held(self, terms: Iterable[str]) -> list[str]:
        """Those of the terms that some document holds."""
        distinct = list(dict.fromkeys(terms))
        return list(compress(distinct, self.snapshot.df(distinct)))

    def existing(self, ids: Sequence[str]) -> list[str]:
        """Those of the ids that the index has."""
        if unknown := [id for id in ids if id not in self.known]:
            self.known.update(self.documents(unknown))
        return [id for id in ids if id in self.known]

    def require(self, ids: Sequence[str]) -> None:
        """Raise for the first id that the index lacks."""
        if missing := set(ids).difference(self.existing(ids)):
            raise UnknownDocumentError(f"the index has no document with the id {min(missing)!r}.")

    def ids(self) -> list[str]:
        """The sorted ids of all documents that pass the filter, the excluded ones too."""
        return self.memo("ids", lambda: self.snapshot.ids(self.where))

    def scan(self) -> Iterable[Document]:
        """Stream all documents that pass the filter, the excluded ones too."""
        return self.snapshot.scan(self.where)

    @property
    def engine(self) -> EngineSnapshot:
        """What runs query DSL."""
        if not hasattr(self.snapshot, "run"):
            raise UnsupportedError(NO_ENGINE)
        return cast(EngineSnapshot, self.snapshot)

    @property
    def has_dense(self) -> bool:
        """Whether the documents have dense vectors."""
        return self.snapshot.dense_model is not None

    @property
    def encoder(self) -> "Encoder":
        """The index's embedding model."""
        from esir.dense import load_encoder

        if self.snapshot.dense_model is None:
            raise UnsupportedError(_NO_VECTORS)
        return load_encoder(self.snapshot.dense_model.name)

    def query_vector(self, query: Query) -> Floats:
        """The query's unit vector in the dense space."""
        model = self.snapshot.dense_model
        if query.vector is None or model is None:
            return self.encoder.encode_query(query.text or " ".join(map(query.word, query.terms)))
        if len(query.vector) != model.dimensions:
            raise InputError(f"the query's vector has {len(query.vector)} dimensions, the index's {model.dimensions}.")
        return np.array(query.vector, np.float32)

    def embeddings(self, ids: Sequence[str]) -> Floats:
        """The documents' dense unit vectors."""
        return self._dense.vectors(ids)

    def nearest(self, vector: Floats, k: int) -> Hits:
        """The k documents nearest to a unit vector. An empty query has the zero vector, which finds nothing."""
        return self._dense.nearest(vector, k, self.scope) if vector.any() else Hits()

    @property
    def _dense(self) -> VectorSnapshot:
        if not self.has_dense:
            raise UnsupportedError(_NO_VECTORS)
        return cast(VectorSnapshot, self.snapshot)

    def _hybrid(self, query: Query, vector: Floats, k: int) -> Hits:
        """Score the best of both rankings in both ways, and add the two scores on a common scale."""
        depth = max(k, _FUSION_DEPTH)
        by_terms, by_vector = self.search(replace(query, mode="terms"), depth), self.nearest(vector, depth)
        ids = sorted({*by_terms.ids, *by_vector.ids})
        if not ids:
            return Hits()
        scores = np.stack([self.vectors(ids, query.scheme).dot(query), self.embeddings(ids) @ vector])
        spread = np.ptp(scores, axis=1, keepdims=True)
        scaled = (scores - scores.min(axis=1, keepdims=True)) / np.where(spread > 0, spread, 1)
        return self.hits(ids, scaled.mean(axis=0), k, exact=by_terms.exact and by_vector.exact)
