"""The one place that starts other programs."""

import os
import subprocess
import sys
import sysconfig
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from wheel_release.core import activity
from wheel_release.core.findings import UsageError

_KEPT_LINES = 2000
_LONGEST_LINE = 1 << 16
# A build back end or a test runs other people's code, which has no use for our credentials.
_WITHHELD = ("INPUT_", "TWINE_PASSWORD", "ACTIONS_ID_TOKEN_REQUEST_")

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Finished:
    exit_code: int
    output: str  # the last lines of both streams

    @property
    def ok(self) -> bool:
        return self.exit_code == 0

    def tail(self, line_count: int = 12) -> str:
        return "\n".join([line for line in self.output.splitlines() if line.strip()][-line_count:])


def run(
    command: Command,
    *,
    cwd: Path | None = None,
    env: Mapping[str, str | None] | None = None,
    on_line: Callable[[str], None] | None = None,
    with_stderr: bool = True,
) -> Finished:
    """Run a program to its end. `env` changes our own environment; None removes a variable."""
    inherited = {key: value for key, value in os.environ.items() if not key.startswith(_WITHHELD)}
    changed = {**inherited, **(env or {})}
    try:
        child = subprocess.Popen(
            command,
            cwd=cwd,
            env={key: value for key, value in changed.items() if value is not None},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT if with_stderr else subprocess.DEVNULL,
            encoding="utf-8",
            errors="replace",
        )
    except OSError as cause:
        message = f"Cannot start {command[0]}: {cause.strerror}. Install it, or put it on PATH."
        raise UsageError("program-missing", message) from cause
    lines: deque[str] = deque(maxlen=_KEPT_LINES)
    with child:
        try:
            while child.stdout and (line := child.stdout.readline(_LONGEST_LINE)):
                lines.append(line.rstrip("\n"))
                if on_line:
                    on_line(lines[-1])
        except BaseException:
            child.kill()
            raise
    return Finished(child.returncode, "\n".join(lines))


def run_logged(
    command: Command, *, cwd: Path | None = None, env: Mapping[str, str | None] | None = None
) -> Finished:
    """Run a program, and show its output as it comes."""
    return run(command, cwd=cwd, env=env, on_line=lambda line: activity.say(f"  │ {line}"))


def own_module(module: str) -> list[str]:
    """The command for a module of the tool's own environment, deaf to the job's PYTHONPATH."""
    return [sys.executable, "-E", "-P", "-u", "-X", "utf8", "-m", module]


def path_with_own_programs() -> str:
    """PATH for finding patchelf, which pip put beside the tool, in a folder not on the job's."""
    return os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", os.defpath)])
