"""How far the stored ltc weights can be below the true ones, now that documents have come and gone.

A stored weight is (1 + log tf) / norm, and the norm is as old as the document's last weighting.

- A document outside the base generation is audited: its counts are fetched, and its true norm is worked out.
- The base was weighted by statistics that counted all of its members. So a term's idf then was at most
  log(size / members that still hold it). Where today's idf is at least `_KEPT` × that − shift for each of a
  document's terms, the triangle inequality gives norm today ≥ norm then × (`_KEPT` − shift / rarity), with
  rarity the root mean square of its idfs.
- A member that holds any other term, or whose rarity is low, is audited too.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np

from esir import weighting
from esir.backends.cluster import queries
from esir.backends.cluster.census import Census
from esir.backends.cluster.remote import RemoteIndex
from esir.backends.cluster.responses import Json
from esir.backends.cluster.rows import Row, Rows
from esir.backends.cluster.vocabulary import Vocabulary
from esir.records.counts import Ints

_KEPT = 0.96
_SHIFT = 0.005  # lets the idf of a very common term move, though that is a large share of next to nothing
_LOW_RARITY = 0.5
_OUTLIERS = 128


@dataclass(frozen=True, slots=True)
class Drift:
    """No true weight is more than `slack` times the stored one, except in the outliers."""

    slack: float = 1.0
    outliers: Mapping[str, Row] = field(default_factory=dict)


class Audit:
    """Works out the drift of one revision. It reads the documents that changed and those close to them, not all."""

    def __init__(self, remote: RemoteIndex, census: Census, vocabulary: Vocabulary, rows: Rows) -> None:
        self._remote = remote
        self._census = census
        self._vocabulary = vocabulary
        self._rows = rows

    def drift(self) -> Drift:
        """The bound, with the few documents that would loosen it most set apart."""
        base, documents = self._census.base, self._census.statistics.documents
        if not self._census.changes or not documents:
            return Drift()
        shift = _SHIFT + math.log10(max(base.size / documents, 1))
        kept = _KEPT - shift / _LOW_RARITY
        worst: list[tuple[float, str, Row]] = []
        if kept < 0.5:
            # Most of the base is gone, so what is left says little about the old df.
            slack = 1.0
            self._inspect(queries.DOCUMENTS, worst)
        else:
            slack = 1 / kept
            df_outside = self._inspect(base.others, worst)
            suspects = [
                queries.holding_any(self._fallen(df_outside, shift)),
                {"range": {"esir.rarity": {"lt": _LOW_RARITY}}},
            ]
            self._inspect({"bool": {"filter": base.members, "should": suspects, "minimum_should_match": 1}}, worst)
        slack = max([slack, *(ratio for ratio, _, _ in worst[_OUTLIERS:])])
        return Drift(slack, {id: row for ratio, id, row in worst if ratio > slack})

    def _inspect(self, query: Json, worst: list[tuple[float, str, Row]]) -> Ints:
        """Keep the greatest ratios of stored to true norm in `worst`, and count the terms of the query's matches."""
        df = np.zeros(0, np.int64)
        for page in self._pages(query):
            rows = self._rows.of_hits(page)
            block = self._rows.block(rows.values())
            ratios = block.stored_norms / self._rows.norms(block)
            worst[:] = sorted([*worst, *zip(ratios.tolist(), rows, rows.values(), strict=True)], reverse=True)
            del worst[_OUTLIERS + 1 :]
            df, earlier = np.bincount(block.counts.columns, minlength=len(df)), df
            df[: len(earlier)] += earlier
        return df

    def _pages(self, query: Json) -> Iterator[list[Json]]:
        return self._remote.pages(query, self._rows.fields, size=self._census.page)

    def _fallen(self, df_outside: Ints, shift: float) -> list[str]:
        """The terms of the base whose idf may have fallen by more than the bound allows."""
        numbers = np.flatnonzero(df_outside)
        df = self._vocabulary.df(numbers)
        then = weighting.idf("ltc", df - df_outside[numbers], self._census.base.size)
        now = weighting.idf("ltc", df, self._census.statistics.documents)
        return [self._vocabulary.terms[number] for number in numbers[now < _KEPT * then - shift].tolist()]
