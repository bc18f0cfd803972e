from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from packaging.version import InvalidVersion, Version

from wheel_release import checks, phrases
from wheel_release.declarations import Option, Output
from wheel_release.files import find_distributions
from wheel_release.findings import StageError
from wheel_release.results import Result
from wheel_release.stages.check_grid import grids
from wheel_release.stages.comparing import compare_with_last_release
from wheel_release.stages.gate import CHECK_LIBRARIES, Ignore, MaxSize, Target
from wheel_release.stages.options import DEFAULT_FILES, Expect, Files
from wheel_release.stages.wheel_options import Require

LIBRARIES = (*CHECK_LIBRARIES, "requests")


def _parse_version(text: str) -> Version:
    try:
        return Version(text)
    except InvalidVersion:
        raise ValueError(f"{text!r} is not a version. Give one such as 1.2.3.") from None


@dataclass(frozen=True, kw_only=True)
class SetInputs:
    """What `release` takes too."""

    require: Require = ()
    expect: Expect = ()
    compare_to: Annotated[
        str | None,
        Option("A folder or a simple index URL that has the last release.", metavar="PLACE"),
    ] = None
    strict: Annotated[bool, Option("Treat warnings as errors.")] = False


@dataclass(frozen=True, kw_only=True)
class Inputs(SetInputs):
    files: Files = DEFAULT_FILES
    version: Annotated[
        Version | None,
        Option("The version of every file. `1.2.0` accepts `1.2.0+cu128`.", parse=_parse_version),
    ] = None
    target: Annotated[Target, Option("Whose rules apply. `private` leaves out PyPI's.")] = "pypi"
    ignore: Ignore = ()
    max_size: MaxSize = None


@dataclass(frozen=True)
class Outputs:
    errors: Annotated[int, Output("The number of errors.")] = 0
    warnings: Annotated[int, Output("The number of warnings.")] = 0


def run(inputs: Inputs) -> Result[Outputs]:
    return check(find_distributions(inputs.files), inputs)


def check(files: Sequence[Path], inputs: Inputs) -> Result[Outputs]:
    settings = checks.Settings(
        for_pypi=inputs.target == "pypi",
        ignore=frozenset(inputs.ignore),
        strict=inputs.strict,
        max_size=inputs.max_size,
        version=inputs.version,
        require=inputs.require,
        expect=inputs.expect,
    )
    verdict = checks.check(files, settings)
    findings = verdict.findings
    if inputs.compare_to:
        try:
            findings += compare_with_last_release(verdict.facts, inputs.compare_to)
        except StageError as unreachable:
            findings += unreachable.findings
    errors = sum(finding.is_error for finding in findings)
    outputs = Outputs(errors, len(findings) - errors)
    headline = (
        f"{phrases.count(errors, 'error')} and {phrases.count(outputs.warnings, 'warning')} "
        f"in {phrases.count(len(files), 'file')}, for the target {inputs.target}"
    )
    return Result(outputs, headline, findings, grids(verdict.facts, findings))
