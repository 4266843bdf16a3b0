"""How far a review has come."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Progress:
    """Counts of verdicts, and the number of documents under review."""

    round: int
    relevant: int
    nonrelevant: int
    maybe: int
    skipped: int
    documents: int

    @property
    def judged(self) -> int:
        """Documents marked relevant or not."""
        return self.relevant + self.nonrelevant

    def __str__(self) -> str:
        undecided = "".join(f", {n:,} {what}" for n, what in ((self.maybe, "maybe"), (self.skipped, "skipped")) if n)
        return f"{self.relevant:,} relevant, {self.nonrelevant:,} not{undecided}, of {self.documents:,} documents"
