"""The routes that list, start, rename and delete reviews."""

from dataclasses import asdict

from fastapi import APIRouter

from esir.errors import InputError
from esir.index import Index
from esir.review import Review
from esir.screening import Screening
from esir.strategies.cal import Cal, Fastread
from esir.web.requests import ForReview, Json, RequestModel, SearchSettings
from esir.web.state import State

router = APIRouter(prefix="/reviews")
_SCREENING_STRATEGIES = (Cal.name, Fastread.name)


class NewReview(RequestModel):
    """A review to start."""

    name: str
    start: SearchSettings


class RenameRequest(ForReview):
    """A review's new name."""

    name: str


def summaries(index: Index) -> list[Json]:
    """Every saved review, with its number of marks and its kind."""
    return [
        {**asdict(it), "marks": it.judged + it.maybe, "screening": it.strategy in _SCREENING_STRATEGIES}
        for it in index.reviews()
    ]


def progress_of(review: Review) -> Json:
    """A review's name and how far it has come."""
    revision, progress = review.revision, review.progress()
    marks = progress.judged + progress.maybe
    return {"id": review.id, "name": review.name, "revision": revision, "marks": marks, "progress": asdict(progress)}


@router.get("")
def saved(state: State) -> list[Json]:
    """The reviews to resume."""
    return summaries(state.index)


@router.post("")
def start(state: State, new: NewReview) -> Json:
    """Start a review under a name that is free."""
    if new.name in {summary.name for summary in state.index.reviews()}:
        raise InputError(f"there is already a review named {new.name!r}. Resume it, or choose another name.")
    if new.start.strategy in _SCREENING_STRATEGIES:
        screening = Screening(state.index, new.name, query=new.start.text, strategy=new.start.strategy)
        return {"id": screening.review.id, "screening": True}
    if not new.start.text.strip():
        raise InputError("feedback needs a query to start from.")
    return {"id": new.start.begin(state.index, new.name).id, "screening": False}


@router.post("/rename")
def rename(state: State, renaming: RenameRequest) -> Json:
    """Give a review another name."""
    state.review(renaming.review).rename(renaming.name)
    return {}


@router.post("/delete")
def delete(state: State, asked: ForReview) -> Json:
    """Delete a review."""
    state.index.delete_review(state.review(asked.review).name or "")
    return {}
