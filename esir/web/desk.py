"""What the server holds between requests: the index, and the reviews that people have open."""

from hashlib import sha256
from threading import Lock
from typing import Annotated, Any

from fastapi import Depends, Request
from pydantic import BaseModel

from esir.errors import InputError
from esir.index import Index
from esir.review.stopping import StoppingRule
from esir.screening import Screening
from esir.web.shared_review import SharedReview

Json = dict[str, Any]


class Start(BaseModel):
    """What a review starts from."""

    text: str
    strategy: str | None = None
    scheme: str | None = None
    mode: str | None = None
    where: dict[str, list[str]] = {}
    user: str | None = None


class Desk:
    """Holds nothing that a restart could lose: judgments go straight to the journal."""

    def __init__(self, index: Index, first_review: str | None, rule: StoppingRule) -> None:
        self.index = index
        self.identity = sha256(index.location.encode(errors="replace")).hexdigest()[:16]
        self.first_review = first_review
        self.rule = rule
        self._open: dict[str, SharedReview] = {}
        self._lock = Lock()
        if first_review is not None:
            self.review(first_review)

    def names(self) -> set[str]:
        """The names of the saved reviews."""
        return {summary.name for summary in self.index.reviews()}

    def review(self, name: str, start: Start | None = None) -> SharedReview:
        """The saved review of this name. With `start`, it is begun if there is none, and must be about that text."""
        with self._lock:
            shared = self._open.get(name)
            if shared is None or shared.deleted or (start and start.text != shared.review.query.text):
                if start is None and name not in self.names():
                    raise InputError(f"there is no review named {name!r}. It may have been deleted.")
                options = start.model_dump() if start else {}
                review = self.index.review(options.pop("text", None), name=name, **options)
                shared = self._open[name] = SharedReview(Screening(self.index, review))
            return shared

    def delete(self, name: str) -> None:
        """Delete a review."""
        with self._lock:
            self.index.delete_review(name)
            self._open.pop(name, None)


async def _desk_of(request: Request) -> Desk:
    desk: Desk = request.app.state.desk
    return desk


TheDesk = Annotated[Desk, Depends(_desk_of)]
