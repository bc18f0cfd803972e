"""Installs one file into a fresh environment, and tries it as a user would."""

import os
import shlex
import subprocess
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from packaging.utils import canonicalize_name

from wheel_release.building.venv import Environment
from wheel_release.core import activity, phrases
from wheel_release.core.findings import Finding, error
from wheel_release.system import process
from wheel_release.wheels.distribution import Distribution
from wheel_release.wheels.modules import top_level_imports
from wheel_release.wheels.record import Record
from wheel_release.wheels.required import RequiredFiles, shortfalls

_IMPORT = "import importlib, sys; importlib.import_module(sys.argv[1])"


@dataclass(frozen=True)
class Trial:
    file: Distribution
    siblings: Sequence[Distribution]  # one for each other project of the release
    imports: Sequence[str]
    require: Sequence[RequiredFiles]
    test_command: str | None
    test_requires: Sequence[str]
    with_dependencies: bool

    def run(self, environment: Environment, done: Callable[[str], None]) -> Iterator[Finding]:
        """`done` hears of each step that passed."""
        # An empty current folder keeps the source tree out of reach.
        (away := environment.folder / "empty").mkdir()
        if failure := self._install(environment):
            yield failure
            return
        done("installed")
        paths = self._installed_paths(environment)
        for message in shortfalls(self.require, self.file.name.project, paths):
            yield error("required-files-missing", f"Once installed, {message}", self.file.path)
        imported = []
        for module in self.imports or top_level_imports(paths):
            activity.say(f"Importing {module}")
            command = [str(environment.python), "-I", "-c", _IMPORT, module]
            finished = process.run_logged(command, cwd=away, env=environment.variables)
            if finished.ok:
                imported.append(module)
            else:
                cause = (
                    f"import {module} fails once installed. Package what it lacks, or declare it"
                )
                yield self._failure(error("import-failed", cause), finished)
        if imported:
            done(f"imported {phrases.some(imported, 5)}")
        if self.test_command:
            yield from self._test(self.test_command, environment, away, done)

    def _failure(self, finding: Finding, finished: process.Finished) -> Finding:
        detail = finished.tail(8) or f"It exited with {finished.exit_code}, and printed nothing."
        return error(finding.id, f"{finding.message}.\n{detail}", self.file.path)

    def _install(self, environment: Environment) -> Finding | None:
        # A constraint makes pip take a sibling if it is needed, and never the index's namesake.
        constraints = environment.folder / "siblings.txt"
        pins = (f"{s.name.project} @ {s.path.absolute().as_uri()}\n" for s in self.siblings)
        constraints.write_text("".join(pins), encoding="utf-8")
        options = ["--constraint", str(constraints)]
        scope = [] if self.with_dependencies else ["--no-deps"]
        finished = environment.install([*options, *scope, self.file.path.absolute()])
        cause = "pip cannot install it. See why below"
        if not self.file.name.wheel:
            cause += ". An sdist must build alone, with just the requirements that it declares"
        if finished.ok and self.test_requires:
            finished = environment.install([*options, *self.test_requires])
            cause = "pip cannot install the --test-requires. Check their names and versions"
        return None if finished.ok else self._failure(error("install-failed", cause), finished)

    def _installed_paths(self, environment: Environment) -> list[str]:
        for folder in environment.site_folders():
            for record in folder.glob("*.dist-info/RECORD"):
                project = record.parent.stem.rpartition("-")[0]
                if canonicalize_name(project) == self.file.name.project:
                    rows = Record.parse(record.read_bytes()).rows
                    return [path for path in rows if (folder / path).is_file()]
        return []

    def _test(
        self, text: str, environment: Environment, away: Path, done: Callable[[str], None]
    ) -> Iterator[Finding]:
        activity.say(f"Running {text}")
        command = _shell_command(text, environment.folder)
        finished = process.run_logged(command, cwd=away, env=environment.variables)
        if finished.ok:
            done("passed the test command")
        else:
            cause = (
                f"The test command exited with {finished.exit_code}. It runs in an empty folder: "
                "write {project}/tests for a path in the current one"
            )
            yield self._failure(error("test-failed", cause), finished)


def _shell_command(text: str, scratch: Path) -> process.Command:
    """The first line that fails ends the command."""
    if os.name != "nt":
        return ["sh", "-ec", text.replace("{project}", shlex.quote(str(Path.cwd())))]
    lines = text.replace("{project}", subprocess.list2cmdline([Path.cwd()])).splitlines()
    script = scratch / "test.cmd"
    body = "".join(f"{line}\n@if %errorlevel% neq 0 exit /b %errorlevel%\n" for line in lines)
    script.write_text(f"@chcp 65001 >nul\n{body}", encoding="utf-8")
    return ["cmd", "/d", "/c", script]
