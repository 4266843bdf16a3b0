"""A simulated user who judges a page a round, and the protocols that say what is then scored."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from esir import limits
from esir.errors import InputError

MOST_ROUNDS = 100
PROTOCOLS = {
    "frozen": "Judged documents keep the ranks at which they were shown and only the rest is ranked anew, "
    "so a gain comes from documents that the user had not seen.",
    "residual": "Judged documents are removed from the run and from the qrels. The task grows harder each round, "
    "so compare a round with no feedback on the same remainder, not with the round before.",
    "classic": "Everything is ranked anew, the judged documents too, "
    "so part of any gain only moves up what the user has already seen.",
    "judge": "A model gives the feedback, and the user sees only the final ranking. Round 0 is without the model, "
    "and round 1 with it.",
    "similar": "There is no query. Up to five of a topic's relevant documents each serve as the one example, "
    "and the others are to be found.",
}


class Ranked(Protocol):
    """Results, such as `Hits`."""

    @property
    def ids(self) -> Sequence[str]:
        """Best first."""


class Session(Protocol):
    """The part of a `Review` that the simulated user drives."""

    def ranking(self, k: int, *, unjudged: bool) -> Ranked:
        """The top k in the light of the judgments so far."""

    def judge_many(self, labels: Mapping[str, bool], /) -> object:
        """Record judgments."""


class FixedRanking(NamedTuple):
    """A session that learns nothing. `simulate_user` itself takes the judged documents out of it."""

    ids: Sequence[str]

    def ranking(self, k: int, *, unjudged: bool) -> Ranked:
        """The same ranking every time."""
        return FixedRanking(self.ids[:k])

    def judge_many(self, labels: Mapping[str, bool], /) -> None:
        """Nothing is recorded."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Plan:
    """How many rounds of how many judgments, how they are scored, and how deep."""

    protocol: str = "frozen"
    rounds: int = 3
    page: int = 10
    depth: int = 1000

    def __post_init__(self) -> None:
        if self.protocol not in PROTOCOLS:
            raise InputError(f"unknown protocol {self.protocol!r}. Choose from {', '.join(PROTOCOLS)}.")
        limits.check_whole("rounds", self.rounds, 0, MOST_ROUNDS)
        limits.check_k(self.page, "page")
        limits.check_k(self.depth, "depth")
        limits.check_k(self.fetched, "depth + rounds × page")

    @property
    def has_user(self) -> bool:
        """Whether a simulated user judges pages."""
        return self.protocol not in ("judge", "similar")

    @property
    def fetched(self) -> int:
        """How deep a ranking must be for the run and for every page, whichever documents a protocol takes out."""
        return self.depth + (self.rounds * self.page if self.has_user else 0)

    @property
    def description(self) -> str:
        """What the protocol does, in a sentence or two."""
        return PROTOCOLS[self.protocol]


@dataclass(frozen=True, slots=True)
class Step:
    """One round of one topic, as the protocol scores it."""

    run: list[str]
    baseline: list[str]
    """The run that the first query would give under the same protocol."""
    judged: Mapping[str, bool]
    """All that was judged before this round's ranking, in order."""


def simulate_user(session: Session, grades: Mapping[str, int], plan: Plan) -> Iterator[Step]:
    """Round 0, which has no feedback, and then each round of feedback. The grades do the judging."""
    judged: dict[str, bool] = {}
    first: list[str] = []
    for round in range(plan.rounds + 1):
        hits = session.ranking(plan.fetched, unjudged=plan.protocol != "classic")
        # A report may hold millions of ids, and a cluster returns a new string for each.
        ranking = list(map(sys.intern, hits.ids))
        first = first if round else ranking
        baseline = _run(first, judged, plan) if plan.protocol == "residual" else first[: plan.depth]
        yield Step(_run(ranking, judged, plan), baseline, dict(judged))
        shown = [id for id in ranking if id not in judged][: plan.page]
        if shown and round < plan.rounds:
            labels = {id: grades.get(id, 0) >= 1 for id in shown}
            session.judge_many(labels)
            judged.update(labels)


def remaining_grades(grades: Mapping[str, int], judged: Mapping[str, bool], protocol: str) -> Mapping[str, int]:
    """The qrels that a round is scored against. Empty once `residual` has removed the last relevant document."""
    if protocol != "residual" or not judged:
        return grades
    left = {id: grade for id, grade in grades.items() if id not in judged}
    return left if any(grade >= 1 for grade in left.values()) else {}


def _run(ranking: Sequence[str], judged: Mapping[str, bool], plan: Plan) -> list[str]:
    if plan.protocol not in ("frozen", "residual"):
        return list(ranking[: plan.depth])
    rest = [id for id in ranking if id not in judged]
    return ([*judged, *rest] if plan.protocol == "frozen" else rest)[: plan.depth]
