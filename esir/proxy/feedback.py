"""From one clause to the plain DSL that stands for it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from esir.backends.cluster.attached import Choice, queries
from esir.backends.cluster.attached.layout import FieldLayout
from esir.backends.cluster.responses import Json
from esir.corpus import Corpus
from esir.corpus.own_queries import lifting
from esir.errors import UnknownDocumentError
from esir.proxy.callers import Attached
from esir.proxy.clause import Clause, Item
from esir.records import Document, Judgments, Query, Scope
from esir.records.dsl import Dsl
from esir.strategies.similar import Found, Similar

Attach = Callable[[str, Choice], Attached]

_MLT_TERMS = 25  # how many `more_like_this` searches for by default, each with the weight 1
_USUAL_LIFT = 1.5  # about how many times higher re-ranking leaves the best scores


class Page(NamedTuple):
    """All that a search shows of a clause's ranking: its first hits, and perhaps how many documents match."""

    end: int
    has_total: bool


class Rewritten(NamedTuple):
    """Plain DSL, and the examples that had no part in it."""

    dsl: Json
    missing: tuple[str, ...]


def rewritten(clause: Clause, index: str, filters: Sequence[Dsl], page: Page | None, attach: Attach) -> Rewritten:
    """A query that ranks as `similar` does. `filters` are those around the clause, which every hit must pass."""
    choice = Choice(
        clause.fields,
        source_fields=(),
        analyzer=clause.analyzer,
        strict=clause.fail_on_unsupported_field,
        shard_statistics=True,  # as in the caller's own search, so that both give a document the same score
    )
    attached = attach(index, choice)
    weights, missing = _examples(clause, attached.backend.layout, choice, attach)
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
        return strategy.find(corpus.without(left_out), Query({}, "bm25"), judgments, page.end if page else 1)

    scope = Scope.matching({"bool": {"filter": list(filters)}}) if filters else Scope()
    found = attached.live.read_by_example(scope, find)
    query = _ranking(attached.backend.layout, found, clause, page)
    query["boost"] = clause.boost * _mlt_scale(found.query.terms, clause) / _USUAL_LIFT
    if left_out:
        query["must_not"] = {"ids": {"values": left_out}}
    if clause._name is not None:
        query["_name"] = clause._name
    return Rewritten({"bool": query}, (*missing, *found.hits.missing))


def _examples(
    clause: Clause, layout: FieldLayout, choice: Choice, attach: Attach
) -> tuple[dict[str | Document, float], list[str]]:
    """Each example's weight, and the ids that another index lacks."""
    weights: dict[str | Document, float] = {}
    missing = []
    for item in (*clause.like, *clause.unlike):
        if (example := _example(item, layout, choice, attach)) is None:
            missing.append(str(item.id))
        else:
            weights[example] = item.weight
    if missing and max(weights.values(), default=0) <= 0:
        raise UnknownDocumentError(f"there is no document with the id {missing[0]!r}.")
    return weights, missing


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


def _is_here(item: Item, layout: FieldLayout) -> bool:
    return item.index in (None, *layout.name.split(","), *layout.indexes)


def _ranking(layout: FieldLayout, found: Found, clause: Clause, page: Page | None) -> Json:
    """The inside of a `bool` that searches for the terms, and adds to each candidate what re-ranking gave it."""
    terms = found.query.strongest(queries.CLAUSES // 2 // len(layout.fields) or 1)
    if not terms:
        return {"must": {"match_none": {}}}
    matches_as_found = clause.minimum_should_match in (0, 1) and len(terms) == len(found.query.terms)
    # Zero scores tie, and a search of nested text breaks its ties otherwise than the engine does.
    ordered_as_found = clause.boost * min(found.hits.scores, default=0) > 0 and not layout.has_nested_text
    if page and matches_as_found and ordered_as_found:
        # The page's scores are known, so the engine need not work them out again. Other matches are only counted.
        scores = {id: score * found.scale for id, score in zip(found.hits.ids, found.hits.scores, strict=True)}
        others = {"constant_score": {"filter": queries.holding(layout, list(found.query.terms)), "boost": 0}}
        return {"should": lifting(scores) + ([others] if page.has_total else [])}
    # One clause a term, however many fields it is looked for in, so that `minimum_should_match` counts terms.
    each = [queries.weighted(queries.clauses(layout, {term: weight})) for term, weight in terms]
    should = [it["bool"]["should"][0] if len(it["bool"]["should"]) == 1 else it for it in each]
    lifts = lifting({id: lift * found.scale for id, lift in found.lifts.items()})
    if matches_as_found:
        # Every lifted document holds a term, and the engine scores one flat list a third faster.
        return {"should": should + lifts}
    return {"must": {"bool": {"should": should, "minimum_should_match": clause.minimum_should_match}}, "should": lifts}


def _mlt_scale(terms: Mapping[str, float], clause: Clause) -> float:
    """What gives the terms the weight that they have in `more_like_this`, so that a `boost` keeps its meaning."""
    if not terms:
        return 1.0
    if clause.boost_terms:
        return clause.boost_terms / max(terms.values())
    return min(len(terms), clause.max_query_terms or _MLT_TERMS) / sum(terms.values())
