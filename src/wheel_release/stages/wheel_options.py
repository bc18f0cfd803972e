"""Inputs that the stages which look inside wheels share."""

from typing import Annotated

from wheel_release.declarations import Option
from wheel_release.wheels.required import RequiredFiles

Require = Annotated[
    tuple[RequiredFiles, ...],
    Option(
        "Each wheel must hold at least MIN (1) files that match GLOB. "
        "`PROJECT=` limits this to one project's wheels.",
        metavar="[PROJECT=]GLOB[:MIN]",
        parse=RequiredFiles.parse,
    ),
]
