"""The files of an embedded index: naming, opening, locking and removing them."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import get_ident
from weakref import WeakValueDictionary

from esir.backends.embedded import manifest
from esir.backends.embedded.arrays import map_arrays
from esir.backends.embedded.part import Part
from esir.backends.embedded.segment import Segment
from esir.errors import InputError, StorageError

LOCK = "esir.lock"
DRAFT = re.compile(r"\.esir-[0-9a-f]+\.part")  # a manifest that is being written
_DATA_FILE = re.compile(rf"[0-9a-f]{{32}}\.(segment|vectors)|{DRAFT.pattern}")
_LOCK_WAIT_SECONDS = 600
_WRITERS: set[tuple[Path, int]] = set()  # a thread that waited for its own lock would hang


class Folder:
    """An index's folder. It touches no file that esir did not name."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._segments: WeakValueDictionary[str, Segment] = WeakValueDictionary()

    def new_file(self, kind: str) -> Path:
        """A fresh name for a segment or its vectors."""
        return self.path / f"{os.urandom(16).hex()}.{kind}"

    def part(self, entry: manifest.Entry) -> Part:
        """Open an entry. Revisions share a segment, and so all that was derived from it."""
        try:
            segment = self._segments.get(entry.segment) or Segment(self.path / entry.segment)
            vectors = map_arrays(self.path / entry.vectors)["vectors"] if entry.vectors else None
        except (OSError, ValueError, TypeError, KeyError) as error:
            raise StorageError(
                f"the index {self.path} is damaged: cannot read {entry.segment} ({error}). Restore it or load it again."
            ) from error
        self._segments[entry.segment] = segment
        return Part(segment, entry.dead, vectors)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Be the only writer, among threads and processes. The system frees the lock of one that is killed."""
        from filelock import FileLock, Timeout

        writer = (self.path.resolve(), get_ident())
        if writer in _WRITERS:
            raise InputError(f"{self.path} cannot be changed from inside the documents that are being added to it.")
        _WRITERS.add(writer)
        try:
            with FileLock(self.path / LOCK, timeout=_LOCK_WAIT_SECONDS):
                yield
        except Timeout:
            raise StorageError(f"another process is still writing to {self.path}. Try again when it is done.") from None
        except OSError as error:
            raise StorageError(f"cannot write to {self.path}: {error.strerror or error}.") from error
        finally:
            _WRITERS.remove(writer)

    def strays(self) -> list[Path]:
        """Data files that the committed manifest does not name: merged away, or left by a write that failed."""
        entries = manifest.Manifest.read(self.path).entries
        named = {name for entry in entries for name in (entry.segment, entry.vectors)}
        return [path for path in self.path.iterdir() if _DATA_FILE.fullmatch(path.name) and path.name not in named]

    def sweep(self) -> None:
        """Remove the strays. Call it under the lock."""
        for path in self.strays():
            # Windows keeps a file while a reader maps it; a later write takes it.
            with suppress(PermissionError):
                path.unlink()
