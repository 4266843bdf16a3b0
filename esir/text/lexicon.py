"""Remembers the terms of each chunk of text, so that analysis is mostly a split and a look-up."""

import struct
from collections.abc import Sequence

import numpy as np

from esir.records.counts import TermCounts, offsets
from esir.text.folding import INNER_PUNCTUATION
from esir.text.rules import Rules

_TRAILING = INNER_PUNCTUATION.encode()
_pack = struct.Struct("=i").pack
# A chunk costs about this much beside its own bytes: its entry, and that of a new term.
_ENTRY_BYTES = 250


class _TermNumbers(dict[str, bytes]):
    """Numbers terms as they are met. A number is packed, so that joining bytes makes an array."""

    def __init__(self) -> None:
        self.terms: list[str] = []
        self[""] = b""

    def __missing__(self, term: str) -> bytes:
        self.terms.append(term)
        number = self[term] = _pack(len(self.terms) - 1)
        return number


class Lexicon(dict[bytes, bytes]):
    """From a chunk (what stands between ASCII separators) to the numbers of its terms. For one thread at a time."""

    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self._separate = rules.folding.for_bytes()
        self._numbers = _TermNumbers()
        self._chunk_bytes = 0

    @property
    def size(self) -> int:
        """Roughly the bytes that it holds."""
        return len(self) * _ENTRY_BYTES + self._chunk_bytes * 4 + len(self._numbers) * _ENTRY_BYTES // 2

    def __missing__(self, chunk: bytes) -> bytes:
        core = chunk.rstrip(_TRAILING)
        if core != chunk:
            numbers = self[core]
        elif chunk.isalpha() and chunk.islower():
            numbers = self._numbers[self._rules.term(chunk.decode())]
        else:
            folded = chunk.decode("utf-8", "surrogatepass").translate(self._rules.folding)
            numbers = b"".join([self._numbers[term] for term, _, _ in self._rules.scan(folded)])
        self._chunk_bytes += len(chunk)
        self[chunk] = numbers
        return numbers

    def _encode(self, text: str) -> bytes:
        chunks = text.encode("utf-8", "surrogatepass").translate(self._separate).split()
        return b"".join(map(self.__getitem__, chunks))

    def terms(self, text: str) -> list[str]:
        """The terms of a text in their order."""
        return list(map(self._numbers.terms.__getitem__, memoryview(self._encode(text)).cast("i")))

    def count(self, texts: Sequence[str]) -> TermCounts:
        """Counts with sorted terms and columns, so that nothing depends on what was analysed before."""
        encoded = list(map(self._encode, texts))
        numbers = np.frombuffer(b"".join(encoded), np.int32)
        terms, columns = self._sort_vocabulary(numbers)
        width = max(len(terms), 1)
        kind = np.int32 if len(texts) * width < 2**31 else np.int64
        row_starts = np.arange(len(texts) + 1, dtype=kind) * width
        cells = np.repeat(row_starts[:-1], np.fromiter(map(len, encoded), np.intp, len(texts)) // 4) + columns
        cells, tf = np.unique(cells, return_counts=True)
        sizes = np.diff(np.searchsorted(cells, row_starts))
        columns = cells - np.repeat(row_starts[:-1], sizes)
        return TermCounts(terms, offsets(sizes), columns.astype(np.int32, copy=False), tf.astype(np.int32))

    def _sort_vocabulary(self, numbers: np.ndarray) -> tuple[list[str], np.ndarray]:
        """The terms that occur, sorted, and the place among them of each occurrence."""
        known = self._numbers.terms
        held = np.zeros(len(known), bool)
        held[numbers] = True
        used = sorted(np.flatnonzero(held).tolist(), key=known.__getitem__)
        place = np.empty(len(known), np.int32)
        place[used] = np.arange(len(used))
        return list(map(known.__getitem__, used)), place[numbers]
