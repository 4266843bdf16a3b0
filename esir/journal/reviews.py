"""The reviews of one journal: starting, finding, listing and erasing them."""

import json
import secrets
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from esir.journal.database import Gone, Journal
from esir.records import Query, Scope


@dataclass(frozen=True, slots=True)
class SavedReview:
    """What a review was started with. `settings` is None for a user's own strategy."""

    name: str
    query: Query
    strategy: str
    settings: str | None
    scope: Scope
    user: str | None


@dataclass(frozen=True, slots=True)
class ReviewSummary:
    """A line in the list of reviews to resume."""

    name: str
    query: str
    strategy: str
    judged: int
    relevant: int
    updated: datetime


class Reviews:
    """Every review in a journal."""

    def __init__(self, journal: Journal) -> None:
        self.journal = journal

    def find(self, name: str) -> tuple[int, SavedReview] | None:
        """A review's number and what it was started with."""
        sql = "SELECT id, query, strategy, settings, filter, user FROM reviews WHERE name = ?"
        for number, query, strategy, settings, where, user in self.journal.read(sql, (name,)):
            stored = json.loads(where)
            scope = Scope.from_json(where) if stored.keys() == {"conditions", "dsl"} else Scope.of(stored)
            return number, SavedReview(name, Query.from_json(query), strategy, settings, scope, user)
        return None

    def start(self, review: SavedReview, held: Sequence[str]) -> None:
        """Save a review, unless one has its name already. `held` are the untyped terms that the index has."""
        # A random number, so that a handle on a deleted review can never meet a later one.
        named = (secrets.randbits(62), review.name, review.query.to_json(), json.dumps(held))
        with self.journal.writing() as database:
            database.execute(
                "INSERT OR IGNORE INTO reviews (id, name, query, held, strategy, settings, filter, user, updated) "
                "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                (*named, review.strategy, review.settings, review.scope.to_json(), review.user, time.time()),
            )

    def set_strategy(self, name: str, strategy: str, settings: str | None) -> None:
        """Make a review go on with another strategy."""
        self.journal.change(
            "UPDATE reviews SET strategy = ?, settings = ? WHERE name = ?", [(strategy, settings, name)]
        )

    def summaries(self) -> list[ReviewSummary]:
        """All reviews, the last one worked on first."""
        rows = self.journal.read(
            """SELECT name, query, strategy, total(verdict IN ('relevant', 'nonrelevant')), total(verdict = 'relevant'),
                   updated
               FROM reviews LEFT JOIN (SELECT review, verdict, max(sequence) FROM marks GROUP BY review, document)
               ON review = id GROUP BY id ORDER BY updated DESC"""
        )
        return [
            ReviewSummary(
                name, Query.from_json(query).text, by, int(judged), int(found), datetime.fromtimestamp(at, UTC)
            )
            for name, query, by, judged, found, at in rows
        ]

    def delete(self, name: str) -> bool:
        """Delete a review with its marks and notes. False if there was none."""
        return bool(self.journal.change("DELETE FROM reviews WHERE name = ?", [(name,)]))

    def erase_users(self, users: Sequence[str]) -> int:
        """Delete the reviews that these users started, and count them."""
        return self.journal.change("DELETE FROM reviews WHERE user = ?", [(user,) for user in users])

    def erase_documents(self, ids: Sequence[str]) -> int:
        """Erase these documents' marks and notes from every review, and count the marks."""
        if not self.journal.exists:
            return 0
        listed = [(json.dumps(ids),)]
        with self.journal.writing():
            self.journal.change("DELETE FROM notes WHERE document IN (SELECT value FROM json_each(?))", listed)
            self.journal.change("UPDATE reviews SET revision = revision + 1", [()])
            return self.journal.change("DELETE FROM marks WHERE document IN (SELECT value FROM json_each(?))", listed)

    def scrub(self, gone: Gone) -> None:
        """Take out of saved expansions and steering what only a document that has left can have put there."""
        for number, saved, terms in self.journal.read("SELECT id, query, held FROM reviews"):
            query, held = Query.from_json(saved), json.loads(terms)
            lost = gone(held)
            kept = {term: weight for term, weight in query.terms.items() if term not in lost}
            # The spellings and the vector may be the document's too. The text and the other documents give them again.
            cleaned = replace(query, terms=kept, words={}, vector=None if query.text else query.vector)
            self.journal.change(
                "UPDATE reviews SET query = ?, held = ? WHERE id = ?",
                [(cleaned.to_json(), json.dumps([term for term in held if term not in lost]), number)],
            )
        lost = gone(term for (term,) in self.journal.read("SELECT term FROM steering WHERE held"))
        self.journal.change("DELETE FROM steering WHERE term = ?", [(term,) for term in lost])
        self.journal.change("UPDATE reviews SET revision = revision + 1", [()])
