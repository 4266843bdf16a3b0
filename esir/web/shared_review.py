"""A review that several tabs and people work on at once, none of them undoing another's work unawares."""

import time
from collections import deque
from collections.abc import Hashable
from dataclasses import dataclass
from threading import RLock
from typing import Literal

from pydantic import BaseModel

from esir.errors import InputError
from esir.evaluation.maps import DocumentMap
from esir.journal import Mark
from esir.records import Document
from esir.screening import Screening

PAGE = 10
_HOLD_SECONDS = 300
_REMEMBERED_REQUESTS = 1_000

Verdict = Literal["relevant", "nonrelevant", "maybe", "skipped"]


class Change(BaseModel):
    """A new verdict on a document (None clears it), and the verdict and note that the sender last saw."""

    id: str
    verdict: Verdict | None
    was: Verdict | None = None
    note: str | None = None
    note_was: str = ""
    key: str | None = None
    """The same in every copy of one request."""
    delivered: bool = False
    """Another tab has delivered this request, and the sender only wants the answer."""


@dataclass(frozen=True, slots=True)
class Outcome:
    """A document's verdict and note after a change. In a `conflict`, someone else's verdict was left standing."""

    verdict: str | None
    note: str
    conflict: bool


@dataclass(slots=True)
class Sheet:
    """A round's results. They stay on show, marked or not, until the next round is asked for."""

    round: int
    scores: dict[str, float]
    revision: Hashable
    map: tuple[list[int], DocumentMap] | None = None


class SharedReview:
    """Keeps what the browsers share beside the journal: the round on show, and who is reading which record."""

    def __init__(self, screening: Screening) -> None:
        self.screening = screening
        self.review = screening.review
        self._lock = RLock()
        self._done: deque[str | None] = deque(maxlen=_REMEMBERED_REQUESTS)
        self._sheet: Sheet | None = None
        self._held: dict[str, tuple[str, float]] = {}

    @property
    def deleted(self) -> bool:
        """Whether someone has deleted the review since it was opened."""
        try:
            self.review.steering()
        except InputError:
            return True
        return False

    def marks(self) -> dict[str, Mark]:
        """The marks by document, in the order of reading."""
        return {mark.id: mark for mark in self.review.marks()}

    def apply(self, change: Change) -> Outcome:
        """Make a change once, however often it arrives, and only if its sender saw the verdict that it replaces."""
        with self._lock:
            verdict, note = self._standing(change.id)
            if change.delivered or (change.key and change.key in self._done):
                return Outcome(verdict, note, False)
            if verdict not in (change.was, change.verdict):
                return Outcome(verdict, note, True)
            if change.verdict is None:
                while self.review.undo(change.id):
                    pass
            else:
                self.review.mark(change.id, change.verdict, _merged(note, change))
            self._done.append(change.key)
            return Outcome(*self._standing(change.id), False)

    def sheet(self, *, fresh: bool = False) -> Sheet:
        """The round in hand. It is ranked anew when the index has changed, or the terminal has gone further."""
        with self._lock:
            sheet, revision = self._sheet, self.review.corpus().snapshot.revision
            reached = max((mark.round for mark in self.review.marks() if not mark.given), default=-1)
            if fresh or sheet is None or sheet.revision != revision or reached > sheet.round:
                hits = self.review.next(PAGE, fresh=True)
                sheet = self._sheet = Sheet(self.review.round, dict(zip(hits.ids, hits.scores, strict=True)), revision)
            return sheet

    def turn(self, seen: int) -> Sheet:
        """The round after the one that was seen. Asking twice turns once."""
        with self._lock:
            return self.sheet(fresh=self._sheet is None or self._sheet.round <= seen)

    def record_for(self, seat: str, *, prefer: str | None = None) -> Document | None:
        """The record that a browser should screen: the same until it is decided, and not one a colleague is reading."""
        with self._lock:
            now = time.monotonic()
            mine = prefer or self._held.get(seat, (None, now))[0]
            self._held = {
                other: held for other, held in self._held.items() if other != seat and now - held[1] < _HOLD_SECONDS
            }
            record = self._if_undecided(mine) if mine else None
            if record is None:
                taken = {id for id, _ in self._held.values()}
                hits = list(self.review.next(len(taken) + 1, fresh=True))
                record = next((hit.document for hit in [*(hit for hit in hits if hit.id not in taken), *hits]), None)
            if record is not None:
                self._held[seat] = (record.id, now)
            return record

    def _if_undecided(self, id: str) -> Document | None:
        return None if self._standing(id)[0] else self.review.corpus().documents([id]).get(id)

    def _standing(self, id: str) -> tuple[str | None, str]:
        mark = next((mark for mark in reversed(self.review.marks()) if mark.id == id), None)
        return (mark.verdict, mark.note) if mark else (None, self.review.notes().get(id, ""))


def _merged(stored: str, change: Change) -> str | None:
    """The note to keep. One that the sender has not seen is added to, never replaced."""
    if change.note is None or stored in ("", change.note_was):
        return change.note
    return None if change.note in stored else f"{stored} | {change.note}"
