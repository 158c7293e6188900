"""Finished tasks in SQLite. Only --fresh deletes any, so editing a config loses no work."""

import json
import logging
import sqlite3
import time
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from knnlab.errors import InputError, KnnlabError, counted
from knnlab.runner.locks import has_locks
from knnlab.runner.plan import Task

FORMAT = 1
_SCHEMA = f"""
BEGIN;
CREATE TABLE IF NOT EXISTS outcomes (
    key TEXT, ks TEXT, seconds REAL, outcome BLOB, checksum INTEGER, PRIMARY KEY (key, ks)
);
PRAGMA user_version = {FORMAT};
COMMIT;
"""
_INSERT = "INSERT OR REPLACE INTO outcomes VALUES (?, ?, ?, ?, ?)"
_COMMIT_SECONDS = 0.25  # the most finished work that a kill can cost
log = logging.getLogger("knnlab")


class Stored(NamedTuple):
    ks: bytes  # JSON
    seconds: float
    outcome: bytes  # JSON


def _checksum(key: bytes, ks: bytes, outcome: bytes) -> int:
    return zlib.crc32(outcome, zlib.crc32(key + ks))


def _is_sound(row: tuple) -> bool:
    if len(row) != 5:
        return False
    key, ks, seconds, outcome, checksum = row
    typed = all(isinstance(part, bytes) for part in (key, ks, outcome)) and isinstance(
        seconds, float
    )
    return typed and _checksum(key, ks, outcome) == checksum


class Store:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database, self._committed = database, time.monotonic()

    def put(self, task: Task, seconds: float, outcome: bytes) -> None:
        ks = json.dumps(task.ks)
        checksum = _checksum(task.key.encode(), ks.encode(), outcome)
        self._database.execute(_INSERT, (task.key, ks, seconds, outcome, checksum))

    def forget(self, tasks: Iterable[Task]) -> None:
        self._database.executemany("DELETE FROM outcomes WHERE key = ?", ([t.key] for t in tasks))

    def commit(self) -> None:
        self._database.commit()
        self._committed = time.monotonic()

    def commit_if_due(self) -> None:
        if time.monotonic() - self._committed >= _COMMIT_SECONDS:
            self.commit()

    def under(self, digest: str) -> dict[str, list[Stored]]:
        """The sound records of one setting, by task key, oldest first."""
        found, damaged = defaultdict(list), []
        query = "SELECT rowid, * FROM outcomes WHERE key > ? AND key < ? ORDER BY rowid"
        for number, *row in self._database.execute(query, (digest + "/", digest + "0")):
            if _is_sound(tuple(row)):
                found[row[0].decode()].append(Stored(*row[1:4]))
            else:
                damaged.append(number)
        if damaged:
            log.warning(f"Ignoring {counted(len(damaged), 'damaged record')} in the store.")
        return found


def _connect(path: Path | None, writing: bool = True) -> sqlite3.Connection:
    name = str(path.resolve()) if path else ":memory:"
    if path and not has_locks(path.parent):
        # A writer holds the folder's lease. A reader must not undo what that writer has begun.
        name = path.resolve().as_uri() + ("?nolock=1" if writing else "?immutable=1")
    database = sqlite3.connect(name, timeout=30, uri=True)
    database.text_factory = bytes
    return database


def _is_damage(error: sqlite3.Error) -> bool:
    return getattr(error, "sqlite_errorname", "").startswith(
        ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")
    )


def _is_whole(path: Path, writing: bool) -> bool:
    with closing(_connect(path, writing)) as database:
        try:
            version = database.execute("PRAGMA user_version").fetchone()[0]
            if version > FORMAT:
                raise InputError(
                    f"{path}: the store has format version {version}, and this knnlab reads up to "
                    f"{FORMAT}. Upgrade knnlab, or choose another --out."
                )
            if version:
                database.execute("SELECT key, ks, seconds, outcome, checksum FROM outcomes LIMIT 1")
            return database.execute("PRAGMA integrity_check(1)").fetchone()[0] == b"ok"
        except UnicodeDecodeError:  # SQLite's complaint quotes the damaged bytes
            return False
        except sqlite3.Error as error:
            if _is_damage(error):
                return False
            raise


def _sound_rows(path: Path) -> Iterator[tuple]:
    """Step past each row that cannot be read, so that a bad page costs only the rows on it."""
    query, last = "SELECT rowid, * FROM outcomes WHERE rowid > ? ORDER BY rowid", 0
    with closing(_connect(path)) as old:
        old.execute("PRAGMA writable_schema = ON")  # lets SQLite read a file that is cut short
        for _ in range(path.stat().st_size // 50):  # more than the rows that it can hold
            with suppress(sqlite3.DatabaseError, UnicodeDecodeError):
                for number, *row in old.execute(query, (last,)):
                    if _is_sound(tuple(row)):
                        last = max(last, number)
                        yield tuple(row)
                return
            last += 1


def _salvage(path: Path) -> None:
    rebuilt, kept = path.with_suffix(".rebuilt"), 0
    rebuilt.unlink(missing_ok=True)
    with closing(_connect(rebuilt)) as new:
        new.executescript(_SCHEMA)
        for key, ks, *rest in _sound_rows(path):
            new.execute(_INSERT, (key.decode(), ks.decode(), *rest))
            kept += 1
        new.commit()
    aside = path.replace(path.with_suffix(f".damaged-{time.time_ns()}"))
    rebuilt.replace(path)
    log.warning(
        f"{path} was damaged. Kept {counted(kept, 'sound task')}, and the rest will be computed "
        f"again. The damaged file is now {aside.name}."
    )


@contextmanager
def open_store(path: Path | None, repair: bool = True) -> Iterator[Store]:
    """The store at `path`, or one in memory. However the block ends, what was put is kept."""
    try:
        if path and path.exists() and not _is_whole(path, repair):
            if repair:
                _salvage(path)
            else:
                log.warning(f"{path} is damaged. A run will keep what is sound in it.")
                path = None
        with closing(_connect(path, repair)) as database:
            if not database.execute("PRAGMA user_version").fetchone()[0]:
                database.executescript(_SCHEMA)
            try:
                yield Store(database)
            finally:
                database.commit()
    except sqlite3.Error as error:
        name = getattr(error, "sqlite_errorname", "")
        advice = "Mend that"
        if name in ("SQLITE_FULL", "SQLITE_IOERR_WRITE", "SQLITE_IOERR_FSYNC"):
            advice = "The disk or your quota may be full. Free some space"
        elif name.startswith("SQLITE_BUSY"):
            advice = "Close the program that has it open"
        raise KnnlabError(
            f"{path}: cannot store results: {error}. Tasks stored so far are safe. "
            f"{advice} and run the same command again."
        ) from error
