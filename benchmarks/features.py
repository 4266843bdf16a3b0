"""The time of every feature through Python, the command line and the web page's routes, as the index grows.

There is no peer here. It shows where the worst gap is, and whether anything grows faster than its job.
"""

import argparse
import statistics
import subprocess
import sys
import time
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import esir
from benchmarks import corpora
from benchmarks.corpora import judged_page
from benchmarks.harness import DATA, duration, markdown, server
from benchmarks.scale import settle
from benchmarks.web import Person, running
from esir.backends.cluster.connection import connect
from esir.backends.protocol import DenseModel
from esir.dense import DEFAULT_MODEL, load_encoder
from esir.formats import write_references
from esir.records import SCHEMES
from esir.weighting import unit

Timings = Iterator[tuple[str, float]]
Needs = list[tuple[str, str]]
_MOST_ENCODED = 50_000  # encoding takes about a minute for each 10,000 posts


def once(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def median(works: Iterable[Callable[[], object]]) -> float:
    return statistics.median(map(once, works))


def command(*arguments: object, answers: str = "") -> float:
    line = [sys.executable, "-m", "esir", *map(str, arguments)]
    return once(partial(subprocess.run, line, input=answers, text=True, check=True, capture_output=True))


def settled(location: str) -> None:
    """The merge that follows a large load would take one of the cores from whatever is timed next."""
    if "://" in location:
        settle(connect(location)[0])


def in_python(index: esir.Index, needs: Needs, folder: Path) -> Timings:
    searches = {f"search, {scheme}": {"scheme": scheme} for scheme in SCHEMES} | {
        "search, k = 1,000": {"k": 1000},
        "search, where": {"where": {"label": "sci.med"}},
        "search, pseudo": {"pseudo": True},
        "search, diversity": {"diversity": 0.3},
        "search, user": {"user": "u1"},
    }
    for name, options in searches.items():
        yield name, median(partial(index.search, text, **options) for text, _ in needs)
    yield "explain", median(partial(index.explain, text, index.search(text).ids[0]) for text, _ in needs)
    examples = [index.search(text).ids[0] for text, _ in needs]
    yield "similar", median(partial(index.similar, id) for id in examples)
    scoped = index.scoped({"label": {"not": "sci.med"}})
    yield "similar, scoped, pasted text", median(partial(scoped.similar, esir.Document("x", it)) for it, _ in needs)
    yield "cal, first page", once(lambda: index.review(needs[0][0], strategy="cal").next(10))
    with esir.open(index.location) as again:
        yield "cal, first page of a later start", once(lambda: again.review(needs[0][0], strategy="cal").next(10))
    for name in ("rocchio", "auto", "cal"):
        yield f"{name}, a round", median(judged_page(index.review(it, strategy=name), label) for it, label in needs[:9])
    runs = (partial(index.review(text).run, lambda _, some: [len(it.text) for it in some]) for text, _ in needs[:5])
    yield "run, 30 calls of a free judge", median(runs)
    topics = [esir.Topic(f"t{number}", text, label) for number, (text, label) in enumerate(needs[9:14])]
    start = time.perf_counter()
    report = esir.evaluate(index, topics)
    yield "evaluate, 5 topics", time.perf_counter() - start
    yield "save the report", once(partial(report.save, folder / "report.html"))


def with_writes(index: esir.Index, needs: Needs) -> Timings:
    adds, searches = [], []
    for number, (text, _) in enumerate(needs[:5]):
        adds.append(once(partial(index.add, esir.Document(f"new{number}", f"{text} {needs[-number][0]}"))))
        searches.append(once(partial(index.search, text)))
    yield "add one document", statistics.median(adds)
    yield "first search after it", statistics.median(searches)
    victims = index.search(needs[0][0]).ids
    yield "delete one document", once(partial(index.delete, victims[-1]))
    yield "forget one document", once(partial(index.forget, documents=victims[-2]))


def lend_vectors(index: esir.Index) -> None:
    """Give each post the vector of its subject, which is far quicker to encode and no quicker to search."""
    encoder = load_encoder(DEFAULT_MODEL)
    of_subject = cache(lambda title: encoder.encode([title])[0])
    model = DenseModel(encoder.name, encoder.dimensions)
    chance = np.random.default_rng(0)

    def encode(documents: list[esir.Document]) -> np.ndarray:
        vectors = np.array([of_subject(it.title) for it in documents])
        return unit(vectors + chance.normal(0, 0.01, vectors.shape))  # posts of one thread should not all tie

    index._backend.embed(model, encode)


def with_vectors(index: esir.Index, needs: Needs) -> Timings:
    if len(index) < _MOST_ENCODED:
        yield "encode all documents", once(index.embed)
    else:
        lend_vectors(index)
    settled(index.location)
    for mode in ("dense", "hybrid"):
        yield f"search, {mode}", median(partial(index.search, text, mode=mode) for text, _ in needs)
    yield "auto with vectors, a round", median(judged_page(index.review(text), label) for text, label in needs[:9])
    yield "CLI: search, dense", command("search", index.location, needs[0][0], "--mode", "dense")


def on_the_command_line(index: esir.Index, needs: Needs) -> Timings:
    at, (text, _) = index.location, needs[-1]
    yield "CLI: search", command("search", at, "--", text)
    yield "CLI: search, where, explain", command("search", at, "--where", "label=sci.med", "--explain", "--", text)
    yield "CLI: similar", command("similar", at, index.search(text).ids[0])
    yield "CLI: expand", command("expand", at, "--relevant", index.search(text).ids[0], "--", text)
    yield "CLI: review, 2 rounds", command("review", at, "--rounds", 2, "-k", 10, "--", text, answers="1\n1\n")


def on_the_web(index: esir.Index, needs: Needs) -> Timings:
    times = defaultdict(list)
    with running("serve", index.location, "--port", 0) as page:
        person = Person(page.url, 0, set())

        def ask(route: str, body: dict | None = None, **fields: object) -> dict:
            answer = person.ask(route, body, **fields)
            times[route].append(person.times[-1])
            return answer

        ask("facets")
        for text, _ in needs[-5:]:
            found = ask("search", {"text": text})
            review, first = {"review": text}, found["hits"][0]["id"]
            ask("marks", {**review, "id": first, "verdict": "relevant", "start": {"text": text}})
            ask("feedback/next", {**review, "round": 0})
            ask("feedback/map", **review)
    for route, seconds in times.items():
        yield f"HTTP: {route}", statistics.median(seconds)


def with_files(source: Path, folder: Path) -> Timings:
    documents = [replace(it, text=it.text[:20_000]) for it in esir.read(source)]  # a workbook's cell holds little more
    for suffix in ("csv", "ris", "xlsx"):
        path = folder / f"export.{suffix}"
        yield f"export {suffix.upper()}", once(partial(write_references, path, documents, {}))
        yield f"read {suffix.upper()}", once(lambda path=path: sum(1 for _ in esir.read(path)))
    yield "read the source", once(lambda: sum(1 for _ in esir.read(source)))


def with_screening(source: Path, folder: Path) -> Timings:
    """The posts stand in for references. A thread's posts share a title, which gives many pairs to compare."""
    posts, more, review = folder / "posts.csv", folder / "more.csv", folder / f"{source.stem}.esir"
    documents = list(esir.read(source))
    write_references(posts, documents[100:])
    write_references(more, documents[:100])
    screen = partial(command, "screen", "--index", review)
    yield "CLI: screen, add the files", screen(posts, "--query", "space shuttle", "--status")
    yield "CLI: screen, add 100 more", screen(more, "--status")
    yield "CLI: screen, 20 decisions", screen(answers="i\ne\n" * 10)
    export = ("--status", "--export", folder / f"{source.stem}-decisions.csv")
    yield "CLI: screen, export", screen(*export)
    yield "CLI: screen, export over it", screen(*export)


def with_probe(source: Path, folder: Path) -> Timings:
    lists = [f"--{part}={DATA / 'properties' / f'is_black-{part}.csv'}" for part in ("train", "test")]
    training = ("--shares=0", "--seeds=1", "--epochs=1", "--min-count=1", "--workers=2")
    out = folder / f"probe-{source.stem}"
    yield (
        "CLI: probe, 2 models of 1 epoch",
        command("probe", source, "--group=colours", *lists, *training, "--out", out),
    )


def timings(size: int, location: str, folder: Path, parts: list[str]) -> Timings:
    source = corpora.source(size)
    yield "CLI: index", command("index", location, source)
    index = esir.open(location)
    try:
        settled(location)
        needs = corpora.needs(index, 21, seed=size)
        work = {
            "python": in_python(index, needs, folder),
            "cli": on_the_command_line(index, needs),
            "web": on_the_web(index, needs),
            "writes": with_writes(index, needs),
            "dense": with_vectors(index, needs),
            "probe": () if "://" in location else with_probe(source, folder),
            "screen": () if "://" in location else with_screening(source, folder),
            "files": () if "://" in location else with_files(source, folder),
        }
        for part in parts:
            yield from work[part]
    finally:
        index.drop()


def main() -> None:
    parts, backends = ["python", "cli", "web", "writes", "dense", "probe", "screen", "files"], ["embedded", "cluster"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[2_000, 20_000, 200_000])
    parser.add_argument("--backends", nargs="+", choices=backends, default=backends)
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    options = parser.parse_args()
    table: dict[str, dict[str, str]] = defaultdict(dict)
    columns = []
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory()))
        for backend in options.backends:
            home = folder if backend == "embedded" else stack.enter_context(server())
            for size in options.sizes:
                columns.append(f"{backend} {size:,}")
                for name, seconds in timings(size, f"{home}/features-{uuid.uuid4().hex[:12]}", folder, options.parts):
                    table[name][columns[-1]] = duration(seconds)
                    print(f"{columns[-1]}: {name}: {duration(seconds)}", file=sys.stderr)
    print(markdown(["Work", *columns], [[name, *(row.get(it, "") for it in columns)] for name, row in table.items()]))


if __name__ == "__main__":
    main()
