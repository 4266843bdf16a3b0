"""What each user searched for and found relevant. Written only for a call that names a user."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from esir.errors import InputError
from esir.journal.database import Journal


@dataclass(frozen=True, slots=True)
class HistoryEntry:
    """Either a query that a user typed or the id of a document that they marked relevant."""

    time: datetime
    query: str | None
    document: str | None


class History:
    """The history of all users of one index."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal

    def of(self, user: str, limit: int = -1) -> list[HistoryEntry]:
        """One user's entries, newest first."""
        rows = self._journal.read(
            "SELECT time, query, document FROM history WHERE user = ? ORDER BY sequence DESC LIMIT ?",
            (checked_user(user), limit),
        )
        return [HistoryEntry(datetime.fromtimestamp(moment, UTC), query, document) for moment, query, document in rows]

    def record(self, user: str, *, query: str | None = None, document: str | None = None) -> None:
        """Add an entry. A repeated one moves to the front, so that reloading a page does not count twice."""
        with self._journal.writing() as database:
            self.retract(user, query=query, document=document)
            database.execute(
                "INSERT INTO history (user, time, query, document) VALUES (?, ?, ?, ?)",
                (user, time.time(), query, document),
            )

    def retract(self, user: str, *, query: str | None = None, document: str | None = None) -> None:
        """Take one entry back."""
        self._delete("user = ? AND query IS ? AND document IS ?", [(checked_user(user), query, document)])

    def erase_users(self, users: Sequence[str]) -> int:
        """Erase all of these users' entries, and count them."""
        return self._delete("user = ?", [(checked_user(user),) for user in users])

    def erase_documents(self, ids: Sequence[str], reveals: Callable[[str], bool]) -> int:
        """Erase the entries of these documents and the queries that reveal them, and count them."""
        queries = self._journal.read("SELECT DISTINCT query FROM history WHERE query IS NOT NULL")
        revealing = [row for row in queries if reveals(row[0])]
        return self._delete("document = ?", [(id,) for id in ids]) + self._delete("query = ?", revealing)

    def _delete(self, condition: str, values: Sequence[Sequence[object]]) -> int:
        return self._journal.change(f"DELETE FROM history WHERE {condition}", values)


def checked_user(user: str) -> str:
    """A blank name would pool the history of everyone who has none."""
    if not isinstance(user, str) or not user.strip():
        raise InputError(f"a user must be a string that is not blank, not {user!r}.")
    return user
