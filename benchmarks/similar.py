"""Search by example, beside tuned `more_like_this` on the same index.

python -m benchmarks.similar quality [--rows peer,attached,proxy] [--collections med,cacm]
python -m benchmarks.similar speed [--size 200000]
"""

import argparse
import random
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from statistics import fmean, quantiles

import numpy as np

import esir
from benchmarks import corpora, harness, peers, quality
from benchmarks.peers import Peer
from benchmarks.proxies import running_proxy
from benchmarks.quality import Bench
from esir.backends.cluster.connection import Connection
from esir.evaluation.metrics import Graded

Finder = Callable[[str], list[str]]
ROWS = {
    "peer": "Tuned `more_like_this`",
    "attached": "`similar`, attached to the peer's index",
    "proxy": "The proxy's clause",
    "embedded": "`similar`, embedded",
    "dense": "`similar`, embedded, with dense vectors",
}
SHOWN = {
    "hits": {"track_total_hits": False},
    "total": {},
    "highlights": {"highlight": {"fields": {"text": {}}}},
}
CLIENTS = 32


def through(peer: Peer, name: str, shown: str = "hits", **parameters: object) -> Finder:
    def find(id: str) -> list[str]:
        body = {"query": {name: {"fields": ["text"], "like": [{"_id": id}], **parameters}}, **SHOWN[shown]}
        return [hit["_id"] for hit in peer.connection.search(peer.name, body)["hits"]["hits"]]

    return find


def on_a_cluster(peer: Peer, proxy: str, shown: str = "hits") -> dict[str, Finder]:
    attached = esir.attach(f"{peer.connection.url}/{peer.name}", text_fields="text")
    return {
        "peer": through(peer, "more_like_this", shown, **peers.TUNED),
        "attached": lambda id: attached.similar(id).ids,
        "proxy": through(Peer(Connection.from_url(proxy), peer.name), "relevance_feedback", shown),
    }


def cases(bench: Bench) -> Iterator[tuple[str, dict[str, int]]]:
    """Up to five examples a topic, evenly spaced in the corpus's order, each with the other relevant documents."""
    place = {document.id: at for at, document in enumerate(bench.documents())}
    for grades in bench.truth[1].values():
        relevant = sorted(quality.relevant_ids(grades) & place.keys(), key=place.__getitem__)
        if len(relevant) >= 3:
            for at in np.linspace(0, len(relevant) - 1, min(5, len(relevant))).round().astype(int):
                yield relevant[at], dict.fromkeys(set(relevant) - {relevant[at]}, 1)


def measure_quality(url: str, proxy: str, rows: list[str], collections: list[str]) -> None:
    table: dict[str, list[float]] = {row: [] for row in rows}
    for name in collections:
        with ExitStack() as stack:
            bench = Bench(name, lambda: url, stack)
            listed = list(cases(bench))
            for row in rows:
                if row in ("embedded", "dense"):
                    index = bench.plain if row == "embedded" else bench.dense
                    found = {id: index.similar(id).ids for id in dict(listed)}
                else:
                    find = on_a_cluster(bench.peer, proxy)[row]
                    found = {id: find(id) for id in dict(listed)}
                table[row].append(fmean(Graded.of(found[id], others).measure("nDCG@10") for id, others in listed))
                print(f"{name} {row} {table[row][-1]:.4f}", file=sys.stderr)
    lines = [[ROWS[row], *(f"{value:.3f}" for value in (*table[row], fmean(table[row])))] for row in rows]
    print(harness.markdown(["nDCG@10", *collections, "Mean"], lines))


def measure_speed(url: str, proxy: str, size: int, calls: int) -> None:
    """Every call has an example that no earlier call of that system had."""
    documents = list(esir.read(corpora.source(size)))
    ids = [document.id for document in random.Random(0).sample(documents, 6 * calls)]
    with peers.peer_index(url, documents) as peer:
        finders, lines = on_a_cluster(peer, proxy), []

        first, _ = in_turn(finders, ids[:1]), in_turn(finders, ids[1:calls])
        warm = in_turn(finders, ids[calls : 2 * calls])
        for row, find in finders.items():
            rate, slowest = under_load(find, ids[2 * calls : 4 * calls])
            times = map(harness.duration, (first[row], warm[row], slowest))
            lines.append(
                [ROWS[row], next(times), next(times), f"{warm[row] / warm['peer']:.2f}", f"{rate:.0f}", *times]
            )
        header = ["First call", "Warm", "Ratio", f"Calls a second, {CLIENTS} clients", "Their 95th percentile"]
        print(harness.markdown([f"{len(documents):,} posts", *header], lines))
        for shown, examples in (("total", ids[4 * calls : 5 * calls]), ("highlights", ids[5 * calls :])):
            times = in_turn(on_a_cluster(peer, proxy, shown), examples)
            print(f"With the {shown} on both sides, the proxy's ratio is {times['proxy'] / times['peer']:.2f}.")


def in_turn(finders: dict[str, Finder], examples: list[str]) -> dict[str, float]:
    streams = {row: map(find, examples) for row, find in finders.items()}
    return harness.interleaved({row: stream.__next__ for row, stream in streams.items()}, len(examples))


def under_load(find: Finder, ids: list[str]) -> tuple[float, float]:
    def timed(id: str) -> float:
        start = time.perf_counter()
        find(id)
        return time.perf_counter() - start

    start = time.perf_counter()
    with ThreadPoolExecutor(CLIENTS) as threads:
        seconds = list(threads.map(timed, ids))
    return len(ids) / (time.perf_counter() - start), quantiles(seconds, n=20)[-1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["quality", "speed"])
    parser.add_argument("--rows", default=",".join(ROWS), help="default: %(default)s")
    parser.add_argument("--collections", default=",".join(quality.COLLECTIONS), help="default: %(default)s")
    parser.add_argument("--size", type=int, default=20_000, help="default: %(default)s")
    parser.add_argument("--calls", type=int, default=400, help="default: %(default)s")
    options = parser.parse_args()
    with harness.server("opensearch") as url, running_proxy(url) as proxy:
        if options.what == "quality":
            measure_quality(url, proxy, options.rows.split(","), options.collections.split(","))
        else:
            measure_speed(url, proxy, options.size, options.calls)


if __name__ == "__main__":
    main()
