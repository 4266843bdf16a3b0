"""Feedback quality: MAP under frozen ranks, 3 rounds of 10 judgments, esir beside the engine's own feedback.

python -m benchmarks.quality [--rows bm25,tuned,auto] [--collections med,cacm]
"""

import argparse
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from statistics import fmean
from tempfile import TemporaryDirectory

import esir
from benchmarks import harness, peers
from esir.errors import IndexNotFoundError
from esir.evaluation.metrics import Graded
from esir.evaluation.significance import paired_p_value
from esir.evaluation.simulation import Plan, play
from esir.evaluation.truth import Grades
from esir.formats import read, read_qrels, read_topics
from esir.records import Document, Hits, Topic

COLLECTIONS = ("newsgroups", "cranfield", "med", "cacm", "nfcorpus")
PEER = "tuned"
PLAN = Plan()

Scores = dict[str, float]


@dataclass
class Bench:
    """One test collection, with indexes that are made when a row first needs them."""

    name: str
    url: Callable[[], str]
    stack: ExitStack

    def documents(self) -> Iterator[Document]:
        if self.name == "newsgroups":
            return read(harness.unpacked("20_newsgroups"))
        return read(harness.unpacked("collections") / self.name)

    @cached_property
    def truth(self) -> tuple[list[Topic], Grades]:
        if self.name == "newsgroups":
            topics = read_topics(harness.DATA / "newsgroups-topics.tsv")
            groups: dict[str, dict[str, int]] = {}
            for document in self.documents():
                groups.setdefault(document.metadata["label"], {})[document.id] = 1
            return topics, {topic.id: groups[topic.label] for topic in topics}
        folder = harness.unpacked("collections") / self.name
        qrels = read_qrels(folder)
        return [topic for topic in read_topics(folder) if topic.id in qrels], qrels

    @cached_property
    def peer(self) -> peers.Peer:
        return self.stack.enter_context(peers.peer_index(self.url(), self.documents()))

    @cached_property
    def plain(self) -> "esir.Index":
        """Built anew for each run, so that it is never stale."""
        index = self.stack.enter_context(esir.create(f"{self.stack.enter_context(TemporaryDirectory())}/index"))
        index.add(self.documents())
        return index

    @cached_property
    def dense(self) -> "esir.Index":
        """Kept between runs, because encoding takes minutes."""
        folder = harness.CACHE / "indexes" / self.name
        try:
            index = self.stack.enter_context(esir.open(folder))
        except IndexNotFoundError:
            index = self.stack.enter_context(esir.create(folder))
        if len(index) != len(self.plain):
            index.add(self.documents())
        if not index.corpus().has_dense:
            index.embed()
        return index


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


def scored(bench: Bench, run: Callable[[Topic, Mapping[str, int]], list[str]]) -> Scores:
    topics, qrels = bench.truth
    return {topic.id: Graded.of(run(topic, qrels[topic.id]), qrels[topic.id]).measure("AP") for topic in topics}


def peer_alone(bench: Bench) -> Scores:
    def run(topic: Topic, _: object) -> list[str]:
        return [hit["_id"] for hit in bench.peer.search(peers.bm25(topic.query), PLAN.depth, source=False)]

    return scored(bench, run)


def peer_feedback(bench: Bench, *, tuned: bool) -> Scores:
    def run(topic: Topic, grades: Mapping[str, int]) -> list[str]:
        *_, last = play(PeerSession(bench.peer, partial(peers.more_like_this, topic.query, tuned=tuned)), grades, PLAN)
        return last.run

    return scored(bench, run)


def searched(bench: Bench, index: "esir.Index", **options: object) -> Scores:
    return scored(bench, lambda topic, _: index.search(topic.query, k=PLAN.depth, **options).ids)


def reviewed(bench: Bench, index: "esir.Index", strategy: str) -> Scores:
    report = esir.evaluate(index, *bench.truth, strategies=strategy, maps=0)
    return {topic: outcome.scores["AP"] for topic, outcome in report.at().topics.items()}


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


def measure(rows: list[str], collections: list[str]) -> dict[str, dict[str, Scores]]:
    """AP by row, collection and topic."""
    results: dict[str, dict[str, Scores]] = {row: {} for row in rows}
    with ExitStack() as servers:
        url = cache(lambda: servers.enter_context(harness.server("opensearch")))
        for name in collections:
            with ExitStack() as stack:
                bench = Bench(name, url, stack)
                for row in rows:
                    results[row][name] = ROWS[row][1](bench)
                    print(f"{name} {row} {fmean(results[row][name].values()):.4f}", file=sys.stderr)
    return results


def map_table(results: dict[str, dict[str, Scores]], collections: list[str]) -> str:
    classic = [name for name in collections if name != "newsgroups"]
    means = {"Mean": collections} | ({"Mean without newsgroups": classic} if classic and classic != collections else {})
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
        return f"{wins}–{losses}, p {paired_p_value(differences):.2g}"

    header = ["Topics won–lost against the peer", *collections]
    return harness.markdown(header, [[ROWS[row][0], *(duel(row, name) for name in collections)] for row in rows])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", default=",".join(ROWS), help="default: %(default)s")
    parser.add_argument("--collections", default=",".join(COLLECTIONS), help="default: %(default)s")
    options = parser.parse_args()
    rows, collections = options.rows.split(","), options.collections.split(",")
    if unknown := {*rows} - {*ROWS} | {*collections} - {*COLLECTIONS}:
        parser.error(f"unknown: {', '.join(sorted(unknown))}")

    results = measure(rows, collections)
    print(map_table(results, collections))
    if PEER in rows and (ours := [row for row in rows if row in ("rocchio", "auto", "dense")]):
        print(f"\n{duel_table(results, ours, collections)}")


if __name__ == "__main__":
    main()
