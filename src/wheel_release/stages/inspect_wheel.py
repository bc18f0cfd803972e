from collections import Counter
from dataclasses import dataclass, field
from typing import Annotated, Any

from wheel_release.core import phrases
from wheel_release.core.declarations import Option, Output
from wheel_release.core.findings import Finding, ReleaseError, UsageError
from wheel_release.core.results import Block, Listing, Result, Table
from wheel_release.stages.options import DEFAULT_FILES, Files
from wheel_release.system.files import find_distributions, is_wheel
from wheel_release.system.globs import MemberGlob
from wheel_release.wheels.binaries import Binary, Role
from wheel_release.wheels.binaries.model import dotted
from wheel_release.wheels.scan import scan
from wheel_release.wheels.tree import folded_tree
from wheel_release.wheels.wheel import Wheel

LIBRARIES = ("zlib-ng",)

_LARGEST_SHOWN = 5
_BINARIES_SHOWN = 30


@dataclass(frozen=True, kw_only=True)
class Inputs:
    files: Files = DEFAULT_FILES
    count: Annotated[
        tuple[MemberGlob, ...],
        Option("Count the members that match.", metavar="GLOB", parse=MemberGlob),
    ] = ()


@dataclass(frozen=True)
class Outputs:
    wheels: Annotated[
        tuple[dict[str, Any], ...],
        Output(
            "For each wheel: `file`, `name`, `version`, `tags`, `size`, `unpacked-size`, "
            "`members` (a number) and `binaries`.",
            as_json=True,
        ),
    ] = ()
    counts: Annotated[
        dict[str, int], Output("For each glob, its matches in all wheels.", as_json=True)
    ] = field(default_factory=dict)


def run(inputs: Inputs) -> Result[Outputs]:
    paths = list(filter(is_wheel, find_distributions(inputs.files)))
    if not paths:
        message = "There are only sdists here, and no wheel to inspect. Build one first."
        raise UsageError("no-distributions", message, ", ".join(inputs.files))
    globs = {glob.pattern: glob for glob in inputs.count}
    totals = dict.fromkeys(globs, 0)
    described = []
    blocks: list[Block] = []
    findings: list[Finding] = []
    for path in paths:
        try:
            wheel = Wheel(path)
        except ReleaseError as unreadable:
            findings += unreadable.findings
            continue
        scanned = scan(wheel, hashes=False, binaries=True)
        findings += [
            wheel.damage(member, cause).finding for member, cause in scanned.damage.items()
        ]
        counts = {pattern: len(glob.select(wheel.files)) for pattern, glob in globs.items()}
        totals = {pattern: totals[pattern] + counts[pattern] for pattern in globs}
        described.append(_describe(wheel, scanned.binaries))
        blocks += _blocks(wheel, scanned.binaries, counts)
    counted = [f"{number:,} × {pattern}" for pattern, number in totals.items()]  # noqa: RUF001
    headline = ", ".join([phrases.count(len(described), "wheel"), *counted])
    return Result(Outputs(tuple(described), totals), headline, findings, blocks)


def _describe(wheel: Wheel, binaries: dict[str, Binary]) -> dict[str, Any]:
    return {
        "file": wheel.path,
        "name": wheel.name.project,
        "version": str(wheel.name.version),
        "tags": sorted(map(str, wheel.name.tags)),
        "size": wheel.path.stat().st_size,
        "unpacked-size": wheel.unpacked_size,
        "members": len(wheel.members),
        "binaries": [
            {
                "path": path,
                "format": binary.format,
                "role": binary.role,
                "architectures": binary.architectures,
                "libc": binary.libc or None,
                "glibc": dotted(binary.glibc) if binary.glibc else None,
                "minimum-macos": {cpu: dotted(v) for cpu, v in binary.minimum_macos.items()},
                "needed": binary.needed,
                "rpath": binary.rpath,
            }
            for path, binary in binaries.items()
            if binary.role is not Role.DATA
        ],
    }


def _blocks(wheel: Wheel, binaries: dict[str, Binary], counts: dict[str, int]) -> list[Block]:
    data = Counter(_kind(binary) for binary in binaries.values() if binary.role is Role.DATA)
    overview = [
        ("Tags", ", ".join(sorted(map(str, wheel.name.tags)))),
        ("Size", phrases.size(wheel.path.stat().st_size)),
        ("Unpacked", phrases.size(wheel.unpacked_size)),
        ("Members", f"{len(wheel.members):,}"),
        *((f"Data files in {kind}", f"{number:,}") for kind, number in data.items()),
        *((pattern, f"{number:,}") for pattern, number in counts.items()),
    ]
    largest = sorted(wheel.files.values(), key=lambda member: -member.size)[:_LARGEST_SHOWN]
    sizes = [(m.name, phrases.size(m.size), phrases.size(m.compressed_size)) for m in largest]
    blocks: list[Block] = [
        Table(wheel.path.name, (wheel.name.project, str(wheel.name.version)), overview),
        Listing("Contents", folded_tree({name: m.size for name, m in wheel.files.items()})),
        Table("Largest members", ("Member", "Size", "Compressed"), sizes),
    ]
    rows = [
        (
            path,
            f"{_kind(b)} {b.role}",
            _system_needs(b),
            phrases.some(b.needed, 6),
            ":".join(b.rpath),
        )
        for path, b in binaries.items()
        if b.role is not Role.DATA
    ]
    if rows:
        title = (
            "Binaries"
            if len(rows) <= _BINARIES_SHOWN
            else f"Binaries (all {len(rows):,} are in --json)"
        )
        columns = ("Member", "Kind", "Needs", "Libraries", "Rpath")
        blocks.append(Table(title, columns, rows[:_BINARIES_SHOWN]))
    return blocks


def _kind(binary: Binary) -> str:
    return f"{binary.format} {'+'.join(binary.architectures)}"


def _system_needs(binary: Binary) -> str:
    if binary.glibc:
        return f"glibc {dotted(binary.glibc)}"
    macos = (f"macOS {dotted(version)} ({cpu})" for cpu, version in binary.minimum_macos.items())
    return ", ".join(macos) or binary.libc
