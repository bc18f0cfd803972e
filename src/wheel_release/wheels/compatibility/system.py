"""Binaries against a platform tag."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator, Mapping

from wheel_release.core import phrases
from wheel_release.wheels.binaries import Binary, Format, Role
from wheel_release.wheels.binaries.elf import HOST_ARCHITECTURES
from wheel_release.wheels.binaries.model import OsVersion, dotted
from wheel_release.wheels.compatibility import manylinux
from wheel_release.wheels.compatibility.breach import Breach, Kind
from wheel_release.wheels.compatibility.interpreter import module_of, named_machine
from wheel_release.wheels.compatibility.platform import (
    FIRST_ARM_MACOS,
    Family,
    Platform,
    macos_tag,
)

Binaries = Mapping[str, Binary]
_RETAG = "run retag-wheel --platform-tag auto"


def host_code(binaries: Binaries) -> dict[str, Binary]:
    return {path: binary for path, binary in binaries.items() if binary.role is not Role.DATA}


def is_launcher(binary: Binary) -> bool:
    """Pure Python tools carry Windows programs that they copy out as script wrappers."""
    return binary.format is Format.PE and binary.role is Role.PROGRAM


def runnable(platform: Platform, binaries: Binaries) -> dict[str, Binary]:
    return {
        path: binary
        for path, binary in binaries.items()
        if any(platform.runs(binary, architecture) for architecture in platform.architectures)
    }


def platform_breaches(platform: Platform, binaries: Binaries) -> Iterator[Breach]:
    code = host_code(binaries)
    if platform.family is Family.ANY:
        yield from _native_in_any(code)
    if platform.format is None or _is_for_an_unknown_machine(platform, binaries):
        return
    for architecture in platform.architectures:
        yield from _unloadable(platform, architecture, code)
    code = runnable(platform, code)
    yield from _misnamed(platform, code)
    if platform.family is Family.MACOSX:
        yield from _newer_macos(platform, code)
    if platform.family is Family.MANYLINUX:
        yield from _newer_linux(platform, code)
    if platform.family in (Family.MANYLINUX, Family.MUSLLINUX):
        yield from _unbundled(platform, code)


def _is_for_an_unknown_machine(platform: Platform, binaries: Binaries) -> bool:
    """Such as mips64. Without code for one, the tag is a misspelling, such as `linux_arm64`."""
    return (
        platform.format is Format.ELF
        and HOST_ARCHITECTURES.isdisjoint(platform.architectures)
        and any(binary.architectures[0].startswith("machine-") for binary in binaries.values())
    )


def _misnamed(platform: Platform, code: Binaries) -> Iterator[Breach]:
    """A cross build may name its extension modules after the machine that built them."""
    extensions = {path: b for path, b in code.items() if b.role is Role.EXTENSION}
    wrong = [p for p, b in extensions.items() if named_machine(p) not in ("", *b.architectures)]
    found = {module_of(path) for path in extensions.keys() - wrong}
    if paths := [path for path in wrong if module_of(path) not in found]:
        yield Breach(
            Kind.ARCHITECTURE,
            f"Python on {platform.tag} does not find {phrases.some(paths)}, whose name is for "
            "another architecture than its code. Give the cross build the target's EXT_SUFFIX.",
        )


def _native_in_any(code: Binaries) -> Iterator[Breach]:
    extensions = [path for path, binary in code.items() if binary.role is Role.EXTENSION]
    others = [path for path, binary in code.items() if not is_launcher(binary)]
    # With code for several systems, the package means to choose at run time, as debugpy does.
    is_for_one_system = len({code[path].format for path in others}) == 1
    if culprits := extensions or others:
        yield Breach(
            Kind.NATIVE_IN_ANY,
            f"The tag any promises every platform, but the wheel holds native code: "
            f"{phrases.some(f'{path} ({_describe(code[path])})' for path in culprits)}. "
            f"Declare the extension to the build back end, or {_RETAG}.",
            is_certain=bool(extensions) and is_for_one_system,
        )


def _unloadable(platform: Platform, architecture: str, code: Binaries) -> Iterator[Breach]:
    """A binary for another platform is harmless beside a counterpart for this one."""
    fitting = {path: b for path, b in code.items() if platform.runs(b, architecture)}
    fitting_modules = {module_of(path) for path in fitting}
    wanted = {posixpath.basename(name) for binary in fitting.values() for name in binary.needed}
    wanted -= _provided_names(fitting)
    variants = {(b.format, b.architectures, b.libc) for b in fitting.values()}
    culprits: defaultdict[tuple[Kind, bool], list[str]] = defaultdict(list)
    for path, binary in code.items():
        if path in fitting or (is_launcher(binary) and (fitting or platform.format != Format.PE)):
            continue
        kind = _misfit(platform, binary)
        if binary.role is Role.EXTENSION:
            is_spare = module_of(path) in fitting_modules
        else:
            is_spare = wanted.isdisjoint(_provided_names({path: binary})) and any(
                kind is not Kind.MISSING_SLICE
                or set(architectures).isdisjoint(binary.architectures)
                for _, architectures, _ in variants
            )
        if not is_spare or (binary.format is platform.format and kind is not Kind.MISSING_SLICE):
            culprits[kind, not is_spare].append(f"{path} ({_describe(binary)})")
    for (kind, is_certain), paths in culprits.items():
        remedy = f"Build for {architecture}, or {_RETAG}" if is_certain else "Remove what is unused"
        if kind is Kind.LIBC and is_certain:
            remedy = f"Build against the other C library, or {_RETAG}"
        message = (
            f"{platform.tag} promises {architecture}, which cannot load {phrases.some(paths)}."
        )
        yield Breach(kind, f"{message} {remedy}.", is_certain)


def _misfit(platform: Platform, binary: Binary) -> Kind:
    if binary.format is not platform.format or set(binary.architectures).isdisjoint(
        platform.architectures
    ):
        return Kind.ARCHITECTURE
    return Kind.LIBC if platform.has_foreign_libc(binary) else Kind.MISSING_SLICE


def macos_needs(platform: Platform, code: Binaries) -> dict[str, OsVersion]:
    """An arm64 slice that says 11.0 asks for nothing: no Arm Mac is older."""
    needs = (
        (path, version)
        for path, binary in code.items()
        for architecture, version in binary.minimum_macos.items()
        if architecture in platform.architectures
        and (architecture != "arm64" or version > FIRST_ARM_MACOS)
    )
    return dict(sorted(needs, key=lambda need: need[1]))


def _newer_macos(platform: Platform, code: Binaries) -> Iterator[Breach]:
    needs = {p: v for p, v in macos_needs(platform, code).items() if v > platform.version}
    if needs:
        yield Breach(
            Kind.MACOS,
            f"{platform.tag} promises macOS {dotted(platform.version)}, but {_neediest(needs)}. "
            f"The lowest true tag is {macos_tag(max(needs.values()), platform.machine)}. "
            "Use that tag, or build with a lower MACOSX_DEPLOYMENT_TARGET.",
        )


def _newer_linux(platform: Platform, code: Binaries) -> Iterator[Breach]:
    major, minor = manylinux.oldest_glibc(code.values(), platform.architectures[0])
    remedy = (
        f"The lowest true tag is manylinux_{major}_{minor}_{platform.machine}. "
        "Use that tag, or build in an older manylinux image."
    )
    needs = {p: b.glibc for p, b in code.items() if b.glibc and b.glibc[:2] > platform.version}
    if needs:
        promise = f"{platform.tag} promises glibc {dotted(platform.version)}"
        yield Breach(Kind.GLIBC, f"{promise}, but {_neediest(needs)}. {remedy}")
    elif policy := manylinux.policy_for(platform):
        lacking = (f"{p} needs {', '.join(v)}" for p, b in code.items() if (v := policy.lacks(b)))
        if text := phrases.some(lacking):
            message = f"The system libraries of {platform.tag} are too old: {text}. {remedy}"
            yield Breach(Kind.SYSTEM_LIBRARY_VERSION, message)


def _unbundled(platform: Platform, code: Binaries) -> Iterator[Breach]:
    if platform.family is Family.MUSLLINUX:
        system = manylinux.MUSL_LIBRARIES
    elif known := manylinux.policies(platform.architectures[0]):
        system = (manylinux.policy_for(platform) or known[-1]).libraries
    else:
        return
    available = system | _provided_names(code)
    missing = [
        f"{path} needs {name}"
        for path, binary in code.items()
        for name in binary.needed
        if posixpath.basename(name) not in available and not manylinux.is_loader(name)
    ]
    if missing:
        yield Breach(
            Kind.UNBUNDLED_LIBRARY,
            f"Neither the wheel nor {platform.tag} provides these: {phrases.some(missing)}. "
            "Bundle them with build-dist --repair; name those that another package or a driver "
            "provides in --repair-exclude.",
        )


def _provided_names(code: Binaries) -> set[str]:
    return {name for path, b in code.items() for name in (posixpath.basename(path), b.soname)}


def _neediest(needs: Mapping[str, OsVersion]) -> str:
    ranked = sorted(needs, key=lambda path: needs[path], reverse=True)
    return phrases.some((f"{path} needs {dotted(needs[path])}" for path in ranked), limit=5)


def _describe(binary: Binary) -> str:
    return " ".join(filter(None, (binary.format, "+".join(binary.architectures), binary.libc)))
