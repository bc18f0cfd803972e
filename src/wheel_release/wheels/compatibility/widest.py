"""The widest platform tag that a wheel's binaries honour."""

from collections import Counter

from wheel_release.wheels.binaries import Binary, Format, Role
from wheel_release.wheels.binaries.model import OsVersion
from wheel_release.wheels.compatibility import manylinux, system
from wheel_release.wheels.compatibility.platform import (
    MACOS_BUNDLES,
    MANYLINUX_ALIASES,
    WINDOWS_TAGS,
    Family,
    Platform,
    macos_tag,
)

_OLDEST_MACOS = (10, 9)  # for a binary that states no minimum
_CURRENT_MUSL = (1, 2)  # musl's symbols carry no versions


def widest_platforms(
    current: list[str], binaries: system.Binaries, deployment_target: OsVersion = ()
) -> list[str]:
    """A wheel with no host code keeps its tags: nothing in it proves a wider one."""
    claimed = [Platform.parse(tag) for tag in current]
    code = system.host_code(binaries)
    if not any(platform.family is Family.WINDOWS for platform in claimed):
        code = {path: binary for path, binary in code.items() if not system.is_launcher(binary)}
    if not code or any(platform.family is Family.OTHER for platform in claimed):
        return current
    leader = _leader(code, claimed)
    if leader.format is Format.MACH_O:
        return [_widest_macos(leader, code, deployment_target)]
    architecture = leader.architectures[0]
    if leader.format is Format.PE:
        return [tag for tag, machine in WINDOWS_TAGS.items() if machine == architecture]
    if leader.libc == "musl":
        versions = [p.version for p in claimed if p.family is Family.MUSLLINUX]
        major, minor = min(versions, default=_CURRENT_MUSL)
        return [f"musllinux_{major}_{minor}_{architecture}"]
    fitting = system.runnable(Platform.parse(f"manylinux_2_5_{architecture}"), code)
    glibc = manylinux.oldest_glibc(fitting.values(), architecture)
    tags = [f"manylinux_{glibc[0]}_{glibc[1]}_{architecture}"]
    # pip before 20.3 knows only the old spellings.
    tags += [f"{alias}_{architecture}" for alias, v in MANYLINUX_ALIASES.items() if v == glibc]
    if not any(binary.libc for binary in fitting.values()):
        tags += [
            p.tag for p in claimed if p.family is Family.MUSLLINUX and p.machine == architecture
        ]
    return current if set(tags) == set(current) else sorted(tags)


def _leader(code: system.Binaries, claimed: list[Platform]) -> Binary:
    """The binary that best says what the wheel is for."""
    popularity = Counter((binary.format, binary.architectures) for binary in code.values())
    fitting = {path for platform in claimed for path in system.runnable(platform, code)}

    def weight(path: str) -> tuple[bool, bool, bool, int]:
        binary = code[path]
        kind = (binary.format, binary.architectures)
        return binary.role is Role.EXTENSION, path in fitting, bool(binary.libc), popularity[kind]

    return code[max(code, key=weight)]


def _widest_macos(leader: Binary, code: system.Binaries, deployment_target: OsVersion) -> str:
    def trouble(machine: str) -> tuple[bool, bool]:
        breaches = list(system.platform_breaches(_any_macos(machine), code))
        return any(breach.is_certain for breach in breaches), bool(breaches)

    bundles = [
        name for name, parts in MACOS_BUNDLES.items() if set(parts) <= set(leader.architectures)
    ]
    machine = min([*bundles, *leader.architectures], key=trouble)
    platform = _any_macos(machine)
    needs = system.macos_needs(platform, system.runnable(platform, code))
    return macos_tag(max(max(needs.values(), default=_OLDEST_MACOS), deployment_target), machine)


def _any_macos(machine: str) -> Platform:
    return Platform.parse(f"macosx_999_0_{machine}")
