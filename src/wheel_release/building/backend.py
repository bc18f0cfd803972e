"""Calls a project's build back end, under any Python."""

import os
import re
import subprocess
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import build

from wheel_release.building.interpreter import Interpreter
from wheel_release.building.venv import Environment
from wheel_release.core import activity
from wheel_release.core.findings import ReleaseError
from wheel_release.system import process
from wheel_release.system.files import SDIST_SUFFIX, WHEEL_SUFFIX

Kind = Literal["sdist", "wheel"]

_TOOL = r"(?<![.\w])(gcc|cc|g\+\+|c\+\+|clang|nvcc|cargo|rustc?|cmake|make|compilers?|linker)(?!\w)"
_ABSENT = r"not found|no such file|not installed|can.?t find|could not find|unable to|unknown"
# A compiler that says a source file or header is absent is itself present.
_ABSENT_SOURCE = r"^\S+: (fatal )?error: .*\.\w+'?(: no such file| file not found)"


def names_missing_compiler(line: str) -> bool:
    names_one = re.search(_TOOL, line) and re.search(_ABSENT, line)
    return bool(names_one and not re.search(_ABSENT_SOURCE, line))


def _delivered(kind: Kind, path: Path) -> Path:
    suffix = SDIST_SUFFIX if kind == "sdist" else WHEEL_SUFFIX
    if not (path.name.endswith(suffix) and path.is_file()):
        message = f"The back end names {path.name} as its {kind}, but wrote no such {suffix} file."
        raise ReleaseError("build-failed", f"{message} Check its version and settings.")
    return path


@dataclass(frozen=True)
class BackendSettings:
    isolated: bool
    extra_requirements: Sequence[str]
    config_settings: Mapping[str, str | list[str]]
    variables: Mapping[str, str]


class Backend:
    """One environment serves an interpreter's sdist and wheel."""

    def __init__(self, interpreter: Interpreter, settings: BackendSettings, home: Path) -> None:
        self._interpreter, self._settings, self._home = interpreter, settings, home
        self._environment = Environment(interpreter, home / "env") if settings.isolated else None
        self._installed: set[str] = set()
        self._last = process.Finished(0, "")

    def build(
        self,
        kind: Kind,
        source: Path,
        *,
        variables: Mapping[str, str] | None = None,
        hint: str = "",
    ) -> Path:
        activity.say(f"Building the {kind} with {self._interpreter}")

        def run_hook(
            cmd: Sequence[str],
            cwd: str | None = None,
            extra_environ: Mapping[str, str] | None = None,
        ) -> None:
            env = {**self._variables(), **(variables or {}), **(extra_environ or {})}
            self._last = process.run_logged(cmd, cwd=Path(cwd) if cwd else None, env=env)
            if not self._last.ok:
                raise subprocess.CalledProcessError(self._last.exit_code, cmd)

        python = self._environment.python if self._environment else self._interpreter.path
        settings = self._settings.config_settings
        with warnings.catch_warnings(record=True) as caught:
            try:
                builder = build.ProjectBuilder(source, str(python), run_hook)
                if self._environment:
                    extra = self._settings.extra_requirements
                    self._install(self._environment, {*builder.build_system_requires, *extra})
                    self._install(self._environment, builder.get_requires_for_build(kind, settings))
                return _delivered(kind, Path(builder.build(kind, self._home / kind, settings)))
            except (build.BuildException, build.BuildBackendException, UnicodeError) as cause:
                raise self._failure(kind, source, cause, hint) from cause
            finally:
                for item in caught:
                    activity.say(f"  │ {item.message}")

    def _variables(self) -> dict[str, str | None]:
        if self._environment:
            return {**self._environment.variables, **self._settings.variables}
        # A back end such as maturin is a program beside the interpreter.
        path = os.pathsep.join([str(self._interpreter.path.parent), os.environ.get("PATH", "")])
        return {"PATH": path, **self._settings.variables}

    def _install(self, environment: Environment, requirements: set[str]) -> None:
        if requirements - self._installed:
            self._installed |= requirements
            finished = environment.install(["--", *sorted(self._installed)])
            if not finished.ok:
                message = (
                    "pip cannot install the build requirements. Check their names and versions."
                )
                raise ReleaseError("build-requirements-failed", f"{message}\n{finished.tail(6)}")

    def _failure(self, kind: Kind, source: Path, cause: Exception, hint: str) -> ReleaseError:
        output = "" if self._last.ok else self._last.output
        pyproject = source / "pyproject.toml"
        if any(map(names_missing_compiler, output.lower().splitlines())):
            hint = f"A compiler seems to be missing. Install it. {hint}"
            if os.environ.get("WHEEL_RELEASE_IMAGE"):
                hint = (
                    "The Docker action has no compiler. Use the composite action, "
                    "actions/build-dist, which builds with the runner's."
                )
        elif self._last.exit_code < 0:
            hint = f"Signal {-self._last.exit_code} ended it. Check that memory did not run out."
        elif pyproject.is_file() and pyproject.read_bytes().startswith(b"\xef\xbb\xbf"):
            hint = (
                "pyproject.toml starts with a byte-order mark, which pip refuses. Save it without."
            )
        elif not self._environment and "not available" in str(cause):
            hint = f"Install the back end into {self._interpreter.path}, or drop --no-isolation."
        detail = self._last.tail() if output else str(cause)
        message = (
            f"Building the {kind} with {self._interpreter} failed. {hint or 'The log says why.'}"
        )
        return ReleaseError("build-failed", f"{message}\n{detail}")
