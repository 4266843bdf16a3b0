"""What a person is after, as `auto` reads it from the query, the judgments and the steering."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from esir import limits, weighting
from esir.corpus import Corpus
from esir.corpus.memo import Memo
from esir.records import Judgments, Query
from esir.records.counts import Floats
from esir.strategies.auto.examples import doubted, latest
from esir.strategies.auto.model import Model
from esir.strategies.auto.steering import Bans
from esir.strategies.feedback import strongest
from esir.strategies.stems import forms

_BRIEF = 2  # words


@dataclass(frozen=True, slots=True, eq=False)
class Words:
    """The query before feedback: BM25 weights of length 1, and each typed word as a group of forms with one idf."""

    weights: Mapping[str, float]
    groups: list[list[str]]
    idf: Floats

    @property
    def forms(self) -> list[str]:
        """Every form of every typed word, group by group."""
        return list(chain.from_iterable(self.groups))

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

        if len(groups) == 1:  # another form can have another sense, and no second word is there to settle it
            other_forms /= 2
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
    """`examples` are the judgments that teach, with strengths of at most 1. `dense` is whether vectors rank."""

    query: Query
    words: Words
    dense: bool
    vector: Floats | None
    examples: Judgments
    bans: Bans
    model: Model

    @classmethod
    def of(
        cls, corpus: Corpus, query: Query, judgments: Judgments, model: Model, *, dense: bool, encode: bool = True
    ) -> "Need":
        """Read the need. `dense` allows the index's vectors even where the query's mode is `terms`.

        Without `encode` there is no `vector`, which spares the encoder when only the terms are wanted.
        """
        bans, dense = Bans.of(corpus, judgments.steering), query.mode != "terms" or (dense and corpus.has_dense)
        encode = encode and dense

        def read() -> tuple[Words, Floats | None]:
            vector = corpus.query_vector(_without_banned_words(corpus, query, bans)) if encode else None
            return Words.of(corpus, query, bans, model.other_forms), vector

        # Every round of a review has the same query, and reading it can take requests or a run of the encoder.
        words, vector = corpus.memo("auto's queries", Memo).get((query, tuple(query.asked), bans, encode, model), read)
        need = cls(query, words, dense, vector, latest(judgments), bans, model)
        # For a longer query, relevant and rejected documents are alike as a rule, and that shows no mistake.
        doubt = model.doubt * need.brevity if len(words.groups) <= _BRIEF else 0.0
        return replace(need, examples=doubted(corpus, need.examples, words.weights, bans, doubt))

    @property
    def evidence(self) -> float:
        """The number of relevant examples, each counted by its strength."""
        return sum(map(self.examples.weight, self.examples.relevant))

    @property
    def is_weighted(self) -> bool:
        """Whether a word is pinned or re-weighted. Signals that weigh the typed words by idf would overrule that."""
        return any(weight != 0 for weight in self.examples.steering.values())

    @property
    def brevity(self) -> float:
        """Most for a query of one word, and soon near 0 for more: what is rejected for a long query is a near miss."""
        most = self.model.dense_brevity if self.dense else 1.0
        return most / len(self.words.groups) ** 2 if self.words.groups else 0.0

    @property
    def ambiguity(self) -> float:
        """From 0 to 1: how likely the best matches are to be about the wrong thing. A relevant mark settles it."""
        return self.brevity * max(1 - self.evidence, 0)

    @property
    def alpha(self) -> float:
        """Rocchio's α. A brief query gives way to a relevant mark, which says far more about what is wanted."""
        return 1 - self.model.give_way * (self.brevity - self.ambiguity)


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
