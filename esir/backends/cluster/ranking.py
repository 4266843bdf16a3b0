"""The exact top k, from the engine's nearly right order."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from threading import Lock

import numpy as np

from esir import limits, weighting
from esir.backends.cluster import fields, queries
from esir.backends.cluster.census import Census
from esir.backends.cluster.drift import Audit, Drift
from esir.backends.cluster.fields import Json
from esir.backends.cluster.remote import RemoteIndex
from esir.backends.cluster.rows import Rows
from esir.backends.cluster.vocabulary import Vocabulary
from esir.records import Filter
from esir.records.counts import Floats, Ints

_ENGINE_ERROR = 1 + 2**-8 + 1e-5  # a stored weight keeps 9 bits, and sums are in single precision
_LEAST_BOOST = 1e-20  # of the greatest; anything less could underflow in the engine
_WITH_DOCUMENTS = 50  # up to this k, documents come with the hits
_BY_SCORE = [{"_score": "desc"}, {fields.ID: "desc"}]


class Ranker:
    """Rescores the engine's hits, and fetches deeper until nothing unfetched can enter the top k."""

    def __init__(self, remote: RemoteIndex, census: Census, vocabulary: Vocabulary, rows: Rows) -> None:
        self._remote = remote
        self._census = census
        self._vocabulary = vocabulary
        self._rows = rows
        self._drift: Drift | None = None
        self._auditing = Lock()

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

    def top(
        self, weights: Mapping[str, float], scheme: str, k: int, where: Filter, exclude: Collection[str]
    ) -> tuple[list[Json], list[float]]:
        """The best hits and their exact scores."""
        terms, numbers, boosts = self.boosts(weights, scheme)
        if not terms:
            return [], []
        scale = float(boosts.max()) or 1.0
        sent = np.where(boosts > 0, np.maximum(boosts / scale, _LEAST_BOOST), 0)
        query = queries.weighted(
            self._remote.layout.engine, scheme, dict(zip(terms, sent.tolist(), strict=True)), where, exclude
        )
        leaders = _Leaders(k)
        drift = Drift()
        for page, more, by_id in self._pages(query, k):
            leaders.offer(page, self._rows.scores(self._rows.block(self._rows.of_hits(page)), scheme, numbers, boosts))
            if not more:
                return leaders.hits, leaders.scores
            last = page[-1]["_score"]
            if by_id and last == 0 and len(leaders.hits) == k:
                break  # all that is left scores exactly 0, and has lower ids
            drift = self._drift_of(scheme)
            if leaders.beat(last * scale * _ENGINE_ERROR * drift.slack):
                break
        if drift.outliers:
            scores = self._rows.scores(self._rows.block(self._rows.of_ids(drift.outliers)), scheme, numbers, boosts)
            # Only the engine knows whether they pass the filter.
            if rivals := leaders.rivals(drift.outliers, scores):
                page = self._remote.hits(queries.within(query, queries.any_of(fields.ID, rivals)), len(rivals))
                leaders.offer(page, np.array([rivals[fields.id_of(hit)] for hit in page]))
        return leaders.hits, leaders.scores

    def _pages(self, query: Json, k: int) -> Iterator[tuple[list[Json], bool, bool]]:
        """Hits, whether there may be more, and whether their ties are ordered by id. Pages may overlap."""
        size = min(k + 4 + k // 16 + (k if self._census.changes else 0), limits.K)
        # Unsorted, the engine can skip documents that cannot compete. This page is nearly always enough.
        page = self._remote.hits(query, size, [fields.COUNTS], source=k <= _WITH_DOCUMENTS)
        yield page, len(page) == size, False
        after: Json = {}
        while True:
            size = min(max(4 * size, 100), max(self._census.page, 2 * k), limits.K)
            page = self._remote.hits(query, size, [fields.COUNTS], sort=_BY_SCORE, **after)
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


class _Leaders:
    """The best k so far. Nothing else is kept, so a tie of any size takes no memory."""

    def __init__(self, k: int) -> None:
        self.hits: list[Json] = []
        self.scores: list[float] = []
        self._k = k

    def offer(self, hits: Sequence[Json], scores: Floats) -> None:
        pairs = zip([*hits, *self.hits], [*scores.tolist(), *self.scores], strict=True)
        known = {fields.id_of(pair[0]): pair for pair in pairs}
        ids, self.scores = weighting.best(list(known), np.array([score for _, score in known.values()]), self._k)
        self.hits = [known[id][0] for id in ids]

    def beat(self, score: float) -> bool:
        """Whether a document with this score would stay out, whatever its id."""
        return len(self.hits) == self._k and self.scores[-1] > float(weighting.settle(np.array(score)))

    def rivals(self, ids: Sequence[str], scores: Floats) -> dict[str, float]:
        """Those of the documents that are not among the leaders, and might be."""
        leading = set(map(fields.id_of, self.hits))
        strong = np.flatnonzero(weighting.settle(scores) >= self.scores[-1]).tolist()
        return {ids[at]: float(scores[at]) for at in strong if ids[at] not in leading}
