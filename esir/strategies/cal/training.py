"""What one round of active learning trains on."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import repeat
from weakref import WeakKeyDictionary

import numpy as np
from scipy import sparse

from esir.records import Document, Judgments, Query
from esir.records.counts import Floats, Ints
from esir.records.labelled import LabelledDocuments
from esir.strategies.cal.features import Space
from esir.strategies.cal.learners import Model, TrainingSet
from esir.strategies.matrices import Flags, Matrix, row_ranges, row_sums, with_values
from esir.threads import threaded

_MOST_NEGATIVES = 1_000  # more add time to every label, and nothing to the ranking
_FIRST_AGE = 10
_CELLS_A_PART = 4_000_000  # with fewer, starting a thread costs more than it saves


@dataclass(frozen=True, slots=True, eq=False)
class Outside:
    """Labelled vectors that are not the pool's: the query's, or an earlier review's."""

    vectors: Matrix
    relevant: Flags

    @classmethod
    def of(cls, space: Space, labelled: LabelledDocuments, seed: int) -> "Outside":
        """Those of the documents that share something with the pool."""
        relevant = np.array(labelled.relevant, bool)
        kept = _thinned(relevant, np.random.default_rng(seed))
        vectors = space.embed([labelled.documents[at] for at in kept])
        filled = np.diff(vectors.indptr) > 0
        return cls(vectors[filled], relevant[kept][filled])


def synthetic(query: Query) -> Document:
    """The query or the inclusion criteria, as if they were a relevant record. Words that were added count less."""
    added = (query.word(term) for term, weight in query.terms.items() if weight and term not in query.asked)
    return Document("query", " ".join(added), query.text or " ".join(map(query.word, query.asked)))


class Pool:
    """All the documents under review, as vectors."""

    def __init__(self, space: Space) -> None:
        self.space = space
        self.row = {id: row for row, id in enumerate(space.ids)}
        # Samples are drawn in the order of ids, so that they do not depend on how a back end lists documents.
        self.by_id = np.array([self.row[id] for id in sorted(self.row)], np.intp)
        self._parts = row_ranges(space.matrix, _CELLS_A_PART)
        squares = threaded(lambda part: row_sums(with_values(part, part.data**2)), self._parts)
        self.squared_lengths = np.concatenate(list(squares))
        self._priors: WeakKeyDictionary[LabelledDocuments, dict[int, Outside]] = WeakKeyDictionary()

    def outside(self, labelled: LabelledDocuments, seed: int) -> Outside:
        """A prior's vectors. They are dropped together with the examples that they were made from."""
        by_seed = self._priors.setdefault(labelled, {})
        if seed not in by_seed:
            by_seed[seed] = Outside.of(self.space, labelled, seed)
        return by_seed[seed]

    def scores(self, model: Model) -> Floats:
        """One score a row."""
        scores = np.concatenate(list(threaded(model.scores, self._parts)))
        # A document is not marked down for having been drawn as a presumptive negative itself.
        drawn = list(model.own_pull)
        scores[drawn] -= np.fromiter(model.own_pull.values(), float) * self.squared_lengths[drawn]
        return scores

    def rows(self, ids: Collection[str]) -> Ints:
        """The row of each id, or -1 for one that is not in the pool."""
        return np.fromiter(map(self.row.get, ids, repeat(-1)), np.intp, len(ids))

    def others(self, rows: Ints) -> Ints:
        """All rows but these, in the order of ids."""
        free = np.ones(len(self.row) + 1, bool)
        free[rows] = False  # -1 lands on the spare place at the end
        others: Ints = self.by_id[free[self.by_id]]
        return others

    def examples(
        self, judgments: Judgments, outside: Sequence[Outside], *, presumptive: int, seed: int, learn: bool = True
    ) -> TrainingSet:
        """The outside examples, the judgments (unless `learn` is off), and a fresh sample of presumptive negatives."""
        random = np.random.default_rng([seed, len(judgments.labels)])
        judged = self.rows(judgments.labels)
        unjudged = self.others(judged)
        # Were all of a small pool presumed negative, a classifier could rank none of it above the rest.
        presumed = random.choice(unjudged, min(presumptive, (len(unjudged) + 1) // 2), replace=False)

        strengths = np.fromiter(map(judgments.weights.get, judgments.labels, repeat(1.0)), float, len(judged))
        usable = (judged >= 0) & (strengths > 0) & learn
        rows, relevant = judged[usable], np.fromiter(judgments.labels.values(), bool)[usable]
        kept = _thinned(relevant, random)
        # What is left to find is more like the late finds than the early ones, so later labels count for more.
        ages = np.concatenate([*(np.zeros(len(part.relevant)) for part in outside), kept])
        weights = np.sqrt(ages + _FIRST_AGE)
        relevant = np.concatenate([*(part.relevant for part in outside), relevant[kept]])
        # Together the presumptive negatives weigh as much as the real ones.
        each_presumed = (weights[~relevant].sum() or 1.0) / max(len(presumed), 1)

        vectors = self.space.matrix[np.concatenate([rows[kept], presumed])]
        if parts := [part.vectors for part in outside if len(part.relevant)]:
            vectors = sparse.vstack([*parts, vectors], "csr")
        return TrainingSet(
            vectors,
            np.concatenate([relevant, np.zeros(len(presumed), bool)]),
            np.concatenate([weights, np.full(len(presumed), each_presumed)]),
            np.concatenate([np.ones(len(relevant) - len(kept)), strengths[usable][kept], np.ones(len(presumed))]),
            np.concatenate([np.full(len(relevant), -1), presumed]),
        )


def _thinned(relevant: Flags, random: np.random.Generator) -> Ints:
    """The positions of all positives and of a bounded sample of the negatives."""
    negatives = np.flatnonzero(~relevant)
    if len(negatives) <= _MOST_NEGATIVES:
        return np.arange(len(relevant))
    return np.concatenate([np.flatnonzero(relevant), random.choice(negatives, _MOST_NEGATIVES, replace=False)])
