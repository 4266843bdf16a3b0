"""A segment's counts by term, and the weighted sums over them that make scores."""

from collections.abc import Callable, Hashable
from typing import Any

import numpy as np

from esir.records.counts import Floats, Ints

Impact = Callable[[Ints, Ints], Floats]
"""What postings weigh, from their counts and their rows."""

_AT_ONCE = 1 << 17  # postings; the temporaries then stay in the processor's cache
_LONG_QUERY = 20_000  # postings; below this, a call into scipy costs more than it saves
_IMPORT_COST = 5_000_000  # postings


class Postings:
    """For each column, the rows that hold it and how often."""

    def __init__(self, starts: Ints, rows: Ints, tf: Ints, documents: int) -> None:
        self.starts, self._rows, self._tf, self._documents = starts, rows, tf, documents
        self._read = 0
        self._matrices: dict[str, tuple[Hashable, Any]] = {}

    def accumulate(self, columns: Ints, weights: Floats, impact: Impact) -> Floats:
        """For each row, the sum of weight · impact over the given columns that it holds."""
        sums = np.zeros(self._documents)
        starts, ends = self.starts[columns], self.starts[columns + 1]
        sizes = ends - starts
        spans = list(map(slice, starts.tolist(), ends.tolist()))
        cuts = (np.flatnonzero(np.diff(np.cumsum(sizes) // _AT_ONCE)) + 1).tolist() if sizes.sum() > _AT_ONCE else []
        for first, last in zip([0, *cuts], [*cuts, len(spans)], strict=True) if spans else ():
            rows = np.concatenate([self._rows[span] for span in spans[first:last]], dtype=np.intp)
            values = impact(np.concatenate([self._tf[span] for span in spans[first:last]]), rows)
            values *= np.repeat(weights[first:last], sizes[first:last])
            np.add.at(sums, rows, values)
        return sums

    def score(self, columns: Ints, weights: Floats, impact: Impact, kind: str, setting: Hashable = None) -> Floats:
        """`accumulate`, for an impact that recurs: `kind` and `setting` together must determine it.

        A matrix of all impacts makes long queries two to three times faster. It is built only when such queries have
        already cost as much as building it will, so that a short-lived process never pays for it.
        """
        size = int((self.starts[columns + 1] - self.starts[columns]).sum())
        if size < _LONG_QUERY:
            return self.accumulate(columns, weights, impact)
        built_for, matrix = self._matrices.get(kind, (None, None))
        if matrix is None or built_for != setting:
            self._read += size
            if self._read < len(self._rows) + _IMPORT_COST:
                return self.accumulate(columns, weights, impact)
            matrix = self._matrix(impact)
            self._matrices[kind], self._read = (setting, matrix), 0
        sums: Floats = matrix[:, columns] @ weights
        return sums

    def _matrix(self, impact: Impact) -> Any:
        from scipy.sparse import csc_array

        values = np.empty(len(self._rows))
        for first in range(0, len(values), _AT_ONCE):
            span = slice(first, first + _AT_ONCE)
            values[span] = impact(self._tf[span], self._rows[span])
        shape = (self._documents, len(self.starts) - 1)
        return csc_array((values, self._rows, self.starts.astype(np.int32)), shape=shape)
