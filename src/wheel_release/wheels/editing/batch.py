"""What rewrite-wheel and retag-wheel share: where output goes, and writing all of it or none."""

import filecmp
import os
import shutil
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from wheel_release.core import phrases
from wheel_release.core.findings import Finding, ReleaseError, UsageError
from wheel_release.core.results import Block, Listing
from wheel_release.system.files import atomic_path, find_distributions, is_wheel, scratch_beside
from wheel_release.wheels.editing import rewrite
from wheel_release.wheels.editing.identity import require_matching_metadata
from wheel_release.wheels.editing.plan import Plan
from wheel_release.wheels.names import WheelName, decode_plus
from wheel_release.wheels.scan import Scan
from wheel_release.wheels.wheel import Wheel


class Batch:
    """The inputs of one call. Each wheel has a plan; an sdist passes through."""

    def __init__(self, patterns: Sequence[str], folder: Path | None) -> None:
        """With no folder, each output replaces its input."""
        self._in_place = folder is None
        self._folder = folder
        self._sources = find_distributions(patterns)
        self._plans = {}
        for path in filter(is_wheel, self._sources):
            wheel = Wheel(path, WheelName.of(path, decode_plus(path.name)))
            self._plans[path] = Plan(wheel, wheel.name)

    @property
    def plans(self) -> list[Plan]:
        return list(self._plans.values())

    @property
    def findings(self) -> list[Finding]:
        return [finding for plan in self.plans for finding in plan.findings]

    def write(self, scan_of: Callable[[Plan], Scan]) -> list[Path]:
        """Outputs appear together, after the last is whole. Inputs go only after that."""
        for each in self.plans:
            require_matching_metadata(each)
        targets = {source: self._target(source) for source in self._sources}
        if self._in_place:
            targets = self._without_finished(targets, scan_of)
        self._refuse_collisions(targets)
        with ExitStack() as pending:
            for source, target in targets.items():
                if plan := self._plans.get(source):
                    partial = pending.enter_context(atomic_path(target))
                    rewrite.write(plan, scan_of(plan), partial)
                    if self._in_place:
                        _flush_to_disk(partial)
                elif not _same_file(source, target):
                    shutil.copyfile(source, pending.enter_context(atomic_path(target)))
        if self._in_place:
            written = {target.resolve() for target in targets.values()}
            for source in self._sources:
                if source.resolve() not in written:
                    source.unlink()
        return list(targets.values())

    def report(self, outputs: Sequence[Path]) -> list[Block]:
        sizes = {path.name: phrases.size(path.stat().st_size) for path in outputs}
        return [
            Listing(
                f"{plan.name} ({sizes[str(plan.name)]})",
                "\n".join([f"from {plan.wheel.path.name}", *(plan.changes or ["no edits"])]),
            )
            for plan in self.plans
        ]

    def _target(self, source: Path) -> Path:
        name = str(self._plans[source].name) if source in self._plans else source.name
        return (self._folder or source.parent) / name

    def _without_finished(
        self, targets: dict[Path, Path], scan_of: Callable[[Plan], Scan]
    ) -> dict[Path, Path]:
        """In place, a file in an output's way must be that output, from a run that was killed."""
        remaining = dict(targets)
        for source, target in targets.items():
            if not target.exists() or _same_file(source, target):
                continue
            plan = self._plans[source]
            with scratch_beside(target) as scratch:
                trial = scratch / "trial"
                rewrite.write(replace(plan, findings=[]), scan_of(plan), trial)
                if not filecmp.cmp(trial, target, shallow=False):
                    message = f"It would become {target.name}, but another wheel has that name."
                    raise ReleaseError("output-name-collision", f"{message} Remove one.", source)
            if targets.get(target) == target:
                del remaining[source], self._plans[source]
        return remaining

    def _refuse_collisions(self, targets: dict[Path, Path]) -> None:
        sources_by_target = defaultdict(list)
        for source, target in targets.items():
            sources_by_target[str(target.resolve()).casefold()].append(source)
        for first, *others in sources_by_target.values():
            if others:
                raise ReleaseError(
                    "output-name-collision",
                    f"This and {phrases.some(others)} would both become {targets[first].name}. "
                    "Pass only one of them, or rewrite each into a folder of its own.",
                    first,
                )
        inputs = {source.resolve() for source in self._plans}
        for source, target in targets.items():
            if not self._in_place and target.resolve() in inputs:
                message = f"The output would replace {target}. Use --output-dir, or --in-place."
                raise UsageError("output-over-input", message, source)


def _same_file(one: Path, other: Path) -> bool:
    return other.exists() and one.samefile(other)


def _flush_to_disk(path: Path) -> None:
    """The input is about to be deleted, so the output must outlast a power cut."""
    with path.open("r+b") as file:
        os.fsync(file.fileno())
