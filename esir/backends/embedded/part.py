"""A segment as one revision sees it."""

from collections.abc import Collection, Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from esir.backends.embedded.segment import Segment
from esir.backends.protocol import Batch
from esir.records import Filter
from esir.records.counts import Floats, Ints

_ROWS_AT_ONCE = 2_000


class Part:
    """A segment, its rows that were since replaced or deleted, and its dense vectors."""

    def __init__(self, segment: Segment, dead: Collection[int], vectors: Floats | None) -> None:
        self.segment = segment
        self.dead = np.fromiter(dead, np.intp)
        self.vectors = vectors
        self.live = np.ones(len(segment), bool)
        self.live[self.dead] = False

    def __len__(self) -> int:
        return len(self.segment) - len(self.dead)

    @cached_property
    def df(self) -> Ints:
        """The df of each column over the live rows, and a last 0 for column -1."""
        df = np.append(self.segment.df, 0)
        for first in range(0, len(self.dead), _ROWS_AT_ONCE):
            _, cells = self.segment.counts.cells(self.dead[first : first + _ROWS_AT_ONCE])
            np.subtract.at(df, self.segment.counts.columns[cells], 1)
        return df

    def row(self, id: str) -> int | None:
        """The live row of an id."""
        row = self.segment.row_of.get(id)
        return row if row is not None and self.live[row] else None

    def passing(self, where: Filter) -> NDArray[np.bool_]:
        """Which rows are live and pass the filter."""
        passing = self.live
        for key, values in where.items():
            facet, matching = self.segment.facet(key), np.zeros(len(passing), bool)
            for value in facet.keys() & values:
                matching[facet[value]] = True
            passing = passing & matching
        return passing

    def strike(self, scores: Floats, where: Filter, exclude: Collection[str]) -> None:
        """Put the rows that a search must not return at minus infinity."""
        if where or len(self.dead):
            scores[~self.passing(where) if where else self.dead] = -np.inf
        if exclude:
            scores[[row for row in map(self.segment.row_of.get, exclude) if row is not None]] = -np.inf

    def batches(self) -> Iterator[Batch]:
        """The live rows, as they would be added again."""
        live = np.flatnonzero(self.live)
        for first in range(0, len(live), _ROWS_AT_ONCE):
            rows = live[first : first + _ROWS_AT_ONCE]
            documents = [self.segment.document(row) for row in rows.tolist()]
            yield Batch(documents, self.segment.counts.take(rows), None if self.vectors is None else self.vectors[rows])
