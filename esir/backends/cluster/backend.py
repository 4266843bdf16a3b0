"""The cluster back end."""

import logging
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

from esir.backends import home
from esir.backends.cluster import layout, purge
from esir.backends.cluster.census import Census
from esir.backends.cluster.connection import Connection, quote
from esir.backends.cluster.remote import RemoteIndex
from esir.backends.cluster.snapshot import ClusterSnapshot
from esir.backends.protocol import DenseModel, Snapshot, T
from esir.backends.writing import Batch, Erasure, Progress
from esir.errors import IndexExistsError, ServerError
from esir.records import Document
from esir.records.counts import Floats
from esir.text import get_analyzer
from esir.threads import ForkSafeLock

if TYPE_CHECKING:
    from esir.backends.cluster.writer import Writer

_READS = 3  # of which the last stands, whatever was written meanwhile


class ClusterBackend:
    """An index that esir made in Elasticsearch or OpenSearch. Searching it writes nothing."""

    kind = "cluster"
    default_scheme = "ltc.lnn"

    def __init__(self, remote: RemoteIndex) -> None:
        self.location = remote.location
        self.analyzer = get_analyzer(remote.layout.analyzer, remote.layout.analyzer_version)
        # Not by name: judgments and history must follow an index that is split, shrunk or restored under another.
        self.journal_path = home.journal_path(remote.layout.identity)
        self._remote = remote
        self._snapshot: ClusterSnapshot | None = None
        self._renewing = ForkSafeLock()
        self._standing_still = False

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
        if not layout.create(connection, name, get_analyzer(analyzer), shards, replicas, dense) and not exist_ok:
            raise IndexExistsError(
                f"there is already an index at {connection.url}/{name}, which was left alone. "
                "Open it, or pass exist_ok=True."
            )
        return cls.open(connection, name)

    @classmethod
    def open(cls, connection: Connection, name: str) -> "ClusterBackend":
        """Open an index that esir made, by its name or an alias."""
        return cls(RemoteIndex(connection, name, layout.Layout.read(connection, name)))

    def describe(self) -> dict[str, Any]:
        current = self.snapshot().census
        settings = self._remote.request("GET", "_settings")[self._remote.layout.index]["settings"]["index"]
        return {
            "format": layout.FORMAT,
            "engine": self._remote.layout.engine,
            "shards": int(settings.get("number_of_shards", 0)),
            "replicas": int(settings.get("number_of_replicas", 0)),
            "knn": self._remote.layout.knn,
            "changes_since_weighting": current.changes,
            "forgotten": current.tombstones,
            "foreign": current.foreign,
        }

    def snapshot(self) -> ClusterSnapshot:
        held = self._snapshot
        return held if held is not None and self._is_current(held) else self._renewed()

    def read(self, work: Callable[[Snapshot], T]) -> T:
        """While the index stands still, the work starts at once, and the check travels with its first search."""
        held = self._snapshot if self._standing_still else None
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
        return self._writer(progress).add(batches, restore)

    def delete(self, ids: Sequence[str]) -> list[str]:
        return self._writer().delete(ids)

    def forget(self, ids: Sequence[str]) -> Erasure:
        wait, writer = purge.patience(), self._writer()
        # Tombstones first: a load that runs meanwhile, or after a crash, must not bring the documents back.
        writer.bury(ids)
        removed = writer.delete(ids)
        self._snapshot = None
        left = purge.purge(self._remote, wait)
        return Erasure(removed, left is None, [*filter(None, [left]), *purge.OUT_OF_REACH])

    def embed(self, model: DenseModel, encode: Callable[[Sequence[Document]], Floats]) -> None:
        self._writer().embed(model, encode)

    def drop(self) -> None:
        self._remote.check()
        self._snapshot = None
        self._remote.connection.request("DELETE", f"/{quote(self._remote.layout.index)}", ok=(404,))
        home.remove_journal(self.journal_path)

    def close(self) -> None:
        self._snapshot = None
        self._remote.connection.close()

    def _is_current(self, held: ClusterSnapshot, ticket: int | None = None) -> bool:
        # Revision 0 is an empty index, and also any index of another program's that has taken the name.
        self._standing_still = current = bool(held.revision) and held.remote.is_current(ticket)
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

    def _writer(self, progress: Progress | None = None) -> "Writer":
        from esir.backends.cluster.writer import Writer

        held, self._standing_still = self._snapshot, False
        return Writer(self._remote, held.vocabulary if held else None, progress or (lambda _done, _total: None))
