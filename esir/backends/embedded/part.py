"""A segment as one revision sees it."""

from collections.abc import Collection, Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from esir.backends.embedded.segment import Segment
from esir.backends.writing import Batch
from esir.errors import UnsupportedError
from esir.records import Scope
from esir.records.counts import Floats, Ints
from esir.records.dsl import NO_ENGINE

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

    def passing(self, scope: Scope) -> NDArray[np.bool_]:
        """Which rows are live and in scope."""
        if scope.dsl:
            raise UnsupportedError(NO_ENGINE)
        passing = self.live.copy()
        for condition in scope.conditions:
            facet, matching = self.segment.facet(condition.key), np.zeros(len(passing), bool)
            for value in condition.admitted(facet):
                matching[facet[value]] = True
            passing &= matching != condition.negated
        if scope.among is not None:
            listed = np.zeros(len(passing), bool)
            listed[self._rows(scope.among)] = True
            passing &= listed
        for term in scope.required:
            passing &= self.holding([term])
        if scope.forbidden:
            passing &= ~self.holding(scope.forbidden)
        passing[self._rows(scope.excluded)] = False
        return passing

    def holding(self, terms: Collection[str]) -> NDArray[np.bool_]:
        """Which rows hold one of the terms."""
        holding, columns = np.zeros(len(self.segment), bool), self.segment.columns(list(terms))
        for rows in self.segment.postings.rows(columns[columns >= 0]):
            holding[rows] = True
        return holding

    def strike(self, scores: Floats, scope: Scope) -> None:
        """Put the rows that a search must not return at minus infinity."""
        if scope or len(self.dead):
            scores[~self.passing(scope)] = -np.inf

    def _rows(self, ids: Collection[str]) -> list[int]:
        return [row for id in ids if (row := self.segment.row_of.get(id)) is not None]

    def batches(self) -> Iterator[Batch]:
        """The live rows, as they would be added again."""
        live = np.flatnonzero(self.live)
        for first in range(0, len(live), _ROWS_AT_ONCE):
            rows = live[first : first + _ROWS_AT_ONCE]
            documents = [self.segment.document(row) for row in rows.tolist()]
            yield Batch(documents, self.segment.counts.take(rows), None if self.vectors is None else self.vectors[rows])
