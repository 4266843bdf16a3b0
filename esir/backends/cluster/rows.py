"""The exact counts of the documents that one revision has fetched, and their exact weights."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np
from cachetools import FIFOCache

from esir import weighting
from esir.backends.cluster import fields
from esir.backends.cluster.census import Census
from esir.backends.cluster.responses import Json
from esir.backends.cluster.vocabulary import Vocabulary
from esir.backends.cluster.watch import WatchedIndex
from esir.records.counts import Floats, Ints, TermCounts, offsets, sort_terms
from esir.threads import ForkSafeLock

_CACHE_BYTES = 64 << 20
_ROW_BYTES = 300  # what Python spends on a row, beside its cells


class Row(NamedTuple):
    """A document's terms by their numbers in the vocabulary, their counts, and the norm stored with them.

    Both are 32-bit integers as bytes, which join far quicker than arrays do.
    """

    numbers: bytes
    tf: bytes
    norm: float


_DELETED = Row(b"", b"", 1.0)


@dataclass(frozen=True, slots=True, eq=False)
class Block:
    """Several rows, ready for arithmetic. The columns of `counts` are numbers in the whole vocabulary."""

    counts: TermCounts
    stored_norms: Floats


class Rows:
    """A bounded cache. Feedback is about documents that a search has just returned, so it rarely needs a request."""

    def __init__(self, remote: WatchedIndex, census: Census, vocabulary: Vocabulary) -> None:
        self._remote = remote
        self._census = census
        self._vocabulary = vocabulary
        self._held: FIFOCache[str, Row] = FIFOCache(_CACHE_BYTES, lambda row: 2 * len(row.tf) + _ROW_BYTES)
        self._lock = ForkSafeLock()
        self.fields = [fields.COUNTS, *([fields.DF] if census.base.whole else [])]
        """The doc values to fetch with a hit whose row will be wanted."""

    def __len__(self) -> int:
        return len(self._held)

    def of_hits(self, hits: Sequence[Json]) -> dict[str, Row]:
        """The hits' rows, in their order. Counts that are neither held nor came with a hit are fetched."""
        ids = list(map(fields.id_of, hits))
        found = self._look_up(ids)
        new = {id: hit for id, hit in zip(ids, hits, strict=True) if id not in found}
        came = all(fields.COUNTS in hit["fields"] for hit in new.values())
        found |= self._keep(new) if came else self._fetch(list(new))
        return {id: found[id] for id in ids if id in found}

    def of_ids(self, ids: Sequence[str]) -> list[Row]:
        """The rows of these documents, fetched if they are not held."""
        found = self._look_up(ids)
        found |= self._fetch([id for id in dict.fromkeys(ids) if id not in found])
        self._remote.note_missing([id for id in ids if id not in found])
        return [found.get(id, _DELETED) for id in ids]

    def block(self, rows: Collection[Row]) -> Block:
        """The rows laid end to end."""
        counts = TermCounts(
            self._vocabulary.terms,
            offsets([len(row.tf) // 4 for row in rows]),
            np.frombuffer(bytearray().join([row.numbers for row in rows]), np.int32),
            np.frombuffer(bytearray().join([row.tf for row in rows]), np.int32),
        )
        return Block(counts, np.array([row.norm for row in rows]))

    def counts(self, ids: Sequence[str]) -> tuple[TermCounts, Ints]:
        """The documents' counts over their own sorted terms, and those terms' numbers in the vocabulary."""
        counts = self.block(self.of_ids(ids)).counts
        terms, columns = sort_terms(counts.terms, counts.columns)
        numbers = np.empty(len(terms), np.int32)
        numbers[columns] = counts.columns
        return TermCounts(terms, counts.indptr, columns, counts.tf), numbers

    def norms(self, block: Block) -> Floats:
        """The documents' ltc norms under this revision's df."""
        if not self._census.changes:
            return block.stored_norms
        counts = block.counts
        idf = weighting.idf("ltc", self._vocabulary.df(counts.columns), self._census.statistics.documents)
        # One idf a cell, so that the cost does not grow with the vocabulary.
        return weighting.ltc_norms(TermCounts((), counts.indptr, np.arange(len(idf)), counts.tf), idf)

    def scores(self, block: Block, scheme: str, numbers: Ints, boosts: Floats) -> Floats:
        """Exact scores, given query weight × idf for the terms with these numbers."""
        counts = block.counts
        by_term = np.zeros(len(counts.terms))
        by_term[numbers] = boosts
        cells = by_term[counts.columns]
        if scheme == "bm25":
            lengths = counts.per_cell(counts.row_sums(counts.tf))
            average = self._census.statistics.average_length
            return counts.row_sums(cells * weighting.bm25_saturation(counts.tf, lengths, average))
        scores: Floats = counts.row_sums(cells * weighting.log_tf(counts.tf)) / self.norms(block)
        return scores

    def _look_up(self, ids: Sequence[str]) -> dict[str, Row]:
        with self._lock:
            return {id: self._held[id] for id in ids if id in self._held}

    def _fetch(self, ids: Sequence[str]) -> dict[str, Row]:
        found: dict[str, Row] = {}
        for page in self._remote.fetch(ids, self.fields, size=self._census.page):
            found |= self._keep({fields.id_of(hit): hit for hit in page})
        return found

    def _keep(self, hits: Mapping[str, Json]) -> dict[str, Row]:
        if not hits:
            return {}
        stored = list(map(fields.counts_of, hits.values()))
        numbers = self._vocabulary.numbers(list(chain.from_iterable(counts.terms for counts in stored)))
        spans = pairwise(offsets([len(counts.tf) for counts in stored]).tolist())
        rows = {
            id: Row(numbers[start:end].tobytes(), counts.tf.astype(np.int32).tobytes(), counts.norm)
            for id, counts, (start, end) in zip(hits, stored, spans, strict=True)
        }
        if self._census.base.whole:
            self._learn_df(hits.values(), rows.values())
        with self._lock, suppress(ValueError):  # cachetools refuses a row that is larger than the whole cache
            self._held.update(rows)
        return rows

    def _learn_df(self, hits: Iterable[Json], rows: Iterable[Row]) -> None:
        base = self._census.base
        tag = fields.generation_tag(base.name)
        told = [(row.numbers, df) for hit, row in zip(hits, rows, strict=True) if (df := fields.df_of(hit, tag))]
        numbers, df = b"".join(it[0] for it in told), b"".join(it[1] for it in told)
        self._vocabulary.learn(np.frombuffer(numbers, np.int32), np.frombuffer(df, fields.df_type(base.size)))
