"""The credentials that a job's environment may hold: all are masked, and some are withheld."""

import re
from collections.abc import Iterable, Iterator, Mapping
from urllib.parse import unquote

# Builds may need some of these, for downloads and for caches such as sccache.
_PASSED_ON = (
    "AWS_ACCESS_KEY_ID",
    "AWS_CONTAINER_AUTHORIZATION_TOKEN",
    "AWS_SECRET_ACCESS_KEY",
    "AWS_SECURITY_TOKEN",
    "AWS_SESSION_TOKEN",
    "GH_ENTERPRISE_TOKEN",
    "GH_TOKEN",
    "GITHUB_ENTERPRISE_TOKEN",
    "GITHUB_TOKEN",
    "MATURIN_PYPI_TOKEN",
    "UV_PUBLISH_PASSWORD",
    "UV_PUBLISH_TOKEN",
)
_ONLY_OURS = (
    "ACTIONS_ID_TOKEN_REQUEST_TOKEN",
    "ACTIONS_RUNTIME_TOKEN",  # in a Docker action it has the value of the one above
    "TWINE_PASSWORD",
)
_WITHHELD_PREFIXES = ("INPUT_", "ACTIONS_ID_TOKEN_REQUEST_")
# A login in PIP_INDEX_URL or a proxy's address stays, since the build's own pip needs it.
_OUR_ADDRESSES = (
    "AWS_ENDPOINT_URL",
    "AWS_ENDPOINT_URL_S3",
    "GITHUB_API_URL",
    "GITHUB_SERVER_URL",
    "TWINE_REPOSITORY",
    "TWINE_REPOSITORY_URL",
)

URL_LOGIN = re.compile(r"(?<=://)([^/\s]{1,4096})@")


def secrets_in(environ: Mapping[str, str]) -> Iterator[str]:
    for name in (*_PASSED_ON, *_ONLY_OURS):
        yield environ.get(name, "")
    yield from url_passwords(environ.values())


def url_passwords(texts: Iterable[str]) -> Iterator[str]:
    for text in texts:
        for login in URL_LOGIN.findall(text):
            password = login.partition(":")[2]
            yield password
            yield unquote(password)


def without_our_credentials(environ: Mapping[str, str]) -> dict[str, str]:
    """The environment for other people's code, such as a build back end or a test."""
    passed = {}
    for name, value in environ.items():
        if name in _ONLY_OURS or name.startswith(_WITHHELD_PREFIXES):
            continue
        passed[name] = URL_LOGIN.sub("", value) if name in _OUR_ADDRESSES else value
    return passed
