from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from wheel_release.core import phrases
from wheel_release.core.declarations import Option, Output
from wheel_release.core.findings import Finding, UsageError, error, stop_on_errors
from wheel_release.core.results import Result
from wheel_release.stages.options import DEFAULT_FILES, Files
from wheel_release.stages.options.editing import OutputOptions
from wheel_release.wheels.editing import rewrite
from wheel_release.wheels.editing.batch import Batch
from wheel_release.wheels.editing.local_version import parse_label, relabel
from wheel_release.wheels.editing.plan import Plan
from wheel_release.wheels.scan import Scan

LIBRARIES = ("deflate", "patchelf", "PyYAML", "wheel", "zlib-ng")


@dataclass(frozen=True, kw_only=True)
class Edits:
    """What to change. `release` takes these too."""

    strip_local: Annotated[bool, Option("Remove the local version, such as `+cu128`.")] = False
    set_local: Annotated[
        str | None, Option("Set the local version.", metavar="LABEL", parse=parse_label)
    ] = None
    patch: Annotated[Path | None, Option("A recipe of edits, in YAML.", metavar="FILE")] = None
    shrink: Annotated[bool, Option("Recompress as tightly as deflate allows. Slow.")] = False
    no_verify: Annotated[
        bool, Option("Trust the CRCs and RECORD's hashes of members that do not change.")
    ] = False

    @property
    def requested(self) -> bool:
        return self != Edits(no_verify=self.no_verify)


@dataclass(frozen=True, kw_only=True)
class Inputs:
    files: Files = DEFAULT_FILES
    output: OutputOptions = OutputOptions()
    edits: Edits = Edits()


@dataclass(frozen=True)
class Outputs:
    files: Annotated[tuple[Path, ...], Output("The files written, sdists included.")] = ()
    version: Annotated[str, Output("The first wheel's new version.")] = ""


def run(inputs: Inputs) -> Result[Outputs]:
    edits = inputs.edits
    if edits.strip_local and edits.set_local:
        raise UsageError("input-invalid", "Give either --strip-local or --set-local, not both.")
    if not (edits.strip_local or edits.set_local or edits.patch or edits.shrink):
        message = "Say what to change: --strip-local, --set-local, --patch or --shrink."
        raise UsageError("input-missing", message)
    batch = Batch(inputs.files, inputs.output.folder())
    for plan in batch.plans:
        if edits.strip_local or edits.set_local:
            relabel(plan, edits.set_local)
        if edits.shrink:
            plan.shrink = True
            plan.changes.append(f"recompressed from {phrases.size(plan.wheel.path.stat().st_size)}")
    unused_patches = _apply_recipe(edits.patch, batch.plans) if edits.patch else []
    stop_on_errors([*unused_patches, *batch.findings])
    trusting = edits.no_verify and not edits.shrink  # shrinking inflates everything anyway
    files = batch.write(lambda plan: Scan() if trusting else rewrite.verify(plan.wheel))
    version = next((str(plan.name.version) for plan in batch.plans), "")
    headline = f"Wrote {phrases.count(len(files), 'file')}"
    return Result(Outputs(tuple(files), version), headline, batch.findings, batch.report(files))


def _apply_recipe(recipe: Path, plans: list[Plan]) -> list[Finding]:
    """Returns an error for each patch that matches no wheel."""
    from wheel_release.wheels.recipes.applying import STALE_REMEDY, applies_to, apply_patch
    from wheel_release.wheels.recipes.loading import load_recipe

    unused = []
    for patch in load_recipe(recipe):
        matching = [plan for plan in plans if applies_to(patch, plan)]
        for plan in matching:
            apply_patch(patch, plan)
        if not (matching or patch.optional):
            message = f"{patch.place}: the patch for {patch.match} matches no wheel. {STALE_REMEDY}"
            unused.append(error("recipe-stale", message, recipe))
    return unused
