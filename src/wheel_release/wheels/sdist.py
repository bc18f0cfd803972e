"""An sdist on disk, read in one streaming pass."""

import gzip
import tarfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from wheel_release.core.findings import ReleaseError
from wheel_release.system.parallel import stop_if_abandoned
from wheel_release.wheels import limits
from wheel_release.wheels.metadata_limits import within_limits


class _BoundedGzip(gzip.GzipFile):
    """tarfile reads an extended header whole, at whatever size the archive claims."""

    def read(self, size: int | None = -1) -> bytes:
        if size is None or not 0 <= size <= limits.METADATA.most:
            raise tarfile.ReadError("a header claims an impossible size")
        return super().read(size)


@contextmanager
def open_sdist(path: Path) -> Iterator[tarfile.TarFile]:
    try:
        with _BoundedGzip(path) as stream:
            with tarfile.open(fileobj=stream, mode="r:", encoding="utf-8") as archive:
                yield archive
            unpacked = stream.tell()
            while chunk := stream.read(1 << 20):  # gzip's CRC comes after tar's end
                limits.UNPACKED.enforce(unpacked := unpacked + len(chunk), path)
    except (
        tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError, ValueError, RecursionError,
    ) as cause:  # fmt: skip
        message = f"This is not a whole .tar.gz file ({cause}). Build or download it again."
        raise ReleaseError("sdist-damaged", message, path) from cause


class Sdist:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.members: list[tarfile.TarInfo] = []
        self.unpacked_size = 0
        self._pkg_info: bytes | None = None
        with open_sdist(path) as archive:
            for member in archive:
                stop_if_abandoned()
                if member.size < 0:  # tarfile would go back, and round for ever
                    raise tarfile.ReadError(f"{member.name} has a negative size")
                self.members.append(member)
                self.unpacked_size += member.size
                limits.MEMBERS.enforce(len(self.members), path)
                limits.UNPACKED.enforce(self.unpacked_size, path)
                is_pkg_info = member.name.removeprefix("./").partition("/")[2] == "PKG-INFO"
                if is_pkg_info and member.isfile() and (content := archive.extractfile(member)):
                    limits.METADATA.enforce(member.size, path)
                    self._pkg_info = content.read(member.size)

    @property
    def metadata(self) -> bytes:
        if self._pkg_info is None:
            message = "Its top folder has no PKG-INFO. Build the sdist with build-dist."
            raise ReleaseError("sdist-pkg-info-missing", message, self.path)
        return within_limits(self._pkg_info, self.path)
