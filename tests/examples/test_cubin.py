import io
import shutil
import sys
from pathlib import Path

import pytest
from elftools.elf.elffile import ELFFile

from tests.examples.helpers import Installation, commit_example, errors, settings_for
from tests.support.cli import run as wheel_release
from tests.testbed.consumer import Consumer

WHEEL = "demo_kernels-1.0.0-py3-none-any.whl"


@pytest.fixture
def project(consumer):
    return commit_example(consumer, "cubin")


def assert_installs_real_kernels(index_url, folder):
    user = Installation(folder)
    user.install_from(index_url, "demo-kernels")
    found = user.python("import demo_kernels; print(demo_kernels.kernel_path('scale', 'sm_90'))")
    assert found.returncode == 0, found.stderr
    kernel = ELFFile(io.BytesIO(Path(found.stdout.strip()).read_bytes()))
    assert kernel["e_machine"] == "EM_CUDA"
    assert kernel.get_section_by_name(".text.scale").data()


@pytest.mark.skipif(sys.platform == "darwin", reason="NVIDIA makes no ptxas for macOS")
def test_one_command_releases_it_to_a_local_index(project, tmp_path):
    demands = ("--require", "**/*.cubin:6", "--require-gpu", "**/*.cubin=sm_80,sm_90,sm_100")
    release = wheel_release("release", "kernels", *demands, cwd=project.folder)
    assert sorted(Path(file).name for file in release["files"]) == [
        WHEEL,
        "demo_kernels-1.0.0.tar.gz",
    ]
    assert release["findings"] == []
    assert_installs_real_kernels((project.folder / "site/simple").as_uri(), tmp_path / "user")


def test_dispatch_releases_the_tag_and_not_the_branch(act, docker, project, pypiserver, tmp_path):
    project.push_tag("v1.0.0")
    project.commit({"version.txt": "1.1.0.dev0\n"})
    run = act.run(project, project.dispatch({"tag": "v1.0.0"}), **settings_for(pypiserver))
    assert run.jobs == {"build": ["success"], "publish": ["success"]}, run.log
    assert run.annotations == []
    assert pypiserver.filenames("demo-kernels") == [WHEEL]
    assert_installs_real_kernels(pypiserver.simple_url, tmp_path / "user")


def test_pull_request_rehearses_with_submodules_and_uploads_nothing(
    act, docker, project, pypiserver, tmp_path
):
    sources = "kernels/src/demo_kernels/ptx"
    library = Consumer(tmp_path / "library").commit(copy_of=project.folder / sources)
    project.git("rm", "-r", sources)
    project.git("submodule", "add", library.folder, sources)
    run = act.run(project.commit(), project.pull_request(), **settings_for(pypiserver))
    assert run.jobs == {"build": ["success"]}, run.log
    assert run.artifacts["dist"].namelist() == [WHEEL]
    assert pypiserver.filenames("demo-kernels") == []


def test_tag_that_disagrees_with_version_txt_stops_before_upload(act, docker, project, pypiserver):
    run = act.run(project, project.push_tag("v1.0.1"), **settings_for(pypiserver))
    assert run.jobs == {"build": ["failure"]}, run.log
    assert errors(run) == {"version-source-mismatch"}
    assert pypiserver.filenames("demo-kernels") == []


def test_wheel_without_kernels_stops_before_upload(act, docker, project, pypiserver):
    shutil.rmtree(project.folder / "kernels/src/demo_kernels/ptx")
    run = act.run(project.commit(), project.push_tag("v1.0.0"), **settings_for(pypiserver))
    assert run.jobs == {"build": ["failure"]}, run.log
    assert errors(run) == {"required-files-missing", "required-gpu-missing"}
    assert pypiserver.filenames("demo-kernels") == []
