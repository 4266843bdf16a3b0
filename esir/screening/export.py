"""Records with their decisions, for a reference manager or a spreadsheet."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import Any

from esir.errors import InputError
from esir.formats import write_references
from esir.formats.decisions import DECISION_COLUMN, DECISIONS
from esir.formats.files import FilePath
from esir.records import Document
from esir.review import Review
from esir.screening.references import NOTE_COLUMN, RECORD_COLUMN, SOURCE_COLUMN, Record

GROUPS = ("included", "maybe", "excluded", "unscreened")


def export(review: Review, path: FilePath, only: Collection[str], duplicates: bool) -> int:
    """Write the included records first, then the maybes, the excluded and the unscreened. Returns the rows written."""
    if unknown := set(only).difference(GROUPS):
        raise InputError(f"cannot export only {min(unknown)!r}. Choose from {', '.join(GROUPS)}.")
    marks = [mark for mark in review.marks() if mark.verdict in DECISIONS]
    decisions, notes = {mark.id: DECISIONS[mark.verdict] for mark in marks}, review.notes()
    order = {mark.id: number for number, mark in enumerate(marks, 1)}
    records = [Record.of(it) for it in review.corpus().scan() if decisions.get(it.id, "unscreened") in only]
    records.sort(key=lambda it: (GROUPS.index(decisions.get(it.id, "unscreened")), order.get(it.id, 0), it.id))

    rows: list[tuple[Document, dict[str, Any]]] = []
    taken = Counter(copy.document.id for record in records for copy in record.copies[: None if duplicates else 1])
    for record in records:
        own = {
            DECISION_COLUMN: decisions.get(record.id),
            NOTE_COLUMN: notes.get(record.id),
            "esir_order": order.get(record.id),
            RECORD_COLUMN: record.id,
        }
        rows += _rows(record, own, taken, duplicates)
    write_references(path, [document for document, _ in rows], {document.id: own for document, own in rows})
    return len(rows)


def _rows(
    record: Record, own: dict[str, Any], taken: Counter[str], duplicates: bool
) -> Iterable[tuple[Document, dict[str, Any]]]:
    first = record.copies[0]
    if not duplicates:
        sources = list(dict.fromkeys(copy.source for copy in record.copies))
        document = _named(replace(record.merged(), id=first.document.id), record.id, taken)
        yield document, {**own, SOURCE_COLUMN: sources, "esir_duplicates": len(record.copies) - 1}
        return
    kept = _named(first.document, record.id, taken)
    yield kept, {**own, SOURCE_COLUMN: first.source, "esir_duplicate_of": None}
    for number, copy in enumerate(record.copies[1:], 2):
        document = _named(copy.document, f"{record.id}-{number}", taken)
        yield document, {**own, SOURCE_COLUMN: copy.source, "esir_duplicate_of": kept.id}


def _named(document: Document, spare_id: str, taken: Counter[str]) -> Document:
    """A row keeps its file's id, unless another row has the same."""
    if taken[document.id] == 1:
        return document
    return replace(document, id=spare_id, metadata={**document.metadata, "id": document.id})
