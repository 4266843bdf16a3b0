"""A score, taken apart by term."""

import math
from dataclasses import dataclass

from esir import weighting
from esir.corpus.view import Corpus
from esir.records import Query
from esir.records.table import html_table, printable, text_table

_HEADER = ("term", "tf", "df", "idf", "weight", "query weight", "score", "share")


@dataclass(frozen=True, slots=True)
class TermScore:
    """One query term in one document: `score` is the document's `weight` times the `query_weight`."""

    term: str
    word: str
    tf: int
    df: int
    idf: float
    weight: float
    query_weight: float
    score: float
    share: float


@dataclass(frozen=True, slots=True, repr=False)
class Explanation:
    """A document's score, and every query term's part in it, largest first. Prints the terms that it holds."""

    id: str
    scheme: str
    score: float
    terms: tuple[TermScore, ...]

    @property
    def matched(self) -> list[TermScore]:
        """The terms that the document holds."""
        return [part for part in self.terms if part.tf]

    def __repr__(self) -> str:
        return f"{printable(self.id)} scores {self.score:.4f} under {self.scheme}\n{text_table(_HEADER, self._rows())}"

    def _repr_html_(self) -> str:
        return html_table(_HEADER, self._rows())

    def _rows(self) -> list[tuple[str, ...]]:
        return [
            (
                part.word,
                str(part.tf),
                str(part.df),
                *(f"{value:.4f}" for value in (part.idf, part.weight, part.query_weight, part.score)),
                f"{part.share:.0%}",
            )
            for part in self.matched
        ]


def explain(corpus: Corpus, query: Query, id: str) -> Explanation:
    """Take apart the score that the query's terms give a document."""
    vectors = corpus.vectors([id], query.scheme)
    query = corpus.worded(query, ids=[id])
    tf = vectors.counts.row(0)
    weights = dict(zip(tf, vectors.weights.tolist(), strict=True))
    df = corpus.df(list(query.terms))
    idf = weighting.idf(query.scheme, df, len(corpus))
    if query.scheme == "bm25" and (engine := corpus.engine_scored):
        weights = engine.engine_weights(id, [term for term in query.terms if term in tf])
    total = math.fsum(weights.get(term, 0.0) * weight for term, weight in query.terms.items())
    parts = []
    for (term, query_weight), term_df, term_idf in zip(query.terms.items(), df.tolist(), idf.tolist(), strict=True):
        weight = weights.get(term, 0.0)
        score = weight * query_weight
        share = score / total if total else 0.0
        parts.append(
            TermScore(term, query.word(term), tf.get(term, 0), term_df, term_idf, weight, query_weight, score, share)
        )
    return Explanation(id, query.scheme, total, tuple(sorted(parts, key=lambda part: (-part.score, part.term))))
