"""Fits auto's constants, says what each is worth, and measures each collection under a fit that left it out.

python -m benchmarks.fitting [--phases pages,depth,vectors]

Each phase tries models that are spread evenly over its constants' ranges, with the other constants in the middle of
theirs. A Gaussian process through the results says how each task answers to the constants. A fit then takes the values
at which the tasks lead their rival, the better of the peer and `rocchio`, and it cares most for those that lead least.
The trials take about an hour, and are kept in `.cache`; delete them after a change to `auto` or to a phase.
"""

import argparse
import json
import math
import sys
import warnings
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import ExitStack
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from statistics import fmean
from typing import NamedTuple

import numpy as np
from scipy.special import softmax
from scipy.stats.qmc import Sobol
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel

import esir
from benchmarks import harness, judged, quality
from benchmarks.quality import Bench
from esir.records import Hits, Judgments
from esir.strategies.auto.model import Model

Constants = dict[str, float]


class Phase(NamedTuple):
    """Each constant ranges from 0, which takes its signal out, to its `most`."""

    most: Constants
    trials: int
    topics: int
    depth: int = quality.PLAN.depth
    dense: bool = False

    def points(self) -> np.ndarray:
        return Sobol(len(self.most), rng=0).random(self.trials)


PHASES = {
    "pages": Phase(
        {"other_forms": 1, "give_way": 1, "feedback": 3, "doubt": 40, "subject": 1, "all_words": 1.5}
        | {"title": 2, "relevant": 24, "other_sense": 15, "leaders": 2, "variety": 2, "spread": 0.8},
        trials=128,
        topics=150,
        depth=40,
    ),
    "depth": Phase({"chance": 10, "presumed": 4, "deep_spread": 0.97}, trials=16, topics=30),
    "vectors": Phase({"meaning": 0.4, "dense_share": 0.8, "dense_brevity": 1}, trials=16, topics=50, dense=True),
}
MIDDLE = {name: most / 2 for phase in PHASES.values() for name, most in phase.most.items()}
USERS = {"": {}, "wrong": {"wrong": 0.15}, "one": {"marks": "one", "draws": 2}, "rejections": {"marks": "rejections"}}
"""The ambiguous words are four tasks each."""
SAFE, CAUTION = 0.02, 4  # up to a safe lead, a change counts this many times more
KEPT = {"doubt"}  # a trial's one draw of wrong marks cannot show its worth, and `quality --wrong 0.15 --draws 8` does
NOISE = 0.002  # about the error of a merit: that of one task, over the root of their number


@dataclass
class Direct:
    """A strategy in the shape that the simulated user drives, without the time that a review's journal takes."""

    corpus: "esir.Corpus"
    strategy: "esir.Strategy"
    text: str
    labels: dict[str, bool] = field(default_factory=dict)

    def ranking(self, k: int, *, unjudged: bool) -> Hits:
        corpus = self.corpus.without(self.labels if unjudged else ())
        return self.strategy.rank(corpus, corpus.query(self.text), Judgments(dict(self.labels)), k)

    def judge_many(self, labels: Mapping[str, bool]) -> None:
        self.labels.update(labels)


def auto_with(constants: Constants) -> "esir.Auto":
    return type("Fitted", (esir.Auto,), {"model": replace(Model(), **constants)})()


def played(bench: Bench, strategy: "esir.Strategy", *, dense: bool) -> quality.Scores:
    return quality.with_feedback(bench, partial(Direct, (bench.dense if dense else bench.plain).corpus(), strategy))


def tasks(bench: Bench, phase: Phase) -> Iterator[tuple[str, Bench]]:
    """The collection as this phase measures it, under a name that starts with its corpus."""
    topics, qrels = bench.truth
    _ = bench.peer, bench.plain, phase.dense and bench.dense  # the copies share these
    for user, options in USERS.items() if bench.name in judged.AMBIGUOUS else [("", {})]:
        task = copy(bench)
        task.depth, task.truth = phase.depth, (topics[:: math.ceil(len(topics) / phase.topics)], qrels)
        vars(task).update(options)
        yield f"{bench.collection.corpus}/{bench.name}/{user}", task


def mean(task: Bench, scores: quality.Scores) -> float:
    """The mean figure, with each AP as a share of the most that the depth allows."""
    if task.name in judged.AMBIGUOUS:
        return fmean(scores.values())
    return fmean(score * max(len(task.truth[1][topic]) / task.depth, 1) for topic, score in scores.items())


def tried(bench: Bench, phase: Phase) -> Iterator[tuple[str, list[float]]]:
    """Each task's lead over its rival in each trial."""
    for label, task in tasks(bench, phase):
        rivals = quality.peer_feedback(task, tuned=True), played(task, esir.Rocchio(), dense=False)
        rival = max(mean(task, scores) for scores in rivals)
        models = (auto_with(MIDDLE | _constants(phase, point)) for point in phase.points())
        leads = [mean(task, played(task, it, dense=phase.dense)) - rival for it in models]
        print(label, f"{fmean(leads):+.3f}", file=sys.stderr)
        yield label, leads


