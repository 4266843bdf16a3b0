"""Telling apart the terminals in which one review is screened at the same time."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from esir.references.record import digest
from esir.screening import Screening


@contextmanager
def seated(screening: Screening) -> Iterator[Screening]:
    """The screening from the first seat that no other terminal has.

    Someone who works alone always gets the same seat, and so can undo what they did in an earlier run.
    """
    for number in count():
        name = digest(Path(screening.index.location).absolute(), screening.review.id, screening.reviewer, number)
        lock = FileLock(Path(tempfile.gettempdir(), f"esir-{name}.lock"), mode=0o600)
        # The lock of another account's terminal cannot be opened.
        with suppress(Timeout, PermissionError):
            lock.acquire(blocking=False)
            break
    try:
        yield screening.by(screening.reviewer, seat=f"terminal {number}" if number else "")
    finally:
        with suppress(OSError):
            Path(lock.lock_file).unlink()
        lock.release()
