from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

from packaging.version import Version

from wheel_release import stages
from wheel_release.checks.gate import GateOptions
from wheel_release.core import phrases
from wheel_release.core.declarations import Option, Output
from wheel_release.core.explaining import explained
from wheel_release.core.findings import Finding, StageError
from wheel_release.core.results import Note, Result
from wheel_release.core.steps import Steps
from wheel_release.project.tags import given_or_pushed_tag
from wheel_release.remotes.destination import Destination, Request
from wheel_release.stages import (
    build_dist,
    check_dist,
    publish_index,
    retag_wheel,
    rewrite_wheel,
    smoke_test,
    validate_tag,
    verify_version,
)
from wheel_release.stages.options import AllowLocal, DryRun, PackageDir, Prefix, Sources, Tag
from wheel_release.stages.options.editing import OutputOptions
from wheel_release.wheels.distribution import Distribution
from wheel_release.wheels.names import DistName

_DESTINATIONS = stages.destinations()
_STAGES = (
    *("build-dist", "rewrite-wheel", "retag-wheel", "check-dist", "smoke-test"),
    *(f"publish-{name}" for name in _DESTINATIONS),
)
LIBRARIES = tuple(library for name in _STAGES for library in stages.load(name).libraries)


@dataclass(frozen=True, kw_only=True)
class Inputs:
    package_dir: PackageDir = Path()
    tag: Tag = None
    prefix: Prefix = "v"
    allow_local: AllowLocal = False
    source: Sources = ()
    publish: Annotated[
        tuple[str, ...],
        Option(
            "Where to publish. With no tag, only an index in a folder is written.",
            choices=tuple(_DESTINATIONS),
        ),
    ] = ("index",)
    dry_run: DryRun = False
    build: build_dist.BuildOptions = build_dist.BuildOptions()
    edits: rewrite_wheel.Edits = rewrite_wheel.Edits()
    new_tags: retag_wheel.NewTags = retag_wheel.NewTags()
    gate: GateOptions = GateOptions()
    trial: smoke_test.TrialOptions = smoke_test.TrialOptions()
    destinations: tuple[Destination[object], ...] = tuple(_DESTINATIONS.values())


@dataclass(frozen=True)
class Outputs:
    version: Annotated[str, Output("The version that was built.")] = ""
    files: Annotated[tuple[Path, ...], Output("The files that were built.")] = ()
    index_url: Annotated[str, Output("With `publish: index`, pip's `--index-url`.")] = ""


def run(inputs: Inputs) -> Result[Outputs]:
    release = _Release(inputs)
    try:
        with explained():
            headline = release.run()
    except StageError as failure:
        headline = release.stop(failure)
    return release.steps.result(release.outputs, headline)


