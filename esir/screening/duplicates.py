"""Sorting a review's copies into records, by the rules and by hand."""

import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from itertools import count

from esir.errors import InputError
from esir.records import Document
from esir.references.forgetting import recognise
from esir.references.grouping import group
from esir.references.record import FORMAT, IN_THE_INDEX, Copy, Record, digest, row_of
from esir.references.traits import Traits
from esir.screening.record_store import Records, RecordStore


@dataclass(frozen=True, slots=True)
class Pair:
    """Two records that may be one paper."""

    one: Document
    other: Document
    why: str


def regroup(
    store: RecordStore,
    records: Records,
    new: Sequence[Copy] = (),
    compatible: Callable[[Collection[str]], bool] | None = None,
) -> Records:
    """Sort old and new copies afresh, so that the order of the files changes nothing. Forgotten ones are left out.

    `compatible` tells whether some records may become one. By default they may unless they are decided differently.
    """
    compatible = compatible or _decided_alike(store)
    old = sorted(records.values(), key=lambda it: (not it.ordinary, it.arrived, -len(it.former), it.id))
    record_of = {copy.key: record for record in reversed(old) for copy in record.copies}
    listed = [*(copy for record in old for copy in record.copies if record_of[copy.key] is record), *new]
    rank = {copy.key: at for at, copy in enumerate(listed)}
    copies = sorted(listed, key=lambda copy: copy.key)
    places = {copy.key: at for at, copy in enumerate(copies)}
    traits = [Traits(copy.document) for copy in copies]

    def may_join(ours: list[int], theirs: list[int]) -> bool:
        members = [copies[at] for at in (*ours, *theirs)]
        keys = {copy.key for copy in members}
        if any(not keys.isdisjoint(copy.apart) for copy in members):
            return False
        ids = {record_of[key].id for key in keys if key in record_of}
        return sum(copy.source == IN_THE_INDEX for copy in members) < 2 and (len(ids) < 2 or compatible(ids))

    joined = [(at, places[key]) for at, copy in enumerate(copies) for key in copy.joined if key in places]
    grouping = group(traits, joined, may_join)
    fresh = [places[copy.key] for copy in new]
    known = recognise([copy.document for copy in new], [traits[at] for at in fresh], store.index.forgotten)
    forgotten = {new[at].key for at in known}

    doubts: dict[int, dict[str, str]] = {}
    for pair, why in sorted(grouping.doubts.items()):
        # The doubt is stored with a copy from a file, so that no ordinary document is written for it.
        holder, other = sorted(pair, key=lambda at: copies[at].source == IN_THE_INDEX)
        if copies[holder].source != IN_THE_INDEX:
            doubts.setdefault(holder, {})[copies[other].key] = why

    papers = []
    for paper in grouping.papers:
        members = sorted((_with_doubts(copies[at], doubts.get(at, {})) for at in paper), key=lambda it: rank[it.key])
        if members[0].key in record_of or forgotten.isdisjoint(copy.key for copy in members):
            papers.append([copy for copy in members if copy.key not in forgotten])
    return _as_records(store, sorted(papers, key=lambda it: rank[it[0].key]), record_of)


def _with_doubts(copy: Copy, doubts: dict[str, str]) -> Copy:
    return copy if copy.doubts == doubts else replace(copy, doubts=doubts)


def _as_records(store: RecordStore, papers: list[list[Copy]], record_of: dict[str, Record]) -> Records:
    """A record's id, and so its decisions, go with its first copy."""
    now, name, owner, records = time.time(), store.review.name, store.owner(), Records()
    taken = {*store.index.corpus().ids(), *(id for record in record_of.values() for id in record.former)}
    for copies in papers:
        continued = [
            record_of[it.key] for it in copies if it.key in record_of and record_of[it.key].copies[0].key == it.key
        ]
        if continued:
            record = replace(_with_former_ids(*continued), copies=copies)
        elif copies[0].key in record_of:
            record = Record(digest(copies[0].key, now), now, copies, owner)
        else:
            # A source that is removed and added again gets the same ids, and with them its decisions.
            row = row_of(copies[0].document)
            id = next(id for number in count() if (id := digest(name, row, number)) not in taken)
            taken.add(id)
            record = Record(id, now, copies, owner)
        records[record.id] = record
    return records


