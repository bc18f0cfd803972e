"""Rules that hold a wheel's tags against its binaries."""

from wheel_release.checks.facts import WheelFacts
from wheel_release.checks.rule import Fault, Faults, Rules
from wheel_release.wheels.compatibility.breach import Kind

rules = Rules(WheelFacts, "Tags against binaries")


def _breaches(facts: WheelFacts, kind: Kind) -> Faults:
    return [Fault(b.message, is_mild=not b.is_certain) for b in facts.breaches if b.kind is kind]


@rules.error("binary-wrong-architecture")
def architecture(facts: WheelFacts) -> Faults:
    """The platform cannot load an extension module, a library that its code needs, or any of the
    binaries. A binary for another architecture that nothing needs, beside ones that fit, is a
    warning. An extension module whose name is for another architecture than its code, as a cross
    build can leave it, is an error: Python does not find it.
    """
    return _breaches(facts, Kind.ARCHITECTURE)


@rules.error("binary-missing-slice")
def missing_slice(facts: WheelFacts) -> Faults:
    """A `universal2` wheel has a binary for only one of arm64 and x86_64, and no counterpart for
    the other.
    """
    return _breaches(facts, Kind.MISSING_SLICE)


@rules.error("binary-wrong-libc")
def libc(facts: WheelFacts) -> Faults:
    """A manylinux wheel needs musl, or a musllinux wheel needs glibc. An extension module that
    links no C library needs musl if its name has `-linux-musl`. Which musl a binary needs cannot be
    read from it.
    """
    return _breaches(facts, Kind.LIBC)


@rules.error("binary-needs-newer-glibc")
def glibc(facts: WheelFacts) -> Faults:
    """A binary needs symbols of a later glibc than the tag promises. The message gives the lowest
    true tag.
    """
    return _breaches(facts, Kind.GLIBC)


@rules.error("binary-needs-newer-macos")
def macos(facts: WheelFacts) -> Faults:
    """A binary's minimum macOS is later than the tag's. An arm64 slice that says 11.0 fits any tag.
    A minimum of 12.3 needs the tag `13_0`.
    """
    return _breaches(facts, Kind.MACOS)


@rules.error("binary-needs-newer-system-library")
def system_library(facts: WheelFacts) -> Faults:
    """A binary needs a later libstdc++, libgcc, libatomic or zlib than that manylinux generation
    has, by auditwheel's policy.
    """
    return _breaches(facts, Kind.SYSTEM_LIBRARY_VERSION)


@rules.error("binary-in-any-wheel")
def native_in_any(facts: WheelFacts) -> Faults:
    """A wheel tagged `any` holds an extension module. It is a warning for other native code, and
    for a wheel that carries code for several systems. Windows launchers are fine.
    """
    return _breaches(facts, Kind.NATIVE_IN_ANY)


@rules.error("extension-wrong-python")
def wrong_python(facts: WheelFacts) -> Faults:
    """An extension module is named for another Python than the wheel's. Beside the right build of
    the same module it is only left over, and a warning.
    """
    return _breaches(facts, Kind.PYTHON)


@rules.error("extension-not-abi3")
def not_abi3(facts: WheelFacts) -> Faults:
    """An `abi3` wheel has an extension module that only one Python can import. The symbols that a
    module uses are not examined; abi3audit does that.
    """
    return _breaches(facts, Kind.ABI3)
