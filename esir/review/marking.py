"""The half of a review that records what people decide."""

import json
from collections.abc import Collection, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

from esir import limits
from esir.corpus import Corpus, LiveCorpus
from esir.errors import InputError
from esir.journal import STAGES, VERDICTS, Mark, ReviewLog
from esir.journal.marks import UNDECIDED, Slot
from esir.journal.pages import Pages, StoredPage
from esir.records import as_ids
from esir.review.policy import Policy
from esir.review.profile import UserProfile


@dataclass(frozen=True, slots=True)
class Outcome:
    """A document's verdict and note after a change. In a `conflict`, someone else's verdict was left standing."""

    verdict: str | None
    note: str
    conflict: bool = False
    reason: str = ""


class Marking:
    """Marks, notes and settings, as one reviewer makes and sees them."""

    def __init__(self, live: LiveCorpus, log: ReviewLog, reviewer: str, profile: UserProfile | None) -> None:
        self.reviewer = checked_reviewer(reviewer)
        self.policy: Policy | None = None
        self._live, self._log, self._profile = live, log, profile
        self._lock = log.journal.lock
        self._seat = ""

    @property
    def revision(self) -> int:
        """Differs after any change of marks, notes, steering, settings or query, by any process."""
        return self._log.state().revision

    def corpus(self) -> Corpus:
        """The index as it is now, under the review's filter."""
        return self._live.now(self._log.state().scope)

    def judge(self, id: str, relevant: bool, *, note: str | None = None) -> None:
        """Mark a document as relevant or not."""
        self.mark(id, _verdict(relevant), note)

    def judge_many(self, labels: Mapping[str, bool], *, given: bool = False) -> None:
        """Mark several documents, all or none. `given` labels were known beforehand, not reached through `next`."""
        if not isinstance(labels, Mapping):
            raise InputError(f"judge_many takes a mapping of id to True or False, not {labels!r:.60}.")
        self.mark_many({id: _verdict(relevant) for id, relevant in labels.items()}, given=given)

    def skip(self, id: str) -> None:
        """Pass over a document: it is not shown again, and teaches nothing."""
        self.mark(id, "skipped")

    def maybe(self, id: str) -> None:
        """Set a document aside as undecided: it is not shown again, and teaches nothing."""
        self.mark(id, "maybe")

    def mark(
        self,
        id: str,
        verdict: str,
        note: str | None = None,
        *,
        stage: str = STAGES[0],
        reason: str = "",
        final: bool = False,
    ) -> None:
        """Give a document one of `VERDICTS`, in place of this reviewer's earlier one. `final` is an adjudication."""
        with self.together():
            self.mark_many(dict.fromkeys(as_ids([id]), verdict), stage=stage, reason=reason, final=final)
            if note is not None:
                self.note(id, note)

    def mark_many(
        self,
        verdicts: Mapping[str, str],
        *,
        given: bool = False,
        stage: str = STAGES[0],
        reason: str = "",
        final: bool = False,
        reviewer: str | None = None,
    ) -> None:
        """Give several documents their verdicts, all or none. `reviewer` enters them in someone else's name."""
        if unknown := [verdict for verdict in verdicts.values() if verdict not in VERDICTS]:
            raise InputError(f"unknown verdict {unknown[0]!r}. Choose from {', '.join(VERDICTS)}.")
        if stage not in STAGES:
            raise InputError(f"unknown stage {stage!r}. Choose from {', '.join(STAGES)}.")
        limits.check_note(reason)
        name = self.reviewer if reviewer is None else checked_reviewer(reviewer)
        with self.together():
            ids = self._require(verdicts)
            slots = {Slot(id, name, stage, final): it for id, it in zip(ids, verdicts.values(), strict=True)}
            self._record(slots, reason, given)

    def clear(self, id: str, *, stage: str = STAGES[0], final: bool = False) -> None:
        """Make a document undecided again. `undo` brings the verdict back, and the round stays as it is."""
        with self.together():
            self._record({mark.slot: UNDECIDED for mark in self._visible(id, stage, final)})

    def change(
        self,
        id: str,
        verdict: str | None,
        *,
        was: str | None,
        note: str | None = None,
        note_was: str = "",
        key: str | None = None,
        stage: str = STAGES[0],
        reason: str = "",
        final: bool = False,
    ) -> Outcome:
        """Mark, or with None clear, only if `was` is the verdict that stands. Calls that share a `key` count once.

        A note is saved even in a conflict. It is added to a stored note other than `note_was`, which the caller saw.
        """
        with self.together():
            before = self.standing(id, stage=stage, final=final)
            if key and self._log.has_request(key):
                return before
            if note is not None and before.note in ("", note_was):
                self.note(id, note)
            elif note is not None and note not in before.note:
                self.note(id, f"{before.note} | {note}")
            conflict = before.verdict not in (was, verdict)
            if not conflict and verdict is None:
                self.clear(id, stage=stage, final=final)
            elif not conflict and verdict is not None:
                self.mark(id, verdict, stage=stage, reason=reason, final=final)
            if key and not conflict:
                self._log.add_request(key)
            after = self.standing(id, stage=stage, final=final)
            return Outcome(after.verdict, after.note, conflict, after.reason)

    def standing(self, id: str, *, stage: str = STAGES[0], final: bool = False) -> Outcome:
        """The latest verdict on a document that this reviewer may see, and their own note."""
        with self._lock:
            marks, note = self._visible(id, stage, final), self._log.state().notes.get((id, self.reviewer), "")
        return Outcome(marks[-1].verdict, note, reason=marks[-1].reason) if marks else Outcome(None, note)

    def note(self, id: str, text: str, *, reviewer: str | None = None) -> None:
        """Keep a note on a document, marked or not. An empty text removes it."""
        limits.check_note(text)
        with self.together():
            self._log.note(
                self._require([id])[0], self.reviewer if reviewer is None else checked_reviewer(reviewer), text
            )

    def undo(self, id: str | None = None) -> Mark | None:
        """Take back one's own last action, or the last on this document, and return it. What it replaced stands."""
        with self.together():
            before = dict(self._log.state().slots) if self._profile else {}
            if (last := self._log.last(self._actor, id)) is None:
                return None
            sequence, undone = last
            self._log.undo(sequence)
            self._update_history([undone.slot], before)
            state, page = self._log.state(), self._pages.current()
            if not (undone.id in page.scores or self._visible(undone.id, STAGES[0], False)):
                # Going back to the document's round is right only when no later round has a mark.
                stays = state.last_round > undone.round or page.round == undone.round
                scores = {undone.id: 0.0, **(page.scores if stays else {})}
                self._pages.store(StoredPage(page.round if stays else undone.round, scores, page.exact))
            return undone

    def last(self) -> Mark | None:
        """What `undo` would take back."""
        last = self._log.last(self._actor, None)
        return last[1] if last else None

    def marks(self) -> list[Mark]:
        """Every marked document's latest verdict at the first stage, whoever gave it, in the order of reading."""
        with self._lock:
            return list(self._log.state().marks.values())

    def all_marks(self) -> list[Mark]:
        """Every reviewer's marks at every stage, in the order of reading."""
        with self._lock:
            return list(self._log.state().slots.values())

    def notes(self) -> dict[str, str]:
        """This reviewer's notes, by document."""
        return {id: text for (id, reviewer), text in self.all_notes().items() if reviewer == self.reviewer}

    def all_notes(self) -> dict[tuple[str, str], str]:
        """Every note, by document and reviewer."""
        with self._lock:
            return dict(self._log.state().notes)

    def move_marks(self, ids: Mapping[str, str]) -> None:
        """Move marks and notes from old ids to new ones. Where a reviewer marked both, the new id's mark stays."""
        with self.together():
            state = self._log.state()
            used = {slot.id for slot in state.slots} | {id for id, _ in state.notes}
            for old, new in ids.items():
                if old != new and old in used:
                    self._log.move(old, new)
                    used.add(new)

    def settings(self) -> dict[str, Any]:
        """What `configure` has saved with the review."""
        return dict(json.loads(self._log.state().settings))

    def configure(self, **changes: Any) -> None:
        """Save plain JSON values with the review. Other keys stay as they are."""
        self._log.configure(changes)

    def together(self) -> AbstractContextManager[None]:
        """Make the changes in a `with` block all or none. Other writers wait until it ends."""
        return self._log.together()

    @property
    def _actor(self) -> str:
        """Whose actions `undo` takes back. People without a name are told apart by their seats."""
        return self.reviewer or (self._seat and f"\n{self._seat}")

    @property
    def _blind(self) -> bool:
        return self.policy is not None and self.policy.blind

    @property
    def _pages(self) -> Pages:
        return Pages(self._log, self.reviewer, self._profile.user if self._profile else "")

    def _outside(self, corpus: Corpus) -> Collection[str]:
        return self.policy.outside(corpus) if self.policy else ()

    def _visible(self, id: str, stage: str, final: bool) -> list[Mark]:
        marks, own_only = self._log.state().marks_on(id, stage), self._blind and not final
        return [it for it in marks if it.final == final and (it.reviewer == self.reviewer or not own_only)]

    def _require(self, ids: Collection[str]) -> list[str]:
        """Call this in a transaction, so that `forget` either stops a mark or erases it."""
        corpus, listed = self.corpus(), as_ids(list(ids))
        corpus.require(listed)
        outside = self._outside(corpus)
        if foreign := [id for id in listed if id in outside]:
            raise InputError(f"the document {foreign[0]!r} is not part of this review.")
        return listed

    def _record(self, verdicts: Mapping[Slot, str], reason: str = "", given: bool = False) -> None:
        slots = self._log.state().slots
        before = {slot: slots[slot] for slot in verdicts if slot in slots}
        self._log.mark(verdicts, self._actor, reason, given)
        self._update_history(verdicts, before)

    def _update_history(self, changed: Collection[Slot], before: Mapping[Slot, Mark]) -> None:
        """Keep the history of this handle's user in step with their own marks."""
        if self._profile:
            own = [slot for slot in changed if slot.reviewer == self.reviewer]
            was, now = (
                [slot.id for slot in own if slot in marks and marks[slot].verdict == "relevant"]
                for marks in (before, self._log.state().slots)
            )
            self._profile.marked(now, set(was).difference(now))


def checked_reviewer(name: str) -> str:
    """A reviewer's name, which is empty for someone who gave none."""
    if not isinstance(name, str) or not name.isprintable():
        raise InputError(f"a reviewer's name must be one line of text, not {name!r:.60}.")
    return name.strip()


def _verdict(relevant: bool) -> str:
    if relevant not in (True, False):
        raise InputError(f"relevant must be True or False, not {relevant!r}.")
    return "relevant" if relevant else "nonrelevant"
