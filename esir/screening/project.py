"""`Screening`: an index of references, and the review that decides on them."""

import logging
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from threading import Lock
from typing import Any, Self

from esir import opening
from esir.errors import InputError
from esir.formats.bibliography import normalised
from esir.formats.decisions import DECISIONS
from esir.formats.files import FilePath, expand_home
from esir.index import Index
from esir.journal import Mark
from esir.records import as_ids
from esir.review import Review
from esir.review.stopping import Advice, advise
from esir.screening import curves
from esir.screening.duplicates import words
from esir.screening.export import GROUPS, export
from esir.screening.merging import Added, merge
from esir.screening.prisma import Prisma
from esir.screening.references import Files, Record, Reference, read_files
from esir.strategies import Strategy
from esir.strategies.cal.prior import REVIEW_NAME

log = logging.getLogger("esir.screening")
_merging = Lock()  # two merges at once would not see each other's records


@dataclass(frozen=True, slots=True)
class _Census:
    arrived: dict[str, float]
    sources: Counter[str]


class Screening:
    """Starts or resumes the named review of an index. Decide through `review`, where relevant means included.

    `query` is a few words or the inclusion criteria. It stands in for a first relevant record.
    """

    def __init__(
        self,
        index: Index,
        name: str | Review = REVIEW_NAME,
        *,
        query: str | None = None,
        strategy: str | Strategy | None = None,
    ) -> None:
        self.index = index
        if isinstance(name, Review):
            self.review = name
        elif name in {review.name for review in index.reviews()}:
            self.review = index.review(query, strategy=strategy, name=name)
        else:
            self.review = index.review(query or "", strategy=strategy or "cal", name=name)

    @classmethod
    def open(
        cls,
        location: FilePath,
        *,
        name: str = REVIEW_NAME,
        query: str | None = None,
        strategy: str | Strategy | None = None,
        create: bool = True,
    ) -> Self:
        """The same for a folder or URL. Unless `create` is off, the index is made if it is not there."""
        index = opening.create(location, exist_ok=True) if create else opening.open(location)
        return cls(index, name, query=query, strategy=strategy)

    def add(self, files: Files, *, labels: str | None = None, **columns: Any) -> Added:
        """Add files of references, at any time. If one cannot be read, nothing is added.

        `labels` names a column of decisions made earlier. Other options are those of `esir.read`.
        """
        return self.merge(read_files(files, labels=labels, **columns))

    def merge(self, references: Sequence[Reference]) -> Added:
        """Add references that have been read already."""
        with _merging:
            return merge(self.index, self.review, references)

    def find(self, text: str) -> str:
        """The id of the one record that has this DOI, this title, or this id in the index or in its file."""
        if text.strip() and text in self.index:
            return text
        doi, title = normalised({"doi": text}).get("doi"), "".join(words(text))
        found = [
            document.id
            for document in self.review.corpus().scan()
            if any(
                text == it.id
                or (doi and doi == it.metadata.get("doi"))
                or (title and title == "".join(words(it.title)))
                for it in (copy.document for copy in Record.of(document).copies)
            )
        ]
        if len(found) != 1:
            how_many = f"{len(found)} records have" if found else "no record has"
            raise InputError(f"{how_many} the id, DOI or title {text[:120]!r}.")
        return found[0]

    def know(self, *, include: str | Iterable[str] = (), exclude: str | Iterable[str] = ()) -> None:
        """Decide on records that were known beforehand, named as `find` takes them. Earlier decisions stand."""
        included, excluded = ({self.find(text): text for text in as_ids(texts)} for texts in (include, exclude))
        if both := included.keys() & excluded.keys():
            raise InputError(f"{included[min(both)]!r} is given as both included and excluded.")
        verdicts = dict.fromkeys(included, "relevant") | dict.fromkeys(excluded, "nonrelevant")
        for mark in self._decisions():
            if verdicts.pop(mark.id, mark.verdict) != mark.verdict:
                log.warning("%r stays %s, as decided before.", (included | excluded)[mark.id], DECISIONS[mark.verdict])
        if verdicts:
            self.review.mark_many(verdicts, given=True)

    def advice(self, *, recall: float = 0.95, confidence: float = 0.95) -> Advice:
        """Whether `recall` has been reached with this `confidence`, in numbers and in plain words."""
        return advise(self.review, recall=recall, confidence=confidence, arrived=self._census().arrived)

    def curve(self) -> curves.Curve:
        """The corners of the recall curve: (records screened, records included)."""
        return curves.corners([mark.verdict == "relevant" for mark in self._decisions()])

    def plot(self, path: FilePath) -> Path:
        """Draw the recall curve, as PNG, SVG or PDF."""
        return curves.save_chart(self.curve(), len(self._census().arrived), path)

    def prisma(self) -> Prisma:
        """The counts for a PRISMA flow diagram."""
        census, verdicts = self._census(), Counter(mark.verdict for mark in self._decisions())
        identified, records, screened = census.sources.total(), len(census.arrived), verdicts.total()
        return Prisma(
            identified=identified,
            sources=dict(sorted(census.sources.items())),
            duplicates=identified - records,
            records=records,
            screened=screened,
            included=verdicts["relevant"],
            excluded=verdicts["nonrelevant"],
            maybe=verdicts["maybe"],
            unscreened=records - screened,
        )

    def export(self, path: FilePath, *, only: str | Collection[str] = GROUPS, duplicates: bool = False) -> int:
        """Write records with their decisions, notes and original fields: RIS, CSV, TSV or XLSX. Returns how many.

        `only` picks from included, maybe, excluded and unscreened. `duplicates` gives every merged copy its own row.
        """
        self.check_export(path)
        return export(self.review, path, [only] if isinstance(only, str) else only, duplicates)

    def check_export(self, path: FilePath) -> None:
        """Refuse to write over a file that the references came from."""
        if (target := expand_home(path)).exists() and target.name in self._census().sources:
            raise InputError(f"{path} has the name of one of the files being screened. Write to another name.")

    def close(self) -> None:
        """Close the index."""
        self.index.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Screening({self.index.location!r}, name={self.review.name!r})"

    def _decisions(self) -> list[Mark]:
        present = self._census().arrived
        return [mark for mark in self.review.marks() if mark.verdict != "skipped" and mark.id in present]

    def _census(self) -> _Census:
        corpus = self.review.corpus()

        def count() -> _Census:
            census = _Census({}, Counter())
            for record in map(Record.of, corpus.scan()):
                census.arrived[record.id] = record.arrived
                census.sources.update(copy.source for copy in record.copies)
            return census

        return corpus.memo(_Census, count)
