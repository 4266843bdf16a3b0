"""Counts terms on a second core while this process reads and stores.

multiprocessing would either fork the user's threads or import their script again, so this is a plain child process.
It ends when its input does, also if its parent is killed.
"""

import os
import subprocess
import sys
from collections import deque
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
_QUEUED = 5  # batches that may wait for the child
_PIPE_BYTES = 1 << 20  # the most that Linux grants by default; elsewhere this is ignored
_TYPES = (np.int64, np.int32, np.int32)


class Worker:
    """Counts batches in a child process. This process counts those that the child has no time for, or fails at."""

    def __init__(self, analyzer: Analyzer) -> None:
        self._analyzer = analyzer
        # With a thread for each pipe, the child finds its next batch waiting as soon as it has answered.
        self._sender, self._receiver = ThreadPoolExecutor(1), ThreadPoolExecutor(1)
        self._queued: deque[Future[TermCounts]] = deque(maxlen=_QUEUED)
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
        """Have a batch counted."""
        child, queued = self._child, self._queued
        if child and child.poll() is None and (len(queued) < _QUEUED or queued[0].done()):
            self._sender.submit(_write, cast(IO[bytes], child.stdin), orjson.dumps(texts))
            queued.append(self._receiver.submit(self._receive, child, texts))
            return queued[-1]
        counted: Future[TermCounts] = Future()
        counted.set_result(self._analyzer.count(texts))
        return counted

    def _receive(self, child: subprocess.Popen[bytes], texts: Sequence[str]) -> TermCounts:
        try:
            terms, *arrays = (_read(cast(IO[bytes], child.stdout)) for _ in range(1 + len(_TYPES)))
        except (OSError, EOFError):
            child.kill()
            return self._analyzer.count(texts)
        indptr, columns, tf = (np.frombuffer(data, kind) for data, kind in zip(arrays, _TYPES, strict=True))
        return TermCounts(orjson.loads(terms), indptr, columns, tf)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        for thread in (self._receiver, self._sender):
            thread.shutdown()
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
