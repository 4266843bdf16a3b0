"""The routes about a screening's records themselves: their copies, their duplicates and their sources."""

from dataclasses import asdict
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field

from esir.web import cards
from esir.web.requests import Json
from esir.web.screening import ById, ForScreening
from esir.web.state import State

router = APIRouter(prefix="/screening")


class DuplicatesPage(ForScreening):
    """How many doubtful pairs the sender has left for later."""

    offset: Annotated[int, Field(ge=0)] = 0


class AboutPair(ById):
    """Two records."""

    other: str


class SplitRequest(ById):
    """One copy of a record."""

    copy_key: str


class SourceDescription(ById):
    """Where and when a source was searched."""

    database: str
    date: str


@router.get("/record")
def record(state: State, asked: Annotated[ById, Query()]) -> Json:
    """One record in full, with its copies."""
    screening = asked.screening(state)
    corpus = screening.review.corpus()
    corpus.require([asked.id])
    return cards.record(screening, corpus.documents([asked.id])[asked.id])


@router.get("/duplicates")
def duplicates(state: State, asked: Annotated[DuplicatesPage, Query()]) -> Json:
    """The next pair of records that may be one paper."""
    pairs = asked.screening(state).possible_duplicates()
    if not pairs:
        return {"pair": None, "total": 0}
    pair = pairs[asked.offset % len(pairs)]
    shown = {"one": cards.citation_of(pair.one), "other": cards.citation_of(pair.other), "why": pair.why}
    return {"pair": shown, "total": len(pairs)}


@router.post("/join")
def join(state: State, pair: AboutPair) -> Json:
    """Merge two records."""
    return {"id": pair.screening(state).join(pair.id, pair.other)}


@router.post("/keep-apart")
def keep_apart(state: State, pair: AboutPair) -> Json:
    """Take a pair out of the queue, as two papers."""
    pair.screening(state).keep_apart(pair.id, pair.other)
    return {}


@router.post("/split")
def split(state: State, asked: SplitRequest) -> Json:
    """Make one of a record's copies a record of its own."""
    return {"ids": asked.screening(state).split(asked.id, asked.copy_key)}


@router.get("/sources")
def sources(state: State, asked: Annotated[ForScreening, Query()]) -> list[Json]:
    """The files that were added."""
    return [asdict(source) for source in asked.screening(state).sources()]


@router.post("/sources/describe")
def describe_source(state: State, asked: SourceDescription) -> Json:
    """Set a source's database and date."""
    asked.screening(state).describe_source(asked.id, database=asked.database, date=asked.date)
    return {}


@router.post("/sources/remove")
def remove_source(state: State, asked: ById) -> Json:
    """Take a source out of the review."""
    return {"message": str(asked.screening(state).remove_source(asked.id))}
