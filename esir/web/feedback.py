"""The routes of the feedback view: rounds, the query's words, and the map."""

from dataclasses import asdict
from typing import Literal

from fastapi import APIRouter

from esir.evaluation.maps import DocumentMap, document_map
from esir.review import Review
from esir.strategies import Expanding, name_of
from esir.web import cards
from esir.web.desk import Json, TheDesk
from esir.web.reviews import Named
from esir.web.shared_review import SharedReview, Sheet

router = APIRouter(prefix="/feedback")
_MAPPED_ROUNDS = 8
_MAPPED_MARKS = 150


class Turn(Named):
    """A request for the round after this one."""

    round: int


class Steering(Named):
    """A person's choice about one word."""

    word: str
    action: Literal["pin", "reweight", "ban", "release"]
    weight: float = 0


@router.get("")
def current(desk: TheDesk, review: str) -> Json:
    """The round in hand."""
    shared = desk.review(review)
    return _page(shared, shared.sheet())


@router.post("/next")
def next_round(desk: TheDesk, turn: Turn) -> Json:
    """The next round."""
    shared = desk.review(turn.review)
    return _page(shared, shared.turn(turn.round))


@router.post("/steer")
def steer(desk: TheDesk, choice: Steering) -> Json:
    """Carry out a choice, and rank anew."""
    shared = desk.review(choice.review)
    review = shared.review
    if choice.action == "reweight":
        review.reweight(choice.word, choice.weight)
    else:
        {"pin": review.pin, "ban": review.ban, "release": review.release}[choice.action](choice.word)
    return _page(shared, shared.sheet(fresh=True))


@router.get("/words")
def words(desk: TheDesk, review: str) -> Json:
    """The query after every mark so far, heaviest word first."""
    opened = desk.review(review).review
    if not isinstance(opened.strategy, Expanding):
        remark = f"The {name_of(opened.strategy)} strategy learns a model of its own, with no words to steer."
        return {"words": [], "removed": [], "steerable": False, "remark": remark}
    query, steering = opened.expansion(), opened.steering()
    weighted = [(query.word(term), weight) for term, weight in query.strongest()]
    return {
        "words": [{"word": word, "weight": weight, "steered": word in steering} for word, weight in weighted],
        "removed": [word for word, weight in steering.items() if weight == 0],
        "steerable": True,
        "remark": "Your marks change these words. Pin one to keep it, type a weight, or remove it.",
    }


@router.get("/engine-json")
def engine_json(desk: TheDesk, review: str) -> Json:
    """The query after every mark so far, as the engine takes it."""
    opened = desk.review(review).review
    return cards.engine_json(desk.index, opened.query_in_force(), opened.corpus().where)


@router.get("/map")
def draw_map(desk: TheDesk, review: str) -> Json:
    """The results on a plane, and the query's path. Places are worked out once a round, so marking moves no point."""
    shared = desk.review(review)
    sheet, marks = shared.sheet(), shared.marks()
    rounds, drawn = sheet.map = sheet.map or _lay_out(shared.review, sheet, list(marks))
    kinds = dict.fromkeys(sheet.scores, "shown") | {id: mark.verdict for id, mark in marks.items()}
    return {
        "points": [
            {"id": it.id, "name": it.title or it.id, "x": it.x, "y": it.y, "kind": kinds.get(it.id, "other")}
            for it in drawn.documents
        ],
        "path": [{"round": n, "x": at[0], "y": at[1]} for n, at in zip(rounds, drawn.path, strict=True) if at],
    }


def _lay_out(review: Review, sheet: Sheet, marked: list[str]) -> tuple[list[int], DocumentMap]:
    rounds = [0]
    if isinstance(review.strategy, Expanding):
        rounds += range(1, sheet.round + 1)[1 - _MAPPED_ROUNDS :]
    queries = [review.query_in_force(round) for round in rounds]
    return rounds, document_map(review.corpus(), queries, ids=[*marked[-_MAPPED_MARKS:], *sheet.scores])


def _page(shared: SharedReview, sheet: Sheet) -> Json:
    review, marks = shared.review, shared.marks()
    corpus = review.corpus()
    terms, found = cards.marked_terms(review.query_in_force(sheet.round)), corpus.documents(list(sheet.scores))
    filters = list(map(str, corpus.scope.conditions))
    return {
        "round": sheet.round,
        "hits": [
            cards.result(corpus.analyzer, found[id], score, terms, marks.get(id))
            for id, score in sheet.scores.items()
            if id in found
        ],
        "terms": terms,
        "about": [*([f"“{review.query.text[:200]}”"] if review.query.text != review.name else []), *filters],
        "progress": asdict(review.progress()),
    }
