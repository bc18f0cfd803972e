"""Small source trees, in git or not."""

import os
import subprocess

from tests.support.dists import as_bytes

SETUPTOOLS = '[build-system]\nrequires = ["setuptools"]\nbuild-backend = "setuptools.build_meta"\n'
FLIT = '[build-system]\nrequires = ["flit-core"]\nbuild-backend = "flit_core.buildapi"\n'
PROJECT = '[project]\nname = "demo"\nversion = "1.2.0"\ndescription = "A demo"\n'
COMMIT_TIME = 1_700_000_000


def write(root, files):
    for path, content in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(as_bytes(content))
    return root


def git(root, *arguments):
    identity = ["-c", "user.name=Tests", "-c", "user.email=tests@example.org"]
    env = os.environ | {
        "GIT_COMMITTER_DATE": f"{COMMIT_TIME} +0000",
        "GIT_CONFIG_GLOBAL": os.devnull,
    }
    command = ["git", *identity, *arguments]
    return subprocess.check_output(command, cwd=root, env=env, text=True).strip()


def commit(root, files=None):
    """Returns the commit's hash."""
    git(write(root, files or {}), "init", "--quiet")
    git(root, "add", "--all")
    git(root, "commit", "--quiet", "--allow-empty", "--message=A change")
    return git(root, "rev-parse", "HEAD")


def snapshot(root):
    paths = (path for path in root.rglob("*") if path.is_file() and ".git" not in path.parts)
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in paths}
