"""The tag prefix that a project's existing tags suggest."""

import re
from collections.abc import Iterable

from wheel_release.core import phrases
from wheel_release.core.findings import ReleaseError, UsageError
from wheel_release.project.package import Package
from wheel_release.project.tags import parse_tag

DEFAULT_PREFIX = "v"

# A dot is needed, or a tag such as backup-2024 would count as a release.
_VERSION_START = re.compile(r"(?<!\d)(?<!\d[.!])(?:\d+!)?\d+\.\d")


def prefix_in_use(newest_first: Iterable[str], package: Package) -> str:
    examples: dict[str, str] = {}
    for tag in newest_first:
        if (prefix := _prefix_of(tag)) is not None:
            examples.setdefault(prefix, tag)
    names = {_words(package.name), _words(package.folder.resolve().name)} - {()}
    own = [prefix for prefix in examples if _words(prefix.removesuffix("v")) in names]
    choices = own or list(examples)
    # Projects often change between 1.0 and v1.0, and then the newest tag has the current habit.
    if len(choices) > 1 and set(choices) != {"", "v"}:
        listed = phrases.some(f"{prefix!r} (as in {examples[prefix]})" for prefix in choices)
        message = f"The tags have several prefixes: {listed}. Choose one with --prefix."
        raise UsageError("prefix-ambiguous", message)
    return choices[0] if choices else DEFAULT_PREFIX


def _prefix_of(tag: str) -> str | None:
    for start in _VERSION_START.finditer(tag):
        try:
            parse_tag(tag, prefix := tag[: start.start()], allow_local=True)
        except ReleaseError:
            continue
        return prefix
    return None


def _words(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\W_]+", text.lower()))
