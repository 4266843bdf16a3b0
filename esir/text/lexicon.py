"""Remembers the terms of each chunk of text, so that analysis is mostly a split and a look-up."""

import struct
from collections.abc import Sequence

import numpy as np

from esir.records.counts import Ints, TermCounts, offsets, sort_terms
from esir.text.chunks import split_chunks
from esir.text.rules import Rules

_NUMBER = struct.Struct("=i")
# A chunk costs about this much beside its own bytes: its entry, and that of a new term.
_ENTRY_BYTES = 250


class _TermNumbers(dict[str, bytes]):
    """Numbers terms as they are met. A number is packed, so that joining bytes makes an array."""

    def __init__(self) -> None:
        self.terms: list[str] = []
        self[""] = b""

    def __missing__(self, term: str) -> bytes:
        self.terms.append(term)
        number = self[term] = _NUMBER.pack(len(self.terms) - 1)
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
        numbers, rules = self._numbers, self._rules
        if chunk.isalnum() and chunk.islower() and chunk >= b"a":
            found = numbers[rules.term(chunk.decode())]
        else:
            text = chunk.decode("utf-8", "surrogatepass")
            folded = text if text.isascii() and text == text.lower() else text.translate(rules.folding)
            found = b"".join([numbers[term] for term, _, _ in rules.scan(folded)])
        self._chunk_bytes += len(chunk)
        self[chunk] = found
        return found

    def terms(self, text: str) -> list[str]:
        """The terms of a text in their order."""
        chunks = text.encode("utf-8", "surrogatepass").translate(self._separate).split()
        numbers = memoryview(b"".join(map(self.__getitem__, chunks))).cast("i")
        return list(map(self._numbers.terms.__getitem__, numbers))

    def count(self, texts: Sequence[str]) -> TermCounts:
        """Counts with sorted terms and columns, so that nothing depends on what was analysed before."""
        listed, which, bounds = split_chunks(texts, self._separate)
        packed = list(map(self.__getitem__, listed))
        terms, columns = sort_terms(self._numbers.terms, np.frombuffer(b"".join(packed), np.int32))
        # A chunk gives a run of columns: none for a stop word, several for a number.
        run_sizes = np.fromiter(map(len, packed), np.intp, len(packed)) // _NUMBER.size
        sizes = run_sizes[which]
        laid = offsets(sizes)
        occurrences = columns[np.repeat(offsets(run_sizes)[which] - laid[:-1], sizes) + np.arange(laid[-1])]
        return _tally(terms, occurrences, np.diff(laid[bounds]))


def _tally(terms: list[str], occurrences: Ints, lengths: Ints) -> TermCounts:
    """Count each column within each text, by sorting one key that holds both."""
    width = max(len(terms), 1)
    kind = np.int32 if len(lengths) * width < 2**31 else np.int64
    row_starts: Ints = (np.arange(len(lengths) + 1) * width).astype(kind)
    cells, tf = np.unique(np.repeat(row_starts[:-1], lengths) + occurrences, return_counts=True)
    indptr = np.searchsorted(cells, row_starts)
    columns = cells - np.repeat(row_starts[:-1], np.diff(indptr))
    return TermCounts(terms, indptr, columns.astype(np.int32, copy=False), tf.astype(np.int32))
