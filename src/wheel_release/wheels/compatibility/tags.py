"""All the tags in a wheel's name against its binaries."""

from wheel_release.wheels.compatibility.breach import Breach
from wheel_release.wheels.compatibility.interpreter import interpreter_breaches
from wheel_release.wheels.compatibility.platform import Platform
from wheel_release.wheels.compatibility.system import Binaries, platform_breaches
from wheel_release.wheels.names import WheelName


def distinct_platforms(name: WheelName) -> list[Platform]:
    """One for each meaning, so that `manylinux2014` and its new name are one finding."""
    return list({p.canonical_tag: p for p in map(Platform.parse, name.platforms)}.values())


def tag_breaches(name: WheelName, binaries: Binaries) -> list[Breach]:
    found = [breach for p in distinct_platforms(name) for breach in platform_breaches(p, binaries)]
    if name.platform != "any":  # there, an extension module is already a breach
        found += interpreter_breaches({(tag.interpreter, tag.abi) for tag in name.tags}, binaries)
    return found
