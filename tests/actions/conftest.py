import pytest

from tests.actions.projects import PURE_PROJECT
from tests.testbed.checkout import ROOT
from tests.testbed.processes import run
from tests.testbed.runner import Job


@pytest.fixture
def job(consumer, tmp_path):
    """A job that has checked out the tag v1.2.3 of a small project."""
    consumer.commit(PURE_PROJECT).push_tag("v1.2.3")
    return Job(consumer.folder, tmp_path / "runner temp")


@pytest.fixture(scope="session")
def image(docker):
    run("docker", "build", "--tag", "wheel-release:test", ROOT)
    return "wheel-release:test"
