"""Other people's projects, from their published sdists, which are kept in an ignored cache."""

import sys
import tarfile
import tempfile
from pathlib import Path

from tests.support.downloads import CACHE
from tests.testbed.processes import run


def real_sdist(name, version):
    folder = CACHE / f"{name}-{version}-sdist"
    if not any(folder.glob("*.tar.gz")):
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            options = ["--no-deps", f"--no-binary={name}", "--quiet", "--dest", scratch]
            run(sys.executable, "-m", "pip", "download", *options, f"{name}=={version}")
            [sdist] = Path(scratch).iterdir()
            sdist.replace(folder / sdist.name)
    return next(folder.glob("*.tar.gz"))


def commit_real_project(consumer, name, version):
    """Leaves out the metadata that the build added, and the project's own workflows."""

    def repository_files(member, destination):
        top, *_ = parts = Path(member.name).parts[1:] or ["."]
        if top in ("PKG-INFO", ".github") or any(part.endswith(".egg-info") for part in parts):
            return None
        return tarfile.data_filter(member.replace(name=str(Path(*parts))), destination)

    with tarfile.open(real_sdist(name, version)) as sdist:
        sdist.extractall(consumer.folder, filter=repository_files)
    return consumer.commit()
