"""Remake the README's picture from a real job summary. Needs `chromium` on PATH.

python -m tools.summary_picture
"""

import os
import random
import subprocess
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from markdown_it import MarkdownIt

# By name, or mypy would hold the tests' untyped helpers to its strict rules.
binaries, dists = import_module("tests.support.binaries"), import_module("tests.support.dists")

PICTURE = Path(__file__).resolve().parent.parent / "docs" / "summary.png"
PLATFORMS = {"manylinux_2_28_x86_64": 900, "macosx_11_0_arm64": 700, "win_amd64": 600}
STYLE = """<meta charset="utf-8"><style>
body { font: 14px/1.5 sans-serif; color: #1f2328; margin: 8px 20px }
table { border-collapse: collapse } tr:nth-child(2n) { background: #f6f8fa }
td, th { border: 1px solid #d1d9e0; padding: 6px 13px } td:nth-child(2) { white-space: nowrap }
</style>"""


def make_flawed_release(dist: Path) -> None:
    """One job's wheel is missing, and another's needs a newer macOS than its tag says."""
    for platform, kib in PLATFORMS.items():
        for minor in (11, 12, 13, 14):
            files = {"demo/weights": random.Random(0).randbytes((kib + minor) << 10)}
            if (platform, minor) == ("macosx_11_0_arm64", 14):
                files["demo/_core.cpython-314-darwin.so"] = binaries.macho("arm64", (14, 0))
            if (platform, minor) != ("win_amd64", 12):
                dists.make_wheel(dist, tag=f"cp3{minor}-cp3{minor}-{platform}", files=files)
    dists.make_sdist(dist, headers=["License-File: LICENSE"])


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        summary, page = Path(scratch, "summary.md"), Path(scratch, "summary.html")
        make_flawed_release(Path(scratch, "dist"))
        check = ["check-dist", "--expect", "*-cp{311,312,313,314}-win_amd64.whl"]
        env = os.environ | {"GITHUB_STEP_SUMMARY": str(summary)}
        subprocess.run([sys.executable, "-m", "wheel_release", *check], cwd=scratch, env=env)
        html = MarkdownIt("commonmark").enable("table").render(summary.read_text("utf-8"))
        page.write_text(STYLE + html, "utf-8")
        offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
        browser = ["chromium", "--headless", "--no-sandbox", "--hide-scrollbars", *offline]
        shot = ["--window-size=1100,510", f"--screenshot={PICTURE}", page.as_uri()]
        subprocess.run([*browser, *shot], check=True, capture_output=True)


if __name__ == "__main__":
    main()
