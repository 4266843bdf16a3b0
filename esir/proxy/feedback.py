"""From one clause to the plain DSL that stands for it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from esir.backends.cluster.attached import Choice, queries
from esir.backends.cluster.attached.layout import FieldLayout
from esir.corpus import Corpus
from esir.corpus.own_queries import lifting
from esir.errors import UnknownDocumentError
from esir.proxy.callers import Attached
from esir.proxy.clause import Clause, Item
from esir.records import Document, Judgments, Query, Scope
from esir.records.dsl import Dsl
from esir.strategies.similar import Found, Similar

Attach = Callable[[str, Choice], Attached]

_USUAL_TERMS = 25  # how many `more_like_this` searches for by default, each with the weight 1
_LIFTED = 1.5  # about how many times higher re-ranking leaves the best scores


@dataclass(frozen=True, slots=True)
class Rewritten:
    """Plain DSL, and the examples that had no part in it."""

    dsl: dict[str, Any]
    missing: tuple[str, ...]


def rewritten(clause: Clause, index: str, filters: Sequence[Dsl], attach: Attach) -> Rewritten:
    """A query for the examples' terms that lifts the best documents, as `similar` would rank them.

    `filters` are those around the clause. They only steer the re-ranking towards documents that can be hits.
    """
    choice = Choice(clause.fields, source_fields=(), analyzer=clause.analyzer, strict=clause.fail_on_unsupported_field)
    attached = attach(index, choice)
    weights: dict[str | Document, float] = {}
    elsewhere = []
    for item in (*clause.like, *clause.unlike):
        if (example := _example(item, attached.backend.layout, choice, attach)) is None:
            elsewhere.append(str(item.id))
        else:
            weights[example] = item.weight
    if elsewhere and max(weights.values(), default=0) <= 0:
        raise UnknownDocumentError(f"there is no document with the id {elsewhere[0]!r}.")
    ids = {id: weight for id, weight in weights.items() if isinstance(id, str)}
    judgments = Judgments({id: weight > 0 for id, weight in ids.items()}, weights={id: abs(ids[id]) for id in ids})
    unwanted = (*clause.unlike, *(() if clause.include else clause.like))
    left_out = sorted({item.id for item in unwanted if item.id and _is_here(item, attached.backend.layout)})

    def find(corpus: Corpus) -> Found:
        places = attached.backend.layout.places
        strategy = Similar(
            pasted={it: weight for it, weight in weights.items() if isinstance(it, Document)},
            terms=clause.max_query_terms,
            admits=(lambda term, tf, df: clause.admits(places(term)[0], tf, df)) if clause.limits_terms else None,
            weighted=clause.boost_terms != 0,
        )
        return strategy.find(corpus.without(left_out), Query({}, "bm25"), judgments, 1)

    scope = Scope.matching({"bool": {"filter": list(filters)}}) if filters else Scope()
    found = attached.live.read_by_example(scope, find)
    dsl = _dsl(attached.backend.layout, found, clause.minimum_should_match)
    dsl["bool"]["boost"] = clause.boost * _scale(found.terms, clause) / _LIFTED
    if left_out:
        dsl["bool"]["must_not"] = {"ids": {"values": left_out}}
    if clause._name is not None:
        dsl["bool"]["_name"] = clause._name
    return Rewritten(dsl, (*elsewhere, *found.hits.missing))


def _is_here(item: Item, layout: FieldLayout) -> bool:
    return item.index in (None, *layout.name.split(","), *layout.indexes)


def _example(item: Item, layout: FieldLayout, choice: Choice, attach: Attach) -> str | Document | None:
    """An id in the index that is searched, or a document to paste in. None if another index lacks it."""
    if item.text is not None:
        return Document("text", item.text)
    if item.id is not None and item.fields is None and _is_here(item, layout):
        return item.id
    other = attach(item.index or layout.name, replace(choice, text_fields=item.fields or choice.text_fields))
    if item.id is None:
        return other.backend.layout.document({"_id": "doc", "_source": item.source})
    return other.live.now(Scope()).documents([item.id]).get(item.id)


def _dsl(layout: FieldLayout, found: Found, minimum_should_match: str | int) -> dict[str, Any]:
    """One clause a term, however many fields it is looked for in, so that `minimum_should_match` counts terms."""
    strongest = Query(found.terms).strongest(queries.CLAUSES // 2 // len(layout.fields) or 1)
    each = [queries.weighted(queries.clauses(layout, {term: weight})) for term, weight in strongest]
    should = [it["bool"]["should"][0] if len(it["bool"]["should"]) == 1 else it for it in each]
    if not should:
        return {"bool": {"must": {"match_none": {}}}}
    if minimum_should_match in (0, 1) and len(strongest) == len(found.terms):
        # Every lifted document holds a term, and the engine scores one flat list a third faster.
        return {"bool": {"should": [*should, *lifting(found.lifts)]}}
    terms = {"bool": {"should": should, "minimum_should_match": minimum_should_match}}
    return {"bool": {"must": terms, "should": lifting(found.lifts)}}


def _scale(terms: Mapping[str, float], clause: Clause) -> float:
    """What gives the terms the weight that they have in `more_like_this`, so that a `boost` keeps its meaning."""
    if not terms:
        return 1.0
    if clause.boost_terms:
        return clause.boost_terms / max(terms.values())
    return min(len(terms), clause.max_query_terms or _USUAL_TERMS) / sum(terms.values())
