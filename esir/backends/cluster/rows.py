"""The exact counts of the documents that one revision has fetched, and their exact weights."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from esir import weighting
from esir.backends.cluster import fields
from esir.backends.cluster.census import Census
from esir.backends.cluster.fields import Json
from esir.backends.cluster.remote import RemoteIndex
from esir.backends.cluster.vocabulary import Vocabulary
from esir.errors import UnknownDocumentError
from esir.records.counts import Floats, Ints, TermCounts, offsets

_CACHE_BYTES = 64 << 20
_ROW_BYTES = 400  # what Python spends on a row, beside its cells


class Row(NamedTuple):
    """A document's terms by their numbers in the vocabulary, their counts, and the norm stored with them."""

    numbers: Ints
    tf: Ints
    norm: float


@dataclass(frozen=True, slots=True, eq=False)
class Block:
    """Several rows, ready for arithmetic. The columns of `counts` are numbers in the whole vocabulary."""

    counts: TermCounts
    stored_norms: Floats


class Rows:
    """A bounded cache. Feedback is about documents that a search has just returned, so it rarely needs a request."""

    def __init__(self, remote: RemoteIndex, census: Census, vocabulary: Vocabulary) -> None:
        self._remote = remote
        self._census = census
        self._vocabulary = vocabulary
        self._held: dict[str, Row] = {}
        self._bytes = 0

    def of_hits(self, hits: Sequence[Json]) -> list[Row]:
        """The rows of hits that were fetched with their counts."""
        held = self._held
        new = {id: fields.counts_of(hit) for hit in hits if (id := fields.id_of(hit)) not in held}
        if new:
            numbers = self._vocabulary.numbers(list(chain.from_iterable(stored.terms for stored in new.values())))
            spans = pairwise(offsets([len(stored.tf) for stored in new.values()]).tolist())
            for (id, stored), (start, end) in zip(new.items(), spans, strict=True):
                held[id] = Row(numbers[start:end], stored.tf.astype(np.int32), stored.norm)
            self._bytes += 8 * len(numbers) + _ROW_BYTES * len(new)
            if self._bytes > _CACHE_BYTES:
                self._held, self._bytes = {}, 0
        return [held[fields.id_of(hit)] for hit in hits]

    def of_ids(self, ids: Sequence[str]) -> list[Row]:
        """The rows of these documents, fetched if they are not held."""
        held = self._held
        found = {id: held[id] for id in ids if id in held}
        missing = [id for id in dict.fromkeys(ids) if id not in found]
        for page in self._remote.fetch(missing, [fields.COUNTS], size=self._census.page):
            found.update(zip(map(fields.id_of, page), self.of_hits(page), strict=True))
        for id in missing:
            if id not in found:
                raise UnknownDocumentError(f"the index has no document {id!r}.")
        return [found[id] for id in ids]

    def block(self, rows: Sequence[Row]) -> Block:
        """The rows laid end to end."""
        none = np.zeros(0, np.int32)
        counts = TermCounts(
            self._vocabulary.terms,
            offsets([len(row.tf) for row in rows]),
            np.concatenate([none, *(row.numbers for row in rows)]),
            np.concatenate([none, *(row.tf for row in rows)]),
        )
        return Block(counts, np.array([row.norm for row in rows]))

    def counts(self, ids: Sequence[str]) -> TermCounts:
        """The documents' counts over their own sorted terms."""
        counts = self.block(self.of_ids(ids)).counts
        held = np.zeros(len(counts.terms), bool)
        held[counts.columns] = True
        used = sorted(np.flatnonzero(held).tolist(), key=counts.terms.__getitem__)
        column = np.empty(len(held), np.int32)
        column[used] = np.arange(len(used))
        return TermCounts(list(map(counts.terms.__getitem__, used)), counts.indptr, column[counts.columns], counts.tf)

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
