"""The records that one review owns, among the documents of an index."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from heapq import nlargest

from esir.corpus import Corpus
from esir.errors import UnknownDocumentError
from esir.index import Index
from esir.records import Document
from esir.references.record import IN_THE_INDEX, Copy, Record, Source, digest
from esir.review import Review

Records = dict[str, Record]
_NEWEST_KEPT = 10


@dataclass(slots=True)
class Inventory:
    """What is kept in memory of a review's records, until the index changes."""

    arrived: dict[str, float] = field(default_factory=dict)
    """When each record joined the review."""
    batches: Counter[float] = field(default_factory=Counter)
    """How many records joined at each of those times."""
    newest: list[str] = field(default_factory=list)
    """The few that joined last."""
    outside: set[str] = field(default_factory=set)
    """The records of other reviews."""
    sources: list[Source] = field(default_factory=list)
    doubts: dict[tuple[str, str], str] = field(default_factory=dict)
    """Pairs of records that may be one paper, each with the reason."""
    outdated: bool = False
    """Whether a record is stored in version 1."""


class RecordStore:
    """A review has the records that its files brought, and every ordinary document of the index."""

    def __init__(self, index: Index, review: Review) -> None:
        self.index, self.review = index, review

    def inventory(self, corpus: Corpus | None = None) -> Inventory:
        """The inventory of this corpus, or of the index as it is now."""
        counted = self.review.corpus() if corpus is None else corpus
        return counted.memo((Inventory, self.review.id), lambda: self._take_inventory(counted))

    def scan(self) -> Iterator[Record]:
        """The review's records, one at a time."""
        return (record for _, record in self._unpacked(self.review.corpus().scan()) if record)

    def records(self) -> Records:
        """All of them, by id."""
        return {record.id: record for record in self.scan()}

    def record(self, id: str) -> Record:
        """One of them."""
        for _, record in self._unpacked(self.review.corpus().documents([id]).values()):
            if record:
                return record
        raise UnknownDocumentError(f"the review has no record with the id {id!r:.80}.")

    def owner(self) -> dict[str, str]:
        """The `Record.reviews` of a record that is this review's alone."""
        return {self.review.id: self.review.name or ""}

    def write(self, before: Mapping[str, Record], after: Iterable[Record]) -> dict[str, str]:
        """Replace some records by others, under `index.exclusive()`. Returns the new id of each that lost its own."""
        remaining = {record.id: record for record in after}
        changed = {id: record for id, record in remaining.items() if record != before.get(id)}
        gone, written, live = [], [], self._live_reviews()
        for id, old in before.items():
            if id in remaining and id not in changed:
                continue
            # Version 1 gave every review the same records. The others keep theirs as it was.
            if others := {key: name for key, name in (old.reviews or {}).items() if not self._is_ours(key, name, live)}:
                written.append(replace(old, reviews=others))
                if record := changed.pop(id, None):
                    own_id = digest(self.review.id, id)
                    changed[own_id] = Record(own_id, record.arrived, record.copies, self.owner(), [*record.former, id])
            elif id not in remaining:
                gone.append(id)
        if written or changed:
            self.index.add(self._with_owners(record).stored() for record in (*changed.values(), *written))
        moved = {old: record.id for record in changed.values() for old in record.former}
        if moved:
            self.review.move_marks(moved)
        if gone:
            self.index.delete(gone)
        return moved

    def _with_owners(self, record: Record) -> Record:
        if not record.ordinary:
            return record
        copies = [replace(copy, review=copy.review or self.review.id) for copy in record.copies[1:]]
        return replace(record, copies=[record.copies[0], *copies])

    def _live_reviews(self) -> set[str]:
        return {summary.id for summary in self.index.reviews()} - {self.review.id}

    def _is_ours(self, id: str, name: str, live: set[str]) -> bool:
        """A review that is started again under its name, as on another machine, finds its records."""
        return id == self.review.id or (id not in live and name == (self.review.name or ""))

    def _unpacked(self, documents: Iterable[Document]) -> Iterator[tuple[str, Record | None]]:
        """Each document's record, or None for another review's."""
        # Listing the reviews tallies all their marks, and most records can be placed without it.
        live, own = cache(self._live_reviews), self.review.id
        for record in map(Record.of, documents):
            if record.reviews is not None:
                ours = own in record.reviews or any(self._is_ours(*it, live()) for it in record.reviews.items())
                yield record.id, record if ours else None
            elif others := [copy for copy in record.copies if copy.review not in ("", own) and copy.review in live()]:
                yield record.id, replace(record, copies=[it for it in record.copies if it not in others], others=others)
            else:
                yield record.id, record

    def _take_inventory(self, corpus: Corpus) -> Inventory:
        inventory, sources, record_of = Inventory(), Counter[Source](), dict[str, str]()
        linked: list[tuple[str, Copy]] = []
        for id, record in self._unpacked(corpus.scan()):
            if record is None:
                inventory.outside.add(id)
                continue
            inventory.arrived[id] = record.arrived
            inventory.outdated |= record.version == 1
            for copy in record.copies:
                sources[copy.source] += 1
                record_of[copy.key] = id
                linked += [(id, copy)] if copy.doubts or copy.apart else []

        def pairs(id: str, keys: Iterable[str]) -> Iterator[tuple[str, tuple[str, str]]]:
            others = ((key, record_of.get(key, id)) for key in keys)
            return ((key, (min(id, other), max(id, other))) for key, other in others if other != id)

        settled = {pair for id, copy in linked for _, pair in pairs(id, copy.apart)}
        doubts = ((pair, copy.doubts[key]) for id, copy in linked for key, pair in pairs(id, copy.doubts))
        inventory.doubts = dict(sorted(doubt for doubt in doubts if doubt[0] not in settled))
        inventory.batches.update(inventory.arrived.values())
        inventory.newest = nlargest(_NEWEST_KEPT, inventory.arrived, key=lambda id: (inventory.arrived[id], id))
        listed = (replace(source, references=count) for source, count in sources.items())
        inventory.sources = sorted(listed, key=lambda it: (it.id != IN_THE_INDEX.id, it.name, it.id))
        return inventory
