"""Mach-O, thin and fat."""

import struct
from dataclasses import replace

from wheel_release.wheels.binaries.model import (
    Binary,
    Format,
    MalformedError,
    Role,
    contains,
    unpack_at,
)
from wheel_release.wheels.member_reader import MemberReader

# Byte order and header size.
_THIN = {
    b"\xce\xfa\xed\xfe": ("<", 28),
    b"\xcf\xfa\xed\xfe": ("<", 32),
    b"\xfe\xed\xfa\xce": (">", 28),
    b"\xfe\xed\xfa\xcf": (">", 32),
}
# The layout of a slice's entry, keeping its offset.
_FAT = {b"\xca\xfe\xba\xbe": ">8xI8x", b"\xca\xfe\xba\xbf": ">8xQ16x"}
MAGICS = (*_THIN, *_FAT)

_CPUS = {7: "i386", 18: "ppc", 0x01000007: "x86_64", 0x0100000C: "arm64", 0x01000012: "ppc64"}
_ROLES = {2: Role.PROGRAM, 6: Role.LIBRARY, 8: Role.LIBRARY}
_MOST_SLICES = 20  # a Java class has the same magic, then a version of 45 or more
_MOST_COMMAND_BYTES = 1 << 20
_LC_SYMTAB, _LC_LOAD_DYLIB, _LC_RPATH = 0x2, 0xC, 0x8000001C
_LC_VERSION_MIN_MACOSX, _LC_BUILD_VERSION = 0x24, 0x32
_LC_VERSION_MIN_ELSEWHERE = (0x25, 0x2F, 0x30)  # iOS, tvOS, watchOS
_PLATFORM_MACOS = 1


def read(reader: MemberReader, entry_point: bytes | None) -> Binary:
    entry = _FAT.get(reader.read_at(0, 4))
    if entry is None:
        return _read_slice(reader, 0, entry_point)
    (count,) = unpack_at(reader, ">I", 4)
    if not 0 < count <= _MOST_SLICES:
        raise MalformedError
    size = struct.calcsize(entry)
    offsets = sorted(unpack_at(reader, entry, 8 + index * size)[0] for index in range(count))
    slices = [_read_slice(reader, offset, entry_point) for offset in offsets]
    slices = [part for part in slices if part.role is not Role.DATA] or slices
    return replace(
        slices[0],
        architectures=tuple(sorted({part.architectures[0] for part in slices})),
        minimum_macos={cpu: v for part in slices for cpu, v in part.minimum_macos.items()},
    )


def _read_slice(reader: MemberReader, start: int, entry_point: bytes | None) -> Binary:
    if (shape := _THIN.get(reader.read_at(start, 4))) is None:
        raise MalformedError
    order, header_size = shape
    cpu, file_type, command_bytes = unpack_at(reader, f"{order}4xI4xI4xI", start)
    commands = reader.read_at(start + header_size, min(command_bytes, _MOST_COMMAND_BYTES))
    architecture = _CPUS.get(cpu, f"cpu-{cpu:#x}")
    texts: dict[int, list[str]] = {_LC_LOAD_DYLIB: [], _LC_RPATH: []}
    minimum, for_another_system, symbol_names = None, False, (0, 0)
    position = 0
    while position < len(commands):
        kind, size = struct.unpack_from(f"{order}II", commands, position)
        if size < 8:
            raise MalformedError
        command = commands[position : position + size]
        position += size
        if kind in texts:
            (offset,) = struct.unpack_from(f"{order}8xI", command)
            texts[kind].append(command[offset:].partition(b"\0")[0].decode(errors="replace"))
        elif kind == _LC_SYMTAB:
            symbol_names = struct.unpack_from(f"{order}16xII", command)
        elif kind == _LC_VERSION_MIN_MACOSX:
            (minimum,) = struct.unpack_from(f"{order}8xI", command)
        elif kind == _LC_BUILD_VERSION:
            platform, version = struct.unpack_from(f"{order}8xII", command)
            minimum = version if platform == _PLATFORM_MACOS else minimum
            for_another_system |= platform != _PLATFORM_MACOS
        elif kind in _LC_VERSION_MIN_ELSEWHERE:
            for_another_system = True
    role = _ROLES.get(file_type, Role.DATA)
    if role is Role.DATA or (for_another_system and minimum is None):
        return Binary(Format.MACH_O, Role.DATA, (architecture,))
    if entry_point and contains(reader, start + symbol_names[0], symbol_names[1], entry_point):
        role = Role.EXTENSION
    return Binary(
        Format.MACH_O,
        role,
        (architecture,),
        needed=tuple(texts[_LC_LOAD_DYLIB]),
        rpath=tuple(texts[_LC_RPATH]),
        minimum_macos={architecture: (minimum >> 16, minimum >> 8 & 0xFF)} if minimum else {},
    )
