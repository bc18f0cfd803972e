import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated
from urllib.parse import quote

from wheel_release.checks.gate import GATE_LIBRARIES, GateOptions, publish_if_sound
from wheel_release.core.declarations import Option, Output
from wheel_release.core.results import Listing, Result
from wheel_release.project.tags import given_or_pushed_tag
from wheel_release.remotes.addresses import parse_folder_url
from wheel_release.remotes.delivery import Delivery, UploadOutputs
from wheel_release.remotes.destination import Destination, Publish, Request
from wheel_release.remotes.plan import UploadPlan
from wheel_release.remotes.static_index.index import ROOT, StaticIndex, by_project
from wheel_release.remotes.stores.places import STORE_LIBRARIES, is_folder, open_store
from wheel_release.stages.options import DEFAULT_FILES, DryRun, Files

LIBRARIES = (*GATE_LIBRARIES, *STORE_LIBRARIES)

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
class Outputs(UploadOutputs):
    index_url: Annotated[str, Output("What to give pip as `--index-url`.")] = ""


@dataclass(frozen=True, kw_only=True)
class Index(Destination[Outputs]):
    to: To = "site"
    public_url: PublicUrl = None
    base_url: BaseUrl = None

    def is_local(self) -> bool:
        return is_folder(self.to)

    def local_folders(self) -> list[Path]:
        return [Path(self.to, ROOT)] if is_folder(self.to) else []

    @contextmanager
    def plan(self, request: Request) -> Iterator[Publish[Outputs]]:
        with open_store(self.to, writing=not request.dry_run) as store:
            index = StaticIndex(store, public_url=self.public_url, base_url=self.base_url)
            yield partial(self._publish, index, index.plan(request.files), request)

    def _publish(self, index: StaticIndex, plan: UploadPlan, request: Request) -> Result[Outputs]:
        index_url = _usable_by_later_steps(index.url, self.to)
        delivery = Delivery(plan, dry_run=request.dry_run)
        projects = by_project([*plan.missing, *plan.present])
        if not request.dry_run:
            with delivery.attempt():
                for project, own in projects.items():
                    index.add(project, own)
                    for file in own:
                        if file not in plan.present:
                            delivery.mark_uploaded(file)
                index.list_projects()
        outputs = Outputs(uploaded=delivery.uploaded, skipped=delivery.skipped, index_url=index_url)
        command = f"pip install {' '.join(sorted(projects))} --index-url {index_url}"
        usable = not (request.dry_run or delivery.failed)
        return delivery.result(outputs, blocks=[Listing("Install", command)] if usable else [])


DESTINATION: Destination[Outputs] = Index()


@dataclass(frozen=True, kw_only=True)
class Inputs:
    files: Files = DEFAULT_FILES
    index: Index = Index()
    gate: GateOptions = GateOptions()
    dry_run: DryRun = False


def run(inputs: Inputs) -> Result[Outputs]:
    tag = given_or_pushed_tag(None)
    return publish_if_sound(
        inputs.index, inputs.files, inputs.gate, tag=tag, dry_run=inputs.dry_run
    )


def _usable_by_later_steps(index_url: str, place: str) -> str:
    """A Docker action cannot know the workspace's path outside, and pip takes no relative one."""
    folder = Path(place, ROOT).resolve()
    in_workspace = index_url == f"{folder.as_uri()}/" and folder.is_relative_to(Path.cwd())
    if in_workspace and os.environ.get("WHEEL_RELEASE_IMAGE"):
        return f"file:///proc/self/cwd/{quote(folder.relative_to(Path.cwd()).as_posix())}/"
    return index_url
