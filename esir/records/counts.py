"""Term counts of several documents, as a sparse matrix that needs only numpy."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, count, repeat
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]


@dataclass(frozen=True, slots=True, eq=False)
class TermCounts:
    """One row a document, in CSR form: row i holds `terms[columns[j]]` `tf[j]` times, for j in `indptr[i:i + 2]`."""

    terms: Sequence[str]
    indptr: Ints
    columns: Ints
    tf: Ints

    @classmethod
    def from_rows(cls, rows: Iterable[Mapping[str, int]]) -> "TermCounts":
        """Counts with sorted terms, from one mapping of term to count for each document."""
        listed = list(rows)
        terms = sorted(set().union(*listed))
        column = dict(zip(terms, range(len(terms)), strict=True))
        return cls(
            terms,
            offsets([len(row) for row in listed]),
            np.fromiter(map(column.__getitem__, chain.from_iterable(listed)), np.int32),
            np.fromiter(chain.from_iterable(row.values() for row in listed), np.int32),
        )

    @classmethod
    def stack(cls, parts: Sequence["TermCounts"]) -> "TermCounts":
        """The rows of all parts, over their sorted joint vocabulary."""
        if not parts:
            return cls.from_rows([])
        terms = sorted(set().union(*(part.terms for part in parts)))
        column = dict(zip(terms, range(len(terms)), strict=True))
        return cls(
            terms,
            offsets(np.concatenate([np.diff(part.indptr) for part in parts])),
            np.concatenate([np.fromiter(map(column.__getitem__, p.terms), np.int32)[p.columns] for p in parts]),
            np.concatenate([part.tf for part in parts]),
        )

    def cells(self, rows: Ints | Sequence[int]) -> tuple[Ints, Ints]:
        """The `indptr` that these rows would have by themselves, and the positions of their cells."""
        wanted = np.asarray(rows, np.intp)
        starts = self.indptr[wanted]
        sizes = self.indptr[wanted + 1] - starts
        indptr = offsets(sizes)
        return indptr, np.repeat(starts - indptr[:-1], sizes) + np.arange(indptr[-1])

    def take(self, rows: Ints | Sequence[int]) -> "TermCounts":
        """These rows, with only the terms that they hold. The terms keep their order."""
        taken = self.take_with_columns(rows)[0]
        return replace(taken, terms=list(taken.terms))

    def take_with_columns(self, rows: Ints | Sequence[int]) -> tuple["TermCounts", Ints]:
        """`take`, and the column here of each term that it keeps."""
        indptr, cells = self.cells(rows)
        columns = self.columns[cells]
        # Marking beats sorting once the cells are many beside the vocabulary.
        if len(cells) * 200 > len(self.terms):
            held = np.zeros(len(self.terms), bool)
            held[columns] = True
            used, place = np.flatnonzero(held), np.empty(len(held), np.int32)
            place[used] = np.arange(len(used))
            columns = place[columns]
        else:
            used, columns = np.unique(columns, return_inverse=True)
        return TermCounts(_SomeTerms(self.terms, used), indptr, columns, self.tf[cells]), used

    def find(self, terms: Iterable[str]) -> list[int]:
        """Each term's column, or -1. The terms of these counts must be sorted."""
        held = self.terms
        if isinstance(held, _SomeTerms):
            return held.find(terms)
        return [at if (at := bisect_left(held, term)) < len(held) and held[at] == term else -1 for term in terms]

    def row(self, at: int) -> dict[str, int]:
        """One document's counts."""
        cells = slice(self.indptr[at], self.indptr[at + 1])
        return dict(
            zip(map(self.terms.__getitem__, self.columns[cells].tolist()), self.tf[cells].tolist(), strict=True)
        )

    def row_sums(self, values: NDArray[Any]) -> Floats:
        """Add up one value a cell, by document."""
        sums = np.zeros(len(self))
        filled = np.flatnonzero(np.diff(self.indptr))
        sums[filled] = np.add.reduceat(values, self.indptr[filled], dtype=np.float64)
        return sums

    def per_cell(self, values: NDArray[Any]) -> NDArray[Any]:
        """Repeat one value a document for each of its cells."""
        return np.repeat(values, np.diff(self.indptr))

    def matrix(self, values: NDArray[Any]) -> Any:
        """One value a cell as a scipy CSR matrix of its own. Importing scipy is slow, so plain search avoids this."""
        from scipy.sparse import csr_matrix

        return csr_matrix((values, self.columns, self.indptr), shape=(len(self), len(self.terms)), copy=True)

    def __len__(self) -> int:
        return len(self.indptr) - 1


class Counted(NamedTuple):
    """Some documents' counts, and how many of `documents` hold each of their terms."""

    counts: TermCounts
    df: Ints
    documents: int


class _SomeTerms(Sequence[str]):
    """Some of a long sorted list of terms. Feedback reads few of them, and copying all is a quarter of its time."""

    def __init__(self, terms: Sequence[str], places: Ints) -> None:
        self._term, self._places = terms.__getitem__, places.tolist()

    def find(self, terms: Iterable[str]) -> list[int]:
        places, term_at, last = self._places, self._term, len(self._places) - 1
        found = ((bisect_left(places, term, key=term_at), term) for term in terms)
        return [at if at <= last and term_at(places[at]) == term else -1 for at, term in found]

    def __getitem__(self, at: Any) -> Any:
        return list(map(self._term, self._places[at])) if isinstance(at, slice) else self._term(self._places[at])

    def __iter__(self) -> Iterator[str]:
        return map(self._term, self._places)

    def __len__(self) -> int:
        return len(self._places)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    __hash__ = None  # type: ignore[assignment]


class Numbering:
    """Numbers terms as they are met, so that the counts of several batches can share their columns."""

    def __init__(self) -> None:
        self.terms: list[str] = []
        self._numbers: dict[str, int] = {}

    def numbers(self, terms: Sequence[str]) -> Ints:
        """Each term's place in `terms`, which only ever grows."""
        numbers = np.fromiter(map(self._numbers.get, terms, repeat(-1)), np.int32, len(terms))
        if len(unknown := np.flatnonzero(numbers < 0)):
            met = list(map(terms.__getitem__, unknown.tolist()))
            new = list(dict.fromkeys(met))
            self._numbers.update(zip(new, count(len(self.terms))))
            self.terms += new
            numbers[unknown] = list(map(self._numbers.__getitem__, met))
        return numbers


def sort_terms(terms: Sequence[str], numbers: Ints) -> tuple[list[str], Ints]:
    """Those of the terms that have these numbers, sorted, and the place among them of each number."""
    held = np.zeros(len(terms), bool)
    held[numbers] = True
    used = sorted(np.flatnonzero(held).tolist(), key=terms.__getitem__)
    place = np.empty(len(held), np.int32)
    place[used] = np.arange(len(used))
    return list(map(terms.__getitem__, used)), place[numbers]


def offsets(sizes: Ints | Sequence[int]) -> Ints:
    """Where each of several runs starts when they are laid end to end, and where the last one ends."""
    bounds = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=bounds[1:])
    return bounds
