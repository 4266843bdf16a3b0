"""The read-only back end over someone else's index."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from threading import Lock
from typing import Any

from esir import limits
from esir.backends import home
from esir.backends.cluster.attached.analyzer import ServerAnalyzer
from esir.backends.cluster.attached.estimates import Estimates
from esir.backends.cluster.attached.layout import Layout
from esir.backends.cluster.attached.snapshot import AttachedSnapshot
from esir.backends.cluster.attached.statistics import Frequencies
from esir.backends.cluster.attached.target import Target
from esir.backends.cluster.attached.vectors import TermVectors
from esir.backends.cluster.connection import Connection, quote
from esir.backends.protocol import Snapshot, T
from esir.errors import InputError

DEPTH = 1_000
# Looking for changes reads a number from every document, so a large index is left alone for a while after each look.
_LARGE = 1_000_000
_REST = 20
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
    """An index, alias, data stream or pattern, searched by its own fields and analyzers.

    `text_fields` are dotted names, each with an optional boost as in "title^2".
    `depth` is how many of the engine's hits the ltc schemes re-rank.
    """

    kind = "attached"
    default_scheme = "bm25"

    def __init__(
        self,
        connection: Connection,
        name: str,
        text_fields: str | Iterable[str],
        title_field: str | None = None,
        depth: int = DEPTH,
    ) -> None:
        limits.check_k(depth, "depth")
        self._text_fields = _names(text_fields)
        self._title_field, self._depth = title_field, depth
        self._target = Target(connection, name)
        self._lock = Lock()
        self._rest_until = 0.0
        self._described = self._target.get()
        self._layout = Layout(name, self._described, self._text_fields, title_field)
        self._analyzer = ServerAnalyzer(self._target, self._layout)
        self._term_vectors = TermVectors(self._target, self._layout, self._analyzer)
        self._counted: tuple[_Revision, Frequencies, Estimates] | None = None
        self._snapshot: AttachedSnapshot | None = None

    @property
    def location(self) -> str:
        """The URL, with no credential in it."""
        return f"{self._target.connection.url}/{quote(self._target.name)}"

    @property
    def analyzer(self) -> ServerAnalyzer:
        """The analyzers of the text fields."""
        return self._analyzer

    @property
    def journal_path(self) -> Path:
        """By name, so that judgments outlast a re-index behind an alias."""
        return home.journal_path(f"attached {self.location}")

    def describe(self) -> dict[str, Any]:
        """Facts for `esir info`, as last seen. It asks no server, so that users can be forgotten without one."""
        layout = self._layout
        return {
            "indexes": layout.indexes,
            "text_fields": [text.field.name for text in layout.fields],
            "title_field": layout.title,
            "depth": self._depth,
        }

    def snapshot(self) -> AttachedSnapshot:
        """A view of what the engine has made searchable. esir does not refresh an index that is not its own."""
        with self._lock:
            if self._snapshot is not None and time.monotonic() < self._rest_until:
                return self._snapshot
            started = time.monotonic()
            revision = self._look()
            if self._snapshot is None or revision != self._snapshot.revision:
                self._snapshot = self._advance(revision)
            if revision.documents >= _LARGE:
                self._rest_until = time.monotonic() + _REST * (time.monotonic() - started)
            return self._snapshot

    def read(self, work: Callable[[Snapshot], T]) -> T:
        """There is little to gain from a guess here, beside all the requests of the work."""
        return work(self.snapshot())

    def close(self) -> None:
        """Close the connection. A user's own client stays open."""
        self._target.connection.close()

    def _read_layout(self, described: dict[str, Any]) -> None:
        self._layout = Layout(self._target.name, described, self._text_fields, self._title_field)
        self._described = described
        self._analyzer.follow(self._layout)
        self._term_vectors = TermVectors(self._target, self._layout, self._analyzer)
        self._counted = None

    def _look(self) -> _Revision:
        """Needs no right but to read, and the engine answers from its cache while nothing changes."""
        identities = self._target.get("/_settings/index.uuid")
        body = {"size": 0, "track_total_hits": True, "aggs": {"writes": {"extended_stats": {"field": "_seq_no"}}}}
        answer = self._target.search(body)
        writes = answer["aggregations"]["writes"]
        return _Revision(
            tuple(sorted(map(repr, identities.values()))),
            answer["hits"]["total"]["value"],
            (writes["sum"], writes["sum_of_squares"]),
            (writes["max"] or 0) * answer["_shards"]["total"],
        )

    def _advance(self, revision: _Revision) -> AttachedSnapshot:
        # A write can map a new field, and an alias can move to another index.
        if (described := self._target.get()) != self._described:
            self._read_layout(described)
        if self._counted and revision.is_near(self._counted[0]):
            since, frequencies, estimates = self._counted
            self._counted = (since, frequencies.carried_over(), estimates)
        else:
            estimates = Estimates(self._target, self._layout, revision.documents)
            self._counted = (revision, Frequencies(self._target, self._layout), estimates)
        parts = (self._target, self._layout, self._analyzer, self._term_vectors, *self._counted[1:])
        return AttachedSnapshot(*parts, self._depth, revision, revision.documents)


def _names(text_fields: str | Iterable[str]) -> list[str]:
    names = (
        list(text_fields) if isinstance(text_fields, Iterable) and not isinstance(text_fields, str) else [text_fields]
    )
    if not names or not all(isinstance(name, str) for name in names):
        raise InputError(f"text_fields must name one field or more, such as ['title', 'body'], not {text_fields!r}.")
    return names
