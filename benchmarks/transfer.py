"""Stage and collect 30 wheels, beside `aws s3 sync` both ways, on a MinIO started here.

Run from the repository's root, with `minio` on PATH: python -m benchmarks transfer
"""

import filecmp
import os
import random
import sys
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path

from benchmarks.measuring import peers
from tests.conftest import SAFE_SETTINGS
from tests.support.cli import COMMAND
from tests.support.dists import make_wheel
from tests.testbed import processes, servers

PYTHONS = ("cp310", "cp311", "cp312", "cp313", "cp314")
# About what a Rust extension weighs on each platform.
MIB_BY_PLATFORM = {
    "manylinux_2_28_x86_64": 8,
    "manylinux_2_28_aarch64": 8,
    "macosx_10_12_x86_64": 4,
    "macosx_11_0_arm64": 4,
    "win_amd64": 3,
    "win32": 3,
}


def make_matrix(folder: Path) -> list[Path]:
    noise = random.Random(0)
    return [
        make_wheel(
            folder,
            tag=f"{python}-{python}-{platform}",
            files={"demo/payload": noise.randbytes(mib << 20)},
            stored={"demo/payload"},
        )
        for python in PYTHONS
        for platform, mib in MIB_BY_PLATFORM.items()
    ]


def seconds_for(command: list[str | Path], env: Mapping[str, str]) -> float:
    start = time.perf_counter()
    processes.run(*command, env=env)
    return time.perf_counter() - start


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, servers.minio(Path(scratch)) as minio:
        dist, ours, theirs = (Path(scratch, name) for name in ("dist", "ours", "theirs"))
        wheels = make_matrix(dist)
        env = {k: v for k, v in os.environ.items() if not k.startswith(("AWS_", "GITHUB_"))}
        env |= SAFE_SETTINGS | minio.env
        # Both tools are Python, and both get compiled modules, however they were installed.
        env |= {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": f"{scratch}/bytecode"}
        synced, staged = f"s3://{minio.new_bucket()}/run", f"s3://{minio.new_bucket()}/run"
        sync = [peers() / "aws", "s3", "sync", "--only-show-errors"]
        trips = {
            "`aws s3 sync`": ([*sync, dist, synced], [*sync, synced, theirs]),
            "`stage-dist`, `collect-dist`": (
                [*COMMAND, "stage-dist", dist, "--to", staged],
                [*COMMAND, "collect-dist", "--from", staged, "--output-dir", ours],
            ),
        }
        # Neither side should pay for cold caches or a server that has just started.
        warm = f"s3://{minio.new_bucket()}/run"
        processes.run(*sync, dist, warm, env=env)
        processes.run(*COMMAND, "stage-dist", wheels[0], "--to", f"{warm}-2", env=env)
        processes.run(
            *COMMAND,
            "collect-dist",
            "--from",
            f"{warm}-2",
            "--output-dir",
            f"{scratch}/warm",
            env=env,
        )

        mib = sum(wheel.stat().st_size for wheel in wheels) >> 20
        print(f"| {len(wheels)} wheels, {mib} MiB | Up | Down | Both |")
        print("| --- | ---: | ---: | ---: |")
        for tool, commands in trips.items():
            up, down = (seconds_for(command, env) for command in commands)
            print(f"| {tool} | {up:.2f} s | {down:.2f} s | {up + down:.2f} s |")
        for folder in (ours, theirs):
            if not all(filecmp.cmp(w, folder / w.name, shallow=False) for w in wheels):
                sys.exit(f"The files in {folder.name} did not come back as they went.")
