"""One verdict on a set of wheels and sdists."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import partial
from pathlib import Path

from wheel_release import activity, phrases
from wheel_release.checks import last_release, whole_set
from wheel_release.checks.facts import SetFacts
from wheel_release.checks.reading import FILE_RULES, Checked, check_file
from wheel_release.checks.rule import Settings
from wheel_release.findings import Finding
from wheel_release.parallel import core_count, map_processes

__all__ = ["RULES", "Settings", "Verdict", "check", "parse_rule_id"]

RULES = {
    rule.id: rule
    for rules in (*FILE_RULES, whole_set.rules, last_release.rules)
    for rule in rules.all
}
# Starting processes pays off from about here. Below, threads share out each file's members.
_PROCESSES_FROM_FILES, _PROCESSES_FROM_BYTES = 3, 24 << 20


@dataclass(frozen=True)
class Verdict:
    facts: SetFacts
    findings: list[Finding]


def parse_rule_id(text: str) -> str:
    rule_id = text.strip().lower()
    if rule_id not in RULES:
        close = get_close_matches(rule_id, RULES, n=1)
        hint = f"Did you mean {close[0]}?" if close else "docs/checks.md lists the ids."
        raise ValueError(f"{text!r} is not the id of a check that can be left out. {hint}")
    return rule_id


def check(paths: Sequence[Path], settings: Settings) -> Verdict:
    by_path = dict(_check_each(paths, settings))
    checked = [by_path[path] for path in paths]
    files = [file.facts for file in checked if file.facts]
    facts = SetFacts(files, [path.name for path in paths], settings)
    findings = [finding for file in checked for finding in file.findings]
    return Verdict(facts, [*findings, *whole_set.rules.apply(facts, settings, None)])


def _check_each(paths: Sequence[Path], settings: Settings) -> Iterator[tuple[Path, Checked]]:
    sizes = {path: path.stat().st_size if path.exists() else 0 for path in paths}
    total, workers = sum(sizes.values()), min(core_count(), len(paths))
    if workers == 1 or len(paths) < _PROCESSES_FROM_FILES or total < _PROCESSES_FROM_BYTES:
        yield from ((path, check_file(path, settings)) for path in paths)
        return
    largest_first = sorted(paths, key=sizes.__getitem__, reverse=True)
    work = partial(check_file, settings=settings, threads=max(2, core_count() // workers))
    with activity.progress(f"Checking {phrases.count(len(paths), 'file')}", total) as advance:
        results = map_processes(work, largest_first, workers)
        for path, checked in zip(largest_first, results, strict=True):
            advance(sizes[path])
            yield path, checked
