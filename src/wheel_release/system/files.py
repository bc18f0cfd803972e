"""Finding the distributions that a user names, and writing files whole or not at all."""

import glob
import hashlib
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from wheel_release.core import activity, phrases
from wheel_release.core.findings import UsageError
from wheel_release.system.globs import expand_braces

WHEEL_SUFFIX = ".whl"
SDIST_SUFFIX = ".tar.gz"
DISTRIBUTION_SUFFIXES = (WHEEL_SUFFIX, SDIST_SUFFIX)
PARTIAL_FILES = ".wheel-release-*.partial"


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
        if not named.name.endswith(DISTRIBUTION_SUFFIXES):
            message = "This is not a wheel (.whl) or an sdist (.tar.gz). Name only those."
            raise UsageError("not-a-distribution", message, pattern)
        return [named]
    if pattern and named.exists():
        matches = [named]
    else:
        matches = [
            Path(match)
            for alternative in expand_braces(pattern)
            for match in sorted(glob.glob(alternative, recursive=True))  # noqa: PTH207
        ]
    if not matches:
        message = f"No file or folder matches this, seen from {Path.cwd()}. Check the path."
        raise UsageError("file-not-found", message, pattern)
    entries = [entry for m in matches for entry in (sorted(m.iterdir()) if m.is_dir() else [m])]
    files = [entry for entry in entries if not entry.is_dir() and not entry.name.startswith(".")]
    wanted = [file for file in files if file.name.endswith(DISTRIBUTION_SUFFIXES)]
    if not wanted:
        nested = any(entry.is_dir() for entry in entries)
        remedy = f"For sub-folders, write {pattern}/**." if nested else "Build some first."
        raise UsageError("no-distributions", f"No wheel or sdist is here. {remedy}", pattern)
    if others := [file.name for file in files if not file.name.endswith(DISTRIBUTION_SUFFIXES)]:
        activity.say(f"Left out, as neither wheel nor sdist: {phrases.some(others)}")
    return wanted


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def scratch_beside(path: Path) -> Iterator[Path]:
    """A hidden folder. Named first, since Ctrl-C inside `mkdtemp` would leave it behind."""
    folder = path.with_name(f".wheel-release-{os.urandom(8).hex()}")
    try:
        folder.mkdir()
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def atomic_path(destination: Path) -> Iterator[Path]:
    """A hidden path to write to, which becomes `destination` if the block ends well."""
    destination.parent.mkdir(parents=True, exist_ok=True)
    partial = destination.with_name(PARTIAL_FILES.replace("*", os.urandom(8).hex()))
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
