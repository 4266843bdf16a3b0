"""One round of `auto`: a ranking that is built from the top down, only as deep as it is read."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial
from itertools import count

import numpy as np

from esir import limits, weighting
from esir.corpus import Corpus
from esir.corpus.memo import Memo
from esir.records import Document, Hits, Judgments, Query
from esir.records.counts import Floats
from esir.strategies.auto.candidates import Candidates
from esir.strategies.auto.explainer import Explainer
from esir.strategies.auto.model import Model, Stage
from esir.strategies.auto.need import Need
from esir.strategies.auto.pool import Pool
from esir.strategies.auto.retrieval import Expansion
from esir.strategies.auto.signals import SIGNALS, Signal
from esir.strategies.protocol import Reason
from esir.strategies.searching import among

_KEPT = 4  # rankings, for `why` and for deeper pages; a deep one takes some 20 MB
_PRESUMED = 60
_SHARED_FROM = 1_000  # candidates
_BEYOND = 1_000  # results a search, past the last pool
_GAP = 1e-3


@dataclass(frozen=True, slots=True, eq=False)
class Tier:
    """A run of the ranking. A score is the sum of the document's `parts`, and of what it gets for its `place`."""

    scores: Mapping[str, float]
    place: str
    candidates: Candidates | None = None
    parts: Mapping[Signal, Floats] = field(default_factory=dict)

    def reasons(self, corpus: Corpus, id: str) -> list[Reason]:
        """The parts of a score, strongest first."""
        found = []
        if self.candidates is not None and (row := self.candidates.pool.row_of.get(id)) is not None:
            explainer = Explainer(corpus, self.candidates, row)
            values = {signal: float(part[row]) for signal, part in self.parts.items()}
            found = [
                Reason(it.explanation(explainer, value), value) for it, value in values.items() if abs(value) > 1e-12
            ]
        if abs(rest := self.scores[id] - sum(reason.weight for reason in found)) > 1e-9:
            found.append(Reason(self.place, rest))
        return sorted(found, key=lambda reason: -reason.weight)

    def own_score(self, id: str) -> float:
        """The sum of a document's parts, or 0 for one that is not in the pool."""
        row = None if self.candidates is None else self.candidates.pool.row_of.get(id)
        return 0.0 if row is None else float(sum(part[row] for part in self.parts.values()))


