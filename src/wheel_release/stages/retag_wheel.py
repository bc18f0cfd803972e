import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from wheel_release.core import phrases
from wheel_release.core.declarations import Option, Output
from wheel_release.core.findings import UsageError, stop_on_errors
from wheel_release.core.results import Result
from wheel_release.stages.options import DEFAULT_FILES, Files
from wheel_release.stages.options.editing import OutputOptions
from wheel_release.wheels.binaries.model import OsVersion, parse_version
from wheel_release.wheels.compatibility.platform import Family, Platform
from wheel_release.wheels.compatibility.widest import widest_platforms
from wheel_release.wheels.editing import rewrite
from wheel_release.wheels.editing.batch import Batch
from wheel_release.wheels.editing.retag import retag

LIBRARIES = ("auditwheel", "zlib-ng")

# Their binaries are not judged. Any other unknown tag is a misspelling, which would escape too.
_OTHER_SYSTEMS = (
    "aix", "android", "cygwin", "dragonfly", "emscripten", "freebsd", "gnu", "haiku", "illumos",
    "ios", "mingw", "msys", "netbsd", "openbsd", "os390", "os400", "pyemscripten", "pyodide",
    "solaris", "sunos", "tvos", "visionos", "wasi", "watchos", "xros",
)  # fmt: skip


def _parse_tags(text: str) -> str:
    tags = sorted(set(text.strip().lower().split(".")))
    if not all(re.fullmatch(r"[a-z][a-z0-9_]*", tag) for tag in tags):
        raise ValueError(f"{text!r} is not a tag. Use letters, digits and _; join tags with dots.")
    return ".".join(tags)


def _parse_platform_tags(text: str) -> str:
    tags = _parse_tags(text)
    for tag in [] if tags == "auto" else tags.split("."):
        if Platform.parse(tag).family is Family.OTHER and not tag.startswith(_OTHER_SYSTEMS):
            raise ValueError(
                f"{tag!r} is not a platform tag. Write auto, or a tag such as "
                "manylinux_2_28_x86_64, macosx_11_0_arm64 or win_amd64."
            )
    return tags


@dataclass(frozen=True, kw_only=True)
class NewTags:
    """The tags to give. `release` takes these too."""

    platform_tag: Annotated[
        str | None,
        Option(
            "The new platform tag, or `auto` for the widest true one, which is never below "
            "`$MACOSX_DEPLOYMENT_TARGET`. With no new tag, WHEEL is made to match the file name.",
            metavar="TAG|auto",
            parse=_parse_platform_tags,
        ),
    ] = None
    python_tag: Annotated[
        str | None, Option("The new Python tag, such as `cp312`.", metavar="TAG", parse=_parse_tags)
    ] = None
    abi_tag: Annotated[
        str | None, Option("The new ABI tag, such as `abi3`.", metavar="TAG", parse=_parse_tags)
    ] = None

    @property
    def requested(self) -> bool:
        return bool(self.platform_tag or self.python_tag or self.abi_tag)


@dataclass(frozen=True, kw_only=True)
class Inputs:
    files: Files = DEFAULT_FILES
    output: OutputOptions = OutputOptions()
    tags: NewTags = NewTags()


@dataclass(frozen=True)
class Outputs:
    files: Annotated[tuple[Path, ...], Output("The files written, sdists included.")] = ()


def run(inputs: Inputs) -> Result[Outputs]:
    tags = inputs.tags
    batch = Batch(inputs.files, inputs.output.folder())
    scans = {plan.wheel: rewrite.verify(plan.wheel, binaries=True) for plan in batch.plans}
    for plan in batch.plans:
        old, binaries = plan.name, scans[plan.wheel].binaries
        platform = tags.platform_tag or old.platform
        if platform == "auto":
            platform = ".".join(widest_platforms(old.platforms, binaries, _deployment_target()))
        python, abi = tags.python_tag or old.python, tags.abi_tag or old.abi
        retag(plan, binaries, python=python, abi=abi, platform=platform)
    stop_on_errors(batch.findings)
    files = batch.write(lambda plan: scans[plan.wheel])
    headline = f"Wrote {phrases.count(len(files), 'file')}"
    return Result(Outputs(tuple(files)), headline, batch.findings, batch.report(files))


def _deployment_target() -> OsVersion:
    text = os.environ.get("MACOSX_DEPLOYMENT_TARGET", "").strip()
    if text and not parse_version(text):
        message = f"MACOSX_DEPLOYMENT_TARGET is {text!r}. Set it to a version such as 11.0."
        raise UsageError("input-invalid", message)
    return (parse_version(text) or ())[:2]
