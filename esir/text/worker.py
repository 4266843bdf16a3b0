"""Counts terms on a second core while this process reads and stores.

multiprocessing would either fork the user's threads or import their script again, so this is a plain child process.
It ends when its input does, also if its parent is killed.
"""

import os
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import IO, Self, cast

import numpy as np
import orjson

from esir.records.counts import TermCounts
from esir.text import get_analyzer
from esir.text.protocol import Analyzer

_SIZE_BYTES = 8
_PIPE_BYTES = 1 << 20  # the most that Linux grants by default; elsewhere this is ignored
_TYPES = (np.int64, np.int32, np.int32)


class Worker:
    """Counts batches in a child process, which a thread feeds. Should the child fail, the thread counts."""

    def __init__(self, analyzer: Analyzer) -> None:
        self._analyzer = analyzer
        self._thread = ThreadPoolExecutor(1)
        self._child: subprocess.Popen[bytes] | None = None
        if (os.cpu_count() or 1) > 1 and not getattr(sys, "frozen", False):
            with suppress(OSError):
                self._child = subprocess.Popen(
                    [sys.executable, "-P", "-m", __name__, analyzer.name, str(analyzer.version)],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.DEVNULL,
                    pipesize=_PIPE_BYTES,
                    env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path)), "OPENBLAS_NUM_THREADS": "1"},
                )

    def submit(self, texts: Sequence[str]) -> Future[TermCounts]:
        """Count a batch after those that came before it."""
        return self._thread.submit(self._count, texts)

    def _count(self, texts: Sequence[str]) -> TermCounts:
        if child := self._child:
            try:
                _write(cast(IO[bytes], child.stdin), orjson.dumps(texts))
                terms, *arrays = (_read(cast(IO[bytes], child.stdout)) for _ in range(1 + len(_TYPES)))
                indptr, columns, tf = (np.frombuffer(data, kind) for data, kind in zip(arrays, _TYPES, strict=True))
                return TermCounts(orjson.loads(terms), indptr, columns, tf)
            except (OSError, EOFError):
                child.kill()
        return self._analyzer.count(texts)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self._thread.shutdown(cancel_futures=True)
        if self._child:
            with suppress(OSError), self._child:
                self._child.kill()


def _write(pipe: IO[bytes], data: bytes) -> None:
    pipe.writelines([len(data).to_bytes(_SIZE_BYTES), data])
    pipe.flush()


def _read(pipe: IO[bytes]) -> bytes:
    size = int.from_bytes(header := pipe.read(_SIZE_BYTES))
    # No frame is this large, so such a header is something else that was printed.
    if len(header) < _SIZE_BYTES or size >> 40 or len(data := pipe.read(size)) < size:
        raise EOFError
    return data


def _serve(analyzer: Analyzer) -> None:
    with suppress(EOFError):
        while True:
            counts = analyzer.count(orjson.loads(_read(sys.stdin.buffer)))
            _write(sys.stdout.buffer, orjson.dumps(counts.terms))
            for array, kind in zip((counts.indptr, counts.columns, counts.tf), _TYPES, strict=True):
                _write(sys.stdout.buffer, array.astype(kind, copy=False).tobytes())


if __name__ == "__main__":
    _serve(get_analyzer(sys.argv[1], int(sys.argv[2])))
