from datetime import date
from functools import partial

import pytest
import yaml

from tests.support import cli, projects
from wheel_release.project import pythons


class Project:
    """A git repository to run `init` in."""

    def __init__(self, folder):
        self.folder = folder
        self.workflow_file = folder / ".github/workflows/release.yml"
        folder.mkdir()
        projects.git(folder, "init", "--quiet")

    def write(self, files):
        projects.write(self.folder, files)
        return self

    def tag(self, *names):
        projects.commit(self.folder)
        for name in names:
            projects.git(self.folder, "tag", name)
        return self

    def init(self, *arguments, **options):
        actions = ("--action-repository", "org/wheel-release")
        return cli.run("init", *actions, *arguments, **{"cwd": self.folder, **options})

    @property
    def workflow(self):
        return yaml.safe_load(self.workflow_file.read_text(encoding="utf-8"))


@pytest.fixture(autouse=True)
def _fixed_calendar(monkeypatch):
    on_that_day = partial(pythons.current_pythons, date(2026, 12, 1))
    monkeypatch.setattr(pythons, "current_pythons", on_that_day)


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "project")


@pytest.fixture
def pure(project):
    return project.write({"pyproject.toml": projects.FLIT + projects.PROJECT})
