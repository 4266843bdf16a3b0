"""Maximal marginal relevance: results that match the query and differ from each other."""

from collections.abc import Callable, Sequence
from numbers import Real

import numpy as np

from esir import limits
from esir.corpus import Corpus
from esir.errors import InputError
from esir.records import Hits, Query
from esir.records.counts import Floats
from esir.weighting import settle

_CANDIDATES = 100
_CANDIDATES_PER_HIT = 3


def diversify(corpus: Corpus, query: Query, k: int, diversity: float) -> Hits:
    """The top k by MMR, from 0 (the plain ranking) to 1 (each as unlike the earlier ones as can be).

    Hits keep the scores of the plain search, so their order is not that of their scores.
    """
    if isinstance(diversity, bool) or not isinstance(diversity, Real) or not 0 <= float(diversity) <= 1:
        raise InputError(f"diversity must be a number from 0 to 1, not {diversity!r}.")
    if diversity == 0:
        return corpus.search(query, k)
    candidates = corpus.search(query, min(max(_CANDIDATES, _CANDIDATES_PER_HIT * k), limits.K))
    if len(candidates) < 2:
        return candidates
    scores = np.array(candidates.scores)
    relevance = scores / (np.abs(scores).max() or 1.0)
    return candidates.take(marginal_order(relevance, _likeness(corpus, query, candidates.ids), k, float(diversity)))


def marginal_order(relevance: Floats, likeness: Callable[[int], Floats], k: int, diversity: float) -> list[int]:
    """Pick k times by (1 − diversity) · relevance − diversity · greatest likeness to a pick. Ties go to the first."""
    gain = (1 - diversity) * relevance
    redundancy = np.zeros(len(relevance))
    picked: list[int] = []
    for _ in range(min(k, len(relevance))):
        picked.append(int(settle(gain - diversity * redundancy).argmax()))
        gain[picked[-1]] = -np.inf
        np.maximum(redundancy, likeness(picked[-1]), out=redundancy)
    return picked


def _likeness(corpus: Corpus, query: Query, ids: Sequence[str]) -> Callable[[int], Floats]:
    """The cosines of one candidate with all: by terms, by dense vectors, or their mean, as the query's mode says."""
    spaces: list[Callable[[int], Floats]] = []
    if query.mode != "dense":
        vectors = corpus.vectors(ids, "ltc.ltc")
        rows = vectors.counts.matrix(vectors.weights)
        columns = rows.T.tocsr()
        spaces.append(lambda at: (rows[at] @ columns).toarray()[0])
    if query.mode != "terms":
        embeddings = corpus.embeddings(ids)
        # A blank document is unlike all others, but adds nothing, so it counts as a repeat of each.
        blank = ~embeddings.any(axis=1)
        spaces.append(lambda at: embeddings @ embeddings[at] + blank * len(spaces))
    return lambda at: np.mean([space(at) for space in spaces], axis=0)
