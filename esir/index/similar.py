"""From what a user gives `Index.similar` to what the strategy takes."""

import logging
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from esir import limits
from esir.corpus import Corpus
from esir.errors import InputError, LimitError
from esir.records import MODES, Document, Hit, Hits, Judgments, Query, Scope, as_ids
from esir.records.dsl import Dsl, checked_dsl, is_dsl
from esir.records.query import checked_weight
from esir.records.table import printable
from esir.strategies.similar import Similar

GivenExample = str | Document | Hit
Examples = (
    GivenExample
    | Iterable[GivenExample]
    | Mapping[str, float]
    | Mapping[Document, float]
    | Mapping[str | Document, float]
)


@dataclass(frozen=True, slots=True)
class SimilarRequest:
    """One call of `Index.similar`, checked."""

    judgments: Judgments
    pasted: Mapping[Document, float]
    query: Query
    among: list[str] | None
    mode: str | None
    k: int
    offset: int

    @classmethod
    def of(
        cls,
        like: Examples,
        unlike: Examples,
        query: str | Query | Dsl | None,
        among: Iterable[str] | Hits | None,
        mode: str | None,
        k: int,
        offset: int,
    ) -> "SimilarRequest":
        """Refuse what cannot work, before any request is made."""
        limits.check_k(k)
        limits.check_whole("offset", offset, 0, limits.K - k)
        if mode is not None and mode not in MODES:
            raise InputError(f"unknown mode {mode!r}. Choose from {', '.join(MODES)}.")
        wanted, unwanted = _weights(like), _weights(unlike)
        if both := [it if isinstance(it, str) else it.id for it in wanted.keys() & unwanted.keys()]:
            raise InputError(f"{min(both)!r} is given as both like and unlike.")
        if len(wanted) + len(unwanted) > limits.EXAMPLES:
            raise LimitError(
                f"there are {len(wanted) + len(unwanted):,} examples, and the limit is {limits.EXAMPLES:,}."
            )
        if not any(wanted.values()) and not query and not (any(unwanted.values()) and among is not None):
            raise InputError("give similar an example to be like, or beside `unlike` a query or `among`.")
        signed = wanted | {example: -weight for example, weight in unwanted.items()}
        ids = {id: weight for id, weight in signed.items() if isinstance(id, str)}
        judgments = Judgments({id: id in wanted for id in ids}, weights={id: abs(it) for id, it in ids.items()})
        pasted = {document: weight for document, weight in signed.items() if isinstance(document, Document)}
        listed = None if among is None else as_ids(among.ids if isinstance(among, Hits) else among)
        if listed:
            limits.check_k(len(listed), "the number of ids in among")
        return cls(judgments, pasted, _unanalysed(query), listed, mode, k, offset)

    def answer(self, corpus: Corpus) -> Hits:
        """The page of hits."""
        among = None if self.among is None else frozenset(self.among)
        corpus = corpus.within(corpus.where & Scope(among=among)).without(self.judgments.labels)
        strategy = Similar(pasted=self.pasted, mode=self.mode or ("hybrid" if corpus.has_dense else "terms"))
        end = self.offset + self.k
        hits = strategy.rank(corpus, self.query, self.judgments, min(end + len(self.pasted), limits.K))
        # A pasted document may be one of the index's own, or only share its id.
        pasted = {(document.id, document.content) for document in self.pasted}
        suspects = hits.take([at for at, id in enumerate(hits.ids) if any(id == it.id for it in self.pasted)])
        own = {hit.id for hit in suspects if (hit.id, hit.document.content) in pasted}
        hits = hits.take([at for at, id in enumerate(hits.ids) if id not in own])
        return hits[self.offset : end].loaded()


def report_missing(hits: Hits) -> None:
    """Say which examples had no part in the search."""
    if hits.missing:
        logging.getLogger("esir").warning(
            "left out %d example(s) that the index does not have, or has not refreshed yet: %s",
            len(hits.missing),
            printable(", ".join(hits.missing), 200),
        )


def _weights(examples: Examples) -> dict[str | Document, float]:
    listed = [examples] if isinstance(examples, str) or not isinstance(examples, Iterable) else examples
    weights: dict[str | Document, float] = {}
    for example in listed:
        weight = examples[example] if isinstance(examples, Mapping) else 1.0  # type: ignore[index]
        key = example if isinstance(example, Document) else as_ids([getattr(example, "id", example)])[0]
        weights[key] = checked_weight(weight, f"the example {getattr(key, 'id', key)!r}")
    return weights


def _unanalysed(query: str | Query | Dsl | None) -> Query:
    """The query with its words left as typed. On an attached index, analysing them would cost a request."""
    if isinstance(query, Query):
        return query
    if is_dsl(query):
        return Query({}, "bm25", dsl=checked_dsl(query))
    return Query({}, "bm25", text=limits.checked_query_text("" if query is None else query))
