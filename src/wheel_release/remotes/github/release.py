"""The release of one tag: find or draft it, fill it, and publish it last.

GitHub lets several drafts share a tag, and may list a new one late. Jobs that race therefore all
settle on the oldest draft, and look once more after their uploads.
"""

from collections.abc import Sequence

from github.GithubObject import NotSet
from github.GitRelease import GitRelease
from github.GitReleaseAsset import GitReleaseAsset

from wheel_release.core import activity, phrases
from wheel_release.core.findings import ReleaseError, StageError
from wheel_release.remotes.github.api import GithubApi
from wheel_release.remotes.github.assets import Assets, is_complete, optional_field
from wheel_release.remotes.plan import NEVER_REPLACED, UploadPlan, conflict, make_plan
from wheel_release.remotes.retries import TransientError
from wheel_release.wheels.distribution import Distribution

MOST_ASSETS = 1000


class TagRelease:
    def __init__(self, api: GithubApi, tag: str, *, notes: str, prerelease: bool) -> None:
        self.where = f"the release {tag} of {api.repository}"
        self._api = api
        self._assets = Assets(api)
        self._tag = tag
        self._notes = notes
        self._prerelease = prerelease
        self._release: GitRelease | None = None
        self._rivals: list[GitRelease] = []  # younger drafts of the same tag
        self._listed: list[GitReleaseAsset] = []
        self._created: set[int] = set()

    @property
    def url(self) -> str:
        return self._release.html_url if self._release else ""

    @property
    def is_published(self) -> bool:
        return self._release is not None and not self._release.draft

    @property
    def has_other_notes(self) -> bool:
        written = (self._release and optional_field(self._release, "body")) or ""
        return bool(self._notes and written.strip()) and written.split() != self._notes.split()

    @property
    def _conflict_remedy(self) -> str:
        if self.is_published:
            return NEVER_REPLACED
        return f"The release is still a draft: delete that asset at {self.url}, and run again."

    def plan(self, files: Sequence[Distribution], *, to_publish: bool) -> UploadPlan:
        """Find every refusal that can be known beforehand. Changes nothing."""

        def attempt() -> UploadPlan:
            self._refresh()
            if not self.is_published and not self._api.has_tag(self._tag):
                raise ReleaseError(
                    "github-tag-missing",
                    f"{self._api.repository} has no tag {self._tag!r}, and publishing would make "
                    "one on the default branch. Push the tag first.",
                )
            plan = make_plan(files, self._published_hash, self.where, self._conflict_remedy)
            self._require_room(plan.missing)
            if to_publish:
                self._require_whole_draft(files)
            return plan

        return self._api.retrying(f"read {self.where}", attempt)

    def upload(self, file: Distribution) -> bool:
        """False if another job turns out to have added these bytes."""
        attempts, maybe_ours = 0, False

        def attempt() -> bool:
            nonlocal attempts, maybe_ours
            if (attempts := attempts + 1) > 1:
                self._refresh()
            release = self._release or self._create_draft()
            if self._holds(file):
                return maybe_ours
            self._require_room([file])
            for leftover in self._named(file):
                self._assets.delete(release, leftover)
            maybe_ours = True
            if not self._assets.upload(release, file):
                maybe_ours = False
                # The pause lets the other job finish, before its asset counts as a leftover.
                raise TransientError("another job is uploading under this name")
            return True

        return self._api.retrying(f"upload {file.name.file_name}", attempt)

    def confirm(self, files: Sequence[Distribution]) -> None:
        """See that the tag's oldest draft holds the files, and move them there if it does not."""
        filled = self._release

        def lacking() -> list[Distribution]:
            self._refresh()
            return [file for file in files if not self._holds(file)]

        def verify() -> None:
            if absent := lacking():
                raise TransientError(f"it lacks {phrases.some(f.name.file_name for f in absent)}")

        if absent := self._api.retrying(f"read {self.where}", lacking):
            activity.say(f"Adding {phrases.count(len(absent), 'file')} again, to {self.url}")
            for file in absent:
                self.upload(file)
            self._api.retrying(f"confirm {self.where}", verify)
        if filled and self._release and filled.id != self._release.id:
            self._api.retrying("clear a surplus draft", lambda: self._vacate(filled.id, files))

    def finish(self, files: Sequence[Distribution], *, publish: bool) -> None:
        """Add notes where there are none, and publish a draft if asked to."""

        def attempt() -> None:
            # Read afresh, since an update sends every field and would undo others' edits.
            release = self._release = self._release and self._api.release(self._release.id)
            if not release:
                message = f"Someone deleted {self.where} during the upload. Run again."
                raise ReleaseError("github-refused", message)
            written = release.body or ""
            notes = written if written.strip() else self._notes or written
            draft = release.draft and not publish
            prerelease = release.prerelease or (release.draft and self._prerelease)
            if (notes, draft, prerelease) == (written, release.draft, release.prerelease):
                return
            going_live = release.draft and not draft
            if going_live:
                self._require_whole_draft(files)
            # "legacy" goes by version and date, so a fix to an old series does not become Latest.
            latest = "legacy" if going_live and not prerelease else NotSet
            self._release = release.update_release(
                release.name or self._tag, notes, draft, prerelease, make_latest=latest
            )

        self._api.retrying(f"update {self.where}", attempt)

    def _refresh(self) -> None:
        found = self._api.releases_of(self._tag)
        known = self._release
        is_unlisted = known and all(release.id != known.id for release in found)
        if known and is_unlisted and (still_there := self._api.release(known.id)):
            found = sorted([*found, still_there], key=lambda release: (release.draft, release.id))
        self._release, self._rivals = (found[0], found[1:]) if found else (None, [])
        self._listed = list(self._release.get_assets()) if self._release else []

    def _create_draft(self) -> GitRelease:
        own = self._api.create_draft(self._tag, self._notes, prerelease=self._prerelease)
        self._release = own
        self._created.add(own.id)
        self._refresh()
        if not self._release:
            raise TransientError("the new draft is gone")
        if self._release.id != own.id:
            self._vacate(own.id, [])
        return self._release

    def _vacate(self, draft_id: int, files: Sequence[Distribution]) -> None:
        """Take these files out of a surplus draft. Delete it if it is ours and then empty."""
        draft = self._api.release(draft_id)
        if not draft or not draft.draft:
            return
        hashes = {file.name.file_name: file.sha256 for file in files}
        is_empty = True
        for asset in list(draft.get_assets()):
            is_ours = asset.name in hashes and is_complete(asset)
            if is_ours and self._assets.sha256(asset) == hashes[asset.name]:
                self._assets.delete(draft, asset)
            else:
                is_empty = False
        if is_empty and draft_id in self._created:
            self._api.delete(draft.url)

    def _named(self, file: Distribution) -> list[GitReleaseAsset]:
        return [asset for asset in self._listed if asset.name == file.name.file_name]

    def _published_hash(self, file: Distribution) -> str | None:
        """Gitea takes a name twice. A copy that differs is then the one that counts."""
        hashes = [self._assets.sha256(asset) for asset in self._named(file) if is_complete(asset)]
        return min(hashes, key=lambda digest: digest == file.sha256, default=None)

    def _holds(self, file: Distribution) -> bool:
        published = self._published_hash(file)
        if published and published != file.sha256:
            raise StageError([conflict(file, published, self.where, self._conflict_remedy)])
        return published is not None

    def _require_room(self, missing: Sequence[Distribution]) -> None:
        names = {file.name.file_name for file in missing}
        release = self._release
        if names and release and not release.draft and optional_field(release, "immutable"):
            raise ReleaseError(
                "github-release-immutable",
                f"Cannot add {phrases.some(sorted(names))}: {self.where} is published and "
                "immutable. Release a new version, with --draft in every job but the last.",
            )
        if (total := len(names | {asset.name for asset in self._listed})) > MOST_ASSETS and names:
            raise ReleaseError(
                "github-too-many-assets",
                f"There would be {total:,} assets in {self.where}, and GitHub allows "
                f"{MOST_ASSETS:,}. Spread the files over several releases.",
            )

    def _require_whole_draft(self, files: Sequence[Distribution]) -> None:
        if self.is_published:
            return
        covered = {file.name.file_name for file in files}
        covered |= {asset.name for asset in self._listed if is_complete(asset)}
        if broken := {asset.name for asset in self._listed} - covered:
            raise ReleaseError(
                "github-asset-incomplete",
                f"Another job has not finished uploading {phrases.some(sorted(broken))} to "
                f"{self.url}. Wait for that job or run it again, and publish afterwards.",
            )
        for rival in self._rivals:
            if stranded := {asset.name for asset in rival.get_assets()} - covered:
                raise ReleaseError(
                    "github-drafts-ambiguous",
                    f"A second draft of {self._tag}, {rival.html_url}, holds "
                    f"{phrases.some(sorted(stranded))}, which {self.url} lacks. Run the job "
                    "that made those files again, or delete one of the drafts.",
                )
