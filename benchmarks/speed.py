"""The speed table: esir's time as a share of each peer's, with the two taking turns in one run."""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import partial
from itertools import islice
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import esir
from benchmarks import corpora, loaders
from benchmarks.harness import duration, interleaved, markdown, server
from benchmarks.peers import Peer, more_like_this, peer_index
from benchmarks.scale import settle
from esir.backends.cluster.connection import connect

PARTS = ("embedded", "cluster-load", "rounds", "screening")
MORE_LIKE_THIS = "`more_like_this`"
Needs = list[tuple[str, str]]
Turn = Mapping[str, Callable[[], object]]


class Row(NamedTuple):
    work: str
    ours: float
    peer: str
    theirs: float
    floor: float
    goal: float

    def cells(self) -> list[object]:
        ratio = self.ours / self.theirs
        met = "goal" if ratio <= self.goal else "floor" if ratio <= self.floor else "neither"
        ours, theirs = duration(self.ours), duration(self.theirs)
        return [self.work, ours, self.peer, theirs, f"{ratio:.2f}", self.floor, self.goal, met]


def timed(turns: Iterable[Turn]) -> list[dict[str, float]]:
    """Each side's seconds in each turn. The sides take it in turns to go first."""
    return [interleaved(dict(reversed(turn.items())) if at % 2 else turn, 1) for at, turn in enumerate(turns)]


def medians(turns: Iterable[Turn], warm_up: int) -> dict[str, float]:
    """Each side's median over inputs that are used once each, so that no cache has seen them."""
    times = timed(turns)
    return {name: statistics.median(turn[name] for turn in times[warm_up:]) for name in times[0]}


def load_turns(
    source: Path,
    targets: Mapping[loaders.Loader, str],
    remove: Callable[[str], object],
    repeats: int,
    rest: Callable[[], object] = lambda: None,
) -> tuple[float, float, float]:
    """The median seconds of our load and of the peer's, and our peak memory. The last loads stay."""
    runs: list[list[tuple[float, float]]] = []
    for _ in range(repeats):
        for target in targets.values():
            remove(target)
        runs.append([])
        for loader, target in targets.items():
            runs[-1].append(loaders.measured(loader, source, target))
            rest()
    ours, theirs = zip(*runs, strict=True)
    return statistics.median(it[0] for it in ours), statistics.median(it[0] for it in theirs), max(it[1] for it in ours)


def embedded_rows(source: Path, folder: Path, repeats: int) -> Iterator[Row]:
    import bm25s
    import Stemmer

    targets = {loaders.with_esir: str(folder / "esir"), loaders.with_bm25s: str(folder / "bm25s")}
    ours, theirs, memory = load_turns(source, targets, partial(shutil.rmtree, ignore_errors=True), repeats)
    yield Row(f"Read, analyse and store, embedded (peak {memory:.0f} MB)", ours, "bm25s", theirs, 0.5, 0.25)

    index, retriever = esir.open(folder / "esir"), bm25s.BM25.load(folder / "bm25s", load_corpus=True)
    stemmer = Stemmer.Stemmer("english")

    def with_bm25s(text: str) -> object:
        tokens = bm25s.tokenize(text, stopwords="en", stemmer=stemmer, return_ids=False, show_progress=False)
        return retriever.retrieve(tokens, k=10, show_progress=False)

    texts = [text for text, _ in corpora.needs(index, 600, seed=1)]
    times = medians(({"esir": partial(index.search, it), "peer": partial(with_bm25s, it)} for it in texts), 100)
    yield Row("One search, top 10, embedded", times["esir"], "bm25s", times["peer"], 0.8, 0.5)

    run = partial(subprocess.run, check=True, capture_output=True)
    search = [Path(sys.executable).with_name("esir"), "search", index.location, "space shuttle launch"]
    times = interleaved(
        {"esir": partial(run, search), "peer": partial(run, [sys.executable, "-c", "import numpy"])}, 11
    )
    yield Row("`esir search` from a cold process", times["esir"], "`import numpy`", times["peer"], 3, 1.5)


def cluster_load_row(source: Path, location: str, repeats: int) -> Row:
    from scripts.nltk_corpora import fetch_corpora

    os.environ["NLTK_DATA"] = str(fetch_corpora())
    targets = {loaders.with_esir: location, loaders.with_plain_recipe: f"{location}-plain"}
    # Our merge in the background must not slow the peer's load.
    ours, theirs, memory = load_turns(source, targets, remove_index, repeats, partial(settle, connect(location)[0]))
    remove_index(f"{location}-plain")
    return Row(
        f"Read, analyse and load into a cluster (peak {memory:.0f} MB)", ours, "plain recipe", theirs, 0.45, 0.25
    )


def remove_index(location: str) -> None:
    connection, name = connect(location)
    connection.request("DELETE", f"/{name}", ok=(404,))


