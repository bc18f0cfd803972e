"""Real pip and uv, with none of the machine's settings."""

import os
import subprocess
import sys

from tests.testbed.tools import require_tool


def install(installer, index_url, requirement, target, *options, cwd=None):
    if installer == "pip":
        command = [sys.executable, "-m", "pip", "install", "--isolated", "--no-cache-dir"]
        command += ["--disable-pip-version-check", "--no-compile"]
    else:
        command = [require_tool("uv"), "pip", "install", "--no-config", "--no-cache"]
        command += ["--python", sys.executable]
    env = {name: value for name, value in os.environ.items() if not name.startswith("UV_")}
    env["PIP_CONFIG_FILE"] = os.devnull
    command += [*options, "--index-url", index_url, "--target", target, requirement]
    subprocess.run(command, env=env, cwd=cwd, check=True)
    return sorted(path.stem for path in target.glob("*.dist-info"))
