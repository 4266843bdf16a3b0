"""One review's marks, notes and steering: on disk, and mirrored in memory."""

import sqlite3
import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any

from esir.errors import InputError
from esir.journal.database import Journal
from esir.records import Query

VERDICTS = ("relevant", "nonrelevant", "maybe", "skipped")


@dataclass(frozen=True, slots=True)
class Mark:
    """A document's verdict. A `given` one was known beforehand, and was not reached by reading the ranking."""

    id: str
    verdict: str
    note: str
    round: int
    time: datetime
    given: bool


@dataclass(slots=True)
class State:
    """A review as of one revision. `marks` are in the order of reading, and `labels` in that of deciding."""

    revision: int
    query: Query
    notes: dict[str, str]
    steering: dict[str, tuple[str, float | None]]
    marks: dict[str, Mark] = field(default_factory=dict)
    labels: dict[str, bool] = field(default_factory=dict)
    last_round: int = -1

    def apply(self, id: str, verdict: str, round: int, moment: float, given: bool) -> None:
        """Take in one mark. A changed verdict keeps its place and time, as the document was read then."""
        when = datetime.fromtimestamp(moment, UTC)
        earlier = self.marks.get(id)
        if earlier and earlier.verdict == "skipped":
            del self.marks[id]
        elif earlier:
            when, given = earlier.time, earlier.given
        self.marks[id] = Mark(id, verdict, self.notes.get(id, ""), round, when, bool(given))
        if verdict in ("relevant", "nonrelevant"):
            self.labels[id] = verdict == "relevant"
        else:
            self.labels.pop(id, None)
        if not given:
            self.last_round = max(self.last_round, round)


class ReviewLog:
    """Reads a review from the journal only when someone else has changed it. Hold `journal.lock` to use a `State`."""

    def __init__(self, journal: Journal, number: int) -> None:
        self.journal = journal
        self._number = number
        self._state: State | None = None

    def state(self) -> State:
        """The review as it is now."""
        with self.journal.lock:
            rows = self.journal.read("SELECT revision, query FROM reviews WHERE id = ?", (self._number,))
            if not rows:
                self._state = None
                raise InputError("this review has been deleted.")
            if self._state is None or self._state.revision != rows[0][0]:
                self._state = self._load(*rows[0])
            return self._state

    def labels_before(self, round: int) -> dict[str, bool]:
        """The labels as they stood when a round began."""
        sql = "SELECT document, verdict FROM marks WHERE review = ? AND (given OR round < ?) ORDER BY sequence"
        verdicts = dict(self.journal.read(sql, (self._number, round)))
        return {id: verdict == "relevant" for id, verdict in verdicts.items() if verdict in VERDICTS[:2]}

    def mark(self, verdicts: Mapping[str, str], round: int, given: bool) -> None:
        """Record verdicts, all or none. One that a document has already is not recorded twice."""
        with self._changing() as (database, state):
            now = time.time()
            for id, verdict in verdicts.items():
                if id not in state.marks or state.marks[id].verdict != verdict:
                    database.execute(
                        "INSERT INTO marks (review, document, verdict, round, time, given) VALUES (?, ?, ?, ?, ?, ?)",
                        (self._number, id, verdict, round, now, given),
                    )
                    state.apply(id, verdict, round, now, given)

    def undo(self, id: str | None) -> Mark | None:
        """Take back this document's last mark, or the last that was not given. An earlier verdict then stands."""
        with self._changing() as (database, state):
            last = database.execute(
                "SELECT sequence, document FROM marks WHERE review = ? AND (document = ? OR (? IS NULL AND NOT given)) "
                "ORDER BY sequence DESC LIMIT 1",
                (self._number, id, id),
            ).fetchone()
            if last is None:
                return None
            database.execute("DELETE FROM marks WHERE sequence = ?", last[:1])
            self._state = None
            return state.marks[last[1]]

    def note(self, id: str, text: str) -> None:
        """Set a document's note. An empty one removes it."""
        with self._changing() as (database, state):
            database.execute("DELETE FROM notes WHERE review = ? AND document = ?", (self._number, id))
            state.notes.pop(id, None)
            if text:
                database.execute("INSERT INTO notes VALUES (?, ?, ?)", (self._number, id, text))
                state.notes[id] = text
            if id in state.marks:
                state.marks[id] = replace(state.marks[id], note=text)

    def steer(self, words: Mapping[str, str], weight: float | None, held: Collection[str]) -> None:
        """Give terms, each with its word, a weight as `Query.steered` takes it. The index has those in `held`."""
        with self._changing() as (database, state):
            for term, word in words.items():
                row = (self._number, term, word, weight, term in held)
                database.execute("REPLACE INTO steering VALUES (?, ?, ?, ?, ?)", row)
                state.steering[term] = (word, weight)

    def release(self, words: Mapping[str, str]) -> None:
        """Stop steering these terms."""
        with self._changing() as (database, state):
            for term in words:
                database.execute("DELETE FROM steering WHERE review = ? AND term = ?", (self._number, term))
                state.steering.pop(term, None)

    @contextmanager
    def together(self) -> Iterator[None]:
        """Make several changes as one. If it fails, the mirror is read afresh."""
        with self.journal.lock:
            try:
                with self.journal.writing():
                    yield
            except BaseException:
                self._state = None
                raise

    @contextmanager
    def _changing(self) -> Iterator[tuple[sqlite3.Connection, State]]:
        with self.together(), self.journal.writing() as database:
            state = self.state()
            yield database, state
            database.execute(
                "UPDATE reviews SET revision = revision + 1, updated = ? WHERE id = ?", (time.time(), self._number)
            )
            state.revision += 1

    def _load(self, revision: int, query: str) -> State:
        def rows(columns: str, table: str) -> list[Any]:
            return self.journal.read(f"SELECT {columns} FROM {table} WHERE review = ? ORDER BY rowid", (self._number,))

        steering = {term: (word, weight) for term, word, weight in rows("term, word, weight", "steering")}
        state = State(revision, Query.from_json(query), dict(rows("document, note", "notes")), steering)
        for row in rows("document, verdict, round, time, given", "marks"):
            state.apply(*row)
        return state
