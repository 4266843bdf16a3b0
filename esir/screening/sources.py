"""Adding sources to a review, and taking them out again."""

import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import count, groupby

from esir.errors import InputError
from esir.records import Document
from esir.records.table import counted, printable
from esir.references.forgetting import known_by_title_alone, tombstones_of
from esir.references.record import IN_THE_INDEX, Copy, Source, digest, row_of
from esir.references.traits import abstract_of
from esir.screening.decision_import import DecisionImport, Difference, listed
from esir.screening.duplicates import regroup
from esir.screening.policy import ScreeningPolicy
from esir.screening.prisma import labelled_sources
from esir.screening.record_store import Records, RecordStore
from esir.screening.reference_files import Reference, database_of

log = logging.getLogger("esir.screening")
_SAME_FILE = 0.9  # the share of its rows that a file keeps when it is edited, and not replaced by another download


@dataclass(frozen=True, slots=True)
class Added:
    """What became of the references that were `read`. It prints as sentences."""

    read: int
    new: int
    duplicates: int
    """Merged into another record."""
    repeated: int
    """Rows of a download that was added before, or that this review itself exported."""
    forgotten: int
    """Left out, as their record has been forgotten."""
    labelled: int
    """Records that took a decision from the files."""
    differing: tuple[Difference, ...] = ()
    """The files' decisions that are not the review's."""
    possible_duplicates: int = 0
    """The pairs that wait for a person, those from before too."""

    def __str__(self) -> str:
        counts = {
            f"{counted(self.duplicates, 'duplicate')} merged": self.duplicates,
            f"{self.repeated:,} added before": self.repeated,
            f"{self.forgotten:,} left out as forgotten": self.forgotten,
        }
        parts = ", ".join([f"{self.new:,} new", *(text for text, count in counts.items() if count)])
        sentences = {
            f"Read {counted(self.read, 'reference')}: {parts}.": True,
            f" Took {counted(self.labelled, 'decision')} from the files.": self.labelled,
            f" {counted(self.possible_duplicates, 'possible duplicate')} to check.": self.possible_duplicates,
            f"\nThe files differ from the review in {listed(self.differing)}": self.differing,
        }
        return "".join(text for text, applies in sentences.items() if applies)


@dataclass(frozen=True, slots=True)
class Removed:
    """What left the review with a source. It prints as a sentence."""

    source: Source
    records: int
    """Those that no other source has."""
    decided: int
    """Of these, the ones with a decision. It counts again if the source is added again."""

    def __str__(self) -> str:
        references, name = counted(self.source.references, "reference"), printable(self.source.name)
        decided = f", {self.decided:,} of them decided" if self.decided else ""
        return f"Removed the {references} of {name}. {counted(self.records, 'record')} left the review{decided}."


def merge(policy: ScreeningPolicy, reviewer: str, references: Sequence[Reference]) -> Added:
    """Store the references and take their decisions, under `index.exclusive()`."""
    store = policy.store
    before = store.records()
    copies = {copy.key: copy for record in before.values() for copy in record.copies}
    places = {copy.source.place for copy in copies.values()}
    record_id_of = ExportMatcher(before)
    keys: list[tuple[str, Reference]] = []
    new: list[str] = []
    for _, group in groupby(references, lambda it: it.source):
        rows = [(record_id_of(it), it) for it in group]
        unmatched = [reference for id, reference in rows if id is None]
        added = iter(_match_rows(unmatched, copies, new))
        keys += [(next(added) if id is None else before[id].copies[0].key, it) for id, it in rows]

    after = {id: replace(it, copies=[copies[copy.key] for copy in it.copies]) for id, it in before.items()}
    if new:
        after = regroup(store, after, [copies[key] for key in new])
    moved = store.write(before, after.values())
    ids = {copy.key: moved.get(id, id) for id, record in after.items() for copy in record.copies}
    firsts = {record.copies[0].key for record in after.values()}
    outcomes = Counter("forgotten" if key not in ids else "new" if key in firsts else "duplicates" for key in new)

    with store.review.together():
        imported = DecisionImport(policy, reviewer, places)
        imported.read([(ids[key], reference) for key, reference in keys if key in ids])
        imported.save()
    return Added(
        read=len(references),
        new=outcomes["new"],
        duplicates=outcomes["duplicates"],
        repeated=len(references) - outcomes.total(),
        forgotten=outcomes["forgotten"],
        labelled=len({slot.id for slot in imported.votes}),
        differing=tuple(imported.differences),
        possible_duplicates=len(store.inventory().doubts),
    )


def identify_forgotten(store: RecordStore, references: Sequence[Reference]) -> None:
    """Version 1 kept only a forgotten paper's title. Its old file supplies the rest, so that namesakes can come in."""
    index = store.index
    titled = [references[at] for at in known_by_title_alone([it.document for it in references], index.forgotten)]
    if not titled:
        return
    copies = {copy.key: copy for record in store.scan() for copy in record.copies}
    files = (list(rows) for _, rows in groupby(references, lambda it: it.source))
    old = {rows[0].source for rows in files if not _known_source(rows, copies)[0].place}
    held = {_text_digest(copy.document) for copy in copies.values()}
    absent = [it for it in titled if _text_digest(it.document) not in held]
    if papers := [it.document for it in absent if it.source in old]:
        index.forget(documents=sorted(tombstones_of(papers)))
    for at in sorted(known_by_title_alone([it.document for it in absent], index.forgotten)):
        log.warning(
            "%s: left out %r, as esir 0.1.0 forgot a paper of that title. If this is another, "
            "add it together with the file that the forgotten one came from.",
            printable(absent[at].source.name),
            printable(absent[at].document.title, 70),
        )


