"""The columns of a pool: one for each stem that its documents hold."""

from collections.abc import Iterable, Sequence
from itertools import count, repeat

import numpy as np

from esir.corpus import Corpus
from esir.records.counts import Ints
from esir.strategies.stems import stems

_MOST_REMEMBERED = 500_000
_DF_BITS = 36


class Vocabulary:
    """Some distinct terms, grouped by stem. Columns come in the order of each stem's first term."""

    def __init__(self, corpus: Corpus, terms: Sequence[str]) -> None:
        latest = corpus.memo("stems", lambda: [_Known()])
        if len(latest[0].terms) > _MOST_REMEMBERED:
            latest[0] = _Known()
        self._known = latest[0]
        numbers, self.df = self._known.look_up(corpus, terms)
        # Numbers depend on what was asked before. Columns must not, or sums would differ in their last bits.
        places = np.arange(len(terms), dtype=np.int32)
        self._column = np.full(numbers.max(initial=0) + 2, len(terms), np.int32)
        np.minimum.at(self._column, numbers, places)
        firsts = numbers[self._column[numbers] == places]
        self.width = len(firsts)
        self._column[:] = -1
        self._column[firsts] = places[: self.width]
        self.columns: Ints = self._column[numbers]
        """The column of each of the terms, as `df` is the df of each."""

    def find(self, corpus: Corpus, terms: Iterable[str]) -> Ints:
        """The column of any term's stem, or -1."""
        numbers = np.fromiter(map(self._known.stems.get, stems(corpus, terms), repeat(-1)), np.intp)
        columns: Ints = self._column[np.minimum(numbers, len(self._column) - 1)]  # the last place is spare
        return columns


class _Known:
    """The terms that a revision's pools have held. The next pool shares most of them, and need not stem them again."""

    def __init__(self) -> None:
        self.stems: dict[str, int] = {}
        self.terms: dict[str, int] = {}
        """The number of the stem and the df in one integer, since the look-up is the cost."""
        self._numbers = count()

    def look_up(self, corpus: Corpus, terms: Sequence[str]) -> tuple[Ints, Ints]:
        """The number of each term's stem, and the term's df."""
        entries = np.fromiter(map(self.terms.get, terms, repeat(-1)), np.int64, len(terms))
        unknown = np.flatnonzero(entries < 0)
        if new := list(map(terms.__getitem__, unknown.tolist())):
            numbers = np.fromiter(map(self.stems.setdefault, stems(corpus, new), self._numbers), np.int64, len(new))
            entries[unknown] = numbers << _DF_BITS | corpus.snapshot.df(new)
            self.terms.update(zip(new, entries[unknown].tolist(), strict=True))
        return entries >> _DF_BITS, entries & ((1 << _DF_BITS) - 1)
