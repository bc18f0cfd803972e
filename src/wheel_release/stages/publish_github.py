import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from wheel_release import phrases
from wheel_release.declarations import Option, Output
from wheel_release.findings import ReleaseError, UsageError, error, stop_on_errors, warning
from wheel_release.results import Note, Result
from wheel_release.stages.gate import CHECK_LIBRARIES, GateInputs, publish_if_sound
from wheel_release.stages.options import DEFAULT_FILES, DryRun, Files
from wheel_release.stages.publishing import Delivery, UploadOutputs
from wheel_release.versions.tags import pushed_tag, tag_name
from wheel_release.wheels.distribution import Distribution

LIBRARIES = (*CHECK_LIBRARIES, "pygithub", "requests")

ASSET_SIZE_LIMIT = 2 << 30
LONGEST_NOTES = 125_000

_REPOSITORY = re.compile(r"[\w-][\w.-]*/(?!\.\.?$)[\w.-]+", re.ASCII)
_NOT_IN_A_TAG = re.compile(r"[\x00-\x20\x7f~^:?*\[\\\ud800-\udfff]|(^|/)\.|\.\.|^refs/|^/|/$")


def _parse_repository(text: str) -> str:
    if not _REPOSITORY.fullmatch(text.strip()):
        raise ValueError(f"{text!r} is not a repository. Write OWNER/NAME.")
    return text.strip()


@dataclass(frozen=True, kw_only=True)
class GithubInputs:
    repository: Annotated[
        str | None,
        Option(
            "The repository that gets the release.",
            metavar="OWNER/NAME",
            parse=_parse_repository,
            env="GITHUB_REPOSITORY",
        ),
    ] = None
    token: Annotated[
        str | None,
        Option(
            "A token that may write the repository's contents.",
            env="GITHUB_TOKEN",
            secret=True,
            action_default="${{ github.token }}",
        ),
    ] = None
    notes_file: Annotated[
        Path | None,
        Option("Markdown in UTF-8, for a release that has no notes yet.", metavar="FILE"),
    ] = None
    draft: Annotated[
        bool, Option("Leave the release a draft, so that other jobs can add to it.")
    ] = False


@dataclass(frozen=True, kw_only=True)
class Inputs(GateInputs, GithubInputs):
    files: Files = DEFAULT_FILES
    tag: Annotated[
        str | None, Option("The release's tag, which must exist. Default: the pushed tag.")
    ] = None
    dry_run: DryRun = False


@dataclass(frozen=True, kw_only=True)
class Outputs(UploadOutputs):
    url: Annotated[str, Output("The release's page. A draft's changes when it is published.")] = ""


def run(inputs: Inputs) -> Result[Outputs]:
    return publish_if_sound(inputs.files, inputs, lambda files: publish(files, inputs))


def publish(files: Sequence[Path], inputs: Inputs) -> Result[Outputs]:
    """Attach files that passed the gate."""
    from wheel_release.remotes.github.api import GithubApi
    from wheel_release.remotes.github.release import TagRelease

    distributions = [Distribution(path) for path in files]
    _refuse_oversized(distributions)
    tag, notes = _tag(inputs), _read_notes(inputs.notes_file)
    prerelease = any(file.name.version.is_prerelease for file in distributions)
    api = GithubApi(_repository(inputs), _token(inputs))
    release = TagRelease(api, tag, notes=notes, prerelease=prerelease)
    plan = release.plan(distributions, to_publish=not inputs.draft)
    delivery = Delivery(plan, dry_run=inputs.dry_run)
    if not inputs.dry_run:
        with delivery.attempt():
            for file in delivery.to_upload:
                (delivery.mark_uploaded if release.upload(file) else delivery.mark_present)(file)
            release.confirm(distributions)
            release.finish(distributions, publish=not inputs.draft)
    warnings = []
    if release.has_other_notes:
        message = f"{release.url} has other notes, which are kept. Edit them there."
        warnings.append(warning("github-notes-kept", message, inputs.notes_file or ""))
    outputs = Outputs(url=release.url, uploaded=delivery.uploaded, skipped=delivery.skipped)
    state = _state(release.url, inputs, is_published=release.is_published)
    return delivery.result(outputs, warnings, [Note(state)])


def _state(url: str, inputs: Inputs, *, is_published: bool) -> str:
    if is_published:
        return f"The release is published: {url}"
    if inputs.dry_run:
        return f"The release would {'be left a draft' if inputs.draft else 'be published'}."
    return f"The release is a draft, hidden from users: {url}" if url else "No release was made."


def _refuse_oversized(files: Sequence[Distribution]) -> None:
    remedy = "Try rewrite-wheel --shrink, or keep the file in S3 with publish-index."
    stop_on_errors([
        error(
            "github-asset-too-large",
            f"It has {file.size:,} bytes, and an asset must be under "
            f"{phrases.size(ASSET_SIZE_LIMIT)}. {remedy}",
            file.path,
        )
        for file in files
        if file.size >= ASSET_SIZE_LIMIT
    ])  # fmt: skip


def _tag(inputs: Inputs) -> str:
    tag = tag_name(inputs.tag or pushed_tag() or "")
    if not tag:
        raise UsageError(
            "tag-missing", "No tag was given, and no tag started this run. Pass --tag."
        )
    if _NOT_IN_A_TAG.search(tag):
        raise ReleaseError("tag-invalid", f"{tag!r} cannot be a git tag. Give one such as v1.2.3.")
    return tag


def _repository(inputs: Inputs) -> str:
    if not inputs.repository:
        raise UsageError("input-missing", "No repository is set. Pass --repository OWNER/NAME.")
    return inputs.repository


def _token(inputs: Inputs) -> str:
    if not inputs.token or not re.fullmatch(r"[!-~]+", inputs.token):
        raise UsageError(
            "github-token-missing",
            "The token is empty, or holds characters that no token has. Pass `token`, or set "
            "GITHUB_TOKEN.",
        )
    return inputs.token


def _read_notes(path: Path | None) -> str:
    if path is None:
        return ""
    try:
        with path.open(encoding="utf-8-sig") as file:
            notes = file.read(LONGEST_NOTES + 1)
    except UnicodeDecodeError as cause:
        message = "The notes are not UTF-8. Save the file as UTF-8."
        raise UsageError("github-notes-invalid", message, path) from cause
    if len(notes) > LONGEST_NOTES:
        message = f"GitHub takes at most {LONGEST_NOTES:,} characters of notes. Shorten them."
        raise UsageError("github-notes-invalid", message, path)
    return notes.strip("\n") if notes.strip() else ""
