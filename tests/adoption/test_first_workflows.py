"""The README's workflow, and the nightly one that `init` writes, as they are, under act."""

import pytest

from tests.actions.projects import PURE_PROJECT, SDIST, WHEEL
from tests.docs.pages import blocks
from tests.publishing.installers import install
from tests.support.cli import run as wheel_release
from tests.testbed.consumer import Consumer
from tests.testbed.processes import run

pytestmark = pytest.mark.slow


def test_the_readmes_workflow(act, docker, consumer, pypiserver):
    (workflow,) = (text for page, text in blocks("yaml") if str(page) == "README.md")
    consumer.commit({**PURE_PROJECT, ".github/workflows/release.yml": workflow})
    done = act.run(consumer, consumer.push_tag("v1.2.3"), env=pypiserver.env)
    assert done.jobs == {"build": ["success"], "publish": ["success"]}, done.log
    assert pypiserver.filenames("demo") == [WHEEL, SDIST]


def test_the_nightly_workflow(act, consumer, serve_folder, tmp_path, monkeypatch):
    consumer.commit(PURE_PROJECT).push_tag("v1.2.3")
    arguments = ("--nightly", "--action-repository=org/wheel-release")
    wheel_release("init", *arguments, cwd=consumer.folder)
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2025-02-01T01:00:00Z")
    consumer.commit()
    Consumer(tmp_path / "pages").commit().git("push", consumer.folder, "HEAD:gh-pages")

    done = act.run(consumer, consumer.dispatch({}))

    assert done.jobs == {"build": ["success"], "publish": ["success"]}, done.log
    site = tmp_path / "served"
    run("git", "clone", "--quiet", "--branch=gh-pages", consumer.folder, site)
    index = f"{serve_folder(site).rstrip('/')}/nightly/simple/"
    installed = install("pip", index, "demo", tmp_path / "user", "--pre")
    assert installed == ["demo-1.2.4.dev202502010100"]
