"""The two requests that find what is like some examples: one for their terms, and one search."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from esir import weighting
from esir.backends.cluster.attached import queries
from esir.backends.cluster.attached.layout import Layout
from esir.backends.cluster.attached.lookup import Lookup
from esir.backends.cluster.attached.queries import Json
from esir.backends.cluster.attached.sketches import Sketcher
from esir.backends.cluster.attached.target import WHOLE_STATISTICS, Target
from esir.backends.cluster.attached.vectors import BARE, Place
from esir.records import Document, Hits, Scope
from esir.records.counts import Counted, TermCounts
from esir.records.dsl import Dsl

_MOST_GUESSES = 64
_WITH_DOCUMENTS = 200  # up to this k, documents come with the hits
# Copies of a shard hold different deleted documents, so always ask the same one.
_STATISTICS = BARE | {"term_statistics": True, "field_statistics": True, "preference": "esir"}


class ExampleFinder:
    """Keeps nothing that a write makes wrong, so it needs no check for changes."""

    def __init__(self, target: Target, layout: Layout) -> None:
        self._target, self._layout = target, layout
        self._prefixes = {text.field.name: group.prefix for group in layout.groups for text in group.fields}
        self._sketcher: Sketcher | None = None
        self._most_documents = self._sampled_at = 0

    def counted(self, examples: Sequence[str | Document]) -> Counted:
        """One row an example, empty if it is not found. As in `more_like_this`, the statistics are of its shard."""
        layout, ids = self._layout, [example for example in examples if isinstance(example, str)]
        lookup = Lookup(self._target, layout)
        if not all(text.has_vectors for text in layout.fields):
            return self._read(_swapped(examples, lookup.documents(ids)))
        if not layout.needs_routing and len(ids) * len(layout.indexes) <= _MOST_GUESSES:
            counted = self._read(examples)
            sizes = np.diff(counted.counts.indptr)
            # Otherwise one may have routing of its own, which only a search can tell.
            if all(size or isinstance(example, Document) for example, size in zip(examples, sizes, strict=True)):
                return counted
        return self._read(_swapped(examples, {hit["_id"]: Place.of(hit) for hit in lookup.by_id(ids, {})}))

    def words_dsl(self, terms: Mapping[str, float], text: str, weight: float) -> Json:
        """A query for some terms, and for typed words that each have this weight."""
        typed = queries.typed_clauses(self._layout, text, weight) if text.strip() else []
        return queries.weighted(typed + queries.clauses(self._layout, terms)[: queries.CLAUSES // 2])

    def run_beside(
        self, dsl: Dsl, k: int, scope: Scope, ids: Sequence[str], visible: Scope
    ) -> tuple[Hits, dict[str, Document]]:
        """The query's k best in scope and, from the same request, those of the documents that are `visible`."""
        self._layout.check_window(k)
        lookup = Lookup(self._target, self._layout)
        options = lookup.with_source | ({} if k <= _WITH_DOCUMENTS else {"_source": False})
        search = {"query": lookup.within(dsl, scope), "size": k, "track_total_hits": False, **options}
        bodies = [search, *lookup.searches_by_id(ids, lookup.with_source, visible)]
        answers = self._target.searches(bodies, search_type=WHOLE_STATISTICS)
        hits, *others = (list(lookup.noted(answer["hits"]["hits"])) for answer in answers)
        brought = self._documents(hits)
        ranked = weighting.best([hit["_id"] for hit in hits], np.array([hit["_score"] for hit in hits]), k)
        load = (lambda _: brought) if k <= _WITH_DOCUMENTS else lookup.documents
        return Hits.deferred(*ranked, load, exact=False), self._documents([hit for some in others for hit in some])

    def sketches(self, documents: Sequence[Document]) -> Counted:
        """Rough counts of these documents, good for comparing them with each other."""
        sketcher = self._sketcher
        if sketcher is None or self._most_documents > 2 * self._sampled_at:  # the index has doubled
            sketcher = self._sketcher = Sketcher(self._target, self._layout)
            self._sampled_at = self._most_documents
        return sketcher.counted(documents)

    def _documents(self, hits: Sequence[Any]) -> dict[str, Document]:
        return {hit["_id"]: self._layout.document(hit) for hit in hits}

    def _read(self, examples: Sequence[str | Place | Document | None]) -> Counted:
        parts = [(row, part) for row, example in enumerate(examples) for part in self._parts(example)]
        asked, fields = [part for _, part in parts], list(self._prefixes)
        answers = self._target.term_vectors(asked[0]["_index"], asked, fields=fields, **_STATISTICS) if asked else []
        rows: list[Counter[str]] = [Counter() for _ in examples]
        df: dict[str, int] = {}
        documents = 1
        for (row, _), vectors in zip(parts, answers, strict=True):
            for name in vectors.keys() & self._prefixes.keys():
                documents = max(documents, vectors[name].get("field_statistics", {}).get("doc_count", 0))
                terms = {self._prefixes[name] + token: about for token, about in vectors[name]["terms"].items()}
                rows[row].update({term: about["term_freq"] for term, about in terms.items()})
                df |= {term: max(about.get("doc_freq", 0), df.get(term, 0)) for term, about in terms.items()}
        self._most_documents = max(self._most_documents, documents)
        counts = TermCounts.from_rows(rows)
        return Counted(counts, np.fromiter(map(df.__getitem__, counts.terms), np.int64, len(df)), documents)

    def _parts(self, example: str | Place | Document | None) -> list[Json]:
        """What to ask `_mtermvectors`. An id alone is looked for in every index."""
        layout = self._layout
        if example is None:
            return []
        if isinstance(example, str):
            return [{"_index": layout.address(index), "_id": example} for index in layout.indexes]
        if isinstance(example, Place):
            return [{"_index": layout.address(example.home), "_id": example.id, **layout.routed(example.routing)}]
        index = layout.fields[-1].index
        source = {
            text.field.source: example.metadata.get(text.field.source, []) if text.is_tag else example.content
            for text in layout.fields
            if layout.maps(index, text)
        }
        part = {"_index": layout.address(index), **layout.made_up_document(index, source, "0")}
        if layout.pasted_analyzer:
            part["per_field_analyzer"] = dict.fromkeys(self._prefixes, layout.pasted_analyzer)
        return [part]


def _swapped(
    examples: Sequence[str | Document], found: Mapping[str, Place | Document]
) -> list[Place | Document | None]:
    return [found.get(example) if isinstance(example, str) else example for example in examples]
