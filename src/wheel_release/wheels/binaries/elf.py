"""ELF, read through its program headers as the dynamic loader does."""

import struct
from collections import defaultdict
from typing import NamedTuple

from wheel_release.wheels.binaries.model import (
    Binary,
    Format,
    MalformedError,
    Role,
    contains,
    unpack_at,
)
from wheel_release.wheels.member_reader import MemberReader

MAGICS = (b"\x7fELF",)

# By e_machine, word size and byte order.
_HOSTS = {
    (3, 32, "<"): "i686",
    (21, 64, ">"): "ppc64",
    (21, 64, "<"): "ppc64le",
    (22, 64, ">"): "s390x",
    (40, 32, "<"): "armv7l",
    (62, 64, "<"): "x86_64",
    (183, 64, "<"): "aarch64",
    (243, 64, "<"): "riscv64",
    (258, 64, "<"): "loongarch64",
}
HOST_ARCHITECTURES = frozenset(_HOSTS.values())
_DEVICES = {164: "hexagon", 190: "cuda", 205: "intel-gpu", 224: "amdgpu", 247: "bpf"}
_LINUX_ABIS = (0, 3)
_ET_EXEC, _ET_DYN = 2, 3
_PT_LOAD, _PT_DYNAMIC, _PT_INTERP = 1, 2, 3
_DT_NULL, _DT_NEEDED, _DT_STRTAB, _DT_STRSZ, _DT_SONAME, _DT_RPATH = 0, 1, 5, 10, 14, 15
_DT_RUNPATH, _DT_FLAGS_1, _DT_VERNEED = 29, 0x6FFFFFFB, 0x6FFFFFFE
_DF_1_PIE = 0x08000000
_MOST_ENTRIES = 4096
_LONGEST_TEXT = 1 << 16
_LONGEST_NAME = 1024


class _Segment(NamedTuple):
    kind: int
    offset: int
    address: int
    size: int


def read(reader: MemberReader, entry_point: bytes | None) -> Binary:
    word_size, byte_order, _, system_abi = unpack_at(reader, "4B", 4)
    if word_size not in (1, 2) or byte_order not in (1, 2):
        raise MalformedError
    bits, order = 32 * word_size, "<" if byte_order == 1 else ">"
    kind, machine = unpack_at(reader, f"{order}HH", 16)
    host = _HOSTS.get((machine, bits, order))
    if not host or kind not in (_ET_EXEC, _ET_DYN) or system_abi not in _LINUX_ABIS:
        return Binary(Format.ELF, Role.DATA, (host or _DEVICES.get(machine, f"machine-{machine}"),))
    return _Image(reader, bits, order).describe(host, kind, entry_point)


class _Image:
    def __init__(self, reader: MemberReader, bits: int, order: str) -> None:
        self._reader, self._bits, self._order = reader, bits, order
        self._segments = self._read_segments()

    def describe(self, architecture: str, kind: int, entry_point: bytes | None) -> Binary:
        interpreter = b"".join(
            self._reader.read_at(segment.offset, min(segment.size, _LONGEST_NAME))
            for segment in [s for s in self._segments if s.kind == _PT_INTERP][:1]
        )
        dynamic = self._read_dynamic()
        version_needs = self._read_version_needs(dynamic[_DT_VERNEED])
        table = self._file_offset(dynamic[_DT_STRTAB][0]) if dynamic[_DT_STRTAB] else 0
        paths = (dynamic[_DT_RUNPATH] or dynamic[_DT_RPATH])[:1]
        names = {*dynamic[_DT_NEEDED], *dynamic[_DT_SONAME], *(i for p in version_needs for i in p)}
        text = {
            index: self._text(table + index, _LONGEST_TEXT if index in paths else _LONGEST_NAME)
            for index in sorted({*names, *paths})
        }
        versions: dict[str, tuple[str, ...]] = {}
        for library, version in version_needs:
            versions[text[library]] = (*versions.get(text[library], ()), text[version])
        needed = tuple(text[index] for index in dynamic[_DT_NEEDED])
        is_pie = any(flags & _DF_1_PIE for flags in dynamic[_DT_FLAGS_1])
        if entry_point and contains(self._reader, table, sum(dynamic[_DT_STRSZ]), entry_point):
            role = Role.EXTENSION
        elif kind == _ET_EXEC or is_pie or (interpreter and not dynamic[_DT_SONAME]):
            role = Role.PROGRAM
        else:
            role = Role.LIBRARY
        return Binary(
            Format.ELF,
            role,
            (architecture,),
            needed=needed,
            soname=text[dynamic[_DT_SONAME][0]] if dynamic[_DT_SONAME] else "",
            rpath=tuple(text[paths[0]].split(":")) if paths and text[paths[0]] else (),
            rpath_is_forced=bool(dynamic[_DT_RPATH]) and not dynamic[_DT_RUNPATH],
            libc=_libc(needed, interpreter, versions),
            symbol_versions=versions,
        )

    def _read_segments(self) -> list[_Segment]:
        header, entry = (
            ("32xQ14xHH", "I4xQQ8xQ16x") if self._bits == 64 else ("28xI10xHH", "III4xI12x")
        )
        offset, entry_size, count = unpack_at(self._reader, self._order + header, 0)
        layout = struct.Struct(self._order + entry)
        if count and (entry_size != layout.size or count > _MOST_ENTRIES):
            raise MalformedError
        table = self._reader.read_at(offset, count * entry_size)
        return [_Segment(*fields) for fields in layout.iter_unpack(table)]

    def _read_dynamic(self) -> defaultdict[int, list[int]]:
        layout = struct.Struct(self._order + ("qQ" if self._bits == 64 else "iI"))
        entries: defaultdict[int, list[int]] = defaultdict(list)
        if segment := next((s for s in self._segments if s.kind == _PT_DYNAMIC), None):
            size = min(segment.size // layout.size, _MOST_ENTRIES) * layout.size
            for tag, value in layout.iter_unpack(self._reader.read_at(segment.offset, size)):
                if tag == _DT_NULL:
                    break
                entries[tag].append(value)
        return entries

    def _read_version_needs(self, addresses: list[int]) -> list[tuple[int, int]]:
        """Pairs of library and symbol version, as places in the string table."""
        if not addresses:
            return []
        table = self._reader.read_at(self._file_offset(addresses[0]), 16 * _MOST_ENTRIES)
        needs, position, step = [], 0, 1
        while step:
            count, library, first, step = struct.unpack_from(
                f"{self._order}2xHIII", table, position
            )
            entry = position + first
            for _ in range(count):
                version, following = struct.unpack_from(f"{self._order}8xII", table, entry)
                needs.append((library, version))
                entry += following
            if len(needs) > _MOST_ENTRIES:
                raise MalformedError
            position += step
        return needs

    def _file_offset(self, address: int) -> int:
        for segment in self._segments:
            if segment.kind == _PT_LOAD and 0 <= address - segment.address < segment.size:
                return address - segment.address + segment.offset
        raise MalformedError

    def _text(self, offset: int, longest: int) -> str:
        return self._reader.read_at(offset, longest).partition(b"\0")[0].decode(errors="replace")


def _libc(needed: tuple[str, ...], interpreter: bytes, versions: dict[str, tuple[str, ...]]) -> str:
    if b"ld-musl" in interpreter or any(n.startswith(("libc.musl", "ld-musl")) for n in needed):
        return "musl"
    if "libc.so" in needed:
        return "musl"
    has_glibc_symbols = any(v.startswith("GLIBC_") for vs in versions.values() for v in vs)
    return "glibc" if "libc.so.6" in needed or has_glibc_symbols else ""
