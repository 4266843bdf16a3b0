"""Term counts of several documents, as a sparse matrix that needs only numpy."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, count, islice
from operator import itemgetter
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
            offsets(np.concatenate([part.sizes for part in parts])),
            np.concatenate([np.fromiter(map(column.__getitem__, p.terms), np.int32)[p.columns] for p in parts]),
            np.concatenate([part.tf for part in parts]),
        )

    @property
    def sizes(self) -> Ints:
        """How many distinct terms each document holds."""
        return self.indptr[1:] - self.indptr[:-1]

    def cells(self, rows: Ints | Sequence[int]) -> tuple[Ints, Ints]:
        """The `indptr` that these rows would have by themselves, and the positions of their cells."""
        return gather_runs(self.indptr, rows)

    def take(self, rows: Ints | Sequence[int]) -> "TermCounts":
        """These rows, with only the terms that they hold. The terms keep their order."""
        taken = self.take_with_columns(rows)[0]
        return replace(taken, terms=list(taken.terms))

    def take_with_columns(self, rows: Ints | Sequence[int]) -> tuple["TermCounts", Ints]:
        """`take`, and the column here of each term that it keeps."""
        indptr, cells = self.cells(rows)
        used, columns = _renumbered(self.columns[cells], len(self.terms))
        return TermCounts(_SomeTerms(self.terms, used), indptr, columns, self.tf[cells]), used

    def find(self, terms: Iterable[str]) -> list[int]:
        """Each term's column, or -1. The terms of these counts must be sorted."""
        return self.terms.find(terms) if isinstance(self.terms, _SomeTerms) else find_sorted(self.terms, terms)

    def terms_at(self, columns: Ints) -> list[str]:
        """The terms of some columns."""
        terms = self.terms
        return terms[columns] if isinstance(terms, _SomeTerms) else pick(terms, columns.tolist())

    def row(self, at: int) -> dict[str, int]:
        """One document's counts."""
        cells = slice(self.indptr[at], self.indptr[at + 1])
        return dict(zip(self.terms_at(self.columns[cells]), self.tf[cells].tolist(), strict=True))

    def row_sums(self, values: NDArray[Any]) -> Floats:
        """Add up one value a cell, by document."""
        sums, filled = np.zeros(len(self)), self.sizes.nonzero()[0]
        sums[filled] = np.add.reduceat(values, self.indptr[filled], dtype=np.float64)
        return sums

    def per_cell(self, values: NDArray[Any]) -> NDArray[Any]:
        """Repeat one value a document for each of its cells."""
        return values.repeat(self.sizes)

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
    """A view of some of a long sorted list of terms. Feedback reads few of them, so they are not copied."""

    def __init__(self, terms: Sequence[str], places: Ints) -> None:
        self._terms, self._places = terms, places

    def find(self, terms: Iterable[str]) -> list[int]:
        places, term_at, last = self._places.data, self._terms.__getitem__, len(self._places) - 1
        found = ((bisect_left(places, term, key=term_at), term) for term in terms)
        return [at if at <= last and term_at(places[at]) == term else -1 for at, term in found]

    def __getitem__(self, at: Any) -> Any:
        places = self._places[at].tolist()
        return pick(self._terms, places) if isinstance(places, list) else self._terms[places]

    def __iter__(self) -> Iterator[str]:
        return iter(pick(self._terms, self._places.tolist()))

    def __len__(self) -> int:
        return len(self._places)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    __hash__ = None  # type: ignore[assignment]


class Numbering:
    """Numbers terms as they are met, so that the counts of several batches can share their columns."""

    def __init__(self) -> None:
        self.terms: list[str] = []
        self._numbers: dict[str, int] = defaultdict(count().__next__)

    def numbers(self, terms: Sequence[str]) -> Ints:
        """Each term's place in `terms`, which only ever grows."""
        numbers = np.fromiter(map(self._numbers.__getitem__, terms), np.int32, len(terms))
        newest_first = list(islice(reversed(self._numbers), len(self._numbers) - len(self.terms)))
        self.terms += reversed(newest_first)
        return numbers


def sort_terms(terms: Sequence[str], numbers: Ints) -> tuple[list[str], Ints]:
    """Those of the terms that have these numbers, sorted, and the place among them of each number."""
    held = np.zeros(len(terms), bool)
    held[numbers] = True
    used = sorted(np.flatnonzero(held).tolist(), key=terms.__getitem__)
    place = np.empty(len(held), np.int32)
    place[used] = np.arange(len(used))
    return pick(terms, used), place[numbers]


def pick(items: Any, keys: Collection[Any]) -> list[Any]:
    """`[items[key] for key in keys]`. Where the items are too many for the processor's cache, it is twice as fast."""
    return list(itemgetter(*keys)(items)) if len(keys) > 1 else [items[key] for key in keys]


def find_sorted(held: Sequence[str], terms: Iterable[str]) -> list[int]:
    """Each term's place among some sorted ones, or -1."""
    return [at if (at := bisect_left(held, term)) < len(held) and held[at] == term else -1 for term in terms]


def offsets(sizes: Ints | Sequence[int]) -> Ints:
    """Where each of several runs starts when they are laid end to end, and where the last one ends."""
    bounds = np.zeros(len(sizes) + 1, np.int64)
    bounds[1:] = sizes
    return bounds.cumsum(out=bounds)


def run_places(starts: Ints, sizes: Ints) -> tuple[Ints, Ints]:
    """The `offsets` of some runs in an array, and the places of all their items."""
    bounds = offsets(sizes)
    places = (starts - bounds[:-1]).repeat(sizes)
    places += np.arange(len(places))
    return bounds, places


def gather_runs(bounds: Ints, which: Ints | Sequence[int]) -> tuple[Ints, Ints]:
    """`run_places` for some of the runs that lie end to end between these bounds."""
    wanted = np.asarray(which, np.intp)
    starts = bounds[wanted]
    return run_places(starts, bounds[1:][wanted] - starts)


def _renumbered(columns: Ints, width: int) -> tuple[Ints, Ints]:
    """The distinct columns, and each cell's place among them: what `np.unique` gives, in a third of its time."""
    if len(columns) * 20 > width:
        held = np.zeros(width, bool)
        held[columns] = True
        used, place = held.nonzero()[0], np.empty(width, np.int32)
        place[used] = np.arange(len(used))
        return used, place[columns]
    order = columns.argsort(kind="stable")  # it merges the rows, each of which is sorted
    ordered, first, places = columns[order], np.ones(len(columns), bool), np.empty(len(columns), np.int32)
    np.not_equal(ordered[1:], ordered[:-1], out=first[1:])
    places[order] = first.cumsum() - 1
    return ordered[first], places
