"""A scope as the engine's filters on an attached index's own fields."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from more_itertools import chunked

from esir.backends.cluster.attached.layout import FieldLayout
from esir.backends.cluster.attached.mapping import Field
from esir.backends.cluster.attached.queries import holding
from esir.backends.cluster.attached.target import Target
from esir.backends.cluster.responses import Json
from esir.errors import UnsupportedError
from esir.records import Condition, Scope
from esir.records.dsl import Dsl
from esir.records.scope import is_date, is_number

_VALUES = 60_000  # in one `terms` query, and in one aggregation
_TEXTS = {"keyword", "constant_keyword", "wildcard"}
_DATE_UNITS = {4: "y", 7: "M", 10: "d"}


class _Test(NamedTuple):
    paths: Sequence[str]
    """The nested objects that hold the field, outermost first."""
    query: Json
    negated: bool


def within(query: Dsl, scope: Scope, target: Target, layout: FieldLayout) -> Json:
    """The query's matches and scores among the documents in scope."""
    if not scope:
        return dict(query)
    fields = [layout.exact_field(condition.key) for condition in scope.conditions]
    tests = [
        _Test(layout.nested_paths(field), _admitting(condition, field, target), condition.negated)
        for condition, field in zip(scope.conditions, fields, strict=True)
    ]
    parts = _together(tests)
    parts["filter"] += [*scope.clauses, *(holding(layout, [term]) for term in sorted(scope.required))]
    if scope.any_of is not None:
        parts["filter"].append(holding(layout, sorted(scope.any_of)))
    if scope.among is not None:
        parts["filter"].append({"bool": {"should": by_ids(scope.among) or [{"match_none": {}}]}})
    parts["must_not"] += by_ids(scope.excluded) + (
        [holding(layout, sorted(scope.forbidden))] if scope.forbidden else []
    )
    return {"bool": {"must": query, **{name: clauses for name, clauses in parts.items() if clauses}}}


def by_ids(ids: Collection[str]) -> list[Json]:
    """Queries that together match these documents. The engine refuses an empty id, which no document has."""
    return [{"ids": {"values": some}} for some in chunked(sorted(filter(None, ids)), _VALUES)]


def commonest_values(target: Target, field: Field, size: int, query: Json) -> Any:
    """A `terms` aggregation over the query's matches. Within a nested object, `parents` counts whole documents."""
    aggregation: Json = {"terms": {"field": field.name, "size": size, "shard_size": size + 1000}}
    if field.nested:
        aggregation["aggs"] = {"parents": {"reverse_nested": {}}}
        aggregation = {"nested": {"path": field.nested}, "aggs": {"values": aggregation}}
    found = target.search({"size": 0, "query": query, "aggs": {"values": aggregation}})["aggregations"]["values"]
    return found.get("values", found)


def _together(tests: Sequence[_Test]) -> dict[str, list[Json]]:
    """The tests on one nested path must pass in one object. Negations by themselves must pass in every object."""
    parts: dict[str, list[Json]] = {"filter": [], "must_not": []}
    inner = defaultdict(list)
    for test in tests:
        if test.paths:
            inner[test.paths[0]].append(test._replace(paths=test.paths[1:]))
        else:
            parts["must_not" if test.negated else "filter"].append(test.query)
    for path, inside in inner.items():
        if all(test.negated for test in inside):
            parts["must_not"] += [_nested(path, [test._replace(negated=False)]) for test in inside]
        else:
            parts["filter"].append(_nested(path, inside))
    return parts


def _nested(path: str, tests: Sequence[_Test]) -> Json:
    return {"nested": {"path": path, "query": {"bool": _together(tests)}, "ignore_unmapped": True}}


def _admitting(condition: Condition, field: Field, target: Target) -> Json:
    if condition.values is not None:
        longest = field.options.get("ignore_above")
        if longest is not None and any(len(value) > longest for value in condition.values):
            raise UnsupportedError(
                f"{field.name!r} ignores values of over {longest:,} characters, so it cannot match one."
            )
        return {"terms": {field.name: list(condition.values)}}
    if field.type in _TEXTS and any(is_number(bound) for _, bound in condition.bounds):
        # The engine would compare the digits as text, and put 10 before 9.
        return {"terms": {field.name: condition.admitted(_all_values(field, target))}}
    bounds = {name: _bound(name, bound, field) for name, bound in condition.bounds}
    if field.type.startswith("date") and all(is_date(bound) for _, bound in condition.bounds):
        bounds["format"] = "strict_date_optional_time"
    return {"range": {field.name: bounds}}


def _bound(comparison: str, bound: str, field: Field) -> str:
    """A date stands for the whole of its year, month or day."""
    if not is_date(bound):
        return bound
    if field.type.startswith("date"):
        return f"{bound}||/{_DATE_UNITS[len(bound)]}" if len(bound) in _DATE_UNITS else bound.replace(" ", "T")
    return f"{bound}\uffff" if field.type in _TEXTS and comparison in ("gt", "lte") else bound


def _all_values(field: Field, target: Target) -> list[str]:
    found = commonest_values(target, field, _VALUES, {"match_all": {}})
    if found["sum_other_doc_count"]:
        raise UnsupportedError(
            f"{field.name!r} holds over {_VALUES:,} values as text, too many to compare as numbers. Map it as a number."
        )
    return [bucket["key"] for bucket in found["buckets"]]
