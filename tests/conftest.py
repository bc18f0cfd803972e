"""Fixtures for every test: a clean environment, and the test bed."""

import contextlib
import os

import hypothesis
import pytest

from tests.testbed import images, servers
from tests.testbed.act import Act
from tests.testbed.consumer import Consumer
from tests.testbed.wine import UNDER_WINE, limits

hypothesis.settings.register_profile(
    "quick",
    derandomize=True,
    max_examples=50,
    deadline=None,
    database=None,
    suppress_health_check=[hypothesis.HealthCheck.too_slow],
)
hypothesis.settings.load_profile("quick")

AMBIENT_PREFIXES = ("GITHUB_", "ACTIONS_", "INPUT_", "TWINE_", "AWS_")
AMBIENT_NAMES = {"OUTPUT_DIR", "SOURCE_DATE_EPOCH", "WHEEL_RELEASE_IMAGE"}
SAFE_SETTINGS = {
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    "PYTHON_KEYRING_BACKEND": "keyring.backends.null.Keyring",
}

# A test that uses one of these is marked `testbed`, so that -m "not testbed" leaves it out.
TESTBED_FIXTURES = {"devpi", "minio", "gitea", "docker", "act"}


def pytest_itemcollected(item):
    wine_limit = UNDER_WINE and limits.reason_to_skip(item.nodeid)
    if wine_limit:
        item.add_marker(pytest.mark.skip(reason=wine_limit))
    if UNDER_WINE and limits.is_slow(item.nodeid):
        item.add_marker("slow")
    if TESTBED_FIXTURES.intersection(item.fixturenames):
        item.add_marker("testbed")
    if "act" in item.fixturenames:
        item.add_marker("act")
    if "docker" in item.fixturenames:
        # They all wait for our image; on one worker they leave the others free.
        item.add_marker(pytest.mark.xdist_group("docker"))


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: item.get_closest_marker("first") is None)


@pytest.fixture(scope="session", autouse=True)
def _no_ambient_settings():
    """Keep the developer's credentials, and the runner that runs the tests, out of reach."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(AMBIENT_PREFIXES) or name in AMBIENT_NAMES:
                patch.delenv(name)
        for name, value in SAFE_SETTINGS.items():
            patch.setenv(name, value)
        yield


@pytest.fixture
def pypiserver(tmp_path_factory):
    """An empty `PackageIndex` whose simple pages are HTML."""
    with servers.pypiserver(tmp_path_factory.mktemp("pypiserver")) as index:
        yield index


@pytest.fixture(scope="session")
def devpi_server(tmp_path_factory):
    with servers.devpi(tmp_path_factory.mktemp("devpi")) as server:
        yield server


@pytest.fixture
def devpi(devpi_server):
    """An empty `PackageIndex` whose simple pages are also JSON."""
    return devpi_server.new_index()


@pytest.fixture(scope="session")
def minio(tmp_path_factory):
    """An S3 server that tests share: each calls `new_bucket()`."""
    with servers.minio(tmp_path_factory.mktemp("minio")) as server:
        yield server


@pytest.fixture(scope="session")
def gitea():
    """A releases API that tests share: each calls `new_repository(*tags)`."""
    with servers.gitea() as server:
        yield server


@pytest.fixture
def serve_folder():
    """A function that serves a folder over HTTP until the test ends, and returns its URL."""
    with contextlib.ExitStack() as sites:
        yield lambda folder: sites.enter_context(servers.static_site(folder))


@pytest.fixture(scope="session")
def docker():
    """An engine that can build our Dockerfile."""
    images.require_engine()
    images.python_slim()


@pytest.fixture(scope="session")
def act(tmp_path_factory):
    """Runs workflows. One that uses a Docker action needs the fixture `docker` as well."""
    images.require_engine()
    return Act(tmp_path_factory.mktemp("act"))


@pytest.fixture
def consumer(tmp_path):
    """An empty git repository, for a project and its workflows."""
    return Consumer(tmp_path / "consumer")
