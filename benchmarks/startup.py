"""What each kind of action adds to a job, beside the released commit, as Markdown tables.

Cold is a job's first step, with no pip cache and no image layers but the base; warm is the same
step again. Times cover the action's own scripts and the whole stage, but not the runner's download
of this repository or its pull of the base image.
"""

import functools
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.measuring import print_table
from tests.compatibility import released
from tests.examples.helpers import commit_example
from tests.support.dists import make_wheel
from tests.testbed import images
from tests.testbed.checkout import ROOT
from tests.testbed.consumer import Consumer
from tests.testbed.processes import run
from tests.testbed.runner import Job, Step

IMAGE = "wheel-release:benchmark"
TAG = {"tag": "v1.0.0"}
PACKAGE = {"package-dir": "kernels"}
KERNELS = {"require": "**/*.cubin:6"}
# The Docker steps of the cubin example's build job.
BUILD_JOB = {
    "validate-tag": TAG,
    "verify-version": TAG | PACKAGE,
    "build-dist": {"only": "wheel"} | PACKAGE,
    "inspect-wheel": {"count": "**/*.cubin"},
    "check-dist": {"version": "1.0.0"} | KERNELS,
    "smoke-test": KERNELS,
}
COMPOSITE_STAGES = {"validate-tag": TAG, "check-dist": {}}
RUNS = 3

Times = dict[str, float]


def seconds(step: Callable[[], Step]) -> float:
    started = time.perf_counter()
    finished = step()
    if finished.exit_code != 0:
        raise SystemExit(f"The step failed:\n{finished.log}")
    return time.perf_counter() - started


def composite_times(actions: Path, scratch: Path) -> Times:
    workspace = scratch / "workspace"
    make_wheel(workspace / "dist")
    times = {}
    for stage, inputs in COMPOSITE_STAGES.items():
        steps = []
        for _ in range(RUNS):
            job = Job(workspace, Path(tempfile.mkdtemp(dir=scratch)), actions=actions)
            steps.append(
                functools.partial(job.composite, stage, inputs, env={"PIP_NO_CACHE_DIR": "1"})
            )
        times[f"composite `{stage}`, cold"] = statistics.median(map(seconds, steps))
        times[f"composite `{stage}`, warm"] = statistics.median(map(seconds, steps))
    return times


def docker_times(actions: Path, scratch: Path) -> Times:
    project = commit_example(Consumer(scratch / "cubin"), "cubin")
    project.push_tag(TAG["tag"])
    job = Job(project.folder, scratch / "temp", actions=actions)

    def step(stage: str, *build_options: str) -> float:
        def build_and_run() -> Step:
            # The runner builds once for every Docker action, so the build is part of each.
            job.build_image(stage, IMAGE, *build_options)
            return job.docker(IMAGE, stage, BUILD_JOB[stage])

        return seconds(build_and_run)

    first, *later = BUILD_JOB
    cold = statistics.median(step(first, "--no-cache") for _ in range(RUNS))
    times = {f"Docker `{first}`, cold": cold}
    for stage in later:
        times[f"then Docker `{stage}`"] = step(stage)
    times["the cubin example's build job, all of the above"] = sum(times.values())
    times[f"Docker `{first}`, warm"] = statistics.median(step(first) for _ in range(RUNS))
    return times


def megabytes(image: str) -> int:
    return round(int(run("docker", "image", "inspect", "--format={{.Size}}", image)) / 1e6)


def measure(actions: Path) -> tuple[Times, int]:
    """The times, and the size of the image above its base."""
    with tempfile.TemporaryDirectory() as folder:
        times = docker_times(actions, Path(folder)) | composite_times(actions, Path(folder))
    size = megabytes(IMAGE) - megabytes(images.PYTHON_SLIM)
    run("docker", "rmi", IMAGE)
    return times, size


def main() -> None:
    images.python_slim()
    before, size_before = measure(released.tree())
    now, size_now = measure(ROOT)
    rows = [
        (name, f"{before[name]:.2f} s", f"{now[name]:.2f} s", f"{before[name] / now[name]:.1f}")
        for name in now
    ]
    print_table(("Step", released.COMMIT, "Now", "Times as fast"), rows)
    print(f"Above its base, the image has {size_now} MB; at {released.COMMIT}, {size_before} MB.\n")
