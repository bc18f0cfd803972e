"""Most builds use the tests' own back ends, since an isolated one takes seconds to set up."""

import os
import sys
import tarfile
import time
import zipfile
from pathlib import Path, PurePosixPath

import pytest

from tests.support import binaries
from tests.support.cli import run
from tests.support.dists import assert_installable, contents, make_wheel
from tests.support.projects import (
    COMMIT_TIME,
    FLIT,
    PROJECT,
    SETUPTOOLS,
    commit,
    git,
    snapshot,
    write,
)
from tests.testbed.tools import require_tool
from wheel_release.building.backend import names_missing_compiler
from wheel_release.building.interpreter import find_interpreters
from wheel_release.building.leftovers import Leftovers
from wheel_release.building.repair import repair_command
from wheel_release.building.reproducible import unpack_sdist
from wheel_release.core.findings import ReleaseError

PURE = {"pyproject.toml": SETUPTOOLS + PROJECT, "demo/__init__.py": ""}
WHEEL, SDIST = "demo-1.2.0-py3-none-any.whl", "demo-1.2.0.tar.gz"
NATIVE = PURE | {
    "setup.py": "from setuptools import *\nsetup(packages=['demo'], ext_modules=["
    "Extension('demo.ext', ['ext.c'], extra_compile_args=['-g'])])",
    "ext.c": "int f(void) { return 1; }",
}
OWN_BACKEND = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
IDLE = {"pyproject.toml": OWN_BACKEND, "backend.py": "build_sdist = lambda *_: 'demo-1.zip'"}


def build(root, *arguments, code=0, env=None):
    tools = ("--no-isolation", "--python", sys.executable)
    return run("build-dist", *tools, *arguments, cwd=root, code=code, env=env)


def sdist_members(path):
    with tarfile.open(path) as archive:
        return {member.name.partition("/")[2]: member for member in archive}


def test_an_isolated_build_from_a_sub_folder_with_extra_requirements(tmp_path):
    backend = "import iniconfig, os\nfrom flit_core.buildapi import *\n"
    backend += "assert not {'INPUT_PASSWORD', 'TWINE_PASSWORD', 'PYTHONPATH'} & set(os.environ)\n"
    table = FLIT.replace('"flit_core.buildapi"', '"backend"\nbackend-path = ["."]')
    write(tmp_path / "pâck age", PURE | {"pyproject.toml": table + PROJECT, "backend.py": backend})
    env = {"INPUT_PASSWORD": "secret", "TWINE_PASSWORD": "secret", "PYTHONPATH": "elsewhere"}
    pythons = ["--python", sys.executable, "--python", "{}.{}".format(*sys.version_info)]
    arguments = ("pâck age", "--only", "wheel", "--build-requires", "iniconfig", *pythons)
    result = run("build-dist", *arguments, cwd=tmp_path, env=env)
    wheel = "dist/demo-1.2.0-py2.py3-none-any.whl"
    assert result.json == {"files": [wheel], "name": "demo", "version": "1.2.0", "findings": []}
    assert_installable(tmp_path / wheel)


@binaries.needs_linux
def test_two_clones_of_a_commit_give_the_same_bytes(tmp_path):
    require_tool("gcc")
    for name, umask in (("one", 0o022), ("other clone", 0o077)):
        previous = os.umask(umask)
        try:
            (tmp_path / name).mkdir()
            if name == "one":
                commit(tmp_path / name, NATIVE)
            else:
                git(tmp_path, "clone", "--quiet", "one", name)
            files = build(tmp_path / name)["files"]
        finally:
            os.umask(previous)
    assert snapshot(tmp_path / "one/dist") == snapshot(tmp_path / "other clone/dist")
    sdist, wheel = (tmp_path / "one" / path for path in files)
    assert {member.mtime for member in sdist_members(sdist).values()} == {COMMIT_TIME}
    with zipfile.ZipFile(wheel) as archive:
        assert {entry.date_time for entry in archive.infolist()} == {time.gmtime(COMMIT_TIME)[:6]}


