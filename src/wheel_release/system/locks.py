"""One process at a time. The system holds the lock, so a killed process blocks no one."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from wheel_release.core import activity


@contextmanager
def held(path: Path, *, waiting_for: str) -> Iterator[None]:
    lock = FileLock(path, fallback_to_soft=False)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        activity.say(f"Waiting for {waiting_for}")
        lock.acquire()
    try:
        yield
    finally:
        # The folder may be a web site. A waiter notices that the file has gone and makes another.
        with suppress(OSError):  # Windows refuses, and there the release removes it
            path.unlink()
        lock.release()
