"""A screening's protocol, and the standings that follow from it and from the marks."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from math import inf

from esir.corpus import Corpus
from esir.errors import InputError
from esir.formats.decisions import ABSTRACT, FULL_TEXT, STAGES
from esir.journal import Mark
from esir.references.record import digest
from esir.review.standing import READINGS, Standing
from esir.screening.record_store import Inventory, RecordStore

MODES = tuple(READINGS)
REASONS = (
    "Wrong population",
    "Wrong intervention",
    "Wrong comparator",
    "Wrong outcome",
    "Wrong study design",
    "Wrong setting",
    "Wrong publication type",
    "Wrong language",
    "Other",
)
_LABELS = {"included": True, "excluded": False, "relevant": True, "nonrelevant": False}


@dataclass(frozen=True, slots=True)
class Protocol:
    """How a team screens."""

    mode: str
    """shared: each record is read once. dual: twice, by two people who do not see each other's decisions."""
    criteria: str
    reasons: tuple[str, ...]
    """Why a record may be excluded, numbered from 1."""

    def reason(self, given: str | int) -> str:
        """The reason with this number or wording."""
        text = str(given).strip()
        for number, reason in enumerate(self.reasons, 1):
            if text.casefold() in (str(number), reason.casefold()):
                return reason
        raise InputError(f"{text[:60]!r} is not one of the reasons: {self.numbered_reasons}.")

    @property
    def numbered_reasons(self) -> str:
        """The reasons on one line."""
        return ", ".join(f"{number} {reason}" for number, reason in enumerate(self.reasons, 1))


@dataclass(frozen=True, slots=True)
class ReviewState:
    """The protocol and every record's standing, as of one revision of the marks and one of the index."""

    revision: int
    inventory: Inventory
    protocol: Protocol
    standings: dict[str, dict[str, Standing]]
    """For each stage, the records that have a mark, in the order of their first reading."""
    skipped: Sequence[Mark]
    opened: frozenset[str]
    """A digest for each record that someone looked up and decided on, before the ranking came to it."""

    def was_opened(self, id: str) -> bool:
        """Whether this is such a record."""
        return bool(self.opened) and digest(id) in self.opened

    def at(self, stage: str) -> dict[str, Standing]:
        """One stage's standings."""
        if stage not in STAGES:
            raise InputError(f"unknown stage {stage!r}. Choose from {', '.join(STAGES)}.")
        return self.standings[stage]


class ScreeningPolicy:
    """A review's `Policy`. All who work on the review in one process share it, and so its cached state."""

    def __init__(self, store: RecordStore) -> None:
        self.store = store
        self._state: ReviewState | None = None

    def state(self, corpus: Corpus | None = None) -> ReviewState:
        """The standings as they are now."""
        state, inventory, revision = self._state, self.store.inventory(corpus), self.store.review.revision
        if state is None or state.revision != revision or state.inventory is not inventory:
            state = self._state = self._build_state(revision, inventory, state)
        return state

    @property
    def blind(self) -> bool:
        """Whether the reviewers work apart."""
        return self.store.review.settings().get("mode") == "dual"

    def outside(self, corpus: Corpus) -> Collection[str]:
        """The records of the index's other reviews."""
        return self.store.inventory(corpus).outside

    def view(self, corpus: Corpus, reviewer: str) -> tuple[Mapping[str, bool], Collection[str], Sequence[str]]:
        """The labels to learn from, what this reviewer need not read, and what to show them first."""
        state = self.state(corpus)
        standings, labels, waiting = state.at(ABSTRACT), {}, []
        for id, standing in standings.items():
            outcome = standing.status
            if outcome == "waiting" and standing.marks[0].reviewer == reviewer:
                outcome = standing.marks[0].verdict
            elif outcome == "waiting":
                waiting.append(id)
            if outcome in _LABELS:
                labels[id] = _LABELS[outcome]
        shared = state.protocol.mode == "shared"
        skipped = {mark.id for mark in state.skipped if shared or mark.reviewer == reviewer}
        return labels, (standings.keys() - waiting) | skipped, [*waiting, *_late_arrivals(state)]

    def _build_state(self, revision: int, inventory: Inventory, earlier: ReviewState | None) -> ReviewState:
        review = self.store.review
        settings = review.settings()
        protocol = Protocol(settings.get("mode", MODES[0]), review.query.text, tuple(settings.get("reasons", REASONS)))
        marks: dict[str, dict[str, tuple[Mark, ...]]] = {stage: {} for stage in STAGES}
        skipped = []
        for mark in review.all_marks():
            if mark.verdict == "skipped":
                skipped.append(mark)
            elif mark.id in inventory.arrived:
                marks[mark.stage][mark.id] = (*marks[mark.stage].get(mark.id, ()), mark)

        def standings(stage: str) -> dict[str, Standing]:
            # One decision changes one standing, so the others are kept.
            kept = earlier.at(stage) if earlier and earlier.protocol == protocol else {}
            readings = READINGS[protocol.mode]
            return {
                id: kept[id] if id in kept and kept[id].marks == own else Standing.of(own, readings, protocol.reasons)
                for id, own in marks[stage].items()
            }

        first = standings(ABSTRACT)
        second = {id: it for id, it in standings(FULL_TEXT).items() if id in first and first[id].status == "included"}
        opened = frozenset(settings.get("opened", ()))
        return ReviewState(revision, inventory, protocol, {ABSTRACT: first, FULL_TEXT: second}, skipped, opened)


def _late_arrivals(state: ReviewState) -> list[str]:
    """A few records that came late, as after a split, hold up the advice to stop until they are read."""
    standings, newest = state.at(ABSTRACT), state.inventory.newest
    began = next((it.marks[0].time.timestamp() for it in standings.values() if not it.marks[0].given), inf)
    late = [id for id in newest if state.inventory.arrived[id] > began]
    return [id for id in late if id not in standings] if len(late) < len(newest) else []
