"""One round of `auto`: gather candidates, weigh the evidence, and put the judged documents in their places."""

from collections.abc import Callable, Collection, Hashable
from functools import lru_cache
from typing import TypeVar

import numpy as np

from esir.corpus import Corpus
from esir.corpus.memo import Memo
from esir.records import Hits, Judgments
from esir.strategies.auto.need import Need
from esir.strategies.auto.pool import Pool
from esir.strategies.auto.retrieval import PRESUMED, Probe, candidates
from esir.strategies.auto.signals import Evidence
from esir.strategies.auto.weights import Weights, total

T = TypeVar("T")
_KEPT = 4  # pools are large, and `why` needs only the latest
_STEP = 1e-3


def gather(corpus: Corpus, need: Need, judged: Collection[str], size: int, also: str | None = None) -> Evidence | None:
    """The evidence on about `size` candidates, and on the document `also`. None when there is no candidate.

    The candidates do not depend on `corpus.excluded`, so a document's score does not either.
    """
    if 3 * len(corpus) <= 4 * size:
        # Taking all of a small index spares the searches, and lets every round and review share one graph.
        found = corpus.ids()
    else:
        corpus = corpus.estimated()
        vector = None if need.vector is None else need.vector.tobytes()
        asked = (size, tuple(need.words.items()), vector, tuple(need.examples.items()), need.bans, frozenset(judged))
        found = _recent(corpus, asked, lambda: candidates(corpus.without(judged), need, size))
    ids = tuple(sorted({*found, *need.examples, *([] if also is None else [also])}))
    if not ids:
        return None
    dense = need.vector is not None
    pool = _recent(corpus, (ids, need.bans, dense), lambda: Pool(corpus, ids, need.bans, dense=dense))
    return Evidence(corpus, pool, need)


def ranking(corpus: Corpus, need: Need, judgments: Judgments, evidence: Evidence, weights: Weights, k: int) -> Hits:
    """The relevant documents, then the candidates by score, then what lies beyond the pool, then the non-relevant."""
    pool, labels = evidence.pool, judgments.labels
    scores = total(weights.parts(evidence)).astype(np.float64)
    wanted = evidence.reached.copy()
    wanted[[pool.row_of[id] for id in (*labels, *corpus.excluded) if id in pool.row_of]] = False
    rows = np.flatnonzero(wanted)
    placed = dict(zip(map(pool.ids.__getitem__, rows.tolist()), scores[rows].tolist(), strict=True))

    lowest, highest = float(scores.min()), float(scores.max())
    if len(placed) < k and len(pool) < len(corpus) and evidence.reached.any():
        probe = Probe.of(corpus, need, presumed=[pool.ids[row] for row in evidence.leaders(scores, PRESUMED)])
        beyond = probe.search(corpus.without({*placed, *labels, *corpus.excluded}), k - len(placed))
        placed.update({id: lowest - _STEP * rank for rank, id in enumerate(beyond, 1)})
        lowest -= _STEP * len(beyond)

    shown = labels.keys() - corpus.excluded
    for id in shown.intersection(corpus.ids()) if shown and corpus.where else shown:
        row = pool.row_of.get(id)
        within = 0.0 if row is None else float(scores[row] - scores.min()) / (float(np.ptp(scores)) + 1)
        if labels[id]:
            placed[id] = highest + 1 + within
        elif row is not None and evidence.reached[row]:
            placed[id] = lowest - 2 + within
    return corpus.hits(list(placed), np.fromiter(placed.values(), float), k, exact=False)


def _recent(corpus: Corpus, key: Hashable, build: Callable[[], T]) -> T:
    """Like `corpus.memo`, but with few entries, so that pools neither pile up nor push out what others keep there."""
    slots = corpus.memo("auto", lambda: lru_cache(_KEPT)(lambda _key: Memo()))
    return slots(key).get(None, build)
