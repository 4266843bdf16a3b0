"""One simulated screening by esir or by ASReview, up to 95% recall, and the reviews to run them on."""

import json
import time
from collections.abc import Iterator, Sequence
from contextlib import chdir
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np

import esir
from benchmarks.harness import CACHE, DATA, unpacked
from esir.dense import load_encoder
from esir.screening.simulation import Labelled, Replay, read_labelled

BLANKED_SHARE = 0.15


@dataclass(frozen=True)
class Run:
    """The rows in the order of reading, and the processor time from one label to the next record."""

    order: list[int]
    seconds: float

    @property
    def x95(self) -> int:
        return len(self.order)


def review_names() -> list[str]:
    return sorted(path.stem for path in unpacked("screening").glob("*.csv"))


def shared_review(name: str) -> Labelled:
    return read_labelled(unpacked("screening") / f"{name}.csv", "included")


def queries(name: str) -> list[str]:
    """A few words, a question, and a sentence of criteria. A model wrote them from the review's subject."""
    rows = (line.split("\t") for line in Path(__file__).with_name("screening_queries.tsv").read_text().splitlines())
    return [query for review, query in rows if review == name]


def with_vectors(name: str) -> Labelled:
    """The review with the default model's vectors, which are encoded once."""
    labelled, path = shared_review(name), CACHE / "vectors" / f"screening-{name}.npy"
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        np.save(path, load_encoder().encode([document.content for document, _ in labelled]))
    return [(replace(it, vector=vector), label) for (it, label), vector in zip(labelled, np.load(path), strict=True)]


def blanked(labelled: Labelled) -> Labelled:
    """The review with some abstracts removed, whatever their label."""
    drawn = np.random.default_rng(0).random(len(labelled)) < BLANKED_SHARE
    return [(replace(it, text="") if gone else it, label) for (it, label), gone in zip(labelled, drawn, strict=True)]


def newsgroup_reviews() -> Iterator[tuple[str, Labelled]]:
    """For every other group, 40 of its posts among 2,000 from the other groups."""
    posts = sorted(esir.read(DATA / "20_newsgroups.tar.gz"), key=lambda post: post.id)
    groups = np.array([post.metadata["label"] for post in posts])
    random = np.random.default_rng(0)
    for group in sorted(set(groups))[::2]:
        rows = [random.choice(np.flatnonzero((groups == group) == own), n, False) for own, n in ((1, 40), (0, 2000))]
        yield group, [(posts[row], groups[row] == group) for row in random.permutation(np.concatenate(rows))]


def target(labels: np.ndarray) -> int:
    return (95 * int(labels.sum()) + 99) // 100


def run_esir(finished: Replay, review: esir.Review, seed: int) -> Run:
    """Through `Review.next` and `Review.judge`, as the terminal and the web page do."""
    review.ranking(1)
    order, missing, began = [], target(finished.labels), time.process_time()
    for row in finished.screen(review, finished.start(seed)):
        order.append(row)
        missing -= finished.labels[row]
        if not missing:
            break
    return Run(order, (time.process_time() - began) / (len(order) - 2))


class Peer:
    """ASReview's own simulation loop with its default model. Its vectors are built once, outside the timing."""

    def __init__(self, name: str, labelled: Labelled, *, cached: bool) -> None:
        self._name, self._labelled, self._cached = name, labelled, cached
        self._labels = np.array([label for _, label in labelled], int)
        self._vectors = None

    def run(self, start: Sequence[int]) -> Run:
        path = CACHE / "asreview" / f"{self._name}-{start[0]}-{start[1]}.json"
        if not (self._cached and path.exists()):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps(asdict(self._run(start))))
        return Run(**json.loads(path.read_text()))

    def stop(self, results, _labels) -> bool:
        return results["label"].sum() >= target(self._labels)

    def _run(self, start: Sequence[int]) -> Run:
        with chdir(CACHE):  # importing ASReview writes a cache file into the working folder
            import pandas
            from asreview import ActiveLearningCycle, Simulate
            from asreview.models.models import get_ai_config

        cycle = ActiveLearningCycle.from_meta(get_ai_config()["value"])
        if self._vectors is None:
            texts = [(document.title, document.text) for document, _ in self._labelled]
            self._vectors = cycle.transform(pandas.DataFrame(texts, columns=["title", "abstract"]))
        loop = Simulate(self._vectors, self._labels, cycle, stopper=self, skip_transform=True, print_progress=False)
        loop.label(list(start))
        began = time.process_time()
        loop.review()
        order = loop._results["record_id"].tolist()
        return Run(order, (time.process_time() - began) / (len(order) - 2))
