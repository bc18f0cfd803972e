"""Published wheels, fetched by name and version into an ignored cache."""

import subprocess
import sys
import tempfile
from pathlib import Path

CACHE = Path(__file__).parents[2] / ".cache" / "downloads"


def real_wheel(requirement, python="3.11", platform="any"):
    folder = CACHE / f"{requirement.replace('==', '-')}-{python}-{platform}"
    if not any(folder.glob("*.whl")):
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            options = ["--no-deps", "--only-binary=:all:", "--ignore-requires-python", "--quiet"]
            target = ["--python-version", python, "--platform", platform, "--dest", scratch]
            command = [sys.executable, "-m", "pip", "download", *options, *target, requirement]
            subprocess.run(command, check=True)
            for wheel in Path(scratch).iterdir():
                wheel.replace(folder / wheel.name)
    return next(folder.glob("*.whl"))
