"""Reading one segment: documents, their counts by document and by term, and nothing that a later write changes."""

from collections.abc import Collection, Iterable, Iterator
from itertools import chain, pairwise
from mmap import mmap
from typing import NamedTuple

import numpy as np
import orjson

from esir import weighting
from esir.backends.embedded.arrays import ArrayFile, integers
from esir.backends.embedded.manifest import unreadable
from esir.backends.embedded.postings import Postings
from esir.backends.embedded.strings import Strings
from esir.records import Document, filter_values
from esir.records.counts import Floats, Ints, Numbering, TermCounts, find_sorted, pick
from esir.threads import lazy

_RUN = 16  # rows whose documents are checked for damage together
_ROWS_AT_ONCE = 2_000


class KeyValues(NamedTuple):
    """The distinct values of a metadata key. Row `rows[i]` has the value `values[numbers[i]]`."""

    values: list[str]
    numbers: Ints
    rows: Ints


class _Columns(dict[str, int]):
    def __missing__(self, term: str) -> int:
        return -1


class Segment:
    """An immutable run of documents. Rows are their positions, and columns are positions in the sorted terms."""

    def __init__(self, file: ArrayFile) -> None:
        self.file = file
        self.lengths: Ints = file["lengths"]
        self.postings = Postings(file, len(self))
        self._facets: dict[str, KeyValues] = {}
        self._ids, self._terms = Strings(file, "ids"), Strings(file, "terms")
        self._checked_runs = bytearray(len(self) // _RUN + 1)

    def __len__(self) -> int:
        return len(self.lengths)

    @property
    def ids(self) -> list[str]:
        """Every row's id. An id that was loaded twice stands twice."""
        return self._ids.parsed

    @lazy
    def sources(self) -> list[str]:
        """Every row's source. Format 1 kept none."""
        return Strings(self.file, "sources").parsed if "sources" in self.file else [""] * len(self)

    @property
    def terms(self) -> list[str]:
        """Every column's term."""
        return self._terms.parsed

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
        return _Columns(zip(self.terms, range(len(self.df)), strict=True))

    def columns(self, terms: Collection[str]) -> Ints:
        """Each term's column, or -1."""
        return np.array(self.find(terms), np.intp)

    def find(self, terms: Collection[str]) -> list[int]:
        """`columns`, as Python's own numbers."""
        if self._terms.is_worth_parsing(len(terms)):
            return pick(self._column_of, terms)
        return find_sorted(self._terms, terms)

    def ids_at(self, rows: list[int]) -> list[str]:
        """These rows' ids."""
        return pick(self._ids.parsed if self._ids.is_worth_parsing(len(rows)) else self._ids, rows)

    def columns_of(self, rows: Ints) -> Ints:
        """The columns of these rows, end to end. Only these are checked for damage, which spares a first search."""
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

    def documents(self, rows: Iterable[tuple[str, int]]) -> Iterator[Document]:
        """The documents with these ids and rows."""
        checked, (texts, text_bounds, metadata, metadata_bounds) = self._checked_runs, self._stored
        try:
            for id, row in rows:
                if not checked[row // _RUN]:
                    self._check_run(row // _RUN)
                start, middle, end = text_bounds[2 * row], text_bounds[2 * row + 1], text_bounds[2 * row + 2]
                fields = orjson.loads(metadata[metadata_bounds[row] : metadata_bounds[row + 1] - 1])
                yield Document.stored(id, texts[middle:end].decode(), texts[start:middle].decode(), fields)
        except ValueError as error:
            raise unreadable(self.file.path, error) from error

    def _check_run(self, run: int) -> None:
        _, text_bounds, _, metadata_bounds = self._stored
        first, end = run * _RUN, min((run + 1) * _RUN, len(self))
        self.file.check("head", text_bounds[2 * first], text_bounds[2 * end])
        self.file.check("metadata", metadata_bounds[first], metadata_bounds[end])
        self._checked_runs[run] = 1

    @lazy
    def _stored(self) -> tuple[mmap, memoryview, memoryview, memoryview]:
        file = self.file
        texts, metadata = file.bytes, file.unchecked("metadata").data
        return texts, integers(file["text_bounds"]), metadata, integers(file["metadata_bounds"])

    def facet(self, key: str) -> KeyValues:
        """The values of a metadata key, and the rows that have them."""
        if key not in self._facets:
            stored, bounds = self.file["metadata"].data, self.file["metadata_bounds"][::_ROWS_AT_ONCE].tolist()
            runs = (stored[start : end - 1] for start, end in pairwise([*bounds, len(stored)]) if end > start)
            records = chain.from_iterable(self.file.parse(b"".join([b"[", run, b"]"])) for run in runs)
            found = (metadata.get(key) for metadata in records)
            held = [(it,) if isinstance(it, str) else tuple(set(filter_values(it))) for it in found]
            values = Numbering()
            numbers = values.numbers(list(chain.from_iterable(held)))
            self._facets[key] = KeyValues(values.terms, numbers, np.arange(len(held)).repeat(list(map(len, held))))
        return self._facets[key]
