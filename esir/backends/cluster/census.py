"""The revision and the statistics of an index, taken from the very records that are searchable.

Nothing here depends on a writer having finished, so it holds after a crash and under several writers.
"""

from dataclasses import dataclass

from esir.backends.cluster import fields, queries
from esir.backends.cluster.remote import RemoteIndex
from esir.backends.cluster.responses import Json
from esir.backends.protocol import DenseModel
from esir.weighting import Statistics

REVISION: Json = {"revision": {"sum": {"field": "esir.stamp"}}}
_CENSUS: Json = {
    **REVISION,
    "lengths": {"stats": {"field": "esir.length"}},
    "average": {"min": {"field": "esir.average_length"}},
    "generations": {"terms": {"field": "esir.generation", "size": 1, "shard_size": 100}, "aggs": REVISION},
    "tombstones": {"filter": {"exists": {"field": fields.TOMBSTONE}}},
    "foreign": {"missing": {"field": "esir.stamp"}},
    "models": {"terms": {"field": "esir.model", "size": 1}},
}
_PAGE_TERMS = 500_000


@dataclass(frozen=True, slots=True)
class Generation:
    """Documents that were weighted together, by the df of exactly `size` documents that included them all."""

    name: str
    size: int
    live: int
    revision: float
    """Differs whenever the live members do."""

    @property
    def whole(self) -> bool:
        """Whether it has lost no member, so that the df stored with its documents still holds within it."""
        return 0 < self.live == self.size

    @property
    def members(self) -> Json:
        """Matches the generation's live documents."""
        return queries.generation(self.name)

    @property
    def others(self) -> Json:
        """Matches all other documents."""
        return queries.documents_but(self.members)

    @staticmethod
    def new_name(size: int) -> str:
        """A name that records the size."""
        return f"{size}:{fields.stamps(1)[0]:x}"


@dataclass(frozen=True, slots=True)
class Census:
    """One revision in figures. `base` is the largest generation."""

    revision: float
    statistics: Statistics
    base: Generation
    least_average_length: float
    dense_model: DenseModel | None
    tombstones: int
    foreign: int

    @classmethod
    def take(cls, remote: RemoteIndex) -> "Census":
        """Count the index as it is now."""
        found = remote.aggregate(_CENSUS)
        base, model = Generation("", 0, 0, 0), None
        for bucket in found["generations"]["buckets"]:
            name = bucket["key"]
            base = Generation(name, int(name.partition(":")[0]), bucket["doc_count"], bucket["revision"]["value"])
        for bucket in found["models"]["buckets"]:
            model = fields.named_model(bucket["key"])
        statistics = Statistics(found["lengths"]["count"], found["lengths"]["avg"] or 0.0)
        average, tombstones = found["average"]["value"] or 1.0, found["tombstones"]["doc_count"]
        return cls(
            found["revision"]["value"], statistics, base, average, model, tombstones, found["foreign"]["doc_count"]
        )

    @property
    def changes(self) -> int:
        """The documents that have come and gone since the base was weighted. With none, stored norms are exact."""
        return (self.statistics.documents - self.base.live) + (self.base.size - self.base.live)

    @property
    def page(self) -> int:
        """How many documents' counts or texts make a response of a few megabytes."""
        return max(1, int(_PAGE_TERMS / max(self.statistics.average_length, 100)))
