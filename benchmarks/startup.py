"""What each kind of action adds to a job, beside the released commit, as Markdown tables.

Cold is a job's first step, with no pip cache and no image layers but the base; warm is the same
step again. Times cover the action's own scripts and the whole stage, but not the runner's download
of this repository or its pull of the base image.
"""

import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.measuring import compared, in_turns, print_table
from tests.compatibility import released
from tests.examples.helpers import commit_example
from tests.support.dists import make_wheel
from tests.testbed import images
from tests.testbed.checkout import ROOT
from tests.testbed.consumer import Consumer
from tests.testbed.processes import run
from tests.testbed.runner import Job, Step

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
COLD_DOCKER_ROUNDS = 3
ROUNDS = 21

Times = dict[str, float]


def seconds(step: Callable[[], Step]) -> float:
    started = time.perf_counter()
    finished = step()
    if finished.exit_code != 0:
        raise SystemExit(f"The step failed:\n{finished.log}")
    return time.perf_counter() - started


def composite_round(actions: Path) -> Times:
    times = {}
    for stage, inputs in COMPOSITE_STAGES.items():
        with tempfile.TemporaryDirectory() as folder:
            workspace = Path(folder, "workspace")
            make_wheel(workspace / "dist")
            job = Job(workspace, Path(folder, "temp"), actions=actions)
            step = partial(job.composite, stage, inputs, env={"PIP_NO_CACHE_DIR": "1"})
            times[f"composite `{stage}`, cold"] = seconds(step)
            times[f"composite `{stage}`, warm"] = seconds(step)
    return times


def image_of(actions: Path) -> str:
    return f"wheel-release:benchmark-{'now' if actions == ROOT else released.COMMIT}"


def docker_seconds(job: Job, image: str, stage: str, *build_options: str) -> float:
    def build_and_run() -> Step:
        # The runner builds once for every Docker action, so the build is part of each.
        job.build_image(stage, image, *build_options)
        return job.docker(image, stage, BUILD_JOB[stage])

    return seconds(build_and_run)


def cold_docker_round(actions: Path) -> Times:
    first, *later = BUILD_JOB
    image = image_of(actions)
    with tempfile.TemporaryDirectory() as folder:
        project = commit_example(Consumer(Path(folder, "cubin")), "cubin")
        project.push_tag(TAG["tag"])
        job = Job(project.folder, Path(folder, "temp"), actions=actions)
        times = {f"Docker `{first}`, cold": docker_seconds(job, image, first, "--no-cache")}
        for stage in later:
            times[f"then Docker `{stage}`"] = docker_seconds(job, image, stage)
    times["the cubin example's build job, all of the above"] = sum(times.values())
    return times


def warm_docker_round(actions: Path) -> Times:
    with tempfile.TemporaryDirectory() as folder:
        job = Job(Path(folder), Path(folder, "temp"), actions=actions)
        warm = docker_seconds(job, image_of(actions), "validate-tag")
    return {"Docker `validate-tag`, warm": warm}


def rows_of(one_round: Callable[[Path], Times], rounds: int) -> list[tuple[str, ...]]:
    trials = {"then": partial(one_round, released.tree()), "now": partial(one_round, ROOT)}
    then, now = in_turns(trials, rounds).values()
    return [
        (step, *compared([times[step] for times in then], [times[step] for times in now]))
        for step in now[0]
    ]


def megabytes(image: str) -> int:
    return round(int(run("docker", "image", "inspect", "--format={{.Size}}", image)) / 1e6)


def main() -> None:
    images.python_slim()
    rows = [
        *rows_of(cold_docker_round, COLD_DOCKER_ROUNDS),
        *rows_of(warm_docker_round, ROUNDS),
        *rows_of(composite_round, ROUNDS),
    ]
    built = [image_of(released.tree()), image_of(ROOT)]
    sizes = [f"{megabytes(image) - megabytes(images.PYTHON_SLIM)} MB" for image in built]
    run("docker", "rmi", *built)
    rows.append(("the image, above its base", *sizes, ""))
    print_table(("Step", released.COMMIT, "Now", "Ratio"), rows)
