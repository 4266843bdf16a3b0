"""The file that says what an embedded index consists of. Replacing it commits a write."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple, TypeVar
from zlib import crc32

import orjson

from esir.backends.protocol import DenseModel
from esir.errors import IndexNotFoundError, StorageError, require_version
from esir.text import OwnAnalyzer

T = TypeVar("T")
NAME = "esir.json"
SPARE = "esir.spare"
"""The manifest of the same index with no documents. It keeps the settings and tombstones through any damage."""
DATA_FILE = re.compile(r"[0-9a-f]{32}\.(segment|vectors)")
FORMAT = 2
_HEAD_BYTES = 64


class DamageError(StorageError):
    """A file of the index is not as esir wrote it."""


def damaged(file: Path, cause: str) -> DamageError:
    """The error for a damaged file, with the way out."""
    return DamageError(
        f"the index {file.parent} is damaged: {file.name}: {cause}. Restore it from a backup, or run "
        "`esir drop --keep-reviews` on it and index its sources again."
    )


def unreadable(file: Path, error: Exception) -> StorageError:
    """The error for a file that could not be read. A lack of permission or of memory is no damage."""
    if isinstance(error, FileNotFoundError):
        return damaged(file, "it is missing")
    if isinstance(error, OSError):
        return StorageError(f"cannot read {file}: {error.strerror}.")
    return damaged(file, "it cannot be parsed")


class Seal(NamedTuple):
    """Where a file's data ends, and the checksum of the tail that follows it."""

    size: int
    checksum: int


@dataclass(slots=True)
class Entry:
    """A segment's file, its vectors' file, and its rows that are no longer live."""

    segment: str
    vectors: str | None = None
    dead: list[int] = field(default_factory=list)
    seals: dict[str, Seal] = field(default_factory=dict)
    """By the file's name. Files of format 1 have none."""

    @property
    def files(self) -> list[str]:
        """The names of its files."""
        return [self.segment, self.vectors] if self.vectors else [self.segment]


@dataclass(slots=True, kw_only=True)
class Manifest:
    """What an index consists of. The revision comes first, so that a short read tells whether anything changed."""

    revision: str = field(default="", compare=False)
    format: int = FORMAT
    analyzer: str
    analyzer_version: int
    analyzer_fingerprint: str | None = None
    dense_model: DenseModel | None = None
    entries: list[Entry] = field(default_factory=list)
    tombstones: list[str] = field(default_factory=list)

    @classmethod
    def new(cls, analyzer: OwnAnalyzer) -> "Manifest":
        """The manifest of an empty index."""
        return cls(analyzer=analyzer.name, analyzer_version=analyzer.version, analyzer_fingerprint=analyzer.fingerprint)

    @classmethod
    def read(cls, folder: Path, name: str = NAME) -> "Manifest":
        """The folder's manifest."""
        path = folder / name
        try:
            fields = orjson.loads(retrying(path.read_bytes) if os.name == "nt" else path.read_bytes())
            require_version(f"the index {folder}", int(fields["format"]), FORMAT)
            checksum = fields.pop("checksum", None)
            if (checksum is not None or fields["format"] != 1) and checksum != crc32(orjson.dumps(fields)):
                raise damaged(path, "it does not match its checksum")
            fields["dense_model"] = fields["dense_model"] and DenseModel(**fields["dense_model"])
            fields["entries"] = [_entry(**entry) for entry in fields["entries"]]
            return cls(**fields)
        except (OSError, ValueError, TypeError, KeyError) as error:
            if isinstance(error, PermissionError) or has_been_an_index(folder):
                raise unreadable(path, error) from error
            raise IndexNotFoundError(f"there is no index at {folder}. Make one with `esir index`.") from None

    def emptied(self) -> "Manifest":
        """The same settings and tombstones, with no documents."""
        return replace(self, format=FORMAT, entries=[])

    def encoded(self) -> bytes:
        """The file's content, in the current format and under a new revision."""
        self.revision, self.format = os.urandom(16).hex(), FORMAT
        body = orjson.dumps(self, default=list)
        return body[:-1] + b',"checksum":%d}' % crc32(body)


def _entry(seals: dict[str, list[int]] | None = None, **fields: Any) -> Entry:
    return Entry(**fields, seals={name: Seal(*seal) for name, seal in (seals or {}).items()})


def has_been_an_index(folder: Path) -> bool:
    """Whether the folder has esir's own files. Another program's esir.json must not be taken for a damaged index."""
    names = {path.name for path in folder.iterdir()} if folder.is_dir() else set()
    return SPARE in names or any(map(DATA_FILE.fullmatch, names)) or {NAME, "journal.sqlite"} <= names


def retrying(action: Callable[[], T]) -> T:
    """Windows refuses to replace a file while another process has it open, and to open one that is being replaced."""
    with suppress(PermissionError):
        return action()
    from tenacity import Retrying, retry_if_exception_type, stop_after_delay, wait_exponential

    refused = retry_if_exception_type(PermissionError)
    return Retrying(retry=refused, wait=wait_exponential(0.001), stop=stop_after_delay(2), reraise=True)(action)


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
