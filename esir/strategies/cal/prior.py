"""An earlier review that a new one learns from."""

import logging
import os
import re
from collections.abc import Mapping
from dataclasses import InitVar, dataclass
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

import esir
from esir.corpus import Corpus
from esir.errors import EsirError, InputError, require_version
from esir.formats import decisions, read_references
from esir.formats.files import expand_home
from esir.records import Document, Judgments

REVIEW_NAME = "screening"
"""The review that `esir screen` keeps its decisions in, unless told otherwise."""
_FORMAT = 1
_CREDENTIALS = re.compile("//.*@")

log = logging.getLogger("esir.strategies")
Labelled = list[tuple[Document, bool]]


@runtime_checkable
class EarlierReview(Protocol):
    """What is needed of a `Review`."""

    name: str | None
    location: str

    def corpus(self) -> Corpus:
        """Its documents."""

    def judgments(self) -> Judgments:
        """Its labels."""


@dataclass(frozen=True, eq=False)
class Prior:
    """Where an earlier review is: an index and a `review` in it, or a file of references and its `labels` column.

    Only this address is saved with a review. No text is copied, so what is forgotten there teaches nothing here.
    """

    location: str
    review: str | None = REVIEW_NAME
    labels: str | None = None
    version: int = _FORMAT
    opened: InitVar[EarlierReview | None] = None

    def __post_init__(self, opened: EarlierReview | None) -> None:
        require_version("the review's prior", self.version, _FORMAT)
        address = os.fspath(self.location)
        if expand_home(address).exists():  # a review can be resumed from any working folder
            address = str(expand_home(address).resolve())
        # Only fields are saved, so a password in a URL serves this process and no more.
        object.__setattr__(self, "location", _CREDENTIALS.sub("//", address))
        vars(self).update(_address=address, _opened=opened)

    @classmethod
    def of(cls, source: Any) -> "Prior":
        """From a `Review`, a `Screening`, a path or URL, or the saved form. A new one is read now, to check it."""
        if isinstance(source, Mapping):
            return cls(**source)
        if isinstance(source, cls):
            return source
        review = getattr(source, "review", source)
        if isinstance(review, EarlierReview):
            return cls(review.location, review.name, opened=review).checked()
        if isinstance(source, (str, os.PathLike)):
            return cls(os.fspath(source)).checked()
        raise InputError(f"a prior is an earlier review, its index's location or its export, not {source!r:.60}.")

    def checked(self) -> "Prior":
        """This prior, if it can be read and has something to teach."""
        if not any(relevant for _, relevant in self._read()):
            raise InputError(f"the earlier review in {self.location} has no included record to learn from.")
        return self

    def examples(self) -> Labelled:
        """The earlier review's documents and labels as they are now. If it is gone, screening goes on without it."""
        try:
            return self._read()
        except EsirError as error:
            log.warning("ranking without the earlier review, which cannot be read: %s", error)
            return []

    def _read(self) -> Labelled:
        opened = vars(self)["_opened"]
        # A folder can always be opened again. A cluster may need the user's own client.
        if opened is not None and (self.review is None or not Path(self.location).is_dir()):
            return _labelled(opened)
        if self.review is None:
            raise InputError("it had no name, so it was never saved.")
        if Path(self.location).is_file():
            return self._read_file()
        # The earlier review is in an index of its own, which only the top of the package knows how to open.
        with esir.open(vars(self)["_address"]) as index:
            return _labelled(index.review(name=self.review))

    def _read_file(self) -> Labelled:
        documents, name = list(read_references(self.location)), self.labels or decisions.DECISION_COLUMN
        if (column := decisions.decision_column(documents, name)) is None:
            raise decisions.missing_column(documents, name, self.location)
        verdicts = zip(documents, decisions.read_verdicts(documents, column, self.location), strict=True)
        return [(document, it == "relevant") for document, it in verdicts if it in ("relevant", "nonrelevant")]


def _labelled(review: EarlierReview) -> Labelled:
    labels = review.judgments().labels
    documents = review.corpus().documents(list(labels))
    return [(documents[id], relevant) for id, relevant in labels.items() if id in documents]
