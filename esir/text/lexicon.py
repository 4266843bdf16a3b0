"""Analyses text chunk by chunk. A chunk is what stands between ASCII separators, and its terms are cached."""

from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import pairwise, repeat

import numpy as np

from esir.records.counts import Ints, Numbering, TermCounts, gather_runs, offsets, sort_terms
from esir.text.chunks import split_chunks
from esir.text.numbers import FIRST_WORDS, SECOND_WORDS, continues, with_digits
from esir.text.rules import AnalysisRules

CACHED_CHUNKS = 300_000  # at some 300 bytes each
_LONGEST_CACHED = 32  # characters; a longer chunk seldom comes again
_LONG_CHUNK = 1_000


class Lexicon:
    """The terms of texts under some rules. Safe to share between threads."""

    def __init__(self, rules: AnalysisRules) -> None:
        self._rules = rules
        self._separate = rules.folding.for_bytes()
        self._cached = lru_cache(CACHED_CHUNKS)(self._analyse)

    def terms(self, text: str) -> list[str]:
        """The terms of a text in their order."""
        joined = with_digits(text) if self._rules.joins_numbers else text
        separated = joined.encode(errors="surrogatepass").translate(self._separate).decode(errors="surrogatepass")
        return "".join(self._terms_of(separated.split())).split()

    def term(self, word: str) -> str:
        """The term of a word of ASCII letters, or "" for a stop word."""
        return (self._cached if len(word) <= _LONGEST_CACHED else self._analyse)(word)[:-1]

    def count(self, texts: Sequence[str]) -> TermCounts:
        """One row of counts for each text, with sorted terms and columns."""
        numbering = Numbering()
        occurrences, starts = self._occurrences(texts, numbering)
        if self._rules.joins_numbers and (spelling := _rows_that_spell(occurrences, starts, numbering)):
            changed = {row: joined for row in spelling if (joined := with_digits(texts[row])) != texts[row]}
            again, again_starts = self._occurrences(list(changed.values()), numbering)
            rows = [occurrences[start:end] for start, end in pairwise(starts.tolist())]
            for row, (start, end) in zip(changed, pairwise(again_starts.tolist()), strict=True):
                rows[row] = again[start:end]
            occurrences, starts = np.concatenate(rows), offsets(list(map(len, rows)))
        return _tally(*sort_terms(numbering.terms, occurrences), np.diff(starts))

    def _occurrences(self, texts: Sequence[str], numbering: Numbering) -> tuple[Ints, Ints]:
        """The numbers of all the texts' terms, end to end, and where each text starts."""
        listed, which, bounds = split_chunks(texts, self._separate)
        # A chunk gives a run of terms: none for a stop word, several for "10-20".
        runs = self._terms_of(listed)
        sizes = np.fromiter(map(str.count, runs, repeat(" ")), np.intp, len(runs))
        starts, places = gather_runs(offsets(sizes), which)
        return numbering.numbers("".join(runs).split())[places], starts[bounds]

    def _terms_of(self, chunks: Sequence[str]) -> list[str]:
        cached, analyse = self._cached, self._analyse
        return [cached(chunk) if len(chunk) <= _LONGEST_CACHED else analyse(chunk) for chunk in chunks]

    def _analyse(self, chunk: str) -> str:
        """Each of the chunk's terms, followed by a space. One string is quicker to fetch than a tuple of them."""
        if not (chunk.isascii() and chunk == chunk.lower()):
            chunk = chunk.translate(self._rules.folding)
        elif chunk.isalnum() and chunk[0].isalpha():  # one word, which needs no scanning
            return f"{term} " if (term := self._rules.term(chunk)) else ""
        if len(chunk) > _LONG_CHUNK:
            # Folding can make many words of one character, so a long chunk tends to repeat them.
            return "".join(map(cache(self._scan), chunk.split(" ")))
        return self._scan(chunk)

    def _scan(self, folded: str) -> str:
        return "".join([f"{term} " for term, _, _ in self._rules.scan(folded)])


def _rows_that_spell(occurrences: Ints, starts: Ints, numbering: Numbering) -> set[int]:
    """The texts in which two neighbouring terms could start a number. Searching every text is far slower."""
    first, second, terms = numbering.numbers(FIRST_WORDS), numbering.numbers(SECOND_WORDS), numbering.terms
    places = np.flatnonzero(np.isin(np.arange(len(terms)), first)[occurrences[:-1]])
    places = places[np.isin(occurrences[places + 1], second)]
    pairs = zip(places.tolist(), occurrences[places].tolist(), occurrences[places + 1].tolist(), strict=True)
    found = [place for place, one, other in pairs if continues(terms[one], terms[other])]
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
