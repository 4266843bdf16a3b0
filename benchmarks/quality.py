"""Feedback quality: MAP under frozen ranks, 3 rounds of 10 judgments, esir beside the engine's own feedback.

python -m benchmarks.quality [--rows bm25,tuned,auto] [--collections med,ambiguous,reviews,FOLDER] [--wrong 0.15]

Ambiguous words are measured by the share of pages 2 to 4 that is relevant. A folder is any collection in BEIR's layout.
"""

import argparse
import random
import sys
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

import numpy as np

import esir
from benchmarks import harness, judged, peers
from esir import limits
from esir.dense import load_encoder
from esir.evaluation.metrics import Graded
from esir.evaluation.significance import paired_p_value
from esir.evaluation.simulation import Plan, Session
from esir.evaluation.truth import Grades
from esir.records import Document, Hits, Topic

COLLECTIONS = judged.STANDARD
PEER = "tuned"
PLAN = Plan()
MARGIN = 0.005  # a smaller difference from the peer is a tie

Scores = dict[str, float]


@dataclass
class Bench:
    """One test collection, with indexes that are made when a row first needs them.

    The simulated user `marks` in one of the ways of `MARKS`, and gets a share of them `wrong`. The last ranking is
    scored to `depth`. A topic's figure is the mean over so many `draws` of what is left to chance.
    """

    name: str
    url: Callable[[], str]
    stack: ExitStack
    wrong: float = 0.0
    depth: int = PLAN.depth
    marks: str = "pages"
    draws: int = 1

    @cached_property
    def collection(self) -> judged.Collection:
        return judged.load(self.name)

    def documents(self) -> list[Document]:
        return self.collection.documents

    @cached_property
    def truth(self) -> tuple[list[Topic], Grades]:
        return self.collection.topics, self.collection.qrels

    @cached_property
    def holders(self) -> dict[str, list[str]]:
        """For each topic, the relevant documents that have all of its words."""
        (topics, qrels), index = self.truth, self.plain

        def holding(term: str) -> set[str]:
            return set(index.search(esir.Query({term: 1.0}), k=limits.K).ids)

        return {
            topic.id: sorted(
                relevant_ids(qrels[topic.id]).intersection(*map(holding, index.analyzer.terms(topic.query)))
            )
            for topic in topics
        }

    @cached_property
    def peer(self) -> peers.Peer:
        return self.stack.enter_context(peers.peer_index(self.url(), self.documents()))

    @cached_property
    def plain(self) -> "esir.Index":
        index = self._create(dense=False)
        index.add(self.documents())
        return index

    @cached_property
    def dense(self) -> "esir.Index":
        """The vectors are kept between runs, because encoding takes minutes."""
        documents = self.documents()
        ids = [document.id for document in documents]
        path = harness.CACHE / "vectors" / f"{self.collection.corpus}.npz"
        if not path.exists() or np.load(path)["ids"].tolist() != ids:
            path.parent.mkdir(parents=True, exist_ok=True)
            np.savez(path, ids=ids, vectors=load_encoder().encode([document.content for document in documents]))
        index = self._create(dense=True)
        index.add(replace(it, vector=vector) for it, vector in zip(documents, np.load(path)["vectors"], strict=True))
        return index

    def _create(self, *, dense: bool) -> "esir.Index":
        folder = self.stack.enter_context(TemporaryDirectory())
        return self.stack.enter_context(esir.create(f"{folder}/index", dense=dense))


@dataclass
class PeerSession:
    """The engine's feedback, in the shape that esir's simulated user drives."""

    peer: peers.Peer
    request: Callable[[list[str]], peers.Request]
    judged: dict[str, bool] = field(default_factory=dict)

    def ranking(self, k: int, *, unjudged: bool) -> Hits:
        query = self.request([id for id, relevant in self.judged.items() if relevant])
        hits = self.peer.search(query, k, exclude=list(self.judged) if unjudged else (), source=False)
        return Hits.deferred([hit["_id"] for hit in hits], [hit["_score"] for hit in hits], lambda _: {})

    def judge_many(self, labels: Mapping[str, bool]) -> None:
        self.judged.update(labels)


