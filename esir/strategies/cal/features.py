"""Documents as the sparse vectors that screening learns from. Only titles and texts are read, never metadata."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import count, pairwise
from typing import Protocol
from unicodedata import unidata_version

import numpy as np
import orjson
import Stemmer
from scipy import sparse

from esir.corpus.derived import Arrays
from esir.records import Document
from esir.records.counts import Ints, offsets
from esir.strategies.cal.phrase_counts import (
    BATCH,
    PAIR,
    SPELLING,
    KeyColumns,
    PhraseCounter,
    PhraseCounts,
    frequencies,
    pair_keys,
    unpacked,
)
from esir.strategies.cal.words import KEY_BYTES, Keys, WordKeys, batches, words
from esir.strategies.matrices import Matrix, unit_rows
from esir.threads import threaded

VERSION = f"1 {Stemmer.version()} {unidata_version}"
"""Identifies what `fit` gives, which is saved between processes. Raise the first number with any change to that."""
_IDF_POWER = 1.5
_SPELLING_SHARE = 0.05  # of a vector's squared length
_FASTREAD_TERMS = 4_000
_RANGES = 128


class Space(Protocol):
    """A way to turn documents into vectors. It is made from the arrays that `fit` gives for one pool of them."""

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

    def __init__(self, fitted: Arrays, language: str) -> None:
        self._language = language
        self.ids = strings(fitted, "ids")
        self._weigher = _Weigher(fitted["keys"], fitted["df"], len(self.ids))
        self.matrix = _matrix(fitted, len(self._weigher.columns))

    @staticmethod
    def fit(documents: Iterable[Document], language: str) -> Arrays:
        """The pool's ids, features and vectors."""
        ids: list[str] = []
        counted = _counted(_noting_ids(documents, ids), language)
        keys, df = _shared_features(counted)
        weigher, cells = _Weigher(keys, df, len(ids)), int(df.sum())
        values, columns, sizes, filled = np.empty(cells, np.float32), np.empty(cells, np.int32), [], 0
        # The counts are let go as the matrix fills, so that both are never held in full.
        for part in threaded(weigher.weigh, (counted.pop(0) for _ in range(len(counted)))):
            span, filled = slice(filled, filled + part.nnz), filled + part.nnz
            values[span], columns[span] = part.data, part.indices
            sizes.append(np.diff(part.indptr))
        vectors = {"values": values, "columns": columns, "indptr": offsets(np.concatenate(sizes))}
        return {"ids": _packed_json(ids), "keys": keys, "df": df.astype(np.int32), **vectors}

    def embed(self, documents: Sequence[Document]) -> Matrix:
        return sparse.vstack(list(map(self._weigher.weigh, _counted(documents, self._language))), "csr")

    def phrases(self, document: Document) -> dict[int, str]:
        spelled, (stems, _) = words(document.content), PhraseCounter(self._language).stems([document.content])
        columns = self._weigher.columns.find(np.concatenate([stems, pair_keys(stems)]))
        phrases = [*spelled, *map(" ".join, pairwise(spelled))]
        return {column: phrase for column, phrase in zip(columns.tolist(), phrases, strict=True) if column >= 0}


class _Weigher:
    """Turns counts into vectors, by the df of a pool's features."""

    def __init__(self, keys: Keys, df: Ints, documents: int) -> None:
        self.columns = KeyColumns(keys, df)
        self._idf = ((1 + np.log((1 + documents) / (1 + self.columns.df))) ** _IDF_POWER).astype(np.float32)

    def weigh(self, counts: PhraseCounts) -> Matrix:
        """One row for each of the batch's documents."""
        keys, df = unpacked(counts.features)
        columns = self.columns.find(keys)
        known = np.flatnonzero(columns >= 0)
        cells = np.flatnonzero((columns >= 0).repeat(df))
        columns, df, rows = columns[known], df[known], counts.rows.take(cells).astype(np.int32)
        weights = np.log(counts.tf.take(cells), dtype=np.float32)
        weights += 1
        weights *= self._idf.take(columns).repeat(df)
        # Words and spelling are brought to their lengths apart.
        bounds = offsets(df)
        edge = bounds[known.searchsorted(keys.searchsorted(SPELLING))]
        for span, share in ((slice(edge), 1 - _SPELLING_SHARE), (slice(edge, None), _SPELLING_SHARE)):
            squares = np.bincount(rows[span], weights[span] ** 2)
            weights[span] *= np.sqrt(share / np.where(squares > 0, squares, 1)).astype(np.float32).take(rows[span])
        part = sparse.csc_matrix((weights, rows, bounds), (counts.documents, len(known))).tocsr()
        shape = (counts.documents, len(self.columns))
        return sparse.csr_matrix((part.data, columns.take(part.indices), part.indptr), shape)


