"""What each kind of action adds to a job, as a Markdown table.

    .venv/bin/python -m benchmarks.startup [--runs N] [--skip-docker]

Cold is a job's first step, with no pip cache and no image layers but the base; warm is any later
step. Times cover the action's own scripts and the whole stage, but not the runner's download of
this repository or its pull of the base image.
"""

import argparse
import functools
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from tests.support.dists import make_wheel
from tests.testbed import images
from tests.testbed.checkout import ROOT
from tests.testbed.processes import run
from tests.testbed.runner import Job, Step

IMAGE = "wheel-release:benchmark"
STAGES = {"validate-tag": {"tag": "v1.2.3"}, "check-dist": {}}

Row = tuple[str, float, float]


def seconds(step: Callable[[], Step]) -> float:
    started = time.perf_counter()
    finished = step()
    if finished.exit_code != 0:
        raise SystemExit(f"The step failed:\n{finished.log}")
    return time.perf_counter() - started


def new_job(scratch: Path) -> Job:
    return Job(scratch / "workspace", Path(tempfile.mkdtemp(dir=scratch)))


def composite_rows(scratch: Path, runs: int) -> Iterator[Row]:
    for stage, inputs in STAGES.items():
        steps = [
            functools.partial(job.composite, stage, inputs, env={"PIP_NO_CACHE_DIR": "1"})
            for job in [new_job(scratch) for _ in range(runs)]
        ]
        cold = statistics.median(map(seconds, steps))
        warm = statistics.median(map(seconds, steps))
        yield f"composite `{stage}`", cold, warm


def docker_step(job: Job, stage: str, *build_options: str) -> Step:
    """The runner builds before every Docker action, so the build is part of each."""
    run("docker", "build", *build_options, "--tag", IMAGE, ROOT)
    return job.docker(IMAGE, stage, STAGES[stage])


def docker_rows(scratch: Path, runs: int) -> Iterator[Row]:
    job = new_job(scratch)
    stage = "validate-tag"
    cold = seconds(lambda: docker_step(job, stage, "--no-cache"))
    warm = statistics.median(seconds(lambda: docker_step(job, stage)) for _ in range(runs))
    yield f"Docker `{stage}` (one cold run)", cold, warm


def megabytes(image: str) -> int:
    return round(int(run("docker", "image", "inspect", "--format={{.Size}}", image)) / 1e6)


def main(arguments: Sequence[str] = ()) -> None:
    parser = argparse.ArgumentParser(description="Measure what the actions add to a job.")
    parser.add_argument("--runs", type=int, default=5, help="how many times to take the median of")
    parser.add_argument("--skip-docker", action="store_true")
    options = parser.parse_args(arguments)

    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        make_wheel(scratch / "workspace" / "dist")
        rows = list(composite_rows(scratch, options.runs))
        if not options.skip_docker:
            images.python_slim()
            rows += docker_rows(scratch, options.runs)

    print("| Action | Cold | Warm |\n| --- | --- | --- |")
    for action, cold, warm in rows:
        print(f"| {action} | {cold:.1f} s | {warm:.2f} s |")
    if not options.skip_docker:
        total, base = megabytes(IMAGE), megabytes(images.PYTHON_SLIM)
        print(f"\nThe image is {total} MB unpacked, of which {total - base} MB is above its base.")
        run("docker", "rmi", IMAGE)


if __name__ == "__main__":
    main(sys.argv[1:])
