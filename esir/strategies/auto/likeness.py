"""The cosines among some documents. Arrays only, no I/O."""

import numpy as np

from esir.records.counts import Floats, Ints, TermCounts
from esir.weighting import unit

_FEW = 160  # up to so many documents, all cosines come from one dense product
_TERMS_A_DOCUMENT = 500
_COMMON = 25  # among more, a term is common when one document in this many holds it
_UNSEEN = 20  # documents that count towards a mean as zeros, since a few show little of what is shared


class Likeness:
    """The cosine by terms, blended with that of the dense vectors if there are any. It is never negative."""

    def __init__(
        self, counts: TermCounts, cells: Floats, embeddings: Floats | None = None, dense_share: float = 0
    ) -> None:
        self.size = size = len(counts)
        cells = _strongest_cells(counts, cells)
        df = np.bincount(counts.columns, cells > 0, len(counts.terms))
        if embeddings is not None:
            cells = cells * np.sqrt(1 - dense_share)
            embeddings = _centred(embeddings) * np.float32(np.sqrt(dense_share))
        # A sparse product costs df² a term, so the commonest terms go through a dense one.
        common = df > (1 if size <= _FEW else size // _COMMON)
        width = int(common.sum())
        dense = np.zeros((size, width + 1), np.float32)  # the last column takes all other terms
        columns = np.where(common, np.cumsum(common) - 1, width)
        dense[counts.per_cell(np.arange(size)), columns[counts.columns]] = cells
        self._dense = dense[:, :width] if embeddings is None else np.hstack([dense[:, :width], embeddings])
        self._all = self._rare = self._rare_by_term = None
        if size <= _FEW:
            self._all = self.rows(np.arange(size))
        else:
            self._rare = counts.matrix((cells * (~common & (df > 1))[counts.columns]).astype(np.float32))
            self._rare.eliminate_zeros()
            self._rare_by_term = self._rare.T.tocsr()

    def rows(self, rows: Ints) -> Floats:
        """The likeness of these documents (down) with all (across), in an array of the caller's own."""
        if self._all is not None:
            return self._all[rows]
        cosines: Floats = self._dense[rows] @ self._dense.T
        if self._rare is not None and len(rows):
            from esir.strategies.matrices import dense_product  # a first page is spared the import of scipy

            cosines += dense_product(self._rare[rows], self._rare_by_term)
        cosines[np.arange(len(rows)), rows] = 1
        return np.maximum(cosines, 0, out=cosines)


def _centred(embeddings: Floats) -> Floats:
    """Unit vectors without the direction that they share, which differs by model and tells none from another."""
    shared = embeddings.sum(axis=0) / (len(embeddings) + _UNSEEN)
    return unit(embeddings - shared * embeddings.any(axis=1, keepdims=True))


def _strongest_cells(counts: TermCounts, cells: Floats) -> Floats:
    """The cells with all but each document's heaviest at 0, which bounds the cost of long documents."""
    kept = cells.copy()
    for row in np.flatnonzero(counts.sizes > _TERMS_A_DOCUMENT).tolist():
        weights = kept[counts.indptr[row] : counts.indptr[row + 1]]
        weights[np.argsort(weights, kind="stable")[:-_TERMS_A_DOCUMENT]] = 0
    return kept
