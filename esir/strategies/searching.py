"""Searches that strategies need beyond `Corpus.search`."""

from collections.abc import Collection

from esir.corpus import Corpus
from esir.records import Hits, Query, Scope


def search_deep(corpus: Corpus, query: Query, k: int) -> Hits:
    """The k best, in several searches where an attached index allows fewer results in one."""
    if k <= corpus.most_hits:
        return corpus.search(query, k)
    found: dict[str, float] = {}
    while len(found) < k:
        size = min(k - len(found), corpus.most_hits)
        hits = corpus.without({*corpus.excluded, *found}).search(query, size)
        found.update(zip(hits.ids, hits.scores, strict=True))
        if len(hits) < size:
            break
    return Hits.deferred(found, found.values(), corpus.documents)


def among(corpus: Corpus, ids: Collection[str]) -> Corpus:
    """The corpus narrowed to some documents, the excluded ones too."""
    return corpus.within(corpus.where & Scope(among=frozenset(ids)))
