"""What is known of a native binary, whatever its format."""

import struct
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from wheel_release.wheels.member_reader import CHUNK_BYTES, MemberReader

OsVersion = tuple[int, ...]


class Format(StrEnum):
    ELF = "ELF"
    MACH_O = "Mach-O"
    PE = "PE"


class Role(StrEnum):
    EXTENSION = "extension"
    LIBRARY = "library"
    PROGRAM = "program"
    DATA = "data"  # GPU kernels, object files, code for another system: the host never loads it


@dataclass(frozen=True)
class Binary:
    format: Format
    role: Role
    architectures: tuple[str, ...]  # spelled as in that system's platform tags
    needed: tuple[str, ...] = ()
    soname: str = ""
    rpath: tuple[str, ...] = ()
    rpath_is_forced: bool = False  # DT_RPATH, not DT_RUNPATH
    libc: str = ""  # "glibc" or "musl"
    symbol_versions: dict[str, tuple[str, ...]] = field(default_factory=dict)  # by library
    minimum_macos: dict[str, OsVersion] = field(default_factory=dict)  # by architecture

    @property
    def glibc(self) -> OsVersion | None:
        """The newest glibc whose symbols it needs."""
        needs = [
            (2, 36) if version == "GLIBC_ABI_DT_RELR" else parse_version(version[len("GLIBC_") :])
            for versions in self.symbol_versions.values()
            for version in versions
            if version.startswith("GLIBC_")
        ]
        return max(filter(None, needs), default=None)


class MalformedError(Exception):
    """The member starts like a binary, but is not one that a loader would take."""


def parse_version(text: str) -> OsVersion | None:
    parts = text.split(".")
    numeric = all(part.isascii() and part.isdigit() and len(part) < 10 for part in parts)
    return tuple(map(int, parts)) if numeric else None


def dotted(version: OsVersion) -> str:
    return ".".join(map(str, version))


def unpack_at(reader: MemberReader, layout: str, offset: int) -> tuple[Any, ...]:
    return struct.unpack(layout, reader.read_at(offset, struct.calcsize(layout)))


def contains(reader: MemberReader, offset: int, size: int, needle: bytes) -> bool:
    end = min(offset + size, reader.size)
    carried = b""
    for start in range(offset, end, CHUNK_BYTES):
        piece = carried + reader.read_at(start, min(CHUNK_BYTES, end - start))
        if needle in piece:
            return True
        carried = piece[-len(needle) :]
    return False
