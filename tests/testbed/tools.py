"""Find the programs that some tests need and a fresh clone may not have."""

import os
import shutil
import sysconfig

import pytest


def unavailable(reason):
    """Skip the test, except in CI, where a skip would hide that it never ran."""
    if os.environ.get("CI"):
        pytest.fail(f"{reason}; CI must provide it", pytrace=False)
    pytest.skip(reason)


def require_tool(name):
    """Return a program's path, looking beside the tests' own Python and then on PATH."""
    folders = os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", "")])
    path = shutil.which(name, path=folders)
    if path is None:
        unavailable(f"{name} is not on PATH (see docs/contributing.md)")
    return path
