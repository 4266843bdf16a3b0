"""The query DSL that esir sends. Its scopes come from `Scopes.native`, and so hold no ranges."""

from collections.abc import Collection, Sequence

from more_itertools import chunked

from esir import limits
from esir.backends.cluster import fields
from esir.backends.cluster.responses import Json
from esir.records import Scope
from esir.records.counts import Floats

DOCUMENTS: Json = {"exists": {"field": fields.ID}}
"""Leaves out tombstones, esir's two marker records, and whatever another program has put into the index."""

BY_SCORE = [{"_score": "desc"}, {fields.ID: "desc"}]
"""The order of `weighting.best`."""

_LEAST_CANDIDATES = 200
_MOST_VALUES = 65_536  # in one `terms` query


def any_of(field: str, values: Collection[str]) -> Json:
    """Matches the records that have one of the values, however many those are."""
    if len(values) <= _MOST_VALUES:
        return {"terms": {field: list(values)}}
    return {"bool": {"should": [{"terms": {field: part}} for part in chunked(values, _MOST_VALUES)]}}


def holding_any(terms: Collection[str]) -> Json:
    """Matches the documents that hold one of the terms."""
    return any_of("terms", list(map(fields.token, terms)))


def passing(scope: Scope) -> Json:
    """Matches the documents that pass the filter and are not excluded."""
    clauses = _restrictions(scope)
    return {"bool": clauses | {"filter": [DOCUMENTS, *clauses.get("filter", ())]}} if clauses else DOCUMENTS


def generation(name: str) -> Json:
    """Matches the documents that were weighted together under this name."""
    return {"term": {"esir.generation": name}}


def documents_but(query: Json) -> Json:
    """Matches the documents that the query does not."""
    return {"bool": {"filter": DOCUMENTS, "must_not": query}}


def within(query: Json, restriction: Json) -> Json:
    """The query's matches and scores, among the records that the restriction matches."""
    return {"bool": {"must": query, "filter": restriction}}


def weighted(engine: str, scheme: str, terms: Sequence[str], boosts: Floats, scope: Scope) -> Json:
    """Scores a document by the sum of boost × stored weight over the terms that it holds."""
    if not terms:
        return {"match_none": {}}
    prefix = "esir.bm25" if scheme == "bm25" else "esir.ltc"
    scaled = zip(map(fields.feature, terms), (boosts / fields.WEIGHT_SCALE).tolist(), strict=True)
    should: list[Json]
    if engine == "elasticsearch":
        should = [{"term": {prefix: {"value": name, "boost": boost}}} for name, boost in scaled]
    else:
        linear: Json = {}
        should = [{"rank_feature": {"field": f"{prefix}.{name}", "linear": linear, "boost": b}} for name, b in scaled]
    # Beside a filter, `should` clauses would only add to the score.
    required = {"minimum_should_match": 1} if scope else {}
    return {"bool": {"should": should, **required, **_restrictions(scope)}}


def nearest(engine: str, field: str, vector: Floats, size: int, restriction: Json | None) -> Json:
    """The body of a search for the nearest neighbours in the engine's graph."""
    candidates = min(max(2 * size, _LEAST_CANDIDATES), limits.K)
    only = {"filter": restriction} if restriction else {}
    if engine == "opensearch":
        return {"size": size, "query": {"knn": {field: {"vector": vector.tolist(), "k": candidates, **only}}}}
    # The top-level form is the one that every supported version has. Its hits join those of the query.
    knn = {"field": field, "query_vector": vector.tolist(), "k": size, "num_candidates": candidates, **only}
    return {"size": size, "query": {"match_none": {}}, "knn": knn}


def leaving_out(ids: Collection[str]) -> Json:
    """The part of a search that drops these hits. A `must_not` would break the scoring of many clauses into pieces."""
    return {"post_filter": {"bool": _restrictions(Scope(excluded=frozenset(ids)))}} if ids else {}


def _restrictions(scope: Scope) -> Json:
    wanted = scope.clauses
    unwanted: list[Json] = []
    for condition in scope.conditions:
        tokens = [fields.filter_token(condition.key, value) for value in condition.values or ()]
        (unwanted if condition.negated else wanted).append(any_of(fields.FILTERS, tokens))
    wanted += [{"term": {"terms": fields.token(term)}} for term in scope.required]
    if scope.any_of is not None:
        wanted.append(holding_any(scope.any_of))
    if scope.forbidden:
        unwanted.append(holding_any(scope.forbidden))
    if scope.among is not None:
        wanted.append(any_of(fields.ID, scope.among))
    if scope.excluded:
        unwanted.append(any_of(fields.ID, scope.excluded))
    return {name: clauses for name, clauses in (("filter", wanted), ("must_not", unwanted)) if clauses}
