from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from packaging.version import Version

from wheel_release import activity, phrases
from wheel_release.declarations import Option, Output
from wheel_release.explaining import explained
from wheel_release.findings import Finding, StageError, stop_on_errors
from wheel_release.remotes.stores.places import is_folder
from wheel_release.results import Block, Note, Result, Table
from wheel_release.stages import (
    build_dist,
    check_dist,
    publish_github,
    publish_index,
    publish_pypi,
    smoke_test,
    validate_tag,
    verify_version,
)
from wheel_release.stages.gate import GateInputs
from wheel_release.stages.options import AllowLocal, DryRun

T = TypeVar("T")
Destination = Literal["index", "pypi", "github"]

# The index comes last, since its pages may link to the release's assets.
_PUBLISHERS: dict[Destination, Any] = {
    "pypi": publish_pypi,
    "github": publish_github,
    "index": publish_index,
}
LIBRARIES = tuple(
    dict.fromkeys(
        library
        for stage in (build_dist, check_dist, smoke_test, *_PUBLISHERS.values())
        for library in stage.LIBRARIES
    )
)


@dataclass(frozen=True, kw_only=True)
class Inputs(
    publish_github.GithubInputs,
    publish_pypi.PypiInputs,
    smoke_test.TrialInputs,
    GateInputs,
    check_dist.SetInputs,
    build_dist.Inputs,
    verify_version.VersionInputs,
):
    allow_local: AllowLocal = False
    publish: Annotated[
        tuple[Destination, ...],
        Option("Where to publish. With no tag, only an index in a folder is written."),
    ] = ("index",)
    to: publish_index.To = "site"
    public_url: publish_index.PublicUrl = None
    base_url: publish_index.BaseUrl = None
    dry_run: DryRun = False


@dataclass(frozen=True)
class Outputs:
    version: Annotated[str, Output("The version that was built.")] = ""
    files: Annotated[tuple[Path, ...], Output("The files that were built.")] = ()
    index_url: Annotated[str, Output("With `publish: index`, pip's `--index-url`.")] = ""


def run(inputs: Inputs) -> Result[Outputs]:
    pipeline = _Pipeline(inputs)
    try:
        with explained():
            headline = pipeline.run()
    except StageError as failure:
        headline = pipeline.stop(failure)
    return Result(
        pipeline.outputs,
        headline,
        list(dict.fromkeys(pipeline.findings)),
        [*pipeline.blocks, Table("Stages", ("Stage", "Result"), pipeline.steps)],
    )


class _Pipeline:
    def __init__(self, inputs: Inputs) -> None:
        self._inputs = inputs
        self._tag = inputs.tag_text
        self._index_is_local = is_folder(inputs.to)
        self._current, self._verdict = "release", "Stopped"
        self._may_have_published = False
        self.outputs = Outputs()
        self.findings: list[Finding] = []
        self.blocks: list[Block] = []
        self.steps: list[tuple[str, str]] = []

    def run(self) -> str:
        to_pypi = "pypi" in self._inputs.publish and publish_pypi.is_pypi(self._inputs)
        if self._tag:
            self._step("validate-tag", validate_tag.run, self._narrow(validate_tag))
        stated = self._step("verify-version", verify_version.run, self._narrow(verify_version))
        if self._tag and "pypi" in self._inputs.publish:  # now, since a build may take hours
            self._current = "publish-pypi"
            publish_pypi.check_access(self._narrow(publish_pypi))
        index_dirs = [Path(self._inputs.to, "simple")] if self._index_is_local else []
        built = self._step("build-dist", build_dist.run, self._narrow(build_dist), index_dirs)
        self.outputs = Outputs(built.version, built.files)
        # Between tags, a version from git has a local part, such as +g1a2b3c4.
        expected = () if self._tag or stated.version else ("pypi-local-version",)
        check_inputs = self._narrow(
            check_dist,
            ignore=(*self._inputs.ignore, *expected),
            version=Version(stated.version) if stated.version else None,
            target=self._inputs.target or ("pypi" if to_pypi else "private"),
        )
        self._step("check-dist", check_dist.check, built.files, check_inputs)
        self._step("smoke-test", smoke_test.smoke_test, built.files, self._narrow(smoke_test))
        places = self._publish(built.files)
        if self._tag and not self._inputs.dry_run:
            return f"Released {built.name} {built.version} to {phrases.some(places)}"
        return f"Rehearsed {built.name} {built.version}; nothing left this machine"

    def stop(self, failure: StageError) -> str:
        self.findings += map(self._with_rehearsal_advice, failure.findings)
        self.steps.append((self._current, f"✗ {self._verdict}"))
        published = "" if self._may_have_published else ", before anything was published"
        return f"Stopped at {self._current}{published}"

    def _with_rehearsal_advice(self, finding: Finding) -> Finding:
        if self._tag or finding.id != "published-conflict":
            return finding
        advice = (
            f"To rehearse changed code, name another folder with --to, or remove {self._inputs.to} "
            "if it holds only rehearsals."
        )
        return replace(finding, message=f"{finding.message} {advice}")

    def _publish(self, files: Sequence[Path]) -> list[Destination]:
        wanted = [place for place in _PUBLISHERS if place in self._inputs.publish]
        places = [p for p in wanted if self._tag or (p == "index" and self._index_is_local)]
        if left_out := [place for place in wanted if place not in places]:
            text = f"With no tag this is a rehearsal, so nothing goes to {phrases.some(left_out)}."
            self.blocks.append(Note(text))
        # A conflict at the last place must stop the upload to the first.
        for place in places[1:] if not self._inputs.dry_run else ():
            self._current = f"publish-{place}"
            plan = _PUBLISHERS[place].publish(files, self._narrow(_PUBLISHERS[place], dry_run=True))
            stop_on_errors(plan.findings)
        for place in places:
            stage = _PUBLISHERS[place]
            done = self._step(f"publish-{place}", stage.publish, files, self._narrow(stage))
            if place == "index":
                self.outputs = replace(self.outputs, index_url=done.index_url)
        return places

    def _step(self, name: str, stage: Callable[..., Result[T]], *arguments: object) -> T:
        self._current = name
        activity.say(f"── {name}")
        result = stage(*arguments)
        self._may_have_published |= name.startswith("publish") and not self._inputs.dry_run
        self.blocks += result.blocks
        if result.exit_code:
            self._verdict = result.headline
            raise StageError(result.findings)
        self.findings += result.findings
        self.steps.append((name, f"✓ {result.headline}"))
        return result.outputs

    def _narrow(self, stage: Any, **changes: object) -> Any:
        """A stage's inputs, from ours of the same names."""
        ours = vars(self._inputs) | {"tag": self._tag} | changes
        names = (field.name for field in fields(stage.Inputs))
        return stage.Inputs(**{name: ours[name] for name in names if name in ours})
