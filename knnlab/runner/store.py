"""Finished tasks in SQLite. Editing a config deletes none, and so loses no work."""

import json
import sqlite3
import time
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from knnlab.errors import InputError, KnnlabError
from knnlab.runner.locks import has_locks
from knnlab.runner.plan import Task

STORE_FORMAT = 1
_SCHEMA = f"""
BEGIN;
CREATE TABLE IF NOT EXISTS outcomes (
    key TEXT, ks TEXT, seconds REAL, outcome BLOB, checksum INTEGER, PRIMARY KEY (key, ks)
);
PRAGMA user_version = {STORE_FORMAT};
COMMIT;
"""
_COMMIT_SECONDS = 0.25  # the most finished work that a kill can cost


class Stored(NamedTuple):
    ks: bytes  # JSON
    seconds: float
    outcome: bytes  # JSON


def _checksum(key: bytes, ks: bytes, outcome: bytes) -> int:
    return zlib.crc32(outcome, zlib.crc32(key + ks))


class Store:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database, self._committed = database, time.monotonic()

    def put(self, task: Task, seconds: float, outcome: bytes) -> None:
        ks = json.dumps(task.ks)
        checksum = _checksum(task.key.encode(), ks.encode(), outcome)
        row = task.key, ks, seconds, outcome, checksum
        self._database.execute("INSERT OR REPLACE INTO outcomes VALUES (?, ?, ?, ?, ?)", row)

    def forget(self, tasks: Iterable[Task]) -> None:
        self._database.executemany("DELETE FROM outcomes WHERE key = ?", ([t.key] for t in tasks))

    def forget_under(self, digest: str) -> None:
        self._database.execute("DELETE FROM outcomes WHERE key GLOB ?", [digest + "/*"])

    def commit(self) -> None:
        self._database.commit()
        self._committed = time.monotonic()

    def commit_if_due(self) -> None:
        if time.monotonic() - self._committed >= _COMMIT_SECONDS:
            self.commit()

    def under(self, digest: str) -> dict[str, list[Stored]]:
        """The records of one setting, by task key, oldest first. Damaged ones are left out."""
        found = defaultdict(list)
        query = "SELECT * FROM outcomes WHERE key GLOB ? ORDER BY rowid"
        rows = self._database.execute(query, [digest + "/*"])
        for key, ks, seconds, outcome, checksum in rows:
            if _checksum(key, ks, outcome) == checksum:
                found[key.decode()].append(Stored(ks, seconds, outcome))
        return found


def _connect(path: Path | None, writing: bool) -> sqlite3.Connection:
    name = str(path.resolve()) if path else ":memory:"
    if path and not has_locks(path.parent):
        # A writer holds the folder's lease. A reader must not undo what that writer has begun.
        name = path.resolve().as_uri() + ("?nolock=1" if writing else "?immutable=1")
    database = sqlite3.connect(name, timeout=30, uri=True)
    database.text_factory = bytes
    return database


@contextmanager
def open_store(path: Path | None, writing: bool = True) -> Iterator[Store]:
    """The store at `path`, or one in memory. However the block ends, what was put is kept."""
    try:
        with closing(_connect(path, writing)) as database:
            (version,) = database.execute("PRAGMA user_version").fetchone()
            if version > STORE_FORMAT:
                raise InputError(
                    f"{path}: the store has format version {version}, and this knnlab reads up to "
                    f"{STORE_FORMAT}. Upgrade knnlab, or choose another --out."
                )
            if not version:
                database.executescript(_SCHEMA)
            try:
                yield Store(database)
            finally:
                database.commit()
    except sqlite3.Error as error:
        name = getattr(error, "sqlite_errorname", "")
        advice = "Tasks stored so far are safe. The disk may be full. Mend that"
        if name.startswith("SQLITE_BUSY"):
            advice = "Close the program that has it open"
        elif name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")):
            advice = "The file is damaged, and the results beside it are not. Delete it"
        raise KnnlabError(
            f"{path}: cannot store results: {error}. {advice} and run the same command again."
        ) from error
