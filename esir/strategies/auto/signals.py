"""The signals of relevance that `auto` adds up, in their order. Each has one value for each row of the pool."""

import math
from collections.abc import Callable
from typing import NamedTuple, cast

import numpy as np

from esir import weighting
from esir.corpus import Corpus
from esir.records import Document, Query
from esir.records.counts import Floats
from esir.strategies.auto.candidates import Candidates
from esir.strategies.auto.explainer import Explainer
from esir.strategies.diversity import marginal_picks
from esir.strategies.searching import among, search_deep
from esir.strategies.stems import stems

_LEAST_DEVIATION = 0.005
_OPENING = 100  # characters
_SHARPNESS = 8  # the last candidate counts e⁸ times less as a leader than the first
_OWN_LIKENESS = 0.3  # a leader is wholly like itself, which says less than being like another
# Where a marked document stands among its neighbours, from 0 for the last candidate to 1 for the first.
_RELEVANT_SEED, _NONRELEVANT_SEED = 1.3, 0.1


class Signal(NamedTuple):
    """`values` is given the sum of the signals before it, and `explanation` the value that it is to explain."""

    name: str
    applies: Callable[[Candidates], object]
    values: Callable[[Corpus, Candidates, Floats], Floats]
    explanation: Callable[[Explainer, float], str]


def _own_terms(corpus: Corpus, candidates: Candidates, own: bool = True) -> dict[str, float]:
    """The terms of the expanded query that came from the user, or else those that came from feedback."""
    need, terms = candidates.need, candidates.query.terms
    given = set(need.words.weights)
    if steered := set(stems(corpus, need.examples.steering)):
        given.update(term for term, stem in zip(terms, stems(corpus, terms), strict=True) if stem in steered)
    return {term: weight for term, weight in terms.items() if (term in given) == own}


def _weighs_words(candidates: Candidates) -> bool:
    """Whether there are several typed words, and the person has left their weights to `auto`."""
    return len(candidates.need.words.groups) > 1 and not candidates.need.is_weighted


def _subject(_corpus: Corpus, candidates: Candidates, _scores: Floats) -> Floats:
    """BM25 with weight moved towards the typed words that documents repeat: a subject recurs, and filler does not."""
    need, pool = candidates.need, candidates.pool
    cells, which = pool.cells_of(list(need.words.weights))
    typed = np.fromiter(need.words.weights.values(), float)
    occurrences, holders = (np.bincount(which, counts, len(typed)) for counts in (pool.counts.tf[cells], None))
    repeats = np.log((occurrences + 2) / (holders + 2))  # the 2 keeps one document from deciding
    shares = typed * np.bincount(which, pool.bm25.weights[cells], len(typed))
    moved = need.model.subject * typed * (repeats - repeats @ shares / (shares.sum() or 1.0))
    return np.bincount(pool.cell_rows[cells], pool.bm25.weights[cells] * moved[which], len(pool)).astype(float)


def _own_query(corpus: Corpus, candidates: Candidates, _scores: Floats) -> Floats:
    """The engine's score for the user's DSL, as a share of the best."""
    ids = [candidates.pool.ids[row] for row in candidates.rows.tolist()]
    hits = search_deep(among(corpus, ids), Query({}, dsl=candidates.query.dsl), len(ids))
    values = np.zeros(len(candidates.pool))
    values[[candidates.pool.row_of[id] for id in hits.ids]] = hits.scores
    return values / (float(values.max()) or 1.0)


def _all_words(_corpus: Corpus, candidates: Candidates, _scores: Floats) -> Floats:
    """The share of the typed words that a document holds, by idf. The power leaves little for less than all."""
    words, pool = candidates.need.words, candidates.pool
    cells, which = pool.cells_of(words.forms)
    group_of = np.repeat(np.arange(len(words.groups)), list(map(len, words.groups)))
    holds = np.zeros((len(pool), len(words.groups)), bool)
    holds[pool.cell_rows[cells], group_of[which]] = True
    values: Floats = candidates.need.model.all_words * (holds @ words.idf / words.idf.sum()) ** 4
    return values


def _heading(document: Document) -> str:
    """The title, or else the opening words, which often say the same."""
    return document.title or document.text[:_OPENING]


def _title(corpus: Corpus, candidates: Candidates, _scores: Floats) -> Floats:
    """Dice's coefficient of the title and the typed words, by idf."""
    pool, values = candidates.pool, np.zeros(len(candidates.pool))
    titles = {id: _heading(document) for id, document in candidates.documents(candidates.found.ids).items()}
    counts = corpus.analyzer.count(list(titles.values()))
    idf = np.append(weighting.idf("bm25", pool.bm25.df, len(corpus)), 0)[pool.counts.find(counts.terms)]
    forms = set(candidates.need.words.forms)
    typed = idf * np.array([term in forms for term in counts.terms], bool)
    both = counts.row_sums(idf[counts.columns]) + candidates.need.words.idf.sum()
    values[[pool.row_of[id] for id in titles]] = 2 * counts.row_sums(typed[counts.columns]) / both
    return candidates.need.model.title * values


