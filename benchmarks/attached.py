"""Feedback on an index that esir did not make, beside tuned `more_like_this` on that very index.

python -m benchmarks.attached [--rows tuned,rocchio] [--collections med,cacm] [--topics 20]
"""

import argparse
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from statistics import fmean, median

import esir
from benchmarks import harness, quality
from benchmarks.quality import Bench, Scores

STRATEGIES = ("rocchio", "auto")
TIMED_TOPICS = 5


def attach(bench: Bench) -> "esir.Index":
    """Attached anew, so that nothing profits from another's caches."""
    return esir.attach(f"{bench.url()}/{bench.peer.name}", text_fields="text")


def attached(bench: Bench, strategy: str) -> Scores:
    with attach(bench) as index:
        return quality.reviewed(bench, index, strategy)


def round_times(bench: Bench, strategy: str) -> tuple[float, float]:
    """The median seconds of the first page after attaching, and of the pages that follow judgments."""
    topics, qrels = bench.truth
    first, later = [], []
    for topic in topics[:TIMED_TOPICS]:
        with attach(bench) as index:
            review = index.review(topic.query, strategy=strategy)
            for round in range(quality.PLAN.rounds + 1):
                start = time.perf_counter()
                page = review.next(quality.PLAN.page)
                (later if round else first).append(time.perf_counter() - start)
                review.judge_many({id: qrels[topic.id].get(id, 0) >= 1 for id in page.ids})
    return median(first), median(later)


ROWS: dict[str, tuple[str, Callable[[Bench], Scores]]] = {
    "bm25": quality.ROWS["bm25"],
    "tuned": quality.ROWS["tuned"],
    "rocchio": ("esir attached, `rocchio`", lambda bench: attached(bench, "rocchio")),
    "auto": ("esir attached, `auto` (the default)", lambda bench: attached(bench, "auto")),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", default=",".join(ROWS), help="default: %(default)s")
    parser.add_argument("--collections", default=",".join(quality.COLLECTIONS), help="default: %(default)s")
    parser.add_argument("--topics", type=int, help="only the first so many topics of each collection")
    options = parser.parse_args()
    rows, collections = options.rows.split(","), options.collections.split(",")
    if unknown := {*rows} - {*ROWS} | {*collections} - {*quality.COLLECTIONS}:
        parser.error(f"unknown: {', '.join(sorted(unknown))}")

    maps: dict[str, list[float]] = {row: [] for row in rows}
    milliseconds: dict[str, list[float]] = {row: [] for row in rows}
    rounds: dict[str, list[tuple[float, float]]] = {row: [] for row in rows if row in STRATEGIES}
    with harness.server("opensearch") as url:
        for name in collections:
            with ExitStack() as stack:
                bench = Bench(name, lambda: url, stack)
                topics, qrels = bench.truth
                topics = topics[: options.topics]
                bench.truth = topics, {topic.id: qrels[topic.id] for topic in topics}
                print(f"{name}: loaded as {bench.peer.name}", file=sys.stderr)
                for row in rows:
                    start = time.perf_counter()
                    maps[row].append(fmean(ROWS[row][1](bench).values()))
                    milliseconds[row].append(1000 * (time.perf_counter() - start) / len(topics))
                    print(f"{name} {row} {maps[row][-1]:.4f} {milliseconds[row][-1]:.0f} ms", file=sys.stderr)
                for row, times in rounds.items():
                    times.append(round_times(bench, row))

    for title, table, form in (("MAP", maps, ".3f"), ("Milliseconds a topic, all rounds", milliseconds, ",.0f")):
        lines = [[ROWS[row][0], *(format(each, form) for each in (*table[row], fmean(table[row])))] for row in rows]
        print(harness.markdown([title, *collections, "Mean"], lines), end="\n\n")
    if rounds:
        lines = [[ROWS[row][0], *(", ".join(map(harness.duration, pair)) for pair in rounds[row])] for row in rounds]
        print(harness.markdown(["First round, later round", *collections], lines))


if __name__ == "__main__":
    main()
