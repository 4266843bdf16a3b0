"""Finds the clauses in a search, wherever they stand, and rewrites them."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from esir.errors import EsirError, InputError, UnsupportedError
from esir.proxy.clause import Clause
from esir.proxy.feedback import Attach, Page, Rewritten, rewritten
from esir.records.dsl import Dsl

FEEDBACK = "relevance_feedback"
MLT = "more_like_this"
_DATA = {"params", "doc", "document", "documents", "meta"}  # the caller's own JSON, which holds no query
_UNSCORED = {"filter", "must_not", "negative", "post_filter", "aggs", "aggregations"}
_OTHER_DOCUMENTS = {"nested", "has_child", "has_parent"}
# What a search can say, in its URL, its header or its body, and still show no more than its first hits and their total.
_PLAIN = {
    *("index", "filter_path", "pretty", "human", "error_trace", "typed_keys", "allow_partial_search_results"),
    *("query", "from", "size", "track_total_hits", "timeout", "version", "seq_no_primary_term"),
    *("_source", "_source_includes", "_source_excludes", "fields", "docvalue_fields", "stored_fields"),
}
_PAGING = {"from", "size", "track_total_hits"}
_LONGEST_PAGE = 30  # a clause for each hit of a longer one costs as much as the terms do


@dataclass(frozen=True, slots=True)
class _Context:
    index: str | None
    scored: bool
    page: Page | None
    """Set where a clause in this place would alone order the hits, and only the first of them are shown."""
    filters: tuple[Dsl, ...] = ()
    inside: str | None = None
    """The query around this place that matches other documents than the hits."""


@dataclass(slots=True)
class Rewriter:
    """Rewrites the searches of one request."""

    attach: Attach
    replace_mlt: bool
    parameters: Collection[str]
    """The names of those in the URL."""
    missing: list[str] = field(default_factory=list)
    """The examples that were left out."""

    def search(self, body: Any, index: str | None, header: Collection[str] = ()) -> Any:
        """The body of a search, with plain DSL in place of each clause. `header` is the one before it in `_msearch`."""
        if not isinstance(body, dict):
            return body
        page = _page(body, {*self.parameters, *header})
        return self._node(body, _Context(index or (None if "pit" in body else "_all"), _may_rank_anew(body), page))

    def _node(self, node: Any, context: _Context) -> Any:
        if isinstance(node, list):
            return [self._node(item, context) for item in node]
        if not isinstance(node, dict):
            return node
        if _is_clause(node, FEEDBACK):
            return self._feedback(node[FEEDBACK], context)
        if _is_clause(node, MLT):
            return self._more_like_this(node, context)
        return {
            name: value if name in _DATA else self._node(value, _within(context, name, value))
            for name, value in node.items()
        }

    def _feedback(self, body: dict[str, Any], context: _Context) -> Dsl:
        try:
            dsl, missing = self._rewritten(body, context)
        except InputError as error:
            raise type(error)(f"[{FEEDBACK}] {error}") from None
        self.missing += missing
        return dsl

    def _more_like_this(self, node: dict[str, Any], context: _Context) -> Dsl:
        """The engine keeps a clause whose order nobody sees, or that esir cannot serve, so that nothing breaks."""
        if not (self.replace_mlt and context.scored):
            return node
        try:
            dsl, missing = self._rewritten(node[MLT], context)
        except EsirError:
            return node
        return node if missing else dsl

    def _rewritten(self, body: dict[str, Any], context: _Context) -> Rewritten:
        clause = Clause.parse(body)
        if context.inside:
            raise UnsupportedError(f"it ranks whole documents, so it cannot stand inside [{context.inside}].")
        # A search in a point in time names no index, and its id does not tell which it is of.
        if (index := context.index or next((item.index for item in clause.like if item.index), None)) is None:
            raise InputError("in a point in time, give an example its [_index].")
        return rewritten(clause, index, context.filters, context.page, self.attach)


def _is_clause(node: dict[str, Any], name: str) -> bool:
    """A field or an aggregation may have the same name, but not these parameters."""
    body = node.get(name)
    return len(node) == 1 and isinstance(body, dict) and not body.keys().isdisjoint(("like", "unlike", "fields"))


def _within(context: _Context, name: str, value: Any) -> _Context:
    filters, keeps_order = context.filters, name in ("query", "must")
    if name == "bool" and isinstance(value, dict):
        around = {occur: value[occur] for occur in ("filter", "must_not") if occur in value}
        if not any(clause in repr(around) for clause in (FEEDBACK, MLT)):
            filters += ({"bool": around},) if around else ()
            must = value.get("must")
            keeps_order = value.keys() == {"must", *around} and not (isinstance(must, list) and len(must) > 1)
    inside = name if name in _OTHER_DOCUMENTS and isinstance(value, dict) and "query" in value else context.inside
    scored = context.scored and name not in _UNSCORED
    return _Context(context.index, scored, context.page if keeps_order else None, filters, inside)


def _page(body: dict[str, Any], options: set[str]) -> Page | None:
    """What a plain search shows. `options` are those that were given outside its body."""
    start, size = body.get("from", 0), body.get("size", 10)
    if not (body.keys() <= _PLAIN and options <= _PLAIN - _PAGING and type(start) is type(size) is int):
        return None
    return Page(start + size, body.get("track_total_hits") is not False) if 0 < start + size <= _LONGEST_PAGE else None


def _may_rank_anew(body: dict[str, Any]) -> bool:
    if "min_score" in body:  # it was chosen for the scale of the engine's scores
        return False
    sort = body.get("sort") or "_score"
    first = sort[0] if isinstance(sort, list) else sort
    return first == "_score" or (isinstance(first, dict) and "_score" in first)
