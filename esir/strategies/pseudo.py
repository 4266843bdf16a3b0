"""Pseudo-relevance feedback: treat the first results as relevant."""

from esir.corpus import Corpus
from esir.records import Judgments, Query
from esir.strategies.rocchio import Rocchio


def expand_blindly(corpus: Corpus, query: Query, depth: int | None = None) -> Query:
    """The query moved towards its own top `depth` results."""
    first = corpus.search(query, depth or 10)
    return Rocchio(alpha=1, terms=50).expand(corpus, query, Judgments(dict.fromkeys(first.ids, True)))
