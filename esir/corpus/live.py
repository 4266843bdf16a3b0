"""An index's corpus, from one revision to the next."""

from collections.abc import Callable
from typing import TypeVar

from esir.backends.protocol import Backend, Snapshot
from esir.corpus.view import Corpus
from esir.records import Scope

T = TypeVar("T")


class LiveCorpus:
    """Gives the same corpus, with all that it has cached, until something is written."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._held: Corpus | None = None

    def now(self, scope: Scope) -> Corpus:
        """The corpus that reflects every write that has returned."""
        return self._of(self._backend.snapshot()).within(scope)

    def read(self, scope: Scope, work: Callable[[Corpus], T]) -> T:
        """`work(now(scope))`, and quicker on a cluster. The work must change nothing, since it may be done twice."""
        return self._backend.read(lambda snapshot: work(self._of(snapshot).within(scope)))

    def release(self) -> None:
        """Let go of the caches."""
        self._held = None

    def _of(self, snapshot: Snapshot) -> Corpus:
        held = self._held
        if held is None or held.snapshot is not snapshot:
            held = self._held = Corpus(snapshot, self._backend.analyzer, self._backend.default_scheme)
        return held
