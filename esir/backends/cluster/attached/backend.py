"""The read-only back end over someone else's index."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from esir import limits
from esir.backends import home
from esir.backends.cluster.attached.analyzer import ServerAnalyzer
from esir.backends.cluster.attached.by_example import AttachedExampleFinder
from esir.backends.cluster.attached.estimates import EstimatedFrequencies
from esir.backends.cluster.attached.layout import Choice, FieldLayout
from esir.backends.cluster.attached.lookup import Lookup
from esir.backends.cluster.attached.snapshot import AttachedSnapshot
from esir.backends.cluster.attached.statistics import LiveFrequencies
from esir.backends.cluster.attached.target import Target
from esir.backends.cluster.attached.vectors import TermVectors
from esir.backends.cluster.connection import Connection, quote
from esir.backends.protocol import DenseModel, QueryEncoder, Snapshot, T
from esir.threads import ForkSafeLock

DEPTH = 1_000
# A check for writes reads a number from every document, so on a large index the next waits for a multiple of its time.
_LARGE = 1_000_000
_PAUSE_FACTOR = 20
# Document frequencies stay in use until this share of the documents has been written or deleted.
_DRIFT = 0.001
_LARGE_FOR_DRIFT = 100_000


@dataclass(frozen=True, slots=True)
class _Revision:
    """Every write takes a higher sequence number than the version it replaces, so the sums move with any change."""

    indexes: tuple[str, ...]
    documents: int
    numbers: tuple[float, ...]
    highest: float

    def is_near(self, other: "_Revision") -> bool:
        changes = abs(self.documents - other.documents) + abs(self.highest - other.highest)
        return self.documents >= _LARGE_FOR_DRIFT and changes <= _DRIFT * self.documents


class AttachedBackend:
    """An index, alias, data stream or pattern, searched by its own fields and analyzers."""

    kind = "attached"
    default_scheme = "bm25"

    def __init__(
        self,
        connection: Connection,
        name: str,
        choice: Choice,
        depth: int = DEPTH,
        encoder: str | QueryEncoder | None = None,
    ) -> None:
        limits.check_k(depth, "depth")
        self._choice, self._depth, self._encoder = choice, depth, encoder
        self._target = Target(connection, name)
        self._lock = ForkSafeLock()
        self._next_check = 0.0
        self._described = self._target.describe()
        self.layout = FieldLayout(name, self._described, choice)
        self.analyzer = ServerAnalyzer(self._target, self.layout)
        self._reset_caches()
        self._snapshot: AttachedSnapshot | None = None

    @property
    def location(self) -> str:
        """The URL, with no credential in it."""
        return f"{self._target.connection.url}/{quote(self._target.name)}"

    @property
    def journal_path(self) -> Path:
        """By name, so that judgments outlast a re-index behind an alias."""
        return home.journal_path(f"attached {self.location}")

    def describe(self) -> dict[str, Any]:
        """Facts for `esir info`, as last seen. It asks no server, so that users can be forgotten without one."""
        layout = self.layout
        return {
            "indexes": layout.indexes,
            "text_fields": [text.field.name for text in layout.fields],
            "title_field": layout.title,
            **({"vector_field": self._choice.vector_field} if self._choice.vector_field else {}),
            "depth": self._depth,
        }

    def snapshot(self) -> AttachedSnapshot:
        """A view of what the engine has made searchable. esir does not refresh an index that is not its own."""
        with self._lock:
            if self._snapshot is not None and time.monotonic() < self._next_check:
                return self._snapshot
            started = time.monotonic()
            revision = self._read_revision()
            if self._snapshot is None or revision != self._snapshot.revision:
                self._snapshot = self._snapshot_of(revision)
            if revision.documents >= _LARGE:
                self._next_check = time.monotonic() + _PAUSE_FACTOR * (time.monotonic() - started)
            return self._snapshot

    def read(self, work: Callable[[Snapshot], T]) -> T:
        """The check for writes comes first. It costs little beside the many requests of the work."""
        return work(self.snapshot())

    def close(self) -> None:
        """Close the connection. A user's own client stays open."""
        self._target.connection.close()

    def _reset_caches(self) -> None:
        target, layout = self._target, self.layout
        self._term_vectors = TermVectors(target, layout, self.analyzer)
        # The engine gives no term statistics for a field inside a nested object.
        self._example_finder = None if layout.has_nested_text else AttachedExampleFinder(target, layout)
        self._frequencies: tuple[_Revision, LiveFrequencies, EstimatedFrequencies] | None = None

    def _read_revision(self) -> _Revision:
        """Needs no right but to read, and the engine answers from its cache while nothing changes."""
        identities = self._target.identities()
        body = {"size": 0, "track_total_hits": True, "aggs": {"writes": {"extended_stats": {"field": "_seq_no"}}}}
        answer = self._target.search(body)
        writes = answer["aggregations"]["writes"]
        return _Revision(
            identities,
            answer["hits"]["total"]["value"],
            (writes["sum"], writes["sum_of_squares"]),
            (writes["max"] or 0) * answer["_shards"]["total"],
        )

    def _snapshot_of(self, revision: _Revision) -> AttachedSnapshot:
        # A write can map a new field, and an alias can move to another index.
        if (described := self._target.describe()) != self._described:
            self.layout, self._described = FieldLayout(self._target.name, described, self._choice), described
            self.analyzer.follow(self.layout)
            self._reset_caches()
        if self._frequencies and revision.is_near(self._frequencies[0]):
            since, frequencies, estimates = self._frequencies
            self._frequencies = (since, frequencies.carried_over(), estimates)
        else:
            estimates = EstimatedFrequencies(self._target, self.layout, revision.documents)
            self._frequencies = (revision, LiveFrequencies(self._target, self.layout), estimates)
        model, encoder = None, self._encoder
        if self._choice.vector_field is not None:
            model = DenseModel(encoder if isinstance(encoder, str) else "", self.layout.vector_field.dimensions)
        return AttachedSnapshot(
            target=self._target,
            layout=self.layout,
            analyzer=self.analyzer,
            term_vectors=self._term_vectors,
            example_finder=self._example_finder,
            frequencies=self._frequencies[1],
            estimates=self._frequencies[2],
            lookup=Lookup(self._target, self.layout),
            depth=self._depth,
            revision=revision,
            size=revision.documents,
            dense_model=model,
            query_encoder=None if isinstance(encoder, str) else encoder,
        )
