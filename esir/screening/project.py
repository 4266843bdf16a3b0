"""`Screening`: an index of references, and the review that decides on them."""

import logging
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date as Date
from pathlib import Path
from typing import Any, Self

from esir import limits, opening
from esir.errors import InputError, StorageError
from esir.formats.decisions import ABSTRACT, DECISIONS, FULL_TEXT
from esir.formats.files import FilePath
from esir.index import Index
from esir.records import Document, as_ids
from esir.records.table import counted
from esir.references.naming import RecordLookup, ambiguous
from esir.references.record import Record, Source
from esir.review import Review
from esir.review.stopping import Advice, StoppingRule
from esir.screening import curves, duplicates
from esir.screening.advice import advise, outcome
from esir.screening.decisions import ScreeningDecisions
from esir.screening.diagram import save_diagram
from esir.screening.export import GROUPS, check_overwrite, export, groups
from esir.screening.methods import methods
from esir.screening.prisma import Prisma
from esir.screening.reference_files import Files, Reference, checked_date, read_files
from esir.screening.sources import Added, Removed, change_source, find_source, identify_forgotten, merge
from esir.strategies import Strategy
from esir.strategies.cal import Cal
from esir.strategies.cal.prior import REVIEW_NAME

log = logging.getLogger("esir.screening")


