"""What a composite action starts: `python -I bootstrap/composite STAGE [LIBRARY ...]`.

It installs what the stage lacks, then runs the stage with the job's environment unchanged.
"""

import hashlib
import os
import subprocess
import sys
from pathlib import Path

import locked
from needs import needed
from private_env import PrivateEnv

CHECKOUT = Path(__file__).resolve().parents[2]
SERVICE_FAILED = 3


def prepare(libraries: list[str]) -> Path:
    """Return the interpreter of an environment that has the tool and these libraries."""
    lock = (CHECKOUT / "bootstrap" / "requirements.txt").read_text(encoding="utf-8")
    # One job may use two releases of the actions, or name two interpreters.
    key = hashlib.sha256(f"{sys.base_prefix} {sys.version} {lock}".encode()).hexdigest()[:12]
    env = PrivateEnv(Path(os.environ["RUNNER_TEMP"], f"wheel-release-{key}"))
    env.add_source(CHECKOUT / "src")
    pins = locked.select(locked.parse(lock), needed(libraries, os.environ))
    env.install({pin.name: pin.requirement for pin in pins})
    return env.python


def main(stage: str, *libraries: str) -> int:
    try:
        python = prepare(list(libraries))
    except (OSError, subprocess.CalledProcessError) as cause:
        reason = cause.strerror if isinstance(cause, OSError) else "pip failed, as shown above"
        print(
            f"::error title=setup-failed::Cannot install the libraries of {stage}: {reason}. "
            "Run again if the index was out of reach. If a library has no wheel for this "
            "runner, set tool-python to another Python or move this stage to a Linux job."
        )
        return SERVICE_FAILED
    command = [str(python), "-I", "-m", "wheel_release.action", stage]
    if os.name != "nt":
        os.execv(python, command)  # so that a cancelled job's signal reaches the stage
    return subprocess.call(command)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
