"""Programs from conda-forge."""

import tempfile
import time
from pathlib import Path

import filelock

from tests.testbed.processes import run
from tests.testbed.tools import require_tool

PAUSES = (5, 20)


def create(prefix, *arguments):
    """One at a time, as all share a package cache; and again if a download fails."""
    # Not --quiet, which hides errors too.
    command = (require_tool("micromamba"), "create", "--yes", "--prefix", prefix, *arguments)
    command += ("--override-channels", "--channel=conda-forge")
    with filelock.FileLock(Path(tempfile.gettempdir(), "wheel-release-conda.lock")):
        for pause in PAUSES:
            try:
                return run(*command)
            except RuntimeError:
                run("rm", "-rf", prefix)
                time.sleep(pause)
        return run(*command)
