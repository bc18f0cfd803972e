"""Native binaries: ELF from a real compiler; Mach-O, PE and foreign ELF as bare headers."""

import struct
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path
from platform import machine

import pytest

from tests.testbed.tools import require_tool

CPU_TYPES = {"x86_64": 0x01000007, "arm64": 0x0100000C}
needs_linux = pytest.mark.skipif(
    sys.platform != "linux" or machine() != "x86_64",
    reason="compiles x86_64 ELF",
)


@cache
def elf(*, needs=(), source="", flags=(), program=False):
    """`needs` is (library, symbol version or None)s, each linked from a stand-in of that name."""
    gcc = require_tool("gcc")
    with tempfile.TemporaryDirectory() as scratch:

        def compile_c(text, output, *options):
            command = [gcc, "-fPIC", "-nostdlib", "-o", output, "-xc", "-", "-xnone", *options]
            subprocess.run(command, input=text, text=True, cwd=scratch, check=True)

        calls, libraries = "", []
        for number, (library, version) in enumerate(needs):
            options = ["-shared", f"-Wl,-soname,{library}"]
            if version:
                Path(scratch, "map").write_text(f"{version} {{ global: f{number}; }};")
                options.append("-Wl,--version-script=map")
            compile_c(f"void f{number}(void) {{}}", f"{number}.so", *options)
            calls += f"void f{number}(void); f{number}();"
            libraries.append(f"./{number}.so")
        text = f"{source}\nvoid _start(void) {{ {calls} }}"
        compile_c(text, "out", "-pie" if program else "-shared", *libraries, *flags)
        return Path(scratch, "out").read_bytes()


def glibc(version, **options):
    return elf(needs=(("libc.so.6", f"GLIBC_{version}"),), **options)


def elf_header(cpu):
    """183 is aarch64, 190 a CUDA kernel."""
    identity = b"\x7fELF\x02\x01\x01".ljust(16, b"\0")
    return identity + struct.pack("<HHIQQQIHHHHHH", 3, cpu, 1, 0, 0, 0, 0, 64, 56, 0, 0, 0, 0)


def macho(cpu="x86_64", minimum=(10, 9), *, platform=1, file_type=8, legacy=False):
    """Platform 2 is iOS. File type 2 is a program, 6 a library, 8 a bundle."""
    version = minimum[0] << 16 | minimum[1] << 8
    command = struct.pack("<6I", 0x32, 24, platform, version, version, 0)
    if legacy:
        command = struct.pack("<4I", 0x24, 16, version, version)
    header = struct.pack("<8I", 0xFEEDFACF, CPU_TYPES[cpu], 0, file_type, 1, len(command), 0, 0)
    return header + command


def fat(*slices):
    table, body = struct.pack(">II", 0xCAFEBABE, len(slices)), b""
    for part in slices:
        (cpu,) = struct.unpack_from("<I", part, 4)
        table += struct.pack(">5I", cpu, 0, 4096 + len(body), len(part), 12)
        body += part.ljust(4096, b"\0")
    return table.ljust(4096, b"\0") + body


def pe(cpu=0x8664, *, dll=True):
    """0x14C is x86."""
    header = struct.pack("<4sH14xHH", b"PE\0\0", cpu, 0, 0x2002 if dll else 0x2)
    return b"MZ".ljust(0x3C, b"\0") + struct.pack("<I", 0x40) + header
