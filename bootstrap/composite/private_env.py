"""The tool's own virtual environment, made once a job and added to as stages need more."""

import os
import subprocess
import sys
import sysconfig
import venv
from collections.abc import Mapping
from pathlib import Path

# The job's settings may say how to reach an index, but not what to install or where.
INDEX_SETTINGS = {
    *("PIP_CACHE_DIR", "PIP_CERT", "PIP_CLIENT_CERT", "PIP_CONFIG_FILE", "PIP_DEFAULT_TIMEOUT"),
    *("PIP_EXTRA_INDEX_URL", "PIP_FIND_LINKS", "PIP_INDEX_URL", "PIP_NO_CACHE_DIR"),
    *("PIP_NO_INDEX", "PIP_PROXY", "PIP_RETRIES", "PIP_TIMEOUT", "PIP_TRUSTED_HOST"),
}


class PrivateEnv:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._receipt = folder / "installed.txt"
        paths = sysconfig.get_paths("venv", {"base": str(folder), "platbase": str(folder)})
        self._site_packages = Path(paths["purelib"])
        self.python = Path(paths["scripts"], "python.exe" if os.name == "nt" else "python")
        if not self._receipt.exists():
            venv.create(folder, symlinks=os.name != "nt")
            self._receipt.touch()

    def add_source(self, folder: Path) -> None:
        # Written as code, since Python before 3.13 reads .pth files in the locale's encoding.
        line = f"import sys; sys.path.append({str(folder)!a})\n"
        (self._site_packages / "wheel-release.pth").write_text(line)

    def install(self, requirements: Mapping[str, str]) -> None:
        """Install those, keyed by name, that no earlier step has."""
        installed = self._receipt.read_text().split()
        missing = [name for name in requirements if name not in installed]
        if not missing:
            return
        listing = self._folder / "requirements.txt"
        listing.write_text("\n".join(requirements[name] for name in missing))
        command = [
            *(sys.executable, "-I", "-m", "pip", "--python", str(self.python), "install"),
            *("--quiet", "--disable-pip-version-check", "--no-input", "--no-warn-script-location"),
            *("--no-user", "--no-compile", "--no-deps", "--only-binary=:all:"),
            *("--require-hashes", "--requirement", str(listing)),
        ]
        subprocess.run(command, env=_pip_environment(), check=True)
        self._receipt.write_text("\n".join(installed + missing))


def _pip_environment() -> dict[str, str]:
    return {
        name: value
        for name, value in os.environ.items()
        if name in INDEX_SETTINGS or not name.startswith(("PIP_", "PYTHON", "INPUT_"))
    }
