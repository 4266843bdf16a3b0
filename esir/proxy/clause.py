"""The `relevance_feedback` clause, which takes the parameters of `more_like_this`."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields
from difflib import get_close_matches
from typing import Any

from esir import limits
from esir.errors import InputError, LimitError, UnsupportedError
from esir.records.query import checked_weight

_ITEM_KEYS = {"_id", "_index", "doc", "fields", "routing", "weight"}
_WHOLE = ("max_query_terms", "min_term_freq", "min_doc_freq", "max_doc_freq", "min_word_length", "max_word_length")
_FLAGS = {"true": True, "false": False}


@dataclass(frozen=True, slots=True)
class Item:
    """One example: free text, a document's id, or a made-up `_source`. An unwanted one has a negative weight."""

    weight: float
    text: str | None = None
    id: str | None = None
    source: Mapping[str, Any] | None = None
    index: str | None = None
    fields: tuple[str, ...] | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Clause:
    """A checked clause. A parameter that is left out sets no limit, where `more_like_this` would set one."""

    like: tuple[Item, ...]
    unlike: tuple[Item, ...] = ()
    fields: tuple[str, ...] = ("*",)
    max_query_terms: int | None = None
    min_term_freq: int = 0
    min_doc_freq: int = 0
    max_doc_freq: float = math.inf
    min_word_length: int = 0
    max_word_length: int = 0
    stop_words: frozenset[str] = frozenset()
    analyzer: str | None = None
    minimum_should_match: str | int = 1
    boost_terms: float | None = None
    include: bool = False
    fail_on_unsupported_field: bool = True
    boost: float = 1.0
    _name: str | None = None

    @classmethod
    def parse(cls, body: Mapping[str, Any]) -> "Clause":
        """Check the JSON of a clause."""
        known = [field.name for field in fields(cls)]
        for name in body.keys() - set(known):
            hint = "".join(f" Did you mean [{near}]?" for near in get_close_matches(name, known, 1))
            raise InputError(f"there is no parameter [{name}].{hint}")
        given = {name: _parameter(name, value) for name, value in body.items()}
        if not given.get("like"):
            raise InputError("[like] must hold an example: free text, or a document as {'_id': ...}.")
        if len(given["like"]) + len(given.get("unlike", ())) > limits.EXAMPLES:
            raise LimitError(f"a clause can have {limits.EXAMPLES:,} examples.")
        liked = {(item.index, item.id) for item in given["like"] if item.id}
        for item in given.get("unlike", ()):
            if (item.index, item.id) in liked:
                raise InputError(f"{item.id!r} is in both [like] and [unlike].")
        if given.get("minimum_should_match", 1) not in (0, 1):
            # A term that no document holds would count towards the share that must match.
            given["min_doc_freq"] = max(given.get("min_doc_freq", 0), 1)
        return cls(**given)

    @property
    def limits_terms(self) -> bool:
        """Whether `admits` refuses any term."""
        bounds = (self.min_term_freq, self.min_doc_freq, self.min_word_length, self.max_word_length, self.stop_words)
        return any(bounds) or self.max_doc_freq < math.inf

    def admits(self, token: str, tf: int, df: int) -> bool:
        """Whether a term may be searched for."""
        return (
            tf >= self.min_term_freq
            and self.min_doc_freq <= df <= self.max_doc_freq
            and self.min_word_length <= len(token) <= (self.max_word_length or math.inf)
            and token not in self.stop_words
        )


def _parameter(name: str, value: Any) -> Any:
    """As the engines do, this takes a number or a flag in quotes too."""
    if name in ("like", "unlike"):
        return tuple(_item(item, 1 if name == "like" else -1) for item in _listed(value))
    if name == "fields":
        return _names(name, value)
    if name == "stop_words":
        return frozenset(map(str, _listed(value)))
    if name in _WHOLE:
        number = int(value) if isinstance(value, str) and value.isdecimal() else value
        most = limits.QUERY_TERMS if name == "max_query_terms" else 2**63
        limits.check_whole(f"[{name}]", number, int(name == "max_query_terms"), most)
        return number
    if name in ("boost", "boost_terms"):
        return _weight(value, f"[{name}]")
    if name in ("include", "fail_on_unsupported_field"):
        if (flag := _FLAGS.get(str(value).lower())) is None:
            raise InputError(f"[{name}] must be true or false, not {value!r:.60}.")
        return flag
    if not isinstance(value, (str, int)):
        raise InputError(f"[{name}] must be a string, not {value!r:.60}.")
    return value if name == "minimum_should_match" else str(value)


def _item(item: object, sign: int) -> Item:
    if isinstance(item, (str, int, float)):
        return Item(sign, text=str(item))
    if not isinstance(item, Mapping) or ("_id" in item) == ("doc" in item) or not isinstance(item.get("doc", {}), dict):
        raise InputError(f"an example is free text, or an object with either [_id] or [doc], not {item!r:.80}.")
    if item.get("_id") == "":
        raise InputError("an example's [_id] is empty.")
    for name in item.keys() - _ITEM_KEYS:
        raise UnsupportedError(f"an example cannot have [{name}].")
    return Item(
        sign * _weight(item.get("weight", 1), "an example"),
        id=str(item["_id"]) if "_id" in item else None,
        source=item.get("doc"),
        index=str(item["_index"]) if item.get("_index") else None,
        fields=_names("fields", item["fields"]) if "fields" in item else None,
    )


def _weight(value: object, owner: str) -> float:
    try:
        return checked_weight(float(value) if isinstance(value, str) else value, owner)
    except ValueError:
        raise InputError(f"the weight of {owner} must be a finite number of 0 or more, not {value!r:.60}.") from None


def _names(name: str, value: object) -> tuple[str, ...]:
    if not (names := _listed(value)) or not all(isinstance(it, str) for it in names):
        raise InputError(f"[{name}] must name one field or more, not {value!r:.60}.")
    return tuple(names)


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value]
