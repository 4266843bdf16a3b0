"""Requests to one index."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

from more_itertools import chunked

from esir import limits
from esir.backends.cluster import fields, queries, texts
from esir.backends.cluster.connection import Connection, ResponseError, quote
from esir.backends.cluster.layout import DERIVED_SOURCE, Layout
from esir.backends.cluster.responses import Json
from esir.errors import IndexNotFoundError, InputError, ServerError
from esir.records.table import printable


@dataclass(eq=False)
class RemoteIndex:
    """An index that esir made, under the name or alias that the user gave."""

    connection: Connection
    name: str
    layout: Layout
    preference: str = field(default_factory=lambda: uuid4().hex[:8])
    """Keeping to the same copy of each shard keeps its caches warm, and its view from going back in time."""

    @property
    def location(self) -> str:
        """The index's URL."""
        return f"{self.connection.url}/{self.name}"

    def check(self) -> None:
        """Refuse to go on if the name has come to stand for another index, or the format has moved on."""
        if (current := Layout.read(self.connection, self.name)) != self.layout:
            raise ServerError(f"{self.location} is no longer the index that was opened. Open it again.")
        self.layout = current

    def request(self, method: str, endpoint: str, **options: Any) -> Any:
        """Call one of the index's endpoints."""
        return self.connection.request(method, f"/{quote(self.name)}/{endpoint}", **options)

    def settings(self) -> dict[str, str]:
        """The index's settings, without the prefix `index.`. Empty where these credentials may not read them."""
        found = self.request("GET", "_settings", params={"flat_settings": True}, ok=(403,)).get(self.layout.index)
        named = found.get("settings", {}) if isinstance(found, dict) else {}
        return {name.removeprefix("index."): value for name, value in named.items()}

    def refresh(self) -> None:
        """Make every write so far searchable."""
        if failed := self.request("POST", "_refresh")["_shards"]["failed"]:
            raise ServerError(f"{failed} shards of {self.location} failed to refresh. Run the same write again.")

    def search(self, body: Json) -> Json:
        """One complete answer."""
        with self._plain_errors():
            answer: Json = self.connection.search(self.name, body, preference=self.preference)
        return answer

    def searches(self, bodies: Sequence[Json]) -> list[Json]:
        """Several complete answers from one request."""
        with self._plain_errors():
            return self.connection.searches(self.name, bodies, preference=self.preference)

    def count(self, query: Json) -> int:
        """The number of records that match."""
        total: int = self.search({"query": query, "size": 0, "track_total_hits": True})["hits"]["total"]["value"]
        return total

    def aggregate(self, aggregations: Json, query: Json | None = None) -> Json:
        """Aggregations with no hits, which the engine caches until the next refresh that changes something."""
        body = {"size": 0, "track_total_hits": False, "aggs": aggregations, **({"query": query} if query else {})}
        answer: Json = self.search(body)["aggregations"]
        return answer

    def hits(
        self, query: Json, size: int, values: Sequence[str] = (), *, documents: bool = False, **more: Any
    ) -> list[Json]:
        """The query's first hits, each with its id and the doc values named, and with its document if asked."""
        body = {
            "query": query,
            "size": size,
            "track_total_hits": False,
            "stored_fields": texts.STORED if documents else "_none_",
            "docvalue_fields": [fields.ID, *values, *([texts.CHECKSUM] if documents else [])],
            **more,
        }
        hits: list[Json] = self.search(body)["hits"]["hits"]
        return hits

    def pages(
        self, query: Json, values: Sequence[str] = (), *, size: int = limits.K, by: str = fields.ID, **more: Any
    ) -> Iterator[list[Json]]:
        """All matches, in the order of a unique keyword. No cursor stays open to keep erased documents on disk."""
        while page := self.hits(query, size, values, sort=[by], **more):
            yield page
            if len(page) < size:
                return
            more["search_after"] = page[-1]["sort"]

    def foreign_source(self) -> Json:
        """The `_source` filter for all that other programs have added to a record."""
        wanted: Json = {"excludes": texts.OWN}
        # Learning the version takes a cluster privilege, so it is asked for only where a vector field may be hidden.
        may_hide = self.layout.foreign_fields and self.layout.engine == "elasticsearch"
        if may_hide and self.connection.engine.version >= (9, 2):
            wanted["exclude_vectors"] = False
        return wanted

    def existing(self, ids: Sequence[str]) -> set[str]:
        """The records that have these ids, also those that another program wrote."""
        found: set[str] = set()
        for wanted in chunked(ids, limits.K):
            body = {"query": {"ids": {"values": wanted}}, "size": len(wanted), "_source": False}
            found.update(hit["_id"] for hit in self.search(body)["hits"]["hits"])
        return found

    def fetch(
        self, ids: Sequence[str], values: Sequence[str] = (), *, size: int = limits.K, **more: Any
    ) -> Iterator[list[Json]]:
        """Pages of hits for those of the ids that exist."""
        for wanted in chunked(ids, size):
            yield self.hits(queries.any_of(fields.ID, wanted), len(wanted), values, **more)

    @contextmanager
    def _plain_errors(self) -> Iterator[None]:
        try:
            yield
        except ResponseError as error:
            if error.kind == "index_not_found_exception":
                raise IndexNotFoundError(f"there is no longer an index at {self.location}.") from error
            if error.status == 400 and error.kind != "index_closed_exception":
                reason = printable(error.reason, 400).rstrip(".")
                raise InputError(f"{self.location} cannot run that query: {reason}.") from error
            if error.status == 503 and self.layout.knn and self.settings().get(DERIVED_SOURCE) == "true":
                raise ServerError(
                    f"{error} On this index any program's scroll can cause that. Close and open it (POST _close, then "
                    "_open); to be safe from it, load the documents into a new index."
                ) from error
            raise
