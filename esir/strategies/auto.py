"""The default strategy."""

from dataclasses import dataclass
from typing import ClassVar

from esir.corpus import Corpus
from esir.records import Hits, Judgments, Query
from esir.strategies.protocol import Reason
from esir.strategies.rocchio import Rocchio


@dataclass(frozen=True, slots=True)
class Auto:
    """Rocchio over BM25, and over the dense vectors where the index has them."""

    name: ClassVar[str] = "auto"

    def rank(self, corpus: Corpus, query: Query, judgments: Judgments, k: int) -> Hits:
        """The top k."""
        return Rocchio().rank(corpus, _own(corpus, query), judgments, k)

    def expand(self, corpus: Corpus, query: Query, judgments: Judgments) -> Query:
        """The query after feedback."""
        return Rocchio().expand(corpus, _own(corpus, query), judgments)

    def why(self, corpus: Corpus, query: Query, judgments: Judgments, id: str) -> list[Reason]:
        """The reasons for a document's rank, strongest first."""
        return Rocchio().why(corpus, _own(corpus, query), judgments, id)


def _own(corpus: Corpus, query: Query) -> Query:
    return Query(query.terms, "bm25", text=query.text, mode="hybrid" if corpus.has_dense else "terms")
