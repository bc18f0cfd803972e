import sys

import pytest

from tests.support.cli import run
from tests.support.dists import make_wheel
from tests.support.projects import FLIT, PROJECT, commit, git, snapshot, write
from wheel_release.core.results import Result
from wheel_release.stages import smoke_test

DEMO = {
    "version.txt": "1.2.0",
    "pyproject.toml": FLIT + PROJECT + 'requires-python = ">=3"\n',
    "demo/__init__.py": "",
}
WHEEL = "demo-1.2.0-py3-none-any.whl"


def release(root, *arguments, code=0, env=None):
    quick = ("--no-isolation", "--python", sys.executable, "--only", "wheel")
    return run("release", *quick, *arguments, cwd=root, code=code, env=env)


@pytest.mark.parametrize("version", ["1.2.0rc1", "1.2.0.post1", "1.2.0.dev3"])
def test_from_a_tag_to_two_indexes(tmp_path, pypiserver, version):
    commit(tmp_path, {path: text.replace("1.2.0", version) for path, text in DEMO.items()})
    git(tmp_path, "tag", f"v{version}")
    env = pypiserver.env | {"GITHUB_REF": f"refs/tags/v{version}"}
    result = release(tmp_path, "--publish", "pypi", "--publish", "index", env=env)
    wheel = WHEEL.replace("1.2.0", version)
    assert (result["version"], result["files"]) == (version, [f"dist/{wheel}"])
    assert list(pypiserver.filenames("demo")) == [wheel]
    assert wheel in (tmp_path / "site/simple/demo/index.html").read_text("utf-8")


def test_with_no_tag_only_a_local_index_is_written_and_a_second_run_changes_nothing(
    tmp_path, pypiserver
):
    places = ("--publish", "pypi", "--publish", "github", "--publish", "index")
    env = pypiserver.env | {"GITHUB_API_URL": pypiserver.upload_url}
    result = release(write(tmp_path, DEMO), *places, env=env)
    assert "nothing goes to pypi, github" in result.stderr
    assert not pypiserver.filenames("demo")
    assert result["index-url"] == f"{(tmp_path / 'site/simple').as_uri()}/"
    before = snapshot(tmp_path)
    release(tmp_path, *places, env=env)
    assert snapshot(tmp_path) == before


def test_a_rehearsal_of_changed_code_says_how_to_go_on(tmp_path, monkeypatch):
    monkeypatch.setattr(smoke_test, "run", lambda *_: Result(None, "Left out, for speed"))
    run("publish-index", make_wheel(tmp_path / "other"), "--to", tmp_path / "site")
    assert "remove site" in release(write(tmp_path, DEMO), code=1).message("published-conflict")


def test_a_tag_in_the_place_of_the_folder(tmp_path):
    assert "--tag" in release(tmp_path, "v1.2.0", code=2).message("file-not-found")


def test_a_conflict_at_the_last_place_stops_the_upload_to_the_first(tmp_path, pypiserver):
    run("publish-index", make_wheel(tmp_path / "other"), "--to", tmp_path / "site")
    arguments = ("--tag", "v1.2.0", "--publish", "pypi", "--publish", "index")
    result = release(write(tmp_path, DEMO), *arguments, code=1, env=pypiserver.env)
    assert result.ids("error") == ["published-conflict"]
    assert not pypiserver.filenames("demo")


def test_a_missing_login_stops_the_run_before_the_build(tmp_path, pypiserver):
    where = ("--publish", "pypi", "--repository-url", pypiserver.upload_url)
    result = release(write(tmp_path, DEMO), "--tag", "v1.2.0", *where, code=2)
    assert result.ids("error") == ["upload-login-missing"]
    assert not (tmp_path / "dist").exists()


DIRTY = {
    "pyproject.toml": FLIT + '[project]\nname="demo"\ndescription="A demo"\ndynamic=["version"]',
    "demo/__init__.py": "__version__ = '1.2.1.dev0' + '+gabc1234'",
}


def test_a_rehearsal_for_pypi_accepts_the_local_version_of_a_commit_between_tags(tmp_path):
    result = release(write(tmp_path, DIRTY), "--target", "pypi", "--require", "gone", code=1)
    assert result.ids("error") == ["required-files-missing"]


@pytest.mark.parametrize(
    ("files", "arguments", "stage", "finding"),
    [
        (DEMO, ["--tag", "v1.2.0banana"], "validate-tag", "tag-invalid"),
        (DEMO | {"version.txt": "1.2.1"}, [], "verify-version", "version-source-mismatch"),
        (DIRTY, [], "check-dist", "version-mismatch"),
        (DEMO, ["--require", "**/*.cubin"], "check-dist", "required-files-missing"),
        (DEMO | {"demo/__init__.py": "import gone"}, [], "smoke-test", "import-failed"),
    ],
)
def test_a_wrong_release_stops_before_publishing(tmp_path, files, arguments, stage, finding):
    result = release(write(tmp_path, files), "--tag", "v1.2.0", *arguments, code=1)
    assert result.ids("error") == [finding]
    assert f"Stopped at {stage}, before anything was published" in result.stderr
    assert not (tmp_path / "site").exists()
    assert (tmp_path / "dist").exists() == (stage in ("check-dist", "smoke-test"))
