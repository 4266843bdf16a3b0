"""The journal's file: its tables, its transactions, and the purging of erased rows."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import RLock
from typing import Any

from esir.errors import InputError, StorageError, require_version

Gone = Callable[[Iterable[str]], set[str]]
"""Tells which of some terms no document holds."""

FORMAT = 1
_WAIT_SECONDS = 30
# `held` tells which terms the index had when a row was saved. Once no document has one, it gives away one that left.
_TABLES = (
    """CREATE TABLE reviews (
        id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, query TEXT NOT NULL, held TEXT NOT NULL,
        strategy TEXT NOT NULL, settings TEXT, filter TEXT NOT NULL, user TEXT, updated REAL NOT NULL,
        revision INTEGER NOT NULL DEFAULT 0)""",
    """CREATE TABLE marks (
        sequence INTEGER PRIMARY KEY, review INTEGER NOT NULL REFERENCES reviews ON DELETE CASCADE,
        document TEXT NOT NULL, verdict TEXT NOT NULL, round INTEGER NOT NULL, time REAL NOT NULL,
        given INTEGER NOT NULL)""",
    "CREATE INDEX marks_by_review ON marks (review)",
    """CREATE TABLE notes (
        review INTEGER NOT NULL REFERENCES reviews ON DELETE CASCADE, document TEXT NOT NULL, note TEXT NOT NULL,
        PRIMARY KEY (review, document))""",
    """CREATE TABLE steering (
        review INTEGER NOT NULL REFERENCES reviews ON DELETE CASCADE, term TEXT NOT NULL, word TEXT NOT NULL,
        weight REAL, held INTEGER NOT NULL, PRIMARY KEY (review, term))""",
    """CREATE TABLE history (
        sequence INTEGER PRIMARY KEY, user TEXT NOT NULL, time REAL NOT NULL, query TEXT, document TEXT,
        held TEXT NOT NULL)""",
    "CREATE INDEX history_by_user ON history (user)",
)


class Journal:
    """A SQLite file that comes into being with the first write, or with no path, a database in memory."""

    def __init__(self, path: Path | None) -> None:
        self.path = path
        self.lock = RLock()
        self._connection: sqlite3.Connection | None = None
        self._inode: int | None = None

    @property
    def exists(self) -> bool:
        """Whether anything was ever written."""
        return self._connection is not None if self.path is None else self.path.exists()

    def read(self, sql: str, parameters: Sequence[object] = ()) -> list[Any]:
        """The rows of a query. Reading creates no file."""
        if not self.exists:
            return []
        with self._connected() as connection:
            return connection.execute(sql, parameters).fetchall()

    def change(self, sql: str, values: Sequence[Sequence[object]]) -> int:
        """Update or delete, once for each set of values, and count the rows. This creates no file either."""
        if not self.exists:
            return 0
        with self.writing() as connection:
            return max(connection.executemany(sql, values).rowcount, 0)

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """A transaction, on disk when the block ends. One inside another joins it."""
        with self._connected() as connection:
            if connection.in_transaction:
                yield connection
                return
            connection.execute("BEGIN IMMEDIATE")
            with connection:
                yield connection

    def purge(self) -> bool:
        """Take erased rows' bytes out of the files. False when another process's reading kept them there."""
        if not self.exists:
            return True
        with self._connected() as connection:
            connection.execute("VACUUM")
            busy, _, _ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
            return not busy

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

    @contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        with self.lock:
            try:
                if self._connection and not self._connection.in_transaction and self._inode != self._inode_now():
                    self.close()  # the index was dropped and made anew, and what went to the old file would be lost
                if self._connection is None:
                    self._connection, self._inode = self._connect(), self._inode_now()
                yield self._connection
            except UnicodeEncodeError as error:
                raise InputError(f"cannot save text that is not valid Unicode: {error.object!a:.80}") from error
            except (sqlite3.Error, OSError) as error:
                damaged = type(error) is sqlite3.DatabaseError
                remedy = " Restore it, or move it away to go on without its reviews and history." if damaged else ""
                raise StorageError(f"cannot use the journal {self.path}: {error}.{remedy}") from error

    def _inode_now(self) -> int | None:
        with suppress(FileNotFoundError):
            return self.path.stat().st_ino if self.path else None
        return None

    def _connect(self) -> sqlite3.Connection:
        if self.path is not None and not self.path.exists():
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self.path.touch(mode=0o600)  # it holds what people searched for
        connection = sqlite3.connect(
            self.path or ":memory:", timeout=_WAIT_SECONDS, isolation_level=None, check_same_thread=False
        )
        try:
            version = _version(connection)
            require_version(f"the journal {self.path}", version, FORMAT)
            for pragma in ("synchronous = FULL", "secure_delete = ON", "foreign_keys = ON"):
                connection.execute(f"PRAGMA {pragma}")
            if not version:
                _create_tables(connection)
            # The switch does not wait for other processes. The old mode is as safe, only slower.
            with suppress(sqlite3.OperationalError):
                connection.execute("PRAGMA journal_mode = WAL")
        except BaseException:
            connection.close()
            raise
        return connection


def _version(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def _create_tables(connection: sqlite3.Connection) -> None:
    connection.execute("BEGIN IMMEDIATE")
    with connection:
        if not _version(connection):  # another process may have been first
            for statement in (*_TABLES, f"PRAGMA user_version = {FORMAT}"):
                connection.execute(statement)
