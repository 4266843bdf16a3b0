"""The routes of the search view."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Annotated

from fastapi import APIRouter
from pydantic import Field

from esir import limits
from esir.corpus import Corpus, explain
from esir.errors import EsirError, UnknownDocumentError
from esir.index import Index
from esir.records import SCHEMES, Hits, Judgments, Query
from esir.review import Review
from esir.strategies import Reason
from esir.strategies.auto import Auto
from esir.strategies.diversity import diversify
from esir.web import cards, reviews
from esir.web.facets import Facet, facets
from esir.web.requests import Json, OptionalText, RequestModel, SearchSettings
from esir.web.state import ReviewGoneError, ServerState, State
from esir.web.syntax import TypedQuery, respell, unknown_words

router = APIRouter()
MOST_RESULTS = 1_000
_MEANING = "closeness of meaning"


class Search(SearchSettings):
    """A search, and the review that holds the marks on its results, once there is one. No `scheme` means `auto`."""

    offset: Annotated[int, Field(ge=0, le=MOST_RESULTS)] = 0
    k: int = 10
    diversity: float = 0
    pseudo: bool = False
    user: OptionalText = None
    record: bool = False
    review: str | None = None
    query: str | None = None
    """The query of an earlier answer, as JSON, so that its later pages do not shift when the history grows."""


class AboutResult(Search):
    """A question about one of a search's results."""

    id: str


class AboutDocument(RequestModel):
    """A document, the terms to highlight in it, and the review whose mark on it to show."""

    id: str
    terms: dict[str, float] = Field(default_factory=dict)
    review: str | None = None


@dataclass(frozen=True, slots=True)
class PreparedSearch:
    """A search that is ready to run: by `auto`, or with none by the query's own scheme and mode."""

    corpus: Corpus
    query: Query
    auto: Auto | None
    personal: list[str]
    complete: bool

    @classmethod
    def of(cls, index: Index, asked: Search) -> "PreparedSearch":
        """Apply the filters, the quotes and minuses, the history and the added words."""
        typed, personal = TypedQuery.parse(asked.text), []
        corpus, complete = typed.narrow(index.corpus(asked.where))
        if asked.query:
            query = Query.from_json(asked.query)
        else:
            options = asked.model_dump(include={"scheme", "mode", "pseudo", "user", "record"})
            first = index.search(typed.words, k=1, where=corpus.scope, **options)
            query, personal = first.query or Query({}), list(first.personal)
        by_auto = asked.scheme is None and query.mode != "dense"
        return cls(corpus, query, Auto(dense=query.mode == "hybrid") if by_auto else None, personal, complete)

    def top(self, k: int) -> Hits:
        """The best k."""
        if self.auto:
            return self.auto.rank(self.corpus, self.query, Judgments(), k)
        return self.corpus.search(self.query, k)

    def reasons(self, id: str) -> list[Reason]:
        """The parts of a document's score."""
        if self.auto:
            return self.auto.why(self.corpus, self.query, Judgments(), id)
        if self.query.mode == "dense":
            return [Reason(_MEANING, float(self.corpus.embeddings([id])[0] @ self.corpus.query_vector(self.query)))]
        words = explain(self.corpus, self.query, id)
        scale, meaning = 1.0, []
        if self.query.mode == "hybrid":
            by_words, by_meaning = self.corpus.hybrid_parts_of(self.query, [id])[:, 0].tolist()
            scale, meaning = by_words / (words.score or 1.0), [Reason(_MEANING, by_meaning)]
        return meaning + [
            Reason(f"{it.word}: {it.tf:,}× here, in {it.df:,} of the documents", it.score * scale)
            for it in words.matched
        ]

    def remark(self, hits: Hits) -> str | None:
        """What to know of the count or the scores."""
        if self.query.mode != "terms":
            by_words = self.corpus.total(replace(self.query, mode="terms"))
            return f"All are ranked by meaning, and your words are in {by_words:,}."
        if hits.exact or self.auto:
            return None
        if self.query.scheme == "bm25":
            return "The scores are the engine's own."
        return "Only the engine's best matches were ranked."


