"""Fit the weights of `auto`, and measure each collection with weights that were fitted on the other four alone.

python -m benchmarks.tuning [--models terms,dense] [--topics 150] [--held-out med,cacm] [--write]
"""

import argparse
import json
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from statistics import fmean

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

import esir
from benchmarks import harness
from benchmarks.quality import COLLECTIONS, PLAN, Bench
from esir.records import Judgments
from esir.records.counts import Floats
from esir.strategies.auto import Auto
from esir.strategies.auto.need import Need
from esir.strategies.auto.ranking import gather
from esir.strategies.auto.signals import Evidence, Signals
from esir.strategies.auto.weights import FITTED, SITUATIONS, Table, Weights, situation, total, weighed
from esir.strategies.matrices import Flags

# The simulated reviews that the fit learns from are ranked by these guesses, which owe nothing to a fit.
GUESS = {"words": 2, "cosine": 8, "near matches": 3, "nearest relevant": 5, "regression": 5, "near relevant": 2}
DENSE_GUESS = {"meaning": 6}
# Promises that hold whatever the data say: typed words always count, and so do both verdicts.
FLOORS = {
    "words": 0.5,
    "all words": 3.0,
    "like relevant": 0.5,
    "unlike nonrelevant": 3.0,
    "meaning": 1.0,
    "meaning regression away": 0.5,
}
PAIRS_A_COLLECTION = 12_000
SHRINKAGE = 1e-6
AGREEMENT = 6e-6  # pulls a signal's weights in the four situations towards their mean


@dataclass(frozen=True, slots=True, eq=False)
class Lesson:
    """One round of one simulated review, with the truth about its candidates."""

    collection: str
    evidence: Evidence
    relevant: Flags
    all_relevant: int
    is_last: bool

    def order(self, scores: Floats) -> np.ndarray:
        return self.evidence.leaders(scores, len(scores))


def guess(*, dense: bool) -> Table:
    return {name: [weight] * len(SITUATIONS) for name, weight in (GUESS | DENSE_GUESS if dense else GUESS).items()}


def lessons(bench: Bench, index: "esir.Index", most_topics: int, *, dense: bool) -> Iterator[Lesson]:
    topics, qrels = bench.truth
    corpus = index.corpus()
    for at in np.random.default_rng(0).permutation(len(topics))[:most_topics]:
        wanted = {id for id, grade in qrels[topics[at].id].items() if grade >= 1}
        query, labels = corpus.query(topics[at].query), {}
        for round in range(PLAN.rounds + 1):
            need = Need.of(corpus, query, Judgments(labels), dense=dense)
            if (evidence := gather(corpus, need, labels, Auto().pool)) is None:
                break
            ids = evidence.pool.ids
            lesson = Lesson(
                bench.name, evidence, np.array([id in wanted for id in ids]), len(wanted), round == PLAN.rounds
            )
            yield lesson
            scores = total(weighed(guess(dense=dense), evidence.signals, situation(evidence)))
            labels = labels | {ids[row]: ids[row] in wanted for row in lesson.order(scores)[: PLAN.page]}


def pairs(
    lesson: Lesson, scores: Floats, count: int, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, float]:
    """Relevant and other candidates, drawn by how much AP would change if they swapped places (LambdaRank)."""
    order = lesson.order(scores)
    hit = lesson.relevant[order]
    good, bad = np.flatnonzero(hit), np.flatnonzero(~hit)
    if not len(good) or not len(bad):
        return good[:0], bad[:0], 0.0
    position = np.arange(len(order))
    rank = position + len(lesson.evidence.judged) + 3
    above = np.cumsum(hit) - hit + len(lesson.evidence.relevant)
    worth = (above + 1 - hit) / rank + np.cumsum((hit / rank)[::-1])[::-1]
    worth /= 1 + (rank / (1.1 * PLAN.depth)) ** 6
    if not lesson.is_last:  # only the next page of this ranking is kept
        worth *= 0.4 + 0.6 / (1 + (position / (1.5 * PLAN.page)) ** 2)

    def draw(places: np.ndarray, power: float) -> tuple[np.ndarray, Floats]:
        bounds = np.cumsum(chance := (places + 8.0) ** -power)
        drawn = np.searchsorted(bounds, random.random(8 * count) * bounds[-1])
        return places[drawn], chance[drawn] / bounds[-1]

    (first, first_chance), (second, second_chance) = draw(good, 0.5), draw(bad, 1.0)
    stake = np.abs(worth[first] - worth[second]) / (first_chance * second_chance * lesson.all_relevant)
    stake /= 1 + np.abs(scores[order[first]] - scores[order[second]])
    kept = np.searchsorted(bounds := np.cumsum(stake), random.random(count) * bounds[-1])
    return order[first[kept]], order[second[kept]], float(stake.mean()) ** 0.5


