# ruff: noqa: E501 - a table reads best with one case a line
"""For every rule, input that fires it: the finding, what its message names, and how to make it."""

import random
import tarfile
import zipfile
from dataclasses import dataclass
from functools import partial

from tests.support import binaries as b
from tests.support.dists import flip_byte, make_sdist, make_wheel, metadata_text

LINUX, MAC = "cp311-cp311-manylinux_2_28_x86_64", "cp311-cp311-macosx_10_9_"
EXT, MAC_EXT = "demo/ext.cpython-311-x86_64-linux-gnu.so", "demo/ext.cpython-311-darwin.so"
OLD_EXT = "demo/ext.cpython-310-x86_64-linux-gnu.so"
INIT = {"demo/__init__.py": "VALUE = 1\n"}


@dataclass
class Case:
    finding: str
    names: str
    make: object
    arguments: tuple = ()
    severity: str = "error"
    also: tuple = ()  # other findings that the same input rightly gets
    needs_linux: bool = False


def wheel(*arguments, **options):
    return lambda folder: make_wheel(folder, *arguments, **options)


def sdist(*arguments, **options):
    return lambda folder: make_sdist(folder, *arguments, **options)


def tagged(tag, files, **options):
    """`files` may be a function, so that nothing is compiled until the test runs."""
    return lambda folder: make_wheel(
        folder, tag=tag, files=INIT | (files() if callable(files) else files), **options
    )


def header(*lines):
    return wheel(headers=lines)


def holding(files, **options):
    return wheel(files=INIT | files, **options)


def entry_points(text, **options):
    return wheel(dist_info={"entry_points.txt": text}, **options)


def record(old, new, **options):
    return wheel(edit_record=lambda text: text.replace(old, new), **options)


def together(*makers):
    return lambda folder: [make(folder) for make in makers]


def altered(make, change):
    return lambda folder: change(make(folder))


def with_bytes(change):
    return altered(wheel(), lambda path: path.write_bytes(change(path.read_bytes())))


def rezipped(make=None, **changes):
    def change(path):
        with zipfile.ZipFile(path) as archive:
            entries = [(entry, archive.read(entry)) for entry in archive.infolist()]
        with zipfile.ZipFile(path, "w") as archive:
            for entry, content in entries:
                for attribute, value in changes.items():
                    setattr(entry, attribute, value)
                archive.writestr(entry, content)

    return altered(make or wheel(), change)


def tar_entry(name, kind=tarfile.REGTYPE, target="", **pax_headers):
    entry = tarfile.TarInfo(name)
    entry.type, entry.linkname, entry.pax_headers = kind, target, pax_headers
    return sdist(extra=[entry])


def earlier(make):
    """Into the folder that `COMPARE` names."""
    return lambda folder: make(folder.parent / "old")


warns = partial(Case, severity="warning")
compiled = partial(Case, needs_linux=True)
COMPARE = ("--compare-to", "old")
NOISE = {"demo/noise": random.Random(0).randbytes(50_000)}

