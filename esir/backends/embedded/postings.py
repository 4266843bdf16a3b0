"""A segment's counts by term, and the weighted sums over them that make scores."""

from collections.abc import Callable
from typing import Any

import numpy as np

from esir.backends.embedded.arrays import ArrayFile
from esir.records.counts import Floats, Ints

Impact = Callable[[Ints, Ints], Floats]
"""What postings weigh, from their counts and their rows."""

AT_ONCE = 1 << 17  # postings; the temporaries then stay in the processor's cache


class Postings:
    """For each column, the rows that hold it and how often."""

    def __init__(self, file: ArrayFile, documents: int) -> None:
        self.starts: Ints = file["posting_starts"]
        self._ends = self.starts[1:]
        self._file, self._documents = file, documents
        self.rows: Ints = file.unchecked("posting_rows")
        self._tf = file.unchecked("posting_tf")
        self._checked = bytearray(len(self.starts))

    def sizes(self, columns: Ints) -> list[int]:
        """How many postings each column has. Column -1 has none."""
        sizes: list[int] = (self._ends[columns] - self.starts[columns]).tolist()
        return sizes

    def spans(self, columns: Ints) -> list[slice]:
        """Where each column's postings lie. They are checked for damage, so `rows` may be read there."""
        spans = list(map(slice, self.starts[columns].tolist(), self._ends[columns].tolist()))
        for column, span in zip(columns.tolist(), spans, strict=True):
            if not self._checked[column]:
                self._file.check("posting_rows", span.start, span.stop)
                self._file.check("posting_tf", span.start, span.stop)
                self._checked[column] = 1
        return spans

    def accumulate(self, spans: list[slice], weights: Floats, impact: Impact) -> Floats:
        """For each row, the sum of weight · impact over the spans that hold it."""
        sums = np.zeros(self._documents)
        sizes = [span.stop - span.start for span in spans]
        first = gathered = 0
        for last, size in enumerate(sizes, 1):
            gathered += size
            if gathered >= AT_ONCE or last == len(sizes):
                rows = np.concatenate([self.rows[span] for span in spans[first:last]], dtype=np.intp)
                values = impact(np.concatenate([self._tf[span] for span in spans[first:last]]), rows)
                values *= weights[first:last].repeat(sizes[first:last])
                np.add.at(sums, rows, values)
                first, gathered = last, 0
        return sums

    def matrix(self, impact: Impact) -> Any:
        """All impacts, as a scipy matrix of rows by columns."""
        from scipy.sparse import csc_array

        rows, tf = self._file["posting_rows"], self._file["posting_tf"]
        values = np.empty(len(rows))
        for first in range(0, len(values), AT_ONCE):
            span = slice(first, first + AT_ONCE)
            values[span] = impact(tf[span], rows[span])
        return csc_array((values, rows, self.starts.astype(np.int32)), shape=(self._documents, len(self._ends)))