def _meaning(_corpus: Corpus, candidates: Candidates, _scores: Floats) -> Floats:
    """The cosine of the document's dense vector with the query's, in standard deviations, as models differ in scale."""
    embeddings, vector = cast(Floats, candidates.pool.embeddings), cast(Floats, candidates.need.vector)
    cosines = np.einsum("ij,j->i", embeddings, vector).astype(np.float64)
    weight = candidates.need.model.meaning * candidates.need.alpha
    values: Floats = weight * (cosines - cosines.min()) / (cosines.std() + _LEAST_DEVIATION)
    return values


def _leaders(_corpus: Corpus, candidates: Candidates, scores: Floats) -> Floats:
    """Likeness to the best candidates, on the scale of the scores. It counts for less after a brief query."""
    rows, need = candidates.rows, candidates.need
    spread = float(np.ptp(scores[rows]))
    belief = np.exp(_SHARPNESS * (scores[rows] - scores[rows].max()) / (spread or 1.0))
    likeness = belief @ candidates.pool.likeness.rows(rows)
    likeness[rows] -= (1 - _OWN_LIKENESS) * belief
    values: Floats = need.model.leaders * (1 - math.sqrt(need.ambiguity)) * spread * likeness / belief.sum()
    return values


def _neighbours(_corpus: Corpus, candidates: Candidates, scores: Floats) -> Floats:
    """What spreading along the graph changes. A relevant example leads all candidates, and a rejected one trails."""
    lowest, spread = scores[candidates.rows].min(), np.ptp(scores[candidates.rows])
    seeds, stage = scores.copy(), candidates.stage
    strengths = np.fromiter(candidates.need.examples.weights.values(), float)
    marked = lowest + spread * np.where(candidates.labels, _RELEVANT_SEED, _NONRELEVANT_SEED)
    seeds[candidates.examples] = strengths * marked + (1 - strengths) * (lowest + spread / 2)
    return candidates.pool.graph.spread(seeds, stage.spread * (1 - candidates.need.ambiguity), stage.steps) - seeds


def _variety(_corpus: Corpus, candidates: Candidates, scores: Floats) -> Floats:
    """Less for being like an earlier result, so that a page shows several senses of an ambiguous query."""
    rows, values = candidates.rows, np.zeros(len(scores))
    likeness = candidates.pool.likeness.rows(rows)[:, rows] * (
        candidates.need.model.variety * candidates.need.ambiguity
    )
    values[rows] = -marginal_picks(scores[rows], likeness.__getitem__, candidates.stage.depth)[1]
    return values


def _explain_title(explainer: Explainer, _value: float) -> str:
    candidates, document = explainer.candidates, explainer.document(explainer.row)
    title = explainer.corpus.analyzer.terms(_heading(document))
    typed = (form for form in candidates.need.words.forms if form in title)
    words = explainer.shared(dict.fromkeys(typed, 1.0)) or "your words"
    return f"has {words} in its {'title' if document.title else 'opening'}"


def _explain_all_words(explainer: Explainer, value: float) -> str:
    complete = value > explainer.candidates.need.model.all_words * (1 - 1e-9)
    return f"has {'all' if complete else 'some'} of your words"


def _explain_neighbours(explainer: Explainer, value: float) -> str:
    shared = explainer.shared_with(explainer.candidates.pool.graph.neighbours(explainer.row))
    return f"is like documents that score {'higher' if value > 0 else 'lower'}{shared}"


SIGNALS = (
    Signal(
        "words",
        lambda it: it.query.terms,
        lambda corpus, it, _scores: it.bm25(_own_terms(corpus, it)),
        lambda it, _: f"has {it.shared(_own_terms(it.corpus, it.candidates))} from your query",
    ),
    Signal(
        "added words",
        lambda it: it.query.terms.keys() - it.need.words.weights.keys(),
        lambda corpus, it, _scores: it.bm25(_own_terms(corpus, it, own=False)),
        lambda it, _: f"has {it.shared(_own_terms(it.corpus, it.candidates, own=False))}, which feedback added",
    ),
    Signal("own query", lambda it: it.query.dsl and len(it.rows), _own_query, lambda *_: "matches your query"),
    Signal(
        "subject",
        _weighs_words,
        _subject,
        lambda _, value: f"has those of your words that the results {'dwell on' if value > 0 else 'only mention'}",
    ),
    Signal("all words", _weighs_words, _all_words, _explain_all_words),
    Signal(
        "title", lambda it: it.is_blind and it.need.words.groups and not it.need.is_weighted, _title, _explain_title
    ),
    Signal("meaning", lambda it: it.need.vector is not None, _meaning, lambda *_: "is close in meaning to the query"),
    Signal(
        "like relevant",
        lambda it: len(it.examples),
        lambda _corpus, it, _scores: it.labels @ it.resemblance,
        lambda it, _: it.resemblance(relevant=True),
    ),
    Signal(
        "like nonrelevant",
        lambda it: len(it.examples),
        lambda _corpus, it, _scores: ~it.labels @ it.resemblance,
        lambda it, _: it.resemblance(relevant=False),
    ),
    Signal("leaders", lambda it: it.is_blind, _leaders, lambda *_: "is like the best results"),
    Signal("neighbours", lambda it: len(it.rows), _neighbours, _explain_neighbours),
    Signal(
        "variety",
        lambda it: it.is_first and len(it.rows) and it.need.ambiguity,
        _variety,
        lambda *_: "is like a result above it",
    ),
)
