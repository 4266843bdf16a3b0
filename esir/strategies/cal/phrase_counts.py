"""Counts the stems, the pairs of stems and the titles' 4-letter runs in a batch of documents.

Each of those features has a 64-bit key: its kind in the top two bits, then a hash, then low bits that are left free.
With a document's row in the free bits, one sort of plain integers does all the counting.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import blake2b

import numpy as np
import Stemmer

from esir.records import Document
from esir.records.counts import Ints
from esir.strategies.cal.words import KEY_BYTES, Keys, WordKeys

BATCH = 1 << 12
PAIR, SPELLING = np.uint64(1 << 62), np.uint64(2 << 62)
_FREE = np.uint64(BATCH - 1)
_HASH = (PAIR - np.uint64(1)) & ~_FREE
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_TITLE_COUNT = 3


@dataclass(frozen=True, slots=True, eq=False)
class PhraseCounts:
    """The counts of up to `BATCH` documents, feature by feature."""

    documents: int
    features: Keys
    """Sorted. The free bits hold the number of documents with the feature, less one: see `unpacked`."""
    rows: Ints
    tf: Ints


class PhraseCounter:
    """Counts batches of documents. It remembers every word, so it should not outlive them. Threads may share it."""

    def __init__(self, language: str) -> None:
        stem = Stemmer.Stemmer(language, 0).stemWord
        self._stems = WordKeys(lambda word: _hash(stem(word.encode())))
        self._spellings = WordKeys(_spelling)

    def stems(self, texts: Sequence[str]) -> tuple[Keys, Ints]:
        """The key of each word's stem, and the bounds between the texts."""
        keys, bounds = self._stems.of(texts)
        return keys & _HASH, bounds

    def count(self, documents: Sequence[Document]) -> PhraseCounts:
        """Count the documents' features. A title's stems count three times."""
        stems, bounds = self.stems([part for document in documents for part in (document.title, document.text)])
        starts = bounds[::2]
        rows = _rows(starts)
        pairs = np.delete(pair_keys(stems) | rows[1:], starts[(starts > 0) & (starts < len(stems))] - 1)
        stems |= rows
        in_title = np.tile([True, False], len(documents)).repeat(np.diff(bounds))
        runs, run_bounds = self._spellings.of([document.title for document in documents])
        # An odd factor keeps the runs distinct, and spreads their keys evenly.
        spelling = (runs * np.uint64(BATCH) * _MIXER) & _HASH | _rows(run_bounds) | SPELLING
        found = np.concatenate([stems, *[stems[in_title]] * (_TITLE_COUNT - 1), pairs, spelling])
        found.sort()
        cells, tf = _runs(found)
        features, df = _runs(cells & ~_FREE)
        features |= (df - 1).view(np.uint64)
        cell_rows, tf = cells.astype(np.uint16) & np.uint16(_FREE), tf.astype(np.min_scalar_type(tf.max(initial=0)))
        return PhraseCounts(len(documents), features, cell_rows, tf)


class KeyColumns:
    """A column for each of some sorted keys. The commonest come first, so that scoring stays in the cache."""

    def __init__(self, keys: Keys, df: Ints) -> None:
        order = np.argsort(-np.log2(df).astype(np.int8), kind="stable")
        self._column = np.full(len(keys) + 1, -1, np.int32)
        self._column[order] = np.arange(len(keys))
        self.df = df[order].astype(np.int32)
        self._keys = np.append(keys, ~np.uint64(0))

    def __len__(self) -> int:
        return len(self.df)

    def find(self, keys: Keys) -> Ints:
        """The column of each key, or -1."""
        at = self._keys.searchsorted(keys)
        return np.where(self._keys.take(at) == keys, self._column.take(at), -1)


def unpacked(features: Keys) -> tuple[Keys, Ints]:
    """The features' keys, and how many documents of their batch hold each."""
    return features & ~_FREE, (features & _FREE).view(np.int64) + 1


def frequencies(features: Sequence[Keys]) -> tuple[Keys, Ints]:
    """The sorted keys of several batches' features, and how many documents hold each."""
    merged = np.concatenate(features)
    merged.sort()
    keys, df = unpacked(merged)
    starts = _run_bounds(keys)[:-1]
    return keys[starts], np.add.reduceat(df, starts)


def pair_keys(stems: Keys) -> Keys:
    """The key of each stem together with the next."""
    return (stems[:-1] * _MIXER + stems[1:]) & _HASH | PAIR


def _hash(stem: bytes) -> bytes:
    return blake2b(stem, digest_size=KEY_BYTES).digest()


def _spelling(word: str) -> bytes:
    """Each run of four bytes in a word and the spaces around it, as a key."""
    padded = f" {word} ".encode()
    return b"".join([padded[at : at + 4].ljust(KEY_BYTES, b"\0") for at in range(len(padded) - 3)])


def _rows(bounds: Ints) -> Keys:
    return np.arange(len(bounds) - 1, dtype=np.uint64).repeat(np.diff(bounds))


def _runs(ordered: Keys) -> tuple[Keys, Ints]:
    """The distinct values, and how often each occurs. `np.unique` would sort them again."""
    bounds = _run_bounds(ordered)
    return ordered.take(bounds[:-1]), np.diff(bounds)


def _run_bounds(ordered: Keys) -> Ints:
    changes = np.ones(len(ordered) + 1, bool)
    np.not_equal(ordered[1:], ordered[:-1], out=changes[1:-1])
    return np.flatnonzero(changes)
