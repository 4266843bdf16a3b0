"""A model as the judge: `Review.run` beside re-ranking the engine's BM25 with the same model.

python -m benchmarks.judge [--collections med,cacm] [--budgets 10,30] [--judges model,noisy] [--adaptive]

It needs sentence-transformers, and pyterrier-adaptive for --adaptive. The model's scores are kept in `.cache`, so only
the first run is slow.
"""

import argparse
import sqlite3
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from functools import cache
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import numpy as np

import esir
from benchmarks import harness, peers
from esir.evaluation.metrics import Graded
from esir.formats import read, read_qrels, read_topics
from esir.records import Document, Topic
from esir.review import Judge

MODEL = "cross-encoder/ms-marco-MiniLM-L6-v2"
ARCHIVES = dict.fromkeys(("cranfield", "med", "cacm", "nfcorpus"), "collections") | dict.fromkeys(
    ("scifact", "lisa"), "narrow-collections"
)
MEASURES = ("nDCG@10", "AP", "R@30")
TOPICS, TOKENS, DEPTH, NOISE, NEIGHBOURS = 25, 170, 1000, 0.5, 16
PEER_CALLS = 60


def load(name: str) -> tuple[dict[str, Document], list[Topic], Mapping[str, Mapping[str, int]]]:
    """A collection's documents, evenly spaced topics, and qrels."""
    folder = harness.unpacked(ARCHIVES[name]) / name
    qrels = read_qrels(folder)
    topics = [topic for topic in read_topics(folder) if topic.id in qrels]
    spaced = np.unique(np.linspace(0, len(topics) - 1, TOPICS).round().astype(int))
    return {document.id: document for document in read(folder)}, [topics[at] for at in spaced], qrels


@cache
def cross_encoder():
    import torch
    from sentence_transformers import CrossEncoder

    return CrossEncoder(MODEL, max_length=TOKENS, model_kwargs={"dtype": torch.bfloat16})


def model_judge(collection: str) -> Judge:
    """The cross-encoder, asked only about pairs that it has not scored before."""

    def judge(query: str, documents: Sequence[Document]) -> list[float]:
        with closing(sqlite3.connect(harness.CACHE / f"judge-{collection}.sqlite", timeout=60)) as saved, saved:
            saved.execute("CREATE TABLE IF NOT EXISTS scores (query, document, score, PRIMARY KEY (query, document))")
            scores = dict(saved.execute("SELECT document, score FROM scores WHERE query = ?", (query,)))
            if new := [it for it in documents if it.id not in scores]:
                predicted = cross_encoder().predict([(query, it.content) for it in new], batch_size=10)
                scores.update(zip([it.id for it in new], predicted.tolist(), strict=True))
                saved.executemany("REPLACE INTO scores VALUES (?, ?, ?)", [(query, it.id, scores[it.id]) for it in new])
        return [scores[it.id] for it in documents]

    return judge


def noisy_judge(grades: Mapping[str, int]) -> Judge:
    """The true label plus noise, which stands for a strong LLM. A pair gets the same noise in every system."""

    def score(query: str, id: str) -> float:
        return (grades.get(id, 0) > 0) + np.random.default_rng(zlib.crc32(f"{query}\n{id}".encode())).normal(0, NOISE)

    return lambda query, documents: [score(query, it.id) for it in documents]


def z_scores(values: Sequence[float]) -> np.ndarray:
    return (np.array(values) - np.mean(values)) / (np.std(values) or 1)


def reranked(first: Mapping[str, float], scores: Sequence[float], *, fused: bool) -> list[str]:
    """The first stage with its top documents in the order of their scores, alone or added to its own as z-scores."""
    ids, top = list(first), len(scores)
    if not top:
        return ids
    final = z_scores(scores) + fused * z_scores(list(first.values())[:top])
    return [ids[at] for at in np.argsort(-final, kind="stable")] + ids[top:]


def adaptive(index: esir.Index, text: str, first: Mapping[str, float], judge: Judge, calls: int) -> list[str]:
    """PyTerrier's graph-based adaptive re-ranking over each document's BM25 neighbours, then the rest of BM25."""
    import pandas as pd
    from pyterrier_adaptive import GAR

    corpus = index.corpus()

    def scorer(batch):
        return batch.assign(score=judge(text, [index.get(id) for id in batch.docno]))

    def neighbours(id: str) -> list[str]:
        return corpus.without([id]).search(corpus.query(index.get(id).content[:3000], "bm25"), NEIGHBOURS).ids

    if not first:
        return []
    gar = GAR(scorer, SimpleNamespace(neighbours=neighbours), num_results=calls, batch_size=min(calls // 3, 10))
    found = gar.transform(pd.DataFrame({"qid": "q", "query": text, "docno": list(first), "score": first.values()}))
    return list(dict.fromkeys([*found.docno, *first]))[:DEPTH]


def runs(index: esir.Index, text: str, first: Mapping[str, float], judges: Mapping[str, Judge], options):
    """Each system's name, judge, number of calls and ranking for one topic."""
    yield ("BM25", "none", 0), list(first)
    yield ("auto", "none", 0), index.review(text).ranking(DEPTH).ids
    for name, judge in judges.items():
        scores = judge(text, [index.get(id) for id in list(first)[: max(PEER_CALLS, *options.budgets)]])
        for calls in sorted({PEER_CALLS, *options.budgets}):
            yield ("re-rank", name, calls), reranked(first, scores[:calls], fused=False)
            yield ("re-rank + BM25", name, calls), reranked(first, scores[:calls], fused=True)
        for calls in options.budgets if options.adaptive else ():
            yield ("pyterrier-adaptive", name, calls), adaptive(index, text, first, judge, calls)
        for calls in options.budgets:
            yield ("esir", name, calls), index.review(text).run(judge, budget=calls, k=DEPTH).ids


def measured(name: str, url: str, options) -> Iterator[tuple[tuple, list[float]]]:
    documents, topics, qrels = load(name)
    with TemporaryDirectory() as folder, esir.create(f"{folder}/index") as index:
        index.add(documents.values())
        with peers.peer_index(url, documents.values()) as peer:
            found = {it.id: peer.search(peers.bm25(it.query), DEPTH, source=False) for it in topics}
        for topic in topics:
            first = {hit["_id"]: hit["_score"] for hit in found[topic.id]}
            offered = {"model": model_judge(name), "noisy": noisy_judge(qrels[topic.id])}
            judges = {it: offered[it] for it in options.judges.split(",")}
            for system, ranking in runs(index, topic.query, first, judges, options):
                yield system, [Graded.of(ranking, qrels[topic.id]).measure(measure) for measure in MEASURES]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--collections", default=",".join(ARCHIVES))
    parser.add_argument("--budgets", default="10,15,30,100", type=lambda text: list(map(int, text.split(","))))
    parser.add_argument("--judges", default="model,noisy")
    parser.add_argument("--adaptive", action="store_true")
    options = parser.parse_args()
    names = options.collections.split(",")
    results: dict[tuple, dict[str, list[list[float]]]] = {}
    with harness.server() as url:
        for name in names:
            for system, values in measured(name, url, options):
                results.setdefault(system, {}).setdefault(name, []).append(values)
    rows = []
    for system, by_collection in results.items():
        means = np.array([np.mean(by_collection[name], axis=0) for name in names])
        each = [f"{ndcg:.3f} / {ap:.3f}" for ndcg, ap, _ in means]
        rows.append([*system, *(f"{it:.3f}" for it in means.mean(axis=0)), *each])
    print(harness.markdown(["System", "Judge", "Calls", *MEASURES, *names], rows))


if __name__ == "__main__":
    main()
