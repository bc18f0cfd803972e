"""Fills the Docker image: `python -m bootstrap.image lean|complete`.

The runner builds the lean image in every job, so it leaves out what is large and seldom used.
"""

import compileall
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bootstrap import libraries
from bootstrap.private_env import CHECKOUT, PrivateEnv, pip_variables

# The tool has an environment of its own, which leaves `python` bare for the project's build.
HOME = Path("/opt/wheel-release")
ENTRY_POINT = HOME / "start"
# No shell, which would drop INPUT_DRY-RUN and its like. The loader reads LD_* before Python starts.
LAUNCHER = f"""\
#!/usr/bin/env -S -u LD_LIBRARY_PATH -u LD_PRELOAD {HOME}/bin/python -I
import runpy
runpy.run_module("bootstrap.container", run_name="__main__", alter_sys=True)
"""
APT = (
    *("apt-get", "-qq", "-o", "Acquire::Languages=none"),
    # The lists are read once and then deleted, so a cache of them would be written in vain.
    *("-o", "Dir::Cache::pkgcache=", "-o", "Dir::Cache::srcpkgcache="),
    *("-o", "Acquire::GzipIndexes=true"),
)
APT_UPDATE = (*APT, "-o", "pkgCacheFile::Generate=false", "update")
APT_LISTS = ("/var/lib/apt/lists", "/var/cache/apt")
GIT_HELPERS = Path("/usr/lib/git-core")
# Of git's package, these are servers, programs for the network, and text for people.
UNUSED_PARTS_OF_GIT = (
    *("git-daemon", "git-http-*", "git-imap-send", "git-remote-*", "git-shell", "scalar"),
    *("doc", "gitweb", "locale", "man", "perl5"),
)
SELDOM_IMPORTED = re.compile(
    # Hundreds of modules, of which a run imports one or two at most.
    r"/(languages|lexers|styles|_unicode_data)/(?!__init__|_mapping|_versions)"
    # Only for a repair or --exec, which take far longer than compiling these.
    r"|/site-packages/(auditwheel/|elftools/|pefile|wheel/)"
)
# The base image has no bytecode for the standard library either, and importing writes it.
IMPORT_EVERY_STAGE = """
import bootstrap.container, wheel_release.stages as stages
for name in stages.ACTIONS:
    stages.load(name)
"""


def run(*command: str | Path, cwd: str | None = None) -> None:
    subprocess.run(command, cwd=cwd, check=True)


def install_git() -> None:
    run(*APT_UPDATE)
    run(*APT, "install", "--no-install-recommends", "git")


def unpack_git() -> None:
    """git alone. Installing it would bring Perl and curl, and take five times as long."""
    run(*APT_UPDATE)
    with tempfile.TemporaryDirectory() as scratch:
        shutil.chown(scratch, "_apt")  # the user that apt downloads as
        run(*APT, "download", "git", cwd=scratch)
        (package,) = Path(scratch).glob("*.deb")
        files = subprocess.check_output(["dpkg-deb", "--fsys-tarfile", package])
    exclusions = [f"--exclude={name}" for name in UNUSED_PARTS_OF_GIT]
    extract = ["tar", "--extract", "--directory=/", "--keep-directory-symlink", *exclusions]
    subprocess.run(extract, input=files, check=True)
    for name in ("git-remote-http", "git-remote-https"):
        shutil.copyfile(CHECKOUT / "bootstrap/git-remote-http.sh", GIT_HELPERS / name)
        (GIT_HELPERS / name).chmod(0o755)


def add_git(is_complete: bool) -> None:
    if is_complete:
        install_git()
    else:
        unpack_git()
    for folder in APT_LISTS:
        run("find", folder, "-type", "f", "-delete")
    # The action runs as root, in a checkout that the runner's user owns.
    run("git", "config", "--system", "safe.directory", "*")


def add_tool(is_complete: bool) -> None:
    env = PrivateEnv(HOME, {**pip_variables(), "PIP_NO_CACHE_DIR": "1"})
    everything = list(libraries.dependencies())
    env.install(everything if is_complete else libraries.installed_up_front(everything))
    env.link_checkout()
    ENTRY_POINT.write_text(LAUNCHER)
    ENTRY_POINT.chmod(0o755)
    # Each step has a new container, and would compile again whatever is not compiled here.
    compileall.compile_dir(HOME, rx=None if is_complete else SELDOM_IMPORTED, quiet=2, workers=0)
    run(env.python, "-I", "-c", IMPORT_EVERY_STAGE)


def main(contents: str) -> None:
    is_complete = {"lean": False, "complete": True}[contents]
    with ThreadPoolExecutor() as pool:
        git = pool.submit(add_git, is_complete)
        add_tool(is_complete)
        git.result()


if __name__ == "__main__":
    main(*sys.argv[1:])
