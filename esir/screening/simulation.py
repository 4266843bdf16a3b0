"""Replaying a finished review, to measure how much reading the ranking would have saved."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any

import numpy as np

from esir import opening
from esir.errors import InputError
from esir.formats.files import FilePath
from esir.index import Index
from esir.records import Document
from esir.records.table import text_table
from esir.references.record import digest
from esir.review import Review
from esir.review.stopping import StoppingRule
from esir.screening import curves
from esir.screening.reference_files import Files, Reference, read_files
from esir.strategies import Strategy, get_strategy, name_of
from esir.strategies.cal import Cal, Fastread

Labelled = Sequence[tuple[Document, bool]]


@dataclass(frozen=True, slots=True)
class Simulation:
    """One run. Every count of reading includes the records that it started from."""

    strategy: str
    seed: int
    records: int
    included: int
    x95: int
    """Records screened until 95% of the included were found."""
    wss95: float
    """(records − x95) / records − 0.05: the work saved over reading in random order."""
    x100: int
    stopped_at: int
    """Records screened when the stopping rule first advised to stop."""
    recall_at_stop: float
    saved_at_stop: float
    """The share of records that were still unread then."""
    seconds_per_label: float
    found_at: list[int]
    """For each included record, how many had been screened when it was found."""
    order: list[str]
    """The files' ids of the records, as they were screened up to the last included one."""

    def plot(self, path: FilePath) -> Path:
        """Draw the recall curve, as PNG, SVG or PDF."""
        finds = [(screened, found) for found, screened in enumerate(self.found_at, 1)]
        marks = [(self.x95, "95% found"), (self.stopped_at, "advised to stop")]
        return curves.save_chart([(0, 0), *finds, (self.records, self.included)], self.records, path, marks=marks)

    def __str__(self) -> str:
        rows = [
            ("Records", f"{self.records:,}"),
            ("Included", f"{self.included:,}"),
            ("Screened to find 95% of them (X95)", f"{self.x95:,}"),
            ("Work saved over random order (WSS@95)", f"{self.wss95:.3f}"),
            ("Screened to find them all", f"{self.x100:,}"),
            ("Screened until advised to stop", f"{self.stopped_at:,}"),
            ("Recall at that point", f"{self.recall_at_stop:.1%}"),
            ("Left unread at that point", f"{self.saved_at_stop:.1%}"),
        ]
        return text_table((f"{self.strategy}, seed {self.seed}", ""), rows)


def simulate(
    files: Files,
    labels: str,
    *,
    seed: int = 0,
    strategy: str | Strategy | None = None,
    query: str | None = None,
    recall: float = 0.95,
    confidence: float = 0.95,
    progress: Callable[[int], object] | None = None,
    **columns: Any,
) -> Simulation:
    """Screen files whose `labels` column has the answers. Rows are taken as they are: no duplicates are merged.

    It starts from one included and one excluded record, drawn by the seed, or from `query` alone if there is one.
    The seed also serves `cal` and `fastread` when they are given by name.
    `progress` is called with 1 for each record that is screened.
    """
    rule = StoppingRule(recall, confidence)
    chosen = get_strategy(strategy or "cal")
    if chosen is not strategy and isinstance(chosen, (Cal, Fastread)):
        chosen = replace(chosen, seed=seed)
    if query and seed not in (0, getattr(chosen, "seed", None)):
        raise InputError("a start from a query draws no records, so the seed has no effect on this strategy.")
    with replay(read_labelled(files, labels, **columns)) as finished:
        return finished.run(chosen, seed, query=query, rule=rule, progress=progress)


def read_labelled(files: Files, labels: str, **columns: Any) -> Labelled:
    """Each reference, and whether it was included."""
    references = read_files(files, labels=labels, **columns)
    if undecided := [reference for reference in references if reference.verdict in ("", "maybe")]:
        raise InputError(
            f"a simulation needs every record included or excluded, and {labels!r} does neither for "
            f"{len(undecided):,}, such as {_described(undecided[0])}."
        )
    if len({reference.verdict for reference in references}) < 2:
        raise InputError(f"a simulation needs both included and excluded records, and {labels!r} has only one kind.")
    return [(reference.document, reference.verdict == "relevant") for reference in references]


