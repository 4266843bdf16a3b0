"""A nearest-neighbour graph of documents, along which evidence of relevance spreads. Arrays only, no I/O."""

import numpy as np
from numpy.typing import NDArray

from esir.records.counts import Floats, Ints
from esir.strategies.auto.likeness import Likeness

_BLOCK = 256  # rows; their cosines then stay in the processor's cache


class Graph:
    """Links each document with its nearest others, in both directions."""

    def __init__(self, likeness: Likeness, neighbours: int) -> None:
        size = likeness.size
        count = min(neighbours, size)
        nearest, alike = np.empty((size, count), np.intp), np.empty((size, count), bool)
        for start in range(0, size, _BLOCK):
            rows = np.arange(start, min(start + _BLOCK, size))
            cosines = likeness.rows(rows)
            cosines[rows - start, rows] = 0
            nearest[rows], alike[rows] = _greatest(cosines, count)
        # Ranks compare across documents where cosines do not: a short document's are all high.
        weights = np.broadcast_to(1 / (np.arange(count)[::-1] + 3), alike.shape)[alike]
        starts, ends = alike.nonzero()[0], nearest[alike]
        self._rows, self._links = np.concatenate([starts, ends]), np.concatenate([ends, starts])
        weights = np.concatenate([weights, weights])
        # Some documents are near to everything, and say little about any one neighbour.
        weights /= np.bincount(self._rows, weights, size)[self._links]
        totals = np.bincount(self._rows, weights, size)
        self._weights, self._alone = weights / totals[self._rows], totals == 0

    def spread(self, scores: Floats, share: float, steps: int) -> Floats:
        """Each score blended with those of the neighbours, which are blended in turn."""
        blended = scores
        for _ in range(steps):
            around = np.bincount(self._rows, self._weights * blended[self._links], len(scores))
            blended = (1 - share) * scores + share * np.where(self._alone, scores, around)
        return blended

    def neighbours(self, row: int) -> Ints:
        """The rows that one is linked with."""
        return np.unique(self._links[self._rows == row])


def _greatest(values: Floats, count: int) -> tuple[Ints, NDArray[np.bool_]]:
    """Where each row's `count` greatest are, greatest last, and whether they are above 0. It uses up `values`."""
    width = values.shape[1]
    # A float32 from 0 up sorts as its bits do. With the column in the low bits, a plain partition does the work of
    # argpartition in a third of the time, and breaks ties the same way everywhere.
    low = np.int32((1 << width.bit_length()) - 1)
    packed = values.view(np.int32)
    packed &= ~low
    packed |= np.arange(width, dtype=np.int32)
    packed.partition(width - count, axis=1)
    top = np.sort(packed[:, width - count :], axis=1)
    return top & low, top > low
