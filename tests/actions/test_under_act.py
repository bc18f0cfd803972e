"""Each kind of action in a workflow. The workflows are in the folder beside this file."""

from importlib.metadata import version
from pathlib import Path

import pytest

from tests.actions.projects import PURE_PROJECT, SDIST, WHEEL
from tests.testbed import images
from tests.testbed.checkout import copy_project


def commit_workflow(consumer, name):
    workflow = (Path(__file__).parent / "workflows" / name).read_text(encoding="utf-8")
    consumer.commit({**PURE_PROJECT, f".github/workflows/{name}": workflow})


def access_to(index):
    return {"variables": {"INDEX": index.upload_url}, "secrets": {"PASSWORD": index.password}}


def test_docker_actions_take_a_tag_to_an_index(act, docker, consumer, pypiserver):
    commit_workflow(consumer, "docker.yml")
    run = act.run(consumer, consumer.push_tag("v1.2.3"), **access_to(pypiserver))
    assert run.jobs == {"release": ["success"]}, run.log
    assert run.outputs("tag") == {"tag": "v1.2.3", "version": "1.2.3", "is-prerelease": "false"}
    assert pypiserver.filenames("demo") == [WHEEL, SDIST]
    assert [note.title for note in run.annotations if note.severity == "error"] == ["tag-invalid"]
    assert any(WHEEL in summary for summary in run.summaries)


def test_a_container_job_builds_with_its_own_python_and_keeps_it(
    act, consumer, minio, complete_image
):
    images.manylinux()
    bucket = minio.new_bucket()
    commit_workflow(consumer, "composite.yml")
    run = act.run(
        consumer, consumer.push_tag("v1.2.3"), variables={"BUCKET": bucket}, aws=minio.env
    )
    assert run.jobs == {"build": ["success"], "stage": ["success"]}, run.log
    assert run.outputs("prebuilt")["errors"] == "0"
    assert run.artifacts["wheels"].namelist() == [WHEEL]
    assert f"run/{WHEEL}" in minio.keys(bucket)


def test_root_action_rehearses_a_pull_request_and_publishes_a_tag(act, consumer, pypiserver):
    commit_workflow(consumer, "root.yml")
    rehearsal = act.run(consumer, consumer.pull_request(), **access_to(pypiserver))
    assert rehearsal.succeeded, rehearsal.log
    assert pypiserver.filenames("demo") == []

    release = act.run(consumer, consumer.push_tag("v1.2.3"), **access_to(pypiserver))
    assert release.succeeded, release.log
    assert release.outputs("release")["version"] == "1.2.3"
    assert pypiserver.filenames("demo") == [WHEEL, SDIST]


def test_composite_action_fetches_a_python_when_the_runner_has_none(act, consumer):
    commit_workflow(consumer, "fetch.yml")
    run = act.run(consumer, consumer.push_tag("v1.2.3"))
    assert run.succeeded, run.log
    assert "one will be fetched" in run.log
    assert run.outputs("tag")["version"] == "1.2.3"


@pytest.mark.slow
def test_our_own_release_builds_and_tests_itself(act, docker, consumer, tmp_path):
    consumer.commit(copy_of=copy_project(tmp_path / "source"))
    release = version("wheel-release")
    run = act.run(consumer, consumer.push_tag(f"v{release}"), workflow="release.yml", job="build")
    assert run.jobs == {"build": ["success"]}, run.log
    assert sorted(run.artifacts["dist"].namelist()) == [
        f"wheel_release-{release}-py3-none-any.whl",
        f"wheel_release-{release}.tar.gz",
    ]
