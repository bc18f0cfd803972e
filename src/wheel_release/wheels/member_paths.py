"""Paths inside an archive that no installer should follow."""

import re

_NOT_RELATIVE = re.compile(r"/|[A-Za-z]:|$")
_CONTROL_CHARACTER = re.compile(r"[\x00-\x1f\x7f]")


def is_unsafe(path: str) -> bool:
    """Whether it could land outside the folder that it is unpacked to, on any system."""
    return bool(_NOT_RELATIVE.match(path)) or "/../" in f"/{path}/" or "\\" in path or "\0" in path


def has_control_character(path: str) -> bool:
    return bool(_CONTROL_CHARACTER.search(path))
