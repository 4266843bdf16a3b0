"""Records with their decisions, for a reference manager or a spreadsheet."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import Any

from esir.errors import InputError
from esir.formats import read_references, write_references
from esir.formats.bibliography import CITATION
from esir.formats.cells import as_text
from esir.formats.decisions import (
    ABSTRACT,
    COLUMNS,
    DECISIONS,
    FULL_TEXT,
    NOTE_COLUMN,
    STAGES,
    UNNAMED,
    with_own_columns,
)
from esir.formats.files import FilePath, expand_home
from esir.records import Document
from esir.records.table import counted
from esir.references.record import Record, digest
from esir.review.standing import Standing
from esir.screening.decision_import import DecisionImport, listed
from esir.screening.policy import ScreeningPolicy
from esir.screening.reference_files import RECORD_COLUMN, SOURCE_COLUMN, as_references
from esir.screening.sources import ExportMatcher

GROUPS = ("included", "conflict", "maybe", "excluded", "unscreened")
STUDIES = "full-text-included"
CHECK_COLUMN = "esir_check"
# Programs may count columns, so these keep their places before the original fields, and all others come after.
_LEADING = (
    *(COLUMNS[ABSTRACT].decision, NOTE_COLUMN, "esir_order", RECORD_COLUMN),
    *(SOURCE_COLUMN, "esir_duplicates", "esir_duplicate_of"),
)
_Row = dict[str, Any]
_DECISION_COLUMN = re.compile(r"esir_(note|reason|full_text_reason|(decision|full_text)( \(.*\))?)")


def groups(only: str | Collection[str]) -> set[str]:
    """The groups that are named, in a list or in words such as "included and maybe"."""
    names = set(re.split(r"[\s,+]+", (only if isinstance(only, str) else " ".join(only)).lower())) - {"and", ""}
    if unknown := names.difference(GROUPS, [STUDIES]):
        raise InputError(f"cannot export only {min(unknown)!r}. Choose from {', '.join([*GROUPS, STUDIES])}.")
    return names


def export(
    policy: ScreeningPolicy,
    reviewer: str,
    notes: Mapping[str, Mapping[str, str]],
    path: FilePath,
    only: Collection[str],
    duplicates: bool,
) -> int:
    """Write the records in the order of `GROUPS`, as this reviewer may see them. Returns the rows written."""
    state = policy.state()
    standings = {stage: {id: it.seen_by(reviewer) for id, it in state.at(stage).items()} for stage in STAGES}
    order = {id: number for number, id in enumerate(standings[ABSTRACT], 1)}
    people = sorted({mark.reviewer for stage in standings.values() for it in stage.values() for mark in it.readings})
    people = people if len(people) > 1 or state.protocol.mode == "dual" else []

    def group(id: str) -> str:
        status = standings[ABSTRACT].get(id, Standing()).status
        return status if status in GROUPS else "unscreened"

    studies = {id for id, it in standings[FULL_TEXT].items() if it.status == "included" and STUDIES in only}
    records = [it for id, it in policy.store.records().items() if group(id) in only or id in studies]
    records.sort(key=lambda it: (GROUPS.index(group(it.id)), order.get(it.id, 0), it.id))

    rows: list[tuple[Document, _Row]] = []
    taken = Counter(copy.document.id for record in records for copy in record.copies[: None if duplicates else 1])
    for record in records:
        first, second = (_stage(stage, standings[stage].get(record.id, Standing()), people) for stage in STAGES)
        written = notes.get(record.id, {})
        note = " | ".join(
            f"{name}: {text}" if name and (people or len(written) > 1) else text for name, text in written.items()
        )
        decision = COLUMNS[ABSTRACT].decision
        own = {decision: None, NOTE_COLUMN: note, "esir_order": order.get(record.id), RECORD_COLUMN: record.id}
        own |= first | (second if standings[FULL_TEXT] else {})
        rows += _rows(record, own | {CHECK_COLUMN: _row_checksum(record, own)}, taken, duplicates)
    extra = {document.id: own for document, own in rows}
    last = {name for own in extra.values() for name in own}.difference(_LEADING)
    write_references(path, [document for document, _ in rows], extra, last=last)
    return len(rows)


def check_overwrite(policy: ScreeningPolicy, reviewer: str, path: FilePath) -> None:
    """Refuse to write over a file that the references came from, or an export that someone has worked in."""
    target = expand_home(path)
    if not target.is_file():
        return
    if any(source.name == target.name for source in policy.state().inventory.sources):
        raise InputError(f"{path} has the name of one of the files being screened. Write to another name.")
    try:
        documents = list(map(with_own_columns, read_references(target)))
    except InputError:
        documents = []
        if RECORD_COLUMN.encode() in target.read_bytes():
            raise
    if not any(RECORD_COLUMN in document.metadata for document in documents):
        return
    records = policy.store.records()
    record_id_of, references = ExportMatcher(records), list(as_references(target, documents))
    rows = [(record_id_of(it), it, document.metadata) for it, document in zip(references, documents, strict=True)]
    edited = [
        (id, it) for id, it, row in rows if id and as_text(row.get(CHECK_COLUMN)) != _row_checksum(records[id], row)
    ]
    imported = DecisionImport(policy, reviewer)
    imported.read(edited)
    # Rows of a record that has left may go, unless the whole file is another review's.
    unmatched = [] if any(id for id, _, _ in rows) else [it for it in references if it.votes or it.note]
    if imported.differences:
        raise InputError(
            f"{path} would be overwritten. Make the same decisions in the review, or write to another name. "
            f"It differs from the review in {listed(imported.differences)}"
        )
    if unsaved := len({slot.id for slot in imported.votes}.union(imported.notes)) + len(unmatched):
        raise InputError(
            f"{path} has decisions or notes on {counted(unsaved, 'record')} that the review lacks, and would be "
            "overwritten. Add it to the review first, as you add references, or write to another name."
        )
    known = {name for record in records.values() for copy in record.copies for name in copy.document.metadata}
    filled = {name for id, it, _ in rows if id for name, value in it.document.metadata.items() if as_text(value)}
    foreign = {name for name in filled.difference(known, CITATION, ["id"]) if not name.endswith(" (original)")}
    if foreign and target.suffix.lower() != ".ris":
        raise InputError(f"{path} has a column {min(foreign)!r}, which would be lost. Write to another name.")


def _stage(stage: str, standing: Standing, people: list[str]) -> _Row:
    names, ruling = COLUMNS[stage], standing.ruling
    latest = max((mark.decided or mark.time for mark in standing.marks), default=None)
    verdicts = {mark.reviewer: DECISIONS[mark.verdict] for mark in standing.readings}
    return {
        names.decision: None if standing.status in ("unscreened", "waiting") else standing.status,
        names.reason: standing.reason or next((it.reason for it in standing.marks if it.reason and not ruling), None),
        names.reviewer: "; ".join(filter(None, sorted(verdicts))),
        names.time: latest and f"{latest:%Y-%m-%dT%H:%M:%SZ}",
        **({names.adjudicator: ruling and (ruling.reviewer or UNNAMED)} if people or ruling else {}),
        **{names.by(name): verdicts.get(name) for name in people},
    }


def _row_checksum(record: Record, row: Mapping[str, Any]) -> str:
    """A digest that tells a row as this review wrote it from one that was edited, or that another review wrote."""
    cells = ((name, as_text(value).split()) for name, value in row.items() if _DECISION_COLUMN.fullmatch(name))
    # The letter keeps a spreadsheet from reading it as a number.
    return "c" + digest(record.arrived, *sorted(cell for cell in cells if cell[1]))[:7]


def _rows(record: Record, own: _Row, taken: Counter[str], duplicates: bool) -> Iterable[tuple[Document, _Row]]:
    first = record.copies[0]
    if not duplicates:
        sources = list(dict.fromkeys(copy.source.name for copy in record.copies))
        document = _with_unique_id(
            replace(record.merged(), id=first.document.id, metadata=record.columns()), record.id, taken
        )
        yield document, {**own, SOURCE_COLUMN: sources, "esir_duplicates": len(record.copies) - 1}
        return
    kept = _with_unique_id(first.document, record.id, taken)
    yield kept, {**own, SOURCE_COLUMN: first.source.name, "esir_duplicate_of": None}
    for number, copy in enumerate(record.copies[1:], 2):
        document = _with_unique_id(copy.document, f"{record.id}-{number}", taken)
        yield document, {**own, SOURCE_COLUMN: copy.source.name, "esir_duplicate_of": kept.id}


def _with_unique_id(document: Document, spare_id: str, taken: Counter[str]) -> Document:
    """A row keeps its file's id, unless another row has the same."""
    if taken[document.id] == 1:
        return document
    return replace(document, id=spare_id, metadata={**document.metadata, "id": document.id})
