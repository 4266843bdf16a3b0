"""What each user searched for and found relevant. Written only for a call that names a user."""

import json
import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from esir.errors import InputError
from esir.journal.database import Gone, Journal

_SAME = "user = ? AND query IS ? AND document IS ?"


@dataclass(frozen=True, slots=True)
class HistoryEntry:
    """Either a query that a user typed or the id of a document that they marked relevant."""

    time: datetime
    query: str | None
    document: str | None


class History:
    """The history of all users of one index."""

    def __init__(self, journal: Journal) -> None:
        self.journal = journal

    def of(self, user: str, limit: int = -1) -> list[HistoryEntry]:
        """One user's entries, newest first."""
        rows = self.journal.read(
            "SELECT time, query, document FROM history WHERE user = ? ORDER BY sequence DESC LIMIT ?",
            (checked_user(user), limit),
        )
        return [HistoryEntry(datetime.fromtimestamp(moment, UTC), query, document) for moment, query, document in rows]

    def holds(self, user: str, entry: HistoryEntry) -> bool:
        """Whether the user's history still has this query or document."""
        return bool(self.journal.read(f"SELECT 1 FROM history WHERE {_SAME}", (user, entry.query, entry.document)))

    def record(
        self, user: str, *, query: str | None = None, document: str | None = None, held: Sequence[str] = ()
    ) -> None:
        """Add an entry. A repeated one moves to the front, so that reloading a page does not count twice."""
        with self.journal.writing() as database:
            self.retract(user, query=query, document=document)
            database.execute(
                "INSERT INTO history (user, time, query, document, held) VALUES (?, ?, ?, ?, ?)",
                (user, time.time(), query, document, json.dumps(held)),
            )

    def retract(self, user: str, *, query: str | None = None, document: str | None = None) -> None:
        """Take one entry back."""
        self._delete(_SAME, [(checked_user(user), query, document)])

    def erase_users(self, users: Sequence[str]) -> int:
        """Erase all of these users' entries, and count them."""
        return self._delete("user = ?", [(checked_user(user),) for user in users])

    def erase_documents(self, ids: Sequence[str], gone: Gone) -> int:
        """Erase the entries of these documents and the queries with a term that has gone, and count them."""
        held = {number: json.loads(terms) for number, terms in self.journal.read("SELECT sequence, held FROM history")}
        lost = gone(term for terms in held.values() for term in terms)
        revealing = [(number,) for number, terms in held.items() if not lost.isdisjoint(terms)]
        return self._delete("document = ?", [(id,) for id in ids]) + self._delete("sequence = ?", revealing)

    def _delete(self, condition: str, values: Sequence[Sequence[object]]) -> int:
        return self.journal.change(f"DELETE FROM history WHERE {condition}", values)


def checked_user(user: str) -> str:
    """A blank name would pool the history of everyone who has none."""
    if not isinstance(user, str) or not user.strip():
        raise InputError(f"a user must be a string that is not blank, not {user!r}.")
    return user
