"""Paths, folders, and writing a file wholly or not at all. What is made here is private to its owner."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any

from esir.errors import InputError, StorageError

FilePath = str | os.PathLike[str]
FIGURE_SUFFIXES = (".png", ".svg", ".pdf")


def expand_home(path: FilePath) -> Path:
    """The path with ~ expanded. A name such as ~draft, on which `Path.expanduser` raises, stays as it is."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def printable_path(name: object) -> str:
    """A file's name for a message, with escapes in place of characters that could steer a terminal."""
    text = str(name)
    return text if text.isprintable() else "".join(it if it.isprintable() else ascii(it)[1:-1] for it in text)


def make_folder(folder: FilePath) -> Path:
    """The folder, made if it is missing."""
    path = expand_home(folder)
    try:
        path.mkdir(0o700, parents=True, exist_ok=True)
    except (FileExistsError, NotADirectoryError) as error:
        raise InputError(f"{printable_path(folder)} cannot be a folder, because a file is in the way.") from error
    except OSError as error:
        raise StorageError(f"could not make the folder {printable_path(folder)}: {error.strerror}.") from error
    return path


def checked_suffix(path: FilePath, suffixes: Sequence[str]) -> str:
    """The suffix of a file to be written, in lower case. Refuses one that is not among these."""
    if (suffix := Path(path).suffix.lower()) not in suffixes:
        raise InputError(
            f"cannot tell which format to write from the name {printable_path(path)}. Use {', '.join(suffixes)}."
        )
    return suffix


def check_target(path: FilePath, suffixes: Sequence[str] = (), *, others: Iterable[FilePath | None] = ()) -> None:
    """Refuse to write a file that has none of the `suffixes`, is one of the `others`, or has no folder to go in."""
    target = expand_home(path)
    if suffixes:
        checked_suffix(path, suffixes)
    for other in map(expand_home, filter(None, others)):
        if target.samefile(other) if target.exists() and other.exists() else target.resolve() == other.resolve():
            raise InputError(
                f"{printable_path(path)} is named twice, and writing it would lose the other. Choose another name."
            )
    if target.is_dir():
        raise InputError(f"{printable_path(path)} is a folder. Name a file.")
    if not target.parent.is_dir():
        raise InputError(f"cannot write {printable_path(path)}: there is no folder {printable_path(target.parent)}.")


@contextmanager
def atomic_write(path: FilePath, mode: str = "w") -> Iterator[IO[Any]]:
    """Open a file for UTF-8 text ("w") or bytes ("wb"). It takes the place of `path` only if the block ends well.

    Only its owner can read a new file. One that is replaced keeps its permissions.
    """
    target = expand_home(path)
    options: dict[str, Any] = {} if "b" in mode else {"encoding": "utf-8", "errors": "replace", "newline": ""}
    try:
        check_target(path)
        if target.exists() and not target.is_file():  # a pipe or a device is written to, never replaced
            with target.open(mode, **options) as file:
                yield file
            return
        target = target.resolve()
        draft = target.with_name(f".esir-{os.urandom(6).hex()}.part")
        try:
            with open(draft, mode, opener=partial(os.open, mode=0o600), **options) as file:
                if target.exists():
                    draft.chmod(target.stat().st_mode)
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise StorageError(f"cannot write {printable_path(path)}: {error.strerror or error}.") from error
