"""`init` beside what a project already does: its workflows, its wheels and cibuildwheel."""

import pytest

from tests.support.dists import make_wheel
from tests.support.projects import PROJECT

USUAL = ["linux-x64", "linux-arm", "windows-x64", "macos-arm", "macos-intel"]
UPLOADS = "jobs:\n  upload:\n    steps:\n      - uses: pypa/gh-action-pypi-publish@release/v1\n"
MATURIN = """\
on: push
jobs:
  test:
    strategy: {matrix: {python: [graalpy-24]}}
    steps: [{run: pytest}]
  linux:
    strategy:
      matrix:
        target: [x86_64, aarch64, s390x]
        exclude: [{target: ppc64le}]
    runs-on: ubuntu-latest
    steps:
      - uses: PyO3/maturin-action@v1
        with: {args: -i 3.14t pypy3.11, manylinux: musllinux_1_2}
  windows:
    strategy: {matrix: {target: [x64, x86]}}
    runs-on: windows-latest
    steps: [{uses: PyO3/maturin-action@v1}]
"""


def with_workflow(project, text, pyproject=PROJECT):
    return project.write({"pyproject.toml": pyproject, ".github/workflows/old.yml": text})


def wheel_job(project):
    return project.workflow["jobs"]["wheel"]


def legs(project, key):
    return {
        leg["platform"]: leg[key] for leg in wheel_job(project)["strategy"]["matrix"]["include"]
    }


@pytest.mark.parametrize(
    ("trigger", "races"),
    [
        ("push", True),
        ("[push, pull_request]", True),
        ("{push: {tags: ['*']}}", True),
        ("{push: {tags: 'v[0-9]+.[0-9]+.[0-9]+'}}", True),
        ("{release: {types: [published]}}", True),
        ("{push: {tags: ['cli-v*']}}", False),
        ("{push: {tags: ['**', '!v*']}}", False),
        ("{push: {tags-ignore: ['v*']}}", False),
        ("{push: {branches: [main]}}", False),
        ("workflow_dispatch", False),
    ],
)
def test_another_workflow_that_publishes_on_those_tags_is_named(project, trigger, races):
    found = with_workflow(project, f"on: {trigger}\n{UPLOADS}").init()["findings"]
    expected = [("other-workflow-publishes", ".github/workflows/old.yml")] * races
    assert [(finding["id"], finding["file"]) for finding in found] == expected


def test_a_workflow_that_publishes_through_another_is_named(project):
    project.write({".github/workflows/upload.yml": f"on: workflow_call\n{UPLOADS}"})
    with_workflow(project, "on: push\njobs: {a: {uses: ./.github/workflows/upload.yml}}")
    assert "old.yml" in project.init().message("other-workflow-publishes")


def test_settings_of_cibuildwheel_that_are_not_carried_over_are_named(project):
    step = (
        "{uses: pypa/cibuildwheel@v3, with: {config-file: a.toml}, env: {CIBW_ARCHS: universal2}}"
    )
    result = with_workflow(project, f"on: push\njobs: {{a: {{steps: [{step}]}}}}").init("--kind=c")
    assert "config file" in result.message("cibuildwheel-settings-left")
    assert "universal2" in result.message("wheels-dropped")


@pytest.mark.parametrize(
    "text",
    [
        "on: push\njobs: {a: {steps: [{run: pytest}]}} # twine upload",
        "jobs: [",
        "[" * 5000,
        "on: {push: 3}\njobs: &loop {a: *loop}",
    ],
    ids=["only tests", "not YAML", "too deep", "odd"],
)
def test_a_workflow_that_does_not_publish_or_cannot_be_read(project, text):
    assert with_workflow(project, text).init("--kind=c").ids() == []


def test_the_workflow_that_is_replaced_is_no_rival(project):
    with_workflow(project, f"on: push\n{UPLOADS}")
    assert project.init("--force", "--output=.github/workflows/old.yml").ids() == []


def test_what_todays_workflow_builds_is_kept_or_named(project):
    result = with_workflow(project, MATURIN).init("--kind=rust")
    assert set(result["platforms"]) == {*USUAL, "musl-x64", "windows-x86"}
    assert result["pythons"][-3:] == ["3.15", "3.14t", "3.15t"]
    assert "build: PyPy, musllinux on Arm, s390x." in result.message("wheels-dropped")


