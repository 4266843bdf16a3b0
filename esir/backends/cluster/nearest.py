"""Dense vectors: looking them up, and finding the nearest."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from cachetools import FIFOCache

from esir import limits, weighting
from esir.backends.cluster import fields, queries
from esir.backends.cluster.layout import nearest_field
from esir.backends.cluster.watch import WatchedIndex
from esir.errors import InputError
from esir.records import Scope
from esir.records.counts import Floats
from esir.threads import ForkSafeLock

_CACHE_BYTES = 256 << 20
_WHOLE_INDEX_BYTES = 1 << 30  # where the client compares all vectors, the alternative is to fetch them for each search
_PAGE = 2_000
_SPARE = 10  # hits beyond k, for ties at the cut
_SCRIPTED_SEARCHES = 16  # by then they have cost about as much as fetching every vector does
_COSINE = """
if (doc['esir.vector'].size() == 0) return 2;
BytesRef packed = doc['esir.vector'].value;
List query = params.vector;
if (packed.length != 4 * query.size()) return 2;
byte[] bytes = packed.bytes;
double sum = 2;
for (int i = 0; i < query.size(); i++) {
    int at = packed.offset + 4 * i;
    int bits = (bytes[at] & 255) | (bytes[at + 1] & 255) << 8 | (bytes[at + 2] & 255) << 16 | bytes[at + 3] << 24;
    sum += Float.intBitsToFloat(bits) * (double) query.get(i);
}
return sum;
"""
"""2 + the cosine, in Painless, since a score may not be negative."""


class Neighbours:
    """The vectors of one revision. The client keeps those that it has fetched, up to a bound.

    Where the engine has no graph, it compares all vectors by a script. A client that keeps asking fetches them instead.
    """

    def __init__(self, remote: WatchedIndex, documents: int, dimensions: int) -> None:
        self._remote = remote
        self._dimensions = dimensions
        # An index that the engine filled from another has the vectors, but no graph over them.
        self.exact = nearest_field(dimensions) not in remote.layout.own_fields
        row_bytes = 4 * dimensions + 200
        self._all_fit = self.exact and documents * row_bytes <= _WHOLE_INDEX_BYTES
        self._held: FIFOCache[str, Floats] = FIFOCache(_CACHE_BYTES // row_bytes)
        self._all: list[tuple[list[str], Floats]] | None = None
        self._all_by_id: dict[str, Floats] = {}
        self._scripts_left = (_SCRIPTED_SEARCHES if self._all_fit else math.inf) if documents > _PAGE else 0
        self._holding, self._pulling = ForkSafeLock(), ForkSafeLock()

    def vectors(self, ids: Sequence[str]) -> Floats:
        """One vector an id."""
        found = self._look_up(ids)
        self._remote.note_missing([id for id in ids if id not in found])
        deleted = np.zeros(self._dimensions, np.float32)
        return self._stack([found.get(id, deleted) for id in ids])

    def nearest(self, vector: Floats, k: int, scope: Scope) -> tuple[list[str], list[float]]:
        """The ids and the exact cosines of the k nearest."""
        candidates = self._by_script(vector, k, scope) if self.exact else self._by_graph(vector, k, scope)
        if candidates is not None:
            found = self._look_up(candidates)
            return weighting.best(list(found), _cosines(self._stack(list(found.values())), vector), k)
        top: tuple[list[str], list[float]] = ([], [])
        left_out = scope.excluded
        for ids, vectors in self._blocks(scope.without(())):
            scores = _cosines(vectors, vector)
            near = [at for at in weighting.contenders(scores, k + len(left_out)).tolist() if ids[at] not in left_out]
            top = weighting.best(top[0] + [ids[at] for at in near], np.append(top[1], scores[near]), k)
        return top

    def _by_script(self, vector: Floats, k: int, scope: Scope) -> list[str] | None:
        if self._scripts_left <= 0:
            return None
        self._scripts_left -= 1
        script = {"source": _COSINE, "params": {"vector": vector.tolist()}}
        query = {"script_score": {"query": queries.passing(scope), "script": script}}
        try:
            hits = self._remote.hits(query, min(k + _SPARE, limits.K), sort=queries.BY_SCORE)
        except InputError:  # the cluster allows no scripts
            self._scripts_left = 0
            return None
        return list(map(fields.id_of, hits))

    def _by_graph(self, vector: Floats, k: int, scope: Scope) -> list[str]:
        field, size = f"esir.{nearest_field(self._dimensions)}", min(k + _SPARE, limits.K)
        body = queries.nearest(
            self._remote.layout.engine, field, vector, size, queries.passing(scope) if scope else None
        )
        return list(map(fields.id_of, self._remote.hits(**body)))

    def _look_up(self, ids: Sequence[str]) -> dict[str, Floats]:
        with self._holding:
            held = self._all_by_id or self._held
            found = {id: held[id] for id in ids if id in held}
        missing = [id for id in dict.fromkeys(ids) if id not in found]
        for page in self._remote.fetch(missing, [fields.VECTOR], size=_PAGE):
            new = dict(zip(map(fields.id_of, page), fields.vectors_of(page, self._dimensions), strict=True))
            found |= new
            with self._holding:
                self._held.update(new)
        return found

    def _blocks(self, scope: Scope) -> Iterator[tuple[list[str], Floats]]:
        """The vectors of all documents that pass: from memory if they all fit there, or else streamed."""
        if not self._all_fit:
            yield from self._stream(scope)
            return
        with self._pulling:
            if self._all is None:
                self._all = list(self._stream(Scope()))
                self._all_by_id = {id: row for ids, rows in self._all for id, row in zip(ids, rows, strict=True)}
        if not scope:
            yield from self._all
            return
        for page in self._remote.pages(queries.passing(scope)):
            found = self._look_up(list(map(fields.id_of, page)))
            yield list(found), self._stack(list(found.values()))

    def _stream(self, scope: Scope) -> Iterator[tuple[list[str], Floats]]:
        for page in self._remote.pages(queries.passing(scope), [fields.VECTOR], size=_PAGE):
            yield list(map(fields.id_of, page)), fields.vectors_of(page, self._dimensions)

    def _stack(self, rows: list[Floats]) -> Floats:
        return np.array(rows, np.float32).reshape(len(rows), self._dimensions)


def _cosines(vectors: Floats, vector: Floats) -> Floats:
    # Unlike a matrix product, this sums every row in the same order, so that equal vectors tie.
    cosines: Floats = np.einsum("ij,j->i", vectors, vector.astype(np.float32)).astype(np.float64)
    return cosines