def relevant_ids(grades: Mapping[str, int]) -> set[str]:
    return {id for id, grade in grades.items() if grade >= 1}


def figure(bench: Bench, topic: Topic, ids: list[str]) -> float:
    """A ranking's average precision or, for an ambiguous word, the share of pages 2 to 4 that is relevant."""
    grades = bench.truth[1][topic.id]
    if bench.name in judged.AMBIGUOUS:
        return sum(id in grades for id in ids[PLAN.page : 4 * PLAN.page]) / (3 * PLAN.page)
    return Graded.of(ids[: bench.depth], grades).measure("AP")


def scored(bench: Bench, run: Callable[[Topic], list[str]]) -> Scores:
    return {topic.id: figure(bench, topic, run(topic)) for topic in bench.truth[0]}


def _rounds(bench: Bench, topic: Topic, session: Session, chance: random.Random) -> float:
    """The figure of the judged pages in the order shown, and then the ranking of the rest."""
    relevant, shown = relevant_ids(bench.truth[1][topic.id]), []
    for _ in range(PLAN.rounds):
        if page := session.ranking(PLAN.page, unjudged=True).ids:
            session.judge_many({id: (id in relevant) != (chance.random() < bench.wrong) for id in page})
            shown += page
        if relevant.issubset(shown):  # the rest cannot change the figure
            return figure(bench, topic, shown)
    rest = PLAN.page if bench.name in judged.AMBIGUOUS else bench.depth - len(shown)
    return figure(bench, topic, shown + session.ranking(rest, unjudged=True).ids)


def _after_one_mark(bench: Bench, topic: Topic, session: Session, chance: random.Random) -> float:
    """The share of the next page that is relevant, after a mark on one relevant document with the query's words."""
    relevant = relevant_ids(bench.truth[1][topic.id])
    session.judge_many({chance.choice(bench.holders[topic.id] or sorted(relevant)): True})
    return len(relevant.intersection(session.ranking(PLAN.page, unjudged=True).ids)) / PLAN.page


def _after_rejections(bench: Bench, topic: Topic, session: Session, _chance: random.Random) -> float:
    """The share of the second page that is relevant, when only the non-relevant on the first are marked."""
    relevant, first = relevant_ids(bench.truth[1][topic.id]), session.ranking(PLAN.page, unjudged=True).ids
    session.judge_many({id: False for id in first if id not in relevant})
    unseen = [id for id in session.ranking(2 * PLAN.page, unjudged=True).ids if id not in first]
    return len(relevant.intersection(unseen[: PLAN.page])) / PLAN.page


MARKS = {"pages": _rounds, "one": _after_one_mark, "rejections": _after_rejections}


def with_feedback(bench: Bench, start: Callable[[str], Session]) -> Scores:
    def mean(topic: Topic) -> float:
        chance = random.Random(topic.id)
        return fmean(MARKS[bench.marks](bench, topic, start(topic.query), chance) for _ in range(bench.draws))

    return {topic.id: mean(topic) for topic in bench.truth[0]}


def peer_alone(bench: Bench) -> Scores:
    def run(topic: Topic) -> list[str]:
        return [hit["_id"] for hit in bench.peer.search(peers.bm25(topic.query), PLAN.depth, source=False)]

    return scored(bench, run)


def peer_feedback(bench: Bench, *, tuned: bool) -> Scores:
    return with_feedback(bench, lambda text: PeerSession(bench.peer, partial(peers.more_like_this, text, tuned=tuned)))


def searched(bench: Bench, index: "esir.Index", **options: object) -> Scores:
    return scored(bench, lambda topic: index.search(topic.query, k=PLAN.depth, **options).ids)


def reviewed(bench: Bench, index: "esir.Index", strategy: "str | esir.Strategy") -> Scores:
    return with_feedback(bench, partial(index.review, strategy=strategy))


