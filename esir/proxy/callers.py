"""What the proxy has learnt of the engine's indexes, kept apart for each caller."""

from collections.abc import Mapping
from dataclasses import dataclass
from hashlib import sha256

from cachetools import TTLCache

from esir.backends.cluster.attached import AttachedBackend, Choice
from esir.backends.cluster.connection import Connection
from esir.backends.cluster.url_wire import identifies_caller
from esir.corpus import LiveCorpus
from esir.threads import ForkSafeLock

_KEPT = 256
_SECONDS = 600
# These change from one request to the next, and give no rights. Every other header is taken to say who is calling.
_TRACING = (
    *("x-opaque-id", "x-request-id", "x-correlation-id", "x-elastic-client-meta", "x-amzn-trace-id", "x-b3-"),
    *("traceparent", "tracestate", "elastic-apm-traceparent", "sentry-trace", "x-datadog-", "baggage", "user-agent"),
)


@dataclass(frozen=True, slots=True)
class Attached:
    """An index as one caller may see it."""

    backend: AttachedBackend
    live: LiveCorpus


class Callers:
    """The indexes that callers have lately used. Nothing here outlives ten minutes."""

    def __init__(self, engine: Connection) -> None:
        self._engine = engine
        self._attached: TTLCache[tuple[bytes, str, Choice], Attached] = TTLCache(_KEPT, _SECONDS)
        self._lock = ForkSafeLock()

    def attached(self, headers: Mapping[str, str], index: str, choice: Choice) -> Attached:
        """The index, read with these headers alone, now and whenever the same caller comes again."""
        identity = {it: headers[it] for it in sorted(headers) if identifies_caller(it) and not it.startswith(_TRACING)}
        key = (sha256(ascii(identity).encode()).digest(), index, choice)
        with self._lock:
            held = self._attached.get(key)
        if held is None:
            backend = AttachedBackend(self._engine.with_headers(identity), index, choice)
            held = Attached(backend, LiveCorpus(backend))
            with self._lock:
                self._attached[key] = held
        return held
