"""The candidates that `auto` ranks, as matrices over stems, with the graph that links them."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from esir import weighting
from esir.corpus import Corpus
from esir.records.counts import Floats, Ints
from esir.strategies.auto.graph import Graph
from esir.strategies.auto.need import Bans
from esir.strategies.stems import stems


class Pool:
    """One row for each of some sorted ids, and one column a stem. It depends on no query, so rounds can share it."""

    def __init__(self, corpus: Corpus, ids: Sequence[str], bans: Bans, *, dense: bool) -> None:
        self.ids = ids
        self.row_of = dict(zip(ids, range(len(ids)), strict=True))
        counts, statistics = corpus.snapshot.counts(ids), corpus.snapshot.statistics
        stemmed = stems(corpus, counts.terms)
        self.stems = list(dict.fromkeys(stemmed))
        self.column_of = dict(zip(self.stems, range(len(self.stems)), strict=True))
        width = len(self.stems)
        stem_of = np.fromiter(map(self.column_of.__getitem__, stemmed), np.int32, len(stemmed))
        cells = (counts.tf.astype(np.float32), stem_of[counts.columns], counts.indptr)
        tf = sparse.csr_matrix(cells, shape=(len(ids), width), copy=True)
        if bans.terms:
            tf.data[np.fromiter(map(bans.cover, counts.terms, stemmed), bool)[counts.columns]] = 0
            tf.eliminate_zeros()
        # Going through columns sorts each row, and costs less than sorting it.
        tf = tf.tocsc()
        tf.sum_duplicates()
        held = np.diff(tf.indptr)
        tf = tf.tocsr()

        # The index knows only each form's df. The pool shows how often the forms of a stem occur together.
        apart = held / np.maximum(np.bincount(stem_of[counts.columns], minlength=width), 1)
        df = np.rint(np.bincount(stem_of, corpus.snapshot.df(counts.terms), width) * apart).astype(np.int64)
        self.idf = weighting.idf("bm25", np.minimum(df, len(corpus)), len(corpus)).astype(np.float32)
        self.repeats = np.bincount(tf.indices, tf.data, width) / np.maximum(held, 1)
        """How often a document that holds a stem holds it: more for a subject than for a passing word."""

        lengths, average = counts.row_sums(counts.tf).astype(np.float32), statistics.average_length or 1.0
        self.substance = np.sqrt(lengths / (lengths + average / 2))
        """Near 0 for a very short document, whose cosines are high by chance."""
        rarity = self.idf[tf.indices]
        saturation = weighting.bm25_saturation(tf.data, np.repeat(lengths, np.diff(tf.indptr)), average)
        self.bm25 = _like(tf, rarity * saturation)
        self.terms = unit_rows(_like(tf, rarity * (1 + np.log(tf.data))))

        self.embeddings = corpus.embeddings(ids) if dense else None
        self.meanings = None if self.embeddings is None else _centred(self.embeddings)
        self.graph = Graph.of(self.terms, self.meanings)
        self._titles: dict[str, set[int]] = {}

    def __len__(self) -> int:
        return len(self.ids)

    def by_stem(self, corpus: Corpus, weights: Mapping[str, float]) -> Floats:
        """Weights of terms as one weight a column."""
        vector = np.zeros(len(self.stems), np.float32)
        for stem, weight in zip(stems(corpus, weights), weights.values(), strict=True):
            if stem in self.column_of:
                vector[self.column_of[stem]] += weight
        return vector

    def titles(self, corpus: Corpus, rows: Ints) -> list[set[int]]:
        """The columns that these documents' titles hold."""
        ids = [self.ids[row] for row in rows.tolist()]
        if missing := [id for id in ids if id not in self._titles]:
            for id, document in corpus.documents(missing).items():
                title = stems(corpus, corpus.analyzer.terms(document.title)) if document.title else []
                self._titles[id] = {self.column_of[stem] for stem in title if stem in self.column_of}
        return [self._titles.get(id, set()) for id in ids]


def unit_rows(matrix: Any) -> Any:
    """A CSR matrix with each row at length 1. An empty row stays empty."""
    lengths = np.sqrt(_like(matrix, matrix.data**2) @ np.ones(matrix.shape[1], np.float32))
    return _like(matrix, matrix.data / np.repeat(np.where(lengths > 0, lengths, 1), np.diff(matrix.indptr)))


def _like(matrix: Any, values: Floats) -> Any:
    cells = (values.astype(np.float32, copy=False), matrix.indices, matrix.indptr)
    return sparse.csr_matrix(cells, shape=matrix.shape)


def _centred(embeddings: Floats) -> Floats:
    """Unit vectors without what all candidates share. A few candidates say little about that, and lose little."""
    filled = embeddings.any(axis=1, keepdims=True)
    return weighting.unit((embeddings - embeddings.sum(axis=0) / (len(embeddings) + 20)) * filled)
