"""The embedded back end."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from esir.backends.embedded import manifest
from esir.backends.embedded.folder import DRAFT, LOCK, Folder
from esir.backends.embedded.manifest import Manifest
from esir.backends.embedded.snapshot import EmbeddedSnapshot
from esir.backends.home import remove_journal
from esir.backends.protocol import DenseModel, Snapshot, T
from esir.backends.writing import Batch, Erasure, Progress
from esir.errors import IndexExistsError, InputError, StorageError
from esir.records import Document
from esir.records.counts import Floats
from esir.text import get_analyzer

if TYPE_CHECKING:
    from esir.backends.embedded.writer import Writer


class EmbeddedBackend:
    """An index in a folder. Readers take no lock, and writers take turns."""

    kind = "embedded"
    default_scheme = "ltc.lnn"

    def __init__(self, path: Path) -> None:
        stored = Manifest.read(path)
        self.location = str(path)
        self.analyzer = get_analyzer(stored.analyzer, stored.analyzer_version)
        self._folder = Folder(path.absolute())
        self._manifest_path = str(self._folder.path / manifest.NAME)
        self._snapshot: EmbeddedSnapshot | None = None
        self.journal_path = self._folder.path / "journal.sqlite"

    @classmethod
    def create(cls, path: Path, *, analyzer: str, exist_ok: bool) -> "EmbeddedBackend":
        """Make an index in a new or empty folder."""
        chosen = get_analyzer(analyzer)
        try:
            path.mkdir(parents=True, exist_ok=True)
            names = {child.name for child in path.iterdir()}
        except FileExistsError:
            raise IndexExistsError(f"{path} is a file. An index needs a new or empty folder.") from None
        except OSError as error:
            raise InputError(f"cannot make an index at {path}: {error.strerror}.") from error
        if manifest.NAME not in names:
            if any(name != LOCK and not DRAFT.fullmatch(name) for name in names):
                raise IndexExistsError(f"{path} holds other files, which were left alone. Name a new or empty folder.")
            with Folder(path).locked():
                if not (path / manifest.NAME).exists():
                    Manifest(analyzer=chosen.name, analyzer_version=chosen.version).commit(path)
                    return cls(path)
        if not exist_ok:
            raise IndexExistsError(f"there is already an index at {path}. Open it, or pass exist_ok=True.")
        return cls(path)

    def describe(self) -> dict[str, Any]:
        stored = Manifest.read(self._folder.path)
        return {
            "format": stored.format,
            "segments": len(stored.entries),
            "forgotten": len(stored.tombstones),
        }

    def snapshot(self) -> EmbeddedSnapshot:
        snapshot = self._snapshot
        while snapshot is None or not manifest.is_current(self._manifest_path, snapshot.revision):
            stored = Manifest.read(self._folder.path)
            if stored.analyzer != self.analyzer.name:
                raise StorageError(f"{self.location} was made anew with another analyzer. Open it again.")
            try:
                parts = [self._folder.part(entry) for entry in stored.entries]
            except StorageError:
                # A writer may have merged a segment away since the manifest was read.
                if Manifest.read(self._folder.path).revision == stored.revision:
                    raise
            else:
                self._snapshot = EmbeddedSnapshot(stored.revision, parts, stored.dense_model)
                return self._snapshot
        return snapshot

    def read(self, work: Callable[[Snapshot], T]) -> T:
        return work(self.snapshot())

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

    def drop(self) -> None:
        self._snapshot = None
        path = self._folder.path
        with self._writing() as writer:
            writer.manifest.entries.clear()
            writer.commit()
        # The manifest goes last, so that a drop that was cut short can be run again.
        remove_journal(self.journal_path)
        for name in (LOCK, manifest.NAME):
            (path / name).unlink(missing_ok=True)
        with suppress(OSError):  # the user's own files keep the folder
            path.rmdir()

    def close(self) -> None:
        self._snapshot = None

    @contextmanager
    def _writing(self) -> Iterator["Writer"]:
        from esir.backends.embedded.writer import Writer

        # Read first: a newer format or a dropped index must not get so much as a lock file.
        Manifest.read(self._folder.path)
        with self._folder.locked():
            self._folder.sweep()
            try:
                yield Writer(self._folder)
            finally:
                self._folder.sweep()
