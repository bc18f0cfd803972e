"""Extension modules' names against a wheel's Python and ABI tags."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from wheel_release.core import phrases
from wheel_release.wheels.binaries import EXTENSION_NAME, Binary, Role
from wheel_release.wheels.compatibility.breach import Breach, Kind

_SUFFIX_PYTHON = re.compile(r"(cpython-|cp|pypy)(\d+)(t?)")
_TAG_PYTHON = re.compile(r"(cp|pp)(\d\d+)")
_SUFFIX_MACHINES = {
    "-x86_64-linux": "x86_64",
    "-aarch64-linux": "aarch64",
    "-i386-linux": "i686",
    "-arm-linux": "armv7l",
    "-win32": "x86",
    "-win_amd64": "amd64",
    "-win_arm64": "arm64",
}


def module_of(path: str) -> str:
    """`a/b.cpython-312-darwin.so` and `a/b.abi3.so` are both `a/b`."""
    found = EXTENSION_NAME.search(path)
    return path[: found.end("module")] if found else path


def named_machine(path: str) -> str:
    """The architecture that an extension module's name is for. Empty where it does not say."""
    found = EXTENSION_NAME.search(path)
    suffix = (found and found["abi"]) or ""
    return next((machine for mark, machine in _SUFFIX_MACHINES.items() if mark in suffix), "")


def interpreter_breaches(
    pythons_and_abis: Iterable[tuple[str, str]], binaries: Mapping[str, Binary]
) -> Iterator[Breach]:
    builds: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for path, binary in binaries.items():
        if binary.role is Role.EXTENSION:
            builds[module_of(path)][path] = _built_for(path)
    wanted = {
        (_only_python(python, abi), abi.startswith("abi3")) for python, abi in pythons_and_abis
    }
    anywhere_useful = {"", *(python for python, _ in wanted)}
    broken: dict[str, bool] = {}
    for python, is_abi3 in sorted(wanted):
        for variants in builds.values():
            # A wheel for any Python 3 that carries a build for each of several does so on purpose.
            chooses = not python and not is_abi3 and len(set(variants.values())) > 1
            if chooses:
                anywhere_useful.update(variants.values())
            elif {"", python}.isdisjoint(variants.values()):
                broken |= dict.fromkeys(variants, is_abi3)
    promise = "/".join(sorted({python or "every Python 3" for python, _ in wanted}))
    if paths := [path for path, is_abi3 in broken.items() if is_abi3]:
        yield Breach(
            Kind.ABI3,
            f"The tag abi3 promises later Pythons too, but only one can import "
            f"{phrases.some(paths)}. Build against the limited API, or tag the wheel for that one.",
        )
    if paths := [path for path, is_abi3 in broken.items() if not is_abi3]:
        yield Breach(
            Kind.PYTHON,
            f"The wheel is tagged for {promise}, which cannot import {phrases.some(paths)}. "
            "Build it again from a clean tree, with the right Python.",
        )
    every_build = (build for variants in builds.values() for build in variants.items())
    if paths := [
        p for p, python in every_build if python not in anywhere_useful and p not in broken
    ]:
        yield Breach(
            Kind.PYTHON,
            f"Left over from a build for another Python: {phrases.some(paths)}. "
            "Build from a clean tree, as build-dist does.",
            is_certain=False,
        )


def _built_for(path: str) -> str:
    """Such as `cp313t`. Empty where the name fits any Python."""
    name = EXTENSION_NAME.search(path)
    found = _SUFFIX_PYTHON.match(name["abi"] or "") if name else None
    return f"{'pp' if found[1] == 'pypy' else 'cp'}{found[2]}{found[3]}" if found else ""


def _only_python(python: str, abi: str) -> str:
    if abi.startswith("abi3") or not _TAG_PYTHON.fullmatch(python):
        return ""
    return f"{python}t" if abi.startswith(f"{python}t") else python
