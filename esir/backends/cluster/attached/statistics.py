"""Document frequencies and lengths of an attached index, the same however it is sharded."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from cachetools import FIFOCache
from more_itertools import chunked

from esir.backends.cluster.attached.analyzer import ServerAnalyzer
from esir.backends.cluster.attached.layout import FieldLayout
from esir.backends.cluster.attached.queries import holding, term_clause, weighted
from esir.backends.cluster.attached.source import flatten, texts
from esir.backends.cluster.attached.target import WHOLE_STATISTICS, Target
from esir.backends.cluster.responses import Json
from esir.records.counts import Ints, TermCounts
from esir.threads import ForkSafeLock

_TERMS_A_SEARCH = 64
_SEARCHES_A_REQUEST = 200
_DOCUMENTS_A_SEARCH = 10_000
_HELD_TERMS = 1_000_000
_USUAL_LENGTH = 100.0


class LiveFrequencies:
    """Counts the live documents that hold each term.

    The engine's own term statistics are not exact: they are per shard and per field, count deleted documents,
    and ignore an alias's filter.
    """

    def __init__(self, target: Target, layout: FieldLayout, known: Mapping[str, int] | None = None) -> None:
        self._target, self._layout = target, layout
        self._known: FIFOCache[str, int] = FIFOCache(_HELD_TERMS)
        self._known.update(known or {})
        self._lock = ForkSafeLock()

    def df(self, terms: Sequence[str]) -> Ints:
        """Each term's df, counted once."""
        with self._lock:
            known = {term: self._known[term] for term in terms if term in self._known}
        if missing := sorted(set(terms).difference(known)):
            known |= self._keep(self._count(missing))
        return np.fromiter(map(known.__getitem__, terms), np.int64, len(terms))

    def count_from(self, everything: TermCounts) -> None:
        """Take the frequencies from the counts of every document, which spares the engine a search for each term."""
        df = np.bincount(everything.columns, minlength=len(everything.terms))
        self._keep(dict(zip(everything.terms, df.tolist(), strict=True)))

    def carried_over(self) -> "LiveFrequencies":
        """For a revision that hardly differs. A term that no document held may be in one now."""
        with self._lock:
            return LiveFrequencies(self._target, self._layout, {term: df for term, df in self._known.items() if df})

    def _keep(self, counted: dict[str, int]) -> dict[str, int]:
        with self._lock:
            self._known.update(counted)
        return counted

    def _count(self, terms: list[str]) -> dict[str, int]:
        """Rare terms are counted many to a search, and common ones each by itself.

        A `filters` aggregation tests every filter on every document, so a search gives up once it meets many
        documents. The terms that brought those are taken out, and the rest try again.
        """
        counted: dict[str, int] = {}
        common: list[str] = []
        while terms:
            batches, terms = list(chunked(terms, _TERMS_A_SEARCH)), []
            for batch, answer in zip(batches, self._ask(map(self._together, batches)), strict=True):
                counts = [bucket["doc_count"] for bucket in answer["aggregations"]["df"]["buckets"]]
                if not answer.get("terminated_early"):
                    counted.update(zip(batch, counts, strict=True))
                    continue
                many = min(_DOCUMENTS_A_SEARCH // _TERMS_A_SEARCH, max(counts))
                for term, count in zip(batch, counts, strict=True):
                    (common if count >= many else terms).append(term)
        alone = ({"size": 0, "track_total_hits": True, "query": holding(self._layout, [term])} for term in common)
        counted.update(zip(common, (answer["hits"]["total"]["value"] for answer in self._ask(alone)), strict=True))
        return counted

    def _together(self, terms: list[str]) -> Json:
        return {
            # Elasticsearch ignores `terminate_after` when no hit is asked for.
            "size": 1,
            "stored_fields": "_none_",
            "track_total_hits": False,
            "terminate_after": _DOCUMENTS_A_SEARCH,
            "query": {"constant_score": {"filter": holding(self._layout, terms)}},
            "aggs": {"df": {"filters": {"filters": [holding(self._layout, [term]) for term in terms]}}},
        }

    def _ask(self, bodies: Iterator[Json]) -> Iterator[Any]:
        for some in chunked(bodies, _SEARCHES_A_REQUEST):
            # We keep the answers, so they need not push others' out of the cluster's cache.
            yield from self._target.searches(some, request_cache=False)


def average_length(target: Target, layout: FieldLayout, analyzer: ServerAnalyzer, documents: int) -> float:
    """The mean number of terms in a document, from the statistics that the engine's BM25 explains itself with."""
    size = min(20, layout.window)
    present = [
        {
            "size": size,
            "_source": text.sources,
            "query": text.field.on_documents({"exists": {"field": text.field.name}}),
        }
        for text in layout.fields
    ]
    matching = []
    for text, answer in zip(layout.fields, target.searches(present), strict=True):
        pieces = [
            piece for hit in answer["hits"]["hits"] for piece in texts(flatten(hit.get("_source", {})), text.sources)
        ]
        analysed = analyzer.analyze(text, [piece[:200] for piece in pieces[:size]])
        found = weighted(term_clause(text, tokens[0].term, 1.0) for tokens in analysed if tokens)
        matching.append({"size": 1, "_source": False, "explain": True, "query": found})
    total = 0.0
    for text, answer in zip(layout.fields, target.searches(matching, search_type=WHOLE_STATISTICS), strict=True):
        for hit in answer["hits"]["hits"]:
            holders = _explained(hit["_explanation"], "N, total number of documents with field")
            # The engine counts deleted and filtered-out documents too, and each nested object as one.
            holders = holders if text.field.nested else min(holders, documents)
            total += holders * _explained(hit["_explanation"], "avgdl, average length of field")
    # An index that scores with something other than BM25 explains neither.
    return total / documents if total and documents else _USUAL_LENGTH


def _explained(explanation: Mapping[str, Any], description: str) -> float:
    """The value of the first step with that description, or 0."""
    if explanation["description"].startswith(description):
        return float(explanation["value"])
    return next(filter(None, (_explained(step, description) for step in explanation.get("details", ()))), 0.0)
