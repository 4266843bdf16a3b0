"""The routes of the feedback view: rounds, the query's words, and the map."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query

from esir.errors import InputError
from esir.evaluation.maps import MapSample, extend_map, locate
from esir.records import Hits
from esir.review import Review
from esir.strategies import Expanding, name_of
from esir.web import cards
from esir.web.requests import ForReview, Json, SearchSettings
from esir.web.reviews import progress_of
from esir.web.state import ServerState, State
from esir.web.syntax import TypedQuery, recheck_phrases, respell, unknown_words

router = APIRouter(prefix="/feedback")
ReviewParams = Annotated[ForReview, Query()]
_PAGE = 10
_MAPPED_ROUNDS = 8
_MAPPED_MARKS = 150
_MAPPED_RESULTS = 100


class NextRound(ForReview):
    """A request for the round after this one. The review goes on with the filters and options of `search`."""

    round: int
    search: SearchSettings | None = None


class Steering(ForReview):
    """A person's choice about one word."""

    word: str
    action: Literal["pin", "reweight", "ban", "release"]
    weight: float = 0


class AboutRoundResult(ForReview):
    """A question about one result of the current round."""

    id: str


@router.get("")
def current(state: State, asked: ReviewParams) -> Json:
    """The current round."""
    review = _review_for(state, asked)
    return _page(review, review.page(_PAGE))


@router.post("/next")
def next_round(state: State, turn: NextRound) -> Json:
    """The next round."""
    review = state.review(turn.review)
    if turn.search:
        turn.search.revise(state.index, review)
        if turn.search.strategy:
            state.use_strategy(review.id, turn.search.strategy)
    else:
        recheck_phrases(state.index, review)
    review = _review_for(state, turn)
    return _page(review, review.turn(turn.round, _PAGE))


@router.post("/steer")
def steer(state: State, choice: Steering) -> Json:
    """Carry out a choice, and rank the round anew."""
    review = _review_for(state, choice)
    if choice.action == "pin":
        _pin(review, choice.word)
    elif choice.action == "reweight":
        review.reweight(choice.word, choice.weight)
    else:
        {"ban": review.ban, "release": review.release}[choice.action](choice.word)
    return _page(review, review.page(_PAGE))


@router.get("/why")
def why(state: State, asked: Annotated[AboutRoundResult, Query()]) -> list[Json]:
    """The parts of a result's score on this round's page."""
    review = _review_for(state, asked)
    return cards.reasons(review.why(asked.id, review.round))


@router.get("/words")
def words(state: State, asked: ReviewParams) -> Json:
    """The query after every mark so far, heaviest word first."""
    review = _review_for(state, asked)
    if not isinstance(review.strategy, Expanding):
        remark = f"The {name_of(review.strategy)} strategy learns a model of its own, with no words to steer."
        return {"words": [], "removed": [], "steerable": False, "remark": remark}
    steering = review.steering()
    return {
        "words": [{"word": word, "weight": weight, "steered": word in steering} for word, weight in _weights(review)],
        "removed": [word for word, weight in steering.items() if weight == 0],
        "steerable": True,
        "remark": "Your marks change these words. Pin one to keep its weight, type a weight, or remove it.",
    }


@router.get("/engine-json")
def engine_json(state: State, asked: ReviewParams) -> Json:
    """The query after every mark so far, as the engine takes it."""
    review = _review_for(state, asked)
    return cards.engine_json(state.index, review.query_in_force(), review.corpus().where)


@router.get("/map")
def draw_map(state: State, asked: ReviewParams) -> Json:
    """Documents on a plane, and where each round's results lay. No point moves within a round."""
    review = _review_for(state, asked)
    corpus, shown, verdicts = review.corpus(), review.page(_PAGE).ids, cards.verdicts(review)
    rounds = _results_by_round(review)
    wanted = [*list(verdicts)[-_MAPPED_MARKS:], *(id for ids in rounds.values() for id in ids)]

    def sample() -> MapSample:
        return MapSample.of(corpus, [*wanted, *corpus.search(review.query_in_force(review.round), _MAPPED_RESULTS).ids])

    places = corpus.memo(("map", review.id, asked.user, review.round), lambda: sample().layout())
    places = extend_map(corpus, places, wanted)
    kinds = dict.fromkeys(shown, "shown") | verdicts
    path = {round: locate(places, ids) for round, ids in rounds.items()}
    return {
        "points": [
            {"id": it.id, "name": it.title or it.id, "x": it.x, "y": it.y, "kind": kinds.get(it.id, "other")}
            for it in places
        ],
        "path": [{"round": round, "x": at[0], "y": at[1]} for round, at in path.items() if at],
    }


def _review_for(state: ServerState, asked: ForReview) -> Review:
    return state.review(asked.review).by(user=asked.user)


def _results_by_round(review: Review) -> dict[int, list[str]]:
    """The first round and the latest. One that was marked on a search's results has its marks for a page."""
    marked: dict[int, list[str]] = {}
    for mark in review.marks():
        marked.setdefault(mark.round, []).append(mark.id)
    rounds = sorted((marked | {round: ids for round, ids in review.pages().items() if ids}).items())
    return dict(rounds[:1] + rounds[1:][1 - _MAPPED_ROUNDS :])


def _weights(review: Review) -> list[tuple[str, float]]:
    query = review.expansion()
    return [(query.word(term), weight) for term, weight in query.strongest()]


def _pin(review: Review, word: str) -> None:
    """Keep a listed word at the weight that it has. A new one comes in as heavy as the heaviest."""
    if weight := dict(_weights(review)).get(word):
        return review.reweight(word, weight)
    if unknown := unknown_words(review.corpus(), word):
        spelling = respell(review.corpus(), word, unknown)
        raise InputError(f"no document holds “{unknown[0]}”." + (f" Did you mean “{spelling}”?" if spelling else ""))
    review.pin(word)


def _page(review: Review, hits: Hits) -> Json:
    corpus, round, text = review.corpus(), review.round, review.query.text
    terms, verdicts = cards.marked_terms(review.query_in_force(round)), cards.verdicts(review)
    named_after_query = review.name in (text, review.settings().get("typed"))
    return {
        "review": progress_of(review),
        "round": round,
        "hits": [cards.result(corpus.analyzer, hit, terms, verdicts) for hit in hits],
        "terms": terms,
        "unknown": [] if hits else unknown_words(corpus, text),
        "about": [
            *([] if named_after_query else [f"“{text[:200]}”"]),
            *map(str, corpus.scope.conditions),
            *TypedQuery.of(review).rules,
        ],
    }
