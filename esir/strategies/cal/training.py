"""What one round of active learning trains on."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import repeat

import numpy as np
from scipy import sparse

from esir.records import Document, Judgments, Query
from esir.records.counts import Floats, Ints
from esir.records.labelled import LabelledDocuments
from esir.strategies.cal.features import Space
from esir.strategies.cal.learners import TrainingSet
from esir.strategies.cal.pool import ScreeningPool
from esir.strategies.matrices import Flags, Matrix

_MOST_NEGATIVES = 1_000  # more add time to every label, and nothing to the ranking
_FIRST_AGE = 10
_BATCHES = 32  # a batch of exclusions is at most this part of the labels


@dataclass(frozen=True, slots=True, eq=False)
class Labels:
    """Judgments of the pool's documents, in the order of marking."""

    rows: Ints
    relevant: Flags
    strengths: Floats

    @classmethod
    def of(cls, pool: ScreeningPool, judgments: Judgments) -> "Labels":
        """Those of the judgments that are about the pool and have any weight."""
        labels, weights = judgments.labels, judgments.weights
        rows, relevant = pool.rows(labels), np.fromiter(labels.values(), bool, len(labels))
        strengths = np.fromiter(map(weights.get, labels, repeat(1.0)), float) if weights else np.ones(len(labels))
        return cls(rows, relevant, strengths).take((rows >= 0) & (strengths > 0))

    def take(self, at: slice | Flags) -> "Labels":
        """Only these."""
        return Labels(self.rows[at], self.relevant[at], self.strengths[at])

    def in_whole_batches(self) -> "Labels":
        """Without the latest few exclusions. One more among hundreds hardly moves a model, so they wait for others."""
        size = 1 << max((len(self.rows) // _BATCHES).bit_length() - 1, 0)
        return self.take(slice(len(self.rows) - min(len(self.rows) % size, self.last_run)))

    @property
    def found(self) -> int:
        """The number of relevant documents."""
        return int(np.count_nonzero(self.relevant))

    @property
    def last_run(self) -> int:
        """The exclusions since the last inclusion."""
        return len(self.rows) - 1 - int(np.flatnonzero(self.relevant).max(initial=-1))

    @property
    def key(self) -> bytes:
        """Equal for equal labels."""
        return b"".join(part.tobytes() for part in (self.rows, self.relevant, self.strengths))


@dataclass(frozen=True, slots=True, eq=False)
class ExternalExamples:
    """Labelled vectors from outside the pool: the query's, or an earlier review's."""

    vectors: Matrix
    relevant: Flags

    @classmethod
    def of(cls, space: Space, labelled: LabelledDocuments, seed: int = 0) -> "ExternalExamples":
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


def by_age(places: Ints) -> Floats:
    """The weight of the labels at these places. What is left to find is more like the late finds than the early."""
    return np.sqrt(places + _FIRST_AGE)


def training_set(
    pool: ScreeningPool,
    labels: Labels,
    external: Sequence[ExternalExamples],
    *,
    presumptive: int,
    seed: int,
    learn: bool = True,
) -> TrainingSet:
    """The external examples, the labels (unless `learn` is off), and a fresh sample of presumptive negatives."""
    random = np.random.default_rng([seed, len(labels.rows)])
    unjudged = pool.others(labels.rows)
    # Were all of a small pool presumed negative, a classifier could rank none of it above the rest.
    presumed = random.choice(unjudged, min(presumptive, (len(unjudged) + 1) // 2), replace=False)

    kept = _thinned(labels.relevant, random) if learn else np.arange(0)
    relevant = np.concatenate([*(part.relevant for part in external), labels.relevant[kept]])
    before = len(relevant) - len(kept)
    weights = by_age(np.concatenate([np.zeros(before, int), kept]))
    # Together the presumptive negatives weigh as much as the real ones.
    each_presumed = (weights[~relevant].sum() or 1.0) / max(len(presumed), 1)

    rows = np.concatenate([labels.rows[kept], presumed])
    vectors = pool.space.matrix[rows]
    if before:
        vectors = sparse.vstack([*(part.vectors for part in external), vectors], "csr")
    return TrainingSet(
        vectors,
        np.concatenate([relevant, np.zeros(len(presumed), bool)]),
        np.concatenate([weights, np.full(len(presumed), each_presumed)]),
        np.concatenate([np.ones(before), labels.strengths[kept], np.ones(len(presumed))]),
        np.concatenate([np.full(before, -1), rows]),
        np.arange(len(relevant) + len(presumed)) >= len(relevant),
    )


def _thinned(relevant: Flags, random: np.random.Generator) -> Ints:
    """The positions of all positives and of a bounded sample of the negatives."""
    negatives = np.flatnonzero(~relevant)
    if len(negatives) <= _MOST_NEGATIVES:
        return np.arange(len(relevant))
    return np.concatenate([np.flatnonzero(relevant), random.choice(negatives, _MOST_NEGATIVES, replace=False)])
