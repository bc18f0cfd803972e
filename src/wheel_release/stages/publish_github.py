import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from wheel_release.checks.gate import GATE_LIBRARIES, GateOptions, publish_if_sound
from wheel_release.core import phrases
from wheel_release.core.declarations import Option, Output
from wheel_release.core.findings import ReleaseError, UsageError, error, stop_on_errors, warning
from wheel_release.core.results import Note, Result
from wheel_release.project.tags import given_or_pushed_tag, tag_name
from wheel_release.remotes.delivery import Delivery, UploadOutputs
from wheel_release.remotes.destination import Destination, Publish, Request
from wheel_release.stages.options import DEFAULT_FILES, DryRun, Files
from wheel_release.wheels.distribution import Distribution

if TYPE_CHECKING:
    from wheel_release.remotes.github.release import TagRelease

LIBRARIES = (*GATE_LIBRARIES, "pygithub", "requests")

ASSET_SIZE_LIMIT = 2 << 30
LONGEST_NOTES = 125_000

_REPOSITORY = re.compile(r"[\w-][\w.-]*/(?!\.\.?$)[\w.-]+", re.ASCII)
_NOT_IN_A_TAG = re.compile(r"[\x00-\x20\x7f~^:?*\[\\\ud800-\udfff]|(^|/)\.|\.\.|^refs/|^/|/$")


def _parse_repository(text: str) -> str:
    if not _REPOSITORY.fullmatch(text.strip()):
        raise ValueError(f"{text!r} is not a repository. Write OWNER/NAME.")
    return text.strip()


@dataclass(frozen=True, kw_only=True)
class Outputs(UploadOutputs):
    url: Annotated[str, Output("The release's page. A draft's changes when it is published.")] = ""


@dataclass(frozen=True, kw_only=True)
class Github(Destination[Outputs]):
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

    @contextmanager
    def plan(self, request: Request) -> Iterator[Publish[Outputs]]:
        from wheel_release.remotes.github.api import GithubApi
        from wheel_release.remotes.github.release import TagRelease

        _refuse_oversized(request.files)
        tag, notes = _tag(request.tag), _read_notes(self.notes_file)
        prerelease = any(file.name.version.is_prerelease for file in request.files)
        api = GithubApi(_repository(self), _token(self))
        release = TagRelease(api, tag, notes=notes, prerelease=prerelease)
        plan = release.plan(request.files, to_publish=not self.draft)
        yield partial(self._publish, Delivery(plan, dry_run=request.dry_run), release, request)

    def _publish(
        self, delivery: Delivery, release: "TagRelease", request: Request
    ) -> Result[Outputs]:
        if not request.dry_run:
            with delivery.attempt():
                for file in delivery.to_upload:
                    (delivery.mark_uploaded if release.upload(file) else delivery.mark_present)(
                        file
                    )
                release.confirm(request.files)
                release.finish(request.files, publish=not self.draft)
        warnings = []
        if release.has_other_notes:
            message = f"{release.url} has other notes, which are kept. Edit them there."
            warnings.append(warning("github-notes-kept", message, self.notes_file or ""))
        outputs = Outputs(url=release.url, uploaded=delivery.uploaded, skipped=delivery.skipped)
        state = _state(release.url, self, request, is_published=release.is_published)
        return delivery.result(outputs, warnings, [Note(state)])


DESTINATION: Destination[Outputs] = Github()


@dataclass(frozen=True, kw_only=True)
class Inputs:
    files: Files = DEFAULT_FILES
    tag: Annotated[
        str | None, Option("The release's tag, which must exist. Default: the pushed tag.")
    ] = None
    github: Github = Github()
    gate: GateOptions = GateOptions()
    dry_run: DryRun = False


def run(inputs: Inputs) -> Result[Outputs]:
    tag = given_or_pushed_tag(inputs.tag)
    return publish_if_sound(
        inputs.github, inputs.files, inputs.gate, tag=tag, dry_run=inputs.dry_run
    )


def _state(url: str, inputs: Github, request: Request, *, is_published: bool) -> str:
    if is_published:
        return f"The release is published: {url}"
    if request.dry_run:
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


def _tag(given: str | None) -> str:
    tag = tag_name(given or "")
    if not tag:
        raise UsageError(
            "tag-missing", "No tag was given, and no tag started this run. Pass --tag."
        )
    if _NOT_IN_A_TAG.search(tag):
        raise ReleaseError("tag-invalid", f"{tag!r} cannot be a git tag. Give one such as v1.2.3.")
    return tag


def _repository(inputs: Github) -> str:
    if not inputs.repository:
        raise UsageError("input-missing", "No repository is set. Pass --repository OWNER/NAME.")
    return inputs.repository


def _token(inputs: Github) -> str:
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
