"""The routes that read and change a feedback review's marks."""

from dataclasses import asdict
from typing import Annotated

from fastapi import APIRouter, Query

from esir.web import cards
from esir.web.requests import ForReview, Json, SearchSettings, Verdict, VerdictChange
from esir.web.reviews import progress_of
from esir.web.state import State

router = APIRouter(prefix="/marks")


class MarkRequest(ForReview, VerdictChange):
    """A verdict. With `start`, the first one begins the review, so that no reload can fall between the two."""

    start: SearchSettings | None = None


@router.get("")
def marks(state: State, review: str, count: Annotated[int, Query(ge=1)], verdict: Verdict | None = None) -> Json:
    """The latest marks, or those of one verdict."""
    opened = state.review(review)
    chosen = [mark for mark in reversed(opened.marks()) if verdict in (None, mark.verdict)]
    names, notes = cards.names_of(state.index, [mark.id for mark in chosen[:count]]), opened.notes()
    return {
        "items": [
            {"id": it.id, "name": names[it.id], "verdict": it.verdict, "note": notes.get(it.id, "")}
            for it in chosen[:count]
        ],
        "total": len(chosen),
    }


@router.post("")
def mark(state: State, asked: MarkRequest) -> Json:
    """Set or clear one verdict."""
    review = state.review(asked.review, asked.start, asked.user).by(user=asked.user)
    outcome = asked.apply(review, review.change)
    return {**asdict(outcome), "review": progress_of(review), "sent_to": asked.review}
