"""What a person is after, as `auto` reads it from the query, the judgments and the steering."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import chain, compress

import numpy as np

from esir import limits, weighting
from esir.corpus import Corpus, Vectors
from esir.corpus.memo import Memo
from esir.records import Judgments, Query
from esir.records.counts import Floats
from esir.strategies.auto.model import Model
from esir.strategies.feedback import strongest
from esir.strategies.stems import forms, stems

_EXAMPLES = 300  # of each verdict: the latest ones are learnt from, which bounds the cost of a round


@dataclass(frozen=True, slots=True)
class Bans:
    """Banned terms. A ban covers a word's other forms too, unless one of those is pinned or re-weighted."""

    terms: frozenset[str]
    stems: frozenset[str]

    @classmethod
    def of(cls, corpus: Corpus, steering: Mapping[str, float | None]) -> "Bans":
        """The bans among a review's steered terms."""
        banned = frozenset(term for term, weight in steering.items() if weight == 0)
        if not banned:
            return cls(banned, banned)
        return cls(banned, frozenset(stems(corpus, banned)).difference(stems(corpus, steering.keys() - banned)))

    def allow(self, corpus: Corpus, terms: Iterable[str]) -> list[bool]:
        """Whether each term may be used."""
        listed = list(terms)
        pairs = zip(listed, stems(corpus, listed), strict=True)
        return [term not in self.terms and stem not in self.stems for term, stem in pairs]

    def applied_to(self, corpus: Corpus, weights: Mapping[str, float]) -> dict[str, float]:
        """The weights without the banned terms."""
        return dict(compress(weights.items(), self.allow(corpus, weights)))

    def silence(self, corpus: Corpus, vectors: Vectors) -> Vectors:
        """The documents' vectors, in which a banned term weighs nothing."""
        if not self.terms:
            return vectors
        allowed = np.array(self.allow(corpus, vectors.counts.terms), bool)
        return replace(vectors, weights=vectors.weights * allowed[vectors.counts.columns])


@dataclass(frozen=True, slots=True, eq=False)
class Words:
    """The query before feedback: BM25 weights of length 1, and each typed word as a group of forms with one idf."""

    weights: Mapping[str, float]
    groups: list[list[str]]
    idf: Floats

    @classmethod
    def of(cls, corpus: Corpus, query: Query, bans: Bans, other_forms: float) -> "Words":
        """The words to match. There are none in the dense mode, or where the user's own DSL does the matching."""
        given = (
            {} if query.mode == "dense" or query.dsl is not None else bans.applied_to(corpus, _as_bm25(corpus, query))
        )
        groups = forms(corpus, [term for term in given if term in query.asked and given[term] > 0])
        terms = list(dict.fromkeys([*given, *chain.from_iterable(groups)]))
        df = dict(zip(terms, corpus.df(terms).tolist(), strict=True))
        idf = dict(zip(terms, _idf(corpus, df.values()).tolist(), strict=True))
        groups = [group for group in groups if any(map(df.__getitem__, group))]
        group_idf = _idf(corpus, (sum(map(df.__getitem__, group)) for group in groups))

        weights, parts = dict(given), {term: weight * idf[term] for term, weight in given.items()}
        for group, shared in zip(groups, group_idf.tolist(), strict=True):
            typed = sum(given.get(form, 0.0) for form in group)
            # All forms of a word score by one idf, so that a rare form has no advantage.
            weights |= {form: given.get(form, other_forms * typed) * shared / idf[form] for form in group if df[form]}
            parts |= dict.fromkeys(group, 0.0) | {group[0]: typed * shared}
        length = math.hypot(*parts.values()) or 1.0
        others = strongest({term: weights[term] for term in weights.keys() - given}, limits.QUERY_TERMS - len(given))
        return cls({term: weights[term] / length for term in (*given, *others)}, groups, group_idf)


@dataclass(frozen=True, slots=True, eq=False)
class Need:
    """`examples` are the judgments that teach, with strengths of at most 1. `vector` is None when none are in use."""

    query: Query
    words: Words
    vector: Floats | None
    examples: Judgments
    bans: Bans
    model: Model

    @classmethod
    def of(cls, corpus: Corpus, query: Query, judgments: Judgments, model: Model, *, dense: bool) -> "Need":
        """Read the need. `dense` allows the index's vectors even where the query's mode is `terms`."""
        bans, dense = Bans.of(corpus, judgments.steering), query.mode != "terms" or (dense and corpus.has_dense)

        def read() -> tuple[Words, Floats | None]:
            vector = corpus.query_vector(_without_banned_words(corpus, query, bans)) if dense else None
            return Words.of(corpus, query, bans, model.other_forms), vector

        # Every round of a review has the same query, and reading it can take requests or a run of the encoder.
        words, vector = corpus.memo("auto's queries", Memo).get((query, tuple(query.asked), bans, dense, model), read)
        return cls(query, words, vector, _examples(judgments), bans, model)

    @property
    def evidence(self) -> float:
        """The number of relevant examples, each counted by its strength."""
        return sum(map(self.examples.weight, self.examples.relevant))

    @property
    def is_weighted_by_hand(self) -> bool:
        """Whether a word is pinned or re-weighted."""
        return any(weight != 0 for weight in self.examples.steering.values())

    @property
    def brevity(self) -> float:
        """Most for a query of one word, and soon near 0 for more: what is rejected for a long query is a near miss."""
        most = 1.0 if self.vector is None else self.model.dense_brevity
        return most / len(self.words.groups) ** 2 if self.words.groups else 0.0

    @property
    def ambiguity(self) -> float:
        """From 0 to 1: how likely the best matches are to be about the wrong thing. A relevant mark settles it."""
        return 0.0 if self.evidence else self.brevity


def _examples(judgments: Judgments) -> Judgments:
    strengths = {}
    for ids in (judgments.relevant, judgments.nonrelevant):
        latest = [id for id in ids if judgments.weight(id) > 0][-_EXAMPLES:]
        greatest = max(map(judgments.weight, latest), default=1.0)
        strengths.update({id: judgments.weight(id) / greatest for id in latest})
    return Judgments({id: judgments.labels[id] for id in sorted(strengths)}, judgments.steering, strengths)


def _idf(corpus: Corpus, df: Iterable[int]) -> Floats:
    return weighting.idf("bm25", np.minimum(np.fromiter(df, np.int64), len(corpus)), len(corpus))


def _as_bm25(corpus: Corpus, query: Query) -> dict[str, float]:
    """The weights without what an ltc scheme did to them: it takes the log of a repeated word, and may add the idf."""
    terms, weights = list(query.terms), np.fromiter(query.terms.values(), float)
    if query.scheme == "ltc.ltc":
        idf = weighting.idf(query.scheme, corpus.df(terms), len(corpus))
        weights = weights / np.where(idf > 0, idf, np.inf)
        weights[idf == 0] = min(weights[idf > 0], default=1.0)
    if query.scheme != "bm25":
        typed = Counter(corpus.analyzer.terms(query.text))
        tf = np.array([typed[term] or 1 for term in terms], np.int64)
        weights = weights * tf / weighting.log_tf(tf)
    return dict(zip(terms, weights.tolist(), strict=True))


def _without_banned_words(corpus: Corpus, query: Query, bans: Bans) -> Query:
    allowed = bans.applied_to(corpus, query.terms)
    if len(allowed) == len(query.terms):
        return query
    letters = list(query.text)
    for term, start, end in corpus.analyzer.tokens(query.text):
        if term not in allowed:
            letters[start:end] = " " * (end - start)
    return replace(query, terms=allowed, text="".join(letters) if allowed else "", vector=None)
