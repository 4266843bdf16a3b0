"""The routes of the search view."""

from dataclasses import asdict
from itertools import count

from fastapi import APIRouter
from pydantic import BaseModel

from esir import limits
from esir.errors import UnknownDocumentError
from esir.records import SCHEMES, Query
from esir.records.table import printable
from esir.web import cards
from esir.web.desk import Json, Start, TheDesk
from esir.web.facets import Facet, facets
from esir.web.reviews import is_screening

router = APIRouter()
MOST_RESULTS = 1_000
_REMARKS = {
    "dense": "This result is ranked by closeness of meaning, not by words. Any words that it shares are listed.",
    "hybrid": "Words make half of this score, and closeness of meaning the other half.",
}


class Search(Start):
    """A search, and the review that holds the marks on its results, once there is one."""

    k: int = 10
    diversity: float = 0
    pseudo: bool = False
    record: bool = False
    review: str | None = None


class Reading(BaseModel):
    """A document, and the terms to mark in it."""

    id: str
    terms: dict[str, float] = {}


class Asked(BaseModel):
    """A question about a search that was made: its query as JSON, with its filter or one of its results."""

    query: str
    where: dict[str, list[str]] = {}
    id: str = ""


@router.get("/index")
def describe(desk: TheDesk) -> Json:
    """What the index can do, so that the page hides or explains the rest."""
    kind, corpus, name = desk.index.kind, desk.index.corpus(), desk.first_review
    attached = kind == "attached"
    no_dense = "Meaning needs dense vectors, which " + (
        "an attached index cannot have." if attached else "this index lacks. Index it with --dense to add them."
    )
    first = [summary for summary in desk.index.reviews() if summary.name == name]
    return {
        "identity": desk.identity,
        "name": desk.index.location.replace("\\", "/").rstrip("/").rpartition("/")[2],
        "backend": kind,
        "documents": len(corpus),
        "schemes": SCHEMES,
        "no_dense": None if corpus.has_dense else no_dense,
        "engine_json": kind != "embedded",
        "writable": not attached,
        "recall": desk.rule.recall,
        "upload_bytes": limits.UPLOAD_BYTES,
        "review": {"name": name, "screening": is_screening(first[0].strategy)} if first else None,
    }


@router.get("/facets")
def filters(desk: TheDesk) -> list[Facet]:
    """The filters to offer."""
    corpus = desk.index.corpus()
    return corpus.memo("web facets", lambda: facets(corpus))


@router.post("/search")
def search(desk: TheDesk, asked: Search) -> Json:
    """Results, with the name of the review that marks on them go to."""
    limits.check_k(asked.k)
    k = min(asked.k, MOST_RESULTS)
    options = asked.model_dump(include={"scheme", "mode", "where", "pseudo", "diversity", "user", "record"})
    hits = desk.index.search(asked.text, k=k + 1, **options)
    query = hits.query or Query({})
    terms, names = cards.marked_terms(query), desk.names()
    shared = desk.review(asked.review) if asked.review and asked.review in names else None
    marks = shared.marks() if shared else {}
    return {
        "hits": [cards.result(desk.index.analyzer, it.document, it.score, terms, marks.get(it.id)) for it in hits[:k]],
        "more": k < min(len(hits), MOST_RESULTS),
        "remark": None if hits.exact else _why_inexact(query),
        "personal": list(hits.personal),
        "terms": terms,
        "query": query.to_json(),
        "review": asked.review if shared else _free_name(asked.text, names),
        "progress": asdict(shared.review.progress()) if shared else None,
    }


@router.post("/document")
def document(desk: TheDesk, reading: Reading) -> Json:
    """One document in full."""
    if (found := desk.index.get(reading.id)) is None:
        raise UnknownDocumentError(f"the index no longer holds the document {reading.id!r}.")
    return cards.whole(desk.index.analyzer, found, reading.terms)


@router.post("/explain")
def explain(desk: TheDesk, asked: Asked) -> Json:
    """A result's score by word."""
    query = Query.from_json(asked.query)
    matched = desk.index.explain(query, asked.id).matched
    return {"terms": [asdict(part) for part in matched[: cards.REASONS_SHOWN]], "remark": _REMARKS.get(query.mode)}


@router.post("/engine-json")
def engine_json(desk: TheDesk, asked: Asked) -> Json:
    """A search as the engine takes it."""
    return cards.engine_json(desk.index, Query.from_json(asked.query), asked.where)


def _why_inexact(query: Query) -> str:
    if (query.mode, query.scheme) == ("terms", "bm25"):
        return "The scores are the engine's own."
    return "Only the engine's best matches were ranked."


def _free_name(text: str, taken: set[str]) -> str:
    stem = printable(text, 60).strip() or "review"
    return next(name for n in count(1) if (name := stem if n == 1 else f"{stem} ({n})") not in taken)
