"""The terms that one revision has met: a number and a df for each."""

from collections.abc import Sequence
from itertools import count, filterfalse
from threading import RLock

import numpy as np

from esir.backends.cluster import fields, queries
from esir.backends.cluster.remote import RemoteIndex
from esir.records.counts import Ints

_UNKNOWN = -1
_FEW_TERMS = 64  # up to here a filter for each term is quicker than a pass over every document's terms
_BUCKETS = 50_000  # a response may hold 65,535
_TERMS_A_PART = 40_000
_PASSES_BEFORE_ALL = 4


class Vocabulary:
    """Asks the engine for each df once.

    Aggregations count live documents over all shards, which the engine's own term statistics do not.
    """

    def __init__(self, remote: RemoteIndex, documents: int) -> None:
        self.terms: list[str] = []
        self._remote = remote
        self._documents = documents
        self._numbers: dict[str, int] = {}
        self._df = np.full(1024, _UNKNOWN, np.int64)
        self._passes = 0
        self._complete = documents == 0
        self._lock = RLock()

    def numbers(self, terms: Sequence[str]) -> Ints:
        """Each term's place in `terms`, which only ever grows."""
        with self._lock:
            try:
                return np.fromiter(map(self._numbers.__getitem__, terms), np.int32, len(terms))
            except KeyError:
                new = list(dict.fromkeys(filterfalse(self._numbers.__contains__, terms)))
                self._numbers.update(zip(new, count(len(self.terms))))
                self.terms += new
                if len(self.terms) > len(self._df):
                    self._df = np.concatenate([self._df, np.full(len(self.terms), _UNKNOWN)])
                return self.numbers(terms)

    def df(self, numbers: Ints) -> Ints:
        """The df of the terms with these numbers."""
        with self._lock:
            if not self._complete and len(unknown := numbers[self._df[numbers] == _UNKNOWN]):
                self._learn(np.unique(unknown))
            # A write that lands after the census must not push an idf below zero.
            df: Ints = np.minimum(np.maximum(self._df[numbers], 0), self._documents)
            return df

    def _learn(self, numbers: Ints) -> None:
        terms = list(map(self.terms.__getitem__, numbers.tolist()))
        if len(terms) <= _FEW_TERMS:
            self._df[numbers] = self._count_few(terms)
        elif len(terms) <= _BUCKETS and self._passes < _PASSES_BEFORE_ALL:
            self._passes += 1
            found, _ = self._count(terms)
            self._df[numbers] = [found.get(term, 0) for term in terms]
        else:
            self._learn_all()

    def _learn_all(self) -> None:
        """A process that keeps asking is better off with the whole table, and then never asks again."""
        size = self._remote.aggregate({"terms": {"cardinality": {"field": "esir.vocabulary"}}})["terms"]["value"]
        parts = [(part, size // _TERMS_A_PART + 1) for part in range(size // _TERMS_A_PART + 1)]
        while parts:
            part, of = parts.pop()
            found, whole = self._count({"partition": part, "num_partitions": of})
            if whole:
                numbers = self.numbers(list(found))
                self._df[numbers] = list(found.values())
            else:
                parts += [(part, 2 * of), (part + of, 2 * of)]
        self._complete = True

    def _count_few(self, terms: list[str]) -> list[int]:
        tokens = list(map(fields.token, terms))
        filters = [{"term": {"terms": token}} for token in tokens]
        found = self._remote.aggregate({"df": {"filters": {"filters": filters}}}, queries.any_of("terms", tokens))
        return [bucket["doc_count"] for bucket in found["df"]["buckets"]]

    def _count(self, include: list[str] | dict[str, int]) -> tuple[dict[str, int], bool]:
        """The df of the terms included, and whether every one of them fitted into the answer."""
        size = len(include) if isinstance(include, list) else _BUCKETS
        terms = {"field": "esir.vocabulary", "include": include, "size": size, "shard_size": size}
        found = self._remote.aggregate({"df": {"terms": terms}})["df"]
        return {bucket["key"]: bucket["doc_count"] for bucket in found["buckets"]}, not found["sum_other_doc_count"]