@router.get("/index")
def describe(state: State) -> Json:
    """What the index can do, so that the page hides or explains the rest."""
    kind, corpus = state.index.kind, state.index.corpus()
    return {
        "identity": state.identity,
        "name": state.index.location.replace("\\", "/").rstrip("/").rpartition("/")[2],
        "backend": kind,
        "documents": len(corpus),
        "schemes": SCHEMES,
        "no_dense": _why_no_meaning(corpus, kind),
        "engine_json": kind != "embedded",
        "writable": kind != "attached",
        "recall": state.rule.recall,
        "reviewer": state.reviewer,
        "upload_bytes": limits.UPLOAD_BYTES,
        "review": next((it for it in reviews.summaries(state.index) if it["id"] == state.first_review), None),
    }


@router.get("/facets")
def filters(state: State) -> list[Facet]:
    """The filters to offer."""
    corpus = state.index.corpus()
    return corpus.memo("web facets", lambda: facets(corpus))


@router.post("/search")
def search(state: State, asked: Search) -> Json:
    """Results, with what the page says about them and about the review that their marks go to."""
    limits.check_k(asked.k)
    typed, ranking = TypedQuery.parse(asked.text), PreparedSearch.of(state.index, asked)
    corpus, query, end = ranking.corpus, ranking.query, min(asked.offset + asked.k, MOST_RESULTS)
    hits = diversify(corpus, query, end + 1, asked.diversity, ranking.top)
    review, saved = _review_if_any(state, asked.review), reviews.summaries(state.index)
    terms, verdicts = cards.marked_terms(query), cards.verdicts(review)
    whole_index = state.index.corpus()
    unknown = unknown_words(whole_index, " ".join([typed.words, *typed.unwanted]))
    same_words = [it for it in saved if not it["screening"] and it["query"].casefold() == typed.words.casefold()]
    return {
        "hits": [cards.result(corpus.analyzer, hit, terms, verdicts) for hit in hits[asked.offset : end]],
        "more": end < min(len(hits), MOST_RESULTS),
        "total": corpus.total(query),
        "complete": ranking.complete,
        "remark": ranking.remark(hits),
        "personal": ranking.personal,
        "rules": typed.rules,
        "unknown": unknown,
        "suggestion": respell(whole_index, asked.text, unknown),
        "terms": terms,
        "query": query.to_json(),
        "review": review and reviews.progress_of(review),
        "offer": next((it for it in same_words if it["marks"]), None),
        "screenings": [it for it in saved if it["screening"]],
    }


@router.post("/document")
def document(state: State, reading: AboutDocument) -> Json:
    """One document in full."""
    if (found := state.index.get(reading.id)) is None:
        raise UnknownDocumentError(f"the index no longer holds the document {reading.id!r}.")
    review = _review_if_any(state, reading.review)
    verdict = review and review.standing(reading.id).verdict
    return {**cards.whole(state.index.analyzer, found, reading.terms), "verdict": verdict}


@router.post("/explain")
def why(state: State, asked: AboutResult) -> list[Json]:
    """The parts of a result's score."""
    return cards.reasons(PreparedSearch.of(state.index, asked).reasons(asked.id))


@router.post("/engine-json")
def engine_json(state: State, asked: Search) -> Json:
    """A search as the engine takes it."""
    ranking = PreparedSearch.of(state.index, asked)
    return cards.engine_json(state.index, ranking.query, ranking.corpus.scope)


def _why_no_meaning(corpus: Corpus, kind: str) -> str | None:
    """Why typed words cannot be matched by meaning, if they cannot. Vectors are of no use without their model."""
    if not corpus.has_dense:
        remedy = "Attach it with --vector-field." if kind == "attached" else "Index it with --dense to add them."
        return f"Meaning needs dense vectors, which this index lacks. {remedy}"
    try:
        corpus.query("meaning", mode="dense")
    except EsirError as error:
        return f"Meaning is off: {error}"
    return None


def _review_if_any(state: ServerState, key: str | None) -> Review | None:
    with suppress(ReviewGoneError):
        return state.review(key) if key else None
    return None
