"""The journal's tables, the migration from version 1, and the check for damage."""

import json
import sqlite3
import zlib
from functools import cache

from esir.records import Query, Scope

FORMAT = 2
_REVIEW = "INTEGER NOT NULL REFERENCES reviews ON DELETE CASCADE"
_TEXT, _WHOLE, _REAL = "TEXT NOT NULL DEFAULT ''", "INTEGER NOT NULL DEFAULT 0", "REAL NOT NULL"

# `held` records which terms the index had when a row was saved. If no document has such a term later, it came from
# a document that was removed, and `forget` erases it. `held_values` does the same for the values in a filter.
# fmt: off
_TABLES: dict[str, dict[str, str]] = {
    "reviews": {
        "id": "INTEGER PRIMARY KEY", "namespace": _TEXT, "name": _TEXT, "query": _TEXT, "held": _TEXT,
        "strategy": _TEXT, "parameters": "TEXT", "filter": _TEXT, "user": "TEXT",
        "settings": "TEXT NOT NULL DEFAULT '{}'", "round": _WHOLE, "updated": _REAL, "revision": _WHOLE,
        "analyzer": _TEXT, "held_values": "TEXT NOT NULL DEFAULT '[]'",
    },
    # The mark is in the name of `reviewer`. Only `actor`, who entered it, can undo it.
    "marks": {
        "review": _REVIEW, "document": _TEXT, "verdict": _TEXT, "round": _WHOLE, "time": _REAL, "given": _WHOLE,
        "reviewer": _TEXT, "stage": "TEXT NOT NULL DEFAULT 'abstract'", "reason": _TEXT, "final": _WHOLE,
        "actor": _TEXT,
    },
    "notes": {"review": _REVIEW, "document": _TEXT, "reviewer": _TEXT, "note": _TEXT},
    "scores": {"review": _REVIEW, "document": _TEXT, "score": _REAL},
    "steering": {
        "review": _REVIEW, "term": _TEXT, "word": _TEXT, "weight": "REAL", "held": _WHOLE, "round": _WHOLE,
        "released": _WHOLE,
    },
    "pages": {
        "review": _REVIEW, "reviewer": _TEXT, "user": _TEXT, "round": _WHOLE, "document": _TEXT, "score": "REAL",
        "exact": _WHOLE, "outdated": _WHOLE,
    },
    "leases": {"review": _REVIEW, "seat": _TEXT, "reviewer": _TEXT, "document": _TEXT, "time": _REAL},
    "requests": {"review": _REVIEW, "key": _TEXT, "time": _REAL},
    "history": {
        "namespace": _TEXT, "user": _TEXT, "time": _REAL, "query": "TEXT", "document": "TEXT", "held": _TEXT,
    },
}
# fmt: on
_INDEXES = (
    "UNIQUE INDEX reviews_by_name ON reviews (namespace, name)",
    "INDEX marks_of_review ON marks (review)",
    "UNIQUE INDEX notes_of_review ON notes (review, document, reviewer)",
    "UNIQUE INDEX scores_of_review ON scores (review, document)",
    "UNIQUE INDEX pages_of_review ON pages (review, round, reviewer, user, document)",
    "UNIQUE INDEX leases_of_review ON leases (review, seat, reviewer)",
    "INDEX requests_of_review ON requests (review, key)",
    "INDEX history_of_user ON history (user, namespace)",
)
_VERSION_1 = {
    "marks": "review, document, verdict, round, time, given",
    "notes": "review, document, note",
    "steering": "review, term, word, weight, held",
    "history": "user, time, query, document, held",
}


def prepare(connection: sqlite3.Connection) -> None:
    """Set up a connection. SQLite has no checksums of its own, so each row stores one from this function."""
    connection.create_function("checksum", -1, _checksum, deterministic=True)
    for pragma in ("synchronous = FULL", "secure_delete = ON", "foreign_keys = ON", "trusted_schema = ON"):
        connection.execute(f"PRAGMA {pragma}")


def version(connection: sqlite3.Connection) -> int:
    """The format's version, which is 0 for a file that holds no journal."""
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def create(connection: sqlite3.Connection, checksums: bool = True) -> None:
    """Make the tables. A database in memory needs no checksums."""
    for statement in _statements(checksums):
        connection.execute(statement)
    connection.execute(f"PRAGMA user_version = {FORMAT}")


def migrate(connection: sqlite3.Connection) -> None:
    """Bring version 1 up to date, in one transaction."""
    connection.execute("BEGIN IMMEDIATE")
    with connection:
        if version(connection) == FORMAT:  # Another process was first.
            return
        for table in ("reviews", *_VERSION_1):
            connection.execute(f"ALTER TABLE {table} RENAME TO old_{table}")
        create(connection)
        connection.create_function("new_filter", 1, lambda where: Scope.of(json.loads(where)).to_json())
        connection.create_function("new_query", 1, lambda query: Query.from_json(query).to_json())
        connection.execute(
            """INSERT INTO reviews (id, name, query, held, strategy, parameters, filter, user, updated, round)
               SELECT id, name, new_query(query), held, strategy, settings, new_filter(filter), user, updated,
                   (SELECT coalesce(max(round) + 1, 0) FROM old_marks WHERE review = id AND NOT given)
               FROM old_reviews"""
        )
        for table, columns in _VERSION_1.items():
            connection.execute(f"INSERT INTO {table} ({columns}) SELECT {columns} FROM old_{table} ORDER BY rowid")
            connection.execute(f"DROP TABLE old_{table}")
        connection.execute("DROP TABLE old_reviews")


def damage(connection: sqlite3.Connection) -> str | None:
    """What is wrong with the file, if anything."""
    try:
        if not (found := version(connection)):
            return "it is empty"
        if connection.execute("PRAGMA integrity_check(1)").fetchone() != ("ok",):
            return "it fails SQLite's integrity check"
        stored = {sql for (sql,) in connection.execute("SELECT sql FROM sqlite_master")}
        if found == 1:
            return None
        if not stored.issuperset(_statements()):
            return "its tables have changed"
        for table, columns in _TABLES.items():
            if connection.execute(f"SELECT 1 FROM {table} WHERE crc IS NOT checksum({', '.join(columns)})").fetchone():
                return f"a row of its {table} fails its checksum"
    except (sqlite3.Error, UnicodeDecodeError) as error:
        if getattr(error, "sqlite_errorname", "").startswith(("SQLITE_BUSY", "SQLITE_IOERR", "SQLITE_FULL")):
            raise
        return "it cannot be read"
    return None


@cache
def _statements(checksums: bool = True) -> list[str]:
    tables = []
    for table, columns in _TABLES.items():
        # VACUUM may renumber rows that have no declared key, and the order of rows matters.
        key = [] if "id" in columns else ["sequence INTEGER PRIMARY KEY"]
        crc = [f"crc INTEGER GENERATED ALWAYS AS (checksum({', '.join(columns)})) STORED"] if checksums else []
        tables.append(f"TABLE {table} ({', '.join([*key, *map(' '.join, columns.items()), *crc])})")
    return [f"CREATE {it}" for it in (*tables, *_INDEXES)]


def _checksum(*values: object) -> int:
    # SQLite may hand over a whole number as an int or as a float.
    return zlib.crc32(ascii([int(it) if type(it) is float and it.is_integer() else it for it in values]).encode())
