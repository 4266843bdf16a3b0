"""The routes by which people screen: the next record, decisions, undo, and the lists of what was decided."""

from dataclasses import asdict
from functools import partial
from typing import Annotated, Literal

from fastapi import APIRouter, Query
from pydantic import Field

from esir.formats.decisions import DECISIONS
from esir.records import Document
from esir.screening import Screening, Standing
from esir.web import cards
from esir.web.requests import Json, OptionalText, RequestModel, Verdict, VerdictChange
from esir.web.state import ServerState, State

router = APIRouter(prefix="/screening")


class ForScreening(RequestModel):
    """Who asks, and at which stage of which review. A `seat` is one browser."""

    review: str
    reviewer: str = ""
    seat: str = ""
    stage: Literal["abstract", "full-text"] = "abstract"

    def screening(self, state: ServerState) -> Screening:
        """The screening as this reviewer sees it."""
        return state.screening(self.review).by(self.reviewer, seat=self.seat)


class CurrentRecord(ForScreening):
    """The record on the sender's screen, which stays there for as long as it is theirs to decide."""

    reading: OptionalText = None


class Decision(ForScreening, VerdictChange):
    """A decision. A `final` one settles a conflict."""

    reason: str = ""
    final: bool = False


class ById(ForScreening):
    """A request about one record or source."""

    id: str


class UndoRequest(ById):
    """The action that the sender saw as their last."""

    was: str


class RecallTarget(ForScreening):
    """The recall that the stopping advice aims for."""

    recall: float


class ListRequest(ForScreening):
    """How many records to list, and with which verdict."""

    count: Annotated[int, Field(ge=1)]
    verdict: Verdict | None = None


class RecordSearch(ForScreening):
    """A title, or words of one, a DOI or a PMID."""

    text: str


class ProtocolChange(ForScreening):
    """The parts of the protocol to change."""

    criteria: str | None = None
    mode: Literal["shared", "dual"] | None = None
    reasons: list[str] | None = None


@router.get("")
def current(state: State, asked: Annotated[CurrentRecord, Query()]) -> Json:
    """The record to screen."""
    return _view(asked.screening(state), asked.stage, prefer=asked.reading)


@router.post("/decide")
def decide(state: State, decision: Decision) -> Json:
    """Save a decision, and answer with the next record."""
    screening = decision.screening(state)
    return {**_apply(screening, decision), **_view(screening, decision.stage)}


@router.post("/correct")
def correct(state: State, decision: Decision) -> Json:
    """Save a decision on a listed record, and answer with where that record stands."""
    screening = decision.screening(state)
    return {**_apply(screening, decision, opened=True), "standing": _standing(screening, decision.id, decision.stage)}


@router.post("/undo")
def undo(state: State, asked: UndoRequest) -> Json:
    """Take back the sender's last action if it is still the one that they saw, and answer with its record."""
    screening = asked.screening(state)
    with screening.review.together():
        last = screening.last()
        seen = last is not None and (last.id, last.verdict) == (asked.id, asked.was)
        if seen:
            screening.undo()
    return {"undone": seen, **_view(screening, asked.stage, prefer=asked.id)}


@router.get("/status")
def status(state: State, asked: Annotated[RecallTarget, Query()]) -> Json:
    """The stopping advice, the recall curve and the PRISMA counts."""
    screening = asked.screening(state)
    advice, prisma = screening.advice(recall=asked.recall, confidence=state.rule.confidence), screening.prisma()
    return {
        "advice": {"stop": advice.stop, "message": advice.message},
        "curve": screening.curve(),
        "prisma": prisma.rows(),
        "counts": asdict(prisma),
    }


@router.get("/why")
def why(state: State, asked: Annotated[ById, Query()]) -> list[Json]:
    """The parts of a record's score."""
    return cards.reasons(asked.screening(state).review.why(asked.id))


@router.get("/decisions")
def decisions(state: State, asked: Annotated[ListRequest, Query()]) -> Json:
    """The records with a decision that the sender may see, the last read first."""
    screening = asked.screening(state)
    ids = [
        id
        for id, standing in reversed(screening.standings(asked.stage).items())
        if standing.marks and _has_verdict(standing, asked.verdict)
    ]
    return {"items": _items(screening, ids[: asked.count], asked.stage), "total": len(ids)}


@router.get("/conflicts")
def conflicts(state: State, asked: Annotated[ListRequest, Query()]) -> Json:
    """The records on which reviewers differ, and how well they agree overall."""
    screening = asked.screening(state)
    ids = screening.conflicts(asked.stage)
    items = _items(screening, ids[: asked.count], asked.stage, final=True)
    return {"items": items, "total": len(ids), "kappa": screening.kappa(asked.stage)}


@router.get("/find")
def find(state: State, asked: Annotated[RecordSearch, Query()]) -> Json:
    """Records by title, DOI or PMID."""
    screening = asked.screening(state)
    ids = [document.id for document in screening.search(asked.text)]
    return {"items": _items(screening, ids, asked.stage), "total": len(ids)}


@router.post("/protocol")
def configure(state: State, change: ProtocolChange) -> Json:
    """Change the criteria, the mode or the reasons for exclusion."""
    change.screening(state).configure(**change.model_dump(include={"criteria", "mode", "reasons"}, exclude_none=True))
    return {}


def _apply(screening: Screening, decision: Decision, opened: bool = False) -> Json:
    change = partial(screening.change, reason=decision.reason, opened=opened)
    return asdict(decision.apply(screening.review, change, stage=decision.stage, final=decision.final))


def _view(screening: Screening, stage: str, prefer: str | None = None) -> Json:
    review, protocol, last = screening.review, screening.protocol, screening.last()
    needs_name = protocol.mode == "dual" and not screening.reviewer
    document = None if needs_name else screening.next(stage, prefer=prefer)
    return {
        "review": {"id": review.id, "name": review.name},
        "protocol": asdict(protocol),
        "needs_name": needs_name,
        "record": document and _record(screening, document, stage),
        "last": last and {**asdict(last), "name": cards.names_of(screening.index, [last.id])[last.id]},
    }


def _record(screening: Screening, document: Document, stage: str) -> Json:
    own = screening.review.standing(document.id, stage=stage)
    return {**cards.record(screening, document), "verdict": own.verdict, "note": own.note}


def _has_verdict(standing: Standing, verdict: str | None) -> bool:
    """A record that is not settled yet is listed under each verdict that it has."""
    if verdict is None or standing.status in DECISIONS.values():
        return verdict is None or standing.status == DECISIONS.get(verdict)
    return any(mark.verdict == verdict for mark in standing.marks)


def _standing(screening: Screening, id: str, stage: str) -> Json:
    notes = {name: note for name, note in screening.notes(id).items() if name != screening.reviewer}
    return {**asdict(screening.standing(id, stage)), "notes": notes}


def _items(screening: Screening, ids: list[str], stage: str, final: bool = False) -> list[Json]:
    """Records for a list. An adjudicated one is changed by another adjudication, since no reading could move it."""
    found, items = screening.review.corpus().documents(ids), []
    for id in filter(found.__contains__, ids):
        is_final = final or screening.standing(id, stage).ruling is not None
        own, standing = screening.review.standing(id, stage=stage, final=is_final), _standing(screening, id, stage)
        items.append({**cards.citation_of(found[id]), **asdict(own), "final": is_final, "standing": standing})
    return items
