"""The terms that one revision has met: a number and a df for each."""

from collections.abc import Sequence

import numpy as np

from esir.backends.cluster.census import Census
from esir.backends.cluster.frequencies import Frequencies
from esir.backends.cluster.remote import RemoteIndex
from esir.records.counts import Ints, Numbering
from esir.threads import ForkSafeLock

_UNKNOWN = -1


class Vocabulary:
    """A df is counted in two parts: in the base generation, and outside it.

    While the base keeps its members, the first part outlives the revision, so an add does not make a client count
    the whole index again. While it has them all, that part needs no counting: it comes with each document's counts.
    """

    def __init__(self, remote: RemoteIndex, census: Census, earlier: "Vocabulary | None" = None) -> None:
        self._numbering = Numbering()
        self.terms = self._numbering.terms
        self._df = np.full(1024, _UNKNOWN, np.int64)
        self._base_df = self._df.copy()
        self._lock = ForkSafeLock()
        self._documents = census.statistics.documents
        # With the tombstones, so that not even the words of a forgotten document stay in memory.
        self._state = base, _ = census.base, census.tombstones
        kept = earlier is not None and earlier._state == self._state
        self._inside: Frequencies = earlier._inside if earlier and kept else Frequencies(remote, base.members)
        self._outside = Frequencies(remote, base.others, few_documents=self._documents < 2 * base.live)
        self._base = base

    def numbers(self, terms: Sequence[str]) -> Ints:
        """Each term's place in `terms`, which only ever grows."""
        with self._lock:
            numbers = self._numbering.numbers(terms)
            if len(self.terms) > len(self._df):
                room = np.full(len(self.terms), _UNKNOWN)
                self._df, self._base_df = np.append(self._df, room), np.append(self._base_df, room)
            return numbers

    def learn(self, numbers: Ints, base_df: Ints) -> None:
        """Take note of some terms' df within the base generation."""
        with self._lock:
            self._base_df[numbers] = base_df

    def df(self, numbers: Ints) -> Ints:
        """The df of the terms with these numbers."""
        with self._lock:
            if len(unknown := numbers[self._df[numbers] == _UNKNOWN]):
                unknown = np.unique(unknown)
                if self._base.live and len(uncounted := unknown[self._base_df[unknown] == _UNKNOWN]):
                    self._base_df[uncounted] = self._count(self._inside, uncounted)
                counted = np.maximum(self._base_df[unknown], 0)
                if self._documents > self._base.live:
                    counted += self._count(self._outside, unknown)
                # A write that lands after the census must not push an idf below zero.
                self._df[unknown] = np.minimum(counted, self._documents)
            df: Ints = self._df[numbers]
            return df

    def _count(self, part: Frequencies, numbers: Ints) -> list[int]:
        return part.of([self.terms[number] for number in numbers.tolist()])
