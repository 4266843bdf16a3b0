"""The files inside a folder or an archive, as streams of bytes. Nothing is unpacked to disk."""

import importlib
import io
import logging
import lzma
import os
import re
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

from esir.errors import EsirError, InputError, LimitError
from esir.formats.files import FilePath, expand_home, printable_path

BLOCK_BYTES = 4 << 20
UNPACKED_BYTES = 256 << 20  # any archive may unpack to this much,
UNPACKED_RATIO = 200  # and a larger one to this many times its size; text packs about 4 to 1

log = logging.getLogger("esir.formats")

_INDEX_MANIFEST = "esir.json"
_CODECS = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma"}
_ARCHIVE = re.compile(r"\.(zip|tgz|tar(\.gz|\.bz2|\.xz)?)$", re.IGNORECASE)
_HIDDEN = re.compile(r"(^|/)(\.[^./]|~\$|__MACOSX(/|$))")
_DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError)


class SourceFile(NamedTuple):
    """One file. Read it once, and before asking for the next."""

    location: str  # as it was named; a member of an archive is archive:member
    path: str  # the basis of ids: it starts at the folder that was named, or that holds the file, and drops .gz
    blocks: Iterator[bytes]

    @property
    def name(self) -> str:
        """The location, for messages."""
        return printable_path(self.location)

    @property
    def suffix(self) -> str:
        """In lower case, with its dot."""
        _, dot, ending = self.path.rpartition("/")[2].rpartition(".")
        return f".{ending.lower()}" if dot else ""

    def read(self, limit: int) -> bytes:
        """All the bytes."""
        data = bytearray()
        for block in self.blocks:
            data += block
            if len(data) > limit:
                raise LimitError(f"{self.name} is larger than the limit of {limit:,} bytes for a file of its kind.")
        return bytes(data)


class UnpackLimit:
    """Counts what a packed file gives, so that a small file cannot keep a reader busy for hours."""

    def __init__(self, name: str, packed_bytes: int) -> None:
        self._name = printable_path(name)
        self._limit = self._left = max(UNPACKED_BYTES, UNPACKED_RATIO * packed_bytes)

    def spend(self, size: int) -> None:
        """Raise once the total is past the limit."""
        self._left -= size
        if self._left < 0:
            raise LimitError(
                f"{self._name} unpacks to more than the limit of {self._limit:,} bytes for a file of its size."
            )


def existing_path(source: FilePath) -> Path:
    """The path, if something is there."""
    if not isinstance(source, (str, os.PathLike)) or source == "":
        raise InputError(f"expected the path of a file or folder, not {source!r:.60}.")
    path = expand_home(source)
    try:
        path.stat()
    except (FileNotFoundError, NotADirectoryError, ValueError):
        raise InputError(f"{printable_path(source)}: no such file or folder.") from None
    except OSError as error:
        raise _unreadable(str(source), error) from error
    return path


def is_container(path: Path) -> bool:
    """Whether it is a folder or an archive."""
    return path.is_dir() or bool(_ARCHIVE.search(path.name))


def source_files(path: Path) -> Iterator[SourceFile]:
    """The files of a folder or an archive, but for hidden ones and indexes; or the one file that was named."""
    if path.is_dir():
        if _is_index(path):
            raise InputError(f"{printable_path(path)} is an esir index, not a folder of documents.")
        return _folder(str(path), path.resolve().name, frozenset())
    if _ARCHIVE.search(path.name):
        return _zip(path) if path.suffix.lower() == ".zip" else _tar(path)
    return iter([single_file(path)])


def single_file(source: FilePath) -> SourceFile:
    """One file, which may be compressed."""
    path = existing_path(source)
    if is_container(path):
        raise InputError(f"{printable_path(source)} is a folder or an archive. Name one file.")
    return _file(str(path), f"{path.absolute().parent.resolve().name}/{path.name}")


def beir_part(source: FilePath, part: str) -> SourceFile:
    """The file that was named or, given the folder of a BEIR collection, that part of it."""
    path = existing_path(source)
    return single_file(path / part if path.is_dir() else source)


def _file(name: str, path: str) -> SourceFile:
    return _entry(
        name, path, lambda: io.BufferedReader(io.FileIO(name)), lambda: UnpackLimit(name, Path(name).stat().st_size)
    )


