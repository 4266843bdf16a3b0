"""What several routes take from the page."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict

from esir.index import Index
from esir.records import Query, Scope
from esir.review import Review
from esir.review.marking import Outcome
from esir.web.syntax import TypedQuery

REQUEST_BYTES = 2_000_000  # any request but an upload
Json = dict[str, Any]
Verdict = Literal["relevant", "nonrelevant", "maybe", "skipped", "not_retrieved"]
OptionalText = Annotated[str | None, AfterValidator(lambda text: text or None)]
"""Forms and addresses have no null, and send an empty text."""


class RequestModel(BaseModel):
    """The base of every request."""

    # With a limit set, pydantic also refuses text that is not valid Unicode, such as a lone surrogate.
    model_config = ConfigDict(str_max_length=REQUEST_BYTES)


class ForReview(RequestModel):
    """A request about one review, from a browser whose history is that of `user`, if it has one switched on."""

    review: str
    user: OptionalText = None


class SearchSettings(RequestModel):
    """A search, as far as a review keeps it."""

    text: str
    strategy: OptionalText = None
    scheme: OptionalText = None
    mode: OptionalText = None
    where: dict[str, list[str]] = {}

    def query_and_scope(self, index: Index) -> tuple[Query, Scope]:
        """The words to rank by, and the filters together with the text's quotes and minuses."""
        typed = TypedQuery.parse(self.text)
        corpus, _ = typed.narrow(index.corpus(self.where))
        return corpus.query(typed.words, self.scheme, self.mode or "terms"), corpus.scope

    def begin(self, index: Index, name: str, user: str | None = None) -> Review:
        """Start a review of this search."""
        query, scope = self.query_and_scope(index)
        review = index.review(query, name=name, strategy=self.strategy, where=scope, user=user)
        review.configure(typed=self.text)
        return review

    def revise(self, index: Index, review: Review) -> None:
        """Let a review go on with this search."""
        query, scope = self.query_and_scope(index)
        with review.together():
            review.revise(query, where=scope)
            review.configure(typed=self.text)


class VerdictChange(RequestModel):
    """A new verdict on a document (None clears it), and the verdict and note that the sender last saw."""

    id: str
    verdict: Verdict | None
    was: Verdict | None = None
    note: str | None = None
    note_was: str = ""
    key: str | None = None
    """The same in every copy of one request."""
    delivered: bool = False
    """Another tab has delivered this request, and the sender only wants the answer."""
    only_note: bool = False

    def apply(self, review: Review, change: Callable[..., Outcome], **slot: Any) -> Outcome:
        """Carry this out through `change`, which is the review's or a screening's. `slot` holds stage and final."""
        if not self.delivered and not self.only_note:
            return change(self.id, self.verdict, **self.model_dump(include={"was", "note", "note_was", "key"}), **slot)
        if not self.delivered:
            # A change from no verdict to no verdict never alters one, and still merges the note.
            review.change(self.id, None, was=None, note=self.note, note_was=self.note_was, **slot)
        return review.standing(self.id, **slot)
