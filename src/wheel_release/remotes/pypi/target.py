"""Which index an upload goes to, and where that index lists its files."""

import os
from dataclasses import dataclass
from urllib.parse import urljoin, urlsplit

from twine import utils as twine_utils

from wheel_release.core.findings import UsageError
from wheel_release.remotes.addresses import Login, as_folder, origin, split_login


@dataclass(frozen=True)
class IndexTarget:
    name: str  # as a message calls it
    upload_url: str
    simple_urls: tuple[str, ...]  # where the simple index may be, likeliest first
    is_pypi: bool
    login: Login | None = None  # if one was written into the address


def find_target(repository_url: str | None) -> IndexTarget:
    # Whoever sets TWINE_REPOSITORY=testpypi must not land on PyPI.
    given = (repository_url or os.environ.get("TWINE_REPOSITORY") or "pypi").strip()
    known = {"PyPI": twine_utils.DEFAULT_REPOSITORY, "TestPyPI": twine_utils.TEST_REPOSITORY}
    address = {name.lower(): url for name, url in known.items()}.get(given.lower(), given)
    if not repository_url and not origin(address):
        raise UsageError(
            "address-invalid",
            "TWINE_REPOSITORY names a section of .pypirc, which is not read. "
            "Pass the index's upload address as --repository-url.",
        )
    address, login = split_login(address, "repository-url")
    host = urlsplit(address).netloc.lower().removesuffix(":443")
    for name, endpoint in known.items():
        parts = urlsplit(endpoint)
        simple = parts._replace(netloc=parts.netloc.removeprefix("upload."), path="/simple/")
        if host in (parts.netloc, simple.netloc):  # people often give the address they install from
            return IndexTarget(name, endpoint, (simple.geturl(),), True, login)
    folder = as_folder(address)
    guesses = [f"{folder}simple/", f"{folder}+simple/"]
    if urlsplit(folder).path.endswith(("/legacy/", "/upload/")):  # laid out like PyPI
        guesses.append(urljoin(folder, "../simple/"))
    return IndexTarget(address, address, tuple(guesses), False, login)
