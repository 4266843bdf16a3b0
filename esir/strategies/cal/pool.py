"""All the documents under review, as vectors."""

from collections.abc import Collection
from functools import reduce
from itertools import repeat

import numpy as np

from esir.records.counts import Floats, Ints
from esir.strategies.cal.features import Space
from esir.strategies.matrices import row_ranges, row_sums, with_values
from esir.threads import threaded
from esir.weighting import unit

_CELLS_A_PART = 4_000_000  # with fewer, starting a thread costs more than it saves


class ScreeningPool:
    """Each array has one entry for each of `space.ids`. `embeddings` are the index's dense vectors, if it has any."""

    def __init__(self, space: Space, embeddings: Floats | None = None) -> None:
        self.space = space
        self.row = {id: row for row, id in enumerate(space.ids)}
        # Samples are drawn in the order of ids, so that they do not depend on how a back end lists documents.
        self.by_id = np.array([self.row[id] for id in sorted(self.row)], np.intp)
        self._parts = row_ranges(space.matrix, _CELLS_A_PART)
        squares = threaded(lambda part: row_sums(with_values(part, part.data**2)), self._parts)
        self.squared_lengths = np.concatenate(list(squares))
        self.sizes = np.diff(space.matrix.indptr)
        self.blank = self.sizes == 0

        totals = threaded(lambda part: np.bincount(part.indices, part.data, part.shape[1]), self._parts)
        self.centroid = (reduce(np.add, totals) / max(len(self), 1)).astype(np.float32)
        self.centrality = self.dot(self.centroid)
        """How much each document resembles the pool as a whole."""
        self.standard_centrality = standardised(self.centrality)

        self.embeddings = None
        if embeddings is not None and embeddings.any():
            filled = np.count_nonzero(embeddings, axis=1) > 0
            # All records of a review are about one subject, so only what sets them apart is kept.
            mean = embeddings[filled].mean(axis=0, dtype=float).astype(np.float32)
            self.embeddings = unit((embeddings - mean) * filled[:, None])
            self.blank &= ~filled

    def dot(self, weights: Floats) -> Floats:
        """Each document's product with a weight for each column."""
        products: Floats = np.concatenate(list(threaded(lambda part: part @ weights, self._parts)))
        return products

    def rows(self, ids: Collection[str]) -> Ints:
        """The row of each id, or -1 for one that is not in the pool."""
        return np.fromiter(map(self.row.get, ids, repeat(-1)), np.intp, len(ids))

    def others(self, rows: Ints) -> Ints:
        """All rows but these, in the order of ids."""
        free = np.ones(len(self) + 1, bool)
        free[rows] = False  # a row of -1 clears the extra flag at the end
        others: Ints = self.by_id[free[self.by_id]]
        return others

    def random_scores(self, seed: int) -> Floats:
        """A random number from 0 to 1 for each document."""
        scores = np.empty(len(self))
        scores[self.by_id] = np.random.default_rng(seed).random(len(self))
        return scores

    def __len__(self) -> int:
        return len(self.row)


def standardised(values: Floats) -> Floats:
    """The values in standard deviations from their mean."""
    if not len(values):
        return values
    scaled: Floats = (values - values.mean(dtype=float)) / (values.std(dtype=float) or 1.0)
    return scaled.astype(np.float32)
