"""Where an earlier review is. `Index.review` reads it, and a strategy gets its examples as `Judgments.prior`."""

import os
import re
from collections.abc import Mapping
from dataclasses import InitVar, dataclass
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

from esir.corpus import Corpus
from esir.errors import InputError, require_version
from esir.formats import decisions, read_references
from esir.formats.files import expand_home
from esir.records import Judgments
from esir.records.labelled import LabelledDocuments

REVIEW_NAME = "screening"
"""The review that `esir screen` keeps its decisions in, unless told otherwise."""
_FORMAT = 1
_CREDENTIALS = re.compile("//.*@")


@runtime_checkable
class EarlierReview(Protocol):
    """What is needed of a `Review`."""

    location: str

    @property
    def name(self) -> str | None:
        """Its name, if it is saved."""

    def corpus(self) -> Corpus:
        """Its documents."""

    def judgments(self) -> Judgments:
        """Its labels."""


@dataclass(eq=False)
class Prior:
    """An index and a `review` in it, or a file of references and its `labels` column.

    Only these fields are saved with a review. No text is copied, so what is forgotten there teaches nothing here.
    """

    location: str
    review: str | None = REVIEW_NAME
    labels: str | None = None
    version: int = _FORMAT
    opened: InitVar[EarlierReview | None] = None

    def __post_init__(self, opened: EarlierReview | None) -> None:
        require_version("the review's prior", self.version, _FORMAT)
        path = expand_home(self.location)
        # A review can be resumed from any working folder. A password in a URL serves this process and no more.
        self.address = str(path.resolve()) if path.exists() else os.fspath(self.location)
        self.location = _CREDENTIALS.sub("//", self.address)
        self.open_review = opened
        self.resumed = False

    @classmethod
    def of(cls, source: Any) -> "Prior":
        """From a `Review`, a `Screening`, a path or URL, or the saved form."""
        if isinstance(source, Mapping):
            saved = cls(**source)
            saved.resumed = True
            return saved
        if isinstance(source, cls):
            return source
        review = getattr(source, "review", source)
        if isinstance(review, EarlierReview):
            return cls(review.location, review.name, opened=review).checked()
        if isinstance(source, (str, os.PathLike)):
            return cls(os.fspath(source)).checked()
        raise InputError(f"a prior is an earlier review, its index's location or its export, not {source!r:.60}.")

    def checked(self) -> "Prior":
        """This prior, unless it is plain without opening an index that it cannot serve."""
        self.check_address()
        if Path(self.location).is_file():
            self.require_included(self.file_examples())
        elif self.open_review is not None:
            self.require_included(review_examples(self.open_review))
        return self

    def check_address(self) -> None:
        """Refuse a place that does not exist, and a field that does not apply to it."""
        path = Path(self.location)
        if not (path.exists() or "://" in self.location or self.open_review):
            raise InputError(f"there is no earlier review at {self.location}.")
        if path.is_file() and self.review not in (REVIEW_NAME, None):
            raise InputError(f"the prior {self.location} is a file, so it holds no review named {self.review!r}.")
        if not path.is_file() and self.labels is not None:
            raise InputError(f"the prior {self.location} is an index, so it has no column {self.labels!r}.")

    def require_included(self, examples: LabelledDocuments) -> None:
        """Refuse examples that have nothing to teach."""
        if not any(examples.relevant):
            raise InputError(f"the earlier review in {self.location} has no included record to learn from.")

    def file_examples(self) -> LabelledDocuments:
        """The included and excluded records of the file at `location`."""
        documents, name = list(read_references(self.location)), self.labels or decisions.DECISION_COLUMN
        if (column := decisions.decision_column(documents, name)) is None:
            raise decisions.missing_column(documents, name, self.location)
        verdicts = decisions.read_verdicts(documents, column, self.location)
        decided = [at for at, verdict in enumerate(verdicts) if verdict in ("relevant", "nonrelevant")]
        return LabelledDocuments([documents[at] for at in decided], [verdicts[at] == "relevant" for at in decided])


def review_examples(review: EarlierReview, labels: Mapping[str, bool] | None = None) -> LabelledDocuments:
    """A review's judged documents as they are now, or those of these labels."""
    labels = review.judgments().labels if labels is None else labels
    documents = review.corpus().documents(list(labels))
    ids = [id for id in labels if id in documents]
    return LabelledDocuments([documents[id] for id in ids], [labels[id] for id in ids])
