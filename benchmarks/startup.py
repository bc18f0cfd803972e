"""What each kind of action adds to a job, as a Markdown table.

Cold is a job's first step, with no pip cache and no image layers but the base; warm is any later
step. Times cover the action's own scripts and the whole stage, but not the runner's download of
this repository or its pull of the base image.
"""

import functools
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.measuring import print_table
from tests.support.dists import make_wheel
from tests.testbed import images
from tests.testbed.checkout import ROOT
from tests.testbed.processes import run
from tests.testbed.runner import Job, Step

IMAGE = "wheel-release:benchmark"
STAGES = {"validate-tag": {"tag": "v1.2.3"}, "check-dist": {}}

RUNS = 5

Row = tuple[str, float, float]


def seconds(step: Callable[[], Step]) -> float:
    started = time.perf_counter()
    finished = step()
    if finished.exit_code != 0:
        raise SystemExit(f"The step failed:\n{finished.log}")
    return time.perf_counter() - started


def new_job(scratch: Path) -> Job:
    return Job(scratch / "workspace", Path(tempfile.mkdtemp(dir=scratch)))


def composite_rows(scratch: Path) -> Iterator[Row]:
    for stage, inputs in STAGES.items():
        steps = [
            functools.partial(job.composite, stage, inputs, env={"PIP_NO_CACHE_DIR": "1"})
            for job in [new_job(scratch) for _ in range(RUNS)]
        ]
        cold = statistics.median(map(seconds, steps))
        warm = statistics.median(map(seconds, steps))
        yield f"composite `{stage}`", cold, warm


def docker_step(job: Job, stage: str, *build_options: str) -> Step:
    """The runner builds before every Docker action, so the build is part of each."""
    run("docker", "build", *build_options, "--tag", IMAGE, ROOT)
    return job.docker(IMAGE, stage, STAGES[stage])


def docker_rows(scratch: Path) -> Iterator[Row]:
    job = new_job(scratch)
    stage = "validate-tag"
    cold = seconds(lambda: docker_step(job, stage, "--no-cache"))
    warm = statistics.median(seconds(lambda: docker_step(job, stage)) for _ in range(RUNS))
    yield f"Docker `{stage}` (one cold run)", cold, warm


def megabytes(image: str) -> int:
    return round(int(run("docker", "image", "inspect", "--format={{.Size}}", image)) / 1e6)


def main() -> None:
    images.python_slim()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        make_wheel(scratch / "workspace" / "dist")
        rows = [*composite_rows(scratch), *docker_rows(scratch)]
    print_table(
        ("Action", "Cold", "Warm"),
        [(action, f"{cold:.1f} s", f"{warm:.2f} s") for action, cold, warm in rows],
    )
    total, base = megabytes(IMAGE), megabytes(images.PYTHON_SLIM)
    print(f"The image is {total} MB unpacked, of which {total - base} MB is above its base.\n")
    run("docker", "rmi", IMAGE)
