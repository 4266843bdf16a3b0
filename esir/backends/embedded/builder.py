"""Writing one segment."""

from collections.abc import Iterator
from itertools import pairwise
from typing import BinaryIO, NamedTuple

import numpy as np
import orjson

from esir import weighting
from esir.backends.embedded.arrays import Array, finish_arrays
from esir.backends.embedded.manifest import Seal
from esir.backends.writing import Batch
from esir.records.counts import Floats, Ints, Numbering, TermCounts, offsets, run_places, sort_terms
from esir.threads import threaded

# These bound the memory of a load.
_MOST_CELLS = 30_000_000
_MOST_DOCUMENTS = 500_000
_POSTINGS_AT_ONCE = 5_000_000


class _BatchCounts(NamedTuple):
    """A batch's counts in the smallest types that hold them. They keep the batch's own columns, which are few."""

    counts: TermCounts
    terms: Ints
    """The number of each of its terms: in the order of arrival at first, and in the end the segment's column."""
    df: Ints


class SegmentBuilder:
    """Streams texts to the file as they come, and holds only their counts until `finish`."""

    def __init__(self, file: BinaryIO) -> None:
        self.ids: list[str] = []
        self.vectors: list[Floats] = []
        self._file = file
        self._text_sizes: list[int] = []
        self._metadata: list[bytes] = []
        self._sources: list[str] = []
        self._vocabulary = Numbering()
        self._batches: list[_BatchCounts] = []
        self._cells = 0

    @property
    def full(self) -> bool:
        """Whether further documents belong in another segment."""
        return self._cells >= _MOST_CELLS or len(self.ids) >= _MOST_DOCUMENTS

    def add(self, batch: Batch) -> None:
        """Append the batch's documents."""
        texts = [text.encode() for document in batch.documents for text in (document.title, document.text)]
        self._file.write(b"".join(texts))
        self._text_sizes += map(len, texts)
        self.ids += [document.id for document in batch.documents]
        self._metadata += [orjson.dumps(document.metadata) + b"," for document in batch.documents]
        self._sources += batch.sources or [""] * len(batch.documents)
        if batch.vectors is not None:
            self.vectors.append(batch.vectors)
        counts = batch.counts
        columns, tf = (it.astype(np.min_scalar_type(it.max(initial=1))) for it in (counts.columns, counts.tf))
        df = np.bincount(counts.columns, minlength=len(counts.terms)).astype(np.int32)
        numbers = self._vocabulary.numbers(counts.terms)
        self._batches.append(_BatchCounts(TermCounts((), counts.indptr, columns, tf), numbers, df))
        self._cells += len(tf)

    def finish(self) -> Seal:
        """Write the counts by document and by term, and put the file on disk."""
        return finish_arrays(self._file, self._arrays())

    def _arrays(self) -> Iterator[tuple[str, Array]]:
        terms, column_of = sort_terms(self._vocabulary.terms, np.arange(len(self._vocabulary.terms)))
        batches, df = self._batches, np.zeros(len(terms), np.int64)
        for batch in batches:
            batch.terms[:] = column_of[batch.terms]
            df[batch.terms] += batch.df
        idf, starts = weighting.idf("ltc.lnn", df, len(self.ids)), offsets(df)
        largest_tf = max(int(batch.counts.tf.max(initial=1)) for batch in batches)
        small: dict[str, Array] = {
            "ids": orjson.dumps(self.ids),
            "sources": orjson.dumps(self._sources),
            "terms": orjson.dumps(terms),
            "metadata": b"".join(self._metadata),
            "text_bounds": offsets(self._text_sizes),
            "metadata_bounds": offsets(list(map(len, self._metadata))),
            "indptr": offsets(np.concatenate([batch.counts.sizes for batch in batches])),
            "largest_tf": np.array([largest_tf]),
            "posting_starts": starts,
            "lengths": np.concatenate([it.counts.row_sums(it.counts.tf) for it in batches]).astype(np.int32),
            "moments": np.hstack(list(threaded(lambda it: _moments(it.counts, idf[it.terms]), batches))),
        }
        yield from small.items()
        yield "columns", (batch.terms.take(batch.counts.columns) for batch in batches)
        posting_tf = np.empty(starts[-1], np.min_scalar_type(largest_tf))
        yield "tf", (batch.counts.tf.astype(posting_tf.dtype) for batch in batches)
        cuts = [0, *starts.searchsorted(range(_POSTINGS_AT_ONCE, starts[-1], _POSTINGS_AT_ONCE)).tolist(), len(terms)]
        yield "posting_rows", (_invert(batches, starts, *columns, posting_tf) for columns in pairwise(cuts))
        yield "posting_tf", posting_tf


def _invert(batches: list[_BatchCounts], starts: Ints, first: int, end: int, posting_tf: Ints) -> Ints:
    """The rows of a range of columns' postings, by a counting sort. Their counts go into `posting_tf`."""
    rows, free, first_row = np.empty(starts[end] - starts[first], np.int32), starts[:-1].copy(), 0
    for counts, terms, df in batches:
        wanted = (first <= terms) & (terms < end)
        cells = np.flatnonzero(wanted.take(counts.columns))
        cells = cells[counts.columns[cells].argsort(kind="stable")]
        _, targets = run_places(free[terms[wanted]], df[wanted])
        rows[targets - starts[first]] = counts.per_cell(np.arange(len(counts), dtype=np.int32) + first_row)[cells]
        posting_tf[targets] = counts.tf[cells]
        free[terms] += df
        first_row += len(counts)
    return rows


def _moments(counts: TermCounts, idf: Floats) -> Floats:
    """Σ w², Σ w²·idf and Σ w²·idf² of each document, from which `norms` finds its length under any later idf."""
    table = weighting.log_tf(np.arange(int(counts.tf.max(initial=1)) + 1).clip(1)) ** 2
    squares, cell_idf = table.take(counts.tf), idf.take(counts.columns)
    return np.stack([counts.row_sums(it) for it in (squares, squares * cell_idf, squares * cell_idf * cell_idf)])
