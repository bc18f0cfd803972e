"""Reading a simple index over HTTP."""

from dataclasses import replace
from pathlib import Path
from typing import BinaryIO
from urllib.parse import urldefrag

import requests
from packaging.utils import canonicalize_name

from wheel_release.core import activity, phrases
from wheel_release.core.findings import UsageError
from wheel_release.remotes import simple_page, web
from wheel_release.remotes.addresses import Login, as_folder, join, origin, split_login
from wheel_release.remotes.retries import TransientError, with_retries
from wheel_release.remotes.simple_page import Entry
from wheel_release.system.files import DISTRIBUTION_SUFFIXES, atomic_path

LARGEST_PAGE = 64 << 20
_MOST_REDIRECTS = 5
_PAGE_HEADERS = {
    "Accept": f"{simple_page.JSON_TYPE}, application/vnd.pypi.simple.v1+html;q=0.2, "
    "text/html;q=0.1",
    "Cache-Control": "max-age=0",
}


class SimpleIndex:
    """A login in `url` wins over `auth`. Either goes to the index's own host alone."""

    def __init__(self, url: str, auth: Login | None = None) -> None:
        address, login = split_login(url, "The index's address")
        login = login or auth
        self.url = as_folder(address)
        self._session = web.Session(self.url, login.authorization() if login else None)

    def files(self, project: str) -> list[Entry]:
        """A project's wheels and sdists, each `href` absolute. None of them, if it is unknown."""
        url = f"{self.url}{canonicalize_name(project)}/"
        return with_retries(f"read {url}", lambda: self._read(url))

    def download(self, entry: Entry, target: Path) -> None:
        def attempt() -> None:
            with atomic_path(target) as partial, partial.open("wb") as file:
                self._fetch(entry, file)

        with_retries(f"download {entry.name}", attempt)

    def sha256(self, entry: Entry) -> str:
        """As the page states it, or else from the file's bytes."""
        return entry.sha256 or with_retries(f"download {entry.name}", lambda: self._fetch(entry))

    def _fetch(self, entry: Entry, into: BinaryIO | None = None) -> str:
        digest = web.download(self._session, entry.href, entry.name, into=into)
        if digest is None:
            raise self._unreadable(f"it lists {entry.name} but does not serve it")
        if entry.sha256 not in (None, digest):
            raise TransientError(f"its SHA-256 is {digest}, and the index says {entry.sha256}")
        return digest

    def _read(self, url: str) -> list[Entry]:
        for _ in range(_MOST_REDIRECTS):
            with (
                web.network_faults(),
                self._session.get(
                    url, headers=_PAGE_HEADERS, stream=True, allow_redirects=False
                ) as reply,
            ):
                if not reply.is_redirect:
                    return self._entries(reply)
                url = join(url, reply.headers["Location"])
            if not origin(url):
                raise self._unreadable("it redirects to a malformed address")
            if not self._is_own(url):
                # pypiserver sends unknown projects on to PyPI, whose files are not its own.
                activity.say(f"{self.url} refers to another host, so the project counts as new.")
                return []
        raise self._unreadable("it redirects without end")

    def _is_own(self, url: str) -> bool:
        here = origin(self.url)
        return here is not None and origin(url) in (here, ("https", here[1], 443))

    def _entries(self, reply: requests.Response) -> list[Entry]:
        web.raise_if_transient(reply)
        if reply.status_code in (404, 410):
            return []
        if reply.status_code in (401, 403):
            raise UsageError(
                "index-login-refused",
                f"{self.url} refuses to list its files: {web.describe(reply)}. Check the user and "
                "password. A simple index on a host of its own takes its login in its address.",
            )
        if reply.status_code != 200:
            raise self._unreadable(web.describe(reply))
        page = self._parse(reply)
        base = join(reply.url, page.base)
        entries = (replace(e, href=urldefrag(join(base, e.href)).url) for e in page.entries)
        return [entry for entry in entries if _is_distribution(entry)]

    def _parse(self, reply: requests.Response) -> simple_page.Page:
        body = bytearray()
        for chunk in reply.iter_content(1 << 20):
            body += chunk
            if len(body) > LARGEST_PAGE:
                raise self._unreadable(f"a page is over {phrases.size(LARGEST_PAGE)}")
        is_json = "json" in reply.headers.get("Content-Type", "")
        parse = simple_page.parse_json if is_json else simple_page.parse_html
        try:
            return parse(body.decode("utf-8-sig", errors="replace"))
        except simple_page.PageError as cause:
            raise self._unreadable(str(cause)) from cause

    def _unreadable(self, reason: str) -> UsageError:
        return UsageError(
            "index-unreadable",
            f"Cannot use {self.url} as a simple index: {reason}. Give the address that pip "
            "takes as --index-url.",
        )


def _is_distribution(entry: Entry) -> bool:
    """A name with a separator in it could lead a download out of its folder."""
    is_plain = entry.name.isprintable() and not set("/\\:") & set(entry.name)
    return is_plain and entry.name.endswith(DISTRIBUTION_SUFFIXES) and bool(origin(entry.href))
