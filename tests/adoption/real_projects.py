"""Other people's projects, from their published sdists, which are kept in an ignored cache."""

import tarfile
from pathlib import Path

from tests.support.downloads import real_sdist


def commit_real_project(consumer, name, version):
    """Leaves out the metadata that the build added, and the project's own workflows."""

    def repository_files(member, destination):
        top, *_ = parts = Path(member.name).parts[1:] or ["."]
        if top in ("PKG-INFO", ".github") or any(part.endswith(".egg-info") for part in parts):
            return None
        return tarfile.data_filter(member.replace(name=str(Path(*parts))), destination)

    with tarfile.open(real_sdist(f"{name}=={version}")) as sdist:
        sdist.extractall(consumer.folder, filter=repository_files)
    return consumer.commit()
