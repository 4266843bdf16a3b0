"""Remembers the terms of each chunk of text, so that analysis is mostly a split and a look-up."""

import struct
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from esir.records.counts import TermCounts, offsets
from esir.text.folding import INNER_PUNCTUATION
from esir.text.rules import Rules

_MATTERS_IN_NUMBERS = bytes(chr(code) in INNER_PUNCTUATION.replace("'", "") for code in range(256))
_STARTS_NO_NUMBER = np.array([code < 128 and chr(code) not in "0123456789.-" for code in range(256)])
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

    def _encode(self, separated: bytes) -> bytes:
        return b"".join(map(self.__getitem__, separated.split()))

    def terms(self, text: str) -> list[str]:
        """The terms of a text in their order."""
        encoded = self._encode(text.encode("utf-8", "surrogatepass").translate(self._separate))
        return list(map(self._numbers.terms.__getitem__, memoryview(encoded).cast("i")))

    def count(self, texts: Sequence[str]) -> TermCounts:
        """Counts with sorted terms and columns, so that nothing depends on what was analysed before."""
        raw = [text.encode("utf-8", "surrogatepass") for text in texts]
        separated = _without_idle_punctuation(b" ".join([b"", *raw, b""]).translate(self._separate))
        bounds = offsets([len(text) + 1 for text in raw]).tolist()
        encoded = [self._encode(separated[start:end]) for start, end in pairwise(bounds)]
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


def _without_idle_punctuation(padded: bytes) -> bytes:
    """Blank the marks that only separate. That leaves far fewer distinct chunks: "end." and "end," are both "end"."""
    codes = np.frombuffer(padded, np.uint8).copy()
    marks = np.flatnonzero(np.frombuffer(padded.translate(_MATTERS_IN_NUMBERS), bool))
    codes[marks[_STARTS_NO_NUMBER[codes[marks + 1]]]] = ord(" ")
    return codes.tobytes()
