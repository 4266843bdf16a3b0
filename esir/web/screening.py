"""The routes of the screening view."""

from dataclasses import asdict

from fastapi import APIRouter

from esir.web import cards
from esir.web.desk import Json, TheDesk
from esir.web.reviews import Named
from esir.web.shared_review import Change, SharedReview

router = APIRouter(prefix="/screening")


class Decision(Named, Change):
    """A decision, or with no verdict its undoing, from one browser's `seat`. `own` is that tab's decision before."""

    seat: str = ""
    own: str | None = None


@router.get("")
def current(desk: TheDesk, review: str, seat: str = "", own: str | None = None) -> Json:
    """The record to screen."""
    return _state(desk.review(review), seat, own)


@router.post("/decide")
def decide(desk: TheDesk, decision: Decision) -> Json:
    """Save a decision and answer with the next record, or undo one and answer with its record."""
    shared = desk.review(decision.review)
    outcome = shared.apply(decision)
    own = decision.id if decision.verdict and not outcome.conflict else decision.own
    return {**asdict(outcome), **_state(shared, decision.seat, own, None if decision.verdict else decision.id)}


@router.get("/status")
def status(desk: TheDesk, review: str, recall: float) -> Json:
    """The stopping advice, the recall curve and the PRISMA counts."""
    screening = desk.review(review).screening
    advice = screening.advice(recall=recall, confidence=desk.rule.confidence)
    return {
        "advice": {"stop": advice.stop, "message": advice.message},
        "curve": screening.curve(),
        "prisma": screening.prisma().rows(),
    }


def _state(shared: SharedReview, seat: str, own: str | None, prefer: str | None = None) -> Json:
    review = shared.review
    record, corpus = shared.record_for(seat, prefer=prefer), review.corpus()
    state: Json = {"record": None, "last": None, "progress": asdict(review.progress())}
    if record is not None:
        shown = cards.whole(corpus.analyzer, record, cards.marked_terms(review.query))
        state["record"] = {**shown, "verdict": None, "note": review.notes().get(record.id, "")}
    screened = [mark for mark in reversed(review.marks()) if not mark.given]
    if screened:
        last = next((mark for mark in screened if mark.id == own), screened[0])
        name = cards.names_of(shared.screening.index, [last.id])[last.id]
        state["last"] = {"id": last.id, "name": name, "verdict": last.verdict}
    return state
