"""Finds the clauses in a search, wherever they stand, and rewrites them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from esir.errors import EsirError, InputError, UnsupportedError
from esir.proxy.clause import Clause
from esir.proxy.feedback import Attach, rewritten
from esir.records.dsl import Dsl

FEEDBACK = "relevance_feedback"
MLT = "more_like_this"
_DATA = {"params", "doc", "document", "documents", "meta"}  # the caller's own JSON, which holds no query
_UNSCORED = {"filter", "must_not", "negative", "post_filter", "aggs", "aggregations"}
_OTHER_DOCUMENTS = {"nested", "has_child", "has_parent"}


@dataclass(frozen=True, slots=True)
class _Context:
    index: str | None
    scored: bool
    filters: tuple[Dsl, ...] = ()
    inside: str | None = None
    """The query around this place that matches other documents than the hits."""


@dataclass(slots=True)
class Rewriter:
    """Rewrites the searches of one request."""

    attach: Attach
    replace_mlt: bool
    missing: list[str] = field(default_factory=list)
    """The examples that were left out."""

    def search(self, body: Any, index: str | None) -> Any:
        """The body of a search, with plain DSL in place of each clause."""
        if not isinstance(body, dict):
            return body
        return self._node(body, _Context(index or (None if "pit" in body else "_all"), _may_rank_anew(body)))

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

    def _rewritten(self, body: dict[str, Any], context: _Context) -> tuple[Dsl, Sequence[str]]:
        clause = Clause.parse(body)
        if context.inside:
            raise UnsupportedError(f"it ranks whole documents, so it cannot stand inside [{context.inside}].")
        # A search in a point in time names no index, and its id does not tell which it is of.
        if (index := context.index or next((item.index for item in clause.like if item.index), None)) is None:
            raise InputError("in a point in time, give an example its [_index].")
        made = rewritten(clause, index, context.filters, self.attach)
        return made.dsl, made.missing


def _is_clause(node: dict[str, Any], name: str) -> bool:
    """A field or an aggregation may have the same name, but not these parameters."""
    body = node.get(name)
    return len(node) == 1 and isinstance(body, dict) and not body.keys().isdisjoint(("like", "unlike", "fields"))


def _within(context: _Context, name: str, value: Any) -> _Context:
    filters = context.filters
    if name == "bool" and isinstance(value, dict):
        around = {occur: value[occur] for occur in ("filter", "must_not") if occur in value}
        if around and not any(clause in repr(around) for clause in (FEEDBACK, MLT)):
            filters = (*filters, {"bool": around})
    inside = name if name in _OTHER_DOCUMENTS and isinstance(value, dict) and "query" in value else context.inside
    return _Context(context.index, context.scored and name not in _UNSCORED, filters, inside)


def _may_rank_anew(body: dict[str, Any]) -> bool:
    if "min_score" in body:  # it was chosen for the scale of the engine's scores
        return False
    sort = body.get("sort") or "_score"
    first = sort[0] if isinstance(sort, list) else sort
    return first == "_score" or (isinstance(first, dict) and "_score" in first)
