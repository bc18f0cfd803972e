import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated
from urllib.parse import quote

from wheel_release.declarations import Option, Output
from wheel_release.remotes.addresses import parse_folder_url
from wheel_release.remotes.static_index.index import ROOT, StaticIndex, by_project
from wheel_release.remotes.stores.places import STORE_LIBRARIES, open_store
from wheel_release.results import Listing, Result
from wheel_release.stages.gate import CHECK_LIBRARIES, GateInputs, publish_if_sound
from wheel_release.stages.options import DEFAULT_FILES, DryRun, Files
from wheel_release.stages.publishing import Delivery, UploadOutputs
from wheel_release.wheels.distribution import Distribution

LIBRARIES = (*CHECK_LIBRARIES, *STORE_LIBRARIES)

To = Annotated[
    str,
    Option(
        "Where the index is kept: a folder or `s3://BUCKET/PREFIX`. It goes in `simple/` there.",
        metavar="PLACE",
    ),
]
PublicUrl = Annotated[
    str | None,
    Option("The address at which `to` is served.", metavar="URL", parse=parse_folder_url),
]
BaseUrl = Annotated[
    str | None,
    Option(
        "Where the files are, when they are kept elsewhere. Pages link there; nothing is copied.",
        metavar="URL",
        parse=parse_folder_url,
    ),
]


@dataclass(frozen=True, kw_only=True)
class Inputs(GateInputs):
    files: Files = DEFAULT_FILES
    to: To = "site"
    public_url: PublicUrl = None
    base_url: BaseUrl = None
    dry_run: DryRun = False


@dataclass(frozen=True, kw_only=True)
class Outputs(UploadOutputs):
    index_url: Annotated[str, Output("What to give pip as `--index-url`.")] = ""


def run(inputs: Inputs) -> Result[Outputs]:
    return publish_if_sound(inputs.files, inputs, lambda files: publish(files, inputs))


def publish(files: Sequence[Path], inputs: Inputs) -> Result[Outputs]:
    """For files that have passed the gate."""
    distributions = [Distribution(path) for path in files]
    with open_store(inputs.to, writing=not inputs.dry_run) as store:
        index = StaticIndex(store, public_url=inputs.public_url, base_url=inputs.base_url)
        plan = index.plan(distributions)
        index_url = _usable_by_later_steps(index.url, inputs.to)
        delivery = Delivery(plan, dry_run=inputs.dry_run)
        projects = by_project([*plan.missing, *plan.present])
        if not inputs.dry_run:
            with delivery.attempt():
                for project, own in projects.items():
                    index.add(project, own)
                    for file in own:
                        if file not in plan.present:
                            delivery.mark_uploaded(file)
                index.list_projects()
    outputs = Outputs(uploaded=delivery.uploaded, skipped=delivery.skipped, index_url=index_url)
    command = f"pip install {' '.join(sorted(projects))} --index-url {index_url}"
    usable = not (inputs.dry_run or delivery.failed)
    return delivery.result(outputs, blocks=[Listing("Install", command)] if usable else [])


def _usable_by_later_steps(index_url: str, place: str) -> str:
    """A Docker action cannot know the workspace's path outside, and pip takes no relative one."""
    folder = Path(place, ROOT).resolve()
    in_workspace = index_url == f"{folder.as_uri()}/" and folder.is_relative_to(Path.cwd())
    if in_workspace and os.environ.get("WHEEL_RELEASE_IMAGE"):
        return f"file:///proc/self/cwd/{quote(folder.relative_to(Path.cwd()).as_posix())}/"
    return index_url
