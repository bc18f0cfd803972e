"""Inputs that several stages share."""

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
