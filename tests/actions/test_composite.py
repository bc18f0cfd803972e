"""The composite actions' own scripts, with real installs from the locked list."""

import os
import shutil
import sys
import sysconfig
from pathlib import Path

import pytest

from tests.actions.projects import WHEEL
from tests.support import cli
from tests.support.dists import make_wheel
from tests.testbed.processes import run
from tests.testbed.tools import require_tool

searches_posix_folders = pytest.mark.skipif(os.name == "nt", reason="lays out a POSIX runner")

OFFLINE = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": ""}
TAG = {"tag": "v1.2.3"}


def installed(job):
    records = job.temp.glob("wheel-release-*/**/site-packages/*.dist-info")
    return {path.name.split("-")[0] for path in records}


@pytest.fixture
def no_python_on_path(tmp_path):
    programs = tmp_path / "programs"
    programs.mkdir()
    for name in ("bash", "cat", "dirname"):
        (programs / name).symlink_to(shutil.which(name))
    return {"PATH": str(programs), "RUNNER_TOOL_CACHE": str(tmp_path / "tool cache")}


def test_a_job_installs_once_and_only_what_its_stage_needs(job):
    first = job.composite("validate-tag", TAG)
    assert first.outputs["version"] == "1.2.3", first.log
    assert installed(job) == {"packaging", "rich", "psutil"}

    second = job.composite("validate-tag", {"tag": "1.0", "prefix": ""}, env=OFFLINE)
    assert second.outputs["version"] == "1.0", second.log


def test_the_jobs_python_and_pip_settings_do_not_reach_the_tool(job, tmp_path):
    shadows = tmp_path / "shadows"
    shadows.mkdir()
    for module in ("packaging", "pip", "venv", "wheel_release"):
        for folder in (shadows, job.workspace):
            (folder / f"{module}.py").write_text("raise SystemExit('the wrong module')")
    (tmp_path / "constraints.txt").write_text("rich==1.0.0")
    env = {
        "PYTHONPATH": str(shadows),
        "PIP_TARGET": str(tmp_path / "target"),
        "PIP_USER": "1",
        "PIP_CONSTRAINT": str(tmp_path / "constraints.txt"),
    }
    step = job.composite("validate-tag", TAG, env=env)
    assert step.exit_code == 0, step.log
    assert not (tmp_path / "target").exists()


def test_a_failed_install_is_explained_and_the_next_step_recovers(job):
    failed = job.composite("validate-tag", TAG, env=OFFLINE)
    assert failed.exit_code == 3
    assert "::error title=setup-failed::" in failed.log
    assert "Traceback" not in failed.log
    assert job.composite("validate-tag", TAG).exit_code == 0


def test_a_tool_python_that_does_not_exist_is_refused(job):
    step = job.composite("validate-tag", {**TAG, "tool-python": "python0; touch ran"})
    assert step.exit_code == 2
    assert "tool-python must name Python 3.11 or newer" in step.log
    assert not (job.workspace / "ran").exists()


@searches_posix_folders
def test_with_no_python_the_action_goes_on_to_fetch_one(job, no_python_on_path):
    step = job.composite("validate-tag", TAG, env=no_python_on_path)
    assert (step.exit_code, step.outputs) == (0, {})


@searches_posix_folders
def test_a_python_in_the_tool_cache_is_found(job, no_python_on_path, tmp_path):
    cached = tmp_path / "tool cache/Python/3.12.1/x64"
    cached.parent.mkdir(parents=True)
    cached.symlink_to(sys.prefix)
    step = job.composite("validate-tag", TAG, env=no_python_on_path)
    assert step.outputs["version"] == "1.2.3", step.log


@pytest.fixture
def misplaced_python(tmp_path):
    """Like setup-python's on a self-hosted runner, it does not find its libpython by itself."""
    if sys.platform != "linux" or not sysconfig.get_config_var("Py_ENABLE_SHARED"):
        pytest.skip("needs a Linux Python with a shared libpython")
    home = tmp_path / "fetched python"
    python = home / "bin/python"
    python.parent.mkdir(parents=True)
    shutil.copy(Path(sys.executable).resolve(), python)
    standard_library = Path(sysconfig.get_path("stdlib"))
    library = sysconfig.get_config_var("INSTSONAME")
    (home / "lib").mkdir()
    (home / "lib" / standard_library.name).symlink_to(standard_library)
    # Under a name that no system library has.
    (home / "lib/libfetched.so").symlink_to(Path(sysconfig.get_config_var("LIBDIR"), library))
    run(require_tool("patchelf"), "--replace-needed", library, "libfetched.so", python)
    with pytest.raises(RuntimeError, match="libfetched"):
        run(python, "--version")
    return python


