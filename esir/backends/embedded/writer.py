"""Changing an embedded index. Nothing shows until the manifest is committed."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import chain

import numpy as np

from esir.backends.embedded.arrays import finish_arrays
from esir.backends.embedded.builder import SegmentBuilder
from esir.backends.embedded.folder import Folder
from esir.backends.embedded.manifest import Entry, Manifest
from esir.backends.protocol import DenseModel
from esir.backends.writing import Batch, Progress, tombstone
from esir.errors import StorageError
from esir.records import Document
from esir.records.counts import Floats
from esir.text import OwnAnalyzer

_LARGEST_MERGE = 50_000  # documents; a small write never sets off a larger one
_MOST_DEAD_SHARE = 0.5


class Writer:
    """One write, made under the folder's lock."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self.manifest = Manifest.read(folder.path)

    def add(self, batches: Iterable[Batch], restore: bool) -> list[str]:
        """Store all the batches or, if reading them fails, none. Returns the ids left out as forgotten."""
        left_out: list[str] = []
        admitted, before = self._admit(batches, restore, left_out), len(self.manifest.entries)
        while written := self._write_segment(admitted):
            entry, ids = written
            self.delete(ids)
            last_row = {id: row for row, id in enumerate(ids)}
            entry.dead = [row for row, id in enumerate(ids) if last_row[id] != row]
            self.manifest.entries.append(entry)
        if len(self.manifest.entries) > before:
            self.commit()
        return left_out

    def delete(self, ids: Sequence[str]) -> list[str]:
        """Mark the ids' rows as dead, and return the ids that had one."""
        deleted = set()
        for entry in self.manifest.entries:
            part = self._folder.part(entry)
            for id in part.segment.row_of.keys() & ids:
                if (row := part.row(id)) is not None:
                    entry.dead.append(row)
                    deleted.add(id)
        return [id for id in ids if id in deleted]

    def forget(self, ids: Sequence[str]) -> list[str]:
        """Delete, leave tombstones, and write anew each segment that holds any version of the documents."""
        removed = self.delete(ids)
        self.manifest.tombstones = sorted({*self.manifest.tombstones, *map(tombstone, ids)})
        for entry in list(self.manifest.entries):
            if self._folder.part(entry).segment.row_of.keys() & ids:
                self._rewrite([entry])
        return removed

    def embed(self, model: DenseModel, encode: Callable[[Sequence[Document]], Floats]) -> None:
        """Give each segment a new file of vectors."""
        for entry in self.manifest.entries:
            part = self._folder.part(entry)
            vectors = np.zeros((len(part.segment), model.dimensions), np.float32)
            vectors[part.live] = np.concatenate([encode(batch.documents) for batch in part.batches()])
            self._write_vectors(entry, vectors)
        self.manifest.dense_model = model

    def reanalyze(self, analyzer: OwnAnalyzer, progress: Progress | None) -> None:
        """Write every segment anew, with this analyzer's counts."""
        parts = [self._folder.part(entry) for entry in self.manifest.entries]

        def batches() -> Iterator[Batch]:
            done = 0
            for batch in chain.from_iterable(part.batches(analyzer) for part in parts):
                yield batch
                done += len(batch.documents)
                if progress:
                    progress(done, sum(map(len, parts)))

        self.manifest.entries = self._write_segments(batches())
        self.manifest.analyzer, self.manifest.analyzer_version = analyzer.name, analyzer.version
        self.manifest.analyzer_fingerprint = analyzer.fingerprint

    def commit(self) -> None:
        """Keep the segments few and mostly live, then make the write visible and durable."""
        for entry in list(self.manifest.entries):
            if len(entry.dead) > _MOST_DEAD_SHARE * len(self._folder.part(entry).segment):
                self._rewrite([entry])
        newest: list[Entry] = []
        documents = 0
        for entry in reversed(self.manifest.entries):
            size = len(self._folder.part(entry))
            if newest and (size > 2 * documents or size + documents > _LARGEST_MERGE):
                break
            newest.insert(0, entry)
            documents += size
        if len(newest) > 1:
            self._rewrite(newest)
        self._folder.commit(self.manifest)

    def _admit(self, batches: Iterable[Batch], restore: bool, left_out: list[str]) -> Iterator[Batch]:
        tombstones = set(self.manifest.tombstones)
        for batch in batches:
            model = self.manifest.dense_model
            if (None if batch.vectors is None else batch.vectors.shape[1]) != (model.dimensions if model else None):
                raise StorageError(f"{self._folder.path} got other dense vectors during this load. Run the load again.")
            marks = [tombstone(document.id) for document in batch.documents] if tombstones else []
            if restore and (lifted := tombstones.intersection(marks)):
                self.manifest.tombstones = [mark for mark in self.manifest.tombstones if mark not in lifted]
            elif not tombstones.isdisjoint(marks):
                left_out += [doc.id for doc, mark in zip(batch.documents, marks, strict=True) if mark in tombstones]
                batch = batch.take([row for row, mark in enumerate(marks) if mark not in tombstones])
            if batch.documents:
                yield batch

    def _rewrite(self, entries: Collection[Entry]) -> None:
        """Replace neighbouring segments with their live rows."""
        batches = chain.from_iterable(self._folder.part(entry).batches() for entry in entries)
        fresh = self._write_segments(batches)
        first = self.manifest.entries.index(next(iter(entries)))
        self.manifest.entries[first : first + len(entries)] = fresh

    def _write_segments(self, batches: Iterator[Batch]) -> list[Entry]:
        return [entry for entry, _ in iter(lambda: self._write_segment(batches), None)]

    def _write_segment(self, batches: Iterator[Batch]) -> tuple[Entry, list[str]] | None:
        """Take batches until a segment is full. None when there were none left."""
        if (batch := next(batches, None)) is None:
            return None
        with self._folder.new_file("segment") as (name, file):
            builder = SegmentBuilder(file)
            builder.add(batch)
            while not builder.full and (batch := next(batches, None)):
                builder.add(batch)
            entry = Entry(name, seals={name: builder.finish()})
        if builder.vectors:
            self._write_vectors(entry, np.concatenate(builder.vectors, dtype=np.float32))
        return entry, builder.ids

    def _write_vectors(self, entry: Entry, vectors: Floats) -> None:
        entry.seals.pop(entry.vectors or "", None)
        with self._folder.new_file("vectors") as (entry.vectors, file):
            entry.seals[entry.vectors] = finish_arrays(file, [("vectors", vectors)])
