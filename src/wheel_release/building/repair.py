"""Bundles the libraries that a wheel needs, with its platform's own tool."""

import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from wheel_release.core import activity
from wheel_release.core.findings import ReleaseError, stop_on_errors
from wheel_release.system import process
from wheel_release.wheels.compatibility.platform import Platform
from wheel_release.wheels.editing import rewrite
from wheel_release.wheels.editing.plan import Plan
from wheel_release.wheels.editing.retag import retag
from wheel_release.wheels.wheel import Wheel


def repair_command(system: str, target: str | None, excluded: Sequence[str]) -> list[str]:
    """All but the wheel and the output folder."""
    exclusions = [f"--exclude={library}" for library in excluded]
    if system == "darwin":
        command = process.own_module("delocate.cmd.delocate_wheel")
        if target:
            command.append(f"--require-archs={','.join(Platform.parse(target).architectures)}")
        return [*command, *exclusions]
    if system == "win32":
        exclusions = [f"--exclude={';'.join(excluded)}"] if excluded else []
        return [*process.own_module("delvewheel"), "repair", *exclusions]
    policy = [f"--plat={Platform.parse(target).canonical_tag}", "--only-plat"] if target else []
    return [*process.own_module("auditwheel"), "repair", *policy, *exclusions]


def repair(
    wheel: Path, target: str | None, excluded: Sequence[str], variables: Mapping[str, str]
) -> Path:
    if wheel.name.endswith("-any.whl"):
        activity.say(f"{wheel.name} is pure Python, and needs no repair")
        return wheel
    activity.say(f"Repairing {wheel.name}")
    folder = wheel.parent / "repaired"
    command = [
        *repair_command(sys.platform, target, excluded),
        "--wheel-dir",
        str(folder),
        str(wheel),
    ]
    env = {**variables, "PATH": process.path_with_own_programs()}
    finished = process.run_logged(command, env=env)
    repaired = next(folder.glob("*.whl"), None)
    if not finished.ok or repaired is None:
        raise ReleaseError(
            "repair-failed",
            "The wheel could not be repaired. Build on a system no newer than the target, such as "
            "its manylinux image, and name libraries that come from elsewhere in "
            f"--repair-exclude.\n{finished.tail(4)}",
            wheel.name,
        )
    return _retagged(repaired, target) if target and sys.platform != "linux" else repaired


def _retagged(path: Path, target: str) -> Path:
    """Only auditwheel takes a tag to aim for."""
    wheel = Wheel(path)
    plan, scanned = Plan(wheel, wheel.name), rewrite.verify(wheel, binaries=True)
    retag(plan, scanned.binaries, python=wheel.name.python, abi=wheel.name.abi, platform=target)
    stop_on_errors(plan.findings)
    (folder := path.parent / "retagged").mkdir()
    rewrite.write(plan, scanned, folder / str(plan.name))
    return folder / str(plan.name)
