import ast
import itertools
import re
import tomllib
from importlib import metadata

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from bootstrap import libraries
from tests.testbed.checkout import ROOT
from tests.testbed.processes import run
from tests.testbed.tools import require_tool
from tools.dev import DEVELOPMENT_LOCK, RUNTIME_LOCK, UNUSED_BY, UNUSED_IN_ACTIONS
from wheel_release import stages

PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
DEPENDENCIES = PYPROJECT["project"]["dependencies"]
PINS = libraries.pins()
RELOCK = "run: python tools/dev.py lock"


def versions(lock):
    return dict(re.findall(r"^([\w.-]+)==(\S+)", (ROOT / lock).read_text(), re.M))


def project_name(requirement):
    return canonicalize_name(Requirement(requirement).name)


def requirements_of(name):
    try:
        return metadata.requires(name) or []
    except metadata.PackageNotFoundError:  # it is for another system
        return []


def imported_modules():
    """The top-level names that the product imports, anywhere in its code."""
    for path in (ROOT / "src").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield node.module.partition(".")[0]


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
    assert libraries.requirements_for(map(project_name, DEPENDENCIES)) == PINS, RELOCK


def test_each_library_is_listed_with_all_that_its_metadata_requires():
    for library, listed in libraries.dependencies().items():
        unused = (*UNUSED_IN_ACTIONS, *UNUSED_BY.get(library, ()))
        for text in itertools.chain(*(requirements_of(name) for name in listed)):
            requirement = Requirement(text)
            if requirement.marker is None or requirement.marker.evaluate({"extra": ""}):
                assert project_name(text) in (*listed, *unused), f"{library}; {RELOCK}"


def test_every_imported_library_is_installed_up_front_or_on_demand():
    up_front = libraries.requirements_for(libraries.installed_up_front(libraries.dependencies()))
    providers = metadata.packages_distributions()
    for module in set(imported_modules()) - libraries.ON_DEMAND.keys():
        locked = PINS.keys() & set(map(canonicalize_name, providers.get(module, [])))
        assert locked <= up_front.keys(), f"add {module} to ON_DEMAND in bootstrap/libraries.py"


def test_tests_run_on_the_versions_that_actions_install():
    assert versions(RUNTIME_LOCK).items() <= versions(DEVELOPMENT_LOCK).items(), RELOCK


def test_every_pin_is_read_with_its_hashes():
    assert list(PINS) == list(versions(RUNTIME_LOCK))
    assert all("--hash=sha256:" in pin for pin in PINS.values())


@pytest.mark.parametrize("lock", [RUNTIME_LOCK, DEVELOPMENT_LOCK])
def test_lock_names_no_index(lock):
    assert not re.search(r"://|^-", (ROOT / lock).read_text(), re.M)


def test_stages_name_exactly_the_projects_dependencies():
    named = {library for stage in stages.SUMMARIES for library in stages.load(stage).libraries}
    named.update(libraries.ALWAYS)
    assert set(map(canonicalize_name, named)) == set(map(project_name, DEPENDENCIES))


@pytest.mark.parametrize("python", ["3.11", "3.15"])
@pytest.mark.parametrize(
    "platform",
    [
        *("x86_64-manylinux_2_28", "aarch64-manylinux_2_28", "x86_64-unknown-linux-musl"),
        *("x86_64-pc-windows-msvc", "aarch64-apple-darwin", "x86_64-apple-darwin"),
    ],
)
def test_lock_has_wheels_for_the_hosted_runners(platform, python, monkeypatch):
    pins = PINS
    if platform == "x86_64-apple-darwin":  # docs/guides/hosting.md states this gap
        usable = set(map(project_name, DEPENDENCIES)) - {"pygithub", "pypi-attestations"}
        pins = libraries.requirements_for(usable)
    monkeypatch.setenv("MACOSX_DEPLOYMENT_TARGET", "15.0")
    resolved = run(
        *(require_tool("uv"), "pip", "compile", "-", "--no-deps", "--only-binary=:all:"),
        *("--python-platform", platform, "--python-version", python),
        "--no-python-downloads",  # uv would fetch that version, only to read its markers
        input="\n".join(pins.values()),
    )
    assert "twine==" in resolved
