"""Keeping a second run out of a folder, also where the filesystem has no locks."""

import logging
import sys
from pathlib import Path

from filelock import BaseFileLock, FileLock, SoftFileLease, Timeout

_LEASE_SECONDS = 30


def has_locks(folder: Path) -> bool:
    """Whether files in `folder` can be locked. On many clusters' shared disks they cannot."""
    probe = folder / ".gitignore"
    if sys.platform == "win32" or not probe.exists():
        return True
    import fcntl

    # Not the store itself, as closing a file drops every lock that this process has on it.
    with probe.open("rb") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            fcntl.lockf(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except OSError:
            return False
    return True


def acquired(folder: Path) -> BaseFileLock:
    """The lock of a result folder's private `folder`, once no other run holds it."""
    waiting = f"Another run is using {folder.parent}. Waiting for it to end."
    lock: BaseFileLock = FileLock(folder / "lock")
    if not has_locks(folder):
        lock = SoftFileLease(folder / "lease", lease_duration=_LEASE_SECONDS)
        waiting += f" If it was killed, that takes {_LEASE_SECONDS} s."
    try:
        lock.acquire(timeout=0)
    except Timeout:
        logging.getLogger("knnlab").warning(waiting)
        lock.acquire()
    return lock
