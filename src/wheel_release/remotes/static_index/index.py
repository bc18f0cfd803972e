"""A PEP 503 index in a store: `simple/PROJECT/` holds a page, the files and their metadata."""

import hashlib
import posixpath
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from urllib.parse import quote, unquote, urljoin, urlsplit

from packaging.utils import is_normalized_name

from wheel_release.core import activity, phrases
from wheel_release.core.activity import Advance
from wheel_release.core.findings import ReleaseError, StageError
from wheel_release.remotes.plan import UploadPlan, conflict, make_plan, one_of_each_name
from wheel_release.remotes.simple_page import Entry
from wheel_release.remotes.static_index.page import IndexPage, bare_link
from wheel_release.remotes.stores.store import Store, transfer
from wheel_release.system.files import DISTRIBUTION_SUFFIXES
from wheel_release.wheels.distribution import Distribution

ROOT = "simple/"
_METADATA_SUFFIX = ".metadata"
_ANNOUNCEMENTS = ("data-core-metadata", "data-dist-info-metadata")
_PLAIN_TEXT = "text/plain; charset=utf-8"
_INSTALLABLE = (*DISTRIBUTION_SUFFIXES, ".zip", ".tar.bz2", ".tgz")


@dataclass(frozen=True)
class _Project:
    """What a project's folder held when the plan was made."""

    folder: str
    file_names: set[str]
    with_metadata: set[str]  # the names of the files that have a metadata file beside them
    links: dict[str, list[Entry]]  # by file name; S3 has two pages, which may differ


