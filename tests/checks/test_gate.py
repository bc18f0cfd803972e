"""The checks as a publish stage runs them."""

import pytest

from tests.support.cli import run
from tests.support.dists import make_wheel


def publish(tmp_path, tag, *arguments, version="0.6.17", code=0):
    wheel = make_wheel(tmp_path / "dist", version=version)
    env = {"GITHUB_REF": f"refs/tags/{tag}"}
    return run("publish-index", wheel, *arguments, cwd=tmp_path, env=env, code=code)


@pytest.mark.parametrize("tag", ["v0.6.18", "python-v0.6.18", "0.6.17rc1"])
def test_files_of_another_version_than_the_tags_get_a_warning(tmp_path, tag):
    assert "0.6.17" in publish(tmp_path, tag).message("tag-version-mismatch")


@pytest.mark.parametrize(
    ("tag", "version"),
    [("v0.6.17", "0.6.17+cu128"), ("v1.2+cpu", "1.2.0"), ("nightly", "1.0"), ("build-2026", "1.0")],
)
def test_a_tag_that_names_their_version_or_none(tmp_path, tag, version):
    assert publish(tmp_path, tag, version=version).ids() == []


@pytest.mark.parametrize(
    ("argument", "finding"),
    [
        ("--version=0.6.18", "version-mismatch"),
        ("--strict", "tag-version-mismatch"),
        ("--require=**/*.cubin", "required-files-missing"),
        ("--expect=*.tar.gz", "expected-file-missing"),
    ],
)
def test_an_input_of_check_dist_stops_the_upload(tmp_path, argument, finding):
    assert publish(tmp_path, "v0.6.18", argument, code=1).ids("error") == [finding]
    assert not (tmp_path / "site").exists()
