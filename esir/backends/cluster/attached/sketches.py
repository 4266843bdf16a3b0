"""Rough term counts, made here from texts that came with the hits. They cost no request, and suit any language."""

import re
from collections.abc import Sequence

import numpy as np

from esir.backends.cluster.attached.layout import FieldLayout
from esir.backends.cluster.attached.target import Target
from esir.records import Document
from esir.records.counts import Counted, Ints, TermCounts, offsets
from esir.text.folding import UNSPACED

_SAMPLE = 500  # documents that show how common a word is; exact frequencies re-rank no better
_CHARACTERS = 1_000  # of each text; three times as many re-rank no better
_STEM = 6  # letters
_BITS = 20
_MIXER = np.uint32(0x9E3779B1)  # Knuth's multiplicative hash

_IN_WORD = np.ones(0x10000, bool)
_IN_WORD[:0xC0] = [chr(code).isalnum() for code in range(0xC0)]
_IN_WORD[0x2000:0x3040] = False  # punctuation and symbols
_IS_UNSPACED = np.zeros(0x10000, bool)
for _first, _last in re.findall("(.)-(.)", UNSPACED):
    _IS_UNSPACED[ord(_first) : ord(_last) + 1] = True


class Sketcher:
    """Good for comparing documents with each other. Its terms are hashes, and are never searched for."""

    def __init__(self, target: Target, layout: FieldLayout) -> None:
        body = {
            "query": {"function_score": {"random_score": {"seed": 0, "field": "_seq_no"}}},
            "size": min(_SAMPLE, layout.window),
            "_source": layout.text_sources,
            "track_total_hits": False,
        }
        sample = list(map(layout.document, target.search(body)["hits"]["hits"]))
        counts, hashes = _count(sample)
        self._sampled = len(sample)
        self._df = np.zeros(1 << _BITS, np.uint16)
        self._df[hashes] = np.bincount(counts.columns)

    def counted(self, documents: Sequence[Document]) -> Counted:
        """The documents' counts, with frequencies in the sample."""
        counts, hashes = _count(documents)
        return Counted(counts, self._df[hashes], self._sampled)


def _count(documents: Sequence[Document]) -> tuple[TermCounts, Ints]:
    """A term is a word's first letters, or two characters of a script that has no spaces.

    An analyzer would take five times as long, and so longer than the search that found the documents.
    """
    texts = [f"{document.content[:_CHARACTERS].lower()} " for document in documents]
    codes = np.frombuffer(f" {''.join(texts)}{' ' * _STEM}".encode("utf-32-le", "replace"), np.uint32)
    in_word, unspaced = _IN_WORD.take(codes, mode="clip"), _IS_UNSPACED.take(codes, mode="clip")
    starts = np.flatnonzero(in_word[1:] & (unspaced[1:] | ~in_word[:-1])) + 1
    spaced = ~unspaced.take(starts)
    hashes, unfinished = np.zeros(len(starts), np.uint32), np.ones(len(starts), bool)
    for step in range(_STEM):
        unfinished &= in_word[step:].take(starts) & (step < 2 or spaced)
        hashes = (hashes + codes[step:].take(starts) * unfinished) * _MIXER
    words = np.diff(starts.searchsorted(offsets(list(map(len, texts))) + 1))
    cells, tf = np.unique(np.arange(len(texts)).repeat(words) << _BITS | hashes >> (32 - _BITS), return_counts=True)
    terms, columns = np.unique(cells & ((1 << _BITS) - 1), return_inverse=True)
    indptr = offsets(np.bincount(cells >> _BITS, minlength=len(texts)))
    return TermCounts([""] * len(terms), indptr, columns, tf), terms
