"""Searching one revision of an embedded index."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import chain, combinations
from typing import cast

import numpy as np

from esir import weighting
from esir.backends.embedded.part import Part, rows_with_any
from esir.backends.embedded.scoring import Scorer
from esir.backends.embedded.segment import Segment
from esir.backends.protocol import DenseModel
from esir.errors import UnknownDocumentError
from esir.records import Document, Hits, Query, Scope
from esir.records.counts import Floats, Ints, TermCounts
from esir.threads import lazy

Candidates = tuple[Part, Ints, Floats]
"""Rows of a part that may be among the best, and their scores."""


class EmbeddedSnapshot:
    """The live rows of some segments."""

    def __init__(self, revision: str, parts: Sequence[Part], dense_model: DenseModel | None) -> None:
        self.revision = revision
        self.dense_model = dense_model
        self._parts = parts
        self._scoring: dict[tuple[Part, str], Scorer] = {}
        documents = sum(map(len, parts))
        length = sum(int(part.segment.lengths.sum(where=part.live, dtype=np.int64)) for part in parts)
        self.statistics = weighting.Statistics(documents, length / max(documents, 1))

    def df(self, terms: Sequence[str]) -> Ints:
        return self._df([part.segment.columns(terms) for part in self._parts], len(terms))

    def search(self, query: Query, k: int, scope: Scope) -> Hits:
        return self._best([self._matches(part, query.terms, query.scheme, k, scope) for part in self._parts], k)

    def nearest(self, vector: Floats, k: int, scope: Scope) -> Hits:
        found = []
        for part in self._parts:
            # A BLAS product sums a row differently by where it lies, and equal vectors would not tie.
            scores = np.einsum("ij,j->i", cast(Floats, part.vectors), vector.astype(np.float32))
            part.mask_out(scores, scope, -np.inf)
            rows = weighting.contenders(scores, k)
            found.append((part, rows, scores[rows]))
        return self._best(found, k)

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
        found = {it.id: it for part in self._parts for it in part.segment.documents(part.rows(ids).items())}
        return found if len(self._parts) < 2 else {id: found[id] for id in ids if id in found}

    def ids(self, scope: Scope) -> list[str]:
        return sorted(id for _, rows in self._passing(scope) for id, _ in rows)

    def count(self, scope: Scope, terms: Collection[str] | None) -> int:
        masks = (part.passing(scope) & (terms is None or rows_with_any(part.segment, terms)) for part in self._parts)
        return sum(int(np.count_nonzero(mask)) for mask in masks)

    def scan(self, scope: Scope) -> Iterator[Document]:
        return chain.from_iterable(segment.documents(rows) for segment, rows in self._passing(scope))

    def values(self, key: str, limit: int, scope: Scope) -> dict[str, int]:
        tally: Counter[str] = Counter()
        for part in self._parts:
            facet = part.segment.facet(key)
            counts = np.bincount(facet.numbers[part.passing(scope)[facet.rows]], minlength=len(facet.values))
            tally.update(dict(zip(facet.values, counts.tolist(), strict=True)))
        return dict(sorted((+tally).items(), key=lambda item: (-item[1], item[0]))[:limit])

    def sources(self, ids: Sequence[str]) -> dict[str, str]:
        """The source of each of the documents that exist."""
        return {id: part.segment.sources[row] for part in self._parts for id, row in part.rows(ids).items()}

    def ids_from(self, prefix: str) -> dict[str, str]:
        """The ids and sources of the documents whose source starts so. No prefix means no source."""
        found = ((id, segment.sources[row]) for segment, rows in self._passing(Scope()) for id, row in rows)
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
        return TermCounts(counts.terms, counts.indptr, counts.columns, counts.tf.astype(np.int32)), columns

    def _df(self, columns: Sequence[Ints], size: int) -> Ints:
        if len(columns) == 1:
            return self._parts[0].df[columns[0]]
        df = np.zeros(size, np.int64)
        for part, held in zip(self._parts, columns, strict=True):
            df += part.df[held]
        return df

    def _matches(self, part: Part, weights: Mapping[str, float], scheme: str, k: int, scope: Scope) -> Candidates:
        key = part, "bm25" if scheme == "bm25" else "ltc.lnn"
        if key not in self._scoring:
            self._scoring[key] = Scorer(part.segment, key[1], self._whole_df[part], self.statistics)
        scores, likely = self._scoring[key].scores(weights, k)
        part.mask_out(scores, scope, 0.0)
        rows = weighting.shortlist(scores, k, 0.0, likely)
        return part, rows, scores[rows]

    @lazy
    def _whole_df(self) -> dict[Part, Ints]:
        """For each part, the df of its terms in the whole index."""
        df = {part: part.df[:-1].copy() for part in self._parts}
        for small, large in combinations(sorted(self._parts, key=lambda part: len(part.df)), 2):
            columns = large.segment.columns(small.segment.terms)
            shared = np.flatnonzero(columns >= 0)
            df[small] += large.df[columns]
            df[large][columns[shared]] += small.df[shared]
        return df

    def _best(self, found: Sequence[Candidates], k: int) -> Hits:
        """The top k of all parts."""
        ids, places = [], []
        for part, rows, _ in found:
            ids += (held := part.segment.ids_at(listed := rows.tolist()))
            places.append((part.segment, dict(zip(held, listed, strict=True))))

        def load(wanted: Sequence[str]) -> dict[str, Document]:
            return {
                document.id: document
                for segment, rows in places
                for document in segment.documents([(id, rows[id]) for id in wanted if id in rows])
            }

        scores = found[0][2] if len(found) == 1 else np.concatenate([np.empty(0), *(it[2] for it in found)])
        return Hits.deferred(*weighting.best(ids, scores, k), load)

    def _passing(self, scope: Scope) -> Iterator[tuple[Segment, Iterator[tuple[str, int]]]]:
        """Each segment, with the ids and rows of its documents in scope."""
        for part in self._parts:
            rows = np.flatnonzero(part.passing(scope)).tolist()
            yield part.segment, zip(part.segment.ids_at(rows), rows, strict=True)

    def _locate(self, ids: Sequence[str]) -> tuple[list[tuple[Part, list[int]]], list[int]]:
        """The ids' rows by part, and the order that puts those rows back as the ids were."""
        groups: list[tuple[Part, list[int]]] = []
        positions: list[int] = []
        for part in self._parts:
            if rows := {at: row for at, row in enumerate(map(part.row, ids)) if row is not None}:
                groups.append((part, list(rows.values())))
                positions += rows
        if len(positions) < len(ids):
            missing = ids[min(set(range(len(ids))).difference(positions))]
            raise UnknownDocumentError(f"the index has no document with the id {missing!r}.")
        return groups, sorted(range(len(ids)), key=positions.__getitem__)
