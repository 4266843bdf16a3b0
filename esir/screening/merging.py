"""Adding references to an index and its review, with duplicates merged."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

from esir.index import Index
from esir.records.table import counted
from esir.review import Review
from esir.screening.duplicates import Catalogue, Traits
from esir.screening.references import Record, Reference, digest

_CAUTION = ("nonrelevant", "maybe", "relevant")  # where copies disagree, the later one here wins


@dataclass(frozen=True, slots=True)
class Added:
    """What became of the references that were `read`. It prints as a sentence."""

    read: int
    new: int
    duplicates: int
    """Merged into another record, by DOI or title."""
    repeated: int
    """Rows that a file of the same name had brought before, or that this review itself exported."""
    forgotten: int
    """Left out, as their record has been forgotten."""
    labelled: int
    """Records that took a decision from the files."""

    def __str__(self) -> str:
        counts = {
            f"{counted(self.duplicates, 'duplicate')} merged": self.duplicates,
            f"{self.repeated:,} added before": self.repeated,
            f"{self.forgotten:,} left out as forgotten": self.forgotten,
        }
        parts = ", ".join([f"{self.new:,} new", *(text for text, count in counts.items() if count)])
        labels = f" Took {counted(self.labelled, 'decision')} from the files." if self.labelled else ""
        return f"Read {counted(self.read, 'reference')}: {parts}.{labels}"


def merge(index: Index, review: Review, references: Sequence[Reference]) -> Added:
    """Store the references. A decision or note that the review has already is never replaced by a file's."""
    records = {document.id: Record.of(document) for document in index.corpus().scan()}
    places = {(it.source, it.row): (id, at) for id, record in records.items() for at, it in enumerate(record.copies)}
    catalogue = Catalogue()
    if any((reference.source, reference.row) not in places for reference in references):
        for id in sorted(records):
            for copy in records[id].copies:
                catalogue.add(id, Traits.of(copy.document))

    now = time.time()
    changed: dict[str, None] = {}
    outcomes: list[tuple[str, str]] = []
    homecomers = [_comes_home(reference, records) for reference in references]
    for reference, comes_home in zip(references, homecomers, strict=True):
        if comes_home:
            id, outcome = reference.exported_as[0], "repeated"
        elif place := places.get((reference.source, reference.row)):
            id, outcome = place[0], "repeated"
            if _take_new_fields(records[id], place[1], reference):
                changed[id] = None
        else:
            traits = Traits.of(reference.document)
            match = catalogue.match(traits)
            id, outcome = (match, "duplicates") if match else (_new_id(reference, traits, records), "new")
            copies = records.setdefault(id, Record(id, now)).copies
            places[reference.source, reference.row] = (id, len(copies))
            copies.append(reference)
            catalogue.add(id, traits)
            changed[id] = None
        outcomes.append((id, outcome))

    forgotten = set(index.add(records[id].stored() for id in changed).forgotten if changed else ())
    kept = [(id, it) for (id, _), it in zip(outcomes, references, strict=True) if id not in forgotten]
    counted = ["forgotten" if id in forgotten else outcome for id, outcome in outcomes]
    counts = {outcome: counted.count(outcome) for outcome in ("new", "duplicates", "repeated", "forgotten")}
    return Added(read=len(references), labelled=_take_decisions(review, kept), **counts)


def _comes_home(reference: Reference, records: dict[str, Record]) -> bool:
    """Whether this is the review's own export of a record. Then it is no new copy, though it may bring a decision."""
    id, sources = reference.exported_as
    return id in records and any(copy.source in sources.split("; ") for copy in records[id].copies)


def _take_new_fields(record: Record, at: int, reference: Reference) -> bool:
    """A file that is added again may have gained a column."""
    known = record.copies[at].document
    fields = {**known.metadata, **reference.document.metadata}
    record.copies[at] = replace(reference, document=replace(known, metadata=fields))
    return fields != known.metadata


def _new_id(reference: Reference, traits: Traits, records: dict[str, Record]) -> str:
    """An id from the title where that will do, so that a forgotten paper is known again in another database's file."""
    choices = [digest("".join(traits.title))] if traits.telling else []
    choices += [digest(reference.row), digest(reference.source, reference.row)]
    return next((id for id in choices if id not in records), choices[-1])


def _take_decisions(review: Review, references: Sequence[tuple[str, Reference]]) -> int:
    decided = {mark.id for mark in review.marks() if mark.verdict != "skipped"}
    verdicts: dict[str, str] = {}
    for id, reference in references:
        if reference.verdict and id not in decided:
            verdicts[id] = max(reference.verdict, verdicts.get(id, _CAUTION[0]), key=_CAUTION.index)
    if verdicts:
        review.mark_many(verdicts, given=True)
    noted = review.notes()
    for id, reference in references:
        if reference.note and id not in noted:
            noted[id] = reference.note
            review.note(id, reference.note)
    return len(verdicts)
