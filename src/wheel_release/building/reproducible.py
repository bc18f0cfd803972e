"""Takes the clock, the umask, the user and the order of files out of what a back end built."""

import gzip
import os
import posixpath
import shutil
import tarfile
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path, PurePosixPath

from wheel_release.core import activity, phrases
from wheel_release.core.findings import Finding, ReleaseError, UsageError
from wheel_release.project.git import Checkout
from wheel_release.system import locks
from wheel_release.wheels.editing import rewrite
from wheel_release.wheels.editing.plan import Plan
from wheel_release.wheels.sdist import open_sdist
from wheel_release.wheels.wheel import Wheel

_TIME_WITHOUT_GIT = 946684800  # 2000-01-01

IsStale = Callable[[PurePosixPath], bool]


def source_date(package_dir: Path) -> int:
    if text := os.environ.get("SOURCE_DATE_EPOCH", "").strip():
        if not (text.isascii() and text.isdigit() and int(text[:11]) < 1 << 32):
            message = f"SOURCE_DATE_EPOCH is {text!r}. Set it to seconds since 1970, or unset it."
            raise UsageError("input-invalid", message)
        return int(text)
    checkout = Checkout.around(package_dir)
    return (checkout and checkout.commit_time()) or _TIME_WITHOUT_GIT


@contextmanager
def work_folder(package_dir: Path) -> Iterator[Path]:
    """The same path for each build of a commit, since compilers write paths into binaries."""
    key = str(package_dir.resolve())
    if (checkout := Checkout.around(package_dir)) and (commit := checkout.commit_of("HEAD")):
        key = f"{commit}/{package_dir.resolve().relative_to(checkout.root).as_posix()}"
    user = os.getuid() if hasattr(os, "getuid") else ""
    name = f"wheel-release-{sha256(os.fsencode(f'{user}/{key}')).hexdigest()[:12]}"
    folder = Path(tempfile.gettempdir(), name)
    with locks.held(folder.with_suffix(".lock"), waiting_for="another build of this project"):
        try:
            shutil.rmtree(folder, ignore_errors=True)  # after a run that was killed
            folder.mkdir(mode=0o700)
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)


def normalise_wheel(built: Path, target: Path, timestamp: int, is_stale: IsStale) -> list[Finding]:
    wheel = Wheel(built)
    stale = [name for name in wheel.files if is_stale(PurePosixPath(name))]
    _say_left_out(built, stale)
    plan = Plan(wheel, wheel.name, removed=set(stale), timestamp=timestamp)
    rewrite.write(plan, rewrite.verify(wheel), target)
    return plan.findings


def normalise_sdist(built: Path, target: Path, timestamp: int, is_stale: IsStale) -> None:
    # Members are read out of order, which is slow through gzip.
    with tempfile.TemporaryFile(dir=built.parent) as plain:
        with gzip.open(built) as compressed:
            shutil.copyfileobj(compressed, plain)
        plain.seek(0)
        with (
            tarfile.open(fileobj=plain, mode="r:") as source,
            target.open("wb") as file,
            gzip.GzipFile("", "wb", 6, file, mtime=timestamp) as stream,
            tarfile.open(fileobj=stream, mode="w", format=tarfile.PAX_FORMAT) as output,
        ):
            stale = []
            for member in sorted(source, key=lambda member: member.name.split("/")):
                if is_stale(PurePosixPath(member.name.partition("/")[2])):
                    stale.append(member.name)
                else:
                    _add_plainly(source, member, output, timestamp)
    _say_left_out(built, stale)


def _say_left_out(built: Path, stale: list[str]) -> None:
    if stale:
        activity.say(f"Left out of {built.name}, as old output: {phrases.some(stale, 5)}")


def _add_plainly(
    source: tarfile.TarFile, member: tarfile.TarInfo, output: tarfile.TarFile, timestamp: int
) -> None:
    entry = tarfile.TarInfo(member.name)
    entry.mtime = timestamp
    entry.mode = 0o755 if member.isdir() or member.mode & 0o100 else 0o644
    if member.isfile() or member.islnk():
        entry.size = source.getmember(member.linkname).size if member.islnk() else member.size
        output.addfile(entry, source.extractfile(member))
    else:
        entry.type, entry.linkname = member.type, member.linkname
        output.addfile(entry)


def unpack_sdist(sdist: Path, folder: Path) -> Path:
    """Returns its top folder."""
    with open_sdist(sdist) as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)  # from Python 3.11.4
        for member in archive.getmembers():
            _require_link_inside(sdist, member)
            # With the commit's time, cargo would take an edited file for one it has compiled.
            member.mtime = int(time.time())
        archive.extractall(folder)
    return next(folder.iterdir())


def _require_link_inside(sdist: Path, member: tarfile.TarInfo) -> None:
    top = member.name.partition("/")[0]
    target = posixpath.normpath(posixpath.join(posixpath.dirname(member.name), member.linkname))
    if member.issym() and target.partition("/")[0] != top:
        message = (
            f"{member.name} is a link to {member.linkname}, which is outside the sdist, so no one "
            "can build from it. Copy the file in or leave it out, or pass --only wheel."
        )
        raise ReleaseError("build-failed", message, sdist.name)
