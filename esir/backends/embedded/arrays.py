"""Named arrays in one file that is written once and then mapped into memory."""

import mmap
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import orjson
from numpy.typing import NDArray

_ALIGNMENT = 64
_FOOTER_SIZE_BYTES = 8


def finish_arrays(file: BinaryIO, arrays: Mapping[str, NDArray[Any] | bytes]) -> None:
    """Append the arrays and their table of contents, and put the file on disk.

    Whatever was streamed into the file beforehand is read back as the array `head`.
    """
    contents: dict[str, tuple[str, int, tuple[int, ...]]] = {"head": ("|u1", 0, (file.tell(),))}
    for name, data in arrays.items():
        array = np.frombuffer(data, np.uint8) if isinstance(data, bytes) else np.ascontiguousarray(data)
        file.write(bytes(-file.tell() % _ALIGNMENT))
        contents[name] = (array.dtype.str, file.tell(), array.shape)
        file.write(array.reshape(-1).data)
    footer = orjson.dumps(contents)
    file.write(footer + len(footer).to_bytes(_FOOTER_SIZE_BYTES, "little"))
    file.flush()
    os.fsync(file.fileno())


def map_arrays(path: Path) -> dict[str, NDArray[Any]]:
    """The file's arrays, read-only. They stay readable after a writer has removed the file."""
    with path.open("rb") as file:
        data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    end = len(data) - _FOOTER_SIZE_BYTES
    contents = orjson.loads(data[end - int.from_bytes(data[end:], "little") : end])
    return {
        name: np.frombuffer(data, dtype, int(np.prod(shape)), start).reshape(shape)
        for name, (dtype, start, shape) in contents.items()
    }