def _with_former_ids(kept: Record, *others: Record) -> Record:
    former = [*kept.former, *(id for other in others for id in (other.id, *other.former))]
    return replace(kept, former=former) if others else kept


def _decided_alike(store: RecordStore) -> Callable[[Collection[str]], bool]:
    """Joining records must not make anyone's decision on one of them vanish."""
    marks: dict[str, list[tuple[object, str]]] = {}
    for mark in store.review.all_marks():
        marks.setdefault(mark.id, []).append((mark.slot[1:], mark.verdict))

    def alike(ids: Collection[str]) -> bool:
        verdicts = {it for id in ids for it in marks.get(id, ())}
        return len(verdicts) == len({slot for slot, _ in verdicts})

    return alike


def join(store: RecordStore, id: str, other_id: str) -> str:
    """Make two records one, and return its id."""
    kept, other = sorted(_two(store, id, other_id), key=lambda it: not it.ordinary)
    if other.ordinary:
        raise InputError("both are documents of the index itself, which screening never removes. Exclude one instead.")
    if not _decided_alike(store)([kept.id, other.id]):
        raise InputError("these two records are decided differently. Give them the same decision, then merge them.")
    copies = [*kept.copies, *other.copies]
    keys = [copy.key for copy in copies]
    linked = [replace(it, joined=keys, apart=[key for key in it.apart if key not in keys]) for it in copies]
    joined = replace(_with_former_ids(kept, other), copies=linked, arrived=min(kept.arrived, other.arrived))
    return store.write({it.id: it for it in (kept, other)}, [joined]).get(kept.id, kept.id)


def keep_apart(store: RecordStore, id: str, other_id: str) -> None:
    """Settle that two records are two papers."""
    record, other = sorted(_two(store, id, other_id), key=lambda it: it.ordinary)
    store.write({record.id: record}, [replace(record, copies=_apart_from(record.copies, other.copies))])


def split(store: RecordStore, id: str, key: str | None) -> list[str]:
    """Take one copy out of a record, or with no key all of them. The first id is the one that keeps the decisions."""
    record = store.record(id)
    keys = [copy.key for copy in record.copies]
    if len(keys) == 1:
        raise InputError("this record has a single copy, so there is nothing to split.")
    if key is not None and key not in keys:
        raise InputError(f"this record has no copy with the key {key!r:.80}.")
    parts: dict[object, list[Copy]] = {}
    for copy in record.copies:
        parts.setdefault(copy.key if key is None else copy.key == key, []).append(copy)
    first, *rest = (_apart_from(part, [it for it in record.copies if it not in part]) for part in parts.values())
    now = time.time()
    others = [Record(digest(copies[0].key, now), now, copies, store.owner()) for copies in rest]
    moved = store.write({id: record}, [replace(record, copies=first), *others])
    return [moved.get(id, id), *(other.id for other in others)]


def migrate(store: RecordStore, reviews: dict[str, str]) -> int:
    """Give version 1's records to the reviews that it had, and count the papers that it had merged without cause."""
    records = {it.id: it for it in map(Record.of, store.index.corpus().scan()) if it.version == 1}
    papers = regroup(store, records, compatible=lambda _ids: False)
    current = (replace(it, version=FORMAT, reviews=None if it.ordinary else reviews) for it in papers.values())
    # The papers that come to light are written first, so that an interruption loses none.
    store.index.add(record.stored() for record in sorted(current, key=lambda it: it.id in records))
    return len(papers) - len(records)


def _two(store: RecordStore, id: str, other_id: str) -> list[Record]:
    if id == other_id:
        raise InputError("name two different records.")
    return [store.record(id), store.record(other_id)]


def _apart_from(copies: list[Copy], others: list[Copy]) -> list[Copy]:
    keys = [other.key for other in others]
    return [
        replace(copy, apart=sorted({*copy.apart, *keys}), joined=[key for key in copy.joined if key not in keys])
        for copy in copies
    ]
