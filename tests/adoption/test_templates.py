"""Every kind of workflow that `init` writes, against the linters, the stages and the examples."""

import itertools
import re

import pytest
import yaml

from tests.testbed.checkout import ROOT
from tests.testbed.processes import run
from tests.testbed.tools import require_tool
from wheel_release import stages
from wheel_release.project.pythons import KNOWN_PYTHONS
from wheel_release.project.scaffold.workflow import ENVIRONMENT, Workflow

TEXTS = {
    f"{kind}-{history}-{shared}.yml": Workflow(
        kind=kind,
        package_dir='a "b": $(c)' if history else ".",
        prefix="!c++" if history else "",
        pythons=KNOWN_PYTHONS,
        shared_wheel_python=shared,
        needs_history=history,
        action_repository="org/wheel-release",
        action_ref="v1",
    ).render()
    for kind, history, shared in itertools.product(
        ("pure", "c", "rust"), (False, True), (None, "3.11")
    )
}
WORKFLOWS = {name: yaml.safe_load(text) for name, text in TEXTS.items()}
EXAMPLES = {
    path.parts[-4]: path.read_text(encoding="utf-8")
    for path in ROOT.glob("examples/*/.github/workflows/release.yml")
}
STEPS = [
    step for flow in WORKFLOWS.values() for job in flow["jobs"].values() for step in job["steps"]
]


@pytest.fixture
def files(tmp_path):
    for name, text in TEXTS.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    return [tmp_path / name for name in TEXTS]


def pins(texts):
    return set(re.findall(r"uses: ((?!org/).*)", "\n".join(texts)))


@pytest.mark.testbed
def test_actionlint_accepts_them(files):
    assert run(require_tool("actionlint"), "-shellcheck", require_tool("shellcheck"), *files) == ""


def test_zizmor_accepts_them(files):
    settings = ROOT / "examples/cubin/.github/zizmor.yml"
    options = ("--offline", "--strict-collection", "--format=json", "--config", settings)
    assert run(require_tool("zizmor"), *options, *files) == "[]"


def test_no_mark_of_the_template_is_left():
    assert re.findall(r"__[A-Z_]+__|#if", "".join(TEXTS.values())) == []


def test_our_actions_get_only_inputs_that_they_declare():
    ours = [step for step in STEPS if step.get("uses", "").startswith("org/")]
    assert ours
    for step in ours:
        stage = stages.load(re.fullmatch(r"org/wheel-release/actions/(.*)@v1", step["uses"])[1])
        assert step["with"].keys() <= {field.name for field in stage.inputs}


def test_no_script_holds_an_expression():
    assert [step for step in STEPS if "${{" in step.get("run", "")] == []


@pytest.mark.parametrize("name", WORKFLOWS)
def test_only_the_last_job_may_publish_and_it_runs_no_code_of_the_project(name):
    *builders, publisher = (jobs := WORKFLOWS[name]["jobs"]).values()
    assert WORKFLOWS[name]["permissions"] == {}
    assert all(job["permissions"] == {"contents": "read"} for job in builders)
    assert "secrets." not in str(builders)
    assert publisher["environment"] == ENVIRONMENT
    uses = [re.search(r"([\w-]+)@", step["uses"])[1] for step in publisher["steps"]]
    assert uses == ["download-artifact", "publish-pypi"]
    assert all(job in publisher["needs"] for job in jobs if "upload-artifact" in str(jobs[job]))


def test_third_party_actions_are_pinned_as_in_the_examples():
    assert pins(TEXTS.values())
    assert pins(TEXTS.values()) <= pins(EXAMPLES.values())


def test_publishing_job_is_that_of_the_examples():
    example = yaml.safe_load(EXAMPLES["cuda-suffix"])["jobs"]["publish"]
    for workflow in WORKFLOWS.values():
        ours = workflow["jobs"]["publish"]
        for key in ("if", "runs-on", "environment", "permissions"):
            assert ours[key] == example[key]
        assert ours["steps"][-1] == example["steps"][-1]


def test_matrix_and_rust_set_up_are_those_of_the_rust_example():
    example = yaml.safe_load(EXAMPLES["rust-bindings"])["jobs"]["wheel"]
    ours = WORKFLOWS["rust-False-None.yml"]["jobs"]["wheel"]
    assert all(step in example["steps"] for step in ours["steps"] if "run" in step)
    theirs, matrix = example["strategy"]["matrix"], ours["strategy"]["matrix"]
    assert matrix["python"] == theirs["python"]
    legs = {leg["platform"]: leg for leg in matrix["include"]}
    assert list(legs) == matrix["platform"]
    shared = [leg for leg in theirs["include"] if leg["platform"] in legs]
    assert len(shared) == 4
    for leg, key in itertools.product(shared, ("runner", "container", "repair-to", "oldest-macos")):
        assert legs[leg["platform"]].get(key) == leg.get(key)
