"""The query DSL for an attached index's own fields."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from more_itertools import chunked

from esir.backends.cluster.attached.layout import Layout, TextField
from esir.backends.cluster.attached.mapping import Field
from esir.errors import UnsupportedError
from esir.records import Scope

Dsl = dict[str, Any]
Clause = tuple[TextField, str, float]
"""A field, a token and a boost."""

CLAUSES = 1_000  # a query holds 1,024, and filters need a few
_VALUES = 65_536  # in one `terms` query


def clauses(layout: Layout, weights: Mapping[str, float]) -> list[Clause]:
    """One clause for each term in each of its fields, heaviest term first."""
    found = []
    for term, weight in sorted(weights.items(), key=lambda item: (-item[1], item[0])):
        token, fields = layout.places(term)
        found += [(text, token, weight * text.boost) for text in fields]
    return found


def weighted(some: Iterable[Clause]) -> Dsl:
    """A query whose score is the sum of the clauses' boosted BM25 scores."""
    leaves = [
        (text.field, {"term": {text.field.name: {"value": token, "boost": boost}}}) for text, token, boost in some
    ]
    # A bool with no clause would match everything.
    return {"bool": {"should": _by_path(leaves) or [{"match_none": {}}], "minimum_should_match": 1}}


def holding(layout: Layout, terms: Sequence[str]) -> Dsl:
    """The documents that hold one of the terms."""
    tokens: dict[str, tuple[Field, list[str]]] = {}
    for term in terms:
        token, fields = layout.places(term)
        for text in fields:
            tokens.setdefault(text.field.name, (text.field, []))[1].append(token)
    either = _by_path(
        (field, {"term": {name: held[0]}} if len(held) == 1 else {"terms": {name: held}})
        for name, (field, held) in tokens.items()
    )
    return either[0] if len(either) == 1 else {"bool": {"should": either}}


def narrowed(query: Dsl, layout: Layout, scope: Scope) -> Dsl:
    """A bool query with a filter added, and without some documents."""
    parts = dict(query["bool"])
    if scope.conditions:
        parts["filter"] = [_one_of(layout.exact_field(it.key), it.values or ()) for it in scope.conditions]
    if scope.excluded:
        parts["must_not"] = [{"ids": {"values": chunk}} for chunk in chunked(scope.excluded, _VALUES)]
    return {"bool": parts}


def passing(layout: Layout, scope: Scope) -> Dsl:
    """All documents that pass a filter."""
    return narrowed({"bool": {}}, layout, scope)


def _one_of(field: Field, values: Sequence[str]) -> Dsl:
    longest = field.options.get("ignore_above")
    if longest is not None and any(len(value) > longest for value in values):
        raise UnsupportedError(f"{field.name!r} ignores values of over {longest:,} characters, so it cannot match one.")
    return field.reach({"terms": {field.name: list(values)}})


def _by_path(leaves: Iterable[tuple[Field, Dsl]]) -> list[Dsl]:
    """Queries on fields as queries on documents, with one `nested` query for each nested object."""
    direct: list[Dsl] = []
    inner: dict[str, list[Dsl]] = defaultdict(list)
    for field, leaf in leaves:
        if field.nested is None:
            direct.append(leaf)
            continue
        if field.nested not in inner:
            direct.append(field.reach({"bool": {"should": inner[field.nested]}}))
        inner[field.nested].append(leaf)
    return direct
