"""The embedded back end."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from esir.backends.analysis import stored_analyzer
from esir.backends.embedded import manifest
from esir.backends.embedded.folder import DRAFT, EXCLUSIVE_LOCK, JOURNAL, WRITE_LOCK, Folder, remove
from esir.backends.embedded.manifest import DamageError, Manifest
from esir.backends.embedded.snapshot import EmbeddedSnapshot
from esir.backends.protocol import DenseModel, Snapshot, T
from esir.backends.writing import OF_A_TRAIT, Batch, Erasure, Progress, tombstone
from esir.errors import IndexExistsError, InputError, StorageError
from esir.records import Document
from esir.records.counts import Floats
from esir.text import OwnAnalyzer, get_analyzer

if TYPE_CHECKING:
    from esir.backends.embedded.writer import Writer


class EmbeddedBackend:
    """An index in a folder. Readers take no lock, and writers take turns."""

    kind = "embedded"
    default_scheme = "ltc.lnn"

    def __init__(self, path: Path) -> None:
        self.location = str(path)
        self._folder = Folder(path.absolute())
        self._manifest_path = str(self._folder.path / manifest.NAME)
        self._snapshot: EmbeddedSnapshot | None = None
        self._analyzer_named: object = None
        self.journal_path = self._folder.path / JOURNAL
        try:
            self._follow(Manifest.read(path))
        except DamageError:  # the index must open so that it can be dropped, and any other use of it raises
            self.analyzer: OwnAnalyzer = get_analyzer()

    @classmethod
    def create(cls, path: Path, *, analyzer: str, exist_ok: bool) -> "EmbeddedBackend":
        """Make an index in a new or empty folder."""
        chosen = get_analyzer(analyzer)
        try:
            path.mkdir(0o700, parents=True, exist_ok=True)
            names = {child.name for child in path.iterdir()}
        except FileExistsError:
            raise IndexExistsError(f"{path} is a file. An index needs a new or empty folder.") from None
        except OSError as error:
            raise InputError(f"cannot make an index at {path}: {error.strerror}.") from error
        if all(name == WRITE_LOCK or DRAFT.fullmatch(name) for name in names):
            folder = Folder(path)
            with folder.writing():
                if not (path / manifest.NAME).exists():
                    folder.commit(Manifest.new(chosen))
                    return cls(path)
        elif manifest.NAME not in names and not manifest.has_been_an_index(path):
            raise IndexExistsError(f"{path} holds other files, which were left alone. Name a new or empty folder.")
        if not exist_ok:
            raise IndexExistsError(f"there is already an index at {path}. Open it, or pass exist_ok=True.")
        return cls(path)

    def describe(self) -> dict[str, Any]:
        stored = Manifest.read(self._folder.path)
        self.snapshot().check()
        return {
            "format": stored.format if all(entry.segment in entry.seals for entry in stored.entries) else 1,
            "segments": len(stored.entries),
            "forgotten": sum(not mark.startswith(OF_A_TRAIT) for mark in stored.tombstones),
        }

    def snapshot(self) -> EmbeddedSnapshot:
        snapshot = self._snapshot
        while snapshot is None or not manifest.is_current(self._manifest_path, snapshot.revision):
            stored = Manifest.read(self._folder.path)
            try:
                parts = [self._folder.part(entry) for entry in stored.entries]
            except StorageError:
                # A writer may have merged a segment away since the manifest was read.
                if Manifest.read(self._folder.path).revision == stored.revision:
                    raise
            else:
                self._follow(stored)
                snapshot = self._snapshot = EmbeddedSnapshot(stored.revision, parts, stored.dense_model)
                break
        return snapshot

    def read(self, work: Callable[[Snapshot], T]) -> T:
        return work(self.snapshot())

    def sources(self, ids: Sequence[str]) -> dict[str, str]:
        return self.snapshot().sources(ids)

    def ids_from(self, prefix: str) -> dict[str, str]:
        return self.snapshot().ids_from(prefix)

    def forgotten(self, ids: Sequence[str]) -> set[str]:
        tombstones = set(Manifest.read(self._folder.path).tombstones)
        return {id for id in ids if tombstone(id) in tombstones} if tombstones else set()

    def exclusive(self) -> AbstractContextManager[None]:
        Manifest.read(self._folder.path)
        return self._folder.locked(EXCLUSIVE_LOCK)

    def add(self, batches: Iterable[Batch], *, restore: bool, progress: Progress | None = None) -> list[str]:
        with self._writing() as writer:
            return writer.add(batches, restore)

    def delete(self, ids: Sequence[str]) -> list[str]:
        with self._writing() as writer:
            if deleted := writer.delete(ids):
                writer.commit()
            return deleted

    def forget(self, ids: Sequence[str]) -> Erasure:
        with self._writing() as writer:
            removed = writer.forget(ids)
            writer.commit()
            self._snapshot = None
            self._folder.sweep()
            purged = not self._folder.strays()
        return Erasure(removed, purged, ["copies and backups of the index's folder", "freed blocks of the disk"])

    def embed(self, model: DenseModel, encode: Callable[[Sequence[Document]], Floats]) -> None:
        with self._writing() as writer:
            writer.embed(model, encode)
            writer.commit()

    def reanalyze(self, analyzer: OwnAnalyzer, progress: Progress | None = None) -> None:
        with self._writing() as writer:
            writer.reanalyze(analyzer, progress)
            writer.commit()
            self._snapshot = None
            self._follow(writer.manifest)

    def clear(self) -> None:
        """Remove every document. It trusts no file and needs no free space, since it is the way out of any damage."""
        folder = self._folder
        with self._removing() as stored:
            spare = folder.spare()
            if spare and (stored is None or spare == stored.emptied()):
                folder.rename(manifest.SPARE, manifest.NAME)
                remove(folder.data_files())
            else:
                emptied = stored.emptied() if stored else _salvaged(folder.path / manifest.NAME)
                folder.make_private()
                remove(folder.data_files())  # first, to make room
                try:
                    folder.commit(emptied)
                except OSError:  # there is still no room for a new file, so the manifest's own block is used
                    with (folder.path / manifest.NAME).open("r+b") as file:
                        file.write(emptied.encoded())
                        file.truncate()
                    remove(folder.data_files())

    def drop(self) -> None:
        from esir.backends.home import remove_journal

        path = self._folder.path
        with self._removing():
            remove(self._folder.data_files())
            remove_journal(self.journal_path)
            # The manifests go last, so that a drop that was cut short can be run again.
            for name in (manifest.NAME, manifest.SPARE):
                (path / name).unlink(missing_ok=True)
        remove([path / WRITE_LOCK, path / EXCLUSIVE_LOCK])
        with suppress(OSError):  # the user's own files keep the folder
            path.rmdir()

    def close(self) -> None:
        self._snapshot = None

    def _follow(self, stored: Manifest) -> None:
        """Take up the analyzer that the manifest names. Another process may have upgraded the index."""
        named = (stored.analyzer, stored.analyzer_version, stored.analyzer_fingerprint)
        if named != self._analyzer_named:
            self.analyzer = stored_analyzer(*named, partial(_snapshot_of, self._folder.path))
            self._analyzer_named = named

    @contextmanager
    def _writing(self) -> Iterator["Writer"]:
        from esir.backends.embedded.writer import Writer

        # Read first: a newer format or a dropped index must not get so much as a lock file.
        Manifest.read(self._folder.path)
        with self._folder.writing():
            self._folder.sweep()
            try:
                writer = Writer(self._folder)
                self._follow(writer.manifest)
                yield writer
            finally:
                self._folder.sweep()

    @contextmanager
    def _removing(self) -> Iterator[Manifest | None]:
        """Be the writer of an index that may be damaged. Gives its manifest, if that is whole."""

        def read() -> Manifest | None:
            with suppress(DamageError):
                return Manifest.read(self._folder.path)
            return None

        read()
        self._snapshot = None
        with self._folder.writing():
            yield read()


def _snapshot_of(path: Path) -> Snapshot:
    """A snapshot from a new back end. A reference to the caller's would be a cycle, and keep its files mapped."""
    return EmbeddedBackend(path).snapshot()


def _salvaged(path: Path) -> Manifest:
    """An empty index with the analyzer and the tombstones that can still be made out in a damaged manifest."""
    remains = path.read_text("ascii", "replace") if path.exists() else ""
    analyzer = get_analyzer()
    if named := re.search(r'"analyzer": ?"([\w:]+)"', remains):
        with suppress(InputError):
            analyzer = get_analyzer(named[1])
    salvaged = Manifest.new(analyzer)
    salvaged.tombstones = re.findall("[0-9a-f]{64}", remains)
    return salvaged
