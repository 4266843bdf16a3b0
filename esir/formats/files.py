"""Paths, folders, and writing a file wholly or not at all. What is made here is private to its owner."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any

from esir.errors import InputError, StorageError

FilePath = str | os.PathLike[str]


def expand_home(path: FilePath) -> Path:
    """The path with ~ expanded. A name such as ~draft, on which `Path.expanduser` raises, stays as it is."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def shown(name: object) -> str:
    """A file's name for a message, with escapes in place of characters that could steer a terminal."""
    text = str(name)
    return text if text.isprintable() else "".join(it if it.isprintable() else ascii(it)[1:-1] for it in text)


def make_folder(folder: FilePath) -> Path:
    """The folder, made if it is missing."""
    path = expand_home(folder)
    try:
        path.mkdir(0o700, parents=True, exist_ok=True)
    except (FileExistsError, NotADirectoryError) as error:
        raise InputError(f"{shown(folder)} cannot be a folder, because a file is in the way.") from error
    except OSError as error:
        raise StorageError(f"could not make the folder {shown(folder)}: {error.strerror}.") from error
    return path


@contextmanager
def atomic_write(path: FilePath, mode: str = "w") -> Iterator[IO[Any]]:
    """Open a file for UTF-8 text ("w") or bytes ("wb"). It takes the place of `path` only if the block ends well.

    Only its owner can read a new file. One that is replaced keeps its permissions.
    """
    target = expand_home(path)
    options: dict[str, Any] = {} if "b" in mode else {"encoding": "utf-8", "errors": "replace", "newline": ""}
    try:
        if target.is_dir():
            raise InputError(f"{shown(path)} is a folder. Name a file.")
        if not target.parent.is_dir():
            raise InputError(f"cannot write {shown(path)}: there is no folder {shown(target.parent)}.")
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
        raise StorageError(f"cannot write {shown(path)}: {error.strerror or error}.") from error
