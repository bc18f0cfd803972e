"""What the examples' tests share."""

import os
import subprocess
import sys
import venv

from tests.testbed.checkout import ROOT, project_files
from tests.testbed.processes import run


def commit_example(consumer, name):
    """Make the example the consumer's repository, leaving out what a build here left in it."""
    example = ROOT / "examples" / name
    files = (ROOT / path for path in project_files())
    return consumer.commit(
        {
            path.relative_to(example): path.read_text(encoding="utf-8")
            for path in files
            if path.is_relative_to(example)
        }
    )


def settings_for(index, **variables):
    """The repository's variables and secrets. Without them, an example would publish to PyPI."""
    return {
        "variables": {"PYPI_REPOSITORY_URL": index.upload_url, **variables},
        "secrets": {"PYPI_TOKEN": index.password},
    }


def errors(workflow_run):
    return {note.title for note in workflow_run.annotations if note.severity == "error"}


class Installation:
    """A fresh virtual environment, as a user of the released package has."""

    def __init__(self, folder):
        venv.create(folder, symlinks=os.name != "nt")
        self.folder = folder
        self._python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")

    def install_from(self, index_url, requirement):
        """Install from this index and no other, which leaves out dependencies."""
        self.pip("--isolated", "install", "--no-deps", "--index-url", index_url, requirement)

    def pip(self, *arguments):
        return run(sys.executable, "-m", "pip", "--python", self._python, *arguments)

    def python(self, code):
        command = [self._python, "-I", "-c", code]
        return subprocess.run(command, capture_output=True, encoding="utf-8")
