"""The files of a GitHub release.

Their bytes go through our own session: PyGithub holds a download in memory, and sets no time
limit on the upload host.
"""

import time
from typing import Any

from github.GitRelease import GitRelease
from github.GitReleaseAsset import GitReleaseAsset

from wheel_release.core import activity
from wheel_release.core.findings import ReleaseError
from wheel_release.remotes import retries, web
from wheel_release.remotes.github.api import GithubApi
from wheel_release.remotes.retries import TransientError
from wheel_release.wheels.distribution import Distribution

_SECONDS_BETWEEN_UPLOADS = 1  # GitHub allows 80 requests a minute that create content


class Assets:
    """Each method is one attempt, like those of `GithubApi`."""

    def __init__(self, api: GithubApi) -> None:
        self._api = api
        self._downloaded_hashes: dict[int, str] = {}
        self._next_upload = 0.0

    def sha256(self, asset: GitReleaseAsset) -> str:
        digest = optional_field(asset, "digest") or ""
        if digest.startswith("sha256:"):
            return digest.removeprefix("sha256:").lower()
        if asset.id not in self._downloaded_hashes:
            url = optional_field(asset, "url") or asset.browser_download_url
            with web.Session(self._api.url, self._api.authorization) as session:
                if not (found := web.download(session, url, asset.name)):
                    raise TransientError(f"{asset.name} is listed, but cannot be downloaded")
            self._downloaded_hashes[asset.id] = found
        return self._downloaded_hashes[asset.id]

    def delete(self, release: GitRelease, asset: GitReleaseAsset) -> None:
        activity.say(f"Removing {asset.name} from {release.html_url}")
        self._api.delete(optional_field(asset, "url") or f"{release.url}/assets/{asset.id}")

    def upload(self, release: GitRelease, file: Distribution) -> bool:
        """False if the name is taken."""
        if (early := self._next_upload - time.monotonic()) > 0:
            retries.pause(early)
        self._next_upload = time.monotonic() + _SECONDS_BETWEEN_UPLOADS
        name = file.name.file_name
        url = self._api.upload_address(release, name)
        headers = {"Content-Type": "application/octet-stream"}
        with web.UploadSession(url, self._api.authorization, name) as session:
            with file.path.open("rb") as content:
                reply = session.post(url, data=content, headers=headers)
            if reply.status_code not in (200, 201):
                answer = web.describe(reply)
                if "already_exists" in answer:
                    return False
                if reply.status_code == 404:
                    raise TransientError(f"the release is gone ({answer})")
                raise self._api.refusal(reply.status_code, reply.headers, answer)
        if (stored_as := reply.json()["name"]) != name:
            self._api.delete(reply.json()["url"])
            raise ReleaseError(
                "github-asset-renamed",
                f"GitHub stored this as {stored_as}, a name that installers would misread, so it "
                "was removed. Publish this version on an index instead.",
                file.path,
            )
        return True


def is_complete(asset: GitReleaseAsset) -> bool:
    """An upload that broke off stays in the state `starter`, and holds its name."""
    return optional_field(asset, "state") in ("uploaded", None)


def optional_field(item: GitRelease | GitReleaseAsset, name: str) -> Any:
    """Gitea and older GitHub Enterprise Servers leave some fields out.

    PyGithub's public ways would fetch the item again to look for one: a request for each asset.
    """
    return item._rawData.get(name)
