"""Searches that strategies need beyond `Corpus.search`."""

from collections.abc import Collection

from esir.corpus import Corpus
from esir.errors import LimitError
from esir.records import Hits, Query, Scope


def search_deep(corpus: Corpus, query: Query, k: int) -> Hits:
    """The k best, in several searches where an attached index allows fewer results in one."""
    try:
        return corpus.search(query, k)
    except LimitError:
        if k == 1:
            raise
    first = search_deep(corpus, query, half := k // 2)
    if len(first) < half:
        return first
    rest = search_deep(corpus.without({*corpus.excluded, *first.ids}), query, k - half)
    return Hits.deferred(first.ids + rest.ids, first.scores + rest.scores, corpus.documents)


def among(corpus: Corpus, ids: Collection[str]) -> Corpus:
    """The corpus narrowed to some documents, the excluded ones too."""
    return corpus.within(corpus.where & Scope(among=frozenset(ids)))
