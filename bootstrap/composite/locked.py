"""Read the hash-locked list, and cut it down to some libraries and what they need."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

_ENTRY = re.compile(r"^((?P<name>[\w.-]+)==.*?)\n +# via (?P<parents>[^\n]*)", re.M | re.S)


@dataclass(frozen=True)
class Pin:
    name: str
    requirement: str  # with its marker and hashes, as pip reads it
    needed_by: frozenset[str]


def parse(text: str) -> list[Pin]:
    return [
        Pin(entry["name"], entry[1], frozenset(entry["parents"].split(", ")))
        for entry in _ENTRY.finditer(text)
    ]


def select(pins: list[Pin], libraries: Iterable[str]) -> list[Pin]:
    """`libraries` are normalised names."""
    wanted = set(libraries)
    while more := {pin.name for pin in pins if pin.needed_by & wanted} - wanted:
        wanted |= more
    return [pin for pin in pins if pin.name in wanted]
