"""The signals of relevance that `auto` adds up. Each has one value a candidate, and more is always better."""

import numpy as np

from esir.corpus import Corpus
from esir.records.counts import Floats, Ints
from esir.strategies.auto.need import Need
from esir.strategies.auto.pool import Pool
from esir.strategies.matrices import Flags, unit_rows
from esir.weighting import unit

Signals = dict[str, Floats]

_TITLES = 50  # only the best matches are fetched for their titles
_RIDGE = 0.5
_LEADERS = 100


class Evidence:
    """What the query and the judgments say of each candidate."""

    def __init__(self, corpus: Corpus, pool: Pool, need: Need) -> None:
        self.pool = pool
        self.judged: Ints = np.array([pool.row_of[id] for id in need.examples], np.intp)
        labels = np.fromiter(need.examples.values(), bool)
        self.relevant, self.nonrelevant = self.judged[labels], self.judged[~labels]
        self.words = pool.by_stem(corpus, need.words)
        self.stressed = pool.by_stem(corpus, need.stressed)
        self.signals = self._from_words(corpus) | self._from_judgments(labels)
        self.signals["distinctive"] = -np.log(pool.graph.degree) / 5
        self.signals["stressed"] = pool.bm25 @ (self.stressed / np.where(pool.idf > 0, pool.idf, 1))

        self.reached = (self.signals["near matches"] > 0) | (self.signals["near relevant"] > 0)
        """Whether anything at all connects a candidate with the need."""
        self.reached |= self.signals["like relevant"] > 0
        if pool.embeddings is not None and pool.meanings is not None and need.vector is not None:
            self.signals |= self._from_meaning(pool.embeddings @ need.vector, pool.meanings, labels)
            if need.vector.any() or pool.embeddings[self.relevant].any():
                self.reached |= pool.embeddings.any(axis=1)

    def leaders(self, scores: Floats, count: int) -> Ints:
        """The rows of the best unjudged candidates, best first."""
        unjudged = np.delete(np.arange(len(self.pool)), self.judged)
        return leading(scores, unjudged[self.reached[unjudged]], count)

    def echoes(self, scores: Floats) -> Signals:
        """Signals from a first ranking: a document whose neighbours rank well is likely to be relevant too."""
        pool, graph = self.pool, self.pool.graph
        leaders = self.leaders(scores, _LEADERS)
        top = scores[leaders[0]] if len(leaders) else 0.0
        scores = scores.copy()
        scores[self.relevant] = top + 1
        scores[self.nonrelevant] = scores[leaders[-1]] if len(leaders) == _LEADERS else scores.min()
        belief = np.exp(np.minimum(scores - top, 1)) * self.reached
        belief[self.nonrelevant] = 0
        standard = (scores - scores.mean()) / (10 * scores.std() + 1e-3)
        linked = graph.smooth(standard, 1)

        presumed = np.zeros(len(pool), np.float32)
        presumed[leaders] = np.exp(-np.arange(len(leaders)) / 30) / 30
        echoes = {
            "near leaders": _damped(graph.walk(belief), 0.03),
            "neighbours": graph.outward @ standard,
            "links": linked,
            "region": graph.smooth(linked, 4),
            # What the leaders' neighbourhoods do not explain of this likeness is mostly length and common words.
            "specific": presumed - pool.terms @ (presumed @ pool.terms),
        }
        if pool.meanings is not None:
            echoes["meaning of leaders"] = pool.meanings @ unit(belief @ pool.meanings)
        return echoes

    def _from_words(self, corpus: Corpus) -> Signals:
        pool = self.pool
        bm25 = _scaled(pool.bm25 @ self.words)
        cosine = pool.terms @ unit(self.words * pool.idf) * pool.substance
        title = np.zeros(len(pool), np.float32)
        matches = leading(bm25, np.flatnonzero(bm25), _TITLES)
        asked = pool.idf * np.minimum(self.words * 2, 1)
        for row, columns in zip(matches.tolist(), map(sorted, pool.titles(corpus, matches)), strict=True):
            title[row] = asked[columns].sum() / (pool.idf[columns].sum() + 1)
        typed = np.flatnonzero(self.words)
        wanted = (self.words * pool.idf)[typed]
        complete = ((pool.bm25[:, typed] > 0) @ wanted / (wanted.sum() or 1.0)) ** 4
        return {
            "words": bm25,
            # When only a few documents hold all that was typed, people expect to see those.
            "all words": complete * 10 / (10 + complete.sum()),
            "subject words": _scaled(pool.bm25 @ (self.words * np.sqrt(np.maximum(pool.repeats - 0.9, 0), dtype="f"))),
            "cosine": cosine,
            "title": title,
            "near matches": _damped(pool.graph.walk(_scaled(cosine) ** 3), 0.05),
        }

    def _from_judgments(self, labels: Flags) -> Signals:
        pool = self.pool
        marks = np.zeros((2, len(pool)), np.float32)
        marks[0, self.relevant] = marks[1, self.nonrelevant] = 1
        cosines = pool.cosines(self.judged)
        towards, away = _regression(cosines, self.judged, labels)
        rocchio = pool.bm25 @ (np.ones(len(self.relevant), np.float32) @ unit_rows(pool.bm25[self.relevant]))
        return {
            "like relevant": _scaled(rocchio, np.delete(rocchio, self.relevant)),
            "nearest relevant": cosines[:, labels].max(axis=1, initial=0),
            "regression": towards,
            "near relevant": _damped(pool.graph.walk(marks[0]), 0.05),
            "unlike nonrelevant": -cosines[:, ~labels].sum(axis=1) / (len(self.nonrelevant) + 1),
            "regression away": -away,
            "far from nonrelevant": -_damped(pool.graph.walk(marks[1]), 1.0),
        }

    def _from_meaning(self, nearness: Floats, meanings: Floats, labels: Flags) -> Signals:
        cosines = meanings @ meanings[self.judged].T
        towards, away = _regression(cosines, self.judged, labels)
        seeds = np.exp((nearness - nearness.max()) * 20) * nearness.any()
        return {
            "meaning": nearness,
            "near meaning": _damped(self.pool.graph.walk(seeds), 0.05),
            "meaning of nearest relevant": cosines[:, labels].max(axis=1, initial=0),
            "meaning regression": towards,
            "meaning regression away": -away,
        }


def leading(values: Floats, rows: Ints, count: int) -> Ints:
    """Those `count` of the rows that have the greatest values, greatest first."""
    if len(rows) > count:
        rows = rows[values[rows] >= np.partition(values[rows], -count)[-count]]
    return rows[np.argsort(-values[rows], kind="stable")[:count]]


def _regression(kernel: Floats, judged: Ints, labels: Flags) -> Floats:
    """Kernel ridge regression on each verdict. Unlike a mean, it does not count near-copies twice."""
    targets = np.stack([labels, ~labels], axis=1).astype(np.float32)
    fitted: Floats = kernel @ np.linalg.solve(kernel[judged] + _RIDGE * np.eye(len(judged), dtype="f"), targets)
    return fitted.T


def _scaled(values: Floats, by: Floats | None = None) -> Floats:
    return values / (float((values if by is None else by).max(initial=0)) or 1.0)


def _damped(mass: Floats, floor: float) -> Floats:
    damped: Floats = np.log1p(mass / floor) / 5
    return damped