class WordSpace:
    """FASTREAD's vectors: the counts of the 4,000 words with the highest total tf-idf, at length 1."""

    def __init__(self, fitted: Arrays) -> None:
        self.ids = strings(fitted, "ids")
        self._column = {word: at for at, word in enumerate(strings(fitted, "words"))}
        self.matrix = _matrix(fitted, len(self._column) + 1)

    @staticmethod
    def fit(documents: Iterable[Document], language: str) -> Arrays:
        """The pool's ids, words and vectors."""
        from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

        ids: list[str] = []
        stop_words = ENGLISH_STOP_WORDS if language == "english" else frozenset()
        column: dict[str, int] = defaultdict(count().__next__)
        tf = _word_counts(_noting_ids(documents, ids), column.__getitem__)
        tf.resize(len(ids), len(column) + 1)
        df = np.bincount(tf.indices, minlength=tf.shape[1])
        rarity = 1 + np.log(max(len(ids), 1) / np.maximum(df, 1))
        total = (np.bincount(tf.indices, tf.data, tf.shape[1]) * rarity).tolist()
        kept = sorted(column.keys() - stop_words, key=lambda word: (-total[column[word]], word))[:_FASTREAD_TERMS]
        # The last column is empty, so that a pool with no words still has one.
        matrix = unit_rows(tf[:, [*map(column.get, kept), len(column)]].sorted_indices())
        vectors = {"values": matrix.data, "columns": matrix.indices, "indptr": matrix.indptr}
        return {"ids": _packed_json(ids), "words": _packed_json(kept), **vectors}

    def embed(self, documents: Sequence[Document]) -> Matrix:
        tf = _word_counts(documents, lambda word: self._column.get(word, -1))
        tf.resize(len(documents), self.matrix.shape[1])
        return unit_rows(tf)

    def phrases(self, document: Document) -> dict[int, str]:
        return {self._column[word]: word for word in words(document.content) if word in self._column}


def strings(fitted: Arrays, name: str) -> list[str]:
    """The ids or the words of a fitted space."""
    listed: list[str] = orjson.loads(fitted[name].data)
    return listed


def _packed_json(strings: list[str]) -> Ints:
    return np.frombuffer(orjson.dumps(strings), np.uint8)


def _matrix(fitted: Arrays, width: int) -> Matrix:
    cells = fitted["values"], fitted["columns"], fitted["indptr"]
    return sparse.csr_matrix(cells, (len(fitted["indptr"]) - 1, width))


def _counted(documents: Iterable[Document], language: str) -> list[PhraseCounts]:
    return list(threaded(PhraseCounter(language).count, batches(documents, BATCH)))


def _noting_ids(documents: Iterable[Document], ids: list[str]) -> Iterator[Document]:
    for document in documents:
        ids.append(document.id)
        yield document


def _shared_features(counted: Sequence[PhraseCounts]) -> tuple[Keys, Ints]:
    """The sorted keys of the features that are worth a column, and the df of each."""
    # A range of keys at a time takes a fraction of the memory, and lets threads share the work.
    sample = max((counts.features for counts in counted), key=len)
    edges = unpacked(sample[:: len(sample) // min(len(counted), _RANGES) + 1][1:])[0]
    cuts = [[0, *counts.features.searchsorted(edges).tolist(), None] for counts in counted]

    def shared(at: int) -> tuple[Keys, Ints]:
        keys, df = frequencies([it.features[cut[at] : cut[at + 1]] for it, cut in zip(counted, cuts, strict=True)])
        # What one document alone holds can teach nothing about another, though a query can still name its word.
        kept = np.flatnonzero((df > 1) | (keys < PAIR))
        return keys[kept], df[kept]

    keys, df = zip(*threaded(shared, range(len(edges) + 1)), strict=True)
    return np.concatenate(keys), np.concatenate(df)


def _word_counts(documents: Iterable[Document], column_of: Callable[[str], int]) -> Matrix:
    """One row for each document, as wide as the columns that occur. Column -1 is left out."""
    numbers = WordKeys(lambda word: b"" if (at := column_of(word)) < 0 else at.to_bytes(KEY_BYTES, "little"))
    parts = []
    for batch in batches(documents, BATCH):
        columns, bounds = numbers.of([document.content for document in batch])
        cells = (np.ones(len(columns), np.float32), columns.astype(np.int32), bounds)
        parts.append(sparse.csr_matrix(cells, (len(batch), int(columns.max(initial=0)) + 1)))
        parts[-1].sum_duplicates()
    width = max(part.shape[1] for part in parts)
    for part in parts:
        part.resize(part.shape[0], width)
    return sparse.vstack(parts, "csr")
