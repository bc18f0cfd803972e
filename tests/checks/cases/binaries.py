"""Cases for `checks/rules/binaries.py`."""

from tests.checks.makers import (
    EXT,
    LINUX,
    MAC,
    MAC_EXT,
    OLD_EXT,
    Case,
    compiled,
    holding,
    tagged,
    warns,
)
from tests.support import binaries as b

# fmt: off
CASES = [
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
]

SOUND = {
    "a quoted comma, and spaces": (holding({"demo/a,b.txt": "", "demo/é ü.txt": ""}),),
    "launchers and kernels": (holding({"demo/cli.exe": b.pe(dll=False), "demo/_k.so": b.elf_header(190)}),),
    "universal2": (tagged(f"{MAC}universal2", {MAC_EXT: b.fat(b.macho(), b.macho("arm64", (11, 0)))}),),
    "an iOS library": (tagged(f"{MAC}x86_64", {MAC_EXT: b.macho(), "demo/ios.dylib": b.macho(minimum=(13, 0), platform=2)}),),
    "a 32-bit launcher": (tagged("cp311-cp311-win_amd64", {"demo/ext.pyd": b.pe(), "demo/t32.exe": b.pe(0x14C, dll=False)}),),
    "abi3 below Requires-Python": (tagged("cp37-abi3-manylinux_2_28_x86_64", {"demo/ext.abi3.so": b.elf_header(62)}, headers=["Requires-Python: >=3.9.2"]),),
    "a machine that we cannot judge": (tagged("py3-none-linux_mips64", {"demo/libx.so": b.elf_header(8), "demo/liby.so": b.elf_header(62)}), "--target", "private"),
}
# fmt: on