@pytest.mark.parametrize("only", [[], ["--only", "wheel"]])
def test_leftovers_neither_get_in_nor_get_lost(tmp_path, only):
    find_all = "[tool.setuptools.packages.find]\n"
    commit(
        tmp_path,
        PURE | {"pyproject.toml": SETUPTOOLS + PROJECT + find_all, "MANIFEST.in": "graft dist"},
    )
    leftovers = {
        "build/lib/demo/deleted.py": "",
        "build/notes.txt": "mine",
        "demo.egg-info/SOURCES.txt": "demo/secret.txt\n",
        "demo/secret.txt": "",
        "dist/demo-1.1.0.tar.gz": "old",
    }
    before = snapshot(write(tmp_path, leftovers))
    files = build(tmp_path, *only)["files"]
    assert [name for name in contents(tmp_path / "dist" / WHEEL) if "-info" not in name] == [
        "demo/__init__.py"
    ]
    if not only:
        assert set(leftovers) & set(sdist_members(tmp_path / "dist" / SDIST)) == {
            "demo.egg-info/SOURCES.txt"
        }
    assert {path: data for path, data in snapshot(tmp_path).items() if path not in files} == before


def test_a_committed_build_folder_and_one_that_a_killed_run_hid(tmp_path):
    commit(tmp_path, PURE | {"build/lib/demo/deleted.py": ""})
    write(tmp_path, {".wheel-release-aside/demo.egg-info/mine": "", "demo.egg-info/half-made": ""})
    build(tmp_path, "--only", "wheel")
    assert "demo/deleted.py" not in contents(tmp_path / "dist" / WHEEL)
    assert [path for path in snapshot(tmp_path) if "egg-info" in path] == ["demo.egg-info/mine"]


def test_libraries_that_another_tool_put_in_build_lib_stay_in_reach(tmp_path):
    with Leftovers(write(tmp_path, {"build/lib/libz.so": "z"}), [], []).set_aside():
        assert (tmp_path / "build/lib/libz.so").is_file()
        write(tmp_path, {"build/lib/generated.py": ""})
    assert (tmp_path / "build/lib/libz.so").is_file()


def test_the_index_of_an_earlier_rehearsal_is_stale_and_a_committed_one_is_not(tmp_path):
    wheel = make_wheel(tmp_path / "dist")
    run("publish-index", wheel, "--to", tmp_path / "fixture")
    commit(tmp_path)
    run("publish-index", wheel, "--to", tmp_path / "site")
    leftovers = Leftovers(tmp_path, [], [])
    assert leftovers.includes(PurePosixPath("site/simple/demo", WHEEL))
    assert not leftovers.includes(PurePosixPath("fixture/simple/demo", WHEEL))


def test_a_python_may_be_named_as_setup_python_reports_it(monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent))
    version = "{}.{}.{}".format(*sys.version_info)
    assert [found.version for found in find_interpreters([version])] == [version]


@pytest.mark.parametrize("target", ["../README.md", "../../README.md", "/README.md"])
def test_a_link_that_leaves_the_sdist_is_named(tmp_path, target):
    link = tarfile.TarInfo("demo-1.2.0/README.md")
    link.type, link.linkname = tarfile.SYMTYPE, target
    with tarfile.open(tmp_path / SDIST, "w:gz") as archive:
        archive.addfile(link)
    with pytest.raises(ReleaseError, match=f"README.md is a link to {target}"):
        unpack_sdist(tmp_path / SDIST, tmp_path / "source")


@pytest.mark.parametrize(
    ("line", "missing"),
    [
        ("error: command 'gcc' failed: no such file or directory", True),
        ("error: linker `cc` not found", True),
        ("meson.build:1:0: error: unknown compiler(s): [['cc']]", True),
        ("gcc: error: ext.c: no such file or directory", False),
        ("ext.cc:1:10: fatal error: ext.h: no such file or directory", False),
        ("ext.cc:3:1: error: unknown type name 'x'", False),
    ],
)
def test_a_missing_source_is_not_a_missing_compiler(line, missing):
    assert names_missing_compiler(line) == missing


def test_files_above_the_package_need_a_build_in_the_tree(tmp_path):
    setup = (
        "import setuptools\nsetuptools.setup(name='demo', version=open('../version.txt').read())"
    )
    write(tmp_path, {"version.txt": "1.2.0", "pkg/setup.py": setup, "pkg/demo/__init__.py": ""})
    message = build(tmp_path, "pkg", code=1).message("build-failed")
    assert "--only wheel" in message
    assert "../version.txt" in message
    assert not (tmp_path / "dist").exists()
    assert build(tmp_path, "pkg", "--only", "wheel")["files"] == [f"dist/{WHEEL}"]


