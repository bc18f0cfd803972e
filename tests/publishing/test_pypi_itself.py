"""What publish-pypi does only for PyPI and TestPyPI, with a fake in their place."""

from datetime import timedelta

import pytest

from tests.publishing.helpers import make_wheels, names, publish_pypi
from tests.support.dists import make_sdist, make_wheel


@pytest.fixture(autouse=True)
def _both_on_loopback(pypi, monkeypatch):
    for name in ("DEFAULT_REPOSITORY", "TEST_REPOSITORY"):
        monkeypatch.setattr(f"twine.utils.{name}", pypi.upload_url)
    pypi.tokens["a-token"] = 99
    pypi.env |= {"TWINE_PASSWORD": "a-token", "TWINE_REPOSITORY": ""}


@pytest.mark.parametrize("address", ["", "pypi", "testpypi"])
def test_pypis_rules_are_the_default_for_pypi(pypi, dist, address):
    env = {"TWINE_REPOSITORY_URL": address}
    wheel = make_wheel(dist, version="1.2.0+cpu")
    assert publish_pypi(pypi, wheel, env=env, code=1).ids() == ["pypi-local-version"]
    assert pypi.requests == []
    assert publish_pypi(pypi, wheel, "--target", "private", env=env)["uploaded"] == [wheel.name]


def test_only_an_old_project_may_be_named_after_a_standard_module(pypi, dist):
    sdist = make_sdist(dist, "configparser")
    assert publish_pypi(pypi, sdist, code=1).ids("error") == ["upload-refused"]
    assert pypi.writes == []
    pypi.files["configparser-1.0.tar.gz"] = b"a backport"
    assert publish_pypi(pypi, sdist)["uploaded"] == [sdist.name]


def test_a_second_sdist_stops_the_wheels(pypi, dist):
    pypi.files["demo-1.2.tar.gz"] = b"the same version, spelled otherwise"
    make_wheel(dist)
    make_sdist(dist)
    assert "demo-1.2.tar.gz" in publish_pypi(pypi, dist, code=1).message("upload-duplicate")
    assert pypi.writes == []


def test_bytes_that_pypi_has_under_another_name_stop_all_uploads(pypi, dist):
    _, last = make_wheels(dist, 2)
    pypi.files["demo-1.2-py311-none-any.whl"] = last.read_bytes()
    assert (publish_pypi(pypi, dist, code=1).ids(), pypi.writes) == (["upload-duplicate"], [])


@pytest.mark.parametrize(("days", "is_closed"), [(13, False), (15, True)])
def test_a_release_closes_after_two_weeks(pypi, dist, tmp_path, days, is_closed):
    first, late = make_wheels(dist, 2)
    publish_pypi(pypi, first)
    pypi.upload_time -= timedelta(days=days)
    assert publish_pypi(pypi, first)["skipped"] == [first.name]
    result = publish_pypi(pypi, dist, code=int(is_closed))
    assert result.ids() == (["upload-release-closed"] if is_closed else [])
    assert pypi.uploads == names([first] if is_closed else [first, late])
    publish_pypi(pypi, make_wheel(tmp_path / "next", version="1.2.0.post1"))
