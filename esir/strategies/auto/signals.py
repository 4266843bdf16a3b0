"""The signals of relevance that `auto` adds up, in their order. Each has one value for each row of the pool."""

import math
from collections.abc import Callable
from typing import NamedTuple, cast

import numpy as np

from esir import weighting
from esir.corpus import Corpus
from esir.records import Query
from esir.records.counts import Floats
from esir.strategies.auto.evidence import Evidence, Teller
from esir.strategies.diversity import marginal_picks
from esir.strategies.searching import among, search_deep

_SHARPNESS = 8  # the last candidate counts e⁸ times less as a leader than the first
_OWN_LIKENESS = 0.3  # a leader is wholly like itself, which says less than being like another
# Where a marked document stands among its neighbours, from 0 for the last candidate to 1 for the first.
_RELEVANT_SEED, _NONRELEVANT_SEED = 1.3, 0.1


class Signal(NamedTuple):
    """`values` is given the sum of the signals before it, and `explanation` the value that it is to explain."""

    name: str
    applies: Callable[[Evidence], object]
    values: Callable[[Corpus, Evidence, Floats], Floats]
    explanation: Callable[[Teller, float], str]


def _own_terms(evidence: Evidence, own: bool = True) -> dict[str, float]:
    """The terms of the expanded query that came from the user, or else those that came from feedback."""
    given = evidence.need.words.weights.keys() | evidence.need.examples.steering.keys()
    return {term: weight for term, weight in evidence.query.terms.items() if (term in given) == own}


def _words(_corpus: Corpus, evidence: Evidence, _scores: Floats) -> Floats:
    """BM25, with weight moved towards the typed words that documents repeat: a subject recurs, and filler does not."""
    need, pool, terms = evidence.need, evidence.pool, _own_terms(evidence)
    cells, which = pool.cells_of(list(terms))
    typed = np.array([0 if term in need.examples.steering else need.words.weights[term] for term in terms], float)
    occurrences, holders = (np.bincount(which, counts, len(terms)) for counts in (pool.counts.tf[cells], None))
    repeats = np.log((occurrences + 2) / (holders + 2))  # the 2 keeps one document from deciding
    shares = typed * np.bincount(which, pool.bm25.weights[cells], len(terms))
    moved = need.model.subject * typed * (repeats - repeats @ shares / (shares.sum() or 1.0))
    weights = np.fromiter(terms.values(), float) + moved
    return np.bincount(pool.cell_rows[cells], pool.bm25.weights[cells] * weights[which], len(pool)).astype(float)


def _own_query(corpus: Corpus, evidence: Evidence, _scores: Floats) -> Floats:
    """The engine's score for the user's DSL, as a share of the best."""
    ids = [evidence.pool.ids[row] for row in evidence.candidates.tolist()]
    hits = search_deep(among(corpus, ids), Query({}, dsl=evidence.query.dsl), len(ids))
    values = np.zeros(len(evidence.pool))
    values[[evidence.pool.row_of[id] for id in hits.ids]] = hits.scores
    return values / (float(values.max()) or 1.0)


def _all_words(_corpus: Corpus, evidence: Evidence, _scores: Floats) -> Floats:
    """The share of the typed words that a document holds, by idf. The power leaves little for less than all."""
    words, pool = evidence.need.words, evidence.pool
    cells, which = pool.cells_of([form for group in words.groups for form in group])
    group_of = np.repeat(np.arange(len(words.groups)), list(map(len, words.groups)))
    holds = np.zeros((len(pool), len(words.groups)), bool)
    holds[pool.cell_rows[cells], group_of[which]] = True
    values: Floats = evidence.need.model.all_words * (holds @ words.idf / words.idf.sum()) ** 4
    return values


def _title(corpus: Corpus, evidence: Evidence, _scores: Floats) -> Floats:
    """The share of the title's words that were typed, by idf."""
    pool, values = evidence.pool, np.zeros(len(evidence.pool))
    titles = {id: document.title for id, document in evidence.documents(evidence.found.ids).items() if document.title}
    counts = corpus.analyzer.count(list(titles.values()))
    idf = np.append(weighting.idf("bm25", pool.bm25.df, len(corpus)), 0)[pool.counts.find(counts.terms)]
    forms = {form for group in evidence.need.words.groups for form in group}
    typed = idf * np.array([term in forms for term in counts.terms], bool)
    shares = counts.row_sums(typed[counts.columns]) / (counts.row_sums(idf[counts.columns]) + 1)
    values[[pool.row_of[id] for id in titles]] = shares
    return evidence.need.model.title * values


def _meaning(_corpus: Corpus, evidence: Evidence, _scores: Floats) -> Floats:
    """The cosine of the document's dense vector with the query's."""
    embeddings, vector = cast(Floats, evidence.pool.embeddings), cast(Floats, evidence.need.vector)
    cosines: Floats = np.einsum("ij,j->i", embeddings, vector).astype(np.float64)
    return evidence.need.model.meaning * cosines


