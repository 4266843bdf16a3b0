"""An advisory lock across threads, processes and machines, as a record in the index."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Event, Thread
from uuid import uuid4

from esir.backends.cluster.bulk import Bulk, action, unchanged_since
from esir.backends.cluster.remote import RemoteIndex
from esir.backends.cluster.responses import Json
from esir.errors import ServerError
from esir.threads import ForkSafeLock

_LOCK, _PAUSE = "\0esir lock", "\0esir lock pause"
_LEASE_SECONDS = 30.0
_WAIT_SECONDS = 600
_POLL_SECONDS = 0.2


class Lease:
    """The holder keeps rewriting the record. One that stays unchanged for its stated time is a dead process's.

    Each waiter measures that time itself, so the machines' clocks need not agree.
    """

    def __init__(self, remote: RemoteIndex) -> None:
        self._remote = remote
        self._threads, self._writing = ForkSafeLock(), ForkSafeLock()
        self._holder = ""
        self._process: int | None = None  # the one that holds the lock, which a forked child does not inherit

    @contextmanager
    def held(self) -> Iterator[None]:
        """Wait for the lock, and hold it for the block. The thread that holds it may ask again."""
        with self._threads:
            if self._process == os.getpid():
                yield
                return
            self._acquire()
            self._process = os.getpid()
            done = Event()
            renewer = Thread(target=self._keep_renewing, args=(done,), daemon=True)
            renewer.start()
            try:
                yield
            finally:
                self._process = None
                done.set()
                renewer.join()
                with suppress(ServerError):  # it runs out by itself
                    self._rewrite("delete")

    @contextmanager
    def paused(self, seconds: float) -> Iterator[None]:
        """Keep a lock that is held for this long without writing, since a purge waits for the index to stand still."""
        with self._writing:
            if self._process != os.getpid():
                yield
                return
            # In a record of its own, because rewriting the lock would give the purge a new deletion to wait for.
            self._send("index", self._record(seconds), id=_PAUSE)
            try:
                yield
            finally:
                with suppress(ServerError):
                    self._rewrite("index", self._record(_LEASE_SECONDS))
                    self._send("delete", None, id=_PAUSE)

    def _acquire(self) -> None:
        self._holder = uuid4().hex
        deadline, seen, since = time.monotonic() + _WAIT_SECONDS, None, 0.0
        while not self._is_mine(found := self._read()):
            if time.monotonic() > deadline:
                raise ServerError(f"another process has been changing {self._remote.location} for ten minutes.")
            if found is None:
                self._send("create", self._record(_LEASE_SECONDS))
            elif unchanged_since(found) != seen:
                seen, since = unchanged_since(found), time.monotonic()
            elif self._has_run_out(found, time.monotonic() - since):
                self._send("index", self._record(_LEASE_SECONDS), seen)
            else:
                time.sleep(_POLL_SECONDS)

    def _has_run_out(self, found: Json, unchanged_for: float) -> bool:
        lock = _lock_in(found)
        if (overdue := unchanged_for - lock.get("seconds", 0)) <= 0:
            return False
        pause = _lock_in(self._read(_PAUSE))
        return pause.get("holder") != lock.get("holder") or overdue > pause.get("seconds", 0)

    def _keep_renewing(self, done: Event) -> None:
        while not done.wait(_LEASE_SECONDS / 5):
            with self._writing, suppress(ServerError):  # the next renewal may get through
                self._rewrite("index", self._record(_LEASE_SECONDS))

    def _rewrite(self, kind: str, record: Json | None = None) -> None:
        if (found := self._read()) and self._is_mine(found):
            self._send(kind, record, unchanged_since(found))

    def _record(self, seconds: float) -> Json:
        # A stamp of 0 leaves the revision as it is, and keeps the record from counting as another program's.
        return {"esir": {"stamp": 0, "lock": {"holder": self._holder, "seconds": seconds}}}

    def _is_mine(self, found: Json | None) -> bool:
        return _lock_in(found).get("holder") == self._holder

    def _read(self, id: str = _LOCK) -> Json | None:
        (found,) = self._remote.request("POST", "_mget", body={"ids": [id]})["docs"]
        return found if self._remote.connection.checked_part(f"/{self._remote.name}/_mget", found)["found"] else None

    def _send(self, kind: str, record: Json | None, condition: Json | None = None, id: str = _LOCK) -> None:
        Bulk(self._remote).send([action(kind, id, record, condition)])


def _lock_in(found: Json | None) -> Json:
    """Who holds a lock, and for how long. A record that another program has stripped says nothing."""
    lock: Json = (found or {}).get("_source", {}).get("esir", {}).get("lock", {})
    return lock
