"""Maximal marginal relevance: results that match the query and differ from each other."""

from collections.abc import Callable, Sequence
from functools import partial
from numbers import Real

import numpy as np

from esir import limits
from esir.corpus import Corpus
from esir.errors import InputError
from esir.records import Hits, Query
from esir.records.counts import Floats
from esir.weighting import settle

_CANDIDATES = 100


def diversify(
    corpus: Corpus, query: Query, k: int, diversity: float, search: Callable[[int], Hits] | None = None
) -> Hits:
    """The top k by MMR, from 0 (the plain ranking) to 1 (each as unlike the earlier ones as can be).

    Each pick is made among the best 100 results that are left, so a larger k only appends. `search(k)` gives the
    plain ranking, and is the query's own by default. Hits keep their plain scores, which no longer fall in order.
    """
    if isinstance(diversity, bool) or not isinstance(diversity, Real) or not 0 <= float(diversity) <= 1:
        raise InputError(f"diversity must be a number from 0 to 1, not {diversity!r}.")
    search = search or partial(corpus.search, query)
    if diversity == 0:
        return search(k)
    candidates = search(min(k - 1 + _CANDIDATES, limits.K))
    if len(candidates) < 2:
        return candidates
    scores, likeness = np.array(candidates.scores), _likeness(corpus, query, candidates.ids)
    gain = (1 - float(diversity)) * scores / (np.abs(scores[:_CANDIDATES]).max() or 1.0)
    return candidates.take(marginal_picks(gain, lambda at: float(diversity) * likeness(at), k)[0])


def marginal_picks(gain: Floats, likeness: Callable[[int], Floats], k: int) -> tuple[list[int], Floats]:
    """Pick k times by gain − greatest likeness to a pick, among the first 100 that are left. Ties go to the first.

    It also gives what each item lost for its likeness: a pick when it was picked, and the others in the end.
    """
    left, redundancy = gain.copy(), np.zeros(len(gain))
    losses: dict[int, float] = {}
    for picked in range(min(k, len(gain))):
        at = int(settle((left - redundancy)[: picked + _CANDIDATES]).argmax())
        left[at], losses[at] = -np.inf, redundancy[at]
        np.maximum(redundancy, likeness(at), out=redundancy)
    redundancy[list(losses)] = list(losses.values())
    return list(losses), redundancy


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
