"""A segment's counts by term, and the weighted sums over them that make scores."""

from collections.abc import Callable, Hashable
from typing import Any

import numpy as np

from esir.backends.embedded.arrays import ArrayFile
from esir.records.counts import Floats, Ints

Impact = Callable[[Ints, Ints], Floats]
"""What postings weigh, from their counts and their rows."""

_AT_ONCE = 1 << 17  # postings; the temporaries then stay in the processor's cache
_LONG_QUERY = 20_000  # postings; below this, a call into scipy costs more than it saves
_IMPORT_COST = 5_000_000  # postings


class Postings:
    """For each column, the rows that hold it and how often."""

    def __init__(self, file: ArrayFile, documents: int) -> None:
        self.starts: Ints = file["posting_starts"]
        self._ends = self.starts[1:]
        self._file, self._documents = file, documents
        self._rows, self._tf = file.unchecked("posting_rows"), file.unchecked("posting_tf")
        self._checked = bytearray(len(self._ends))
        self._read = 0
        self._matrices: dict[str, tuple[Hashable, Any]] = {}

    def rows(self, columns: Ints) -> list[Ints]:
        """The rows that hold each column."""
        return [self._rows[span] for span in self._spans(columns)]

    def _spans(self, columns: Ints) -> list[slice]:
        """Where the columns' postings lie, checked."""
        spans = list(map(slice, self.starts[columns].tolist(), self._ends[columns].tolist()))
        for column, span in zip(columns.tolist(), spans, strict=True):
            if not self._checked[column]:
                self._file.check("posting_rows", span.start, span.stop)
                self._file.check("posting_tf", span.start, span.stop)
                self._checked[column] = 1
        return spans

    def accumulate(self, columns: Ints, weights: Floats, impact: Impact) -> Floats:
        """For each row, the sum of weight · impact over the given columns that it holds."""
        spans = self._spans(columns)
        sums = np.zeros(self._documents)
        sizes = [span.stop - span.start for span in spans]
        first = gathered = 0
        for last, size in enumerate(sizes, 1):
            gathered += size
            if gathered >= _AT_ONCE or last == len(sizes):
                rows = np.concatenate([self._rows[span] for span in spans[first:last]], dtype=np.intp)
                values = impact(np.concatenate([self._tf[span] for span in spans[first:last]]), rows)
                values *= weights[first:last].repeat(sizes[first:last])
                np.add.at(sums, rows, values)
                first, gathered = last, 0
        return sums

    def score(self, columns: Ints, weights: Floats, impact: Impact, revision: Hashable) -> Floats:
        """`accumulate`, for an impact that recurs: its name and the revision together must determine it.

        A matrix of all impacts makes long queries two to three times faster. It is built only when such queries have
        already cost as much as building it will, so that a short-lived process never pays for it.
        """
        size = sum((self._ends[columns] - self.starts[columns]).tolist())
        if size < _LONG_QUERY:
            return self.accumulate(columns, weights, impact)
        built_for, matrix = self._matrices.get(impact.__name__, (None, None))
        if matrix is None or built_for != revision:
            self._read += size
            if self._read < len(self._rows) + _IMPORT_COST:
                return self.accumulate(columns, weights, impact)
            matrix = self._matrix(impact)
            self._matrices[impact.__name__], self._read = (revision, matrix), 0
        sums: Floats = matrix[:, columns] @ weights
        return sums

    def _matrix(self, impact: Impact) -> Any:
        from scipy.sparse import csc_array

        rows, tf = self._file["posting_rows"], self._file["posting_tf"]
        values = np.empty(len(rows))
        for first in range(0, len(values), _AT_ONCE):
            span = slice(first, first + _AT_ONCE)
            values[span] = impact(tf[span], rows[span])
        shape = (self._documents, len(self.starts) - 1)
        return csc_array((values, rows, self.starts.astype(np.int32)), shape=shape)
