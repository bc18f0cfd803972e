import tempfile
from collections import defaultdict
from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name

from wheel_release.building.interpreter import Interpreter, find_interpreters
from wheel_release.building.trial import Trial
from wheel_release.building.venv import Environment
from wheel_release.core import activity, phrases
from wheel_release.core.declarations import Option, Output
from wheel_release.core.findings import Finding, error, stop_on_errors
from wheel_release.core.results import Result, Table
from wheel_release.stages.options import DEFAULT_FILES, Files, Pythons, parse_pip_argument
from wheel_release.system.files import find_distributions
from wheel_release.wheels.distribution import Distribution
from wheel_release.wheels.required import Require, unknown_projects
from wheel_release.wheels.wheel import Wheel

LIBRARIES = ("zlib-ng",)


def _parse_module(text: str) -> str:
    if not all(part.isidentifier() for part in text.strip().split(".")):
        raise ValueError(f"{text!r} is not a module's name. Give one name, such as demo.kernels.")
    return text.strip()


@dataclass(frozen=True, kw_only=True)
class TrialOptions:
    """What `release` takes too."""

    imports: Annotated[
        tuple[str, ...],
        Option(
            "A module to import. Default: each wheel's top-level modules.",
            metavar="MODULE",
            name="import",
            parse=_parse_module,
        ),
    ] = ()
    test_command: Annotated[
        str | None,
        Option(
            "A shell command to run with the file installed. It runs in an empty folder, and "
            "`{project}` stands for the current one: `pytest {project}/tests`.",
            metavar="COMMAND",
        ),
    ] = None
    test_requires: Annotated[
        tuple[str, ...],
        Option("What the test command needs.", metavar="REQUIREMENT", parse=parse_pip_argument),
    ] = ()
    no_deps: Annotated[bool, Option("Install each file without its dependencies.")] = False
    require: Require = ()
    python: Pythons = ()


@dataclass(frozen=True, kw_only=True)
class Inputs:
    files: Files = DEFAULT_FILES
    trial: TrialOptions = TrialOptions()


@dataclass(frozen=True)
class Outputs:
    tested: Annotated[tuple[Path, ...], Output("The files that were tried.")] = ()
    skipped: Annotated[tuple[Path, ...], Output("Those for another platform or Python.")] = ()


@dataclass
class _Log:
    tested: set[Path] = field(default_factory=set)
    findings: list[Finding] = field(default_factory=list)
    rows: list[tuple[str, str, str]] = field(default_factory=list)


def run(inputs: Inputs) -> Result[Outputs]:
    paths = find_distributions(inputs.files)
    files = [Distribution(path) for path in paths]
    providers = _providers(files)
    projects = {file.name.project for file in files}
    stop_on_errors(
        [
            error("required-project-missing", m)
            for m in unknown_projects(inputs.trial.require, projects)
        ]
    )
    interpreters, log = find_interpreters(inputs.trial.python), _Log()
    for interpreter in interpreters:
        _try_with(interpreter, files, providers, inputs, log)
    tested = tuple(path for path in paths if path in log.tested)
    skipped = tuple(path for path in paths if path not in log.tested)
    log.rows += [(path.name, "", "skipped: for another platform or Python") for path in skipped]
    if not tested:
        message = (
            f"No file can be installed by {phrases.some(interpreters)} on this machine, so nothing "
            "was tested. Run this where the wheels are meant to run, or name another --python."
        )
        log.findings.append(error("nothing-tested", message))
    headline = f"Tested {phrases.count(len(tested), 'file')}, skipped {len(skipped)}"
    if failed := {finding.file for finding in log.findings if finding.file}:
        headline += f"; {len(failed)} failed"
    table = Table("Smoke test", ("File", "With", "Result"), log.rows)
    return Result(Outputs(tested, skipped), headline, log.findings, [table])


def _providers(files: list[Distribution]) -> dict[str, set[str]]:
    """For each top-level module, the projects that have it."""
    providers = defaultdict(set)
    for file in files:
        for module in Wheel(file.path).modules if file.name.wheel else ():
            providers[module.partition(".")[0]].add(file.name.project)
    return dict(providers)


def _try_with(
    interpreter: Interpreter,
    files: list[Distribution],
    providers: dict[str, set[str]],
    inputs: Inputs,
    log: _Log,
) -> None:
    # A test command may call pip, and must not reach the job's.
    environments = _fresh_environments(interpreter, with_pip=bool(inputs.trial.test_command))
    with closing(environments):
        first = next(environments)
        fitting = _installable(files, interpreter, first)
        for file in fitting:
            activity.say(f"Trying {file.path.name} with {interpreter}")
            project = file.name.project
            trial = Trial(
                file,
                _siblings(file, fitting),
                [
                    m
                    for m in inputs.trial.imports
                    if project in providers.get(m.split(".")[0], {project})
                ],
                inputs.trial.require,
                inputs.trial.test_command,
                inputs.trial.test_requires,
                with_dependencies=not inputs.trial.no_deps,
            )
            steps: list[str] = []
            environment = first if file is fitting[0] else next(environments)
            findings = list(trial.run(environment, steps.append))
            log.tested.add(file.path)
            log.findings += findings
            steps += [f"✗ {finding.id}" for finding in findings]
            log.rows.append((file.path.name, str(interpreter), "; ".join(steps)))


def _fresh_environments(
    interpreter: Interpreter, *, with_pip: bool
) -> Generator[Environment, None, None]:
    """Each is removed when the next is asked for: an installed wheel may weigh gigabytes."""
    while True:
        with tempfile.TemporaryDirectory(
            prefix="wheel-release-", ignore_cleanup_errors=True
        ) as home:
            yield Environment(interpreter, Path(home, "env"), with_pip=with_pip)


def _installable(
    files: list[Distribution], interpreter: Interpreter, environment: Environment
) -> list[Distribution]:
    """In the order that pip prefers them, with sdists last."""
    rank = {tag: place for place, tag in enumerate(environment.supported_tags())}
    ranked = {}
    for file in files:
        wheel = file.name.wheel
        places = (
            [rank[str(tag)] for tag in wheel.tags if str(tag) in rank] if wheel else [len(rank)]
        )
        if places and _allows(file.requires_python, interpreter):
            ranked[file] = min(places)
    return sorted(ranked, key=ranked.__getitem__)


def _allows(requires_python: str, interpreter: Interpreter) -> bool:
    try:
        return interpreter.version in SpecifierSet(requires_python)
    except InvalidSpecifier:
        return True  # pip ignores it too


def _siblings(file: Distribution, fitting: list[Distribution]) -> list[Distribution]:
    """For each other project, the file that this one's pins allow, of its own variant if any."""

    def misfit(other: Distribution) -> tuple[bool, bool]:
        needs = [n for n in file.requirements if canonicalize_name(n.name) == other.name.project]
        allowed = all(n.specifier.contains(other.name.version, prereleases=True) for n in needs)
        return not allowed, other.name.version.local != file.name.version.local

    best: dict[str, Distribution] = {}
    for other in sorted(fitting, key=misfit):
        if other.name.project != file.name.project:
            best.setdefault(other.name.project, other)
    return list(best.values())
