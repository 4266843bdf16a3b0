"""Dense vectors: looking them up, and finding the nearest."""

from collections.abc import Iterator, Sequence

import numpy as np

from esir import limits, weighting
from esir.backends.cluster import fields, queries
from esir.backends.cluster.layout import nearest_field
from esir.backends.cluster.watch import WatchedIndex
from esir.records import Scope
from esir.records.counts import Floats
from esir.threads import ForkSafeLock

_CACHE_BYTES = 256 << 20
_WHOLE_INDEX_BYTES = 1 << 30  # where the client compares all vectors, the alternative is to fetch them for each search
_PAGE = 2_000
_LEAST_CANDIDATES = 200


class Neighbours:
    """The vectors of one revision. The client keeps those that it has fetched, up to a bound."""

    def __init__(self, remote: WatchedIndex, documents: int, dimensions: int) -> None:
        self._remote = remote
        self._dimensions = dimensions
        # An index that the engine filled from another has the vectors, but no graph over them.
        self.exact = nearest_field(dimensions) not in remote.layout.own_fields
        row_bytes = 4 * dimensions + 200
        self._all_fit = self.exact and documents * row_bytes <= _WHOLE_INDEX_BYTES
        self._capacity = (_WHOLE_INDEX_BYTES if self._all_fit else _CACHE_BYTES) // row_bytes
        self._held: dict[str, Floats] = {}
        self._all: list[tuple[list[str], Floats]] | None = None
        self._pulling = ForkSafeLock()

    def vectors(self, ids: Sequence[str]) -> Floats:
        """One vector an id."""
        found = self._look_up(ids)
        self._remote.note_missing([id for id in ids if id not in found])
        deleted = np.zeros(self._dimensions, np.float32)
        return self._stack([found.get(id, deleted) for id in ids])

    def nearest(self, vector: Floats, k: int, scope: Scope) -> tuple[list[str], list[float]]:
        """The ids and the exact cosines of the k nearest."""
        if not self.exact:
            found = self._look_up(self._ask_engine(vector, k, scope))
            return weighting.best(list(found), _cosines(self._stack(list(found.values())), vector), k)
        leaders: tuple[list[str], list[float]] = ([], [])
        left_out = scope.excluded
        for ids, vectors in self._blocks(scope.without(())):
            scores = _cosines(vectors, vector)
            near = [at for at in weighting.contenders(scores, k + len(left_out)).tolist() if ids[at] not in left_out]
            leaders = weighting.best(leaders[0] + [ids[at] for at in near], np.append(leaders[1], scores[near]), k)
        return leaders

    def _ask_engine(self, vector: Floats, k: int, scope: Scope) -> list[str]:
        size = min(k + 10, limits.K)  # a few more, for ties at the cut
        candidates = min(max(2 * size, _LEAST_CANDIDATES), limits.K)
        field = f"esir.{nearest_field(self._dimensions)}"
        only = {"filter": queries.passing(scope)} if scope else {}
        if self._remote.layout.engine == "opensearch":
            hits = self._remote.hits({"knn": {field: {"vector": vector.tolist(), "k": candidates, **only}}}, size)
        else:
            # The top-level form is the one that every supported version has. Its hits join those of the query.
            knn = {"field": field, "query_vector": vector.tolist(), "k": size, "num_candidates": candidates, **only}
            hits = self._remote.hits({"match_none": {}}, size, knn=knn)
        return list(map(fields.id_of, hits))

    def _look_up(self, ids: Sequence[str]) -> dict[str, Floats]:
        held = self._held
        found = {id: held[id] for id in ids if id in held}
        missing = [id for id in dict.fromkeys(ids) if id not in found]
        for page in self._remote.fetch(missing, [fields.VECTOR], size=_PAGE):
            new = dict(zip(map(fields.id_of, page), fields.vectors_of(page, self._dimensions), strict=True))
            found |= new
            if len(self._held) + len(new) > self._capacity:
                self._held = {}
            self._held.update(new)
        return found

    def _blocks(self, scope: Scope) -> Iterator[tuple[list[str], Floats]]:
        """The vectors of all documents that pass: from memory if they all fit there, or else streamed."""
        if not self._all_fit:
            yield from self._stream(scope)
        elif scope:
            for page in self._remote.pages(queries.passing(scope)):
                found = self._look_up(list(map(fields.id_of, page)))
                yield list(found), self._stack(list(found.values()))
        else:
            with self._pulling:
                if self._all is None:
                    self._all = list(self._stream(scope))
                    self._held = {id: row for ids, rows in self._all for id, row in zip(ids, rows, strict=True)}
            yield from self._all

    def _stream(self, scope: Scope) -> Iterator[tuple[list[str], Floats]]:
        for page in self._remote.pages(queries.passing(scope), [fields.VECTOR], size=_PAGE):
            yield list(map(fields.id_of, page)), fields.vectors_of(page, self._dimensions)

    def _stack(self, rows: list[Floats]) -> Floats:
        return np.array(rows, np.float32).reshape(len(rows), self._dimensions)


def _cosines(vectors: Floats, vector: Floats) -> Floats:
    # Unlike a matrix product, this sums every row in the same order, so that equal vectors tie.
    cosines: Floats = np.einsum("ij,j->i", vectors, vector.astype(np.float32)).astype(np.float64)
    return cosines
