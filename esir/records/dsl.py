"""A user's own query, in the engine's query DSL."""

from collections.abc import Iterator, Mapping
from typing import Any

import orjson

from esir.errors import InputError

Dsl = Mapping[str, Any]

NO_ENGINE = "an embedded index has no engine, and so no query DSL. Use words and `where`, or an index in a cluster."

_ON_ONE_FIELD = {"match", "match_phrase", "match_phrase_prefix", "match_bool_prefix"}
_ON_SEVERAL_FIELDS = {"multi_match", "combined_fields", "query_string", "simple_query_string"}
_NOT_SOUGHT = {"filter", "must_not", "negative"}
_OPERATORS = {"AND", "OR", "NOT", "TO"}


def is_dsl(query: object) -> bool:
    """Whether a query was given as a mapping, or by one of the official clients' query builders."""
    return not isinstance(query, str) and (isinstance(query, Mapping) or hasattr(query, "to_dict"))


def checked_dsl(dsl: object) -> dict[str, Any]:
    """One query clause as plain JSON. A search body that holds nothing but its query will do."""
    if hasattr(dsl, "to_dict"):
        dsl = dsl.to_dict()
    if isinstance(dsl, Mapping) and dsl.keys() == {"query"}:
        dsl = dsl["query"]
    if not isinstance(dsl, Mapping) or len(dsl) != 1 or not isinstance(next(iter(dsl.values())), Mapping):
        raise InputError(f"query DSL must be one clause, such as {{'match': {{'text': 'roof'}}}}, not {dsl!r:.80}.")
    try:
        plain: dict[str, Any] = orjson.loads(orjson.dumps(dsl, dict, orjson.OPT_SERIALIZE_NUMPY))
    except TypeError as error:
        raise InputError(f"that query DSL cannot be written as JSON: {error}.") from None
    return plain


def sought_words(dsl: Dsl) -> str:
    """The text that the query's full-text clauses look for. Filters and negations are left out."""
    return " ".join(dict.fromkeys(_texts(dsl)))


def example_ids(dsl: object) -> Iterator[str]:
    """The documents that the query's `more_like_this` clauses read by id."""
    if isinstance(dsl, list):
        for item in dsl:
            yield from example_ids(item)
    elif isinstance(dsl, Mapping):
        for name, body in dsl.items():
            if name in ("like", "unlike"):
                items = body if isinstance(body, list) else [body]
                yield from (str(item["_id"]) for item in items if isinstance(item, Mapping) and "_id" in item)
            else:
                yield from example_ids(body)


def metadata_key(field: str) -> str:
    """The key that a query's field stands for, in an index that esir made."""
    return field.removeprefix("metadata.").removesuffix(".keyword")


def _texts(node: object) -> Iterator[str]:
    if isinstance(node, list):
        for item in node:
            yield from _texts(item)
    elif isinstance(node, Mapping):
        for name, body in node.items():
            if name in _ON_ONE_FIELD and isinstance(body, Mapping):
                yield from (str(it.get("query", "") if isinstance(it, Mapping) else it) for it in body.values())
            elif name in _ON_SEVERAL_FIELDS and isinstance(body, Mapping):
                text = str(body.get("query", ""))
                yield _without_syntax(text) if name.endswith("query_string") else text
            elif name not in _NOT_SOUGHT:
                yield from _texts(body)


def _without_syntax(text: str) -> str:
    words = text.split()
    wanted = (word for before, word in zip(["", *words], words, strict=False) if before != "NOT" and word[0] != "-")
    return " ".join(
        word.rpartition(":")[2].partition("^")[0].partition("~")[0] for word in wanted if word not in _OPERATORS
    )
