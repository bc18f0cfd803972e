"""Reads the headers of native binaries inside a zip, on any host.

pyelftools and macholib seek all over a file, and each seek back in a deflate stream costs time.
These readers take only what a loader takes, nearly in file order.
"""

import re
import struct
from collections.abc import Callable
from dataclasses import replace

from wheel_release.wheels.binaries import elf, macho, pe
from wheel_release.wheels.binaries.model import Binary, Format, MalformedError, Role
from wheel_release.wheels.member_reader import MemberReader

__all__ = ["EXTENSION_NAME", "MAGICS", "Binary", "Format", "Role", "read_binary"]

EXTENSION_NAME = re.compile(
    r"(?:^|/)(?P<module>[^./-]+)"
    r"(?:\.(?P<abi>abi3[^./]*|(?:cpython-|cp|pypy|graalpy)\d[^./]*))?\.(?P<suffix>so|pyd)$"
)
_READERS: dict[bytes, Callable[[MemberReader, bytes | None], Binary]] = {
    magic: module.read for module in (elf, macho, pe) for magic in module.MAGICS
}
MAGICS = tuple(_READERS)
_SMALLEST_BINARY = 28


def read_binary(path: str, reader: MemberReader) -> Binary | None:
    """None for a member that is not a binary."""
    start = reader.read_at(0, 4) if reader.size >= _SMALLEST_BINARY else b""
    read = _READERS.get(start) or _READERS.get(start[:2])
    if read is None:
        return None
    name = EXTENSION_NAME.search(path)
    named_as_extension = bool(
        name and (name["abi"] or name["suffix"] == "pyd" or name["module"][0] == "_")
    )
    # A plain `.so` may be a library for ctypes. Only its entry point tells.
    ambiguous = name and not named_as_extension and not name["module"].startswith("lib")
    try:
        binary = read(reader, f"PyInit_{name['module']}".encode() if name and ambiguous else None)
    except (MalformedError, struct.error):
        return None
    if name and named_as_extension and binary.role is not Role.DATA:
        # A module that calls only Python links no libc, but only musl's Python finds this name.
        named_libc = "musl" if "-linux-musl" in (name["abi"] or "") else ""
        return replace(binary, role=Role.EXTENSION, libc=binary.libc or named_libc)
    return binary
