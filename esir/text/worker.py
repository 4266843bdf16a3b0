"""Counts terms on a second core while this process reads and stores.

multiprocessing would either fork the user's threads or import their script again, so this is a plain child process.
It ends when its input does, also if its parent is killed.
"""

import os
import pickle
import subprocess
import sys
from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from io import BufferedReader
from typing import IO, Any, Self, cast

from esir.records.counts import TermCounts
from esir.text import get_analyzer
from esir.text.protocol import Analyzer

_QUEUED = 5  # batches that may wait for the child
_PIPE_BYTES = 1 << 20  # the most that Linux grants by default; elsewhere this is ignored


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
            # A subclass of str, such as an HTML parser's, may not pickle, and would leave the receiver waiting.
            self._sender.submit(_write, cast(IO[bytes], child.stdin), pickle.dumps(list(map(str.__str__, texts))))
            queued.append(self._receiver.submit(self._receive, child, texts))
            return queued[-1]
        counted: Future[TermCounts] = Future()
        counted.set_result(self._analyzer.count(texts))
        return counted

    def _receive(self, child: subprocess.Popen[bytes], texts: Sequence[str]) -> TermCounts:
        try:
            return cast(TermCounts, _read(cast(BufferedReader, child.stdout)))
        except (OSError, EOFError, pickle.UnpicklingError):
            child.kill()
            return self._analyzer.count(texts)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        for thread in (self._receiver, self._sender):
            thread.shutdown()
        if self._child:
            with suppress(OSError), self._child:
                self._child.kill()


def _write(pipe: IO[bytes], data: bytes) -> None:
    pipe.write(data)
    pipe.flush()


def _read(pipe: BufferedReader) -> Any:
    # The child's Python may print something as it starts, which must not be taken for a pickle.
    if not pipe.peek(1).startswith(pickle.PROTO):
        raise EOFError
    return pickle.load(pipe)


def _serve(analyzer: Analyzer) -> None:
    with suppress(EOFError):
        while True:
            counts = analyzer.count(_read(cast(BufferedReader, sys.stdin.buffer)))
            _write(sys.stdout.buffer, pickle.dumps(counts, pickle.HIGHEST_PROTOCOL))


if __name__ == "__main__":
    _serve(get_analyzer(sys.argv[1], int(sys.argv[2])))
