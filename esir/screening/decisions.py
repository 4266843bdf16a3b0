"""Making and reading a screening's decisions. `Screening` adds the sources, duplicates and reports."""

from collections.abc import Iterable
from copy import copy
from typing import Self

from esir.errors import InputError
from esir.formats.decisions import ABSTRACT, DECISIONS, FULL_TEXT, verdict_of
from esir.index import Index
from esir.journal import Mark
from esir.records import Document
from esir.references.record import digest
from esir.review import Review
from esir.review.marking import Outcome
from esir.review.standing import Standing, kappa
from esir.screening.policy import MODES, Protocol, ScreeningPolicy
from esir.screening.record_store import RecordStore


class ScreeningDecisions:
    """A review's decisions, as one reviewer makes and sees them. A stage is "abstract" or "full-text"."""

    def __init__(self, index: Index, review: Review) -> None:
        self.index = index
        self.review = review
        self._store = RecordStore(index, review)
        self._policy = review.policy = ScreeningPolicy(self._store)

    @property
    def reviewer(self) -> str:
        """Whose decisions these are. It is empty for someone who gave no name."""
        return self.review.reviewer

    def by(self, reviewer: str = "", *, seat: str = "") -> Self:
        """The same screening for another reviewer. A `seat`, such as a terminal, tells apart people with no name."""
        other = copy(self)
        other.review = self.review.by(self._known_spelling(reviewer), seat=seat)
        return other

    @property
    def protocol(self) -> Protocol:
        """The mode, the criteria and the reasons for exclusion."""
        return self._policy.state().protocol

    def configure(
        self, *, mode: str | None = None, criteria: str | None = None, reasons: Iterable[str] | None = None
    ) -> None:
        """Change parts of the protocol, at any time. Decisions stay as they are."""
        changes: dict[str, object] = {}
        if mode is not None:
            if str(mode).lower() not in MODES:
                raise InputError(f"unknown mode {mode!r}. Choose from {', '.join(MODES)}.")
            changes["mode"] = mode.lower()
        if reasons is not None:
            lines = reasons.splitlines() if isinstance(reasons, str) else reasons
            changes["reasons"] = listed = list(dict.fromkeys(" ".join(line.split()) for line in lines if line.strip()))
            if not listed:
                raise InputError("give at least one reason for exclusion.")
        with self.review.together():
            if criteria is not None and criteria != self.review.query.text:
                self.review.revise(criteria)
                self.review.end_lease()
            if changes:
                self.review.configure(**changes)

    def next(self, stage: str = ABSTRACT, *, prefer: str | None = None) -> Document | None:
        """The record for this reviewer to read, or `prefer` if that is theirs to read. None when there is no more."""
        state = self._policy.state()
        if stage == ABSTRACT:
            return self.review.lease(prefer=prefer)
        begun = state.at(stage)
        included = (id for id, standing in state.at(ABSTRACT).items() if standing.status == "included")
        reports = {id: begun.get(id, Standing()).seen_by(self.reviewer) for id in included}
        due = sorted((id for id, it in reports.items() if not it.marks), key=lambda id: reports[id].status != "waiting")
        id = self.review.lease_one_of(due, prefer=prefer)
        return None if id is None else self.index.get(id)

    def decide(
        self,
        id: str,
        decision: str | None,
        *,
        stage: str = ABSTRACT,
        reason: str | int = "",
        note: str | None = None,
        final: bool = False,
        opened: bool = False,
    ) -> None:
        """Decide included, excluded, maybe or not_retrieved, or with None take the decision away.

        An exclusion takes a `reason`, by its number or wording, and a full text's needs one. Say `opened` if the
        record was looked up and not served, as it is then no evidence for stopping. `final` adjudicates.
        """
        with self.review.together():
            was = self.review.standing(id, stage=stage, final=final).verdict
            self.change(id, decision, was=was, stage=stage, reason=reason, final=final, opened=opened)
            if note is not None:
                self.review.note(id, note)

    def change(
        self,
        id: str,
        decision: str | None,
        *,
        was: str | None,
        note: str | None = None,
        note_was: str = "",
        key: str | None = None,
        stage: str = ABSTRACT,
        reason: str | int = "",
        final: bool = False,
        opened: bool = False,
    ) -> Outcome:
        """Like `decide`, but only if the verdict is still `was`. See `Review.change`."""
        verdict = None if decision is None else _verdict(decision, stage)
        with self.review.together():
            state = self._policy.state()
            unread = id not in state.at(stage)
            if state.protocol.mode == "dual" and not self.reviewer:
                raise InputError("each record of this review is read by two people, so give your name as the reviewer.")
            if reason != "" and verdict != "nonrelevant":
                raise InputError("only an exclusion takes a reason.")
            if stage == FULL_TEXT and verdict and self.standing(id).status != "included":
                raise InputError("only a record that is included by its title and abstract goes on to its full text.")
            if stage == FULL_TEXT and verdict == "nonrelevant" and reason == "":
                raise InputError(f"excluding a full text takes a reason: {state.protocol.numbered_reasons}.")
            if stage == ABSTRACT and verdict and unread and opened != state.was_opened(id):
                self.review.configure(opened=sorted(state.opened ^ {digest(id)}))
            wording = "" if reason == "" else state.protocol.reason(reason)
            return self.review.change(
                id, verdict, was=was, note=note, note_was=note_was, key=key, stage=stage, reason=wording, final=final
            )

    def adjudicate(
        self, id: str, decision: str | None, *, stage: str = ABSTRACT, reason: str | int = "", note: str | None = None
    ) -> None:
        """Give the decision that counts, whatever the reviewers said. Theirs are kept, and kappa goes by them."""
        self.decide(id, decision, stage=stage, reason=reason, note=note, final=True)

    def undo(self) -> Mark | None:
        """Take back this reviewer's own last decision or correction, and return it."""
        return self.review.undo()

    def last(self) -> Mark | None:
        """What `undo` would take back."""
        return self.review.last()

    def standing(self, id: str, stage: str = ABSTRACT) -> Standing:
        """Where a record stands, with the marks that this reviewer may see."""
        state = self._policy.state()
        if id not in state.inventory.arrived:
            self._store.record(id)
        return state.at(stage).get(id, Standing()).seen_by(self.reviewer)

    def standings(self, stage: str = ABSTRACT) -> dict[str, Standing]:
        """The same for every record that has a mark, in the order of their first reading."""
        return {id: standing.seen_by(self.reviewer) for id, standing in self._policy.state().at(stage).items()}

    def conflicts(self, stage: str = ABSTRACT) -> list[str]:
        """The records on which reviewers disagree, until they agree or someone adjudicates."""
        return [id for id, standing in self._policy.state().at(stage).items() if standing.status == "conflict"]

    def maybes(self, stage: str = ABSTRACT) -> list[str]:
        """The records that are set aside as maybe, for all that this reviewer may know."""
        return [
            id
            for id, it in self.standings(stage).items()
            if it.status == "maybe" or (it.status == "waiting" and any(mark.verdict == "maybe" for mark in it.marks))
        ]

    def kappa(self, stage: str = ABSTRACT) -> float | None:
        """Cohen's kappa over the records that two people read. None if there are none, or all got one decision."""
        return kappa(self._policy.state().at(stage).values())

    def notes(self, id: str) -> dict[str, str]:
        """The notes on a record that this reviewer may see, by who wrote them."""
        return self._visible_notes().get(id, {})

    def _visible_notes(self) -> dict[str, dict[str, str]]:
        state, notes = self._policy.state(), dict[str, dict[str, str]]()
        first, second = state.at(ABSTRACT), state.at(FULL_TEXT)
        for (id, reviewer), text in self.review.all_notes().items():
            undecided = id not in first or "waiting" in (first[id].status, second.get(id, Standing()).status)
            if reviewer == self.reviewer or not (undecided and state.protocol.mode == "dual"):
                notes.setdefault(id, {})[reviewer] = text
        return notes

    def _known_spelling(self, reviewer: str) -> str:
        """Ann and ann are one person, who must not count as both readers of a record."""
        if not (isinstance(reviewer, str) and reviewer):
            return reviewer
        names = {mark.reviewer for mark in self.review.all_marks()}
        return min((name for name in names if name.casefold() == reviewer.strip().casefold()), default=reviewer)


def _verdict(decision: str, stage: str) -> str:
    if not (verdict := verdict_of(str(decision))):
        raise InputError(f"unknown decision {decision!r}. Choose from {', '.join(DECISIONS.values())}.")
    if verdict == "not_retrieved" and stage != FULL_TEXT:
        raise InputError("only a full text can be marked as not retrieved.")
    return verdict
