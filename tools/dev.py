"""Set up `.venv` from the hash-locked lists, then do one of the project's chores in it.

python tools/dev.py test [PYTEST ARGUMENTS]   run the tests, in parallel
python tools/dev.py coverage                  judge the runs of `test` made with COVERAGE=1
python tools/dev.py wine [PYTEST ARGUMENTS]   run them on Windows Python, under Wine
python tools/dev.py lint                      check style, format and types
python tools/dev.py run ARGUMENTS             run wheel-release from this checkout
python tools/dev.py bench [NAME ...]          run benchmarks beside their peers
python tools/dev.py generate                  rewrite the action.yml files and the reference pages
python tools/dev.py lock [--upgrade]          bring the lists in line with pyproject.toml
"""

from __future__ import annotations

import hashlib
import json
import os
import re
import subprocess
import sys
import sysconfig
import tempfile
import venv
from collections.abc import Callable, Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
SCRIPTS = VENV / ("Scripts" if os.name == "nt" else "bin")
PYTHON = SCRIPTS / ("python.exe" if os.name == "nt" else "python")
OLDEST_PYTHON = (3, 11)

RUNTIME_LOCK = "bootstrap/requirements.txt"
DEVELOPMENT_LOCK = "tools/requirements.txt"
DEPENDENCIES = "bootstrap/dependencies.json"
PYTEST = ("pytest", "--numprocesses=auto", "--dist=loadgroup")
RESOLVE = (
    *("uv", "pip", "compile", "--universal"),
    *("--python-version", ".".join(map(str, OLDEST_PYTHON))),
)
# Our libraries require these, for features that no action uses. Every job would wait for them.
UNUSED_IN_ACTIONS = (
    *("secretstorage", "jeepney"),  # twine's desktop keyring, which also brings cryptography
    "dnspython",  # email-validator's look-up of mail servers
    "markdown-it-py",  # rich's Markdown
)
# The same, for what the lock must keep because another library uses it.
UNUSED_BY = {"rich": ("pygments",)}  # rich's coloured source code
# These run none of our code, and the tests start them so often that measuring them takes minutes.
OTHER_TOOLS = {"auditwheel", "build", "pip", "pypiserver", "twine", "uv", "venv"}
UNMEASURED = (
    f"import os, sys; {OTHER_TOOLS}.isdisjoint(sys.orig_argv[:8])"
    " or os.environ.pop('COVERAGE_PROCESS_CONFIG', None)\n"
)


def test(arguments: Sequence[str]) -> None:
    install(DEVELOPMENT_LOCK)
    os.environ["PATH"] = os.pathsep.join([str(SCRIPTS), os.environ["PATH"]])
    if not os.environ.get("COVERAGE"):
        call(*PYTEST, *arguments)
        return
    site_packages = Path(sysconfig.get_path("purelib", "venv", {"base": str(VENV)}))
    # Named so that Python reads it before coverage's own .pth file.
    (site_packages / "a0_unmeasured.pth").write_text(UNMEASURED)
    call("coverage", "run", "--module", *PYTEST, *arguments)


def coverage(arguments: Sequence[str]) -> None:
    install(DEVELOPMENT_LOCK)
    try:
        call("coverage", "combine", "--quiet")
        call("coverage", "report", *arguments)
    finally:
        call("coverage", "erase")


def wine(arguments: Sequence[str]) -> None:
    install(DEVELOPMENT_LOCK)
    call("tests.testbed.wine", *arguments)


def lint(arguments: Sequence[str]) -> None:
    install(DEVELOPMENT_LOCK)
    call("ruff", "check", *arguments)
    call("ruff", "format", "--check")
    call("mypy")


def run(arguments: Sequence[str]) -> None:
    install(RUNTIME_LOCK)
    subprocess.run([PYTHON, "-I", "-m", "wheel_release", *arguments], check=True)


def bench(arguments: Sequence[str]) -> None:
    install(DEVELOPMENT_LOCK)
    call("benchmarks", *arguments)


def generate(arguments: Sequence[str]) -> None:
    install(DEVELOPMENT_LOCK)
    call("tools.generate", *arguments)
    call("tests.compatibility.test_interface")


