"""The default strategy: Rocchio over BM25 gathers candidates, and a model that adapts to the judgments ranks them."""

from dataclasses import dataclass
from typing import ClassVar

from esir import limits
from esir.corpus import Corpus
from esir.errors import InputError
from esir.records import Hits, Judgments, Query
from esir.strategies.auto.need import Bans, Need, as_bm25
from esir.strategies.auto.ranking import gather, ranking
from esir.strategies.auto.reasons import reasons
from esir.strategies.auto.weights import Weights, fitted
from esir.strategies.protocol import Reason
from esir.strategies.rocchio import Rocchio


@dataclass(frozen=True, slots=True, kw_only=True)
class Auto:
    """Ranks `pool` candidates by the query, by the judgments, and by how their nearest neighbours rank.

    It uses the index's dense vectors if it has them, unless `dense` is False and the query's mode is `terms`.
    """

    name: ClassVar[str] = "auto"
    pool: int = 3000
    dense: bool = True

    def __post_init__(self) -> None:
        limits.check_k(self.pool, "auto's pool")
        if not isinstance(self.dense, bool):
            raise InputError(f"auto's dense must be True or False, not {self.dense!r}.")

    def rank(self, corpus: Corpus, query: Query, judgments: Judgments, k: int) -> Hits:
        """The top k. Unless they are excluded, documents marked relevant come first, and the non-relevant last."""
        need = Need.of(corpus, query, judgments, dense=self.dense)
        evidence = gather(corpus, need, judgments.labels, self.pool)
        return Hits() if evidence is None else ranking(corpus, need, judgments, evidence, self._weights(need), k)

    def expand(self, corpus: Corpus, query: Query, judgments: Judgments) -> Query:
        """Rocchio's query over BM25, without any form of a banned word."""
        moved = Rocchio().expand(corpus, as_bm25(corpus, query), Judgments(judgments.labels))
        allowed = Bans.of(corpus, judgments.steering).lifted_from(corpus, moved.terms)
        return moved.with_terms(allowed).steered(judgments.steering)

    def why(self, corpus: Corpus, query: Query, judgments: Judgments, id: str) -> list[Reason]:
        """What raises and lowers the document's score, strongest first."""
        need = Need.of(corpus, query, judgments, dense=self.dense)
        evidence = gather(corpus, need, judgments.labels, self.pool, also=id)
        told = [] if evidence is None else reasons(corpus, evidence, self._weights(need).parts(evidence), id)
        if id not in judgments.labels:
            return told
        decisive = 1 + sum(abs(reason.weight) for reason in told)
        if judgments.labels[id]:
            return [Reason("is marked relevant", decisive), *told]
        return [*told, Reason("is marked not relevant", -decisive)]

    def _weights(self, need: Need) -> Weights:
        return fitted(dense=need.vector is not None)
