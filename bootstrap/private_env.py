"""The tool's own virtual environment, made once and added to as stages need more."""

import os
import sys
import sysconfig
import zlib
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from bootstrap import libraries

CHECKOUT = Path(__file__).resolve().parents[1]
# A job's settings may say how to reach an index, but not what to install or where.
CONNECTION_SETTINGS = {
    *("PIP_CACHE_DIR", "PIP_CERT", "PIP_CLIENT_CERT", "PIP_DEFAULT_TIMEOUT", "PIP_NO_CACHE_DIR"),
    *("PIP_PROXY", "PIP_RETRIES", "PIP_TIMEOUT", "PIP_TRUSTED_HOST"),
}
INDEX_SETTINGS = {
    *("PIP_CONFIG_FILE", "PIP_EXTRA_INDEX_URL", "PIP_FIND_LINKS", "PIP_INDEX_URL", "PIP_NO_INDEX"),
}


class SetupError(Exception):
    """Libraries could not be installed. The text gives the cause and the remedy."""

    def __init__(self, reason: str) -> None:
        super().__init__(
            "Cannot install the libraries of this stage. Run again if the index was out of reach. "
            "If a library has no wheel for this runner, set tool-python to another Python or move "
            f"this stage to a Linux job.\n{reason}"
        )


class PrivateEnv:
    def __init__(self, folder: Path, pip_variables: Mapping[str, str]) -> None:
        self._folder = folder
        self._pip_variables = pip_variables
        self._receipt = folder / "installed.txt"
        paths = sysconfig.get_paths("venv", {"base": str(folder), "platbase": str(folder)})
        self.site_packages = Path(paths["purelib"])
        self.python = Path(paths["scripts"], "python.exe" if os.name == "nt" else "python")

    def installed(self) -> list[str]:
        return self._receipt.read_text().split() if self._receipt.exists() else []

    def install(self, wanted: Iterable[str], *, elsewhere: Collection[str] = ()) -> None:
        """Install these libraries and what they need, but for what is here or `elsewhere`."""
        installed = self.installed()
        requirements = libraries.requirements_for(wanted)
        missing = [name for name in requirements if name not in (*installed, *elsewhere)]
        if not missing:
            return
        # Most steps find all installed, and need not wait for these.
        import venv

        from bootstrap import installing

        pins = [requirements[name] for name in missing]
        try:
            if not installed:
                venv.create(self._folder, symlinks=os.name != "nt")
            installing.install(pins, self._folder, self.python, self._pip_variables)
            self._receipt.write_text("\n".join(installed + missing))
        except (OSError, installing.PipError) as cause:
            raise SetupError(str(cause)) from cause

    def link_checkout(self) -> None:
        # Written as code, since Python before 3.13 reads .pth files in the locale's encoding.
        folders = [str(CHECKOUT / "src"), str(CHECKOUT)]
        line = f"import sys; sys.path.extend({folders!a})\n"
        (self.site_packages / "wheel-release.pth").write_text(line)


def job_folder(temp: Path) -> Path:
    """One job may use two releases of the actions, or name two interpreters."""
    identity = f"{sys.base_prefix} {sys.version}".encode() + libraries.LOCK.read_bytes()
    return temp / f"wheel-release-{zlib.crc32(identity):08x}"


def pip_variables(
    allowed: Collection[str] = CONNECTION_SETTINGS | INDEX_SETTINGS,
) -> dict[str, str]:
    return {
        name: value
        for name, value in os.environ.items()
        if name in allowed or not name.startswith(("PIP_", "PYTHON", "INPUT_"))
    }