def test_what_the_user_leaves_out_is_named_too(project):
    chosen = ("--kind=rust", "--platform=linux-x64", "--python=3.12")
    message = with_workflow(project, MATURIN).init(*chosen).message("wheels-dropped")
    assert all(name in message for name in ("musl-x64", "windows-x86", "free-threaded"))


def test_the_last_release_tells_what_is_shipped(project, tmp_path):
    make_wheel(tmp_path / "old", version="1.0", tag="cp39-cp39-manylinux2014_s390x")
    for tag in ("cp314-cp314t-win_arm64", "cp312-cp312-win32", "pp311-pypy311_pp73-win_amd64"):
        make_wheel(tmp_path / "old", version="1.1", tag=tag)
    project.write({"pyproject.toml": PROJECT})
    result = project.init("--kind=c", "--compare-to", tmp_path / "old")
    assert set(result["platforms"]) == {*USUAL, "windows-x86", "windows-arm"}
    assert "3.14t" in result["pythons"]
    assert "build: PyPy." in result.message("wheels-dropped")


@pytest.mark.parametrize(
    ("settings", "named"),
    [("", "allows 3.8, 3.9,"), ('[tool.scikit-build]\nwheel.py-api = "cp39"', "allows 3.8,")],
)
def test_an_old_python_that_gets_no_wheel_is_named(project, settings, named):
    project.write({"pyproject.toml": f'{PROJECT}requires-python = ">=3.8"\n{settings}'})
    assert named in project.init("--kind=c").message("wheels-dropped")
    assert project.init("--kind=c", "--python=3.8", "--force").ids() == []
    assert project.init("--kind=pure", "--force").ids() == []


def test_cibuildwheel_builds_where_the_project_configures_it(project):
    settings = '[tool.cibuildwheel]\nskip = ["*-macosx_x86_64", "cp31{0,1}-*"]'
    result = project.write({"pyproject.toml": PROJECT + settings}).init()
    assert (result["platforms"], result.ids()) == (USUAL[:-1], [])
    steps = str(wheel_job(project)["steps"])
    assert "cibuildwheel" in steps
    assert "build-dist" not in steps
    assert all(stage in steps for stage in ("check-dist", "smoke-test"))
    assert set(legs(project, "archs").values()) == {"auto"}
    project.init("--force", "--builder=build-dist")
    assert "cibuildwheel" not in str(project.workflow)


def test_cibuildwheel_gets_the_chosen_pythons_once_and_in_order(project):
    chosen = ("--kind=c", "--python=3.13", "--python=3.10", "--python=3.13")
    result = project.write({"pyproject.toml": PROJECT}).init("--builder=cibuildwheel", *chosen)
    assert result["pythons"] == ["3.10", "3.13"]


def test_cibuildwheels_pin_and_variables_are_carried_over(project):
    old = """\
on: push
env: {CIBW_BUILD: cp310-*}
jobs:
  wheels:
    steps:
      - uses: pypa/cibuildwheel@v4.4.0
        env:
          CIBW_ARCHS_LINUX: x86_64 i686 ppc64le
          CIBW_TEST_COMMAND: ${{ matrix.test }}
"""
    result = with_workflow(project, old).init("--kind=c")
    assert project.workflow["env"]["CIBW_BUILD"] == "cp310-*"
    assert "pypa/cibuildwheel@v4.4.0" in [step.get("uses") for step in wheel_job(project)["steps"]]
    assert set(legs(project, "python").values()) == {"3.10"}
    assert legs(project, "archs") == dict.fromkeys(USUAL, "native") | {"linux-x64": "x86_64 i686"}
    assert "build: ppc64le." in result.message("wheels-dropped")
    assert "CIBW_TEST_COMMAND" in result.message("cibuildwheel-settings-left")


def test_a_nightly_workflow_goes_beside_the_release_workflow(pure):
    pure.init()
    result = pure.init("--nightly")
    assert (result["workflow"], result.ids()) == (".github/workflows/nightly.yml", [])
    assert "gh-pages" in result.stderr
