"""A way in which a wheel's binaries break the promise of one of its tags."""

from enum import Enum, auto
from typing import NamedTuple


class Kind(Enum):
    ARCHITECTURE = auto()
    MISSING_SLICE = auto()
    LIBC = auto()
    GLIBC = auto()
    MACOS = auto()
    SYSTEM_LIBRARY_VERSION = auto()
    UNBUNDLED_LIBRARY = auto()
    NATIVE_IN_ANY = auto()
    PYTHON = auto()
    ABI3 = auto()


class Breach(NamedTuple):
    kind: Kind
    message: str
    is_certain: bool = True  # False where the package may well work all the same
