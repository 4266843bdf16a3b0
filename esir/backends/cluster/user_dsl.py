"""A user's own query on an index that esir made, where metadata keys are not fields of the mapping."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any

from esir.backends.cluster.responses import Json
from esir.errors import InputError
from esir.records import Scope
from esir.records.dsl import Dsl, metadata_key
from esir.records.scope import COMPARISONS, Condition

_TEXT_FIELDS = ["title", "text"]
_OWN_FIELDS = {*_TEXT_FIELDS, "terms", "_id", "_index"}
_ON_METADATA = {"term", "terms", "range", "exists"}
_ON_ONE_FIELD = {
    *_ON_METADATA,
    *("match", "match_phrase", "match_phrase_prefix", "match_bool_prefix", "intervals"),
    *("prefix", "wildcard", "regexp", "fuzzy", "terms_set", "span_term"),
}
_ON_SEVERAL_FIELDS = {"multi_match", "combined_fields", "query_string", "simple_query_string", "more_like_this"}
_HOLDING_QUERIES = {
    *("must", "should", "filter", "must_not", "query", "queries"),
    *("positive", "negative", "organic", "clauses"),
}
_OPTIONS = ("boost", "_name")
_QUOTED = re.compile(r'"(?:\\.|[^"\\])*"|\[.*?\]|\{.*?\}')
_FIELD_IN_QUERY_STRING = re.compile(r"(?:^|[\s(+!-])([^\W\d][\w.]*):")


@dataclass(frozen=True, slots=True)
class UserQuery:
    """The engine matches nothing on a field that it does not know, so each such clause is rewritten or refused."""

    foreign_fields: Collection[str]
    matching: Callable[[Condition], Json]
    """The query for a condition. One with neither values nor bounds asks for any value."""

    def rewritten(self, dsl: Dsl) -> Json:
        """The same query for the engine. What is malformed is left for the engine to name."""
        query: Json = self._clause(dsl)
        return query

    def _clause(self, clause: Any) -> Any:
        if isinstance(clause, list):
            return list(map(self._clause, clause))
        if not isinstance(clause, Mapping) or len(clause) != 1:
            return clause
        ((kind, body),) = clause.items()
        if not isinstance(body, Mapping):
            return clause
        if kind in _ON_ONE_FIELD:
            return self._on_one_field(kind, body)
        return {kind: self._on_several_fields(kind, body) if kind in _ON_SEVERAL_FIELDS else self._compound(body)}

    def _compound(self, body: Mapping[str, Any]) -> Json:
        inner = {name: self._clause(value) if name in _HOLDING_QUERIES else value for name, value in body.items()}
        if isinstance(functions := body.get("functions"), list):
            inner["functions"] = [self._compound(it) if isinstance(it, Mapping) else it for it in functions]
        return inner

    def _on_one_field(self, kind: str, body: Mapping[str, Any]) -> Json:
        names = [body.get("field")] if kind == "exists" else [name for name in body if name not in _OPTIONS]
        if len(names) != 1 or not isinstance(field := names[0], str) or self._is_mapped(field):
            return {kind: body}
        if kind not in _ON_METADATA or field.partition(".")[0] in _TEXT_FIELDS:
            raise _unknown_field(kind, field)
        key = metadata_key(field)
        wanted = body.get(field)
        about = wanted if isinstance(wanted, Mapping) else body
        options = {name: about[name] for name in _OPTIONS if name in about}
        return {"constant_score": {"filter": self.matching(_condition(kind, key, wanted)), **options}}

    def _on_several_fields(self, kind: str, body: Mapping[str, Any]) -> Json:
        named = body.get("fields") or body.get("default_field") or []
        names = [str(name).partition("^")[0] for name in (named if isinstance(named, list) else [named])]
        if kind == "query_string":
            names += _FIELD_IN_QUERY_STRING.findall(_QUOTED.sub("", str(body.get("query"))))
        for name in names:
            if "*" not in name and not self._is_mapped(name):
                raise _unknown_field(kind, name)
        # By default the engine would search esir's weights and filter tokens too.
        return dict(body) if named else {**body, "fields": _TEXT_FIELDS}

    def _is_mapped(self, field: str) -> bool:
        return field in _OWN_FIELDS or field.partition(".")[0] in ("esir", *self.foreign_fields)


def _condition(kind: str, key: str, wanted: Any) -> Condition:
    if kind == "exists":
        return Condition(key)
    if isinstance(wanted, Mapping):
        allowed = {"term": ["value"], "range": list(COMPARISONS)}.get(kind, [])
        if extra := wanted.keys() - {*allowed, *_OPTIONS}:
            raise InputError(f"`{kind}` on the metadata key {key!r} cannot take {min(extra)!r}.")
        ends = {name: wanted[name] for name in COMPARISONS if wanted.get(name) is not None}
        if any(re.match(r"now($|[-+/])|.*\|\|", str(end)) for end in ends.values()):
            raise InputError(f"a range on the metadata key {key!r} takes no date arithmetic. Give the date itself.")
        if kind == "range" and not ends:
            return Condition(key)
        wanted = ends if kind == "range" else wanted.get("value")
    elif kind == "range":
        raise InputError(f"`range` on the metadata key {key!r} needs gt, gte, lt or lte.")
    return Scope.of({key: wanted}).conditions[0]


def _unknown_field(kind: str, field: str) -> InputError:
    return InputError(
        f"`{kind}` cannot search {field!r}. An index that esir made has the fields title and text, and its metadata "
        "keys take term, terms, range and exists."
    )