def round_turns(indexes: Mapping[str, esir.Index], peer: Peer, strategy: str, needs: Needs) -> Iterator[Turn]:
    """A first page of ten is judged by its labels, untimed. The round that follows is timed."""
    for text, label in needs:
        reviews = {name: index.review(text, strategy=strategy) for name, index in indexes.items()}
        turn = {name: corpora.judged_page(review, label) for name, review in reviews.items()}
        judgments = reviews["cluster"].judgments()
        if judgments.relevant:
            request = more_like_this(text, judgments.relevant)
            yield turn | {"peer": partial(peer.search, request, exclude=list(judgments.labels))}


def first_rounds(location: str, peer_location: str, needs: Needs) -> tuple[float, float]:
    """Our mean and the peer's over the first twenty rounds, to be run in a new process."""
    turns = round_turns({"cluster": esir.open(location)}, Peer(*connect(peer_location)), "rocchio", needs)
    times = timed(islice(turns, 20))
    return statistics.mean(it["cluster"] for it in times), statistics.mean(it["peer"] for it in times)


def first_rounds_row(source: Path, location: str, peer: Peer, needs: Needs) -> Row:
    """Straight after a load, while the engine is still merging the index."""
    remove_index(location)
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        process.submit(int).result()  # it has started by the time that the load ends
        loaders.measured(loaders.with_esir, source, location)
        ours, theirs = process.submit(first_rounds, location, f"{peer.connection.url}/{peer.name}", needs).result()
    return Row("The first twenty Rocchio rounds of a new process, after a load", ours, MORE_LIKE_THIS, theirs, 2, 1)


def round_rows(embedded: esir.Index, cluster: esir.Index, peer: Peer, rounds: int) -> Iterator[Row]:
    indexes = {"embedded": embedded, "cluster": cluster}
    for work, strategy, how_many, targets in (
        ("One Rocchio round", "rocchio", rounds, {"cluster": (1, 0.5), "embedded": (0.2, 0.1)}),
        ("A page of ten from the default strategy", "auto", rounds // 4, {"cluster": (3, 1), "embedded": (1, 0.5)}),
    ):
        needs = corpora.needs(embedded, 2 * how_many, seed=len(strategy))
        times = medians(round_turns(indexes, peer, strategy, needs), how_many)
        for name, place in (("cluster", "on a cluster"), ("embedded", "embedded")):
            yield Row(f"{work}, {place}", times[name], MORE_LIKE_THIS, times["peer"], *targets[name])


def screening_row() -> Row:
    """Processor time on one thread, as a mean over the shared reviews."""
    from threadpoolctl import threadpool_limits

    from benchmarks.screening import side_by_side
    from benchmarks.screening_runs import review_names, shared_review

    with threadpool_limits(1):
        pairs = [side_by_side(it, shared_review(it), 1, argparse.Namespace(cached=False))[0] for it in review_names()]
    ours, theirs = (statistics.mean(run.seconds for run in runs) for runs in zip(*pairs, strict=True))
    return Row("Screening: one label to the next record", ours, "ASReview", theirs, 0.2, 0.1)


def rows(size: int, options: argparse.Namespace) -> Iterator[Row]:
    source, repeats = corpora.source(size), options.repeats or (3 if size <= 20_000 else 1)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory()))
        if "embedded" in options.parts:
            yield from embedded_rows(source, folder, repeats)
        if not {"cluster-load", "rounds"}.isdisjoint(options.parts):
            url = stack.enter_context(server())
            location = f"{url}/speed-{uuid.uuid4().hex[:12]}"
            stack.callback(remove_index, location)
            # Loading the peer's index first also warms the server up for both timed loads.
            peer = stack.enter_context(peer_index(url, esir.read(source)))
            if "cluster-load" in options.parts:
                yield cluster_load_row(source, location, repeats)
            if "rounds" in options.parts:
                embedded = esir.create(folder / "esir", exist_ok=True)
                embedded.add(() if len(embedded) else esir.read(source))
                yield first_rounds_row(source, location, peer, corpora.needs(embedded, 40, seed=2))
                settle(peer.connection, peer.name)
                yield from round_rows(embedded, esir.open(location), peer, options.rounds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[20_000, 200_000])
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--repeats", type=int, help="of each load (default: 3 up to 20,000 posts, and then 1)")
    parser.add_argument("--rounds", type=int, default=400, help="timed rounds, after as many to warm the server up")
    options = parser.parse_args()
    print(markdown(("Posts", "Work", "esir", "Peer", "Peer's time", "Ratio", "Floor", "Goal", "Met"), []))
    for size in options.sizes if set(options.parts) != {"screening"} else ():
        for row in rows(size, options):
            print(f"| {size:,} | {' | '.join(map(str, row.cells()))} |", flush=True)
    if "screening" in options.parts:
        print(f"| | {' | '.join(map(str, screening_row().cells()))} |")


if __name__ == "__main__":
    main()
