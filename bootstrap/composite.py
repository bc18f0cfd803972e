"""A composite action, in two halves: prepare the tool's environment, then run the stage in it."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

from bootstrap.libraries import ALWAYS
from bootstrap.private_env import PrivateEnv, SetupError, job_folder, pip_variables

SERVICE_FAILED = 3
# start.sh puts the folder that this names first in LD_LIBRARY_PATH, for a Python that was fetched.
PYTHON_LIB = "WHEEL_RELEASE_PYTHON_LIB"
LAUNCHER = """\
#!/usr/bin/env bash
LD_LIBRARY_PATH={lib}${{LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}} exec {python} "$@"
"""


def prepare_and_start(stage: str, *libraries: str) -> int:
    env = PrivateEnv(job_folder(Path(os.environ["RUNNER_TEMP"])), pip_variables())
    try:
        env.install([*ALWAYS, *libraries])
    except SetupError as failure:
        message = str(failure).replace("%", "%25").replace("\n", "%0A")
        sys.stdout.buffer.write(f"::error title=setup-failed::{message}\n".encode())
        return SERVICE_FAILED
    env.link_checkout()
    command = [str(env.python), "-I", "-m", __name__, stage]
    if os.name != "nt":
        os.execv(env.python, command)  # so that a cancelled job's signal reaches the stage
    return subprocess.call(command)


def keep_python_lib_from_builds(python: Path) -> None:
    """Give the job its LD_LIBRARY_PATH back. Our own child Pythons start through a launcher."""
    lib = os.environ.pop(PYTHON_LIB)
    jobs_path = os.environ.pop("LD_LIBRARY_PATH").removeprefix(lib).removeprefix(":")
    if jobs_path:
        os.environ["LD_LIBRARY_PATH"] = jobs_path
    launcher = python.with_name("python-with-lib")
    launcher.write_text(LAUNCHER.format(lib=shlex.quote(lib), python=shlex.quote(str(python))))
    launcher.chmod(0o755)
    sys.executable = str(launcher)


def run_in_private_env(arguments: list[str]) -> int:
    from bootstrap import on_demand  # needs the libraries

    env = PrivateEnv(Path(sys.prefix), pip_variables())
    if PYTHON_LIB in os.environ:
        keep_python_lib_from_builds(env.python)
    return on_demand.run_stage(arguments, env)


if __name__ == "__main__":
    sys.exit(run_in_private_env(sys.argv[1:]))
