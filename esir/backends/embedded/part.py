"""A segment as one revision sees it: with its deletions applied, as in Lucene's segment reader."""

from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache, partial

import numpy as np
from numpy.typing import NDArray

from esir.backends.embedded.arrays import ArrayFile
from esir.backends.embedded.segment import Segment
from esir.backends.writing import Batch
from esir.errors import UnsupportedError
from esir.records import Scope
from esir.records.counts import Floats, Ints
from esir.records.dsl import NO_ENGINE
from esir.text import Analyzer
from esir.threads import lazy

Mask = NDArray[np.bool_]
_ROWS_AT_ONCE = 2_000
_BYTES_AT_ONCE = 8_000_000
_SCOPES_KEPT = 32


class Part:
    """A segment, its rows that were since replaced or deleted, and its dense vectors."""

    def __init__(self, segment: Segment, dead: Collection[int], vectors: ArrayFile | None) -> None:
        self.segment = segment
        self.dead = np.fromiter(dead, np.intp)
        self.live = np.ones(len(segment), bool)
        self.live[self.dead] = False
        self._vectors = vectors
        self._filtered = lru_cache(_SCOPES_KEPT)(partial(_filtered, segment, self.live))

    def __len__(self) -> int:
        return len(self.segment) - len(self.dead)

    @lazy
    def vectors(self) -> Floats | None:
        """Every row's dense vector."""
        return None if self._vectors is None else self._vectors["vectors"]

    @lazy
    def df(self) -> Ints:
        """The df of each column over the live rows, and a last 0 for column -1."""
        df = np.append(self.segment.df, 0)
        for first in range(0, len(self.dead), _ROWS_AT_ONCE):
            np.subtract.at(df, self.segment.columns_of(self.dead[first : first + _ROWS_AT_ONCE]), 1)
        return df

    def row(self, id: str) -> int | None:
        """The live row of an id."""
        row = self.segment.row_of.get(id)
        return row if row is not None and self.live[row] else None

    def rows(self, ids: Iterable[str]) -> dict[str, int]:
        """The live rows of those ids that have one."""
        return {id: row for id in ids if (row := self.row(id)) is not None}

    def passing(self, scope: Scope) -> Mask:
        """Which rows are live and in scope."""
        passing = self._filtered(scope.without(())).copy()
        passing[_rows(self.segment, scope.excluded)] = False
        return passing

    def mask_out(self, scores: Floats, scope: Scope, floor: float) -> None:
        """Set the scores of the rows that a search must not return to `floor`."""
        if scope and (where := scope.without(())):
            if floor == 0:
                scores *= self._filtered(where)  # several times quicker than assigning through a mask
            else:
                scores[~self._filtered(where)] = floor
        elif len(self.dead):
            scores[self.dead] = floor
        if scope.excluded:
            scores[_rows(self.segment, scope.excluded)] = floor

    def check(self) -> None:
        """Raise if any byte of its files is damaged."""
        for file in filter(None, (self.segment.file, self._vectors)):
            file.check_all()

    def batches(self, analyzer: Analyzer | None = None) -> Iterator[Batch]:
        """The live rows, as they would be added again: with their stored counts, or with this analyzer's."""
        from more_itertools import constrained_batches  # a process that only searches is spared the import

        live, segment = np.flatnonzero(self.live).tolist(), self.segment
        sizes = np.diff(segment.file["text_bounds"][::2]).tolist()
        for rows in map(
            list, constrained_batches(live, _BYTES_AT_ONCE, _ROWS_AT_ONCE, sizes.__getitem__, strict=False)
        ):
            documents = list(segment.documents(zip(segment.ids_at(rows), rows, strict=True)))
            counts = analyzer.count([it.content for it in documents]) if analyzer else segment.counts.take(rows)
            vectors = None if self.vectors is None else self.vectors[rows]
            yield Batch(documents, counts, vectors, [segment.sources[row] for row in rows])


def rows_with_any(segment: Segment, terms: Collection[str]) -> Mask:
    """Which rows hold one of the terms."""
    held = np.zeros(len(segment), bool)
    for span in segment.postings.spans([column for column in segment.find(terms) if column >= 0]):
        held[segment.postings.rows[span]] = True
    return held


def _filtered(segment: Segment, live: Mask, scope: Scope) -> Mask:
    """Which rows are live and pass all of a scope but its exclusions, which change from one search to the next."""
    if scope.dsl:
        raise UnsupportedError(NO_ENGINE)
    passing = live.copy()
    for condition in scope.conditions:
        facet, matching = segment.facet(condition.key), np.zeros(len(live), bool)
        admitted = set(condition.admitted(facet.values))
        by_value = np.fromiter(map(admitted.__contains__, facet.values), bool, len(facet.values))
        matching[facet.rows[by_value[facet.numbers]]] = True
        passing &= matching != condition.negated
    if scope.among is not None:
        listed = np.zeros(len(live), bool)
        listed[_rows(segment, scope.among)] = True
        passing &= listed
    for term in scope.required:
        passing &= rows_with_any(segment, [term])
    if scope.any_of is not None:
        passing &= rows_with_any(segment, scope.any_of)
    if scope.forbidden:
        passing &= ~rows_with_any(segment, scope.forbidden)
    return passing


def _rows(segment: Segment, ids: Collection[str]) -> list[int]:
    return [row for id in ids if (row := segment.row_of.get(id)) is not None]
