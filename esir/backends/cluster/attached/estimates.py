"""Document frequencies from the engine's term dictionaries, at one seek a term however many documents hold it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from more_itertools import chunked

from esir.backends.cluster.attached.layout import FieldLayout, TextField
from esir.backends.cluster.attached.statistics import LiveFrequencies
from esir.backends.cluster.attached.target import RefusedPartError, Target
from esir.backends.cluster.attached.vectors import WITH_STATISTICS
from esir.records.counts import TermCounts
from esir.threads import lazy

_SHARDS = 3
_ENOUGH_DOCUMENTS = 2_000
_TERMS_A_REQUEST = 10_000


class _Shard(NamedTuple):
    index_name: str
    routing: str
    """Only routing leads a part of `_mtermvectors` to a shard, so this is that of one of its documents."""
    documents: int
    """Those that a search can find."""


class EstimatedFrequencies(LiveFrequencies):
    """Scales up what a few shards count. A term has the df of the field where it is commonest, and at least 1."""

    def __init__(self, target: Target, layout: FieldLayout, size: int) -> None:
        super().__init__(target, layout)
        self._size = size

    @property
    def usable(self) -> bool:
        """Whether there are statistics of enough documents, and a search can find at least half of those."""
        found = sum(shard.documents for shard in self._shards)
        return found >= min(self._size / 4, _ENOUGH_DOCUMENTS) and 0 < self._covered <= 2 * found

    def count_from(self, everything: TermCounts) -> None:
        """Ignored, so that an estimate does not depend on what was read before."""

    def _count(self, terms: list[str]) -> dict[str, int]:
        wanted: dict[str, dict[str, str]] = defaultdict(dict)
        for term in terms:
            token, fields = self._layout.places(term)
            for text in fields:
                wanted[text.field.name][token] = term
        df = dict.fromkeys(terms, 0)
        try:
            for text in self._layout.fields:
                term_of = wanted[text.field.name]
                for token, count in self._in_field(text, list(term_of)).items():
                    df[term_of[token]] = max(df[term_of[token]], count)
        except RefusedPartError:
            # A sub-field of another type can reject a token.
            return super()._count(terms)
        scaled = np.rint(np.fromiter(df.values(), float) * self._size / self._covered).clip(1, self._size)
        return dict(zip(df, scaled.astype(int).tolist(), strict=True))

    def _in_field(self, text: TextField, tokens: list[str]) -> Counter[str]:
        df: Counter[str] = Counter()
        for some in chunked(tokens, _TERMS_A_REQUEST):
            for _, vector in self._read(text, some):
                terms = vector["terms"]
                df.update({token: terms[token]["doc_freq"] for token in some if "doc_freq" in terms.get(token, ())})
        return df

    def _read(self, text: TextField, tokens: Sequence[str]) -> Iterator[tuple[_Shard, Any]]:
        """Each shard's term vector of an artificial document that holds the tokens as they are."""
        layout, name = self._layout, text.field.name
        for index in {shard.index_name for shard in self._shards if layout.maps(shard.index_name, text)}:
            shards = [shard for shard in self._shards if shard.index_name == index]
            docs = [layout.artificial_field(index, text, tokens, "keyword", shard.routing) for shard in shards]
            answers = self._target.term_vectors(layout.address(index), docs, **WITH_STATISTICS)
            for shard, vectors in zip(shards, answers, strict=True):
                if name not in (vectors or ()):  # as within a nested object
                    raise RefusedPartError(f"{index} gives no term statistics for {name!r}.")
                yield shard, vectors[name]

    @lazy
    def _covered(self) -> int:
        """How many documents the shards' statistics count, deleted and hidden ones too. 0 if they give none."""
        covered = {shard: shard.documents for shard in self._shards}
        try:
            for text in self._layout.fields:
                for shard, vector in self._read(text, ["esir"]):
                    covered[shard] = max(covered[shard], vector["field_statistics"]["doc_count"])
        except RefusedPartError:
            return 0
        return sum(covered.values())

    @lazy
    def _shards(self) -> list[_Shard]:
        """Shards at even steps through the documents, so that a large index has more say than a small one."""
        counts = self._layout.shards
        by_index = {"terms": {"field": "_index", "size": len(self._layout.indexes), "order": {"_key": "asc"}}}
        buckets = self._target.search({"size": 0, "aggs": {"sizes": by_index}})["aggregations"]["sizes"]["buckets"]
        sizes = {bucket["key"]: bucket["doc_count"] for bucket in buckets}
        every = [(index, number) for index in sizes for number in range(counts.get(index, 0))]
        if not every:
            return []
        ends = np.cumsum([sizes[index] / counts[index] for index, _ in every])
        shards = []
        for at in np.unique(ends.searchsorted((np.arange(_SHARDS) + 0.5) / _SHARDS * ends[-1])):
            index, number = every[at]
            body = {"query": {"term": {"_index": index}}, "size": 1, "_source": False, "track_total_hits": True}
            hits = self._target.search(body, preference=f"_shards:{number}")["hits"]
            shards += [_Shard(index, hit.get("_routing", hit["_id"]), hits["total"]["value"]) for hit in hits["hits"]]
        return shards
