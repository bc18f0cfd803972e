"""Everyday commands beside the released commit."""

import shutil
import tempfile
from pathlib import Path

from benchmarks.measuring import OURS, Command, baseline, compared, costs_in_turns, print_table
from benchmarks.wheels import torch
from tests.compatibility.released import COMMIT
from tests.support.dists import make_wheel
from tests.support.downloads import real_wheel

ROUNDS = 31


def jobs(scratch: Path) -> dict[str, Command]:
    out = ("--output-dir", scratch / "out")
    tokenizers = real_wheel("tokenizers==0.13.3", "3.10", "manylinux2014_x86_64")
    many = scratch / "many"
    many.mkdir()
    for number in range(30):
        shutil.copy(tokenizers, many / tokenizers.name.replace("-cp310-", f"-{number}-cp310-", 1))
    small = make_wheel(scratch)
    label = ("rewrite-wheel", torch(), "--set-local=cpu", *out)
    retag = ("retag-wheel", torch(), "--platform-tag=manylinux_2_34_aarch64", *out)
    return {
        "`validate-tag`": ["validate-tag", "v1.2.3"],
        "`check-dist`, a small wheel": ["check-dist", small],
        "`check-dist`, torch 2.9.1": ["check-dist", torch()],
        "`check-dist`, flashinfer-cubin": ["check-dist", real_wheel("flashinfer-cubin==0.4.0")],
        "`check-dist`, 30 wheels": ["check-dist", many, "--ignore=wheel-tag-mismatch"],
        "`rewrite-wheel`, torch 2.9.1": label,
        "the same with `--no-verify`": [*label, "--no-verify"],
        "`retag-wheel`, torch 2.9.1": retag,
        "`stage-dist`, 30 wheels": ["stage-dist", many, "--to", scratch / "out"],
        "`publish-index`, a small wheel": ["publish-index", small, "--to", scratch / "out"],
    }


def main() -> None:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        for title, arguments in jobs(scratch).items():
            then, now = costs_in_turns(
                {"then": [*baseline(), *arguments], "now": [*OURS, *arguments]},
                ROUNDS,
                before_each=lambda: shutil.rmtree(scratch / "out", ignore_errors=True),
            ).values()
            times = compared([cost.seconds for cost in then], [cost.seconds for cost in now])
            memory = (f"{max(cost.megabytes for cost in costs):.0f} MB" for costs in (then, now))
            rows.append((title, *times, *memory))
    print_table(("Job", COMMIT, "Now", "Ratio", "Memory then", "Memory now"), rows)
