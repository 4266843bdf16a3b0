"""Conditions on metadata, from `where` or from a user's own query, as queries on the one field that holds it all."""

import json
import logging
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import groupby

from esir.backends.cluster import fields, queries, texts
from esir.backends.cluster.remote import RemoteIndex
from esir.backends.cluster.responses import Json
from esir.backends.cluster.user_dsl import UserQuery
from esir.records import Scope, filter_values
from esir.records.dsl import Dsl
from esir.records.scope import Condition

_FIRST_PAGE, _LARGEST_PAGE = 1_000, 60_000
_LONG_RUN = 100
_MOST_RUNS = 4  # each is a clause, and a query may have 1,024


class Scopes:
    """The field holds text, so a range is worked out here, from the distinct values that one revision has for its key.

    That keeps `Condition.admitted` the only definition of how numbers, dates and text compare.
    """

    def __init__(self, remote: RemoteIndex) -> None:
        self._remote = remote
        self._values = lru_cache(8)(self._read_values)
        self._within = lru_cache(64)(self._within_range)
        self._warn_if_unused = lru_cache(64)(self._warn_of_unused_key)

    def native(self, scope: Scope) -> Scope:
        """The same documents, with ranges and the user's queries as DSL that the engine runs as it is."""
        ranges = [condition for condition in scope.conditions if condition.values is None]
        if not (ranges or scope.dsl):
            return scope
        clauses = [*map(self._matching, ranges), *map(self.query, scope.clauses)]
        others = tuple(condition for condition in scope.conditions if condition.values is not None)
        return replace(scope, conditions=others, dsl=tuple(map(json.dumps, clauses)))

    def query(self, dsl: Dsl) -> Json:
        """A user's query, with its clauses on metadata keys rewritten."""
        return UserQuery(self._remote.layout.foreign_fields, self._sought).rewritten(dsl)

    def _sought(self, condition: Condition) -> Json:
        if condition.values is not None or condition.bounds:
            self._warn_if_unused(condition.key)
        return self._matching(condition)

    def _warn_of_unused_key(self, key: str) -> None:
        if not self._remote.count(_has_key(key)) and self._remote.count(queries.DOCUMENTS):
            message = "no document of %s has the metadata key %r, so the query's clause on it matches nothing."
            logging.getLogger("esir").warning(message, self._remote.location, key)

    def _matching(self, condition: Condition) -> Json:
        if condition.values is not None:
            query = queries.any_of(fields.FILTERS, [fields.filter_token(condition.key, it) for it in condition.values])
        else:
            query = self._within(replace(condition, negated=False)) if condition.bounds else _has_key(condition.key)
        return queries.documents_but(query) if condition.negated else query

    def _within_range(self, condition: Condition) -> Json:
        """Long runs of admitted values go as ranges, so that a million dates take one clause."""
        plain, hashed = self._values(condition.key)
        admitted = set(condition.admitted(plain))
        runs = [list(run) for inside, run in groupby(plain, admitted.__contains__) if inside]
        runs.sort(key=len, reverse=True)
        spanned = [run for run in runs[:_MOST_RUNS] if len(run) >= _LONG_RUN]
        listed = [value for run in runs[len(spanned) :] for value in run] + condition.admitted(hashed)
        should = [queries.any_of(fields.FILTERS, [fields.filter_token(condition.key, value) for value in listed])]
        for run in spanned:
            first, last = (fields.filter_token(condition.key, value) for value in (run[0], run[-1]))
            should.append({"range": {fields.FILTERS: {"gte": first, "lte": last}}})
        return {"bool": {"should": should}}

    def _read_values(self, key: str) -> tuple[list[str], set[str]]:
        """A key's distinct values: the short ones in the engine's order, and the long ones that are stored hashed."""
        prefix = fields.filter_prefix(key)
        holders = self._remote.pages(_starting(f"{prefix}#"), size=_FIRST_PAGE, stored_fields=["metadata"])
        values = (filter_values(texts.document_of(hit).metadata.get(key)) for page in holders for hit in page)
        hashed = {value for some in values for value in some if not fields.is_plain(value)}
        return list(self._plain_values(prefix)), hashed

    def _plain_values(self, prefix: str) -> Iterator[str]:
        start, after, size = f"{prefix}=", f"{prefix}<", _FIRST_PAGE  # "<" is the character before "="
        sources = [{"token": {"terms": {"field": fields.FILTERS}}}]
        while True:
            page = {"composite": {"sources": sources, "size": size, "after": {"token": after}}}
            buckets = self._remote.aggregate({"values": page}, _starting(start))["values"]["buckets"]
            tokens = [token for bucket in buckets if (token := bucket["key"]["token"]).startswith(start)]
            yield from (token.removeprefix(start) for token in tokens)
            if len(tokens) < size:
                return
            after, size = tokens[-1], min(8 * size, _LARGEST_PAGE)


def _has_key(key: str) -> Json:
    return {"bool": {"should": [_starting(fields.filter_prefix(key) + mark) for mark in "=#"]}}


def _starting(start: str) -> Json:
    return {"prefix": {fields.FILTERS: start}}
