"""The reviews of one namespace: starting, finding, listing, renaming and deleting them."""

import json
import secrets
import time
from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime

from esir.errors import InputError
from esir.journal.database import Journal
from esir.journal.log import FromDocuments, ReviewLog
from esir.journal.marks import STAGES, UNDECIDED
from esir.records import Query, Scope

_PUBLIC_ID = "printf('%016x', id)"


@dataclass(frozen=True, slots=True)
class SavedReview:
    """What a review searches for, and how. `parameters` are the strategy's, and None for a user's own strategy."""

    name: str
    query: Query
    strategy: str
    parameters: str | None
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
    maybe: int
    id: str


class Reviews:
    """The reviews that one namespace has in a journal."""

    def __init__(self, journal: Journal, namespace: str = "") -> None:
        self.journal = journal
        self._namespace = namespace

    def find(self, name: str | None = None, id: str | None = None) -> tuple[ReviewLog, SavedReview] | None:
        """The review with this id or, without one, this name."""
        column, wanted = ("name", name) if id is None else (_PUBLIC_ID, id)
        for number, found, query, strategy, parameters, where, user in self.journal.read(
            f"SELECT id, name, query, strategy, parameters, filter, user FROM reviews "
            f"WHERE namespace = ? AND {column} = ?",
            (self._namespace, wanted),
        ):
            saved = SavedReview(found, Query.from_json(query), strategy, parameters, Scope.from_json(where), user)
            return ReviewLog(self.journal, number), saved
        return None

    def start(self, review: SavedReview, held: FromDocuments, analyzer: str) -> None:
        """Save a review, unless one has its name already. `analyzer` identifies what made the query's terms."""
        row = {
            # The number is random, so that a handle on a deleted review can never meet a later one.
            "id": secrets.randbits(62),
            "namespace": self._namespace,
            "name": review.name,
            "query": review.query.to_json(),
            "filter": review.scope.to_json(),
            "strategy": review.strategy,
            "parameters": review.parameters,
            "user": review.user,
            "held": json.dumps(held.terms),
            "held_values": json.dumps(held.values),
            "analyzer": analyzer,
            "updated": time.time(),
        }
        with self.journal.writing() as database:
            database.execute(f"INSERT OR IGNORE INTO reviews ({', '.join(row)}) VALUES (:{', :'.join(row)})", row)

    def summaries(self) -> list[ReviewSummary]:
        """All reviews, the last one worked on first."""
        summaries = []
        for number, id, name, query, strategy, updated in self.journal.read(
            f"SELECT id, {_PUBLIC_ID}, name, query, strategy, updated FROM reviews WHERE namespace = ? "
            "ORDER BY updated DESC",
            (self._namespace,),
        ):
            count, when = self._verdicts(number), datetime.fromtimestamp(updated, UTC)
            text, judged = Query.from_json(query).text, count["relevant"] + count["nonrelevant"]
            summaries.append(ReviewSummary(name, text, strategy, judged, count["relevant"], when, count["maybe"], id))
        return summaries

    def delete(self, name: str) -> bool:
        """Delete a review with its marks and notes. False if there was none."""
        sql = "DELETE FROM reviews WHERE namespace = ? AND name = ?"
        return bool(self.journal.change(sql, [(self._namespace, name)]))

    def _verdicts(self, number: int) -> Counter[str]:
        """How many documents have each verdict as their latest. With max(), SQLite takes all columns from that row."""
        rows = self.journal.read(
            """SELECT verdict, max(latest) FROM (
                   SELECT document, verdict, max(sequence) AS latest FROM marks WHERE review = ? AND stage = ?
                   GROUP BY document, reviewer, final)
               WHERE verdict != ? GROUP BY document""",
            (number, STAGES[0], UNDECIDED),
        )
        return Counter(verdict for verdict, _ in rows)


def rename(log: ReviewLog, name: str) -> None:
    """Give a review a name that no other in its namespace has."""
    with log.together():
        taken = Reviews(log.journal, log.column("namespace")).find(checked_name(name))
        if taken and taken[0].number != log.number:
            raise InputError(f"another review is named {name!r}. Choose another name.")
        log.update(name=name)


def checked_name(name: str) -> str:
    """A review's name."""
    if not (isinstance(name, str) and name.strip()):
        raise InputError(f"a review's name must be a string that is not blank, not {name!r}.")
    return name
