"""Scores from a dense matrix, by the textbook's formulae. It shares no code with esir's scoring."""

from collections import Counter

import numpy as np

SCHEMES = ("ltc.lnn", "ltc.ltc", "bm25")


class Oracle:
    """`bags` maps each live document's id to its terms."""

    def __init__(self, bags):
        self.ids = list(bags)
        self.terms = sorted({term for bag in bags.values() for term in bag})
        self.column = {term: at for at, term in enumerate(self.terms)}
        self.tf = np.zeros((len(bags), len(self.terms)))
        for row, bag in enumerate(bags.values()):
            for term, count in Counter(bag).items():
                self.tf[row, self.column[term]] = count
        n, df = len(bags), (self.tf > 0).sum(axis=0)
        self.idf = np.log10(n / df)
        ltc = np.where(self.tf > 0, 1 + np.log10(np.maximum(self.tf, 1)), 0) * self.idf
        self.ltc = _unit(ltc)
        length = self.tf.sum(axis=1, keepdims=True)
        average = length.sum() / n if length.sum() else 1
        saturation = self.tf / (self.tf + 1.2 * (1 - 0.75 + 0.75 * length / average))
        self.bm25 = np.log(1 + (n - df + 0.5) / (df + 0.5)) * saturation

    def weigh(self, terms, scheme):
        """The weights of a typed query."""
        tf = Counter(terms)
        if scheme == "bm25":
            return dict(tf)
        weights = np.array([1 + np.log10(count) for count in tf.values()])
        if scheme == "ltc.ltc":
            weights = _unit(weights * [self.idf[self.column[term]] if term in self.column else 0 for term in tf])
        return dict(zip(tf, weights, strict=True))

    def top(self, weights, scheme, k, among=None):
        """(id, score) of the best k that hold a term, with ties by descending id."""
        known = [term for term in weights if term in self.column]
        columns = [self.column[term] for term in known]
        scores = (self.bm25 if scheme == "bm25" else self.ltc)[:, columns] @ np.array(
            [weights[t] for t in known], float
        )
        holders = np.flatnonzero(self.tf[:, columns].sum(axis=1))
        ranked = [(round(scores[row], 9), self.ids[row]) for row in holders if among is None or self.ids[row] in among]
        return [(id, score) for score, id in sorted(ranked, reverse=True)[:k]]

    def rocchio(self, weights, relevant, nonrelevant, alpha, beta, gamma):
        """Every known term's weight in α·q + β·mean(relevant) − γ·mean(nonrelevant), under ltc."""

        def mean(ids):
            return self.ltc[[self.ids.index(id) for id in ids]].sum(axis=0) / max(len(ids), 1)

        length = np.sqrt(sum(weight**2 for weight in weights.values()))
        query = np.array([weights.get(term, 0) / length for term in self.terms])
        return dict(zip(self.terms, alpha * query + beta * mean(relevant) - gamma * mean(nonrelevant), strict=True))


def _unit(vectors):
    length = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return vectors / np.where(length > 0, length, 1)


def assert_same(hits, expected):
    """The same ids in the same order, with scores within 1e-6."""
    assert hits.ids == [id for id, _ in expected]
    np.testing.assert_allclose(hits.scores, [score for _, score in expected], rtol=0, atol=1e-6)
