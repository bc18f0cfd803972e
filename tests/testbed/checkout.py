"""This repository's files, as a runner would fetch them."""

import shutil
from pathlib import Path

from tests.testbed.processes import run

ROOT = Path(__file__).resolve().parents[2]
CACHE = ROOT / ".cache" / "testbed"


def project_files():
    """List what is committed or could be, relative to the root: nothing that git ignores."""
    listing = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    return [Path(name) for name in listing.split("\0") if name and (ROOT / name).exists()]


def copy_project(destination):
    for path in project_files():
        (destination / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(ROOT / path, destination / path)
    return destination
