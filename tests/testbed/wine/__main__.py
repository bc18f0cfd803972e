"""Run the tests that need no test bed on Windows Python: `python tools/dev.py wine [ARGUMENTS]`."""

import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import filelock

from tests.testbed import conda
from tests.testbed.checkout import CACHE, ROOT
from tests.testbed.processes import run
from tools.dev import DEVELOPMENT_LOCK

SOURCES = Path(__file__).parent
PYTHON_VERSION = "3.11"  # later ones call functions that Wine 8 lacks
# Two deep, or it would take the pyvenv.cfg above it for its own.
PYTHON_HOME = Path(sys.prefix, "windows", "python")
PREFIX = CACHE / "wine"
COMPILER = "x86_64-w64-mingw32-gcc"
# Published wheels have thousands of files, and Wine takes minutes to install one.
SELECTION = "not testbed and not slow and not real_wheels"
WINE_SETTINGS = {
    "WINEPREFIX": str(PREFIX),
    "WINEDEBUG": "-all",
    # No offer to install Mono or Gecko, and no debugger that waits after a crash.
    "WINEDLLOVERRIDES": "mscoree=;mshtml=;winedbg.exe=d",
    "LC_ALL": "C.UTF-8",
}


def windows_path(path):
    return "Z:" + str(path).replace("/", "\\")


def make_once(folder, make, *ingredients):
    """Make the folder anew, unless it was made from these same files."""
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in ingredients)).hexdigest()
    receipt = folder / "recipe.sha256"
    folder.parent.mkdir(parents=True, exist_ok=True)
    with filelock.FileLock(f"{folder}.lock"):
        if receipt.exists() and receipt.read_text() == digest:
            return
        shutil.rmtree(folder, ignore_errors=True)
        make()
        receipt.write_text(digest)


def make_prefix():
    settings = os.environ | WINE_SETTINGS
    run("wine", "wineboot", "--init", env=settings)
    run("wine", "winecfg", "-v", "win10", env=settings)
    # Only paths on drive Z: mean something to the host's git.
    for name in ("TEMP", "TMP"):
        run(
            "wine",
            "reg",
            "add",
            r"HKCU\Environment",
            "/v",
            name,
            "/d",
            r"Z:\tmp",
            "/f",
            env=settings,
        )
    system = PREFIX / "drive_c/windows/system32"
    run(COMPILER, "-shared", "-o", system / "bcryptprimitives.dll", SOURCES / "bcryptprimitives.c")
    run(COMPILER, "-municode", "-o", system / "git.exe", SOURCES / "git.c")


def make_python():
    conda.create(PYTHON_HOME, "--platform=win-64", f"python={PYTHON_VERSION}")
    # Wine has its own C runtime, and `lib` would hide `Lib`.
    run("rm", "-rf", *PYTHON_HOME.glob("api-ms-win-*"), "ucrtbase.dll", "lib", cwd=PYTHON_HOME)

    # From outside, since pip takes minutes under Wine.
    packages = PYTHON_HOME / "Lib/site-packages"
    install = [sys.executable, "-m", "uv", "pip", "install", "--no-deps", "--target", packages]
    install += ["--python-platform=windows", f"--python-version={PYTHON_VERSION}"]
    run(*install, "--require-hashes", "--requirement", ROOT / DEVELOPMENT_LOCK)
    run(*install, "pip", "--editable", ROOT)
    for program in packages.glob("bin/*.exe"):
        program.rename(PYTHON_HOME / "Scripts" / program.name)


def without_random_addresses():
    """Debian's Wine has no preloader, so a randomly placed heap may cover an address that
    Windows fixes, and the process does not start. A container may forbid the cure.
    """
    setarch = ["setarch", "--addr-no-randomize"]
    is_allowed = subprocess.run([*setarch, "true"], capture_output=True).returncode == 0
    return setarch if is_allowed else []


def run_python(*arguments):
    make_once(PREFIX, make_prefix, Path(__file__), *sorted(SOURCES.glob("*.c")))
    make_once(PYTHON_HOME, make_python, Path(__file__), ROOT / DEVELOPMENT_LOCK)
    programs = [PYTHON_HOME, PYTHON_HOME / "Library/bin", PYTHON_HOME / "Scripts"]
    settings = {
        **os.environ,
        **WINE_SETTINGS,
        "WINEPATH": ";".join(map(windows_path, programs)),
        "CI": "",  # a test that needs a Unix program then skips, and says which
    }
    command = [*without_random_addresses(), "wine", PYTHON_HOME / "python.exe", *arguments]
    # Through a pipe, because Wine's Python cannot write to a file that the shell opened.
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, env=settings, **streams) as python:
        for line in python.stdout:
            sys.stdout.write(line.decode("cp1252", "replace").rstrip() + "\n")
            sys.stdout.flush()
    return python.returncode


def main(arguments):
    with tempfile.TemporaryDirectory(prefix="wine-") as temp:
        apart = ("-p", "no:cacheprovider", f"--basetemp={windows_path(temp)}")
        return run_python("-m", "pytest", "-m", SELECTION, *apart, *arguments)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
