"""Writing one segment."""

from typing import BinaryIO

import numpy as np
import orjson

from esir import weighting
from esir.backends.embedded.arrays import finish_arrays
from esir.backends.embedded.manifest import Seal
from esir.backends.writing import Batch
from esir.records.counts import Floats, Ints, Numbering, TermCounts, offsets, sort_terms

# A segment's counts are inverted in memory, so these bound the memory of a load.
_MOST_CELLS = 30_000_000
_MOST_DOCUMENTS = 500_000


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
        self._batches: list[TermCounts] = []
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
        tf = counts.tf.astype(np.min_scalar_type(counts.tf.max(initial=1)))
        self._batches.append(TermCounts((), counts.indptr, self._vocabulary.numbers(counts.terms)[counts.columns], tf))
        self._cells += len(tf)

    def finish(self) -> Seal:
        """Write the counts by document and by term, and put the file on disk."""
        terms, column_of = sort_terms(self._vocabulary.terms, np.arange(len(self._vocabulary.terms)))
        indptr = offsets(np.concatenate([np.diff(batch.indptr) for batch in self._batches]))
        tf = np.concatenate([batch.tf for batch in self._batches])
        sizes = [len(batch) for batch in self._batches]
        columns, df = np.empty(len(tf), np.int32), np.zeros(len(terms), np.int64)
        batches = []
        for first in offsets(sizes)[:-1]:
            batch = self._batches.pop(0)
            cells = slice(indptr[first], indptr[first + len(batch)])
            columns[cells] = column_of[batch.columns]
            np.add.at(df, columns[cells], 1)
            batches.append(TermCounts(terms, batch.indptr, columns[cells], tf[cells]))

        starts = offsets(df)
        posting_rows, posting_tf = _invert(batches, starts, tf.dtype)
        idf = weighting.idf("ltc.lnn", df, len(self.ids))
        arrays = {
            "text_bounds": offsets(self._text_sizes),
            "metadata_bounds": offsets(list(map(len, self._metadata))),
            "indptr": indptr,
            "columns": columns,
            "tf": tf,
            "largest_tf": np.array([tf.max(initial=1)]),
            "posting_starts": starts,
            "posting_rows": posting_rows,
            "posting_tf": posting_tf,
            "lengths": np.concatenate([batch.row_sums(batch.tf) for batch in batches]).astype(np.int32),
            "moments": np.hstack([_moments(batch, idf) for batch in batches]),
        }
        lists = {"ids": self.ids, "sources": self._sources, "terms": terms}
        texts = {name: orjson.dumps(listed) for name, listed in lists.items()}
        return finish_arrays(self._file, {**arrays, **texts, "metadata": b"".join(self._metadata)})


def _invert(batches: list[TermCounts], starts: Ints, tf_type: np.dtype[np.integer]) -> tuple[Ints, Ints]:
    """The rows and counts of all cells in the order of their terms: a counting sort, one batch at a time."""
    rows, tf = np.empty(starts[-1], np.int32), np.empty(starts[-1], tf_type)
    free = starts[:-1].copy()
    first_row = 0
    for batch in batches:
        place = np.arange(len(batch.tf))
        # Sorting packed keys is several times faster than a stable argsort.
        keys = np.sort(batch.columns.astype(np.int64) << 32 | place)
        columns, cells = keys >> 32, keys & 0xFFFFFFFF
        run_starts = np.flatnonzero(np.diff(columns, prepend=-1))
        run_sizes, held = np.diff(run_starts, append=len(keys)), columns[run_starts]
        targets = np.repeat(free[held] - run_starts, run_sizes) + place
        rows[targets] = batch.per_cell(np.arange(first_row, first_row + len(batch), dtype=np.int32))[cells]
        tf[targets] = batch.tf[cells]
        free[held] += run_sizes
        first_row += len(batch)
    return rows, tf


def _moments(counts: TermCounts, idf: Floats) -> Floats:
    """Σ w², Σ w²·idf and Σ w²·idf² of each document, from which `norms` finds its length under any later idf."""
    squares, cell_idf = weighting.log_tf(counts.tf) ** 2, idf[counts.columns]
    return np.stack([counts.row_sums(squares * factor) for factor in (1.0, cell_idf, cell_idf * cell_idf)])
