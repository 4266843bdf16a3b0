"""Remembers the terms of each chunk of text, so that analysis is mostly a split and a look-up."""

import struct
from collections.abc import Sequence
from functools import cache
from itertools import pairwise

import numpy as np

from esir.records.counts import Ints, TermCounts, offsets, sort_terms
from esir.text.chunks import split_chunks
from esir.text.numbers import OPENING_WORDS, continues, with_digits
from esir.text.rules import AnalysisRules

_NUMBER = struct.Struct("=i")
# A chunk costs about this much beside its own bytes: its entry, and that of a new term.
_ENTRY_BYTES = 250
_LONG_CHUNK = 1_000  # characters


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

    def __init__(self, rules: AnalysisRules) -> None:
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
            # Folding can make many words of one character, so a long chunk tends to repeat them.
            long = len(folded) > _LONG_CHUNK
            found = b"".join(map(cache(self._scan), folded.split(" "))) if long else self._scan(folded)
        self._chunk_bytes += len(chunk)
        self[chunk] = found
        return found

    def _scan(self, folded: str) -> bytes:
        return b"".join([self._numbers[term] for term, _, _ in self._rules.scan(folded)])

    def terms(self, text: str) -> list[str]:
        """The terms of a text in their order."""
        joined = with_digits(text) if self._rules.joins_numbers else text
        chunks = joined.encode("utf-8", "surrogatepass").translate(self._separate).split()
        numbers = memoryview(b"".join(map(self.__getitem__, chunks))).cast("i")
        return list(map(self._numbers.terms.__getitem__, numbers))

    def count(self, texts: Sequence[str]) -> TermCounts:
        """Counts with sorted terms and columns, so that nothing depends on what was analysed before."""
        occurrences, starts = self._occurrences(texts)
        if self._rules.joins_numbers and (spelling := self._rows_that_spell(occurrences, starts)):
            changed = {row: joined for row in spelling if (joined := with_digits(texts[row])) != texts[row]}
            again, again_starts = self._occurrences(list(changed.values()))
            rows = [occurrences[start:end] for start, end in pairwise(starts.tolist())]
            for row, (start, end) in zip(changed, pairwise(again_starts.tolist()), strict=True):
                rows[row] = again[start:end]
            occurrences, starts = np.concatenate(rows), offsets(list(map(len, rows)))
        return _tally(*sort_terms(self._numbers.terms, occurrences), np.diff(starts))

    def _occurrences(self, texts: Sequence[str]) -> tuple[Ints, Ints]:
        """The numbers of all the texts' terms, end to end, and where each text starts."""
        listed, which, bounds = split_chunks(texts, self._separate)
        packed = list(map(self.__getitem__, listed))
        # A chunk gives a run of terms: none for a stop word, several for "10-20".
        run_sizes = np.fromiter(map(len, packed), np.intp, len(packed)) // _NUMBER.size
        sizes = run_sizes[which]
        laid = offsets(sizes)
        places = np.repeat(offsets(run_sizes)[which] - laid[:-1], sizes) + np.arange(laid[-1])
        return np.frombuffer(b"".join(packed), np.int32)[places], laid[bounds]

    def _rows_that_spell(self, occurrences: Ints, starts: Ints) -> set[int]:
        """The texts in which two neighbouring terms could start a number. Searching every text is far slower."""
        terms = self._numbers.terms
        opens = np.zeros(len(terms), bool)
        opens[np.frombuffer(b"".join(self._numbers.get(word, b"") for word in OPENING_WORDS), np.int32)] = True
        places = np.flatnonzero(opens[occurrences[:-1]])
        pairs = zip(places.tolist(), occurrences[places].tolist(), occurrences[places + 1].tolist(), strict=True)
        found = [place for place, first, second in pairs if continues(terms[first], terms[second])]
        return set((starts.searchsorted(found, "right") - 1).tolist())


def _tally(terms: list[str], occurrences: Ints, lengths: Ints) -> TermCounts:
    """Count each column within each text, by sorting one key that holds both."""
    width = max(len(terms), 1)
    kind = np.int32 if len(lengths) * width < 2**31 else np.int64
    row_starts: Ints = (np.arange(len(lengths) + 1) * width).astype(kind)
    cells, tf = np.unique(np.repeat(row_starts[:-1], lengths) + occurrences, return_counts=True)
    indptr = np.searchsorted(cells, row_starts)
    columns = cells - np.repeat(row_starts[:-1], np.diff(indptr))
    return TermCounts(terms, indptr, columns.astype(np.int32, copy=False), tf.astype(np.int32))
