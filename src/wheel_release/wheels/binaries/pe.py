"""PE: Windows programs and DLLs."""

from wheel_release.wheels.binaries.model import Binary, Format, MalformedError, Role, unpack_at
from wheel_release.wheels.member_reader import MemberReader

MAGICS = (b"MZ",)

_MACHINES = {0x14C: "x86", 0x200: "ia64", 0x8664: "amd64", 0xAA64: "arm64"}
_IS_DLL = 0x2000
_PE32_PLUS = 0x20B
_CLR_DIRECTORY = 14


def read(reader: MemberReader, _entry_point: bytes | None) -> Binary:
    (header,) = unpack_at(reader, "<I", 0x3C)
    signature, machine, optional_size, traits = unpack_at(reader, "<4sH14xHH", header)
    if signature != b"PE\0\0":
        raise MalformedError
    architecture = _MACHINES.get(machine)
    if architecture is None or _is_dotnet(reader.read_at(header + 24, optional_size)):
        return Binary(Format.PE, Role.DATA, (architecture or f"machine-{machine:#x}",))
    return Binary(Format.PE, Role.LIBRARY if traits & _IS_DLL else Role.PROGRAM, (architecture,))


def _is_dotnet(optional_header: bytes) -> bool:
    """A .NET assembly says x86, and runs anywhere."""
    is_wide = int.from_bytes(optional_header[:2], "little") == _PE32_PLUS
    entry = (112 if is_wide else 96) + 8 * _CLR_DIRECTORY
    return any(optional_header[entry : entry + 8])
