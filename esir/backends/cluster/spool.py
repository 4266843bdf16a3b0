"""Holds a load until its statistics are known, because a document's norm needs the df of the whole."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import repeat
from typing import IO, Any

import numpy as np
import orjson

from esir.backends.cluster import fields, texts
from esir.backends.cluster.bulk import unchanged_since
from esir.backends.cluster.responses import Json
from esir.backends.writing import Batch
from esir.errors import StorageError
from esir.records import Document
from esir.records.counts import Floats, Ints, Numbering, TermCounts

Draft = tuple[Json, int, str, Json | None]
"""A record's fields beside esir's own, its checksum, its file, and the condition under which it is written."""


@dataclass(frozen=True, slots=True, eq=False)
class SpooledBatch:
    """Some documents in the form that they are stored in, all but their weights."""

    ids: list[str]
    filters: list[list[str]]
    drafts: list[Draft]
    counts: TermCounts
    vectors: Floats | None


class Spool:
    """Batches in a temporary file, over one vocabulary. Of several documents with one id, only the last comes back."""

    def __init__(self, file: IO[bytes]) -> None:
        self.vocabulary = Numbering()
        self._file = file
        self._starts: list[int] = []
        self._end = 0
        self._part_of: dict[str, int] = {}

    def __len__(self) -> int:
        return len(self._part_of)

    def __contains__(self, id: str) -> bool:
        return id in self._part_of

    def __iter__(self) -> Iterator[str]:
        return iter(self._part_of)

    def append(self, batch: Batch, hits: Sequence[Json] = ()) -> None:
        """Keep a batch. Where its documents are already stored, `hits` are those that they came with."""
        ids = [document.id for document in batch.documents]
        filters = [fields.filter_tokens(document.metadata) for document in batch.documents]
        drafts = list(
            map(_draft_of_stored, hits) if hits else map(_draft, batch.documents, batch.sources or repeat(""))
        )
        counts = batch.counts
        vectors = np.zeros((len(ids), 0)) if batch.vectors is None else batch.vectors
        arrays = [
            _packed(ids),
            counts.indptr,
            self.vocabulary.numbers(counts.terms)[counts.columns],
            counts.tf,
            _packed([filters, drafts]),
            vectors,
        ]
        try:
            self._file.seek(self._end)
            for array in arrays:
                np.save(self._file, array)
            self._file.flush()
        except OSError as error:
            raise StorageError(
                f"cannot keep the load in the temporary folder: {error.strerror or error}. Point TMPDIR at more space."
            ) from error
        self._part_of.update(dict.fromkeys(ids, len(self._starts)))
        self._starts.append(self._end)
        self._end = self._file.tell()

    def discard(self, ids: Sequence[str]) -> None:
        """Take documents out again."""
        for id in ids:
            del self._part_of[id]

    def totals(self) -> tuple[Ints, int]:
        """The df of each term of the vocabulary, and the sum of the documents' lengths."""
        df, length = np.zeros(len(self.vocabulary.terms), np.int64), 0
        for number in range(len(self._starts)):
            _, _, counts = self._head(number)
            np.add.at(df, counts.columns, 1)
            length += int(counts.tf.sum())
        return df, length

    def parts(self) -> Iterator[SpooledBatch]:
        """The documents, batch by batch."""
        for number in range(len(self._starts)):
            ids, rows, counts = self._head(number)
            filters, drafts = ([column[row] for row in rows] for column in self._unpacked())
            vectors = np.load(self._file)[rows]
            yield SpooledBatch(ids, filters, drafts, counts, vectors if vectors.shape[1] else None)

    def _head(self, number: int) -> tuple[list[str], list[int], TermCounts]:
        self._file.seek(self._starts[number])
        ids = self._unpacked()
        counts = TermCounts(self.vocabulary.terms, np.load(self._file), np.load(self._file), np.load(self._file))
        rows = [row for row, id in enumerate(ids) if self._part_of.get(id) == number]
        if len(rows) < len(ids):
            indptr, cells = counts.cells(rows)
            counts = TermCounts(counts.terms, indptr, counts.columns[cells], counts.tf[cells])
        return [ids[row] for row in rows], rows, counts

    def _unpacked(self) -> Any:
        return orjson.loads(np.load(self._file).data)


def _draft(document: Document, file: str) -> Draft:
    source = texts.source(document)
    return source, texts.checksum(source), file, None


def _draft_of_stored(hit: Json) -> Draft:
    """A stored record as it is, with what other programs did to it. It yields to any later write."""
    source = texts.stored(hit) | hit.get("_source", {})
    # A vector that is carried over may be that of a text since edited, so such an edit must stay known.
    checksum = texts.stored_checksum(hit) if fields.VECTOR in hit["fields"] else texts.checksum(source)
    return source, checksum, fields.source_of(hit), unchanged_since(hit)


def _packed(value: object) -> Any:
    return np.frombuffer(orjson.dumps(value), np.uint8)
