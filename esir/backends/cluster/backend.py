"""The cluster back end."""

import logging
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from esir.backends.analysis import stored_analyzer
from esir.backends.cluster import creation, fields, layout, purge, queries, tombstones
from esir.backends.cluster.census import Census
from esir.backends.cluster.connection import Connection, quote
from esir.backends.cluster.copies import SharedJournal
from esir.backends.cluster.lease import Lease
from esir.backends.cluster.remote import RemoteIndex
from esir.backends.cluster.responses import Json
from esir.backends.cluster.snapshot import ClusterSnapshot
from esir.backends.protocol import DenseModel, Snapshot, T
from esir.backends.writing import Batch, Erasure, Progress
from esir.errors import IndexExistsError, ServerError
from esir.records import Document, Scope
from esir.records.counts import Floats
from esir.text import OwnAnalyzer, get_analyzer
from esir.threads import ForkSafeLock

if TYPE_CHECKING:
    from esir.backends.cluster.writer import ClusterWriter

_MERGE_ALLOWANCE = 300  # seconds
_READS = 3  # of which the last stands, whatever was written meanwhile


class ClusterBackend:
    """An index that esir made in Elasticsearch or OpenSearch. Searching it writes nothing."""

    kind = "cluster"
    default_scheme = "ltc.lnn"

    def __init__(self, remote: RemoteIndex, index_uuid: str) -> None:
        self.location = remote.location
        self._journal = SharedJournal(remote, index_uuid)
        self.journal_path = self._journal.path
        self._analyzer_of = lru_cache(1)(stored_analyzer)
        self._lease = Lease(remote)
        self._remote = remote
        self._snapshot: ClusterSnapshot | None = None
        self._renewing = ForkSafeLock()
        self._was_current = False
        self._journal.note_use()

    @classmethod
    def create(
        cls,
        connection: Connection,
        name: str,
        *,
        analyzer: str,
        shards: int,
        replicas: int | None,
        exist_ok: bool,
        dense: bool = False,
    ) -> "ClusterBackend":
        """Make an index. With `replicas` None it has one replica wherever the cluster has a node for it.

        `dense` says that vectors will follow, which OpenSearch's k-NN plugin must know from the start.
        """
        if not creation.create(connection, name, get_analyzer(analyzer), shards, replicas, dense) and not exist_ok:
            raise IndexExistsError(
                f"there is already an index at {connection.url}/{name}, which was left alone. "
                "Open it, or pass exist_ok=True."
            )
        return cls.open(connection, name)

    @classmethod
    def open(cls, connection: Connection, name: str) -> "ClusterBackend":
        """Open an index that esir made, by its name or an alias."""
        remote = RemoteIndex(connection, name, layout.Layout.read(connection, name))
        settings = remote.settings()
        # Under OpenSearch's segment replication, a replica lags behind a write that has returned.
        if remote.layout.engine == "opensearch" and (not settings or settings.get("replication.type") == "SEGMENT"):
            remote.preference = "_primary_first"
        return cls(remote, settings.get("uuid", ""))

    @property
    def analyzer(self) -> OwnAnalyzer:
        return self._analyzer_of(*self._remote.layout.analysis, self.snapshot)

    def describe(self) -> dict[str, Any]:
        current = self.snapshot().census
        settings = self._remote.settings()
        return {
            "format": self._remote.layout.format,
            "engine": self._remote.layout.engine,
            **{name: int(settings[f"number_of_{name}"]) for name in ("shards", "replicas") if settings},
            "knn": self._remote.layout.knn,
            "changes_since_weighting": current.changes,
            "forgotten": current.tombstones - tombstones.of_traits(self._remote),
            "foreign": current.foreign,
        }

    def snapshot(self) -> ClusterSnapshot:
        held = self._snapshot
        return held if held is not None and self._is_current(held) else self._renewed()

    def read(self, work: Callable[[Snapshot], T]) -> T:
        """While the index stands still, the work starts at once, and the check travels with its first search."""
        self._journal.note_use()
        held = self._snapshot if self._was_current else None
        for _ in range(_READS - 1):
            snapshot = held or self.snapshot()
            ticket = snapshot.remote.ask_for_check() if held else None
            try:
                result = work(snapshot)
            except ServerError:
                raise
            except Exception:
                if snapshot.revision == 0 or self._is_current(snapshot):
                    raise
            else:
                if not snapshot.remote.lost_documents and (ticket is None or self._is_current(snapshot, ticket)):
                    return result
            held = None
        return work(self.snapshot())

    def add(self, batches: Iterable[Batch], *, restore: bool, progress: Progress | None = None) -> list[str]:
        analysis = self._remote.layout.analysis  # as the caller saw it, before the writer looks again
        return self._writer(progress).add(batches, analysis, restore)

    def delete(self, ids: Sequence[str]) -> list[str]:
        return self._writer().delete(ids)

    def forget(self, ids: Sequence[str]) -> Erasure:
        wait, writer = purge.longest_wait(), self._writer()
        # Tombstones first: a load that runs meanwhile, or after a crash, must not bring the documents back.
        writer.add_tombstones(ids)
        removed = writer.delete(ids)
        self._snapshot = None
        with self._lease.paused(wait + _MERGE_ALLOWANCE):
            left = purge.purge(self._remote, wait)
        return Erasure(removed, left is None, [*filter(None, [left]), *purge.out_of_reach(self._remote.layout.engine)])

    def forgotten(self, ids: Sequence[str]) -> set[str]:
        return set(tombstones.forgotten(self._remote, self.snapshot().census, ids))

    def sources(self, ids: Sequence[str]) -> dict[str, str]:
        return _sources_in(self._remote.fetch(ids, [fields.SOURCE]))

    def ids_from(self, prefix: str) -> dict[str, str]:
        sourceless = queries.documents_but({"exists": {"field": fields.SOURCE}})
        query = {"prefix": {fields.SOURCE: prefix}} if prefix else sourceless
        return _sources_in(self._remote.pages(query, [fields.SOURCE]))

    def exclusive(self) -> AbstractContextManager[None]:
        self._remote.check()
        return self._lease.held()

    def reanalyze(self, analyzer: OwnAnalyzer, progress: Progress | None = None) -> None:
        self._writer(progress, analyzer).reanalyze()

    def clear(self) -> None:
        self.delete(self.snapshot().ids(Scope()))

    def embed(self, model: DenseModel, encode: Callable[[Sequence[Document]], Floats]) -> None:
        self._writer().embed(model, encode)

    def drop(self) -> None:
        self._remote.check()
        self._snapshot = None
        self._remote.connection.request("DELETE", f"/{quote(self._remote.layout.index)}", ok=(404,))
        self._journal.release()

    def close(self) -> None:
        self._journal.note_use()
        self._snapshot = None
        self._remote.connection.close()

    def _is_current(self, held: ClusterSnapshot, ticket: int | None = None) -> bool:
        # Revision 0 is an empty index, and also any index of another program's that has taken the name.
        self._was_current = current = bool(held.revision) and held.remote.is_current(ticket)
        return current

    def _renewed(self) -> ClusterSnapshot:
        with self._renewing:
            self._remote.check()
            current = Census.take(self._remote)
            held = self._snapshot
            if current.foreign != (held.census.foreign if held else 0) and current.foreign:
                logging.getLogger("esir").warning(
                    "%s has %d record(s) that another program wrote or rewrote. esir does not search them until "
                    "they are added through esir.",
                    self.location,
                    current.foreign,
                )
            if held is None or held.census != current or held.remote.stale:
                held = self._snapshot = ClusterSnapshot(self._remote, current, held)
            return held

    def _writer(self, progress: Progress | None = None, analyzer: OwnAnalyzer | None = None) -> "ClusterWriter":
        from esir.backends.cluster.writer import ClusterWriter

        self._remote.check()
        held, self._was_current = self._snapshot, False
        known = held.vocabulary if held else None
        return ClusterWriter(self._remote, analyzer or self.analyzer, known, progress or (lambda _done, _total: None))


def _sources_in(pages: Iterable[list[Json]]) -> dict[str, str]:
    return {fields.id_of(hit): fields.source_of(hit) for page in pages for hit in page}
