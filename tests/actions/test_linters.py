import subprocess

import pytest

from tests.testbed.checkout import ROOT, project_files
from tests.testbed.tools import require_tool

FILES = [path for path in project_files() if path.parts[0] != "tests"]
WORKFLOWS = [path for path in FILES if path.match(".github/workflows/*.yml")]


def complaints(*command):
    done = subprocess.run(command, cwd=ROOT, capture_output=True, encoding="utf-8")
    return "" if done.returncode == 0 else f"exit {done.returncode}\n{done.stdout}{done.stderr}"


@pytest.mark.testbed
@pytest.mark.parametrize("workflow", WORKFLOWS, ids=str)
def test_actionlint_accepts_the_workflow(workflow):
    shellcheck = require_tool("shellcheck")
    assert complaints(require_tool("actionlint"), "-shellcheck", shellcheck, workflow) == ""


@pytest.mark.testbed
def test_shellcheck_accepts_the_scripts():
    scripts = [".ci/run", *(path for path in FILES if path.suffix == ".sh")]
    assert complaints(require_tool("shellcheck"), *scripts) == ""


def test_zizmor_accepts_every_workflow_and_action():
    others = [path for path in FILES if path.name in ("action.yml", "dependabot.yml")]
    zizmor = (require_tool("zizmor"), "--offline", "--strict-collection")
    assert complaints(*zizmor, "--config", ".github/zizmor.yml", *WORKFLOWS, *others) == ""
