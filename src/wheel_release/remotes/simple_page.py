"""One page of a simple index, in HTML (PEP 503) or JSON (PEP 691), as a list of its links."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from html.parser import HTMLParser
from typing import Any
from urllib.parse import unquote

JSON_TYPE = "application/vnd.pypi.simple.v1+json"

_SHA256 = re.compile(r"[0-9a-f]{64}")


class PageError(ValueError):
    """The text is not a page of a simple index."""


@dataclass(frozen=True)
class Link:
    """A link to a file or, on the root page, to a project."""

    name: str
    href: str  # as written, with its fragment
    sha256: str | None = None
    size: int | None = None
    # All but `href`, spelled as in HTML whatever the page's format. None is a bare attribute.
    attributes: Mapping[str, str | None] = field(default_factory=dict)

    @property
    def yanked(self) -> bool:
        return "data-yanked" in self.attributes


Entry = Link


@dataclass(frozen=True)
class Page:
    entries: list[Link]
    base: str = ""  # from <base href>: what the links are relative to, if not the page


def parse_html(text: str) -> Page:
    reader = _LinkReader()
    try:
        reader.feed(text)
        reader.close()
    except (AssertionError, ValueError) as cause:  # html.parser's ways to refuse a page
        raise PageError(f"its HTML cannot be read ({cause})") from cause
    return Page(reader.entries, reader.base)


def parse_json(text: str) -> Page:
    try:
        return Page([_json_entry(file) for file in json.loads(text)["files"]])
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as cause:
        raise PageError(f"its JSON does not follow PEP 691 ({cause!r})") from cause


class _LinkReader(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.entries: list[Link] = []
        self.base = ""

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        attributes = dict(attrs)
        href = attributes.pop("href", None)
        if href and tag == "base":
            self.base = self.base or href
        elif href and tag == "a":
            address, _, fragment = href.partition("#")
            # Installers go by the address too: some indexes put a folder in the link's text.
            name = unquote(address.partition("?")[0].rstrip("/").rpartition("/")[2])
            hashes = dict(part.partition("=")[::2] for part in fragment.split("&"))
            self.entries.append(Link(name, href, _sha256(hashes), None, attributes))


def _json_entry(file: Mapping[str, Any]) -> Link:
    attributes: dict[str, str | None] = {}
    for key in ("requires-python", "yanked", "core-metadata", "dist-info-metadata", "provenance"):
        value = file.get(key)
        if isinstance(value, dict):
            digest = _sha256(value)
            attributes[f"data-{key}"] = f"sha256={digest}" if digest else "true"
        elif value:
            attributes[f"data-{key}"] = None if value is True else _text(value)
    size = file.get("size")
    return Link(
        _text(file["filename"]),
        _text(file["url"]),
        _sha256(file.get("hashes") or {}),
        size if isinstance(size, int) else None,
        attributes,
    )


def _sha256(hashes: Mapping[str, object]) -> str | None:
    digest = str(hashes.get("sha256")).lower()
    return digest if _SHA256.fullmatch(digest) else None


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError(f"{type(value).__name__} in place of text")
    return value
