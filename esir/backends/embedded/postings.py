"""A segment's counts by term, and the weighted sums over them that make scores."""

from collections.abc import Callable, Iterable

import numpy as np

from esir.backends.embedded.arrays import ArrayFile, integers
from esir.records.counts import Floats, Ints

Impact = Callable[[Ints, Ints], Floats]
"""What postings weigh, from their counts and their rows."""

AT_ONCE = 1 << 17  # postings; the temporaries then stay in the processor's cache


class Postings:
    """For each column, the rows that hold it and how often."""

    def __init__(self, file: ArrayFile, documents: int) -> None:
        self.starts: Ints = file["posting_starts"]
        self._starts = integers(self.starts)
        self._file, self._documents = file, documents
        self.rows: Ints = file.unchecked("posting_rows")
        self._tf = file.unchecked("posting_tf")
        self._checked = bytearray(len(self.starts))

    def spans(self, columns: Iterable[int]) -> list[slice]:
        """Where each column's postings lie. They are checked for damage, so `rows` may be read there."""
        starts, spans = self._starts, []
        for column in columns:
            spans.append(slice(starts[column], starts[column + 1]))
            if not self._checked[column]:
                self._file.check("posting_rows", starts[column], starts[column + 1])
                self._file.check("posting_tf", starts[column], starts[column + 1])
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

    def weighed(self, weights: Floats, impact: Impact) -> Floats:
        """For every posting, its column's weight · impact."""
        rows, tf = self._file["posting_rows"], self._file["posting_tf"]
        values = weights.repeat(np.diff(self.starts))
        for first in range(0, len(values), AT_ONCE):
            span = slice(first, first + AT_ONCE)
            values[span] *= impact(tf[span], rows[span])
        self._checked[:] = b"\1" * len(self._checked)
        return values
