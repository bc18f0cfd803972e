"""What an index has under the names that we are about to upload."""

from wheel_release.core.findings import UsageError
from wheel_release.remotes.addresses import Login, origin, split_login
from wheel_release.remotes.pypi.target import IndexTarget
from wheel_release.remotes.simple_index import SimpleIndex
from wheel_release.remotes.simple_page import Entry
from wheel_release.wheels.distribution import Distribution


class IndexListing:
    """Reads each project's page once, until told to `forget`."""

    def __init__(self, target: IndexTarget, index_url: str | None, login: Login | None) -> None:
        if index_url:
            address, _ = split_login(index_url, "index-url")
            login = login if origin(address) == origin(target.upload_url) else None
        urls = [index_url] if index_url else target.simple_urls
        self._candidates = [SimpleIndex(url, None if target.is_pypi else login) for url in urls]
        self._pages: dict[str, dict[str, Entry]] = {}
        self._hashes: dict[str, str] = {}

    @property
    def where(self) -> str:
        return " or ".join(index.url for index in self._candidates)

    def sha256(self, file: Distribution) -> str | None:
        name, project = file.name.file_name, file.name.project
        if name not in self._hashes:
            if project not in self._pages:
                self._pages[project] = {entry.name: entry for entry in self._files(project)}
            if entry := self._pages[project].get(name):
                self._hashes[name] = self._candidates[0].sha256(entry)
        return self._hashes.get(name)

    def forget(self) -> None:
        self._pages.clear()

    def _files(self, project: str) -> list[Entry]:
        for index in self._candidates:
            try:
                entries = index.files(project)
            except UsageError:
                # The later guesses suit few servers, and the others may refuse them.
                if index is self._candidates[0]:
                    raise
                continue
            if entries:
                self._candidates = [index]
                return entries
        return []
