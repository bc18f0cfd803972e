"""Finds the interpreter that `--python` names."""

import json
import os
import re
import shutil
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from packaging.version import Version

from wheel_release.core.findings import UsageError
from wheel_release.system import process

_BARE_VERSION = re.compile(r"(?P<release>(?P<major>\d)\.(?P<minor>\d+)(?:\.\d+)?)(?P<t>t?)")
# It must run on any Python 3.
_PROBE = """
import importlib.util, json, sys, sysconfig
pip = __import__("pip").__version__ if importlib.util.find_spec("pip") else "0"
version = "%d.%d.%d" % sys.version_info[:3]
print(json.dumps([sys.executable, version, bool(sysconfig.get_config_var("Py_GIL_DISABLED")), pip]))
"""


@dataclass(frozen=True)
class Interpreter:
    path: Path
    version: str
    is_free_threaded: bool
    pip: Version  # 0 where it has none

    def __str__(self) -> str:
        return f"Python {self.version}{'t' * self.is_free_threaded}"


def find_interpreters(names: Sequence[str]) -> list[Interpreter]:
    """With no names, the job's own Python."""
    return list(dict.fromkeys(map(_find, names or [""])))


def _find(name: str) -> Interpreter:
    wanted = _BARE_VERSION.fullmatch(name)
    for candidate in _candidates(name, wanted):
        if (found := _probe(candidate)) and (
            not wanted
            or (
                f"{found.version}.".startswith(f"{wanted['release']}.")
                and found.is_free_threaded == bool(wanted["t"])
            )
        ):
            return found
    raise UsageError(
        "python-not-found",
        f"No working Python 3 is named {name!r}. Install it, as with actions/setup-python, or give "
        "a path. In YAML, put a version in quotes: 3.10 without them means 3.1.",
    )


def _candidates(name: str, wanted: re.Match[str] | None) -> Iterator[str | Path]:
    if name and not wanted:
        yield name
        return
    if not wanted:
        yield from ("python", "python3", sys.executable)
        return
    major, minor, threading = wanted.group("major", "minor", "t")
    yield from (f"python{major}.{minor}{threading}", "python3", "python")
    short = f"cp{major}{minor}"
    yield from sorted(Path("/opt/python").glob(f"{short}-{short}*/bin/python"))  # manylinux images
    if tool_cache := os.environ.get("RUNNER_TOOL_CACHE"):
        for home in sorted(Path(tool_cache).glob(f"Python/{major}.{minor}.*/*/")):
            yield from (home / "bin" / "python", home / "python.exe")


def _probe(candidate: str | Path) -> Interpreter | None:
    if not (program := shutil.which(candidate)):
        return None
    # As one line, because a launcher on Windows may be a batch file.
    finished = process.run(
        [program, "-I", "-c", _PROBE.strip().replace("\n", "; ")], with_stderr=False
    )
    try:
        path, version, is_free_threaded, pip = json.loads(finished.tail(1))
        return Interpreter(Path(path), version, is_free_threaded, Version(pip))
    except (ValueError, TypeError):
        return None
