"""A small cache for things derived from one revision of an index."""

from collections.abc import Callable, Hashable
from functools import lru_cache
from typing import Any, TypeVar, cast

from esir.threads import ForkSafeLock

T = TypeVar("T")
_ENTRIES = 64


class Memo:
    """Keeps the values used most lately. Threads that want the same value wait for one build."""

    def __init__(self) -> None:
        self._slot = lru_cache(_ENTRIES)(_empty_slot)
        self._lock = ForkSafeLock()

    def get(self, key: Hashable, build: Callable[[], T]) -> T:
        """The value for the key, built now if it is not held."""
        with self._lock:
            building, held = self._slot(key)
        with building:
            if not held:
                held.append(build())
            return cast(T, held[0])


def _empty_slot(_key: Hashable) -> tuple[ForkSafeLock, list[Any]]:
    return ForkSafeLock(), []
