"""rewrite-wheel and retag-wheel beside their peers, and how they grow with the wheel."""

import shutil
import subprocess
import sys
import tempfile
import zipfile
from functools import partial
from pathlib import Path

from benchmarks.measuring import OURS, cost_of, peers, print_costs, print_table, side_by_side
from benchmarks.wheels import LARGE_TORCH, bulky_wheel, crowded_wheel, torch
from tests.support.dists import assert_installable
from tests.support.downloads import real_wheel

HASH_ALL = """
import hashlib, sys, zipfile
with zipfile.ZipFile(sys.argv[1]) as wheel:
    for member in wheel.infolist():
        hashlib.file_digest(wheel.open(member), "sha256")
"""
RECIPE = Path(__file__).with_name("torch-2.0.1.yml")


def emptied(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()


def strip(wheel: Path, out: Path, *flags: str | Path) -> list[str | Path]:
    return [*OURS, "rewrite-wheel", wheel, "--strip-local", "--output-dir", out, *flags]


def round_trip(scratch: Path) -> None:
    """The peer labels PyPI's wheel, and ours must give PyPI's content back."""
    peer, out = peers() / "change_wheel_version", scratch / "out"
    copy = Path(shutil.copy(torch(), scratch))
    cost_of([peer, copy, "--local-version", "cpu", "--delete-old-wheel"])
    (labelled,) = scratch.glob("*+cpu*.whl")

    def reset() -> None:
        emptied(out)
        (scratch / torch().name).unlink(missing_ok=True)

    commands = {
        "`change_wheel_version`": [peer, labelled, "--version", "2.9.1"],
        "`cp`": ["cp", labelled, out],
        "Hashing alone, with `zipfile`": [sys.executable, "-c", HASH_ALL, labelled],
        "`rewrite-wheel --no-verify`": strip(labelled, out, "--no-verify"),
        "`rewrite-wheel`": strip(labelled, out),
    }
    costs = side_by_side(commands, rounds=5, before_each=reset)
    print_costs("Stripping `+cpu` from torch 2.9.1", costs)
    _, copying, hashing, trusting, ours = (cost.seconds for cost in costs.values())
    print(f"Verified: {ours / copying:.0f} times `cp`, {ours / hashing:.2f} times hashing alone.")
    print(f"Unverified: {trusting / copying:.0f} times `cp`.")
    assert_installable(result := out / torch().name)
    with zipfile.ZipFile(torch()) as original, zipfile.ZipFile(result) as stripped:
        names, again = ({n for n in z.namelist() if n[-1] != "/"} for z in (original, stripped))
        changed = {name for name in names & again if original.read(name) != stripped.read(name)}
    print(
        f"Of {len(names):,} files, these differ from PyPI's: {sorted(changed | (names ^ again))}\n"
    )
    labelled.unlink()


def retag(scratch: Path) -> None:
    copy, tag = Path(shutil.copy(torch(), scratch)), "manylinux_2_34_aarch64"
    commands = {
        "`wheel tags`": [peers() / "wheel", "tags", "--platform-tag", tag, copy],
        "`retag-wheel`": [
            *OURS,
            "retag-wheel",
            copy,
            "--platform-tag",
            tag,
            "--output-dir",
            scratch / "out",
        ],
    }
    reset = partial(emptied, scratch / "out")
    print_costs("Retagging torch 2.9.1", side_by_side(commands, rounds=3, before_each=reset))


def growth(scratch: Path) -> None:
    out, rows = scratch / "out", []

    def measure(label: str, wheel: Path, *flags: str | Path) -> Path:
        command = [*OURS, "rewrite-wheel", wheel, "--set-local", "x", "--output-dir", out, *flags]
        cost = side_by_side({"": command}, rounds=3, before_each=partial(emptied, out))[""]
        rows.append((label, f"{cost.seconds:.2f} s", f"{cost.megabytes:.0f} MB"))
        return next(out.iterdir())

    measure("torch 2.0.1, 620 MB", real_wheel(*LARGE_TORCH))
    patched = measure(
        "The same, with every kind of edit", real_wheel(*LARGE_TORCH), "--patch", RECIPE
    )
    assert_installable(patched)
    for members in (13_000, 65_000, 130_000):
        measure(f"{members:,} members", crowded_wheel(scratch / "in", members))
    for mib in (512, 2048, 4608):
        result = measure(f"One member of {mib / 1024:g} GiB", bulky_wheel(scratch / "in", mib))
    print_table(("Setting a label on", "Time", "Memory"), rows)
    shutil.rmtree(scratch / "in")
    uv = [sys.executable, "-m", "uv", "pip", "install", "--quiet", "--offline", "--no-cache"]
    subprocess.run(
        [*uv, "--python", sys.executable, "--target", scratch / "site", result], check=True
    )
    print(f"uv installs the last: {(scratch / 'site/demo/payload').stat().st_size:,} bytes.\n")


def shrink(scratch: Path) -> None:
    wheel = real_wheel("flashinfer-cubin==0.4.0")
    cost = cost_of([*OURS, "rewrite-wheel", wheel, "--shrink", "--output-dir", scratch])
    saved = 1 - (scratch / wheel.name).stat().st_size / wheel.stat().st_size
    print(f"--shrink saves {saved:.1%} of flashinfer-cubin 0.4.0, in {cost.seconds:.0f} s.\n")


def main() -> None:
    for benchmark in (round_trip, retag, growth, shrink):
        with tempfile.TemporaryDirectory() as scratch:
            benchmark(Path(scratch))
