"""The routes that list, start and delete reviews, and that read and change their marks."""

from dataclasses import asdict
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel

from esir.errors import InputError
from esir.strategies.cal import Cal, Fastread
from esir.web import cards
from esir.web.desk import Json, Start, TheDesk
from esir.web.shared_review import Change, Verdict

router = APIRouter()


class Named(BaseModel):
    """A request about one review. Names travel in bodies and parameters, since they may hold any character."""

    review: str


class NewReview(Named):
    """A review to start."""

    start: Start


class Marking(Named, Change):
    """A verdict. With `start`, the first one begins the review, so that no reload can fall between the two."""

    start: Start | None = None


def is_screening(strategy: str | None) -> bool:
    """Whether a review with this strategy goes one record at a time."""
    return strategy in (Cal.name, Fastread.name)


@router.get("/reviews")
def saved(desk: TheDesk) -> list[Json]:
    """The reviews to resume."""
    return [{**asdict(summary), "screening": is_screening(summary.strategy)} for summary in desk.index.reviews()]


@router.post("/reviews")
def start(desk: TheDesk, new: NewReview) -> Json:
    """Start a review under a name that is free."""
    screening = is_screening(new.start.strategy)
    if new.review in desk.names():
        raise InputError(f"there is already a review named {new.review!r}. Resume it, or choose another name.")
    if not screening and not new.start.text.strip():
        raise InputError("feedback needs a query to start from.")
    desk.review(new.review, new.start)
    return {"name": new.review, "screening": screening}


@router.post("/reviews/delete")
def delete(desk: TheDesk, named: Named) -> Json:
    """Delete a review."""
    desk.delete(named.review)
    return {}


@router.get("/reviews/why")
def why(desk: TheDesk, review: str, id: str) -> Json:
    """Why a document ranks as it does."""
    reasons = desk.review(review).review.why(id)[: cards.REASONS_SHOWN]
    return {"reasons": [reason._asdict() for reason in reasons]}


@router.get("/marks")
def marks(desk: TheDesk, review: str, count: Annotated[int, Query(ge=1)], verdict: Verdict | None = None) -> Json:
    """The latest marks, or those of one verdict."""
    chosen = [mark for mark in reversed(desk.review(review).review.marks()) if verdict in (None, mark.verdict)]
    names = cards.names_of(desk.index, [mark.id for mark in chosen[:count]])
    return {"marks": [{**asdict(mark), "name": names[mark.id]} for mark in chosen[:count]], "total": len(chosen)}


@router.post("/marks")
def mark(desk: TheDesk, marking: Marking) -> Json:
    """Set or clear one verdict."""
    shared = desk.review(marking.review, marking.start)
    return {**asdict(shared.apply(marking)), "progress": asdict(shared.review.progress())}
