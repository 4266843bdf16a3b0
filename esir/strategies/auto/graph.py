"""A nearest-neighbour graph of documents, along which evidence of relevance spreads. Arrays only, no I/O."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from esir.records.counts import Floats, Ints, offsets

_NEIGHBOURS = 40
_TERMS_A_DOCUMENT = 96
_MEANING = 0.6  # the weight of the squared dense cosine beside the cosine of terms
_BLOCK = 256
_COMMON = 36  # a term is common when one candidate in this many holds it
_STEPS = 6
_DECAY = 0.8
_RANK_WEIGHTS = 1 / (np.arange(_NEIGHBOURS, dtype=np.float32) + 3)
_OWN_WEIGHT = 0.25


@dataclass(frozen=True, slots=True, eq=False)
class Graph:
    """Two averaging operators: over each document's own nearest neighbours, and over its links in both directions."""

    outward: Any
    mutual: Any
    degree: Floats

    @classmethod
    def of(cls, terms: Any, meanings: Floats | None) -> "Graph":
        """Link documents by their unit term vectors (a CSR matrix), and by their unit dense vectors if given."""
        size = terms.shape[0]
        links = min(_NEIGHBOURS, max(2, size // 12), size)
        neighbours, likeness = _nearest(_similarities(_strongest_cells(terms), meanings), min(2 * links, size))
        # Some documents are near to everything. Scaling by each one's radius keeps them from crowding out the rest.
        radius = np.sqrt(likeness[:, max(links * 3 // 4 - 1, 0)] + 0.02)
        order = np.argsort(-likeness / radius[neighbours], axis=1, kind="stable")[:, :links]
        weights = (np.take_along_axis(likeness, order, 1) > 0) * _RANK_WEIGHTS[:links]
        cells = (weights.ravel(), np.take_along_axis(neighbours, order, 1).ravel(), np.arange(size + 1) * links)
        # The weight of missing neighbours stays with the document, so that a small corpus is hardly smoothed.
        kept = _OWN_WEIGHT + _RANK_WEIGHTS.sum() - weights.sum(axis=1)
        outward = sparse.csr_matrix(cells, shape=(size, size)) + sparse.diags(kept.astype(np.float32))
        mutual = outward + outward.T
        return cls(_averaging(outward), _averaging(mutual), _row_sums(mutual) / _row_sums(outward))

    def walk(self, seeds: Floats) -> Floats:
        """How much of the seeds' mass a short random walk brings to each document, where 1 is an even share."""
        mass = (seeds / (seeds.mean() or 1.0)).astype(np.float32)
        reached = np.zeros_like(mass)
        shares = _DECAY ** np.arange(_STEPS)
        for share in (shares / shares.sum()).tolist():
            mass = self.mutual @ mass
            reached += share * mass
        return reached

    def smooth(self, values: Floats, steps: int) -> Floats:
        """The values averaged over each document's links, `steps` times."""
        for _ in range(steps):
            values = self.mutual @ values
        return values


def _nearest(similarities: Floats, count: int) -> tuple[Ints, Floats]:
    """Each document's `count` nearest others, nearest first, and how near they are. The matrix is used up."""
    size = len(similarities)
    np.fill_diagonal(similarities, 0)
    # With its column in the low bits of each similarity, a plain partition does the work of a far slower argpartition.
    low = np.int32((1 << size.bit_length()) - 1)
    packed = similarities.view(np.int32)
    packed &= ~low
    packed |= np.arange(size, dtype=np.int32)
    packed.partition(size - count, axis=1)
    top = np.sort(packed[:, size - count :], axis=1)[:, ::-1]
    return top & low, (top & ~low).view(np.float32)


def _similarities(terms: Any, meanings: Floats | None) -> Floats:
    """All pairs, in float32. Only one triangle is computed."""
    size = terms.shape[0]
    df = np.bincount(terms.indices, minlength=terms.shape[1])
    # A sparse product costs df² a term, so the commonest terms go through a dense one.
    is_common = df > max(size // _COMMON, 1)
    common, rare = terms[:, is_common].toarray(), terms[:, ~is_common & (df > 1)]
    similarities = np.empty((size, size), np.float32)
    for start in range(0, size, _BLOCK):
        rows = slice(start, start + _BLOCK)
        block = (rare[start:] @ rare[rows].T).toarray()
        block += common[start:] @ common[rows].T
        if meanings is not None:
            cosines = meanings[start:] @ meanings[rows].T
            np.maximum(cosines, 0, out=cosines)
            cosines *= cosines
            cosines *= _MEANING
            block += cosines
        similarities[start:, rows] = block
        similarities[rows, start:] = block.T
    return similarities


def _strongest_cells(terms: Any) -> Any:
    """Only each row's heaviest cells, which bounds the cost of long documents."""
    sizes = np.diff(terms.indptr)
    floors = np.zeros(len(sizes), np.float32)
    for row in np.flatnonzero(sizes > _TERMS_A_DOCUMENT).tolist():
        cells = terms.data[terms.indptr[row] : terms.indptr[row + 1]]
        floors[row] = np.partition(cells, -_TERMS_A_DOCUMENT)[-_TERMS_A_DOCUMENT]
    kept = terms.data >= np.repeat(floors, sizes)
    indptr = offsets(kept)[terms.indptr]
    return sparse.csr_matrix((terms.data[kept], terms.indices[kept], indptr), shape=terms.shape)


def _row_sums(matrix: Any) -> Floats:
    return np.asarray(matrix.sum(axis=1)).ravel()


def _averaging(matrix: Any) -> Any:
    return (sparse.diags(1 / _row_sums(matrix)) @ matrix).tocsr()