def _leaders(_corpus: Corpus, evidence: Evidence, scores: Floats) -> Floats:
    """Likeness to the best candidates, on the scale of the scores. It counts for less after a brief query."""
    rows, need = evidence.candidates, evidence.need
    spread = float(np.ptp(scores[rows]))
    belief = np.exp(_SHARPNESS * (scores[rows] - scores[rows].max()) / (spread or 1.0))
    likeness = belief @ evidence.pool.likeness.rows(rows)
    likeness[rows] -= (1 - _OWN_LIKENESS) * belief
    values: Floats = need.model.leaders * (1 - math.sqrt(need.ambiguity)) * spread * likeness / belief.sum()
    return values


def _neighbours(_corpus: Corpus, evidence: Evidence, scores: Floats) -> Floats:
    """What spreading along the graph changes. A relevant example leads all candidates, and a rejected one trails."""
    lowest, spread = scores[evidence.candidates].min(), np.ptp(scores[evidence.candidates])
    seeds, stage = scores.copy(), evidence.stage
    strengths = np.fromiter(evidence.need.examples.weights.values(), float)
    marked = lowest + spread * np.where(evidence.labels, _RELEVANT_SEED, _NONRELEVANT_SEED)
    seeds[evidence.examples] = strengths * marked + (1 - strengths) * (lowest + spread / 2)
    return evidence.pool.graph.spread(seeds, stage.spread * (1 - evidence.need.ambiguity), stage.steps) - seeds


def _variety(_corpus: Corpus, evidence: Evidence, scores: Floats) -> Floats:
    """Less for being like an earlier result, so that a page shows several senses of an ambiguous query."""
    rows, values = evidence.candidates, np.zeros(len(scores))
    likeness = evidence.pool.likeness.rows(rows)[:, rows] * (evidence.need.model.variety * evidence.need.ambiguity)
    values[rows] = -marginal_picks(scores[rows], likeness.__getitem__, evidence.stage.depth)[1]
    return values


def _tell_words(teller: Teller, _value: float) -> str:
    return f"has {teller.shared(_own_terms(teller.evidence))} from your query"


def _tell_title(teller: Teller, _value: float) -> str:
    evidence = teller.evidence
    title = teller.corpus.analyzer.terms(teller.document(teller.row).title)
    typed = (form for group in evidence.need.words.groups for form in group if form in title)
    return f"has {teller.shared(dict.fromkeys(typed, 1.0)) or 'your words'} in its title"


def _tell_all_words(teller: Teller, value: float) -> str:
    complete = value > teller.evidence.need.model.all_words * (1 - 1e-9)
    return f"has {'all' if complete else 'some'} of your words"


def _tell_neighbours(teller: Teller, value: float) -> str:
    shared = teller.shared_with(teller.evidence.pool.graph.neighbours(teller.row))
    return f"is like documents that score {'higher' if value > 0 else 'lower'}{shared}"


SIGNALS = (
    Signal("words", lambda it: it.query.terms, _words, _tell_words),
    Signal(
        "added words",
        lambda it: it.query.terms.keys() - it.need.words.weights.keys(),
        lambda _corpus, it, _scores: it.bm25(_own_terms(it, own=False)),
        lambda teller, _: f"has {teller.shared(_own_terms(teller.evidence, own=False))}, which feedback added",
    ),
    Signal("own query", lambda it: it.query.dsl and len(it.candidates), _own_query, lambda *_: "matches your query"),
    Signal(
        "all words",
        lambda it: len(it.need.words.groups) > 1 and not it.need.is_weighted_by_hand,
        _all_words,
        _tell_all_words,
    ),
    Signal("title", lambda it: it.is_blind and it.need.words.groups, _title, _tell_title),
    Signal(
        "meaning",
        lambda it: it.need.vector is not None,
        _meaning,
        lambda _, value: f"is {'close in meaning to' if value > 0 else 'far in meaning from'} the query",
    ),
    Signal(
        "like relevant",
        lambda it: len(it.examples),
        lambda _corpus, it, _scores: it.resemblance.clip(min=0).sum(axis=0),
        lambda teller, _: teller.resemblance(relevant=True),
    ),
    Signal(
        "like nonrelevant",
        lambda it: len(it.examples),
        lambda _corpus, it, _scores: it.resemblance.clip(max=0).sum(axis=0),
        lambda teller, _: teller.resemblance(relevant=False),
    ),
    Signal("leaders", lambda it: it.is_blind, _leaders, lambda *_: "is like the best results"),
    Signal("neighbours", lambda it: len(it.candidates), _neighbours, _tell_neighbours),
    Signal("variety", lambda it: it.is_blind and it.need.ambiguity, _variety, lambda *_: "is like a result above it"),
)