def fit_table(taught: Sequence[Lesson], signals: Sequence[Signals], start: Table) -> Table:
    """Non-negative weights that order the pairs well, by a logistic loss. `start` ranks for drawing the pairs."""
    names = [name for name in signals[0] if name != "stressed"]
    sizes, random = Counter(lesson.collection for lesson in taught), np.random.default_rng(0)
    gaps, shares, stakes, sources = [], [], [], []
    for lesson, values in zip(taught, signals, strict=True):
        share, count = situation(lesson.evidence), -(-PAIRS_A_COLLECTION // sizes[lesson.collection])
        good, bad, stake = pairs(lesson, total(weighed(start, values, share)), count, random)
        gaps.append(np.array([values[name][good] - values[name][bad] for name in names]).T)
        shares.append(np.tile(share, (len(good), 1)))
        stakes.append(np.full(len(good), stake / count / sizes[lesson.collection]))
        sources += [lesson.collection] * len(good)
    gap, share, stake, source = np.concatenate(gaps), np.concatenate(shares), np.concatenate(stakes), np.array(sources)
    for collection in sizes:  # no collection may outvote the rest
        stake[source == collection] /= stake[source == collection].sum() ** 0.75
    stake /= stake.sum()
    gap = gap.astype(np.float64)
    scale = np.sqrt(stake @ gap**2)[:, None] + 1e-6

    def loss(scaled: Floats) -> tuple[float, Floats]:
        weights = scaled.reshape(len(names), -1) / scale
        margin = np.einsum("ps,ps->p", gap @ weights, share)
        spread = weights - weights.mean(axis=1, keepdims=True)
        value = stake @ np.logaddexp(0, -margin) + (SHRINKAGE * (weights**2).sum() + AGREEMENT * (spread**2).sum()) / 2
        slope = SHRINKAGE * weights + AGREEMENT * spread - gap.T @ (share * (stake * expit(-margin))[:, None])
        return 100 * value, 100 * (slope / scale).ravel()

    floors = (np.array([[FLOORS.get(name, 0.0)] * len(SITUATIONS) for name in names]) * scale).ravel()
    begin = (np.array([start.get(name, [0] * len(SITUATIONS)) for name in names]) * scale).ravel()
    bounds = [(floor, None) for floor in floors]
    found = minimize(loss, begin, jac=True, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-6, "maxcor": 30})
    weights = (found.x.reshape(len(names), -1) / scale).round(2)
    return {name: row.tolist() for name, row in zip(names, weights, strict=True) if row.any()}


def fit(taught: Sequence[Lesson], *, dense: bool) -> Weights:
    direct = [lesson.evidence.signals for lesson in taught]
    first = fit_table(taught, direct, guess(dense=dense))
    heard = [
        signals | lesson.evidence.echoes(total(weighed(first, signals, situation(lesson.evidence))))
        for lesson, signals in zip(taught, direct, strict=True)
    ]
    return Weights(first, fit_table(taught, heard, fit_table(taught, heard, first)))


def mean_ap(bench: Bench, index: "esir.Index", weights: Weights, *, dense: bool) -> float:
    class Trial(Auto):
        def _weights(self, need: Need) -> Weights:
            return weights

    return esir.evaluate(index, *bench.truth, strategies=[Trial(dense=dense)], maps=0).mean()


def write(model: str, weights: Weights) -> None:
    stored = json.loads(FITTED.read_bytes()) if FITTED.exists() else {}
    stored[model] = {"first": weights.first, "second": weights.second}
    lines = json.dumps(stored, indent=2)
    FITTED.write_text(lines.replace("\n        ", " ").replace("[ ", "[").replace("\n      ]", "]") + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--models", default="terms,dense", help="default: %(default)s")
    parser.add_argument("--topics", type=int, default=150, help="the most topics of a collection to learn from")
    parser.add_argument("--held-out", default=",".join(COLLECTIONS), help="default: %(default)s")
    parser.add_argument("--write", action="store_true", help="fit on all five too, and make those weights esir's own")
    options = parser.parse_args()
    models, held_out = options.models.split(","), list(filter(None, options.held_out.split(",")))
    if unknown := {*models} - {"terms", "dense"} | {*held_out} - {*COLLECTIONS}:
        parser.error(f"unknown: {', '.join(sorted(unknown))}")

    rows = []
    with ExitStack() as stack:
        benches = {name: Bench(name, str, stack) for name in COLLECTIONS}
        for model in models:
            dense = model == "dense"
            indexes = {name: bench.dense if dense else bench.plain for name, bench in benches.items()}
            taught = [
                it for name in benches for it in lessons(benches[name], indexes[name], options.topics, dense=dense)
            ]
            if options.write:
                write(model, fit(taught, dense=dense))
            figures = []
            for name in held_out:
                weights = fit([lesson for lesson in taught if lesson.collection != name], dense=dense)
                figures.append(mean_ap(benches[name], indexes[name], weights, dense=dense))
                print(f"{name} {model} {figures[-1]:.4f}", file=sys.stderr)
            if figures:
                rows.append([f"`auto`, {model}", *(f"{figure:.3f}" for figure in [*figures, fmean(figures)])])
    if rows:
        print(harness.markdown(["Fitted without the collection", *held_out, "Mean"], rows))


if __name__ == "__main__":
    main()
