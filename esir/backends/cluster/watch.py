"""Searches that also find out whether their revision of the index is still the current one."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any, Self

from esir.backends.cluster import fields
from esir.backends.cluster.census import REVISION
from esir.backends.cluster.remote import RemoteIndex
from esir.backends.cluster.responses import Json, ResponseError
from esir.errors import UnknownDocumentError

_CHECK: Json = {"size": 0, "track_total_hits": False, "aggs": REVISION}
_TICKETS = count(1)


@dataclass(eq=False)
class WatchedIndex(RemoteIndex):
    """The check of the revision goes in one `_msearch` with the next search, and so costs no request of its own.

    A caller takes a ticket. Any check that is sent after that answers it, whichever thread sends it.
    """

    revision: float = 0
    stale: bool = False
    lost_documents: bool = False
    """Whether a document that a search had returned was gone when it was looked up."""
    _returned: set[str] = field(default_factory=set)
    _asked: int = 0
    _answered: int = 0
    _may_bundle: bool = True

    @classmethod
    def of(cls, index: RemoteIndex, revision: float) -> Self:
        """Watch one revision of an index."""
        return cls(index.connection, index.name, index.layout, index.preference, revision)

    def ask_for_check(self) -> int:
        """Have a check go with the next search. Returns the ticket for `is_current`."""
        self._asked = ticket = next(_TICKETS)
        return ticket

    def is_current(self, ticket: int | None = None) -> bool:
        """Whether nothing had been written when the ticket was taken, or by default now."""
        ticket = ticket or next(_TICKETS)
        if not self.stale and self._answered < ticket:
            self._note(super().search(_CHECK), ticket)
        return not self.stale

    def search(self, body: Json) -> Json:
        if self._answered < (ticket := self._asked) and self._may_bundle and not self.stale:
            try:
                check, answer = self.searches([_CHECK, body])
            except ResponseError as error:
                if error.status != 403:
                    raise
                # On OpenSearch, a role that may search an index need not have the cluster's right to `_msearch`.
                self._may_bundle = False
            else:
                self._note(check, ticket)
                return answer
        return super().search(body)

    def hits(self, query: Json, size: int, values: Sequence[str] = (), **more: Any) -> list[Json]:
        hits = super().hits(query, size, values, **more)
        self._returned.update(map(fields.id_of, hits))
        return hits

    def note_missing(self, ids: Collection[str]) -> None:
        """Raise for an id that was never there. One that another client has just deleted is no fault of the caller."""
        for id in ids:
            if id not in self._returned:
                raise UnknownDocumentError(f"the index has no document {id!r}.")
            self.stale = self.lost_documents = True

    def _note(self, check: Json, ticket: int) -> None:
        if check["aggregations"]["revision"]["value"] != self.revision:
            self.stale = True
        self._answered = max(self._answered, ticket)
