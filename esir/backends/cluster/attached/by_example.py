"""The two requests that find what is like some examples: one for their terms, and one search."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any
from zlib import crc32

import numpy as np
import orjson
from more_itertools import partition

from esir.backends.cluster.attached import queries
from esir.backends.cluster.attached.conditions import by_ids
from esir.backends.cluster.attached.layout import FieldLayout
from esir.backends.cluster.attached.lookup import Lookup, distinct
from esir.backends.cluster.attached.sketches import Sketcher
from esir.backends.cluster.attached.target import WHOLE_STATISTICS, Target
from esir.backends.cluster.attached.vectors import WITH_STATISTICS, Place
from esir.backends.cluster.responses import Json
from esir.records import Document, Hits, Scope
from esir.records.counts import Counted, TermCounts
from esir.records.dsl import Dsl

_ABOVE_ANY_SCORE = 1e30
_MOST_GUESSES = 64
_LONGEST_TAG = 256
_WITH_DOCUMENTS = 200  # up to this k, documents come with the hits


class AttachedExampleFinder:
    """It caches nothing that a write makes wrong, so it needs no check for changes."""

    def __init__(self, target: Target, layout: FieldLayout) -> None:
        self._target, self._layout = target, layout
        self._scoring = {} if layout.choice.shard_statistics else {"search_type": WHOLE_STATISTICS}
        self._routed = layout.needs_routing
        self._sketcher: Sketcher | None = None
        self._most_documents = self._sampled_at = 0

    def counted(self, examples: Sequence[str | Document], *, guess: bool) -> tuple[Counted, set[str]]:
        """One row an example, and the ids that were not found. As in `more_like_this`, statistics are a shard's.

        With `guess`, an id is read from its default shard. That saves a search, and misses one with custom routing.
        """
        layout, ids = self._layout, [example for example in examples if isinstance(example, str)]
        self._routed |= not guess
        lookup = Lookup(self._target, layout)
        found: Mapping[str, str | Place | Document] = {id: id for id in ids if id}
        if not all(text.has_vectors for text in layout.fields):
            found = lookup.documents(ids)
        elif self._routed or len(ids) * len(layout.indexes) > _MOST_GUESSES:
            found = {hit["_id"]: Place.of(hit) for hit in lookup.by_id(ids, {})}
        counted, read = self._read([found.get(it) if isinstance(it, str) else it for it in examples])
        return counted, set(ids).difference(examples[row] for row in read)

    def words_dsl(self, terms: Mapping[str, float], text: str, weight: float) -> Json:
        """A query for some terms, and for typed words that each have this weight."""
        typed = queries.typed_clauses(self._layout, text, weight) if text.strip() else []
        return queries.weighted(typed + queries.clauses(self._layout, terms)[: queries.CLAUSES // 2])

    def run_beside(
        self, dsl: Dsl, k: int, scope: Scope, ids: Sequence[str], visible: Scope
    ) -> tuple[Hits, dict[str, Document]]:
        """The query's k best in scope and, from the same request, those of the documents that are `visible`."""
        self._layout.check_window(k)
        lookup, source = Lookup(self._target, self._layout), k <= _WITH_DOCUMENTS and self._layout.source
        options = {"track_total_hits": False, "_source": source}
        # Each copy of a shard breaks ties in its own way, so the pages of one query all go to the same copy.
        params = {"preference": str(crc32(orjson.dumps(dsl))), **self._scoring}
        if (
            not visible.excluded
            and scope == visible.without(ids)
            and k + len(ids) <= min(_WITH_DOCUMENTS, self._layout.window)
        ):
            # One search that puts the examples on top is a tenth quicker than two. Under a filter it is slower.
            on_top = [{"constant_score": {"filter": it, "boost": _ABOVE_ANY_SCORE}} for it in by_ids(ids)]
            query = lookup.within({"bool": {"should": [dsl, *on_top]}}, visible)
            answer = self._target.search({"query": query, "size": k + len(ids), **options}, **params)
            hits, examples = map(list, partition(lambda hit: hit["_id"] in ids, distinct(answer["hits"]["hits"])))
        else:
            search = {"query": lookup.within(dsl, scope), "size": k, **options}
            answers = self._target.searches(
                [search, *lookup.searches_by_id(ids, lookup.with_source, visible)], **params
            )
            hits, *others = (list(distinct(answer["hits"]["hits"])) for answer in answers)
            examples = [hit for some in others for hit in some]
        brought = self._documents(hits[:k])
        ranked = [hit["_id"] for hit in hits[:k]], [hit["_score"] for hit in hits[:k]]
        load = (lambda _: brought) if k <= _WITH_DOCUMENTS else lookup.documents
        return Hits.deferred(*ranked, load, exact=False), self._documents(examples)

    def sketches(self, documents: Sequence[Document]) -> Counted:
        """Rough counts of these documents, good for comparing them with each other."""
        sketcher = self._sketcher
        if sketcher is None or self._most_documents > 2 * self._sampled_at:  # the index has doubled
            sketcher = self._sketcher = Sketcher(self._target, self._layout)
            self._sampled_at = self._most_documents
        return sketcher.counted(documents)

    def _documents(self, hits: Sequence[Any]) -> dict[str, Document]:
        return {hit["_id"]: self._layout.document(hit) for hit in hits}

    def _read(self, examples: Sequence[str | Place | Document | None]) -> tuple[Counted, set[int]]:
        """The counts, and the rows that the engine had a document for."""
        parts = [(row, part) for row, example in enumerate(examples) for part in self._parts(example)]
        asked, fields = [part for _, part in parts], list(self._layout.prefixes)
        index = asked[0]["_index"] if asked else ""
        answers = self._target.term_vectors(index, asked, fields=fields, **WITH_STATISTICS)
        rows: list[Counter[str]] = [Counter() for _ in examples]
        df: dict[str, int] = {}
        documents = 1
        found = [(row, vectors) for (row, _), vectors in zip(parts, answers, strict=True) if vectors is not None]
        for row, vectors in found:
            for name in vectors.keys() & self._layout.prefixes.keys():
                documents = max(documents, vectors[name].get("field_statistics", {}).get("doc_count", 0))
                terms = {self._layout.prefixes[name] + token: about for token, about in vectors[name]["terms"].items()}
                rows[row].update({term: about["term_freq"] for term, about in terms.items()})
                df |= {term: max(about.get("doc_freq", 0), df.get(term, 0)) for term, about in terms.items()}
        self._most_documents = max(self._most_documents, documents)
        counts = TermCounts.from_rows(rows)
        frequencies = np.fromiter(map(df.__getitem__, counts.terms), np.int64, len(df))
        return Counted(counts, frequencies, documents), {row for row, _ in found}

    def _parts(self, example: str | Place | Document | None) -> list[Json]:
        """What to ask `_mtermvectors`. An id alone is looked for in every index."""
        layout = self._layout
        if example is None:
            return []
        if isinstance(example, str):
            return [{"_index": layout.address(index), "_id": example} for index in layout.indexes]
        if isinstance(example, Place):
            return [{"_index": layout.address(example.index_name), "_id": example.id, **layout.routed(example.routing)}]
        index, as_tag = layout.fields[-1].index, example.content if len(example.content) <= _LONGEST_TAG else []
        source = {
            text.field.source: example.metadata.get(text.field.source, as_tag) if text.is_tag else example.content
            for text in layout.fields
            if layout.maps(index, text)
        }
        part = {"_index": layout.address(index), **layout.artificial_document(index, source, "0")}
        if layout.choice.analyzer:
            part["per_field_analyzer"] = dict.fromkeys(layout.prefixes, layout.choice.analyzer)
        return [part]
