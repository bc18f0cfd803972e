"""One writer at a time in a folder.

The system holds the lock for the process, so a killed writer blocks no one. The folder may be
a web site, so the lock's file is removed afterwards where the system allows it.
"""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import BinaryIO

from wheel_release import activity

_LOCK_NAME = ".wheel-release.lock"
_SECONDS_BETWEEN_TRIES = 0.1

if sys.platform == "win32":
    import msvcrt

    def _try_lock(file: BinaryIO, path: Path) -> bool:
        try:
            msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
        except PermissionError:
            return False
        return True

    def _unlock(file: BinaryIO, path: Path) -> None:
        msvcrt.locking(file.fileno(), msvcrt.LK_UNLCK, 1)

else:
    import fcntl

    def _try_lock(file: BinaryIO, path: Path) -> bool:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            # The last holder may have removed this file since it was opened.
            return os.path.samestat(os.fstat(file.fileno()), path.stat())
        except (BlockingIOError, FileNotFoundError):
            return False

    def _unlock(file: BinaryIO, path: Path) -> None:
        path.unlink(missing_ok=True)


@contextmanager
def sole_writer(folder: Path) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / _LOCK_NAME
    for attempt in count():
        with path.open("ab") as file:
            if _try_lock(file, path):
                try:
                    yield
                finally:
                    _unlock(file, path)
                return
        if attempt == 0:
            activity.say(f"Waiting for another job that is writing to {folder}")
        time.sleep(_SECONDS_BETWEEN_TRIES)