def _entry(
    name: str, path: str, opener: Callable[[], IO[bytes]], unpack_limit: Callable[[], UnpackLimit]
) -> SourceFile:
    path = path.encode(errors="backslashreplace").decode()  # a file's name need not be valid text, but an id must
    stem, dot, ending = path.rpartition(".")
    codec = _CODECS.get(dot + ending.lower())
    if codec and _ARCHIVE.search(path):
        codec = None

    def blocks() -> Iterator[bytes]:
        try:
            with opener() as stream:
                if codec is None:
                    yield from iter(partial(stream.read, BLOCK_BYTES), b"")
                    return
                left = unpack_limit()
                with importlib.import_module(codec).open(stream) as unpacked:
                    while block := unpacked.read(BLOCK_BYTES):
                        left.spend(len(block))
                        yield block
        except EsirError:
            raise
        except Exception as error:  # each of the archive libraries has many errors of its own for damaged data
            raise _unreadable(name, error) from error

    return SourceFile(name, stem if codec else path, blocks())


def _is_index(folder: Path) -> bool:
    """Other files may have the manifest's name, so its content or the segments beside it must agree."""
    try:
        with (folder / _INDEX_MANIFEST).open("rb") as file:
            top = file.read(4096)
    except OSError:
        return False
    return (
        (b'"format"' in top and b'"entries"' in top) or any(folder.glob("*.segment")) or any(folder.glob("esir.spare"))
    )


def _folder(folder: str, prefix: str, above: frozenset[Path]) -> Iterator[SourceFile]:
    real = Path(folder).resolve()
    if real in above:  # a link back up the tree
        return
    try:
        with os.scandir(folder) as listing:
            children = sorted((child.name, child.path, child.is_dir(), child.is_file()) for child in listing)
    except OSError as error:
        raise _unreadable(folder, error) from error
    if _is_index(real):
        log.warning("%s: skipped, since it is an esir index.", printable_path(folder))
        return
    for name, location, is_folder, is_file in children:
        if _HIDDEN.match(name):
            continue
        if is_folder:
            yield from _folder(location, f"{prefix}/{name}", above | {real})
        elif is_file:
            yield _file(location, f"{prefix}/{name}")


def _member(archive: Path, member: str, opener: Callable[[], IO[bytes]], unpack_limit: UnpackLimit) -> SourceFile:
    path = member.replace("\\", "/").removeprefix("./").lstrip("/")
    if "/" not in path:
        path = f"{_ARCHIVE.sub('', archive.name)}/{path}"
    return _entry(f"{archive}:{member}", path, opener, lambda: unpack_limit)


def _tar(path: Path) -> Iterator[SourceFile]:
    import tarfile

    unpack_limit = UnpackLimit(str(path), path.stat().st_size)
    try:
        with tarfile.open(path) as archive:
            while member := archive.next():
                archive.members.clear()  # type: ignore[attr-defined]  # or it keeps every header
                unpack_limit.spend(member.size + tarfile.BLOCKSIZE)
                if member.isfile() and not _HIDDEN.search(member.name):
                    yield _member(path, member.name, partial(archive.fileobject, archive, member), unpack_limit)
            # tarfile takes a damaged header for the end. The true end is zeros, and reading them checks gzip's sum.
            padding = archive.fileobj.read(BLOCK_BYTES)
            if not padding or padding.strip(b"\0"):
                raise EOFError("the archive is cut short or damaged")
    except EsirError:
        raise
    except (tarfile.TarError, ValueError, *_DAMAGE) as error:
        raise _unreadable(str(path), error) from error


def _zip(path: Path) -> Iterator[SourceFile]:
    import zipfile

    unpack_limit = UnpackLimit(str(path), path.stat().st_size)
    try:
        with zipfile.ZipFile(path) as archive:
            members = sorted(archive.infolist(), key=lambda member: member.filename.split("/"))
            unpack_limit.spend(sum(member.file_size for member in members))
            for member in members:
                if not member.filename.endswith("/") and not _HIDDEN.search(member.filename):
                    yield _member(path, member.filename, partial(archive.open, member), unpack_limit)
    except EsirError:
        raise
    except (zipfile.BadZipFile, NotImplementedError, ValueError, *_DAMAGE) as error:
        raise _unreadable(str(path), error) from error


def _unreadable(name: str, error: Exception) -> InputError:
    cause = getattr(error, "strerror", None) or str(error).partition("\n")[0] or "it is damaged"
    return InputError(f"cannot read {printable_path(name)}: {printable_path(cause).rstrip('.:')}.")
