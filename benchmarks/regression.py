"""Everyday commands beside the released commit."""

import shutil
import tempfile
from pathlib import Path

from benchmarks.measuring import OURS, Command, baseline, print_table, side_by_side
from benchmarks.wheels import torch
from tests.compatibility.released import COMMIT
from tests.support.dists import make_wheel
from tests.support.downloads import real_wheel


def jobs(scratch: Path) -> dict[str, tuple[int, Command]]:
    """Each job's rounds and arguments."""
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
        "`validate-tag`": (41, ["validate-tag", "v1.2.3"]),
        "`check-dist`, a small wheel": (21, ["check-dist", small]),
        "`check-dist`, torch 2.9.1": (7, ["check-dist", torch()]),
        "`check-dist`, flashinfer-cubin": (
            7,
            ["check-dist", real_wheel("flashinfer-cubin==0.4.0")],
        ),
        "`check-dist`, 30 wheels": (5, ["check-dist", many, "--ignore=wheel-tag-mismatch"]),
        "`rewrite-wheel`, torch 2.9.1": (7, label),
        "the same with `--no-verify`": (7, [*label, "--no-verify"]),
        "`retag-wheel`, torch 2.9.1": (5, retag),
        "`stage-dist`, 30 wheels": (5, ["stage-dist", many, "--to", scratch / "out"]),
        "`publish-index`, a small wheel": (11, ["publish-index", small, "--to", scratch / "out"]),
    }


def main() -> None:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        for title, (rounds, arguments) in jobs(scratch).items():
            then, now = side_by_side(
                {"then": [*baseline(), *arguments], "now": [*OURS, *arguments]},
                rounds,
                before_each=lambda: shutil.rmtree(scratch / "out", ignore_errors=True),
            ).values()
            times = (f"{then.seconds:.3g} s", f"{now.seconds:.3g} s")
            ratio = f"{now.seconds / then.seconds:.2f}"
            rows.append((title, *times, ratio, f"{now.megabytes:.0f} MB"))
    print_table(("Job", COMMIT, "Now", "Ratio", "Memory now"), rows)
