"""Rules that hold a wheel's tags against its binaries."""

from wheel_release.checks.facts import WheelFacts
from wheel_release.checks.rule import Fault, Faults, Rules
from wheel_release.wheels.compatibility.breach import Kind

rules = Rules[WheelFacts]()


def _breaches(facts: WheelFacts, kind: Kind) -> Faults:
    return [Fault(b.message, is_mild=not b.is_certain) for b in facts.breaches if b.kind is kind]


@rules.error("binary-wrong-architecture")
def architecture(facts: WheelFacts) -> Faults:
    return _breaches(facts, Kind.ARCHITECTURE)


@rules.error("binary-missing-slice")
def missing_slice(facts: WheelFacts) -> Faults:
    return _breaches(facts, Kind.MISSING_SLICE)


@rules.error("binary-wrong-libc")
def libc(facts: WheelFacts) -> Faults:
    return _breaches(facts, Kind.LIBC)


@rules.error("binary-needs-newer-glibc")
def glibc(facts: WheelFacts) -> Faults:
    return _breaches(facts, Kind.GLIBC)


@rules.error("binary-needs-newer-macos")
def macos(facts: WheelFacts) -> Faults:
    return _breaches(facts, Kind.MACOS)


@rules.error("binary-needs-newer-system-library")
def system_library(facts: WheelFacts) -> Faults:
    return _breaches(facts, Kind.SYSTEM_LIBRARY_VERSION)


@rules.error("binary-in-any-wheel")
def native_in_any(facts: WheelFacts) -> Faults:
    return _breaches(facts, Kind.NATIVE_IN_ANY)


@rules.error("extension-wrong-python")
def wrong_python(facts: WheelFacts) -> Faults:
    return _breaches(facts, Kind.PYTHON)


@rules.error("extension-not-abi3")
def not_abi3(facts: WheelFacts) -> Faults:
    return _breaches(facts, Kind.ABI3)
