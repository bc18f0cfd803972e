"""Wheels as they are on PyPI: the defective ones, and sound ones that look odd."""

import subprocess
import sys

import pytest

from benchmarks import corpus
from tests.support.cli import run
from tests.support.downloads import real_wheel

pytestmark = pytest.mark.real_wheels


@pytest.mark.parametrize(("wheel", "errors"), corpus.KNOWN.items(), ids=str)
def test_known_verdicts(wheel, errors):
    found = run("check-dist", real_wheel(*wheel), code=int(bool(errors))).ids("error")
    assert sorted(found) == sorted(errors)


@pytest.mark.parametrize("wheel", corpus.WHEELS[::8], ids=str)
def test_popular_wheels_get_no_false_alarm(wheel):
    errors = corpus.TRUE_DEFECTS.get(wheel[0], [])
    assert run("check-dist", real_wheel(*wheel), code=int(bool(errors))).ids("error") == errors


def test_a_kernel_wheel_from_inspection_to_installation(tmp_path, pypiserver):
    wheel = real_wheel("flashinfer-cubin==0.4.0")
    inspected = run("inspect-wheel", wheel, "--count", "**/*.cubin")
    assert inspected["counts"] == {"**/*.cubin": 3275}
    assert (inspected["wheels"][0]["members"], inspected["wheels"][0]["binaries"]) == (6562, [])
    assert len(inspected.stderr.splitlines()) < 40
    assert run("smoke-test", wheel, "--no-deps", "--require", "**/*.cubin:3275")["tested"]
    assert run("publish-pypi", wheel, env=pypiserver.env)["uploaded"] == [wheel.name]
    static_index = run("publish-index", wheel, "--to", tmp_path / "site")["index-url"]
    for number, index in enumerate((pypiserver.simple_url, static_index)):
        target = tmp_path / str(number)
        install = [sys.executable, "-m", "uv", "pip", "install", "--no-config", "--no-cache"]
        where = ["--python", sys.executable, "--target", target, "--index-url", index]
        subprocess.run([*install, "--no-deps", *where, "flashinfer-cubin"], check=True)
        assert len(list(target.rglob("*.cubin"))) == 3275
