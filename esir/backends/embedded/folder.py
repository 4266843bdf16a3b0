"""The files of an embedded index: making, opening, locking and removing them."""

import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from threading import get_ident
from typing import BinaryIO
from weakref import WeakValueDictionary

from esir.backends.embedded import manifest
from esir.backends.embedded.arrays import ArrayFile
from esir.backends.embedded.manifest import Manifest, damaged, retrying
from esir.backends.embedded.part import Part
from esir.backends.embedded.segment import Segment
from esir.errors import EsirError, InputError, StorageError

WRITE_LOCK = "esir.lock"
EXCLUSIVE_LOCK = "esir.exclusive"
JOURNAL = "journal.sqlite"
DRAFT = re.compile(r"\.esir-[0-9a-f]+\.part")  # a manifest that is being written
_NAMES = (manifest.NAME, manifest.SPARE, WRITE_LOCK, EXCLUSIVE_LOCK)
_PRIVATE = 0o600
_LOCK_WAIT_SECONDS = 600
_HELD: set[tuple[Path, int, int]] = set()  # a thread that waited for its own lock would hang


class Folder:
    """An index's folder. It touches no file that esir did not name."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._segments: WeakValueDictionary[str, Segment] = WeakValueDictionary()
        self._vectors: WeakValueDictionary[str, ArrayFile] = WeakValueDictionary()

    def part(self, entry: manifest.Entry) -> Part:
        """Open an entry. Revisions share its files, and so all that was checked or derived."""

        def opened(name: str) -> ArrayFile:
            return ArrayFile(self.path / name, entry.seals.get(name))

        segment = self._segments[entry.segment] = self._segments.get(entry.segment) or Segment(opened(entry.segment))
        vectors = None
        if entry.vectors:
            vectors = self._vectors[entry.vectors] = self._vectors.get(entry.vectors) or opened(entry.vectors)
        if entry.dead and not 0 <= min(entry.dead) <= max(entry.dead) < len(segment):
            raise damaged(self.path / manifest.NAME, f"it lists rows that {entry.segment} does not have")
        return Part(segment, entry.dead, vectors)

    @contextmanager
    def new_file(self, kind: str) -> Iterator[tuple[str, BinaryIO]]:
        """The name and the open file of a new segment, its vectors, or a draft of the manifest."""
        name = f".esir-{os.urandom(6).hex()}.part" if kind == "draft" else f"{os.urandom(16).hex()}.{kind}"
        with open(self.path / name, "xb+", opener=partial(os.open, mode=_PRIVATE)) as file:
            if (mode := self._mode()) != _PRIVATE:
                (self.path / name).chmod(mode)
            yield name, file

    def commit(self, stored: Manifest) -> None:
        """Make this the folder's manifest, under a new revision."""
        if stored.format == 1:
            self.make_private()
        if self.spare() != stored.emptied():
            self._write(stored.emptied(), manifest.SPARE)
        self._write(stored, manifest.NAME)

    def spare(self) -> Manifest | None:
        """The spare manifest, if it is whole."""
        with suppress(EsirError):
            return Manifest.read(self.path, manifest.SPARE)
        return None

    def rename(self, name: str, target: str) -> None:
        """Put one file in another's place."""
        retrying(partial(os.replace, self.path / name, self.path / target))
        if os.name == "posix":  # the rename must be on disk before the files that it outdates are removed
            descriptor = os.open(self.path, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)

    def make_private(self) -> None:
        """Close the index's files to other accounts. Format 1 left them open."""
        paths = list(self.path.iterdir())
        own = [path for path in paths if _is_data(path) or path.name in _NAMES or path.name.startswith(JOURNAL)]
        for path in own + [self.path] * (own == paths):  # a folder that holds the user's files too is left as it is
            with suppress(PermissionError, FileNotFoundError):  # only a file's owner may change its mode
                path.chmod(0o700 if path == self.path else _PRIVATE)

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Be the only writer, and report a failed write in one line."""
        if self._holder(WRITE_LOCK) in _HELD:
            raise InputError(f"{self.path} cannot be changed from inside the documents that are being added to it.")
        try:
            with self.locked(WRITE_LOCK):
                yield
        except OSError as error:
            raise self._unwritable(error) from error

    @contextmanager
    def locked(self, name: str) -> Iterator[None]:
        """Hold a lock among threads and processes. The system frees the lock of one that is killed."""
        from filelock import FileLock, Timeout

        if (holder := self._holder(name)) in _HELD:
            yield
            return
        lock = FileLock(self.path / name, timeout=_LOCK_WAIT_SECONDS, mode=self._mode())
        try:
            lock.acquire()
        except Timeout:
            raise StorageError(f"another process is still writing to {self.path}. Try again when it is done.") from None
        except OSError as error:
            raise self._unwritable(error) from error
        try:
            _HELD.add(holder)
            yield
        finally:
            _HELD.discard(holder)
            lock.release()

    def strays(self) -> list[Path]:
        """Data files that the committed manifest does not name: merged away, or left by a write that failed."""
        named = [name for entry in Manifest.read(self.path).entries for name in entry.files]
        found = {path.name for path in self.data_files()}
        # If a name is wrong, the file that it should have named looks like a stray, and must not be removed.
        if wrong := [name for name in named if name not in found or named.count(name) > 1]:
            raise damaged(self.path / manifest.NAME, f"it names {wrong[0]!r}, which is missing or named twice")
        return [self.path / name for name in found.difference(named)]

    def data_files(self) -> list[Path]:
        """Every segment, file of vectors and draft."""
        return list(filter(_is_data, self.path.iterdir()))

    def sweep(self) -> None:
        """Remove the strays. Call it under the lock."""
        remove(self.strays())

    def _write(self, stored: Manifest, target: str) -> None:
        with self.new_file("draft") as (name, file):
            file.write(stored.encoded())
            file.flush()
            os.fsync(file.fileno())
        self.rename(name, target)

    def _mode(self) -> int:
        """New files are as open as the manifest, so that an index that its owner has shared stays shared."""
        try:
            return stat.S_IMODE((self.path / manifest.NAME).stat().st_mode) | _PRIVATE
        except OSError:
            return _PRIVATE

    def _holder(self, name: str) -> tuple[Path, int, int]:
        return self.path.resolve() / name, os.getpid(), get_ident()

    def _unwritable(self, error: OSError) -> StorageError:
        return StorageError(f"cannot write to {self.path}: {error.strerror or error}.")


def remove(paths: list[Path]) -> None:
    """Remove files. Windows keeps one while a reader maps it, and then a later write takes it."""
    for path in paths:
        with suppress(PermissionError):
            path.unlink(missing_ok=True)


def _is_data(path: Path) -> bool:
    return bool(manifest.DATA_FILE.fullmatch(path.name) or DRAFT.fullmatch(path.name))
