"""Documents as the sparse vectors that screening learns from. Only titles and texts are read, never metadata."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from itertools import islice, pairwise
from typing import Any, Protocol

import numpy as np
import Stemmer
from numpy.typing import NDArray
from scipy import sparse

from esir.records import Document
from esir.text.folding import INNER_PUNCTUATION, Folding, strip_accents

Matrix = Any
"""A scipy CSR matrix of float32."""
Keys = NDArray[np.uint64]

_BATCH = 1_000
_IDF_POWER = 1.5
_SPELLING_SHARE = 0.05  # of a vector's squared length
_FASTREAD_TERMS = 4_000
_FOLDING = Folding(dict.fromkeys(f"{INNER_PUNCTUATION}’ʼ＇−°", " "))
_ASCII_FOLDING = _FOLDING.for_bytes()
_UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]")  # scripts with no spaces between words
_MIXER = np.uint64(0x9E3779B97F4A7C15)
# A key is a hash with its kind in the top two bits, so sorted keys are grouped by kind.
_PAIR, _SPELLING = np.uint64(1 << 62), np.uint64(2 << 62)


class Space(Protocol):
    """A way to turn documents into vectors, fitted to one pool of them."""

    ids: list[str]
    matrix: Matrix
    """One row for each of `ids`."""

    def embed(self, documents: Sequence[Document]) -> Matrix:
        """Rows for documents from elsewhere."""

    def phrases(self, document: Document) -> dict[int, str]:
        """The document's own words for those of its columns that stand for words."""


class PhraseSpace:
    """tf-idf of word stems and pairs of stems, with the title counted three times, and of the title's 4-letter runs.

    Stop words and numbers stay: "was randomised" and "95" tell what kind of study a record reports.
    """

    def __init__(self, documents: Iterable[Document], language: str) -> None:
        self._language = language
        self.ids: list[str] = []
        hashes = _StemHashes(language)
        batches = []
        for batch in _batched(documents):
            self.ids += [document.id for document in batch]
            batches.append(_count(batch, hashes))
        keys, places = np.unique(np.concatenate([batch.keys for batch in batches]), return_inverse=True)
        df = np.bincount(places, np.concatenate([np.bincount(batch.tf.indices) for batch in batches]))
        # What one document alone holds can teach nothing about another, though a query can still name its word.
        kept = (df > 1) | (keys < _PAIR)
        self._keys = keys[kept]
        self._idf = ((1 + np.log((1 + len(self.ids)) / (1 + df[kept]))) ** _IDF_POWER).astype(np.float32)
        batches.reverse()
        self.matrix = sparse.vstack([self._weigh(batches.pop()) for _ in range(len(batches))], "csr")

    def embed(self, documents: Sequence[Document]) -> Matrix:
        hashes = _StemHashes(self._language)
        return sparse.vstack([self._weigh(_count(batch, hashes)) for batch in _batched(documents)], "csr")

    def phrases(self, document: Document) -> dict[int, str]:
        words = _words(document.content)
        stems = np.fromiter(map(_StemHashes(self._language).__getitem__, words), np.uint64)
        columns = self._columns(np.concatenate([stems, _pairs(stems)]))
        phrases = [*words, *map(b" ".join, pairwise(words))]
        return {column: it.decode() for column, it in zip(columns.tolist(), phrases, strict=True) if column >= 0}

    def _columns(self, keys: Keys) -> NDArray[np.intp]:
        """The column of each key, or -1."""
        at = np.searchsorted(self._keys, keys)
        held = at < len(self._keys)
        held[held] = self._keys[at[held]] == keys[held]
        return np.where(held, at, -1)

    def _weigh(self, counts: "_Counts") -> Matrix:
        known = self._columns(counts.keys)
        tf = counts.tf[:, known >= 0]
        columns = known[known >= 0].astype(np.int32)[tf.indices]
        weights = (1 + np.log(tf.data)) * self._idf[columns]
        # Words and spelling are brought to their lengths apart.
        part = 2 * np.repeat(np.arange(tf.shape[0]), np.diff(tf.indptr)) + (self._keys[columns] >= _SPELLING)
        squares = np.bincount(part, weights * weights, minlength=2 * tf.shape[0])
        shares = np.tile([1 - _SPELLING_SHARE, _SPELLING_SHARE], tf.shape[0])
        weights *= np.sqrt(shares / np.where(squares > 0, squares, 1)).astype(np.float32)[part]
        return sparse.csr_matrix((weights, columns, tf.indptr), shape=(tf.shape[0], len(self._keys)))


