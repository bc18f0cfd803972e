"""Peak memory and progress while one very large wheel goes to pypiserver and to Gitea.

Run from the repository's root, on Linux, with `gitea` on PATH and 15 GB of free disk:
python -m benchmarks upload
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path

from benchmarks.wheels import bulky_wheel
from tests.support.cli import COMMAND
from tests.testbed import servers

INDEX_MIB = 3072
RELEASE_MIB = 2000  # an asset must be under 2 GiB


def measure(stage: str, server: str, wheel: Path, settings: Mapping[str, str]) -> None:
    env = {k: v for k, v in os.environ.items() if not k.startswith(("GITHUB_", "TWINE_"))}
    start = time.perf_counter()
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as log:
        command = [*COMMAND, stage, wheel, "--json"]
        with subprocess.Popen(command, env={**env, **settings}, stdout=output, stderr=log) as child:
            usage = os.wait4(child.pid, 0)[2]  # the stage starts no other process
        seconds = time.perf_counter() - start
        output.seek(0)
        log.seek(0)
        result, logged = json.load(output), log.read()
    if result["uploaded"] != [wheel.name] or result["findings"]:
        sys.exit(logged)
    progress = ", ".join(re.findall(r"Uploading \S+: (\d+%)", logged)) or "none: under 5 s"
    size, peak = wheel.stat().st_size / 1e9, usage.ru_maxrss * 1024 / 1e6
    print(
        f"| `{stage}` | {server} | {size:.1f} GB | {peak:.0f} MB | {seconds:.0f} s | {progress} |"
    )


def main() -> None:
    print("| Stage | Server | File | Peak memory | Time, with checks | Progress lines in the log |")
    print("| --- | --- | ---: | ---: | ---: | --- |")
    # pypiserver's default web server refuses a request over 1 GiB.
    with (
        tempfile.TemporaryDirectory() as scratch,
        servers.pypiserver(Path(scratch), "--server", "wsgiref") as index,
    ):
        wheel = bulky_wheel(Path(scratch, "dist"), INDEX_MIB)
        measure("publish-pypi", "pypiserver", wheel, index.env)
    with tempfile.TemporaryDirectory() as scratch, servers.gitea() as gitea:
        place = {"GITHUB_REPOSITORY": gitea.new_repository("v1"), "GITHUB_REF": "refs/tags/v1"}
        wheel = bulky_wheel(Path(scratch), RELEASE_MIB)
        measure("publish-github", "Gitea", wheel, gitea.env | place)
