"""An index's corpus, from one revision to the next."""

from collections.abc import Callable
from typing import TypeVar

from esir.backends.protocol import Backend, Snapshot
from esir.corpus.view import Corpus
from esir.errors import EsirError
from esir.records import Scope

T = TypeVar("T")


class LiveCorpus:
    """Gives the same corpus, with all that it has cached, until something is written."""

    def __init__(self, backend: Backend, visible: Scope | None = None, whole: "LiveCorpus | None" = None) -> None:
        self.visible = visible or Scope()
        self._backend = backend
        self._whole = whole
        self._held: Corpus | None = None

    def confined(self, visible: Scope) -> "LiveCorpus":
        """One that sees only these of its documents, and shares its caches."""
        return LiveCorpus(self._backend, self.visible & visible, self._whole or self)

    def now(self, scope: Scope) -> Corpus:
        """The corpus that reflects every write that has returned."""
        return self._of(self._backend.snapshot()).within(scope)

    def read(self, scope: Scope, work: Callable[[Corpus], T]) -> T:
        """`work(now(scope))`, and quicker on a cluster. The work must change nothing, since it may be done twice."""
        return self._backend.read(lambda snapshot: work(self._of(snapshot).within(scope)))

    def read_by_example(self, scope: Scope, work: Callable[[Corpus], T]) -> T:
        """`read`, for a search by example. An `example_finder` caches nothing, so it needs no check for writes."""
        held = (self._whole or self)._held
        if held is not None and held.example_finder is not None:
            try:
                return work(self._of(held.snapshot).within(scope))
            except EsirError:
                # The cause may be an alias that has moved, or a mapping that has changed.
                if self._backend.snapshot() is held.snapshot:
                    raise
        return self.read(scope, work)

    def release(self) -> None:
        """Let go of the caches."""
        self._held = None

    def _of(self, snapshot: Snapshot) -> Corpus:
        held = self._held
        if held is None or held.snapshot is not snapshot:
            if self._whole is None:
                held = Corpus(snapshot, self._backend.analyzer, self._backend.default_scheme, _backend=self._backend)
            else:
                held = self._whole._of(snapshot).confined(self.visible)
            self._held = held
        return held