class WordSpace:
    """FASTREAD's vectors: the counts of the 4,000 words with the highest total tf-idf, at length 1."""

    def __init__(self, documents: Iterable[Document], language: str) -> None:
        from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

        self._stop_words = {word.encode() for word in ENGLISH_STOP_WORDS if language == "english"}
        self._column: dict[bytes, int] = {}
        listed = list(documents)
        self.ids = [document.id for document in listed]
        tf = self._counts(listed, lambda word: self._column.setdefault(word, len(self._column)))
        df = np.bincount(tf.indices, minlength=tf.shape[1])
        total = np.bincount(tf.indices, tf.data, tf.shape[1]) * (1 + np.log(max(len(listed), 1) / np.maximum(df, 1)))
        words = sorted(self._column, key=lambda word: (-total[self._column[word]], word))[:_FASTREAD_TERMS]
        self._column = {word: column for column, word in enumerate(words)}
        self.matrix = self.embed(listed)

    def embed(self, documents: Sequence[Document]) -> Matrix:
        tf = self._counts(documents, lambda word: self._column.get(word, -1))
        lengths = np.sqrt(np.asarray(tf.multiply(tf).sum(axis=1)).ravel())
        tf.data /= np.repeat(lengths, np.diff(tf.indptr))
        return tf

    def phrases(self, document: Document) -> dict[int, str]:
        return {self._column[word]: word.decode() for word in _words(document.content) if word in self._column}

    def _counts(self, documents: Sequence[Document], column_of: Callable[[bytes], int]) -> Matrix:
        listed = [
            np.array([column_of(word) for word in _words(it.content) if word not in self._stop_words], np.int32)
            for it in documents
        ]
        columns = [found[found >= 0] for found in listed]
        rows = np.repeat(np.arange(len(columns)), list(map(len, columns)))
        return _tally(rows, np.concatenate([np.zeros(0, np.int32), *columns]), (len(columns), len(self._column) + 1))


@dataclass(frozen=True, slots=True)
class _Counts:
    keys: Keys
    tf: Matrix


class _StemHashes(dict[bytes, int]):
    """From a word to its stem's key."""

    def __init__(self, language: str) -> None:
        self._stem = Stemmer.Stemmer(language, 0).stemWord

    def __missing__(self, word: bytes) -> int:
        key = self[word] = int.from_bytes(blake2b(self._stem(word), digest_size=8).digest()) >> 2
        return key


def _batched(documents: Iterable[Document]) -> Iterator[list[Document]]:
    """Lists of documents. There is always one, even if it is empty."""
    stream = iter(documents)
    yield list(islice(stream, _BATCH))
    yield from iter(lambda: list(islice(stream, _BATCH)), [])


def _words(text: str) -> list[bytes]:
    chunks = text.encode(errors="replace").translate(_ASCII_FOLDING).split()
    if text.isascii():
        return chunks
    return [word for chunk in chunks for word in ((chunk,) if chunk.isascii() else _unicode_words(chunk))]


def _unicode_words(chunk: bytes) -> list[bytes]:
    folded = _UNSPACED.sub(r" \g<0> ", chunk.decode().translate(_FOLDING))
    return [strip_accents(word[:255]).encode() for word in folded.split()]


def _count(documents: Sequence[Document], hashes: _StemHashes) -> _Counts:
    titles = [_words(document.title) for document in documents]
    stems: list[int] = []
    sizes = []
    for title, document in zip(titles, documents, strict=True):
        text = _words(document.text)
        stems += map(hashes.__getitem__, title + text)
        sizes += [len(title), len(text)]
    keys = np.array(stems, np.uint64)
    rows, in_text = np.divmod(np.repeat(np.arange(len(sizes), dtype=np.int32), sizes), 2)
    in_title, adjacent = in_text == 0, rows[:-1] == rows[1:]
    parts = [(rows, keys), *[(rows[in_title], keys[in_title])] * 2, (rows[1:][adjacent], _pairs(keys)[adjacent])]
    all_rows, all_keys = map(np.concatenate, zip(*parts, _spelling(titles), strict=True))
    distinct, columns = np.unique(all_keys, return_inverse=True)
    return _Counts(distinct, _tally(all_rows, columns, (len(documents), len(distinct))))


def _tally(rows: NDArray[Any], columns: NDArray[Any], shape: tuple[int, int]) -> Matrix:
    return sparse.csr_matrix((np.ones(len(rows), np.float32), (rows, columns)), shape=shape)


def _pairs(stems: Keys) -> Keys:
    return (stems[:-1] * _MIXER + stems[1:]) >> np.uint64(2) | _PAIR


def _spelling(titles: Sequence[list[bytes]]) -> tuple[NDArray[np.int32], Keys]:
    """The row and key of each run of four bytes within a title's word, the spaces around it included."""
    padded = [b" " + b" ".join(title) + b" " for title in titles]
    codes = np.frombuffer(b"".join(padded), np.uint8).astype(np.uint64)
    rows = np.repeat(np.arange(len(padded), dtype=np.int32), list(map(len, padded)))
    at = np.flatnonzero((codes[1:-2] != ord(" ")) & (codes[2:-1] != ord(" ")))
    keys = np.full(len(at), _SPELLING)
    for offset in range(4):
        keys |= codes[at + offset] << np.uint64(8 * offset)
    return rows[at], keys
