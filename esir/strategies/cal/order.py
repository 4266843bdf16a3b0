"""The order of reading, and the parts of it that no classifier decides: the start, random picks, and blank records."""

from dataclasses import dataclass, field, replace

import numpy as np

from esir.records.counts import Floats, Ints
from esir.strategies.cal.learners import LinearModel
from esir.strategies.cal.pool import ScreeningPool, standardised
from esir.strategies.cal.training import Labels, by_age
from esir.strategies.matrices import Flags, Matrix

_CENTROID_PER_EXCLUSION = 0.3
_MOST_CENTROID = 3.0
_EXCLUDED_WEIGHT = 5.0
_PRIOR_EXCLUSIONS = 3  # added to the count of exclusions, so that the first cannot undo the query
_DENSE_WEIGHT = 0.25
_PATIENCE = 30
_FEWEST_FOUND = 12


@dataclass(frozen=True, slots=True, eq=False)
class Order:
    """A score for each document of the pool, and what it came from."""

    scores: Floats
    model: LinearModel | None = None
    factors: Floats | None = None
    """What the model's scores were multiplied by."""
    added: dict[str, Floats] = field(default_factory=dict)
    """Further parts of the scores, each under the words that explain it."""
    drawn: Flags | None = None
    """The documents that were picked at random."""

    def plus(self, reason: str, part: Floats) -> "Order":
        """With one more part in the scores."""
        return replace(self, scores=self.scores + part, added={**self.added, reason: part})


def classified(pool: ScreeningPool, model: LinearModel) -> Order:
    """A classifier's order."""
    scores = pool.dot(model.weights) + np.float32(model.intercept)
    # A document is not marked down for having been drawn as a presumptive negative itself.
    presumed = list(model.own_pull)
    scores[presumed] -= np.fromiter(model.own_pull.values(), float) * pool.squared_lengths[presumed]
    return Order(scores, model)


def from_query(pool: ScreeningPool, query: Matrix, excluded: Ints) -> Order:
    """The order until the first inclusion: by the query, and with each exclusion more by likeness to the whole pool.

    A classifier does worse than chance here. In a search's results nearly every record has the query's words, and
    the excluded ones look much like the included, so it favours outliers. The included are typical records.
    """
    # A bare title matches a query better than any abstract does, and says less.
    factors = np.minimum(pool.sizes / max(np.median(pool.sizes), 1), 1).astype(np.float32)
    asked = query.toarray().ravel()
    weights = asked / (pool.dot(asked) * factors).max()
    typical = min(_CENTROID_PER_EXCLUSION * len(excluded), _MOST_CENTROID)
    weights += typical * pool.centroid / (pool.centrality * factors).max()
    weights -= _EXCLUDED_WEIGHT * pool.space.matrix[excluded].sum(axis=0).A1 / (len(excluded) + _PRIOR_EXCLUSIONS)
    return Order(pool.dot(weights) * factors, LinearModel(weights, 0.0, {}), factors)


def with_meaning(pool: ScreeningPool, order: Order, labels: Labels, query_vector: tuple[float, ...] | None) -> Order:
    """Add likeness to the included records by the dense model, or to the query's vector while there are none."""
    if pool.embeddings is None or not (labels.found or query_vector):
        return order
    if labels.found:
        places = np.flatnonzero(labels.relevant)
        weights = (by_age(places) * labels.strengths[places]).astype(np.float32)
        target, what = weights @ pool.embeddings[labels.rows[places]], "the included records"
    else:
        target, what = np.array(query_vector, np.float32), "the query"
    spread = np.float32(order.scores.std(dtype=float) or 1.0)
    return order.plus(f"its meaning, beside {what}", _DENSE_WEIGHT * spread * standardised(pool.embeddings @ target))


def with_random_picks(pool: ScreeningPool, order: Order, labels: Labels, seed: int) -> Order:
    """After many exclusions and no inclusion, every other record is picked at random. The query may be misleading."""
    if labels.found or len(labels.rows) < _PATIENCE:
        return order
    unread = pool.others(np.concatenate([labels.rows, np.flatnonzero(pool.blank)]))
    turns = np.full((2, len(pool)), 2.0 * len(pool))
    for source, scores in enumerate([order.scores, pool.random_scores(seed)]):
        best_first = unread[np.argsort(-scores[unread], kind="stable")]
        turns[source, best_first] = 2 * np.arange(len(unread)) + (source + len(labels.rows)) % 2
    return replace(order, scores=-turns.min(axis=0), drawn=turns[1] < turns[0])


def with_blanks_placed(pool: ScreeningPool, order: Order, labels: Labels, seed: int) -> Order:
    """Records with no words come last, or next once the ranking finds less than chance would.

    Nothing is known against them, so each is as likely to be included as any record was at the start. Were they
    always last, a review could be told to stop without having read any.
    """
    if not pool.blank.any():
        return order
    # By the rule of three, n exclusions in a row put the rate of inclusion below 3 / n.
    run = labels.take(~pool.blank[labels.rows]).last_run
    due = labels.found > 0 and run * max(labels.found, _FEWEST_FOUND) >= 3 * len(pool)
    unread = np.ones(len(pool), bool)
    unread[labels.rows] = False
    places = np.where(unread & due, order.scores.max() + 1, order.scores.min() - 2) + pool.random_scores(seed)
    return replace(order, scores=np.where(pool.blank, places, order.scores))
