"""The image's entry point: run a stage amid a job's settings, then hand its files to the job."""

import contextlib
import os
import sys
import time
from collections.abc import Iterator, Mapping
from pathlib import Path

from wheel_release import action

# The runner passes in every variable of the job, and those beat the image's own.
IMAGE_SETTINGS = {
    "HOME": "/root",
    "PATH": "/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin:/opt/wheel-release/bin",
    "PIP_ROOT_USER_ACTION": "ignore",
    "WHEEL_RELEASE_IMAGE": "1",
}
ABOUT_THE_JOBS_PYTHON = {
    *("PYTHONHOME", "PYTHONPATH", "PYTHONPLATLIBDIR", "PYTHONUSERBASE", "VIRTUAL_ENV"),
    *("PIP_PREFIX", "PIP_PYTHON", "PIP_REQUIRE_VIRTUALENV", "PIP_ROOT", "PIP_TARGET", "PIP_USER"),
}
# These help when they name something in the workspace, and break when it was left on the host.
PATH_SETTINGS = {
    *("AWS_CA_BUNDLE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "PIP_CERT", "REQUESTS_CA_BUNDLE"),
    *("SSL_CERT_DIR", "SSL_CERT_FILE", "TMPDIR"),
}
DESTINATIONS = ("to", "output-dir")
EDITING_STAGES = ("rewrite-wheel", "retag-wheel")
WRONG_CALL = 2
# File systems stamp files by a coarser clock than the one we read.
CLOCK_SLACK_SECONDS = 0.1


def host_only_settings(environ: Mapping[str, str]) -> list[str]:
    return [
        name
        for name, value in environ.items()
        if name in ABOUT_THE_JOBS_PYTHON or (name in PATH_SETTINGS and not Path(value).exists())
    ]


def vanishing_destinations(stage: str, environ: Mapping[str, str], mount_table: str) -> list[str]:
    """The settings that name a folder which only this container has, such as one in /tmp."""
    mounts = {line.split()[1].replace(r"\040", " ") for line in mount_table.splitlines()} - {"/"}
    lasting = [Path.cwd(), *map(Path, mounts)]
    folders = {name: environ.get(f"INPUT_{name.upper()}", "").strip() for name in DESTINATIONS}
    in_place = environ.get("INPUT_IN-PLACE", "").strip().lower() == "true"
    if stage in EDITING_STAGES and not folders["output-dir"] and not in_place:
        folders["OUTPUT_DIR"] = environ.get("OUTPUT_DIR", "")
    return [
        name
        for name, folder in folders.items()
        if not any(Path(folder).resolve().is_relative_to(kept) for kept in lasting)
    ]


def hand_over(folder: Path, since: float) -> None:
    """Give the folder's owner what root made in it, or later steps could not change it.

    Running as that owner would be simpler, but in a `container:` job the files to work on are
    root's, inside a workspace that is not.
    """
    owner = folder.stat()
    if owner.st_uid == os.geteuid():
        return
    for path in _tree(folder):
        with contextlib.suppress(OSError):  # gone already, or on a mount that has no owners
            status = path.lstat()
            if status.st_uid == os.geteuid() and status.st_ctime >= since:
                os.lchown(path, owner.st_uid, owner.st_gid)


def _tree(folder: Path) -> Iterator[Path]:
    for parent, folders, files in os.walk(folder):
        yield from (Path(parent, name) for name in folders + files)


def main() -> int:
    started = time.time() - CLOCK_SLACK_SECONDS
    workspace = Path.cwd()
    mount_table = os.fsdecode(Path("/proc/self/mounts").read_bytes())
    if names := vanishing_destinations(" ".join(sys.argv[1:]), os.environ, mount_table):
        print(
            f"::error title=input-invalid::{names[0]} names a folder that a Docker action cannot "
            "reach, so the files would be lost when the step ends. Name one in the workspace, or "
            "use the composite action."
        )
        return WRONG_CALL
    for name in host_only_settings(os.environ):
        del os.environ[name]
    # act leaves GITHUB_WORKSPACE at its place on the host.
    os.environ.update(IMAGE_SETTINGS, GITHUB_WORKSPACE=str(workspace))
    try:
        return action.main(sys.argv[1:])
    finally:
        for folder in (workspace, Path("/github/runner_temp")):
            if folder.is_dir():
                hand_over(folder, started)


if __name__ == "__main__":
    sys.exit(main())
