"""The checks that every publish stage runs before its first upload."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Literal

from wheel_release import checks
from wheel_release.declarations import Option
from wheel_release.files import find_distributions
from wheel_release.findings import Finding, stop_on_errors
from wheel_release.results import OutputsT_co, Result

CHECK_LIBRARIES = (
    "auditwheel",
    "email-validator",
    "readme-renderer",
    "trove-classifiers",
    "zlib-ng",
)

Target = Literal["pypi", "private"]
_SIZE = re.compile(r"(\d{1,15}(?:\.\d+)?)\s*(?:([kmg])i?)?b?", re.IGNORECASE)


def parse_size(text: str) -> int:
    found = _SIZE.fullmatch(text.strip())
    if not found:
        raise ValueError(f"{text!r} is not a size. Write bytes, or a size such as 250MiB.")
    return int(float(found[1]) * 1024 ** " kmg".index((found[2] or " ").lower()))


Ignore = Annotated[
    tuple[str, ...],
    Option("The id of a check to leave out.", metavar="ID", parse=checks.parse_rule_id),
]
MaxSize = Annotated[
    int | None,
    Option(
        "The most that one file may weigh, in bytes or as `250MiB`. As on PyPI, MB means MiB. "
        "Default: 100MiB for the target `pypi`, no limit for `private`.",
        metavar="SIZE",
        parse=parse_size,
    ),
]


@dataclass(frozen=True, kw_only=True)
class GateInputs:
    target: Annotated[
        Target | None,
        Option("Whose rules apply. Default: `pypi` for PyPI and TestPyPI, else `private`."),
    ] = None
    ignore: Ignore = ()
    max_size: MaxSize = None


def pass_gate(files: Sequence[Path], inputs: GateInputs, *, to_pypi: bool = False) -> list[Finding]:
    """The warnings. Any error stops the stage."""
    settings = checks.Settings(
        for_pypi=to_pypi if inputs.target is None else inputs.target == "pypi",
        ignore=frozenset(inputs.ignore),
        max_size=inputs.max_size,
    )
    findings = checks.check(files, settings).findings
    stop_on_errors(findings)
    return findings


def publish_if_sound(
    patterns: Sequence[str],
    inputs: GateInputs,
    publish: Callable[[Sequence[Path]], Result[OutputsT_co]],
    *,
    to_pypi: bool = False,
) -> Result[OutputsT_co]:
    """A whole publish stage: find the files, check them, publish, and report on both."""
    files = find_distributions(patterns)
    warnings = pass_gate(files, inputs, to_pypi=to_pypi)
    result = publish(files)
    return replace(result, findings=[*warnings, *result.findings])
