"""One review's marks, notes, scores, steering and settings: on disk, and mirrored in memory."""

import json
import time
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any, NamedTuple

from esir.errors import InputError
from esir.journal.database import Journal
from esir.journal.marks import Mark, Slot, State
from esir.records import Query, Scope

_MARK = "document, verdict, round, time, given, reviewer, stage, reason, final"
_REQUEST_SECONDS = 24 * 3600
_ALWAYS = float("inf")


class FromDocuments(NamedTuple):
    """The terms of a query, and the (key, value) pairs of a filter, that documents had when a review was saved."""

    terms: list[str]
    values: list[tuple[str, str]]


class ReviewLog:
    """Reads a review from the journal only when someone else has changed it. Hold `journal.lock` to use a `State`."""

    def __init__(self, journal: Journal, number: int) -> None:
        self.journal = journal
        self.number = number
        self._state: State | None = None

    def column(self, name: str) -> Any:
        """One value of the review's own row."""
        for (value,) in self.journal.read(f"SELECT {name} FROM reviews WHERE id = ?", (self.number,)):
            return value
        self._state = None
        raise InputError("this review has been deleted.")

    def rows(self, columns: str, table: str, condition: str = "1", *values: object) -> list[Any]:
        """This review's rows of a table, oldest first."""
        sql = f"SELECT {columns} FROM {table} WHERE review = ? AND {condition} ORDER BY sequence"
        return self.journal.read(sql, (self.number, *values))

    def insert(self, table: str, columns: str, rows: Iterable[tuple[object, ...]]) -> None:
        """Add rows of this review. Each replaces a row that has its key."""
        sql = f"REPLACE INTO {table} (review, {columns}) VALUES (?, ?{', ?' * columns.count(',')})"
        self.journal.change(sql, [(self.number, *row) for row in rows])

    def delete(self, table: str, condition: str = "1", *values: object) -> None:
        """Remove rows of this review."""
        self.journal.change(f"DELETE FROM {table} WHERE review = ? AND {condition}", [(self.number, *values)])

    def update(self, **columns: object) -> None:
        """Set values of the review's own row."""
        assignments = ", ".join(f"{name} = ?" for name in columns)
        self.journal.change(f"UPDATE reviews SET {assignments} WHERE id = ?", [(*columns.values(), self.number)])

    def state(self) -> State:
        """The review as it is now."""
        with self.journal.lock:
            revision = self.column("revision")
            if self._state is None or self._state.revision != revision:
                self._state = self._load(revision)
            return self._state

    def state_at(self, round: int) -> State:
        """The review with the marks that were made before a round, and the steering that held in it."""
        return self._load(-1, round)

    def mark(self, verdicts: Mapping[Slot, str], actor: str, reason: str = "", given: bool = False) -> None:
        """Record verdicts in the round in hand, all or none. One that stands already is not recorded twice."""
        with self._changing() as state:
            now, round, rows = time.time(), self.column("round"), []
            for slot, verdict in verdicts.items():
                own = state.slots.get(slot)
                repeated = own and (own.verdict, own.reason) == (verdict, reason)
                if not (repeated and (given or state.marks_on(slot.id, slot.stage)[-1].verdict == verdict)):
                    row = (slot.id, verdict, round, now, given, slot.reviewer, slot.stage, reason, slot.final)
                    rows.append((*row, actor))
                    state.apply(_as_mark(row, state))
            self.insert("marks", f"{_MARK}, actor", rows)

    def last(self, actor: str, id: str | None) -> tuple[int, Mark] | None:
        """The actor's last entry for this document, or their last that was not given, with its place in the log."""
        for sequence, *row in self.journal.read(
            f"SELECT sequence, {_MARK} FROM marks WHERE review = ? AND actor = ? "
            "AND (document = ? OR (? IS NULL AND NOT given)) ORDER BY sequence DESC LIMIT 1",
            (self.number, actor, id, id),
        ):
            return sequence, _as_mark(row, self.state())
        return None

    def undo(self, sequence: int) -> None:
        """Remove an entry from the log."""
        with self._changing():
            self.delete("marks", "sequence = ?", sequence)
            self._state = None

    def note(self, id: str, reviewer: str, text: str) -> None:
        """Set a reviewer's note on a document. An empty one removes it."""
        with self._changing() as state:
            self.delete("notes", "document = ? AND reviewer = ?", id, reviewer)
            self.insert("notes", "document, reviewer, note", [(id, reviewer, text)] if text else [])
            state.set_note(id, reviewer, text)

    def score(self, scores: Mapping[str, float]) -> None:
        """Record a model's scores."""
        with self._changing() as state:
            self.insert("scores", "document, score", scores.items())
            state.scores.update(scores)

    def steer(self, words: Mapping[str, str], weight: float | None, held: Collection[str], released: bool) -> None:
        """Give terms, each with its word, a weight as `Query.steered` takes it. The index has those in `held`."""
        with self._changing() as state:
            round = self.column("round")
            rows = [(term, word, weight, term in held, round, released) for term, word in words.items()]
            self.insert("steering", "term, word, weight, held, round, released", rows)
            state.steering = self._steering(_ALWAYS)
            self.outdate_pages()

    def configure(self, changes: Mapping[str, Any]) -> None:
        """Merge keys into the settings."""
        with self._changing() as state:
            try:
                state.settings = json.dumps({**json.loads(state.settings), **changes})
            except (TypeError, ValueError) as error:
                raise InputError(f"a review's settings must be plain JSON: {error}.") from error
            self.update(settings=state.settings)

    def revise(self, query: Query, scope: Scope, held: FromDocuments) -> None:
        """Replace the query and the filter. A model's scores go with the text that they answered."""
        with self._changing() as state:
            if query.text != state.query.text:
                self.delete("scores")
            self.update(query=query.to_json(), filter=scope.to_json())
            self.update(held=json.dumps(held.terms), held_values=json.dumps(held.values))
            self.outdate_pages()
            self._state = None

    def move(self, old: str, new: str) -> None:
        """Give one document's marks and notes to another, which keeps its own where both have a mark in a slot."""
        with self._changing() as state:
            kept = [slot for slot in state.slots if slot.id == new]
            for slot in kept:
                self.delete("marks", "document = ? AND reviewer = ? AND stage = ? AND final = ?", old, *slot[1:])
            # What the new document had in a slot, and was cleared, must not clear the mark that moves in.
            for slot in [slot for slot in state.slots if slot.id == old and slot._replace(id=new) not in kept]:
                self.delete("marks", "document = ? AND reviewer = ? AND stage = ? AND final = ?", new, *slot[1:])
            self.journal.change(
                "UPDATE marks SET document = ? WHERE review = ? AND document = ?", [(new, self.number, old)]
            )
            for (id, reviewer), text in list(state.notes.items()):
                if id == old:
                    self.note(new, reviewer, " | ".join(dict.fromkeys([state.notes.get((new, reviewer), text), text])))
                    self.note(old, reviewer, "")
            self._state = None

    def has_request(self, key: str) -> bool:
        """Whether a change with this key has been made."""
        return bool(self.rows("1", "requests", "key = ?", key))

    def add_request(self, key: str) -> None:
        """Remember a change's key for a day."""
        self.delete("requests", "time < ?", time.time() - _REQUEST_SECONDS)
        self.insert("requests", "key, time", [(key, time.time())])

    def outdate_pages(self) -> None:
        """Have the pages of the round in hand ranked anew."""
        sql = "UPDATE pages SET outdated = 1 WHERE review = ? AND round = ?"
        self.journal.change(sql, [(self.number, self.column("round"))])

    @contextmanager
    def together(self) -> Iterator[None]:
        """Make several changes as one. If that fails, the state in memory is read afresh."""
        with self.journal.lock:
            try:
                with self.journal.writing():
                    yield
            except BaseException:
                self._state = None
                raise

    @contextmanager
    def _changing(self) -> Iterator[State]:
        with self.together():
            state = self.state()
            yield state
            state.revision += 1
            self.update(revision=state.revision, updated=time.time())

    def _steering(self, round: float) -> dict[str, tuple[str, float | None]]:
        steering: dict[str, tuple[str, float | None]] = {}
        for term, word, weight, released in self.rows("term, word, weight, released", "steering", "round <= ?", round):
            steering[term] = (word, weight)
            if released:
                del steering[term]
        return steering

    def _load(self, revision: int, round: float = _ALWAYS) -> State:
        state = State(
            revision,
            Query.from_json(self.column("query")),
            Scope.from_json(self.column("filter")),
            self.column("settings"),
            {(id, reviewer): text for id, reviewer, text in self.rows("document, reviewer, note", "notes")},
            self._steering(round),
            dict(self.rows("document, score", "scores")),
        )
        for row in self.rows(_MARK, "marks", "(given OR round < ?)", round):
            state.apply(_as_mark(row, state))
        return state


def _as_mark(row: Iterable[Any], state: State) -> Mark:
    id, verdict, round, seconds, given, reviewer, stage, reason, final = row
    when, note = datetime.fromtimestamp(seconds, UTC), state.notes.get((id, reviewer), "")
    return Mark(id, verdict, note, round, when, bool(given), reviewer, stage, reason, bool(final), when)
