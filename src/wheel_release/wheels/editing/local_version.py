"""Strips or sets a wheel's local version label."""

import re
from dataclasses import replace

from packaging.version import Version

from wheel_release.wheels.editing.plan import Plan

_LABELLED_PIN = re.compile(r"(===?\s*[\w.!-]+)\+([\w.-]+)")


def parse_label(text: str) -> str:
    """Normalised, as it will stand in file names."""
    try:
        return Version(f"0+{text.strip().removeprefix('+')}").local or ""
    except ValueError:
        message = f"{text!r} is not a local version. Use letters, digits and dots, as in cu128."
        raise ValueError(message) from None


def relabel(plan: Plan, label: str | None) -> None:
    """None strips the label."""
    metadata = plan.headers("METADATA")
    old, suffix = plan.name.version, f"+{label}" if label else ""
    stated = metadata.value("Version")
    # METADATA has a label of its own when someone has "stripped" the wheel by renaming it.
    own_labels = {old.local, _normalised(stated.partition("+")[2])} - {None, label}
    if old.local != label:
        plan.name = replace(plan.name, version_text=f"{old.public}{suffix}")
        plan.changes.append(f"version {old} → {plan.name.version}")
    if _normalised(stated.partition("+")[2]) != label:
        metadata.edit("Version", lambda version: version.partition("+")[0] + suffix)

    def move_pin(pin: re.Match[str]) -> str:
        return pin[1] + suffix if _normalised(pin[2]) in own_labels else pin[0]

    def move_pins(requirement: str) -> str:
        need, semicolon, marker = requirement.partition(";")
        if "@" in need or (moved := _LABELLED_PIN.sub(move_pin, need)) == need:
            return requirement
        plan.changes.append(f"pin {need.strip()} → {moved.strip()}")
        return moved + semicolon + marker

    metadata.edit("Requires-Dist", move_pins)


def _normalised(label: str) -> str | None:
    try:
        return parse_label(label)
    except ValueError:
        return None