# fmt: off
CASES = [
    Case("filename-invalid", "Rename it to demo-1.2.0+cpu", wheel(file_name="demo-1.2.0%2Bcpu-py3-none-any.whl")),
    Case("filename-invalid", "NAME-VERSION.tar.gz", sdist(file_name="demo.tar.gz")),
    Case("zip-damaged", "truncated", with_bytes(lambda data: data[:-40])),
    Case("zip-damaged", "not where", with_bytes(lambda data: b"#!/bin/sh\n" + data)),
    Case("zip-damaged", "spell it differently", altered(wheel(files={"é": ""}), lambda path: path.write_bytes(path.read_bytes().replace(b"\x14\0\0\x08", b"\x14\0\0\0", 1)))),
    Case("zip-damaged", "split archive", with_bytes(lambda data: data[:-22] + b"PK\x06\x07" + b"\x02" * 16 + data[-22:])),
    Case("zip-compression", "deflate", rezipped(compress_type=zipfile.ZIP_BZIP2)),
    Case("member-damaged", "demo/__init__.py has CRC", altered(wheel(stored=INIT), lambda path: flip_byte(path, b"VALUE"))),
    Case("member-damaged", "demo/ has CRC", altered(holding({"demo/": "FOLDER"}, stored=["demo/"]), lambda path: flip_byte(path, b"FOLDER"))),
    Case("zip-stray-bytes", "16 bytes after", with_bytes(lambda data: data + bytes(16))),
    Case("zip-headers-disagree", "demo/__init__.py", with_bytes(lambda data: data[:14] + b"0000" + data[18:])),
    Case("zip-duplicate-member", "demo/__init__.py", wheel(unrecorded=INIT.items())),
    Case("zip-unsafe-path", "../up.py, /abs.py, C:/drive.py", holding({"../up.py": "", "/abs.py": "", "C:/drive.py": ""})),
    Case("zip-path-collision", "demo/A.py and demo/a.py", holding({"demo/A.py": "", "demo/a.py": ""})),
    warns("zip-path-collision", "ignores case", tagged(LINUX, {"demo/A.py": "", "demo/a.py": ""})),
    warns("zip-path-collision", "as one file: demo/a.py", holding({"demo/a.py": "", "demo-1.2.0.data/purelib/demo/a.py": ""})),
    Case("zip-path-collision", "a file and a folder: demo/a", holding({"demo/a": "", "demo/a.py": "", "demo/a/b": ""})),
    Case("pypi-zip-data-descriptor", "data descriptors", wheel(descriptors=True)),
    Case("pypi-zip-structure", "comments", rezipped(comment=b"hello")),
    Case("pypi-zip-structure", "extra fields", rezipped(extra=b"\x99\x99\0\0\x01")),
    Case("pypi-zip-structure", "control characters", holding({"demo/a\tb": ""})),
    Case("pypi-compression-ratio", "demo/zeros", tagged("py3-none-any", lambda: {"demo/zeros": bytes(65 << 20)})),
    Case("dist-info-count", "other-1.dist-info", holding({"other-1.dist-info/METADATA": ""})),
    Case("dist-info-incomplete", "WHEEL is missing", wheel(dist_info={"WHEEL": None})),
    Case("dist-info-incomplete", "METADATA is missing", wheel(dist_info={"METADATA": None})),
    Case("limit-exceeded", "5,000 digits", header(f"Requires-Dist: a=={'9' * 5000}")),
    Case("limit-exceeded", "metadata fields", sdist(headers=[f"Field-{n}: x" for n in range(1001)])),
    Case("limit-exceeded", "4,096 bytes", holding({"a/" * 2048 + "b": ""})),
    Case("limit-exceeded", "rows in RECORD", wheel(dist_info={"RECORD": b"\n" * 2_000_001})),
    Case("limit-exceeded", "16.0 MiB", lambda folder: make_wheel(folder, description="x" * (16 << 20))),

    Case("record-missing", "RECORD is missing", wheel(dist_info={"RECORD": None})),
    Case("record-own-row-missing", "demo-1.2.0.dist-info/RECORD", record("demo-1.2.0.dist-info/RECORD,,\n", "")),
    Case("record-own-row-missing", "demo-1.2.0+cpu.dist-info", record(".dist-info/RECORD", "+cpu.dist-info/RECORD"), also=("record-absent-member",)),
    Case("record-unlisted-member", "demo_extra/__init__.py, demo/.hidden", wheel(unrecorded=[("demo_extra/__init__.py", ""), ("demo/.hidden", "")])),
    Case("record-absent-member", "demo/gone.py", wheel(edit_record=lambda text: f"demo/gone.py,sha256=AA,1\n{text}")),
    Case("record-malformed", "row 2 has 4 fields", record('"', "", files=INIT | {"demo/a,b.txt": ""}), also=("record-unlisted-member",)),
    Case("record-backslashes", "1 path with backslashes", record("demo/", "demo\\")),
    Case("record-hash-mismatch", "demo/__init__.py", record("__init__.py,sha256=", "__init__.py,sha256=A")),
    Case("record-hash-mismatch", "demo/__init__.py", record(",10\n", ",11\n")),
    Case("record-hash-missing", "demo/__init__.py", record("__init__.py,sha256=", "__init__.py,md5=")),
    Case("pypi-record-blank-row", "row 5", wheel(edit_record=lambda text: f"{text}\n")),

    Case("dist-info-name-mismatch", "demo-1.2.0+cpu.dist-info", wheel(stem="demo-1.2.0+cpu")),
    Case("pypi-dist-info-spelling", "Demo-1.2.0.dist-info", wheel(stem="Demo-1.2.0")),
    Case("data-folder-invalid", "demo-1.2.0+cpu.data", holding({"demo-1.2.0+cpu.data/scripts/tool": ""})),
    Case("data-folder-invalid", "demo-1.2.0.data/bin/tool", holding({"demo-1.2.0.data/bin/tool": ""})),
    Case("wheel-file-invalid", "'2.0'", wheel(dist_info={"WHEEL": "Wheel-Version: 2.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"})),
    Case("wheel-tag-mismatch", "linux_x86_64", wheel(tag=LINUX, wheel_tag="cp311-cp311-linux_x86_64")),
    Case("wheel-tag-mismatch", "build tag '1'", wheel(file_name="demo-1.2.0-1-py3-none-any.whl")),
    Case("platform-tag-uninstallable", "macosx_13_0_arm64", wheel(tag="py3-none-macosx_12_3_arm64"), also=("pypi-platform-tag",)),
    Case("platform-tag-uninstallable", "macosx_11_0_arm64", wheel(tag="py3-none-macosx_10_9_arm64")),
    Case("abi-tag-uninstallable", "cp312-cp311-win32", wheel(tag="cp312-cp311-win32")),
    Case("abi-tag-uninstallable", "python3-none-any", wheel(tag="python3-none-any")),
    Case("abi-tag-uninstallable", "cp311-cp311-any", wheel(tag="cp311-cp311-any")),
    Case("pypi-license-file-missing", "licenses/LICENSE", header("License-File: LICENSE")),

    Case("wheel-empty", "metapackage", wheel(files={})),
    warns("wheel-empty", "metapackage", wheel(files={}, headers=["Requires-Dist: pytest; extra == 'test'"])),
    Case("required-files-missing", "matches 99 files, and at least 100", holding({f"demo/cubins/sm90/{n}.cubin": "" for n in range(99)}), ("--require", "demo/cubins/**/*.cubin:100")),
    Case("required-files-missing", "matches 1 file,", holding({"demo-1.2.0.data/purelib/demo/a.cubin": ""}), ("--require", "**/*.cubin:2")),
    Case("entry-points-invalid", "name = value", entry_points("[console_scripts]\ntool: demo\n")),
    Case("entry-points-invalid", "names no function", entry_points("[console_scripts]\ntool = demo\n")),
    Case("entry-points-invalid", "line 2", entry_points(f"[console_scripts]\ntool{' ' * 5000}= demo:main\n")),
    Case("pypi-script-name", "'my tool'", entry_points("[console_scripts]\nmy tool = demo:main\n")),
    Case("entry-point-module-missing", "demo.cli", entry_points("[console_scripts]\ntool = demo.cli:main\n", headers=["Requires-Dist: click"])),
    compiled("program-not-executable", "demo/bin/tool", tagged(LINUX, lambda: {"demo/bin/tool": b.glibc("2.17", program=True)})),
    Case("program-not-executable", "demo/tool", tagged(f"{MAC}x86_64", {"demo/tool": b.macho(file_type=2)})),
    Case("program-not-executable", "demo/tool", rezipped(tagged(f"{MAC}x86_64", {"demo/tool": b.macho(file_type=2)}), external_attr=0o755 << 16)),
    warns("stray-tests", "tests/", holding({"tests/test_a.py": ""})),
    warns("stray-bytecode", "a.cpython-311.pyc", holding({"demo/__pycache__/a.cpython-311.pyc": ""})),
    warns("pypi-obfuscated-code", "pyarmor_runtime_000000", holding({"pyarmor_runtime_000000/__init__.py": ""})),

    Case("binary-wrong-architecture", f"{EXT} (ELF aarch64)", tagged(LINUX, {EXT: b.elf_header(183)})),
    Case("binary-wrong-architecture", "Mach-O arm64", tagged(f"{MAC}x86_64", {MAC_EXT: b.macho("arm64", (11, 0))})),
    Case("binary-wrong-architecture", "PE x86", tagged("cp311-cp311-win_amd64", {"demo/ext.pyd": b.pe(0x14C)})),
    Case("binary-wrong-architecture", "Mach-O x86_64", tagged(LINUX, {"demo/libx.dylib": b.macho()})),
    compiled("binary-wrong-architecture", "demo.libs/libx.so", tagged(LINUX, lambda: {EXT: b.elf(needs=(("libx.so", None),)), "demo.libs/libx.so": b.elf_header(183)})),
    Case("binary-wrong-architecture", "EXT_SUFFIX", tagged("cp311-cp311-manylinux_2_28_aarch64", {EXT: b.elf_header(183)})),
    Case("binary-wrong-architecture", "EXT_SUFFIX", tagged("cp311-cp311-win_arm64", {"demo/ext.cp311-win_amd64.pyd": b.pe(0xAA64)})),
    Case("binary-wrong-architecture", "promises amd64", tagged("cp311-cp311-linux_amd64", {EXT: b.elf_header(62)}), ("--target", "private")),
    Case("binary-missing-slice", "promises arm64", tagged(f"{MAC}universal2", {MAC_EXT: b.macho()})),
    Case("binary-missing-slice", "libx.dylib", tagged(f"{MAC}universal2", {MAC_EXT: b.fat(b.macho(), b.macho("arm64", (11, 0))), "demo/libx.dylib": b.macho()})),
    compiled("binary-wrong-libc", "musl", tagged(LINUX, lambda: {EXT: b.elf(needs=(("libc.musl-x86_64.so.1", None),))})),
    compiled("binary-wrong-libc", "glibc", tagged("cp311-cp311-musllinux_1_2_x86_64", lambda: {EXT: b.glibc("2.17")})),
    compiled("binary-needs-newer-glibc", "manylinux_2_34_x86_64", tagged(LINUX, lambda: {"demo/libx.so.1": b.glibc("2.34")})),
    compiled("binary-needs-newer-glibc", "demo/tool needs 2.34", tagged(LINUX, lambda: {"demo/tool": b.glibc("2.34", program=True)}, executable=["demo/tool"])),
    compiled("binary-needs-newer-system-library", "GLIBCXX_3.4.29", tagged(LINUX, lambda: {EXT: b.elf(needs=(("libstdc++.so.6", "GLIBCXX_3.4.29"),))})),
    Case("binary-needs-newer-macos", "macosx_10_12_x86_64", tagged(f"{MAC}x86_64", {MAC_EXT: b.macho(minimum=(10, 12), legacy=True)})),
    Case("binary-needs-newer-macos", "macosx_13_0_arm64", tagged("cp311-cp311-macosx_12_0_arm64", {MAC_EXT: b.macho("arm64", (12, 3))})),
    Case("binary-in-any-wheel", EXT, holding({EXT: b.elf_header(62)})),
    compiled("binary-in-any-wheel", "demo/plain.so", tagged("py3-none-any", lambda: {"demo/plain.so": b.elf(source="void PyInit_plain(void) {}")})),
    warns("binary-in-any-wheel", "demo/libx.so", holding({"demo/libx.so": b.elf_header(62)})),
    warns("binary-in-any-wheel", "demo/fast.pyd", holding({"demo/fast.pyd": b.pe(), "demo/attach.dylib": b.macho()})),
    Case("extension-wrong-python", OLD_EXT, tagged(LINUX, {OLD_EXT: b.elf_header(62)})),
    Case("extension-wrong-python", "cp313t", tagged("cp313-cp313t-win_amd64", {"demo/ext.cp313-win_amd64.pyd": b.pe()})),
    warns("extension-wrong-python", "Left over", tagged(LINUX, {OLD_EXT: b.elf_header(62), EXT: b.elf_header(62)})),
    Case("extension-not-abi3", EXT, tagged("cp311-abi3-manylinux_2_28_x86_64", {EXT: b.elf_header(62)})),

    Case("sdist-damaged", "not a whole", altered(sdist(), lambda path: path.write_bytes(path.read_bytes()[:-6]))),
    Case("sdist-damaged", "negative size", tar_entry("demo-1.2.0/loop", size="-1536")),
    Case("sdist-pkg-info-missing", "PKG-INFO", sdist(files={"PKG-INFO": None})),
    Case("sdist-top-folder", "demo-1.2.0, stray", tar_entry("stray")),
    Case("sdist-unsafe-member", "demo-1.2.0/../../up", tar_entry("demo-1.2.0/../../up")),
    Case("sdist-unsafe-member", "demo-1.2.0/link", tar_entry("demo-1.2.0/link", tarfile.SYMTYPE, "../../etc")),
    Case("sdist-unsafe-member", "demo-1.2.0/pipe", tar_entry("demo-1.2.0/pipe", tarfile.FIFOTYPE)),
    Case("pypi-local-version", "Build it without one", sdist(version="1.2.0+cpu")),
    Case("file-too-large", "Leave out", sdist(), ("--max-size", "10")),
    Case("sdist-license-file-missing", "LICENSE", sdist(headers=["License-File: LICENSE"])),
    Case("pypi-sdist-structure", "sparse", tar_entry("demo-1.2.0/holes", tarfile.GNUTYPE_SPARSE)),

    Case("metadata-invalid", "numpy >=", header("Requires-Dist: numpy >=")),
    Case("metadata-invalid", "colour", header("Colour: blue")),
    Case("metadata-name-mismatch", "other", wheel(dist_info={"METADATA": metadata_text("other", "1.2.0")})),
    Case("metadata-version-mismatch", "1.2.0+cpu", wheel(dist_info={"METADATA": metadata_text("demo", "1.2.0+cpu")})),
    Case("requires-python-excludes-wheel", ">=3.12", wheel(tag=LINUX, headers=["Requires-Python: >=3.12"])),
    warns("description-missing", "readme", wheel(description="")),
    warns("description-type-missing", "reStructuredText", wheel(dist_info={"METADATA": "Metadata-Version: 2.1\nName: demo\nVersion: 1.2.0\n\nText\n"})),
    Case("description-unrenderable", "line 1", wheel(headers=["Description-Content-Type: text/x-rst"], description="`open\n")),

    Case("pypi-metadata-version", "2.0", wheel(dist_info={"METADATA": "Metadata-Version: 2.0\nName: demo\nVersion: 1.2.0\n"}), also=("metadata-invalid", "description-missing", "description-type-missing")),
    Case("pypi-summary-too-long", "513", header(f"Summary: {'x' * 513}")),
    Case("pypi-direct-dependency", "lib @ https", header("Requires-Dist: lib @ https://example.org/lib.zip ; extra == 'x'")),
    Case("pypi-classifier", "Made :: Up", header("Classifier: Made :: Up")),
    Case("pypi-classifier", "Ukrainian", header("Classifier: Natural Language :: Ukranian")),
    Case("pypi-classifier", "keep the project off PyPI", header("Classifier: Private :: Do Not Upload")),
    Case("pypi-url", "32 characters", header(f"Project-URL: {'x' * 33}, https://example.org")),
    Case("pypi-url", "'example.org'", header("Home-page: example.org")),
    Case("pypi-email", "me@nowhere", header("Author-email: Me <me@nowhere>")),
    Case("pypi-email", "too deeply", header(f"Author-email: {'(' * 5000}me@example.org")),
    Case("pypi-email", "too long", header(f"Author-email: {'a' * 300}@example.org")),
    Case("pypi-license-conflict", "License-Expression", header("License: MIT", "License-Expression: MIT")),
    Case("pypi-local-version", "--strip-local", wheel(version="1.2.0+cpu")),
    Case("pypi-platform-tag", "linux_aarch64", wheel(tag="cp311-cp311-linux_aarch64")),
    Case("pypi-filename", "demo-1.2.0-py3-none-any.whl", wheel("Demo")),
    Case("pypi-filename", "my_demo-1.2.0.tar.gz", sdist("my-demo", file_name="my-demo-1.2.0.tar.gz")),
    Case("file-too-large", "--shrink", holding(NOISE), ("--max-size", "40KiB")),

    Case("version-mismatch", "1.2.1.dev0+gabc1234", wheel(version="1.2.1.dev0+gabc1234"), ("--version", "1.2.0"), also=("pypi-local-version",)),
    Case("set-mixed-versions", "1.2.0 and 1.1.0", together(wheel(), sdist(version="1.1.0"))),
    Case("set-requirements-differ", "numpy", together(wheel(tag=LINUX, headers=["Requires-Dist: numpy"]), sdist())),
    Case("set-requires-python-differs", ">=3.9", together(wheel(tag=LINUX), header("Requires-Python: >=3.9"))),
    Case("set-sibling-pin", "demo-kernels==1.1.0", together(header("Requires-Dist: Demo_Kernels==1.1.0"), wheel("demo-kernels"))),
    warns("set-sibling-pin", "k<1", together(header("Requires-Dist: k<1; python_version < '3.9'", "Requires-Dist: k==1.2.0; python_version >= '3.9'"), wheel("k"))),
    Case("set-duplicate-file", "one file", together(wheel(), wheel(version="1.2"))),
    warns("set-overlapping-tags", "py3-none-any", together(wheel(), wheel(tag="py2.py3-none-any"))),
    Case("expected-file-missing", "*-win_amd64.whl", together(wheel(tag=LINUX), wheel(tag="cp311-cp311-win32"), sdist()), ("--expect", "*{-manylinux*,-win32.whl,-win_amd64.whl,.tar.gz}")),
    Case("required-project-missing", "kernals", wheel(), ("--require", "kernals=**/*.cubin")),

    warns("compare-nothing-earlier", "its first", together(wheel(), earlier(wheel("other"))), COMPARE),
    warns("compare-version-not-newer", "1.3.0", together(wheel(), earlier(wheel(version="1.3.0"))), COMPARE),
    warns("compare-platform-dropped", "win32, the sdist", together(wheel(tag=LINUX), earlier(together(wheel(version="1.1", tag="cp311-cp311-win32"), sdist(version="1.1")))), COMPARE),
    warns("compare-platform-dropped", "manylinux_2_17", together(wheel(tag=LINUX), earlier(wheel(version="1.1", tag="cp311-cp311-manylinux2014_x86_64"))), COMPARE),
    warns("compare-python-dropped", "cp39", together(wheel(tag=LINUX), earlier(wheel(version="1.1", tag=LINUX.replace("311", "39")))), COMPARE),
    warns("compare-package-gone", "extra", together(wheel(), earlier(holding({"extra/__init__.py": ""}, version="1.1"))), COMPARE),
    warns("compare-files-gone", "had 14", together(wheel(), earlier(holding({f"demo/{n}": "" for n in range(10)}, version="1.1"))), COMPARE),
    warns("compare-size-changed", "KiB", together(wheel(), earlier(holding(NOISE, version="1.1"))), COMPARE),
    warns("compare-requirements-changed", "has numpy", together(header("Requires-Dist: numpy"), earlier(wheel(version="1.1"))), COMPARE),
]

