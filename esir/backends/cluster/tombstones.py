"""The records that stand for forgotten ids."""

from collections.abc import Iterable

from more_itertools import chunked

from esir import limits
from esir.backends.cluster import fields
from esir.backends.cluster.census import Census
from esir.backends.cluster.remote import RemoteIndex
from esir.backends.writing import OF_A_TRAIT, tombstone


def record_id(id: str) -> str:
    """The id of the record that is this id's tombstone. It starts like no file name or key."""
    return f"\0esir tombstone {tombstone(id)}"


def of_traits(remote: RemoteIndex) -> int:
    """How many tombstones stand for a forgotten paper's traits, and not for a document."""
    # A cluster may forbid prefix queries as expensive.
    traits = {"range": {fields.TOMBSTONE: {"gte": OF_A_TRAIT, "lt": f"{OF_A_TRAIT}g"}}}
    return int(remote.aggregate({"traits": {"filter": traits}})["traits"]["doc_count"])


def forgotten(remote: RemoteIndex, census: Census, ids: Iterable[str]) -> list[str]:
    """Those of the ids that have a tombstone."""
    # A tombstone that another program has stripped of its fields counts as foreign, and still holds.
    if not (census.tombstones or census.foreign):
        return []
    found: list[str] = []
    for some in chunked(ids, limits.K):
        records = {record_id(id): id for id in some}
        there = remote.existing(list(records))
        found += [id for record, id in records.items() if record in there]
    return found
