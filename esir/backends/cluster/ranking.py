"""The exact top k, from the engine's nearly right order."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial

import numpy as np

from esir import limits, weighting
from esir.backends.cluster import fields, queries, texts
from esir.backends.cluster.census import Census
from esir.backends.cluster.drift import Audit, Drift
from esir.backends.cluster.remote import RemoteIndex
from esir.backends.cluster.responses import Json
from esir.backends.cluster.rows import Row, Rows
from esir.backends.cluster.vocabulary import Vocabulary
from esir.records import Scope
from esir.records.counts import Floats, Ints
from esir.threads import ForkSafeLock

Ask = Callable[..., list[Json]]
"""`RemoteIndex.hits` with some of its arguments given."""

_ENGINE_ERROR = 1 + 2**-8 + 1e-5  # a stored weight keeps 9 bits, and sums are in single precision
_LEAST_BOOST = 1e-20  # of the greatest; anything less could underflow in the engine
_WITH_DOCUMENTS = 50  # up to this k, documents come with the hits
_MANY_HITS = 200
_USUAL_SLACK = 1.06  # only sizes the first page, so that a search that finds few hits needs no audit


class Ranker:
    """Rescores the engine's hits, and fetches deeper until nothing unfetched can enter the top k."""

    def __init__(self, remote: RemoteIndex, census: Census, vocabulary: Vocabulary, rows: Rows) -> None:
        self._remote = remote
        self._census = census
        self._vocabulary = vocabulary
        self._rows = rows
        self._drift: Drift | None = None
        self._auditing = ForkSafeLock()

    def boosts(self, weights: Mapping[str, float], scheme: str) -> tuple[list[str], Ints, Floats]:
        """The terms that some document holds, their numbers, and query weight × idf for each."""
        numbers = self._vocabulary.numbers(list(weights))
        df = self._vocabulary.df(numbers)
        boosts = np.fromiter(weights.values(), float) * weighting.idf(scheme, df, self._census.statistics.documents)
        held = df > 0
        return (
            [term for term, is_held in zip(weights, held.tolist(), strict=True) if is_held],
            numbers[held],
            boosts[held],
        )

    def top(self, weights: Mapping[str, float], scheme: str, k: int, scope: Scope) -> "TopK":
        """The best documents and their exact scores."""
        top = TopK(k)
        terms, numbers, boosts = self.boosts(weights, scheme)
        if not terms:
            return top

        def scores(rows: Collection[Row]) -> Floats:
            return self._rows.scores(self._rows.block(rows), scheme, numbers, boosts)

        scale = float(boosts.max()) or 1.0
        sent = np.where(boosts > 0, np.maximum(boosts / scale, _LEAST_BOOST), 0)
        query = queries.weighted(self._remote.layout.engine, scheme, terms, sent, scope.without(()))
        ask: Ask = partial(self._remote.hits, **queries.leaving_out(scope.excluded))
        drift = Drift()
        for page, more, by_id in self._pages(partial(ask, query), scheme, k):
            rows = self._rows.of_hits(page)
            top.offer(rows, scores(rows.values()))
            top.with_documents += filter(texts.came_with, page)
            if not more:
                return top
            last = page[-1]["_score"]
            if by_id and last == 0 and top.full:
                break  # all that is left scores exactly 0, and has lower ids
            drift = self._drift_of(scheme)
            if top.beat(last * scale * _ENGINE_ERROR * drift.slack):
                break
        if drift.outliers and (rivals := top.rivals(list(drift.outliers), scores(drift.outliers.values()))):
            # Only the engine knows whether they pass the filter.
            page = ask(queries.within(query, queries.any_of(fields.ID, rivals)), len(rivals))
            passing = list(map(fields.id_of, page))
            top.offer(passing, np.array([rivals[id] for id in passing]))
        return top

    def _pages(self, ask: Ask, scheme: str, k: int) -> Iterator[tuple[list[Json], bool, bool]]:
        """Pages of hits, which may overlap. With each: whether there may be more, and whether ties go by id."""
        slack = self._drift_of(scheme).slack if scheme == "bm25" or not self._census.changes else _USUAL_SLACK
        size = min(k + 4 + k // 16 + int(k * min(1, 12 * (slack - 1))), limits.K)
        # The large pools of successive rounds overlap, and then it is quicker to ask only for the counts not held.
        values = [] if _MANY_HITS < size <= 2 * len(self._rows) else self._rows.fields
        # Unsorted, the engine can skip documents that cannot compete. This page is nearly always enough.
        page = ask(size, values, documents=k <= _WITH_DOCUMENTS)
        yield page, len(page) == size, False
        after: Json = {}
        while True:
            size = min(max(4 * size, 100), max(self._census.page, 2 * k), limits.K)
            page = ask(size, values, sort=queries.BY_SCORE, **after)
            yield page, len(page) == size, True
            after = {"search_after": page[-1]["sort"]}

    def _drift_of(self, scheme: str) -> Drift:
        if scheme == "bm25":
            # A bm25 weight grows with the average length, and never faster than it.
            return Drift(max(1.0, self._census.statistics.average_length / self._census.least_average_length))
        with self._auditing:
            if self._drift is None:
                self._drift = Audit(self._remote, self._census, self._vocabulary, self._rows).drift()
            return self._drift


class TopK:
    """The best k so far. Little else is kept, so a tie of any size takes no memory."""

    def __init__(self, k: int) -> None:
        self.ids: list[str] = []
        self.scores: list[float] = []
        self.with_documents: list[Json] = []
        self._k = k

    @property
    def full(self) -> bool:
        """Whether there are k of them."""
        return len(self.ids) == self._k

    def offer(self, ids: Iterable[str], scores: Floats) -> None:
        """Let more documents compete, some of them perhaps again."""
        known = dict(zip([*ids, *self.ids], [*scores.tolist(), *self.scores], strict=True))
        self.ids, self.scores = weighting.best(list(known), np.fromiter(known.values(), float), self._k)

    def beat(self, score: float) -> bool:
        """Whether a document with this score would stay out, whatever its id."""
        return self.full and self.scores[-1] > float(weighting.settle(np.array(score)))

    def rivals(self, ids: Sequence[str], scores: Floats) -> dict[str, float]:
        """Those of the documents that are not in the top k, and might be."""
        held = set(self.ids)
        strong = np.flatnonzero(weighting.settle(scores) >= self.scores[-1]).tolist()
        return {ids[at]: float(scores[at]) for at in strong if ids[at] not in held}
