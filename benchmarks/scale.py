"""A million short documents in a two-node cluster with a replica: exactness, speed, memory, and a killed node."""

import argparse
import statistics
import threading
import time
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import orjson
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer

import esir
from benchmarks import loaders
from benchmarks.harness import duration, interleaved, markdown, unpacked
from benchmarks.peers import more_like_this, peer_index
from esir.backends.cluster.connection import Connection
from esir.text import get_analyzer
from scripts.servers import Node, cluster

SCHEMES = ("ltc.lnn", "ltc.ltc", "bm25")
Row = tuple[str, str]


class Snippets:
    """Documents that are two lines of one newsgroup post each, and their scores by the textbook's formulae.

    The scoring shares no code with esir's.
    """

    def __init__(self, size: int) -> None:
        posts = list(esir.read(unpacked("20_newsgroups")))[:: max(1, 200_000 // size)]
        by_post = [[line for line in post.text.splitlines() if 30 < len(line) < 100] for post in posts]
        self.queries = [(post.title, post.metadata["label"]) for post in posts if len(post.title) > 20]
        self._lines = [line for lines in by_post for line in lines]
        self._labels = [post.metadata["label"] for post, lines in zip(posts, by_post, strict=True) for _ in lines]
        random, sizes = np.random.default_rng(0), np.array(list(map(len, by_post)))
        self._first = random.integers(len(self._lines), size=size)
        post = np.repeat(np.arange(len(posts)), sizes)[self._first]
        self._second = (np.cumsum(sizes) - sizes)[post] + random.integers(sizes[post])
        vectorizer = CountVectorizer(analyzer=get_analyzer().terms)
        lines = vectorizer.fit_transform(self._lines)
        self._column = vectorizer.vocabulary_
        self._tf = (lines[self._first] + lines[self._second]).astype(float)

    def document(self, row: int) -> esir.Document:
        first, second = self._first[row], self._second[row]
        text = f"{self._lines[first]} \n {self._lines[second]}"
        return esir.Document(f"{row:08}", text, metadata={"label": self._labels[first]})

    def weigh(self, live: np.ndarray) -> None:
        """Take the documents of these rows to be the index."""
        tf, self._live = self._tf[live].tocoo(), live
        df = np.maximum(np.bincount(tf.col, minlength=tf.shape[1]), 1)
        ltc = (1 + np.log10(tf.data)) * np.log10(len(live) / df)[tf.col]
        ltc /= np.sqrt(np.bincount(tf.row, ltc**2))[tf.row]
        lengths = np.bincount(tf.row, tf.data, minlength=len(live))
        saturation = tf.data / (tf.data + 1.2 * (0.25 + 0.75 * lengths[tf.row] / lengths.mean()))
        bm25 = np.log(1 + (len(live) - df + 0.5) / (df + 0.5))[tf.col] * saturation
        self._ltc, self._bm25 = (sparse.csc_array((it, (tf.row, tf.col)), tf.shape) for it in (ltc, bm25))

    def error(self, query: esir.Query, hits: esir.Hits, k: int) -> float:
        """The greatest error of a score, or infinity if the hits are not the true top k in their true order."""
        known = [term for term in query.terms if term in self._column]
        part = (self._bm25 if query.scheme == "bm25" else self._ltc)[:, [self._column[term] for term in known]]
        scores, holders = part @ np.array([query.terms[term] for term in known]), np.unique(part.indices)
        best = holders[np.lexsort((holders, scores[holders].round(10)))[::-1][:k]]
        if hits.ids != [f"{row:08}" for row in self._live[best]]:
            return np.inf
        return float(np.abs(scores[best] - hits.scores).max(initial=0))


def settle(connection: Connection, *peers: str) -> None:
    """Wait for the merge that follows a large load, and merge the peers' indexes too, to be fair to them."""
    while connection.request("GET", "/_tasks", params={"actions": "*forcemerge*"})["nodes"]:
        time.sleep(0.5)
    for name in peers:
        connection.request("POST", f"/{name}/_forcemerge", params={"max_num_segments": 1}, timeout=3600)
    connection.request("POST", "/_refresh")


def judged(index: esir.Index, text: str, label: str) -> dict[str, list[str]]:
    """The first ten hits, judged by their labels."""
    hits = index.search(text)
    relevant = [hit.id for hit in hits if hit.document.metadata["label"] == label]
    return {"relevant": relevant, "nonrelevant": [id for id in hits.ids if id not in relevant]}


def feedback_round(index: esir.Index, text: str, judgments: dict[str, list[str]]) -> esir.Hits:
    return index.search(index.expand(text, **judgments))


def search_session(needs: Path, location: str) -> None:
    """What a long-lived client does, to be run in a process of its own."""
    index = esir.open(location)
    for text, label in orjson.loads(needs.read_bytes()):
        feedback_round(index, text, judged(index, text, label))


def exactness(index: esir.Index, snippets: Snippets, needs: list[tuple[str, str]]) -> str:
    errors = []
    for at, (text, label) in enumerate(needs):
        scheme, k = SCHEMES[at % 3], (10, 100, 10, 1000)[at % 4]
        for query in (text, index.expand(text, scheme=scheme, **judged(index, text, label))):
            hits = index.search(query, k=k, scheme=scheme)
            errors.append(snippets.error(hits.query, hits, k))
    return f"{sum(error <= 1e-6 for error in errors)} of {len(errors)}; greatest error {max(errors):.0e}"


def timed(work: partial[object]) -> str:
    return duration(interleaved({"work": work}, 1)["work"])


def through_a_crash(index: esir.Index, snippets: Snippets, texts: list[str], node: Node) -> str:
    outcomes, slowest = Counter({"exact": 0, "clear errors": 0, "wrong": 0}), 0.0
    crash = threading.Timer(1, node.kill)
    crash.start()
    deadline = time.monotonic() + 8
    while (start := time.monotonic()) < deadline:
        try:
            hits = index.search(texts[outcomes.total() % len(texts)])
        except esir.ServerError:
            outcomes["clear errors"] += 1
        else:
            slowest = max(slowest, time.monotonic() - start)
            outcomes["exact" if snippets.error(hits.query, hits, 10) <= 1e-6 else "wrong"] += 1
    crash.join()
    return ", ".join(f"{count} {name}" for name, count in outcomes.items()) + f"; the slowest took {duration(slowest)}"


def rows(size: int, rounds: int, nodes: list[Node], folder: Path) -> Iterator[Row]:
    snippets, location = Snippets(size + 1), f"{nodes[0].url}/scale"
    needs = [snippets.queries[at] for at in np.random.default_rng(1).permutation(len(snippets.queries))[: 2 * rounds]]
    with (source := folder / "snippets.jsonl").open("wb") as file:
        for it in map(snippets.document, range(size)):
            file.write(orjson.dumps({"id": it.id, "text": it.text, **it.metadata}) + b"\n")
    (folder / "needs.json").write_bytes(orjson.dumps(needs[:rounds]))

    seconds, memory = loaders.measured(loaders.with_esir, source, location)
    yield "Load", f"{duration(seconds)}; the client's peak is {memory:.0f} MB"
    index, connection = esir.open(location), Connection.from_url(nodes[0].url)
    yield "The merge that follows in the background", timed(partial(settle, connection))
    with peer_index(nodes[0].url, map(snippets.document, range(size))) as peer:
        connection.request("PUT", f"/{peer.name}/_settings", body={"number_of_replicas": 1})
        connection.request("GET", "/_cluster/health", params={"wait_for_status": "green", "timeout": "100s"})
        settle(connection, peer.name)
        store = connection.request("GET", "/scale/_stats/store")["_all"]["primaries"]["store"]["size_in_bytes"]
        yield "Index", f"{len(index):,} documents, {index.info()['replicas']} replica, {store / 1e6:,.0f} MB a copy"
        yield "First search of a new client", timed(partial(esir.open(location).search, needs[0][0]))
        _, memory = loaders.measured(search_session, folder / "needs.json", location)
        yield f"Client's peak over {rounds} rounds", f"{memory:.0f} MB"

        times = []
        for text, label in needs:  # the first half warms the peer and this client up
            if (judgments := judged(index, text, label))["relevant"]:
                request = more_like_this(text, judgments["relevant"])
                work = {"esir": partial(feedback_round, index, text, judgments), "peer": partial(peer.search, request)}
                times.append(interleaved(work, 1))
        ours, theirs = (statistics.median(turn[name] for turn in times[len(times) // 2 :]) for name in times[0])
        yield "One Rocchio round", f"{duration(ours)}; `more_like_this` {duration(theirs)}; ratio {ours / theirs:.2f}"

    snippets.weigh(np.arange(size))
    yield "Exact searches", exactness(index, snippets, needs[-24:])
    yield "Adding one document", timed(partial(index.add, snippets.document(size)))
    yield "First search after that", timed(partial(index.search, needs[1][0]))
    index.delete([f"{row:08}" for row in range(100)])
    snippets.weigh(np.arange(100, size + 1))
    yield "Exact searches after 1 add and 100 deletes", exactness(index, snippets, needs[:12])
    yield "Searches while one node is killed", through_a_crash(index, snippets, [it for it, _ in needs], nodes[1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=150, help="timed rounds, after as many to warm the servers up")
    parser.add_argument("--engine", default="opensearch", help="the peer needs OpenSearch's `english` analyzer")
    options = parser.parse_args()
    print(markdown(("Measure", "Result"), []))
    with cluster(options.engine, heap="2g") as nodes, TemporaryDirectory() as folder:
        for row in rows(options.size, options.rounds, nodes, Path(folder)):
            print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
