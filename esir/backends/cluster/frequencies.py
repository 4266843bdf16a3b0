"""Exact df. Aggregations count live documents over all shards, which the engine's own term statistics do not."""

from collections.abc import Sequence

from esir.backends.cluster import fields, queries
from esir.backends.cluster.remote import RemoteIndex
from esir.backends.cluster.responses import Json
from esir.threads import ForkSafeLock

_FEW_TERMS = 64  # up to here a filter for each term is quicker than a pass over every document's terms
_BUCKETS = 62_000  # a response may hold 65,535
_TERMS_A_PART = 57_000
_PASSES_BEFORE_ALL = 16  # by then they have cost about as much as the whole table does


class Frequencies:
    """The df of terms among the documents that a query matches. The engine is asked for each term once."""

    def __init__(self, remote: RemoteIndex, among: Json, *, few_documents: bool = False) -> None:
        self._remote = remote
        self._among = among
        # Otherwise the engine first numbers the whole index's terms, again after every write.
        self._hint = {"execution_hint": "map"} if few_documents else {}
        self._df: dict[str, int] = {}
        self._passes = 0
        self._complete = False
        self._lock = ForkSafeLock()

    def of(self, terms: Sequence[str]) -> list[int]:
        """The df of each of some distinct terms."""
        with self._lock:
            if not self._complete and (unknown := [term for term in terms if term not in self._df]):
                self._learn(unknown)
            return [self._df.get(term, 0) for term in terms]

    def _learn(self, terms: list[str]) -> None:
        if len(terms) <= _FEW_TERMS:
            self._df.update(zip(terms, self._count_few(terms), strict=True))
        elif len(terms) <= _BUCKETS and self._passes < _PASSES_BEFORE_ALL:
            self._passes += 1
            # Common terms are met early, so later passes read only the few documents that hold the rare ones.
            self._df |= dict.fromkeys(terms, 0) | self._count(terms, self._holders(terms))[0]
        else:
            self._learn_all()

    def _learn_all(self) -> None:
        """A process that keeps asking is better off with the whole table, and then never asks again."""
        about = self._remote.aggregate({"terms": {"cardinality": {"field": "esir.vocabulary"}}}, self._among)
        of = about["terms"]["value"] // _TERMS_A_PART + 1
        parts = [(part, of) for part in range(of)]
        while parts:
            part, of = parts.pop()
            found, whole = self._count({"partition": part, "num_partitions": of}, self._among)
            if whole:
                self._df |= found
            else:
                parts += [(part, 2 * of), (part + of, 2 * of)]
        self._complete = True

    def _holders(self, terms: list[str]) -> Json:
        return queries.within(queries.holding_any(terms), self._among)

    def _count_few(self, terms: list[str]) -> list[int]:
        filters = [{"term": {"terms": fields.token(term)}} for term in terms]
        found = self._remote.aggregate({"df": {"filters": {"filters": filters}}}, self._holders(terms))
        return [bucket["doc_count"] for bucket in found["df"]["buckets"]]

    def _count(self, include: list[str] | dict[str, int], among: Json) -> tuple[dict[str, int], bool]:
        """The df of the terms included, and whether every one of them fitted into the answer."""
        size = len(include) if isinstance(include, list) else _BUCKETS
        terms = {"field": "esir.vocabulary", "include": include, "size": size, "shard_size": size, **self._hint}
        found = self._remote.aggregate({"df": {"terms": terms}}, among)["df"]
        return {bucket["key"]: bucket["doc_count"] for bucket in found["buckets"]}, not found["sum_other_doc_count"]