class Ranking:
    """The documents marked relevant, each stage's results, what lies beyond the last pool, and the non-relevant.

    No score depends on how many results are asked for or on `corpus.excluded`, so a longer ranking only appends.
    """

    def __init__(
        self, corpus: Corpus, query: Query, judgments: Judgments, model: Model, pool: int, dense: bool
    ) -> None:
        self._excluded, self._judgments = corpus.excluded, judgments
        self._corpus = corpus.without(judgments.labels)
        self._need = need = Need.of(corpus.estimated(), query, judgments, model, dense=dense)
        self._stages = model.stages(pool, dense=need.vector is not None)
        said = (tuple(it.items()) for it in (judgments.labels, judgments.steering, judgments.weights))
        self._built = _recent(corpus, "auto's rankings", (query, need.words, pool, *said))

    def top(self, k: int) -> Hits:
        """The first k that the corpus does not exclude."""
        placed: dict[str, float] = {}
        for tier in self._tiers():
            placed.update((id, score) for id, score in tier.scores.items() if id not in self._excluded)
            if len(placed) >= k:
                break
        ids = list(placed)[:k]
        return Hits.deferred(ids, map(placed.__getitem__, ids), self._documents, exact=False)

    def why(self, id: str) -> list[Reason]:
        """The reasons for a document's score, which they add up to."""
        if id in self._judgments.labels:
            return self._marked([id], self._judgments.labels[id]).reasons(self._corpus, id)
        depth = 0
        for tier in self._unmarked():
            if id in tier.scores:
                return tier.reasons(self._corpus, id)
            if (depth := depth + len(tier.scores)) >= limits.K:
                return [Reason(f"is not among the first {depth:,} results", 0.0)]
        return [Reason("is left out by the filter, or has nothing in common with the query or the results", 0.0)]

    def _tiers(self) -> Iterator[Tier]:
        yield self._marked(self._shown(self._judgments.relevant), True)
        yield from self._unmarked()
        yield self._marked(self._shown(self._judgments.nonrelevant), False)

    def _unmarked(self) -> Iterator[Tier]:
        placed: dict[str, float] = {}
        for tier in self._staged():
            placed.update(tier.scores)
            yield tier
        lowest, leaders = min(placed.values(), default=0.0), list(placed)[:_PRESUMED]
        for number in count(len(self._stages)) if placed else ():
            tier = self._built.get(number, partial(self._beyond, list(placed), leaders, lowest))
            placed.update(tier.scores)
            yield tier
            if len(tier.scores) < _BEYOND:
                return

    def _staged(self) -> Iterator[Tier]:
        placed: dict[str, float] = {}
        for number, stage in enumerate(self._stages):
            tier = self._built.get(number, partial(self._run, stage, placed))
            placed.update(tier.scores)
            yield tier
            if not placed:
                return

    def _run(self, stage: Stage, placed: Mapping[str, float]) -> Tier:
        """Retrieve by a query that the results so far have widened, add up the signals, and place the best."""
        corpus, need = self._corpus.estimated(), self._need
        expansion = Expansion.of(corpus, need, list(placed)[:_PRESUMED])
        found = expansion.search(corpus, stage.pool)
        if not (found or need.examples.labels):
            return Tier({}, "")
        pool = self._pool(corpus, stage, {*found.ids, *need.examples.labels})
        rows = np.array(sorted(map(pool.row_of.__getitem__, found.ids)), np.intp)
        candidates = Candidates(need, expansion.query, stage, not placed, pool, rows, found)
        scores, parts = np.zeros(len(pool)), {}
        for signal in SIGNALS:
            if signal.applies(candidates):
                parts[signal] = signal.values(corpus, candidates, scores)
                scores = scores + parts[signal]

        new = [id for id in found.ids if id not in placed]
        scores = scores[list(map(pool.row_of.__getitem__, new))]
        if placed and new:
            scores = scores + min(min(placed.values()) - _GAP - scores.max(), 0)
        # When the candidates are all that match, none of them has to give way to what only resembles a match.
        room = max(stage.depth - len(placed), 1) if len(found) == stage.pool else stage.pool
        best = dict(zip(*weighting.best(new, scores, room), strict=True))
        return Tier(best, f"is not among the first {len(placed):,} results", candidates, parts)

    def _pool(self, corpus: Corpus, stage: Stage, ids: set[str]) -> Pool:
        need, dense = self._need, self._need.vector is not None

        def build(ids: Sequence[str]) -> Pool:
            return Pool(corpus, ids, need.bans, need.model, dense=dense)

        if stage.pool < _SHARED_FROM or len(corpus) > 2 * stage.pool:
            return build(sorted(ids))
        # One graph over all of a small index serves every round and every review.
        every = tuple(sorted(ids.union(corpus.ids())))
        shared = _recent(
            corpus, "auto's pools", (every, need.bans, need.model.dense_share, need.model.neighbours, dense)
        )
        return shared.get(None, partial(build, every))

    def _beyond(self, placed: Sequence[str], leaders: Sequence[str], lowest: float) -> Tier:
        """The next results in the order of retrieval. Their scores approach `lowest` − 1."""
        corpus = self._corpus.estimated()
        found = Expansion.of(corpus, self._need, leaders).search(corpus.without({*corpus.excluded, *placed}), _BEYOND)
        scores = {id: lowest - rank / (rank + limits.K) for rank, id in enumerate(found.ids, len(placed) + 1)}
        return Tier(scores, f"was retrieved after the {self._stages[-1].pool:,} candidates that are scored in full")

    def _marked(self, ids: Sequence[str], relevant: bool) -> Tier:
        """Marked documents, ordered by the first stage's signals and moved to one end of the ranking."""
        if not ids:
            return Tier({}, "")
        first = next(self._staged())
        alike = self._judgments.relevant if relevant else self._judgments.nonrelevant
        own = {id: first.own_score(id) for id in alike}
        if relevant:
            shift = max(first.scores.values(), default=0.0) + 1 - min(own.values())
        else:
            shift = min((it for tier in self._staged() for it in tier.scores.values()), default=0.0) - 2
            shift -= max(own.values())
        # The mark is the strongest reason, even where the signals alone would put the document there.
        least = 1 + max((float(np.abs(part).max()) for part in first.parts.values()), default=0.0)
        scores = np.array([own[id] for id in ids]) + (max(shift, least) if relevant else min(shift, -least))
        place = f"is marked {'relevant' if relevant else 'not relevant'}"
        return Tier(
            dict(zip(*weighting.best(ids, scores, len(ids)), strict=True)), place, first.candidates, first.parts
        )

    def _shown(self, marked: Sequence[str]) -> list[str]:
        """Those of the marked documents that are wanted, and in scope."""
        ids, corpus = [id for id in marked if id not in self._excluded], self._corpus.matching(self._need.query.dsl)
        return among(corpus, ids).ids() if ids and corpus.where else ids

    def _documents(self, ids: Sequence[str]) -> dict[str, Document]:
        candidates = next(self._staged()).candidates
        held = {} if candidates is None else candidates.documents(ids)
        missing = [id for id in ids if id not in held]
        return held | (self._corpus.documents(missing) if missing else {})


def _recent(corpus: Corpus, name: str, key: object) -> Memo:
    """A memo for one of the latest few keys, so that large things neither pile up nor push out what others keep."""
    return corpus.memo(name, lambda: lru_cache(_KEPT)(lambda _key: Memo()))(key)
