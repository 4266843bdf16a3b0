"""The default strategy: Rocchio over BM25 gathers candidates, and the marks and their neighbours rank them."""

from dataclasses import dataclass, replace
from typing import ClassVar

from esir import limits
from esir.corpus import Corpus
from esir.errors import InputError
from esir.records import Hits, Judgments, Query
from esir.strategies.auto.model import Model
from esir.strategies.auto.need import Need
from esir.strategies.auto.ranking import Ranking
from esir.strategies.auto.retrieval import Expansion
from esir.strategies.protocol import Reason
from esir.strategies.searching import among


@dataclass(frozen=True, slots=True, kw_only=True)
class Auto:
    """Ranks by the query, by the judgments, and by how each candidate's nearest neighbours rank.

    A page takes few candidates, and a deep ranking up to `pool`. It uses the index's dense vectors if it has them,
    unless `dense` is False and the query's mode is `terms`.
    """

    name: ClassVar[str] = "auto"
    model: ClassVar[Model] = Model()
    pool: int = 3000
    dense: bool = True

    def __post_init__(self) -> None:
        limits.check_k(self.pool, "auto's pool")
        if not isinstance(self.dense, bool):
            raise InputError(f"auto's dense must be True or False, not {self.dense!r}.")

    def rank(self, corpus: Corpus, query: Query, judgments: Judgments, k: int) -> Hits:
        """The top k. Unless they are excluded, documents marked relevant come first, and the non-relevant last."""
        if _is_left_to_the_engine(query, judgments):
            return corpus.search(query, k)
        return Ranking(corpus, query, judgments, self.model, self.pool, self.dense).top(k)

    def expand(self, corpus: Corpus, query: Query, judgments: Judgments) -> Query:
        """The BM25 query that finds the next page's candidates, and gives them their scores for words."""
        corpus = corpus.estimated()
        need = Need.of(corpus, query, judgments, self.model, dense=self.dense, encode=query.mode != "terms")
        expansion = Expansion.of(corpus, need)
        vector = None if expansion.vector is None else tuple(expansion.vector.tolist())
        return replace(expansion.query, vector=vector)

    def why(self, corpus: Corpus, query: Query, judgments: Judgments, id: str) -> list[Reason]:
        """What raises and lowers the document's score, strongest first. The weights add up to the score."""
        if _is_left_to_the_engine(query, judgments):
            hits = among(corpus, [id]).search(query, 1)
            return [Reason(f"{'matches' if hits else 'does not match'} your query", sum(hits.scores, 0.0))]
        return Ranking(corpus, query, judgments, self.model, self.pool, self.dense).why(id)


def _is_left_to_the_engine(query: Query, judgments: Judgments) -> bool:
    """A user's own DSL ranks as they wrote it, until there is feedback."""
    return query.dsl is not None and query.mode == "terms" and not (judgments.labels or judgments.steering)