ROWS: dict[str, tuple[str, Callable[[Bench], Scores]]] = {
    "bm25": ("OpenSearch BM25, `english` analyzer, no feedback", peer_alone),
    "default": ("The same with default `more_like_this`", partial(peer_feedback, tuned=False)),
    "tuned": ("The same with tuned `more_like_this` (the peer)", partial(peer_feedback, tuned=True)),
    "rocchio": ("esir `rocchio`", lambda bench: reviewed(bench, bench.plain, "rocchio")),
    "auto": ("esir `auto`, no model", lambda bench: reviewed(bench, bench.plain, "auto")),
    "dense": ("esir `auto`, dense vectors", lambda bench: reviewed(bench, bench.dense, "auto")),
    "hybrid": (
        "esir hybrid search, no feedback",
        lambda bench: searched(bench, bench.dense, mode="hybrid", scheme="bm25"),
    ),
    "pseudo": (
        "esir pseudo-relevance feedback, no judgments",
        lambda bench: searched(bench, bench.plain, pseudo=True, scheme="bm25"),
    ),
}


def measure(rows: list[str], collections: list[str], **user: float | str) -> dict[str, dict[str, Scores]]:
    """The figures by row, collection and topic. `user` is how the simulated user marks, as in `Bench`."""
    results: dict[str, dict[str, Scores]] = {row: {} for row in rows}
    with ExitStack() as servers:
        url = cache(lambda: servers.enter_context(harness.server("opensearch")))
        for name in collections:
            with ExitStack() as stack:
                bench = Bench(name, url, stack, **user)
                for row in rows:
                    results[row][name] = ROWS[row][1](bench)
                    print(f"{name} {row} {fmean(results[row][name].values()):.4f}", file=sys.stderr)
    return results


def map_table(results: dict[str, dict[str, Scores]], collections: list[str]) -> str:
    standard = [name for name in collections if name in COLLECTIONS]
    means = {f"Mean of {len(standard)}": standard} if len(standard) > 1 else {}
    rows = []
    for row, scores in results.items():
        by_collection = {name: fmean(scores[name].values()) for name in collections}
        figures = [*by_collection.values(), *(fmean(map(by_collection.get, names)) for names in means.values())]
        rows.append([ROWS[row][0], *(f"{figure:.3f}" for figure in figures)])
    return harness.markdown(["System", *collections, *means], rows)


def duel_table(results: dict[str, dict[str, Scores]], rows: list[str], collections: list[str]) -> str:
    def duel(row: str, name: str) -> str:
        differences = [ours - results[PEER][name][topic] for topic, ours in results[row][name].items()]
        wins, losses = sum(each > 0 for each in differences), sum(each < 0 for each in differences)
        verdict = "won" if fmean(differences) > MARGIN else "lost" if fmean(differences) < -MARGIN else "tied"
        return f"{verdict}: {wins}–{losses}, p {paired_p_value(differences) or 1:.2g}"

    header = ["Topics won–lost against the peer", *collections]
    return harness.markdown(header, [[ROWS[row][0], *(duel(row, name) for name in collections)] for row in rows])


def main() -> None:
    known = (*judged.FITTED, *judged.HELD_OUT)
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", default=",".join(ROWS), help="default: %(default)s")
    parser.add_argument("--collections", default=",".join(known), help="default: %(default)s")
    parser.add_argument("--wrong", type=float, default=0.0, help="the share of the marks that are wrong")
    parser.add_argument("--marks", choices=MARKS, default="pages", help="what the user marks (default: %(default)s)")
    parser.add_argument("--draws", type=int, default=1, help="of the wrong marks, or of the one (default: 1)")
    options = parser.parse_args()
    rows, collections = options.rows.split(","), options.collections.split(",")
    if unknown := {*rows} - {*ROWS} | {it for it in collections if it not in known and not Path(it).is_dir()}:
        parser.error(f"unknown: {', '.join(sorted(unknown))}")

    results = measure(rows, collections, wrong=options.wrong, marks=options.marks, draws=options.draws)
    print(map_table(results, collections))
    if PEER in rows and (ours := [row for row in rows if row in ("rocchio", "auto", "dense")]):
        print(f"\n{duel_table(results, ours, collections)}")


if __name__ == "__main__":
    main()
