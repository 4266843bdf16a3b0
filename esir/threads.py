"""Threads: sharing work between two cores, and locks that survive a fork."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from threading import RLock
from typing import Any, Generic, TypeVar, cast
from weakref import WeakSet

T = TypeVar("T")
R = TypeVar("R")
_THREADS = 2


class ForkSafeLock:
    """A re-entrant lock that is free in a forked child, where the thread that held it does not exist."""

    def __init__(self) -> None:
        self._lock = RLock()
        _LOCKS.add(self)

    def __enter__(self) -> None:
        self._lock.acquire()

    def __exit__(self, *_error: object) -> None:
        self._lock.release()

    def _after_fork(self) -> None:
        if self._lock.acquire(blocking=False):  # it is free, or held by the thread that forked
            self._lock.release()
        else:
            self._lock = RLock()


_LOCKS: WeakSet[ForkSafeLock] = WeakSet()


def _free_locks() -> None:
    for lock in list(_LOCKS):
        lock._after_fork()


if hasattr(os, "register_at_fork"):  # Windows has no fork
    os.register_at_fork(after_in_child=_free_locks)


class lazy(Generic[T]):
    """`cached_property` without the lock that it has in Python 3.11, on which a forked child can hang."""

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self._compute, self.__doc__ = compute, compute.__doc__

    def __get__(self, instance: object, _owner: type | None = None) -> T:
        if instance is None:
            return cast(T, self)
        return cast(T, vars(instance).setdefault(self._compute.__name__, self._compute(instance)))


def threaded(work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """`map` on threads, for work in numpy, scipy or sockets, which release the GIL.

    Unlike `Executor.map`, it reads only a few items ahead, so they need not all fit in memory.
    """
    from concurrent.futures import Future, ThreadPoolExecutor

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
