"""Search by words and by meaning at once: the two scores are added on a common scale."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from esir.records import Hits, Query
from esir.records.counts import Floats

if TYPE_CHECKING:
    from esir.corpus.view import Corpus

_DEPTH = 200


def top(corpus: "Corpus", query: Query, k: int) -> Hits:
    """The k best of what either ranking finds."""
    query = _with_vector(corpus, query)
    found = _both(corpus, query, max(k, _DEPTH))
    ids = sorted({id for hits in found for id in hits.ids})
    scale = found if k <= _DEPTH and corpus.scope == corpus.where else None
    return corpus.hits(ids, parts(corpus, query, ids, scale).sum(axis=0), k, exact=all(it.exact for it in found))


def parts(corpus: "Corpus", query: Query, ids: Sequence[str], best: Sequence[Hits] | None = None) -> Floats:
    """Each document's two scores. Both rankings' `best` hits, with none excluded, set the scale, whatever k is."""
    query = _with_vector(corpus, query)
    reference = {id for hits in best or _both(corpus.without(()), query, _DEPTH) for id in hits.ids}
    if not reference:
        return np.zeros((2, len(ids)))
    scored = [*ids, *sorted(reference.difference(ids))]
    by_meaning = corpus.embeddings(scored) @ corpus.query_vector(query)
    scores = np.stack([corpus.vectors(scored, query.scheme).dot(query), by_meaning])
    marked = scores[:, [id in reference for id in scored]]
    spread = np.ptp(marked, axis=1, keepdims=True)
    scaled: Floats = (scores[:, : len(ids)] - marked.min(axis=1, keepdims=True)) / np.where(spread > 0, spread, 1)
    return scaled / 2


def _with_vector(corpus: "Corpus", query: Query) -> Query:
    return query if query.vector else replace(query, vector=tuple(corpus.query_vector(query).tolist()))


def _both(corpus: "Corpus", query: Query, k: int) -> list[Hits]:
    return [corpus.search(replace(query, mode=mode, dsl=None), k) for mode in ("terms", "dense")]
