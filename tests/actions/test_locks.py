import re
import tomllib

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from bootstrap.composite import locked
from bootstrap.composite.needs import ALWAYS, needed
from tests.testbed.checkout import ROOT
from tests.testbed.processes import run
from tests.testbed.tools import require_tool
from tools.dev import DEVELOPMENT_LOCK, RUNTIME_LOCK
from wheel_release import stages

PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
DEPENDENCIES = PYPROJECT["project"]["dependencies"]
PINS = locked.parse((ROOT / RUNTIME_LOCK).read_text())
RELOCK = "run: python tools/dev.py lock"


def versions(lock):
    return dict(re.findall(r"^([\w.-]+)==(\S+)", (ROOT / lock).read_text(), re.M))


def project_name(requirement):
    return canonicalize_name(Requirement(requirement).name)


def installed_for(stage, **inputs):
    declared = stages.load(stage)
    texts = {field.name.replace("-", "_"): field.default_text for field in declared.inputs} | inputs
    environ = {f"INPUT_{name.upper()}": text for name, text in texts.items()}
    return locked.select(PINS, needed(map(canonicalize_name, declared.libraries), environ))


@pytest.mark.parametrize(
    ("lock", "requirements"),
    [(RUNTIME_LOCK, DEPENDENCIES), (DEVELOPMENT_LOCK, PYPROJECT["dependency-groups"]["dev"])],
)
def test_lock_satisfies_pyproject(lock, requirements):
    pinned = versions(lock)
    for text in requirements:
        assert project_name(text) in pinned, RELOCK
        assert pinned[project_name(text)] in Requirement(text).specifier, RELOCK


def test_actions_install_nothing_that_pyproject_has_dropped():
    assert locked.select(PINS, map(project_name, DEPENDENCIES)) == PINS, RELOCK


def test_tests_run_on_the_versions_that_actions_install():
    assert versions(RUNTIME_LOCK).items() <= versions(DEVELOPMENT_LOCK).items(), RELOCK


def test_every_pin_is_read_with_its_hashes():
    assert [pin.name for pin in PINS] == list(versions(RUNTIME_LOCK))
    assert all("--hash=sha256:" in pin.requirement for pin in PINS)


@pytest.mark.parametrize("lock", [RUNTIME_LOCK, DEVELOPMENT_LOCK])
def test_lock_names_no_index(lock):
    assert not re.search(r"://|^-", (ROOT / lock).read_text(), re.M)


def test_stages_name_exactly_the_projects_dependencies():
    named = {library for stage in stages.SUMMARIES for library in stages.load(stage).libraries}
    assert set(map(canonicalize_name, [*named, *ALWAYS])) == set(map(project_name, DEPENDENCIES))


@pytest.mark.parametrize(
    ("stage", "library", "inputs"),
    [
        ("build-dist", "patchelf", {"repair": "True"}),
        ("build-dist", "delocate", {"repair_to": "macosx_11_0_arm64"}),
        ("stage-dist", "boto3", {"to": "s3://bucket/run"}),
        ("collect-dist", "boto3", {"from": "s3://bucket/run"}),
        ("publish-index", "boto3", {"to": "s3://bucket"}),
        ("release", "pygithub", {"publish": "index\ngithub"}),
        ("release", "sigstore", {"publish": "pypi"}),
    ],
)
def test_heavy_library_is_installed_only_when_an_input_calls_for_it(stage, library, inputs):
    assert library in [pin.name for pin in installed_for(stage, **inputs)]
    assert library not in [pin.name for pin in installed_for(stage)]


@pytest.mark.parametrize(
    ("inputs", "signs"),
    [({}, True), ({"password": "secret"}, False), ({"attestations": "false"}, False)],
)
def test_sigstore_is_installed_when_publishing_may_attest(inputs, signs):
    assert ("sigstore" in [pin.name for pin in installed_for("publish-pypi", **inputs)]) is signs


@pytest.mark.parametrize("python", ["3.11", "3.14"])
@pytest.mark.parametrize(
    "platform",
    [
        *("x86_64-manylinux_2_28", "aarch64-manylinux_2_28", "x86_64-unknown-linux-musl"),
        *("x86_64-pc-windows-msvc", "aarch64-apple-darwin", "x86_64-apple-darwin"),
    ],
)
def test_lock_has_wheels_for_the_hosted_runners(platform, python, monkeypatch):
    pins = PINS
    if platform == "x86_64-apple-darwin":  # docs/hosting.md states this gap
        usable = set(map(project_name, DEPENDENCIES)) - {"pygithub", "pypi-attestations"}
        pins = locked.select(PINS, usable)
    monkeypatch.setenv("MACOSX_DEPLOYMENT_TARGET", "15.0")
    resolved = run(
        *(require_tool("uv"), "pip", "compile", "-", "--no-deps", "--only-binary=:all:"),
        *("--python-platform", platform, "--python-version", python),
        "--no-python-downloads",  # uv would fetch that version, only to read its markers
        input="\n".join(pin.requirement for pin in pins),
    )
    assert "twine==" in resolved
