"""Gives a wheel new tags, if its binaries honour them."""

from dataclasses import replace

from wheel_release.core.findings import error, warning
from wheel_release.wheels.compatibility.breach import Breach, Kind
from wheel_release.wheels.compatibility.installable import impossible_abi, unknown_platforms
from wheel_release.wheels.compatibility.platform import Family, Platform
from wheel_release.wheels.compatibility.system import Binaries
from wheel_release.wheels.compatibility.tags import tag_breaches
from wheel_release.wheels.editing.plan import Plan


def retag(plan: Plan, binaries: Binaries, *, python: str, abi: str, platform: str) -> None:
    """Each tag may be a dotted set. Refusals go to the plan's findings."""
    old = plan.name
    plan.name = new = replace(old, python=python, abi=abi, platform=platform)
    wheel_file = plan.headers("WHEEL")
    stated, lines = wheel_file.values("Tag"), sorted(map(str, new.tags))
    if sorted(stated) != lines:
        wheel_file.set("Tag", lines)
        plan.changes.append(f"WHEEL {', '.join(stated) or 'without a tag'} → {', '.join(lines)}")
    wheel_file.set("Build", [new.build] if new.build else [])
    if old.platform == "any" and new.platform != "any" and binaries:
        wheel_file.set("Root-Is-Purelib", ["false"])

    # Whoever made it portable chose what to leave to other packages, as --repair-exclude does.
    portable = (Family.MANYLINUX, Family.MUSLLINUX)
    was_repaired = any(Platform.parse(tag).family in portable for tag in old.platforms)
    for breach in tag_breaches(new, binaries):
        if _refuses(breach, was_repaired):
            plan.findings.append(error("tag-not-honoured", breach.message, plan.wheel.path))
        else:
            plan.findings.append(warning("tag-doubtful", breach.message, plan.wheel.path))
    for message in unknown_platforms(new):
        plan.findings.append(error("platform-tag-uninstallable", message, plan.wheel.path))
    for message in impossible_abi(new):  # a second retag may yet supply the other half
        plan.findings.append(warning("abi-tag-uninstallable", message, plan.wheel.path))


def _refuses(breach: Breach, was_repaired: bool) -> bool:
    if breach.kind is Kind.UNBUNDLED_LIBRARY:
        return not was_repaired
    return breach.is_certain or breach.kind is Kind.NATIVE_IN_ANY
