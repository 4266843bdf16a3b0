"""Shares work between two cores. numpy, scipy and sockets release the GIL, so threads suffice."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")
_THREADS = 2


def threaded(work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """`map` on threads. Unlike `Executor.map`, it reads only a few items ahead, so they need not all fit in memory."""
    stream = iter(items)
    first = list(islice(stream, 2))
    if len(first) < 2:
        yield from map(work, first)
        return
    with ThreadPoolExecutor(_THREADS) as threads:
        pending: deque[Future[R]] = deque()
        for item in chain(first, stream):
            pending.append(threads.submit(work, item))
            if len(pending) > _THREADS:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
