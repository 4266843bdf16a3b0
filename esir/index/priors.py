"""Hands a review the labelled examples of its prior, which may be in another index."""

import logging
import weakref
from collections.abc import Callable, Hashable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from esir.errors import EsirError, InputError
from esir.records.labelled import LabelledDocuments
from esir.review import Review
from esir.review.standing import settled_labels
from esir.strategies import Strategy
from esir.threads import ForkSafeLock

if TYPE_CHECKING:
    from esir.index.handle import Index
    from esir.strategies.cal.prior import EarlierReview, Prior

log = logging.getLogger("esir.strategies")
Opener = Callable[[str], "Index"]
_NOTHING = LabelledDocuments()


def prior_source(strategy: Strategy, open_index: Opener) -> Callable[[], LabelledDocuments | None]:
    """What gives `Judgments.prior` for this strategy. A new prior that has nothing to teach is refused here."""
    if (prior := getattr(strategy, "prior", None)) is not None:
        from esir.strategies.cal import Prior

        if isinstance(prior, Prior):
            return _PriorReader(prior, open_index).examples
    return lambda: None


def _labels(review: "EarlierReview") -> Mapping[str, bool]:
    """The labels to learn from. Records that are in conflict, or wait for a second reading, are left out."""
    if isinstance(review, Review):
        return settled_labels(review.all_marks(), review.settings().get("mode", "shared"))
    return review.judgments().labels


class _PriorReader:
    """Follows the earlier review, so that what is forgotten or decided anew there counts at once."""

    def __init__(self, prior: "Prior", open_index: Opener) -> None:
        self._prior, self._open_index = prior, open_index
        self._review: EarlierReview | None = None
        self._held: tuple[Hashable, LabelledDocuments] = (None, _NOTHING)
        self._warned = False
        self._lock = ForkSafeLock()
        if not prior.resumed:
            prior.check_address()
            prior.require_included(self._current())

    def examples(self) -> LabelledDocuments:
        """The same object until the earlier review changes. If that is gone, screening goes on without it."""
        with self._lock:
            try:
                return self._current()
            except EsirError as error:
                if not self._warned:
                    log.warning("ranking without the earlier review, which cannot be read: %s", error)
                self._review, self._held, self._warned = None, (None, _NOTHING), True
                return _NOTHING

    def _current(self) -> LabelledDocuments:
        from esir.strategies.cal.prior import review_examples

        if (path := Path(self._prior.location)).is_file():
            status = path.stat()
            return self._cached((status.st_ino, status.st_mtime_ns, status.st_size), self._prior.file_examples)
        review = self._review = self._review or self._open()
        labels = _labels(review)
        return self._cached((review.corpus().revision, tuple(labels.items())), lambda: review_examples(review, labels))

    def _cached(self, version: Hashable, read: Callable[[], LabelledDocuments]) -> LabelledDocuments:
        if version != self._held[0]:
            self._held = (version, read())
        return self._held[1]

    def _open(self) -> "EarlierReview":
        prior = self._prior
        # A folder can always be opened again. A cluster may need the user's own client.
        if prior.open_review is not None and (prior.review is None or not Path(prior.location).is_dir()):
            return prior.open_review
        if prior.review is None:
            raise InputError("it had no name, so it was never saved.")
        index = self._open_index(prior.address)
        weakref.finalize(self, index.close)
        return index.review(name=prior.review)
