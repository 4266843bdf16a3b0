"""A nearest-neighbour graph of documents, along which evidence of relevance spreads. Arrays only, no I/O."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from esir.records.counts import Floats, Ints
from esir.strategies.matrices import Matrix, dense_product, divided_rows, row_sums

_NEIGHBOURS = 40
_TERMS_A_DOCUMENT = 96
_MEANING = 0.6  # the weight of the squared dense cosine beside the cosine of terms
_BLOCK = 96  # rows; their similarities then stay in the processor's cache
_COMMON = 10  # a term is common when one candidate in this many holds it
_STEP_WEIGHTS = 0.8 ** np.arange(6)
_RANK_WEIGHTS = 1 / (np.arange(_NEIGHBOURS, dtype=np.float32) + 3)
_OWN_WEIGHT = 0.25


@dataclass(frozen=True, slots=True, eq=False)
class Graph:
    """Two averaging operators: over each document's own nearest neighbours, and over its links in both directions."""

    outward: Matrix
    mutual: Matrix
    degree: Floats

    @classmethod
    def of(cls, terms: Matrix, meanings: Floats | None) -> "Graph":
        """Link documents by their unit term vectors, and by their unit dense vectors if given."""
        size = terms.shape[0]
        links = min(_NEIGHBOURS, max(2, size // 12), size)
        neighbours, likeness = _nearest(_strongest_cells(terms), meanings, min(2 * links, size))
        # Some documents are near to everything. Scaling by each one's radius keeps them from crowding out the rest.
        radius = np.sqrt(likeness[:, -max(links * 3 // 4, 1)] + 0.02)
        order, scaled = _greatest(likeness / radius.take(neighbours), links)
        weights = (scaled > 0) * _RANK_WEIGHTS[:links][::-1]
        cells = (weights.ravel(), np.take_along_axis(neighbours, order, 1).ravel(), np.arange(size + 1) * links)
        # The weight of missing neighbours stays with the document, so that a small corpus is hardly smoothed.
        kept = _OWN_WEIGHT + _RANK_WEIGHTS.sum() - weights.sum(axis=1)
        outward = sparse.csr_matrix(cells, shape=(size, size)) + sparse.diags(kept.astype(np.float32))
        mutual = outward + outward.T
        own, both = row_sums(outward), row_sums(mutual)
        return cls(divided_rows(outward, own), divided_rows(mutual, both), both / own)

    def walk(self, seeds: Floats) -> Floats:
        """How much of the seeds' mass a short random walk brings to each document, where 1 is an even share."""
        mass = (seeds / (seeds.mean() or 1.0)).astype(np.float32)
        reached = np.zeros_like(mass)
        for share in (_STEP_WEIGHTS / _STEP_WEIGHTS.sum()).tolist() if mass.any() else ():
            mass = self.mutual @ mass
            reached += share * mass
        return reached

    def smooth(self, values: Floats, steps: int) -> Floats:
        """The values averaged over each document's links, `steps` times."""
        for _ in range(steps):
            values = self.mutual @ values
        return values


def _nearest(terms: Matrix, meanings: Floats | None, count: int) -> tuple[Ints, Floats]:
    """Each document's `count` nearest others, nearest last, and how near they are."""
    size = terms.shape[0]
    df = np.bincount(terms.indices, minlength=terms.shape[1])
    # A sparse product costs df² a term, so the commonest terms go through a dense one.
    is_common = df > max(size // _COMMON, 1)
    common, rare = terms[:, is_common].toarray(), terms[:, ~is_common & (df > 1)]
    # Dense products are not cut into blocks: on a busy machine, each call waits for all of BLAS's threads.
    by_common, by_meaning = common @ common.T.copy(), None if meanings is None else meanings @ meanings.T
    rare_by_term = rare.T.tocsr()
    neighbours, likeness = np.empty((size, count), np.int32), np.empty((size, count), np.float32)
    for start in range(0, size, _BLOCK):
        rows = slice(start, start + _BLOCK)
        block = dense_product(rare[rows], rare_by_term)
        block += by_common[rows]
        if by_meaning is not None:
            cosines = np.maximum(by_meaning[rows], 0)
            cosines *= cosines
            cosines *= _MEANING
            block += cosines
        np.fill_diagonal(block[:, rows], 0)
        neighbours[rows], likeness[rows] = _greatest(block, count)
    return neighbours, likeness


def _greatest(values: Floats, count: int) -> tuple[Ints, Floats]:
    """Where each row's `count` greatest are, and their values, greatest last. It uses up `values`, float32 from 0."""
    width = values.shape[1]
    # With its column in the low bits of each value, a plain partition does the work of a far slower argpartition.
    low = np.int32((1 << width.bit_length()) - 1)
    packed = values.view(np.int32)
    packed &= ~low
    packed |= np.arange(width, dtype=np.int32)
    packed.partition(width - count, axis=1)
    top = np.sort(packed[:, width - count :], axis=1)
    return top & low, (top & ~low).view(np.float32)


def _strongest_cells(terms: Matrix) -> Matrix:
    """Only each row's heaviest cells, which bounds the cost of long documents."""
    sizes, values = np.diff(terms.indptr), terms.data.copy()
    long = sizes > _TERMS_A_DOCUMENT
    starts, ends = terms.indptr[:-1][long], terms.indptr[1:][long]
    for start, end in zip(starts.tolist(), ends.tolist(), strict=True):
        values[start:end].partition(-_TERMS_A_DOCUMENT)
    floors = np.zeros(len(sizes), np.float32)
    floors[long] = values[ends - _TERMS_A_DOCUMENT]
    kept = np.flatnonzero(terms.data >= floors.repeat(sizes))
    return sparse.csr_matrix((terms.data[kept], terms.indices[kept], kept.searchsorted(terms.indptr)), terms.shape)
