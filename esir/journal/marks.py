"""Marks, and the state of a review that its log of marks adds up to."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import NamedTuple

from esir.records import Query, Scope

VERDICTS = ("relevant", "nonrelevant", "maybe", "skipped", "not_retrieved")
UNDECIDED = "undecided"
"""The verdict of a log entry that clears a mark."""
STAGES = ("abstract", "full-text")
LABELS = {"relevant": True, "nonrelevant": False}


class Slot(NamedTuple):
    """A new mark replaces the one in its slot."""

    id: str
    reviewer: str
    stage: str
    final: bool


@dataclass(frozen=True, slots=True)
class Mark:
    """One reviewer's verdict on a document at one stage."""

    id: str
    verdict: str
    note: str
    round: int
    time: datetime
    """When the document was first read."""
    given: bool
    """The verdict was known beforehand, and was not reached by reading the ranking."""
    reviewer: str = ""
    stage: str = STAGES[0]
    reason: str = ""
    final: bool = False
    """An adjudication, kept apart from the same person's own reading."""
    decided: datetime | None = None
    """When the verdict was last changed."""

    @property
    def slot(self) -> Slot:
        """The place that this mark fills."""
        return Slot(self.id, self.reviewer, self.stage, self.final)


@dataclass(slots=True)
class State:
    """A review as of one revision."""

    revision: int
    query: Query
    scope: Scope
    settings: str
    notes: dict[tuple[str, str], str]
    """By document and reviewer."""
    steering: dict[str, tuple[str, float | None]]
    scores: dict[str, float]
    """A model's, in the order of judging."""
    slots: dict[Slot, Mark] = field(default_factory=dict)
    """Every current mark, in the order of reading."""
    marks: dict[str, Mark] = field(default_factory=dict)
    """Each document's latest mark at the first stage, in the order of reading."""
    labels: dict[str, bool] = field(default_factory=dict)
    """Those of `marks` that a strategy learns from, in the order of deciding."""
    last_round: int = -1
    _slots_of: dict[str, list[Slot]] = field(default_factory=dict)

    def marks_on(self, id: str, stage: str) -> list[Mark]:
        """Everyone's marks on a document at one stage, the latest last."""
        return [self.slots[slot] for slot in self._slots_of.get(id, ()) if slot.stage == stage]

    def apply(self, mark: Mark) -> None:
        """Take in a log entry. A changed verdict keeps its place and time, as the document was read then."""
        slot, slots = mark.slot, self._slots_of.setdefault(mark.id, [])
        if not mark.given:
            self.last_round = max(self.last_round, mark.round)
        if earlier := self.slots.get(slot):
            slots.remove(slot)
            if earlier.verdict == "skipped" or mark.verdict == UNDECIDED:
                del self.slots[slot]
            else:
                mark = replace(mark, time=earlier.time, given=earlier.given)
        if mark.verdict != UNDECIDED:
            slots.append(slot)
            self.slots[slot] = mark
        if mark.stage == STAGES[0]:
            self._update_latest(mark.id)

    def set_note(self, id: str, reviewer: str, text: str) -> None:
        """Take in a note. An empty one removes it."""
        self.notes.pop((id, reviewer), None)
        if text:
            self.notes[id, reviewer] = text
        for slot in self._slots_of.get(id, ()):
            if slot.reviewer == reviewer:
                self.slots[slot] = replace(self.slots[slot], note=text)
        if id in self.marks:
            self.marks[id] = self.slots[self.marks[id].slot]

    def _update_latest(self, id: str) -> None:
        marks = self.marks_on(id, STAGES[0])
        if id in self.marks and (not marks or self.marks[id].verdict == "skipped"):
            del self.marks[id]
        if marks:
            self.marks[id] = marks[-1]
        if marks and marks[-1].verdict in LABELS:
            self.labels[id] = LABELS[marks[-1].verdict]
        else:
            self.labels.pop(id, None)
