"""Published files, fetched by name and version into an ignored cache."""

import subprocess
import sys
import tempfile
from pathlib import Path

CACHE = Path(__file__).parents[2] / ".cache" / "downloads"


def real_wheel(requirement, python="3.11", platform="any"):
    # pip does not widen a platform by itself, from a new manylinux to the older ones.
    older = [
        platform.replace("_2_28", name) for name in ("_2_27", "_2_26", "_2_25", "_2_24", "2014")
    ]
    platforms = [f"--platform={name}" for name in dict.fromkeys([platform, *older])]
    options = ["--only-binary=:all:", "--ignore-requires-python", f"--python-version={python}"]
    return _download(requirement, f"{python}-{platform}", [*options, *platforms])


def real_sdist(requirement):
    """pip runs the project's back end, to check the name and version."""
    return _download(requirement, "sdist", [f"--no-binary={requirement.partition('==')[0]}"])


def _download(requirement, kind, options):
    folder = CACHE / f"{requirement.replace('==', '-')}-{kind}"
    if not any(folder.glob("*")):
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            pip = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps"]
            subprocess.run([*pip, *options, "--dest", scratch, requirement], check=True)
            for file in Path(scratch).iterdir():
                file.replace(folder / file.name)
    return next(folder.iterdir())
