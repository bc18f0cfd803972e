"""Inputs that several stages share."""

from pathlib import Path
from typing import Annotated

from wheel_release.declarations import Option

DEFAULT_FILES = ("dist",)

Files = Annotated[
    tuple[str, ...],
    Option("Wheels and sdists: files, folders or globs.", positional=True),
]
Prefix = Annotated[
    str,
    Option("What comes before the version in a tag. May be empty.", keeps_empty=True),
]
AllowLocal = Annotated[bool, Option("Accept a tag with a local version, such as `v1.2.3+cu128`.")]
Expect = Annotated[
    tuple[str, ...],
    Option(
        "A file name pattern that some file must match. Braces expand: "
        "`*-cp{312,313}-*-win_amd64.whl` is two patterns.",
        metavar="GLOB",
    ),
]
DryRun = Annotated[bool, Option("Show the plan and change nothing.")]
Pythons = Annotated[
    tuple[str, ...],
    Option(
        "An interpreter to build or test with: a path, a command, or a version such as `3.12`. "
        "Default: the job's `python`.",
        metavar="PYTHON",
    ),
]
PackageDir = Annotated[
    Path, Option("The folder with `pyproject.toml` or `setup.py`.", positional=True)
]


def parse_pip_argument(text: str) -> str:
    if text.strip().startswith("-"):
        raise ValueError(f"{text!r} is not a requirement. Set pip's options as PIP_* variables.")
    return text.strip()
