"""Installing with several pips at once, from generated wheels."""

import hashlib
import os
import shutil
import sys
import venv
from pathlib import Path

import pip
import pytest

from bootstrap import installing
from bootstrap.private_env import PrivateEnv, pip_variables
from tests.support.dists import make_wheel
from tests.testbed.processes import run

NAMES = ("one", "two", "three")


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: len(NAMES))
    folder = tmp_path / "höme of the tool"
    venv.create(folder, symlinks=os.name != "nt")
    return folder


def pin(tmp_path, name, **contents):
    contents.setdefault("files", {f"shared/{name}.py": ""})
    wheel = make_wheel(tmp_path / "wheels", name, "1.0", **contents)
    return f"{name}==1.0 --hash=sha256:{hashlib.sha256(wheel.read_bytes()).hexdigest()}"


def install(pins, home, **settings):
    offline = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": (home.parent / "wheels").as_uri()}
    env = PrivateEnv(home, {})
    installing.install(pins, home, env.python, pip_variables() | offline | settings)
    return env


def test_libraries_that_share_a_folder_all_arrive(tmp_path, home):
    env = install([pin(tmp_path, name) for name in NAMES], home)
    listing = "import os, shared; print(*sorted(os.listdir(shared.__path__[0])))"
    assert run(env.python, "-I", "-c", listing) == "one.py three.py two.py"


def test_one_wrong_hash_leaves_the_environment_as_it_was(tmp_path, home):
    before = set(home.rglob("*"))
    pins = [pin(tmp_path, name) for name in NAMES]
    pins[1] = f"two==1.0 --hash=sha256:{'0' * 64}"
    with pytest.raises(installing.PipError, match="DO NOT MATCH THE HASHES"):
        install(pins, home)
    assert set(home.rglob("*")) == before


def test_a_librarys_command_runs_from_its_new_place(tmp_path, home):
    files = {"one.py": "def main(): print('ran')"}
    scripts = {"entry_points.txt": "[console_scripts]\ngreet = one:main\n"}
    env = install([pin(tmp_path, "one", files=files, dist_info=scripts)], home)
    assert run(env.python.with_stem("greet")) == "ran"


def test_another_python_in_pips_configuration_is_not_used(tmp_path, home):
    configuration = tmp_path / "pip.conf"
    configuration.write_text("[global]\npython = /nowhere/python\n")
    env = install([pin(tmp_path, "one")], home, PIP_CONFIG_FILE=str(configuration))
    assert (env.site_packages / "shared/one.py").exists()


@pytest.fixture
def base_packages(tmp_path, monkeypatch):
    """The site-packages of a Python that stands in for the one that lends its pip."""
    venv.create(tmp_path / "base", symlinks=os.name != "nt")
    base = PrivateEnv(tmp_path / "base", {})
    monkeypatch.setattr(sys, "_base_executable", str(base.python))
    return base.site_packages


def test_a_python_with_no_pip_is_named(tmp_path, home, base_packages):
    with pytest.raises(installing.PipError, match=r"base.* has no pip"):
        install([pin(tmp_path, "one")], home)


def test_what_lies_beside_the_borrowed_pip_does_no_harm(tmp_path, home, base_packages):
    shutil.copytree(Path(pip.__file__).parent, base_packages / "pip")
    (base_packages / "banner.pth").write_text("import sys; sys.stdout.write('Welcome')")
    (base_packages / "junk-1.0.dist-info").mkdir()
    (base_packages / "junk-1.0.dist-info/METADATA").write_bytes(b"Name: junk\nAuthor: \xe9")
    env = install([pin(tmp_path, "one")], home)
    assert (env.site_packages / "shared/one.py").exists()


def test_a_library_with_many_files_gets_a_pip_of_its_own():
    small = [f"{name} --hash" for name in NAMES]
    large = "large" + " --hash" * 80
    shares = installing.even_shares([*small, large], 2)
    assert [set(share) for share in shares] == [{large}, set(small)]


def test_no_pip_starts_with_nothing_to_do():
    assert installing.even_shares(["one"], 4) == [["one"]]
