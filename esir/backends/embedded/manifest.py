"""The one file of an embedded index that changes. Replacing it commits a write."""

import os
from dataclasses import dataclass, field
from pathlib import Path

import orjson

from esir.backends.protocol import DenseModel
from esir.errors import IndexNotFoundError, StorageError, require_version

NAME = "esir.json"
FORMAT = 1
_HEAD_BYTES = 64


@dataclass(slots=True)
class Entry:
    """A segment's file, its vectors' file, and its rows that are no longer live."""

    segment: str
    vectors: str | None = None
    dead: list[int] = field(default_factory=list)


@dataclass(slots=True, kw_only=True)
class Manifest:
    """What an index consists of. The revision comes first, so that a short read tells whether anything changed."""

    revision: str = ""
    format: int = FORMAT
    analyzer: str
    analyzer_version: int
    dense_model: DenseModel | None = None
    entries: list[Entry] = field(default_factory=list)
    tombstones: list[str] = field(default_factory=list)

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        """The folder's manifest."""
        try:
            fields = orjson.loads((folder / NAME).read_bytes())
            require_version(f"the index {folder}", fields["format"], FORMAT)
            fields["dense_model"] = fields["dense_model"] and DenseModel(**fields["dense_model"])
            fields["entries"] = [Entry(**entry) for entry in fields["entries"]]
            return cls(**fields)
        except (FileNotFoundError, NotADirectoryError):
            raise IndexNotFoundError(f"there is no index at {folder}. Make one with `esir index`.") from None
        except (OSError, ValueError, TypeError, KeyError) as error:
            raise StorageError(f"cannot read {folder / NAME}: {error}") from error

    def commit(self, folder: Path) -> None:
        """Make this the folder's manifest, under a new revision."""
        from esir.formats.files import atomic_write

        self.revision = os.urandom(16).hex()
        with atomic_write(folder / NAME, "wb") as file:
            file.write(orjson.dumps(self))
        if os.name == "posix":  # the rename must be on disk before the files that it outdates are removed
            descriptor = os.open(folder, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)


def is_current(path: str, revision: str) -> bool:
    """Whether the manifest at this path still has this revision. Every search asks, so it reads little."""
    try:
        descriptor = os.open(path, os.O_RDONLY)
    except OSError:
        return False
    try:
        return revision.encode() in os.read(descriptor, _HEAD_BYTES)
    finally:
        os.close(descriptor)
