"""Searching one revision of an embedded index."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from esir import weighting
from esir.backends.embedded.norms import live_norms
from esir.backends.embedded.part import Part, holding
from esir.backends.protocol import DenseModel
from esir.errors import UnknownDocumentError
from esir.records import Document, Hits, Scope
from esir.records.counts import Floats, Ints, TermCounts
from esir.threads import lazy

# A term of weight 0 still makes a hit. This leaves a trace that rounds to 0.
_TRACE = 1e-100


class EmbeddedSnapshot:
    """The live rows of some segments."""

    def __init__(self, revision: str, parts: Sequence[Part], dense_model: DenseModel | None) -> None:
        self.revision = revision
        self.dense_model = dense_model
        self._parts = parts
        documents = sum(map(len, parts))
        length = sum(int(part.segment.lengths.sum(where=part.live, dtype=np.int64)) for part in parts)
        self.statistics = weighting.Statistics(documents, length / max(documents, 1))

    def df(self, terms: Sequence[str]) -> Ints:
        return self._df([part.segment.columns(terms) for part in self._parts], len(terms))

    def top(self, weights: Mapping[str, float], scheme: str, k: int, scope: Scope) -> Hits:
        terms = list(weights)
        columns = [part.segment.columns(terms) for part in self._parts]
        idf = weighting.idf(scheme, self._df(columns, len(terms)), self.statistics.documents)
        boosts = np.maximum(np.fromiter(weights.values(), float, len(terms)) * idf, _TRACE)
        scores = (self._scores(at, scheme, held[held >= 0], boosts[held >= 0]) for at, held in enumerate(columns))
        return self._best(scores, 0.0, k, scope)

    def nearest(self, vector: Floats, k: int, scope: Scope) -> Hits:
        # A BLAS product sums a row differently by where it lies, and equal vectors would not tie.
        narrow = vector.astype(np.float32)
        scores = (np.einsum("ij,j->i", part.vectors, narrow) for part in self._parts if part.vectors is not None)
        return self._best(scores, -np.inf, k, scope)

    def counts(self, ids: Sequence[str]) -> TermCounts:
        return self._counts(ids)[0]

    def counts_and_df(self, ids: Sequence[str]) -> tuple[TermCounts, Ints]:
        counts, columns = self._counts(ids)
        held = [columns[part] if part in columns else part.segment.columns(counts.terms) for part in self._parts]
        return counts, self._df(held, len(counts.terms))

    def vectors(self, ids: Sequence[str]) -> Floats:
        groups, order = self._locate(ids)
        none = np.empty((0, self.dense_model.dimensions if self.dense_model else 0), np.float32)
        return np.concatenate([none, *(part.vectors[rows] for part, rows in groups if part.vectors is not None)])[order]

    def documents(self, ids: Sequence[str]) -> dict[str, Document]:
        return {
            id: part.segment.document(row) for id in ids for part in self._parts if (row := part.row(id)) is not None
        }

    def ids(self, scope: Scope) -> list[str]:
        return sorted(part.segment.ids[row] for part, row in self._passing(scope))

    def count(self, scope: Scope, terms: Collection[str] | None) -> int:
        masks = (part.passing(scope) & (terms is None or holding(part.segment, terms)) for part in self._parts)
        return sum(int(np.count_nonzero(mask)) for mask in masks)

    def scan(self, scope: Scope) -> Iterator[Document]:
        return (part.segment.document(row) for part, row in self._passing(scope))

    def values(self, key: str, limit: int, scope: Scope) -> dict[str, int]:
        tally: Counter[str] = Counter()
        for part in self._parts:
            facet = part.segment.facet(key)
            counts = np.bincount(facet.numbers[part.passing(scope)[facet.rows]], minlength=len(facet.values))
            tally.update(dict(zip(facet.values, counts.tolist(), strict=True)))
        return dict(sorted((+tally).items(), key=lambda item: (-item[1], item[0]))[:limit])

    def sources(self, ids: Sequence[str]) -> dict[str, str]:
        """The source of each of the documents that exist."""
        return {
            id: part.segment.sources[row] for part in self._parts for id in ids if (row := part.row(id)) is not None
        }

    def ids_from(self, prefix: str) -> dict[str, str]:
        """The ids and sources of the documents whose source starts so. No prefix means no source."""
        found = ((part.segment.ids[row], part.segment.sources[row]) for part, row in self._passing(Scope()))
        return {id: source for id, source in found if (source.startswith(prefix) if prefix else not source)}

    def check(self) -> None:
        """Raise if any byte of any file is damaged."""
        for part in self._parts:
            part.check()

    def _counts(self, ids: Sequence[str]) -> tuple[TermCounts, dict[Part, Ints]]:
        """The counts and, if they all come from one part, their terms' columns in it."""
        groups, order = self._locate(ids)
        if len(groups) == 1:
            ((part, rows),) = groups
            counts, used = part.segment.counts.take_with_columns(rows)
            columns = {part: used}
        else:
            counts = TermCounts.stack([part.segment.counts.take(rows) for part, rows in groups]).take(order)
            columns = {}
        return replace(counts, tf=counts.tf.astype(np.int32)), columns

    def _df(self, columns: Sequence[Ints], size: int) -> Ints:
        if len(columns) == 1:
            return self._parts[0].df[columns[0]]
        df = np.zeros(size, np.int64)
        for part, held in zip(self._parts, columns, strict=True):
            df += part.df[held]
        return df

    def _scores(self, at: int, scheme: str, columns: Ints, boosts: Floats) -> Floats:
        segment = self._parts[at].segment

        def bm25(tf: Ints, rows: Ints) -> Floats:
            return weighting.bm25_saturation(tf, segment.lengths.take(rows), self.statistics.average_length)

        def ltc(tf: Ints, rows: Ints) -> Floats:
            weights = segment.log_tf(tf)
            weights /= self._norms[at].take(rows)
            return weights

        return segment.postings.score(columns, boosts, bm25 if scheme == "bm25" else ltc, self.revision)

    @lazy
    def _norms(self) -> list[Floats]:
        df = {part: part.df[:-1].copy() for part in self._parts}
        for small, large in combinations(sorted(self._parts, key=lambda part: len(part.df)), 2):
            columns = large.segment.columns(small.segment.terms)
            shared = np.flatnonzero(columns >= 0)
            df[small] += large.df[columns]
            df[large][columns[shared]] += small.df[shared]
        return [live_norms(part.segment, df[part], self.statistics.documents) for part in self._parts]

    def _best(self, scores: Iterable[Floats], floor: float, k: int, scope: Scope) -> Hits:
        """The top k of the rows that score above the floor, from one array of scores a part."""
        places: dict[str, tuple[Part, int]] = {}
        found: list[Floats] = [np.empty(0)]
        for part, part_scores in zip(self._parts, scores, strict=True):
            part.strike(part_scores, scope, floor)
            rows = weighting.contenders(part_scores, k, above=floor)
            ids = part.segment.ids
            places.update({ids[row]: (part, row) for row in rows.tolist()})
            found.append(part_scores[rows])

        def load(ids: Sequence[str]) -> dict[str, Document]:
            return {id: places[id][0].segment.document(places[id][1]) for id in ids}

        return Hits.deferred(*weighting.best(list(places), np.concatenate(found), k), load)

    def _passing(self, scope: Scope) -> Iterator[tuple[Part, int]]:
        return ((part, row) for part in self._parts for row in np.flatnonzero(part.passing(scope)).tolist())

    def _locate(self, ids: Sequence[str]) -> tuple[list[tuple[Part, Ints]], Ints]:
        """The ids' rows by part, and the order that puts those rows back as the ids were."""
        groups: list[tuple[Part, Ints]] = []
        positions = [np.empty(0, np.intp)]
        for part in self._parts:
            rows = np.array([part.segment.row_of.get(id, -1) for id in ids], np.intp)
            if len(here := np.flatnonzero((rows >= 0) & part.live[rows])):
                groups.append((part, rows[here]))
                positions.append(here)
        located = np.concatenate(positions)
        if len(located) < len(ids):
            missing = ids[int(np.setdiff1d(np.arange(len(ids)), located)[0])]
            raise UnknownDocumentError(f"the index has no document with the id {missing!r}.")
        return groups, np.argsort(located)
