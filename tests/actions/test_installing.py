"""Installing with several pips at once, from generated wheels."""

import hashlib
import os
import venv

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


def pin(tmp_path, name):
    wheel = make_wheel(tmp_path / "wheels", name, "1.0", files={f"shared/{name}.py": ""})
    return f"{name}==1.0 --hash=sha256:{hashlib.sha256(wheel.read_bytes()).hexdigest()}"


def install(pins, home):
    offline = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": (home.parent / "wheels").as_uri()}
    env = PrivateEnv(home, {})
    installing.install(pins, home, env.python, pip_variables() | offline)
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


def test_a_library_with_many_files_gets_a_pip_of_its_own():
    small = [f"{name} --hash" for name in NAMES]
    large = "large" + " --hash" * 80
    shares = installing.even_shares([*small, large], 2)
    assert [set(share) for share in shares] == [{large}, set(small)]


def test_no_pip_starts_with_nothing_to_do():
    assert installing.even_shares(["one"], 4) == [["one"]]
