"""What one stage knows of its candidates, for the signals to weigh."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from esir.records import Document, Hits, Query
from esir.records.counts import Floats, Ints
from esir.strategies.auto.model import Stage
from esir.strategies.auto.need import Need
from esir.strategies.auto.pool import Pool
from esir.threads import lazy

_RIDGE = 1.0


@dataclass(frozen=True, eq=False)
class Candidates:
    """`rows` are their places in the pool, which also holds the examples. `found` are the same as hits."""

    need: Need
    query: Query
    stage: Stage
    is_first: bool
    pool: Pool
    rows: Ints
    found: Hits

    @property
    def is_blind(self) -> bool:
        """Whether this is the first stage and nothing is marked relevant, so that the results are all there is."""
        return bool(self.is_first and len(self.rows) and not self.need.evidence)

    def documents(self, ids: Sequence[str]) -> dict[str, Document]:
        """Those of the documents that are candidates. On a cluster they came with the search."""
        wanted = set(ids)
        return {
            hit.id: hit.document
            for hit in self.found.take([at for at, id in enumerate(self.found.ids) if id in wanted])
        }

    @lazy
    def examples(self) -> Ints:
        """The rows of the judged documents."""
        return np.array([self.pool.row_of[id] for id in self.need.examples.labels], np.intp)

    @lazy
    def labels(self) -> Ints:
        """Whether each example is relevant."""
        return np.fromiter(self.need.examples.labels.values(), bool)

    @lazy
    def resemblance(self) -> Floats:
        """What each example (down) adds to the score of each row (across).

        This is kernel ridge regression. Unlike a centroid, it counts near-copies once, and it takes away what
        relevant and rejected documents have in common.
        """
        need, model = self.need, self.need.model
        away = model.nonrelevant + model.other_sense * need.brevity
        targets = np.where(self.labels, model.relevant, -away) * list(map(need.examples.weight, need.examples.labels))
        likeness = self.pool.likeness.rows(self.examples).astype(np.float64)
        factors = np.linalg.solve(likeness[:, self.examples] + _RIDGE * np.eye(len(targets)), targets)
        parts: Floats = factors[:, None] * likeness
        return parts

    def bm25(self, weights: Mapping[str, float]) -> Floats:
        """Each row's score for some weighted terms."""
        pool = self.pool
        return pool.counts.row_sums(pool.bm25.weights * pool.by_column(weights)[pool.counts.columns])
