"""What each user searched for and found relevant. Written only for a call that names a user."""

import json
import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from esir.errors import InputError
from esir.journal.database import Journal

_THEIRS = "namespace = ? AND user = ?"
_SAME = f"{_THEIRS} AND query IS ? AND document IS ?"


@dataclass(frozen=True, slots=True)
class HistoryEntry:
    """Either a query that a user typed or the id of a document that they marked relevant."""

    time: datetime
    query: str | None
    document: str | None


class History:
    """The history of all users of one namespace."""

    def __init__(self, journal: Journal, namespace: str = "") -> None:
        self.journal = journal
        self._namespace = namespace

    def of(self, user: str, limit: int = -1) -> list[HistoryEntry]:
        """One user's entries, newest first."""
        rows = self.journal.read(
            f"SELECT time, query, document FROM history WHERE {_THEIRS} ORDER BY sequence DESC LIMIT ?",
            (self._namespace, checked_user(user), limit),
        )
        return [HistoryEntry(datetime.fromtimestamp(moment, UTC), query, document) for moment, query, document in rows]

    def holds(self, user: str, entry: HistoryEntry) -> bool:
        """Whether the user's history still has this query or document."""
        values = (self._namespace, user, entry.query, entry.document)
        return bool(self.journal.read(f"SELECT 1 FROM history WHERE {_SAME}", values))

    def record(
        self, user: str, *, query: str | None = None, document: str | None = None, held: Sequence[str] = ()
    ) -> None:
        """Add an entry. A repeated one moves to the front, so that reloading a page does not count twice."""
        with self.journal.writing() as database:
            self.retract(user, query=query, document=document)
            database.execute(
                "INSERT INTO history (namespace, user, time, query, document, held) VALUES (?, ?, ?, ?, ?, ?)",
                (self._namespace, user, time.time(), query, document, json.dumps(held)),
            )

    def retract(self, user: str, *, query: str | None = None, document: str | None = None) -> None:
        """Take one entry back."""
        values = (self._namespace, checked_user(user), query, document)
        self.journal.change(f"DELETE FROM history WHERE {_SAME}", [values])

    def erase_users(self, users: Sequence[str]) -> int:
        """Erase these users' entries, and count them. The pages that the entries personalised go too."""
        values = [(self._namespace, checked_user(user)) for user in users]
        reviews = "SELECT id FROM reviews WHERE namespace = ?"
        self.journal.change(f"DELETE FROM pages WHERE review IN ({reviews}) AND user = ?", values)
        return self.journal.change(f"DELETE FROM history WHERE {_THEIRS}", values)


def checked_user(user: str) -> str:
    """A user's name. A blank one is refused, since it would pool the history of everyone who has none."""
    if not isinstance(user, str) or not user.strip():
        raise InputError(f"a user must be a string that is not blank, not {user!r}.")
    return user
