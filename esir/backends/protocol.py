"""What every back end provides. `tests/contract` holds each of them to it."""

from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any, Protocol, TypeVar, runtime_checkable

from esir.records import Document, Filter, Hits
from esir.records.counts import Floats, Ints, TermCounts
from esir.text.protocol import Analyzer
from esir.weighting import Statistics

T = TypeVar("T")
Progress = Callable[[int, int], object]
"""Is told how many documents are done, and of how many."""


@dataclass(frozen=True, slots=True)
class DenseModel:
    """The embedding model of an index: a hub name or a folder, and the width of its vectors."""

    name: str
    dimensions: int


@dataclass(frozen=True, slots=True)
class Batch:
    """Checked documents with distinct ids, their counts, and their unit vectors if the index has a dense model."""

    documents: Sequence[Document]
    counts: TermCounts
    vectors: Floats | None = None

    def take(self, rows: Sequence[int]) -> "Batch":
        """Only these rows."""
        vectors = None if self.vectors is None else self.vectors[list(rows)]
        return Batch([self.documents[row] for row in rows], self.counts.take(rows), vectors)


@dataclass(frozen=True, slots=True)
class Erasure:
    """What a back end did to forget documents."""

    removed: Sequence[str]
    """The ids that were searchable, and no longer are."""
    purged: bool
    """True only when the back end has checked that their bytes left its files."""
    out_of_reach: Sequence[str]
    """In plain words, the places where copies may remain."""


def tombstone(id: str) -> str:
    """What is kept of a forgotten id: enough to recognise it, and not the id itself."""
    return sha256(f"esir tombstone\0{id}".encode(errors="replace")).hexdigest()


class Snapshot(Protocol):
    """The live documents as of one revision. Safe to share between threads."""

    @property
    def revision(self) -> Hashable:
        """Differs after any write, by any process."""

    @property
    def statistics(self) -> Statistics:
        """N and the average length."""

    @property
    def dense_model(self) -> DenseModel | None:
        """The model that every document has a vector from, if there is one."""

    def df(self, terms: Sequence[str]) -> Ints:
        """How many live documents hold each term."""

    def top(self, weights: Mapping[str, float], scheme: str, k: int, where: Filter, exclude: Collection[str]) -> Hits:
        """The k best of the documents that hold a term, in the order of `weighting.best`."""

    def counts(self, ids: Sequence[str]) -> TermCounts:
        """One row an id, with sorted terms. Raises `UnknownDocumentError` for an id that is not there."""

    def counts_and_df(self, ids: Sequence[str]) -> tuple[TermCounts, Ints]:
        """`counts`, and the df of their terms, which a back end can find without looking each term up again."""

    def documents(self, ids: Sequence[str]) -> dict[str, Document]:
        """Those of the documents that exist."""

    def ids(self, where: Filter) -> list[str]:
        """The sorted ids of all documents that pass."""

    def scan(self, where: Filter) -> Iterator[Document]:
        """Stream all documents that pass, in no stated order."""

    def values(self, key: str, limit: int) -> dict[str, int]:
        """The commonest `filter_values` of a metadata key, with the number of documents that have each."""

    def nearest(self, vector: Floats, k: int, where: Filter, exclude: Collection[str]) -> Hits:
        """The k documents nearest to a unit vector, scored by cosine. Only called when there is a dense model."""

    def vectors(self, ids: Sequence[str]) -> Floats:
        """One float32 unit vector an id. Raises `UnknownDocumentError` for an id that is not there."""

    def to_dsl(self, weights: Mapping[str, float], scheme: str, where: Filter) -> dict[str, Any]:
        """The weighted bool query for this index's engine, or `UnsupportedError` where there is no engine."""


@runtime_checkable
class EngineScored(Protocol):
    """A snapshot whose bm25 is the engine's own, field by field, which esir cannot work out from counts."""

    def engine_weights(self, id: str, terms: Sequence[str]) -> dict[str, float]:
        """What each term adds to the document's score at a query weight of 1."""


@runtime_checkable
class Estimating(Protocol):
    """A snapshot for which exact df is costly."""

    def estimated(self) -> Snapshot:
        """The same documents, with a `df` that may be rough, and above 0 for a term that no document holds."""


class Backend(Protocol):
    """Where an index lives. Safe to share between threads. A write is searchable when it returns."""

    @property
    def location(self) -> str:
        """The folder or URL, with no credential in it."""

    @property
    def analyzer(self) -> Analyzer:
        """The analyzer that the index was made with."""

    @property
    def kind(self) -> str:
        """embedded, cluster or attached."""

    @property
    def default_scheme(self) -> str:
        """The scheme of a search that names none."""

    @property
    def journal_path(self) -> Path:
        """Where this index's judgments and history belong. The file need not exist."""

    def describe(self) -> dict[str, Any]:
        """Facts for `esir info`. They may take privileges that a search does not."""

    def snapshot(self) -> Snapshot:
        """A view that reflects every write that has returned. The same object while nothing changes."""

    def read(self, work: Callable[[Snapshot], T]) -> T:
        """What `work(snapshot())` gives. It may first be tried on an older snapshot, so it must change nothing."""

    def add(self, batches: Iterable[Batch], *, restore: bool, progress: Progress | None = None) -> list[str]:
        """Store documents; a later one replaces an earlier one of the same id.

        Returns the ids that were left out because they are forgotten. `restore` lifts their tombstones instead.
        `progress` follows any long work that comes after the last batch was taken.
        """

    def delete(self, ids: Sequence[str]) -> list[str]:
        """Remove documents, and return the ids that were there."""

    def forget(self, ids: Sequence[str]) -> Erasure:
        """Remove documents, leave a tombstone for every id, and purge the bytes of all their versions."""

    def embed(self, model: DenseModel, encode: Callable[[Sequence[Document]], Floats]) -> None:
        """Give every document a vector, and then make `model` the index's own."""

    def drop(self) -> None:
        """Remove the index: all that esir made, the journal too, and nothing else."""

    def close(self) -> None:
        """Release files and connections that the back end opened itself."""
