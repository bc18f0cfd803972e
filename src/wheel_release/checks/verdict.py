"""Applies every rule to a set of files, on as many cores as pay off."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from wheel_release.checks.facts import SetFacts
from wheel_release.checks.reading import Checked, check_file
from wheel_release.checks.rules import apply_rules
from wheel_release.checks.settings import Settings
from wheel_release.core import activity, phrases
from wheel_release.core.findings import Finding
from wheel_release.system.parallel import core_count, map_processes

# Starting processes pays off from about here. Below, threads share out each file's members.
_PROCESSES_FROM_FILES = 3
_PROCESSES_FROM_BYTES = 24 << 20


@dataclass(frozen=True)
class Verdict:
    facts: SetFacts
    findings: list[Finding]


def check(paths: Sequence[Path], settings: Settings) -> Verdict:
    by_path = dict(_check_each(paths, settings))
    checked = [by_path[path] for path in paths]
    files = [file.facts for file in checked if file.facts]
    facts = SetFacts(files, [path.name for path in paths], settings)
    findings = [finding for file in checked for finding in file.findings]
    return Verdict(facts, [*findings, *apply_rules(facts, settings)])


def _check_each(paths: Sequence[Path], settings: Settings) -> Iterator[tuple[Path, Checked]]:
    sizes = {path: path.stat().st_size if path.exists() else 0 for path in paths}
    total, workers = sum(sizes.values()), min(core_count(), len(paths))
    if workers == 1 or len(paths) < _PROCESSES_FROM_FILES or total < _PROCESSES_FROM_BYTES:
        yield from ((path, check_file(path, settings)) for path in paths)
        return
    largest_first = sorted(paths, key=sizes.__getitem__, reverse=True)
    work = partial(check_file, settings=settings, threads=max(2, core_count() // workers))
    with activity.progress(f"Checking {phrases.count(len(paths), 'file')}", total) as advance:
        results = map_processes(work, largest_first, workers, lambda path: advance(sizes[path]))
    yield from zip(largest_first, results, strict=True)
