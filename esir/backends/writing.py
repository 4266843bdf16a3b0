"""What a back end provides when esir made the index, and so may change it."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from esir.backends.protocol import Backend, DenseModel
from esir.records import Document
from esir.records.counts import Floats, TermCounts
from esir.references import TRAIT
from esir.text.protocol import OwnAnalyzer

OF_A_TRAIT = "0" * 16
"""Starts the tombstone of a forgotten paper's DOI, title or the like. Those are not counted as documents."""
Progress = Callable[[int, int], object]
"""A callback that is told how many documents are done, and of how many."""


@dataclass(frozen=True, slots=True)
class Batch:
    """Checked documents with distinct ids, their counts, and their unit vectors if the index has a dense model."""

    documents: Sequence[Document]
    counts: TermCounts
    vectors: Floats | None = None
    sources: Sequence[str] | None = None
    """The file that each document came from, or "" for one that came from none."""

    def take(self, rows: Sequence[int]) -> "Batch":
        """Only these rows."""
        vectors = None if self.vectors is None else self.vectors[list(rows)]
        sources = None if self.sources is None else [self.sources[row] for row in rows]
        return Batch([self.documents[row] for row in rows], self.counts.take(rows), vectors, sources)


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
    from hashlib import sha256  # a process that only searches is spared loading OpenSSL

    mark = sha256(f"esir tombstone\0{id}".encode(errors="replace")).hexdigest()
    return OF_A_TRAIT + mark[len(OF_A_TRAIT) :] if id.startswith(TRAIT) else mark


@runtime_checkable
class Writable(Backend, Protocol):
    """A write is searchable when it returns."""

    def add(self, batches: Iterable[Batch], *, restore: bool, progress: Progress | None = None) -> list[str]:
        """Store documents; a later one replaces an earlier one of the same id. If `batches` raises, none is stored.

        Returns the ids that were left out because they are forgotten. `restore` lifts their tombstones instead.
        `progress` follows any long work that comes after the last batch was taken.
        """

    def sources(self, ids: Sequence[str]) -> dict[str, str]:
        """The source of each of the documents that exist, or "" for one that has none."""

    def ids_from(self, prefix: str) -> dict[str, str]:
        """The ids and sources of the documents whose source starts so. With no prefix, of those that have none."""

    def delete(self, ids: Sequence[str]) -> list[str]:
        """Remove documents, and return the ids that were there."""

    def forget(self, ids: Sequence[str]) -> Erasure:
        """Remove documents, leave a tombstone for every id, and purge the bytes of all their versions."""

    def forgotten(self, ids: Sequence[str]) -> set[str]:
        """Those of the ids that have a tombstone."""

    def exclusive(self) -> AbstractContextManager[None]:
        """Keep out all others who ask for this, in any thread or process. Plain reads and writes go on."""

    def embed(self, model: DenseModel, encode: Callable[[Sequence[Document]], Floats]) -> None:
        """Give every document a vector, and then make `model` the index's own."""

    def reanalyze(self, analyzer: OwnAnalyzer, progress: Progress | None = None) -> None:
        """Count every document anew, and then make `analyzer` the index's own. All else is kept."""

    def clear(self) -> None:
        """Remove every document. The settings, the tombstones and the journal stay."""

    def drop(self) -> None:
        """Remove the index: all that esir made, the journal too, and nothing else."""
