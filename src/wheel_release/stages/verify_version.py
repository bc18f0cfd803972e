from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from packaging.version import Version

from wheel_release.core import phrases
from wheel_release.core.declarations import Option, Output
from wheel_release.core.findings import Finding, error, warning
from wheel_release.core.results import Block, Note, Result, Table
from wheel_release.project.git import Checkout
from wheel_release.project.tags import ReleaseTag, given_or_pushed_tag, parse_tag
from wheel_release.project.versions.discovery import Discovery, discover
from wheel_release.project.versions.readers import Source
from wheel_release.stages.options import Prefix, Sources, Tag
from wheel_release.system.user_files import require_folder, require_small_file

LIBRARIES = ()


@dataclass(frozen=True, kw_only=True)
class Inputs:
    tag: Tag = None
    prefix: Prefix = "v"
    source: Sources = ()
    package_dir: Annotated[
        Path, Option("The folder with `pyproject.toml` or `setup.py`.", metavar="DIR")
    ] = Path()


@dataclass(frozen=True)
class Outputs:
    version: Annotated[
        str, Output("The version, normalised. Empty with no tag, if only the build knows it.")
    ] = ""
    sources: Annotated[tuple[Path, ...], Output("The files that state it.")] = ()


def run(inputs: Inputs) -> Result[Outputs]:
    require_folder(inputs.package_dir)
    text = given_or_pushed_tag(inputs.tag)
    tag = parse_tag(text, inputs.prefix, allow_local=True) if text else None
    found = _named(inputs.source) if inputs.source else discover(inputs.package_dir)
    findings = [*found.findings, *_disagreements(found.sources, tag)]
    if found.is_empty:
        message = (
            "No version is stated in version.txt, pyproject.toml, setup.cfg, setup.py or "
            "Cargo.toml. Name the package's folder, or name the file with --source."
        )
        findings.append(error("version-source-missing", message, inputs.package_dir))
    if tag:
        findings += _commit_findings(tag, inputs.package_dir)
    version = tag.version if tag else next((source.version for source in found.sources), None)
    outputs = Outputs(str(version or ""), tuple(source.path for source in found.sources))
    return Result(outputs, _headline(found, version, findings), findings, _blocks(found, tag))


def _named(paths: tuple[Path, ...]) -> Discovery:
    found = Discovery()
    for path in paths:
        require_small_file(path)
        if found.add(path):
            continue
        is_build_file = path.name in ("pyproject.toml", "setup.py", "setup.cfg")
        if is_build_file and (left_to_build := discover(path.parent).left_to_build):
            found.left_to_build = left_to_build
        else:
            message = "It states no version as plain text. Name the file that does."
            found.findings.append(error("version-source-missing", message, path))
    return found


def _disagreements(sources: list[Source], tag: ReleaseTag | None) -> Iterator[Finding]:
    if tag:
        wanted, authority = tag.version, f"the tag {tag.name} says {tag.version}"
    elif sources:
        # version.txt, where there is one, is the source of truth.
        first = max(sources, key=lambda source: source.path.suffix == ".txt")
        wanted, authority = first.version, f"{first.path.as_posix()} says {first.text}"
    for source in sources:
        # The build often adds the label of a tag such as v1.2.0+cu128.
        if source.version not in (wanted, Version(wanted.public) if tag else wanted):
            remedy = "Correct the file and tag that commit, or use the right tag."
            message = f"{source.path.name} says {source.text}, but {authority}. "
            message += remedy if tag else "Make them agree."
            yield error("version-source-mismatch", message, source.path)


def _commit_findings(tag: ReleaseTag, package_dir: Path) -> Iterator[Finding]:
    if not (checkout := Checkout.around(package_dir)):
        return
    head, tagged = checkout.commit_of("HEAD"), checkout.commit_of(f"refs/tags/{tag.name}")
    if not (head and tagged):
        remedy = "Fetch the tag, or check it out." if head else "Check that git works here."
        message = f"This clone does not show the tag {tag.name}, so HEAD may be another commit."
        yield warning("tag-not-in-clone", f"{message} {remedy}")
    elif head != tagged:
        message = f"The tag {tag.name} is at commit {tagged}, but {head} is checked out."
        yield error("tag-commit-mismatch", f"{message} Check out the tag.")


def _headline(found: Discovery, version: Version | None, findings: list[Finding]) -> str:
    if any(finding.is_error for finding in findings):
        return "The version could not be verified"
    if not found.sources:
        return "Only the build knows the version, so it is checked on the built files"
    return f"{version} in {phrases.some(source.path.as_posix() for source in found.sources)}"


def _blocks(found: Discovery, tag: ReleaseTag | None) -> list[Block]:
    rows = [(f"tag {tag.name}", str(tag.version))] if tag else []
    rows += [(source.path.as_posix(), source.text) for source in found.sources]
    blocks: list[Block] = [Table("Version sources", ("Source", "Says"), rows)] if rows[1:] else []
    if found.left_to_build:
        blocks.append(
            Note(
                f"{found.left_to_build.as_posix()} leaves the version to the build. It is checked "
                "on the built files instead, by release or by check-dist --version."
            )
        )
    return blocks
