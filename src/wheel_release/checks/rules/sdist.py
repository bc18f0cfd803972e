"""Rules about an sdist as an archive."""

import posixpath
import tarfile

from wheel_release.checks.facts import SdistFacts
from wheel_release.checks.rule import Faults, Rules
from wheel_release.core import phrases
from wheel_release.wheels.member_paths import is_unsafe

rules = Rules(SdistFacts, "Sdists")


def _paths(facts: SdistFacts) -> set[str]:
    return {posixpath.normpath(member.name) for member in facts.sdist.members} - {"."}


@rules.error("sdist-top-folder")
def top_folder(facts: SdistFacts) -> Faults:
    """The archive does not hold exactly one top folder with the project's name and version."""
    tops = sorted({path.partition("/")[0] for path in _paths(facts) if not is_unsafe(path)})
    if len(tops) != 1 or not facts.file.name.is_meant_by(tops[0]):
        yield (
            f"An sdist holds one top folder, named as the file is; this has "
            f"{phrases.some(tops) or 'none'}. Build it with build-dist, and do not rename it."
        )


@rules.error("sdist-unsafe-member")
def unsafe_members(facts: SdistFacts) -> Faults:
    """A member is a device or a pipe, or a path or link that leads out of the top folder."""
    if unsafe := [member.name for member in facts.sdist.members if not _is_safe(member)]:
        yield (
            f"These are devices, or paths or links that lead out of the top folder: "
            f"{phrases.some(unsafe)}. Installers refuse them. Package plain files instead."
        )


def _is_safe(member: tarfile.TarInfo) -> bool:
    # In a tar a backslash is an ordinary character, until it is unpacked on Windows.
    if member.isdev() or is_unsafe(member.name.replace("\\", "/")):
        return False
    if not (member.issym() or member.islnk()):
        return True
    path = posixpath.normpath(member.name)
    start = posixpath.dirname(path) if member.issym() else ""
    target = posixpath.normpath(posixpath.join(start, member.linkname))
    return target.partition("/")[0] == path.partition("/")[0]


@rules.error("sdist-license-file-missing")
def licence_files(facts: SdistFacts) -> Faults:
    """PKG-INFO, of Metadata-Version 2.4 or later, declares a licence file that the archive
    lacks.
    """
    inside = {path.partition("/")[2] for path in _paths(facts)}
    for declared in facts.file.metadata.get("license_files", []):
        if posixpath.normpath(declared) not in inside:
            yield (
                f"PKG-INFO declares the licence file {declared}, which the sdist lacks. "
                "Include it, or correct license-files in pyproject.toml."
            )


@rules.pypi_refusal("pypi-sdist-structure")
def refused_structure(facts: SdistFacts) -> Faults:
    """The sdist has sparse members, or is also a zip."""
    if sparse := [member.name for member in facts.sdist.members if member.issparse()]:
        yield f"PyPI refuses sparse members: {phrases.some(sparse)}. Build it with build-dist."
    if facts.is_also_zip:
        yield "PyPI refuses a file that is both a tar and a zip. Build it with build-dist."
