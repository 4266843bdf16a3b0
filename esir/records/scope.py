"""Which documents a search may return, in one form that every back end reads alike."""

import json
import math
import operator
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import date, time
from typing import Any

from esir.errors import InputError, UnsupportedError
from esir.records.dsl import NO_ENGINE, Dsl, checked_dsl, metadata_key

Where = Mapping[str, Any]
"""As users write it: for each metadata key a value, a list of values, or a mapping of gt, gte, lt, lte and not."""

COMPARISONS = {"gt": operator.gt, "gte": operator.ge, "lt": operator.lt, "lte": operator.le}
_SETS = ("required", "forbidden", "any_of", "among", "excluded")
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.ASCII | re.IGNORECASE)
_DATE = re.compile(r"\d{4}(-\d\d|$)", re.ASCII)


def is_number(text: str) -> bool:
    """Whether a range compares this as a number."""
    return bool(_NUMBER.fullmatch(text))


def is_date(text: str) -> bool:
    """Whether this is a year, or starts as an ISO date does."""
    return bool(_DATE.match(text))


def filter_values(value: object) -> tuple[str, ...]:
    """The texts that a metadata value matches. Comparing text lets `--where year=1993` find the number 1993."""
    if isinstance(value, str):
        return (value,)
    if hasattr(value, "tolist"):  # numpy's scalars and arrays
        return filter_values(value.tolist())
    if isinstance(value, bool):
        return (str(value).lower(),)
    if isinstance(value, float) and value.is_integer():
        return (str(int(value)),)
    if value is None or isinstance(value, Mapping):
        return ()
    if isinstance(value, Iterable):
        return tuple(text for item in value for text in filter_values(item))
    return (value.isoformat() if isinstance(value, (date, time)) else str(value),)


@dataclass(frozen=True, slots=True)
class Condition:
    """Holds when one of a key's `filter_values` is admitted or, if `negated`, when none is."""

    key: str
    values: tuple[str, ...] | None = None
    """The admitted values, or None for a range."""
    bounds: tuple[tuple[str, str], ...] = ()
    """A range, as pairs such as ("gte", "2010")."""
    negated: bool = False

    def admitted(self, texts: Iterable[str]) -> list[str]:
        """Those of the texts that are among the values, or within the range."""
        if self.values is not None:
            wanted = set(self.values)
            return [text for text in texts if text in wanted]
        return [text for text in texts if all(_compares(text, *bound) for bound in self.bounds)]

    def __str__(self) -> str:
        signs = {"gt": ">", "gte": "≥", "lt": "<", "lte": "≤"}
        ends = " and ".join(f"{signs[name]} {bound}" for name, bound in self.bounds)
        return f"{self.key}: {'not ' * self.negated}{ends if self.values is None else ' or '.join(self.values)}"


