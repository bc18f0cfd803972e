"""What the released commit wrote, or read, opens whole."""

import subprocess

import pytest

from tests.compatibility import released
from tests.support.cli import run
from tests.support.dists import make_sdist, make_wheel
from tests.support.projects import snapshot
from tests.testbed.tools import unavailable

RECIPE = """\
version: 1
patches:
  - match: "demo-*"
    remove: ["demo/extra/**"]
    keep: ["demo/extra/kept.txt"]
    requires:
      pin: ["numpy==2.0"]
      add: ['rich; python_version > "3"']
      remove: [{name: typing, optional: true}]
    replace-text:
      - {files: demo/__init__.py, old: "+cu128", new: ""}
"""


@pytest.fixture
def run_released(tmp_path):
    if not released.is_in_history():
        unavailable(f"this clone lacks the commit {released.COMMIT}")

    def run_released(*arguments):
        command = [*released.command(), *map(str, arguments)]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8")
        assert done.returncode == 0, done.stderr

    return run_released


@pytest.fixture
def dist(tmp_path):
    make_wheel(tmp_path / "dist", version="1.2.0+cu128", headers=["Requires-Python: >=3.10"])
    make_wheel(tmp_path / "dist", "demo-kernels")
    make_sdist(tmp_path / "dist")
    return tmp_path / "dist"


def test_a_recipe_gives_the_same_bytes(tmp_path, run_released):
    files = {"demo/__init__.py": "V = '1+cu128'", "demo/extra/a": "", "demo/extra/kept.txt": ""}
    make_wheel(tmp_path / "dist", version="1+cu128", files=files, headers=["Requires-Dist: numpy"])
    (tmp_path / "recipe.yml").write_text(RECIPE)
    edits = ("rewrite-wheel", "--strip-local", "--patch=recipe.yml")
    run_released(*edits, "--output-dir=then")
    run(*edits, "--output-dir=now", cwd=tmp_path)
    assert list(snapshot(tmp_path / "now")) == ["demo-1-py3-none-any.whl"]
    assert snapshot(tmp_path / "now") == snapshot(tmp_path / "then")


def test_a_staged_release_is_collected_with_its_hashes(tmp_path, dist, run_released):
    run_released("stage-dist", "--to=staged")
    assert run("stage-dist", "--to=staged", cwd=tmp_path)["uploaded"] == []
    assert run("collect-dist", "--from=staged", "--output-dir=out", cwd=tmp_path).ids() == []
    assert snapshot(tmp_path / "out") == snapshot(dist)


def test_an_index_is_read_and_carried_on(tmp_path, dist, run_released):
    run_released("publish-index")
    before = snapshot(tmp_path / "site")
    assert run("publish-index", cwd=tmp_path)["uploaded"] == []
    assert snapshot(tmp_path / "site") == before
    newer = make_wheel(tmp_path / "out", version="1.3.0")
    run("publish-index", newer, cwd=tmp_path)
    assert run("collect-dist", "--from=site", "--output-dir=all", cwd=tmp_path).ids() == []
    assert snapshot(tmp_path / "all") == snapshot(dist) | {newer.name: newer.read_bytes()}
