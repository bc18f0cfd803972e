"""What each manylinux generation provides, from auditwheel's own policy file."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from wheel_release.wheels.binaries import Binary
from wheel_release.wheels.binaries.model import OsVersion
from wheel_release.wheels.compatibility.platform import Platform

_LOADERS = ("ld-linux", "ld64.so", "ld-musl", "libc.musl")
MUSL_LIBRARIES = frozenset({"libc.so", "libz.so.1"})


@dataclass(frozen=True)
class Policy:
    glibc: OsVersion
    libraries: frozenset[str]
    symbol_versions: dict[str, list[str]]  # "GLIBCXX" -> ["3.4", ...]

    def lacks(self, binary: Binary) -> list[str]:
        """The versions that the binary needs of system libraries, glibc aside, and cannot get."""
        needs = (
            version.partition("_")
            for library, versions in binary.symbol_versions.items()
            if library in self.libraries
            for version in versions
        )
        return sorted(
            f"{family}_{number}"
            for family, _, number in needs
            if family != "GLIBC" and number not in self.symbol_versions.get(family, [number])
        )


@cache
def policies(architecture: str) -> list[Policy]:
    """Oldest first."""
    source = files("auditwheel").joinpath("policy", "manylinux-policy.json")
    found = (
        Policy(
            Platform.parse(f"{entry['name']}_{architecture}").version,
            frozenset(entry["lib_whitelist"]),
            entry["symbol_versions"][architecture],
        )
        for entry in json.loads(source.read_bytes())
        if architecture in entry["symbol_versions"]
    )
    return sorted(found, key=lambda policy: policy.glibc)


def policy_for(platform: Platform) -> Policy | None:
    """A tag between two generations gets the benefit of the later one."""
    known = policies(platform.architectures[0])
    return next((policy for policy in known if policy.glibc >= platform.version), None)


def oldest_glibc(binaries: Iterable[Binary], architecture: str) -> OsVersion:
    """The oldest generation that runs them all."""
    binaries = list(binaries)
    needed = max(filter(None, (binary.glibc for binary in binaries)), default=(2, 5))
    known = policies(architecture)
    for policy in known:
        if policy.glibc >= needed[:2] and not any(map(policy.lacks, binaries)):
            return policy.glibc
    return max([needed[:2], *(policy.glibc for policy in known)])


def is_loader(library: str) -> bool:
    return library.startswith(_LOADERS)