class Screening(ScreeningDecisions):
    """Starts or resumes the named review of an index, for one `reviewer`.

    `query` is a few words or the inclusion criteria. It stands in for a first relevant record.
    """

    def __init__(
        self,
        index: Index,
        name: str | Review = REVIEW_NAME,
        *,
        query: str | None = None,
        strategy: str | Strategy | None = None,
        reviewer: str | None = None,
    ) -> None:
        earlier = {summary.id: summary.name for summary in index.reviews()}
        if isinstance(name, Review):
            if query is not None or strategy is not None:
                raise InputError("a Review has its query and strategy already. Give a name, or leave them out.")
            review = name
        elif name in earlier.values():
            review = index.review(query, strategy=strategy, name=name)
        else:
            review = index.review(query or "", strategy=strategy or Cal.name, name=name)
        super().__init__(index, review)
        if reviewer is not None:
            self.review = review.by(self._known_spelling(reviewer))
        if self._store.inventory().outdated:
            self._migrate(earlier or {review.id: review.name or ""})

    @classmethod
    def open(
        cls,
        location: FilePath,
        *,
        name: str = REVIEW_NAME,
        query: str | None = None,
        strategy: str | Strategy | None = None,
        reviewer: str | None = None,
        create: bool = True,
    ) -> Self:
        """The same for a folder or URL. Unless `create` is off, the index is made if it is not there."""
        index = opening.create(location, exist_ok=True) if create else opening.open(location)
        return cls(index, name, query=query, strategy=strategy, reviewer=reviewer)

    def add(
        self, files: Files, *, labels: str | None = None, database: str = "", date: str | Date = "", **columns: Any
    ) -> Added:
        """Add files of references, at any time. If one cannot be read, nothing is added.

        `labels` names a column of decisions made earlier. `database` and `date` say where and when the search was
        run. Other options are those of `esir.read`.
        """
        return self.merge(read_files(files, labels=labels, database=database, date=date, **columns))

    def merge(self, references: Sequence[Reference]) -> Added:
        """Add references that have been read already."""
        identify_forgotten(self._store, references)
        with self.index.exclusive():
            return merge(self._policy, self.reviewer, references)

    def sources(self) -> list[Source]:
        """The downloads that the references came from."""
        return list(self._store.inventory().sources)

    def describe_source(self, name: str, *, database: str | None = None, date: str | Date | None = None) -> None:
        """Say in which database and on which day the source with this id or file name was searched."""
        with self.index.exclusive():
            source = replace(find_source(self._store, name), references=0)
            source = replace(source, database=source.database if database is None else database.strip())
            source = replace(source, date=source.date if date is None else checked_date(date))
            change_source(self._store, source, lambda copy: replace(copy, source=source))

    def remove_source(self, name: str) -> Removed:
        """Take out the references of the source with this id or file name. Records that another source has stay."""
        with self.index.exclusive():
            source, decided = find_source(self._store, name), self._policy.state().at(ABSTRACT)
            gone = change_source(self._store, source, lambda _copy: None)
        return Removed(source, len(gone), len(decided.keys() & gone))

    def find(self, text: str) -> str:
        """The id of the one record that has this DOI, PMID or title, or this id in the index or in its file."""
        if text in self._store.inventory().arrived:
            return text
        if len(found := self._lookup().exact(text)) > 1:
            raise ambiguous(found, text)
        if not found:
            raise InputError(f"no record has the id, DOI or title {text[:120]!r}.")
        return found[0]

    def search(self, text: str, k: int = 20) -> list[Document]:
        """The records that `find` could mean, then those whose titles have these words or nearly so."""
        limits.check_k(k)
        ids = self._lookup().fuzzy(text, k)
        documents = self.review.corpus().documents(ids)
        return [documents[id] for id in ids if id in documents]

    def record(self, id: str) -> Record:
        """A record with its `copies`, each as its file gave it."""
        return self._store.record(id)

    def possible_duplicates(self) -> list[duplicates.Pair]:
        """The pairs of records that may be one paper. They stay apart until someone joins them."""
        doubts = self._store.inventory().doubts
        documents = self.review.corpus().documents(sorted({id for pair in doubts for id in pair}))
        present = ((pair, why) for pair, why in doubts.items() if documents.keys() >= set(pair))
        return [duplicates.Pair(documents[one], documents[other], why) for (one, other), why in present]

    def join(self, id: str, other_id: str) -> str:
        """Merge two records with their decisions and notes, and return the id of the one that is left."""
        with self.index.exclusive():
            return duplicates.join(self._store, id, other_id)

    def keep_apart(self, id: str, other_id: str) -> None:
        """Settle that two records are two papers."""
        with self.index.exclusive():
            duplicates.keep_apart(self._store, id, other_id)

    def split(self, id: str, key: str | None = None) -> list[str]:
        """Make a record of the copy with this key, or of each copy. The decisions stay with the first id returned."""
        with self.index.exclusive():
            return duplicates.split(self._store, id, key)

    def know(self, *, include: str | Iterable[str] = (), exclude: str | Iterable[str] = ()) -> None:
        """Decide on records that were known beforehand, named as `find` takes them. Earlier decisions stand."""
        included, excluded = ({self.find(text): text for text in as_ids(texts)} for texts in (include, exclude))
        if both := included.keys() & excluded.keys():
            raise InputError(f"{included[min(both)]!r} is given as both included and excluded.")
        verdicts = dict.fromkeys(included, "relevant") | dict.fromkeys(excluded, "nonrelevant")
        for id, verdict in list(verdicts.items()):
            if (standing := self.standing(id)).marks:
                del verdicts[id]
                if (said := outcome(standing)) != verdict:
                    log.warning("%r stays %s, as decided before.", (included | excluded)[id], DECISIONS.get(said, said))
        if verdicts:
            self.review.mark_many(verdicts, given=True)

    def advice(self, *, recall: float = 0.95, confidence: float = 0.95) -> Advice:
        """Whether `recall` has been reached with this `confidence`, in numbers and in plain words."""
        return advise(self._policy.state(), StoppingRule(recall, confidence), self.reviewer)

    def curve(self) -> curves.Curve:
        """The corners of the recall curve: (records screened, records included)."""
        seen = (standing for standing in self.standings().values() if standing.marks)
        return curves.corners([outcome(standing) == "relevant" for standing in seen])

    def plot(self, path: FilePath) -> Path:
        """Draw the recall curve, as PNG, SVG or PDF."""
        return curves.save_chart(self.curve(), len(self._store.inventory().arrived), path)

    def prisma(self) -> Prisma:
        """The counts for a PRISMA flow diagram."""
        state = self._policy.state()
        return Prisma.count(state.inventory, state.at(ABSTRACT), state.at(FULL_TEXT))

    def diagram(self, path: FilePath) -> Path:
        """Draw the PRISMA 2020 flow diagram, as SVG, PNG or PDF."""
        return save_diagram(self.prisma(), path)

    def methods(self, *, recall: float = 0.95, confidence: float = 0.95) -> str:
        """A paragraph for the paper's methods, with the counts and settings as they stand."""
        return methods(self._policy.state(), self.prisma(), self.review.strategy, StoppingRule(recall, confidence))

    def export(self, path: FilePath, *, only: str | Collection[str] = GROUPS, duplicates: bool = False) -> int:
        """Write records with their decisions, notes and original fields: RIS, CSV, TSV or XLSX. Returns how many.

        `only` picks from included, conflict, maybe, excluded, unscreened and full-text-included. `duplicates` gives
        every merged copy its own row.
        """
        chosen = groups(only)
        self.check_export(path)
        return export(self._policy, self.reviewer, self._visible_notes(), path, chosen, duplicates)

    def check_export(self, path: FilePath) -> None:
        """Refuse to write over a file that the references came from, or an export that someone has worked in."""
        check_overwrite(self._policy, self.reviewer, path)

    def close(self) -> None:
        """Close the index."""
        self.index.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Screening({self.index.location!r}, name={self.review.name!r})"

    def _lookup(self) -> RecordLookup:
        return self.review.corpus().memo((RecordLookup, self.review.id), lambda: RecordLookup(self._store.scan()))

    def _migrate(self, owners: dict[str, str]) -> None:
        # Version 1 is read as it is where nothing can be written.
        with suppress(StorageError), self.index.exclusive():
            if hidden := duplicates.migrate(self._store, owners):
                log.warning("Split off %s that may have been merged wrongly.", counted(hidden, "unscreened record"))