@dataclass
class Trials:
    """`points` are shares of the constants' ranges, one row a trial. `leads` are each task's over its rival."""

    phase: Phase
    points: np.ndarray
    leads: dict[str, np.ndarray]

    @classmethod
    def run(cls, name: str, bench: Callable[[str], Bench]) -> "Trials":
        phase, leads = PHASES[name], {}
        # Encoding the screening records would take longer than all of the phase.
        for collection in (it for it in judged.FITTED if not (phase.dense and it == "reviews")):
            if not (path := harness.CACHE / f"fitting-{name}-{collection}.json").exists():
                path.write_text(json.dumps(dict(tried(bench(collection), phase))))
            leads |= json.loads(path.read_text())
        return cls(phase, phase.points(), {label: np.array(values) for label, values in leads.items()})

    @cached_property
    def surfaces(self) -> dict[str, GaussianProcessRegressor]:
        """Each task's lead between the trials. A signal gains most from its first weight, hence the root."""
        kernel = ConstantKernel() * RBF(np.ones(self.points.shape[1]), (0.2, 100)) + WhiteKernel(0.1)
        # A constant that a task does not use ends at the bound of its length scale, which is as it should be.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            return {
                label: GaussianProcessRegressor(kernel, normalize_y=True).fit(np.sqrt(self.points), leads)
                for label, leads in self.leads.items()
            }

    def merit(self, points: np.ndarray, left_out: str) -> np.ndarray:
        """The mean lead over the collections of the other corpora, where narrow leads count for more."""
        labels = [label for label in self.leads if label.split("/")[0] != left_out]
        leads = np.array([self.surfaces[label].predict(np.sqrt(points)) for label in labels])
        collections = [label.rpartition("/")[0] for label in labels]
        shares = [1 / collections.count(collection) for collection in collections]
        return np.average(leads + CAUTION * np.minimum(leads - SAFE, 0), axis=0, weights=shares)

    def best(self, left_out: str = "", off: Collection[int] = ()) -> tuple[np.ndarray, float]:
        """The best point at which some constants are 0, and its merit.

        Each constant in turn goes to the middle of the values that are about as good, since the very best is luck.
        """
        point, grid = np.full(self.points.shape[1], 0.5), np.linspace(0, 1, 21)
        for at in [*range(len(point))] * 3:
            line = np.tile(point, (len(grid), 1))
            line[:, at] = 0 if at in off else grid
            point = softmax(self.merit(line, left_out) / NOISE) @ line
        return point, float(self.merit(point[None], left_out)[0])

    def fit(self, left_out: str = "") -> tuple[Constants, Constants]:
        """The best constants for the tasks of the other corpora, and the merit that is lost without each."""
        _, most = self.best(left_out)
        worth = [most - self.best(left_out, [at])[1] for at in range(self.points.shape[1])]
        off = [at for at, name in enumerate(self.phase.most) if worth[at] < 0 and name not in KEPT]
        point, _ = self.best(left_out, off)
        return _constants(self.phase, point), dict(zip(self.phase.most, worth, strict=True))


def _constants(phase: Phase, point: np.ndarray) -> Constants:
    return {name: round(most * float(share), 3) for (name, most), share in zip(phase.most.items(), point, strict=True)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--phases", default=",".join(PHASES), help="default: %(default)s")
    parser.add_argument("--left-out", default=",".join(judged.FITTED), help="default: %(default)s")
    options = parser.parse_args()
    with ExitStack() as stack:
        url = cache(lambda: stack.enter_context(harness.server("opensearch")))
        bench = cache(lambda name: Bench(name, url, stack))
        phases = [Trials.run(name, bench) for name in options.phases.split(",")]
        rows = []
        for constants, worth in (trials.fit() for trials in phases):
            rows += [[f"`{name}`", value, f"{worth[name]:.4f}"] for name, value in constants.items()]
        print(harness.markdown(["Constant", "Fitted on all", "Merit lost without it"], rows), flush=True)

        print("\n" + harness.markdown(["Left out", "The peer", "No model", "Vectors", "Taken out"], []))
        for it in map(bench, filter(None, options.left_out.split(","))):
            constants = MIDDLE | {k: v for trials in phases for k, v in trials.fit(it.collection.corpus)[0].items()}
            scores = [quality.peer_feedback(it, tuned=True), played(it, auto_with(constants), dense=False)]
            scores += [played(it, auto_with(constants), dense=True)] if it.name != "reviews" else []
            figures = [*(f"{fmean(each.values()):.3f}" for each in scores), ""][:3]
            out = ", ".join(f"`{name}`" for name, value in constants.items() if not value)
            print(f"| {' | '.join([it.name, *figures, out])} |", flush=True)


if __name__ == "__main__":
    main()