def _described(reference: Reference) -> str:
    return f"{(reference.document.title or reference.document.text)[:60]!r} in {reference.source}"


@contextmanager
def replay(labelled: Labelled) -> Iterator["Replay"]:
    """A finished review in a temporary index, to be screened any number of times."""
    with TemporaryDirectory(prefix="esir-") as folder, opening.create(Path(folder, "index")) as index:
        yield Replay(index, labelled)


class Replay:
    """A finished review. So that no label can leak, the index gets only titles and abstracts, with hashes for ids."""

    def __init__(self, index: Index, labelled: Labelled) -> None:
        self.index = index
        self.labels = np.array([label for _, label in labelled], bool)
        self._documents = [document for document, _ in labelled]
        contents = [digest(document.title, document.text) for document in self._documents]
        # Rows with the very same text are ordered at random, since their order in the file might follow their labels.
        lots = np.random.default_rng(0).permutation(len(contents))
        self._ids = [f"{content}-{lot:09}" for content, lot in zip(contents, lots, strict=True)]
        self._row = {id: row for row, id in enumerate(self._ids)}
        rows = (self._row[id] for id in sorted(self._ids))
        index.add(replace(self._documents[row], id=self._ids[row], metadata={}) for row in rows)

    def start(self, seed: int) -> list[int]:
        """The rows of one included and one excluded record."""
        random = np.random.default_rng(seed)
        return [int(random.choice(np.flatnonzero(self.labels == label))) for label in (True, False)]

    def screen(self, review: Review, start: Sequence[int]) -> Iterator[int]:
        """The rows in the order of reading. Each label is told to the review only once its record has come up."""
        review.judge_many({self._ids[row]: bool(self.labels[row]) for row in start}, given=True)
        yield from start
        while ids := review.next(1).ids:
            row = self._row[ids[0]]
            review.judge(ids[0], bool(self.labels[row]))
            yield row

    def run(
        self,
        strategy: str | Strategy,
        seed: int,
        *,
        query: str | None = None,
        rule: StoppingRule | None = None,
        progress: Callable[[int], object] | None = None,
    ) -> Simulation:
        """Screen until every included record is found. What follows is all exclusions, in whatever order."""
        review, start = self.index.review(query or "", strategy=strategy), [] if query else self.start(seed)
        records, included = len(self.labels), int(self.labels.sum())
        review.ranking(1)  # builds the vectors, which is no part of a label's time
        order: list[int] = []
        found_at: list[int] = []
        began = perf_counter()
        for row in self.screen(review, start):
            order.append(row)
            found_at += [len(order)] * int(self.labels[row])
            if progress:
                progress(1)
            if len(found_at) == included:
                break
        seconds = (perf_counter() - began) / max(len(order) - len(start), 1)

        x95 = max(found_at[(95 * included + 99) // 100 - 1], len(start))
        stopped_at = first_stop(rule or StoppingRule(), found_at, len(start), records)
        return Simulation(
            strategy=name_of(review.strategy),
            seed=seed,
            records=records,
            included=included,
            x95=x95,
            wss95=(records - x95) / records - 0.05,
            x100=found_at[-1],
            stopped_at=stopped_at,
            recall_at_stop=bisect_right(found_at, stopped_at) / included,
            saved_at_stop=1 - stopped_at / records,
            seconds_per_label=seconds,
            found_at=found_at,
            order=[self._documents[row].id for row in order],
        )


def first_stop(rule: StoppingRule, found_at: Sequence[int], given: int, records: int) -> int:
    """When the rule, asked after every record, first says stop."""
    relevant = np.zeros(records, bool)
    relevant[np.array(found_at) - 1] = True

    def stops(screened: int) -> bool:
        return rule.stops(relevant[given:screened], bisect_right(found_at, screened), records - screened)

    # Between two finds the evidence only grows, so the end of each stretch tells whether to look inside it.
    for first, after in pairwise([0, *found_at, records + 1]):
        stretch = range(max(first, given), after)
        if stretch and stops(stretch[-1]):
            return stretch[bisect_left(stretch, True, key=stops)]
    return records