@dataclass(frozen=True, slots=True)
class Scope:
    """A document is in scope when it passes every part. The empty scope is false, and holds all documents."""

    conditions: tuple[Condition, ...] = ()
    dsl: tuple[str, ...] = ()
    """Queries of the engine's that a document must match, as JSON so that a scope can be hashed."""
    required: frozenset[str] = frozenset()
    """Analysed terms, all of which a document must hold."""
    forbidden: frozenset[str] = frozenset()
    """Analysed terms, none of which it may hold."""
    any_of: frozenset[str] | None = None
    """Analysed terms, one of which it must hold. A search sets this for itself, so `&` keeps only the later one."""
    among: frozenset[str] | None = None
    excluded: frozenset[str] = frozenset()

    @classmethod
    def of(cls, where: "Where | Scope | None") -> "Scope":
        """Check a user's `where`."""
        if where is None or isinstance(where, Scope):
            return EVERYTHING if where is None else where
        if not isinstance(where, Mapping):
            raise InputError(f"where must be a mapping such as {{'label': 'sci.space'}}, not {where!r:.60}.")
        return cls(tuple(found for key in sorted(where, key=str) for found in _conditions(str(key), where[key])))

    @classmethod
    def matching(cls, dsl: Dsl) -> "Scope":
        """The documents that a query of the engine's matches."""
        return cls(dsl=(json.dumps(checked_dsl(dsl), sort_keys=True),))

    @classmethod
    def of_filter(cls, dsl: Dsl) -> "Scope":
        """`matching` with no engine: for `term`, `terms`, `range` and `ids`, and a `bool` that filters by those."""
        ((kind, body),) = checked_dsl(dsl).items()
        body = {name: value for name, value in body.items() if name not in ("boost", "_name")}
        if kind == "match_all":
            return cls()
        if kind == "ids":
            return cls(among=frozenset(filter_values(body.get("values"))))
        if kind in ("term", "terms", "range") and len(body) == 1:
            ((key, wanted),) = body.items()
            if kind == "term" and isinstance(wanted, Mapping):
                wanted = wanted["value"] if wanted.keys() - {"boost"} == {"value"} else wanted
            if key.partition(".")[0] not in ("title", "text", "terms", "esir", "_id", "_index"):
                return cls.of({metadata_key(key): wanted})
        if kind == "bool" and body.keys() <= {"filter", "must", "must_not"}:
            scope = cls()
            for occur, clauses in body.items():
                for part in map(cls.of_filter, clauses if isinstance(clauses, list) else [clauses]):
                    scope &= part._opposite() if occur == "must_not" else part
            return scope
        raise UnsupportedError(NO_ENGINE)

    def _opposite(self) -> "Scope":
        if len(self.conditions) != 1 or self != Scope(self.conditions):
            raise UnsupportedError(NO_ENGINE)
        return Scope((replace(self.conditions[0], negated=not self.conditions[0].negated),))

    @property
    def clauses(self) -> list[dict[str, Any]]:
        """`dsl`, parsed."""
        return list(map(json.loads, self.dsl))

    def without(self, ids: Collection[str]) -> "Scope":
        """The same scope with these documents, and no others, excluded."""
        return Scope(self.conditions, self.dsl, self.required, self.forbidden, self.any_of, self.among, frozenset(ids))

    def __and__(self, other: "Scope") -> "Scope":
        listed = [ids for ids in (self.among, other.among) if ids is not None]
        return Scope(
            tuple(dict.fromkeys(self.conditions + other.conditions)),
            tuple(dict.fromkeys(self.dsl + other.dsl)),
            self.required | other.required,
            self.forbidden | other.forbidden,
            self.any_of if other.any_of is None else other.any_of,
            frozenset.intersection(*listed) if listed else None,
            self.excluded | other.excluded,
        )

    def __bool__(self) -> bool:
        listed = self.among is not None or self.any_of is not None
        return bool(listed or self.conditions or self.dsl or self.required or self.forbidden or self.excluded)

    def digest(self) -> str:
        """A name for the scope that does not give away its values. That of the empty scope is empty."""
        from hashlib import sha256

        return sha256(self.to_json().encode()).hexdigest() if self else ""

    def to_json(self) -> str:
        """The scope as JSON, which `from_json` reads."""
        conditions = [[it.key, it.values, it.bounds, it.negated] for it in self.conditions]
        sets = {name: sorted(getattr(self, name)) for name in _SETS if getattr(self, name) != getattr(Scope(), name)}
        return json.dumps({"conditions": conditions, "dsl": self.dsl, **sets})

    @classmethod
    def from_json(cls, text: str) -> "Scope":
        """Read what `to_json` wrote."""
        fields = json.loads(text)
        conditions = (
            Condition(key, None if values is None else tuple(values), tuple(map(tuple, bounds)), negated)
            for key, values, bounds, negated in fields["conditions"]
        )
        sets = {name: frozenset(fields[name]) for name in _SETS if name in fields}
        return cls(tuple(conditions), tuple(fields["dsl"]), **sets)


def is_where(filter: object) -> bool:
    """Whether a mapping is a `where`, and not one clause of query DSL."""
    if not isinstance(filter, Mapping):
        return False
    bodies = list(filter.values())
    return (
        len(bodies) != 1 or not isinstance(bodies[0], Mapping) or bool(bodies[0].keys() & {*COMPARISONS, "in", "not"})
    )


EVERYTHING = Scope()


def _conditions(key: str, wanted: object, negated: bool = False) -> list[Condition]:
    if wanted is None:
        raise InputError(f"where[{key!r}] must be a value, a list of values or a range, not None.")
    if not isinstance(wanted, Mapping):
        return [Condition(key, tuple(sorted(set(filter_values(wanted)))), negated=negated)]
    known = [*COMPARISONS, *([] if negated else ["in", "not"])]
    if not wanted or not wanted.keys() <= set(known):
        raise InputError(f"where[{key!r}] takes the keys {', '.join(known)}, and has {dict(wanted)!r:.60}.")
    bounds = tuple((name, _bound(key, wanted[name])) for name in COMPARISONS if name in wanted)
    return [
        *([Condition(key, None, bounds, negated)] if bounds else []),
        *(_conditions(key, wanted["in"]) if "in" in wanted else []),
        *(_conditions(key, wanted["not"], negated=True) if "not" in wanted else []),
    ]


def _bound(key: str, value: object) -> str:
    texts = () if isinstance(value, (list, tuple, set, bool)) else filter_values(value)
    if len(texts) != 1 or (isinstance(value, float) and not math.isfinite(value)):
        raise InputError(f"the end of a range in where[{key!r}] must be a number, date or text, not {value!r:.60}.")
    return texts[0]


def _compares(text: str, comparison: str, bound: str) -> bool:
    """Numbers compare as numbers, and dates as far as the bound goes: 2010-06-01 is neither before nor after 2010."""
    compare = COMPARISONS[comparison]
    if is_number(bound) and is_number(text):
        return bool(compare(_number(text), _number(bound)))
    if is_date(bound):
        return bool(is_date(text) and compare(text.replace(" ", "T")[: len(bound)], bound.replace(" ", "T")))
    return not is_number(bound) and bool(compare(text, bound))


def _number(text: str) -> float:
    # A float would round long whole numbers, such as ids and times in nanoseconds.
    return int(text) if text.isdigit() and len(text) < 40 else float(text)
