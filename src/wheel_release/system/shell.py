"""Turns a user's shell text into a command for `process.run`: `sh`, or `cmd` on Windows."""

import os
import re
import shlex
import subprocess
from collections.abc import Iterator
from pathlib import Path

from wheel_release.system import process

_STOP_ON_FAILURE = "@if %errorlevel% neq 0 exit /b %errorlevel%"
_OPENS_BLOCK = re.compile(r"(^|\s)\($")


def with_project(text: str) -> str:
    """A user's command runs in another folder, so `{project}` stands for the current one."""
    return text.replace("{project}", quote(Path.cwd()))


def quote(argument: str | Path) -> str:
    if os.name != "nt":
        return shlex.quote(str(argument))
    text = str(argument)
    quoted = f'"{text}"' if re.search(r"[&()^,;=]", text) else subprocess.list2cmdline([text])
    return quoted.replace("%", "%%")


def command(text: str, scratch: Path) -> process.Command:
    """The first line that fails ends it. On Windows, batch files are written into `scratch`."""
    if os.name != "nt":
        return ["sh", "-ec", text]
    return ["cmd", "/d", "/c", "call", _write_batch_files(text, scratch)]


def _write_batch_files(text: str, folder: Path) -> Path:
    """A batch file that runs another without `call`, as `npm test` does, never goes on.

    So each statement is a file of its own, and the main one calls them in turn.
    """
    main = ["@chcp 65001 >nul", '@set "WHEEL_RELEASE_STEPS=%~dp0"']
    for number, statement in enumerate(_statements(text)):
        name = f"step-{number}.cmd"
        _write_lines(folder / name, statement)
        main += [f'@call "%WHEEL_RELEASE_STEPS%{name}"', _STOP_ON_FAILURE]
    _write_lines(folder / "steps.cmd", main)
    return folder / "steps.cmd"


def _statements(text: str) -> Iterator[list[str]]:
    """Lines stay together in a block in parentheses, and after a `^`."""
    lines: list[str] = []
    depth = 0
    for line in filter(str.strip, text.splitlines()):
        lines.append(line)
        if line.lstrip().startswith(")"):
            depth -= 1
        if _OPENS_BLOCK.search(line.rstrip()):
            depth += 1
        if depth <= 0 and not line.endswith("^"):
            yield lines
            lines = []
    if lines:
        yield lines


def _write_lines(path: Path, lines: list[str]) -> None:
    path.write_text("\n".join(lines) + "\n", encoding="utf-8", newline="\r\n")
