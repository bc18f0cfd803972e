"""Calls to one repository on GitHub, with their failures sorted into retry and refusal."""

import os
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from urllib.parse import quote

import github
from github.GitRelease import GitRelease
from github.Repository import Repository

from wheel_release.core.findings import ReleaseError, UsageError
from wheel_release.remotes import web
from wheel_release.remotes.addresses import origin, split_login
from wheel_release.remotes.retries import TransientError, Value, with_retries

_SECONDARY_LIMIT_PAUSE = 60  # what GitHub asks of a client that it gave no time
_LISTABLE_RELEASES = 1000  # GitHub answers with an error for a page beyond these


class GithubApi:
    """Each method is one attempt. Call them inside `retrying`."""

    def __init__(self, repository: str, token: str) -> None:
        given = os.environ.get("GITHUB_API_URL", "").strip() or github.Consts.DEFAULT_BASE_URL
        self.url = split_login(given, "GITHUB_API_URL")[0].rstrip("/")
        self.repository = repository
        self.authorization = f"Bearer {token}"
        # PyGithub's own retries repeat a POST at once, which makes duplicate drafts.
        self._client = github.Github(
            auth=github.Auth.Token(token),
            base_url=self.url,
            timeout=web.PATIENCE,
            user_agent="wheel-release",
            per_page=100,
            retry=None,
            seconds_between_requests=None,
            seconds_between_writes=None,
        )
        self._repo = self.retrying(f"find {repository}", self._find_repository)

    def retrying(self, task: str, attempt: Callable[[], Value]) -> Value:
        def explained() -> Value:
            with self._faults():
                return attempt()

        return with_retries(task, explained)

    def _find_repository(self) -> Repository:
        with _IfItExists():
            repo = self._client.get_repo(self.repository)
            if not repo.full_name:
                raise ValueError("it names no repository")
            return repo
        raise UsageError(
            "github-repository-missing",
            f"{self.url} has no repository {self.repository} that this token may see. "
            "Check --repository, GITHUB_API_URL and the token's access.",
        )

    def has_tag(self, tag: str) -> bool:
        with _IfItExists():
            if self._repo.get_git_ref(f"tags/{tag}").ref == f"refs/tags/{tag}":
                return True
        with _IfItExists():
            return any(found.name == tag for found in self._repo.get_tags())  # Gitea has only this
        return False

    def releases_of(self, tag: str) -> list[GitRelease]:
        """The published release, or else all drafts, oldest first."""
        with _IfItExists():
            if not (release := self._repo.get_release(tag)).draft:
                return [release]
        # Only the list shows all drafts. A release made while we page through it repeats an item.
        newest = islice(self._repo.get_releases(), _LISTABLE_RELEASES)
        found = {release.id: release for release in newest if release.tag_name == tag}
        return sorted(found.values(), key=lambda release: (release.draft, release.id))

    def release(self, release_id: int) -> GitRelease | None:
        with _IfItExists():
            return self._repo.get_release(release_id)
        return None

    def create_draft(self, tag: str, notes: str, *, prerelease: bool) -> GitRelease:
        try:
            return self._repo.create_git_release(
                tag, tag, notes, draft=True, prerelease=prerelease, make_latest="false"
            )
        except github.GithubException as cause:
            if cause.status == 409 or "already_exists" in str(cause.data):
                raise TransientError("another job has just made the release") from cause
            raise

    def delete(self, url: str) -> None:
        with _IfItExists():
            self._client.requester.requestJsonAndCheck("DELETE", url)

    def upload_address(self, release: GitRelease, file_name: str) -> str:
        """The token goes there, so it must be the API's host or that host's `uploads.` twin."""
        url, home = release.upload_url.partition("{")[0], origin(self.url)
        assert home
        scheme, host, port = home
        if origin(url) not in (home, (scheme, f"uploads.{host.removeprefix('api.')}", port)):
            raise ValueError(f"it sends uploads to {url}, which is another host")
        return f"{url}?name={quote(file_name, safe='')}"

    @contextmanager
    def _faults(self) -> Iterator[None]:
        try:
            with web.network_faults():
                yield
        except github.GithubException as cause:
            words = _words(cause.data)
            answer = f"HTTP {cause.status} {words}".strip()
            if isinstance(cause, github.IncompletableObject):
                raise self._not_github("a field is missing") from cause
            raise self.refusal(cause.status, cause.headers or {}, answer) from cause
        # PyGithub's ways to reject an answer that is not GitHub's, or that leads to another host.
        except (
            AssertionError, RuntimeError, ValueError, TypeError, LookupError, AttributeError,
            github.BadAttributeException,
        ) as cause:  # fmt: skip
            raise self._not_github(web.shorten(str(cause))) from cause

    def refusal(self, status: int, headers: Mapping[str, str], answer: str) -> Exception:
        wait = web.retry_after(headers)
        if status in (403, 429):
            reset = headers.get("x-ratelimit-reset", "")
            if not wait and headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
                wait = max(int(reset) - time.time(), 0) + 1
            elif not wait and (status == 429 or "rate limit" in answer.lower()):
                wait = _SECONDARY_LIMIT_PAUSE
        if wait or web.is_transient(status):
            return TransientError(answer, wait)
        if status in (401, 403, 404):  # GitHub hides what a token may not change
            return UsageError(
                "github-access-refused",
                f"GitHub refused the token for {self.repository}: {answer}. Give the job "
                "`permissions: contents: write`, or pass a token that has it.",
            )
        message = f"GitHub refused the change: {answer}. Mend what it names, and run again."
        return ReleaseError("github-refused", message)

    def _not_github(self, reason: str) -> UsageError:
        return UsageError(
            "github-answer-invalid",
            f"{self.url} does not answer as GitHub's API does: {reason}. Check GITHUB_API_URL; "
            "on GitHub Enterprise Server it ends in /api/v3.",
        )


class _IfItExists:
    """Ends the block on a 404. PyGithub's own exception for it depends on the reply's wording."""

    def __enter__(self) -> None:
        pass

    def __exit__(self, _type: object, cause: BaseException | None, _trace: object) -> bool:
        return isinstance(cause, github.GithubException) and cause.status == 404


def _words(document: object) -> str:
    if not isinstance(document, dict):
        return ""
    return web.shorten(" ".join(str(document.get(key) or "") for key in ("message", "errors")))
