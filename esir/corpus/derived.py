"""Arrays that take long to derive from an index's documents, kept in files beside its journal.

A file's name holds a hash of the revision, so no write can leave a file in use that is out of date.
"""

import os
from collections.abc import Callable, Hashable, Mapping
from contextlib import suppress
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Any, cast
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from esir.backends import home
from esir.backends.protocol import Backend
from esir.errors import EsirError

Arrays = Mapping[str, NDArray[Any]]

FEWEST_DOCUMENTS = 5_000  # with fewer, deriving takes well under a second
_MOST_FILES = 4


def saved_or_built(backend: Backend, revision: Hashable, key: object, build: Callable[[], Arrays]) -> Arrays:
    """The arrays that a process saved under this key, or else new ones. The key's `repr` must identify them."""
    path = home.derived_path(backend.journal_path, f"{_hash(revision)}-{_hash(key)}")
    # A file that is missing, someone else's or damaged in any way only costs time.
    with suppress(Exception), path.open("rb") as file:
        saved = dict(np.load(file))
        if saved.pop("checksum") == _checksum(saved):
            return saved
    arrays = build()
    with suppress(OSError, EsirError):  # the folder may be read-only or full, and the index may have been dropped
        _save(arrays, path, backend, revision)
    return arrays


def _save(arrays: Arrays, path: Path, backend: Backend, revision: Hashable) -> None:
    backend.snapshot()  # this raises if the index was dropped meanwhile, whose folder must not come back
    home.make_folder(path.parent)
    draft = path.with_name(f"{path.name}-{os.urandom(6).hex()}")
    try:
        with open(draft, "xb", opener=partial(os.open, mode=0o600)) as file:
            # The draft exists before this check, so `forget` has either changed the revision or will find the file.
            if backend.snapshot().revision != revision:
                return
            earlier = sorted({*home.derived_files(backend.journal_path)} - {draft}, key=os.path.getmtime)
            kept = [it for it in earlier if _hash(revision) in it.name][1 - _MOST_FILES :]
            for outdated in set(earlier).difference(kept):
                outdated.unlink(missing_ok=True)
            np.savez(file, checksum=_checksum(arrays), **cast(Any, arrays))
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _checksum(arrays: Arrays) -> int:
    """The zip's own checksums miss damage that shortens an array or hides it."""
    contents = [(name, it.dtype.str, it.shape, crc32(np.ascontiguousarray(it).data)) for name, it in arrays.items()]
    return crc32(repr(contents).encode())


def _hash(value: object) -> str:
    return sha256(repr(value).encode()).hexdigest()[:24]
