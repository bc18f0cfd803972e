"""Finding the distributions that a user names, and writing files whole or not at all."""

import atexit
import glob
import hashlib
import os
import platform
import re
import shutil
import stat
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from wheel_release.core import activity, phrases
from wheel_release.core.findings import UsageError
from wheel_release.system.globs import expand_braces

WHEEL_SUFFIX = ".whl"
SDIST_SUFFIX = ".tar.gz"
DISTRIBUTION_SUFFIXES = (WHEEL_SUFFIX, SDIST_SUFFIX)
PARTIAL_FILES = ".wheel-release-*.partial"

_partial_files: set[Path] = set()


def is_wheel(path: Path) -> bool:
    return path.name.endswith(WHEEL_SUFFIX)


def find_distributions(patterns: Iterable[str]) -> list[Path]:
    """The wheels and sdists that files, folders and globs name, each once."""
    found: dict[Path, Path] = {}
    for pattern in patterns:
        for path in _expand(pattern):
            found.setdefault(path.resolve(), path)
    return list(found.values())


def _expand(pattern: str) -> list[Path]:
    named = Path(pattern)
    if named.is_file():
        if not _is_distribution(named):
            message = "This is not a wheel (.whl) or an sdist (.tar.gz). Name only those."
            raise UsageError("not-a-distribution", message, pattern)
        return [named]
    entries: list[Path] = []
    for match in _matches(pattern):
        entries += sorted(match.iterdir()) if match.is_dir() else [match]
    files = [entry for entry in entries if not entry.is_dir() and not entry.name.startswith(".")]
    wanted = [file for file in files if _is_distribution(file)]
    if not wanted:
        nested = any(entry.is_dir() for entry in entries)
        remedy = f"For sub-folders, write {pattern}/**." if nested else "Build some first."
        raise UsageError("no-distributions", f"No wheel or sdist is here. {remedy}", pattern)
    for file in wanted:
        _require_plain_file(file)
    others = [file.name for file in files if not _is_distribution(file)]
    if others:
        activity.say(f"Left out, as neither wheel nor sdist: {phrases.some(others)}")
    return wanted


def _is_distribution(path: Path) -> bool:
    return path.name.endswith(DISTRIBUTION_SUFFIXES)


def _matches(pattern: str) -> list[Path]:
    if pattern and Path(pattern).exists():
        return [Path(pattern)]
    matches: list[Path] = []
    for alternative in expand_braces(pattern):
        matches += map(Path, sorted(glob.glob(alternative, recursive=True)))  # noqa: PTH207
    if not matches:
        message = f"No file or folder matches this, seen from {Path.cwd()}. Check the path."
        raise UsageError("file-not-found", message, pattern)
    return matches


def _require_plain_file(path: Path) -> None:
    """Opening a pipe would wait for ever. `stat` itself reports a link that leads nowhere."""
    if not stat.S_ISREG(path.stat().st_mode):
        message = "This is a pipe or a device, not a file. Remove it, or name only files."
        raise UsageError("not-a-distribution", message, path)


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def scratch_beside(path: Path) -> Iterator[Path]:
    """A hidden folder. Named first, since Ctrl-C inside `mkdtemp` would leave it behind."""
    folder = _temporary_in(path.parent)
    try:
        folder.mkdir()
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def atomic_path(destination: Path) -> Iterator[Path]:
    """A hidden path to write to, which becomes `destination` if the block ends well."""
    destination.parent.mkdir(parents=True, exist_ok=True)
    partial = _temporary_in(destination.parent, ".partial")
    _partial_files.add(partial)
    try:
        yield partial
        partial.replace(destination)
    except OSError as cause:
        if cause.filename in (None, str(partial)):
            cause.filename = str(destination)
        raise
    finally:
        if partial.exists():
            partial.unlink()
        _partial_files.discard(partial)


@atexit.register
def _remove_partial_files() -> None:
    """Those of threads that an interrupt left behind, waiting on a stalled server."""
    for partial in list(_partial_files):
        with suppress(OSError):
            partial.unlink()


def _temporary_in(folder: Path, suffix: str = "") -> Path:
    """Its name says which process made it, so that a later run can tell when that was killed."""
    _remove_abandoned(folder.absolute())
    return folder / f"{_this_machine()}{os.getpid():08x}{os.urandom(8).hex()}{suffix}"


def _this_machine() -> str:
    return f".wheel-release-{zlib.crc32(os.fsencode(platform.node())):08x}"


@cache
def _remove_abandoned(folder: Path) -> None:
    """Once for each folder, since one may hold 50,000 files."""
    ours = re.compile(re.escape(_this_machine()) + r"([0-7][0-9a-f]{7})[0-9a-f]{16}(\.partial)?")
    for path in folder.glob(f"{_this_machine()}*"):
        found = ours.fullmatch(path.name)
        if not found or _is_running(int(found[1], 16)):
            continue
        with suppress(OSError):
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink()


def _is_running(pid: int) -> bool:
    import psutil

    return psutil.pid_exists(pid)
