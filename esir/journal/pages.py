"""What a review has shown to one person, round by round, and which records people are reading."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from esir.journal.log import ReviewLog

_MINE = "reviewer = ? AND user = ?"
_PAGE = "document, coalesce(score, 0.0), exact, outdated"
_LEASE_SECONDS = 300
_MODEL = "\nmodel"  # No reviewer can have this name.


@dataclass(frozen=True, slots=True)
class StoredPage:
    """A round's results, best first. Steering or a change of query makes them `outdated`."""

    round: int
    scores: Mapping[str, float]
    exact: bool = True
    outdated: bool = False


class Pages:
    """One reviewer's pages. A personalised page is kept for that user alone."""

    def __init__(self, log: ReviewLog, reviewer: str, user: str) -> None:
        self._log = log
        self._owner = (reviewer, user)

    def current(self) -> StoredPage:
        """The page of the round in hand, which is empty until it is ranked."""
        round = self._log.column("round")
        rows = self._log.rows(_PAGE, "pages", f"round = ? AND {_MINE}", round, *self._owner)
        ids, scores, exact, outdated = zip(*rows, strict=True) if rows else ((),) * 4
        return StoredPage(round, dict(zip(ids, scores, strict=True)), all(exact), any(outdated))

    def store(self, page: StoredPage) -> None:
        """Make this the round in hand, and its page. Call it in a transaction."""
        self._log.update(round=page.round)
        self._log.delete("pages", f"round >= ? AND (round > ? OR {_MINE})", page.round, page.round, *self._owner)
        rows = [(*self._owner, page.round, id, float(score), page.exact) for id, score in page.scores.items()]
        self._log.insert("pages", "reviewer, user, round, document, score, exact", rows)

    def shown(self) -> dict[int, list[str]]:
        """The ids that each round showed."""
        shown: dict[int, list[str]] = {}
        for round, id in self._log.rows("round, document", "pages", _MINE, *self._owner):
            shown.setdefault(round, []).append(id)
        return shown


class Leases:
    """The record that each seat is reading. A seat is one terminal or browser tab."""

    def __init__(self, log: ReviewLog, reviewer: str, seat: str) -> None:
        self._log = log
        self._reviewer, self._seat = reviewer, seat

    def mine(self) -> list[str]:
        """This seat's record, if it has one."""
        rows = self._log.rows("document", "leases", "seat = ? AND reviewer = ?", self._seat, self._reviewer)
        return [id for (id,) in rows]

    def taken(self, *, same_reviewer: bool) -> set[str]:
        """The records that other seats asked for in the last few minutes."""
        rows = self._log.rows("seat, reviewer, document", "leases", "time > ?", time.time() - _LEASE_SECONDS)
        return {
            id
            for seat, reviewer, id in rows
            if (seat, reviewer) != (self._seat, self._reviewer) and (reviewer == self._reviewer or not same_reviewer)
        }

    def take(self, id: str) -> None:
        """Hold a record in place of the last."""
        self._log.delete("leases", "time < ?", time.time() - _LEASE_SECONDS)
        self._log.insert("leases", "seat, reviewer, document, time", [(self._seat, self._reviewer, id, time.time())])

    def give_back(self) -> None:
        """Hold nothing."""
        self._log.delete("leases", "seat = ? AND reviewer = ?", self._seat, self._reviewer)


@contextmanager
def claimed(log: ReviewLog, ids: Sequence[str]) -> Iterator[list[str]]:
    """Those of the documents that no model has scored or is reading, held for the length of the block."""
    with log.journal.writing(synced=False):
        taken, scored = being_judged(log), log.state().scores
        free = [id for id in ids if id not in taken and id not in scored]
        for id in free:
            Leases(log, _MODEL, id).take(id)
    try:
        yield free
    finally:
        with log.journal.writing(synced=False):
            for id in free:
                Leases(log, _MODEL, id).give_back()


def being_judged(log: ReviewLog) -> set[str]:
    """The documents that a model is reading, in any thread or process."""
    return Leases(log, _MODEL, "").taken(same_reviewer=True)
