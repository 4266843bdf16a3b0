"""Reading one segment: documents, their counts by document and by term, and nothing that a later write changes."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import repeat
from pathlib import Path

import numpy as np
import orjson

from esir import weighting
from esir.backends.embedded.arrays import map_arrays
from esir.backends.embedded.postings import Postings
from esir.records import Document, filter_values
from esir.records.counts import Floats, Ints, TermCounts

_FEW_TERMS = 32


class Segment:
    """An immutable run of documents. Rows are their positions, and columns are positions in the sorted terms."""

    def __init__(self, path: Path) -> None:
        self.name = path.name
        self._arrays = arrays = map_arrays(path)
        self.lengths: Ints = arrays["lengths"]
        self.moments: Floats = arrays["moments"]
        self.postings = Postings(arrays["posting_starts"], arrays["posting_rows"], arrays["posting_tf"], len(self))
        self._texts, self._text_bounds = arrays["head"].data, _view(arrays["text_bounds"])
        self._metadata, self._metadata_bounds = arrays["metadata"].data, _view(arrays["metadata_bounds"])
        self._facets: dict[str, dict[str, Ints]] = {}

    def __len__(self) -> int:
        return len(self.lengths)

    @cached_property
    def ids(self) -> list[str]:
        """Every row's id. An id that was loaded twice stands twice."""
        return list(orjson.loads(self._arrays["ids"].data))

    @cached_property
    def row_of(self) -> dict[str, int]:
        """Each id's last row."""
        return dict(zip(self.ids, range(len(self)), strict=True))

    @cached_property
    def counts(self) -> TermCounts:
        """All rows' counts."""
        arrays = self._arrays
        return TermCounts(orjson.loads(arrays["terms"].data), arrays["indptr"], arrays["columns"], arrays["tf"])

    @cached_property
    def df(self) -> Ints:
        """The df of each column over all rows, dead ones too."""
        return np.diff(self.postings.starts)

    @cached_property
    def _column_of(self) -> dict[str, int]:
        return dict(zip(self.counts.terms, range(len(self.df)), strict=True))

    def columns(self, terms: Sequence[str]) -> Ints:
        """Each term's column, or -1."""
        if len(terms) > _FEW_TERMS or "_column_of" in vars(self):
            return np.fromiter(map(self._column_of.get, terms, repeat(-1)), np.intp, len(terms))
        # A process that searches once should not pay for a table of the whole vocabulary.
        return np.array(self.counts.find(terms), np.intp)

    def log_tf(self, tf: Ints) -> Floats:
        """`weighting.log_tf` of this segment's counts, from a table."""
        return self._log_tf.take(tf, mode="clip")

    @cached_property
    def _log_tf(self) -> Floats:
        return weighting.log_tf(np.arange(int(self._arrays["largest_tf"][0]) + 1).clip(1))

    def document(self, row: int) -> Document:
        """One row's document."""
        start, middle, end = self._text_bounds[2 * row : 2 * row + 3]
        first, last = self._metadata_bounds[row : row + 2]
        title, text = str(self._texts[start:middle], "utf-8"), str(self._texts[middle:end], "utf-8")
        return Document.stored(self.ids[row], text, title, orjson.loads(self._metadata[first : last - 1]))

    def facet(self, key: str) -> dict[str, Ints]:
        """For each value of a metadata key, the rows that have it."""
        if key not in self._facets:
            rows = defaultdict(list)
            for row, metadata in enumerate(orjson.loads(b"".join([b"[", self._metadata[:-1], b"]"]))):
                for value in set(filter_values(metadata.get(key))):
                    rows[value].append(row)
            self._facets[key] = {value: np.array(listed) for value, listed in rows.items()}
        return self._facets[key]


def _view(bounds: Ints) -> memoryview:
    """A few numbers are read far quicker from this than from an array."""
    return bounds.astype(np.int64, copy=False).data.cast("B").cast("q")
