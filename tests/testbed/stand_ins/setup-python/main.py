"""Like actions/setup-python. Each use gets a fresh virtual environment, so jobs share nothing."""

import fcntl
import os
import subprocess
import sys
import tempfile
from pathlib import Path


def base_interpreter(version):
    if version in ("", "3.x", "{}.{}".format(*sys.version_info)):
        return sys.executable
    pythons = Path(os.environ["TEST_BED_PYTHONS"])
    pythons.mkdir(parents=True, exist_ok=True)
    with (pythons / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (pythons / version / "bin/pip").exists():
            create = ["micromamba", "create", "--yes", "--prefix", pythons / version]
            channel = ["--override-channels", "--channel", "conda-forge"]
            subprocess.run([*create, *channel, f"python={version}", "pip"], check=True)
    return pythons / version / "bin/python"


def append(variable, line):
    with Path(os.environ[variable]).open("a") as file:
        file.write(f"{line}\n")


folder = tempfile.mkdtemp(prefix="python-", dir=os.environ["RUNNER_TEMP"])
python = base_interpreter(os.environ["WITH_PYTHON_VERSION"])
subprocess.run([python, "-I", "-m", "venv", folder], check=True)
append("GITHUB_OUTPUT", f"python-path={folder}/bin/python")
if os.environ["WITH_UPDATE_ENVIRONMENT"] == "true":
    append("GITHUB_PATH", f"{folder}/bin")
