"""Finds the metadata fields that are worth filtering on."""

from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from esir.corpus import Corpus
from esir.errors import UnsupportedError
from esir.records import filter_values
from esir.references.record import KEY

_SAMPLE = 1_000
_FIELDS = 8
_VALUES = 100
_LONGEST_VALUE = 120


@dataclass(frozen=True, slots=True)
class Facet:
    """A field's values, each with its number of documents. A `partial` one lists only the commonest."""

    key: str
    values: list[tuple[str, int]]
    partial: bool


def facets(corpus: Corpus) -> list[Facet]:
    """The fields that sort documents into groups, those that most documents have first."""
    found = []
    for key in _repeating_keys(corpus):
        # Someone else's mapping may not allow counting a field.
        with suppress(UnsupportedError):
            counts = list(corpus.values(key, _VALUES + 1).items())
            if len(counts) > 1:
                found.append(Facet(key, sorted(counts[:_VALUES]), len(counts) > _VALUES))
    return found[:_FIELDS]


def _repeating_keys(corpus: Corpus) -> list[str]:
    """Keys with short values that recur in a sample. An id or an abstract makes no filter."""
    seen: defaultdict[str, Counter[str]] = defaultdict(Counter)
    documents: Counter[str] = Counter()
    for document in islice(corpus.scan(), _SAMPLE):
        documents.update(document.metadata.keys())
        for key, value in document.metadata.items():
            seen[key].update(filter_values(value))
    seen.pop(KEY, None)
    repeating = [
        key
        for key, counts in seen.items()
        if counts and len(counts) <= 0.8 * counts.total() and max(map(len, counts)) <= _LONGEST_VALUE
    ]
    return sorted(repeating, key=lambda key: (-documents[key], len(seen[key]), key))[: 3 * _FIELDS]