def test_a_failing_back_end_cannot_command_the_runner(tmp_path):
    backend = "def build_sdist(folder, config_settings):\n"
    backend += "    import os, warnings; warnings.warn('\\n::error::w')\n"
    backend += (
        "    print('::error::a ##[error]b', config_settings, os.environ['CARGO_BUILD_TARGET'])\n"
    )
    backend += "    raise SystemExit('no luck')"
    write(tmp_path, {"pyproject.toml": OWN_BACKEND, "backend.py": backend})
    env = {"GITHUB_ACTIONS": "true", "CARGO_BUILD_TARGET": "i686-pc-windows-msvc"}
    settings = [f"--config-settings={text}" for text in ("a=1", "a=2", "b=c=d")]
    result = build(tmp_path, *settings, code=1, env=env)
    assert "{'a': ['1', '2'], 'b': 'c=d'} i686-pc-windows-msvc" in result.message("build-failed")
    assert sum(line.lstrip().startswith("::") for line in result.text.splitlines()) == 1
    assert "##[" not in result.text


@pytest.mark.skipif(sys.platform == "win32", reason="CC means nothing there")
def test_the_image_points_to_the_composite_action_for_a_compiler(tmp_path):
    env = {"CC": "/nowhere/gcc", "WHEEL_RELEASE_IMAGE": "1"}
    result = build(write(tmp_path, NATIVE), "--only", "wheel", code=1, env=env)
    assert "actions/build-dist" in result.message("build-failed")


@pytest.mark.parametrize(
    ("files", "arguments", "finding", "cause"),
    [
        ({}, ["gone"], "file-not-found", "no such folder"),
        ({}, [], "project-not-found", "no pyproject.toml"),
        (PURE, ["--python", "3.99"], "python-not-found", "3.99"),
        (PURE, ["--build-requires", "x"], "input-invalid", "--no-isolation"),
        (PURE, ["--repair-to", "manylinux"], "input-invalid", "manylinux_2_28_x86_64"),
        (IDLE, [], "build-failed", "no such .tar.gz file"),
        ({"pyproject.toml": "[build-system"}, [], "build-failed", "pyproject.toml"),
        ({"pyproject.toml": "\ufeff" + SETUPTOOLS}, [], "build-failed", "byte-order mark"),
    ],
)
def test_mistakes(tmp_path, files, arguments, finding, cause):
    code = 1 if finding == "build-failed" else 2
    assert cause in build(write(tmp_path, files), *arguments, code=code).message(finding)


@binaries.needs_linux
def test_repair_bundles_what_is_not_excluded(tmp_path):
    libraries = {
        f"lib/lib{name}.so": binaries.elf(
            source=f"void {name}(void) {{}}", flags=(f"-Wl,-soname,lib{name}.so",)
        )
        for name in ("mine", "driver")
    }
    links = "libraries=['mine', 'driver'], library_dirs=['lib'], extra_compile_args"
    source = "void mine(void), driver(void); void f(void) { mine(); driver(); }"
    setup = NATIVE["setup.py"].replace("extra_compile_args", links)
    write(tmp_path, NATIVE | libraries | {"setup.py": setup, "ext.c": source})
    flags = (
        "--only",
        "wheel",
        "--repair-to",
        "manylinux_2_28_x86_64",
        "--repair-exclude",
        "libdriver.so",
    )
    assert "libmine.so" in build(tmp_path, *flags, code=1).message("repair-failed")
    (wheel,) = build(tmp_path, *flags, env={"LD_LIBRARY_PATH": tmp_path / "lib"})["files"]
    assert wheel.endswith("-manylinux_2_28_x86_64.whl")
    assert [name[:17] for name in contents(tmp_path / wheel) if "/lib" in name] == [
        "demo.libs/libmine"
    ]
    assert run("check-dist", tmp_path / "dist")["errors"] == 0


def test_the_repair_tools_of_other_systems_get_their_own_spelling():
    assert repair_command("darwin", "macosx_11_0_universal2", ["libx"])[-3:] == [
        "delocate.cmd.delocate_wheel",
        "--require-archs=arm64,x86_64",
        "--exclude=libx",
    ]
    command = repair_command("win32", None, ["a.dll", "b.dll"])
    assert command[-3:] == ["delvewheel", "repair", "--exclude=a.dll;b.dll"]
