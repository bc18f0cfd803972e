"""One writer at a time in a folder. The system holds the lock, so a killed one blocks no one."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from wheel_release import activity

_LOCK_NAME = ".wheel-release.lock"


@contextmanager
def sole_writer(folder: Path) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / _LOCK_NAME
    lock = FileLock(path, fallback_to_soft=False)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        activity.say(f"Waiting for another job that is writing to {folder}")
        lock.acquire()
    try:
        yield
    finally:
        # The folder may be a web site. A waiter notices that the file has gone and makes another.
        with suppress(OSError):  # Windows refuses, and there the release removes it
            path.unlink()
        lock.release()
