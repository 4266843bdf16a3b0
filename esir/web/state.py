"""What the server holds between requests: the index, and handles on the reviews that people have open."""

from hashlib import sha256
from typing import Annotated

from cachetools import LRUCache
from fastapi import Depends, Request

from esir.errors import InputError
from esir.formats.unique_names import UniqueNames
from esir.index import Index
from esir.records.table import printable
from esir.review import Review
from esir.review.stopping import StoppingRule
from esir.screening import Screening
from esir.threads import ForkSafeLock
from esir.web.requests import SearchSettings

_OPEN_REVIEWS = 200


class ReviewGoneError(InputError):
    """The review that a request names is not in the journal."""


class ServerState:
    """Holds nothing that a restart could lose: marks, rounds and leases are in the journal."""

    def __init__(self, index: Index, first_review: str | None, rule: StoppingRule, reviewer: str) -> None:
        self.index, self.rule, self.reviewer = index, rule, reviewer
        self.identity = sha256(index.location.encode(errors="replace")).hexdigest()[:16]
        self._reviews: LRUCache[str, Review] = LRUCache(_OPEN_REVIEWS)
        self._screenings: LRUCache[str, Screening] = LRUCache(_OPEN_REVIEWS)
        self._started: LRUCache[str, str] = LRUCache(_OPEN_REVIEWS)
        self._lock = ForkSafeLock()
        self.first_review = None if first_review is None else self.review(first_review).id

    def review(self, key: str, start: SearchSettings | None = None, user: str | None = None) -> Review:
        """The saved review with this id or name. It has no user or reviewer; call `by` to give it one.

        A browser makes up a key for a review that it has yet to start. With `start`, that key begins one.
        """
        with self._lock:
            held = self._reviews.get(self._started.get(key, key))
            if held is None or _is_deleted(held):
                held = self._open(key, start, user)
                self._reviews[held.id] = held
            return held

    def screening(self, key: str) -> Screening:
        """The same as a screening. It has a handle of its own, since it sets rules for what the review shows."""
        with self._lock:
            held = self._screenings.get(key)
            if held is None or _is_deleted(held.review):
                review = self._open(key)
                held = self._screenings.get(review.id) or Screening(self.index, review)
                self._screenings[review.id] = held
            return held

    def use_strategy(self, id: str, strategy: str) -> None:
        """Let a review go on with this strategy."""
        with self._lock:
            self._reviews[id] = self.index.review(id=id, strategy=strategy)

    def _open(self, key: str, start: SearchSettings | None = None, user: str | None = None) -> Review:
        saved, id = self.index.reviews(), self._started.get(key, key)
        if found := [it for it in saved if it.id == id] or [it for it in saved if it.name == key]:
            return self.index.review(id=found[0].id)
        if start is None or key in self._started:
            raise ReviewGoneError(f"there is no review with the name or id {key!r}. It may have been deleted.")
        unique = UniqueNames(taken=(it.name for it in saved))
        review = start.begin(self.index, unique(printable(start.text, 60) or "review"), user)
        self._started[key] = review.id
        return review.by()


def _is_deleted(review: Review) -> bool:
    try:
        return review.name is None
    except InputError:
        return True


async def _state_of(request: Request) -> ServerState:
    state: ServerState = request.app.state.server
    return state


State = Annotated[ServerState, Depends(_state_of)]
