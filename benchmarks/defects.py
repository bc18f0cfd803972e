"""Defective wheels that are on PyPI, and which tools name the defect."""

import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from benchmarks.measuring import OURS, peers, print_table
from benchmarks.wheels import LARGE_TORCH
from tests.support.downloads import real_wheel

LINUX = "manylinux_2_28_x86_64"


@dataclass(frozen=True)
class Defect:
    wheel: tuple[str, str, str]  # requirement, Python and platform, as pip takes them
    summary: str
    sign: str  # a pattern for output that names the defect, in any tool's words
    siblings: tuple[str, ...] = ()

    @property
    def paths(self) -> list[Path]:
        requirement, *tags = self.wheel
        return [real_wheel(each, *tags) for each in (requirement, *self.siblings)]


_NEWER_GLIBC = r"needs-newer-glibc|constrains\s+the\s+platform\s+tag"
DEFECTS = [
    Defect(
        ("tokenizers==0.13.3", "3.10", "macosx_10_11_x86_64"),
        "WHEEL disagrees with the name",
        r"wheel-tag-mismatch|WHEEL\b",
    ),
    Defect(
        ("tokenizers==0.8.0", "3.7", "macosx_10_11_x86_64"),
        "needs a newer macOS",
        r"needs-newer-macos|minimum\s+target",
    ),
    Defect(
        ("torchvision==0.14.0", "3.9", "manylinux1_x86_64"), "needs a newer glibc", _NEWER_GLIBC
    ),
    Defect(LARGE_TORCH, "needs a newer glibc", _NEWER_GLIBC),
    Defect(("wasmtime==51.0.0", "3.12", "manylinux1_x86_64"), "needs a newer glibc", _NEWER_GLIBC),
    Defect(("torchvision==0.12.0", "3.10", "win_amd64"), "RECORD is wrong", r"RECORD"),
    Defect(
        ("qcs-sdk-python==0.21.13", "3.10", LINUX),
        "the extension's CRC is wrong",
        r"member-damaged|Bad CRC",
    ),
    Defect(("deepmerge==1.0.0", "3.11", "any"), "holds only `.dist-info`", r"wheel-empty|W00[78]"),
    Defect(
        ("ctranslate2==4.5.0", "3.11", "manylinux2014_x86_64"),
        "wants an executable stack",
        r"executable.stack",
    ),
    Defect(("meshpy==2025.1.1", "3.12", "win_amd64"), "lacks a DLL", r"libstdc\+\+-6\.dll"),
    Defect(
        ("apple-foundation-models==0.1.3", "3.11", "macosx_10_9_universal2"),
        "one slice lacks a library",
        r"needs @rpath/libfoundation_models|libfoundation_models\.dylib not found",
    ),
    Defect(("cbcbox==2.935", "3.12", "macosx_15_0_arm64"), "a signature is wrong", r"signature"),
    Defect(
        ("nvidia-cutlass-dsl==4.5.1", "3.12", LINUX),
        "siblings overwrite each other",
        r"set-files-collide",
        siblings=("nvidia-cutlass-dsl-libs-base==4.5.1", "nvidia-cutlass-dsl-libs-cu13==4.5.1"),
    ),
]
# Each peer's command, and what a file's name has if the peer is for that wheel.
PEERS = {
    "twine": (["twine", "check"], ""),
    "check-wheel-contents": (["check-wheel-contents"], ""),
    "pydistcheck": (["pydistcheck"], ""),
    "auditwheel": (["auditwheel", "show"], "linux"),
    "delocate": (["delocate-listdeps", "--all"], "macosx"),
    "delvewheel": (["delvewheel", "show"], "-win"),
    "abi3audit": (["abi3audit", "--verbose"], "-abi3-"),
}


def _outcome(command: list[str | Path], defect: Defect) -> str:
    done = subprocess.run(command, capture_output=True, text=True)
    output = done.stdout + done.stderr
    if "otool" in output:
        return "needs macOS"
    if "Traceback" in output:
        return "a traceback"
    return "✓" if re.search(defect.sign, output) else "no"


def _row(defect: Defect) -> list[str]:
    paths = defect.paths
    row = [defect.wheel[0].replace("==", " "), defect.summary]
    row.append(_outcome([*OURS, "check-dist", "--target=private", *paths], defect))
    for (program, *arguments), is_for in PEERS.values():
        suitable = [path for path in paths if is_for in path.name]
        given = suitable[:1] if is_for else suitable
        row.append(_outcome([peers() / program, *arguments, *given], defect) if given else "")
    return row


def main() -> None:
    print_table(("Wheel", "Defect", "`check-dist`", *PEERS), map(_row, DEFECTS))