class StaticIndex:
    def __init__(self, store: Store, *, public_url: str | None, base_url: str | None) -> None:
        """The URLs end in a slash."""
        self._store = store
        self._public_url = public_url
        self._base_url = base_url
        self._projects: dict[str, _Project] = {}

    @property
    def url(self) -> str:
        return (self._public_url or self._store.url) + ROOT

    def plan(self, files: Sequence[Distribution]) -> UploadPlan:
        """A file is missing until a page links to it. No other file than these is read."""
        for project, own in by_project(one_of_each_name(files)).items():
            self._projects[project] = self._read_project(project, own)
        self._read_pages(ROOT, "", [_project_link(project) for project in self._projects])
        return make_plan(files, self._published_hash, self._store.label)

    def add(self, project: str, files: Sequence[Distribution]) -> None:
        """Files first, then the page. Whatever an earlier run has done is not done again."""
        known = self._projects[project]
        links: dict[str, Entry] = {}

        def store(file: Distribution, advance: Advance) -> None:
            links[file.name.file_name] = self._store_file(known, file, advance)

        transfer(f"Publishing {project}", [f for f in files if self._needs_work(known, f)], store)
        for name, entries in known.links.items():
            links.setdefault(name, max(entries, key=lambda entry: bool(entry.sha256)))
        if unlisted := sorted(known.file_names - links.keys()):
            activity.say(f"Linking to files found in {known.folder}: {phrases.some(unlisted)}")
            links |= {name: bare_link(name) for name in unlisted}
        for page_name in self._store.page_names(known.folder):
            self._update_page(page_name, project, list(links.values()), files)

    def list_projects(self) -> None:
        """Root pages that are new also name the projects that are already there."""
        for page_name in self._store.page_names(ROOT):
            projects = set(self._projects)
            if not self._store.read(page_name):
                projects.update(filter(is_normalized_name, self._store.contents(ROOT).folders))
            self._update_page(page_name, "", [_project_link(name) for name in projects])

    def _read_project(self, project: str, files: Sequence[Distribution]) -> _Project:
        folder = f"{ROOT}{project}/"
        names = {stored.file_name for stored in self._store.contents(folder).files}
        links: dict[str, list[Entry]] = {}
        for entry in self._read_pages(folder, project, [self._link(file) for file in files]):
            if entry.name.endswith(_INSTALLABLE):
                links.setdefault(entry.name, []).append(entry)
        file_names = {name for name in names if name.endswith(_INSTALLABLE)}
        with_metadata = {name for name in file_names if name + _METADATA_SUFFIX in names}
        return _Project(folder, file_names, with_metadata, links)

    def _read_pages(self, folder: str, project: str, new_links: Sequence[Entry]) -> list[Entry]:
        entries = []
        for page_name in self._store.page_names(folder):
            with self._editing(page_name):
                page = IndexPage.load(self._store.read(page_name), project)
                page.with_links(new_links)  # a page that cannot take them stops the plan
                parsed = page._parsed
                entries += [replace(e, href=urljoin(parsed.base, e.href)) for e in parsed.entries]
        return entries

    def _published_hash(self, file: Distribution) -> str | None:
        known, name = self._projects[file.name.project], file.name.file_name
        links = known.links.get(name, [])
        stored = self._store.sha256(known.folder + name) if name in known.file_names else None
        linked = [link.sha256 or stored or self._hash_behind(known, link, file) for link in links]
        for published in (stored, *linked):
            if published not in (None, file.sha256):
                return published
        live = links and (stored or not self._belongs_here(known, file))
        return file.sha256 if live else None

    def _hash_behind(self, known: _Project, link: Entry, file: Distribution) -> str | None:
        target = _name_in_store(known.folder, link)
        if target == known.folder + link.name:
            return None  # the link is dead, and storing the file mends it
        if target and (found := self._store.sha256(target)):
            return found
        raise ReleaseError(
            "index-hash-unknown",
            f"The page in {self._store.label}/{known.folder} links to a file of this name that is "
            "kept elsewhere, with no SHA-256 to compare. Leave the file out, or add "
            "#sha256=HASH to that link.",
            file.path,
        )

    def _belongs_here(self, known: _Project, file: Distribution) -> bool:
        name = file.name.file_name
        if links := known.links.get(name):
            return any(_name_in_store(known.folder, link) == known.folder + name for link in links)
        return not self._base_url

    def _needs_work(self, known: _Project, file: Distribution) -> bool:
        name = file.name.file_name
        links = known.links.get(name, [])
        if all(link == bare_link(name) for link in links):
            return True
        announced = any(key in link.attributes for link in links for key in _ANNOUNCEMENTS)
        whole = known.with_metadata if announced else known.file_names
        return self._belongs_here(known, file) and name not in whole

    def _store_file(self, known: _Project, file: Distribution, advance: Advance) -> Entry:
        link, name = self._link(file), known.folder + file.name.file_name
        if not self._belongs_here(known, file):
            return link
        if link.name not in known.file_names:
            added = self._store.put(name, file, advance, replace=False)
            if not added and (published := self._store.sha256(name)) != file.sha256:
                raise StageError([conflict(file, published or "unknown", self._store.label)])
        if self._base_url or not file.name.wheel or not self._store_metadata(name, file):
            return link
        digest = f"sha256={hashlib.sha256(file.metadata).hexdigest()}"
        announced = dict.fromkeys(_ANNOUNCEMENTS, digest)
        return replace(link, attributes={**link.attributes, **announced})

    def _store_metadata(self, name: str, file: Distribution) -> bool:
        """False when someone else's file has the name: it stays, and is not announced."""
        name += _METADATA_SUFFIX
        self._store.update(name, lambda old: file.metadata if old is None else old, _PLAIN_TEXT)
        return self._store.read(name) == file.metadata

    def _link(self, file: Distribution) -> Entry:
        name = file.name.file_name
        href = f"{self._base_url or ''}{quote(name)}#sha256={file.sha256}"
        python = {"data-requires-python": file.requires_python} if file.requires_python else {}
        return Entry(name, href, file.sha256, file.size, python)

    def _update_page(
        self,
        page_name: str,
        project: str,
        links: Sequence[Entry],
        files: Sequence[Distribution] = (),
    ) -> None:
        def change(stored: bytes | None) -> bytes:
            page = IndexPage.load(stored, project)
            hashes = {entry.name: entry.sha256 for entry in page.links}
            for file in files:  # with --base-url, only the page can settle a race for a name
                if (published := hashes.get(file.name.file_name)) and published != file.sha256:
                    raise StageError([conflict(file, published, self._store.label)])
            if self._public_url:
                page = page.with_index_url(self.url)
            return page.with_links(links).text.encode()

        with self._editing(page_name):
            self._store.update(page_name, change, "text/html; charset=utf-8")

    @contextmanager
    def _editing(self, page_name: str) -> Iterator[None]:
        try:
            yield
        except ValueError as cause:  # a PageError, or urllib's refusal of a link
            message = f"Links cannot be added to this page, as {cause}. Mend it, or move it away."
            page = f"{self._store.label}/{page_name}"
            raise ReleaseError("index-page-unusable", message, page) from cause


def by_project(files: Sequence[Distribution]) -> dict[str, list[Distribution]]:
    grouped: dict[str, list[Distribution]] = {}
    for file in files:
        grouped.setdefault(file.name.project, []).append(file)
    return grouped


def _project_link(project: str) -> Entry:
    return Entry(project, f"{project}/")


def _name_in_store(folder: str, link: Entry) -> str | None:
    address = urlsplit(link.href)
    name = posixpath.normpath(posixpath.join(folder, unquote(address.path)))
    return None if address.scheme or address.netloc or name.startswith(("/", "../")) else name
