"""Installs pinned requirements into a virtual environment, with one pip on each core.

Most of pip's time goes into reading each library's page on the index, one after another.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

MOST_PIPS = 4
WORK_PER_LIBRARY = 20  # a library costs pip about as much as this many files of a release
PIP_OPTIONS = (
    *("--quiet", "--disable-pip-version-check", "--no-input", "--no-warn-script-location"),
    *("--no-user", "--no-compile", "--no-deps", "--only-binary=:all:", "--require-hashes"),
    "--ignore-installed",  # which spares pip a look at what the environment has
)
# On a line of its own, since a .pth file may print too.
_PRINT_PIP_FILE = "import pip; print(); print(pip.__file__)"
# pip alone, and none of the libraries that lie beside it.
_RUN_PIP_FROM_FILE = """
import importlib.util, runpy, sys
spec = importlib.util.spec_from_file_location("pip", sys.argv.pop(1))
sys.modules["pip"] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(sys.modules["pip"])
runpy.run_module("pip", run_name="__main__", alter_sys=True)
"""


class PipError(Exception):
    """pip is missing, or has failed."""


def install(
    requirements: Sequence[str], home: Path, python: Path, variables: Mapping[str, str]
) -> None:
    """Each pip fills a prefix of its own, so that none meets what another has half written."""
    pip_install = [*_borrowed_pip(python, variables), "install", *PIP_OPTIONS]
    shares = even_shares(requirements, min(os.cpu_count() or 1, MOST_PIPS))
    with tempfile.TemporaryDirectory(dir=home) as scratch:
        prefixes = [Path(scratch, str(number)) for number in range(len(shares))]
        commands = []
        for share, prefix in zip(shares, prefixes, strict=True):
            prefix.mkdir()
            listing = prefix.with_suffix(".txt")
            listing.write_text("\n".join(share))
            commands.append([*pip_install, "--prefix", prefix, "--requirement", listing])
        _run_together(commands, variables)
        for prefix in prefixes:
            _move_contents(prefix, home)


def _move_contents(source: Path, target: Path) -> None:
    """Whole folders where it can, since a move for each file is slow in a container."""
    for path in list(source.iterdir()):
        new_path = target / path.name
        if new_path.is_dir():
            _move_contents(path, new_path)
        else:
            path.replace(new_path)


def even_shares(requirements: Sequence[str], most: int) -> list[list[str]]:
    shares: list[list[str]] = [[] for _ in range(most)]
    for requirement in sorted(requirements, key=_work, reverse=True):
        lightest = min(shares, key=lambda share: sum(map(_work, share)))
        lightest.append(requirement)
    return [share for share in shares if share]


def _work(requirement: str) -> int:
    """A pin has a hash for each file of its release, and more files make a longer page."""
    return WORK_PER_LIBRARY + requirement.count("--hash")


def _borrowed_pip(python: Path, variables: Mapping[str, str]) -> list[str | Path]:
    """Adding pip to the environment would take seconds, and `pip --python` starts pip twice."""
    base_python = getattr(sys, "_base_executable", sys.executable)
    found = subprocess.run(
        [base_python, "-I", "-X", "utf8", "-c", _PRINT_PIP_FILE],
        env=variables,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if found.returncode != 0:
        raise PipError(f"{base_python} has no pip.")
    pip_file = found.stdout.splitlines()[-1]
    # An empty --python overrides one in the user's pip.conf.
    return [python, "-I", "-c", _RUN_PIP_FROM_FILE, pip_file, "--python="]


def _run_together(commands: Sequence[list[str | Path]], variables: Mapping[str, str]) -> None:
    """With no threads, since an import that waits for us holds the import lock."""
    with ExitStack() as cleanup:
        pips = []
        for command in commands:
            pip = subprocess.Popen(
                command,
                env=variables,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                encoding="utf-8",
                errors="replace",
            )
            cleanup.enter_context(pip)
            cleanup.callback(pip.kill)  # after an interrupt
            pips.append(pip)
        complaints = [pip.communicate()[1] for pip in pips]
    for pip, complaint in zip(pips, complaints, strict=True):
        if pip.returncode != 0:
            raise PipError(complaint.strip())
