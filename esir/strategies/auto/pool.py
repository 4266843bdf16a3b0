"""The candidates that `auto` ranks, as matrices over stems, with the graph that links them."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy import sparse

from esir import weighting
from esir.corpus import Corpus
from esir.records.counts import Floats, Ints
from esir.strategies.auto.graph import Graph
from esir.strategies.auto.need import Bans
from esir.strategies.auto.vocabulary import Vocabulary
from esir.strategies.matrices import dense_product, unit_rows, with_values
from esir.strategies.stems import stems

_PRODUCTS_AT_ONCE = 8_000_000


class Pool:
    """One row for each of some sorted ids, and one column a stem. It depends on no query, so rounds can share it."""

    def __init__(self, corpus: Corpus, ids: Sequence[str], bans: Bans, *, dense: bool) -> None:
        self.ids = ids
        self.row_of = dict(zip(ids, range(len(ids)), strict=True))
        counts, statistics = corpus.snapshot.counts(ids), corpus.snapshot.statistics
        self.vocabulary = vocabulary = Vocabulary(corpus, counts.terms)
        width = vocabulary.width
        cells = (counts.tf.astype(np.float32), vocabulary.columns.take(counts.columns), counts.indptr)
        tf = sparse.csr_matrix(cells, shape=(len(ids), width))
        if bans.terms:
            banned = np.fromiter(map(bans.cover, counts.terms, stems(corpus, counts.terms)), bool)
            tf.data[banned[counts.columns]] = 0
        # By column, the forms of a stem in a document lie side by side, and can be added without a sort.
        tf = tf.tocsc()
        forms = np.diff(tf.indptr)
        tf.sum_duplicates()
        if bans.terms:
            tf.eliminate_zeros()
        held = np.diff(tf.indptr)

        # The index knows only each form's df. The pool shows how often the forms of a stem occur together.
        apart = held / np.maximum(forms, 1)
        df = np.rint(np.bincount(vocabulary.columns, vocabulary.df, width) * apart).astype(np.int64)
        self.idf = weighting.idf("bm25", np.minimum(df, len(corpus)), len(corpus)).astype(np.float32)
        self.repeats = np.ones(len(ids), np.float32) @ tf / np.maximum(held, 1)
        """How often a document that holds a stem holds it: more for a subject than for a passing word."""

        lengths, average = counts.row_sums(counts.tf).astype(np.float32), statistics.average_length or 1.0
        self.substance = np.sqrt(lengths / (lengths + average / 2))
        """Near 0 for a very short document, whose cosines are high by chance."""
        rarity = self.idf.repeat(held)
        self.bm25 = with_values(tf, rarity * weighting.bm25_saturation(tf.data, lengths.take(tf.indices), average))
        """A CSC matrix."""
        terms = unit_rows(with_values(tf, rarity * (1 + np.log(tf.data))))
        self.terms, self._by_stem = terms.tocsr(), terms.T

        self.embeddings = corpus.embeddings(ids) if dense else None
        self.meanings = None if self.embeddings is None else _centred(self.embeddings)
        self.graph = Graph.of(self.terms, self.meanings)
        self._titles: dict[str, set[int]] = {}

    def __len__(self) -> int:
        return len(self.ids)

    def by_stem(self, corpus: Corpus, weights: Mapping[str, float]) -> Floats:
        """Weights of terms as one weight a column."""
        vector, columns = np.zeros(self.vocabulary.width, np.float32), self.vocabulary.find(corpus, weights)
        np.add.at(vector, columns[columns >= 0], np.fromiter(weights.values(), np.float32)[columns >= 0])
        return vector

    def cosines(self, rows: Ints) -> Floats:
        """By terms, of all candidates (down) with these (across)."""
        cosines = np.empty((len(rows), len(self)), np.float32)
        # One row's products are at most as many as the pool's cells.
        step = max(1, _PRODUCTS_AT_ONCE // max(self.terms.nnz, 1))
        for start in range(0, len(rows), step):
            some = slice(start, start + step)
            cosines[some] = dense_product(self.terms[rows[some]], self._by_stem)
        return cosines.T

    def titles(self, corpus: Corpus, rows: Ints) -> list[set[int]]:
        """The columns that these documents' titles hold."""
        ids = [self.ids[row] for row in rows.tolist()]
        if missing := [id for id in ids if id not in self._titles]:
            for id, document in corpus.documents(missing).items():
                columns = self.vocabulary.find(corpus, corpus.analyzer.terms(document.title) if document.title else [])
                self._titles[id] = set(columns.tolist()) - {-1}
        return [self._titles.get(id, set()) for id in ids]


def _centred(embeddings: Floats) -> Floats:
    """Unit vectors without what all candidates share. A few candidates say little about that, and lose little."""
    filled = embeddings.any(axis=1, keepdims=True)
    return weighting.unit((embeddings - embeddings.sum(axis=0) / (len(embeddings) + 20)) * filled)