def lock(arguments: Sequence[str]) -> None:
    install(DEVELOPMENT_LOCK)
    compile_list = (
        *(*RESOLVE, "pyproject.toml", "--quiet", "--generate-hashes", "--annotation-style=line"),
        *("--custom-compile-command=python tools/dev.py lock", *arguments),
    )
    with tempfile.TemporaryDirectory() as scratch:
        exclusions = Path(scratch, "exclusions.txt")
        exclusions.write_text("\n".join(UNUSED_IN_ACTIONS))
        call(*compile_list, "--excludes", str(exclusions), "--output-file", RUNTIME_LOCK)
        write_dependencies(exclusions)
    call(*compile_list, "--group=dev", "-c", RUNTIME_LOCK, "--output-file", DEVELOPMENT_LOCK)


def write_dependencies(exclusions: Path) -> None:
    """Resolve each library alone, so that an action can install it without the others."""
    import tomllib  # not at the top, where an old Python would fail before it is told why

    resolve = [str(PYTHON), "-m", *RESOLVE, "-", "--no-header", "--no-annotate"]
    resolve += ["--constraints", RUNTIME_LOCK, "--excludes", str(exclusions)]
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    lines = []
    for requirement in project["dependencies"]:
        library = re.split(r"[^\w-]", requirement)[0].lower()
        resolved = subprocess.run(
            resolve, input=requirement, cwd=ROOT, capture_output=True, text=True, check=True
        )
        names = re.findall(r"^([\w.-]+)==", resolved.stdout, re.MULTILINE)
        used = [name for name in names if name not in UNUSED_BY.get(library, ())]
        lines.append(f'  "{library}": {json.dumps(used)}')
    (ROOT / DEPENDENCIES).write_text("{\n" + ",\n".join(lines) + "\n}\n", newline="\n")


def install(lock_name: str) -> None:
    """Install a list and this checkout, unless `.venv` has them as they now stand."""
    content = (ROOT / lock_name).read_bytes() + (ROOT / "pyproject.toml").read_bytes()
    digest = hashlib.sha256(content).hexdigest()
    receipt = VENV / f"{Path(lock_name).parent}.sha256"
    if receipt.exists() and receipt.read_text() == digest:
        return
    print(f"Installing {lock_name} into .venv", file=sys.stderr)
    if not any(SCRIPTS.glob("uv*")):
        create_venv()
    uv = ("uv", "pip", "install", "--quiet", "--python", str(PYTHON), "--no-deps")
    call(*uv, "--require-hashes", "--requirement", lock_name)
    call(*uv, "--build-constraints", DEVELOPMENT_LOCK, "--editable", ".")
    receipt.write_text(digest)


def create_venv() -> None:
    """pip installs only uv, which installs the rest many times faster."""
    venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    pin = re.findall(r"^uv==[^#]+", (ROOT / DEVELOPMENT_LOCK).read_text(), re.MULTILINE)[0]
    listing = VENV / "uv.txt"
    listing.write_text(pin)
    call("pip", "install", "--quiet", "--disable-pip-version-check", "--requirement", str(listing))


def call(module: str, *arguments: str) -> None:
    subprocess.run([PYTHON, "-m", module, *arguments], cwd=ROOT, check=True)


CHORES: dict[str, Callable[[Sequence[str]], None]] = {
    chore.__name__: chore for chore in (test, coverage, wine, lint, run, bench, generate, lock)
}


def main(arguments: Sequence[str]) -> int:
    if not arguments or arguments[0] not in CHORES:
        print(__doc__, file=sys.stderr)
        return 2
    try:
        CHORES[arguments[0]](arguments[1:])
    except subprocess.CalledProcessError as failure:
        return failure.returncode
    except KeyboardInterrupt:
        return 130
    return 0


if __name__ == "__main__":
    if sys.version_info < OLDEST_PYTHON:
        sys.exit("wheel-release needs Python 3.11 or newer: run this script with one.")
    sys.exit(main(sys.argv[1:]))
