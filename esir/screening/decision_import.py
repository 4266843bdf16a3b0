"""Importing decisions and notes from files. One that differs from the review's is reported, and overrules nothing."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from esir.formats.decisions import DECISIONS, Vote
from esir.journal.marks import Slot
from esir.records.table import counted, printable
from esir.references.record import Source
from esir.screening.policy import ScreeningPolicy
from esir.screening.reference_files import Reference

_LEAST_TO_MOST_INCLUSIVE = ("nonrelevant", "not_retrieved", "maybe", "relevant")
_LISTED = 10


@dataclass(frozen=True, slots=True)
class Difference:
    """A record on which a file and the review disagree."""

    id: str
    title: str
    file: str
    theirs: str
    ours: str
    kept: bool
    """Both decisions are kept, as two people's. Otherwise the review's stands."""

    def __str__(self) -> str:
        outcome = f"stays {self.ours}"
        if self.kept:
            outcome = f"beside a colleague's {self.ours}" if "maybe" in (self.ours, self.theirs) else "in conflict"
        return f"{printable(self.title, 70)} ({self.id}): {self.theirs} in {printable(self.file)}, {outcome}"


def listed(differences: Sequence[Difference]) -> str:
    """Their number, and the first few on a line each."""
    more = [f"and {len(differences) - _LISTED:,} more"] if len(differences) > _LISTED else []
    return "\n  ".join([f"{counted(len(differences), 'decision')}:", *map(str, differences[:_LISTED]), *more])


@dataclass(frozen=True, slots=True)
class _Decision:
    verdict: str
    reason: str
    from_file: bool
    source: Source | None = None
    """The file, if it is one of those being read."""


class DecisionImport:
    """Works out what files would change. `places` are the `Source.place` of each file that the review had before."""

    def __init__(self, policy: ScreeningPolicy, reviewer: str, places: Collection[str] = ()) -> None:
        self.votes: dict[Slot, _Decision] = {}
        self.notes: dict[str, str] = {}
        self.differences: list[Difference] = []
        self._review, self._reviewer, self._places = policy.store.review, reviewer, places
        self._reasons = {reason.casefold(): reason for reason in policy.state().protocol.reasons}
        self._held: defaultdict[tuple[str, str], dict[Slot, _Decision]] = defaultdict(dict)
        self._names = {reviewer.casefold(): reviewer}
        for mark in self._review.all_marks():
            self._names.setdefault(mark.reviewer.casefold(), mark.reviewer)
            if mark.verdict != "skipped":
                untouched = mark.given and mark.decided == mark.time
                self._held[mark.id, mark.stage][mark.slot] = _Decision(mark.verdict, mark.reason, untouched)
        self._noted: defaultdict[str, dict[str, str]] = defaultdict(dict)
        for (id, name), text in self._review.all_notes().items():
            self._noted[id][name] = text

    def read(self, rows: Sequence[tuple[str, Reference]]) -> None:
        """Take in references, each with its record's id."""
        files: defaultdict[Source, list[tuple[str, Reference, Vote]]] = defaultdict(list)
        for id, reference in rows:
            files[reference.source] += [(id, reference, vote) for vote in reference.votes]
            self._note(id, reference.note)
        for source, votes in files.items():
            # Two files that name no reviewer and disagree come from two people. The second file's name stands for one.
            from_colleague = source.place not in self._places and any(self._disputes(id, vote) for id, _, vote in votes)
            for id, reference, vote in votes:
                self._vote(id, reference, vote, from_colleague)

    def save(self) -> None:
        """Enter the decisions as given, and the notes."""
        batches: defaultdict[tuple[str, str, bool, str], dict[str, str]] = defaultdict(dict)
        for slot, held in self.votes.items():
            batches[slot.reviewer, slot.stage, slot.final, held.reason][slot.id] = held.verdict
        for (reviewer, stage, final, reason), verdicts in batches.items():
            self._review.mark_many(verdicts, given=True, stage=stage, reason=reason, final=final, reviewer=reviewer)
        for id, text in self.notes.items():
            self._review.note(id, text, reviewer=self._reviewer)

    def _disputes(self, id: str, vote: Vote) -> bool:
        held = self._held[id, vote.stage].get(Slot(id, self._reviewer, vote.stage, False))
        return bool(held and held.from_file and held.verdict != vote.verdict and not (vote.reviewer or vote.summary))

    def _vote(self, id: str, reference: Reference, vote: Vote, from_colleague: bool) -> None:
        marks, source = self._held[id, vote.stage], reference.source
        name = self._names.setdefault(vote.reviewer.casefold(), vote.reviewer) if vote.reviewer else self._reviewer
        slot, as_file = Slot(id, name, vote.stage, vote.final), Slot(id, source.name, vote.stage, False)
        own, anonymous = marks.get(slot), not (vote.reviewer or vote.final)
        if anonymous and own and own.from_file and own.source != source and (from_colleague or as_file in marks):
            slot, own = as_file, marks.get(as_file)
        rulings = [held.verdict for other, held in marks.items() if other.final]
        verdicts = rulings or sorted((held.verdict for held in marks.values()), key="maybe".__eq__)
        if vote.summary or (anonymous and not name and marks and not own and slot != as_file):
            # This is the record's overall outcome, not one reviewer's decision, so it is only compared.
            if verdicts and vote.verdict not in verdicts:
                self._differs(id, reference, vote, verdicts[0], kept=False)
            return
        if own and own.verdict == vote.verdict:
            return
        if own and own.source == source:
            # Copies of one paper in one file. An inclusion must not be lost to an exclusion.
            inclusive, other = sorted((own.verdict, vote.verdict), key=_LEAST_TO_MOST_INCLUSIVE.index, reverse=True)
            self._differs(id, reference, vote._replace(verdict=other), inclusive, kept=False)
            if inclusive == own.verdict:
                return
        elif own:
            self._differs(id, reference, vote, own.verdict, kept=False)
            return
        elif (others := [it for it in verdicts if it != vote.verdict]) and (rulings or not vote.final):
            self._differs(id, reference, vote, others[0], kept=not rulings)
            if vote.final:
                return
        reason = self._reasons.get(vote.reason.casefold(), vote.reason) if vote.verdict == "nonrelevant" else ""
        marks[slot] = self.votes[slot] = _Decision(vote.verdict, reason, True, source)

    def _differs(self, id: str, reference: Reference, vote: Vote, ours: str, kept: bool) -> None:
        title, file = reference.document.title, reference.source.name
        self.differences.append(Difference(id, title, file, DECISIONS[vote.verdict], DECISIONS[ours], kept))

    def _note(self, id: str, text: str) -> None:
        """A file's note is added to the review's, unless the review has its words already."""
        notes, own = self._noted[id], self._noted[id].get(self._reviewer, "")
        for name, note in notes.items():
            if name != self._reviewer:
                text = text.replace(f"{name}: {note}", "").strip(" |")
        text = text.removeprefix(f"{self._reviewer}: ") if self._reviewer else text
        if text and not any(_spaced(text) in _spaced(note) for note in notes.values()):
            self.notes[id] = notes[self._reviewer] = text if _spaced(own) in _spaced(text) else f"{own} | {text}"


def _spaced(text: str) -> str:
    return " ".join(text.split())
