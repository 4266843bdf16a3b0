"""A query after analysis and weighting."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from types import MappingProxyType
from typing import Any

from esir import limits
from esir.errors import InputError, LimitError, require_version
from esir.records.dsl import Dsl
from esir.records.table import html_table, text_table

SCHEMES = ("ltc.lnn", "ltc.ltc", "bm25")
MODES = ("terms", "dense", "hybrid")
_FORMAT = 2
_AS_GIVEN: Mapping[str, float] = MappingProxyType({})


def checked_weight(weight: Any, owner: str) -> float:
    """A weight as a float. Engines refuse negative boosts, so no back end takes a negative weight."""
    if not (hasattr(weight, "__float__") and 0 <= weight < math.inf):
        raise InputError(f"the weight of {owner} must be a finite number of 0 or more, not {weight!r}.")
    return float(weight)


@dataclass(frozen=True, slots=True)
class Query:
    """Analysed terms with their final weights, which are never weighted again. Immutable."""

    terms: Mapping[str, float]
    scheme: str = "ltc.lnn"
    text: str = field(default="", kw_only=True)
    """What the person typed."""
    words: Mapping[str, str] = field(default_factory=dict, kw_only=True, compare=False)
    """Term to the word that people know it by, where the two differ."""
    mode: str = field(default="terms", kw_only=True)
    vector: tuple[float, ...] | None = field(default=None, kw_only=True)
    """The query's place in the dense space, in the modes that use it."""
    asked: Mapping[str, float] = field(default_factory=lambda: _AS_GIVEN, kw_only=True, compare=False)
    """The terms that the query was made with, before feedback, history or steering changed `terms`."""
    personal: frozenset[str] = field(default=frozenset(), kw_only=True)
    """Those of the terms that a user's history added. They add to a score, and match nothing by themselves."""
    dsl: Dsl | None = field(default=None, kw_only=True)
    """The user's own query for the engine. It decides what matches, and the terms only add to its score."""

    def __post_init__(self) -> None:
        if not isinstance(self.terms, (dict, Mapping)):
            raise InputError(
                f"a Query takes a mapping of term to weight, not {self.terms!r:.60}. Search text as it is."
            )
        if self.scheme not in SCHEMES:
            raise InputError(f"unknown scheme {self.scheme!r}. Choose from {', '.join(SCHEMES)}.")
        if self.mode not in MODES:
            raise InputError(f"unknown mode {self.mode!r}. Choose from {', '.join(MODES)}.")
        if len(self.terms) > limits.QUERY_TERMS:
            raise LimitError(f"the query has {len(self.terms):,} terms, and the limit is {limits.QUERY_TERMS:,}.")
        terms = {
            str(term): it if type(it) is float and 0 <= it < math.inf else checked_weight(it, repr(term))
            for term, it in self.terms.items()
        }
        object.__setattr__(self, "terms", MappingProxyType(terms))
        object.__setattr__(self, "asked", self.terms if self.asked is _AS_GIVEN else MappingProxyType(dict(self.asked)))
        object.__setattr__(self, "personal", frozenset(self.personal))
        object.__setattr__(self, "words", MappingProxyType(dict(self.words)))

    @property
    def is_expanded(self) -> bool:
        """Whether anything has changed the terms since they were asked."""
        return self.terms != self.asked

    def with_terms(self, terms: Mapping[str, float]) -> "Query":
        """A copy that has these terms in place of its own."""
        return replace(self, terms=terms)

    def steered(self, steering: Mapping[str, float | None]) -> "Query":
        """A copy with a person's choices: a number sets a weight, 0 bans, and None pins as high as the strongest."""
        if not steering:
            return self
        free = {term: weight for term, weight in self.terms.items() if term not in steering}
        strongest = max((w for term, w in self.terms.items() if steering.get(term) != 0), default=0) or 1.0
        chosen = {term: strongest if weight is None else weight for term, weight in steering.items() if weight != 0}
        return self.with_terms(dict([*chosen.items(), *free.items()][: limits.QUERY_TERMS]))

    def word(self, term: str) -> str:
        """The word to show for a term."""
        return self.words.get(term, term)

    def strongest(self, count: int | None = None) -> list[tuple[str, float]]:
        """Terms and weights, heaviest first."""
        return sorted(self.terms.items(), key=lambda item: (-item[1], item[0]))[:count]

    def to_json(self) -> str:
        """The whole query as JSON, which `from_json` reads."""
        fields: dict[str, Any] = {
            "scheme": self.scheme,
            "mode": self.mode,
            "text": self.text,
            "terms": dict(self.strongest()),
        }
        words = {term: word for term, word in self.words.items() if term in self.terms}
        fields |= {"words": words, "vector": self.vector, "asked": dict(self.asked), "dsl": self.dsl}
        fields["personal"] = sorted(self.personal)
        return json.dumps({"version": _FORMAT, **fields}, ensure_ascii=False)

    @classmethod
    def from_json(cls, text: str | bytes) -> "Query":
        """Read what `to_json` wrote."""
        try:
            fields = json.loads(text)
            require_version("the query", fields.pop("version", _FORMAT), _FORMAT)
            vector = fields.pop("vector", None)
            return cls(**fields, vector=None if vector is None else tuple(map(float, vector)))
        except (ValueError, TypeError, AttributeError) as error:
            raise InputError(f"not the JSON of an esir query: {error}") from error

    def __hash__(self) -> int:
        return hash((frozenset(self.terms.items()), self.scheme, self.text, self.mode, self.vector))

    def __reduce__(self) -> tuple[object, ...]:
        # Read-only mappings cannot be copied or sent to another process as they are.
        return Query.from_json, (self.to_json(),)

    def __repr__(self) -> str:
        shown = ", ".join(f"{self.word(term)!r}: {weight:.3g}" for term, weight in self.strongest(8))
        more = f", ... {len(self.terms) - 8} more" if len(self.terms) > 8 else ""
        return f"Query({{{shown}{more}}}, scheme={self.scheme!r})"

    def __str__(self) -> str:
        return text_table(("term", "weight"), self._rows())

    def _repr_html_(self) -> str:
        return html_table(("term", "weight"), self._rows())

    def _rows(self) -> list[tuple[str, str]]:
        return [(self.word(term), f"{weight:.4f}") for term, weight in self.strongest()]
