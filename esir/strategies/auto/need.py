"""What a person is after, as `auto` reads it from the query, the judgments and the steering."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from esir.corpus import Corpus
from esir.records import Judgments, Query
from esir.records.counts import Floats
from esir.strategies.rocchio import Rocchio
from esir.strategies.stems import stems

EXAMPLES = 300  # of each verdict: the latest ones are learnt from, which bounds the cost of a round
_HEAVIEST = 100.0


@dataclass(frozen=True, slots=True)
class Bans:
    """Banned terms. A ban covers a word's other forms too, unless one of those is pinned or re-weighted."""

    terms: frozenset[str]
    stems: frozenset[str]

    @classmethod
    def of(cls, corpus: Corpus, steering: Mapping[str, float | None]) -> "Bans":
        """The bans among a review's steered terms."""
        banned = frozenset(term for term, weight in steering.items() if weight == 0)
        return cls(banned, frozenset(stems(corpus, banned)).difference(stems(corpus, steering.keys() - banned)))

    def cover(self, term: str, stem: str) -> bool:
        """Whether a term, which has this stem, is banned."""
        return term in self.terms or stem in self.stems

    def lifted_from(self, corpus: Corpus, weights: Mapping[str, float]) -> dict[str, float]:
        """The weights without the banned terms."""
        pairs = zip(weights, stems(corpus, weights), strict=True)
        return {term: weights[term] for term, stem in pairs if not self.cover(term, stem)}


@dataclass(frozen=True, slots=True, eq=False)
class Need:
    """`words` are matched as typed, `stressed` words earn a bonus, and `vector` is None when no model is in use."""

    words: Mapping[str, float]
    stressed: Mapping[str, float]
    vector: Floats | None
    examples: Mapping[str, bool]
    bans: Bans

    @classmethod
    def of(cls, corpus: Corpus, query: Query, judgments: Judgments, *, dense: bool) -> "Need":
        """Read the need. `dense` allows the index's vectors even where the query's mode is `terms`."""
        query, bans = as_bm25(corpus, query), Bans.of(corpus, judgments.steering)
        latest = [*judgments.relevant[-EXAMPLES:], *judgments.nonrelevant[-EXAMPLES:]]
        examples = {id: judgments.labels[id] for id in sorted(latest)}
        heaviest = max(query.terms.values(), default=0) or 1.0
        words = {} if query.mode == "dense" else {term: weight / heaviest for term, weight in query.terms.items()}
        stressed = {}
        if any(weight != 0 for weight in judgments.steering.values()):
            # Steered weights are on the scale of the expanded query.
            shown = Rocchio().expand(corpus, replace(query, mode="terms"), Judgments(examples))
            strongest = max(bans.lifted_from(corpus, shown.terms).values(), default=0) or 1.0
            for term, weight in judgments.steering.items():
                words[term] = 1.0 if weight is None else min(weight / strongest, _HEAVIEST)
                if (gain := words[term] - shown.terms.get(term, 0.0) / strongest) > 0:
                    stressed[term] = gain
        vector = None
        if query.mode != "terms" or (dense and corpus.has_dense):
            vector = corpus.query_vector(_without_banned_words(corpus, query, bans))
        wanted = {term: weight for term, weight in bans.lifted_from(corpus, words).items() if weight > 0}
        return cls(wanted, stressed, vector, examples, bans)


def as_bm25(corpus: Corpus, query: Query) -> Query:
    """The query weighted for BM25. One whose terms were set by hand or by feedback keeps its own weights."""
    typed = corpus.query(query.text, query.scheme).terms
    # The weights of ltc.ltc drift as the index changes, so only its terms can be compared.
    as_typed = typed.keys() == query.terms.keys() if query.scheme == "ltc.ltc" else typed == query.terms
    return replace(query, terms=corpus.query(query.text, "bm25").terms if as_typed else query.terms, scheme="bm25")


def _without_banned_words(corpus: Corpus, query: Query, bans: Bans) -> Query:
    allowed = bans.lifted_from(corpus, query.terms)
    if len(allowed) == len(query.terms):
        return query
    letters = list(query.text)
    for term, start, end in corpus.analyzer.tokens(query.text):
        if term not in allowed:
            letters[start:end] = " " * (end - start)
    return replace(query, terms=allowed, text="".join(letters) if allowed else "", vector=None)
