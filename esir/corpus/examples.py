"""Reads the examples and candidates of one search for similar documents, in as few requests as the index allows."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from esir.backends.protocol import ExampleFinder
from esir.corpus.own_queries import blended
from esir.corpus.view import Corpus
from esir.errors import UnknownDocumentError
from esir.records import Document, Hits, Query
from esir.records.counts import Counted, TermCounts

Example = str | Document
"""An id in the index, or a document that was pasted in."""


class ExampleReader:
    """Uses the index's exact counts."""

    def __init__(self, corpus: Corpus) -> None:
        self.corpus = corpus
        self.missing: set[str] = set()
        """The examples that the index lacks or the scope hides. A search can add to them."""
        self.must_recount = False
        """Whether the last search showed that the examples must be counted again."""
        self._hits = Hits()
        self._documents: dict[str, Document] = {}

    def counted(self, examples: Sequence[Example]) -> Counted:
        """One row an example, in the index's terms. A missing one has an empty row."""
        counted, unknown = self._counted_without_unknown(examples)
        self.missing.update(unknown)
        return counted

    def search(self, terms: Mapping[str, float], query: Query, word_weight: float, k: int) -> Hits:
        """The top k for the terms and the query's text, or among the matches of the query's DSL."""
        typed = {} if query.dsl else self.corpus.query(query.text, "bm25").terms
        weights = {term: terms.get(term, 0.0) + word_weight * typed.get(term, 0.0) for term in (*typed, *terms)}
        hits = self._hits = self.corpus.search(Query(weights, "bm25", asked={}, dsl=query.dsl), k)
        if self.corpus.scope.among is None or query.dsl or len(hits) == k:
            return hits
        # The caller's own candidates all come back, also those that share no term.
        scores = dict.fromkeys(set(self.corpus.ids()) - self.corpus.excluded, 0.0)
        scores.update(zip(hits.ids, hits.scores, strict=True))
        return self.corpus.hits(list(scores), np.fromiter(scores.values(), float), k, exact=hits.exact)

    def comparable(self, documents: Sequence[Example]) -> Counted:
        """Counts by which to compare examples and candidates with each other."""
        return self._counted_without_unknown(documents)[0]

    def documents(self, ids: Sequence[str]) -> Mapping[str, Document]:
        """The documents of hits. Those that came with the last search cost no request."""
        wanted = set(ids).difference(self._documents)
        brought = self._hits.take([at for at, id in enumerate(self._hits.ids) if id in wanted])
        self._documents |= {hit.id: hit.document for hit in brought}
        self._documents |= self.corpus.documents(sorted(wanted.difference(self._documents)))
        return self._documents

    def _counted_without_unknown(self, examples: Sequence[Example]) -> tuple[Counted, set[str]]:
        try:
            return self._counted(examples), set()
        except UnknownDocumentError:
            unknown = set(_ids(examples)).difference(self.corpus.documents(_ids(examples)))
            known = [Document("unknown") if example in unknown else example for example in examples]
            return self._counted(known), unknown

    def _counted(self, examples: Sequence[Example]) -> Counted:
        corpus, pasted = self.corpus, np.array([isinstance(example, Document) for example in examples], bool)
        indexed = corpus.counted(_ids(examples))
        if not pasted.any():
            return indexed
        texts = [example.content for example in examples if isinstance(example, Document)]
        counts = TermCounts.stack([indexed.counts, corpus.analyzer.count(texts)])
        counts = counts.take(np.argsort(np.argsort(pasted, kind="stable")))
        return Counted(counts, corpus.df(counts.terms), len(corpus))


class _AttachedReader(ExampleReader):
    """Reads the examples' terms at once, and learns from the search that follows whether the scope hides any."""

    def __init__(self, corpus: Corpus, finder: ExampleFinder) -> None:
        super().__init__(corpus)
        self._finder = finder
        self._examples: list[str] = []
        self._unread: set[str] = set()
        self._guessing = True

    def counted(self, examples: Sequence[Example]) -> Counted:
        self._examples = _ids(examples)
        counted, self._unread = self._finder.counted(examples, guess=self._guessing)
        return counted

    def search(self, terms: Mapping[str, float], query: Query, word_weight: float, k: int) -> Hits:
        corpus, dsl = self.corpus, self._finder.words_dsl(terms, "" if query.dsl else query.text, word_weight)
        if query.dsl:
            dsl = blended(corpus, query.dsl, dsl) if terms else dict(corpus.permitted(query.dsl))
        elif corpus.scope.among is not None:
            dsl = {"bool": {"must": {"match_all": {"boost": 0}}, "should": dsl}}
        self._hits, self._documents = self._finder.run_beside(dsl, k, corpus.scope, self._examples, corpus.visible)
        absent = set(self._examples).difference(self._documents)
        # Reading by id alone overlooks a document with custom routing, and ignores a filter that hides one.
        overlooked = self._guessing and bool(self._unread - absent)
        self.must_recount, self._guessing = overlooked or bool(absent - self._unread), self._guessing and not overlooked
        self.missing |= absent
        corpus.known.update(self._hits.ids, self._documents)
        return self._hits

    def comparable(self, documents: Sequence[Example]) -> Counted:
        found = self.documents(_ids(documents))
        return self._finder.sketches([found.get(it) or Document(it) if isinstance(it, str) else it for it in documents])


def example_reader(corpus: Corpus) -> ExampleReader:
    """The reader that suits the index."""
    finder = corpus.example_finder
    return ExampleReader(corpus.estimated()) if finder is None else _AttachedReader(corpus, finder)


def _ids(examples: Iterable[Example]) -> list[str]:
    return [example for example in examples if isinstance(example, str)]
