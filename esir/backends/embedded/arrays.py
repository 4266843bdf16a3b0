"""Named arrays in one file that is written once and then mapped into memory.

The file ends with a CRC-32 for each block of its data, and a table of contents. The manifest holds the checksum of
that tail. A block is checked when it is first used, so a search does not pay for the rest of the file.
"""

import math
import mmap
import os
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO
from zlib import crc32

import numpy as np
import orjson
from numpy.typing import NDArray

from esir.backends.embedded.manifest import Seal, damaged, unreadable

Array = NDArray[Any] | bytes | Iterator[NDArray[Any]]
"""An array, or a large flat one in pieces, so that it need not be in memory at once."""

_ALIGNMENT = 64
_BLOCK_BYTES = 1 << 15
_FOOTER_SIZE_BYTES = 8
_READING_ERRORS = (OSError, ValueError, TypeError, AttributeError)


def finish_arrays(file: BinaryIO, arrays: Iterable[tuple[str, Array]]) -> Seal:
    """Append the arrays and the tail, and put the file on disk. What the file held before is the array `head`."""
    contents: dict[str, tuple[str, int, tuple[int, ...]]] = {"head": ("|u1", 0, (file.tell(),))}
    for name, data in arrays:
        file.write(bytes(-file.tell() % _ALIGNMENT))
        start, length = file.tell(), 0
        for piece in data if isinstance(data, Iterator) else [data]:
            array = np.frombuffer(piece, np.uint8) if isinstance(piece, bytes) else np.ascontiguousarray(piece)
            file.write(array.reshape(-1).data)
            length += len(array)
        contents[name] = (array.dtype.str, start, (length, *array.shape[1:]))
    size = file.tell()
    file.seek(0)
    checksums = np.array(list(map(crc32, iter(partial(file.read, _BLOCK_BYTES), b""))), "<u4")
    footer = orjson.dumps(contents)
    tail = checksums.tobytes() + footer + len(footer).to_bytes(_FOOTER_SIZE_BYTES, "little")
    file.write(tail)
    file.flush()
    os.fsync(file.fileno())
    return Seal(size, crc32(tail))


class ArrayFile:
    """A file's arrays, read-only. They stay readable after a writer has removed the file.

    A file of format 1 has no seal, and nothing to be checked against.
    """

    def __init__(self, path: Path, seal: Seal | None) -> None:
        self.path = path
        try:
            with path.open("rb") as file:
                self.bytes = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            data = memoryview(self.bytes)
            if seal and crc32(data[seal.size :]) != seal.checksum:
                raise damaged(path, "it does not match its checksum")
            end = len(data) - _FOOTER_SIZE_BYTES
            contents = orjson.loads(data[end - int.from_bytes(data[end:], "little") : end])
            self._starts = {name: start for name, (_, start, _) in contents.items()}
            self._arrays = {
                name: np.frombuffer(data, dtype, math.prod(shape), start).reshape(shape)
                for name, (dtype, start, shape) in contents.items()
            }
        except _READING_ERRORS as error:
            raise unreadable(path, error) from error
        size = seal.size if seal else 0
        self._data = data[:size]
        self._checksums = np.frombuffer(data, "<u4", -(-size // _BLOCK_BYTES), size)
        self._checked = bytearray(len(self._checksums))

    def __contains__(self, name: str) -> bool:
        return name in self._arrays

    def __getitem__(self, name: str) -> NDArray[Any]:
        """An array, checked."""
        array = self.unchecked(name)
        self.check(name, 0, array.size)
        return array

    def unchecked(self, name: str) -> NDArray[Any]:
        """An array of which the caller will `check` each part before using it."""
        if name not in self._arrays:
            raise damaged(self.path, f"it lacks its {name}")
        return self._arrays[name]

    def parse(self, json: bytes | memoryview) -> Any:
        """Some of the file's JSON. Only a file of format 1 can be damaged and get this far."""
        try:
            return orjson.loads(json)
        except ValueError as error:
            raise unreadable(self.path, error) from error

    def check(self, name: str, first: int, end: int) -> None:
        """Raise if a run of an array's items is damaged."""
        start, size = self._starts[name], self._arrays[name].itemsize
        self._check_blocks((start + first * size) // _BLOCK_BYTES, -(-(start + end * size) // _BLOCK_BYTES))

    def check_all(self) -> None:
        """Raise if any of the file is damaged."""
        self._check_blocks(0, len(self._checked))

    def _check_blocks(self, block: int, end: int) -> None:
        while (block := self._checked.find(0, block, end)) >= 0:
            if crc32(self._data[block * _BLOCK_BYTES : (block + 1) * _BLOCK_BYTES]) != self._checksums[block]:
                raise damaged(self.path, "it does not match its checksum")
            self._checked[block] = 1


def integers(array: NDArray[np.integer[Any]]) -> memoryview:
    """A view from which a few numbers are read far quicker than from the array."""
    return array.astype(np.int64, copy=False).data.cast("B").cast("q")
