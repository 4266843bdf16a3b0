"""An index's corpus, from one revision to the next."""

import os
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, TypeVar

from esir.backends.protocol import Backend
from esir.corpus.view import Corpus
from esir.records import Filter

if TYPE_CHECKING:
    from concurrent.futures import Executor

T = TypeVar("T")


class LiveCorpus:
    """Gives the same corpus, with all that it has cached, until something is written."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._held: Corpus | None = None
        self._steady = False

    def now(self, where: Filter) -> Corpus:
        """The corpus that reflects every write that has returned."""
        snapshot, held = self._backend.snapshot(), self._held
        self._steady = held is not None and held.snapshot is snapshot
        if held is None or held.snapshot is not snapshot:
            held = self._held = Corpus(snapshot, self._backend.analyzer, self._backend.default_scheme)
        return held.within(where)

    def read(self, where: Filter, work: Callable[[Corpus], T]) -> T:
        """`work(now(where))`, for work that changes nothing and so may be done twice.

        Asking a cluster for its revision takes a round trip. While the index has been standing still, the work starts
        without the answer, and is thrown away if the answer is another revision.
        """
        held = self._held
        if held is None or not (self._steady and self._backend.asks_for_revision):
            return work(self.now(where))
        try:
            current = _threads(os.getpid()).submit(self.now, where)
        except RuntimeError:  # once the main thread has ended, pools take no more work
            return work(self.now(where))
        try:
            result = work(held.within(where))
        except Exception:
            if current.result().snapshot is held.snapshot:
                raise
        else:
            if current.result().snapshot is held.snapshot:
                return result
        return work(current.result())

    def release(self) -> None:
        """Let go of the caches."""
        self._held = None


@cache
def _threads(_process: int) -> "Executor":
    """One pool a process, since a forked child has none of its parent's threads."""
    from concurrent.futures import ThreadPoolExecutor

    return ThreadPoolExecutor(64, "esir-revision")
