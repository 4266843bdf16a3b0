"""Some documents as term vectors, and how alike they are. It depends on no query, so rounds can share it."""

from collections.abc import Mapping, Sequence

import numpy as np

from esir.corpus import Corpus
from esir.records.counts import Floats, Ints
from esir.strategies.auto.graph import Graph
from esir.strategies.auto.likeness import Likeness
from esir.strategies.auto.model import Model
from esir.strategies.auto.steering import Bans
from esir.strategies.feedback import tf_idf, unit_cells


class Pool:
    """One row for each of some sorted ids."""

    def __init__(self, corpus: Corpus, ids: Sequence[str], bans: Bans, model: Model, *, dense: bool) -> None:
        self.ids = ids
        self.row_of = dict(zip(ids, range(len(ids)), strict=True))
        self.bm25 = corpus.vectors(ids, "bm25")
        self.counts = self.bm25.counts
        self.cell_rows = self.counts.per_cell(np.arange(len(ids)))
        self.cells = unit_cells(bans.silence(corpus, tf_idf(self.bm25, len(corpus))))
        """The tf-idf weight of each cell of `counts`, with each document at length 1."""
        self.embeddings = corpus.embeddings(ids) if dense else None
        self.likeness = Likeness(self.counts, self.cells, self.embeddings, model.dense_share)
        self.graph = Graph(self.likeness, model.neighbours)

    def __len__(self) -> int:
        return len(self.ids)

    def by_column(self, weights: Mapping[str, float]) -> Floats:
        """Weights of terms as one weight for each term of the pool."""
        vector = np.zeros(len(self.counts.terms) + 1)  # the last place takes the terms that the pool lacks
        vector[self.counts.find(weights)] = list(weights.values())
        return vector[:-1]

    def cells_of(self, terms: Sequence[str]) -> tuple[Ints, Ints]:
        """The cells that hold one of some distinct terms, and which of the terms each holds."""
        place = np.full(len(self.counts.terms) + 1, -1)
        place[self.counts.find(terms)] = np.arange(len(terms))
        which = place[self.counts.columns]
        cells = np.flatnonzero(which >= 0)
        return cells, which[cells]

    def row(self, at: int) -> Floats:
        """A document's tf-idf weight for each term of the pool."""
        span = slice(self.counts.indptr[at], self.counts.indptr[at + 1])
        return np.bincount(self.counts.columns[span], self.cells[span], len(self.counts.terms)).astype(np.float64)
