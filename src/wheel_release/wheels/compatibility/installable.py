"""Tags that no installer looks for, whatever the wheel holds."""

import re
from collections.abc import Iterator

from packaging.tags import Tag

from wheel_release.wheels.compatibility.platform import Platform, macos_tag
from wheel_release.wheels.names import WheelName

_CPYTHON_ABI = re.compile(r"(cp\d+)[a-z]*")
_SPELLED_OUT = re.compile("c?python|pypy")  # tags say py, cp and pp


def unknown_platforms(name: WheelName) -> Iterator[str]:
    """Such a tag does no harm where others in the set serve its machines."""
    platforms = [Platform.parse(tag) for tag in name.platforms]
    served = {cpu for p in platforms if p.is_installable for cpu in p.architectures}
    for platform in platforms:
        if not platform.is_installable and not served.issuperset(platform.architectures):
            yield (
                f"No installer looks for {platform.tag}: from macOS 11 on the minor version in a "
                "tag is 0, and arm64 starts at 11. Retag it to "
                f"{macos_tag(platform.version, platform.machine)}."
            )


def impossible_abi(name: WheelName) -> Iterator[str]:
    if not any(map(_can_be, name.tags)):
        yield (
            f"No installer looks for {name.python}-{name.abi}-{name.platform}. A Python tag is "
            "such as py3 or cp312. The ABI cp312 goes with that Python tag, abi3 with one such as "
            "cp310, and the platform any with the ABI none. Give retag-wheel --python-tag and "
            "--abi-tag together."
        )


def _can_be(tag: Tag) -> bool:
    if _SPELLED_OUT.match(tag.interpreter):
        return False
    if tag.abi == "none":
        return True
    if tag.platform == "any":
        return False
    if cpython := _CPYTHON_ABI.fullmatch(tag.abi):
        return tag.interpreter == cpython[1]
    return tag.abi != "abi3" or tag.interpreter.startswith("cp")