class _Release:
    def __init__(self, inputs: Inputs) -> None:
        self._inputs = inputs
        self._tag = given_or_pushed_tag(inputs.tag)
        named = zip(_DESTINATIONS, inputs.destinations, strict=True)
        self._wanted = {name: place for name, place in named if name in inputs.publish}
        self._reached = {
            name: place for name, place in self._wanted.items() if self._tag or place.is_local()
        }
        self._may_have_published = False
        self.steps = Steps("release")
        self.outputs = Outputs()

    def run(self) -> str:
        stated = self._settle_version()
        self._check_access()
        files = self._edit(self._build())
        name = DistName.of(files[-1])
        self.outputs = Outputs(str(name.version), files)
        self._check(files, stated)
        self._publish(files)
        if self._tag and not self._inputs.dry_run:
            return f"Released {name.project} {name.version} to {phrases.some(self._reached)}"
        return f"Rehearsed {name.project} {name.version}; nothing left this machine"

    def stop(self, failure: StageError) -> str:
        self.steps.fail(map(self._with_rehearsal_advice, failure.findings))
        published = "" if self._may_have_published else ", before anything was published"
        return f"Stopped at {self.steps.current}{published}"

    def _settle_version(self) -> Version | None:
        """None when only the build knows the version."""
        inputs = self._inputs
        if self._tag:
            tag = validate_tag.Inputs(
                tag=self._tag, prefix=inputs.prefix, allow_local=inputs.allow_local
            )
            self.steps.run("validate-tag", lambda: validate_tag.run(tag))
        sources = verify_version.Inputs(
            tag=self._tag,
            prefix=inputs.prefix,
            source=inputs.source,
            package_dir=inputs.package_dir,
        )
        stated = self.steps.run("verify-version", lambda: verify_version.run(sources))
        return Version(stated.version) if stated.version else None

    def _check_access(self) -> None:
        for name, destination in self._reached.items():
            self.steps.current = f"publish-{name}"
            self.steps.findings += destination.check_access(dry_run=self._inputs.dry_run)

    def _build(self) -> tuple[Path, ...]:
        inputs = self._inputs
        build = build_dist.Inputs(package_dir=inputs.package_dir, build=inputs.build)
        ours = [folder for place in inputs.destinations for folder in place.local_folders()]
        return self.steps.run("build-dist", lambda: build_dist.run(build, own_folders=ours)).files

    def _edit(self, files: tuple[Path, ...]) -> tuple[Path, ...]:
        inputs = self._inputs
        in_place = OutputOptions(in_place=True)
        if inputs.edits.requested:
            edits = rewrite_wheel.Inputs(files=_named(files), output=in_place, edits=inputs.edits)
            files = self.steps.run("rewrite-wheel", lambda: rewrite_wheel.run(edits)).files
        if inputs.new_tags.requested:
            tags = retag_wheel.Inputs(files=_named(files), output=in_place, tags=inputs.new_tags)
            files = self.steps.run("retag-wheel", lambda: retag_wheel.run(tags)).files
        return files

    def _check(self, files: Sequence[Path], stated: Version | None) -> None:
        gate = self._inputs.gate.aimed_at(list(self._wanted.values()))
        gate = replace(gate, version=gate.version or stated)
        if not self._tag and not stated:
            # Between tags, a version from git has a local part, such as +g1a2b3c4.
            gate = replace(gate, ignore=(*gate.ignore, "pypi-local-version"))
        checks = check_dist.Inputs(files=_named(files), gate=gate)
        self.steps.run("check-dist", lambda: check_dist.run(checks))
        trial = smoke_test.Inputs(files=_named(files), trial=self._inputs.trial)
        self.steps.run("smoke-test", lambda: smoke_test.run(trial))

    def _publish(self, files: Sequence[Path]) -> None:
        left_out = [name for name in self._wanted if name not in self._reached]
        if left_out:
            text = f"With no tag this is a rehearsal, so nothing goes to {phrases.some(left_out)}."
            self.steps.blocks.append(Note(text))
        distributions = [Distribution(path) for path in files]
        request = Request(distributions, tag=self._tag, dry_run=self._inputs.dry_run)
        with ExitStack() as plans:
            # A conflict at the last place must stop the upload to the first.
            planned = {}
            for name, destination in self._reached.items():
                self.steps.current = f"publish-{name}"
                planned[name] = plans.enter_context(destination.plan(request))
            self._may_have_published = not request.dry_run
            for name, publish in planned.items():
                published = self.steps.run(f"publish-{name}", publish)
                if isinstance(published, publish_index.Outputs):
                    self.outputs = replace(self.outputs, index_url=published.index_url)

    def _with_rehearsal_advice(self, finding: Finding) -> Finding:
        if self._tag or finding.id != "published-conflict":
            return finding
        folders = [folder for place in self._reached.values() for folder in place.local_folders()]
        advice = (
            "To rehearse changed code, name another folder with --to, or remove "
            f"{phrases.some(folders)} if it holds only rehearsals."
        )
        return replace(finding, message=f"{finding.message} {advice}")


def _named(files: Sequence[Path]) -> tuple[str, ...]:
    return tuple(map(str, files))
