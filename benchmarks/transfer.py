"""Stage and collect 30 wheels, beside `aws s3 sync` both ways, on a MinIO started here.

Run from the repository's root, with `minio` on PATH: python -m benchmarks transfer
"""

import filecmp
import os
import random
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path

from benchmarks.measuring import SETTINGS, Command, peers, print_table
from tests.conftest import SAFE_SETTINGS
from tests.support.cli import COMMAND
from tests.support.dists import make_wheel
from tests.testbed import processes, servers

ROUNDS = 5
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


def seconds_for(command: Command, env: Mapping[str, str]) -> float:
    start = time.perf_counter()
    processes.run(*command, env=env)
    return time.perf_counter() - start


def by_sync(dist: Path, place: str, back: Path) -> tuple[Command, Command]:
    sync = [peers() / "aws", "s3", "sync", "--only-show-errors"]
    return [*sync, dist, place], [*sync, place, back]


def by_ours(dist: Path, place: str, back: Path) -> tuple[Command, Command]:
    return (
        [*COMMAND, "stage-dist", dist, "--to", place],
        [*COMMAND, "collect-dist", "--from", place, "--output-dir", back],
    )


def main() -> None:
    trips = {"`aws s3 sync`": by_sync, "`stage-dist`, `collect-dist`": by_ours}
    times: dict[str, list[list[float]]] = {tool: [] for tool in trips}
    with tempfile.TemporaryDirectory() as scratch, servers.minio(Path(scratch)) as minio:
        dist, back = Path(scratch, "dist"), Path(scratch, "back")
        wheels = make_matrix(dist)
        mib = sum(wheel.stat().st_size for wheel in wheels) >> 20
        env = {k: v for k, v in os.environ.items() if not k.startswith(("AWS_", "GITHUB_"))}
        env |= SAFE_SETTINGS | minio.env | SETTINGS
        for _ in range(1 + ROUNDS):
            for tool, trip in trips.items():
                commands = trip(dist, f"s3://{minio.new_bucket()}/run", back)
                times[tool].append([seconds_for(command, env) for command in commands])
                if not all(filecmp.cmp(w, back / w.name, shallow=False) for w in wheels):
                    sys.exit(f"With {tool}, the files did not come back as they went.")
                shutil.rmtree(back)
    rows = []
    for tool, (_, *warm) in times.items():  # the first round pays for cold caches
        up, down = map(statistics.median, zip(*warm, strict=True))
        rows.append((tool, f"{up:.2f} s", f"{down:.2f} s", f"{up + down:.2f} s"))
    print_table((f"{len(wheels)} wheels, {mib} MiB", "Up", "Down", "Both"), rows)
