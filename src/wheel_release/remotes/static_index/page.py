"""The HTML of a static index.

A page is never made afresh once it exists. Rows are spliced in between two marker comments,
so whatever a person or another tool wrote in it stays as it was.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from importlib.resources import files
from string import Template
from urllib.parse import quote, urlsplit

from packaging.version import InvalidVersion, Version

from wheel_release.core import phrases
from wheel_release.remotes.simple_page import Entry, Page, PageError, parse_html

_ROWS_START = "<!-- wheel-release: links -->"
_ROWS_END = "<!-- wheel-release: end of links -->"
_ROW_NAME = re.compile(r"<li><a [^>]*>([^<]+)</a>.*</li>")
_INDEX_URL = re.compile(r'(?<=<span id="index-url">)[^<]*')
_BODY_END = re.compile(r"</(?:body|html)\s*>", re.IGNORECASE)
_VERSION_IN_NAME = re.compile(r"-(\d[^-]*?)(?:-|\.tar\.gz$|\.zip$)")


@dataclass(frozen=True)
class IndexPage:
    """A project's page, or with no project the root page."""

    text: str
    project: str = ""

    @classmethod
    def load(cls, stored: bytes | None, project: str = "") -> "IndexPage":
        """Nothing stored, or the empty object that marks a folder in S3, gives a new page."""
        if not stored:
            return cls(_blank_page(project), project)
        try:
            text = stored.decode()
        except UnicodeDecodeError as cause:
            raise PageError("it is not UTF-8 text") from cause
        if text.lstrip().startswith("{"):
            raise PageError("it is JSON, not HTML")
        return cls(text, project)

    def parse(self) -> Page:
        return parse_html(self.text)

    def with_index_url(self, index_url: str) -> "IndexPage":
        """Other tools' pages have no place for it, and stay as they are."""
        return IndexPage(_INDEX_URL.sub(lambda _: escape(index_url), self.text), self.project)

    def with_links(self, links: Sequence[Entry]) -> "IndexPage":
        """Adds those that the page lacks, and completes a bare link that we wrote earlier."""
        page = self.parse()
        listed = {entry.name for entry in page.entries}
        listed |= {entry.href.removesuffix("/index.html") for entry in page.entries}
        before, rows, after = self._split()
        bare_rows = set(rows)
        completed = [
            link for link in links if link.sha256 and _row(bare_link(link.name)) in bare_rows
        ]
        added = [link for link in links if listed.isdisjoint((link.name, link.href))]
        added += completed
        if not added:
            return self
        if page.base and not all(urlsplit(link.href).scheme for link in added):
            raise PageError("its <base> element would send the new links elsewhere")
        outdated = {_row(bare_link(link.name)) for link in completed}
        rows = [*map(_row, added), *(row for row in rows if row not in outdated)]
        lines = [before + _ROWS_START, *self._sorted(rows), _ROWS_END + after]
        edited = IndexPage("\n".join(lines), self.project)
        if not {link.href for link in added} <= {entry.href for entry in edited.parse().entries}:
            raise PageError("a comment or an element in it is never closed")
        return edited

    def _split(self) -> tuple[str, list[str], str]:
        before, _, rest = self.text.partition(_ROWS_START)
        inside, found, after = rest.partition(_ROWS_END)
        if found:
            return (
                before,
                [row.removesuffix("\r") for row in inside.split("\n") if row.strip()],
                after,
            )
        body_end = _BODY_END.search(self.text)
        place = body_end.start() if body_end else len(self.text)
        return f"{self.text[:place]}<ul>\n", [], f"\n</ul>\n{self.text[place:]}"

    def _sorted(self, rows: list[str]) -> list[str]:
        """Projects by name, files newest first. Lines that a person wrote keep their order."""
        names = {row: found[1] for row in rows if (found := _ROW_NAME.fullmatch(row))}
        if not all(row in names for row in rows):
            return rows
        rows = sorted(rows, key=names.__getitem__)
        if self.project:
            rows.sort(key=lambda row: _version_of(names[row]), reverse=True)
        return rows


def bare_link(file_name: str) -> Entry:
    """To a file beside the page, about which nothing else is known."""
    return Entry(file_name, quote(file_name, errors="surrogateescape"))


def _row(link: Entry) -> str:
    attributes = "".join(
        f" {escape(name)}" if value is None else f' {escape(name)}="{escape(value)}"'
        for name, value in {"href": link.href, **link.attributes}.items()
    )
    python = link.attributes.get("data-requires-python")
    facts = [python and f"Python {python}", link.size and phrases.size(link.size)]
    details = " · ".join(fact for fact in facts if fact)
    small = f" <small>{escape(details)}</small>" if details else ""
    row = f"<li><a{attributes}>{escape(link.name)}</a>{small}</li>"
    # One line of ASCII suits any page, whatever encoding it declares.
    return row.encode("ascii", "xmlcharrefreplace").decode().replace("\n", "&#10;")


def _version_of(file_name: str) -> Version:
    found = _VERSION_IN_NAME.search(file_name)
    try:
        return Version(found[1] if found else "0")
    except InvalidVersion:
        return Version("0")


def _blank_page(project: str) -> str:
    template = files(__package__).joinpath("page.html").read_text(encoding="utf-8")
    return Template(template).substitute(
        title=escape(project) or "Package index",
        project=escape(project) or "PROJECT",
        heading="Files" if project else "Projects",
        root="../" if project else "./",
        rows=f"{_ROWS_START}\n{_ROWS_END}",
    )