# Look-alikes that must get no finding at all: what they are, how to make them, and arguments.
SOUND = {
    "a wheel and its sdist": (together(wheel(), sdist()), "--version", "1.2"),
    "CRLF, and folder entries": (holding({"demo/": ""}, line_end="\r\n"),),
    "a quoted comma, and spaces": (holding({"demo/a,b.txt": "", "demo/é ü.txt": ""}),),
    "a signature": (wheel(unrecorded=[("demo-1.2.0.dist-info/RECORD.jws", "")]),),
    "vendored metadata": (holding({"demo/_vendor/six-1.dist-info/RECORD": "gone.py,,\n"}),),
    "tests and libraries of its own": (holding({"demo/tests/a.py": "", "demo.libs/notes": ""}),),
    "a metapackage": (wheel(files={}, headers=["Requires-Dist: numpy"]),),
    "launchers and kernels": (holding({"demo/cli.exe": b.pe(dll=False), "demo/_k.so": b.elf_header(190)}),),
    "a Java class": (holding({"demo/A.class": b"\xca\xfe\xba\xbe\0\0\0\x34" + bytes(99)}),),
    "universal2": (tagged(f"{MAC}universal2", {MAC_EXT: b.fat(b.macho(), b.macho("arm64", (11, 0)))}),),
    "an iOS library": (tagged(f"{MAC}x86_64", {MAC_EXT: b.macho(), "demo/ios.dylib": b.macho(minimum=(13, 0), platform=2)}),),
    "a 32-bit launcher": (tagged("cp311-cp311-win_amd64", {"demo/ext.pyd": b.pe(), "demo/t32.exe": b.pe(0x14C, dll=False)}),),
    "abi3 below Requires-Python": (tagged("cp37-abi3-manylinux_2_28_x86_64", {"demo/ext.abi3.so": b.elf_header(62)}, headers=["Requires-Python: >=3.9.2"]),),
    "a patch release in Requires-Python": (wheel(tag=LINUX, headers=["Requires-Python: >=3.11.4,<3.12"]),),
    "an alias in WHEEL": (wheel(tag="py3-none-manylinux_2_17_x86_64", wheel_tag="py3-none-manylinux2014_x86_64"),),
    "a licence from an old setuptools": (header("Metadata-Version: 2.1", "License-File: LICENSE"),),
    "a licence": (wheel(headers=["License-File: docs/LICENSE"], dist_info={"licenses/docs/LICENSE": ""}),),
    "authors": (header("Author-email: Lee, Sam <sam@example.org>, kim@example.org"),),
    "a script from a dependency": (entry_points("[console_scripts]\nt = other.cli:main\n", headers=["Requires-Dist: other"]),),
    "a script under .data": (entry_points("[console_scripts]\nt = demo.cli:main [x]\n", files={"demo-1.2.0.data/purelib/demo/cli.py": ""}),),
    "an entry point that names a folder": (entry_points("[schemas]\ns = demo.schemas\n", files=INIT | {"demo/schemas/v1/a.json": ""}),),
    "required files under .data": (wheel(files={"demo-1.2.0.data/purelib/demo/a.cubin": ""}), "--require", "demo/*.cubin"),
    "a link inside an sdist": (tar_entry("demo-1.2.0/docs/README", tarfile.SYMTYPE, "../PKG-INFO"),),
    "dynamic requirements": (together(header("Requires-Dist: numpy"), sdist(headers=["Dynamic: requires-dist"])),),
    "requirements spelled two ways": (together(header("Requires-Dist: Num_Py (>=1,<3)"), sdist(headers=["Requires-Dist: num-py<3,>=1"])),),
    "a requirement for one project": (together(wheel(), wheel("demo-kernels", files={"k/a.cubin": ""})), "--require", "demo-kernels=**/*.cubin"),
    "variants": (together(wheel(version="1.2.0+cpu"), wheel(version="1.2.0+cu128", headers=["Requires-Dist: cudnn"])), "--target", "private", "--version", "1.2.0"),
    "an arm64 tag that universal2 makes up for": (wheel(tag="py3-none-macosx_10_9_arm64.macosx_10_9_universal2"),),
    "a machine that we cannot judge": (tagged("py3-none-linux_mips64", {"demo/libx.so": b.elf_header(8), "demo/liby.so": b.elf_header(62)}), "--target", "private"),
    "universal2 split in two": (together(wheel(tag="py3-none-macosx_10_9_x86_64"), wheel(tag="py3-none-macosx_11_0_arm64"), earlier(wheel(version="1.1", tag="py3-none-macosx_10_9_universal2"))), *COMPARE),
    "a variant's pin that follows its version": (together(wheel(version="1.2+cpu", headers=["Requires-Dist: k==1.2", "Requires-Dist: n==1.2"]), earlier(wheel(version="1.1+cpu", headers=["Requires-Dist: k==1.1", "Requires-Dist: n==1.2"]))), "--target", "private", *COMPARE),
    "variants beside their last release": (together(wheel(version="1.2+a"), wheel(version="1.2+b"), earlier(wheel(version="1.1"))), "--target", "private", "--compare-to", "."),
    "a broken last release": (together(wheel(), earlier(wheel(version="1.1", dist_info={"METADATA": None}))), *COMPARE),
    "a wider release": (together(wheel(tag="cp39-abi3-macosx_10_9_universal2", headers=["Requires-Dist: k==1.2.0"]), earlier(wheel(version="1.1", tag="cp311-cp311-macosx_11_0_arm64", headers=["Requires-Dist: k==1.1"]))), *COMPARE),
}
# fmt: on
