"""The journal's file: opening it, transactions, and the purging of erased rows."""

import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from threading import RLock, local
from typing import Any
from weakref import WeakValueDictionary

from esir.backends.home import make_folder
from esir.errors import EsirError, InputError, StorageError, require_version
from esir.journal import schema

Gone = Callable[[Iterable[str]], set[str]]
"""Tells which of some terms no document holds."""

_WAIT_SECONDS = 30
_ERRORS = (sqlite3.Error, OSError, UnicodeEncodeError)
_JOURNALS: "WeakValueDictionary[int, Journal]" = WeakValueDictionary()
_forking = local()


class Journal:
    """A SQLite file that comes into being with the first write, or with no path, a database in memory."""

    def __init__(self, path: Path | None) -> None:
        self.path = path
        self.lock = RLock()
        self._connection: sqlite3.Connection | None = None
        self._read_only = False
        self._checked: object = None
        _JOURNALS[id(self)] = self

    @property
    def exists(self) -> bool:
        """Whether anything was ever written."""
        return self._connection is not None if self.path is None else self.path.exists()

    def read(self, sql: str, parameters: Sequence[object] = ()) -> list[Any]:
        """The rows of a query. Reading creates no file."""
        if not self.exists:
            return []
        with self.lock:
            try:
                return self._connected().execute(sql, parameters).fetchall()
            except _ERRORS as error:
                raise self._explained(error) from error

    def change(self, sql: str, values: Sequence[Sequence[object]]) -> int:
        """Run a statement once for each set of values, and count the rows. This creates no file either."""
        if not (values and self.exists):
            return 0
        with self.lock:
            if self._connection and self._connection.in_transaction:
                return max(self._connection.executemany(sql, values).rowcount, 0)
            with self.writing():
                return self.change(sql, values)

    @contextmanager
    def writing(self, *, synced: bool = True) -> Iterator[sqlite3.Connection]:
        """A transaction; one inside another joins it. Unless it is `synced`, a power cut soon after may undo it."""
        with self.lock:
            try:
                if (connection := self._connected()).in_transaction:
                    yield connection
                    return
                if self.path:
                    connection.execute(f"PRAGMA synchronous = {'FULL' if synced else 'NORMAL'}")
                connection.execute("BEGIN IMMEDIATE")
                with connection:
                    yield connection
            except _ERRORS as error:
                raise self._explained(error) from error

    def purge(self) -> bool:
        """Take erased rows' bytes out of the files. False when another process's reading kept them there."""
        with self.lock:
            self.read("PRAGMA synchronous = FULL")
            self.read("VACUUM")
            return not any(busy for busy, _, _ in self.read("PRAGMA wal_checkpoint(TRUNCATE)"))

    def close(self) -> None:
        """Release the file. A later call opens it again."""
        with self.lock:
            if self._connection is not None:
                self._connection.close()
                self._connection = None

    def check_version(self) -> None:
        """Refuse a journal that a newer esir wrote, and leave the file closed. A damaged one passes."""
        with suppress(StorageError):
            self.read("SELECT 1")
        self.close()

    def __del__(self) -> None:
        self.close()

    def _connected(self) -> sqlite3.Connection:
        # When an index is dropped and made anew, what went to the old file would be lost.
        if self.path and self._connection and not self._connection.in_transaction and self._checked != self._identity():
            self.close()
        if self._connection is None:
            self._connection = self._open(self.path) if self.path else _new(":memory:")
        return self._connection

    def _explained(self, error: Exception) -> EsirError:
        if isinstance(error, UnicodeEncodeError):
            return InputError(f"cannot save text that is not valid Unicode: {error.object!a:.80}")
        if type(error) is sqlite3.DatabaseError:
            return self._damaged(str(error))
        return StorageError(f"cannot use the journal {self.path}: {error}.")

    def _identity(self) -> object:
        """Differs when the file is replaced or emptied or, for a copy in memory, written to."""
        with suppress(FileNotFoundError):
            if self.path and self._read_only:
                return [(it.stat().st_mtime_ns, it.stat().st_size) for it in (self.path, *_write_ahead_log(self.path))]
            if self.path and (status := self.path.stat()).st_size:
                return status.st_ino
        return None

    def _open(self, path: Path) -> sqlite3.Connection:
        if not path.exists():
            _create_file(path)
        self._read_only = not (os.access(path, os.W_OK) and os.access(path.parent, os.W_OK))
        identity = self._identity()
        connection = _copy_in_memory(path) if self._read_only else _connect(path)
        try:
            require_version(f"the journal {path}", schema.version(connection), schema.FORMAT)
            if identity is None or identity != self._checked:
                if problem := schema.damage(connection):
                    raise self._damaged(problem)
                self._checked = identity
            if schema.version(connection) < schema.FORMAT:
                schema.migrate(connection)
            connection.execute(f"PRAGMA query_only = {self._read_only}")
        except BaseException:
            connection.close()
            raise
        return connection

    def _damaged(self, problem: str) -> StorageError:
        return StorageError(
            f"the journal {self.path} is damaged: {problem}. "
            "Restore it, or move it away to go on without its reviews and history."
        )


def _connect(path: Path | str) -> sqlite3.Connection:
    connection = sqlite3.connect(path, timeout=_WAIT_SECONDS, isolation_level=None, check_same_thread=False)
    try:
        schema.prepare(connection)
    except UnicodeDecodeError as error:  # SQLite quotes the damaged bytes in its message.
        connection.close()
        raise sqlite3.DatabaseError("its tables cannot be read") from error
    return connection


def _new(path: Path | str) -> sqlite3.Connection:
    connection = _connect(path)
    with connection:
        connection.execute("BEGIN")
        schema.create(connection, checksums=path != ":memory:")
    return connection


def _create_file(path: Path) -> None:
    """Put a whole journal in place, so that an empty file always means damage. Only its owner can read it."""
    from filelock import FileLock

    make_folder(path.parent)
    draft = path.with_name(f"{path.name}-new")
    with FileLock(path.with_name(f"{path.name}-lock"), timeout=_WAIT_SECONDS, mode=0o600):
        if not path.exists():
            draft.unlink(missing_ok=True)
            draft.touch(mode=0o600)  # SQLite gives its -wal and -shm files the same mode.
            with closing(_new(draft)) as connection:
                connection.execute("PRAGMA journal_mode = WAL")
            draft.replace(path)


def _write_ahead_log(path: Path) -> list[Path]:
    return [it for it in [path.with_name(f"{path.name}-wal")] if it.exists()]


def _copy_in_memory(path: Path) -> sqlite3.Connection:
    """For a read-only folder, where SQLite can neither make the files that it keeps beside a database nor migrate."""
    mode = "mode=ro" if _write_ahead_log(path) else "immutable=1"
    copy = _connect(":memory:")
    with closing(sqlite3.connect(f"{path.absolute().as_uri()}?{mode}", uri=True)) as original:
        original.backup(copy)
    return copy


def _before_fork() -> None:
    """Wait for every transaction, and close every file: a SQLite connection must not cross a fork."""
    journals = [journal for reference in _JOURNALS.valuerefs() if (journal := reference())]
    # A review in memory takes its own lock before that of the history on disk, so this takes them in that order.
    _forking.journals = sorted(journals, key=lambda journal: journal.path is not None)
    for journal in _forking.journals:
        journal.lock.acquire()
        if journal.path and journal._connection and not journal._connection.in_transaction:
            journal.close()


def _after_fork() -> None:
    for journal in vars(_forking).pop("journals", ()):
        journal.lock.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_parent=_after_fork, after_in_child=_after_fork)