@searches_posix_folders
def test_a_fetched_python_gets_its_lib_and_the_build_does_not(
    job, no_python_on_path, misplaced_python
):
    (job.workspace / "pyproject.toml").write_text(
        '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
    )
    (job.workspace / "backend.py").write_text(
        "import os\nraise SystemExit(f'the build saw [{os.getenv(\"LD_LIBRARY_PATH\")}]')"
    )
    runner = {"env": {**no_python_on_path, "LD_LIBRARY_PATH": "/opt/cuda/lib64"}}
    runner["fetched_python"] = misplaced_python
    build = job.composite("build-dist", {"only": "wheel", "python": sys.executable}, **runner)
    assert "the build saw [/opt/cuda/lib64]" in build.log

    (launcher,) = job.temp.glob("wheel-release-*/bin/python-with-lib")
    assert run(launcher, "-c", "import auditwheel; print('started')") == "started"


@pytest.mark.parametrize(
    ("stage", "inputs", "output", "expected"),
    [
        ("verify-version", TAG, "version", "1.2.3"),
        ("build-dist", {"only": "wheel", "output-dir": "out"}, "files", f"out/{WHEEL}"),
        ("inspect-wheel", {"count": "**/METADATA"}, "counts", '{"**/METADATA": 1}'),
        ("check-dist", {}, "errors", "0"),
        ("smoke-test", {}, "tested", WHEEL),
        ("rewrite-wheel", {"set-local": "cpu", "shrink": "true"}, "version", "1.2.3+cpu"),
        ("retag-wheel", {"python-tag": "py311"}, "files", "py311-none-any.whl"),
        ("stage-dist", {"to": "staged"}, "uploaded", WHEEL),
        ("publish-index", {"to": "site"}, "uploaded", WHEEL),
    ],
)
def test_stage_works_with_only_the_libraries_it_declares(job, stage, inputs, output, expected):
    make_wheel(job.workspace / "dist", "demo", "1.2.3")
    step = job.composite(stage, inputs)
    assert step.exit_code == 0, step.log
    assert step.outputs[output].endswith(expected)
    assert installed(job).isdisjoint({"boto3", "pygithub", "sigstore", "twine"})


@pytest.mark.parametrize(
    ("stage", "inputs", "output", "expected"),
    [
        ("collect-dist", {"from": "site", "output-dir": "out"}, "files", "1.2.2-py3-none-any.whl"),
        ("check-dist", {"compare-to": "site"}, "errors", "0"),
    ],
)
def test_a_folder_is_read_with_only_the_declared_libraries(job, stage, inputs, output, expected):
    earlier = make_wheel(job.workspace / "earlier", "demo", "1.2.2")
    cli.run("publish-index", earlier, "--to=site", cwd=job.workspace)
    make_wheel(job.workspace / "dist", "demo", "1.2.3")
    step = job.composite(stage, inputs)
    assert step.exit_code == 0, step.log
    assert step.outputs[output].endswith(expected)


def test_publish_pypi_works_with_only_the_libraries_it_declares(job, pypiserver):
    make_wheel(job.workspace / "dist", "demo", "1.2.3")
    inputs = {"repository-url": pypiserver.upload_url, "password": pypiserver.password}
    step = job.composite("publish-pypi", inputs)
    assert pypiserver.filenames("demo") == [WHEEL], step.log
    assert "sigstore" not in installed(job)


def test_a_whole_release_installs_nothing_for_places_that_it_leaves_alone(job, serve_folder):
    step = job.composite("release", TAG)
    assert step.exit_code == 0, step.log
    assert (job.workspace / "site/simple/demo/index.html").is_file()
    assert installed(job).isdisjoint({"boto3", "pygithub", "requests", "sigstore", "twine"})

    env = {**OFFLINE, "AWS_ENDPOINT_URL": serve_folder(job.workspace)}
    failed = job.composite("stage-dist", {"to": "s3://bucket/run"}, env=env)
    assert failed.exit_code == 3, failed.log
    assert "::error title=setup-failed::" in failed.log


def test_publish_github_works_with_only_the_libraries_it_declares(job, gitea):
    make_wheel(job.workspace / "dist", "demo", "1.2.3")
    inputs = {**TAG, "repository": gitea.new_repository("v1.2.3"), "token": gitea.token}
    step = job.composite("publish-github", inputs, env={"GITHUB_API_URL": gitea.api_url})
    assert WHEEL in step.outputs["uploaded"], step.log


def test_a_later_step_adds_the_library_that_its_input_calls_for(job, minio):
    make_wheel(job.workspace / "dist", "demo", "1.2.3")
    assert job.composite("stage-dist", {"to": "staged"}).exit_code == 0
    assert "boto3" not in installed(job)

    place = f"s3://{minio.new_bucket()}/run"
    assert job.composite("stage-dist", {"to": place}, env=minio.env).exit_code == 0
    step = job.composite("collect-dist", {"from": place, "output-dir": "out"}, env=minio.env)
    assert step.outputs["files"] == f"out/{WHEEL}", step.log
