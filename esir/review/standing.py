"""What a record's marks add up to, and how well two reviewers agree."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from more_itertools import map_reduce

from esir.formats.decisions import ABSTRACT, DECISIONS
from esir.journal import Mark

READINGS = {"shared": 1, "dual": 2}
"""How many people read a record in each mode."""


@dataclass(frozen=True, slots=True)
class Standing:
    """Where a record stands at one stage."""

    status: str = "unscreened"
    """unscreened, waiting (for its second reading), included, excluded, maybe, conflict or not_retrieved."""
    reason: str = ""
    """Why it is excluded."""
    marks: tuple[Mark, ...] = ()

    @classmethod
    def of(cls, marks: Sequence[Mark], readings: int = 1, reasons: Sequence[str] = ()) -> "Standing":
        """From everyone's marks, of which a record needs as many as `readings`. The latest adjudication overrules them.

        Where reviewers exclude for different reasons, the one that comes first in `reasons` counts.
        """
        if not marks:
            return cls()
        ruling = _ruling(marks)
        definite = [mark for mark in ([ruling] if ruling else marks) if mark.verdict != "maybe"]
        if len({mark.verdict for mark in definite}) > 1:
            status = "conflict"
        elif definite and (ruling or len(definite) >= readings or definite[0].verdict == "not_retrieved"):
            status = DECISIONS[definite[0].verdict]
        else:
            status = "maybe" if ruling or len(marks) >= readings else "waiting"
        given = [mark.reason for mark in definite if mark.reason and status == "excluded"]
        reason = min(given, key=lambda it: reasons.index(it) if it in reasons else len(reasons), default="")
        return cls(status, reason, tuple(marks))

    @property
    def readings(self) -> list[Mark]:
        """The reviewers' own marks."""
        return [mark for mark in self.marks if not mark.final]

    @property
    def ruling(self) -> Mark | None:
        """The adjudication that counts, if there is one."""
        return _ruling(self.marks)

    def seen_by(self, reviewer: str) -> "Standing":
        """Nobody sees a colleague's decision on a record that still waits for its second reading."""
        if self.status != "waiting":
            return self
        return Standing(self.status, marks=tuple(mark for mark in self.marks if mark.reviewer == reviewer))


def _ruling(marks: Iterable[Mark]) -> Mark | None:
    return max((mark for mark in marks if mark.final), key=lambda it: it.decided or it.time, default=None)


def settled_labels(marks: Iterable[Mark], mode: str) -> dict[str, bool]:
    """Whether each record that is settled by its title and abstract is included, in a review of this mode."""
    by_record = map_reduce((it for it in marks if it.stage == ABSTRACT and it.verdict != "skipped"), lambda it: it.id)
    statuses = {id: Standing.of(own, READINGS[mode]).status for id, own in by_record.items()}
    return {id: status == "included" for id, status in statuses.items() if status in ("included", "excluded")}


def kappa(standings: Iterable[Standing]) -> float | None:
    """Cohen's kappa over the first two readings of each record, before adjudication. None where it is undefined."""
    twice = (it.readings[:2] for it in standings if len(it.marks) > 1)
    pairs = [sorted((mark.reviewer, mark.verdict) for mark in marks) for marks in twice if len(marks) == 2]
    first, second = (Counter(pair[side][1] for pair in pairs) for side in (0, 1))
    agreed = sum(one == other for (_, one), (_, other) in pairs)
    by_chance = sum(first[verdict] * second[verdict] for verdict in first)
    most = len(pairs) ** 2
    return (agreed * len(pairs) - by_chance) / (most - by_chance) if by_chance < most else None
