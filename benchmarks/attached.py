"""Feedback on an index that esir did not make, beside tuned `more_like_this` on that very index.

python -m benchmarks.attached [--rows tuned,rocchio] [--collections med,cacm] [--topics 20]
"""

import argparse
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from statistics import fmean

import esir
from benchmarks import harness, quality
from benchmarks.quality import Bench, Scores


def attached(bench: Bench, strategy: str) -> Scores:
    """Attached anew, so that no row profits from another's caches."""
    with esir.attach(f"{bench.url()}/{bench.peer.name}", text_fields="text") as index:
        return quality.reviewed(bench, index, strategy)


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

    for title, table, form in (("MAP", maps, ".3f"), ("Milliseconds a topic, all rounds", milliseconds, ",.0f")):
        lines = [[ROWS[row][0], *(format(each, form) for each in (*table[row], fmean(table[row])))] for row in rows]
        print(harness.markdown([title, *collections, "Mean"], lines), end="\n\n")


if __name__ == "__main__":
    main()