class ExportMatcher:
    """Finds the record that a row of an export stands for. Such a row is no new copy, though it may bring decisions."""

    def __init__(self, records: Records) -> None:
        self._records = records
        self._ids = {id: record.id for record in records.values() for id in (*record.former, record.id)}
        self._by_text: defaultdict[str, set[str]] = defaultdict(set)

    def __call__(self, reference: Reference) -> str | None:
        """The record's id, or None for a row that is from elsewhere."""
        exported_id, sources = reference.exported_as
        if not exported_id:
            return None
        if not self._by_text:
            for record in self._records.values():
                for document in (record.merged(), *(copy.document for copy in record.copies)):
                    self._by_text[_text_digest(document)].add(record.id)
        alike, id = self._by_text.get(_text_digest(reference.document), set()), self._ids.get(exported_id)
        if id in alike:
            return id
        # A colleague's copy of the review has the same files, though perhaps other ids.
        candidates = [id] if id else alike if len(alike) == 1 else []
        names = sources.split("; ")
        return next((id for id in candidates if any(it.source.name in names for it in self._records[id].copies)), None)


def _match_rows(references: list[Reference], copies: dict[str, Copy], new: list[str]) -> list[str]:
    """The key of each row of one file. Rows that its source lacks are put into `copies`, and their keys into `new`."""
    if not references:
        return []
    file = references[0].source
    source, held = _known_source(references, copies)
    database = file.database or source.database or database_of([it.document for it in references])
    source = replace(source, database=database, date=file.date or source.date)
    identify = row_of if source.place else _text_digest
    unmatched_copies: defaultdict[str, list[Copy]] = defaultdict(list)
    for copy in reversed(held):
        copies[copy.key] = replace(copy, source=source)
        unmatched_copies[identify(copy.document)].append(copies[copy.key])

    keys = []
    numbers: defaultdict[str, count[int]] = defaultdict(count)
    for reference in references:
        if same := unmatched_copies[reference.row if source.place else _text_digest(reference.document)]:
            copy = same.pop()
            if source.place in ("", file.place):  # the file may have gained a column
                fields = {**copy.document.metadata, **reference.document.metadata}
                copy = replace(copy, document=replace(copy.document, metadata=fields))
        else:
            key = next(it for n in numbers[reference.row] if (it := f"{reference.row}-{source.id}-{n}") not in copies)
            copy = Copy(key, source, reference.document)
            new.append(key)
        copies[copy.key] = copy
        keys.append(copy.key)
    return keys


def _known_source(references: list[Reference], copies: dict[str, Copy]) -> tuple[Source, list[Copy]]:
    """The source that the review has for this file, with its copies: an identical download, or the file unedited."""
    file = references[0].source
    held: defaultdict[Source, list[Copy]] = defaultdict(list)
    for copy in copies.values():
        held[copy.source].append(copy)
    if file.database and any(_in_another_database(source, file) for source in held):
        file = replace(file, id=digest(file.id, file.database.casefold()))
    for source in sorted(held, key=lambda it: (it.id != file.id, it.id)):
        if source.id == file.id:
            return source, held[source]
        # Version 1 knew a file by its name, and read some of its fields differently.
        if source.place == file.place or (not source.place and source.name == file.name):
            identify = row_of if source.place else _text_digest
            ours, theirs = (Counter(identify(it.document) for it in rows) for rows in (held[source], references))
            if (ours & theirs).total() >= _SAME_FILE * min(ours.total(), theirs.total()):
                return source, held[source]
    return file, []


def _in_another_database(source: Source, file: Source) -> bool:
    """Two searches may return the same references. Then only their databases' names tell them apart."""
    named_apart = source.database.casefold() not in ("", file.database.casefold())
    return source.id == file.id and source.place != file.place and named_apart


def _text_digest(document: Document) -> str:
    """Knows a paper by its title and abstract alone, however they are wrapped."""
    return digest(" ".join(document.title.split()), " ".join(abstract_of(document).split()))


def find_source(store: RecordStore, name: str) -> Source:
    """The one source with this id, file name or database."""
    sources = [source for source in store.inventory().sources if source.id != IN_THE_INDEX.id]
    found = [it for label, it in labelled_sources(sources).items() if name in (it.id, it.name, label)]
    found = found or [it for it in sources if it.database and it.database.casefold() == name.casefold()]
    if len(found) == 1:
        return found[0]
    choices = ", ".join(f"{it.id} ({printable(it.name)}, {it.references:,})" for it in found or sources) or "none"
    problem = f"{len(found)} sources have" if found else "no source has"
    raise InputError(f"{problem} the name {name[:120]!r}. Give the id of one of these: {choices}.")


def change_source(store: RecordStore, source: Source, change: Callable[[Copy], Copy | None]) -> list[str]:
    """Change or remove each copy of a source, and return the ids of the records that are left with none."""
    before, after = store.records(), Records()
    for id, record in before.items():
        copies = [change(copy) if copy.source.id == source.id else copy for copy in record.copies]
        if remaining := [copy for copy in copies if copy]:
            after[id] = replace(record, copies=remaining)
    emptied = [id for id in before if id not in after]
    if sum(len(it.copies) for it in after.values()) < sum(len(it.copies) for it in before.values()):
        after = regroup(store, after)
    store.write(before, after.values())
    return emptied
