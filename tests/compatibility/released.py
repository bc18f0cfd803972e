"""The released commit, taken from git history, whose interface and stored formats must last."""

import io
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from tests.testbed.checkout import ROOT

COMMIT = "087aed9"
_HOME = ROOT / ".cache" / "released"
_START = (
    "import sys; sys.path.insert(0, sys.argv.pop(1)); "
    "from wheel_release.cli import main; sys.exit(main())"
)


def is_in_history():
    """A shallow clone or a source archive lacks it."""
    command = ["git", "cat-file", "-e", f"{COMMIT}^{{commit}}"]
    return subprocess.run(command, cwd=ROOT, capture_output=True).returncode == 0


def tree():
    """A folder with all files of that commit."""
    folder = _HOME / COMMIT
    if not folder.exists():
        _HOME.mkdir(parents=True, exist_ok=True)
        archive = subprocess.check_output(["git", "archive", COMMIT], cwd=ROOT)
        with tempfile.TemporaryDirectory(dir=_HOME) as scratch:
            unpacked = Path(scratch, "tree")
            with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
                tar.extractall(unpacked, filter="data")
            try:
                unpacked.rename(folder)
            except OSError:
                assert folder.exists(), "only another test may have been quicker"
    return folder


def command():
    """`wheel-release` as it was, with today's libraries."""
    return [sys.executable, "-c", _START, str(tree() / "src")]
