"""Reading one segment: documents, their counts by document and by term, and nothing that a later write changes."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import chain, pairwise, repeat
from typing import Any, NamedTuple

import numpy as np
import orjson

from esir import weighting
from esir.backends.embedded.arrays import ArrayFile
from esir.backends.embedded.manifest import unreadable
from esir.backends.embedded.postings import Postings
from esir.records import Document, filter_values
from esir.records.counts import Floats, Ints, Numbering, TermCounts
from esir.threads import lazy

_FEW_TERMS = 32
_ROWS_AT_ONCE = 2_000


class Facet(NamedTuple):
    """The distinct values of a metadata key. Row `rows[i]` has the value `values[numbers[i]]`."""

    values: list[str]
    numbers: Ints
    rows: Ints


class Segment:
    """An immutable run of documents. Rows are their positions, and columns are positions in the sorted terms."""

    def __init__(self, file: ArrayFile) -> None:
        self.file = file
        self.lengths: Ints = file["lengths"]
        self.postings = Postings(file, len(self))
        self._texts, self._text_bounds = file.unchecked("head").data, _view(file["text_bounds"])
        self._metadata, self._metadata_bounds = file.unchecked("metadata").data, _view(file["metadata_bounds"])
        self._facets: dict[str, Facet] = {}

    def __len__(self) -> int:
        return len(self.lengths)

    @lazy
    def ids(self) -> list[str]:
        """Every row's id. An id that was loaded twice stands twice."""
        return self._list(self.file["ids"].data)

    @lazy
    def sources(self) -> list[str]:
        """Every row's source. Format 1 kept none."""
        return self._list(self.file["sources"].data) if "sources" in self.file else [""] * len(self)

    @lazy
    def terms(self) -> list[str]:
        """Every column's term."""
        return self._list(self.file["terms"].data)

    @lazy
    def row_of(self) -> dict[str, int]:
        """Each id's last row."""
        return dict(zip(self.ids, range(len(self)), strict=True))

    @lazy
    def counts(self) -> TermCounts:
        """All rows' counts."""
        return TermCounts(self.terms, self.file["indptr"], self.file["columns"], self.file["tf"])

    @lazy
    def df(self) -> Ints:
        """The df of each column over all rows, dead ones too."""
        return np.diff(self.postings.starts)

    @lazy
    def _column_of(self) -> dict[str, int]:
        return dict(zip(self.terms, range(len(self.df)), strict=True))

    def columns(self, terms: Sequence[str]) -> Ints:
        """Each term's column, or -1."""
        if len(terms) > _FEW_TERMS or "_column_of" in vars(self):
            return np.fromiter(map(self._column_of.get, terms, repeat(-1)), np.intp, len(terms))
        # A process that searches once should not pay for a table of the whole vocabulary.
        held = self.terms
        found = [at if (at := bisect_left(held, term)) < len(held) and held[at] == term else -1 for term in terms]
        return np.array(found, np.intp)

    def columns_of(self, rows: Ints) -> Ints:
        """The columns of these rows, end to end. Every search needs those of the dead rows, and checks no others."""
        indptr, columns = self.file["indptr"], self.file.unchecked("columns")
        spans = list(zip(indptr[rows].tolist(), indptr[rows + 1].tolist(), strict=True))
        for start, end in spans:
            self.file.check("columns", start, end)
        return np.concatenate([columns[start:end] for start, end in spans])

    def log_tf(self, tf: Ints) -> Floats:
        """`weighting.log_tf` of this segment's counts, from a table."""
        return self._log_tf.take(tf, mode="clip")

    @lazy
    def _log_tf(self) -> Floats:
        return weighting.log_tf(np.arange(int(self.file["largest_tf"][0]) + 1).clip(1))

    def document(self, row: int) -> Document:
        """One row's document."""
        start, middle, end = self._text_bounds[2 * row : 2 * row + 3]
        first, last = self._metadata_bounds[row : row + 2]
        if not self._checked_rows[row]:
            self.file.check("head", start, end)
            self.file.check("metadata", first, last)
            self._checked_rows[row] = 1
        try:
            title, text = str(self._texts[start:middle], "utf-8"), str(self._texts[middle:end], "utf-8")
            return Document.stored(self.ids[row], text, title, orjson.loads(self._metadata[first : last - 1]))
        except ValueError as error:
            raise unreadable(self.file.path, error) from error

    @lazy
    def _checked_rows(self) -> bytearray:
        return bytearray(len(self))

    def facet(self, key: str) -> Facet:
        """The values of a metadata key, and the rows that have them."""
        if key not in self._facets:
            stored, bounds = self.file["metadata"].data, self._metadata_bounds[::_ROWS_AT_ONCE].tolist()
            runs = (stored[start : end - 1] for start, end in pairwise([*bounds, len(stored)]) if end > start)
            records = chain.from_iterable(self._list(b"".join([b"[", run, b"]"])) for run in runs)
            held = [tuple(set(filter_values(metadata.get(key)))) for metadata in records]
            values = Numbering()
            numbers = values.numbers(list(chain.from_iterable(held)))
            self._facets[key] = Facet(values.terms, numbers, np.arange(len(held)).repeat(list(map(len, held))))
        return self._facets[key]

    def _list(self, data: bytes | memoryview) -> list[Any]:
        try:
            listed: list[Any] = orjson.loads(data)
        except ValueError as error:
            raise unreadable(self.file.path, error) from error
        return listed


def _view(bounds: Ints) -> memoryview:
    """A few numbers are read far quicker from this than from an array."""
    return bounds.astype(np.int64, copy=False).data.cast("B").cast("q")
